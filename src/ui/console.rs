//! The Console panel and its logger.

use std::{
    cell::Cell,
    collections::VecDeque,
    io::Write,
    sync::{Mutex, MutexGuard, PoisonError},
};

use imgui::{StyleVar, Ui};
use log::{Level, LevelFilter, Log, Metadata, Record};
use lucide_icons::Icon;

use super::{
    paint::{Rect, measure_text_width},
    theme::{self, px, px2},
    widgets::{self, ButtonStyle},
};
use crate::util::text_sanitization;

const MAX_LOG_ENTRIES: usize = 5000;
const LEVELS: [(Level, &str); 3] = [(Level::Error, "Errors"), (Level::Warn, "Warnings"), (Level::Info, "Info")];

struct LogEntry {
    level: Level,
    time: String,
    text: String,
}

static LOG_ENTRIES: Mutex<VecDeque<LogEntry>> = Mutex::new(VecDeque::new());

fn lock_log_entries() -> MutexGuard<'static, VecDeque<LogEntry>> {
    LOG_ENTRIES.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    /// Set when rfd finds no dialog backend on this thread. rfd returns the same result as for Cancel, and only logs
    /// it.
    pub static DIALOG_IS_MISSING: Cell<bool> = const { Cell::new(false) };
}

struct ConsoleLogger;

impl Log for ConsoleLogger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= Level::Info && metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record) {
        let text = text_sanitization::sanitize_lines(&record.args().to_string());
        let level = record.level();
        // zenity is rfd's last fallback.
        if record.target().starts_with("rfd") && level == Level::Error && text.contains("zenity") {
            DIALOG_IS_MISSING.set(true);
        }
        if self.enabled(record.metadata()) {
            // A process started from a desktop shortcut may have no standard error.
            let log_line = format!("{}: {text}", ["error", "warning", "note"][level as usize - 1]);
            let _ = writeln!(std::io::stderr(), "{log_line}");
            crate::util::log_file::append_line(&log_line);
            let mut entries = lock_log_entries();
            if entries.len() == MAX_LOG_ENTRIES {
                entries.pop_front();
            }
            entries.push_back(LogEntry {
                level,
                time: jiff::ZonedDateTime::now().strftime("%H:%M:%S").to_string(),
                text,
            });
        }
    }

    fn flush(&self) {}
}

/// Sends the program's log to the Console, standard error and the log file.
pub fn install_logger() {
    if log::set_logger(&ConsoleLogger).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

#[derive(Default)]
pub struct ConsolePanel {
    filter: String,
    hidden_levels: Vec<Level>,
    /// Reset when the mouse moves.
    has_just_copied: bool,
}

impl ConsolePanel {
    pub fn show_panel(&mut self, ui: &Ui) {
        let header = Rect::from_cursor_row(ui, px(40.0));
        let mut area = header.shrink_by(px2(12.0, 7.0));
        let mut entries = lock_log_entries();
        if widgets::show_icon_button(ui, area.cut_right(px(28.0)), ButtonStyle::Flat, Icon::Eraser, "Clear") {
            entries.clear();
        }
        self.has_just_copied &= ui.io().mouse_delta == [0.0; 2];
        let (icon, tooltip) =
            if self.has_just_copied { (Icon::Check, "Copied") } else { (Icon::Copy, "Copy visible messages") };
        let should_copy = widgets::show_icon_button(ui, area.cut_right(px(28.0)), ButtonStyle::Flat, icon, tooltip);
        for (level, name) in LEVELS {
            self.show_level_toggle(
                ui,
                &mut area,
                (level, name),
                entries.iter().filter(|entry| entry.level == level).count(),
            );
        }
        widgets::show_text_field(ui, area.cut_left(area.size().x.min(px(220.0))), "Filter", &mut self.filter);

        let filter = self.filter.to_lowercase();
        let matches_filter = |entry: &LogEntry| filter.is_empty() || entry.text.to_lowercase().contains(&filter);
        let visible_entries: Vec<_> = entries
            .iter()
            .filter(|entry| !self.hidden_levels.contains(&entry.level) && matches_filter(entry))
            .collect();
        let format_entry = |entry: &&LogEntry| format!("{} {} {}\n", entry.time, entry.level, entry.text);
        let mut copied_text: Option<String> = should_copy.then(|| visible_entries.iter().map(format_entry).collect());
        ui.set_cursor_screen_pos([header.min.x, header.max.y]);
        ui.child_window("lines").build(|| {
            let _spacing = ui.push_style_var(StyleVar::ItemSpacing([0.0; 2]));
            let is_scrolled_to_end = ui.scroll_y() >= ui.scroll_max_y();
            widgets::show_visible_rows(ui, visible_entries.len(), px(22.0), |index| {
                if show_log_entry(ui, index, visible_entries[index]) {
                    copied_text = Some(visible_entries[index].text.clone());
                }
            });
            if is_scrolled_to_end {
                ui.set_scroll_here_y_with_ratio(1.0);
            }
        });
        // A clipboard error is logged, which takes the same lock.
        drop(entries);
        if let Some(text) = copied_text {
            ui.set_clipboard_text(text);
            self.has_just_copied = true;
        }
    }

    fn show_level_toggle(&mut self, ui: &Ui, area: &mut Rect, (level, name): (Level, &str), count: usize) {
        let count = count.to_string();
        let rect = area.cut_left(measure_text_width(ui, &count) + px(42.0));
        area.cut_left(px(4.0));
        let is_hidden = self.hidden_levels.contains(&level);
        if rect.add_button(ui, name) {
            self.hidden_levels.retain(|&hidden| hidden != level);
            self.hidden_levels.extend((!is_hidden).then_some(level));
        }
        widgets::show_tooltip(ui, &format!("{name}: click to {}", if is_hidden { "show" } else { "hide" }));
        let (icon, color) = theme::get_level_icon(level);
        let (background, color, text_color) = if is_hidden {
            (theme::TRANSPARENT, theme::TEXT_DISABLED, theme::TEXT_DISABLED)
        } else {
            (theme::FIELD, color, theme::TEXT)
        };
        rect.draw_filled(ui, background, theme::get_corner_radius());
        rect.shrink_by(px2(8.0, 0.0)).draw_icon_label(ui, (icon, color), text_color, &count);
    }
}

/// Returns whether the row was clicked.
fn show_log_entry(ui: &Ui, index: usize, entry: &LogEntry) -> bool {
    let _id = ui.push_id_usize(index);
    let rect = Rect::from_cursor_row(ui, px(22.0));
    let is_clicked = rect.add_button(ui, "line");
    if ui.is_item_hovered() {
        rect.draw_filled(ui, theme::POPUP_BACKGROUND, 0.0);
        widgets::show_tooltip(ui, &format!("{}\nClick to copy", entry.text));
    }
    let mut content = rect.shrink_by(px2(14.0, 0.0));
    content.cut_left(px(68.0)).draw_text(ui, theme::TEXT_DISABLED, &entry.time);
    let text_color = if entry.level <= Level::Warn { theme::TEXT } else { theme::TEXT_MUTED };
    content.draw_icon_label(ui, theme::get_level_icon(entry.level), text_color, &entry.text);
    is_clicked
}
