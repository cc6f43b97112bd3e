//! glTF and GLB.

mod animation;
mod compression;
mod corruption;
mod export;
mod geometry;
mod hierarchy;
mod lights;
mod materials;

use base64::{Engine, prelude::BASE64_STANDARD};
use bytemuck::{Pod, cast_slice};
use glam::DVec3;
use micro3d::{import::ImportedModel, scene::Mesh};
use serde_json::{Value, json};

use crate::support;

const I8: u32 = 5120;
const U8: u32 = 5121;
const I16: u32 = 5122;
const U16: u32 = 5123;
const F32: u32 = 5126;

const TRIANGLE_POSITIONS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

#[derive(Clone)]
struct GltfBuilder {
    json: Value,
    binary: Vec<u8>,
}

impl GltfBuilder {
    /// One node with one primitive, whose positions are accessor 0 and view 0.
    fn with_positions(positions: &[[f32; 3]]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{}]}],
            "buffers": [{}],
        });
        let mut file = Self { json, binary: Vec::new() };
        file.add_attribute("POSITION", F32, positions);
        file
    }

    fn with_triangle() -> Self {
        Self::with_positions(&TRIANGLE_POSITIONS)
    }

    fn push_item(&mut self, list: &str, item: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    fn add_buffer_view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push_item("bufferViews", view)
    }

    fn add_accessor<T: Pod, const N: usize>(&mut self, component: u32, elements: &[[T; N]]) -> usize {
        let view = self.add_buffer_view(cast_slice(elements.as_flattened()));
        let kind = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let accessor = json!({"bufferView": view, "componentType": component, "count": elements.len(), "type": kind});
        self.push_item("accessors", accessor)
    }

    /// Returns the accessor's JSON.
    fn add_attribute<T: Pod, const N: usize>(&mut self, name: &str, component: u32, elements: &[[T; N]]) -> &mut Value {
        let accessor = self.add_accessor(component, elements);
        self.primitive_mut()["attributes"][name] = accessor.into();
        &mut self.json["accessors"][accessor]
    }

    fn primitive_mut(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn to_glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let encode_u32 = |number: usize| (number as u32).to_le_bytes();
        let header = [
            *b"glTF",
            encode_u32(2),
            encode_u32(28 + text.len() + self.binary.len()),
            encode_u32(text.len()),
            *b"JSON",
        ];
        [header.as_flattened(), &text, &encode_u32(self.binary.len()), b"BIN\0", &self.binary].concat()
    }

    /// Returns the JSON, with buffer 0 at `uri`.
    fn to_gltf(&self, uri: &str) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"][0]["uri"] = uri.into();
        json.to_string().into_bytes()
    }

    fn load_model(&self) -> ImportedModel {
        support::load_bytes("model.glb", self.to_glb())
    }

    fn load_expecting_error(&self) -> String {
        support::get_load_error("model.glb", self.to_glb())
    }

    /// Asserts that the file loads without warnings.
    fn load_first_mesh(&self) -> Mesh {
        let imported = self.load_model();
        assert_eq!(imported.warnings, []);
        imported.scene.meshes.first().unwrap().clone()
    }
}

fn encode_data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

/// The positions of [`GltfBuilder::with_triangle`].
fn get_expected_triangle() -> [DVec3; 3] {
    TRIANGLE_POSITIONS.map(|corner| corner.map(f64::from).into())
}

#[test]
fn reads_glb_data_uri_and_external_buffer() {
    let file = GltfBuilder::with_triangle();
    let with_bom = [b"\xef\xbb\xbf", &file.to_gltf(&encode_data_uri(&file.binary))[..]].concat();
    let separate = support::load_files(&[("m.gltf", &file.to_gltf("d%C3%A9%20j.bin")), ("dé j.bin", &file.binary)]);
    for imported in [file.load_model(), support::load_bytes("m.gltf", with_bom), separate] {
        assert_eq!(support::collect_triangles(&imported.scene), [get_expected_triangle()]);
        assert_eq!((imported.warnings.len(), imported.scene.meters_per_unit), (0, Some(1.0)));
    }
}

#[test]
fn accepts_integers_written_as_floats() {
    let mut file = GltfBuilder::with_triangle();
    file.json["accessors"][0]["count"] = 3.0.into();
    assert_eq!(file.load_first_mesh().indices, [0, 1, 2]);
}

#[test]
fn rejects_gltf_version_1() {
    let mut binary = GltfBuilder::with_triangle().to_glb();
    binary[4] = 1;
    assert!(support::get_load_error("m.glb", binary).contains("glTF 1.0"));
    assert!(
        support::get_load_error("m.gltf", r#"{"nodes": {"a": {}}, "asset": {"version": "1.0"}}"#).contains("glTF 1.0")
    );
}

#[test]
fn warns_about_unknown_required_extension() {
    let mut file = GltfBuilder::with_triangle();
    file.json["extensionsUsed"] = json!(["ACME_fur", "KHR_mesh_quantization"]);
    file.json["extensionsRequired"] = file.json["extensionsUsed"].clone();
    let imported = file.load_model();
    support::assert_warning_contains(&imported, "requires the extension ACME_fur");
    assert_eq!((imported.warnings.len(), imported.scene.instances.len()), (1, 1));
}

#[test]
fn treats_null_and_negative_references_as_absent() {
    let mut file =
        materials::create_textured_file(json!({"name": null, "normalTexture": {"index": -1}, "emissiveFactor": null}));
    file.json["materials"][0]["extensions"] = json!({"KHR_materials_unlit": null});
    assert!(!support::get_mesh_material(&support::load_without_warnings("m.glb", file.to_glb()), 0).unlit);

    file.json["nodes"] = json!([{"mesh": 0, "skin": -1, "name": 7, "children": null, "matrix": null}, null]);
    file.json["scenes"][0]["nodes"] = json!([0, null]);
    file.json["accessors"][0]["byteOffset"] = Value::Null;
    file.json["animations"] = Value::Null;
    file.primitive_mut()["indices"] = (-1).into();
    file.primitive_mut()["attributes"]["NORMAL"] = (-1).into();
    file.primitive_mut()["attributes"]["COLOR_0"] = Value::Null;
    let scene = support::load_without_warnings("m.glb", file.to_glb());
    assert_eq!(
        (support::collect_triangles(&scene), &*scene.nodes.first().unwrap().name),
        (vec![get_expected_triangle()], "7")
    );
}

#[test]
fn ignores_nan_in_bounds_and_reports_nan_in_transform() {
    let mut file = GltfBuilder::with_triangle();
    file.json["accessors"][0]["min"] = json!([null, null, null]);
    let write_with_nan = |file: &GltfBuilder| {
        String::from_utf8(file.to_gltf(&encode_data_uri(&file.binary))).unwrap().replace("null", "NaN")
    };
    assert_eq!(
        support::collect_triangles(&support::load_without_warnings("m.gltf", write_with_nan(&file))),
        [get_expected_triangle()]
    );
    file.json["nodes"][0]["translation"] = json!([null, 0, 0]);
    support::assert_warning_contains(&support::load_bytes("m.gltf", write_with_nan(&file)), "null or NaN");
}
