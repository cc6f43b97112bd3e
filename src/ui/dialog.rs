//! Popup dialogs, of which one is open at a time: the command palette, the shortcut list, the path dialog and others.

use std::{cmp::Reverse, path::PathBuf};

use glam::UVec2;
use imgui::{StyleVar, Ui};

use super::{
    FilePurpose, UiContext, UiRequest,
    camera_controller::list_gestures,
    capture_dialogs,
    command_palette::CommandPalette,
    consent, ffi,
    paint::{Rect, show_paragraph},
    properties::PropertiesPanel,
    theme::{self, px, px2},
    widgets::{self, ButtonStyle},
};
use crate::editor::MenuCategory;

const POPUP_ID: &str = "dialog";
const MAX_SHORTCUT_COLUMNS: usize = 4;
const SHORTCUT_COLUMN_WIDTH: f32 = 260.0;
const SHORTCUT_COLUMN_GAP: f32 = 32.0;

pub enum Dialog {
    Palette(CommandPalette),
    Shortcuts,
    /// Holds the viewport size.
    Screenshot(UVec2),
    Movie(UVec2),
    /// The fallback if the system has no file dialog.
    Path(FilePurpose, String),
    /// Asks whether to embed external images in an export to this path.
    Export(PathBuf),
}

impl Dialog {
    /// Returns whether the dialog is still open. Escape or a click outside closes it.
    pub fn show_popup(
        &mut self,
        ui: &Ui,
        is_new: bool,
        context: &mut UiContext,
        properties: &mut PropertiesPanel,
    ) -> bool {
        if is_new {
            ui.open_popup(POPUP_ID);
        }
        let [width, height] = ui.io().display_size;
        let (vertical_fraction, pivot, padding) = match self {
            Self::Palette(_) => (0.14, 0.0, 8.0),
            Self::Shortcuts => (0.5, 0.5, 20.0),
            Self::Screenshot(_) | Self::Movie(_) | Self::Path(..) | Self::Export(_) => (0.45, 0.5, 20.0),
        };
        let _padding = ui.push_style_var(StyleVar::WindowPadding(px2(padding, padding)));
        ffi::set_next_window_position(ui, [(width / 2.0).round(), (height * vertical_fraction).round()], [0.5, pivot]);
        let Some(_popup) = ui.begin_popup(POPUP_ID) else { return false };
        widgets::draw_popup_shadow(ui);
        let is_finished = match self {
            Self::Palette(palette) => palette.show_palette(ui, context, properties),
            Self::Shortcuts => {
                show_shortcuts_dialog(ui, context);
                false
            }
            Self::Screenshot(viewport_size) => capture_dialogs::show_screenshot_dialog(ui, context, *viewport_size),
            Self::Movie(viewport_size) => capture_dialogs::show_movie_dialog(ui, context, *viewport_size),
            Self::Path(purpose, text) => show_path_dialog(ui, context, purpose, text),
            Self::Export(path) => consent::show_export_dialog(ui, context.editor, path),
        };
        if is_finished {
            ui.close_current_popup();
        }
        !is_finished
    }
}

/// Balances the columns greedily, largest group first. A small window has fewer columns, and scrolls.
fn show_shortcuts_dialog(ui: &Ui, context: &UiContext) {
    let list_shortcuts = |menu: MenuCategory| {
        let bound_commands =
            menu.iter_command_groups().flatten().copied().filter(|&command| !context.find_shortcut(command).is_empty());
        let rows =
            bound_commands.map(|command| (command.label().trim_end_matches('…'), context.find_shortcut(command)));
        (menu.label(), rows.collect())
    };
    let mut menus: [(_, Vec<_>); _] = MenuCategory::ALL.map(list_shortcuts);
    menus.sort_by_key(|(_, rows)| Reverse(rows.len()));
    let groups = [("Mouse", list_gestures(&context.settings().navigation))].into_iter().chain(menus);
    let column_count = ((ui.io().display_size[0] - px(SHORTCUT_COLUMN_GAP))
        / px(SHORTCUT_COLUMN_WIDTH + SHORTCUT_COLUMN_GAP)) as usize;
    let mut columns = vec![(0, Vec::new()); column_count.clamp(1, MAX_SHORTCUT_COLUMNS)];
    for (title, rows) in groups.filter(|(_, rows)| !rows.is_empty()) {
        if let Some((row_count, column)) = columns.iter_mut().min_by_key(|(row_count, _)| *row_count) {
            *row_count += 1 + rows.len();
            column.push((title, rows));
        }
    }
    let _spacing = ui.push_style_var(StyleVar::ItemSpacing(px2(0.0, 2.0)));
    for (_, column) in columns {
        ui.group(|| column.iter().for_each(|(title, rows)| show_shortcut_group(ui, title, rows)));
        ui.same_line_with_spacing(0.0, px(SHORTCUT_COLUMN_GAP));
    }
}

fn show_shortcut_group(ui: &Ui, title: &str, rows: &[(&str, &str)]) {
    let add_row = || {
        let row = Rect::new(ui.cursor_screen_pos(), px2(SHORTCUT_COLUMN_WIDTH, 22.0));
        row.advance_cursor(ui);
        row
    };
    add_row().draw_heading(ui, title);
    for (label, shortcut) in rows {
        let mut row = add_row();
        widgets::draw_key_cap(ui, &mut row, shortcut);
        row.draw_text(ui, theme::TEXT_MUTED, label);
    }
    ui.dummy(px2(0.0, 8.0));
}

fn show_path_dialog(ui: &Ui, context: &mut UiContext, purpose: &FilePurpose, text: &mut String) -> bool {
    let get_row = |height| Rect::new(ui.cursor_screen_pos(), [px(480.0), height]);
    let title = get_row(px(22.0));
    title.draw_heading(ui, purpose.title());
    title.advance_cursor(ui);
    show_paragraph(
        ui,
        theme::TEXT_MUTED,
        "No file dialog is available. Install zenity or xdg-desktop-portal, or type the path here.",
    );
    ui.spacing();
    if ui.is_window_appearing() {
        ui.set_keyboard_focus_here();
    }
    let is_enter_pressed = widgets::show_text_field(ui, get_row(ui.frame_height()), "Path", text);
    ui.spacing();
    let mut buttons = get_row(px(28.0));
    // File managers add quotes to copied paths.
    let path = text.trim().trim_matches(['"', '\'']);
    let path = match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(relative_path), Some(home)) => home.join(relative_path),
        _ => path.into(),
    };
    let would_overwrite = purpose.is_output() && path.exists();
    let label = if would_overwrite { "Replace" } else { "OK" };
    let is_clicked = widgets::show_button(ui, buttons.cut_right(px(84.0)), ButtonStyle::Primary, None, label);
    buttons.cut_right(px(8.0));
    let is_cancelled = widgets::show_button(ui, buttons.cut_right(px(84.0)), ButtonStyle::Normal, None, "Cancel");
    if would_overwrite {
        buttons.draw_text(ui, theme::WARNING, "A file with this name already exists");
    }
    let is_accepted = (is_clicked || is_enter_pressed && !would_overwrite) && !path.as_os_str().is_empty();
    if is_accepted {
        context.requests.push(UiRequest::UseFiles(purpose.clone(), vec![path]));
    }
    is_accepted || is_cancelled
}
