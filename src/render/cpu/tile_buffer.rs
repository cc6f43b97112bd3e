//! The colour and depth buffers of one raster tile: a full-width strip of rows that fits in one core's cache.

use std::ops::Range;

use glam::{IVec2, Vec4};

use super::simd::LANE_COUNT;
use crate::render::view::View;

pub const TILE_HEIGHT: usize = 16;

/// Rows are stored bottom first, and padded to a multiple of [`LANE_COUNT`] pixels.
pub struct TileBuffer {
    /// Counted from the bottom of the view.
    pub tile_index: usize,
    /// The inclusive minimum and exclusive maximum pixel, in the coordinates of the view.
    pub rect: [IVec2; 2],
    pub stride: usize,
    /// Reversed depth, cleared to 0.
    pub depths: Vec<f32>,
    /// Linear HDR colour with premultiplied alpha.
    pub colors: Vec<Vec4>,
}

impl TileBuffer {
    pub fn new(view: &View) -> Self {
        let stride = row_stride(view);
        Self {
            tile_index: 0,
            rect: [IVec2::ZERO; 2],
            stride,
            depths: vec![0.0; stride * TILE_HEIGHT],
            colors: vec![Vec4::ZERO; stride * TILE_HEIGHT],
        }
    }

    /// Clears the buffers, and assigns them to tile `tile_index` of `view`.
    pub fn reset(&mut self, view: &View, tile_index: usize) {
        let (size, min_y) = (view.size.as_ivec2(), (tile_index * TILE_HEIGHT) as i32);
        self.tile_index = tile_index;
        self.rect = [IVec2::new(0, min_y), size.with_y(size.y.min(min_y + TILE_HEIGHT as i32))];
        self.depths.fill(0.0);
        self.colors.fill(Vec4::ZERO);
    }

    #[inline(always)]
    pub fn rows(&self) -> Range<i32> {
        self.rect[0].y..self.rect[1].y
    }

    #[inline(always)]
    pub fn columns(&self) -> Range<i32> {
        0..self.rect[1].x
    }

    #[inline(always)]
    pub fn pixel_index(&self, x: i32, y: i32) -> usize {
        (y - self.rect[0].y) as usize * self.stride + x as usize
    }
}

pub fn row_stride(view: &View) -> usize {
    (view.size.x as usize).next_multiple_of(LANE_COUNT)
}

pub fn tile_count(view: &View) -> usize {
    (view.size.y as usize).div_ceil(TILE_HEIGHT)
}

/// The indices of the tiles that overlap `rows`, which must be inside the view.
#[inline(always)]
pub fn find_overlapping_tiles(rows: Range<i32>) -> Range<usize> {
    rows.start as usize / TILE_HEIGHT..(rows.end as usize).div_ceil(TILE_HEIGHT)
}
