//! Low-discrepancy sequences and GGX importance sampling.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

/// Point `index` of `count` in the unit square (Hammersley, 1960).
pub fn sample_hammersley(index: u32, count: u32) -> Vec2 {
    Vec2::new((index as f32 + 0.5) / count as f32, index.reverse_bits() as f32 / 2f32.powi(32))
}

/// A progressive low-discrepancy sequence in the unit square that starts at the center
/// (Roberts, "The Unreasonable Effectiveness of Quasirandom Sequences", 2018).
pub fn sample_r2(index: u32) -> Vec2 {
    (0.5 + glam::DVec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2) * f64::from(index)).fract().as_vec2()
}

/// The unit vector with polar cosine `cos_theta` to +Z and an azimuth of `azimuth_fraction` revolutions.
pub fn compute_spherical_direction(cos_theta: f32, azimuth_fraction: f32) -> Vec3 {
    (Vec2::from_angle(azimuth_fraction * TAU) * (1.0 - cos_theta * cos_theta).max(0.0).sqrt()).extend(cos_theta)
}

/// Samples a microfacet normal around +Z with PDF `D(cos_theta) * cos_theta` (Walter et al. 2007, equation 35).
pub fn sample_ggx_normal(point: Vec2, alpha: f32) -> Vec3 {
    compute_spherical_direction(((1.0 - point.x) / (1.0 + (alpha * alpha - 1.0) * point.x)).sqrt(), point.y)
}

/// The GGX normal distribution function D (Walter et al. 2007, equation 33).
pub fn evaluate_ggx_distribution(cos_theta: f32, alpha: f32) -> f32 {
    let root = alpha / (1.0 - cos_theta * cos_theta + (cos_theta * alpha).powi(2));
    root * root / std::f32::consts::PI
}
