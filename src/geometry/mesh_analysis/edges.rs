//! Finds the open, non-manifold and inconsistently wound edges of one mesh.

use std::ops::Range;

use glam::Vec3;
use rayon::prelude::*;

use super::InstancedTriangleSet;
use crate::geometry::{to_position_key, weld_keys};

const MIN_VERTICES_PER_TASK: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeDefect {
    Open,
    NonManifold,
    InconsistentWinding,
}

/// In mesh space. An open edge is directed by the winding of its face.
#[derive(Default)]
pub struct MeshEdgeDefects {
    pub open: Vec<[Vec3; 2]>,
    pub non_manifold: Vec<[Vec3; 2]>,
    pub inconsistent_winding: Vec<[Vec3; 2]>,
}

impl MeshEdgeDefects {
    pub(super) fn from_triangle_set(triangle_set: &InstancedTriangleSet) -> Self {
        let welded = weld_keys(triangle_set.positions.len(), |vertex| to_position_key(triangle_set.positions[vertex]));
        let half_edges = triangle_set.triangles.iter().map(|triangle| {
            let [a, b, c] = triangle.map(|vertex| welded.indices[vertex as usize]);
            // A triangle with coincident vertices does not affect watertightness.
            if a == b || b == c || c == a { [[0; 2]; 3] } else { [[a, b], [b, c], [c, a]] }
        });
        let mut edges = Self::default();
        for (defect, endpoints) in find_edge_defects(welded.unique_keys.len(), half_edges) {
            let list = match defect {
                EdgeDefect::Open => &mut edges.open,
                EdgeDefect::NonManifold => &mut edges.non_manifold,
                EdgeDefect::InconsistentWinding => &mut edges.inconsistent_winding,
            };
            list.push(
                endpoints.map(|endpoint| Vec3::from_array(welded.unique_keys[endpoint as usize].map(f32::from_bits))),
            );
        }
        edges
    }
}

/// Pairs opposite half-edges, and returns the edges that have no such pair. Zero-length edges are ignored.
///
/// A counting sort buckets the half-edges by their lower vertex index, which leaves few to compare in each bucket.
pub fn find_edge_defects<const N: usize>(
    vertex_count: usize,
    half_edges: impl Iterator<Item = [[u32; 2]; N]> + Clone + Sync,
) -> Vec<(EdgeDefect, [u32; 2])> {
    // Each thread owns a range of vertices and scans all half-edges for it, which is faster than atomic counters.
    let chunk_length = vertex_count.div_ceil(rayon::current_num_threads().min(8)).max(MIN_VERTICES_PER_TASK);
    let classify_range = |first: usize| {
        let vertex_range = first..vertex_count.min(first + chunk_length);
        let mut cursors = vec![0_u32; vertex_range.len()];
        visit_half_edges(half_edges.clone(), &vertex_range, |offset, _| cursors[offset] += 1);
        let total = cursors.iter_mut().fold(0, |total, cursor| total + std::mem::replace(cursor, total));
        let mut buckets = vec![0; total as usize];
        visit_half_edges(half_edges.clone(), &vertex_range, |offset, packed_edge| {
            buckets[cursors[offset] as usize] = packed_edge;
            cursors[offset] += 1;
        });
        let (mut defects, mut start) = (Vec::new(), 0);
        for (vertex, end) in vertex_range.zip(cursors) {
            let half_edges = &mut buckets[std::mem::replace(&mut start, end as usize)..end as usize];
            half_edges.sort_unstable();
            defects.extend(
                half_edges.chunk_by(|a, b| a >> 1 == b >> 1).filter_map(|edge| classify_edge(vertex as u32, edge)),
            );
        }
        defects
    };
    (0..vertex_count).into_par_iter().step_by(chunk_length).flat_map_iter(classify_range).collect()
}

/// Passes `visit` the offset of each half-edge's lower vertex in `vertex_range`, and its higher vertex shifted left by
/// one. The low bit is set if the half-edge starts at the higher vertex.
fn visit_half_edges<const N: usize>(
    half_edges: impl Iterator<Item = [[u32; 2]; N]>,
    vertex_range: &Range<usize>,
    mut visit: impl FnMut(usize, u32),
) {
    for half_edges in half_edges {
        for [from, to] in half_edges {
            let min_vertex = from.min(to) as usize;
            if from != to && vertex_range.contains(&min_vertex) {
                visit(min_vertex - vertex_range.start, from.max(to) << 1 | u32::from(from > to));
            }
        }
    }
}

fn classify_edge(min_vertex: u32, half_edges: &[u32]) -> Option<(EdgeDefect, [u32; 2])> {
    let defect = match half_edges {
        [_] => EdgeDefect::Open,
        [first, second] if first != second => return None,
        [_, _] => EdgeDefect::InconsistentWinding,
        _ => EdgeDefect::NonManifold,
    };
    let max_vertex = half_edges[0] >> 1;
    Some((defect, if half_edges[0] & 1 == 0 { [min_vertex, max_vertex] } else { [max_vertex, min_vertex] }))
}
