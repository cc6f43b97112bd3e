//! Offscreen rendering at any size, one tile and one bounded step at a time.

use std::time::Duration;

use anyhow::Result;
use glam::UVec2;
use image::DynamicImage;

use super::{
    backend::{RenderBackend, RenderQuality, TileLayout},
    output_image::{Encoding, OutputImage},
    renderer::Renderer,
    request::RenderRequest,
    view::View,
    wipe,
};

/// How long a step that has nothing else to do waits for a readback, so that its caller does not spin.
const READBACK_TIMEOUT: Duration = Duration::from_millis(2);

pub struct TiledRender {
    encoding: Encoding,
    quality: RenderQuality,
    image: OutputImage,
    /// The first tile that has not been read back or submitted for readback.
    tile_index: u32,
    tile_count: u32,
    has_begun_tile: bool,
    /// The tile whose pixels are in transit while the next one renders.
    pending_readback: Option<Tile>,
    /// The finished left side of a wipe, and the wipe's position.
    left_side: Option<(DynamicImage, f32)>,
}

#[derive(Clone, Copy)]
struct Tile {
    /// Includes the margin.
    view: View,
    rect: [UVec2; 2],
}

impl TiledRender {
    pub fn new(size: UVec2, encoding: Encoding, quality: RenderQuality) -> Self {
        Self {
            encoding,
            quality,
            image: OutputImage::new(size, encoding),
            tile_index: 0,
            tile_count: 1,
            has_begun_tile: false,
            pending_readback: None,
            left_side: None,
        }
    }

    /// Does a bounded amount of work, and returns the progress from 0 to 1. Every step takes the same `request`, of the
    /// size given to [`Self::new`], and nothing else may use `renderer` between steps.
    pub fn step(&mut self, renderer: &mut Renderer, request: &RenderRequest) -> Result<f32> {
        let Some(right_settings) = request.settings.to_wipe_right_settings() else {
            return self.step_wipe_side(renderer, request);
        };
        if self.left_side.is_some() {
            let progress = self.step_wipe_side(renderer, &RenderRequest { settings: &right_settings, ..*request })?;
            return Ok(progress.midpoint(1.0));
        }
        let progress = self.step_wipe_side(renderer, request)?;
        if progress >= 1.0 {
            let left = std::mem::replace(self, Self::new(request.size, self.encoding, self.quality));
            self.left_side = Some((left.into_image(), request.settings.wipe.position));
        }
        Ok(progress / 2.0)
    }

    /// Stops accumulating. A single tile keeps its samples; several restart, since their noise would differ at the seams.
    pub fn skip_accumulation(&mut self) {
        let was_final = std::mem::replace(&mut self.quality, RenderQuality::Interactive) == RenderQuality::Final;
        if was_final && self.tile_count > 1 && self.tile_index < self.tile_count {
            (self.tile_index, self.has_begun_tile, self.pending_readback) = (0, false, None);
        }
    }

    /// Top row first.
    pub fn into_image(self) -> DynamicImage {
        match self.left_side {
            Some((left, position)) => wipe::join(left, &self.image.into_image(), position),
            None => self.image.into_image(),
        }
    }

    fn step_wipe_side(&mut self, renderer: &mut Renderer, request: &RenderRequest) -> Result<f32> {
        // The CPU back end antialiases only by accumulating, and the OpenGL frame that it replaces is antialiased.
        let is_fallback = renderer.start(request.settings)? != request.settings.view.renderer;
        let quality = if is_fallback { RenderQuality::Final } else { self.quality };
        let backend = renderer.backend(request.settings)?;
        let layout = backend.tile_layout(request.size);
        self.tile_count = layout.grid_size(request.size).element_product();

        let mut tile_progress = 0.0;
        if self.tile_index < self.tile_count {
            let tile = layout.compute_tile(request, self.tile_index);
            if !std::mem::replace(&mut self.has_begun_tile, true) {
                if layout.has_shared_bloom && self.tile_count > 1 && self.tile_index == 0 {
                    render_shared_bloom(backend, request, layout)?;
                }
                backend.begin_tile(request, &tile.view)?;
            }
            tile_progress = backend.accumulate(request, &tile.view, quality)?;
            if tile_progress >= 1.0 && self.poll_readback(backend, request)? {
                backend.start_readback(request, &tile.view, self.encoding)?;
                (self.pending_readback, self.has_begun_tile, tile_progress) = (Some(tile), false, 0.0);
                self.tile_index += 1;
            }
        }
        if self.tile_index == self.tile_count && self.poll_readback(backend, request)? {
            return Ok(1.0);
        }
        Ok(((self.tile_index as f32 + tile_progress) / self.tile_count as f32).min(0.999))
    }

    /// Returns `true` if no readback is pending any more.
    fn poll_readback(&mut self, backend: &mut dyn RenderBackend, request: &RenderRequest) -> Result<bool> {
        if let Some(tile) = self.pending_readback
            && let Some(pixels) = backend.poll_readback(READBACK_TIMEOUT)?
        {
            self.image.write_tile(&pixels, request, &tile.view, tile.rect);
            self.pending_readback = None;
        }
        Ok(self.pending_readback.is_none())
    }
}

impl TileLayout {
    fn grid_size(self, image_size: UVec2) -> UVec2 {
        (image_size + self.tile_size - 1) / self.tile_size
    }

    fn compute_tile(self, request: &RenderRequest, index: u32) -> Tile {
        let column_count = self.grid_size(request.size).x;
        let min = UVec2::new(index % column_count, index / column_count) * self.tile_size;
        let max = (min + self.tile_size).min(request.size);
        let origin = min.saturating_sub(UVec2::splat(self.margin));
        Tile {
            view: request.view().crop_to_tile(origin, (max + self.margin).min(request.size) - origin),
            rect: [min, max],
        }
    }
}

fn render_shared_bloom(backend: &mut dyn RenderBackend, request: &RenderRequest, layout: TileLayout) -> Result<()> {
    let size = (request.size * layout.tile_size / request.size.max_element()).max(UVec2::ONE);
    backend.render_frame(request, &View { size, image_size: size, ..request.view() })
}
