//! The depth that has been drawn so far, read back for occlusion culling.

use anyhow::Result;
use glam::{U16Vec2, UVec2, Vec2};
use wide::f32x8;

use super::cluster_culling::{DEPTH_BIAS, TILE_SIZE, VisibleCluster};
use crate::gl::{Gl, Texture};

/// The side of the largest rectangle that is tested pixel by pixel.
const MAX_RECT_SIZE: usize = 8;

/// Covers a rectangle of whole tiles.
pub struct OcclusionBuffer {
    depths: Vec<f32>,
    size: UVec2,
    /// The farthest depth in each tile.
    tile_depths: Vec<f32>,
    first_tile: U16Vec2,
    tiles_per_row: usize,
}

impl OcclusionBuffer {
    /// Reads the part of `depth` that `clusters` may touch. Blocks until it has been drawn.
    pub fn read<'a>(
        gl: &Gl,
        depth: &Texture,
        clusters: impl Iterator<Item = &'a VisibleCluster> + Clone,
    ) -> Result<Self> {
        let last_tile = clusters.clone().map(|cluster| cluster.tiles[1]).fold(U16Vec2::MIN, U16Vec2::max);
        let first_tile = clusters.map(|cluster| cluster.tiles[0]).fold(last_tile, U16Vec2::min);
        let [min, max] = [first_tile, last_tile + 1].map(|tile| (tile.as_uvec2() * TILE_SIZE as u32).min(depth.size()));
        let (size, width) = (max - min, (max - min).x as usize);
        let mut depths = gl.bind_framebuffer(&[], Some(depth))?.read_depths(min, size);
        let (mut tile_depths, mut column_depths) = (Vec::new(), vec![0.0f32; width]);
        for tile_row in depths.chunks(width * TILE_SIZE) {
            column_depths.fill(1.0);
            for row in tile_row.chunks(width) {
                column_depths.iter_mut().zip(row).for_each(|(farthest, &depth)| *farthest = farthest.min(depth));
            }
            tile_depths.extend(column_depths.chunks(TILE_SIZE).map(|tile| tile.iter().copied().fold(1.0, f32::min)));
        }
        // Every row is loaded as a whole vector, the last one too.
        depths.extend([0.0; MAX_RECT_SIZE]);
        Ok(Self { depths, size, tile_depths, first_tile, tiles_per_row: width.div_ceil(TILE_SIZE) })
    }

    /// Whether a rectangle at `depth` is behind every pixel whose centre it contains. A large one never is.
    /// Pixel centres are at integers.
    #[inline]
    pub fn occludes_rect(&self, corners: [Vec2; 2], depth: f32) -> bool {
        const LANE_INDICES: f32x8 = f32x8::from_array([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        let offset = 1.0 - self.first_tile.as_vec2() * TILE_SIZE as f32;
        let [min, max] = corners.map(|corner| (corner + offset).as_uvec2().min(self.size));
        let size = max.saturating_sub(min);
        if size.max_element() as usize > MAX_RECT_SIZE {
            return false;
        }
        let load_row = |y: u32| {
            f32x8::from_array(self.depths[(y * self.size.x + min.x) as usize..].as_chunks::<MAX_RECT_SIZE>().0[0])
        };
        let farthest = (min.y..max.y).map(load_row).fold(f32x8::splat(f32::MAX), f32x8::fast_min);
        let is_visible = farthest.simd_le(f32x8::splat(depth + DEPTH_BIAS * depth.abs()));
        !(is_visible & LANE_INDICES.simd_lt(f32x8::splat(size.x as f32))).any()
    }

    /// `cluster` is one of those that the buffer was read for.
    pub fn occludes(&self, cluster: &VisibleCluster) -> bool {
        let [first, last] = cluster.tiles.map(|tile| (tile - self.first_tile).as_usizevec2());
        let mut rows = (first.y..=last.y).map(|row| &self.tile_depths[row * self.tiles_per_row..][first.x..=last.x]);
        rows.all(|row| row.iter().all(|&farthest| farthest > cluster.depth))
    }
}
