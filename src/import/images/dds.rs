//! Decodes the first image of a DirectDraw Surface (DDS) file.

use anyhow::{Context, Result};
use ddsfile::{Dds, DxgiFormat, FourCC, PixelFormat};
use image::DynamicImage;

use super::{budget::ImageMemoryBudget, texel_format::TexelFormat};
use crate::scene::CompressedImage;

/// Returns the pixels of the largest level, and the mip chain if it is block-compressed.
pub fn decode_dds(bytes: &[u8], budget: &ImageMemoryBudget) -> Result<(DynamicImage, Option<CompressedImage>)> {
    let dds = Dds::read(bytes)?;
    let texel_format = dds
        .header10
        .as_ref()
        .map_or_else(|| convert_legacy_format(&dds.header.spf), |header| convert_dxgi_format(header.dxgi_format));
    let texel_format = texel_format.context("unsupported DDS pixel format")?;
    let (width, height) = (dds.get_width(), dds.get_height());
    let pixels = texel_format.decode_image(&dds.data, width, height, budget)?;
    // A volume texture interleaves its other slices with the mip levels. Arrays and cube maps store their other images
    // last.
    let level_count = if dds.get_depth() > 1 { 1 } else { dds.get_num_mipmap_levels().max(1) };
    let mut remaining = &dds.data[..];
    let read_level =
        |level, byte_count| remaining.split_off(..byte_count).filter(|_| level < level_count).map(Vec::from);
    Ok((pixels, texel_format.read_mip_chain(width, height, budget, read_level)))
}

fn convert_dxgi_format(format: DxgiFormat) -> Option<TexelFormat> {
    use DxgiFormat::*;
    Some(match format {
        BC1_Typeless | BC1_UNorm | BC1_UNorm_sRGB => TexelFormat::Bc1,
        BC2_Typeless | BC2_UNorm | BC2_UNorm_sRGB => TexelFormat::Bc2,
        BC3_Typeless | BC3_UNorm | BC3_UNorm_sRGB => TexelFormat::Bc3,
        BC4_Typeless | BC4_UNorm => TexelFormat::Bc4,
        BC5_Typeless | BC5_UNorm | BC5_SNorm => TexelFormat::Bc5 { is_signed: format == BC5_SNorm },
        BC6H_Typeless | BC6H_UF16 | BC6H_SF16 => TexelFormat::Bc6 { is_signed: format == BC6H_SF16 },
        BC7_Typeless | BC7_UNorm | BC7_UNorm_sRGB => TexelFormat::Bc7,
        R8_UNorm => TexelFormat::GRAY,
        R8G8B8A8_Typeless | R8G8B8A8_UNorm | R8G8B8A8_UNorm_sRGB => TexelFormat::RGBA,
        B8G8R8A8_Typeless | B8G8R8A8_UNorm | B8G8R8A8_UNorm_sRGB => TexelFormat::BGRA,
        B8G8R8X8_Typeless | B8G8R8X8_UNorm | B8G8R8X8_UNorm_sRGB => TexelFormat::BGRX,
        R16G16B16A16_Float => TexelFormat::RgbaHalf,
        R32G32B32A32_Float => TexelFormat::RgbaFloat,
        _ => return None,
    })
}

fn convert_legacy_format(format: &PixelFormat) -> Option<TexelFormat> {
    const BC5U: u32 = u32::from_le_bytes(*b"BC5U");
    let Some(FourCC(code)) = format.fourcc else {
        let bits = format.rgb_bit_count.filter(|bits| (8..=32).contains(bits))?;
        let mut alpha = format.a_bit_mask.unwrap_or(0);
        // Pillow writes 32-bit masks for 16-bit luminance-alpha pixels.
        if bits == 16 && alpha == 0xff00_0000 {
            alpha = 0xff00;
        }
        let [red, green, blue] =
            match [format.r_bit_mask, format.g_bit_mask, format.b_bit_mask].map(Option::unwrap_or_default) {
                // Luminance, with or without a mask, occupies the bits that alpha does not.
                [_, 0, 0] => [u32::MAX >> (32 - bits) & !alpha; 3],
                masks => masks,
            };
        return Some(TexelFormat::Packed { byte_count: bits as usize / 8, masks: [red, green, blue, alpha] });
    };
    Some(match code {
        FourCC::DXT1 => TexelFormat::Bc1,
        FourCC::DXT2 | FourCC::DXT3 => TexelFormat::Bc2,
        FourCC::DXT4 | FourCC::DXT5 => TexelFormat::Bc3,
        FourCC::ATI1 | FourCC::BC4_UNORM => TexelFormat::Bc4,
        FourCC::ATI2 | BC5U | FourCC::BC5_SNORM => TexelFormat::Bc5 { is_signed: code == FourCC::BC5_SNORM },
        FourCC::A16B16G16R16F => TexelFormat::RgbaHalf,
        FourCC::A32B32G32R32F => TexelFormat::RgbaFloat,
        _ => return None,
    })
}
