//! Diffuse irradiance convolution for IBL. Nine spherical harmonics would be cheaper, but err by 10% under a small bright source.

use std::f32::consts::PI;

use glam::Vec3;

use super::cubemap::Cubemap;
use crate::math::{BoundingBox, color::compute_luminance};

const SIZE: u32 = 32;
/// The length of the result of [`generate_importance_directions`].
const DIRECTION_COUNT: u32 = 4096;

/// Returns irradiance divided by π, indexed by normal. It sums every texel, so `radiance` should have a low resolution.
pub fn convolve_irradiance(radiance: &Cubemap) -> Cubemap {
    let texels: Vec<_> = radiance.iter_weighted_texels().collect();
    Cubemap::from_fn(SIZE, |normal| {
        texels
            .iter()
            .map(|(direction, weighted_radiance)| weighted_radiance * normal.dot(*direction).max(0.0))
            .sum::<Vec3>()
            / PI
    })
}

/// Returns directions that each represent an equal fraction of the total power, for importance sampling.
pub fn generate_importance_directions(radiance: &Cubemap) -> Vec<Vec3> {
    // The lower bound makes a black map uniform.
    let compute_power = |weighted_radiance| f64::from(compute_luminance(weighted_radiance)).max(1e-20);
    let power_per_direction =
        radiance.iter_weighted_texels().map(|(_, weighted_radiance)| compute_power(weighted_radiance)).sum::<f64>()
            / f64::from(DIRECTION_COUNT);
    let (mut directions, mut cumulative_power) = (Vec::new(), 0.0);
    for (direction, weighted_radiance) in radiance.iter_weighted_texels() {
        cumulative_power += compute_power(weighted_radiance);
        directions.resize((cumulative_power / power_per_direction).round() as usize, direction);
    }
    sort_in_kd_tree_order(&mut directions);
    directions
}

/// Sorts `directions` like the leaves of a k-d tree, so that each aligned power-of-two range is spatially coherent.
fn sort_in_kd_tree_order(directions: &mut [Vec3]) {
    if directions.len() > 1 {
        let axis = BoundingBox::from_vertices(directions).size().max_position();
        directions.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        let (first, second) = directions.split_at_mut(directions.len() / 2);
        sort_in_kd_tree_order(first);
        sort_in_kd_tree_order(second);
    }
}

#[cfg(test)]
mod tests {
    use super::{super::cubemap::project_to_face, *};

    /// The view factor of a hemisphere whose pole is at an angle θ to the normal is (1 + cos θ) / 2.
    #[test]
    fn hemisphere_irradiance_matches_view_factor() {
        let pole = Vec3::new(1.0, 2.0, -2.0) / 3.0;
        let diffuse =
            convolve_irradiance(&Cubemap::from_fn(32, |direction| Vec3::splat(f32::from(direction.dot(pole) > 0.0))));
        for normal in [Vec3::X, Vec3::Y, Vec3::Z, pole] {
            assert!(
                (diffuse.sample_face_coordinates(project_to_face(normal)).x - (1.0 + normal.dot(pole)) / 2.0).abs()
                    < 5e-3
            );
        }
    }

    #[test]
    fn direction_density_is_proportional_to_luminance() {
        let directions = generate_importance_directions(&Cubemap::from_fn(64, |direction| {
            Vec3::splat(if direction.y > 0.0 { 3.0 } else { 1.0 })
        }));
        assert_eq!(directions.len(), DIRECTION_COUNT as usize);
        assert!(directions.iter().filter(|direction| direction.y > 0.0).count().abs_diff(3072) < 16);
    }
}
