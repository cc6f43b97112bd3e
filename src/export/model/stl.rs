//! STL: binary, unless the model is so far from the origin that only ASCII has enough precision.

use std::io::{self, Write};

use anyhow::Result;
use glam::{DVec3, Vec2, Vec3};

use super::{
    ExportContext,
    mesh_instance::ExportMeshInstance,
    records::{push_position, write_records},
};
use crate::math::color::{decode_srgb, encode_srgb_byte};

/// Must not begin with "solid", which readers take to mean ASCII.
const BINARY_HEADER: &str = "Binary STL from micro3d";

pub fn write_stl(context: &mut ExportContext) -> Result<()> {
    let (instances, is_colored) = (context.instances, context.instances.iter().any(ExportMeshInstance::is_colored));
    if context.distant_center.is_none() {
        return context.files.write_model(|file| write_binary(file, instances, is_colored));
    }
    context.add_warning(
        "The model is too far from the origin for binary STL, so it is written as ASCII, which has no colours.",
    );
    context.files.write_model(|file| write_ascii(file, instances))
}

fn write_binary(file: &mut dyn Write, instances: &[ExportMeshInstance], is_colored: bool) -> io::Result<()> {
    let triangle_count: usize = instances.iter().map(|instance| instance.mesh.primitive_count()).sum();
    write!(file, "{BINARY_HEADER:80}")?;
    file.write_all(&(triangle_count as u32).to_le_bytes())?;
    instances.iter().try_for_each(|instance| {
        write_records(file, instance.mesh.primitive_count(), |triangle, bytes| {
            let components =
                compute_facet(instance, triangle).map(|vector| vector.as_vec3().to_array().map(f32::to_le_bytes));
            bytes.extend_from_slice(components.as_flattened().as_flattened());
            bytes.extend(if is_colored { encode_facet_color(instance, triangle) } else { 0 }.to_le_bytes());
        })
    })
}

fn write_ascii(file: &mut dyn Write, instances: &[ExportMeshInstance]) -> io::Result<()> {
    writeln!(file, "solid model")?;
    for instance in instances {
        write_records(file, instance.mesh.primitive_count(), |triangle, lines| {
            let keywords = ["facet normal", "\nouter loop\nvertex", "\nvertex", "\nvertex"];
            for (keyword, vector) in keywords.into_iter().zip(compute_facet(instance, triangle)) {
                lines.extend(keyword.as_bytes());
                push_position(lines, vector, true);
            }
            lines.extend(b"\nendloop\nendfacet\n");
        })?;
    }
    writeln!(file, "endsolid model")
}

/// Returns the normal, then the three vertices.
#[inline]
fn compute_facet(instance: &ExportMeshInstance, triangle: usize) -> [DVec3; 4] {
    let [a, b, c] = instance.get_triangle_indices(triangle).map(|vertex| instance.transform_position(vertex));
    [(b - a).cross(c - a).normalize_or_zero(), a, b, c]
}

/// Returns the colour at the facet's centroid in VisCAM's encoding: a set bit, then five bits each of red, green and blue.
fn encode_facet_color(instance: &ExportMeshInstance, triangle: usize) -> u16 {
    let corners = instance.get_triangle_indices(triangle);
    let mut color = corners.iter().map(|&vertex| instance.compute_color(vertex).truncate()).sum::<Vec3>() / 3.0;
    if let Some(map) = instance.find_color_map() {
        let image = &instance.object.appearance.images[map.image];
        let uv = (corners.iter().map(|&vertex| instance.compute_flipped_uv(Some(map), vertex)).sum::<Vec2>() / 3.0)
            .fract_gl();
        let [x, y] = [(uv.x, image.width), (1.0 - uv.y, image.height)]
            .map(|(coordinate, size)| ((coordinate * size as f32) as u32).min(size - 1));
        let texel = image.pixel(x, y);
        color *= Vec3::from([0, 1, 2].map(|channel| decode_srgb(f32::from(texel[channel]) / 255.0)));
    }
    color
        .to_array()
        .into_iter()
        .fold(1, |bits, linear| bits << 5 | ((u16::from(encode_srgb_byte(linear)) * 31 + 127) / 255))
}
