//! Renders a request with the back end that its settings name.

use std::time::Instant;

use anyhow::{Context, Result};

use super::{
    backend::{RenderBackend, RenderQuality},
    cpu::CpuBackend,
    opengl::{FrameTiming, OpenGlBackend},
    request::RenderRequest,
    view::View,
};
use crate::{
    gl::{Format, Gl, Texture, TextureDescriptor},
    settings::{RendererKind, Settings},
};

/// The window, screenshots, `render` and `bench` all render through this.
pub struct Renderer {
    opengl: OpenGlState,
    cpu: CpuBackend,
    /// The back end that rendered the last frame.
    active_backend: RendererKind,
    /// The window's context, to which the CPU back end's frames are uploaded.
    display_context: Option<Gl>,
    cpu_frame_texture: Option<Texture>,
    cpu_frame_timing: Option<FrameTiming>,
}

enum OpenGlState {
    /// A headless context is created when a request first needs one.
    Uninitialized {
        allows_fallback: bool,
        /// See [`Gl::headless_on`].
        device: Option<String>,
    },
    Running(Box<OpenGlBackend>),
    /// The CPU back end renders every request.
    Unavailable,
}

impl Renderer {
    /// For a window, which displays the frames of both back ends as textures.
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self { display_context: Some(gl.clone()), ..OpenGlBackend::new(gl)?.into() })
    }

    /// If no OpenGL context can be created, it fails, or with `allows_fallback` warns and renders on the CPU.
    pub fn headless(allows_fallback: bool, device: Option<String>) -> Self {
        Self::with_state(OpenGlState::Uninitialized { allows_fallback: allows_fallback && device.is_none(), device })
    }

    fn with_state(opengl: OpenGlState) -> Self {
        Self {
            opengl,
            cpu: CpuBackend::default(),
            active_backend: RendererKind::OpenGl,
            display_context: None,
            cpu_frame_texture: None,
            cpu_frame_timing: None,
        }
    }

    /// Initializes the back end that `settings` name, and returns the one that will render.
    pub fn start(&mut self, settings: &Settings) -> Result<RendererKind> {
        if let (RendererKind::OpenGl, OpenGlState::Uninitialized { allows_fallback, device }) =
            (settings.view.renderer, &self.opengl)
        {
            self.opengl = match Gl::headless_on(device.as_deref()) {
                Ok(gl) => OpenGlState::Running(Box::new(OpenGlBackend::new(&gl)?)),
                Err(error) if *allows_fallback => {
                    log::warn!("falling back on the CPU renderer, which has no shadows: {error:#}");
                    OpenGlState::Unavailable
                }
                Err(error) => return Err(error),
            };
        }
        Ok(if let OpenGlState::Unavailable = self.opengl { RendererKind::Cpu } else { settings.view.renderer })
    }

    pub fn backend(&mut self, settings: &Settings) -> Result<&mut dyn RenderBackend> {
        self.active_backend = self.start(settings)?;
        Ok(match (&mut self.opengl, self.active_backend) {
            (OpenGlState::Running(backend), RendererKind::OpenGl) => &mut **backend,
            _ => &mut self.cpu,
        })
    }

    /// The OpenGL back end, if it has been initialized.
    pub fn opengl(&mut self) -> Option<&mut OpenGlBackend> {
        if let OpenGlState::Running(backend) = &mut self.opengl { Some(backend) } else { None }
    }

    /// The OpenGL back end, if it is the one that renders `request`.
    pub fn select_opengl(&mut self, request: &RenderRequest) -> Result<Option<&mut OpenGlBackend>> {
        let kind = self.start(request.settings)?;
        Ok(self.opengl().filter(|_| kind == RendererKind::OpenGl))
    }

    /// Renders one interactive frame. The GPU may still be working on it when this returns.
    pub fn render_frame(&mut self, request: &RenderRequest) -> Result<()> {
        let start = Instant::now();
        self.backend(request.settings)?.render_frame(request, &request.view())?;
        self.cpu_frame_timing =
            Some(FrameTiming { size: request.size, total: start.elapsed(), ..FrameTiming::default() });
        self.upload_cpu_frame(request)
    }

    /// The same, unless it would block on the GPU or on the shader compiler. Returns whether it has rendered.
    pub fn try_render_frame(&mut self, request: &RenderRequest) -> Result<bool> {
        let Some(backend) = self.select_opengl(request)? else { return self.render_frame(request).map(|()| true) };
        let is_rendered = backend.try_render_frame(request, &request.view())?;
        self.active_backend = if is_rendered { RendererKind::OpenGl } else { self.active_backend };
        Ok(is_rendered)
    }

    /// Whether the GPU or the shader compiler has to catch up before more work is accepted.
    pub fn is_busy(&mut self) -> bool {
        self.opengl().is_some_and(OpenGlBackend::is_busy)
    }

    pub fn wait_until_idle(&mut self) {
        self.opengl().into_iter().for_each(OpenGlBackend::wait_until_idle);
    }

    /// The timing of the last interactive frame that has finished, unless it has been taken.
    pub fn take_frame_timing(&mut self) -> Option<FrameTiming> {
        let timings = (self.opengl().and_then(OpenGlBackend::take_frame_timing), self.cpu_frame_timing.take());
        if self.active_backend == RendererKind::OpenGl { timings.0 } else { timings.1 }
    }

    /// Takes the last frame one step toward the final image, and returns the progress from 0 to 1.
    pub fn accumulate(&mut self, request: &RenderRequest) -> Result<f32> {
        let view = View { is_realtime: true, ..request.view() };
        let progress = self.backend(request.settings)?.accumulate(request, &view, RenderQuality::Final)?;
        self.upload_cpu_frame(request).map(|()| progress)
    }

    /// The last frame: sRGB-encoded, premultiplied, bottom row first.
    pub fn output_texture(&self) -> Option<&Texture> {
        self.active_opengl().map_or(self.cpu_frame_texture.as_ref(), OpenGlBackend::output_texture)
    }

    /// The device that rendered the last frame.
    pub fn device_name(&self) -> String {
        self.active_opengl().map_or_else(|| self.cpu.device_name(), OpenGlBackend::device_name)
    }

    fn active_opengl(&self) -> Option<&OpenGlBackend> {
        match (&self.opengl, self.active_backend) {
            (OpenGlState::Running(backend), RendererKind::OpenGl) => Some(backend),
            _ => None,
        }
    }

    fn upload_cpu_frame(&mut self, request: &RenderRequest) -> Result<()> {
        let (Some(gl), RendererKind::Cpu) = (&self.display_context, self.active_backend) else { return Ok(()) };
        if self.cpu_frame_texture.as_ref().is_none_or(|texture| texture.size() != request.size) {
            self.cpu_frame_texture = Some(Texture::new(gl, TextureDescriptor::new(Format::RGBA8, request.size))?);
        }
        self.cpu_frame_texture.as_ref().context("no frame has been rendered")?.upload(0, 0, self.cpu.pixels());
        gl.check()
    }
}

impl From<OpenGlBackend> for Renderer {
    fn from(backend: OpenGlBackend) -> Self {
        Self::with_state(OpenGlState::Running(Box::new(backend)))
    }
}
