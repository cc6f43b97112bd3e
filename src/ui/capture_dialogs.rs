//! The screenshot and animation dialogs. Their values are stored as settings.

use glam::UVec2;
use imgui::{Key, Ui};
use lucide_icons::Icon;

use super::{
    FilePurpose, UiContext, UiRequest,
    paint::Rect,
    properties::{field, show_setting},
    theme::{self, px},
    timeline,
    widgets::{self, ButtonStyle},
};
use crate::{
    capture::MovieTimeline,
    editor::{AppCommand, DocumentEdit, UiCommand},
    settings::{MovieFormat, MovieMotion, SettingDescriptor, SettingValue},
};

const DIALOG_WIDTH: f32 = 420.0;

const RESOLUTION_PRESETS: [(&str, [u32; 2]); 9] = [
    ("Viewport", [0, 0]),
    ("Small", [640, 480]),
    ("HD", [1280, 720]),
    ("Full HD", [1920, 1080]),
    ("4K", [3840, 2160]),
    ("Thumbnail", [512, 512]),
    ("Square", [1024, 1024]),
    ("Large square", [2048, 2048]),
    ("Portrait", [1080, 1350]),
];

/// Returns whether the dialog should close.
pub fn show_screenshot_dialog(ui: &Ui, context: &mut UiContext, viewport_size: UVec2) -> bool {
    let is_enter_pressed = show_header(ui, "Screenshot");
    show_output_settings(ui, context, viewport_size);
    let [width, height] = context.settings().screenshot.resolve_size(viewport_size).to_array();
    let mut buttons = show_footer(ui, theme::TEXT_MUTED, &format!("{width} × {height} pixels, without the grid"));
    let request =
        if show_footer_button(ui, &mut buttons, ButtonStyle::Primary, UiCommand::SaveScreenshotAs.icon(), "Save As…")
            || is_enter_pressed
        {
            UiRequest::ChooseFile(FilePurpose::Screenshot)
        } else if show_footer_button(ui, &mut buttons, ButtonStyle::Normal, AppCommand::CopyImage.icon(), "Copy") {
            UiRequest::RunCommand(AppCommand::CopyImage.into())
        } else if show_footer_button(
            ui,
            &mut buttons,
            ButtonStyle::Normal,
            AppCommand::CopyCommandLine.icon(),
            "Copy as Command Line",
        ) {
            UiRequest::RunCommand(AppCommand::CopyCommandLine.into())
        } else {
            return false;
        };
    context.requests.push(request);
    true
}

pub fn show_movie_dialog(ui: &Ui, context: &mut UiContext, viewport_size: UVec2) -> bool {
    let is_enter_pressed = show_header(ui, "Render Animation");
    let (has_clip, movie) =
        (context.editor.document.find_animated_object().is_some(), context.settings().movie.clone());
    let has_turntable = !has_clip || matches!(movie.motion, MovieMotion::Turntable | MovieMotion::Both);
    show_settings(ui, context, [("movie.motion", has_clip || movie.motion != MovieMotion::Automatic)]);
    if let Some(object) =
        context.editor.document.find_animated_object().filter(|_| movie.motion != MovieMotion::Turntable).cloned()
    {
        let _id = ui.push_id("clip");
        field::show_labeled_row(ui, "Clip", "", false, |rect| {
            timeline::show_clip_selector(ui, rect, context.editor, &object)
        });
    }
    show_settings(ui, context, [("movie.turn_seconds", has_turntable), ("movie.frames", movie.frames > 0)]);
    show_settings(ui, context, ["movie.fit", "movie.frame_rate", "movie.format"].map(|key| (key, true)));
    widgets::show_separator(ui, px(DIALOG_WIDTH));
    show_output_settings(ui, context, viewport_size);

    let editor = &*context.editor;
    let settings = context.settings();
    let summary = MovieTimeline::new(editor.document.collect_instances_with_clips(), editor.viewport.camera, settings)
        .map(|timeline| {
            let [width, height] = settings.screenshot.resolve_size(viewport_size).to_array();
            let seconds = timeline.frame_count as f32 / movie.frame_rate as f32;
            let encoder_note =
                if matches!(movie.format, MovieFormat::Mp4 | MovieFormat::WebM) { ", using ffmpeg" } else { "" };
            format!("{} frames at {width} × {height}, {seconds:.1} s loop{encoder_note}", timeline.frame_count)
        });
    let mut buttons = match &summary {
        Ok(summary) => show_footer(ui, theme::TEXT_MUTED, summary),
        Err(error) => show_footer(ui, theme::WARNING, &format!("Cannot render: {error}")),
    };
    let style = if summary.is_ok() { ButtonStyle::Primary } else { ButtonStyle::Flat };
    let should_start = (show_footer_button(ui, &mut buttons, style, UiCommand::RenderAnimation.icon(), "Render…")
        || is_enter_pressed)
        && summary.is_ok();
    if should_start {
        context.requests.push(UiRequest::ChooseFile(FilePurpose::Movie(movie.format)));
    }
    widgets::show_button(ui, buttons.cut_right(px(84.0)), ButtonStyle::Normal, None, "Cancel") || should_start
}

/// `keys` pairs each setting key with whether its row is visible.
fn show_settings<const N: usize>(ui: &Ui, context: &mut UiContext, keys: [(&str, bool); N]) {
    keys.into_iter().filter(|(_, is_visible)| *is_visible).for_each(|(key, _)| show_setting(ui, context, key));
}

/// Returns whether Enter was pressed while no field was being edited.
fn show_header(ui: &Ui, title: &str) -> bool {
    let row_rect = Rect::new(ui.cursor_screen_pos(), [px(DIALOG_WIDTH), px(22.0)]);
    row_rect.draw_heading(ui, title);
    row_rect.advance_cursor(ui);
    ui.spacing();
    !ui.is_any_item_active() && [Key::Enter, Key::KeypadEnter].into_iter().any(|key| ui.is_key_pressed_no_repeat(key))
}

/// Returns the area for the buttons.
fn show_footer(ui: &Ui, color: theme::Rgba, summary: &str) -> Rect {
    let row_rect = Rect::from_cursor_row(ui, px(30.0));
    row_rect.draw_text(ui, color, summary);
    row_rect.advance_cursor(ui);
    Rect::from_cursor_row(ui, px(28.0))
}

fn show_footer_button(ui: &Ui, area: &mut Rect, style: ButtonStyle, icon: Icon, label: &str) -> bool {
    let rect = area.cut_right(widgets::measure_button_width(ui, Some(icon), label));
    area.cut_right(px(8.0));
    widgets::show_button(ui, rect, style, Some(icon), label)
}

fn show_output_settings(ui: &Ui, context: &mut UiContext, viewport_size: UVec2) {
    let size_settings = ["screenshot.width", "screenshot.height"].map(SettingDescriptor::from_known_key);
    let screenshot = &context.settings().screenshot;
    let selected_index = RESOLUTION_PRESETS.iter().position(|(_, size)| *size == [screenshot.width, screenshot.height]);
    let format_label = |index: usize| {
        let (name, size) = RESOLUTION_PRESETS[index];
        let [width, height] = if size == [0, 0] { viewport_size.to_array() } else { size };
        format!("{name}, {width} × {height}")
    };
    field::show_labeled_row(ui, "Resolution", "", false, |rect| {
        let preview = selected_index.map_or("Custom".to_owned(), format_label);
        if let Some(picked_index) =
            widgets::show_dropdown(ui, rect, (&preview, selected_index), RESOLUTION_PRESETS.len(), format_label)
        {
            for (descriptor, length) in size_settings.into_iter().zip(RESOLUTION_PRESETS[picked_index].1) {
                context.editor.document.apply_edit(DocumentEdit::Setting(descriptor, SettingValue::Integer(length)));
            }
        }
    });
    show_settings(
        ui,
        context,
        [size_settings[0].key, size_settings[1].key, "screenshot.transparent", "refinement.samples"]
            .map(|key| (key, true)),
    );
}
