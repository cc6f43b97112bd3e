//! Dear ImGui's platform and renderer backends for winit and OpenGL.
//!
//! A layout pass is cheap and painting is not, so they are separate: layout runs as often as input requires, and a
//! frame is painted only if its draw data differs from the presented frame's.

use std::{
    hash::{Hash, Hasher},
    time::Instant,
};

use anyhow::{Result, anyhow};
use imgui::{ConfigFlags, Context, DrawData, Ui};
use imgui_glow_renderer::{Renderer, SimpleTextureMap};
use imgui_winit_support::{HiDpiMode, WinitPlatform};
use rustc_hash::FxHasher;
use winit::{
    event::{Event, WindowEvent},
    window::Window,
};

use super::{clipboard::Clipboard, window_surface::GlWindowSurface};
use crate::{
    editor::WindowState,
    gl::Gl,
    ui::{self, FontAtlasBuilder, theme},
    util::task::TaskPool,
};

pub struct ImguiBackend {
    context: Context,
    platform: WinitPlatform,
    renderer: Renderer,
    gl: Gl,
    fonts: FontAtlasBuilder,
    scale: f32,
    last_frame_at: Instant,
    /// The hash of the presented frame's draw data.
    painted_hash: u64,
}

impl ImguiBackend {
    pub fn new(surface: &GlWindowSurface, window_state: &WindowState, task_pool: TaskPool) -> Result<Self> {
        let mut context = Context::create();
        context.set_ini_filename(None);
        context.set_clipboard_backend(Clipboard::default());
        let io = context.io_mut();
        io.config_flags |= ConfigFlags::DOCKING_ENABLE;
        io.config_windows_move_from_title_bar_only = true;
        io.config_drag_click_to_input_text = true;
        io.config_input_text_cursor_blink = false;
        io.hover_delay_normal = 0.45;
        let mut platform = WinitPlatform::new(&mut context);
        // The theme applies the scale factor, so that all geometry is pixel-aligned.
        platform.attach_window(context.io_mut(), &surface.window, HiDpiMode::Locked(1.0));

        let scale = surface.window.scale_factor() as f32;
        theme::apply_theme(context.style_mut(), scale);
        load_layout(&mut context, &window_state.layout, scale / window_state.layout_scale);
        let mut fonts = FontAtlasBuilder::new(task_pool);
        let renderer = create_renderer(&mut fonts, &mut context, &surface.gl)?;
        Ok(Self {
            context,
            platform,
            renderer,
            gl: surface.gl.clone(),
            fonts,
            scale,
            last_frame_at: Instant::now(),
            painted_hash: 0,
        })
    }

    pub fn handle_event(&mut self, window: &Window, event: WindowEvent) {
        self.platform.handle_event(
            self.context.io_mut(),
            window,
            &Event::<()>::WindowEvent { window_id: window.id(), event },
        );
    }

    /// Rebuilds the font atlas after a scale factor change or when new glyphs are needed. Returns whether it did.
    pub fn refresh_fonts(&mut self, window: &Window) -> Result<bool> {
        let scale = window.scale_factor() as f32;
        let is_stale = self.fonts.needs_rebuild() || scale != self.scale;
        if scale != self.scale {
            let (layout, old_scale) = self.save_layout();
            load_layout(&mut self.context, &layout, scale / old_scale);
            theme::apply_theme(self.context.style_mut(), scale);
            self.scale = scale;
        }
        if is_stale {
            let renderer = create_renderer(&mut self.fonts, &mut self.context, &self.gl)?;
            std::mem::replace(&mut self.renderer, renderer).destroy(self.gl.glow());
        }
        Ok(is_stale)
    }

    /// Runs one frame without painting it. Returns whether its draw data differs from the presented frame's.
    pub fn run_layout_pass(&mut self, window: &Window, build_ui: impl FnOnce(&Ui)) -> bool {
        self.build_frame(window, build_ui);
        hash_draw_data(self.context.render()) != self.painted_hash
    }

    pub fn paint_frame(&mut self, surface: &GlWindowSurface, build_ui: impl FnOnce(&Ui)) -> Result<()> {
        self.build_frame(&surface.window, build_ui);
        self.gl.clear_window(surface.size(), theme::PANEL);
        self.painted_hash = hash_draw_data(self.context.render());
        let data = ui::encode_vertex_colors(&mut self.context);
        self.renderer
            .render(self.gl.glow(), &SimpleTextureMap::default(), data)
            .map_err(|reason| anyhow!("the graphics driver failed to draw the UI: {reason}"))?;
        surface.swap_buffers()
    }

    /// Returns the dock layout in `.ini` format, and the scale factor of its lengths.
    pub fn save_layout(&mut self) -> (String, f32) {
        let mut layout = String::new();
        self.context.save_ini_settings(&mut layout);
        (layout, self.scale)
    }

    fn build_frame(&mut self, window: &Window, build_ui: impl FnOnce(&Ui)) {
        let previous_frame_at = std::mem::replace(&mut self.last_frame_at, Instant::now());
        self.context.io_mut().update_delta_time(self.last_frame_at - previous_frame_at);
        let ui = self.context.new_frame();
        build_ui(ui);
        self.platform.prepare_render(ui, window);
    }
}

impl Drop for ImguiBackend {
    fn drop(&mut self) {
        self.renderer.destroy(self.gl.glow());
    }
}

fn load_layout(context: &mut Context, layout: &str, scale_ratio: f32) {
    // Dear ImGui treats a length of zero as a NUL-terminated string, and would read out of bounds.
    if !layout.is_empty() {
        context.load_ini_settings(&ui::rescale_layout(layout, scale_ratio));
    }
}

/// The renderer uploads the font atlas only when it is created.
fn create_renderer(fonts: &mut FontAtlasBuilder, context: &mut Context, gl: &Gl) -> Result<Renderer> {
    fonts.build_atlas(context.fonts());
    Renderer::new(gl.glow(), context, &mut SimpleTextureMap::default(), false)
        .map_err(|error| anyhow!("cannot create the UI renderer: {error}"))
}

fn hash_draw_data(data: &DrawData) -> u64 {
    let mut hasher = FxHasher::default();
    // With no draw lists, the `imgui` crate would create a slice from a null pointer.
    for list in (data.draw_lists_count() > 0).then(|| data.draw_lists()).into_iter().flatten() {
        for vertex in list.vtx_buffer() {
            (vertex.pos.map(f32::to_bits), vertex.uv.map(f32::to_bits), vertex.col).hash(&mut hasher);
        }
        for command in list.commands() {
            if let imgui::DrawCmd::Elements { cmd_params, .. } = command {
                (cmd_params.clip_rect.map(f32::to_bits), cmd_params.texture_id).hash(&mut hasher);
            }
        }
    }
    hasher.finish()
}
