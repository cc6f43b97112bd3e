//! The CPU back end: a tile-based deferred rasterizer that uses no OpenGL. See `docs/cpu-renderer.md`.
//!
//! [`frame`] sorts the primitives into raster tiles, which are strips of [`TILE_HEIGHT`] rows. The tiles then run in
//! parallel: [`tile_renderer`] resolves visibility and shades, and [`post_process`] tone-maps the result.

mod atoms;
mod background;
mod binning;
mod channels;
mod clip;
mod context;
mod derived_cache;
mod draw_item;
mod fragment;
mod frame;
mod hidden_line_removal;
mod lighting;
mod lines;
mod post_process;
pub(super) mod rasterize;
mod simd;
mod texture;
mod tile_buffer;
mod tile_renderer;

use std::time::Duration;

use anyhow::Result;
use glam::{UVec2, Vec4};
use rayon::prelude::*;

pub use self::hidden_line_removal::find_visible_edges;
use self::{
    frame::{FrameCaches, PreparedFrame},
    hidden_line_removal::HiddenLineCache,
    lines::LineBatch,
    post_process::{Rgba8, post_process_row},
    tile_buffer::{TILE_HEIGHT, row_stride, tile_count},
    tile_renderer::TileRenderer,
};
use crate::render::{
    Encoding, RenderBackend, RenderQuality, RenderRequest, TileLayout, TilePixels, debug_views::DebugViewCache,
    view::View,
};

const DEFAULT_SAMPLE_COUNT: u32 = 16;
/// The approximate size of one tile of an offscreen render, which bounds the memory of the accumulation buffer.
const OFFSCREEN_TILE_PIXEL_COUNT: u32 = 1 << 22;

#[derive(Default)]
pub struct CpuBackend {
    caches: FrameCaches,
    debug_views: DebugViewCache,
    hidden_lines: HiddenLineCache,
    pixels: Vec<Rgba8>,
    /// The running mean of the samples' HDR colour, at the render resolution and with padded rows.
    accumulation_buffer: Vec<Vec4>,
    accumulated_count: u32,
    readback: Option<TilePixels>,
}

#[derive(Clone, Copy, PartialEq)]
enum FrameKind {
    Interactive,
    /// Averaged into the accumulation buffer.
    Accumulated,
}

impl RenderBackend for CpuBackend {
    fn device_name(&self) -> String {
        format!("micro3d's CPU renderer ({} threads)", rayon::current_num_threads())
    }

    fn tile_layout(&self, image_size: UVec2) -> TileLayout {
        let height = (OFFSCREEN_TILE_PIXEL_COUNT / image_size.x).next_multiple_of(2 * TILE_HEIGHT as u32);
        TileLayout { tile_size: image_size.with_y(height), margin: 0, has_shared_bloom: false }
    }

    fn render_frame(&mut self, request: &RenderRequest, view: &View) -> Result<()> {
        self.accumulated_count = 0;
        self.render_view(request, view, FrameKind::Interactive)
    }

    fn begin_tile(&mut self, _: &RenderRequest, _: &View) -> Result<()> {
        self.accumulated_count = 0;
        Ok(())
    }

    fn accumulate(&mut self, request: &RenderRequest, view: &View, quality: RenderQuality) -> Result<f32> {
        let sample_count = if quality == RenderQuality::Final { final_sample_count(request) } else { 1 };
        if self.accumulated_count < sample_count && self.hidden_lines.poll_edges(request)? {
            let sample_view = if sample_count == 1 {
                *view
            } else {
                request.build_jittered_view(
                    view,
                    self.accumulated_count,
                    sample_count,
                    compute_downscale_factor(request) as f32,
                )
            };
            self.accumulated_count += 1;
            self.render_view(request, &sample_view, FrameKind::Accumulated)?;
        }
        Ok((self.accumulated_count as f32 / sample_count as f32).min(1.0))
    }

    fn start_readback(&mut self, request: &RenderRequest, view: &View, encoding: Encoding) -> Result<()> {
        self.readback = Some(match encoding {
            Encoding::Display => TilePixels::Display(self.pixels.clone()),
            Encoding::Linear => TilePixels::Linear(self.read_hdr_pixels(request, view)),
        });
        Ok(())
    }

    fn poll_readback(&mut self, _: Duration) -> Result<Option<TilePixels>> {
        Ok(self.readback.take())
    }
}

impl CpuBackend {
    /// The last image: sRGB-encoded, with premultiplied alpha, bottom row first.
    pub fn pixels(&self) -> &[Rgba8] {
        &self.pixels
    }

    fn render_view(&mut self, request: &RenderRequest, output_view: &View, kind: FrameKind) -> Result<()> {
        let (factor, output_width) = (compute_downscale_factor(request), output_view.size.x as usize);
        let view = &downscale_view(output_view, factor as u32);
        let edges = self.hidden_lines.try_edges(request)?.map(|edges| LineBatch::from_edges(edges, request, view));
        let overrides = self.debug_views.build_overrides(request);
        let request = &overrides.apply(request);
        let frame = PreparedFrame::new(request, view, &mut self.caches, edges)?;
        let overlays: Vec<_> =
            request.lines.iter().map(|lines| LineBatch::from_overlay(lines, request, view)).collect();

        let (stride, tile_count) = (row_stride(view), tile_count(view));
        self.pixels.resize(output_width * output_view.size.y as usize, [0; 4]);
        let mut tile_means: Vec<_> = (0..tile_count).map(|_| None).collect();
        if kind == FrameKind::Accumulated {
            self.accumulation_buffer.resize(tile_count * TILE_HEIGHT * stride, Vec4::ZERO);
            tile_means = self.accumulation_buffer.chunks_mut(TILE_HEIGHT * stride).map(Some).collect();
        }
        let sample_weight = (self.accumulated_count as f32).recip();
        let tiles = self.pixels.par_chunks_mut(output_width * TILE_HEIGHT * factor).zip(tile_means).enumerate();
        let create_scratch = || (TileRenderer::new(&frame), vec![[0; 4]; TILE_HEIGHT * stride]);
        tiles.for_each_init(create_scratch, |(renderer, ldr_colors), (tile_index, (output_pixels, mean))| {
            let tile = renderer.render_tile(tile_index);
            let hdr_colors = match mean {
                Some(mean) => update_mean(mean, &tile.colors, sample_weight),
                None => &tile.colors,
            };
            for ((hdr_row, ldr_row), y) in hdr_colors.chunks(stride).zip(ldr_colors.chunks_mut(stride)).zip(tile.rows())
            {
                post_process_row(request, view, y as u32, hdr_row, ldr_row);
            }
            overlays.iter().for_each(|overlay| overlay.draw_overlay(tile, view, ldr_colors));
            upscale_nearest(ldr_colors, stride, factor, output_pixels, output_width);
        });
        Ok(())
    }

    /// Returns the accumulation buffer at the resolution of `view`, without row padding.
    fn read_hdr_pixels(&self, request: &RenderRequest, view: &View) -> Vec<Vec4> {
        let factor = compute_downscale_factor(request);
        let stride = row_stride(&downscale_view(view, factor as u32));
        let mut hdr_pixels = vec![Vec4::ZERO; view.size.element_product() as usize];
        upscale_nearest(&self.accumulation_buffer, stride, factor, &mut hdr_pixels, view.size.x as usize);
        hdr_pixels
    }
}

fn final_sample_count(request: &RenderRequest) -> u32 {
    let settings = request.settings;
    let has_depth_of_field = settings.lens.aperture > 0.0 && request.is_shaded();
    if settings.antialiasing.enabled || has_depth_of_field { request.sample_count(DEFAULT_SAMPLE_COUNT) } else { 1 }
}

/// The number of output pixels that one rendered pixel spans along each axis.
fn compute_downscale_factor(request: &RenderRequest) -> usize {
    1 + usize::from(request.settings.cpu.half_resolution)
}

/// Divides the resolution of `view` by `factor`, rounding up. The frustum grows to cover the last partial pixel.
fn downscale_view(view: &View, factor: u32) -> View {
    let downscale = |size: UVec2| size.map(|extent| extent.div_ceil(factor));
    let window_max = view.window[0] + (downscale(view.size) * factor).as_vec2() * view.pixel_slope();
    View {
        window: [view.window[0], window_max],
        size: downscale(view.size),
        tile_origin: downscale(view.tile_origin),
        image_size: downscale(view.image_size),
        ..*view
    }
}

/// Blends `sample` into `mean`, and returns it. A `weight` of 1 discards the previous contents, even if not finite.
fn update_mean<'a>(mean: &'a mut [Vec4], sample: &[Vec4], weight: f32) -> &'a [Vec4] {
    for (mean, &sample) in mean.iter_mut().zip(sample) {
        *mean = if weight == 1.0 { sample } else { mean.lerp(sample, weight) };
    }
    mean
}

/// Copies the padded rows of `source` to the packed rows of `target`, repeating each pixel `factor` times per axis.
fn upscale_nearest<T: Copy>(source: &[T], source_stride: usize, factor: usize, target: &mut [T], target_width: usize) {
    for (y, target_row) in target.chunks_mut(target_width).enumerate() {
        let source_row = &source[y / factor * source_stride..];
        if factor == 1 {
            target_row.copy_from_slice(&source_row[..target_width]);
        } else {
            target_row.chunks_mut(factor).zip(source_row).for_each(|(pixels, &value)| pixels.fill(value));
        }
    }
}
