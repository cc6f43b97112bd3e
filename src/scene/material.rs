//! The material model of glTF 2.0 and its extensions, which every format is converted to.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{ColorChannel, Extras, Id, TextureMap};

pub type MaterialId = Id<Material>;

/// Colors are linear. Field names follow the glTF specification.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    pub name: String,
    pub base_color: Vec3,
    pub opacity: f32,
    pub alpha_mode: AlphaMode,
    pub metallic: f32,
    pub roughness: f32,
    pub emissive: Vec3,
    pub emissive_strength: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub ior: f32,
    pub specular: f32,
    pub specular_color: Vec3,
    pub clearcoat: f32,
    pub clearcoat_roughness: f32,
    pub clearcoat_normal_scale: f32,
    pub sheen_color: Vec3,
    pub sheen_roughness: f32,
    pub transmission: f32,
    /// In mesh units. Zero means thin-walled, without a volume.
    pub thickness: f32,
    /// The distance at which white light becomes `attenuation_color`, in file units. `None` means no absorption.
    pub attenuation_distance: Option<f32>,
    pub attenuation_color: Vec3,
    /// 20 divided by the Abbe number.
    pub dispersion: f32,
    pub iridescence: f32,
    pub iridescence_ior: f32,
    /// In nanometres, where the map is black. Without a map the film has its maximum thickness.
    pub iridescence_thickness_minimum: f32,
    pub iridescence_thickness_maximum: f32,
    pub anisotropy_strength: f32,
    /// From the tangent toward the bitangent, in radians.
    pub anisotropy_rotation: f32,
    pub diffuse_transmission: f32,
    pub diffuse_transmission_color: Vec3,
    pub double_sided: bool,
    pub unlit: bool,
    pub maps: BTreeMap<TextureSlot, TextureMap>,
    pub extras: Extras,
}

/// For a mesh without a material: light gray, semi-glossy and double-sided.
impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: Vec3::splat(0.36),
            opacity: 1.0,
            alpha_mode: AlphaMode::Opaque,
            metallic: 0.0,
            roughness: 0.4,
            emissive: Vec3::ZERO,
            emissive_strength: 1.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            ior: 1.5,
            specular: 1.0,
            specular_color: Vec3::ONE,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            clearcoat_normal_scale: 1.0,
            sheen_color: Vec3::ZERO,
            sheen_roughness: 0.0,
            transmission: 0.0,
            thickness: 0.0,
            attenuation_distance: None,
            attenuation_color: Vec3::ONE,
            dispersion: 0.0,
            iridescence: 0.0,
            iridescence_ior: 1.3,
            iridescence_thickness_minimum: 100.0,
            iridescence_thickness_maximum: 400.0,
            anisotropy_strength: 0.0,
            anisotropy_rotation: 0.0,
            diffuse_transmission: 0.0,
            diffuse_transmission_color: Vec3::ONE,
            double_sided: true,
            unlit: false,
            maps: BTreeMap::new(),
            extras: None,
        }
    }
}

impl Material {
    /// Whether the layer that `slot` belongs to is enabled.
    pub fn uses_slot(&self, slot: TextureSlot) -> bool {
        match slot {
            TextureSlot::Opacity => self.alpha_mode != AlphaMode::Opaque,
            TextureSlot::Clearcoat | TextureSlot::ClearcoatRoughness | TextureSlot::ClearcoatNormal => {
                self.clearcoat > 0.0
            }
            TextureSlot::SheenColor | TextureSlot::SheenRoughness => self.sheen_color != Vec3::ZERO,
            TextureSlot::Transmission => self.transmission > 0.0,
            TextureSlot::Thickness => self.thickness > 0.0,
            TextureSlot::Iridescence | TextureSlot::IridescenceThickness => self.iridescence > 0.0,
            TextureSlot::Anisotropy => self.anisotropy_strength > 0.0,
            TextureSlot::DiffuseTransmission | TextureSlot::DiffuseTransmissionColor => self.diffuse_transmission > 0.0,
            _ => true,
        }
    }

    /// The Beer-Lambert absorption coefficient, per file unit.
    pub fn compute_absorption(&self) -> Vec3 {
        let optical_depth = -self.attenuation_color.max(Vec3::splat(1e-6)).ln();
        self.attenuation_distance.map_or(Vec3::ZERO, |distance| optical_depth / distance.max(1e-9))
    }

    /// In glTF, an IOR of zero represents infinity.
    pub fn finite_ior(&self) -> f32 {
        if self.ior < 1.0 { 1e4 } else { self.ior }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum AlphaMode {
    Opaque,
    Mask { cutoff: f32 },
    Blend,
}

/// A material property that can be textured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TextureSlot {
    /// RGB only. If its alpha is used, the same image is also in `Opacity`, and is still sampled once.
    BaseColor,
    Opacity,
    Normal,
    Roughness,
    Metallic,
    Occlusion,
    Emissive,
    Specular,
    SpecularColor,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormal,
    SheenColor,
    SheenRoughness,
    Transmission,
    Thickness,
    Iridescence,
    IridescenceThickness,
    /// Red and green give the direction in the tangent plane; blue multiplies the strength.
    Anisotropy,
    DiffuseTransmission,
    DiffuseTransmissionColor,
}

/// How a slot interprets its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureContent {
    /// RGB, encoded as sRGB.
    Color,
    /// A direction in tangent space.
    Direction,
    /// One channel. The value is the channel that glTF assigns to the slot.
    Scalar(ColorChannel),
}

impl TextureSlot {
    pub const ALL: [Self; 21] = [
        Self::BaseColor,
        Self::Opacity,
        Self::Normal,
        Self::Roughness,
        Self::Metallic,
        Self::Occlusion,
        Self::Emissive,
        Self::Specular,
        Self::SpecularColor,
        Self::Clearcoat,
        Self::ClearcoatRoughness,
        Self::ClearcoatNormal,
        Self::SheenColor,
        Self::SheenRoughness,
        Self::Transmission,
        Self::Thickness,
        Self::Iridescence,
        Self::IridescenceThickness,
        Self::Anisotropy,
        Self::DiffuseTransmission,
        Self::DiffuseTransmissionColor,
    ];

    /// The stored name, used by `info`, scene files and shaders.
    pub fn key(self) -> &'static str {
        self.descriptor().0
    }

    pub fn label(self) -> &'static str {
        self.descriptor().1
    }

    pub fn content(self) -> TextureContent {
        self.descriptor().2
    }

    fn descriptor(self) -> (&'static str, &'static str, TextureContent) {
        use {ColorChannel::*, TextureContent::*};
        match self {
            Self::BaseColor => ("base_color", "Base color", Color),
            Self::Opacity => ("opacity", "Opacity", Scalar(Alpha)),
            Self::Normal => ("normal", "Normal", Direction),
            Self::Roughness => ("roughness", "Roughness", Scalar(Green)),
            Self::Metallic => ("metallic", "Metallic", Scalar(Blue)),
            Self::Occlusion => ("occlusion", "Occlusion", Scalar(Red)),
            Self::Emissive => ("emissive", "Emissive", Color),
            Self::Specular => ("specular", "Specular", Scalar(Alpha)),
            Self::SpecularColor => ("specular_color", "Specular color", Color),
            Self::Clearcoat => ("clearcoat", "Clearcoat", Scalar(Red)),
            Self::ClearcoatRoughness => ("clearcoat_roughness", "Clearcoat roughness", Scalar(Green)),
            Self::ClearcoatNormal => ("clearcoat_normal", "Clearcoat normal", Direction),
            Self::SheenColor => ("sheen_color", "Sheen color", Color),
            Self::SheenRoughness => ("sheen_roughness", "Sheen roughness", Scalar(Alpha)),
            Self::Transmission => ("transmission", "Transmission", Scalar(Red)),
            Self::Thickness => ("thickness", "Thickness", Scalar(Green)),
            Self::Iridescence => ("iridescence", "Iridescence", Scalar(Red)),
            Self::IridescenceThickness => ("iridescence_thickness", "Iridescence thickness", Scalar(Green)),
            Self::Anisotropy => ("anisotropy", "Anisotropy", Direction),
            Self::DiffuseTransmission => ("diffuse_transmission", "Diffuse transmission", Scalar(Alpha)),
            Self::DiffuseTransmissionColor => ("diffuse_transmission_color", "Diffuse transmission color", Color),
        }
    }
}
