//! The render pass timings, in a corner of the viewport.

use std::time::Duration;

use imgui::Ui;

use super::{
    paint::Rect,
    theme::{self, px, px2},
    widgets,
};
use crate::geometry::model_analysis::format_milliseconds;

pub fn show_pass_times(ui: &Ui, times: &[(&str, Duration)], area: Rect) {
    let (total, row_height) = (times.iter().map(|&(_, time)| time).sum::<Duration>(), px(20.0));
    let rect = area.align_size([px(320.0), (times.len() + 1) as f32 * row_height + px(16.0)], [1.0, 1.0]);
    if total.is_zero() || rect.min.cmplt(area.min).any() {
        return;
    }
    widgets::show_card(ui, "pass times", rect, || {
        let mut rows = rect.shrink_by(px2(12.0, 8.0));
        let passes = times.iter().map(|&(name, time)| (name, time, Some(time.div_duration_f32(total))));
        for (name, time, fraction) in passes.chain([("Frame", total, None)]) {
            let (mut row, color) =
                (rows.cut_top(row_height), if fraction.is_some() { theme::TEXT_MUTED } else { theme::TEXT });
            row.cut_right(px(66.0)).draw_aligned_text(ui, color, &format_milliseconds(time), 1.0);
            let bar = row.cut_right(px(60.0)).align_size(px2(60.0, 4.0), [0.5; 2]);
            fraction.inspect(|&fraction| bar.draw_progress_bar(ui, fraction));
            row.draw_aligned_text(ui, color, name, 0.0);
        }
    });
}
