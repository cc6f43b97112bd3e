//! Decodes the AV1 tiles of an image, and stitches their planes.

use anyhow::{Context, Result, anyhow, ensure};
use avif_parse::AV1Metadata;
use glam::UVec2;
use rayon::prelude::*;
use re_rav1d::{Decoder, Picture, PixelLayout, PlanarImageComponent, Settings};

use super::heif::{HeifContainer, TileGrid};
use crate::import::images::budget::ImageMemoryBudget;

/// Decoded tiles of equal size and pixel format, which together cover `size`.
pub struct TiledFrame {
    /// In row-major order, and never empty.
    tiles: Vec<Picture>,
    column_count: usize,
    pub size: UVec2,
}

impl TiledFrame {
    pub fn decode_tiles(container: &HeifContainer, grid: &TileGrid, budget: &ImageMemoryBudget) -> Result<Self> {
        let header = AV1Metadata::parse_av1_bitstream(&container.read_item_data(grid.tile_ids[0])?)
            .map_err(|error| anyhow!("invalid AV1 sequence header ({error})"))?;
        let max_tile_size = UVec2::new(header.max_frame_width.get(), header.max_frame_height.get());
        let max_size = max_tile_size * grid.tile_counts;
        budget.reserve_image(max_size.x, max_size.y)?;
        let decode_tile = |&id: &u32| {
            let data = container.read_item_data(id)?;
            // Any number of tiles can reference the same bytes.
            budget.reserve_bytes(data.len() as u64)?;
            decode_picture(data, max_tile_size.element_product()).context("corrupt AV1 data")
        };
        let tiles: Vec<_> = grid.tile_ids.par_iter().map(decode_tile).collect::<Result<_>>()?;

        let get_format = |tile: &Picture| (get_picture_size(tile), tile.pixel_layout(), tile.bit_depth());
        ensure!(
            tiles.iter().all(|tile| get_format(tile) == get_format(&tiles[0])),
            "the tiles differ in size or pixel format"
        );
        let tile_size = get_picture_size(&tiles[0]);
        let size = grid.output_size.unwrap_or(tile_size);
        ensure!(
            size.min_element() > 0 && size.cmple(tile_size * grid.tile_counts).all(),
            "{} tiles of {tile_size} pixels do not cover an image of {size} pixels",
            grid.tile_counts
        );
        let frame = Self { tiles, column_count: grid.tile_counts.x as usize, size };
        let is_misaligned = (tile_size & frame.get_subsampling_shift(PlanarImageComponent::U)).cmpgt(UVec2::ZERO);
        ensure!(
            !(is_misaligned & size.cmpgt(tile_size)).any(),
            "tiles with subsampled chroma have the odd size {tile_size}"
        );
        Ok(frame)
    }

    pub fn first_tile(&self) -> &Picture {
        &self.tiles[0]
    }

    /// For each axis, 1 if the plane has half the frame's resolution, and otherwise 0.
    pub fn get_subsampling_shift(&self, component: PlanarImageComponent) -> UVec2 {
        match (component, self.first_tile().pixel_layout()) {
            (PlanarImageComponent::Y, _) | (_, PixelLayout::I400 | PixelLayout::I444) => UVec2::ZERO,
            (_, PixelLayout::I422) => UVec2::X,
            (_, PixelLayout::I420) => UVec2::ONE,
        }
    }

    /// Returns the tightly packed samples of one plane, and its size. Planes are stitched before chroma is
    /// interpolated, so that tile boundaries leave no seams.
    pub fn stitch_plane(&self, component: PlanarImageComponent) -> (Vec<u8>, UVec2) {
        let shift = self.get_subsampling_shift(component);
        let [size, tile_size] = [self.size, get_picture_size(self.first_tile())].map(|size| (size + shift) >> shift);
        let sample_bytes = self.first_tile().bit_depth().div_ceil(8);
        let (row_bytes, tile_row_bytes) = (size.x as usize * sample_bytes, tile_size.x as usize * sample_bytes);
        let mut samples = vec![0; row_bytes * size.y as usize];
        for (band, tiles) in
            samples.chunks_mut(row_bytes * tile_size.y as usize).zip(self.tiles.chunks(self.column_count))
        {
            for (offset, tile) in (0..row_bytes).step_by(tile_row_bytes).zip(tiles) {
                let (plane, byte_count) = (tile.plane(component), tile_row_bytes.min(row_bytes - offset));
                for (row, tile_row) in band.chunks_mut(row_bytes).zip(plane.chunks(tile.stride(component) as usize)) {
                    row[offset..][..byte_count].copy_from_slice(&tile_row[..byte_count]);
                }
            }
        }
        (samples, size)
    }
}

fn get_picture_size(picture: &Picture) -> UVec2 {
    UVec2::new(picture.width(), picture.height())
}

fn decode_picture(data: Vec<u8>, max_pixel_count: u32) -> Result<Picture> {
    ensure!(!data.is_empty(), "the item is empty");
    let mut settings = Settings::new();
    // Tiles and images are already decoded in parallel.
    settings.set_n_threads(1);
    settings.set_all_layers(false);
    settings.set_frame_size_limit(max_pixel_count);
    let mut decoder = Decoder::with_settings(&settings)?;
    match decoder.send_data(data, None, None, None) {
        Err(error) if !error.is_again() => Err(error.into()),
        _ => Ok(decoder.get_picture()?),
    }
}
