//! Simplifies one cluster group, and measures the resulting error.

use glam::{UVec4, Vec2, Vec3};
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};

use super::partition::{IndexedPoint, partition_points};
use crate::{
    geometry::{WeldedKeys, to_position_key, weld_keys},
    scene::{Mesh, Topology},
};

/// An error of 1 in a normal or a colour over some distance equals a displacement by this fraction of that distance.
const NORMAL_WEIGHT: f32 = 0.8;
const COLOR_WEIGHT: f32 = 0.5;

/// Returns the indices of about `target_ratio` of the primitives, or more if that is unreachable, and the error as a
/// length.
pub fn simplify_primitives(mesh: &Mesh, indices: &[u32], target_ratio: f32) -> (Vec<u32>, f32) {
    match mesh.topology {
        Topology::Triangles => collapse_edges(mesh, indices, target_ratio),
        Topology::Points => decimate_points(&mesh.shape.positions, indices, target_ratio),
        Topology::Lines => (indices.to_vec(), 0.0),
    }
}

/// Keeps one point from each cell of about `1 / target_ratio` neighbours. The error is the RMS distance to it.
fn decimate_points(positions: &[Vec3], indices: &[u32], target_ratio: f32) -> (Vec<u32>, f32) {
    let mut points: Vec<IndexedPoint> = indices.iter().map(|&vertex| (positions[vertex as usize], vertex)).collect();
    let cells = partition_points(&mut points, target_ratio.recip().ceil() as usize);
    let squared_distances =
        cells.iter().flat_map(|points| points.iter().map(|point| point.0.distance_squared(points[0].0)));
    let error = (squared_distances.sum::<f32>() / indices.len() as f32).sqrt();
    (cells.iter().map(|points| points[0].1).collect(), error)
}

/// The border is locked, whether it adjoins another group or is a boundary of the mesh.
fn collapse_edges(mesh: &Mesh, indices: &[u32], target_ratio: f32) -> (Vec<u32>, f32) {
    let WeldedKeys { unique_keys: vertices, indices } = weld_keys(indices.len(), |corner| indices[corner]);
    let positions = gather_values(&mesh.shape.positions, &vertices);
    let uvs = mesh.uv_sets.first().map_or(Vec::new(), |uvs| gather_values(uvs, &vertices));
    let mut normals = gather_values(&mesh.shape.normals, &vertices);
    if normals.is_empty() {
        normals = compute_vertex_normals(&positions, &indices);
    }

    let mut weights = vec![NORMAL_WEIGHT; 3];
    weights.extend(mesh.colors.first().iter().flat_map(|_| [COLOR_WEIGHT; 4]));
    weights.extend(uvs.first().iter().flat_map(|_| [compute_uv_weight(&uvs, &indices); 2]));
    let mut attributes = Vec::with_capacity(weights.len() * vertices.len());
    for (index, &vertex) in vertices.iter().enumerate() {
        attributes.extend(normals[index].to_array());
        if let Some(color) = mesh.colors.get(vertex as usize) {
            // The square root is closer to perceptually uniform than linear colour is.
            attributes.extend((UVec4::from(color.map(u32::from)).as_vec4() / 65535.0).sqrt().to_array());
        }
        attributes.extend(uvs.get(index).iter().flat_map(|uv| uv.to_array()));
    }

    let mut error = 0.0;
    let simplified = meshopt::simplify_with_attributes_and_locks(
        &indices,
        &VertexDataAdapter::new(bytemuck::cast_slice(&positions), size_of::<Vec3>(), 0)
            .expect("the byte length is a multiple of the position stride"),
        &attributes,
        &weights,
        size_of_val(&*weights),
        &flag_uv_seams(mesh, &vertices, &positions),
        (indices.len() as f32 * target_ratio) as usize / 3 * 3,
        f32::MAX,
        SimplifyOptions::LockBorder | SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive,
        Some(&mut error),
    );
    (gather_values(&vertices, &simplified), error)
}

/// Returns an empty vector if `values` is empty, as for an attribute that the mesh lacks.
fn gather_values<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
    indices.iter().map_while(|&index| values.get(index as usize).copied()).collect()
}

/// Area-weighted normals. A mesh without normals is flat shaded, so its face orientations must be preserved too.
fn compute_vertex_normals(positions: &[Vec3], indices: &[u32]) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; positions.len()];
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
        triangle.iter().for_each(|&vertex| sums[vertex as usize] += (b - a).cross(c - a));
    }
    sums.into_iter().map(Vec3::normalize_or_zero).collect()
}

/// Returns a weight under which a UV error of one edge length is comparable to a displacement by that length.
fn compute_uv_weight(uvs: &[Vec2], indices: &[u32]) -> f32 {
    let edge_lengths = indices.chunks(3).map(|triangle| uvs[triangle[0] as usize].distance(uvs[triangle[1] as usize]));
    let weight = (indices.len() / 3) as f32 / edge_lengths.sum::<f32>();
    if weight.is_finite() { weight / 2.0 } else { 0.0 }
}

/// Protects UV seams from collapse. Normal and colour discontinuities may collapse, and add to the error.
fn flag_uv_seams(mesh: &Mesh, vertices: &[u32], positions: &[Vec3]) -> Vec<SimplifyVertex> {
    let mut flags = vec![SimplifyVertex::None; vertices.len()];
    if !mesh.uv_sets.is_empty() {
        let welded = weld_keys(positions.len(), |index| to_position_key(positions[index]));
        let representatives = gather_values(&gather_values(vertices, &welded.find_source_indices()), &welded.indices);
        for ((flag, &vertex), representative) in flags.iter_mut().zip(vertices).zip(representatives) {
            if mesh.uv_sets.iter().any(|uvs| uvs[vertex as usize] != uvs[representative as usize]) {
                *flag = SimplifyVertex::Protect;
            }
        }
    }
    flags
}
