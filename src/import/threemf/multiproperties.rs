//! Blends the layers of a `<multiproperties>` group in linear RGB (Materials Extension, chapter 5).

use std::io::Cursor;

use anyhow::{Result, ensure};
use glam::{Affine2, UVec2, Vec2, Vec3, Vec4};
use image::{ImageFormat, ImageReader, RgbImage, RgbaImage, imageops};
use rayon::prelude::*;

use crate::math::color::{LINEAR_FROM_SRGB_BYTE, encode_srgb};

/// The total for all textures of one model part.
const MAX_BAKED_PIXELS: u64 = 1 << 28;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LayerSource {
    /// Linear RGBA, in the encoding of vertex colours.
    Color([u16; 4]),
    /// The id of a `<texture2d>`.
    LayerTexture(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum BlendMethod {
    Mix,
    Multiply,
}

/// The layers at one corner, bottom first.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct LayerStack {
    /// The display colour of the base material, which is visible where the blended layers are transparent.
    pub material_color: Option<[u16; 4]>,
    pub layers: Vec<(LayerSource, BlendMethod)>,
}

pub struct LayerTexture {
    pub encoded: Vec<u8>,
    /// For u and v, whether the tile style is `none`: transparent outside the range 0 to 1.
    pub has_transparent_border: [bool; 2],
}

impl LayerStack {
    /// `sample_texture` returns the linear RGBA of the texture at an index of `layers`.
    pub fn blend_layers(&self, sample_texture: impl Fn(usize) -> Vec4) -> Vec3 {
        let unpack = |color: [u16; 4]| Vec4::from(color.map(f32::from)) / 65535.0;
        let mut colors = self.layers.iter().enumerate().map(|(index, &(source, method))| match source {
            LayerSource::Color(color) => (unpack(color), method),
            LayerSource::LayerTexture(_) => (sample_texture(index), method),
        });
        let first = colors.next().map_or(Vec4::ZERO, |(color, _)| color);
        let blended = colors.fold(first, |below, (color, method)| match method {
            BlendMethod::Mix => below.lerp(color.with_w(1.0), color.w),
            BlendMethod::Multiply => below * color,
        });
        self.material_color.map_or(blended, |material| unpack(material).lerp(blended, blended.w)).truncate()
    }

    /// Bakes the layers, whose textures must share their coordinates, into an opaque PNG. Also returns the transform
    /// from those coordinates to the PNG's. Adds its size to `baked_pixel_count`.
    pub fn bake_texture<'a>(
        &self,
        find_texture: impl Fn(u32) -> Option<&'a LayerTexture>,
        baked_pixel_count: &mut u64,
    ) -> Result<(Vec<u8>, Affine2)> {
        let mut images = Vec::new();
        for &(source, _) in &self.layers {
            ensure!(*baked_pixel_count < MAX_BAKED_PIXELS, "the layers exceed the limit of {MAX_BAKED_PIXELS} pixels");
            let texture = if let LayerSource::LayerTexture(id) = source { find_texture(id) } else { None };
            let image = texture.map(decode_texture).transpose()?;
            *baked_pixel_count += image.as_ref().map_or(0, |(image, _)| image.pixels().len() as u64);
            images.push(image);
        }
        let size =
            images.iter().flatten().map(|(image, _)| UVec2::from(image.dimensions())).fold(UVec2::ONE, UVec2::max);
        ensure!(
            u64::from(size.x) * u64::from(size.y) <= MAX_BAKED_PIXELS,
            "the layers exceed the limit of {MAX_BAKED_PIXELS} pixels"
        );
        for (image, _) in images.iter_mut().flatten().filter(|(image, _)| image.dimensions() != size.into()) {
            *image = imageops::resize(image, size.x, size.y, imageops::FilterType::Triangle);
        }

        // A one-texel border, to which the sampler clamps, stores the colour outside a texture with tile style `none`.
        let border = images.iter().flatten().map(|(_, border)| *border).fold(UVec2::ZERO, UVec2::max);
        let baked_size = size + 2 * border;
        let mut baked = RgbImage::new(baked_size.x, baked_size.y);
        baked.par_chunks_mut(3).enumerate().with_min_len(1 << 12).for_each(|(index, output)| {
            let texel = UVec2::new(index as u32 % baked_size.x, index as u32 / baked_size.x);
            let inner = texel.saturating_sub(border).min(size - 1);
            let color = self.blend_layers(|layer| {
                let Some((image, layer_border)) = &images[layer] else { return Vec4::ZERO };
                let is_outside = ((inner + border).cmpne(texel) & layer_border.cmpgt(UVec2::ZERO)).any();
                let [red, green, blue, alpha] = image.get_pixel(inner.x, inner.y).0;
                let linear =
                    Vec3::from([red, green, blue].map(|byte| f32::from(LINEAR_FROM_SRGB_BYTE[usize::from(byte)])));
                (linear / 65535.0).extend(if is_outside { 0.0 } else { f32::from(alpha) / 255.0 })
            });
            output.copy_from_slice(&color.to_array().map(|channel| (encode_srgb(channel) * 255.0 + 0.5) as u8));
        });
        let mut encoded = Cursor::new(Vec::new());
        baked.write_to(&mut encoded, ImageFormat::Png)?;
        let [scale, offset]: [Vec2; 2] = [size, border].map(|texels| texels.as_vec2() / baked_size.as_vec2());
        Ok((encoded.into_inner(), Affine2::from_scale_angle_translation(scale, 0.0, offset)))
    }
}

/// Also returns the width of the border that the texture needs along u and v.
fn decode_texture(texture: &LayerTexture) -> Result<(RgbaImage, UVec2)> {
    let image = ImageReader::new(Cursor::new(&texture.encoded)).with_guessed_format()?.decode()?;
    Ok((image.into_rgba8(), texture.has_transparent_border.map(u32::from).into()))
}
