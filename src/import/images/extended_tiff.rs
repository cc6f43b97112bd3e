//! Decodes the TIFF formats that the `image` crate does not: greyscale with alpha, floating-point greyscale and
//! palette.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use image::{DynamicImage, ImageBuffer, Luma, LumaA, RgbaImage};
use memchr::memmem;
use tiff::{
    ColorType,
    decoder::{Decoder, DecodingResult, Limits},
    tags::Tag,
};

use super::budget::ImageMemoryBudget;

pub fn requires_tiff_decoder(bytes: &[u8]) -> bool {
    Decoder::new(Cursor::new(bytes)).is_ok_and(|mut decoder| {
        matches!(decoder.colortype(), Ok(ColorType::Multiband { num_samples: 2, .. } | ColorType::Gray(32)))
            || matches!(decoder.find_tag_unsigned(Tag::PhotometricInterpretation), Ok(Some(3u16)))
    })
}

pub fn decode_tiff(bytes: &[u8], budget: &ImageMemoryBudget) -> Result<DynamicImage> {
    let mut decoder = Decoder::new(Cursor::new(relabel_palette_as_grayscale(bytes)))?;
    let ((width, height), color_type) = (decoder.dimensions()?, decoder.colortype()?);
    let palette = decoder.get_tag_u16_vec(Tag::ColorMap).ok();
    budget.reserve_image(width, height)?;
    let image = match (color_type, decoder.with_limits(Limits::unlimited()).read_image()?, palette) {
        (ColorType::Gray(bits @ (1 | 2 | 4 | 8)), DecodingResult::U8(rows), Some(palette)) => {
            expand_palette(&rows, bits.into(), &palette, width, height)
        }
        (ColorType::Gray(_), DecodingResult::F32(samples), _) => {
            let samples = ImageBuffer::<Luma<f32>, _>::from_raw(width, height, samples);
            samples.map(|samples| image::buffer::ConvertBuffer::<image::Rgba32FImage>::convert(&samples).into())
        }
        (ColorType::Multiband { bit_depth: 8, .. }, DecodingResult::U8(pairs), _) => {
            ImageBuffer::<LumaA<u8>, _>::from_raw(width, height, pairs).map(Into::into)
        }
        (ColorType::Multiband { bit_depth: 16, .. }, DecodingResult::U16(pairs), _) => {
            ImageBuffer::<LumaA<u16>, _>::from_raw(width, height, pairs).map(Into::into)
        }
        _ => bail!("unsupported TIFF pixel format {color_type:?}"),
    };
    image.context("corrupt TIFF data")
}

/// The decoder rejects palette images, so PhotometricInterpretation (TIFF 6.0, section 5) is patched to BlackIsZero.
fn relabel_palette_as_grayscale(bytes: &[u8]) -> Vec<u8> {
    let (entry, value_offset) = match bytes {
        [b'I', ..] => ([6, 1, 3, 0, 1, 0, 0, 0, 3, 0], 8),
        _ => ([1, 6, 0, 3, 0, 0, 0, 1, 0, 3], 9),
    };
    let mut patched = bytes.to_vec();
    memmem::find_iter(bytes, &entry).for_each(|start| patched[start + value_offset] = 1);
    patched
}

/// `palette` has all red values, then green, then blue. Each row of `rows` starts at a byte boundary.
fn expand_palette(rows: &[u8], bits: usize, palette: &[u16], width: u32, height: u32) -> Option<DynamicImage> {
    let (color_count, row_bytes) = (1 << bits, (width as usize * bits).div_ceil(8));
    let (palette, rows) = (palette.get(..3 * color_count)?, rows.get(..row_bytes * height as usize)?);
    let read_pixel = |x: u32, y: u32| {
        let bit = x as usize * bits;
        let index = usize::from(rows[y as usize * row_bytes + bit / 8]) >> (8 - bits - bit % 8) & (color_count - 1);
        let [red, green, blue] = [0, 1, 2].map(|channel| (palette[channel * color_count + index] >> 8) as u8);
        [red, green, blue, u8::MAX].into()
    };
    Some(RgbaImage::from_fn(width, height, read_pixel).into())
}
