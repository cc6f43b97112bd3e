//! The `.solid` text format.

use glam::DVec3;
use micro3d::scene::Topology;
use proptest::prelude::*;

use crate::support::*;

const TRIANGLE: &str = "0 0 0 0\n0 1 0 0\n0 0 1 0\n1 0 1 2\n";

#[test]
fn detects_solid_text_in_any_encoding() {
    let hand_edited = "# A triangle\r\n\r\n1\t0 1 2 # first\r\n  0 0 0 0\r\n0 1,0 0 0\r\n0.0 0 1e0 0";
    for bytes in [TRIANGLE.into(), format!("\u{feff}{hand_edited}").into_bytes(), encode_utf16(hand_edited)] {
        assert_eq!(collect_triangles(&load_without_warnings("m.solid", &bytes)), UNIT_TRIANGLE);
        assert_eq!(collect_triangles(&load_without_warnings("M.TXT", &bytes)), UNIT_TRIANGLE);
    }
    assert!(get_load_error("notes.txt", "0 things to do\n").contains("unrecognized file format"));
}

#[test]
fn reports_invalid_line_number() {
    for line in ["0 1 2", "0 1 2 3 4", "0 nan 0 0", "2 0 1 2", "1 0 1 -1", "1 0 1 1.5", "v 0 0 0"] {
        let message = get_load_error("m.txt", format!("{TRIANGLE}\r\n{line}\n"));
        assert!(message.contains("line 6 ") && message.ends_with(line), "{message}");
    }
    assert!(
        get_load_error("m.solid", TRIANGLE.replace("1 0 1 2", "1 1 2 3")).contains("vertex index 3 is out of range")
    );
    assert!(get_load_error("m.solid", "1 0 1 2").contains("no vertices"));
}

#[test]
fn reads_point_clouds_and_large_coordinates() {
    assert_eq!(load_without_warnings("m.solid", "0 0 0 0\n0 1 2 3").count_primitives(Topology::Points), 2);
    let distant =
        format!("0 {LARGE_COORDINATE} 0 0\n0 {} 0 0\n0 {LARGE_COORDINATE} 1 0\n1 0 1 2", LARGE_COORDINATE + 1.0);
    assert_large_coordinate_precision(&load_without_warnings("m.solid", distant));
}

#[test]
fn handles_mutated_input() {
    fuzz_reader("m.solid", TRIANGLE.as_bytes(), 200);
}

proptest! {
    #![proptest_config(create_seeded_config(64))]

    #[test]
    fn accepts_interleaved_triangles_and_vertices(
        vertices in prop::collection::vec(prop::array::uniform3(-999i16..999), 3..20),
        faces in prop::collection::vec((prop::array::uniform3(any::<prop::sample::Index>()), 0..20usize), 1..20),
    ) {
        let vertices: Vec<_> = vertices.iter().map(|vertex| DVec3::from(vertex.map(f64::from)) / 8.0).collect();
        let (mut text, mut expected) = (String::new(), Vec::new());
        for line_index in 0..20 {
            for (corners, _) in faces.iter().filter(|(_, face_line_index)| *face_line_index == line_index) {
                let [a, b, c] = corners.map(|corner| corner.index(vertices.len()));
                text += &format!("1 {a} {b} {c}\n");
                expected.push([a, b, c].map(|corner| vertices[corner]));
            }
            text.extend(vertices.get(line_index).map(|DVec3 { x, y, z }| format!("0 {x} {y} {z}\n")));
        }
        prop_assert_eq!(collect_triangles(&load_bytes("m.txt", text).scene), expected);
    }
}
