//! Scan conversion of triangles, lines and points into spans of pixels with depth.
//!
//! Vertices are snapped to 1/256 pixel, and triangle coverage is computed exactly in integers. The top-left fill rule
//! makes triangles that share an edge watertight, with no pixel covered twice.

use std::ops::Range;

use glam::{I64Vec2, IVec2, Vec2};

const SUBPIXEL_BITS: i32 = 8;
/// Subpixels per pixel.
pub const SUBPIXEL_SCALE: f32 = (1 << SUBPIXEL_BITS) as f32;

#[derive(Clone, Copy, PartialEq)]
pub enum RasterMode {
    Triangles,
    /// Line primitives, or the edges of triangles in a wireframe.
    Lines,
    /// Discs with a `radius` in pixels.
    Points {
        radius: f32,
    },
}

/// Identifies a primitive of a draw item's mesh.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct PrimitiveId {
    pub draw_index: u32,
    pub primitive_index: u32,
}

/// A screen-space primitive. A triangle is counter-clockwise; a line or a point repeats its last vertex.
#[derive(Clone, Copy)]
pub struct Primitive {
    /// In subpixels.
    pub positions: [IVec2; 3],
    pub depths: [f32; 3],
    pub id: PrimitiveId,
}

/// The covered pixels of one row.
pub struct Span {
    pub y: i32,
    pub columns: Range<i32>,
    /// The depth at the first column.
    pub depth: f32,
    /// The change in depth per column.
    pub depth_step: f32,
}

/// Positive for a counter-clockwise triangle.
#[inline]
pub fn compute_doubled_signed_area([a, b, c]: [IVec2; 3]) -> i64 {
    (b - a).as_i64vec2().perp_dot((c - a).as_i64vec2())
}

impl Primitive {
    /// The inclusive minimum and exclusive maximum of the pixels whose centres it may cover.
    #[inline]
    pub fn compute_bounding_rect(&self, mode: RasterMode) -> [IVec2; 2] {
        let margin = match mode {
            RasterMode::Triangles => 0,
            RasterMode::Lines => 1 << (SUBPIXEL_BITS - 1),
            RasterMode::Points { radius } => (radius * SUBPIXEL_SCALE) as i32,
        };
        let [a, b, c] = self.positions;
        [a.min(b).min(c) - margin - 1, a.max(b).max(c) + margin].map(|corner| (corner >> SUBPIXEL_BITS) + 1)
    }

    #[inline]
    pub fn triangle_covers(&self, pixel: IVec2) -> bool {
        let [a, b, c] = self.positions;
        EdgeFunction::new(a, b, pixel).value
            | EdgeFunction::new(b, c, pixel).value
            | EdgeFunction::new(c, a, pixel).value
            >= 0
    }

    /// Calls `emit` for each covered span inside `scissor`, whose maximum is exclusive.
    #[inline]
    pub fn rasterize(&self, mode: RasterMode, scissor: [IVec2; 2], emit: impl FnMut(Span)) {
        let [min, end] = self.compute_bounding_rect(mode);
        let rect = [min.max(scissor[0]), end.min(scissor[1])];
        match mode {
            RasterMode::Triangles => self.rasterize_triangle(rect, emit),
            RasterMode::Lines => self.rasterize_line(rect, emit),
            RasterMode::Points { radius } => self.rasterize_point(radius, rect, emit),
        }
    }

    #[inline]
    fn rasterize_triangle(&self, [min, end]: [IVec2; 2], mut emit: impl FnMut(Span)) {
        let [a, b, c] = self.positions;
        let mut edges = [EdgeFunction::new(a, b, min), EdgeFunction::new(b, c, min), EdgeFunction::new(c, a, min)];
        let depth_delta = |vertex: usize| f64::from(self.depths[vertex]) - f64::from(self.depths[0]);
        let gradient = ((b - a).as_dvec2() * depth_delta(2) - (c - a).as_dvec2() * depth_delta(1)).perp()
            * (f64::from(SUBPIXEL_SCALE) / compute_doubled_signed_area(self.positions) as f64);
        let depth_at_origin = f64::from(self.depths[0]) - gradient.dot(a.as_dvec2()) / f64::from(SUBPIXEL_SCALE);
        for y in min.y..end.y {
            let offsets =
                edges.iter_mut().fold(0..i64::from(end.x - min.x), |offsets, edge| edge.clip_next_row(offsets));
            if !offsets.is_empty() {
                let columns = min.x + offsets.start as i32..min.x + offsets.end as i32;
                let depth = depth_at_origin + gradient.dot(IVec2::new(columns.start, y).as_dvec2());
                emit(Span { y, columns, depth: depth as f32, depth_step: gradient.x as f32 });
            }
        }
    }

    /// Emits one pixel for each pixel centre that the line crosses along its major axis.
    fn rasterize_line(&self, [min, end]: [IVec2; 2], mut emit: impl FnMut(Span)) {
        let [a, b] = [0, 1].map(|vertex| self.positions[vertex].as_vec2() / SUBPIXEL_SCALE);
        let major_axis = (b - a).abs().max_position();
        for coordinate in min[major_axis]..end[major_axis] {
            let t = (coordinate as f32 - a[major_axis]) / (b[major_axis] - a[major_axis]);
            let pixel = (a.lerp(b, t) + 1.5).as_ivec2() - 1;
            if (0.0..=1.0).contains(&t) && pixel.cmpge(min).all() && pixel.cmplt(end).all() {
                let depth = self.depths[0] + (self.depths[1] - self.depths[0]) * t;
                emit(Span { y: pixel.y, columns: pixel.x..pixel.x + 1, depth, depth_step: 0.0 });
            }
        }
    }

    fn rasterize_point(&self, radius: f32, [min, end]: [IVec2; 2], mut emit: impl FnMut(Span)) {
        let center: Vec2 = self.positions[0].as_vec2() / SUBPIXEL_SCALE;
        for y in min.y..end.y {
            let half_width = (radius * radius - (y as f32 - center.y).powi(2)).max(0.0).sqrt();
            let columns =
                ((center.x - half_width + 1.0) as i32).max(min.x)..((center.x + half_width + 1.0) as i32).min(end.x);
            if !columns.is_empty() {
                emit(Span { y, columns, depth: self.depths[0], depth_step: 0.0 });
            }
        }
    }
}

/// Pineda's edge function, which is non-negative at the pixels on the inner side of the edge.
struct EdgeFunction {
    /// The value at the first pixel of the next row.
    value: i64,
    /// The change in `value` per pixel in x and y.
    step: I64Vec2,
}

impl EdgeFunction {
    #[inline]
    fn new(start: IVec2, end: IVec2, first_pixel: IVec2) -> Self {
        let normal = (end - start).as_i64vec2().perp();
        let is_top_left = (normal.x > 0) | (normal.x == 0) & (normal.y < 0);
        let value = normal.dot(((first_pixel << SUBPIXEL_BITS) - start).as_i64vec2()) - i64::from(!is_top_left);
        Self { value, step: normal << SUBPIXEL_BITS }
    }

    /// Clips a range of column offsets to the inner side of the edge, and advances by one row.
    #[inline]
    fn clip_next_row(&mut self, Range { start, end }: Range<i64>) -> Range<i64> {
        let (value, step_x) = (self.value, self.step.x);
        self.value += self.step.y;
        match (value + step_x * start >= 0, value + step_x * (end - 1) >= 0) {
            _ if start >= end => 0..0,
            (true, true) => start..end,
            (false, false) => 0..0,
            (true, false) => start..value / -step_x + 1,
            (false, true) => (-value - 1) / step_x + 1..end,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const VIEWPORT_SIZE: i32 = 16;
    const ID: PrimitiveId = PrimitiveId { draw_index: 0, primitive_index: 0 };

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        /// Most vertices are on pixel centres, so many edges pass exactly through other pixel centres.
        #[test]
        fn triangle_grid_covers_each_pixel_exactly_once(offsets in prop::array::uniform25((-1..=1, -1..=1, 0..4))) {
            let grid_vertex = |x: i32, y: i32| {
                let (offset_x, offset_y, variant) = offsets[(y * 5 + x) as usize];
                let subpixel_offset = if variant == 0 { 37 } else { 0 };
                (IVec2::new(7 * x - 6 + offset_x, 7 * y - 6 + offset_y) << SUBPIXEL_BITS) + subpixel_offset
            };
            let scissor = [IVec2::ZERO, IVec2::splat(VIEWPORT_SIZE)];
            let mut coverage_counts = [0; (VIEWPORT_SIZE * VIEWPORT_SIZE) as usize];
            for (x, y) in (0..16).map(|cell| (cell % 4, cell / 4)) {
                let [a, b, c, d] = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)].map(|(x, y)| grid_vertex(x, y));
                for positions in [[a, b, c], [a, c, d]] {
                    let triangle = Primitive { positions, depths: [0.5; 3], id: ID };
                    triangle.rasterize(RasterMode::Triangles, scissor, |Span { y, columns, .. }| {
                        columns.for_each(|x| coverage_counts[(y * VIEWPORT_SIZE + x) as usize] += 1);
                    });
                }
            }
            prop_assert_eq!(coverage_counts, [1; (VIEWPORT_SIZE * VIEWPORT_SIZE) as usize]);
        }
    }

    #[test]
    fn span_depth_follows_the_triangle_plane() {
        let positions = [IVec2::ZERO, IVec2::X * 8, IVec2::Y * 8].map(|pixel| pixel << SUBPIXEL_BITS);
        let triangle = Primitive { positions, depths: [0.125, 0.625, 0.375], id: ID };
        let mut spans = Vec::new();
        triangle.rasterize(RasterMode::Triangles, [IVec2::new(2, 4), IVec2::new(9, 5)], |span| {
            spans.push((span.columns, span.depth, span.depth_step));
        });
        assert_eq!(spans, [(2..4, 0.375, 0.0625)]);
    }
}
