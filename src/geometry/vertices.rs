//! Selects, duplicates and reindexes vertices with all their attributes.

use std::collections::BTreeMap;

use crate::scene::{Mesh, MeshShape, MorphTarget};

/// Returns a copy of `mesh` with only the vertices at `sources`, and with `indices` as its index buffer.
pub fn select_vertices(mesh: &Mesh, sources: &[u32], indices: Vec<u32>) -> Mesh {
    let select_shape = |shape: &MeshShape| MeshShape {
        positions: select_attribute(&shape.positions, sources),
        normals: select_attribute(&shape.normals, sources),
        tangents: select_attribute(&shape.tangents, sources),
    };
    let select_target = |target: &MorphTarget| MorphTarget { offsets: select_shape(&target.offsets) };
    Mesh {
        name: mesh.name.clone(),
        shape: select_shape(&mesh.shape),
        uv_sets: mesh.uv_sets.iter().map(|uvs| select_attribute(uvs, sources)).collect(),
        colors: select_attribute(&mesh.colors, sources),
        indices,
        influence_sets: mesh.influence_sets.iter().map(|influences| select_attribute(influences, sources)).collect(),
        morph_targets: mesh.morph_targets.iter().map(select_target).collect(),
        extras: mesh.extras.clone(),
        primitive_extras: mesh.primitive_extras.clone(),
        ..*mesh
    }
}

/// Appends a copy of each vertex at `sources`.
pub(super) fn duplicate_vertices(mesh: &mut Mesh, sources: &[u32]) {
    let targets = mesh.morph_targets.iter_mut().map(|target| &mut target.offsets);
    for shape in targets.chain([&mut mesh.shape]) {
        duplicate_attribute(&mut shape.positions, sources);
        duplicate_attribute(&mut shape.normals, sources);
        duplicate_attribute(&mut shape.tangents, sources);
    }
    mesh.uv_sets.iter_mut().for_each(|uvs| duplicate_attribute(uvs, sources));
    duplicate_attribute(&mut mesh.colors, sources);
    mesh.influence_sets.iter_mut().for_each(|influences| duplicate_attribute(influences, sources));
}

/// Returns one mesh for each distinct key. `keys` has one entry per primitive.
pub fn split_mesh<Key: Copy + Ord>(mesh: Mesh, keys: &[Key]) -> Vec<(Key, Mesh)> {
    if let Some(&first) = keys.first().filter(|&first| keys.iter().all(|key| key == first)) {
        return vec![(first, mesh)];
    }
    let mut indices_by_key = BTreeMap::<Key, Vec<u32>>::new();
    for (primitive, &key) in mesh.indices.chunks(mesh.topology.vertices_per_primitive()).zip(keys) {
        indices_by_key.entry(key).or_default().extend(primitive);
    }
    let mut remap = vec![0; mesh.shape.positions.len()];
    let build_mesh = |(key, mut indices): (Key, Vec<u32>)| {
        let sources = compact_indices(&mut indices, &mut remap);
        (key, select_vertices(&mesh, &sources, indices))
    };
    indices_by_key.into_iter().map(build_mesh).collect()
}

/// Renumbers the referenced vertices in order of first use, and returns their original indices.
///
/// `remap` is scratch space with one entry per vertex. It need not be cleared: stale entries fail the check against `sources`.
pub fn compact_indices(indices: &mut [u32], remap: &mut [u32]) -> Vec<u32> {
    let mut sources = Vec::new();
    for index in indices {
        let new_index = &mut remap[*index as usize];
        if sources.get(*new_index as usize) != Some(index) {
            *new_index = sources.len() as u32;
            sources.push(*index);
        }
        *index = *new_index;
    }
    sources
}

fn select_attribute<T: Copy>(attribute: &[T], sources: &[u32]) -> Vec<T> {
    if attribute.is_empty() { Vec::new() } else { sources.iter().map(|&vertex| attribute[vertex as usize]).collect() }
}

fn duplicate_attribute<T: Copy>(attribute: &mut Vec<T>, sources: &[u32]) {
    let copies = select_attribute(attribute, sources);
    attribute.reserve_exact(copies.len());
    attribute.extend(copies);
}
