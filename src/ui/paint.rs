//! Rectangle layout, and drawing of shapes and text.
//!
//! Text goes directly to the draw list, not into widget labels, so `##`, `%` and empty strings have no special meaning.

use glam::{UVec2, Vec2};
use imgui::{TextureId, Ui};
use lucide_icons::Icon;

use super::{
    fonts::prepare_text,
    theme::{self, Rgba, px},
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Rect {
    pub min: Vec2,
    pub max: Vec2,
}

impl Rect {
    pub fn new(min: impl Into<Vec2>, size: impl Into<Vec2>) -> Self {
        let min = min.into();
        Self { min, max: min + size.into() }
    }

    /// Returns a row of `height` at the layout cursor, spanning the available width.
    pub fn from_cursor_row(ui: &Ui, height: f32) -> Self {
        Self::new(ui.cursor_screen_pos(), [ui.content_region_avail()[0], height])
    }

    /// At least 1×1, because Dear ImGui aborts on a zero-size button.
    pub fn size(self) -> Vec2 {
        (self.max - self.min).max(Vec2::ONE)
    }

    pub fn center(self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    pub fn contains(self, point: Vec2) -> bool {
        point.cmpge(self.min).all() && point.cmplt(self.max).all()
    }

    pub fn shrink_by(self, margin: impl Into<Vec2>) -> Self {
        let margin = margin.into();
        Self { min: self.min + margin, max: self.max - margin }
    }

    /// Aligns a rectangle of `size` within this one. `pivot` ranges from (0, 0) at the top left to (1, 1).
    pub fn align_size(self, size: impl Into<Vec2>, pivot: [f32; 2]) -> Self {
        let size = size.into();
        Self::new((self.min + (self.size() - size) * Vec2::from(pivot)).round(), size)
    }

    /// Removes a strip from the left edge and returns it.
    pub fn cut_left(&mut self, width: f32) -> Self {
        let strip = Self::new(self.min, [width, self.size().y]);
        self.min.x += width;
        strip
    }

    /// Removes a strip from the top edge and returns it.
    pub fn cut_top(&mut self, height: f32) -> Self {
        let strip = Self::new(self.min, [self.size().x, height]);
        self.min.y += height;
        strip
    }

    /// Removes a strip from the right edge and returns it.
    pub fn cut_right(&mut self, width: f32) -> Self {
        self.max.x -= width;
        Self::new([self.max.x, self.min.y], [width, self.size().y])
    }

    /// Moves the layout cursor to the top left corner.
    pub fn move_cursor(self, ui: &Ui) {
        ui.set_cursor_screen_pos(self.min.to_array());
    }

    /// Adds the rectangle as a dummy item, so that the next item is placed below it.
    pub fn advance_cursor(self, ui: &Ui) {
        self.move_cursor(ui);
        ui.dummy(self.size().to_array());
    }

    /// Adds the rectangle as an invisible button. Returns whether it was clicked.
    pub fn add_button(self, ui: &Ui, id: &str) -> bool {
        self.move_cursor(ui);
        ui.invisible_button(id, self.size().to_array())
    }

    pub fn is_hovered(self, ui: &Ui) -> bool {
        ui.is_window_hovered() && ui.is_mouse_hovering_rect(self.min.to_array(), self.max.to_array())
    }

    pub fn draw_filled(self, ui: &Ui, color: Rgba, rounding: f32) {
        ui.get_window_draw_list()
            .add_rect(self.min.to_array(), self.max.to_array(), color)
            .filled(true)
            .rounding(rounding)
            .build();
    }

    pub fn draw_outline(self, ui: &Ui, color: Rgba, rounding: f32) {
        let list = ui.get_window_draw_list();
        list.add_rect(self.min.to_array(), self.max.to_array(), color).rounding(rounding).thickness(px(1.0)).build();
    }

    /// `progress` ranges from 0 to 1.
    pub fn draw_progress_bar(mut self, ui: &Ui, progress: f32) {
        let radius = self.size().y / 2.0;
        self.draw_filled(ui, theme::HOVERED, radius);
        self.cut_left((self.size().x * progress.clamp(0.0, 1.0)).max(2.0 * radius)).draw_filled(
            ui,
            theme::ACCENT,
            radius,
        );
    }

    /// Draws one left-aligned line, truncated with an ellipsis if it does not fit.
    pub fn draw_text(self, ui: &Ui, color: Rgba, text: &str) {
        self.draw_aligned_text(ui, color, text, 0.0);
    }

    /// Draws `text` twice to simulate bold, because the atlas has one font weight.
    pub fn draw_heading(self, ui: &Ui, text: &str) {
        self.draw_text(ui, theme::TEXT, text);
        self.draw_text(ui, theme::TEXT, text);
    }

    /// `alignment` ranges from 0 (left) to 1 (right).
    pub fn draw_aligned_text(self, ui: &Ui, color: Rgba, text: &str, alignment: f32) {
        let text = truncate_text(ui, text, self.size().x);
        let corner = self.align_size([ui.calc_text_size(&text)[0], ui.text_line_height()], [alignment, 0.5]).min;
        ui.get_window_draw_list().add_text(corner.to_array(), color, text);
    }

    pub fn draw_icon(self, ui: &Ui, color: Rgba, icon: Icon) {
        self.shrink_by([-px(4.0), 0.0]).draw_aligned_text(ui, color, &char::from(icon).to_string(), 0.5);
    }

    pub fn draw_icon_label(mut self, ui: &Ui, (icon, icon_color): (Icon, Rgba), color: Rgba, text: &str) {
        self.cut_left(px(16.0)).draw_icon(ui, icon_color, icon);
        self.cut_left(px(8.0));
        self.draw_text(ui, color, text);
    }
}

pub fn measure_text_width(ui: &Ui, text: &str) -> f32 {
    ui.calc_text_size(prepare_text(text))[0]
}

fn truncate_text(ui: &Ui, text: &str, width: f32) -> String {
    // At most one character fits per pixel, and a character has at most 4 bytes. This bounds the cost of a long name.
    let text = prepare_text(&text[..text.ceil_char_boundary(4 * width as usize)]);
    if ui.calc_text_size(&text)[0] <= width {
        return text;
    }
    let ellipsis = prepare_text("…");
    let available_width = width - ui.calc_text_size(&ellipsis)[0];
    let boundaries: Vec<usize> = text.char_indices().map(|(start, _)| start).collect();
    let fitting_count = boundaries.partition_point(|&end| ui.calc_text_size(&text[..end])[0] <= available_width);
    fitting_count.checked_sub(1).map_or_else(String::new, |last| format!("{}{ellipsis}", &text[..boundaries[last]]))
}

/// Shows `text` wrapped to the width of the current window.
pub fn show_paragraph(ui: &Ui, color: Rgba, text: &str) {
    let _wrap = ui.push_text_wrap_pos();
    ui.text_colored(color, prepare_text(text));
}

/// Fits a rendered texture into `rect`, clipped to `clip_rect`. A frozen image keeps its aspect ratio during a resize.
pub fn draw_viewport_image(ui: &Ui, rect: Rect, clip_rect: Rect, (texture_name, size): (u32, UVec2)) {
    let image_rect = rect.align_size(size.as_vec2() * (rect.size() / size.as_vec2()).min_element(), [0.5; 2]);
    let list = ui.get_window_draw_list();
    list.with_clip_rect_intersect(clip_rect.min.to_array(), clip_rect.max.to_array(), || {
        let image =
            list.add_image(TextureId::new(texture_name as usize), image_rect.min.to_array(), image_rect.max.to_array());
        image.uv_min([0.0, 1.0]).uv_max([1.0, 0.0]).build();
    });
}
