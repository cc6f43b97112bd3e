//! Matches the open edges of different meshes and instances, with a tolerance for rounding error.

use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    InstancedTriangleSet, MeshAnalysis, OBLIQUE_DIRECTION,
    edges::{EdgeDefect, MeshEdgeDefects, find_edge_defects},
};
use crate::math::BoundingBox;

/// Limits the time and memory of stitching. It applies to the open edges of all instances together.
pub const MAX_STITCHED_EDGES: usize = 4_000_000;
/// The merge distance, relative to the largest coordinate of a mesh: a few `f32` rounding errors.
const TOLERANCE: f64 = 4.0 * f32::EPSILON as f64;
/// Each endpoint is compared with at most this many preceding endpoints in the sweep.
const MAX_NEIGHBOR_COUNT: usize = 256;

struct EdgeEndpoint {
    position: DVec3,
    tolerance: f64,
}

/// Open edges in mesh space, and the transforms of their instances.
struct InstancedOpenEdges<'a> {
    edges: Vec<[Vec3; 2]>,
    bounds: BoundingBox,
    transforms: &'a [DAffine3],
}

/// Adds the edges that are still defective after stitching to `analysis`.
pub(super) fn stitch_open_edges(
    triangle_sets: &[InstancedTriangleSet],
    defects: Vec<MeshEdgeDefects>,
    max_edge_count: usize,
    analysis: &mut MeshAnalysis,
) {
    let mut edge_sets: Vec<_> = (triangle_sets.iter().zip(defects))
        .filter(|(_, defects)| !defects.open.is_empty())
        .map(|(set, defects)| InstancedOpenEdges {
            edges: defects.open,
            bounds: set.bounds,
            transforms: &set.transforms,
        })
        .collect();
    if count_instanced_edges(&edge_sets) > max_edge_count {
        edge_sets = stitch_before_instancing(edge_sets, max_edge_count, analysis);
    }
    if count_instanced_edges(&edge_sets) > max_edge_count {
        analysis.has_unstitched_edges = true;
        return edge_sets.iter().for_each(|set| analysis.open_edges.add_instanced_edges(&set.edges, set.transforms));
    }
    for (defect, edge) in match_edges(&edge_sets) {
        analysis.edges_mut(defect).add_edges(1, std::iter::once(edge));
    }
}

fn count_instanced_edges(edge_sets: &[InstancedOpenEdges]) -> usize {
    edge_sets.iter().map(|set| set.edges.len() * set.transforms.len()).sum()
}

/// Stitches meshes that have the same instance transforms, such as the materials of one part, once in mesh space.
/// Returns the edges that remain open, and adds other defects to `analysis`.
fn stitch_before_instancing<'a>(
    edge_sets: Vec<InstancedOpenEdges<'a>>,
    max_edge_count: usize,
    analysis: &mut MeshAnalysis,
) -> Vec<InstancedOpenEdges<'a>> {
    let mut groups = FxHashMap::<Vec<_>, Vec<_>>::default();
    for set in edge_sets {
        let key = set.transforms.iter().map(|transform| transform.to_cols_array().map(f64::to_bits)).collect();
        groups.entry(key).or_default().push(set);
    }
    let mut remaining_sets = Vec::new();
    for mut group in groups.into_values() {
        if group.iter().map(|set| set.edges.len()).sum::<usize>() > max_edge_count {
            remaining_sets.append(&mut group);
            continue;
        }
        let (transforms, bounds) = (group[0].transforms, group.iter().map(|set| set.bounds).collect());
        group.iter_mut().for_each(|set| set.transforms = &[DAffine3::IDENTITY]);
        let mut edges = Vec::new();
        for (defect, edge) in match_edges(&group) {
            let edge = edge.map(DVec3::as_vec3);
            if defect == EdgeDefect::Open {
                edges.push(edge);
            } else {
                analysis.edges_mut(defect).add_instanced_edges(&[edge], transforms);
            }
        }
        remaining_sets.push(InstancedOpenEdges { edges, bounds, transforms });
    }
    remaining_sets
}

/// Merges the coincident endpoints of all instances, and returns the transformed edges that are still defective.
fn match_edges(edge_sets: &[InstancedOpenEdges]) -> Vec<(EdgeDefect, [DVec3; 2])> {
    let mut endpoints = Vec::new();
    for InstancedOpenEdges { edges, bounds, transforms } in edge_sets {
        for transform in *transforms {
            let tolerance =
                TOLERANCE * (transform.matrix3.abs() * bounds.min.abs().max(bounds.max.abs())).max_element();
            let is_mirrored = transform.matrix3.determinant() < 0.0;
            let vertices = edges.iter().flat_map(|&[from, to]| if is_mirrored { [to, from] } else { [from, to] });
            let positions = vertices.map(|vertex| transform.transform_point3(vertex.as_dvec3()));
            endpoints.extend(positions.map(|position| EdgeEndpoint { position, tolerance }));
        }
    }
    let vertices = merge_endpoints(&endpoints);
    let defects = find_edge_defects(endpoints.len(), vertices.as_chunks::<2>().0.iter().map(|&half_edge| [half_edge]));
    defects.into_iter().map(|(defect, edge)| (defect, edge.map(|index| endpoints[index as usize].position))).collect()
}

/// Returns a representative index for each endpoint. It uses a sweep, because a grid would split neighbors at cell borders.
fn merge_endpoints(endpoints: &[EdgeEndpoint]) -> Vec<u32> {
    let mut sweep: Vec<_> =
        (0u32..).zip(endpoints).map(|(index, endpoint)| (endpoint.position.dot(OBLIQUE_DIRECTION), index)).collect();
    sweep.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut vertices: Vec<u32> = (0..endpoints.len() as u32).collect();
    for (sweep_index, &(projection, index)) in sweep.iter().enumerate() {
        let endpoint = &endpoints[index as usize];
        let earlier = sweep[..sweep_index].iter().rev().take(MAX_NEIGHBOR_COUNT);
        let mut candidates = earlier
            .take_while(|(other, _)| projection - other <= endpoint.tolerance)
            .map(|&(_, candidate)| candidate as usize);
        let is_coincident = |other: &EdgeEndpoint| {
            other.position.distance(endpoint.position) <= endpoint.tolerance.min(other.tolerance)
        };
        if let Some(other) = candidates.find(|&other| is_coincident(&endpoints[other])) {
            vertices[index as usize] = vertices[other];
        }
    }
    vertices
}
