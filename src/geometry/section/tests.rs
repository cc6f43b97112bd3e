use std::sync::Arc;

use glam::{DQuat, Vec3};
use proptest::prelude::*;

use super::*;
use crate::{
    geometry::fixtures::{
        create_cuboid, create_mesh, create_scale, create_scene, create_single_mesh_scene, reverse_winding,
    },
    scene::{Pose, Scene},
};

fn create_cube(half_side: f32) -> Vec<[Vec3; 3]> {
    create_cuboid(Vec3::splat(-half_side), Vec3::splat(half_side))
}

fn compute_cap(scene: Scene, point: DVec3, normal: DVec3) -> Option<SectionCap> {
    let pose = Arc::new(Pose::from_rest_state(&scene));
    SectionCap::from_object(
        &SceneInstance::new(Arc::new(scene), pose, DAffine3::IDENTITY),
        Plane::from_point_normal(point, normal).unwrap(),
        1e-6,
    )
}

/// Sections `scene` with a plane through the origin.
#[track_caller]
fn assert_area(scene: Scene, normal: DVec3, expected: f64) {
    let cap = compute_cap(scene, DVec3::ZERO, normal).unwrap();
    assert!(
        (cap.compute_area(&DAffine3::IDENTITY) - expected).abs() < 1e-5,
        "{}",
        cap.compute_area(&DAffine3::IDENTITY)
    );
    assert!(
        cap.iter_triangles().all(|[a, b, c]| (b - a).cross(c - a).dot(normal) > -1e-12 && a.dot(normal).abs() < 1e-9)
    );
}

#[test]
fn cube_sections_have_analytic_areas() {
    assert_area(create_single_mesh_scene(create_cube(1.0)), DVec3::NEG_Z, 4.0);
    // Exactly through two edges.
    assert_area(create_single_mesh_scene(create_cube(1.0)), DVec3::new(1.0, 1.0, 0.0), 4.0 * 2f64.sqrt());
    assert_area(create_single_mesh_scene(create_cube(1.0)), DVec3::ONE, 3.0 * 3f64.sqrt());
    assert!(
        compute_cap(create_single_mesh_scene(create_cube(1.0)), DVec3::X * 2.0, DVec3::X).unwrap().indices.is_empty()
    );
}

#[test]
fn snaps_to_vertices_within_tolerance() {
    let cap = compute_cap(create_single_mesh_scene(create_cube(1.0)), DVec3::Z * (1.0 - 1e-7), DVec3::Z).unwrap();
    assert_eq!(cap.points.len(), 4);
    assert!(cap.points.iter().all(|point| point.abs().abs_diff_eq(DVec3::ONE, 2e-7)));
}

#[test]
fn caps_nested_shells_but_not_cavity() {
    let shells = [create_cube(3.0), reverse_winding(create_cube(2.0)), create_cube(1.0)];
    assert_area(
        create_scene(shells.map(|shell| (create_mesh(shell), vec![DAffine3::IDENTITY]))),
        DVec3::Y,
        36.0 - 16.0 + 4.0,
    );
}

#[test]
fn merges_overlapping_and_mirrored_instances() {
    let shifted = DAffine3::from_translation(DVec3::new(1.0, 1.0, 0.0)) * create_scale(-1.0, 1.0, 1.0);
    assert_area(
        create_scene([(create_mesh(create_cube(1.0)), vec![DAffine3::IDENTITY, DAffine3::IDENTITY, shifted])]),
        DVec3::Z,
        7.0,
    );
}

#[test]
fn skips_open_and_inverted_meshes() {
    assert_area(create_single_mesh_scene(create_cube(1.0).split_off(2)), DVec3::Z, 0.0);
    assert_area(create_single_mesh_scene(reverse_winding(create_cube(1.0))), DVec3::Z, 0.0);
}

#[test]
fn ignores_attached_open_surface() {
    let fin = [Vec3::new(1.0, 1.0, -1.0), Vec3::ONE, Vec3::splat(3.0)];
    assert_area(
        create_single_mesh_scene(
            [create_cube(1.0), vec![fin], reverse_winding(vec![fin.map(|vertex| -vertex)])].concat(),
        ),
        DVec3::Z,
        4.0,
    );
}

#[test]
fn bridges_small_contour_gaps() {
    let cube = create_cube(1.0);
    let faces = cube.chunks(2).zip(0..).map(|(face, index)| {
        (create_mesh(face.to_vec()), vec![DAffine3::from_translation(DVec3::splat(1e-7 * f64::from(index)))])
    });
    assert_area(create_scene(faces), DVec3::Z, 4.0);
}

#[test]
fn rejects_excessive_contour_intersections() {
    let rotations =
        (0..3000).map(|rotation| DAffine3::from_rotation_z(f64::from(rotation)) * create_scale(1.0, 0.01, 1.0));
    assert!(
        compute_cap(create_scene([(create_mesh(create_cube(1.0)), rotations.collect())]), DVec3::ZERO, DVec3::Z)
            .is_none()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(8), ..Default::default() })]

    #[test]
    fn cap_area_of_lattice_boxes_equals_cell_count(boxes in prop::collection::vec([0..6u8, 0..6, 1..4, 1..4], 1..8)) {
        let solids = boxes.iter().map(|corner_and_size| {
            let [x, y, width, height] = corner_and_size.map(f32::from);
            create_cuboid(Vec3::new(x, y, -1.0), Vec3::new(x + width, y + height, 1.0))
        });
        let covers = |cell: &u8| boxes.iter().any(|&[x, y, width, height]| (x..x + width).contains(&(cell % 10)) && (y..y + height).contains(&(cell / 10)));
        assert_area(create_single_mesh_scene(solids.flatten().collect()), DVec3::Z, (0..100).filter(covers).count() as f64);
    }

    #[test]
    fn cap_area_of_union_is_between_max_and_sum(rotations in prop::collection::vec([-3.0..3.0, -3.0..3.0, -3.0..3.0], 1..12)) {
        let create_transform = |&rotation: &[f64; 3]| DAffine3::from_rotation_translation(DQuat::from_scaled_axis(rotation.into()), DVec3::from(rotation) / 3.0);
        let area = |transforms| compute_cap(create_scene([(create_mesh(create_cube(1.0)), transforms)]), DVec3::ZERO, DVec3::Z).unwrap().compute_area(&DAffine3::IDENTITY);
        let (union_area, areas) = (area(rotations.iter().map(create_transform).collect()), rotations.iter().map(|rotation| area(vec![create_transform(rotation)])));
        prop_assert!(areas.clone().all(|single_area| single_area <= union_area + 1e-5) && union_area <= areas.sum::<f64>() + 1e-5);
    }
}
