//! Single-line banners, stacked from the top of the viewport.

use imgui::Ui;
use lucide_icons::Icon;

use super::{
    paint::{Rect, measure_text_width},
    theme::{self, Rgba, px, px2},
    widgets::{self, ButtonStyle},
};
use crate::editor::Command;

pub struct BannerStack<'a> {
    pub ui: &'a Ui,
    pub area: Rect,
}

impl BannerStack<'_> {
    pub fn add_banner(
        &mut self,
        id: &str,
        icon: (Icon, Rgba),
        text: &str,
        controls_width: f32,
        show_controls: impl FnOnce(Rect),
    ) {
        let ui = self.ui;
        let width = (measure_text_width(ui, text).min(px(420.0)) + controls_width + px(58.0)).min(self.area.size().x);
        let rect = self.area.align_size([width, px(40.0)], [0.5, 0.0]);
        self.area.min.y += px(48.0);
        widgets::show_card(ui, id, rect, || {
            let mut content = rect.shrink_by(px2(7.0, 7.0));
            show_controls(content.cut_right(controls_width));
            content.shrink_by(px2(6.0, 0.0)).draw_icon_label(ui, icon, theme::TEXT, text);
        });
    }

    /// Adds a progress bar with `buttons` (command, label, tooltip). Returns the command of the clicked button.
    pub fn add_progress_banner(
        &mut self,
        icon: Icon,
        text: &str,
        progress: f32,
        buttons: &[(Command, &str, &str)],
    ) -> Option<Command> {
        let ui = self.ui;
        let measure_width = |label| widgets::measure_button_width(ui, None, label);
        let buttons_width: f32 = buttons.iter().map(|(_, label, _)| measure_width(label) + px(6.0)).sum();
        let mut clicked_command = None;
        self.add_banner(&icon.to_string(), (icon, theme::ACCENT_TEXT), text, px(126.0) + buttons_width, |mut area| {
            area.cut_left(px(126.0)).align_size(px2(120.0, 5.0), [0.0, 0.5]).draw_progress_bar(ui, progress);
            for &(command, label, shortcut) in buttons {
                area.cut_left(px(6.0));
                if widgets::show_button(ui, area.cut_left(measure_width(label)), ButtonStyle::Normal, None, label) {
                    clicked_command = Some(command);
                }
                widgets::show_tooltip(ui, shortcut);
            }
        });
        clicked_command
    }
}
