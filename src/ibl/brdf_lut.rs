//! The BRDF lookup table of the split-sum approximation: directional albedo under uniform lighting.

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::math::sampling::{compute_spherical_direction, sample_ggx_normal, sample_hammersley};

const SAMPLE_COUNT: u32 = 1024;

/// Columns are indexed by `n_dot_v` and rows by roughness, each from 0 to 1 between the outermost texel centers.
/// A texel packs three 10-bit values: the specular albedo's factors for `f0` and `f90`, and the sheen albedo.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct BrdfLut(pub Vec<u32>);

impl BrdfLut {
    pub const SIZE: u32 = 48;

    pub(super) fn integrate_brdf() -> Self {
        let texels = (0..Self::SIZE * Self::SIZE).into_par_iter().map(|index| {
            let [n_dot_v, roughness] = [index % Self::SIZE, index / Self::SIZE].map(|coordinate| coordinate as f32);
            let max_index = (Self::SIZE - 1) as f32;
            let (view, alpha) =
                (compute_spherical_direction((n_dot_v / max_index).max(0.005), 0.0), (roughness / max_index).powi(2));
            let albedos = integrate_specular_albedo(view, alpha).extend(integrate_sheen_albedo(view, alpha));
            let quantized = (albedos.saturate() * 1023.0).round().as_uvec3();
            quantized.x | quantized.y << 10 | quantized.z << 20
        });
        Self(texels.collect())
    }
}

/// Integrates GGX with height-correlated Smith visibility, separately for the two terms of Schlick's Fresnel.
fn integrate_specular_albedo(view: Vec3, alpha: f32) -> Vec2 {
    let samples = (0..SAMPLE_COUNT).map(|index| {
        let half_vector = sample_ggx_normal(sample_hammersley(index, SAMPLE_COUNT), alpha);
        let (light, v_dot_h) = ((-view).reflect(half_vector), view.dot(half_vector));
        if light.z <= 0.0 {
            return Vec2::ZERO;
        }
        let masking = |a: f32, b: f32| a * (b * b * (1.0 - alpha * alpha) + alpha * alpha).sqrt();
        let visibility = 0.5 / (masking(light.z, view.z) + masking(view.z, light.z));
        let fresnel_weight = (1.0 - v_dot_h).powi(5);
        Vec2::new(1.0 - fresnel_weight, fresnel_weight) * (4.0 * visibility * light.z * v_dot_h / half_vector.z)
    });
    samples.sum::<Vec2>() / SAMPLE_COUNT as f32
}

/// Integrates the sheen lobe of `shaders/lighting/brdf.glsl`.
fn integrate_sheen_albedo(view: Vec3, alpha: f32) -> f32 {
    let exponent = 1.0 / alpha.max(0.005);
    let samples = (0..SAMPLE_COUNT).map(|index| {
        let sample_point = sample_hammersley(index, SAMPLE_COUNT);
        let light = compute_spherical_direction(sample_point.x, sample_point.y);
        let half_vector = (light + view).normalize();
        let distribution = (2.0 + exponent) * (1.0 - half_vector.z * half_vector.z).max(0.0).powf(exponent / 2.0);
        distribution * light.z / (4.0 * (light.z + view.z - light.z * view.z))
    });
    samples.sum::<f32>() / SAMPLE_COUNT as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero_roughness_matches_schlick_fresnel() {
        let albedo = integrate_specular_albedo(compute_spherical_direction(0.5, 0.0), 0.0);
        assert!(albedo.abs_diff_eq(Vec2::new(31.0, 1.0) / 32.0, 1e-4), "{albedo}");
    }

    /// At roughness 1 and normal incidence, D = 1/π and V = 1/(2(cos + 1)). The cosine-weighted integral is 1 - ln 2.
    #[test]
    fn full_roughness_matches_analytic_albedo() {
        assert!((integrate_specular_albedo(Vec3::Z, 1.0).element_sum() - (1.0 - 2f32.ln())).abs() < 1e-3);
    }
}
