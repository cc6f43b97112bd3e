//! The compressed Gaussian splat layout of PlayCanvas's SuperSplat, as its engine's `GSplatCompressedData` reads it.
//! Each splat is quantized within the bounds of its chunk.

use anyhow::{Context, Result, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::table::{ElementTable, PropertyColumn};
use crate::import::mesh_building;

const SPLATS_PER_CHUNK: usize = 256;

pub fn is_compressed(vertices: &ElementTable) -> bool {
    vertices.find_scalar(&["packed_position"]).is_some()
}

/// Returns the center and the view-independent color of each splat.
pub fn decode_splats(vertices: &ElementTable, chunks: Option<&ElementTable>) -> Result<(Vec<Vec3>, Vec<[u16; 4]>)> {
    let chunks = chunks.context("the compressed splats have no chunk element")?;
    let (splat_count, chunk_count) = (vertices.record_count, chunks.record_count);
    ensure!(splat_count <= chunk_count * SPLATS_PER_CHUNK, "{chunk_count} chunks are too few for {splat_count} splats");
    let columns = vertices.find_scalars(&[["packed_position", "packed_color"]]);
    let [packed_positions, packed_colors] = columns.context("the compressed splats have no packed_color property")?;
    let position_bounds = chunks.find_scalars(&[["min_x", "min_y", "min_z", "max_x", "max_y", "max_z"]]);
    let position_bounds =
        position_bounds.context("the chunk element needs min_x, min_y, min_z, max_x, max_y and max_z")?;
    // Older files have no color bounds, and quantize colors between 0 and 1.
    let color_bounds = chunks.find_scalars(&[["min_r", "min_g", "min_b", "max_r", "max_g", "max_b"]]);

    let decode = |splat: usize| {
        let chunk = splat / SPLATS_PER_CHUNK;
        let position = unpack_fractions(packed_positions.read_value(splat), [(21, 11), (11, 10), (0, 11)]);
        let color = unpack_fractions(packed_colors.read_value(splat), [(24, 8), (16, 8), (8, 8)]);
        let color = color_bounds.as_ref().map_or(color, |bounds| dequantize(color, bounds, chunk));
        (
            dequantize(position, &position_bounds, chunk).as_vec3(),
            mesh_building::decode_srgb_floats(color.as_vec3().extend(1.0)),
        )
    };
    Ok((0..splat_count).into_par_iter().map(decode).unzip())
}

/// `fields` are the shift and width of three bit fields.
fn unpack_fractions(packed: f64, fields: [(u32, u32); 3]) -> DVec3 {
    DVec3::from(fields.map(|(shift, width)| {
        let mask = (1 << width) - 1;
        f64::from((packed as i64 as u32 >> shift) & mask) / f64::from(mask)
    }))
}

fn dequantize(fractions: DVec3, bounds: &[PropertyColumn; 6], chunk: usize) -> DVec3 {
    let bounds = bounds.map(|column| column.read_value(chunk));
    let (min, max) = (DVec3::from_slice(&bounds[..3]), DVec3::from_slice(&bounds[3..]));
    min + fractions * (max - min)
}
