//! Truncated and corrupt files, and files with invalid counts.

use micro3d::{
    import::READER_PANIC_MESSAGE,
    scene::{Pose, compute_animation_bounds},
};

use super::*;

fn create_sample_files() -> [GltfBuilder; 4] {
    let textured = materials::create_textured_file(json!({"normalTexture": {"index": 0, "texCoord": 1}}));
    [
        animation::create_rigged_file(),
        textured,
        compression::create_meshopt_file("EXT_meshopt_compression"),
        compression::create_draco_file(),
    ]
}

/// The JSON pointer of every number in `json`.
fn list_number_pointers(json: &Value, path: &str) -> Vec<String> {
    let list_in_child = |key: &dyn std::fmt::Display, child| list_number_pointers(child, &format!("{path}/{key}"));
    match json {
        Value::Number(_) => vec![path.into()],
        Value::Array(items) => items.iter().enumerate().flat_map(|(index, item)| list_in_child(&index, item)).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(key, field)| list_in_child(key, field)).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn does_not_panic_on_invalid_json_numbers() {
    let directory = support::TestDirectory::with_files(&[]);
    for sample in create_sample_files() {
        for pointer in list_number_pointers(&sample.json, "") {
            for invalid_value in [-1.0, 0.0, 1.0, 2.0, 7.0, 4e9, 1e300] {
                let mut file = sample.clone();
                *file.json.pointer_mut(&pointer).unwrap() = invalid_value.into();
                directory.write_file("m.glb", file.to_glb());
                match directory.load_model("m.glb") {
                    Ok(ImportedModel { scene, .. }) => {
                        assert!(!Pose::from_rest_state(&scene).bounds.is_empty(), "{pointer} = {invalid_value}");
                        scene
                            .clips
                            .iter()
                            .for_each(|clip| assert!(!compute_animation_bounds(&scene, clip).radius().is_nan()));
                    }
                    Err(message) => {
                        assert!(!message.contains(READER_PANIC_MESSAGE), "{pointer} = {invalid_value}: {message}")
                    }
                }
            }
        }
    }
}

#[test]
fn returns_valid_scene_or_error_for_mutated_bytes() {
    create_sample_files().iter().for_each(|sample| support::fuzz_reader("m.glb", &sample.to_glb(), 200));
}

#[test]
fn loads_complete_accessors_of_truncated_glb() {
    let mut file = GltfBuilder::with_triangle();
    file.add_attribute("NORMAL", F32, &[[0.0_f32, 0.0, 1.0]; 3]);
    let bytes = file.to_glb();
    let imported = support::load_bytes("m.glb", &bytes[..bytes.len() - 4]);
    assert_eq!(support::collect_triangles(&imported.scene), [get_expected_triangle()]);
    support::assert_warning_contains(&imported, "NORMAL was skipped");
    for length in [8, 40, bytes.len() - 40] {
        assert!(support::get_load_error("m.glb", &bytes[..length]).contains("truncated"));
    }
}

#[test]
fn reports_uri_of_missing_buffer() {
    assert!(support::get_load_error("m.gltf", GltfBuilder::with_triangle().to_gltf("scene.bin")).contains("scene.bin"));
}

#[test]
fn instantiates_node_cycle_once() {
    let mut file = GltfBuilder::with_triangle();
    file.json["nodes"] = json!([{"mesh": 0, "children": [1]}, {"children": [0, 1]}]);
    let imported = file.load_model();
    assert_eq!(imported.scene.instances.len(), 1);
    support::assert_warning_contains(&imported, "cycle");
}

#[test]
fn rejects_allocations_above_memory_budget() {
    let mut sparse = GltfBuilder::with_triangle();
    sparse.json["accessors"][0] = json!({"type": "VEC3", "componentType": F32, "count": 400_000_000, "sparse": {}});
    let mut compressed = compression::create_meshopt_file("EXT_meshopt_compression");
    compressed.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = 400_000_000.into();
    for file in [sparse, compressed] {
        assert!(file.load_expecting_error().contains("the limit for its size"));
    }
}

#[test]
fn reports_line_number_of_json_type_error() {
    let message = support::get_load_error("m.gltf", "{\"asset\": {\"version\": \"2.0\"},\n\"scene\": \"first\"}");
    assert!(message.contains("\"first\"") && message.contains("line 2"), "{message}");
}
