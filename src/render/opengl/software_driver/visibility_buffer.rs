//! Rasterizes clusters on every core, to the depth and the identity of the nearest triangle at each pixel.
//!
//! Both are packed in one atomic integer, whose maximum does not depend on the order of the threads.

use std::{
    iter::repeat_with,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use glam::{IVec2, Vec3A, Vec3Swizzles};

use super::{cluster_culling::VisibleCluster, cluster_geometry::ClusterGeometry};
use crate::{
    geometry::lod::CLUSTER_SIZE,
    render::cpu::rasterize::{Primitive, PrimitiveId, RasterMode, SUBPIXEL_SCALE, compute_doubled_signed_area},
};

/// Pixel coordinates up to this keep the edge functions from overflowing.
const GUARD_BAND: f32 = (1 << 20) as f32;
const FACES_PER_CLUSTER: u32 = 2 * CLUSTER_SIZE as u32;
pub const MAX_CLUSTER_COUNT: usize = (u32::MAX / FACES_PER_CLUSTER) as usize;

pub struct VisibilityBuffer {
    /// The maximum is exclusive.
    pub rect: [IVec2; 2],
    /// The bits of a depth above those of a [`FaceId`], or zero for no surface.
    texels: Vec<AtomicU64>,
}

/// One side of one triangle of one cluster.
#[derive(Clone, Copy, PartialEq)]
pub struct FaceId(u32);

impl FaceId {
    fn new(cluster_index: usize, triangle_index: usize, is_clockwise: bool) -> Self {
        Self(cluster_index as u32 * FACES_PER_CLUSTER + 2 * triangle_index as u32 + u32::from(is_clockwise))
    }

    pub fn cluster_index(self) -> usize {
        (self.0 / FACES_PER_CLUSTER) as usize
    }

    pub fn triangle_index(self) -> usize {
        (self.0 % FACES_PER_CLUSTER / 2) as usize
    }

    /// On the screen.
    pub fn is_clockwise(self) -> bool {
        self.0 % 2 == 1
    }
}

#[derive(Clone, Copy, Default)]
struct SnappedVertex {
    position: IVec2,
    /// Infinite if the vertex needs clipping.
    depth: f32,
}

impl SnappedVertex {
    #[inline]
    fn new(projected: Vec3A) -> Self {
        // Adding this rounds a double to an integer, which is then its low bits.
        const ROUNDING_BIAS: f64 = (3u64 << 51) as f64;
        let round = |coordinate: f32| (f64::from(coordinate * SUBPIXEL_SCALE) + ROUNDING_BIAS).to_bits() as i32;
        let is_inside = projected.abs().cmple(Vec3A::new(GUARD_BAND, GUARD_BAND, 1.0)).all() && projected.z > 0.0;
        Self {
            position: IVec2::from(projected.xy().to_array().map(round)),
            depth: if is_inside { projected.z } else { f32::INFINITY },
        }
    }
}

impl VisibilityBuffer {
    pub fn new(rect: [IVec2; 2]) -> Self {
        let texel_count = (rect[1] - rect[0]).element_product() as usize;
        Self { rect, texels: repeat_with(AtomicU64::default).take(texel_count).collect() }
    }

    /// The nearest face and its depth at each pixel of row `y`.
    pub fn read_row(&self, y: i32) -> impl ExactSizeIterator<Item = Option<(FaceId, f32)>> + DoubleEndedIterator {
        self.get_span(y, [self.rect[0].x, self.rect[1].x]).iter().map(|texel| {
            let bits = texel.load(Relaxed);
            (bits != 0).then_some((FaceId(bits as u32), f32::from_bits((bits >> 32) as u32)))
        })
    }

    pub fn occludes(&self, cluster: &VisibleCluster) -> bool {
        let [min, end] = cluster.compute_pixel_rect().map(|corner| corner.min(self.rect[1]));
        let nearest_bits = pack_texel(cluster.depth.max(0.0), FaceId(u32::MAX));
        (min.y..end.y).all(|y| self.get_span(y, [min.x, end.x]).iter().all(|texel| texel.load(Relaxed) > nearest_bits))
    }

    /// Returns `false` if it has skipped a triangle that needs clipping.
    pub fn draw_cluster(&self, cluster_index: usize, geometry: &ClusterGeometry) -> bool {
        let mut is_complete = true;
        geometry.for_each_projected_triangle(SnappedVertex::new, |triangle_index, [a, b, c]| {
            if a.depth + b.depth + c.depth == f32::INFINITY {
                return is_complete = false;
            }
            let winding = compute_doubled_signed_area([a.position, b.position, c.position]).signum() as i32;
            if winding != 0 && winding != geometry.culled_winding {
                let face = FaceId::new(cluster_index, triangle_index, winding < 0);
                self.draw_triangle(if winding < 0 { [a, c, b] } else { [a, b, c] }, face);
            }
        });
        is_complete
    }

    #[inline]
    fn draw_triangle(&self, [a, b, c]: [SnappedVertex; 3], face: FaceId) {
        let triangle = Primitive {
            positions: [a.position, b.position, c.position],
            depths: [a.depth, b.depth, c.depth],
            id: PrimitiveId::default(),
        };
        let [min, end] = triangle.compute_bounding_rect(RasterMode::Triangles);
        if min.cmpge(end).any() {
            return;
        }
        triangle.rasterize(RasterMode::Triangles, self.rect, |span| {
            for (offset, texel) in (0..).zip(self.get_span(span.y, [span.columns.start, span.columns.end])) {
                let bits = pack_texel((span.depth + offset as f32 * span.depth_step).max(0.0), face);
                // The load spares an occluded pixel the locked instruction.
                if bits > texel.load(Relaxed) {
                    texel.fetch_max(bits, Relaxed);
                }
            }
        });
    }

    #[inline]
    fn get_span(&self, y: i32, [start, end]: [i32; 2]) -> &[AtomicU64] {
        let [min, max] = self.rect;
        &self.texels[((y - min.y) * (max.x - min.x) + start - min.x) as usize..][..(end - start) as usize]
    }
}

/// Non-negative floats are ordered as their bits are.
#[inline]
fn pack_texel(depth: f32, face: FaceId) -> u64 {
    u64::from(depth.to_bits()) << 32 | u64::from(face.0)
}
