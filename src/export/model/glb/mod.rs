//! Binary glTF 2.0. Each object is a root node, with its own hierarchy under it.

mod buffer;
mod hierarchy;
mod json;
mod lights_and_cameras;
mod material;
mod mesh;
mod metadata;
mod variants;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use self::{
    buffer::GlbBuffer,
    hierarchy::{GlbNodeTable, VISIBILITY_EXTENSION},
    json::{UniqueJsonArray, remove_empty_members},
    lights_and_cameras::{LIGHTS_EXTENSION, serialize_camera, serialize_light},
    mesh::GlbMeshTable,
    metadata::{XMP_EXTENSION, add_metadata},
    variants::VARIANTS_EXTENSION,
};
use super::{ExportContext, mesh_instance::ExportMeshInstance, texture::EncodedImage};
use crate::{math::BoundingBox, scene::SceneInstance};

#[derive(Default)]
struct GlbBuilder<'a> {
    node_table: GlbNodeTable,
    mesh_table: GlbMeshTable<'a>,
    lights: UniqueJsonArray,
    cameras: UniqueJsonArray,
    /// Each object with the index of its root node.
    roots: Vec<(&'a SceneInstance, usize)>,
}

pub fn write_glb(context: &mut ExportContext) -> Result<()> {
    let objects = context.objects;
    let hidden_instances: Vec<Vec<_>> =
        objects.iter().enumerate().map(|object| ExportMeshInstance::list_hidden(object).collect()).collect();
    let mut builder = GlbBuilder::default();
    for visible_instances in context.instances.chunk_by(|a, b| a.object_index == b.object_index) {
        let object_index = visible_instances[0].object_index;
        let instances = Vec::from_iter(visible_instances.iter().chain(&hidden_instances[object_index]));
        let (name, object) = &objects[object_index];
        builder.add_object(name, object, &instances, context.bounds);
    }
    builder.mesh_table.materials.warnings.iter().for_each(|&warning| context.add_warning(warning));

    let (json, buffer) = builder.build_document(context)?;
    let mut json = serde_json::to_vec(&json)?;
    json.resize(json.len().next_multiple_of(4), b' ');
    // The container of section 4.4: a header, then two chunks that each begin with a length and a type.
    let length =
        u32::try_from(28 + json.len() + buffer.byte_length).ok().context("the GLB exceeds the limit of 4 GiB")?;
    let [length, json_length, buffer_length] =
        [length, json.len() as u32, buffer.byte_length as u32].map(u32::to_le_bytes);
    context.files.write_model(|file| {
        file.write_all([*b"glTF", 2u32.to_le_bytes(), length, json_length, *b"JSON"].as_flattened())?;
        file.write_all(&json)?;
        file.write_all([buffer_length, *b"BIN\0"].as_flattened())?;
        buffer.write_chunk(file)
    })
}

impl<'a> GlbBuilder<'a> {
    /// `instances` are all of the object's that will be written, and `bounds` are those of the whole export.
    fn add_object(
        &mut self,
        name: &str,
        object: &'a SceneInstance,
        instances: &[&'a ExportMeshInstance<'a>],
        bounds: BoundingBox,
    ) {
        self.mesh_table.variants.begin_scene(&object.scene);
        let hierarchy = self.node_table.add_hierarchy(name, object, instances, bounds);
        for mesh_instances in instances.chunk_by(|a, b| (a.node, a.output_from_mesh) == (b.node, b.output_from_mesh)) {
            self.node_table.attach_mesh(&hierarchy, mesh_instances, &mut self.mesh_table);
        }
        for (node, light) in object.iter_visible_lights().chain(&object.scene.hidden.lights) {
            let index = self.node_table.find_rigid_node(&hierarchy, object, *node, &light.name);
            self.node_table.nodes[index]["extensions"][LIGHTS_EXTENSION]["light"] =
                self.lights.insert_item(serialize_light(light, object.scale())).into();
        }
        for camera in &object.scene.cameras {
            let index = self.node_table.find_rigid_node(&hierarchy, object, camera.node, &camera.name);
            self.node_table.nodes[index]["camera"] = self.cameras.insert_item(serialize_camera(camera, object)).into();
        }
        self.roots.push((object, hierarchy.root.index));
    }

    fn build_document(self, context: &ExportContext) -> Result<(Value, GlbBuffer<'a>)> {
        let GlbMeshTable { meshes, mut buffer, materials, variants, .. } = self.mesh_table;
        let embed_image = |image: EncodedImage| {
            let view = buffer.add_view(image.bytes.into(), None);
            json!({ "name": image.name, "mimeType": image.format.to_mime_type(), "bufferView": view })
        };
        let images: Vec<_> =
            materials.images.encode_images(context.image_files)?.into_iter().map(embed_image).collect();
        let mut document = json!({
            "asset": { "version": "2.0", "generator": concat!("micro3d ", env!("CARGO_PKG_VERSION")) },
            "scene": 0,
            "scenes": [{ "nodes": Vec::from_iter(self.roots.iter().map(|(_, node_index)| node_index)) }],
            "nodes": self.node_table.nodes,
            "meshes": meshes.items,
            "materials": materials.materials.items,
            "textures": materials.textures.items,
            "samplers": materials.samplers.items,
            "images": images,
            "cameras": self.cameras.items,
            "accessors": buffer.accessors,
            "bufferViews": buffer.views,
            "buffers": [{ "byteLength": buffer.byte_length }],
        });
        let mut extensions = materials.extensions;
        for (extension, key, items) in
            [(LIGHTS_EXTENSION, "lights", self.lights.items), (VARIANTS_EXTENSION, "variants", variants.items)]
        {
            if !items.is_empty() {
                document["extensions"][extension][key] = items.into();
                extensions.insert(extension);
            }
        }
        add_metadata(&mut document, context.objects, &self.roots);
        extensions.extend(document["extensions"].get(XMP_EXTENSION).map(|_| XMP_EXTENSION));
        extensions.extend(self.node_table.has_hidden_nodes.then_some(VISIBILITY_EXTENSION));
        document["extensionsUsed"] = json!(extensions);
        Ok((remove_empty_members(document), buffer))
    }
}
