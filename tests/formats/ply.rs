use glam::{DVec3, Vec2, Vec3};
use micro3d::scene::{AlphaMode, Scene, TextureSlot, Topology};
use proptest::prelude::*;

use crate::support::*;

const XYZ: &str = "property float x\nproperty float y\nproperty float z\n";
const INDICES: &str = "property list uchar int vertex_indices\n";
const RGB: &str = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
const SQUARE: &str = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n";

fn create_ascii_ply(header: &str, body: &str) -> String {
    format!("ply\nformat ascii 1.0\n{header}end_header\n{body}")
}

/// The four vertices of a square, followed by `element`.
fn create_square_ply(element: &str, records: &str) -> String {
    create_ascii_ply(&format!("element vertex 4\n{XYZ}element {element}"), &format!("{SQUARE}{records}"))
}

fn encode_scalar(value: i8, scalar: &str, encoding: &str) -> Vec<u8> {
    let mut bytes = match scalar {
        _ if encoding == "ascii" => return format!("{value} ").into(),
        "char" | "uchar" => value.to_le_bytes().to_vec(),
        "int16" | "ushort" => i16::from(value).to_le_bytes().to_vec(),
        "int" | "uint32" => i32::from(value).to_le_bytes().to_vec(),
        "float" => f32::from(value).to_le_bytes().to_vec(),
        _ => f64::from(value).to_le_bytes().to_vec(),
    };
    if encoding == "binary_big_endian" {
        bytes.reverse();
    }
    bytes
}

/// Uses a CRLF header, and includes an unknown property and an unknown element.
fn encode_ply(
    encoding: &str,
    [position_type, length, index]: [&str; 3],
    positions: &[[i8; 3]],
    faces: &[Vec<i8>],
) -> Vec<u8> {
    let header = format!(
        "ply\nformat {encoding} 1.0\ncomment end_header\nelement vertex {}\n{}element note 1\nproperty short mood\n\
         element face {}\nproperty list {length} {index} vertex_index\nproperty uchar flags\nend_header\n",
        positions.len(),
        XYZ.replace("float", position_type),
        faces.len()
    );
    let mut records: Vec<Vec<_>> =
        positions.iter().map(|position| position.map(|value| (value, position_type)).into()).collect();
    records.push(vec![(7, "int16")]);
    for face in faces {
        let corners = face.iter().map(|&corner| (corner, index));
        records.push([(face.len() as i8, length)].into_iter().chain(corners).chain([(1, "uchar")]).collect());
    }
    let mut bytes = header.replace('\n', "\r\n").into_bytes();
    for record in records {
        bytes.extend(record.into_iter().flat_map(|(value, scalar)| encode_scalar(value, scalar, encoding)));
        bytes.extend((encoding == "ascii").then_some(b'\n'));
    }
    bytes
}

fn create_sample_ply(encoding: &str) -> Vec<u8> {
    // The first byte of the body is a line feed.
    let positions = [[10, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 5]];
    encode_ply(encoding, ["char", "uchar", "int"], &positions, &[vec![0, 1, 2], vec![0, 1, 2, 3], vec![1, 2, 3]])
}

fn load_ply(text: impl AsRef<[u8]>) -> Scene {
    load_without_warnings("m.ply", text)
}

#[test]
fn decodes_srgb_colors_of_any_scale() {
    for (scalar, full, half) in
        [("uchar", 255., 128.), ("float", 1., 0.502), ("double", 255., 128.), ("ushort", 65535., 32896.)]
    {
        let header = format!("element vertex 2\n{XYZ}{}", RGB.replace("uchar", scalar));
        let scene = load_ply(create_ascii_ply(&header, &format!("0 0 0 {full} 0 0\n1 0 0 {half} 0 0\n")));
        let colors = collect_corner_colors(&scene);
        assert_eq!((scene.count_primitives(Topology::Points), colors[0]), (2, RED));
        assert!((f32::from(colors[1][0]) / 65535.0 - 0.2159).abs() < 1e-3);
    }
    let packed = create_ascii_ply(
        &format!("element vertex 1\n{XYZ}property uint rgba\n"),
        &format!("0 0 0 {}", 0xff00_00ff_u32),
    );
    assert_eq!(collect_corner_colors(&load_ply(packed)), [BLUE]);
}

#[test]
fn reads_face_colors() {
    let element = format!("face 2\n{INDICES}{RGB}property uchar alpha\n");
    let scene = load_ply(create_square_ply(&element, "3 0 1 2 255 0 0 255\n3 0 2 3 0 0 255 51\n"));
    assert_eq!(collect_corner_colors(&scene), [[RED; 3], [[0, 0, 65535, 13107]; 3]].concat());
    assert_eq!(get_mesh_material(&scene, 0).alpha_mode, AlphaMode::Blend);
}

#[test]
fn selects_texture_per_face() {
    let element = format!(
        "face 2\n{INDICES}property list uchar float texcoord\nproperty int texnumber\n\
         comment TextureFile a.png\ncomment TextureFile b c.png\n"
    );
    let text = create_square_ply(&element, "3 0 1 2 6 0 0 1 0 1 .25 1\n3 0 2 3 6 0 0 0 0 0 0 0\n");
    let (a, b) = (encode_png(&[[255, 0, 0, 255]]), encode_png(&[[0, 0, 255, 255]]));
    let scene = load_files(&[("m.ply", text.as_bytes()), ("a.png", &a), ("b c.png", &b)]).scene;
    assert_eq!(get_slot_image(&scene, TextureSlot::BaseColor).unwrap().name, "a.png");
    assert_eq!(get_mesh_material(&scene, 1).name, "b c.png");
    assert_eq!((*scene.meshes)[1].uv_sets, [[Vec2::Y, Vec2::ONE, Vec2::new(1.0, 0.75)]]);
}

#[test]
fn accepts_non_breaking_spaces_in_header() {
    let scene = load_ply(create_square_ply(&format!("face 1\n{INDICES}").replace(' ', "\u{a0}"), "3 0 1 2\n"));
    assert_eq!(collect_triangles(&scene).len(), 1);
}

#[test]
fn preserves_triangle_strip_winding() {
    let scene =
        load_ply(create_square_ply("tristrips 1\nproperty list int int vertex_indices\n", "8 0 1 3 2 -1 0 1 2\n"));
    let normals: Vec<_> = collect_triangles(&scene).iter().map(|&[a, b, c]| (b - a).cross(c - a)).collect();
    assert_eq!(normals, [DVec3::Z; 3]);
}

#[test]
fn reads_edges_as_lines() {
    let element = format!("edge 2\nproperty int vertex1\nproperty int vertex2\n{RGB}");
    let scene = load_ply(create_square_ply(&element, "0 1 255 0 0\n1 2 0 0 255\n"));
    assert_eq!(scene.count_primitives(Topology::Lines), 2);
    assert_eq!(collect_corner_colors(&scene), [RED, RED, BLUE, BLUE]);
}

#[test]
fn generates_smooth_normals_below_crease_angle() {
    let load_ridge_normals = |height: f32| {
        let body = format!("0 0 {height}\n0 1 {height}\n-1 0 0\n1 0 0\n3 0 1 2\n3 1 0 3\n");
        let scene = load_ply(create_ascii_ply(&format!("element vertex 4\n{XYZ}element face 2\n{INDICES}"), &body));
        (*scene.meshes)[0].shape.normals.clone()
    };
    assert!(load_ridge_normals(0.2).len() == 4 && load_ridge_normals(0.2)[0].abs_diff_eq(Vec3::Z, 1e-5));
    assert_eq!(load_ridge_normals(1.0).len(), 6);
}

#[test]
fn preserves_large_coordinates_in_windows_text() {
    let body = "500000,001 4649776 0\n500000,2 4649776 0\n500000 4649776,2 0\n\n3 0 1 2\n";
    let text =
        create_ascii_ply(&format!("element vertex 3\n{XYZ}element face 1\n{INDICES}"), body).replace('\n', "\r\n");
    for bytes in [format!("\u{feff}{text}").into(), encode_utf16(&text)] {
        assert!(collect_triangles(&load_ply(bytes))[0][0].abs_diff_eq(DVec3::new(500_000.001, 4_649_776.0, 0.0), 1e-7));
    }
}

#[test]
fn preserves_record_order_across_chunks() {
    let count = 90_000;
    let vertices = (0..count).map(|x| format!("{x} {} 0.000000\n", x % 2));
    let body: String = vertices.chain((2..count).map(|last| format!("3 {} {} {last}\n", last - 2, last - 1))).collect();
    let scene = load_ply(create_ascii_ply(
        &format!("element vertex {count}\n{XYZ}element face {}\n{INDICES}", count - 2),
        &body,
    ));
    assert!(collect_triangles(&scene).iter().map(|corners| corners[2].x).eq((2..count).map(f64::from)));
}

#[test]
fn reports_truncated_and_invalid_records() {
    let bytes = create_sample_ply("binary_little_endian");
    let truncated = load_bytes("m.ply", &bytes[..bytes.len() - 1]);
    assert_warning_contains(&truncated, "3 face records, but the file contains 2");
    assert_eq!(collect_triangles(&truncated.scene).len(), 3);

    let invalid =
        load_bytes("m.ply", create_square_ply(&format!("face 3\n{INDICES}"), "3 0 1 2\n3 0 1 4\n2000000000 1\n"));
    assert_warning_contains(&invalid, "out-of-range");
    assert_warning_contains(&invalid, "do not match the declared properties");
    assert_eq!(collect_triangles(&invalid.scene).len(), 1);

    assert_warning_contains(&load_bytes("m.ply", create_square_ply("face 1\n", "3 0 1 2\n")), "No face");
    assert!(
        get_load_error("m.ply", create_ascii_ply(&format!("element vertex 4000000000\n{XYZ}"), ""))
            .contains("truncated")
    );
    assert!(
        get_load_error("m.ply", create_ascii_ply("element vertex 1\nproperty half x\n", ""))
            .contains("\"half\" is not a PLY type")
    );
}

#[test]
fn handles_mutated_input() {
    for encoding in ["ascii", "binary_little_endian", "binary_big_endian"] {
        fuzz_reader("m.ply", &create_sample_ply(encoding), 300);
    }
    let element = format!(
        "face 1\n{INDICES}property list uchar float texcoord\n{RGB}element tristrips 1\n{INDICES}element edge 1\n{INDICES}"
    );
    fuzz_reader(
        "m.ply",
        create_square_ply(&element, "3 0 1 2 6 0 0 1 0 1 1 9 9 9\n4 0 1 3 2\n2 0 1\n").as_bytes(),
        300,
    );
}

proptest! {
    #![proptest_config(create_seeded_config(64))]

    #[test]
    fn reads_any_scalar_type_and_byte_order(
        encoding in prop::sample::select(&["ascii", "binary_little_endian", "binary_big_endian"][..]),
        types in prop::array::uniform(prop::sample::select(&["char", "uchar", "int16", "ushort", "int", "uint32", "float", "double"][..])),
        positions in prop::collection::vec(prop::array::uniform(0..100_i8), 8),
        faces in prop::collection::vec(prop::collection::vec(0..8_i8, 3..6), 1..6),
    ) {
        let loaded = collect_triangles(&load_ply(encode_ply(encoding, types, &positions, &faces)));
        let mut loaded = loaded.iter();
        for face in faces {
            let corners: Vec<_> = face.iter().map(|&value| DVec3::from(positions[value as usize].map(f64::from))).collect();
            let triangles: Vec<_> = loaded.by_ref().take(face.len() - 2).flatten().copied().collect();
            prop_assert_eq!(triangles.len(), 3 * (face.len() - 2));
            prop_assert!(triangles.iter().all(|corner| corners.contains(corner)));
            prop_assert!(face.len() > 3 || triangles == corners);
        }
        prop_assert!(loaded.next().is_none());
    }
}

#[test]
fn accepts_ascii_records_with_any_line_breaks() {
    let header = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
        element face 1\nproperty list uchar int vertex_indices\nend_header\n";
    for separator in ["\n", " "] {
        let body = "0 0 0 1 0 0 0 1 0 3 0 1 2".replace(' ', separator);
        assert_eq!(collect_triangles(&load_without_warnings("m.ply", format!("{header}{body}"))), UNIT_TRIANGLE);
    }
}

#[test]
fn dequantizes_compressed_splats_per_chunk() {
    let bounds =
        ["min_x", "min_y", "min_z", "max_x", "max_y", "max_z", "min_r", "min_g", "min_b", "max_r", "max_g", "max_b"];
    let properties = bounds.map(|name| format!("property float {name}\n")).concat();
    let header = format!(
        "ply\nformat binary_little_endian 1.0\nelement chunk 2\n{properties}element vertex 257\n\
         property uint packed_position\nproperty uint packed_color\nend_header\n"
    );
    let chunks = [0.0_f32, 10.0].map(|x| [x, 0.0, 0.0, x + 1.0, 2.0, 3.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0]);
    let splats = [[0x7ff << 21 | 0x7ff, 0xffff_00ff_u32]; 257];
    let bytes = [header.as_bytes(), bytemuck::cast_slice(&chunks), bytemuck::cast_slice(&splats)].concat();
    let scene = load_bytes("m.ply", &bytes).scene;
    let mesh = scene.meshes.first().unwrap();
    assert_eq!(mesh.shape.positions[255..], [[1.0, 0.0, 3.0].into(), [11.0, 0.0, 3.0].into()]);
    assert_eq!(mesh.colors[0], RED);
    fuzz_reader("m.ply", &bytes, 200);
}
