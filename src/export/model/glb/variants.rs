//! `KHR_materials_variants`. A primitive lists only the variants that change its material.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::{
    export::model::mesh_instance::ExportMeshInstance,
    scene::{MaterialId, MeshId, Scene},
};

pub const VARIANTS_EXTENSION: &str = "KHR_materials_variants";

#[derive(Default)]
pub struct VariantTable {
    pub items: Vec<Value>,
    /// By name and by occurrence of that name in its scene, so that objects share variants of the same name.
    indices_by_name: FxHashMap<(String, usize), usize>,
    /// The output indices of the current scene's variants.
    scene_indices: Vec<usize>,
    /// For each mesh of the current scene, its material by output variant index.
    material_overrides: FxHashMap<MeshId, BTreeMap<usize, MaterialId>>,
}

impl VariantTable {
    /// Makes `scene` the one that [`Self::find_mappings`] refers to.
    pub fn begin_scene(&mut self, scene: &Scene) {
        (self.scene_indices, self.material_overrides) = Default::default();
        let mut name_counts = FxHashMap::default();
        for variant in &scene.variants {
            let occurrence = *name_counts.entry(&variant.name).and_modify(|count| *count += 1).or_default();
            let index = *self.indices_by_name.entry((variant.name.clone(), occurrence)).or_insert_with(|| {
                self.items.push(json!({ "name": variant.name }));
                self.items.len() - 1
            });
            self.scene_indices.push(index);
            for &(mesh, material) in &variant.material_assignments {
                self.material_overrides.entry(mesh).or_default().insert(index, material);
            }
        }
    }

    /// Returns each material that a variant substitutes for `instance.material_id`, with the indices of those variants.
    pub fn find_mappings(&self, instance: &ExportMeshInstance) -> BTreeMap<MaterialId, Vec<usize>> {
        let mut mappings = BTreeMap::<_, Vec<_>>::new();
        let Some(overrides) = self.material_overrides.get(&instance.mesh_id) else { return mappings };
        overrides.iter().for_each(|(&variant, &material)| mappings.entry(material).or_default().push(variant));
        // The selected variant's material is written as the default, so the other variants must restore the mesh's own.
        if instance.material_id != instance.mesh.material {
            let unchanged = self.scene_indices.iter().filter(|variant| !overrides.contains_key(variant));
            unchanged.for_each(|&variant| mappings.entry(instance.mesh.material).or_default().push(variant));
        }
        mappings.remove(&instance.material_id);
        mappings
    }
}
