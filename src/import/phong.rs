//! Approximates the Phong and Lambert materials of legacy formats with PBR materials.

use glam::Vec3;

use crate::scene::{AlphaMode, Material};

/// Colors are linear. A field that the file does not specify keeps its default.
#[derive(Clone, Copy, Debug, Default)]
pub struct PhongMaterial {
    pub diffuse: Option<Vec3>,
    /// Black for a Lambert material.
    pub specular: Option<Vec3>,
    /// The specular exponent.
    pub shininess: Option<f32>,
    pub emissive: Vec3,
    pub opacity: Option<f32>,
}

/// Exponents were tuned under point lights. Converted exactly, high ones would give mirror reflections under IBL.
const MIN_ROUGHNESS: f32 = 0.15;
const MAX_ROUGHNESS: f32 = 0.9;

impl PhongMaterial {
    /// Exporters write a bright specular color on every material, so it never implies a metal.
    pub fn into_material(self, name: impl Into<String>) -> Material {
        let defaults = Material::default();
        let diffuse = self.diffuse.unwrap_or(defaults.base_color);
        let opacity = self.opacity.unwrap_or(1.0);
        // Walter et al., "Microfacet Models for Refraction through Rough Surfaces", 2007, 5.2: n = 2 / α² − 2.
        let convert_exponent =
            |exponent: f32| (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25).clamp(MIN_ROUGHNESS, MAX_ROUGHNESS);
        let has_highlight = self.specular.is_none_or(|specular| specular.max_element() > 0.01);
        let roughness =
            if has_highlight { self.shininess.map_or(defaults.roughness, convert_exponent) } else { MAX_ROUGHNESS };
        Material {
            name: name.into(),
            base_color: diffuse,
            roughness,
            emissive: self.emissive,
            opacity,
            alpha_mode: if opacity < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque },
            ..defaults
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derives_roughness_from_specular_exponent() {
        let shiny = PhongMaterial { shininess: Some(30.0), ..PhongMaterial::default() };
        assert_eq!(shiny.into_material("").roughness, 0.5);
        assert_eq!(PhongMaterial { specular: Some(Vec3::ZERO), ..shiny }.into_material("").roughness, MAX_ROUGHNESS);
    }
}
