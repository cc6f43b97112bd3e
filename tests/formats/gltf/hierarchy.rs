//! Scenes, nodes, instances, cameras and lights.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_4};

use micro3d::scene::{CameraProjection, LightKind};

use super::*;

#[test]
fn preserves_double_precision_under_mirrored_parent() {
    let mut file = GltfBuilder::with_triangle();
    file.json["nodes"][0]["translation"] = json!([0.0, 5_400_000.002, 0.0]);
    let matrix = [-1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 500_000.001, 0.0, 0.0, 1.0];
    // The parent follows its child, and the scene incorrectly lists both as roots.
    file.push_item("nodes", json!({"matrix": matrix, "children": [0]}));
    file.json["scenes"][0]["nodes"] = json!([0, 1]);
    let triangles = support::collect_triangles(&file.load_model().scene);
    assert_eq!(triangles.len(), 1);
    assert!(triangles[0][1].abs_diff_eq(DVec3::new(499_999.001, 5_400_000.002, 0.0), 1e-8));
}

#[test]
fn instantiates_only_visible_nodes_of_default_scene() {
    let mut file = GltfBuilder::with_triangle();
    file.push_item("nodes", json!({"name": "shown", "mesh": 0}));
    file.push_item("nodes", json!({"children": [3], "extensions": {"KHR_node_visibility": {"visible": false}}}));
    file.push_item("nodes", json!({"mesh": 0}));
    file.json["scene"] = file.push_item("scenes", json!({"name": "Night", "nodes": [1, 2]})).into();
    let imported = file.load_model();
    let scene = &imported.scene;
    assert!(scene.instances.iter().map(|instance| &scene.nodes[instance.node].name).eq(["shown"]));
    support::assert_warning_contains(&imported, "2 scenes, of which scene \"Night\" is shown");

    file.json["scenes"] = json!([]);
    assert_eq!(file.load_model().scene.instances.len(), 2);
}

#[test]
fn applies_node_transform_to_gpu_instances() {
    let mut file = GltfBuilder::with_triangle();
    let translations = file.add_accessor(F32, &[[0.0_f32; 3], [0.0, 0.0, 3.0]]);
    let rotations = file.add_accessor(F32, &[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]]);
    let instancing = json!({"attributes": {"TRANSLATION": translations, "ROTATION": rotations}});
    file.json["nodes"][0] =
        json!({"mesh": 0, "scale": [2, 2, 2], "extensions": {"EXT_mesh_gpu_instancing": instancing}});
    let scene = file.load_model().scene;
    let triangles = support::collect_triangles(&scene);
    assert_eq!((triangles.len(), scene.meshes.len()), (2, 1));
    assert!(triangles[1][1].abs_diff_eq(DVec3::new(0.0, 2.0, 6.0), 1e-6));
}

#[test]
fn uses_specification_defaults_for_cameras_and_lights() {
    let mut file = GltfBuilder::with_triangle();
    file.json["cameras"] = json!([{"perspective": {"yfov": 0.5}}, {"orthographic": {"xmag": 9, "ymag": 2}}]);
    file.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([{"type": "spot", "spot": {}}]);
    file.json["nodes"] = json!([
        {"mesh": 0, "camera": 0, "children": [1]},
        {"camera": 1, "extensions": {"KHR_lights_punctual": {"light": 0}}},
    ]);
    let scene = file.load_model().scene;
    let lenses = [CameraProjection::Perspective { view_angle: 0.5 }, CameraProjection::Orthographic { height: 4.0 }];
    assert!(scene.cameras.iter().map(|camera| camera.lens).eq(lenses));
    let (node, light) = &scene.lights[0];
    assert_eq!((*node, light.intensity, light.range), (scene.cameras[1].node, 1.0, None));
    assert_eq!(light.kind, LightKind::Spot { inner_angle: 0.0, outer_angle: FRAC_PI_4 });
}

#[test]
fn imports_camera_of_hidden_node() {
    let mut file = GltfBuilder::with_triangle();
    file.push_item("cameras", json!({"perspective": {"yfov": 0.5}}));
    file.push_item("nodes", json!({"camera": 0, "extensions": {"KHR_node_visibility": {"visible": false}}}));
    file.json["scenes"][0]["nodes"] = json!([0, 1]);
    assert_eq!(file.load_model().scene.cameras.len(), 1);
}

#[test]
fn rotates_only_vrm_version_0_to_face_positive_z() {
    for (extension, expected_corner) in [("VRM", DVec3::NEG_X), ("VRMC_vrm", DVec3::X)] {
        let mut file = GltfBuilder::with_triangle();
        file.json["extensions"][extension] = json!({"meta": {}});
        assert_eq!(
            support::collect_triangles(&support::load_without_warnings("m.glb", file.to_glb()))[0][1],
            expected_corner
        );
    }
}
