//! The native window and its OpenGL context.

use std::num::NonZeroU32;

use anyhow::{Context, Result, anyhow};
use glam::UVec2;
use glutin::{
    config::ConfigTemplateBuilder,
    context::PossiblyCurrentContext,
    display::GetGlDisplay,
    prelude::*,
    surface::{SwapInterval, WindowSurface},
};
use glutin_winit::{DisplayBuilder, GlWindow};
use raw_window_handle::HasWindowHandle;
use winit::{
    dpi::{LogicalSize, PhysicalSize, Size},
    event_loop::ActiveEventLoop,
    window::{Icon, Theme, Window, WindowAttributes},
};

use crate::{
    editor::WindowState,
    gl::{self, Gl, NO_OPENGL_ADVICE},
};

const DEFAULT_WINDOW_SIZE: [u32; 2] = [1360, 860];
const MIN_WINDOW_SIZE: [u32; 2] = [560, 380];

/// The fields are declared in the required drop order.
pub struct GlWindowSurface {
    pub gl: Gl,
    surface: glutin::surface::Surface<WindowSurface>,
    context: PossiblyCurrentContext,
    pub window: Window,
}

impl GlWindowSurface {
    pub fn new(event_loop: &ActiveEventLoop, window_state: &WindowState, resolution: Option<UVec2>) -> Result<Self> {
        let template = ConfigTemplateBuilder::new().with_alpha_size(0).with_depth_size(0).with_stencil_size(0);
        let builder = DisplayBuilder::new().with_window_attributes(Some(create_window_attributes(
            event_loop,
            window_state,
            resolution,
        )));
        let (window, config) = builder
            .build(event_loop, template, gl::select_config)
            .map_err(|error| anyhow!("{error}"))
            .context(NO_OPENGL_ADVICE)?;
        let window = window.context("cannot create the window")?;
        let display = config.display();
        let context = gl::create_context(&display, &config, Some(window.window_handle()?.as_raw()))?;
        let surface_attributes = window.build_surface_attributes(Default::default())?;
        #[expect(unsafe_code)]
        // SAFETY: the window outlives the surface, because `surface` is declared before `window`.
        let surface =
            unsafe { display.create_window_surface(&config, &surface_attributes) }.context(NO_OPENGL_ADVICE)?;
        let context = context.make_current(&surface).context(NO_OPENGL_ADVICE)?;
        // A failure only disables vsync.
        let _ = surface.set_swap_interval(&context, SwapInterval::Wait(NonZeroU32::MIN));
        Ok(Self { gl: Gl::load(&display)?, surface, context, window })
    }

    pub fn size(&self) -> UVec2 {
        <[u32; 2]>::from(self.window.inner_size()).into()
    }

    pub fn resize_to_window(&self) {
        self.window.resize_surface(&self.surface, &self.context);
    }

    pub fn swap_buffers(&self) -> Result<()> {
        self.window.pre_present_notify();
        self.surface.swap_buffers(&self.context).context("the OpenGL context was lost; restart micro3d")
    }
}

fn create_window_attributes(
    event_loop: &ActiveEventLoop,
    window_state: &WindowState,
    resolution: Option<UVec2>,
) -> WindowAttributes {
    let mut size = UVec2::from(window_state.size.unwrap_or(DEFAULT_WINDOW_SIZE));
    if let Some(monitor) = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next()) {
        let monitor_size: LogicalSize<f32> = monitor.size().to_logical(monitor.scale_factor());
        let max_fraction = if window_state.size.is_some() { 1.0 } else { 0.9 };
        size = size.min((glam::vec2(monitor_size.width, monitor_size.height) * max_fraction).as_uvec2());
    }
    let size = LogicalSize::<u32>::from(size.max(MIN_WINDOW_SIZE.into()).to_array());
    let attributes = Window::default_attributes()
        .with_title("micro3d")
        .with_window_icon(load_window_icon())
        .with_theme(Some(Theme::Dark))
        .with_inner_size(resolution.map_or(Size::from(size), |exact| PhysicalSize::new(exact.x, exact.y).into()))
        .with_min_inner_size(LogicalSize::<u32>::from(MIN_WINDOW_SIZE))
        .with_maximized(window_state.is_maximized && resolution.is_none());
    // Desktop environments match this name to the `.desktop` entry, on both X11 and Wayland.
    #[cfg(target_os = "linux")]
    let attributes = winit::platform::x11::WindowAttributesExtX11::with_name(attributes, "micro3d", "micro3d");
    #[cfg(windows)]
    let attributes =
        winit::platform::windows::WindowAttributesExtWindows::with_taskbar_icon(attributes, load_window_icon());
    attributes
}

/// `build.rs` embeds the icon as resource 1, in every size.
#[cfg(windows)]
fn load_window_icon() -> Option<Icon> {
    winit::platform::windows::IconExtWindows::from_resource(1, None).ok()
}

#[cfg(not(windows))]
fn load_window_icon() -> Option<Icon> {
    let image = image::load_from_memory(include_bytes!("../../assets/icon.ico")).ok()?.into_rgba8();
    let (width, height) = image.dimensions();
    Icon::from_rgba(image.into_raw(), width, height).ok()
}
