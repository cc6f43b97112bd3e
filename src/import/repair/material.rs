//! Repairs materials, and adapts them to the meshes that use them.

use std::hash::Hash;

use glam::{Affine2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    import::{ImportContext, WarningKind, warnings::describe_material},
    scene::{AlphaMode, IdVec, MAX_UV_SETS, Material, Mesh, Scene, TextureSlot},
};

pub fn repair_materials(context: &mut ImportContext) {
    let material_count = context.materials.len();
    if context.scene.meshes.iter().any(|mesh| mesh.material.index() >= material_count) {
        context.add_warning(WarningKind::CorruptData, "Some meshes have an out-of-range material index.");
        let default_material = context.ensure_default_material();
        context
            .scene
            .meshes
            .iter_mut()
            .filter(|mesh| mesh.material.index() >= material_count)
            .for_each(|mesh| mesh.material = default_material);
    }
    context
        .scene
        .variants
        .iter_mut()
        .for_each(|variant| variant.material_assignments.retain(|(_, material)| material.index() < material_count));
    context.materials.iter_mut().for_each(clamp_parameters);

    let ImportContext { scene, materials, warnings, .. } = context;
    let mut required_uv_set_count = 0;
    for map in materials.iter().flat_map(|material| material.maps.values()) {
        required_uv_set_count = required_uv_set_count.max(map.uv_set.min(MAX_UV_SETS) + 1);
    }
    specialize_materials(
        scene,
        materials,
        |mesh| mesh.uv_sets.len().min(required_uv_set_count),
        |material, uv_set_count| {
            if material.maps.values().all(|map| map.uv_set < uv_set_count) {
                return;
            }
            let consequence = if uv_set_count == 0 { "the maps were removed" } else { "the first set is used" };
            warnings.add_warning(
                WarningKind::MissingResource,
                format!(
                    "A mesh lacks the texture coordinates for maps of {}; {consequence}.",
                    describe_material(material)
                ),
            );
            material.maps.values_mut().filter(|map| map.uv_set >= uv_set_count).for_each(|map| map.uv_set = 0);
            if uv_set_count == 0 {
                TextureSlot::ALL.into_iter().for_each(|slot| remove_map(material, slot));
            }
        },
    );
}

fn clamp_parameters(material: &mut Material) {
    const MAX_HALF_FLOAT: f32 = 65_504.0;
    let defaults = Material::default();
    macro_rules! clamp_fields {
        ($min:expr, $max:expr; $($field:ident),+) => {$(
            let value = material.$field;
            material.$field = if value.is_finite() { value.clamp($min, $max) } else { defaults.$field };
        )+};
    }
    clamp_fields!(Vec3::ZERO, Vec3::ONE; base_color, sheen_color, attenuation_color, diffuse_transmission_color);
    clamp_fields!(Vec3::ZERO, Vec3::splat(MAX_HALF_FLOAT); emissive, specular_color);
    clamp_fields!(0.0, 1.0; opacity, metallic, roughness, occlusion_strength, specular, clearcoat, clearcoat_roughness);
    clamp_fields!(0.0, 1.0; sheen_roughness, transmission, iridescence, anisotropy_strength, diffuse_transmission);
    clamp_fields!(0.0, MAX_HALF_FLOAT; emissive_strength, dispersion, iridescence_thickness_minimum, iridescence_thickness_maximum);
    clamp_fields!(-MAX_HALF_FLOAT, MAX_HALF_FLOAT; normal_scale, clearcoat_normal_scale, anisotropy_rotation);
    clamp_fields!(0.0, f32::MAX; thickness);
    clamp_fields!(1.0, MAX_HALF_FLOAT; iridescence_ior);
    // KHR_materials_ior allows 0, for the conversion from specular-glossiness.
    clamp_fields!(0.0, MAX_HALF_FLOAT; ior);
    material.attenuation_distance.take_if(|distance| !(distance.is_finite() && *distance > 0.0));
    if let AlphaMode::Mask { cutoff } = &mut material.alpha_mode
        && !cutoff.is_finite()
    {
        *cutoff = 0.5;
    }
    for map in material.maps.values_mut() {
        if !(map.uv_transform.is_finite() && map.range.iter().all(|end| end.is_finite())) {
            (map.uv_transform, map.range) = (Affine2::IDENTITY, [0.0, 1.0]);
        }
    }
}

/// Also resets a factor that only scaled the map, which alone would make the surface emissive, metallic or black.
pub fn remove_map(material: &mut Material, slot: TextureSlot) {
    if material.maps.remove(&slot).is_none() {
        return;
    }
    let defaults = Material::default();
    match slot {
        TextureSlot::BaseColor if material.base_color == Vec3::ZERO => material.base_color = defaults.base_color,
        TextureSlot::Emissive => material.emissive = defaults.emissive,
        TextureSlot::Metallic if material.metallic == 1.0 => material.metallic = defaults.metallic,
        TextureSlot::Roughness if material.roughness == 1.0 => material.roughness = defaults.roughness,
        _ => {}
    }
}

/// Applies `edit` to each material for each key of the meshes that use it. A material is copied only if results differ.
pub fn specialize_materials<Key: Copy + Eq + Hash>(
    scene: &mut Scene,
    materials: &mut IdVec<Material>,
    get_key: impl Fn(&Mesh) -> Key,
    mut edit: impl FnMut(&mut Material, Key),
) {
    let keys: Vec<_> = scene.meshes.iter().map(get_key).collect();
    let assignments = scene.meshes.iter_mut().map(|mesh| &mut mesh.material).zip(keys.iter().copied());
    let material_assignments = scene.variants.iter_mut().flat_map(|variant| &mut variant.material_assignments);
    let originals = materials.clone();
    let (mut specialized_ids, mut edited_ids) = (FxHashMap::default(), FxHashSet::default());
    for (id, key) in assignments.chain(material_assignments.map(|(mesh, material)| (material, keys[mesh.index()]))) {
        *id = *specialized_ids.entry((*id, key)).or_insert_with(|| {
            let mut material = originals[*id].clone();
            edit(&mut material, key);
            if !edited_ids.insert(*id) && material != materials[*id] {
                return materials.push(material);
            }
            materials[*id] = material;
            *id
        });
    }
}
