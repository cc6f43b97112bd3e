//! Repairs one mesh in place. A valid mesh is only read, in parallel.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use crate::{
    geometry::select_vertices,
    scene::{MAX_UV_SETS, Mesh, MeshShape, Topology},
};

/// The minimum number of items per parallel task.
const CHUNK_LENGTH: usize = 1 << 15;

/// Returns the warning messages.
pub fn repair_mesh(mesh: &mut Mesh) -> Vec<&'static str> {
    let repairs = [
        (remove_mismatched_attributes(mesh), "Vertex attributes of the wrong length were removed."),
        (remove_invalid_primitives(mesh), "Faces with out-of-range indices or non-finite positions were removed."),
    ];
    remove_unused_vertices(mesh);
    repair_normals(mesh);
    let MeshShape { normals, tangents, .. } = &mut mesh.shape;
    if normals.is_empty() || !are_all_valid(tangents, |tangent| tangent.is_finite() && tangent.truncate() != Vec3::ZERO)
    {
        *tangents = Vec::new();
    }
    mesh.uv_sets.iter_mut().for_each(|set| replace_invalid_items(set, |uv| uv.is_finite(), Vec2::ZERO));
    for MeshShape { positions, normals, tangents } in mesh.morph_targets.iter_mut().map(|target| &mut target.offsets) {
        [positions, normals]
            .into_iter()
            .for_each(|offsets| replace_invalid_items(offsets, |offset| offset.is_finite(), Vec3::ZERO));
        replace_invalid_items(tangents, |offset| offset.is_finite(), Vec4::ZERO);
    }
    repairs.into_iter().filter_map(|(was_needed, warning)| was_needed.then_some(warning)).collect()
}

/// Does not short-circuit within a chunk, so that the loop vectorizes.
fn are_all_valid<T: Sync>(items: &[T], is_valid: impl Fn(&T) -> bool + Sync) -> bool {
    items.par_chunks(CHUNK_LENGTH).all(|chunk| chunk.iter().fold(true, |all_valid, item| all_valid & is_valid(item)))
}

fn replace_invalid_items<T: Copy + Sync>(items: &mut [T], is_valid: impl Fn(&T) -> bool + Sync, replacement: T) {
    if !are_all_valid(items, &is_valid) {
        items.iter_mut().filter(|item| !is_valid(item)).for_each(|item| *item = replacement);
    }
}

fn remove_mismatched_attributes(mesh: &mut Mesh) -> bool {
    fn clear_mismatched_attribute<T>(attribute: &mut Vec<T>, vertex_count: usize) -> bool {
        attribute.len() != vertex_count && !std::mem::take(attribute).is_empty()
    }
    let vertex_count = mesh.shape.positions.len();
    let mut was_removed = clear_mismatched_attribute(&mut mesh.colors, vertex_count);
    for shape in mesh.morph_targets.iter_mut().map(|target| &mut target.offsets).chain([&mut mesh.shape]) {
        was_removed |= clear_mismatched_attribute(&mut shape.positions, vertex_count);
        was_removed |= clear_mismatched_attribute(&mut shape.normals, vertex_count);
        was_removed |= clear_mismatched_attribute(&mut shape.tangents, vertex_count);
    }
    mesh.uv_sets.iter_mut().for_each(|set| was_removed |= clear_mismatched_attribute(set, vertex_count));
    mesh.influence_sets.iter_mut().for_each(|set| was_removed |= clear_mismatched_attribute(set, vertex_count));
    // Maps reference a UV set by index, so the sets after an empty one are removed instead of shifted.
    mesh.uv_sets.truncate(mesh.uv_sets.iter().take(MAX_UV_SETS).take_while(|set| !set.is_empty()).count());
    mesh.influence_sets.retain(|set| !set.is_empty());
    was_removed
}

fn remove_invalid_primitives(mesh: &mut Mesh) -> bool {
    let (positions, corner_count, original_index_count) =
        (&mesh.shape.positions, mesh.topology.vertices_per_primitive(), mesh.indices.len());
    let coordinates: &[f32] = bytemuck::cast_slice(positions);
    let vertex_count = positions.len() as u32;
    if original_index_count % corner_count == 0
        && are_all_valid(&mesh.indices, |&index| index < vertex_count)
        && are_all_valid(coordinates, |coordinate| coordinate.is_finite())
    {
        return false;
    }
    let is_valid = |&index: &u32| positions.get(index as usize).is_some_and(|position| position.is_finite());
    let valid_primitives = mesh.indices.chunks_exact(corner_count).filter(|primitive| primitive.iter().all(is_valid));
    mesh.indices = valid_primitives.flatten().copied().collect();
    mesh.indices.len() < original_index_count
}

/// Unused vertices would affect the bounds, and may be non-finite.
fn remove_unused_vertices(mesh: &mut Mesh) {
    let is_used: Vec<_> = mesh.shape.positions.iter().map(|_| AtomicBool::new(false)).collect();
    (mesh.indices.par_chunks(CHUNK_LENGTH))
        .for_each(|chunk| chunk.iter().for_each(|&index| is_used[index as usize].store(true, Relaxed)));
    let is_used: Vec<_> = is_used.into_iter().map(AtomicBool::into_inner).collect();
    if are_all_valid(&is_used, |&used| used) {
        return;
    }
    let (mut source_vertices, mut new_indices) = (Vec::new(), Vec::with_capacity(is_used.len()));
    for (vertex, used) in (0..).zip(is_used) {
        new_indices.push(source_vertices.len() as u32);
        source_vertices.extend(used.then_some(vertex));
    }
    let mut indices = std::mem::take(&mut mesh.indices);
    indices.par_iter_mut().with_min_len(CHUNK_LENGTH).for_each(|index| *index = new_indices[*index as usize]);
    *mesh = select_vertices(mesh, &source_vertices, indices);
}

fn repair_normals(mesh: &mut Mesh) {
    let MeshShape { positions, normals, .. } = &mut mesh.shape;
    let is_unit = |normal: &Vec3| (normal.length_squared() - 1.0).abs() < 1e-3;
    if are_all_valid(normals, is_unit) {
        return;
    }
    normals.par_iter_mut().with_min_len(CHUNK_LENGTH).for_each(|normal| *normal = normal.normalize_or_zero());
    if are_all_valid(normals, |&normal| normal == Vec3::ZERO) {
        *normals = Vec::new();
    } else if !are_all_valid(normals, is_unit) {
        let mut face_normal_sums = vec![Vec3::ZERO; normals.len()];
        for corners in mesh.indices.as_chunks::<3>().0.iter().filter(|_| mesh.topology == Topology::Triangles) {
            let [a, b, c] = corners.map(|index| positions[index as usize]);
            corners.iter().for_each(|&index| face_normal_sums[index as usize] += (b - a).cross(c - a));
        }
        for (normal, sum) in normals.iter_mut().zip(face_normal_sums).filter(|(normal, _)| !is_unit(normal)) {
            *normal = sum.normalize_or(Vec3::Y);
        }
    }
}
