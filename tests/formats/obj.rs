use glam::{DVec3, Vec2, Vec3};
use micro3d::scene::{MeshId, Scene, Topology};
use proptest::prelude::*;

use crate::support::*;

const SQUARE: &str = "v 0 0 0\nv 1.5 0 0\nv 1.5 1 0\nv 0 1 0\n";

fn load_obj(text: impl AsRef<[u8]>) -> Scene {
    load_without_warnings("m.obj", text)
}

#[test]
fn accepts_text_encoding_and_syntax_variants() {
    let plain = format!("{SQUARE}f 1 2 3 4\n");
    let variants: [Vec<u8>; 9] = [
        format!("\u{feff}{}", plain.replace('\n', "\r\n").replace(' ', "\t").replace('.', ",")).into(),
        encode_utf16(&plain),
        plain.replace('\n', "\r").into(),
        plain.replace('\n', " # note\n").into(),
        plain.replace('\n', &format!(" # {}\n", "é".repeat(2000))).into(),
        [b"# C:\\caf\xe9\\\ng caf\xe9\n", plain.trim_end().as_bytes()].concat(),
        format!("{SQUARE}f 1 2 \\\r\n 3 \\\n4\n").into(),
        format!("f 1 2 3 4\n{SQUARE}").into(),
        format!("{SQUARE}f -4/0/0 -3// -2 -1\nv 9 9 9 1\n").into(),
    ];
    for bytes in variants {
        assert_eq!(collect_triangles(&load_obj(bytes)), collect_triangles(&load_obj(&plain)));
    }
}

#[test]
fn accepts_mixed_face_layouts() {
    let faces = "vt 0.25\nvn 0 3 4\nf 1 2 3\nf 1/1 2/1 3/1\nf 1//1 2//1 3//1\nf 1/1/1 2/1/1 3/1/1\nf 1/1/1 2//1 3/1\n";
    let scene = load_obj(format!("{SQUARE}{faces}"));
    let [without_normals, with_normals] = &*scene.meshes else { panic!("{:?}", scene.meshes) };
    assert_eq!((without_normals.primitive_count(), with_normals.primitive_count()), (3, 2));
    assert!(without_normals.shape.normals.iter().all(|&normal| normal == Vec3::Z));
    assert!(with_normals.shape.normals.iter().all(|&normal| normal == Vec3::new(0.0, 0.6, 0.8)));
    for mesh in [without_normals, with_normals] {
        assert_eq!(mesh.uv_sets[0][mesh.indices[3] as usize], Vec2::new(0.25, 1.0));
    }
}

#[test]
fn triangulates_concave_face() {
    let scene = load_obj("v 2 0 0\nv 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nf 1 2 3 4 5 6\n");
    let areas: Vec<_> =
        collect_triangles(&scene).iter().map(|&[a, b, c]| (b - a).cross(c - a).length() / 2.0).collect();
    assert_eq!((areas.len(), areas.iter().sum::<f64>()), (4, 3.0));
}

#[test]
fn applies_smoothing_across_groups_and_uv_seams() {
    let is_ridge_smooth = |height: f32, left: &str, right: &str| {
        let vertices = format!("v 0 0 {height}\nv 0 1 {height}\nv -1 0 0\nv 1 0 0\nvt 0 0\nvt 1 1\n");
        let scene = load_obj(format!("{vertices}g a\n{left}\nf 1/1 2/1 3/1\ng b\n{right}\nf 1/2 4/2 2/2\n"));
        scene
            .meshes
            .iter()
            .all(|mesh| mesh.shape.normals.first().is_some_and(|normal| normal.abs_diff_eq(Vec3::Z, 1e-5)))
    };
    assert!(is_ridge_smooth(0.2, "", "") && !is_ridge_smooth(2.0, "", ""));
    assert!(is_ridge_smooth(2.0, "s 1", "") && !is_ridge_smooth(0.2, "s 1", "s 2"));
    assert!(!is_ridge_smooth(0.2, "s off", ""));
}

#[test]
fn creates_nodes_for_objects_and_groups() {
    let scene = load_obj(format!("{SQUARE}g unused\no old car\ng door\nf 1 2 3\ng roof\nf 1 2 3\ng door\nf 1 3 4\n"));
    let nodes = scene.nodes.iter().map(|node| (node.name.as_str(), node.parent.map(|parent| parent.index())));
    assert!(nodes.eq([("m", None), ("old car", Some(0)), ("door", Some(1)), ("roof", Some(1))]));
    assert!(scene.meshes.iter().map(|mesh| mesh.primitive_count()).eq([2, 1]));
}

#[test]
fn reads_points_and_lines() {
    let count_primitives = |text: &str| {
        let scene = load_obj(text);
        [Topology::Points, Topology::Lines, Topology::Triangles].map(|topology| scene.count_primitives(topology))
    };
    assert_eq!(count_primitives(SQUARE), [4, 0, 0]);
    assert_eq!(count_primitives(&format!("{SQUARE}p 1 2\nl 1 2 3 4\nf 1 2 3\n")), [2, 3, 1]);
}

#[test]
fn reads_all_vertex_color_notations() {
    for text in [
        "v 0 0 0\nv 1 0 0 1 0 0\nv 0 1 0 0 0 1 1\nf 1 2 3",
        "v 0 0 0 255 255 255\nv 1 0 0 255 0 0\nv 0 1 0 0 0 255\nf 1 2 3",
        "v 0 0 0\nv 1 0 0\nv 0 1 0\n#MRGB 00ffffffffff0000\n#MRGB ff0000ff\nf 1 2 3",
    ] {
        assert_eq!(collect_corner_colors(&load_obj(text)), [[u16::MAX; 4], RED, BLUE]);
    }
}

#[test]
fn preserves_large_coordinate_precision() {
    let scene = load_obj("v 500000.001 4649776 0\nv 500000.2 4649776 0\nv 500000 4649776.2 0\nf 1 2 3");
    assert!(collect_triangles(&scene)[0][0].abs_diff_eq(DVec3::new(500_000.001, 4_649_776.0, 0.0), 1e-7));
}

#[test]
fn preserves_face_order_across_chunks() {
    let count = 70_000;
    let strip = (2..count).map(|x| format!("v {x} {} 0\nf -3 -2 \\\r\n-1\n", x % 2));
    let scene = load_obj("v 0 0 0\nv 1 1 0\ns off\n".to_owned() + &strip.collect::<String>());
    assert!(collect_triangles(&scene).iter().map(|corners| corners[2].x).eq((2..count).map(f64::from)));
}

#[test]
fn preserves_attributes_of_unordered_faces_across_batches() {
    const COUNT: usize = 70_000;
    let mut text: String = (0..COUNT).map(|index| format!("v {index} {} 0\n", index % 3)).collect();
    text.extend((0..COUNT).rev().map(|index| format!("vt {index} 1\n")));
    let corners = |face: usize| [0, 1, 2].map(|corner| (face * 7919 + corner) % COUNT);
    let format_corner = |index: usize| format!("{}/-{}", index + 1, index + 1);
    text.extend((0..COUNT).map(|face| format!("f {}\n", corners(face).map(format_corner).join(" "))));
    let mesh = &load_obj(format!("s off\n{text}")).meshes[MeshId::new(0)];
    assert_eq!((mesh.primitive_count(), mesh.shape.positions.len()), (COUNT, COUNT));
    for (&vertex, index) in mesh.indices.iter().zip((0..COUNT).flat_map(corners)) {
        assert_eq!([mesh.shape.positions[vertex as usize].x, mesh.uv_sets[0][vertex as usize].x], [index as f32; 2]);
    }
}

#[test]
fn skips_only_faces_with_invalid_statements() {
    let imported =
        load_bytes("m.obj", format!("v 1 oops 0\n{SQUARE}vn 0 0 1\nf 1 2 3\nf 2//1 3//7 4//1\nf 2 3 99\nf 2"));
    assert_warning_contains(&imported, "Invalid statements were skipped: 3");
    assert_warning_contains(&imported, "out of range");
    assert_eq!(collect_triangles(&imported.scene), [[DVec3::ZERO, DVec3::X * 1.5, DVec3::new(1.5, 1.0, 0.0)]]);
    assert!(get_load_error("m.obj", b"\x64\x86\x03\0 compiled code").contains("no vertices"));
}

#[test]
fn handles_mutated_input() {
    let statements =
        "v 1 1 1 1 0 0\nvt 0 1\nvn 0 0 1\no a\ns 1\nusemtl b\nf 1/1/1 2/1/1 -1/1/1\nf 1 2 \\\n3 4 5\nl 1 2\np 3\n";
    fuzz_reader("m.obj", format!("{SQUARE}{statements}").as_bytes(), 600);
}

proptest! {
    #![proptest_config(create_seeded_config(32))]

    #[test]
    fn round_trips_triangles(
        positions in prop::collection::vec(prop::array::uniform(-9.0_f32..9.0), 6),
        faces in prop::collection::vec((prop::array::uniform(0..6_usize), any::<bool>(), any::<bool>()), 2..12),
    ) {
        let mut text: String = positions.iter().map(|[x, y, z]| format!("v {x:.9e} {y:.9e} {z:.9e}\nvt {x} {y}\n")).collect();
        for &(corners, is_relative, has_uvs) in &faces {
            let indices: [_; 3] = corners.map(|corner| corner as isize + if is_relative { -6 } else { 1 });
            text += &format!("f {}\n", indices.map(|index| if has_uvs { format!("{index}/{index}") } else { index.to_string() }).join(" "));
        }
        let expected: Vec<_> = faces.iter().map(|face| face.0.map(|index| Vec3::from(positions[index]).as_dvec3())).collect();
        prop_assert_eq!(collect_triangles(&load_obj(text)), expected);
    }
}
