//! Tests whether a mesh is closed, so that no back face is visible from outside it.

use glam::Vec3;
use rayon::prelude::*;

use crate::geometry::{WeldedKeys, find_connected_components, to_position_key, weld_keys};

/// Whether every connected component is closed and faces outward. An edge may be shared by four faces, because
/// simplification produces such edges.
pub fn is_closed_mesh(positions: &[Vec3], indices: &[u32]) -> bool {
    let WeldedKeys { unique_keys: distinct, indices: welded_indices } =
        weld_keys(indices.len(), |corner| to_position_key(positions[indices[corner] as usize]));
    let edges = || welded_indices.as_chunks().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let (mut forward, mut reversed): (Vec<_>, Vec<_>) = edges().map(|[from, to]| ([from, to], [to, from])).unzip();
    forward.par_sort_unstable();
    reversed.par_sort_unstable();

    let (component_indices, component_count) = find_connected_components(distinct.len(), edges());
    let mut volumes = vec![0.0; component_count as usize];
    for (triangle, welded_index) in indices.as_chunks().0.iter().zip(welded_indices.iter().step_by(3)) {
        let [a, b, c] = triangle.map(|vertex: u32| positions[vertex as usize].as_dvec3());
        volumes[component_indices[*welded_index as usize] as usize] += a.dot(b.cross(c));
    }
    forward == reversed && volumes.iter().all(|&volume| volume > 0.0)
}
