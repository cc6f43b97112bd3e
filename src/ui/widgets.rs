//! Themed buttons, lists and cards. Each widget fills the rectangle that it is given.

use imgui::{ComboBoxFlags, ItemHoveredFlags, ListClipper, StyleColor, StyleVar, Ui};
use lucide_icons::Icon;

use super::{
    fonts::prepare_text,
    paint::{Rect, measure_text_width},
    theme::{self, Rgba, get_corner_radius, px, px2},
};

#[derive(Clone, Copy, PartialEq)]
pub enum ButtonStyle {
    /// Has no background until it is hovered.
    Flat,
    Normal,
    /// Toggled on.
    Selected,
    Primary,
}

impl ButtonStyle {
    pub fn from_selected(is_on: bool) -> Self {
        if is_on { Self::Selected } else { Self::Flat }
    }

    /// Returns the background and foreground colors.
    fn get_colors(self, is_hovered: bool) -> (Rgba, Rgba) {
        match (self, is_hovered) {
            (Self::Flat, false) => (theme::TRANSPARENT, theme::TEXT_MUTED),
            (Self::Normal, false) => (theme::FIELD, theme::TEXT),
            (Self::Flat | Self::Normal, true) => (theme::HOVERED, theme::TEXT),
            (Self::Selected, false) => (theme::ACCENT_BACKGROUND, theme::ACCENT_TEXT),
            (Self::Selected, true) => (theme::with_alpha(theme::ACCENT, 0.45), theme::TEXT),
            (Self::Primary, false) => (theme::ACCENT, theme::WHITE),
            (Self::Primary, true) => (theme::ACCENT_HOVERED, theme::WHITE),
        }
    }
}

pub fn measure_button_width(ui: &Ui, icon: Option<Icon>, label: &str) -> f32 {
    measure_text_width(ui, label) + px(if icon.is_some() { 46.0 } else { 22.0 })
}

/// `label` is also the widget ID. Returns whether the button was clicked.
pub fn show_button(ui: &Ui, rect: Rect, style: ButtonStyle, icon: Option<Icon>, label: &str) -> bool {
    let is_clicked = rect.add_button(ui, label);
    let (background, foreground) = style.get_colors(ui.is_item_hovered());
    rect.draw_filled(ui, background, get_corner_radius());
    match icon {
        Some(icon) => {
            let contents = rect.align_size([measure_text_width(ui, label) + px(25.0), rect.size().y], [0.5; 2]);
            contents.draw_icon_label(ui, (icon, foreground), foreground, label);
        }
        None => rect.draw_aligned_text(ui, foreground, label, 0.5),
    }
    is_clicked
}

/// `tooltip` is also the widget ID. Returns whether the button was clicked.
pub fn show_icon_button(ui: &Ui, rect: Rect, style: ButtonStyle, icon: Icon, tooltip: &str) -> bool {
    let is_clicked = rect.add_button(ui, tooltip);
    let (background, foreground) = style.get_colors(ui.is_item_hovered());
    rect.draw_filled(ui, background, get_corner_radius());
    rect.draw_icon(ui, foreground, icon);
    show_tooltip(ui, tooltip);
    is_clicked
}

/// Shows a toggle switch at the right of `area`. Returns whether it was clicked.
pub fn show_toggle(ui: &Ui, area: Rect, is_on: bool) -> bool {
    let is_clicked = area.add_button(ui, "switch");
    let track = area.align_size(px2(30.0, 18.0), [1.0, 0.5]);
    let background = if is_on { ButtonStyle::Primary.get_colors(ui.is_item_hovered()).0 } else { theme::HOVERED };
    track.draw_filled(ui, background, px(9.0));
    let knob = track.shrink_by(px2(3.0, 3.0)).align_size(px2(12.0, 12.0), [f32::from(is_on), 0.5]);
    let foreground = if is_on { theme::WHITE } else { theme::TEXT_MUTED };
    ui.get_window_draw_list().add_circle(knob.center().to_array(), px(6.0), foreground).filled(true).build();
    is_clicked
}

/// Shows `text` after the last item has been hovered for the tooltip delay.
pub fn show_tooltip(ui: &Ui, text: &str) {
    if !text.is_empty() && !ui.is_any_mouse_down() && ui.is_item_hovered_with_flags(ItemHoveredFlags::DELAY_NORMAL) {
        let _padding = ui.push_style_var(StyleVar::WindowPadding(px2(10.0, 7.0)));
        ui.tooltip(|| {
            let _wrap = ui.push_text_wrap_pos_with_pos(px(340.0));
            text.lines().for_each(|line| ui.text(prepare_text(line)));
        });
    }
}

pub fn show_text_field(ui: &Ui, rect: Rect, placeholder: &str, text: &mut String) -> bool {
    prepare_text(text);
    rect.move_cursor(ui);
    ui.set_next_item_width(rect.size().x);
    ui.input_text("##text", text).hint(placeholder).enter_returns_true(true).build()
}

/// A row of a menu or list.
#[derive(Default)]
pub struct ListItem<'a> {
    pub icon: Option<Icon>,
    pub label: &'a str,
    /// Right-aligned secondary text, such as a shortcut.
    pub detail: &'a str,
    pub is_selected: bool,
    pub is_disabled: bool,
}

impl ListItem<'_> {
    pub fn get_height() -> f32 {
        px(28.0)
    }

    /// Returns whether the item was clicked, which also closes its popup.
    pub fn show_item(&self, ui: &Ui, index: usize, width: f32) -> bool {
        let rect = Rect::new(ui.cursor_screen_pos(), [width, Self::get_height()]);
        let _id = ui.push_id_usize(index);
        let _spacing = ui.push_style_var(StyleVar::ItemSpacing([0.0; 2]));
        let _colors = [StyleColor::HeaderHovered, StyleColor::HeaderActive]
            .map(|target| ui.push_style_color(target, theme::TRANSPARENT));
        let is_clicked = ui.selectable_config("##item").size(rect.size().to_array()).disabled(self.is_disabled).build();
        let is_hovered = ui.is_item_hovered();
        let (background, icon_color) = ButtonStyle::from_selected(self.is_selected).get_colors(is_hovered);
        let (icon_color, foreground) =
            if self.is_disabled { (theme::TEXT_DISABLED, theme::TEXT_DISABLED) } else { (icon_color, theme::TEXT) };
        rect.draw_filled(ui, background, get_corner_radius());
        let mut content = rect.shrink_by(px2(8.0, 0.0));
        let max_detail_width =
            (content.size().x - measure_text_width(ui, self.label) - px(40.0)).max(content.size().x * 0.3);
        let detail_color = if self.is_selected || is_hovered { theme::TEXT_MUTED } else { theme::TEXT_DISABLED };
        content.cut_right(measure_text_width(ui, self.detail).min(max_detail_width)).draw_aligned_text(
            ui,
            detail_color,
            self.detail,
            1.0,
        );
        match self.icon {
            Some(icon) => content.draw_icon_label(ui, (icon, icon_color), foreground, self.label),
            None => content.draw_text(ui, foreground, self.label),
        }
        is_clicked
    }
}

/// Calls `show_row` only for the visible rows, so that the cost is independent of `count`.
pub fn show_visible_rows(ui: &Ui, count: usize, height: f32, show_row: impl FnMut(usize)) {
    ListClipper::new(count as i32).items_height(height).begin(ui).iter().map(|index| index as usize).for_each(show_row);
}

/// Shows a combo box with the text `preview` and `count` items. Returns the index of the picked item.
pub fn show_dropdown(
    ui: &Ui,
    rect: Rect,
    (preview, selected_index): (&str, Option<usize>),
    count: usize,
    get_label: impl Fn(usize) -> String,
) -> Option<usize> {
    const ROWS_ABOVE_SELECTION: usize = 8;
    rect.move_cursor(ui);
    ui.set_next_item_width(rect.size().x);
    let mut picked_index = None;
    let padding = ui.push_style_var(StyleVar::FramePadding(px2(5.0, 5.0)));
    let list_padding = ui.push_style_var(StyleVar::WindowPadding(px2(5.0, 5.0)));
    let flags = ComboBoxFlags::NO_ARROW_BUTTON | ComboBoxFlags::HEIGHT_LARGE;
    if let Some(_list) = ui.begin_combo_with_flags("##dropdown", "", flags) {
        let _spacing = ui.push_style_var(StyleVar::ItemSpacing([0.0; 2]));
        draw_popup_shadow(ui);
        if let Some(selected_index) = selected_index.filter(|_| ui.is_window_appearing()) {
            ui.set_scroll_y(selected_index.saturating_sub(ROWS_ABOVE_SELECTION) as f32 * ListItem::get_height());
        }
        let width = (rect.size().x - px(10.0)).max(px(80.0));
        show_visible_rows(ui, count, ListItem::get_height(), |index| {
            let item = ListItem {
                label: &get_label(index),
                is_selected: selected_index == Some(index),
                ..ListItem::default()
            };
            if item.show_item(ui, index, width) {
                picked_index = Some(index);
            }
        });
    }
    drop((list_padding, padding));
    let mut content = rect.shrink_by(px2(8.0, 0.0));
    content.cut_right(px(14.0)).draw_icon(ui, theme::TEXT_DISABLED, Icon::ChevronDown);
    content.draw_text(ui, theme::TEXT, preview);
    picked_index
}

/// Returns `name`, or `kind` with the one-based `index` if `name` is blank.
pub fn format_display_name(name: &str, kind: &str, index: usize) -> String {
    if name.trim().is_empty() { format!("{kind} {}", index + 1) } else { name.to_owned() }
}

/// Shows a child window over the viewport, which captures mouse input.
pub fn show_card(ui: &Ui, id: &str, rect: Rect, show_contents: impl FnOnce()) {
    rect.move_cursor(ui);
    let _background = ui.push_style_color(StyleColor::ChildBg, theme::with_alpha(theme::PANEL, 0.94));
    ui.child_window(id)
        .size(rect.size().to_array())
        .border(true)
        .scroll_bar(false)
        .scrollable(false)
        .build(show_contents);
}

/// Draws a drop shadow as concentric outlines, which fill far fewer pixels than dimming the window would.
pub fn draw_popup_shadow(ui: &Ui) {
    const RING_COUNT: u8 = 7;
    let (popup, list) = (Rect::new(ui.window_pos(), ui.window_size()), ui.get_window_draw_list());
    list.with_clip_rect([0.0; 2], ui.io().display_size, || {
        for ring in 0..RING_COUNT {
            let offset = px(2.0) * (f32::from(ring) + 0.5);
            let foreground = [0.0, 0.0, 0.0, 0.22 * (1.0 - f32::from(ring) / f32::from(RING_COUNT)).powi(2)];
            let Rect { min, max } = popup.shrink_by([-offset - 0.5; 2]);
            list.add_rect(min.to_array(), max.to_array(), foreground)
                .rounding(px(10.0) + offset)
                .thickness(px(2.0))
                .build();
        }
    });
}

pub fn show_separator(ui: &Ui, width: f32) {
    let area = Rect::new(ui.cursor_screen_pos(), [width, px(9.0)]);
    area.align_size([width, px(1.0)], [0.5; 2]).draw_filled(ui, theme::BORDER, 0.0);
    area.advance_cursor(ui);
}

/// Cuts a key cap labeled `shortcut` from the right of `area`.
pub fn draw_key_cap(ui: &Ui, area: &mut Rect, shortcut: &str) {
    let width = (measure_text_width(ui, shortcut) + px(12.0)).max(px(22.0));
    let cap = area.cut_right(width).align_size([width, px(20.0)], [0.5; 2]);
    cap.draw_filled(ui, theme::HOVERED, px(4.0));
    cap.draw_aligned_text(ui, theme::TEXT_MUTED, shortcut, 0.5);
}
