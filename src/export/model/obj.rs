//! Wavefront OBJ, with an MTL file if there are materials.

use std::io::{self, Write};

use anyhow::Result;

use super::{
    ExportContext,
    mesh_instance::ExportMeshInstance,
    mtl::{self, get_primary_map},
    records::{push_index, push_numbers, push_position, write_records},
    staged_files::{SIGNATURE, sanitize_name},
};
use crate::{
    geometry::{to_position_key, weld_keys},
    math::color::encode_srgb_byte,
};

/// The one-based indices of the next position, texture coordinate and normal.
#[derive(Clone, Copy)]
struct ObjIndexOffsets {
    position: usize,
    uv: usize,
    normal: usize,
}

pub fn write_obj(context: &mut ExportContext) -> Result<()> {
    let library = mtl::write_mtl(context)?;
    let (instances, is_double) = (context.instances, context.distant_center.is_some());
    let copyright = context.format_copyright_comment();
    context.files.write_model(|file| {
        writeln!(file, "# {SIGNATURE}")?;
        library.iter().try_for_each(|library| writeln!(file, "mtllib {}", library.file_name))?;
        copyright.iter().try_for_each(|comment| writeln!(file, "# {comment}"))?;
        let (mut offsets, mut last_node) = (ObjIndexOffsets { position: 1, uv: 1, normal: 1 }, None);
        for (index, instance) in instances.iter().enumerate() {
            if last_node.replace((instance.object_index, instance.node)) != Some((instance.object_index, instance.node))
            {
                writeln!(file, "o {}", sanitize_name(instance.name))?;
            }
            library.iter().try_for_each(|library| writeln!(file, "usemtl {}", library.material_names[index]))?;
            offsets = write_instance(file, instance, offsets, is_double)?;
        }
        Ok(())
    })
}

fn write_instance(
    file: &mut dyn Write,
    instance: &ExportMeshInstance,
    offsets: ObjIndexOffsets,
    is_double: bool,
) -> io::Result<ObjIndexOffsets> {
    // Positions are welded across seams, so that a closed surface is also closed for other programs.
    let (mesh, normals, map) = (instance.mesh, &instance.shape.normals, get_primary_map(instance.material()));
    let welded = weld_keys(instance.vertex_count(), |vertex| {
        (to_position_key(instance.shape.positions[vertex]), mesh.colors.get(vertex))
    });
    let (source_indices, has_colors) = (welded.find_source_indices(), !mesh.colors.is_empty());
    let get_color = if mtl::has_color_in_vertices(instance) {
        ExportMeshInstance::compute_color
    } else {
        ExportMeshInstance::get_vertex_color
    };
    write_records(file, source_indices.len(), |index, line| {
        let vertex = source_indices[index] as usize;
        line.push(b'v');
        push_position(line, instance.transform_position(vertex), is_double);
        if has_colors {
            let to_srgb = |linear| (f32::from(encode_srgb_byte(linear)) / 255.0 * 1e4).round() / 1e4;
            push_numbers(line, get_color(instance, vertex).truncate().to_array().map(to_srgb));
        }
        line.push(b'\n');
    })?;
    let uv_count = if mesh.uv_sets.is_empty() { 0 } else { instance.vertex_count() };
    write_records(file, uv_count, |vertex, line| {
        line.extend(b"vt");
        push_numbers(line, instance.compute_flipped_uv(map, vertex).to_array());
        line.push(b'\n');
    })?;
    write_records(file, normals.len(), |vertex, line| {
        line.extend(b"vn");
        push_numbers(line, instance.transform_normal(normals[vertex]).to_array());
        line.push(b'\n');
    })?;

    let corner_count = mesh.topology.vertices_per_primitive();
    // A point has only a position, and a line no normal.
    let (has_uvs, has_normals) = (uv_count > 0 && corner_count > 1, !normals.is_empty() && corner_count > 2);
    if corner_count > 2 && !has_normals {
        writeln!(file, "s off")?;
    }
    write_records(file, mesh.primitive_count(), |primitive, line| {
        line.push(b"plf"[corner_count - 1]);
        for vertex in instance.get_primitive_indices(primitive) {
            push_index(line, b' ', offsets.position + welded.indices[vertex] as usize);
            if has_uvs {
                push_index(line, b'/', offsets.uv + vertex);
            }
            if has_normals {
                line.extend((!has_uvs).then_some(b'/'));
                push_index(line, b'/', offsets.normal + vertex);
            }
        }
        line.push(b'\n');
    })?;
    Ok(ObjIndexOffsets {
        position: offsets.position + source_indices.len(),
        uv: offsets.uv + uv_count,
        normal: offsets.normal + normals.len(),
    })
}
