//! meshopt and Draco compression, with inputs from each library's encoder.

use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, MeshEncoder, PointAttribute};
use meshopt::EncodeExpMode;

use super::*;

/// Replaces the data of `view` with `compressed`, and gives it a fallback buffer that does not exist.
fn compress_buffer_view(file: &mut GltfBuilder, view: usize, extension: &str, compressed: &[u8], mut settings: Value) {
    (settings["buffer"], settings["count"]) = (0.into(), 3.into());
    (settings["byteOffset"], settings["byteLength"]) = (file.binary.len().into(), compressed.len().into());
    file.binary.extend(compressed);
    let fallback = file.push_item("buffers", json!({"uri": "absent.bin"}));
    file.json["bufferViews"][view] = json!({"buffer": fallback, "extensions": {extension: settings}});
}

pub fn create_meshopt_file(extension: &str) -> GltfBuilder {
    let mut file = GltfBuilder::with_triangle();
    file.primitive_mut()["indices"] = file.add_accessor(U16, &[[0_u16]; 3]).into();
    let filtered = meshopt::encode_filter_exp(&TRIANGLE_POSITIONS, 15, EncodeExpMode::Separate);
    let settings = json!({"mode": "ATTRIBUTES", "filter": "EXPONENTIAL", "byteStride": 12});
    compress_buffer_view(&mut file, 0, extension, &meshopt::encode_vertex_buffer(&filtered).unwrap(), settings);
    let settings = json!({"mode": "TRIANGLES", "byteStride": 2});
    compress_buffer_view(&mut file, 1, extension, &meshopt::encode_index_buffer(&[0, 1, 2], 3).unwrap(), settings);
    file
}

pub fn create_draco_file() -> GltfBuilder {
    let mut positions = PointAttribute::new();
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 3);
    positions.buffer_mut().write(0, cast_slice(&TRIANGLE_POSITIONS));
    let mut mesh = draco_core::Mesh::new();
    mesh.set_num_points(3);
    let id = mesh.add_attribute(positions);
    mesh.add_face([0, 1, 2].map(draco_core::PointIndex));
    let (mut encoder, mut compressed) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut compressed).unwrap();

    let mut file = GltfBuilder::with_triangle();
    file.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    let draco = json!({"bufferView": file.add_buffer_view(compressed.data()), "attributes": {"POSITION": id}});
    file.primitive_mut()["extensions"]["KHR_draco_mesh_compression"] = draco;
    file
}

#[test]
fn preserves_positions_and_winding_of_compressed_triangle() {
    for file in [
        create_meshopt_file("EXT_meshopt_compression"),
        create_meshopt_file("KHR_meshopt_compression"),
        create_draco_file(),
    ] {
        let imported = file.load_model();
        let [mut corners] = support::collect_triangles(&imported.scene)[..] else { panic!("not one triangle") };
        let origin = corners.iter().position(|&corner| corner == DVec3::ZERO).unwrap();
        corners.rotate_left(origin);
        assert_eq!((corners, imported.warnings.len()), (get_expected_triangle(), 0));
    }
}
