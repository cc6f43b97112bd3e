//! Compares poses with values derived from the glTF 2.0 specification.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, FRAC_PI_8};

use glam::{DAffine3, DQuat, DVec3, Vec3};

use crate::scene::{AnimatedProperty::*, KeyframeInterpolation::*, *};

const FIRST_NODE: NodeId = Id::new(0);

/// One node with a triangle whose vertices are the three unit vectors.
fn create_triangle_scene() -> Scene {
    let mut scene = Scene::default();
    let mesh = scene.meshes.push(Mesh::new(Topology::Triangles, Vec3::AXES.to_vec(), vec![0, 1, 2], Id::new(0)));
    let node = scene.nodes.push(Node::default());
    scene.instances.push(NodeMesh::without_skin(node, mesh));
    scene
}

fn create_clip(
    node: NodeId,
    property: AnimatedProperty,
    interpolation: KeyframeInterpolation,
    times: &[f32],
    values: &[f64],
) -> AnimationClip {
    let track = AnimationTrack { node, property, interpolation, times: times.to_vec(), values: values.to_vec() };
    AnimationClip { name: String::new(), duration: times[times.len() - 1], tracks: vec![track] }
}

#[track_caller]
fn assert_vertex(scene: &Scene, pose: &Pose, vertex: usize, expected: DVec3) {
    let (instance, shape) = pose.iter_instances(scene).next().unwrap();
    let actual = instance.file_from_mesh.transform_point3(shape.positions[vertex].as_dvec3());
    assert!(actual.abs_diff_eq(expected, 1e-6), "{actual} is not {expected}");
}

/// Adds two joints: vertex 0 is bound to the first, vertex 1 to the second, and vertex 2 to both, in two influence sets.
fn create_skinned_scene(root: NodeTransform) -> (Scene, NodeId) {
    let mut scene = create_triangle_scene();
    scene.nodes[FIRST_NODE].transform = NodeTransform::from_translation(DVec3::splat(100.0));
    let hip = scene.nodes.push(Node { transform: root, ..Node::default() });
    let knee = Node { parent: Some(hip), transform: NodeTransform::from_translation(DVec3::X), ..Node::default() };
    let knee = scene.nodes.push(knee);
    let joint = |node, offset| Joint { node, joint_from_mesh: DAffine3::from_translation(offset) };
    let skin = scene.skins.push(Skin { joints: vec![joint(hip, DVec3::ZERO), joint(knee, DVec3::NEG_X)] });
    scene.instances[Id::new(0)].skin = Some(skin);
    let set = |joint, weights: [f32; 3]| {
        weights.map(|weight| JointInfluences { joints: [joint, 0, 0, 0], weights: [weight, 0.0, 0.0, 0.0] }).to_vec()
    };
    let mesh = &mut scene.meshes[Id::new(0)];
    mesh.influence_sets = vec![set(0, [1.0, 0.0, 0.25]), set(1, [0.0, 1.0, 0.25])];
    mesh.shape.normals = vec![Vec3::ONE.normalize(); 3];
    (scene, knee)
}

#[test]
fn clamps_time_to_keyframe_range() {
    let scene = create_triangle_scene();
    for (interpolation, expected) in [(Step, [2.0, 2.0, 6.0, 6.0]), (Linear, [2.0, 3.0, 6.0, 6.0])] {
        let clip = create_clip(FIRST_NODE, Translation, interpolation, &[1.0, 3.0], &[0.0, 2.0, 0.0, 0.0, 6.0, 0.0]);
        for (seconds, y) in [0.0, 1.5, 3.0, 9.0].into_iter().zip(expected) {
            assert_vertex(&scene, &Pose::from_clip(&scene, &clip, seconds), 0, DVec3::new(1.0, y, 0.0));
        }
    }
}

#[test]
fn scales_cubic_tangents_by_key_interval() {
    let scene = create_triangle_scene();
    let values = [9.0, 1.0, 3.0, -2.0, 5.0, 9.0].map(|y| [0.0, y, 0.0]);
    let clip = create_clip(FIRST_NODE, Translation, Cubic, &[0.0, 2.0], values.as_flattened());
    // At t = 1/4 the basis is 27/32, 9/64, 5/32 and -3/64.
    let y = 27.0 / 32.0 * 1.0 + 9.0 / 64.0 * 2.0 * 3.0 + 5.0 / 32.0 * 5.0 - 3.0 / 64.0 * 2.0 * -2.0;
    assert_vertex(&scene, &Pose::from_clip(&scene, &clip, 0.5), 0, DVec3::new(1.0, y, 0.0));
}

#[test]
fn slerp_takes_shortest_arc() {
    let scene = create_triangle_scene();
    let keys = [DQuat::IDENTITY, -DQuat::from_rotation_z(FRAC_PI_2)].map(|key| key.to_array());
    let pose =
        Pose::from_clip(&scene, &create_clip(FIRST_NODE, Rotation, Linear, &[0.0, 1.0], keys.as_flattened()), 0.25);
    assert_vertex(&scene, &pose, 0, DVec3::new(FRAC_PI_8.cos(), FRAC_PI_8.sin(), 0.0));
}

#[test]
fn normalizes_cubic_rotation() {
    let scene = create_triangle_scene();
    let keys = [[0.0; 4], [0.0, 0.0, 0.0, 1.0], [0.0; 4], [0.0; 4], [0.0, 0.0, 1.0, 0.0], [0.0; 4]];
    let pose =
        Pose::from_clip(&scene, &create_clip(FIRST_NODE, Rotation, Cubic, &[0.0, 1.0], keys.as_flattened()), 0.5);
    assert_vertex(&scene, &pose, 0, DVec3::Y);
}

#[test]
fn track_preserves_other_matrix_components() {
    let mut scene = create_triangle_scene();
    scene.nodes[FIRST_NODE].transform = NodeTransform::Matrix(DAffine3::from_translation(DVec3::Z));
    let pose = Pose::from_clip(&scene, &create_clip(FIRST_NODE, Scale, Linear, &[0.0], &[2.0; 3]), 0.0);
    assert_vertex(&scene, &pose, 0, DVec3::new(2.0, 0.0, 1.0));
}

#[test]
fn sums_morph_targets_at_rest_and_in_clip() {
    let mut scene = create_triangle_scene();
    let target = |offset| MorphTarget { offsets: MeshShape { positions: vec![offset; 3], ..MeshShape::default() } };
    scene.meshes[Id::new(0)].morph_targets = vec![target(Vec3::Y), target(Vec3::Z)];
    assert!(Pose::from_rest_state(&scene).instance(Id::new(0)).deformed.is_none());
    scene.nodes[FIRST_NODE].morph_weights = vec![0.5];
    assert_vertex(&scene, &Pose::from_rest_state(&scene), 0, DVec3::new(1.0, 0.5, 0.0));
    let pose = Pose::from_clip(
        &scene,
        &create_clip(FIRST_NODE, MorphWeights, Linear, &[0.0, 1.0], &[0.0, 1.0, 4.0, -3.0]),
        0.5,
    );
    assert_vertex(&scene, &pose, 0, DVec3::new(1.0, 2.0, -1.0));
    assert_eq!(pose.bounds.max, DVec3::new(1.0, 3.0, 0.0));
}

#[test]
fn skinning_ignores_node_transform_at_large_coordinates() {
    let origin = DVec3::new(500_000.123, 5_400_000.456, 0.0);
    let (scene, knee) = create_skinned_scene(NodeTransform::from_translation(origin));
    assert_vertex(&scene, &Pose::from_rest_state(&scene), 1, origin + DVec3::Y);
    let bend = create_clip(knee, Rotation, Step, &[0.0], &DQuat::from_rotation_z(FRAC_PI_2).to_array());
    let pose = Pose::from_clip(&scene, &bend, 0.0);
    for (vertex, expected) in [DVec3::X, DVec3::NEG_Y, DVec3::new(0.5, -0.5, 1.0)].into_iter().enumerate() {
        assert_vertex(&scene, &pose, vertex, origin + expected);
    }
}

#[test]
fn skinning_transforms_normals_under_mirrored_nonuniform_scale() {
    let (scene, _) = create_skinned_scene(NodeTransform::Matrix(DAffine3::from_scale(DVec3::new(1.0, -2.0, 1.0))));
    let pose = Pose::from_rest_state(&scene);
    assert_vertex(&scene, &pose, 1, DVec3::new(0.0, -2.0, 0.0));
    let (instance, shape) = pose.iter_instances(&scene).next().unwrap();
    assert!(instance.file_from_mesh.matrix3.determinant() < 0.0);
    let normal = instance.file_from_mesh.transform_vector3(shape.normals[0].as_dvec3()).normalize();
    assert!(normal.abs_diff_eq(DVec3::new(2.0, -1.0, 2.0) / 3.0, 1e-6), "{normal}");
}

#[test]
fn rotated_instances_have_tight_bounds() {
    let mut scene = create_triangle_scene();
    let turn = DAffine3::from_rotation_z(FRAC_PI_4);
    for step in 0..100 {
        let transform = NodeTransform::Matrix(DAffine3::from_translation(DVec3::Y * f64::from(step)) * turn);
        let node = scene.nodes.push(Node { transform, ..Node::default() });
        scene.instances.push(NodeMesh::without_skin(node, Id::new(0)));
    }
    assert!((Pose::from_rest_state(&scene).bounds.max.y - (99.0 + FRAC_1_SQRT_2)).abs() < 1e-6);
}

#[test]
fn animation_bounds_cover_arcs_and_short_key_intervals() {
    let scene = create_triangle_scene();
    let keys = [0.0, 2.0, 4.0, 6.0].map(|angle| DQuat::from_rotation_z(angle).to_array());
    let spin = compute_animation_bounds(
        &scene,
        &create_clip(FIRST_NODE, Rotation, Linear, &[0.0, 1.0, 2.0, 3.0], keys.as_flattened()),
    );
    assert!(spin.min.abs_diff_eq(DVec3::new(-1.0, -1.0, 0.0), 1e-3) && spin.max.abs_diff_eq(DVec3::ONE, 1e-3));
    let heights = [0.0, 7.0, 0.0, 0.0].map(|y| [0.0, y, 0.0]);
    let hop = create_clip(FIRST_NODE, Translation, Linear, &[0.0, 0.001, 0.002, 60.0], heights.as_flattened());
    assert_eq!(compute_animation_bounds(&scene, &hop).max.y, 8.0);
}
