//! Antialiased lines of any width, for the output of hidden-line removal and for overlays.

use glam::{DMat4, IVec2, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::{
    clip::{ClipVolume, clip_segment, screen_from_world},
    post_process::Rgba8,
    tile_buffer::{TILE_HEIGHT, TileBuffer, tile_count},
};
use crate::{
    math::color::compute_luminance,
    render::{RenderRequest, view::View},
    scene::OverlayLines,
};

/// The slope-scaled depth bias of overlays: a line passes the depth test on a surface up to this slope.
const MAX_SURFACE_SLOPE: f32 = 2.5;
const EDGE_WIDTH: f32 = 1.25;

/// Screen-space segments with one width and colour.
pub struct LineBatch {
    /// For each tile, the x, y and depth of the endpoints of its segments.
    bins: Vec<Vec<[Vec3; 2]>>,
    /// In pixels.
    half_width: f32,
    /// Linear for [`Self::draw_hdr`], and sRGB from 0 to 255 for [`Self::draw_overlay`].
    color: Vec3,
    occluded_opacity: f32,
}

impl LineBatch {
    fn new(
        segments: impl Iterator<Item = [Vec3; 2]>,
        view: &View,
        width: f32,
        color: Vec3,
        occluded_opacity: f32,
    ) -> Self {
        let half_width = width * view.line_scale() / 2.0;
        let mut bins = vec![Vec::new(); tile_count(view)];
        for segment @ [a, b] in segments {
            let [first_tile, last_tile] =
                [a.y.min(b.y) - half_width, a.y.max(b.y) + half_width + 1.0].map(|y| y as usize / TILE_HEIGHT);
            bins.iter_mut().take(last_tile + 1).skip(first_tile).for_each(|bin| bin.push(segment));
        }
        Self { bins, half_width, color, occluded_opacity }
    }

    /// `edges` are in pixels of the whole image. They are black, except in a wireframe on a dark background.
    pub fn from_edges(edges: &[[Vec2; 2]], request: &RenderRequest, view: &View) -> Self {
        let (image_view, background) = (request.view(), &request.settings.background);
        let to_screen = |point: Vec2| {
            let slope = image_view.window[0] + point * image_view.pixel_slope();
            ((slope - view.window[0]) / view.pixel_slope() - 0.5).extend(0.0)
        };
        let is_background_dark =
            compute_luminance(background.top.to_encoded().midpoint(background.bottom.to_encoded())) < 0.5;
        let radiance = if request.settings.cpu.wireframe && is_background_dark && !request.transparent {
            1.5 / request.exposure()
        } else {
            0.0
        };
        Self::new(edges.iter().map(|edge| edge.map(to_screen)), view, EDGE_WIDTH, Vec3::splat(radiance), 1.0)
    }

    pub fn from_overlay(lines: &OverlayLines, request: &RenderRequest, view: &View) -> Self {
        let screen_from_local = screen_from_world(view) * DMat4::from(lines.world_from_local);
        let clip_volume = ClipVolume::new(view, request.settings.section.plane());
        let segments = lines.segments.iter().filter_map(|segment| {
            let homogeneous = segment.map(|point| screen_from_local * point.as_dvec3().extend(1.0));
            Some(clip_segment(homogeneous, &clip_volume.planes)?.map(|point| (point.truncate() / point.w).as_vec3()))
        });
        Self::new(segments, view, lines.width, Vec3::from(lines.color.map(f32::from)), lines.hidden_opacity)
    }

    /// Blends the lines into the HDR colour of `tile`, with no depth test.
    pub fn draw_hdr(&self, tile: &mut TileBuffer) {
        self.rasterize(tile.tile_index, tile.rect, |pixel, coverage, _| {
            let index = tile.pixel_index(pixel.x, pixel.y);
            tile.colors[index] = tile.colors[index].lerp(self.color.extend(1.0), coverage);
        });
    }

    /// Blends the lines over the tone-mapped `pixels` of `tile`, with `occluded_opacity` where they fail the depth test.
    pub fn draw_overlay(&self, tile: &TileBuffer, view: &View, pixels: &mut [Rgba8]) {
        self.rasterize(tile.tile_index, tile.rect, |pixel, coverage, depth| {
            let (index, distance) = (tile.pixel_index(pixel.x, pixel.y), view.distance_from_depth(depth));
            let bias = MAX_SURFACE_SLOPE
                * (self.half_width + 1.0)
                * view.pixel_slope().y
                * view.compute_frustum_scale(distance);
            let is_occluded = distance > view.distance_from_depth(tile.depths[index]) + bias;
            let opacity = coverage * if is_occluded { self.occluded_opacity } else { 1.0 };
            let blended = Vec4::from(pixels[index].map(f32::from)).lerp(self.color.extend(255.0), opacity);
            pixels[index] = (blended + 0.5).to_array().map(|component| component as u8);
        });
    }

    /// Calls `emit` with the position, coverage and depth of each pixel of the tile that a line overlaps.
    fn rasterize(&self, tile_index: usize, [min, end]: [IVec2; 2], mut emit: impl FnMut(IVec2, f32, f32)) {
        let filter_radius = self.half_width + 0.5;
        let pixel_range = |low: f32, high: f32, axis: usize| {
            ((low - filter_radius + 1.0) as i32).max(min[axis])..((high + filter_radius + 1.0) as i32).min(end[axis])
        };
        for &[a, b] in &self.bins[tile_index] {
            let delta = (b - a).xy();
            for y in pixel_range(a.y.min(b.y), a.y.max(b.y), 1) {
                let t_at_offset = |offset: f32| ((y as f32 + offset - a.y) / delta.y).clamp(0.0, 1.0);
                let t_range =
                    if delta.y == 0.0 { [0.0, 1.0] } else { [-filter_radius, filter_radius].map(t_at_offset) };
                let [x0, x1] = t_range.map(|t| a.x + delta.x * t);
                for pixel in pixel_range(x0.min(x1), x0.max(x1), 0).map(|x| IVec2::new(x, y)) {
                    let t = ((pixel.as_vec2() - a.xy()).dot(delta) / delta.length_squared().max(1e-12)).clamp(0.0, 1.0);
                    let closest_point = a.lerp(b, t);
                    let coverage = filter_radius - closest_point.xy().distance(pixel.as_vec2());
                    if coverage > 0.0 {
                        emit(pixel, coverage.min(1.0), closest_point.z);
                    }
                }
            }
        }
    }
}
