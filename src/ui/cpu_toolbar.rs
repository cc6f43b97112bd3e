//! The toolbar above the viewport while the CPU renderer is active.

use imgui::Ui;
use lucide_icons::Icon;

use super::{
    UiContext,
    paint::{Rect, measure_text_width},
    theme::{self, px, px2},
    widgets::{self, ButtonStyle},
};
use crate::{
    editor::{AppCommand, DocumentEdit, EditorCommand},
    geometry::model_analysis::format_milliseconds,
    settings::{SettingDescriptor, SettingValue},
};

const SHADING_MODES: [(EditorCommand, &str); 4] = [
    (EditorCommand::ShowEdges, "Edges"),
    (EditorCommand::UseFlatShading, "Flat"),
    (EditorCommand::UseGouraudShading, "Gouraud"),
    (EditorCommand::UsePhongShading, "Phong"),
];
const TOGGLE_KEYS: [&str; 3] = ["cpu.roberts", "cpu.z_buffer", "cpu.half_resolution"];

/// Cuts one row from the top of `area`, or two rows if `area` is narrow.
pub fn show_cpu_toolbar(ui: &Ui, context: &mut UiContext, area: &mut Rect) {
    if !context.is_command_checked(EditorCommand::ToggleCpuRenderer) {
        return;
    }
    let is_wide = area.size().x > px(810.0);
    let height = px(if is_wide { 38.0 } else { 68.0 });
    if area.size().y < 2.0 * height {
        return;
    }
    let content = Rect::new(area.min, [area.size().x, height]).shrink_by(px2(8.0, 6.0));
    area.min.y += height;
    let [mut first_row, second_row] =
        [0.0, 1.0].map(|pivot_y| content.align_size([content.size().x, px(26.0)], [0.0, pivot_y]));
    show_shading_mode_buttons(ui, context, &mut first_row);
    show_checkboxes(ui, context, if is_wide { first_row.shrink_by(px2(8.0, 0.0)) } else { second_row });
}

fn show_shading_mode_buttons(ui: &Ui, context: &mut UiContext, row_rect: &mut Rect) {
    for (command, label) in SHADING_MODES {
        let style = ButtonStyle::from_selected(context.is_command_checked(command));
        if widgets::show_button(
            ui,
            row_rect.cut_left(widgets::measure_button_width(ui, None, label)),
            style,
            None,
            label,
        ) {
            context.request_command(command);
        }
        widgets::show_tooltip(ui, context.find_shortcut(command));
        row_rect.cut_left(px(2.0));
    }
    if row_rect.size().x > px(30.0) {
        context.show_command_button(ui, row_rect.cut_right(px(30.0)), AppCommand::ExportLineDrawing);
    }
    if let Some(time) = context.viewport.frame_time.filter(|_| row_rect.size().x > px(110.0)) {
        row_rect.cut_right(px(10.0));
        row_rect.draw_aligned_text(ui, theme::TEXT_MUTED, &format_milliseconds(time), 1.0);
    }
}

fn show_checkboxes(ui: &Ui, context: &mut UiContext, mut row_rect: Rect) {
    if show_checkbox(ui, &mut row_rect, "Perspective", !context.is_command_checked(EditorCommand::ToggleOrthographic)) {
        context.request_command(EditorCommand::ToggleOrthographic);
    }
    for descriptor in TOGGLE_KEYS.map(SettingDescriptor::from_known_key) {
        let is_on = descriptor.get_value(context.settings()) == SettingValue::Bool(true);
        if show_checkbox(ui, &mut row_rect, descriptor.label, is_on) {
            context.editor.document.apply_edit(DocumentEdit::Setting(descriptor, SettingValue::Bool(!is_on)));
        }
        widgets::show_tooltip(ui, descriptor.help);
    }
}

/// Cuts the checkbox from the left of `row_rect`. Returns whether it was clicked.
fn show_checkbox(ui: &Ui, row_rect: &mut Rect, label: &str, is_on: bool) -> bool {
    let mut rect = row_rect.cut_left(measure_text_width(ui, label) + px(40.0));
    let is_clicked = rect.add_button(ui, label);
    let background = match (is_on, ui.is_item_hovered()) {
        (true, true) => theme::ACCENT_HOVERED,
        (true, false) => theme::ACCENT,
        (false, true) => theme::TEXT_DISABLED,
        (false, false) => theme::HOVERED,
    };
    let check_box = rect.cut_left(px(30.0)).align_size(px2(17.0, 17.0), [0.5; 2]);
    check_box.draw_filled(ui, background, px(4.0));
    if is_on {
        check_box.draw_icon(ui, theme::WHITE, Icon::Check);
    }
    rect.draw_text(ui, theme::TEXT, label);
    is_clicked
}
