//! The Scene panel: the rendered image, the viewport tools and the camera controller.

use glam::UVec2;
use imgui::{ButtonFlags, Ui};

use super::{
    UiContext,
    camera_controller::CameraController,
    canvas::ViewportCanvas,
    paint::{Rect, draw_viewport_image},
    pointer::PointerState,
    theme,
    tools::ViewportTools,
    wipe,
};

#[derive(Default)]
pub struct ViewportPanel {
    /// In physical pixels.
    pub size: UVec2,
    pub camera_controller: CameraController,
    pub tools: ViewportTools,
    pointer: PointerState,
}

impl ViewportPanel {
    pub fn show_panel(&mut self, ui: &Ui, context: &mut UiContext, rect: Rect) {
        rect.move_cursor(ui);
        self.size = rect.size().as_uvec2();
        let screenshot_size = context.settings().screenshot.resolve_size(self.size).as_vec2();
        // A screenshot covers the full viewport height, so a narrower aspect ratio crops the sides.
        let width = (rect.size().y * screenshot_size.x / screenshot_size.y).round().min(rect.size().x);
        context.editor.viewport.aspect_ratio = width / rect.size().y;
        context.viewport.texture.inspect(|&texture| draw_viewport_image(ui, rect, rect, texture));
        wipe::draw_wipe_image(ui, context, rect);
        if let Some((outline_texture, (_, size))) = context.viewport.outline_texture.zip(context.viewport.texture) {
            draw_viewport_image(ui, rect, rect, (outline_texture, size));
        }
        let (mut remaining, margin) = (rect, ((rect.size().x - width) / 2.0).floor());
        if margin > 1.0 {
            for cropped_rect in [remaining.cut_left(margin), remaining.cut_right(margin)] {
                cropped_rect.draw_filled(ui, theme::with_alpha(theme::BAR_BACKGROUND, 0.45), 0.0);
            }
        }
        let buttons =
            ButtonFlags::MOUSE_BUTTON_LEFT | ButtonFlags::MOUSE_BUTTON_MIDDLE | ButtonFlags::MOUSE_BUTTON_RIGHT;
        ui.invisible_button_flags("viewport", rect.size().to_array(), buttons);
        self.pointer.read_input(ui);
        self.camera_controller.read_input(ui);
        if context.viewport.is_frozen() {
            return;
        }
        let camera = context.editor.viewport.camera;
        self.tools.show_tools(&mut ViewportCanvas { ui, rect, camera, pointer: &mut self.pointer }, context);
        for motion in
            self.camera_controller.collect_motions(ui, &self.pointer, rect.size().y, &context.settings().navigation)
        {
            motion.apply_to(&mut context.editor.viewport.camera);
        }
    }
}
