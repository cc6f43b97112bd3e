//! An owned [`RenderRequest`], which can be compared, sent to another thread and rendered later.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use crate::{
    ibl::BakedEnvironment,
    render::{RenderRequest, TiledRender},
    scene::{OrbitCamera, OverlayLines, SceneInstance},
    settings::Settings,
};

/// Calls [`TiledRender::step`] once with the caller's renderer, and returns its progress.
pub type RenderStep<'a> = &'a mut dyn FnMut(&mut TiledRender, &RenderSnapshot) -> Result<f32>;

#[derive(Clone)]
pub struct RenderSnapshot {
    pub objects: Vec<SceneInstance>,
    pub lines: Vec<OverlayLines>,
    pub environment: Arc<BakedEnvironment>,
    pub settings: Settings,
    pub camera: OrbitCamera,
    pub size: UVec2,
    pub transparent: bool,
}

impl RenderSnapshot {
    /// Takes the size and the transparency from the screenshot settings, and hides the grid.
    pub fn with_screenshot_settings(mut self) -> Self {
        self.settings.grid.enabled = false;
        let screenshot = &self.settings.screenshot;
        Self { size: screenshot.resolve_size(self.size), transparent: screenshot.transparent, ..self }
    }

    pub fn as_request(&self) -> RenderRequest<'_> {
        let Self { objects, lines, environment, settings, camera, size, transparent } = self;
        RenderRequest { objects, lines, environment, settings, camera: *camera, size: *size, transparent: *transparent }
    }
}

impl PartialEq for RenderSnapshot {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.environment, &other.environment)
            && self.lines == other.lines
            && (&self.objects, &self.settings, self.camera, self.size, self.transparent)
                == (&other.objects, &other.settings, other.camera, other.size, other.transparent)
    }
}
