//! One row of the Outliner.

use imgui::{MouseButton, Ui, WindowHoveredFlags};
use lucide_icons::Icon;

use super::tree::OutlinerEntry;
use crate::{
    editor::{Editor, EditorCommand, SelectionTarget},
    geometry::model_analysis::format_thousands,
    ui::{
        paint::{Rect, measure_text_width},
        theme::{self, get_corner_radius, px},
        widgets::{self, ButtonStyle},
    },
};

const INDENT: f32 = 12.0;

pub struct OutlinerRow<'a> {
    pub target: SelectionTarget,
    pub entry: &'a mut OutlinerEntry,
    /// `false` for search results, which are a flat list.
    pub is_nested: bool,
}

impl OutlinerRow<'_> {
    pub fn get_height() -> f32 {
        px(24.0)
    }

    pub fn show_row(mut self, ui: &Ui, editor: &mut Editor) {
        let Some(object) = editor.document.find_object(self.target.object) else { return };
        let (label, is_hidden) = (
            self.entry.get_label(&object.model().scene, &object.model().name),
            object.is_node_hidden(self.target.node),
        );
        let is_selected =
            editor.selection.get_selection(&editor.document).is_some_and(|selection| selection.target == self.target);
        let row_rect = Rect::from_cursor_row(ui, Self::get_height());
        // Without this flag, a window is not hovered while one of its buttons is held.
        let is_hovered = ui.is_window_hovered_with_flags(WindowHoveredFlags::ALLOW_WHEN_BLOCKED_BY_ACTIVE_ITEM)
            && row_rect.contains(ui.io().mouse_pos.into());
        if is_selected || is_hovered {
            row_rect.draw_filled(
                ui,
                if is_selected { theme::ACCENT_BACKGROUND } else { theme::POPUP_BACKGROUND },
                get_corner_radius(),
            );
        }
        let mut remaining = row_rect;
        if self.is_nested {
            remaining.cut_left((self.entry.depth as f32 * px(INDENT)).min(row_rect.size().x * 0.35).round());
            self.show_expand_button(ui, remaining.cut_left(px(16.0)));
        }
        if self.entry.primitive_count > 0 {
            self.show_controls(ui, editor, &mut remaining, is_hovered, is_hidden);
        }
        if remaining.add_button(ui, "select") {
            editor.selection.select_target(&mut editor.document, self.target, None);
        }
        if ui.is_item_hovered() && ui.is_mouse_double_clicked(MouseButton::Left) {
            editor.viewport.frame_target(&editor.document, self.target);
        }
        remaining.cut_left(px(4.0));
        if measure_text_width(ui, &label) > remaining.size().x - px(24.0) {
            widgets::show_tooltip(ui, &label);
        }
        let icon_color = if is_selected { theme::ACCENT_TEXT } else { theme::TEXT_DISABLED };
        remaining.draw_icon_label(
            ui,
            (self.entry.icon, icon_color),
            if is_hidden { theme::TEXT_DISABLED } else { theme::TEXT },
            &label,
        );
        row_rect.advance_cursor(ui);
    }

    fn show_expand_button(&mut self, ui: &Ui, area: Rect) {
        if self.entry.subtree_size > 1 {
            self.entry.is_expanded ^= area.add_button(ui, "fold");
            let color = if ui.is_item_hovered() { theme::TEXT } else { theme::TEXT_DISABLED };
            area.draw_icon(ui, color, if self.entry.is_expanded { Icon::ChevronDown } else { Icon::ChevronRight });
        }
    }

    /// Cuts the controls from the right of `area`. An unhovered row shows only its primitive count or its hidden icon.
    fn show_controls(&self, ui: &Ui, editor: &mut Editor, area: &mut Rect, is_hovered: bool, is_hidden: bool) {
        if !is_hovered && !is_hidden {
            let count = format_thousands(self.entry.primitive_count);
            area.cut_right(px(6.0));
            return area.cut_right(measure_text_width(ui, &count) + px(6.0)).draw_aligned_text(
                ui,
                theme::TEXT_DISABLED,
                &count,
                1.0,
            );
        }
        let mut show_button =
            |icon, tooltip| widgets::show_icon_button(ui, area.cut_right(px(24.0)), ButtonStyle::Flat, icon, tooltip);
        if if is_hidden { show_button(Icon::EyeOff, "Show") } else { show_button(Icon::Eye, "Hide") } {
            editor.document.set_hidden(self.target, !is_hidden);
        }
        if is_hovered && show_button(EditorCommand::IsolateSelected.icon(), "Toggle isolation") {
            editor.document.toggle_isolation(self.target);
        }
        if is_hovered && show_button(EditorCommand::FrameSelected.icon(), "Frame") {
            editor.viewport.frame_target(&editor.document, self.target);
        }
    }
}
