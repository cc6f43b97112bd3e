//! The data that a glTF import and export round trip preserves.

use std::{fs, sync::Arc};

use glam::DAffine3;
use micro3d::{export::ModelExport, scene::SceneInstance};

use super::*;

fn load_object(file: &GltfBuilder) -> SceneInstance {
    SceneInstance::from_rest_pose(file.load_model().scene, DAffine3::IDENTITY)
}

/// Returns the bytes of the output and the export's warnings.
fn export_objects(objects: Vec<SceneInstance>, name: &str) -> (Vec<u8>, String) {
    let directory = support::TestDirectory::with_files(&[]);
    let objects = objects.into_iter().map(|object| ("model".to_owned(), object)).collect();
    let export = ModelExport { objects, meters_per_unit: Some(1.0), ..ModelExport::default() };
    let warnings = export.write_file(&directory.join_path(name)).unwrap();
    (fs::read(directory.join_path(name)).unwrap(), warnings.join("\n"))
}

fn parse_json_chunk(glb: &[u8]) -> Value {
    serde_json::from_slice(&glb[20..][..u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize]).unwrap()
}

pub fn convert_to_glb(file: &GltfBuilder) -> (Value, String) {
    let (bytes, warnings) = export_objects(vec![load_object(file)], "out.glb");
    (parse_json_chunk(&bytes), warnings)
}

fn find_node<'a>(document: &'a Value, name: &str) -> &'a Value {
    document["nodes"].as_array().unwrap().iter().find(|node| node["name"] == name).unwrap()
}

const EXTRAS_OWNERS: [&str; 6] = ["", "/asset", "/scenes/0", "/meshes/0", "/meshes/0/primitives/0", "/materials/0"];

fn create_annotated_file() -> GltfBuilder {
    let mut file = materials::create_textured_file(
        json!({"doubleSided": true, "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}),
    );
    file.json["asset"]["copyright"] = "© Ann\nv 1 2 3\\".into();
    file.json["asset"]["extensions"]["KHR_xmp_json_ld"]["packet"] = 0.into();
    file.json["extensions"]["KHR_xmp_json_ld"]["packets"] = json!([{"dc:rights": "CC-BY", "dc:subject": []}]);
    for owner in EXTRAS_OWNERS {
        file.json.pointer_mut(owner).unwrap()["extras"] = json!({"owner": owner, "unset": null, "tags": []});
    }
    file.json["nodes"] = json!([
        {"name": "group", "children": [1, 2], "scale": [2.0, 3.0, 4.0], "extras": {"sku": "A1"}},
        {"name": "part", "mesh": 0, "translation": [0.1, 0.2, 0.3], "rotation": [0.0, 1.0, 0.0, 0.0]},
        {"name": "socket", "extras": [1, 2]},
    ]);
    file
}

#[test]
fn preserves_copyright_extras_and_hierarchy_in_glb() {
    let file = create_annotated_file();
    let (document, warnings) = convert_to_glb(&file);
    let pointers = EXTRAS_OWNERS.map(|owner| format!("{owner}/extras"));
    for pointer in pointers.iter().map(String::as_str).chain(["/asset/copyright", "/asset/extensions", "/extensions"]) {
        assert_eq!(document.pointer(pointer), file.json.pointer(pointer), "{pointer}");
    }
    for name in ["part", "socket"] {
        assert_eq!(find_node(&document, name), find_node(&file.json, name));
    }
    let expected_group =
        json!({"name": "group", "children": [2, 3], "scale": [2.0, 3.0, 4.0], "extras": {"sku": "A1"}});
    assert_eq!((find_node(&document, "group"), &*warnings), (&expected_group, ""));
}

#[test]
fn stores_metadata_of_each_object_on_its_root_node() {
    let mut other = GltfBuilder::with_triangle();
    other.json["asset"] = json!({"version": "2.0", "copyright": "Bob", "extras": {"license": "MIT"}});
    let document = parse_json_chunk(
        &export_objects(vec![load_object(&other), load_object(&create_annotated_file())], "out.glb").0,
    );
    assert!(document["asset"]["copyright"].as_str().unwrap().starts_with("Bob; © Ann"));
    assert_eq!(document["nodes"][0]["extras"], json!({"asset": {"license": "MIT"}}));
}

#[test]
fn writes_copyright_as_comment_or_warns_in_other_formats() {
    let object = load_object(&create_annotated_file());
    for (name, comment) in [("out.obj", "# "), ("out.ply", "comment ")] {
        let (bytes, warnings) = export_objects(vec![object.clone()], name);
        assert!(String::from_utf8_lossy(&bytes).contains(&format!("\n{comment}Copyright: © Ann v 1 2 3\n")), "{name}");
        assert!(
            warnings.contains("extras") && warnings.contains("UV sets") && !warnings.contains("copyright"),
            "{warnings}"
        );
    }
    assert!(export_objects(vec![object], "out.stl").1.contains("copyright"));
}

#[test]
fn warns_about_data_that_the_importer_skipped() {
    let mut file = GltfBuilder::with_triangle();
    file.add_attribute("_TEMPERATURE", F32, &[[0.0_f32]; 3]);
    file.push_item("scenes", json!({"nodes": [0]}));
    file.push_item("extensionsUsed", "ACME_fur".into());
    let (_, warnings) = convert_to_glb(&file);
    assert!(["scenes other than", "_TEMPERATURE", "ACME_fur"].iter().all(|name| warnings.contains(name)), "{warnings}");
}

#[test]
fn preserves_hidden_meshes_and_lights_in_glb() {
    let mut file = GltfBuilder::with_triangle();
    file.push_item("meshes", json!({"name": "spare", "primitives": [{"attributes": {"POSITION": 0}, "mode": 0}]}));
    file.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([{"type": "point", "extras": {"id": 7}}]);
    file.push_item(
        "nodes",
        json!({"children": [2], "scale": [2, 2, 2], "extensions": {"KHR_node_visibility": {"visible": false}}}),
    );
    file.push_item("nodes", json!({"mesh": 1, "extensions": {"KHR_lights_punctual": {"light": 0}}}));
    file.json["scenes"][0]["nodes"] = json!([0, 1]);
    let scene = support::load_bytes("out.glb", export_objects(vec![load_object(&file)], "out.glb").0).scene;
    assert_eq!((scene.instances.len(), scene.lights.len()), (1, 0));
    assert_eq!(scene.meshes[scene.hidden.instances[0].mesh].name, "spare");
    assert_eq!(scene.hidden.lights[0].1.extras.as_deref(), Some(r#"{"id":7}"#));
    assert!(export_objects(vec![load_object(&file)], "out.obj").1.contains("hidden nodes"));
}

#[test]
fn omits_nodes_of_user_hidden_instances_from_glb() {
    let mut file = create_annotated_file();
    file.json["scenes"][0]["nodes"] = json!([0, file.push_item("nodes", json!({"name": "other", "mesh": 0}))]);
    let object = SceneInstance { hidden_instances: Some(Arc::new([true, false])), ..load_object(&file) };
    let document = parse_json_chunk(&export_objects(vec![object], "out.glb").0);
    assert!(document["nodes"].as_array().unwrap().iter().map(|node| &node["name"]).eq(["model", "other"]));
}

#[test]
fn preserves_camera_parameters_and_sampler_filters_in_glb() {
    let mut file = materials::create_textured_file(json!({"normalTexture": {"index": 0}}));
    file.json["textures"][0]["sampler"] = 0.into();
    file.json["samplers"] = json!([{"magFilter": 9728, "minFilter": 9984, "wrapS": 33071, "wrapT": 10497}]);
    file.json["cameras"] = json!([
        {"name": "A", "type": "perspective", "perspective": {"yfov": 0.5, "aspectRatio": 1.5, "znear": 0.25, "zfar": 64.0}},
        {"name": "B", "type": "orthographic", "orthographic": {"xmag": 4.0, "ymag": 2.0, "znear": 0.5, "zfar": 50.0}, "extras": 1},
    ]);
    file.json["nodes"] = json!([{"mesh": 0, "camera": 0, "children": [1]}, {"camera": 1}]);
    let (document, _) = convert_to_glb(&file);
    assert_eq!((&document["cameras"], &document["samplers"]), (&file.json["cameras"], &file.json["samplers"]));
}

/// Each of `count` meshes has material 0, and material 1 in a variant of its own.
fn create_variant_file(count: usize) -> GltfBuilder {
    let mut file = GltfBuilder::with_triangle();
    let create_mesh = |index| {
        let extensions = json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [index]}]}});
        json!({"primitives": [{"attributes": {"POSITION": 0}, "material": 0, "extensions": extensions}]})
    };
    file.json["materials"] = json!([{"name": "plain"}, {"name": "swapped"}]);
    file.json["meshes"] = (0..count).map(create_mesh).collect();
    file.json["nodes"] = (0..count).map(|index| json!({"mesh": index})).collect();
    file.json["scenes"][0]["nodes"] = (0..count).collect();
    file.json["extensions"]["KHR_materials_variants"]["variants"] =
        (0..count).map(|index| json!({"name": index.to_string()})).collect();
    file
}

#[test]
fn writes_only_variant_mappings_that_change_the_material() {
    let (document, _) = convert_to_glb(&create_variant_file(50));
    for (index, mesh) in document["meshes"].as_array().unwrap().iter().enumerate() {
        let mappings = &mesh["primitives"][0]["extensions"]["KHR_materials_variants"]["mappings"];
        assert_eq!(mappings, &json!([{"material": 1, "variants": [index]}]));
    }
}

#[test]
fn exports_selected_variant_as_default_material() {
    let object = SceneInstance { variant: Some(1), ..load_object(&create_variant_file(3)) };
    let exported = SceneInstance::from_rest_pose(
        support::load_bytes("out.glb", export_objects(vec![object], "out.glb").0).scene,
        DAffine3::IDENTITY,
    );
    for (variant, expected_index) in [(None, 1), (Some(0), 0), (Some(1), 1), (Some(2), 2)] {
        let materials = SceneInstance { variant, ..exported.clone() }.resolve_mesh_materials();
        let swapped = (0..3).filter(|&index| exported.appearance.materials[materials[index]].name == "swapped");
        assert!(swapped.eq([expected_index]), "{variant:?}");
    }
}
