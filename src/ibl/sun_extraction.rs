//! Extracts the sun from an environment map. As a directional light it casts shadows and causes no fireflies in the bake.

use std::f32::consts::PI;

use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::EquirectangularMap;
use crate::math::color::compute_luminance;

/// The largest angle between the brightest pixel and the edge of the sun's glare, in radians.
const MAX_ANGULAR_RADIUS: f32 = 0.07;
/// The minimum ratio of the peak luminance to the mean luminance of the surrounding ring.
const MIN_CONTRAST: f32 = 50.0;
/// The minimum fraction of the map's total power. A weaker source casts no visible shadow.
const MIN_POWER_FRACTION: f32 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SunLight {
    /// Points toward the sun.
    pub direction: Vec3,
    /// At normal incidence.
    pub illuminance: Vec3,
    /// In radians.
    pub angular_radius: f32,
}

impl SunLight {
    /// Subtracts the returned light from `map`, so that the total energy is conserved.
    pub(super) fn extract_from_map(map: &mut EquirectangularMap) -> Option<Self> {
        let pixel_luminance = |index: usize| compute_luminance(map.pixels[index]);
        let indices = 0..map.pixels.len();
        let peak = indices.clone().max_by(|&a, &b| pixel_luminance(a).total_cmp(&pixel_luminance(b)))?;
        let peak_direction = map.compute_direction(peak);
        let is_within_angle = |angle: f32, index: usize| map.compute_direction(index).dot(peak_direction) > angle.cos();
        let (disc, ring): (Vec<_>, Vec<_>) = (indices.clone().into_par_iter())
            .filter(|&index| is_within_angle(1.5 * MAX_ANGULAR_RADIUS, index))
            .partition(|&index| is_within_angle(MAX_ANGULAR_RADIUS, index));
        let ring_luminance = ring.iter().map(|&index| pixel_luminance(index)).sum::<f32>() / ring.len() as f32;
        if ring.is_empty() || pixel_luminance(peak) <= MIN_CONTRAST * ring_luminance {
            return None;
        }

        // Clamping to the ring's maximum luminance leaves no visible edge.
        let max_luminance = ring.iter().map(|&index| pixel_luminance(index)).fold(0.0, f32::max);
        let excess: Vec<(usize, Vec3)> = (disc.into_iter())
            .filter(|&index| pixel_luminance(index) > max_luminance)
            .map(|index| (index, map.pixels[index] * (1.0 - max_luminance / pixel_luminance(index))))
            .collect();
        let illuminance: Vec3 = excess.iter().map(|&(index, radiance)| radiance * map.compute_solid_angle(index)).sum();
        let total_power: f64 =
            indices.map(|index| f64::from(pixel_luminance(index) * map.compute_solid_angle(index))).sum();
        if compute_luminance(illuminance) < MIN_POWER_FRACTION * total_power as f32 {
            return None;
        }

        let weighted_directions = excess.iter().map(|&(index, radiance)| {
            map.compute_direction(index) * compute_luminance(radiance) * map.compute_solid_angle(index)
        });
        let direction = weighted_directions.sum::<Vec3>().normalize();
        // The radius of a uniform disc with the peak's luminance and the same illuminance.
        let angular_radius = (compute_luminance(illuminance) / (PI * pixel_luminance(peak))).sqrt();
        for (index, radiance) in excess {
            map.pixels[index] -= radiance;
        }
        Some(Self { direction, illuminance, angular_radius })
    }
}

#[cfg(test)]
mod tests {
    use glam::UVec2;

    use super::*;

    #[test]
    fn ignores_area_light_and_black_map() {
        for peak_radiance in [50.0, 0.0] {
            let evaluate_radiance =
                |direction: Vec3| Vec3::splat(if direction.z > 0.95 { peak_radiance } else { peak_radiance / 500.0 });
            assert_eq!(
                SunLight::extract_from_map(&mut EquirectangularMap::from_fn(UVec2::new(512, 256), evaluate_radiance)),
                None
            );
        }
    }
}
