//! Binary PLY, with one vertex list for all instances. Colour maps are named in comments, following MeshLab.

use std::io::{self, Write};

use anyhow::Result;
use glam::Vec3;

use super::{
    ExportContext,
    mesh_instance::{ExportMeshInstance, approximate_opacity},
    records::write_records,
    staged_files::SIGNATURE,
    texture::{ChannelPacking, ExportTextureSet},
};
use crate::{
    geometry::{SeamMode, SmoothingMode, generate_normals},
    math::color::encode_srgb_byte,
    scene::{ColorChannel, Mesh, TextureSlot, Topology},
};

/// The properties of the elements. A property that any instance needs is written for all.
struct PlyLayout {
    is_double: bool,
    has_normals: bool,
    has_uvs: bool,
    has_colors: bool,
    has_texture_indices: bool,
}

pub fn write_ply(context: &mut ExportContext) -> Result<()> {
    let mut textures = ExportTextureSet::default();
    let texture_indices: Vec<_> = context
        .instances
        .iter()
        .map(|instance| create_color_texture(instance).map(|it| textures.add_texture(it)))
        .collect();
    let texture_names = textures.write_sidecars(context)?;
    let layout = PlyLayout {
        is_double: context.distant_center.is_some(),
        has_normals: context.instances.iter().any(|instance| !instance.shape.normals.is_empty()),
        has_uvs: context.instances.iter().any(|instance| !instance.mesh.uv_sets.is_empty()),
        has_colors: context.instances.iter().any(needs_vertex_colors),
        has_texture_indices: texture_names.len() > 1 || (texture_names.len() == 1 && texture_indices.contains(&None)),
    };
    let meshes: Vec<_> = context.instances.iter().map(|instance| layout.generate_missing_normals(instance)).collect();
    let mut instances = context.instances.to_vec();
    for (instance, mesh) in instances.iter_mut().zip(&meshes) {
        (instance.mesh, instance.shape) =
            mesh.as_ref().map_or((instance.mesh, instance.shape), |mesh| (mesh, &mesh.shape));
    }

    let comments = texture_names.iter().map(|name| format!("TextureFile {name}"));
    // Some readers find the end of the header by searching for its keyword.
    let comments = Vec::from_iter(
        comments.chain(context.format_copyright_comment().map(|it| it.replace("end_header", "end header"))),
    );
    context.files.write_model(|file| {
        layout.write_header(file, &instances, &comments)?;
        for instance in &instances {
            write_records(file, instance.vertex_count(), |vertex, bytes| layout.push_vertex(instance, vertex, bytes))?;
        }
        [Topology::Triangles, Topology::Lines].into_iter().try_for_each(|topology| {
            let mut first_vertex = 0;
            for (instance, texture_index) in instances.iter().zip(&texture_indices) {
                let count = if instance.mesh.topology == topology { instance.mesh.primitive_count() } else { 0 };
                let is_face = topology == Topology::Triangles;
                write_records(file, count, |primitive, bytes| {
                    bytes.extend(is_face.then_some(3));
                    instance
                        .get_primitive_indices(primitive)
                        .for_each(|index| bytes.extend(((first_vertex + index) as u32).to_le_bytes()));
                    if is_face && layout.has_texture_indices {
                        bytes.extend(texture_index.map_or(-1, |texture_index| texture_index as i32).to_le_bytes());
                    }
                })?;
                first_vertex += instance.vertex_count();
            }
            Ok(())
        })
    })
}

fn is_textured(instance: &ExportMeshInstance) -> bool {
    instance.find_color_map().is_some() && instance.mesh.topology == Topology::Triangles
}

fn needs_vertex_colors(instance: &ExportMeshInstance) -> bool {
    if is_textured(instance) {
        !instance.mesh.colors.is_empty() || get_vertex_opacity(instance) < 1.0
    } else {
        instance.is_colored()
    }
}

/// Returns the opacity of a textured instance, or 1 if [`create_color_texture`] bakes it into the image.
fn get_vertex_opacity(instance: &ExportMeshInstance) -> f32 {
    let material = instance.material();
    if material.uses_slot(TextureSlot::Opacity) && material.maps.contains_key(&TextureSlot::Opacity) {
        1.0
    } else {
        approximate_opacity(material)
    }
}

/// Bakes the base colour into the colour map, and the opacity map into its alpha channel.
fn create_color_texture(instance: &ExportMeshInstance) -> Option<ChannelPacking> {
    let (material, images) = (instance.material(), &instance.object.appearance.images);
    let map = instance.find_color_map().filter(|_| is_textured(instance))?;
    let packing = ChannelPacking::from_tinted_image(&images[map.image], material.base_color);
    Some(match material.maps.get(&TextureSlot::Opacity).filter(|_| material.uses_slot(TextureSlot::Opacity)) {
        Some(opacity) => packing.with_opacity(ColorChannel::Alpha, material, opacity, images),
        None => packing,
    })
}

impl PlyLayout {
    /// Keeps an instance without normals flat-shaded in a file that has normals.
    fn generate_missing_normals(&self, instance: &ExportMeshInstance) -> Option<Mesh> {
        (self.has_normals && instance.shape.normals.is_empty() && instance.mesh.topology == Topology::Triangles).then(
            || {
                let mut mesh = Mesh { shape: instance.shape.clone(), ..instance.mesh.clone() };
                generate_normals(
                    &mut mesh,
                    &vec![SmoothingMode::Flat; instance.mesh.primitive_count()],
                    SeamMode::Keep,
                );
                mesh
            },
        )
    }

    fn write_header(
        &self,
        file: &mut dyn Write,
        instances: &[ExportMeshInstance],
        comments: &[String],
    ) -> io::Result<()> {
        writeln!(file, "ply\nformat binary_little_endian 1.0\ncomment {SIGNATURE}")?;
        comments.iter().try_for_each(|comment| writeln!(file, "comment {comment}"))?;
        let mut write_element = |name: &str, count: usize, properties: &[(bool, &str, &str)]| {
            if count > 0 {
                writeln!(file, "element {name} {count}")?;
                for (_, property_type, names) in properties.iter().filter(|(is_present, ..)| *is_present) {
                    names.split(' ').try_for_each(|name| writeln!(file, "property {property_type} {name}"))?;
                }
            }
            io::Result::Ok(())
        };
        let count_primitives = |topology| {
            instances
                .iter()
                .filter(|instance| instance.mesh.topology == topology)
                .map(|instance| instance.mesh.primitive_count())
                .sum()
        };
        let vertex = [
            (true, if self.is_double { "double" } else { "float" }, "x y z"),
            (self.has_normals, "float", "nx ny nz"),
            (self.has_uvs, "float", "s t"),
            (self.has_colors, "uchar", "red green blue alpha"),
        ];
        write_element("vertex", instances.iter().map(ExportMeshInstance::vertex_count).sum(), &vertex)?;
        let face = [(true, "list uchar int", "vertex_indices"), (self.has_texture_indices, "int", "texnumber")];
        write_element("face", count_primitives(Topology::Triangles), &face)?;
        write_element("edge", count_primitives(Topology::Lines), &[(true, "int", "vertex1 vertex2")])?;
        writeln!(file, "end_header")
    }

    #[inline]
    fn push_vertex(&self, instance: &ExportMeshInstance, vertex: usize, bytes: &mut Vec<u8>) {
        let position = instance.transform_position(vertex);
        if self.is_double {
            bytes.extend(position.to_array().map(f64::to_le_bytes).as_flattened());
        } else {
            bytes.extend(position.as_vec3().to_array().map(f32::to_le_bytes).as_flattened());
        }
        if self.has_normals {
            let normal =
                instance.shape.normals.get(vertex).map_or(Vec3::ZERO, |&normal| instance.transform_normal(normal));
            bytes.extend(normal.to_array().map(f32::to_le_bytes).as_flattened());
        }
        if self.has_uvs {
            bytes.extend(
                instance
                    .compute_flipped_uv(instance.find_color_map(), vertex)
                    .to_array()
                    .map(f32::to_le_bytes)
                    .as_flattened(),
            );
        }
        if self.has_colors {
            let color = if is_textured(instance) {
                instance.get_vertex_color(vertex) * Vec3::ONE.extend(get_vertex_opacity(instance))
            } else {
                instance.compute_color(vertex)
            };
            bytes.extend(color.truncate().to_array().map(encode_srgb_byte));
            bytes.push((color.w * 255.0 + 0.5) as u8);
        }
    }
}
