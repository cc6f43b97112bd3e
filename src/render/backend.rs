//! The interface that the OpenGL and CPU back ends implement.

use std::time::Duration;

use anyhow::Result;
use glam::UVec2;

use super::{
    output_image::{Encoding, TilePixels},
    request::RenderRequest,
    view::View,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RenderQuality {
    /// One frame, as the window renders it while the camera moves.
    Interactive,
    /// The mean of all samples.
    Final,
}

/// How a back end divides an image that is too large to render at once.
#[derive(Clone, Copy)]
pub struct TileLayout {
    pub tile_size: UVec2,
    /// Pixels rendered around each tile and then discarded, for the screen-space passes that read past its edge.
    pub margin: u32,
    /// Whether the tiles take their bloom from a downscaled frame of the whole image, rendered before the first.
    pub has_shared_bloom: bool,
}

pub trait RenderBackend {
    fn device_name(&self) -> String;

    fn tile_layout(&self, image_size: UVec2) -> TileLayout;

    /// Renders one interactive frame, and restarts accumulation.
    fn render_frame(&mut self, request: &RenderRequest, view: &View) -> Result<()>;

    /// Restarts accumulation for a view whose interactive frame is not displayed.
    fn begin_tile(&mut self, request: &RenderRequest, view: &View) -> Result<()>;

    /// Does a bounded amount of work toward `quality`, and returns the progress from 0 to 1.
    fn accumulate(&mut self, request: &RenderRequest, view: &View, quality: RenderQuality) -> Result<f32>;

    /// Starts copying the current image to the CPU, in place of any readback that is pending.
    fn start_readback(&mut self, request: &RenderRequest, view: &View, encoding: Encoding) -> Result<()>;

    /// Returns the pixels of the pending readback, or `None` if they have not arrived within `timeout`.
    fn poll_readback(&mut self, timeout: Duration) -> Result<Option<TilePixels>>;
}
