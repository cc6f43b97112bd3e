//! Converts the build items and the objects that they reference to parts, one per object and inherited filament.

use anyhow::Result;
use glam::DAffine3;
use rustc_hash::FxHashMap;

use super::{
    mesh_builder::{MaterialSource, ObjectMesh},
    slicer::{FilamentNumber, SlicerProject},
};
use crate::{
    import::{
        ImportContext, WarningKind,
        instancing::{MaterialVariants, PartDefinition},
        limits,
    },
    math::color::decode_srgb,
    scene::{Material, MaterialId},
};

/// The index of a model part, and the id of an object in it.
pub type ObjectKey = (usize, u32);

#[derive(Default)]
pub struct ThreeMfObject {
    pub name: String,
    pub filament: Option<FilamentNumber>,
    pub meshes: Vec<ObjectMesh>,
    pub components: Vec<ThreeMfComponent>,
}

pub struct ThreeMfComponent {
    pub object: ObjectKey,
    pub transform: DAffine3,
    /// `filament` and `name` override those of the referenced object.
    pub filament: Option<FilamentNumber>,
    pub name: Option<String>,
}

/// The components of `build` are the build items. Its part has index 0.
pub fn create_assemblies(
    build: &ThreeMfObject,
    objects: &FxHashMap<ObjectKey, ThreeMfObject>,
    project: &SlicerProject,
    context: &mut ImportContext,
) -> Result<Vec<PartDefinition>> {
    let (mut sources, mut part_indices) = (vec![(build, 1, build.name.as_str())], FxHashMap::default());
    let (mut filament_materials, mut variants) = (FxHashMap::default(), MaterialVariants::default());
    let (mut parts, mut placement_count) = (Vec::new(), 0);
    while let Some(&(object, inherited_filament, name)) = sources.get(parts.len()) {
        placement_count += object.meshes.len() + object.components.len();
        limits::NODES.check_count(placement_count)?;
        let mut part = PartDefinition { name: name.into(), ..PartDefinition::default() };
        for &ObjectMesh { material_source, origin, mesh } in &object.meshes {
            let material = match material_source {
                MaterialSource::Material(material) => material,
                MaterialSource::Filament(filament) => *filament_materials
                    .entry(filament.unwrap_or(inherited_filament))
                    .or_insert_with_key(|&filament| create_filament_material(filament, project, context)),
            };
            part.meshes.push((origin, variants.apply_material(mesh, material, &mut context.scene)?));
        }
        for component in &object.components {
            let Some(child) = objects.get(&component.object) else {
                context.add_warning(
                    WarningKind::MissingResource,
                    "Components that reference objects missing from the file were skipped.",
                );
                continue;
            };
            let filament = component.filament.or(child.filament).unwrap_or(inherited_filament);
            let index = *part_indices.entry((component.object, filament)).or_insert_with(|| {
                sources.push((child, filament, component.name.as_deref().unwrap_or(&child.name)));
                sources.len() - 1
            });
            part.children.push((index, component.transform));
        }
        parts.push(part);
    }
    Ok(parts)
}

fn create_filament_material(
    filament: FilamentNumber,
    project: &SlicerProject,
    context: &mut ImportContext,
) -> MaterialId {
    let base_color = match project.filament_colors.get(usize::from(filament) - 1).copied().flatten() {
        Some(color) => color.truncate().map(decode_srgb),
        None if filament == 1 => return context.ensure_default_material(),
        None => {
            context
                .add_note(WarningKind::MissingResource, format!("The file defines no colour for filament {filament}."));
            Material::default().base_color
        }
    };
    context.add_material(Material { name: format!("Filament {filament}"), base_color, ..Material::default() })
}
