//! Preserves what quantization to 8 bits would remove from 16-bit and floating-point images: the gradients of a height
//! map, and the intensity and hue of an emissive map above 1.

use image::{DynamicImage, GenericImageView, ImageBuffer, Luma, Rgba32FImage, RgbaImage};
use rayon::prelude::*;

use crate::math::color::encode_srgb;

/// The largest factor by which an emissive map is normalized. Beyond it, 8 bits leave visible bands in the darker
/// texels.
pub const MAX_EMISSIVE_SCALE: f32 = 16.0;

pub type HeightMap16 = ImageBuffer<Luma<u16>, Vec<u16>>;

/// Returns `None` unless `image` is greyscale and has more than 8 bits per channel.
pub fn extract_height_map(image: &DynamicImage) -> Option<HeightMap16> {
    const SAMPLES_PER_AXIS: u32 = 32;
    let (width, height) = image.dimensions();
    let is_gray = |sample: u32| {
        let (column, row) = (sample % SAMPLES_PER_AXIS, sample / SAMPLES_PER_AXIS);
        let [red, green, blue, _] =
            image.get_pixel(column * width / SAMPLES_PER_AXIS, row * height / SAMPLES_PER_AXIS).0;
        red == green && green == blue
    };
    let is_high_precision = image.color().bytes_per_pixel() > image.color().channel_count();
    (is_high_precision && (0..SAMPLES_PER_AXIS.pow(2)).all(is_gray)).then(|| image.to_luma16())
}

/// Returns the largest colour channel value, ignoring NaN.
pub fn find_max_intensity(linear: &Rgba32FImage) -> f32 {
    let intensities = linear.as_chunks().0.par_iter().map(|&[red, green, blue, _]: &[f32; 4]| red.max(green).max(blue));
    intensities.reduce(|| 0.0, f32::max)
}

/// Divides the colours by `scale`. A colour that still exceeds 1 is clipped per channel if `scale` is 1, and otherwise
/// scaled down with its hue preserved.
pub fn encode_as_srgb(linear: &Rgba32FImage, scale: f32) -> RgbaImage {
    let mut encoded = RgbaImage::new(linear.width(), linear.height());
    encoded.as_chunks_mut().0.par_iter_mut().zip(linear.as_chunks().0).for_each(
        |(pixel, &[red, green, blue, alpha])| {
            let divisor = if scale > 1.0 { scale.max(red).max(green).max(blue).min(f32::MAX) } else { 1.0 };
            let [red, green, blue] = [red, green, blue].map(|value| encode_srgb(value / divisor));
            *pixel = [red, green, blue, alpha].map(|value| (value * 255.0).round() as u8);
        },
    );
    encoded
}
