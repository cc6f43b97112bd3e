//! Specular IBL prefiltering: convolves radiance with GGX lobes of increasing roughness, for the split-sum
//! approximation (Karis, "Real Shading in Unreal Engine 4", 2013).

use std::f32::consts::PI;

use glam::{Mat3, Vec3};

use super::cubemap::{Cubemap, project_to_face};
use crate::math::sampling::{evaluate_ggx_distribution, sample_ggx_normal, sample_hammersley};

pub const SIZE: u32 = 256;
/// For mip levels 1 to 5. Wider lobes need more samples, but their levels have fewer texels.
const SAMPLE_COUNTS: [u32; 5] = [24, 192, 640, 1024, 2048];

/// `get_specular_mip_level` in `shaders/lighting/environment.glsl` is the inverse.
fn compute_level_roughness(level: usize) -> f32 {
    (level as f32 / SAMPLE_COUNTS.len() as f32).powf(1.5)
}

/// Returns the mip level whose roughness is nearest to `roughness`.
#[inline]
pub fn select_mip_level(roughness: f32) -> usize {
    let is_exceeded =
        |level: &usize| ((*level as f32 + 0.5) / SAMPLE_COUNTS.len() as f32).powi(3) < roughness * roughness;
    (0..SAMPLE_COUNTS.len()).filter(is_exceeded).count()
}

/// Returns mip levels 1 and above. `sources` is the unfiltered mip chain, and `sources[0]` serves as level 0.
pub fn prefilter_specular_levels(sources: &[Cubemap]) -> Vec<Cubemap> {
    (1..)
        .zip(SAMPLE_COUNTS)
        .map(|(level, sample_count)| {
            let taps = generate_lobe_samples(compute_level_roughness(level).powi(2), sample_count, sources);
            let total_weight: f32 = taps.iter().map(|(direction, _)| direction.z).sum();
            Cubemap::from_fn(SIZE >> level, |normal| {
                let (tangent, bitangent) = normal.any_orthonormal_pair();
                let world_from_tangent = Mat3::from_cols(tangent, bitangent, normal);
                taps.iter()
                    .map(|(tap, source)| {
                        source.sample_face_coordinates(project_to_face(world_from_tangent * *tap)) * tap.z
                    })
                    .sum::<Vec3>()
                    / total_weight
            })
        })
        .collect()
}

/// Samples a GGX lobe around +Z. Each direction is paired with the source mip whose texel matches its solid angle
/// (Křivánek and Colbert, "Real-time Shading with Filtered Importance Sampling", 2008).
fn generate_lobe_samples(alpha: f32, sample_count: u32, sources: &[Cubemap]) -> Vec<(Vec3, &Cubemap)> {
    let texel_solid_angle = 4.0 * PI / (6 * SIZE * SIZE) as f32;
    let taps = (0..sample_count).map(|index| {
        let half_vector = sample_ggx_normal(sample_hammersley(index, sample_count), alpha);
        let solid_angle = 4.0 / (sample_count as f32 * evaluate_ggx_distribution(half_vector.z, alpha));
        let level = (0.5 * (solid_angle / texel_solid_angle).log2()).ceil() as usize;
        (Vec3::NEG_Z.reflect(half_vector), &sources[level.min(sources.len() - 1)])
    });
    taps.filter(|(direction, _)| direction.z > 0.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At full roughness the lobe is a cosine, which takes radiance `1 + y` to `1 + 2/3 y`.
    #[test]
    fn last_level_matches_cosine_convolution() {
        let mip = |level| Cubemap::from_fn(SIZE >> level, |direction| Vec3::splat(1.0 + direction.y));
        let levels = prefilter_specular_levels(&[0, 1, 2, 3, 4, 5, 6].map(mip));
        for normal in [Vec3::Y, Vec3::X, Vec3::new(0.0, -0.6, 0.8)] {
            let filtered = levels.last().unwrap().sample_face_coordinates(project_to_face(normal)).x;
            assert!((filtered - (1.0 + normal.y * 2.0 / 3.0)).abs() < 0.02, "{normal}: {filtered}");
        }
    }
}
