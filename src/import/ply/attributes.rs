//! Reads positions, normals, texture coordinates and colors, under the property names that exporters use.

use anyhow::{Context, Result};
use glam::{DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{
    header::ScalarType,
    table::{ElementTable, PropertyColumn},
};
use crate::{
    geometry::{DistantCluster, compute_local_origin, rebase_distant_cluster},
    import::mesh_building,
    scene::Mesh,
};

/// Returns the local origin, and the positions relative to it.
pub fn read_positions(vertices: &ElementTable) -> Result<(DVec3, Vec<Vec3>)> {
    let axes = vertices.find_scalars(&[["x", "y", "z"]]).context("the vertex element has no x, y and z properties")?;
    let read_relative_to =
        |origin: DVec3| map_records(vertices, |vertex| (read_vector(&axes, vertex) - origin).as_vec3());
    let rounded = read_relative_to(DVec3::ZERO);
    let origin = compute_local_origin(rounded.iter().map(|position| position.as_dvec3()));
    Ok((origin, if origin == DVec3::ZERO { rounded } else { read_relative_to(origin) }))
}

/// See [`rebase_distant_cluster`]. `origin` and the positions of `mesh` come from [`read_positions`].
pub fn rebase_positions(vertices: &ElementTable, origin: DVec3, mesh: &mut Mesh) -> Option<DistantCluster> {
    let axes =
        vertices.find_scalars(&[["x", "y", "z"]]).filter(|axes| axes[0].property.stored_type != ScalarType::F32)?;
    rebase_distant_cluster(mesh, |vertex| read_vector(&axes, vertex) - origin)
}

/// Returns an empty vector if the normals are absent or all zero.
pub fn read_normals(vertices: &ElementTable) -> Vec<Vec3> {
    let axes = vertices.find_scalars(&[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]]);
    let normals =
        axes.map(|axes| map_records(vertices, |vertex| read_vector(&axes, vertex).as_vec3().normalize_or_zero()));
    normals.filter(|normals| normals.iter().any(|&normal| normal != Vec3::ZERO)).unwrap_or_default()
}

pub fn read_uvs(vertices: &ElementTable) -> Option<Vec<Vec2>> {
    let [u, v] =
        vertices.find_scalars(&[["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]])?;
    Some(map_records(vertices, |vertex| mesh_building::flip_uv(u.read_value(vertex), v.read_value(vertex))))
}

/// Returns the color of each record, or an empty vector if the element has no color properties.
pub fn read_colors(table: &ElementTable) -> Vec<[u16; 4]> {
    read_channel_colors(table)
        .or_else(|| read_packed_colors(table))
        .or_else(|| read_splat_colors(table))
        .unwrap_or_default()
}

fn read_channel_colors(table: &ElementTable) -> Option<Vec<[u16; 4]>> {
    let names = [["red", "green", "blue"], ["r", "g", "b"], ["diffuse_red", "diffuse_green", "diffuse_blue"]];
    let channels = table.find_scalars(&names)?;
    let alpha =
        table.find_scalar(&["alpha", "a", "diffuse_alpha"]).map(|alpha| (alpha, detect_channel_scale(table, &[alpha])));
    let alpha = |record| alpha.map_or(1.0, |(alpha, scale)| alpha.read_value(record) / scale) as f32;
    let scale = detect_channel_scale(table, &channels);
    Some(if channels.iter().all(|channel| channel.property.declared_type == ScalarType::U8) {
        map_records(table, |record| {
            let [red, green, blue] = read_vector(&channels, record).to_array().map(|channel| channel as u8);
            mesh_building::decode_srgb_bytes([red, green, blue, (alpha(record) * 255.0 + 0.5) as u8])
        })
    } else {
        map_records(table, |record| {
            mesh_building::decode_srgb_floats((read_vector(&channels, record) / scale).as_vec3().extend(alpha(record)))
        })
    })
}

/// Returns the full-intensity value. Wide types often store 8-bit values, so it depends on the data.
fn detect_channel_scale(table: &ElementTable, channels: &[PropertyColumn]) -> f64 {
    let mut values =
        channels.iter().flat_map(|channel| (0..table.record_count).map(|record| channel.read_value(record)));
    match channels[0].property.declared_type {
        ScalarType::F32 | ScalarType::F64 => mesh_building::detect_color_scale(values),
        ScalarType::I8 => 127.0,
        wide_type if wide_type != ScalarType::U8 && values.any(|value| value > 255.0) => 65535.0,
        _ => 255.0,
    }
}

/// The Point Cloud Library's 0x00RRGGBB, which it may store as the bits of a float.
fn read_packed_colors(table: &ElementTable) -> Option<Vec<[u16; 4]>> {
    let packed = table.find_scalar(&["rgb", "rgba"])?;
    Some(map_records(table, |record| {
        let value = packed.read_value(record);
        let is_float_bits = packed.property.declared_type == ScalarType::F32;
        let [_, red, green, blue] =
            if is_float_bits { (value as f32).to_bits() } else { value as i64 as u32 }.to_be_bytes();
        mesh_building::decode_srgb_bytes([red, green, blue, u8::MAX])
    }))
}

/// The degree-0 spherical harmonic coefficients of a Gaussian splat.
pub const SPLAT_COLOR_PROPERTIES: [&str; 3] = ["f_dc_0", "f_dc_1", "f_dc_2"];

fn read_splat_colors(table: &ElementTable) -> Option<Vec<[u16; 4]>> {
    /// 1 / (2√π)
    const SH_C0: f32 = 0.282_094_8;
    let coefficients = table.find_scalars(&[SPLAT_COLOR_PROPERTIES])?;
    let color = |record| Vec4::from((0.5 + SH_C0 * read_vector(&coefficients, record).as_vec3(), 1.0));
    Some(map_records(table, |record| mesh_building::decode_srgb_floats(color(record))))
}

#[inline(always)]
fn read_vector([x, y, z]: &[PropertyColumn; 3], record: usize) -> DVec3 {
    DVec3::new(x.read_value(record), y.read_value(record), z.read_value(record))
}

fn map_records<T: Send>(table: &ElementTable, read_record: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    (0..table.record_count).into_par_iter().map(read_record).collect()
}
