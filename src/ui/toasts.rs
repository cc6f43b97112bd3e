//! Toast notifications, which stack from the bottom of the viewport and expire after a timeout.

use std::time::{Duration, Instant};

use imgui::Ui;
use log::Level;
use lucide_icons::Icon;

use super::{
    fonts::prepare_text,
    paint::Rect,
    theme::{self, px, px2},
    widgets::{self, ButtonStyle},
};
use crate::editor::Notification;

const MAX_TOAST_COUNT: usize = 4;
/// The Console has the full text.
const MAX_TOAST_BYTES: usize = 500;

#[derive(Default)]
pub struct ToastStack(Vec<(Notification, Instant)>);

impl ToastStack {
    /// Also logs `notification`.
    pub fn add_toast(&mut self, mut notification: Notification) {
        log::log!(notification.level, "{}", notification.text);
        notification.text.truncate(notification.text.ceil_char_boundary(MAX_TOAST_BYTES));
        let lifetime = Duration::from_secs(if notification.level == Level::Error { 15 } else { 6 });
        self.0.retain(|(existing, _)| existing.text != notification.text);
        self.0.push((notification, Instant::now() + lifetime));
        if self.0.len() > MAX_TOAST_COUNT {
            self.0.remove(0);
        }
    }

    pub fn remove_expired(&mut self) {
        self.0.retain(|(_, expiry)| *expiry > Instant::now());
    }

    pub fn get_next_expiry(&self) -> Option<Instant> {
        self.0.iter().map(|(_, expiry)| *expiry).min()
    }

    /// Always shows the newest toast, and older ones as far up as the center of `area`.
    pub fn show_toasts(&mut self, ui: &Ui, mut area: Rect) {
        let (count, center_y) = (self.0.len(), area.center().y);
        for (index, (notification, expiry)) in self.0.iter_mut().enumerate().rev() {
            let text = prepare_text(&notification.text);
            let wrap_width = (area.size().x - px(80.0)).clamp(px(40.0), px(460.0));
            let [width, height] = ui.calc_text_size_with_opts(&text, false, wrap_width);
            let rect = area.align_size([width + px(80.0), height + px(24.0)], [0.5, 1.0]);
            if rect.min.y < center_y && index + 1 < count {
                break;
            }
            area.max.y = rect.min.y - px(8.0);
            widgets::show_card(ui, &format!("toast {index}"), rect, || {
                let mut content = rect.shrink_by(px2(14.0, 12.0));
                let (icon, color) = if notification.level == Level::Info {
                    (Icon::CircleCheck, theme::SUCCESS)
                } else {
                    theme::get_level_icon(notification.level)
                };
                Rect::new(content.min, px2(16.0, 16.0)).draw_icon(ui, color, icon);
                content.cut_left(px(26.0));
                content.move_cursor(ui);
                let wrapping = ui.push_text_wrap_pos_with_pos(ui.cursor_pos()[0] + wrap_width);
                ui.text(&text);
                drop(wrapping);
                let close_rect = rect.shrink_by(px2(8.0, 8.0)).align_size(px2(24.0, 24.0), [1.0, 0.0]);
                if widgets::show_icon_button(ui, close_rect, ButtonStyle::Flat, Icon::X, "Dismiss") {
                    *expiry = Instant::now();
                }
            });
        }
    }
}
