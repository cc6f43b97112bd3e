//! Decodes the first image of a KTX2 file, stored in a Vulkan format or as Basis Universal data.

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow, bail};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{DynamicImage, RgbaImage};
use ktx2::{Format, Level, SupercompressionScheme};
use ruzstd::decoding::StreamingDecoder;

use super::{budget::ImageMemoryBudget, texel_format::TexelFormat};
use crate::{
    import::{limits, source::read_at_most},
    scene::CompressedImage,
};

/// Returns the pixels of the largest level, and the mip chain if it is block-compressed or can be transcoded to BC7.
pub fn decode_ktx2(bytes: &[u8], budget: &ImageMemoryBudget) -> Result<(DynamicImage, Option<CompressedImage>)> {
    let reader = ktx2::Reader::new(bytes).map_err(|error| anyhow!("corrupt KTX2 data ({error})"))?;
    let (header, levels) = (reader.header(), Vec::from_iter(reader.levels()));
    let total_bytes = levels.iter().map(|level| level.uncompressed_byte_length).fold(0, u64::saturating_add);
    limits::DECOMPRESSED_BYTES.check_count(total_bytes)?;
    let (width, height) = (header.pixel_width, header.pixel_height.max(1));
    let Some(texel_format) = header.format.and_then(convert_vulkan_format) else {
        return transcode_basis(bytes, width, height, budget);
    };
    let base_level =
        decompress_level(levels.first().context("the KTX2 file has no mip levels")?, header.supercompression_scheme)?;
    let pixels = texel_format.decode_image(&base_level, width, height, budget)?;
    // A level contains all array layers, faces and slices. Only the first is read.
    let read_level = |level: u32, byte_count| match level {
        0 => base_level.get(..byte_count).map(Vec::from),
        _ => decompress_level(levels.get(level as usize)?, header.supercompression_scheme)
            .ok()?
            .get(..byte_count)
            .map(Vec::from),
    };
    Ok((pixels, texel_format.read_mip_chain(width, height, budget, read_level)))
}

fn decompress_level<'a>(level: &Level<'a>, scheme: Option<SupercompressionScheme>) -> Result<Cow<'a, [u8]>> {
    let length = level.uncompressed_byte_length;
    Ok(match scheme {
        None => level.data.into(),
        Some(SupercompressionScheme::Zstandard) => read_at_most(StreamingDecoder::new(level.data)?, length)?.into(),
        Some(SupercompressionScheme::ZLIB) => read_at_most(flate2::read::ZlibDecoder::new(level.data), length)?.into(),
        Some(scheme) => bail!("unsupported KTX2 supercompression scheme {scheme:?}"),
    })
}

fn transcode_basis(
    bytes: &[u8],
    width: u32,
    height: u32,
    budget: &ImageMemoryBudget,
) -> Result<(DynamicImage, Option<CompressedImage>)> {
    budget.reserve_image(width, height)?;
    let describe_error = |error| anyhow!("corrupt or unsupported KTX2 data ({error:?})");
    let transcoder = Transcoder::new(bytes).map_err(describe_error)?;
    let pixels = transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(describe_error)?;
    let pixels = RgbaImage::from_raw(width, height, pixels).context("truncated KTX2 data")?;
    let read_level = |level, _| transcoder.transcode(level, TargetFormat::Bc7Rgba, DecodeFlags::NONE).ok();
    Ok((pixels.into(), TexelFormat::Bc7.read_mip_chain(width, height, budget, read_level)))
}

fn convert_vulkan_format(format: Format) -> Option<TexelFormat> {
    Some(match format {
        Format::R8_UNORM | Format::R8_SRGB => TexelFormat::GRAY,
        Format::R8G8B8_UNORM | Format::R8G8B8_SRGB => TexelFormat::RGB,
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => TexelFormat::RGBA,
        Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => TexelFormat::BGRA,
        Format::R16G16B16A16_SFLOAT => TexelFormat::RgbaHalf,
        Format::R32G32B32A32_SFLOAT => TexelFormat::RgbaFloat,
        Format::BC1_RGB_UNORM_BLOCK | Format::BC1_RGB_SRGB_BLOCK => TexelFormat::Bc1,
        Format::BC1_RGBA_UNORM_BLOCK | Format::BC1_RGBA_SRGB_BLOCK => TexelFormat::Bc1,
        Format::BC2_UNORM_BLOCK | Format::BC2_SRGB_BLOCK => TexelFormat::Bc2,
        Format::BC3_UNORM_BLOCK | Format::BC3_SRGB_BLOCK => TexelFormat::Bc3,
        Format::BC4_UNORM_BLOCK => TexelFormat::Bc4,
        Format::BC5_UNORM_BLOCK | Format::BC5_SNORM_BLOCK => {
            TexelFormat::Bc5 { is_signed: format == Format::BC5_SNORM_BLOCK }
        }
        Format::BC6H_UFLOAT_BLOCK => TexelFormat::Bc6 { is_signed: false },
        Format::BC6H_SFLOAT_BLOCK => TexelFormat::Bc6 { is_signed: true },
        Format::BC7_UNORM_BLOCK | Format::BC7_SRGB_BLOCK => TexelFormat::Bc7,
        _ => return None,
    })
}
