//! Skins, morph targets and animation clips, evaluated through poses.

use glam::Mat4;
use micro3d::scene::{Pose, Scene};

use super::*;

/// Each vertex is weighted equally to nodes 1 and 2, which are not in the scene. Over 2 s, node 2 translates by 4 in Y,
/// and the weight of a morph target with offset +Z goes from its default of 0.5 to 1.
pub fn create_rigged_file() -> GltfBuilder {
    let mut file = GltfBuilder::with_triangle();
    for set in 0..2_u8 {
        file.add_attribute(&format!("JOINTS_{set}"), U8, &[[set, 0, 0, 0]; 3]);
        file.add_attribute(&format!("WEIGHTS_{set}"), F32, &[[0.5_f32, 0.0, 0.0, 0.0]; 3]);
    }
    file.primitive_mut()["targets"] = json!([{"POSITION": file.add_accessor(F32, &[[0.0_f32, 0.0, 1.0]; 3])}]);
    file.json["meshes"][0]["weights"] = json!([0.5]);
    file.json["nodes"] = json!([{"mesh": 0, "skin": 0, "translation": [9, 9, 9]}, {}, {"translation": [7, 0, 0]}]);
    let matrices =
        [Mat4::IDENTITY, Mat4::from_translation([-7.0, 0.0, 0.0].into())].map(|matrix| matrix.to_cols_array());
    file.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": file.add_accessor(F32, &matrices)}]);

    let times = file.add_accessor(F32, &[[0.0_f32], [2.0]]);
    let translations = file.add_accessor(F32, &[[7.0_f32, 0.0, 0.0], [7.0, 4.0, 0.0]]);
    let weights = file.add_accessor(F32, &[0.0_f32, 0.5, 0.0, 0.0, 1.0, 0.0].map(|weight| [weight]));
    file.json["animations"] = json!([{
        "name": "Rise",
        "samplers": [{"input": times, "output": translations}, {"input": times, "output": weights, "interpolation": "CUBICSPLINE"}],
        "channels": [
            {"sampler": 0, "target": {"node": 2, "path": "translation"}},
            {"sampler": 1, "target": {"node": 0, "path": "weights"}},
        ],
    }]);
    file
}

fn compute_first_vertex(scene: &Scene, seconds: f32) -> DVec3 {
    let pose = Pose::from_clip(scene, &scene.clips[0], seconds);
    let (instance, shape) = pose.iter_instances(scene).next().unwrap();
    instance.file_from_mesh.transform_point3(shape.positions[0].as_dvec3())
}

#[test]
fn applies_morph_targets_before_skinning() {
    let scene = create_rigged_file().load_model().scene;
    assert_eq!((scene.clips[0].name.as_str(), scene.clips[0].duration), ("Rise", 2.0));
    assert_eq!(support::collect_triangles(&scene)[0][0], DVec3::new(0.0, 0.0, 0.5));
    // At t = 1/4, a cubic Hermite spline with zero tangents has the value 5/32.
    assert_eq!(compute_first_vertex(&scene, 0.5), DVec3::new(0.0, 0.5, 0.5 + 0.5 * 5.0 / 32.0));
}

#[test]
fn plays_node_pointers_and_warns_about_other_pointers() {
    let mut file = create_rigged_file();
    for (channel, pointer) in ["/nodes/2/translation", "/materials/0/alphaCutoff"].into_iter().enumerate() {
        file.json["animations"][0]["channels"][channel]["target"] =
            json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
    }
    let imported = file.load_model();
    assert_eq!(compute_first_vertex(&imported.scene, 2.0), DVec3::new(0.0, 2.0, 0.5));
    support::assert_warning_contains(&imported, "/materials/0/alphaCutoff");
}

#[test]
fn animates_only_the_morph_weight_that_a_pointer_targets() {
    let mut file = GltfBuilder::with_triangle();
    let offsets = [[0.0_f32, 0.0, 1.0], [1.0, 0.0, 0.0]].map(|offset| file.add_accessor(F32, &[offset; 3]));
    file.primitive_mut()["targets"] = offsets.map(|accessor| json!({"POSITION": accessor})).to_vec().into();
    file.json["meshes"][0]["weights"] = json!([0.5, 0.0]);
    let keys = file.add_accessor(F32, &[[0.0_f32], [1.0]]);
    let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": "/nodes/0/weights/1"}}});
    file.push_item(
        "animations",
        json!({"samplers": [{"input": keys, "output": keys}], "channels": [{"sampler": 0, "target": target}]}),
    );
    assert_eq!(
        compute_first_vertex(&support::load_without_warnings("m.glb", file.to_glb()), 0.25),
        DVec3::new(0.25, 0.0, 0.5)
    );
}
