//! 3DS and DirectX files, and the Assimp worker process.

use std::process::{Command, Stdio};

use glam::{DVec3, Vec3};
use micro3d::{
    import::{self, ImportOptions},
    math::SignedAxis,
    scene::Scene,
    util::task::ProgressReporter,
};

use crate::support::*;

fn encode_chunk(id: u16, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&id.to_le_bytes()[..], &(6 + body.len() as u32).to_le_bytes(), &body].concat()
}

/// A red triangle, with Latin-1 object and material names.
fn create_3ds_triangle() -> Vec<u8> {
    let name = b"R\xf6d\0";
    let material = encode_chunk(
        0xafff,
        &[&encode_chunk(0xa000, &[name]), &encode_chunk(0xa020, &[&encode_chunk(0x0011, &[&[255, 0, 0]])])],
    );
    let positions = [0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes);
    let faces = encode_chunk(0x4120, &[&[1, 0, 0, 0, 1, 0, 2, 0, 0, 0], &encode_chunk(0x4130, &[name, &[1, 0, 0, 0]])]);
    let mesh = encode_chunk(0x4100, &[&encode_chunk(0x4110, &[&[3, 0], positions.as_flattened()]), &faces]);
    encode_chunk(0x4d4d, &[&encode_chunk(0x3d3d, &[&material, &encode_chunk(0x4000, &[name, &mesh])])])
}

#[test]
fn reads_3ds_coordinates_and_latin1_names() {
    let scene = load_bytes("m.3DS", create_3ds_triangle()).scene;
    assert_eq!((scene.up, collect_triangles(&scene)), (SignedAxis::PositiveZ, UNIT_TRIANGLE.into()));
    assert_eq!((&*get_mesh_material(&scene, 0).name, get_mesh_material(&scene, 0).base_color), ("R%F6d", Vec3::X));
    assert!(get_load_error("m.3ds", &create_3ds_triangle()[..60]).contains("truncated"));
    fuzz_reader("m.3ds", &create_3ds_triangle(), 40);
}

/// Three faces at a cube corner, with axis-aligned normals. Only the first has a material, so it becomes a separate
/// mesh.
fn load_cube_corner(groups: Option<[u32; 3]>) -> Scene {
    let positions =
        [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|position| position.as_vec3().to_array().map(f32::to_le_bytes));
    let list = [3u16, 0, 2, 3, 0, 0, 3, 1, 0, 0, 1, 2, 0].map(u16::to_le_bytes);
    let smoothing = groups.map(|groups| encode_chunk(0x4150, &[groups.map(u32::to_le_bytes).as_flattened()]));
    let material_faces = encode_chunk(0x4130, &[b"m\0", &[1, 0, 0, 0]]);
    let faces = encode_chunk(0x4120, &[list.as_flattened(), &material_faces, &smoothing.unwrap_or_default()]);
    let mesh =
        encode_chunk(0x4100, &[&encode_chunk(0x4110, &[&[4, 0], positions.as_flattened().as_flattened()]), &faces]);
    let material = encode_chunk(0xafff, &[&encode_chunk(0xa000, &[b"m\0"])]);
    load_bytes(
        "m.3ds",
        encode_chunk(0x4d4d, &[&encode_chunk(0x3d3d, &[&material, &encode_chunk(0x4000, &[b"o\0", &mesh])])]),
    )
    .scene
}

#[test]
fn assigns_flat_normals_to_3ds_faces_without_smoothing_group() {
    let (three_face_normal, two_face_normal) = (Vec3::ONE.normalize(), Vec3::new(1.0, 0.0, 1.0).normalize());
    let cases = [(None, Vec3::AXES), (Some([0; 3]), Vec3::AXES), (Some([1; 3]), [three_face_normal; 3])];
    for (groups, expected) in cases.into_iter().chain([(Some([1, 0, 3]), [two_face_normal, Vec3::Y, two_face_normal])])
    {
        let scene = load_cube_corner(groups);
        let corner_normals = (scene.meshes.iter())
            .flat_map(|mesh| mesh.indices.iter().step_by(3).map(|&vertex| mesh.shape.normals[vertex as usize]));
        let normals: Vec<_> = corner_normals.collect();
        assert!((0..3).all(|face| normals[face].abs_diff_eq(expected[face], 1e-5)), "{groups:?}: {normals:?}");
    }
}

#[test]
fn converts_directx_from_left_handed_coordinates() {
    let text = "xof 0303txt 0032\nMesh { 3; 0;0;2;, 0;1;2;, 1;0;2;; 1; 3;0,1,2;; }";
    let [a, b, c] = collect_triangles(&load_bytes("m.x", text).scene)[0];
    assert_eq!((a.z, (b - a).cross(c - a)), (-2.0, DVec3::Z));
}

#[test]
fn recenters_large_coordinates_and_reports_rounding() {
    let imported =
        load_bytes("m.x", "xof 0303txt 0032\nMesh { 3; 5400000;0;0;, 5400001;0;0;, 5400000;1;0;; 1; 3;0,1,2;; }");
    assert_eq!(collect_triangles(&imported.scene)[0][1].x, 5_400_001.0);
    assert!(imported.scene.meshes.first().unwrap().shape.positions.iter().all(|position| position.length() < 1.0));
    assert_warning_contains(&imported, "rounded");
}

#[test]
fn returns_error_after_cancellation() {
    let (directory, progress) =
        (TestDirectory::with_files(&[("m.3ds", &create_3ds_triangle())]), ProgressReporter::default());
    directory.load_model("m.3ds").unwrap();
    progress.cancel();
    let error = import::load_model(&directory.join_path("m.3ds"), &ImportOptions::default(), &progress).unwrap_err();
    assert!(format!("{error:#}").contains("cancelled"));
}

#[test]
fn exits_worker_when_stdin_closes() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_micro3d"));
    let output = command.args([import::assimp::WORKER_ARGUMENT, "3ds", "100"]).stdin(Stdio::null()).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
}
