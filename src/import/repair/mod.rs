//! Restores the invariants of [`Scene`] after a reader has loaded a possibly corrupt file.

mod animation;
mod hierarchy;
mod material;
mod mesh;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
pub use material::{remove_map, specialize_materials};
use rayon::prelude::*;

use super::{ImportContext, WarningKind, limits};
use crate::scene::{Id, IdVec, NodeMesh, Scene};

pub fn repair_scene(context: &mut ImportContext) -> Result<()> {
    let scene = &context.scene;
    limits::NODES.check_count(scene.nodes.len())?;
    limits::INSTANCES.check_count(scene.instances.len())?;
    limits::VERTICES.check_count(scene.meshes.iter().map(|mesh| mesh.shape.positions.len()).sum::<usize>())?;
    limits::PRIMITIVES.check_count(scene.meshes.iter().map(|mesh| mesh.primitive_count()).sum::<usize>())?;

    let messages: Vec<_> = context.scene.meshes.par_iter_mut().flat_map_iter(mesh::repair_mesh).collect();
    messages.iter().for_each(|&message| context.add_warning(WarningKind::CorruptData, message));
    hierarchy::repair_hierarchy(&mut context.scene, &mut context.warnings)?;
    remove_unused_meshes(&mut context.scene);
    let scene = &mut context.scene;
    let cause = if messages.is_empty() { "no triangles, lines or points were found" } else { "every face is invalid" };
    ensure!(!scene.instances.is_empty() || scene.molecule.is_some(), "there is nothing to show: {cause}");
    let primitive_counts = scene.instances.iter().map(|instance| scene.meshes[instance.mesh].primitive_count() as u64);
    limits::INSTANCED_PRIMITIVES.check_count(primitive_counts.sum::<u64>())?;
    animation::repair_animation(scene, &mut context.warnings);
    material::repair_materials(context);
    Ok(())
}

fn remove_unused_meshes(scene: &mut Scene) {
    let Scene { meshes, instances, hidden, variants, .. } = scene;
    let has_indices =
        |instance: &NodeMesh| meshes.get(instance.mesh.index()).is_some_and(|mesh| !mesh.indices.is_empty());
    retain_and_remap(instances, |_, instance| has_indices(instance));
    hidden.instances.retain(has_indices);
    let mut is_used = vec![false; meshes.len()];
    instances.iter().chain(&hidden.instances).for_each(|instance| is_used[instance.mesh.index()] = true);
    let new_ids = retain_and_remap(meshes, |index, _| is_used[index]);
    let remap_id = |id: &mut Id<_>| new_ids.get(id.index()).copied().flatten().map(|new| *id = new).is_some();
    instances.iter_mut().chain(&mut hidden.instances).for_each(|instance| _ = remap_id(&mut instance.mesh));
    variants.iter_mut().for_each(|variant| variant.material_assignments.retain_mut(|(mesh, _)| remap_id(mesh)));
}

/// Returns the new ID of each item, or `None` if it was removed.
fn retain_and_remap<T>(list: &mut IdVec<T>, mut should_keep: impl FnMut(usize, &T) -> bool) -> Vec<Option<Id<T>>> {
    let items = Vec::from(std::mem::take(list)).into_iter().enumerate();
    items.map(|(index, item)| should_keep(index, &item).then(|| list.push(item))).collect()
}
