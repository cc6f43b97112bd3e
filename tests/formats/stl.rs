use std::fmt::Write;

use glam::DVec3;
use micro3d::import::WarningKind;
use proptest::prelude::*;

use crate::support::*;

type StlTriangle = [[f32; 3]; 3];

const SQUARE: [StlTriangle; 2] =
    [[[0., 0., 0.], [1., 0., 0.], [1., 1., 0.]], [[0., 0., 0.], [1., 1., 0.], [0., 1., 0.]]];

/// `attributes` is cycled over the facets.
fn encode_binary_stl(header: &[u8], facets: &[StlTriangle], attributes: &[u16]) -> Vec<u8> {
    let mut bytes = header.to_vec();
    bytes.resize(80, b' ');
    bytes.extend((facets.len() as u32).to_le_bytes());
    for (facet, attribute) in facets.iter().zip(attributes.iter().cycle()) {
        bytes.extend([0; 12]);
        bytes.extend(facet.as_flattened().iter().flat_map(|number| number.to_le_bytes()));
        bytes.extend(attribute.to_le_bytes());
    }
    bytes
}

fn encode_ascii_stl(name: &str, facets: &[StlTriangle]) -> String {
    let mut text = format!("solid {name}\n");
    for facet in facets {
        text += " facet normal 0 0 0\n  outer loop\n";
        facet.iter().for_each(|[x, y, z]| writeln!(text, "   vertex {x:.9e} {y:.9e} {z:.9e}").unwrap());
        text += "  endloop\n endfacet\n";
    }
    text + "endsolid\n"
}

fn load_stl_triangles(bytes: impl AsRef<[u8]>) -> Vec<StlTriangle> {
    collect_triangles(&load_without_warnings("m.stl", bytes))
        .iter()
        .map(|corners| corners.map(|corner| corner.as_vec3().to_array()))
        .collect()
}

#[test]
fn welds_vertices_and_omits_normals() {
    for bytes in [encode_binary_stl(b"solid facet vertex", &SQUARE, &[0x2020]), encode_ascii_stl("", &SQUARE).into()] {
        let scene = load_bytes("m.stl", bytes).scene;
        let mesh = &(*scene.meshes)[0];
        assert_eq!((mesh.shape.positions.len(), mesh.shape.normals.len(), mesh.colors.len()), (4, 0, 0));
    }
}

#[test]
fn accepts_text_encoding_and_syntax_variants() {
    let plain = encode_ascii_stl("part", &SQUARE);
    let windows_text = format!("\u{feff}{}", plain.to_uppercase().replace('\n', "\r\n").replace('.', ","));
    for text in
        [windows_text, plain.replace('\n', "\r"), plain.replace('\n', " "), plain.replace("endsolid", "end solid")]
    {
        assert_eq!(load_stl_triangles(text), SQUARE);
    }
    assert_eq!(load_stl_triangles(encode_utf16(&plain)), SQUARE);
}

#[test]
fn creates_named_node_per_solid() {
    let text = encode_ascii_stl("vertex shader", &SQUARE[..1])
        + &encode_ascii_stl("empty", &[])
        + &encode_ascii_stl("lid", &SQUARE);
    let scene = load_bytes("m.stl", text).scene;
    let solids = scene.meshes.iter().map(|mesh| (mesh.name.as_str(), mesh.primitive_count()));
    assert!(solids.eq([("vertex shader", 1), ("lid", 2)]));
}

#[test]
fn reads_viscam_and_magics_colors() {
    let colors = |header, attributes| {
        collect_corner_colors(&load_bytes("m.stl", encode_binary_stl(header, &SQUARE, attributes)).scene)
    };
    assert_eq!(colors(b"", &[0xfc00, 0x801f]), [[RED; 3], [BLUE; 3]].concat());
    assert_eq!(colors(b"COLOR=\0\0\xff\xff", &[0x001f, 0x8000]), [[RED; 3], [BLUE; 3]].concat());
    assert_eq!(colors(b"COLOR=\xff\0\0\xff", &[0]), [RED; 6]);
}

#[test]
fn preserves_large_coordinate_precision() {
    let text =
        "solid\nfacet\nvertex 500000.001 4649776 0\nvertex 500000.2 4649776 0\nvertex 500000 4649776.2 0\nendfacet";
    let [corner, ..] = collect_triangles(&load_bytes("m.stl", text).scene)[0];
    assert!(corner.abs_diff_eq(DVec3::new(500_000.001, 4_649_776.0, 0.0), 1e-7));
}

#[test]
fn reads_complete_facets_of_truncated_file() {
    let (bytes, text) = (encode_binary_stl(b"", &SQUARE, &[0]), encode_ascii_stl("", &SQUARE));
    for truncated in [&bytes[..bytes.len() - 10], &text.as_bytes()[..text.len() - 40]] {
        let imported = load_bytes("m.stl", truncated);
        assert!(imported.warnings.iter().any(|warning| warning.kind == WarningKind::TruncatedData));
        assert_eq!(collect_triangles(&imported.scene).len(), 1);
    }
}

#[test]
fn prefers_file_length_to_declared_count() {
    for declared_count in [0, 1, 4_000_000_000_u32] {
        let mut bytes = encode_binary_stl(b"", &SQUARE, &[0]);
        bytes[80..84].copy_from_slice(&declared_count.to_le_bytes());
        let imported = load_bytes("m.stl", &bytes);
        assert_eq!((collect_triangles(&imported.scene).len(), imported.warnings.len()), (2, 1));
        assert!(get_load_error("m.stl", &bytes[..84]).contains("no triangles"));
    }
    assert!(get_load_error("m.stl", "Not found. ".repeat(50)).contains("no STL facets"));
}

#[test]
fn preserves_facet_order_across_chunks() {
    let facets: Vec<StlTriangle> = (0..15_000).map(|z| SQUARE[0].map(|[x, y, _]| [x, y, z as f32])).collect();
    assert!(
        load_stl_triangles(encode_ascii_stl("a", &facets[..9_000]) + &encode_ascii_stl("b", &facets[9_000..]))
            == facets
    );
}

#[test]
fn handles_mutated_input() {
    fuzz_reader("m.stl", &encode_binary_stl(b"COLOR=abcd", &SQUARE, &[31]), 200);
    fuzz_reader("m.stl", encode_ascii_stl("part", &SQUARE).as_bytes(), 200);
}

proptest! {
    #![proptest_config(create_seeded_config(32))]

    #[test]
    fn round_trips_triangles(facets in prop::collection::vec(prop::array::uniform(prop::array::uniform(-9.0_f32..9.0)), 2..20)) {
        prop_assert_eq!(&load_stl_triangles(encode_binary_stl(b"", &facets, &[0])), &facets);
        prop_assert_eq!(&load_stl_triangles(encode_ascii_stl("", &facets)), &facets);
    }
}
