use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::*;
use crate::geometry::fixtures::{
    create_cuboid, create_mesh, create_scale, create_scene, create_single_mesh_scene, reverse_winding,
};

fn create_box() -> Vec<[Vec3; 3]> {
    create_cuboid(Vec3::ZERO, Vec3::new(1.0, 2.0, 3.0))
}

/// The numbers of open, non-manifold and inconsistently wound edges.
fn count_defects(analysis: &MeshAnalysis) -> [u64; 3] {
    [analysis.open_edges.count, analysis.non_manifold_edges.count, analysis.inconsistent_winding_edges.count]
}

#[track_caller]
fn assert_watertight(scene: &Scene, area: f64, volume: f64, tolerance: f64) {
    let analysis = MeshAnalysis::from_rest_pose(scene);
    assert_eq!(count_defects(&analysis), [0; 3]);
    assert_eq!(analysis.volume_error, None);
    assert!((analysis.area / area - 1.0).abs() <= tolerance, "area {}", analysis.area);
    assert!((analysis.signed_volume / volume - 1.0).abs() <= tolerance, "volume {}", analysis.signed_volume);
}

#[test]
fn unwelded_box_is_watertight() {
    assert_watertight(&create_single_mesh_scene(create_box()), 22.0, 6.0, 1e-12);
}

#[test]
fn stitches_edges_across_meshes() {
    let triangles = create_box();
    let faces = triangles.chunks(2).map(|face| (create_mesh(face.to_vec()), vec![DAffine3::from_rotation_x(1.0)]));
    assert_watertight(&create_scene(faces), 22.0, 6.0, 1e-12);
}

#[test]
fn integrates_scaled_mirrored_and_distant_instances() {
    let distant = DAffine3::from_translation(DVec3::new(5e5, 5e6, 0.0)) * DAffine3::from_rotation_y(0.3);
    let transforms = [
        create_scale(2.0, 2.0, 2.0),
        create_scale(-1.0, 1.0, 1.0),
        create_scale(3.0, 1.0, -1.0),
        create_scale(0.0, 0.0, 0.0),
    ];
    let offset_transform =
        |(index, transform)| distant * DAffine3::from_translation(DVec3::Y * 5.0 * f64::from(index)) * transform;
    let scene = create_scene([(create_mesh(create_box()), (0..4).zip(transforms).map(offset_transform).collect())]);
    assert_watertight(&scene, 88.0 + 22.0 + 42.0, 48.0 + 6.0 + 18.0, 1e-9);
}

#[test]
fn stitches_mesh_to_mirrored_instance() {
    let half = create_mesh(create_box().split_off(2));
    assert_watertight(
        &create_scene([(half, vec![DAffine3::IDENTITY, create_scale(-1.0, 1.0, 1.0)])]),
        32.0,
        12.0,
        1e-12,
    );
}

#[test]
fn stitches_rotated_quads_into_cube() {
    let square = create_mesh(create_cuboid(Vec3::NEG_ONE, Vec3::ONE).split_off(10));
    let azimuth = (0..4).map(|step| DAffine3::from_rotation_y(f64::from(step) * FRAC_PI_2));
    let transforms = azimuth.chain([FRAC_PI_2, -FRAC_PI_2].map(DAffine3::from_rotation_x)).collect();
    assert_watertight(&create_scene([(square, transforms)]), 24.0, 8.0, 1e-12);
}

#[test]
fn stitches_sphere_seam_within_rounding_error() {
    let point = |row: u32, column: u32| {
        let (polar, azimuth) = (PI * f64::from(row) / 100.0, TAU * f64::from(column) / 200.0);
        DVec3::new(polar.sin() * azimuth.cos(), polar.sin() * azimuth.sin(), polar.cos()).as_vec3()
    };
    let quads = (0..100).flat_map(|row| (0..200).map(move |column| (row, column)));
    let triangles = quads.flat_map(|(row, column)| {
        let [a, b, c, d] =
            [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(polar, azimuth)| point(row + polar, column + azimuth));
        [[a, b, c], [a, c, d]]
    });
    assert_watertight(&create_single_mesh_scene(triangles.collect()), 4.0 * PI, 4.0 / 3.0 * PI, 1e-3);
}

#[test]
fn subtracts_cavity_from_volume() {
    let hollow =
        [create_cuboid(Vec3::splat(-2.0), Vec3::splat(2.0)), reverse_winding(create_cuboid(Vec3::NEG_ONE, Vec3::ONE))]
            .concat();
    assert_watertight(&create_single_mesh_scene(hollow), 96.0 + 24.0, 64.0 - 8.0, 1e-12);
}

#[test]
fn reports_open_edges_of_missing_face() {
    let analysis = MeshAnalysis::from_rest_pose(&create_single_mesh_scene(create_box().split_off(2)));
    assert_eq!((count_defects(&analysis), analysis.volume()), ([4, 0, 0], None));
    assert!(analysis.open_edges.segments.as_flattened().iter().all(|end| (analysis.origin + end.as_dvec3()).x == 0.0));
    assert_eq!(analysis.open_edges.segments.iter().map(|[from, to]| from.distance(*to)).sum::<f32>(), 10.0);
}

#[test]
fn detects_inconsistent_winding_within_and_across_meshes() {
    let (flipped, remaining) = (reverse_winding(create_box()[..1].to_vec()), create_box().split_off(1));
    assert_eq!(
        count_defects(&MeshAnalysis::from_rest_pose(&create_single_mesh_scene(
            [flipped.clone(), remaining.clone()].concat()
        ))),
        [0, 0, 3]
    );
    let separate_meshes = [flipped, remaining].map(|triangles| (create_mesh(triangles), vec![DAffine3::IDENTITY]));
    assert_eq!(count_defects(&MeshAnalysis::from_rest_pose(&create_scene(separate_meshes))), [0, 0, 3]);
}

#[test]
fn detects_non_manifold_edge_only_within_mesh() {
    let cubes = [Vec3::ZERO, Vec3::new(1.0, 1.0, 0.0)].map(|min| create_cuboid(min, min + 1.0));
    assert_eq!(count_defects(&MeshAnalysis::from_rest_pose(&create_single_mesh_scene(cubes.concat()))), [0, 1, 0]);
    assert_watertight(&create_scene(cubes.map(|cube| (create_mesh(cube), vec![DAffine3::IDENTITY]))), 12.0, 2.0, 1e-12);
}

#[test]
fn inverted_mesh_has_volume_and_is_flagged() {
    let analysis = MeshAnalysis::from_rest_pose(&create_single_mesh_scene(reverse_winding(create_box())));
    assert!(analysis.is_inside_out() && (analysis.volume().unwrap() - 6.0).abs() < 1e-12);
}

#[test]
fn degenerate_triangle_adds_no_open_edges() {
    let analysis = MeshAnalysis::from_rest_pose(&create_single_mesh_scene(
        [create_box(), vec![[Vec3::ZERO, Vec3::X, Vec3::X]]].concat(),
    ));
    assert_eq!((analysis.degenerate_triangle_count, analysis.is_watertight()), (1, true));
    assert!(!MeshAnalysis::from_rest_pose(&Scene::default()).is_watertight());
}

fn analyze_meshes(solids: &[Vec<[Vec3; 3]>]) -> MeshAnalysis {
    MeshAnalysis::from_rest_pose(&create_scene(
        solids.iter().map(|solid| (create_mesh(solid.clone()), vec![DAffine3::IDENTITY])),
    ))
}

#[test]
fn overlapping_solids_have_no_volume() {
    let cube = create_cuboid(Vec3::ZERO, Vec3::splat(10.0));
    for (min, size) in [(Vec3::splat(8.0), 5.0), (Vec3::splat(2.0), 1.0), (Vec3::X * 9.9, 10.0), (Vec3::ZERO, 10.0)] {
        let analysis = analyze_meshes(&[cube.clone(), create_cuboid(min, min + size)]);
        assert!(analysis.is_watertight());
        assert_eq!((analysis.volume(), analysis.volume_error), (None, Some(VolumeError::Overlap)), "{min} {size}");
    }
    let one_mesh = [cube, create_cuboid(Vec3::splat(8.0), Vec3::splat(13.0))].concat();
    assert_eq!(analyze_meshes(&[reverse_winding(one_mesh)]).volume_error, Some(VolumeError::Overlap));
}

#[test]
fn detects_overlap_between_small_distant_instances() {
    let transforms = [0.0, 1e4, 1e4 + 0.5].map(|x| DAffine3::from_translation(DVec3::X * x));
    assert_eq!(
        MeshAnalysis::from_rest_pose(&create_scene([(create_mesh(create_box()), transforms.to_vec())])).volume_error,
        Some(VolumeError::Overlap)
    );
}

#[test]
fn adjacent_and_cavity_nested_solids_have_volume() {
    let [outer, cavity, core] = [3.0, 2.0, 1.0].map(|radius| create_cuboid(Vec3::splat(-radius), Vec3::splat(radius)));
    let neighbor = create_cuboid(Vec3::new(3.0, -1.0, -1.0), Vec3::new(4.0, 1.0, 1.0));
    let volume = analyze_meshes(&[outer, reverse_winding(cavity), core, neighbor]).volume().unwrap();
    assert!((volume - (216.0 - 64.0 + 8.0 + 4.0)).abs() < 1e-9, "{volume}");
    assert!(analyze_meshes(&[create_box(), reverse_winding(create_box())]).volume().unwrap() < 1e-9);
}

#[test]
fn mixed_orientation_and_negative_parts_have_no_volume() {
    let analysis = analyze_meshes(&[create_box(), reverse_winding(create_cuboid(Vec3::splat(5.0), Vec3::splat(6.0)))]);
    assert_eq!((analysis.volume(), analysis.volume_error), (None, Some(VolumeError::MixedOrientation)));
    let analysis =
        MeshAnalysis::from_rest_pose(&Scene { has_negative_parts: true, ..create_single_mesh_scene(create_box()) });
    assert_eq!((analysis.volume(), analysis.volume_error), (None, Some(VolumeError::NegativeParts)));
}

fn analyze_with_limits(scene: &Scene, max_stitched_edges: usize, max_nonuniform_triangles: usize) -> MeshAnalysis {
    MeshAnalysis::with_limits(scene, &Pose::from_rest_state(scene), max_stitched_edges, max_nonuniform_triangles)
}

#[test]
fn stitches_multi_material_instances_above_edge_limit() {
    let offset = |index: u8| DAffine3::from_translation(DVec3::X * 5.0 * f64::from(index));
    let transforms: Vec<_> = (0..50).map(offset).chain([offset(50) * create_scale(-1.0, 1.0, 1.0)]).collect();
    let analyze_faces = |triangles: &[[Vec3; 3]]| {
        let faces = triangles.chunks(2).map(|face| (create_mesh(face.to_vec()), transforms.clone()));
        analyze_with_limits(&create_scene(faces), 250, usize::MAX)
    };
    let closed = analyze_faces(&create_box());
    assert!((closed.volume().unwrap() - 51.0 * 6.0).abs() < 1e-9 && !closed.has_unstitched_edges);
    let open = analyze_faces(&create_box()[2..]);
    assert_eq!((count_defects(&open), open.has_unstitched_edges), ([51 * 4, 0, 0], false));
    let flipped = analyze_faces(&[reverse_winding(create_box()[..2].to_vec()), create_box().split_off(2)].concat());
    assert_eq!(count_defects(&flipped), [0, 0, 51 * 4]);
}

#[test]
fn flags_results_that_exceed_limits() {
    let halves = create_scene([(
        create_mesh(create_box().split_off(2)),
        vec![DAffine3::IDENTITY, create_scale(-2.0, 1.0, 1.0)],
    )]);
    let [limited, exact] = [7, 10].map(|limit| analyze_with_limits(&halves, limit, limit));
    assert!(limited.has_unstitched_edges && limited.is_area_sampled && limited.open_edges.count == 8);
    assert!(!exact.has_unstitched_edges && !exact.is_area_sampled && exact.is_watertight());
}
