//! The renderer of `render` and `bench`, which needs no display.

use std::{panic::resume_unwind, sync::Arc, thread};

use anyhow::Result;
use glam::UVec2;

use super::scene::PreparedScene;
use crate::{capture::RenderSnapshot, editor::scene_loader::SceneOptions, ibl::BakedEnvironment, render::Renderer};

pub struct OutputOptions {
    pub size: UVec2,
    pub transparent: bool,
    /// The number or part of the name of the OpenGL device. `None` selects the first.
    pub device: Option<String>,
}

impl OutputOptions {
    pub(super) fn compute_aspect_ratio(&self) -> f32 {
        self.size.x as f32 / self.size.y as f32
    }
}

pub struct HeadlessRenderer {
    pub renderer: Renderer,
    /// For scenes that do not have their own.
    default_environment: Arc<BakedEnvironment>,
}

impl HeadlessRenderer {
    /// Starts the renderer while another thread bakes the environment. `allows_cpu_fallback` has no effect if a flag
    /// selects the back end.
    pub fn new(options: &SceneOptions, output: &OutputOptions, allows_cpu_fallback: bool) -> Result<Self> {
        let settings = options.resolve_settings();
        let allows_cpu_fallback = allows_cpu_fallback && !options.has_override("view.renderer");
        let mut renderer = Renderer::headless(allows_cpu_fallback, output.device.clone());
        let (start_result, environment) = thread::scope(|scope| {
            let bake_thread = scope.spawn(|| BakedEnvironment::load_source(&settings.environment.source));
            (renderer.start(&settings), bake_thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        let default_environment = Arc::new(environment?);
        start_result.map(|_| Self { renderer, default_environment })
    }

    pub fn create_snapshot(&self, prepared: &PreparedScene, output: &OutputOptions) -> RenderSnapshot {
        RenderSnapshot {
            objects: prepared.scene.instances.clone(),
            lines: prepared.defect_lines.clone(),
            environment: prepared.environment.as_ref().unwrap_or(&self.default_environment).clone(),
            settings: prepared.scene.settings.clone(),
            camera: prepared.scene.camera,
            size: output.size,
            transparent: output.transparent,
        }
    }
}
