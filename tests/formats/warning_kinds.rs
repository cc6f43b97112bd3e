//! The kinds of warnings, from which hot reload decides whether a file is completely written.

use micro3d::import::{ImportedModel, WarningKind};

use crate::support::*;

fn collect_kinds(imported: &ImportedModel) -> Vec<WarningKind> {
    imported.warnings.iter().map(|warning| warning.kind).collect()
}

#[test]
fn classifies_warning_independently_of_file_names() {
    let imported =
        load_files(&[("crate.obj", TEXTURED_OBJ), ("crate.mtl", b"newmtl paint\nmap_Kd DamagedHelmet cut off.png")]);
    assert_eq!(collect_kinds(&imported), [WarningKind::MissingResource]);
    assert!(!imported.warnings[0].kind.is_incomplete_write());
}

#[test]
fn classifies_undecodable_texture_as_incomplete_write() {
    let image = encode_png(&[[255; 4]]);
    let imported = load_files(&[
        ("crate.obj", TEXTURED_OBJ),
        ("crate.mtl", b"newmtl paint\nmap_Kd a.png"),
        ("a.png", &image[..20]),
    ]);
    assert_eq!(collect_kinds(&imported), [WarningKind::UnreadableResource]);
    assert!(imported.warnings[0].kind.is_incomplete_write());
}

#[test]
fn propagates_kind_through_nested_errors() {
    let gltf = br#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
                      {"bufferView": 1, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}, {"buffer": 1, "byteLength": 36}],
        "buffers": [{"uri": "positions.bin", "byteLength": 36}, {"uri": "normals.bin", "byteLength": 36}]}"#;
    let positions: &[u8] = bytemuck::cast_slice(&[0.0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    let files = [("a.gltf", &gltf[..]), ("positions.bin", positions), ("normals.bin", &positions[..20])];
    assert_eq!(collect_kinds(&load_files(&files)), [WarningKind::TruncatedData]);
    assert_eq!(collect_kinds(&load_files(&files[..2])), [WarningKind::MissingResource]);
}
