//! Renders the right side of the split comparison as a full image, so that dragging the divider needs no new frame.

use std::time::Instant;

use anyhow::Result;

use super::viewport_renderer::ViewportRenderer;
use crate::{capture::RenderSnapshot, gl::Gl, settings::WipeSettings, ui::WipeImage, util::task::Waker};

pub struct WipeRenderer {
    gl: Gl,
    waker: Waker,
    /// Has a separate renderer, so that the two sides do not invalidate each other's caches.
    right: Option<ViewportRenderer>,
}

impl WipeRenderer {
    pub fn new(gl: &Gl, waker: Waker) -> Self {
        Self { gl: gl.clone(), waker, right: None }
    }

    /// Runs [`ViewportRenderer::step_render`] for both sides.
    pub fn step_render(&mut self, left: &mut ViewportRenderer, mut snapshot: RenderSnapshot) -> Result<bool> {
        snapshot.settings.wipe.position = WipeSettings::default().position;
        let is_left_new = left.step_render(&snapshot);
        let Some(settings) = snapshot.settings.to_wipe_right_settings() else {
            (self.right, left.status.wipe_image) = (None, None);
            return Ok(is_left_new);
        };
        let right = self.right.take().map_or_else(|| ViewportRenderer::new(&self.gl, self.waker.clone()), Ok)?;
        let right = self.right.insert(right);
        let is_right_new = right.step_render(&RenderSnapshot { settings, ..snapshot });
        left.status.wipe_image = Some(WipeImage { texture: right.status.texture });
        Ok(is_left_new || is_right_new)
    }

    pub fn defer_accumulation(&mut self) {
        self.right.iter_mut().for_each(ViewportRenderer::defer_accumulation);
    }

    pub fn get_next_step_time(&self) -> Option<Instant> {
        self.right.as_ref()?.get_next_step_time()
    }
}
