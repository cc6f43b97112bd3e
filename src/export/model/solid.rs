//! The plain `.solid` format: vertices, then triangles.

use anyhow::Result;
use glam::DVec3;

use super::{
    ExportContext,
    records::{push_index, push_position, write_records},
};
use crate::{geometry::weld_keys, scene::Topology};

/// Welds vertices by position, because the format has no other vertex attribute.
pub fn write_solid(context: &mut ExportContext) -> Result<()> {
    let (instances, is_double) = (context.instances, context.distant_center.is_some());
    let positions: Vec<_> = instances
        .iter()
        .flat_map(|instance| (0..instance.vertex_count()).map(|vertex| instance.transform_position(vertex)))
        .collect();
    // Adding zero turns −0 into +0.
    let welded = weld_keys(positions.len(), |vertex| (positions[vertex] + 0.0).to_array().map(f64::to_bits));
    drop(positions);
    context.files.write_model(|file| {
        write_records(file, welded.unique_keys.len(), |vertex, line| {
            line.push(b'0');
            push_position(line, DVec3::from(welded.unique_keys[vertex].map(f64::from_bits)), is_double);
            line.push(b'\n');
        })?;
        let mut welded_indices = welded.indices.as_slice();
        for instance in instances.iter().filter(|instance| instance.mesh.topology == Topology::Triangles) {
            write_records(file, instance.mesh.primitive_count(), |triangle, line| {
                line.push(b'1');
                instance
                    .get_primitive_indices(triangle)
                    .for_each(|vertex| push_index(line, b' ', welded_indices[vertex] as usize));
                line.push(b'\n');
            })?;
            welded_indices = &welded_indices[instance.vertex_count()..];
        }
        Ok(())
    })
}
