//! Repacks, inverts and scales image channels as an export format requires, and encodes the result.

use std::{fs, sync::Arc};

use anyhow::Result;
use glam::Vec3;
use image::{
    ExtendedColorType, GrayImage, ImageEncoder, ImageFormat,
    codecs::png::{CompressionType, FilterType, PngEncoder},
    imageops,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{ExportContext, mesh_instance::approximate_opacity};
use crate::{
    math::color::{decode_srgb, encode_srgb_byte},
    scene::{AlphaMode, ColorChannel, IdVec, Image, ImageFile, Material, TextureMap},
};

/// The source of one channel of an output image, and the mapping of its bytes.
#[derive(Clone)]
struct ChannelSource {
    image: Arc<Image>,
    channel: ColorChannel,
    lookup_table: [u8; 256],
}

/// The sources of red, green, blue and alpha.
#[derive(Clone)]
pub struct ChannelPacking([ChannelSource; 4]);

/// `transfer` maps values in the range from 0 to 1.
fn build_lookup_table(transfer: impl Fn(f32) -> f32) -> [u8; 256] {
    std::array::from_fn(|byte| (transfer(byte as f32 / 255.0) * 255.0 + 0.5) as u8)
}

impl ChannelPacking {
    pub fn from_image(image: &Arc<Image>) -> Self {
        Self(ColorChannel::ALL.map(|channel| ChannelSource {
            image: image.clone(),
            channel,
            lookup_table: build_lookup_table(|value| value),
        }))
    }

    /// Multiplies an sRGB `image` by the linear colour `tint`, and makes it opaque.
    pub fn from_tinted_image(image: &Arc<Image>, tint: Vec3) -> Self {
        let mut packing = Self::from_image(image).with_max_value(ColorChannel::Alpha);
        for (source, factor) in packing.0.iter_mut().zip(tint.to_array()) {
            source.lookup_table =
                source.lookup_table.map(|byte| encode_srgb_byte(decode_srgb(f32::from(byte) / 255.0) * factor));
        }
        packing
    }

    /// Converts to the convention in which green points up.
    pub fn from_normal_map(image: &Arc<Image>, map: &TextureMap) -> Self {
        let mut packing = Self::from_image(image);
        if map.flip_green {
            packing.0[ColorChannel::Green as usize].lookup_table.reverse();
        }
        packing
    }

    pub fn with_max_value(mut self, channel: ColorChannel) -> Self {
        self.0[channel as usize].lookup_table = [u8::MAX; 256];
        self
    }

    /// Fills `channel` with the scalar value of `map`, passed through `transfer`.
    pub fn with_scalar_map(
        mut self,
        channel: ColorChannel,
        map: &TextureMap,
        images: &IdVec<Arc<Image>>,
        transfer: impl Fn(f32) -> f32,
    ) -> Self {
        let [black, white] = map.range;
        let lookup_table = build_lookup_table(|value| transfer(black + (white - black) * value));
        self.0[channel as usize] =
            ChannelSource { image: images[map.image].clone(), channel: map.channel, lookup_table };
        self
    }

    /// Bakes the opacity factor and the alpha cutoff into `channel`, for a format that has neither.
    pub fn with_opacity(
        self,
        channel: ColorChannel,
        material: &Material,
        map: &TextureMap,
        images: &IdVec<Arc<Image>>,
    ) -> Self {
        self.with_scalar_map(channel, map, images, |value| match material.alpha_mode {
            AlphaMode::Mask { cutoff } => f32::from(value * material.opacity >= cutoff),
            AlphaMode::Opaque | AlphaMode::Blend => value * approximate_opacity(material),
        })
    }

    /// Copies red to green and blue, and makes the image opaque.
    pub fn into_grayscale(self) -> Self {
        let [red, ..] = self.0;
        Self([(); 4].map(|()| red.clone())).with_max_value(ColorChannel::Alpha)
    }

    /// The result has the size of the largest source image.
    fn encode_image(&self, image_files: &[ImageFile]) -> Result<EncodedImage> {
        let max_size = |(width, height): (u32, u32), source: &ChannelSource| {
            (width.max(source.image.width), height.max(source.image.height))
        };
        let (width, height) = self.0.iter().fold((1, 1), max_size);
        let [red, green, blue, alpha] = &self.0.each_ref().map(|source| source.extract_plane(width, height));
        let first_image = &self.0[0].image;
        let texels = || (0..red.len()).map(|index| [red[index], green[index], blue[index], alpha[index]]);
        if texels().eq(first_image.pixels.iter())
            && let Some(original) = find_original_file(first_image, image_files)
        {
            return Ok(original);
        }
        let (pixels, color_type) = match (alpha.iter().all(|&byte| byte == u8::MAX), red == green && green == blue) {
            (true, true) => (red.clone(), ExtendedColorType::L8),
            (true, false) => (texels().flat_map(|[color @ .., _]| color).collect(), ExtendedColorType::Rgb8),
            (false, _) => (texels().flatten().collect(), ExtendedColorType::Rgba8),
        };
        let mut bytes = Vec::new();
        PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Adaptive)
            .write_image(&pixels, width, height, color_type)?;
        Ok(EncodedImage { name: first_image.name.clone(), format: ImageFormat::Png, bytes })
    }
}

impl ChannelSource {
    fn extract_plane(&self, width: u32, height: u32) -> Vec<u8> {
        let Image { width: source_width, height: source_height, pixels, .. } = &*self.image;
        let plane = pixels.iter().map(|texel| self.lookup_table[usize::from(texel[self.channel as usize])]).collect();
        if (*source_width, *source_height) == (width, height) {
            return plane;
        }
        let plane = GrayImage::from_raw(*source_width, *source_height, plane).unwrap_or_default();
        imageops::resize(&plane, width, height, imageops::FilterType::Triangle).into_raw()
    }
}

/// Returns the PNG or JPEG file of `image` if it still has the same pixels. Copying it keeps a JPEG small.
fn find_original_file(image: &Arc<Image>, image_files: &[ImageFile]) -> Option<EncodedImage> {
    let bytes = match &image.path {
        Some(path) => fs::read(path).ok()?,
        None => image_files.iter().find(|file| file.image == *image)?.bytes.clone(),
    };
    let format = match image::guess_format(&bytes).ok()? {
        ImageFormat::Png => ImageFormat::Png,
        // glTF does not allow CMYK.
        ImageFormat::Jpeg if read_jpeg_channel_count(&bytes)? <= 3 => ImageFormat::Jpeg,
        _ => return None,
    };
    let is_same = image::load_from_memory(&bytes).ok()?.into_rgba8().pixels().map(|it| it.0).eq(image.pixels.iter());
    is_same.then(|| EncodedImage { name: image.name.clone(), format, bytes })
}

/// Walks the segments, each of which begins with a marker and a length, up to the frame header.
fn read_jpeg_channel_count(bytes: &[u8]) -> Option<u8> {
    let mut rest = bytes.get(2..)?;
    loop {
        rest = match *rest {
            [0xff, 0xc0..=0xc2, ..] => return rest.get(9).copied(),
            [0xff, _, high, low, ..] => rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..)?,
            _ => return None,
        };
    }
}

pub struct EncodedImage {
    pub name: String,
    /// PNG or JPEG.
    pub format: ImageFormat,
    pub bytes: Vec<u8>,
}

type ChannelPackingKey = [(*const Image, ColorChannel, [u8; 256]); 4];

/// The distinct images of an export.
#[derive(Default)]
pub struct ExportTextureSet {
    packings: Vec<ChannelPacking>,
    indices: FxHashMap<ChannelPackingKey, usize>,
}

impl ExportTextureSet {
    pub fn add_texture(&mut self, packing: ChannelPacking) -> usize {
        let key = packing.0.each_ref().map(|source| (Arc::as_ptr(&source.image), source.channel, source.lookup_table));
        *self.indices.entry(key).or_insert_with(|| {
            self.packings.push(packing);
            self.packings.len() - 1
        })
    }

    pub fn encode_images(&self, image_files: &[ImageFile]) -> Result<Vec<EncodedImage>> {
        self.packings.par_iter().map(|packing| packing.encode_image(image_files)).collect()
    }

    /// Returns the file names. They name no texture slot, so that texture matching does not assign them to another model.
    pub fn write_sidecars(&self, context: &mut ExportContext) -> Result<Vec<String>> {
        let write_image = |(index, EncodedImage { format, bytes, .. }): (usize, EncodedImage)| {
            context.files.write_sidecar(&format!("_image{}.{}", index + 1, format.extensions_str()[0]), &bytes)
        };
        self.encode_images(context.image_files)?.into_iter().enumerate().map(write_image).collect()
    }
}
