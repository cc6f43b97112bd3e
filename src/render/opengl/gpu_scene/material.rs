//! One material on the GPU: its record in the material buffer, and the shader variant that evaluates only what it uses.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};

use super::material_textures::{TapPlan, TextureBinding};
use crate::{
    render::opengl::{bindings::MAX_TAPS, shaders::Defines},
    scene::{AlphaMode, Material, TextureSlot},
};

/// The threshold of `is_solid` in `shaders/mesh/mesh.frag`.
const MIN_OPAQUE_OPACITY: f32 = 0.996;

/// A `MaterialRecord` of `shaders/material/record.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MaterialRecord {
    base_color: Vec3,
    opacity: f32,
    emissive: Vec3,
    alpha_cutoff: f32,
    specular_color: Vec3,
    specular: f32,
    sheen_color: Vec3,
    sheen_roughness: f32,
    absorption: Vec3,
    thickness: f32,
    diffuse_transmission_color: Vec3,
    diffuse_transmission: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    ior: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal_scale: f32,
    transmission: f32,
    dispersion: f32,
    iridescence: f32,
    iridescence_ior: f32,
    iridescence_thickness: Vec2,
    anisotropy_rotation: Vec2,
    anisotropy: f32,
    factor_padding: Vec3,
    tap_rows: [[Vec4; 2]; MAX_TAPS as usize],
    padding: [Vec4; 5],
}

// Any record can then be bound as a uniform block.
const _: () = assert!(size_of::<MaterialRecord>().is_multiple_of(256));

impl MaterialRecord {
    pub fn new(material: &Material, tap_rows: [[Vec4; 2]; MAX_TAPS as usize]) -> Self {
        Self {
            base_color: material.base_color,
            opacity: material.opacity,
            emissive: material.emissive * material.emissive_strength,
            alpha_cutoff: if let AlphaMode::Mask { cutoff } = material.alpha_mode { cutoff } else { 0.0 },
            specular_color: material.specular_color,
            specular: material.specular,
            sheen_color: material.sheen_color,
            sheen_roughness: material.sheen_roughness,
            absorption: material.compute_absorption(),
            thickness: material.thickness,
            diffuse_transmission_color: material.diffuse_transmission_color,
            diffuse_transmission: material.diffuse_transmission,
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            ior: material.finite_ior(),
            clearcoat: material.clearcoat,
            clearcoat_roughness: material.clearcoat_roughness,
            clearcoat_normal_scale: material.clearcoat_normal_scale,
            transmission: material.transmission,
            dispersion: material.dispersion,
            iridescence: material.iridescence,
            iridescence_ior: material.iridescence_ior,
            iridescence_thickness: Vec2::new(
                material.iridescence_thickness_minimum,
                material.iridescence_thickness_maximum,
            ),
            anisotropy_rotation: Vec2::from_angle(material.anisotropy_rotation),
            anisotropy: material.anisotropy_strength,
            tap_rows,
            ..Self::zeroed()
        }
    }
}

/// Everything about a material that its shader is compiled for.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct MaterialVariantKey {
    is_unlit: bool,
    is_masked: bool,
    is_blended: bool,
    pub is_transmissive: bool,
    has_clearcoat: bool,
    has_sheen: bool,
    has_iridescence: bool,
    has_anisotropy: bool,
    has_diffuse_transmission: bool,
    has_dispersion: bool,
    /// Empty without textures.
    texture_defines: Defines,
}

impl MaterialVariantKey {
    pub fn build_defines(&self) -> Defines {
        let has_textures = self.texture_defines != Defines::NONE;
        (if has_textures { self.texture_defines.clone() } else { TapPlan::build_untextured_defines() })
            .with("IS_UNLIT", self.is_unlit)
            .with_switch("IS_MASKED", self.is_masked)
            .with("IS_BLENDED", self.is_blended)
            .with("HAS_CLEARCOAT", self.has_clearcoat)
            .with("HAS_SHEEN", self.has_sheen)
            .with("HAS_IRIDESCENCE", self.has_iridescence)
            .with("HAS_ANISOTROPY", self.has_anisotropy)
            .with("HAS_DIFFUSE_TRANSMISSION", self.has_diffuse_transmission)
            .with("HAS_DISPERSION", self.has_dispersion)
            .with_switch("HAS_TRANSMISSION", self.is_transmissive)
    }

    /// Whether any of it may be drawn in the transparency pass.
    pub fn is_transparent(&self) -> bool {
        self.is_blended || self.is_transmissive
    }

    /// Whether depth passes can ignore the material.
    pub fn is_opaque(&self) -> bool {
        !self.is_transparent() && !self.is_masked
    }

    pub fn has_layers(&self) -> bool {
        [self.has_clearcoat, self.has_sheen, self.has_iridescence, self.has_anisotropy, self.has_diffuse_transmission]
            .contains(&true)
    }
}

/// Everything about a material that cannot vary within a multi-draw.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MaterialState {
    pub variant: MaterialVariantKey,
    pub textures: Vec<TextureBinding>,
    pub is_double_sided: bool,
    /// Can be `true` for a blended material, whose fully opaque fragments are drawn in the opaque passes.
    pub has_opaque_fragments: bool,
}

impl MaterialState {
    pub fn new(material: &Material, texture_defines: Defines, textures: Vec<TextureBinding>) -> Self {
        let is_transmissive = material.uses_slot(TextureSlot::Transmission) && !material.unlit;
        let variant = MaterialVariantKey {
            is_unlit: material.unlit,
            is_masked: matches!(material.alpha_mode, AlphaMode::Mask { .. }),
            is_blended: material.alpha_mode == AlphaMode::Blend,
            is_transmissive,
            has_clearcoat: material.uses_slot(TextureSlot::Clearcoat),
            has_sheen: material.uses_slot(TextureSlot::SheenColor),
            has_iridescence: material.uses_slot(TextureSlot::Iridescence),
            has_anisotropy: material.uses_slot(TextureSlot::Anisotropy),
            has_diffuse_transmission: material.uses_slot(TextureSlot::DiffuseTransmission),
            has_dispersion: material.dispersion > 0.0,
            texture_defines,
        };
        // The front face of a volume accounts for its back face too.
        let is_double_sided = material.double_sided && !(is_transmissive && material.thickness > 0.0);
        let has_opaque_fragments = !is_transmissive && (!variant.is_blended || material.opacity > MIN_OPAQUE_OPACITY);
        Self { variant, textures, is_double_sided, has_opaque_fragments }
    }
}
