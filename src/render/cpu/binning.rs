//! Primitive setup: projects, clips and culls every primitive, and appends it to the bin of each tile that it overlaps.

use std::ops::Range;

use glam::{DVec4, IVec2, Vec3, Vec4};
use rayon::prelude::*;
use wide::f32x4;

use super::{
    clip::{ClipVolume, GUARD_BAND, clip_polygon, clip_segment},
    draw_item::DrawItem,
    rasterize::{Primitive, PrimitiveId, RasterMode, SUBPIXEL_SCALE, compute_doubled_signed_area},
    tile_buffer::{find_overlapping_tiles, tile_count},
};
use crate::{render::view::View, scene::Topology};

/// The maximum number of primitives in a chunk, which is the unit of work that tasks divide.
const CHUNK_SIZE: usize = 4096;
const TASKS_PER_THREAD: usize = 8;

/// For each tile, its primitives in submission order.
pub type PrimitiveBins = Vec<Vec<Primitive>>;

/// A position in subpixels, and its depth.
type ScreenVertex = (IVec2, f32);

/// Returns one set of bins for each parallel task, in submission order.
pub fn bin_primitives(items: &[DrawItem], view: &View, clip_volume: &ClipVolume) -> Vec<PrimitiveBins> {
    let chunks = (0u32..).zip(items).flat_map(|(draw_index, item)| {
        let count = item.mesh.primitive_count();
        (0..count).step_by(CHUNK_SIZE).map(move |start| (draw_index, item, start..count.min(start + CHUNK_SIZE)))
    });
    let chunks: Vec<_> = chunks.collect();
    let bin_chunks = |chunks: &[(u32, &DrawItem, Range<usize>)]| {
        let (mut bins, viewport_size) = (vec![Vec::new(); tile_count(view)], view.size.as_ivec2());
        for (draw_index, item, range) in chunks {
            Binner { item, draw_index: *draw_index, clip_volume, viewport_size, bins: &mut bins }
                .bin_range(range.clone());
        }
        bins
    };
    let chunks_per_task = chunks.len().div_ceil(TASKS_PER_THREAD * rayon::current_num_threads()).max(1);
    chunks.par_chunks(chunks_per_task).map(bin_chunks).collect()
}

/// One projected vertex from each of four primitives.
#[derive(Clone, Copy)]
struct VertexPacket {
    homogeneous: [f32x4; 4],
    /// Snapped to integer subpixels.
    x: f32x4,
    y: f32x4,
    depth: f32x4,
}

impl VertexPacket {
    /// Clipped and unclipped vertices both use this, so that a vertex snaps to the same subpixel in all its triangles.
    #[inline(always)]
    fn new(homogeneous @ [x, y, z, w]: [f32x4; 4]) -> Self {
        let inverse_w = f32x4::ONE / w;
        let snap = |coordinate: f32x4| (coordinate * inverse_w * SUBPIXEL_SCALE).fast_round_int().round_float();
        Self { homogeneous, x: snap(x), y: snap(y), depth: z * inverse_w }
    }

    fn project_single(homogeneous: DVec4) -> ScreenVertex {
        Self::new(homogeneous.as_vec4().to_array().map(f32x4::splat)).extract(0)
    }

    #[inline(always)]
    fn extract(&self, lane: usize) -> ScreenVertex {
        (IVec2::new(self.x.as_array()[lane] as i32, self.y.as_array()[lane] as i32), self.depth.as_array()[lane])
    }

    #[inline(always)]
    fn dot(&self, plane: Vec4) -> f32x4 {
        let [x, y, z, w] = self.homogeneous;
        x * plane.x + y * plane.y + z * plane.z + w * plane.w
    }

    /// Returns the masks of the lanes outside the near plane, outside `section_plane`, and outside any other plane.
    #[inline(always)]
    fn compute_outcodes(&self, section_plane: Vec4) -> [u32; 3] {
        let [x, y, z, w] = self.homogeneous;
        let is_inside_others = x.abs().fast_max(y.abs()).simd_le(w * GUARD_BAND) & z.simd_ge(f32x4::ZERO);
        [
            z.simd_gt(w).to_bitmask(),
            self.dot(section_plane).simd_lt(f32x4::ZERO).to_bitmask(),
            (!is_inside_others).to_bitmask(),
        ]
    }
}

/// Bins the primitives of one draw item.
struct Binner<'a> {
    item: &'a DrawItem<'a>,
    draw_index: u32,
    clip_volume: &'a ClipVolume,
    viewport_size: IVec2,
    bins: &'a mut PrimitiveBins,
}

impl Binner<'_> {
    fn bin_range(&mut self, range: Range<usize>) {
        match self.item.mesh.topology {
            Topology::Points => self.bin_packets::<1>(range),
            Topology::Lines => self.bin_packets::<2>(range),
            Topology::Triangles => self.bin_packets::<3>(range),
        }
    }

    /// Projects and culls four primitives at a time, because most triangles of a large model cover no pixel centre.
    fn bin_packets<const VERTEX_COUNT: usize>(&mut self, range: Range<usize>) {
        let (positions, section_plane) = (&self.item.shape.positions[..], self.clip_volume.section_plane().as_vec4());
        let matrix_rows = self.item.screen_from_mesh.transpose().to_cols_array_2d().map(|row| row.map(f32x4::splat));
        let primitives = &self.item.mesh.indices.as_chunks::<VERTEX_COUNT>().0[range.clone()];
        for (first_index, packet) in range.step_by(4).zip(primitives.chunks(4)) {
            let project = |corner: usize| {
                let fetch =
                    |lane: usize| positions[packet[lane.min(packet.len() - 1)][corner.min(VERTEX_COUNT - 1)] as usize];
                let [a, b, c, d]: [Vec3; 4] = [fetch(0), fetch(1), fetch(2), fetch(3)];
                let (x, y, z) = ([a.x, b.x, c.x, d.x], [a.y, b.y, c.y, d.y], [a.z, b.z, c.z, d.z]);
                let dot = |row: &[f32x4; 4]| {
                    row[0] * f32x4::from_array(x)
                        + row[1] * f32x4::from_array(y)
                        + row[2] * f32x4::from_array(z)
                        + row[3]
                };
                VertexPacket::new([
                    dot(&matrix_rows[0]),
                    dot(&matrix_rows[1]),
                    dot(&matrix_rows[2]),
                    dot(&matrix_rows[3]),
                ])
            };
            let vertices = [project(0), project(1), project(2)];
            let a = vertices[0].compute_outcodes(section_plane);
            let b = vertices[1].compute_outcodes(section_plane);
            let c = vertices[2].compute_outcodes(section_plane);
            let clip_mask = a[0] | a[1] | a[2] | b[0] | b[1] | b[2] | c[0] | c[1] | c[2];
            let reject_mask = (a[0] & b[0] & c[0]) | (a[1] & b[1] & c[1]);
            let coverage_mask =
                if self.item.raster_mode == RasterMode::Triangles { self.cull_small_triangles(&vertices) } else { !0 };
            let mut active_mask = (clip_mask | coverage_mask) & !reject_mask & ((1 << packet.len()) - 1);
            while active_mask != 0 {
                let lane = active_mask.trailing_zeros() as usize;
                active_mask &= active_mask - 1;
                let id = PrimitiveId { draw_index: self.draw_index, primitive_index: (first_index + lane) as u32 };
                if clip_mask >> lane & 1 == 1 {
                    let homogeneous = vertices
                        .map(|vertex| vertex.homogeneous.map(|component| f64::from(component.as_array()[lane])));
                    self.clip_and_bin(&homogeneous.map(DVec4::from)[..VERTEX_COUNT], id);
                } else {
                    let [a, b, c] = [vertices[0].extract(lane), vertices[1].extract(lane), vertices[2].extract(lane)];
                    match self.item.raster_mode {
                        RasterMode::Triangles => self.bin_triangle([a, b, c], id),
                        RasterMode::Lines if VERTEX_COUNT == 3 => {
                            [[a, b, b], [b, c, c], [c, a, a]].into_iter().for_each(|edge| self.bin_primitive(edge, id));
                        }
                        _ => self.bin_primitive([a, b, c], id),
                    }
                }
            }
        }
    }

    /// Returns the mask of the triangles whose bounding box contains a pixel centre inside the viewport.
    #[inline(always)]
    fn cull_small_triangles(&self, [a, b, c]: &[VertexPacket; 3]) -> u32 {
        let contains_center = |a: f32x4, b: f32x4, c: f32x4, pixel_count: i32| {
            let min = a.fast_min(b).fast_min(c).fast_max(f32x4::ZERO);
            let max = a.fast_max(b).fast_max(c).fast_min(f32x4::splat((pixel_count - 1) as f32 * SUBPIXEL_SCALE));
            let first_pixel = ((min + (SUBPIXEL_SCALE - 1.0)) * SUBPIXEL_SCALE.recip()).fast_trunc_int().round_float();
            (first_pixel * SUBPIXEL_SCALE).simd_le(max)
        };
        let size = self.viewport_size;
        (contains_center(a.x, b.x, c.x, size.x) & contains_center(a.y, b.y, c.y, size.y)).to_bitmask()
    }

    #[cold]
    fn clip_and_bin(&mut self, vertices: &[DVec4], id: PrimitiveId) {
        let planes = &self.clip_volume.planes;
        if self.item.raster_mode == RasterMode::Triangles {
            let fan: Vec<_> = clip_polygon(vertices, planes).into_iter().map(VertexPacket::project_single).collect();
            (2..fan.len()).for_each(|index| self.bin_triangle([fan[0], fan[index - 1], fan[index]], id));
            return;
        }
        let edge_count = if vertices.len() == 3 { 3 } else { 1 };
        let edges = (0..edge_count).map(|index| [vertices[index], vertices[(index + 1) % vertices.len()]]);
        for edge in edges.filter_map(|edge| clip_segment(edge, planes)) {
            let [start, end] = edge.map(VertexPacket::project_single);
            self.bin_primitive([start, end, end], id);
        }
    }

    /// Culls degenerate and back-facing triangles, and bins the others with counter-clockwise winding.
    #[inline(always)]
    fn bin_triangle(&mut self, [a, b, c]: [ScreenVertex; 3], id: PrimitiveId) {
        let area = compute_doubled_signed_area([a.0, b.0, c.0]);
        if area != 0 && (self.item.is_double_sided || (area < 0) == self.item.is_mirrored) {
            self.bin_primitive(if area > 0 { [a, b, c] } else { [a, c, b] }, id);
        }
    }

    #[inline(always)]
    fn bin_primitive(&mut self, [a, b, c]: [ScreenVertex; 3], id: PrimitiveId) {
        let primitive = Primitive { positions: [a.0, b.0, c.0], depths: [a.1, b.1, c.1], id };
        let [min, end] = primitive.compute_bounding_rect(self.item.raster_mode);
        let (min, end) = (min.max(IVec2::ZERO), end.min(self.viewport_size));
        let misses_only_pixel =
            self.item.raster_mode == RasterMode::Triangles && end == min + 1 && !primitive.triangle_covers(min);
        if min.cmplt(end).all() && !misses_only_pixel {
            self.bins[find_overlapping_tiles(min.y..end.y)].iter_mut().for_each(|bin| bin.push(primitive));
        }
    }
}
