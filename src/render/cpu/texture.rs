//! Texture sampling, with bilinear filtering in the nearest mip level.

use std::sync::{Arc, LazyLock, OnceLock};

use glam::{IVec2, Vec2, Vec4};

use crate::{
    math::color::decode_srgb,
    scene::{Image, PixelData, TextureMap, WrapMode},
};

static SRGB_DECODE_TABLE: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| decode_srgb(byte as f32 / 255.0)));

/// An image and its mip chain. Each level is generated when it is first sampled.
pub struct Texture {
    image: Arc<Image>,
    is_srgb: bool,
    /// Starts at level 1.
    mip_levels: Vec<OnceLock<PixelData>>,
}

impl Texture {
    pub fn new(image: Arc<Image>, is_srgb: bool) -> Self {
        let mip_levels = (0..image.width.max(image.height).ilog2()).map(|_| OnceLock::new()).collect();
        Self { image, is_srgb, mip_levels }
    }

    fn level_size(&self, level: usize) -> IVec2 {
        (IVec2::new(self.image.width as i32, self.image.height as i32) >> level as i32).max(IVec2::ONE)
    }

    #[inline]
    fn level_texels(&self, level: usize) -> &PixelData {
        match level.checked_sub(1) {
            None => &self.image.pixels,
            Some(source_level) => self.mip_levels[source_level].get_or_init(|| self.downsample(source_level)),
        }
    }

    /// Generates the level after `source_level` with a 2×2 box filter.
    fn downsample(&self, source_level: usize) -> PixelData {
        let (source, source_size) = (self.level_texels(source_level), self.level_size(source_level));
        let filter = |target: IVec2| {
            let quad = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|offset| {
                let position = (2 * target + offset).min(source_size - 1);
                Vec4::from(source.read_pixel((position.y * source_size.x + position.x) as usize).map(f32::from))
            });
            let mean = quad.iter().sum::<Vec4>() / 4.0;
            // A gamma of 2 approximates sRGB closely enough for averaging.
            let srgb_mean = || (quad.iter().map(|texel| texel * texel).sum::<Vec4>() / 4.0).sqrt().with_w(mean.w);
            (if self.is_srgb { srgb_mean() } else { mean } + 0.5).to_array().map(|component| component as u8)
        };
        let size = self.level_size(source_level + 1);
        let texels: Vec<_> = (0..size.y).flat_map(|y| (0..size.x).map(move |x| filter(IVec2::new(x, y)))).collect();
        PixelData::Rgba(texels.into_flattened())
    }

    /// Returns linear RGBA. `derivatives` are those of `uv` in screen x and y.
    #[inline]
    pub fn sample(&self, map: &TextureMap, uv: Vec2, derivatives: [Vec2; 2]) -> Vec4 {
        let footprint_squared = |derivative| {
            (map.uv_transform.transform_vector2(derivative) * self.level_size(0).as_vec2()).length_squared()
        };
        // round(log2(footprint)) is half the floating-point exponent of 2 × footprint².
        let exponent = (2.0 * footprint_squared(derivatives[0]).max(footprint_squared(derivatives[1]))).to_bits() >> 23;
        let level = (exponent.saturating_sub(127) as usize / 2).min(self.mip_levels.len());
        let (texels, size, [wrap_u, wrap_v]) = (self.level_texels(level), self.level_size(level), map.sampler.wrap);
        let fetch = |x: i32, y: i32| self.decode_texel(texels.read_pixel((y * size.x + x) as usize));

        let position = (map.uv_transform.transform_point2(uv) * size.as_vec2() - 0.5)
            .map(|coordinate| coordinate.clamp(-1e9, 1e9));
        let base = position.as_ivec2() - IVec2::from(position.cmplt(Vec2::ZERO));
        let fraction = position - base.as_vec2();
        let fraction = if map.sampler.nearest && level == 0 { fraction.round() } else { fraction };
        let (x0, x1) = (wrap_coordinate(base.x, size.x, wrap_u), wrap_coordinate(base.x + 1, size.x, wrap_u));
        let (y0, y1) = (wrap_coordinate(base.y, size.y, wrap_v), wrap_coordinate(base.y + 1, size.y, wrap_v));
        let filter_row = |y| fetch(x0, y).lerp(fetch(x1, y), fraction.x);
        filter_row(y0).lerp(filter_row(y1), fraction.y)
    }

    #[inline(always)]
    fn decode_texel(&self, [red, green, blue, alpha]: [u8; 4]) -> Vec4 {
        if self.is_srgb {
            let table = &*SRGB_DECODE_TABLE;
            Vec4::new(table[red as usize], table[green as usize], table[blue as usize], f32::from(alpha) / 255.0)
        } else {
            Vec4::new(red.into(), green.into(), blue.into(), alpha.into()) / 255.0
        }
    }
}

#[inline(always)]
fn wrap_coordinate(coordinate: i32, size: i32, mode: WrapMode) -> i32 {
    match mode {
        _ if (0..size).contains(&coordinate) => coordinate,
        WrapMode::Repeat => coordinate.rem_euclid(size),
        WrapMode::Mirror => coordinate.rem_euclid(2 * size).min((-1 - coordinate).rem_euclid(2 * size)),
        WrapMode::Clamp => coordinate.clamp(0, size - 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{ColorChannel, Id};

    #[test]
    fn magnification_interpolates_texels_and_minification_averages_them() {
        let image = Image::new("", 2, 1, PixelData::Grey(vec![0, 255]));
        let (texture, map) = (Texture::new(Arc::new(image), true), TextureMap::new(Id::new(0), ColorChannel::Red));
        let sample_red = |u: f32, derivative: f32| texture.sample(&map, Vec2::new(u, 0.5), [Vec2::X * derivative; 2]).x;
        assert_eq!([0.25, 0.5, 0.75, -0.25].map(|u| sample_red(u, 0.01)), [0.0, 0.5, 1.0, 1.0]);
        assert!((sample_red(0.25, 1.0) - 0.5).abs() < 0.05);
    }

    #[test]
    fn wrap_modes_map_out_of_range_coordinates() {
        let wrap_all = |mode| [-2, -1, 3, 4].map(|coordinate| wrap_coordinate(coordinate, 3, mode));
        assert_eq!(
            [WrapMode::Repeat, WrapMode::Mirror, WrapMode::Clamp].map(wrap_all),
            [[1, 2, 0, 1], [1, 0, 2, 1], [0, 0, 2, 2]]
        );
    }
}
