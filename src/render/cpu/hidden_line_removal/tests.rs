//! Scenes with known visible edges. The default view is orthographic from +Z, at 100 pixels per unit.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::{occlusion::Occluder, *};
use crate::{geometry::procedural_meshes::ProceduralMesh, scene::Pose};

const IMAGE_SIZE: UVec2 = UVec2::splat(1000);

/// Before `transform`, the mesh is centred on the origin and its longest side is 1.
fn create_object(solid_name: &str, transform: DAffine3) -> SceneInstance {
    let scene = Arc::new(ProceduralMesh::from_path(format!("solid:{solid_name}").as_ref()).unwrap().build_scene());
    let pose = Arc::new(Pose::from_rest_state(&scene));
    let normalization = DAffine3::from_scale(DVec3::splat(pose.bounds.size().max_element().recip()))
        * DAffine3::from_translation(-pose.bounds.center());
    SceneInstance::new(scene, pose, transform * normalization)
}

fn create_box(min: [f64; 3], max: [f64; 3]) -> SceneInstance {
    let (min, max) = (DVec3::from(min), DVec3::from(max));
    create_object("hexahedron", DAffine3::from_translation(min.midpoint(max)) * DAffine3::from_scale(max - min))
}

fn create_camera(eye: Vec3, orthographic: bool) -> OrbitCamera {
    let mut camera =
        OrbitCamera { orthographic, view_angle: 2.0 * (5.0 / eye.length()).atan(), ..OrbitCamera::default() };
    camera.look_at(eye, Vec3::ZERO);
    camera
}

/// Returns the visible segments in world units from the centre of the image.
fn compute_segments(objects: &[SceneInstance], camera: &OrbitCamera, settings: &Settings) -> Vec<Segment> {
    let segments = find_visible_edges(objects, camera, IMAGE_SIZE, settings).unwrap();
    segments.into_iter().map(|segment| segment.map(|point| point / 100.0 - 5.0)).collect()
}

fn compute_front_view(objects: &[SceneInstance]) -> Vec<Segment> {
    compute_segments(objects, &create_camera(Vec3::Z * 10.0, true), &Settings::default())
}

#[track_caller]
fn assert_total_length(segments: &[Segment], expected: f32) {
    let actual: f32 = segments.iter().map(|[start, end]| start.distance(*end)).sum();
    assert!((actual - expected).abs() < 1e-3, "total length is {actual}, expected {expected}");
}

#[test]
fn cube_has_four_seven_or_nine_visible_edges() {
    let cube = [create_box([-1.0; 3], [1.0; 3])];
    let eyes = [Vec3::Z * 9.0, Vec3::new(5.0, 0.0, 7.0), Vec3::splat(6.0)];
    let views = eyes.map(|eye| compute_segments(&cube, &create_camera(eye, true), &Settings::default()));
    assert_eq!(views.each_ref().map(Vec::len), [4, 7, 9]);
    assert_total_length(&views[2], 9.0 * 2.0 * (2f32 / 3.0).sqrt());
}

#[test]
fn convex_body_occludes_only_the_edges_behind_it() {
    let (front, back) = (create_box([0.0, 0.0, 1.0], [2.0, 2.0, 2.0]), create_box([-1.0, -1.5, -1.0], [1.0, 0.5, 0.0]));
    assert_total_length(&compute_front_view(&[front.clone(), back.clone()]), 8.0 + 8.0 - 1.0 - 0.5);
    assert_total_length(&compute_front_view(&[front.clone(), create_box([0.5, 0.5, -1.0], [1.5, 1.5, 0.0])]), 8.0);

    let camera = create_camera(Vec3::Z * 10.0, true);
    let input = HiddenLineInput::new(&[front, back], &camera, IMAGE_SIZE, &Settings::default()).unwrap();
    let occluders = input.extract_geometry(&mut GeometryCache::default()).1.occluders;
    assert!(matches!(occluders[..], [(Occluder::ConvexBody(_), _), (Occluder::ConvexBody(_), _)]));
}

#[test]
fn occluded_region_grows_with_distance_in_perspective() {
    // The occluder's front face is 5 units from the eye and the bar is 10, so twice the face's width is occluded.
    let objects = [create_box([-1.0, -1.0, 4.0], [1.0, 1.0, 5.0]), create_box([-4.0, -0.5, -1.0], [4.0, 0.5, 0.0])];
    let segments = compute_segments(&objects, &create_camera(Vec3::Z * 10.0, false), &Settings::default());
    assert_total_length(&segments, 16.0 + 2.0 * (8.0 - 4.0) + 2.0);
}

#[test]
fn edge_is_clipped_where_it_penetrates_a_body() {
    let transform = DAffine3::from_rotation_y(-45f64.to_radians()) * DAffine3::from_scale(DVec3::new(8.0, 1.0, 1e-4));
    let segments =
        compute_front_view(&[create_box([-4.0, -4.0, -5.0], [4.0, 4.0, 1.0]), create_object("hexahedron", transform)]);
    let top_edge = segments.iter().filter(|segment| segment.iter().all(|point| (point.y - 0.5).abs() < 1e-3));
    let min_x = top_edge.flatten().map(|point| point.x).fold(f32::MAX, f32::min);
    assert!((min_x - 1.0).abs() < 1e-3, "the top edge starts at x = {min_x}, expected 1");
}

#[test]
fn edge_is_visible_through_the_hole_of_a_torus() {
    let transform = DAffine3::from_rotation_x(90f64.to_radians()) * DAffine3::from_scale(DVec3::splat(6.0));
    let (torus, backdrop) = (create_object("torus", transform), create_box([-4.0, 0.0, -4.0], [4.0, 4.0, -3.0]));
    let instance = torus.iter_visible_meshes().next().unwrap();
    let world_from_mesh = torus.world_from_file * instance.posed.file_from_mesh;
    let radial_distance = |position: &Vec3| world_from_mesh.transform_point3(position.as_dvec3()).truncate().length();
    let hole_radius = instance.shape.positions.iter().map(radial_distance).fold(f64::MAX, f64::min);

    let mut settings = Settings::default();
    settings.cpu.crease = 80.0;
    let mut segments = compute_segments(&[torus.clone(), backdrop], &create_camera(Vec3::Z * 10.0, true), &settings);
    segments.retain(|segment| segment.iter().all(|point| point.y.abs() < 1e-3));
    assert_eq!(segments.len(), 3);
    assert_total_length(&segments, 2.0 * (1.0 + hole_radius as f32));
}

#[test]
fn section_plane_adds_its_intersection_edges() {
    let mut settings = Settings::default();
    (settings.section.enabled, settings.section.normal) = (true, Vec3::X);
    let segments =
        compute_segments(&[create_box([-1.0; 3], [1.0; 3])], &create_camera(Vec3::Z * 10.0, true), &settings);
    assert_total_length(&segments, 6.0);
}

#[test]
fn double_sided_mesh_is_visible_from_inside() {
    // The far wall is 20 units from the eye, and the four edges parallel to Z extend to the corners of the image.
    let mut room = create_box([-2.0, -2.0, -10.0], [2.0, 2.0, 20.0]);
    Arc::make_mut(&mut room.appearance).materials.iter_mut().for_each(|material| material.double_sided = true);
    let segments = compute_segments(&[room], &create_camera(Vec3::Z * 10.0, false), &Settings::default());
    assert_total_length(&segments, 8.0 + 16.0 * 2f32.sqrt());
}

#[test]
fn occluder_tests_per_edge_do_not_grow_with_scene_size() {
    let count_tests_per_edge = |grid_size: usize| {
        let create_cube = |index: usize| {
            let cell = DVec3::new((index % grid_size) as f64, (index / grid_size) as f64, 0.0);
            let min = cell * 8.0 / grid_size as f64 - 4.0;
            create_box(min.into(), (min + 6.0 / grid_size as f64).into())
        };
        let cubes: Vec<_> = (0..grid_size * grid_size).map(create_cube).collect();
        let camera = create_camera(Vec3::new(5.0, 4.0, 9.0), true);
        let input = HiddenLineInput::new(&cubes, &camera, IMAGE_SIZE, &Settings::default()).unwrap();
        let (space, ExtractedGeometry { edges, occluders }) = input.extract_geometry(&mut GeometryCache::default());
        let bvh = OccluderBvh::new(&space, occluders);
        edges.iter().map(|&edge| bvh.clip_edge(edge, &mut Vec::new())).sum::<usize>() as f32 / edges.len() as f32
    };
    let (small, large) = (count_tests_per_edge(8), count_tests_per_edge(32));
    assert!(small > 1.0 && large < 1.5 * small, "{small} tests per edge for 64 cubes, and {large} for 1,024");
}
