//! The GPU texel formats of DDS and KTX2 files, and their decoders.

use anyhow::{Context, Result, ensure};
use half::f16;
use image::{DynamicImage, Rgb32FImage, Rgba32FImage, RgbaImage};
use rayon::prelude::*;

use super::budget::ImageMemoryBudget;
use crate::scene::{BlockFormat, CompressedImage};

#[derive(Clone, Copy)]
pub enum TexelFormat {
    /// Little-endian texels of `byte_count` bytes, with the bit masks of red, green, blue and alpha.
    Packed {
        byte_count: usize,
        masks: [u32; 4],
    },
    RgbaHalf,
    RgbaFloat,
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5 {
        is_signed: bool,
    },
    Bc6 {
        is_signed: bool,
    },
    Bc7,
}

impl TexelFormat {
    pub const GRAY: Self = Self::Packed { byte_count: 1, masks: [0xff, 0xff, 0xff, 0] };
    pub const RGB: Self = Self::Packed { byte_count: 3, masks: [0xff, 0xff00, 0xff_0000, 0] };
    pub const RGBA: Self = Self::Packed { byte_count: 4, masks: [0xff, 0xff00, 0xff_0000, 0xff00_0000] };
    pub const BGRA: Self = Self::Packed { byte_count: 4, masks: [0xff_0000, 0xff00, 0xff, 0xff00_0000] };
    pub const BGRX: Self = Self::Packed { byte_count: 4, masks: [0xff_0000, 0xff00, 0xff, 0] };

    /// Returns the side length of a block in texels, and its size in bytes.
    fn get_block_layout(self) -> (usize, usize) {
        match self {
            Self::Packed { byte_count: bytes, .. } => (1, bytes),
            Self::RgbaHalf => (1, 8),
            Self::RgbaFloat => (1, 16),
            Self::Bc1 | Self::Bc4 => (4, 8),
            Self::Bc2 | Self::Bc3 | Self::Bc5 { .. } | Self::Bc6 { .. } | Self::Bc7 => (4, 16),
        }
    }

    fn to_block_format(self) -> Option<BlockFormat> {
        match self {
            Self::Bc1 => Some(BlockFormat::Bc1),
            Self::Bc2 => Some(BlockFormat::Bc2),
            Self::Bc3 => Some(BlockFormat::Bc3),
            Self::Bc4 => Some(BlockFormat::Bc4),
            Self::Bc5 { is_signed } => Some(BlockFormat::Bc5 { is_signed }),
            Self::Bc7 => Some(BlockFormat::Bc7),
            Self::Packed { .. } | Self::RgbaHalf | Self::RgbaFloat | Self::Bc6 { .. } => None,
        }
    }

    /// Collects mip levels until `read_level(level, byte_count)` returns `None` or `budget` is exhausted.
    /// Returns `None` if the format is not block-compressed or no level was read.
    pub fn read_mip_chain(
        self,
        width: u32,
        height: u32,
        budget: &ImageMemoryBudget,
        mut read_level: impl FnMut(u32, usize) -> Option<Vec<u8>>,
    ) -> Option<CompressedImage> {
        let format = self.to_block_format()?;
        let levels = (0..=width.max(height).ilog2()).map_while(|level| {
            let [columns, rows] = [width, height].map(|side| (side >> level).max(1).div_ceil(4) as usize);
            let byte_count = columns * rows * format.bytes_per_block();
            budget.reserve_bytes(byte_count as u64).ok()?;
            read_level(level, byte_count).filter(|bytes| bytes.len() == byte_count)
        });
        Some(CompressedImage { format, levels: levels.collect() }).filter(|image| !image.levels.is_empty())
    }

    /// Decodes the image at the start of `data`.
    pub fn decode_image(
        self,
        data: &[u8],
        width: u32,
        height: u32,
        budget: &ImageMemoryBudget,
    ) -> Result<DynamicImage> {
        budget.reserve_image(width, height)?;
        let (side, block_bytes) = self.get_block_layout();
        ensure!((1..=16).contains(&block_bytes), "invalid texel size of {block_bytes} bytes");
        let row_bytes = (width as usize).div_ceil(side) * block_bytes;
        let data = data.get(..row_bytes * (height as usize).div_ceil(side)).context("truncated texel data")?;
        let create_float_image =
            |values| Ok(Rgba32FImage::from_raw(width, height, values).context("truncated texel data")?.into());
        match self {
            Self::RgbaHalf => {
                create_float_image(data.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).into()).collect())
            }
            Self::RgbaFloat => {
                create_float_image(data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
            }
            Self::Bc6 { is_signed } => {
                let mut image = Rgb32FImage::new(width, height);
                self.decode_blocks(image.as_chunks_mut().0, width, data, |block, texels: &mut [[f32; 3]; 16]| {
                    bcdec_rs::bc6h_float(block, texels.as_flattened_mut(), 12, is_signed);
                });
                Ok(image.into())
            }
            _ => {
                let mut image = RgbaImage::new(width, height);
                self.decode_blocks(image.as_chunks_mut().0, width, data, |block, texels| {
                    self.decode_block(block, texels)
                });
                Ok(image.into())
            }
        }
    }

    fn decode_blocks<Pixel: Copy + Default + Send>(
        self,
        pixels: &mut [Pixel],
        width: u32,
        data: &[u8],
        decode_block: impl Fn(&[u8], &mut [Pixel; 16]) + Sync,
    ) {
        let ((side, block_bytes), width) = (self.get_block_layout(), width as usize);
        let bands = pixels.par_chunks_mut(side * width);
        bands.zip(data.par_chunks(width.div_ceil(side) * block_bytes)).for_each(|(band, blocks)| {
            let mut texels = [Pixel::default(); 16];
            for (column, block) in blocks.chunks(block_bytes).enumerate() {
                decode_block(block, &mut texels);
                for (row, texels) in band.chunks_mut(width).zip(texels.chunks(side)) {
                    row[column * side..].iter_mut().zip(texels).for_each(|(pixel, texel)| *pixel = *texel);
                }
            }
        });
    }

    fn decode_block(self, block: &[u8], texels: &mut [[u8; 4]; 16]) {
        match self {
            Self::Packed { masks, .. } => texels[0] = unpack_masked_texel(block, masks),
            Self::Bc1 => bcdec_rs::bc1(block, texels.as_flattened_mut(), 16),
            Self::Bc2 => bcdec_rs::bc2(block, texels.as_flattened_mut(), 16),
            Self::Bc3 => bcdec_rs::bc3(block, texels.as_flattened_mut(), 16),
            Self::Bc7 => bcdec_rs::bc7(block, texels.as_flattened_mut(), 16),
            Self::Bc4 => {
                let mut values = [0; 16];
                bcdec_rs::bc4(block, &mut values, 4, false);
                *texels = values.map(|value| [value, value, value, u8::MAX]);
            }
            Self::Bc5 { is_signed } => {
                let mut pairs = [[0.0; 2]; 16];
                bcdec_rs::bc5_float(block, pairs.as_flattened_mut(), 8, is_signed);
                *texels = pairs
                    .map(|pair| reconstruct_normal(if is_signed { pair } else { pair.map(|value| 2.0 * value - 1.0) }));
            }
            Self::RgbaHalf | Self::RgbaFloat | Self::Bc6 { .. } => unreachable!("floats are not decoded to bytes"),
        }
    }
}

fn unpack_masked_texel(bytes: &[u8], masks: [u32; 4]) -> [u8; 4] {
    let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    std::array::from_fn(|channel| match u64::from(masks[channel]) {
        0 => [0, 0, 0, u8::MAX][channel],
        mask => (((u64::from(word) & mask) * 255 + mask / 2) / mask) as u8,
    })
}

/// Two-channel textures are normal maps. Z is reconstructed from X and Y, assuming unit length.
fn reconstruct_normal([x, y]: [f32; 2]) -> [u8; 4] {
    [x, y, (1.0 - x * x - y * y).max(0.0).sqrt(), 1.0].map(|value| (value * 127.5 + 128.0) as u8)
}
