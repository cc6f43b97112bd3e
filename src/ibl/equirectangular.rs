//! Environment maps in the equirectangular (latitude-longitude) projection.

use std::{
    f32::consts::{PI, TAU},
    io::Cursor,
};

use anyhow::{Context, Result, ensure};
use glam::{IVec2, UVec2, Vec2, Vec3};
use image::{
    DynamicImage, ImageDecoder,
    codecs::{hdr::HdrDecoder, openexr::OpenExrDecoder},
};
use rayon::prelude::*;

/// Sufficient for 16,384 × 8,192 RGBA pixels.
const MAX_DECODED_BYTES: u64 = 2 << 30;

/// Linear radiance, top row first. The image center maps to +X, and +Z is a quarter of the width to its right.
pub struct EquirectangularMap {
    size: UVec2,
    pub(super) pixels: Vec<Vec3>,
}

impl EquirectangularMap {
    pub fn from_fn(size: UVec2, radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        let mut map = Self { size, pixels: Vec::new() };
        let indices = (0..size.element_product() as usize).into_par_iter();
        map.pixels = indices.map(|index| radiance(map.compute_direction(index))).collect();
        map
    }

    /// Reads Radiance HDR or OpenEXR.
    pub fn decode_image(bytes: &[u8]) -> Result<Self> {
        // Strictly the signature is `#?RADIANCE`, but many programs write `#?RGBE`.
        let decoder: Box<dyn ImageDecoder> = if bytes.starts_with(b"#?") {
            Box::new(HdrDecoder::new_nonstrict(bytes)?)
        } else {
            Box::new(
                OpenExrDecoder::new(Cursor::new(bytes))
                    .context("unsupported format: expected Radiance HDR or OpenEXR")?,
            )
        };
        let ((width, height), decoded_bytes) = (decoder.dimensions(), decoder.total_bytes());
        ensure!(
            decoded_bytes <= MAX_DECODED_BYTES,
            "{width}x{height} pixels decode to {decoded_bytes} bytes, which exceeds the limit of {MAX_DECODED_BYTES} bytes"
        );
        let image = DynamicImage::from_decoder(decoder)?;
        let size = UVec2::new(image.width(), image.height());
        ensure!(size.min_element() > 0, "the image has a width or height of zero");
        let mut pixels: Vec<Vec3> = bytemuck::cast_slice(&image.into_rgb32f()).to_vec();
        // EXR can store negative, infinite and NaN values, any of which would propagate through the whole bake.
        pixels
            .par_iter_mut()
            .for_each(|pixel| *pixel = pixel.map(|component| if component > 0.0 { component.min(1e7) } else { 0.0 }));
        Ok(Self { size, pixels })
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub fn pixels(&self) -> &[Vec3] {
        &self.pixels
    }

    /// The direction through the center of the pixel at `index`.
    pub(super) fn compute_direction(&self, index: usize) -> Vec3 {
        let pixel = UVec2::new(index as u32 % self.size.x, index as u32 / self.size.x);
        let uv = (pixel.as_vec2() + 0.5) / self.size.as_vec2();
        let (azimuth, polar) = (Vec2::from_angle((uv.x - 0.5) * TAU), Vec2::from_angle(uv.y * PI));
        Vec3::new(azimuth.x * polar.y, polar.x, azimuth.y * polar.y)
    }

    /// The solid angle of the pixel at `index`, which depends only on its row.
    pub(super) fn compute_solid_angle(&self, index: usize) -> f32 {
        let row_angle = PI / self.size.y as f32;
        let polar_angle = ((index as u32 / self.size.x) as f32 + 0.5) * row_angle;
        TAU / self.size.x as f32 * 2.0 * polar_angle.sin() * (row_angle / 2.0).sin()
    }

    pub fn sample_radiance(&self, direction: Vec3) -> Vec3 {
        let latitude = direction.y.clamp(-1.0, 1.0).asin();
        let uv = Vec2::new(0.5 + direction.z.atan2(direction.x) / TAU, 0.5 - latitude / PI);
        let size = self.size.as_ivec2();
        sample_bilinear(uv * size.as_vec2(), |pixel| {
            self.pixels[(pixel.y.clamp(0, size.y - 1) * size.x + pixel.x.rem_euclid(size.x)) as usize]
        })
    }
}

/// Interpolates the four texels around `position`. Integer coordinates are texel corners.
#[inline]
pub(super) fn sample_bilinear(position: Vec2, texel: impl Fn(IVec2) -> Vec3) -> Vec3 {
    // Truncation equals `floor` for non-negative values, and is much faster without SSE 4.1.
    let first_texel = (position + 0.5).as_ivec2() - 1;
    let fraction = position - 0.5 - first_texel.as_vec2();
    let row = |y| texel(first_texel + IVec2::new(0, y)).lerp(texel(first_texel + IVec2::new(1, y)), fraction.x);
    row(0).lerp(row(1), fraction.y)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn image_center_maps_to_positive_x() {
        let map = EquirectangularMap::from_fn(UVec2::new(256, 128), |direction| direction);
        assert!(map.pixels[64 * 256 + 128].abs_diff_eq(Vec3::X, 0.02));
        assert!(map.pixels[64 * 256 + 192].abs_diff_eq(Vec3::Z, 0.02));
        assert!(map.pixels[0].abs_diff_eq(Vec3::Y, 0.02));
        let direction = Vec3::new(-3.0, 2.0, 0.01).normalize();
        assert!(map.sample_radiance(direction).abs_diff_eq(direction, 1e-3));
    }

    #[test]
    fn solid_angles_sum_to_full_sphere() {
        let map = EquirectangularMap::from_fn(UVec2::new(8, 4), |_| Vec3::ONE);
        assert!(((0..32).map(|index| map.compute_solid_angle(index)).sum::<f32>() - 4.0 * PI).abs() < 1e-4);
    }

    #[test]
    fn accepts_both_radiance_signatures() {
        for signature in ["RADIANCE", "RGBE"] {
            let header = format!("#?{signature}\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n");
            let map = EquirectangularMap::decode_image(&[header.as_bytes(), &[128, 64, 0, 130]].concat()).unwrap();
            assert_eq!(map.pixels, [Vec3::new(2.0, 1.0, 0.0)]);
        }
    }

    #[test]
    fn rejects_oversized_image() {
        let oversized = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 30000 +X 60000\n";
        assert!(EquirectangularMap::decode_image(oversized).err().unwrap().to_string().contains("60000x30000"));
    }
}
