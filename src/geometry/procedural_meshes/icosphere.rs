//! An icosphere: a recursively subdivided icosahedron.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2};

use super::{
    mesh_builder::{create_triangle_mesh, unpack_values},
    polyhedron::build_polar_icosahedron,
};
use crate::{
    geometry::{select_vertices, weld_keys},
    scene::Mesh,
};

pub fn count_triangles(values: &[f32]) -> u64 {
    let [_, subdivisions] = unpack_values(values);
    20 << (2 * subdivisions as u32)
}

/// UVs are equirectangular, so the vertices on the seam are duplicated.
pub fn build_sphere(values: &[f32]) -> Mesh {
    let [radius, subdivisions] = unpack_values(values);
    let icosphere = build_unit_icosphere(subdivisions as u32);
    let directions = &icosphere.shape.positions;
    let vertex_uvs: Vec<_> = directions.iter().map(|&direction| compute_equirectangular_uv(direction)).collect();
    let triangles = icosphere.indices.as_chunks().0.iter();
    let uvs: Vec<_> =
        triangles.flat_map(|corners| unwrap_seam_uvs(corners.map(|index| vertex_uvs[index as usize]))).collect();
    let split = weld_keys(uvs.len(), |corner| (icosphere.indices[corner], uvs[corner].x.to_bits()));
    let uv_sets = vec![split.find_source_indices().iter().map(|&corner| uvs[corner as usize]).collect()];
    let sources: Vec<_> = split.unique_keys.iter().map(|&(vertex, _)| vertex).collect();
    let mut mesh = Mesh { uv_sets, ..select_vertices(&icosphere, &sources, split.indices) };
    mesh.shape.positions.iter_mut().for_each(|position| *position *= radius);
    mesh
}

/// Has 12, 42, 162… vertices with normals, and no UVs.
pub fn build_unit_icosphere(subdivisions: u32) -> Mesh {
    let (mut positions, mut indices) = build_polar_icosahedron();
    for _ in 0..subdivisions {
        // The two triangles on an edge share its midpoint.
        let edges = weld_keys(indices.len(), |corner| {
            let (from, to) = (indices[corner], indices[corner - corner % 3 + (corner + 1) % 3]);
            [from.min(to), from.max(to)]
        });
        let first_midpoint = positions.len() as u32;
        for [from, to] in edges.unique_keys {
            positions.push((positions[from as usize] + positions[to as usize]).normalize());
        }
        let subdivide_triangle = |(&[a, b, c], edges): (&[u32; 3], &[u32; 3])| {
            let [ab, bc, ca] = edges.map(|edge| first_midpoint + edge);
            [a, ab, ca, b, bc, ab, c, ca, bc, ab, bc, ca]
        };
        indices = indices.as_chunks().0.iter().zip(edges.indices.as_chunks().0).flat_map(subdivide_triangle).collect();
    }
    let mut mesh = create_triangle_mesh(positions.clone(), indices);
    mesh.shape.normals = positions;
    mesh
}

/// The center of UV space faces +Z. A pole has no longitude, so its `u` is NaN.
fn compute_equirectangular_uv(direction: Vec3) -> Vec2 {
    let axis_distance = direction.x.hypot(direction.z);
    let u = if axis_distance < 1e-5 { f32::NAN } else { 0.5 + direction.x.atan2(direction.z) / TAU };
    vec2(u, axis_distance.atan2(direction.y) / PI)
}

/// Extends `u` beyond 1 for a triangle that crosses the seam, and gives a pole the mean `u` of the other two corners.
fn unwrap_seam_uvs(corners: [Vec2; 3]) -> [Vec2; 3] {
    let max_u = corners.iter().map(|corner| corner.x).fold(0.0, f32::max);
    let corners = corners.map(|corner| if max_u - corner.x > 0.5 { corner + Vec2::X } else { corner });
    let pole_u = corners.iter().map(|corner| corner.x).filter(|u| !u.is_nan()).sum::<f32>() / 2.0;
    corners.map(|corner| if corner.x.is_nan() { corner.with_x(pole_u) } else { corner })
}
