//! Pixel heuristics that infer an image's role when the model file is ambiguous.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::high_precision::HeightMap16;
use crate::scene::{ColorChannel, Image, PixelData};

/// The distribution of one channel's values, interpreted as opacity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaCoverage {
    /// Every pixel is transparent.
    Transparent,
    /// Every pixel is opaque.
    Opaque,
    /// Pixels are opaque or transparent, except along edges.
    Cutout,
    /// Some pixels are transparent and many are translucent, as in hair and decals.
    Blended,
    /// No pixel is transparent: tinted glass, or data other than opacity stored in alpha.
    Translucent,
}

pub fn classify_alpha_coverage(image: &Image, channel: ColorChannel) -> AlphaCoverage {
    let pixel_count = image.pixels.pixel_count();
    let values = (0..pixel_count)
        .into_par_iter()
        .with_min_len(1 << 16)
        .map(|index| image.pixels.read_pixel(index)[channel as usize]);
    let extremes = values.map(|value| (usize::from(value < 8), usize::from(value > 247)));
    let (transparent_count, opaque_count) = extremes.reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    match pixel_count - transparent_count - opaque_count {
        _ if transparent_count == pixel_count => AlphaCoverage::Transparent,
        _ if opaque_count == pixel_count => AlphaCoverage::Opaque,
        _ if transparent_count == 0 => AlphaCoverage::Translucent,
        translucent_count if 3 * translucent_count <= opaque_count => AlphaCoverage::Cutout,
        _ => AlphaCoverage::Blended,
    }
}

/// The mean colour of a tangent-space normal map is near (0.5, 0.5, 1), excluding unused black regions.
pub fn is_normal_map(image: &Image) -> bool {
    let colors =
        iter_sample_positions(image).map(|(x, y)| read_wrapped_color(image, x, y)).filter(|&color| color != Vec3::ZERO);
    let (sum, count) = colors.fold((Vec3::ZERO, 0.0), |(sum, count), color| (sum + color, count + 1.0));
    let mean = sum / count;
    (mean.truncate() - 0.5).abs().max_element() < 0.25 && mean.z > mean.truncate().max_element() + 0.08
}

/// Returns whether the green channel points down (DirectX convention), or `None` if the pixels are inconclusive. A
/// height field's gradient has zero curl, so ∂x/∂v and ∂y/∂u are correlated, with a sign that depends on the
/// convention.
pub fn detect_flipped_green_channel(image: &Image) -> Option<bool> {
    let (mut covariance, mut variance) = (0.0, Vec2::ZERO);
    for (x, y) in iter_sample_positions(image) {
        let [center, right, below, diagonal] =
            [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| read_wrapped_color(image, x + i, y + j));
        let derivatives = Vec2::new((below + diagonal - center - right).x, (right + diagonal - center - below).y);
        covariance += derivatives.x * derivatives.y;
        variance += derivatives * derivatives;
    }
    let correlation = covariance / variance.element_product().sqrt();
    (variance.min_element() > 0.01 && correlation.abs() > 0.4).then_some(correlation > 0.0)
}

/// Interprets brightness as height. Files specify no scale, so white is `HEIGHT_SCALE` times the image size above
/// black.
/// `precise_heights` has the same pixels as `heights`, before their quantization to 8 bits.
pub fn convert_heights_to_normals(heights: &Image, precise_heights: Option<&HeightMap16>) -> Image {
    const HEIGHT_SCALE: f32 = 0.006;
    let Image { width, height, .. } = *heights;
    let slope_scale = (HEIGHT_SCALE * width.max(height) as f32).max(1.0) / 2.0;
    let read_height = |x, y| match precise_heights {
        Some(heights) => f32::from(heights.get_pixel(x % width, y % height).0[0]) / 65535.0,
        None => read_wrapped_color(heights, x, y).element_sum() / 3.0,
    };
    let mut pixels = vec![0; 3 * heights.pixels.pixel_count()];
    pixels.as_chunks_mut().0.par_chunks_mut(width as usize).zip(0..height).for_each(|(row, y)| {
        for (pixel, x) in row.iter_mut().zip(0..) {
            let slope_x = read_height(x + 1, y) - read_height(x + width - 1, y);
            let slope_y = read_height(x, y + height - 1) - read_height(x, y + 1);
            let normal = (Vec2::new(slope_x, slope_y) * -slope_scale).extend(1.0).normalize();
            *pixel = (normal * 127.5 + 128.0).as_u8vec3().to_array();
        }
    });
    Image::new(&heights.name, width, height, PixelData::Rgb(pixels))
}

/// Returns RGB in the range 0 to 1, with repeat wrapping.
fn read_wrapped_color(image: &Image, x: u32, y: u32) -> Vec3 {
    let [red, green, blue, _] = image.pixel(x % image.width, y % image.height);
    Vec3::new(red.into(), green.into(), blue.into()) / 255.0
}

/// Yields about 200 × 200 positions. The stride is odd to avoid aliasing with tiled patterns.
fn iter_sample_positions(image: &Image) -> impl Iterator<Item = (u32, u32)> {
    let sample_axis = |side: u32| (0..side).step_by((side as usize / 200) | 1);
    sample_axis(image.height).flat_map(move |y| sample_axis(image.width).map(move |x| (x, y)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_grayscale_image(side: u32, get_value: impl Fn(f32, f32) -> f32) -> Image {
        let pixels = (0..side * side).map(|index| get_value((index % side) as f32, (index / side) as f32) as u8);
        Image::new("", side, side, PixelData::Grey(pixels.collect()))
    }

    #[test]
    fn tilts_normals_against_the_height_gradient() {
        let ramp = create_grayscale_image(8, |x, y| 10.0 * (x + y));
        let normal = read_wrapped_color(&convert_heights_to_normals(&ramp, None), 4, 4) * 2.0 - 1.0;
        assert!(normal.abs_diff_eq(Vec3::new(-10.0, 10.0, 255.0).normalize(), 0.005), "{normal}");
    }

    #[test]
    fn detects_normal_maps_and_green_channel_direction() {
        let height_map = create_grayscale_image(64, |x, y| 128.0 + 120.0 * (0.49 * x).sin() * (0.39 * y).sin());
        let mut normals = convert_heights_to_normals(&height_map, None);
        assert!(is_normal_map(&normals) && !is_normal_map(&height_map));
        assert_eq!(detect_flipped_green_channel(&normals), Some(false));
        normals.pixels = PixelData::Rgb(normals.pixels.iter().flat_map(|[x, y, z, _]| [x, !y, z]).collect());
        assert_eq!(detect_flipped_green_channel(&normals), Some(true));
        assert_eq!(detect_flipped_green_channel(&create_grayscale_image(8, |_, _| 128.0)), None);
    }
}
