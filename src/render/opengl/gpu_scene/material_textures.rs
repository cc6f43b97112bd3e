//! The texture lookups of a material, and the shader macros that perform them.

use std::{
    fmt::Write,
    hash::{Hash, Hasher},
};

use anyhow::{Context, Result};
use glam::{Affine2, Mat3, Vec4};

use super::{
    packing::Packing,
    textures::{SharedTextureLayer, TextureCache, TextureRequest},
};
use crate::{
    gl::{Sampler, Texture},
    render::opengl::{bindings::MAX_TAPS, shaders::Defines},
    scene::{self, Material, MaterialLibrary, TextureContent, TextureMap, TextureSlot},
};

/// The lookups that a material needs. Slots that are packed in one image share a lookup.
#[derive(Default)]
pub struct TapPlan<'a> {
    taps: Vec<(&'a TextureMap, Packing)>,
    /// For each slot that has a map, the index of its tap.
    slots: Vec<(TextureSlot, &'a TextureMap, usize)>,
}

/// A texture unit's contents.
#[derive(Clone)]
pub struct TextureBinding {
    pub array: Texture,
    pub sampler: Sampler,
    key: (u32, scene::TextureSampler),
}

pub struct MaterialTextures {
    /// Empty for a material without textures.
    pub build_defines: Defines,
    pub bindings: Vec<TextureBinding>,
    /// For each tap, the two rows of its UV transform. The last component of the first is its layer.
    pub tap_rows: [[Vec4; 2]; MAX_TAPS as usize],
    pub layers: Vec<SharedTextureLayer>,
}

impl<'a> TapPlan<'a> {
    pub fn new(material: &'a Material) -> Self {
        let mut plan = Self::default();
        let lookup_key = |map: &TextureMap| (map.image, map.uv_set, map.uv_transform, map.sampler);
        let maps = TextureSlot::ALL.into_iter().filter_map(|slot| Some((slot, material.maps.get(&slot)?)));
        for (slot, map) in maps.filter(|&(slot, _)| material.uses_slot(slot)) {
            let packing = Packing::for_map(slot, map);
            let shared = plan.taps.iter().enumerate().find_map(|(index, &(other, other_packing))| {
                Some((index, other_packing.merge(packing).filter(|_| lookup_key(other) == lookup_key(map))?))
            });
            match shared {
                Some((index, merged)) => plan.taps[index].1 = merged,
                None => plan.taps.push((map, packing)),
            }
            plan.slots.push((slot, map, shared.map_or(plan.taps.len() - 1, |(index, _)| index)));
        }
        plan.taps.truncate(MAX_TAPS as usize);
        plan
    }

    pub fn iter_requests(&self, appearance: &MaterialLibrary) -> impl Iterator<Item = TextureRequest> {
        self.taps.iter().map(|(map, packing)| (appearance.images[map.image].clone(), *packing))
    }

    /// The textures must be resident. A map that would need more than [`TextureCache::max_binding_count`] units is left out.
    pub fn resolve(&self, appearance: &MaterialLibrary, cache: &TextureCache) -> Result<MaterialTextures> {
        let (mut bindings, mut layers) = (Vec::<TextureBinding>::new(), Vec::new());
        let (mut tap_rows, mut lookups, mut is_bound) =
            ([[Vec4::ZERO; 2]; MAX_TAPS as usize], String::new(), Vec::new());
        for (index, &(map, packing)) in self.taps.iter().enumerate() {
            let layer = cache.get(&appearance.images[map.image], packing).context("a texture is not resident")?;
            let key = (layer.array.name(), map.sampler);
            let unit = bindings.iter().position(|binding| binding.key == key).unwrap_or(bindings.len());
            if *is_bound.push_mut(unit < cache.max_binding_count()) {
                if unit == bindings.len() {
                    bindings.push(TextureBinding {
                        array: layer.array.clone(),
                        sampler: cache.sampler(map.sampler)?,
                        key,
                    });
                }
                tap_rows[index] = [0, 1].map(|row| Mat3::from(map.uv_transform).row(row).extend(layer.layer as f32));
                write!(lookups, "taps[{index}] = sample_map(maps[{unit}], {index}, {});", format_uv(index, map))?;
                layers.push(layer);
            }
        }
        let is_sampled = |tap: usize| is_bound.get(tap) == Some(&true);
        for (slot, ..) in self.slots.iter().filter(|(.., tap)| !is_sampled(*tap)) {
            log::warn!("A material has too many textures, so its {} map is not drawn", slot.label().to_lowercase());
        }
        let defines =
            if self.taps.is_empty() { Defines::NONE } else { self.build_defines(&lookups, bindings.len(), is_sampled) };
        Ok(MaterialTextures { build_defines: defines, bindings, tap_rows, layers })
    }

    pub fn build_untextured_defines() -> Defines {
        Self::default().build_defines("", 0, |_| false)
    }

    fn build_defines(&self, lookups: &str, binding_count: usize, is_sampled: impl Fn(usize) -> bool) -> Defines {
        let (mut defines, mut tangent_uv) = (Defines::NONE, None);
        for slot in TextureSlot::ALL {
            let entry = self.slots.iter().find(|&&(other, _, tap)| other == slot && is_sampled(tap));
            let lookup = entry.map(|&(_, map, tap)| (tap, map, self.taps[tap].1));
            let name = format!("{}_MAP", slot.key().to_uppercase());
            defines = defines.with(&name, format_slot_value(slot, lookup));
            if slot.content() == TextureContent::Direction {
                defines = defines.with(&format!("HAS_{name}"), lookup.is_some());
                tangent_uv = tangent_uv.or(lookup.map(|(tap, map, _)| format_uv(tap, map)));
            }
        }
        let transformed = self.taps.iter().enumerate().filter(|(_, (map, _))| map.uv_transform != Affine2::IDENTITY);
        let transforms: Vec<_> =
            transformed.map(|(tap, (map, _))| format!("transform_uv({tap}, vertex.uv{});", map.uv_set)).collect();
        if !transforms.is_empty() {
            defines = defines.with("TRANSFORM_UVS", transforms.concat());
        }
        (defines.with("TAP_COUNT", self.taps.len()).with("MAP_COUNT", binding_count).with("READ_TAPS", lookups))
            .with("TANGENT_UV", tangent_uv.as_deref().unwrap_or("vertex.uv0"))
    }
}

impl PartialEq for TextureBinding {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for TextureBinding {}

impl Hash for TextureBinding {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key.hash(hasher);
    }
}

fn format_uv(tap: usize, map: &TextureMap) -> String {
    let uv = format!("vertex.uv{}", map.uv_set);
    if map.uv_transform == Affine2::IDENTITY { uv } else { format!("transformed_uvs[{tap}]") }
}

fn format_slot_value(slot: TextureSlot, lookup: Option<(usize, &TextureMap, Packing)>) -> String {
    match (slot.content(), lookup) {
        (TextureContent::Color, None) => "vec3(1.0)".to_owned(),
        (TextureContent::Direction, None) => "vec3(0.0, 0.0, 1.0)".to_owned(),
        (TextureContent::Scalar(_), None) => "1.0".to_owned(),
        (TextureContent::Color, Some((tap, ..))) => format!("taps[{tap}].rgb"),
        (TextureContent::Direction, Some((tap, map, packing))) => {
            let direction = match packing {
                Packing::Normal => format!("reconstruct_z(taps[{tap}].rg * 2.0 - 1.0)"),
                _ => format!("(taps[{tap}].rgb * 2.0 - 1.0)"),
            };
            format!("({direction} * vec3(1, {}, 1))", if map.flip_green { -1 } else { 1 })
        }
        (TextureContent::Scalar(_), Some((tap, TextureMap { range: [black, white], channel, .. }, packing))) => {
            format!("mix({black:?}, {white:?}, taps[{tap}][{}])", packing.find_component_index(*channel))
        }
    }
}
