//! The Dear ImGui user interface. Panels read and modify the [`Editor`], and queue everything else as [`UiRequest`]s.

mod banners;
mod camera_controller;
mod canvas;
mod capture_dialogs;
mod command_palette;
mod command_state;
mod consent;
mod console;
mod context;
mod cpu_toolbar;
mod dialog;
mod dock_layout;
mod ffi;
mod fonts;
mod gizmos;
mod image_drop;
mod measure_tool;
mod menu_bar;
mod outliner;
mod overlay;
mod paint;
mod pass_times;
mod pointer;
mod properties;
mod recovery_banners;
mod saved_layout;
mod status_bar;
pub mod theme;
mod thumbnails;
mod timeline;
mod toasts;
mod tools;
mod viewport;
mod widgets;
mod wipe;

use std::time::Instant;

use glam::UVec2;
use imgui::Ui;

pub use self::{
    camera_controller::{PIXELS_PER_NOTCH, TrackpadState},
    command_state::get_app_command_state,
    console::{DIALOG_IS_MISSING, install_logger},
    context::{FilePurpose, UiRequest, ViewportStatus, WipeImage},
    ffi::encode_vertex_colors,
    fonts::FontAtlasBuilder,
    saved_layout::{rescale_layout, validate_layout},
    thumbnails::ThumbnailCache,
};
use self::{
    command_palette::CommandPalette,
    console::ConsolePanel,
    context::UiContext,
    dialog::Dialog,
    dock_layout::{DockLayout, PanelId},
    outliner::OutlinerPanel,
    overlay::ViewportOverlay,
    properties::PropertiesPanel,
    toasts::ToastStack,
    viewport::ViewportPanel,
};
use crate::{
    editor::{Command, Editor, EditorCommand, UiCommand, keymap},
    settings::KeyPreset,
};

/// The UI state that persists between frames.
#[derive(Default)]
pub struct UserInterface {
    pub is_outliner_visible: bool,
    layout: DockLayout,
    viewport: ViewportPanel,
    outliner: OutlinerPanel,
    overlay: ViewportOverlay,
    properties: PropertiesPanel,
    console: ConsolePanel,
    toasts: ToastStack,
    dialog: Option<Dialog>,
    /// Opened in the next frame.
    next_dialog: Option<Dialog>,
    has_popup: bool,
    should_close_popups: bool,
    is_typing: bool,
}

impl UserInterface {
    pub fn show_panels(
        &mut self,
        ui: &Ui,
        editor: &mut Editor,
        viewport: &ViewportStatus,
        requests: &mut Vec<UiRequest>,
    ) {
        let context = &mut UiContext { editor, viewport, requests, is_outliner_visible: self.is_outliner_visible };
        context.editor.notifications.drain(..).for_each(|notification| self.toasts.add_toast(notification));
        self.toasts.remove_expired();
        if std::mem::take(&mut self.should_close_popups) {
            ffi::close_popups(ui);
        }
        menu_bar::show_menu_bar(ui, context);
        status_bar::show_status_bar(ui, context);
        self.layout.show_dock_space(ui);
        self.layout.show_panel(ui, PanelId::Properties, self.properties.needs_focus(), || {
            self.properties.show_panel(ui, context)
        });
        if self.is_outliner_visible {
            self.layout.show_panel(ui, PanelId::Outliner, false, || self.outliner.show_panel(ui, context));
        }
        self.layout.show_panel(ui, PanelId::Console, false, || self.console.show_panel(ui));
        self.layout.show_panel(ui, PanelId::Scene, false, || {
            let mut viewport_rect = paint::Rect::new(ui.cursor_screen_pos(), ui.content_region_avail());
            cpu_toolbar::show_cpu_toolbar(ui, context, &mut viewport_rect);
            timeline::show_timeline(ui, context, &mut viewport_rect);
            self.viewport.show_panel(ui, context, viewport_rect);
            let area = viewport_rect.shrink_by(theme::px2(12.0, 12.0));
            self.overlay.show_overlay(ui, context, &self.viewport, area);
            self.toasts.show_toasts(ui, area.shrink_by(theme::px2(44.0, 0.0)));
        });

        self.properties.assign_dropped_images(context.editor);

        let is_new = self.next_dialog.is_some();
        let dialog = self.next_dialog.take().or(self.dialog.take());
        self.dialog = dialog
            .and_then(|mut dialog| dialog.show_popup(ui, is_new, context, &mut self.properties).then_some(dialog));
        self.has_popup = ffi::is_any_popup_open(ui);
        self.is_typing = ui.io().want_text_input;
        if !ui.is_any_item_active() {
            context.editor.document.end_undo_step();
        }
    }

    /// Returns the command bound to `shortcut`. Shortcuts are disabled during text input and fly navigation.
    pub fn find_shortcut_command(&self, shortcut: &str, preset: KeyPreset) -> Option<Command> {
        let is_editing_text =
            self.is_typing || matches!(self.dialog, Some(Dialog::Palette(_) | Dialog::Path(..) | Dialog::Export(_)));
        let is_keyboard_captured = is_editing_text || self.viewport.camera_controller.is_mouse_look_active;
        keymap::find_command(shortcut, preset)
            .filter(|&command| !is_keyboard_captured || command == Command::Cancel && self.has_popup)
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn execute_command(&mut self, command: UiCommand) {
        match command {
            UiCommand::SaveScreenshotAs => self.next_dialog = Some(Dialog::Screenshot(self.viewport_size())),
            UiCommand::RenderAnimation => self.next_dialog = Some(Dialog::Movie(self.viewport_size())),
            UiCommand::ToggleOutliner => self.is_outliner_visible ^= true,
            UiCommand::ResetLayout => self.layout.needs_reset = true,
            UiCommand::ShowAnalysis => self.properties.select_inspect_page(),
            UiCommand::OpenPalette => self.next_dialog = Some(Dialog::Palette(CommandPalette::default())),
            UiCommand::ToggleShortcutsDialog if matches!(self.dialog, Some(Dialog::Shortcuts)) => {
                self.should_close_popups = true
            }
            UiCommand::ToggleShortcutsDialog => self.next_dialog = Some(Dialog::Shortcuts),
        }
    }

    /// Selects the Inspect page if `command` toggles a tool whose controls are on it.
    pub fn reveal_tool_controls(&mut self, command: EditorCommand) {
        if matches!(
            command,
            EditorCommand::MeasureDistance | EditorCommand::MeasureAngle | EditorCommand::ToggleSection
        ) {
            self.properties.select_inspect_page();
        }
    }

    /// Returns whether a menu or a dialog was open.
    pub fn close_popups(&mut self) -> bool {
        self.should_close_popups |= self.has_popup;
        self.has_popup
    }

    /// Drains `dropped_paths` if all of them are images for texture slots.
    pub fn take_dropped_images(&mut self, dropped_paths: &mut Vec<std::path::PathBuf>) {
        self.properties.material_page.image_drop.take_images(dropped_paths);
    }

    /// The fallback if the system has no file dialog.
    pub fn open_path_dialog(&mut self, purpose: FilePurpose) {
        self.next_dialog = Some(Dialog::Path(purpose, String::new()));
    }

    /// Asks whether an export to `path` should embed external images.
    pub fn open_export_dialog(&mut self, path: std::path::PathBuf) {
        self.next_dialog = Some(Dialog::Export(path));
    }

    pub fn trackpad_mut(&mut self) -> &mut TrackpadState {
        &mut self.viewport.camera_controller.trackpad
    }

    /// In physical pixels.
    pub fn viewport_size(&self) -> UVec2 {
        self.viewport.size.max(UVec2::ONE)
    }

    /// Returns when the UI next changes without input.
    pub fn get_next_redraw_time(&self) -> Option<Instant> {
        if self.viewport.camera_controller.is_flying {
            Some(Instant::now())
        } else {
            self.properties.material_page.image_drop.get_deadline().or(self.toasts.get_next_expiry())
        }
    }
}
