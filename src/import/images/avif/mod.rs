//! Decodes the primary image of an AVIF file: one AV1 frame or a grid of them, with an optional alpha plane.

mod frame;
mod heif;
mod yuv;

use anyhow::{Context, Result, ensure};
use glam::UVec2;
use image::{DynamicImage, RgbImage, RgbaImage};
use rayon::prelude::*;
use re_rav1d::PlanarImageComponent;

use self::{
    frame::TiledFrame,
    heif::HeifContainer,
    yuv::{PlaneReader, YuvConverter},
};
use super::budget::ImageMemoryBudget;

/// Whether `bytes` begin with an `ftyp` box that has an AVIF brand.
pub fn is_avif(bytes: &[u8]) -> bool {
    let [_, _, _, box_size, b'f', b't', b'y', b'p', ..] = *bytes else { return false };
    let brands = bytes.get(8..box_size.into()).unwrap_or_default();
    brands.as_chunks().0.iter().any(|brand| matches!(brand, b"avif" | b"avis"))
}

pub fn decode_avif(bytes: &[u8], budget: &ImageMemoryBudget) -> Result<DynamicImage> {
    let container = HeifContainer::from_bytes(bytes).context("invalid AVIF container")?;
    let color_grid = container.read_tile_grid(container.primary_item_id)?;
    let alpha_grid = container.find_alpha_grid(&color_grid)?;
    let decode_grid = |grid| TiledFrame::decode_tiles(&container, grid, budget);
    let (color, alpha) = rayon::join(|| decode_grid(&color_grid), || alpha_grid.as_ref().map(decode_grid));
    let (color, alpha) = (color?, alpha.transpose()?);
    let UVec2 { x: width, y: height } = color.size;
    let find_nclx = |id| container.find_property(id, b"colr", b"nclx");
    let converter =
        YuvConverter::new(&color, find_nclx(container.primary_item_id).or(find_nclx(color_grid.tile_ids[0])))?;
    let Some(alpha) = alpha else {
        let pixels = fill_pixels(width, height, |position| converter.read_color(position).to_array());
        return Ok(RgbImage::from_raw(width, height, pixels).context("invalid image size")?.into());
    };
    ensure!(alpha.size == color.size, "the alpha plane has {} pixels, but the image has {}", alpha.size, color.size);
    let is_premultiplied = container.has_premultiplied_alpha();
    let alpha = PlaneReader::new(&alpha, PlanarImageComponent::Y, alpha.first_tile().color_range(), false);
    let pixels = fill_pixels(width, height, |position| {
        let (color, alpha) = (converter.read_color(position), alpha.read_value(position));
        (if is_premultiplied && alpha > 0.0 { color / alpha } else { color }).extend(alpha).to_array()
    });
    Ok(RgbaImage::from_raw(width, height, pixels).context("invalid image size")?.into())
}

/// `read_pixel` returns channel values in the range 0 to 1.
fn fill_pixels<const N: usize>(width: u32, height: u32, read_pixel: impl Fn(UVec2) -> [f32; N] + Sync) -> Vec<u8> {
    let mut pixels = vec![[0; N]; width as usize * height as usize];
    pixels.par_chunks_mut(width as usize).zip(0..height).for_each(|(row, y)| {
        for (pixel, x) in row.iter_mut().zip(0..) {
            *pixel = read_pixel(UVec2::new(x, y)).map(|value| (value * 255.0 + 0.5) as u8);
        }
    });
    pixels.into_flattened()
}
