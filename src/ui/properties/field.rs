//! Property rows: a label, an editor for the value's type, and a reset button.

use std::path::Path;

use glam::Vec3;
use imgui::{ColorEditFlags, Drag, SliderFlags, StyleColor, Ui};
use lucide_icons::Icon;

use crate::{
    editor::{PropertyDescriptor, get_display_name},
    settings::{EnvironmentPreset, EnvironmentSource, SettingKind, SettingValue, SrgbColor},
    ui::{
        ffi,
        paint::Rect,
        theme::{self, get_corner_radius, px, px2},
        widgets::{self, ButtonStyle},
    },
};

pub enum FieldChange {
    Set(SettingValue),
    Reset,
    /// The user requested a file dialog.
    Browse,
}

pub struct PropertyField<'a> {
    pub key: &'a str,
    pub label: &'a str,
    pub help: &'a str,
    pub kind: SettingKind,
    pub range: [f32; 2],
    pub value: SettingValue,
    pub can_reset: bool,
    /// Whether a numeric editor takes keyboard focus in this frame.
    pub takes_focus: bool,
}

impl PropertyField<'_> {
    pub fn from_property<T>(property: &PropertyDescriptor<T>, owner: &T, can_reset: bool) -> Self {
        let &PropertyDescriptor { key, label, kind, range, get, .. } = property;
        Self { key, label, help: "", kind, range, value: get(owner), can_reset, takes_focus: false }
    }

    pub fn show_field(&self, ui: &Ui) -> Option<FieldChange> {
        self.show_with_editor(ui, |rect| self.show_editor(ui, rect))
    }

    /// For a vector in real units, whose drag speed and precision follow the length of a world unit.
    pub fn show_length_field(&self, ui: &Ui, world_unit_length: f32) -> Option<FieldChange> {
        let SettingValue::Vector(value) = self.value else { return None };
        let number_format = NumberFormat::Length { world_unit_length };
        self.show_with_editor(ui, |rect| {
            edit_vector(ui, rect, value, self.range, number_format).map(SettingValue::Vector).map(FieldChange::Set)
        })
    }

    fn show_with_editor(&self, ui: &Ui, show_editor: impl FnOnce(Rect) -> Option<FieldChange>) -> Option<FieldChange> {
        let _id = ui.push_id(self.key);
        let mut change = None;
        if show_labeled_row(ui, self.label, self.help, self.can_reset, |rect| change = show_editor(rect)) {
            return Some(FieldChange::Reset);
        }
        change
    }

    fn show_editor(&self, ui: &Ui, rect: Rect) -> Option<FieldChange> {
        if self.takes_focus && matches!(self.kind, SettingKind::Number | SettingKind::Integer | SettingKind::Vector) {
            ui.set_keyboard_focus_here();
        }
        let value = match (&self.value, self.kind) {
            (&SettingValue::Bool(is_on), _) => {
                widgets::show_toggle(ui, rect, is_on).then_some(SettingValue::Bool(!is_on))
            }
            (&SettingValue::Number(value), _) => {
                edit_number(ui, rect, value, self.range, NumberFormat::Float).map(SettingValue::Number)
            }
            (&SettingValue::Integer(value), _) => {
                edit_number(ui, rect, value as f32, self.range, NumberFormat::Integer)
                    .map(|value| SettingValue::Integer(value.round() as u32))
            }
            (&SettingValue::Vector(value), _) => {
                edit_vector(ui, rect, value, self.range, NumberFormat::Component).map(SettingValue::Vector)
            }
            (&SettingValue::Color(value), _) => edit_color(ui, rect, value).map(SettingValue::Color),
            (&SettingValue::Choice(key), SettingKind::Choice(choices)) => {
                let selected_index = choices.iter().position(|choice| choice.key == key);
                let preview = selected_index.map_or(key, |index| choices[index].label);
                let picked_index =
                    widgets::show_dropdown(ui, rect, (preview, selected_index), choices.len(), |index| {
                        choices[index].label.to_owned()
                    });
                picked_index.map(|index| SettingValue::Choice(choices[index].key))
            }
            (SettingValue::Environment(value), _) => return edit_environment_source(ui, rect, value),
            (SettingValue::Path(path), _) => return edit_path(ui, rect, path),
            (SettingValue::Choice(_), _) => None,
        };
        value.map(FieldChange::Set)
    }
}

/// Lays out a labeled row and calls `show_editor` for the rest of it. Returns whether the reset button was clicked.
pub fn show_labeled_row(ui: &Ui, label: &str, help: &str, can_reset: bool, show_editor: impl FnOnce(Rect)) -> bool {
    let row_rect = Rect::from_cursor_row(ui, ui.frame_height());
    let mut remaining = row_rect;
    let mut label_rect = remaining.cut_left((row_rect.size().x * 0.38).clamp(px(70.0), px(170.0)).round());
    label_rect.cut_right(px(4.0));
    let reset = can_reset.then(|| label_rect.cut_right(px(22.0)));
    label_rect.draw_text(ui, theme::TEXT_MUTED, label);
    label_rect.advance_cursor(ui);
    widgets::show_tooltip(ui, help);
    let is_reset = reset.is_some_and(|area| show_reset_button(ui, area));
    show_editor(remaining);
    row_rect.advance_cursor(ui);
    is_reset
}

pub fn show_reset_button(ui: &Ui, area: Rect) -> bool {
    widgets::show_icon_button(
        ui,
        area.align_size(px2(22.0, 22.0), [0.5; 2]),
        ButtonStyle::Flat,
        Icon::RotateCcw,
        "Reset",
    )
}

#[derive(Clone, Copy, PartialEq)]
enum NumberFormat {
    Float,
    Integer,
    /// A vector component, which is too narrow for a slider fill or a third decimal.
    Component,
    /// A component in real units.
    Length {
        world_unit_length: f32,
    },
}

/// Shows a drag field, which also accepts typed input. Returns the new value if it changed.
fn edit_number(ui: &Ui, rect: Rect, mut value: f32, [min, max]: [f32; 2], number_format: NumberFormat) -> Option<f32> {
    let is_length = matches!(number_format, NumberFormat::Length { .. });
    let is_angle = [90.0, 180.0, 360.0].contains(&max) && number_format != NumberFormat::Integer && !is_length;
    // A wide range is only a limit: typical values are near zero, so the drag speed follows the value.
    let is_open_ended = is_length || !is_angle && max - min > 50.0;
    let min_span = match number_format {
        NumberFormat::Integer => 50.0,
        NumberFormat::Length { world_unit_length } => 4.0 * world_unit_length,
        // A small length would otherwise reach `min` within a few pixels.
        _ if min > 0.0 => (4.0 * value).clamp(0.2_f32.min(20.0 * min), 4.0),
        _ => 4.0,
    };
    let span = if is_open_ended { value.abs().max(min_span) } else { (max - min).min(180.0) };
    let format = match number_format {
        NumberFormat::Integer if value == 0.0 && is_open_ended => "%.0f (automatic)",
        NumberFormat::Integer => "%.0f",
        NumberFormat::Length { world_unit_length } => {
            &format!("%.{}f", (2.0 - world_unit_length.log10().floor()).max(0.0))
        }
        _ if is_angle => "%.1f°",
        NumberFormat::Float if value != 0.0 && value.abs() < 0.1 => "%.2g",
        _ => "%.2f",
    };
    rect.draw_filled(ui, if rect.is_hovered(ui) { theme::HOVERED } else { theme::FIELD }, get_corner_radius());
    if number_format != NumberFormat::Component && !is_open_ended {
        let get_x = |value: f32| rect.min.x + rect.size().x * ((value - min) / (max - min)).clamp(0.0, 1.0);
        let (start, end) = (get_x(0.0).min(get_x(value)), get_x(0.0).max(get_x(value)));
        let list = ui.get_window_draw_list();
        list.with_clip_rect_intersect([start, rect.min.y], [end, rect.max.y], || {
            let fill = list.add_rect(rect.min.to_array(), rect.max.to_array(), theme::ACCENT_BACKGROUND);
            fill.filled(true).rounding(get_corner_radius()).build();
        });
    }
    let _backgrounds = [StyleColor::FrameBg, StyleColor::FrameBgHovered, StyleColor::FrameBgActive]
        .map(|background| ui.push_style_color(background, theme::TRANSPARENT));
    rect.move_cursor(ui);
    ui.set_next_item_width(rect.size().x);
    let rounding_flag =
        if number_format == NumberFormat::Integer { SliderFlags::empty() } else { SliderFlags::NO_ROUND_TO_FORMAT };
    let has_changed = Drag::new("##number")
        .range(min, max)
        .speed(span / px(200.0))
        .display_format(format)
        .flags(SliderFlags::ALWAYS_CLAMP | rounding_flag)
        .build(ui, &mut value);
    if ui.is_item_active() {
        rect.draw_outline(ui, theme::ACCENT, get_corner_radius());
    }
    (has_changed && value.is_finite()).then_some(value)
}

fn edit_vector(ui: &Ui, mut rect: Rect, mut value: Vec3, range: [f32; 2], number_format: NumberFormat) -> Option<Vec3> {
    let (gap, previous) = (px(4.0), value);
    for (axis, tint) in theme::AXIS_COLORS.into_iter().enumerate() {
        let _id = ui.push_id_usize(axis);
        let component = rect.cut_left(((rect.size().x + gap) / (3 - axis) as f32 - gap).round());
        rect.cut_left(gap);
        value[axis] = edit_number(ui, component, value[axis], range, number_format).unwrap_or(value[axis]);
        component.shrink_by(px2(3.0, 0.0)).align_size(px2(2.0, 12.0), [0.0, 0.5]).draw_filled(ui, tint, 0.0);
    }
    (value != previous).then_some(value)
}

/// Shows a swatch that opens a color picker.
fn edit_color(ui: &Ui, rect: Rect, value: SrgbColor) -> Option<SrgbColor> {
    if rect.add_button(ui, "swatch") {
        ui.open_popup("picker");
    }
    rect.draw_filled(ui, if ui.is_item_hovered() { theme::HOVERED } else { theme::FIELD }, get_corner_radius());
    let mut content = rect.shrink_by(px2(4.0, 4.0));
    let swatch = content.cut_left(px(34.0));
    swatch.draw_filled(ui, value.to_encoded().extend(1.0).to_array(), px(4.0));
    swatch.draw_outline(ui, theme::with_alpha(theme::WHITE, 0.12), px(4.0));
    content.shrink_by(px2(8.0, 0.0)).draw_text(ui, theme::TEXT, &SettingValue::Color(value).to_string().to_uppercase());

    let opens_upward = rect.max.y + px(300.0) > ui.io().display_size[1];
    let popup_y = if opens_upward { rect.min.y - px(4.0) } else { rect.max.y + px(4.0) };
    ffi::set_next_window_position(ui, [rect.max.x, popup_y], [1.0, f32::from(opens_upward)]);
    let _popup = ui.begin_popup("picker")?;
    widgets::draw_popup_shadow(ui);
    let mut components = value.to_encoded().to_array();
    let flags = ColorEditFlags::NO_SIDE_PREVIEW
        | ColorEditFlags::NO_SMALL_PREVIEW
        | ColorEditFlags::NO_OPTIONS
        | ColorEditFlags::DISPLAY_RGB
        | ColorEditFlags::DISPLAY_HEX;
    ui.set_next_item_width(px(220.0));
    let has_changed = ui.color_picker3_config("##color", &mut components).flags(flags).build();
    has_changed.then(|| SrgbColor(components.map(|component| (component * 255.0).round() as u8)))
}

fn edit_path(ui: &Ui, rect: Rect, path: &Path) -> Option<FieldChange> {
    let is_clicked = rect.add_button(ui, "browse");
    rect.draw_filled(ui, if ui.is_item_hovered() { theme::HOVERED } else { theme::FIELD }, get_corner_radius());
    let mut content = rect.shrink_by(px2(8.0, 0.0));
    content.cut_right(px(14.0)).draw_icon(ui, theme::TEXT_DISABLED, Icon::FolderOpen);
    if path.as_os_str().is_empty() {
        content.draw_text(ui, theme::TEXT_MUTED, "Built-in");
    } else {
        content.draw_text(ui, theme::TEXT, &get_display_name(path));
    }
    is_clicked.then_some(FieldChange::Browse)
}

fn edit_environment_source(ui: &Ui, rect: Rect, value: &EnvironmentSource) -> Option<FieldChange> {
    let (preview, selected_index) = match value {
        EnvironmentSource::Preset(preset) => (preset.label().to_owned(), Some(*preset as usize)),
        EnvironmentSource::File(path) => (get_display_name(path), None),
    };
    let get_label =
        |index: usize| EnvironmentPreset::ALL.get(index).map_or("Open HDRI…", |preset| preset.label()).to_owned();
    let picked_index =
        widgets::show_dropdown(ui, rect, (&preview, selected_index), EnvironmentPreset::ALL.len() + 1, get_label)?;
    Some(EnvironmentPreset::ALL.get(picked_index).map_or(FieldChange::Browse, |&preset| {
        FieldChange::Set(SettingValue::Environment(EnvironmentSource::Preset(preset)))
    }))
}

/// Shows a read-only value. A click copies it to the clipboard.
pub fn show_read_only_row(ui: &Ui, label: &str, text: &str) {
    let _id = ui.push_id(label);
    let _spacing = ui.push_style_var(imgui::StyleVar::ItemSpacing([0.0; 2]));
    show_labeled_row(ui, label, "", false, |mut rect| {
        if rect.add_button(ui, "copy") {
            ui.set_clipboard_text(text);
        }
        if ui.is_item_hovered() {
            rect.draw_filled(
                ui,
                if ui.is_item_active() { theme::ACCENT_BACKGROUND } else { theme::FIELD },
                get_corner_radius(),
            );
            rect.cut_right(px(22.0)).draw_icon(ui, theme::TEXT_DISABLED, Icon::Copy);
        }
        widgets::show_tooltip(ui, &format!("{text}\nClick to copy"));
        rect.cut_left(px(8.0));
        rect.draw_text(ui, theme::TEXT, text);
    });
}
