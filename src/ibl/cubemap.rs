//! Cubemaps of radiance, with the face layout of table 8.19 in the OpenGL 4.6 specification.

use glam::{IVec2, Vec2, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::equirectangular::{EquirectangularMap, sample_bilinear};

pub struct Cubemap {
    pub size: u32,
    texels: Vec<Vec3>,
}

impl Cubemap {
    /// `radiance` receives a face index and a texel center in face coordinates, from -1 to 1.
    fn from_texel_fn(size: u32, radiance: impl Fn(u32, Vec2) -> Vec3 + Sync) -> Self {
        let texels = (0..6 * size * size).into_par_iter().map(|index| compute_texel_center(size, index));
        let texels = texels.map(|(face, face_coordinates)| radiance(face, face_coordinates));
        Self { size, texels: texels.collect() }
    }

    pub fn from_fn(size: u32, radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        Self::from_texel_fn(size, |face, face_coordinates| radiance(compute_direction(face, face_coordinates)))
    }

    /// Supersamples each texel at the resolution of `map`, so that small bright sources are not missed.
    pub fn from_equirectangular(map: &EquirectangularMap, size: u32) -> Self {
        let samples_per_side = (map.size().x / 2).div_ceil(size);
        Self::from_texel_fn(size, |face, center| {
            let samples = (0..samples_per_side * samples_per_side).map(|sample_index| {
                let offset =
                    (Vec2::new((sample_index % samples_per_side) as f32, (sample_index / samples_per_side) as f32)
                        + 0.5)
                        / samples_per_side as f32
                        - 0.5;
                map.sample_radiance(compute_direction(face, center + offset * 2.0 / size as f32))
            });
            samples.sum::<Vec3>() / (samples_per_side * samples_per_side) as f32
        })
    }

    /// Yields the direction of each texel, and its radiance multiplied by its solid angle.
    pub fn iter_weighted_texels(&self) -> impl Iterator<Item = (Vec3, Vec3)> {
        (0..).zip(&self.texels).map(|(index, radiance)| {
            let (face, face_coordinates) = compute_texel_center(self.size, index);
            let solid_angle =
                4.0 / (self.size * self.size) as f32 / (1.0 + face_coordinates.length_squared()).powf(1.5);
            (compute_direction(face, face_coordinates), radiance * solid_angle)
        })
    }

    pub fn generate_next_mip(&self) -> Self {
        Self::from_texel_fn(self.size / 2, |face, face_coordinates| {
            self.sample_face_coordinates((face, face_coordinates))
        })
    }

    /// Samples bilinearly at a result of [`project_to_face`].
    #[inline]
    pub fn sample_face_coordinates(&self, (face, face_coordinates): (u32, Vec2)) -> Vec3 {
        sample_face(self.size, face, face_coordinates, |index| self.texels[index])
    }
}

#[inline]
fn sample_face(size: u32, face: u32, face_coordinates: Vec2, texel: impl Fn(usize) -> Vec3) -> Vec3 {
    let size = size as i32;
    sample_bilinear((face_coordinates * 0.5 + 0.5) * size as f32, |face_coordinates| {
        let face_coordinates = face_coordinates.clamp(IVec2::ZERO, IVec2::splat(size - 1));
        texel(((face as i32 * size + face_coordinates.y) * size + face_coordinates.x) as usize)
    })
}

fn compute_texel_center(size: u32, index: u32) -> (u32, Vec2) {
    let texel = Vec2::new((index % size) as f32, (index / size % size) as f32);
    (index / (size * size), (texel + 0.5) / size as f32 * 2.0 - 1.0)
}

fn compute_direction(face: u32, Vec2 { x: s, y: t }: Vec2) -> Vec3 {
    let face_points = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]];
    Vec3::from(face_points[face as usize]).normalize()
}

/// Returns the index of the face that `direction` intersects, and the face coordinates from -1 to 1.
#[inline]
pub fn project_to_face(direction: Vec3) -> (u32, Vec2) {
    let (Vec3 { x, y, z }, axis) = (direction, direction.abs().max_position());
    let face = 2 * axis + usize::from(direction[axis] < 0.0);
    let projected = [[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face];
    (face as u32, Vec2::from(projected) / direction[axis].abs())
}

/// Mip levels in OpenGL's `RGB9_E5` format, ready to upload.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PackedCubemap {
    pub size: u32,
    pub levels: Vec<serde_bytes::ByteBuf>,
}

impl PackedCubemap {
    #[inline]
    pub fn sample_level(&self, level: usize, direction: Vec3) -> Vec3 {
        let ((face, face_coordinates), texels) = (project_to_face(direction), self.levels[level].as_chunks().0);
        sample_face(self.size >> level, face, face_coordinates, |index| {
            decode_rgb9e5(u32::from_ne_bytes(texels[index]))
        })
    }

    pub(super) fn new<'a>(levels: impl IntoIterator<Item = &'a Cubemap>) -> Self {
        let levels: Vec<_> = levels.into_iter().collect();
        let pack = |level: &Cubemap| {
            let texels: Vec<_> = level.texels.par_iter().map(|&texel| encode_rgb9e5(texel).to_ne_bytes()).collect();
            texels.into_flattened().into()
        };
        Self { size: levels[0].size, levels: levels.into_iter().map(pack).collect() }
    }
}

/// Section 8.5.2 of the OpenGL 4.6 specification.
fn encode_rgb9e5(color: Vec3) -> u32 {
    const MAX_VALUE: f32 = 65408.0;
    let color = color / (color.max_element() / MAX_VALUE).max(1.0);
    // Bias the largest component, so that a mantissa that would round up to 512 selects the next exponent.
    let float_exponent = (color.max_element() * (1.0 + 1.0 / 1022.0)).to_bits() >> 23;
    let exponent = float_exponent.saturating_sub(127 - 16).min(31);
    let mantissas = (color * f32::from_bits((127 + 24 - exponent) << 23) + 0.5).as_uvec3();
    mantissas.x | mantissas.y << 9 | mantissas.z << 18 | exponent << 27
}

#[inline]
fn decode_rgb9e5(texel: u32) -> Vec3 {
    let mantissas = glam::UVec3::new(texel, texel >> 9, texel >> 18) & 511;
    mantissas.as_vec3() * f32::from_bits((127 - 24 + (texel >> 27)) << 23)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn face_projection_inverts_direction() {
        for face in 0..6 {
            let (actual_face, face_coordinates) = project_to_face(compute_direction(face, Vec2::new(0.25, -0.5)));
            assert!(actual_face == face && face_coordinates.abs_diff_eq(Vec2::new(0.25, -0.5), 1e-6));
        }
    }

    #[test]
    fn rgb9e5_preserves_nine_mantissa_bits() {
        for max_component in [0.001, 0.9999, 1.0, 3.7, 65000.0] {
            let color = Vec3::new(0.3, 1.0, 0.0) * max_component;
            assert!(decode_rgb9e5(encode_rgb9e5(color)).abs_diff_eq(color, max_component / 500.0));
        }
    }
}
