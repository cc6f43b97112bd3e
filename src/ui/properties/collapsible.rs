//! The collapsible section headers of the Properties panel.

use std::collections::HashMap;

use imgui::Ui;
use lucide_icons::Icon;

use crate::ui::{
    paint::Rect,
    theme::{self, px},
    widgets,
};

/// Whether each section is expanded, by title. Contains only the sections that were toggled.
#[derive(Default)]
pub struct CollapsibleSections(HashMap<&'static str, bool>);

impl CollapsibleSections {
    pub fn expand_section(&mut self, title: &'static str) {
        self.0.insert(title, true);
    }

    /// Shows a collapsible header. Returns whether the section is expanded.
    pub fn show_header(&mut self, ui: &Ui, title: &'static str, starts_expanded: bool) -> bool {
        self.show_header_with_controls(ui, title, starts_expanded, |_| {})
    }

    /// `show_controls` may cut space from the right of the header row.
    pub fn show_header_with_controls(
        &mut self,
        ui: &Ui,
        title: &'static str,
        starts_expanded: bool,
        show_controls: impl FnOnce(&mut Rect),
    ) -> bool {
        let _id = ui.push_id(title);
        let (row_rect, mut remaining) = begin_header_row(ui, show_controls);
        let mut is_expanded = self.0.get(title).copied().unwrap_or(starts_expanded);
        if remaining.add_button(ui, "header") {
            is_expanded = !is_expanded;
            self.0.insert(title, is_expanded);
        }
        let color = if ui.is_item_hovered() { theme::TEXT } else { theme::TEXT_DISABLED };
        remaining.cut_left(px(12.0)).draw_icon(
            ui,
            color,
            if is_expanded { Icon::ChevronDown } else { Icon::ChevronRight },
        );
        remaining.cut_left(px(6.0));
        remaining.draw_heading(ui, title);
        row_rect.advance_cursor(ui);
        is_expanded
    }
}

/// Shows the header of a section without contents.
pub fn show_static_header(ui: &Ui, title: &str, show_controls: impl FnOnce(&mut Rect)) {
    let _id = ui.push_id(title);
    let (row_rect, mut remaining) = begin_header_row(ui, show_controls);
    remaining.cut_left(px(18.0));
    remaining.draw_heading(ui, title);
    row_rect.advance_cursor(ui);
}

/// Returns the whole row, and the part of it that `show_controls` left.
fn begin_header_row(ui: &Ui, show_controls: impl FnOnce(&mut Rect)) -> (Rect, Rect) {
    if ui.cursor_pos()[1] > px(12.0) {
        widgets::show_separator(ui, ui.content_region_avail()[0]);
    }
    let row_rect = Rect::from_cursor_row(ui, px(24.0));
    let mut remaining = row_rect;
    show_controls(&mut remaining);
    (row_rect, remaining)
}
