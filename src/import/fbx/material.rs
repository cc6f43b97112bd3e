//! Converts FBX Phong and Lambert materials, and the PBR materials of Blender, Maya and 3ds Max.

use glam::Vec3;
use rustc_hash::FxHashMap;
use ufbx::{MaterialMap, ShaderType};

use super::{
    conversions::{find_scalar_property, to_vec4},
    mesh::iter_uv_sets,
    texture::{FbxTextureCache, find_file_texture},
};
use crate::{
    import::{ImportContext, conventions::replace_factor_with_map, phong::PhongMaterial},
    scene::{AlphaMode, Material, MaterialId, TextureSlot},
};

pub struct FbxMaterialCache<'a> {
    textures: FbxTextureCache<'a>,
    /// Keyed by ufbx's material id and by the mesh's UV set index for each texture.
    material_ids: FxHashMap<(u32, Vec<usize>), MaterialId>,
}

impl<'a> FbxMaterialCache<'a> {
    pub fn new(file: &'a ufbx::Scene) -> Self {
        Self { textures: FbxTextureCache::new(file), material_ids: FxHashMap::default() }
    }

    pub fn get_or_convert(
        &mut self,
        source: Option<&ufbx::Material>,
        mesh: &ufbx::Mesh,
        context: &mut ImportContext,
    ) -> MaterialId {
        let Some(source) = source else { return context.ensure_default_material() };
        let textured_slots = find_textured_slots(source);
        let uv_set = |texture: &ufbx::Texture| iter_uv_sets(mesh).position(|set| *set.name == *texture.uv_set);
        let uv_set_indices: Vec<_> = textured_slots.iter().map(|(_, texture)| uv_set(texture).unwrap_or(0)).collect();
        *self.material_ids.entry((source.element.typed_id, uv_set_indices)).or_insert_with_key(|(_, uv_set_indices)| {
            let mut material =
                if is_pbr_material(source) { convert_pbr_material(source) } else { convert_phong_material(source) };
            for (&(slot, texture), &uv_set) in textured_slots.iter().zip(uv_set_indices) {
                let mut map = self.textures.convert_texture_map(texture, slot, context);
                map.uv_set = uv_set;
                if slot == TextureSlot::Roughness && has_glossiness_map(source) {
                    map.range = [1.0, 0.0];
                }
                replace_factor_with_map(&mut material, slot, map);
            }
            context.add_material(material)
        })
    }
}

fn is_pbr_material(source: &ufbx::Material) -> bool {
    !matches!(source.shader_type, ShaderType::Unknown | ShaderType::FbxLambert | ShaderType::FbxPhong)
}

/// Whether the texture in the roughness slot stores glossiness, which is 1 - roughness.
fn has_glossiness_map(source: &ufbx::Material) -> bool {
    !is_pbr_material(source) || source.features.roughness_as_glossiness.enabled
}

fn get_scalar(map: &MaterialMap) -> Option<f32> {
    map.has_value.then_some(map.value_vec4.x as f32)
}

fn get_color(map: &MaterialMap) -> Option<Vec3> {
    (map.has_value && map.value_components >= 3).then(|| to_vec4(map.value_vec4).truncate())
}

fn get_scaled_color(tint: &MaterialMap, factor: &MaterialMap) -> Option<Vec3> {
    Some(get_color(tint)? * get_scalar(factor).unwrap_or(1.0))
}

/// A texture that is connected to `factor` replaces its value.
fn get_strength(factor: &MaterialMap) -> f32 {
    get_scalar(factor).filter(|_| factor.texture.is_none()).unwrap_or(1.0)
}

fn convert_phong_material(source: &ufbx::Material) -> Material {
    let maps = &source.fbx;
    let is_lambert = source.shader_type == ShaderType::FbxLambert;
    let phong = PhongMaterial {
        diffuse: get_scaled_color(&maps.diffuse_color, &maps.diffuse_factor),
        specular: if is_lambert {
            Some(Vec3::ZERO)
        } else {
            get_scaled_color(&maps.specular_color, &maps.specular_factor)
        },
        shininess: get_scalar(&maps.specular_exponent),
        emissive: get_color(&maps.emission_color).unwrap_or_default(),
        opacity: Some(compute_phong_opacity(source)),
    };
    Material { emissive_strength: get_strength(&maps.emission_factor), ..phong.into_material(&*source.element.name) }
}

/// Transparency is `TransparencyFactor` × `TransparentColor`. Maya varies the colour, 3ds Max and Blender vary the
/// factor, and other exporters write 1 for both on opaque materials. The result is 0 only if `Opacity` is also 0.
fn compute_phong_opacity(source: &ufbx::Material) -> f32 {
    let factor = get_scalar(&source.fbx.transparency_factor).unwrap_or(0.0);
    let tint = get_color(&source.fbx.transparency_color).map_or(0.0, |tint| tint.element_sum() / 3.0);
    let transparency = if tint == 0.0 && factor < 1.0 { factor } else { factor * tint };
    match find_scalar_property(&source.element, "Opacity").map(|opacity| opacity as f32) {
        _ if 0.0 < transparency && transparency < 1.0 => 1.0 - transparency,
        Some(opacity) if opacity > 0.0 || transparency >= 1.0 => opacity.min(1.0),
        _ => 1.0,
    }
}

fn convert_pbr_material(source: &ufbx::Material) -> Material {
    let (maps, defaults) = (&source.pbr, Material::default());
    // Arnold stores opacity as a colour. Blender stores it in the Phong fields, in a way that varies between versions.
    let opacity = match source.shader_type {
        ShaderType::BlenderPhong => compute_phong_opacity(source),
        _ => get_color(&maps.opacity)
            .map(|opacity| opacity.element_sum() / 3.0)
            .or(get_scalar(&maps.opacity))
            .unwrap_or(1.0),
    };
    let transmission = get_scalar(&maps.transmission_factor).unwrap_or(0.0);
    // A transmissive material often has no base colour, because transmission replaces the base layer.
    let base_color = get_scaled_color(&maps.base_color, &maps.base_factor).unwrap_or(defaults.base_color);
    let transmission_color = get_color(&maps.transmission_color).unwrap_or(Vec3::ONE);
    Material {
        name: source.element.name.to_string(),
        base_color: base_color.lerp(transmission_color, transmission),
        opacity,
        alpha_mode: if opacity < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque },
        metallic: get_scalar(&maps.metalness).unwrap_or(0.0),
        roughness: get_scalar(&maps.roughness)
            .or(get_scalar(&maps.glossiness).map(|gloss| 1.0 - gloss))
            .unwrap_or(defaults.roughness),
        emissive: get_color(&maps.emission_color).unwrap_or_default(),
        emissive_strength: get_strength(&maps.emission_factor),
        ior: get_scalar(&maps.specular_ior).filter(|&ior| ior >= 1.0).unwrap_or(defaults.ior),
        specular: get_scalar(&maps.specular_factor).unwrap_or(1.0),
        transmission,
        clearcoat: get_scalar(&maps.coat_factor).unwrap_or(0.0),
        clearcoat_roughness: get_scalar(&maps.coat_roughness).unwrap_or(0.0),
        sheen_color: get_scaled_color(&maps.sheen_color, &maps.sheen_factor).unwrap_or_default(),
        sheen_roughness: get_scalar(&maps.sheen_roughness).unwrap_or(0.0),
        ..defaults
    }
}

fn find_textured_slots(source: &ufbx::Material) -> Vec<(TextureSlot, &ufbx::Texture)> {
    let (phong, pbr) = (&source.fbx, &source.pbr);
    // The first map with a texture is used. Exporters also write the Phong maps as a fallback for other importers.
    let candidates: [(TextureSlot, &[&MaterialMap]); 10] = [
        (TextureSlot::BaseColor, &[&pbr.base_color, &phong.diffuse_color]),
        (TextureSlot::Opacity, &[&pbr.opacity, &phong.transparency_color, &phong.transparency_factor]),
        (TextureSlot::Normal, &[&pbr.normal_map, &phong.normal_map, &phong.bump]),
        (TextureSlot::Roughness, &[&pbr.roughness, &pbr.glossiness]),
        (TextureSlot::Metallic, &[&pbr.metalness]),
        (TextureSlot::Occlusion, &[&pbr.ambient_occlusion]),
        (TextureSlot::Emissive, &[&pbr.emission_color, &phong.emission_color]),
        (TextureSlot::SpecularColor, &[&pbr.specular_color]),
        (TextureSlot::Clearcoat, &[&pbr.coat_factor]),
        (TextureSlot::ClearcoatRoughness, &[&pbr.coat_roughness]),
    ];
    let textured_slots = candidates.into_iter().filter_map(|(slot, maps)| {
        let enabled = maps.iter().filter(|map| map.texture_enabled);
        Some((slot, enabled.filter_map(|map| find_file_texture(map.texture.as_deref()?)).next()?))
    });
    textured_slots.collect()
}
