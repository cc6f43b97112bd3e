use std::f64::consts::{PI, TAU};

use glam::Vec3;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    geometry::{MeshAnalysis, to_position_key, weld_keys},
    scene::Mesh,
};

fn parse_procedural_mesh(text: &str) -> Result<ProceduralMesh> {
    ProceduralMesh::from_path(format!("{PATH_PREFIX}{text}").as_ref())
}

fn build_mesh(text: &str) -> Mesh {
    parse_procedural_mesh(text).unwrap().build_scene().meshes.first().unwrap().clone()
}

/// Vertices with equal positions count once.
fn count_vertices_and_triangles(text: &str) -> (usize, usize) {
    let mesh = build_mesh(text);
    let positions = &mesh.shape.positions;
    (weld_keys(positions.len(), |vertex| to_position_key(positions[vertex])).unique_keys.len(), mesh.primitive_count())
}

#[track_caller]
fn assert_volume(text: &str, expected: f64, tolerance: f64) {
    let volume = MeshAnalysis::from_rest_pose(&parse_procedural_mesh(text).unwrap().build_scene()).signed_volume;
    assert!((volume / expected - 1.0).abs() < tolerance, "{text}: {volume}, not {expected}");
}

#[test]
fn generates_expected_vertex_and_triangle_counts() {
    let platonic =
        ["tetrahedron", "hexahedron", "octahedron", "dodecahedron", "icosahedron"].map(count_vertices_and_triangles);
    assert_eq!(platonic, [(4, 4), (8, 12), (6, 8), (20, 36), (12, 20)]);
    let spheres = [0, 1, 2, 3].map(|level| count_vertices_and_triangles(&format!("sphere,subdivisions={level}")));
    assert_eq!(spheres, [(12, 20), (42, 80), (162, 320), (642, 1280)]);
    assert_eq!(count_vertices_and_triangles("torus,points=5,circles=7"), (35, 70));
    assert_eq!(count_vertices_and_triangles("torus,points=5,circles=7,turns=3"), (35, 70));
    assert_eq!(count_vertices_and_triangles("spring,points=5,circles=7,turns=2"), (75, 146));
    assert_eq!(count_vertices_and_triangles("garlic,points=2"), (26, 48));
}

#[test]
fn volumes_match_analytic_values() {
    let root_5 = 5f64.sqrt();
    assert_volume("tetrahedron", 8.0 / 27.0 * 3f64.sqrt(), 1e-5);
    assert_volume("hexahedron,radius=3", 24.0 * 3f64.sqrt(), 1e-5);
    assert_volume("octahedron", 4.0 / 3.0, 1e-5);
    assert_volume("dodecahedron", 2.0 / 9.0 * 3f64.sqrt() * (5.0 + root_5), 1e-5);
    assert_volume("icosahedron", 2.0 / 3.0 * (10.0 + 2.0 * root_5).sqrt(), 1e-5);
    assert_volume("sphere,radius=2,subdivisions=5", 32.0 / 3.0 * PI, 1e-3);
    // A tube's volume is its cross-sectional area times its length.
    let (resolution, section) = ("pipe=0.1,points=128,circles=128", PI * 0.01);
    assert_volume(&format!("torus,{resolution},distance=2"), section * TAU * 2.0, 2e-3);
    assert_volume(&format!("spring,{resolution},distance=1,turns=2.5,upward=3"), section * 2.5 * TAU.hypot(3.0), 2e-3);
    let cone = (0..1000).map(|step| (TAU * (1.0 + f64::from(step) / 1000.0)).hypot(0.5f64.hypot(0.4)) / 500.0);
    let text = format!("conical-spiral,{resolution},distance=1,turns=2,outward=0.5,upward=0.4");
    assert_volume(&text, section * cone.sum::<f64>(), 2e-3);
}

#[test]
fn meshes_are_watertight_with_consistent_normals() {
    let edge_cases = ["spring,upward=-1", "torus,turns=0.3", "sphere,subdivisions=0", "garlic,pinch=0.8,points=9"];
    for text in PROCEDURAL_MESHES.iter().map(|kind| kind.key).chain(edge_cases) {
        let (procedural_mesh, mesh) = (parse_procedural_mesh(text).unwrap(), build_mesh(text));
        let analysis = MeshAnalysis::from_rest_pose(&procedural_mesh.build_scene());
        assert!(
            analysis.is_watertight() && analysis.signed_volume > 0.0 && analysis.degenerate_triangle_count == 0,
            "{text}"
        );
        assert!(
            mesh.primitive_count() as u64 <= (procedural_mesh.kind.count_triangles)(&procedural_mesh.values),
            "{text}"
        );
        assert!(mesh.shape.normals.iter().all(|normal| normal.is_normalized()), "{text}");
        for corners in mesh.indices.as_chunks::<3>().0.iter().map(|corners| corners.map(|index| index as usize)) {
            let [a, b, c] = corners.map(|vertex| mesh.shape.positions[vertex]);
            let normal: Vec3 = corners.iter().map(|&vertex| mesh.shape.normals[vertex]).sum();
            assert!((b - a).cross(c - a).dot(normal) > 0.0, "{text}");
            // V increases downward, so unmirrored triangles are clockwise in UV space.
            let [a, b, c] = corners.map(|vertex| mesh.uv_sets[0][vertex]);
            assert!((b - a).perp_dot(c - a) < 0.0, "{text}");
        }
    }
}

#[test]
fn garlic_applies_tip_and_pinch_parameters() {
    let positions = build_mesh("garlic,tip=1,pinch=0.4").shape.positions;
    let max_radius = |predicate: fn(&&Vec3) -> bool| {
        positions.iter().filter(predicate).map(|position| position.x.hypot(position.z)).fold(0.0, f32::max)
    };
    assert!((max_radius(|position| position.x.abs() < 1e-3 || position.z.abs() < 1e-3) - 0.6).abs() < 0.02);
    assert!(max_radius(|_| true) > 0.9);
    assert!((0.01..0.3).contains(&max_radius(|position| position.y > 1.5)));
}

#[test]
fn reports_invalid_names_and_values() {
    for (text, expected) in [
        ("sprng", "did you mean `spring`?"),
        ("spring,turn=5", "did you mean `turns`?"),
        ("spring,turns", "expected NAME=NUMBER"),
        ("spring,turns=nan", "expected 0.01 to 1000"),
        ("sphere,subdivisions=2.5", "an integer from 0 to 8"),
        ("spring,turns=1000,points=1000", "the limit of 4000000"),
    ] {
        let message = parse_procedural_mesh(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn manual_lists_every_mesh_and_parameter() {
    let manual = include_str!("../../../docs/solids.md");
    for kind in PROCEDURAL_MESHES {
        assert!(manual.contains(&format!("`{}`", kind.key)), "{}", kind.key);
        for ProceduralParameter { key, kind, range, .. } in kind.parameters {
            let row = format!("| `{key}` | {} |", kind.describe_values(*range));
            assert!(manual.contains(&row), "{row}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn edited_parameters_round_trip_through_path(
        kind in 0..PROCEDURAL_MESHES.len(),
        edits in prop::collection::vec((0..7usize, prop_oneof![-5f32..5.0, -5e3f32..5e3]), 0..9),
    ) {
        let edit = |procedural_mesh: ProceduralMesh, (index, value): (usize, f32)| procedural_mesh.with_parameter(index % procedural_mesh.values.len(), value);
        let edited = edits.into_iter().fold(ProceduralMesh::with_defaults(&PROCEDURAL_MESHES[kind]), edit);
        prop_assert_eq!(ProceduralMesh::from_path(&edited.to_path()).unwrap(), edited);
    }
}
