//! Contexts without a visible window, and the choice of their device.

use anyhow::{Context as _, Result, bail};
use glutin::{
    config::{Api, ConfigTemplateBuilder},
    prelude::*,
};

use super::context::{Gl, NO_OPENGL_ADVICE, create_context};

impl Gl {
    /// On the first device that works.
    pub fn headless() -> Result<Self> {
        Self::headless_on(None)
    }

    /// `selector` is a number from 1, in the order of [`open_devices`], or part of a device's name.
    pub fn headless_on(selector: Option<&str>) -> Result<Self> {
        let mut names = Vec::new();
        for (number, gl) in (1..).zip(open_devices()?) {
            let is_selected = |selector: &str| match selector.parse::<u32>() {
                Ok(selected_number) => selected_number == number,
                Err(_) => gl.device_name().to_lowercase().contains(&selector.to_lowercase()),
            };
            if selector.is_none_or(is_selected) {
                return Ok(gl);
            }
            names.push(format!("{number} ({})", gl.device_name()));
        }
        match selector {
            Some(selector) if !names.is_empty() => {
                bail!("no device matches `{selector}`; the devices are {}", names.join(", "))
            }
            _ => bail!(NO_OPENGL_ADVICE),
        }
    }
}

/// Yields a context on each EGL device that has OpenGL 4.5, hardware first. Each is current until the next is yielded.
#[cfg(not(windows))]
pub fn open_devices() -> Result<impl Iterator<Item = Gl>> {
    use glutin::{
        api::egl,
        config::ConfigSurfaceTypes,
        context::{NotCurrentContext, PossiblyCurrentContext},
        display::Display,
    };

    let open = |device: &egl::device::Device| {
        // SAFETY: no native display is passed, so there is none to outlive.
        let display = Display::Egl(unsafe { egl::display::Display::with_device(device, None) }?);
        let template =
            ConfigTemplateBuilder::new().with_api(Api::OPENGL).with_surface_type(ConfigSurfaceTypes::empty());
        // SAFETY: the template names no native window.
        let config = unsafe { display.find_configs(template.build()) }?.next();
        let config = config.context("the device has no OpenGL configuration")?;
        let NotCurrentContext::Egl(context) = create_context(&display, &config, None)? else {
            unreachable!("an EGL display creates EGL contexts")
        };
        Gl::load_owning(&display, Box::new(PossiblyCurrentContext::Egl(context.make_current_surfaceless()?)))
    };
    let mut devices: Vec<_> = egl::device::Device::query_devices().context(NO_OPENGL_ADVICE)?.collect();
    devices.sort_by_key(|device| device.extensions().contains("EGL_MESA_device_software"));
    Ok(devices
        .into_iter()
        .filter_map(move |device| open(&device).inspect_err(|error| log::debug!("skipping a device: {error:#}")).ok()))
}

/// Yields a context on the device that Windows assigns to the program. WGL needs a window, so this creates a hidden one.
#[cfg(windows)]
pub fn open_devices() -> Result<impl Iterator<Item = Gl>> {
    use glutin::display::GetGlDisplay;
    use glutin_winit::{DisplayBuilder, GlWindow};
    use raw_window_handle::HasWindowHandle;
    use winit::{event_loop::EventLoop, window::Window};

    let events = EventLoop::new()?;
    let builder = DisplayBuilder::new().with_window_attributes(Some(Window::default_attributes().with_visible(false)));
    let (window, config) = builder
        .build(&events, ConfigTemplateBuilder::new().with_api(Api::OPENGL), super::context::select_config)
        .map_err(|error| anyhow::anyhow!("{NO_OPENGL_ADVICE}: {error}"))?;
    let (window, display) = (window.context(NO_OPENGL_ADVICE)?, config.display());
    let context = create_context(&display, &config, Some(window.window_handle()?.as_raw()))?;
    let attributes = window.build_surface_attributes(Default::default())?;
    // SAFETY: the owner below drops the surface before its window.
    let surface = unsafe { display.create_window_surface(&config, &attributes) }?;
    let context = context.make_current(&surface)?;
    Gl::load_owning(&display, Box::new((context, surface, window, events))).map(std::iter::once)
}
