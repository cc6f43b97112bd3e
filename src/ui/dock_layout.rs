//! The dock space and its panels.

use std::ffi::CStr;

use imgui::{Condition, StyleVar, Ui};

use super::{
    ffi::{self, DefaultDockLayout},
    theme::{px, px2},
};

#[derive(Clone, Copy)]
pub enum PanelId {
    Scene,
    Properties,
    Console,
    Outliner,
}

impl PanelId {
    fn title(self) -> &'static CStr {
        [c"Scene", c"Properties", c"Console", c"Outliner"][self as usize]
    }
}

#[derive(Default)]
pub struct DockLayout {
    pub needs_reset: bool,
    is_floating: [bool; 4],
}

impl DockLayout {
    pub fn show_dock_space(&mut self, ui: &Ui) {
        let default_layout = DefaultDockLayout {
            center: PanelId::Scene.title(),
            right: (PanelId::Properties.title(), px(376.0)),
            left: (PanelId::Outliner.title(), px(270.0)),
            bottom: (PanelId::Console.title(), px(150.0)),
        };
        let _tabs = push_tab_padding(ui);
        ffi::show_dock_space(ui, &default_layout, std::mem::take(&mut self.needs_reset));
    }

    /// A docked panel draws no background: the window's clear color shows through, which avoids overdraw.
    pub fn show_panel(&mut self, ui: &Ui, panel: PanelId, takes_focus: bool, show_contents: impl FnOnce()) {
        let is_floating = &mut self.is_floating[panel as usize];
        let tabs = push_tab_padding(ui);
        let _padding = ui.push_style_var(StyleVar::WindowPadding([0.0; 2]));
        let border = ui.push_style_var(StyleVar::WindowBorderSize(f32::from(*is_floating)));
        // A docked panel is a child window, which Dear ImGui would clip by this border size.
        let child_border = ui.push_style_var(StyleVar::ChildBorderSize(0.0));
        let window = (ui.window(panel.title().to_string_lossy()))
            .size(px2(340.0, 420.0), Condition::FirstUseEver)
            .bg_alpha(f32::from(*is_floating))
            .focused(takes_focus)
            .collapsible(false)
            .scroll_bar(false)
            .scrollable(false)
            .begin();
        drop(child_border);
        if let Some(_window) = window {
            let _frame_padding = ui.push_style_var(StyleVar::FramePadding(px2(8.0, 5.0)));
            *is_floating = !ffi::is_window_docked(ui);
            show_contents();
        }
        drop((border, tabs));
    }
}

fn push_tab_padding(ui: &Ui) -> imgui::StyleStackToken<'_> {
    ui.push_style_var(StyleVar::FramePadding(px2(12.0, 6.0)))
}
