//! The animation timeline, shown below the viewport if the scene has a clip.

use imgui::Ui;
use lucide_icons::Icon;

use super::{
    UiContext,
    paint::Rect,
    theme::{self, px, px2},
    widgets::{self, ButtonStyle, format_display_name},
};
use crate::editor::{DocumentEdit, Editor, EditorCommand, ObjectEdit, PlaybackState, SceneObject};

const SPEEDS: [f32; 7] = [0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 4.0];

/// Cuts its height from the bottom of `area`.
pub fn show_timeline(ui: &Ui, context: &mut UiContext, area: &mut Rect) {
    let Some(object) = context.editor.document.find_animated_object().cloned() else { return };
    let duration = object.clip().map_or(0.0, |clip| clip.duration);
    let strip = area.shrink_by(px2(8.0, 6.0));
    let rect = strip.align_size([strip.size().x, px(42.0)], [0.5, 1.0]);
    area.max.y -= px(54.0);
    widgets::show_card(ui, "timeline", rect, || {
        let mut content = rect.shrink_by(px2(8.0, 8.0));
        let icon = if context.editor.viewport.playback.is_playing { Icon::Pause } else { Icon::Play };
        let tooltip = format!("Play or pause ({})", context.find_shortcut(EditorCommand::TogglePlayback));
        if widgets::show_icon_button(ui, content.cut_left(px(30.0)), ButtonStyle::Primary, icon, &tooltip) {
            context.request_command(EditorCommand::TogglePlayback);
        }
        content.cut_left(px(8.0));
        show_clip_selector(ui, content.cut_left((content.size().x * 0.22).round()), context.editor, &object);

        let playback = &mut context.editor.viewport.playback;
        playback.is_looping ^= widgets::show_icon_button(
            ui,
            content.cut_right(px(28.0)),
            ButtonStyle::from_selected(playback.is_looping),
            Icon::Repeat,
            "Loop",
        );
        content.cut_right(px(6.0));
        show_speed_selector(ui, content.cut_right(px(70.0)), playback);
        if content.size().x > px(200.0) {
            let time_text = format!("{:.2} / {duration:.2} s", playback.time.unwrap_or(0.0).min(duration));
            content.cut_right(px(108.0)).draw_aligned_text(ui, theme::TEXT_MUTED, &time_text, 0.5);
        }
        show_scrubber(ui, content, playback, duration);
    });
}

pub fn show_clip_selector(ui: &Ui, rect: Rect, editor: &mut Editor, object: &SceneObject) {
    let _id = ui.push_id("clip");
    let (clips, selected_index) = (&object.model().scene.clips, object.overrides().clip_index);
    let get_label = |index: usize| format_display_name(&clips[index].name, "Clip", index);
    if let Some(clip) =
        widgets::show_dropdown(ui, rect, (&get_label(selected_index), Some(selected_index)), clips.len(), get_label)
    {
        editor.document.apply_edit(DocumentEdit::Object(object.id, ObjectEdit::Clip(clip)));
        editor.viewport.playback.time = Some(0.0);
    }
}

fn show_speed_selector(ui: &Ui, rect: Rect, playback: &mut PlaybackState) {
    let selected_index = SPEEDS.iter().position(|&speed| speed == playback.speed);
    let get_label = |speed: f32| format!("{speed}×");
    if let Some(index) =
        widgets::show_dropdown(ui, rect, (&get_label(playback.speed), selected_index), SPEEDS.len(), |index| {
            get_label(SPEEDS[index])
        })
    {
        playback.speed = SPEEDS[index];
    }
}

fn show_scrubber(ui: &Ui, rect: Rect, playback: &mut PlaybackState, duration: f32) {
    rect.add_button(ui, "scrubber");
    let track = rect.align_size([rect.size().x - px(28.0), px(4.0)], [0.5; 2]);
    if ui.is_item_active() {
        let fraction = (ui.io().mouse_pos[0] - track.min.x) / track.size().x;
        (playback.time, playback.is_playing) = (Some(fraction.clamp(0.0, 1.0) * duration), false);
    }
    let fraction = playback.time.filter(|_| duration > 0.0).map_or(0.0, |time| (time / duration).clamp(0.0, 1.0));
    track.draw_progress_bar(ui, fraction);
    let playhead = [track.min.x + track.size().x * fraction, track.center().y];
    ui.get_window_draw_list().add_circle(playhead, px(6.0), theme::WHITE).filled(true).build();
}
