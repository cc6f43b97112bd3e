//! Materials in the layout of `shaders/ray_tracing/material.glsl`: a few factors, and downscaled textures.

use glam::{Affine2, UVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::bvh::UvMapping;
use crate::{
    math::{
        color::{LINEAR_FROM_SRGB_BYTE, encode_srgb},
        sampling::sample_hammersley,
    },
    scene::{AlphaMode, Material, MaterialLibrary, SceneInstance, TextureContent, TextureMap, TextureSlot, WrapMode},
};

/// The slots that ray tracing samples. The first that has a map is primary, and provides the UV mapping.
const SLOTS: [TextureSlot; 6] = [
    TextureSlot::Opacity,
    TextureSlot::BaseColor,
    TextureSlot::Emissive,
    TextureSlot::Transmission,
    TextureSlot::Metallic,
    TextureSlot::Roughness,
];
const LAYERS_PER_MATERIAL: usize = 3;
/// With the white default, these fit in the 2,048 array layers that OpenGL guarantees.
const MAX_TEXTURED_MATERIALS: usize = 680;
/// The budget for one layer of every textured material, in total.
const MAX_TEXELS: usize = 1 << 21;

pub struct RayTracingMaterials {
    pub factors: Vec<[Vec4; 6]>,
    /// The texture array in sRGB, with three layers per textured material: base colour and opacity; emission; metallic,
    /// roughness and transmission. The first three layers are white, for untextured materials.
    pub texels: Vec<[u8; 4]>,
    pub layer_size: UVec2,
    pub has_transparency: bool,
    pub has_translucency: bool,
}

struct MaterialSource<'a> {
    material: &'a Material,
    appearance: &'a MaterialLibrary,
    scale: f32,
    use_textures: bool,
}

fn iter_sources(objects: &[SceneInstance], use_textures: bool) -> impl Iterator<Item = MaterialSource<'_>> {
    objects.iter().flat_map(move |object| {
        let (appearance, scale) = (&*object.appearance, object.scale());
        appearance.materials.iter().map(move |material| MaterialSource { material, appearance, scale, use_textures })
    })
}

pub fn collect_uv_mappings(objects: &[SceneInstance]) -> Vec<UvMapping> {
    let uv_mapping = |source: MaterialSource| {
        source.find_primary_map().map_or((0, Affine2::IDENTITY), |map| (map.uv_set, map.uv_transform))
    };
    iter_sources(objects, true).map(uv_mapping).collect()
}

impl RayTracingMaterials {
    pub fn build(objects: &[SceneInstance], use_textures: bool) -> Self {
        let sources: Vec<_> = iter_sources(objects, use_textures).collect();
        let mut textured = Vec::new();
        let factors = sources.iter().map(|source| {
            let has_layers = source.find_primary_map().is_some() && textured.len() < MAX_TEXTURED_MATERIALS;
            textured.extend(has_layers.then_some(source));
            source.pack_factors(if has_layers { textured.len() } else { 0 })
        });
        let factors = factors.collect();
        let resolution = if textured.is_empty() { 1 } else { (MAX_TEXELS / textured.len()).isqrt().min(256) };
        let mut texels = vec![[255; 4]; (1 + textured.len()) * LAYERS_PER_MATERIAL * resolution * resolution];
        (texels.par_chunks_mut(LAYERS_PER_MATERIAL * resolution * resolution).skip(1).zip(textured))
            .for_each(|(layers, source)| source.bake_layers(layers, resolution));
        let any = |predicate: fn(&Material) -> bool| sources.iter().any(|source| predicate(source.material));
        Self {
            factors,
            texels,
            layer_size: UVec2::splat(resolution as u32),
            has_transparency: any(|material| material.alpha_mode != AlphaMode::Opaque || material.transmission > 0.0),
            has_translucency: any(|material| material.diffuse_transmission > 0.0),
        }
    }
}

impl MaterialSource<'_> {
    fn find_map(&self, slot: TextureSlot) -> Option<&TextureMap> {
        self.material.maps.get(&slot).filter(|_| self.use_textures && self.material.uses_slot(slot))
    }

    fn find_primary_map(&self) -> Option<&TextureMap> {
        SLOTS.into_iter().find_map(|slot| self.find_map(slot))
    }

    fn pack_factors(&self, texture_index: usize) -> [Vec4; 6] {
        let material = self.material;
        let (opacity, cutoff) = match material.alpha_mode {
            AlphaMode::Opaque => (1.0, 0.0),
            AlphaMode::Mask { cutoff } => (material.opacity, cutoff),
            // A negative cutoff identifies alpha blending.
            AlphaMode::Blend => (material.opacity, -1.0),
        };
        let wrap = self
            .find_primary_map()
            .map_or([WrapMode::Repeat; 2], |map| map.sampler.wrap)
            .map(|wrap| f32::from(wrap as u8));
        let is_volume = f32::from(material.thickness > 0.0);
        [
            material.base_color.extend(opacity),
            (material.emissive * material.emissive_strength).extend(cutoff),
            Vec4::new(material.metallic, material.roughness, material.transmission, material.finite_ior()),
            material.specular_color.extend(material.specular),
            (material.compute_absorption() / self.scale * is_volume).extend(is_volume),
            Vec4::new((texture_index * LAYERS_PER_MATERIAL) as f32, wrap[0], wrap[1], f32::from(material.unlit)),
        ]
    }

    fn bake_layers(&self, layers: &mut [[u8; 4]], resolution: usize) {
        let [opacity, base_color, emissive, transmission, metallic, roughness] =
            SLOTS.map(|slot| self.create_sampler(slot));
        for index in 0..resolution * resolution {
            let texel_origin = Vec2::new((index % resolution) as f32, (index / resolution) as f32);
            let uvs = [0, 1, 2, 3].map(|sample| (texel_origin + sample_hammersley(sample, 4)) / resolution as f32);
            let mean = |sampler: &dyn Fn(Vec2) -> Vec3| uvs.map(sampler).into_iter().sum::<Vec3>() / 4.0;
            let texels = [
                (mean(&base_color), mean(&opacity).x),
                (mean(&emissive), 1.0),
                (Vec3::new(mean(&metallic).x, mean(&roughness).x, mean(&transmission).x), 1.0),
            ];
            for (layer, (color, alpha)) in texels.into_iter().enumerate() {
                layers[layer * resolution * resolution + index] =
                    (color.map(encode_srgb).extend(alpha) * 255.0).round().as_u8vec4().into();
            }
        }
    }

    /// Returns a function that samples `slot` in the primary map's UV space. A map with another UV mapping is replaced
    /// by its mean.
    fn create_sampler(&self, slot: TextureSlot) -> impl Fn(Vec2) -> Vec3 {
        let uv_mapping = |map: &TextureMap| (map.uv_set, map.uv_transform);
        let map = self.find_map(slot);
        let mean = map.map_or(Vec3::ONE, |map| {
            (0..256).map(|index| self.fetch_texel(slot, map, sample_hammersley(index, 256))).sum::<Vec3>() / 256.0
        });
        let aligned_map = map.filter(|map| Some(uv_mapping(map)) == self.find_primary_map().map(uv_mapping));
        move |uv| aligned_map.map_or(mean, |map| self.fetch_texel(slot, map, uv))
    }

    fn fetch_texel(&self, slot: TextureSlot, map: &TextureMap, uv: Vec2) -> Vec3 {
        let image = &self.appearance.images[map.image];
        let size = UVec2::new(image.width, image.height);
        let pixel = (uv * size.as_vec2()).as_uvec2().min(size - 1);
        let bytes = image.pixel(pixel.x, pixel.y);
        if slot.content() == TextureContent::Color {
            return Vec3::from([0, 1, 2].map(|channel| f32::from(LINEAR_FROM_SRGB_BYTE[usize::from(bytes[channel])])))
                / 65535.0;
        }
        let [black, white] = map.range;
        Vec3::splat(black + (white - black) * f32::from(bytes[map.channel as usize]) / 255.0)
    }
}
