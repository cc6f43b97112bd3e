//! The status bar: scene statistics and render progress.

use imgui::Ui;
use lucide_icons::Icon;

use super::{
    UiContext, ffi,
    paint::{Rect, measure_text_width},
    theme::{self, px, px2},
    widgets,
};
use crate::{
    editor::EditorCommand,
    geometry::model_analysis::{format_count, format_milliseconds},
};

pub fn show_status_bar(ui: &Ui, context: &mut UiContext) {
    ffi::show_bottom_bar(ui, px(28.0), || {
        let bar = Rect::new(ui.window_pos(), ui.window_size());
        let list = ui.get_window_draw_list();
        list.with_clip_rect(bar.min.to_array(), bar.max.to_array(), || {
            list.add_rect(bar.min.to_array(), bar.max.to_array(), theme::BAR_BACKGROUND).filled(true).build();
        });
        drop(list);
        let mut area = bar.shrink_by(px2(12.0, 0.0));
        show_render_status(ui, context, &mut area);
        show_directory_position(ui, context, &mut area);
        show_scene_status(ui, context, area);
    });
}

fn show_render_status(ui: &Ui, context: &UiContext, area: &mut Rect) {
    let viewport = context.viewport;
    if let Some(time) = viewport.frame_time {
        let text = match viewport.atom_comparison_times.map(|times| times.map(format_milliseconds)) {
            Some([impostors, triangles]) => format!("Impostors {impostors}, triangles {triangles}"),
            None => format_milliseconds(time),
        };
        let time_rect = area.cut_right(measure_text_width(ui, &text) + px(25.0));
        time_rect.draw_icon_label(ui, (Icon::Timer, theme::TEXT_DISABLED), theme::TEXT_MUTED, &text);
        time_rect.advance_cursor(ui);
        widgets::show_tooltip(ui, &format!("Frame time on {}", viewport.device_name));
        area.cut_right(px(18.0));
    }
    if let Some(name) = context.editor.exports.get_current_export_name() {
        area.cut_right(px(220.0)).draw_aligned_text(ui, theme::TEXT, &format!("Exporting {name}…"), 1.0);
    } else if context.editor.environment.is_baking() {
        area.cut_right(px(160.0)).draw_aligned_text(ui, theme::TEXT_DISABLED, "Baking environment…", 1.0);
    } else if viewport.is_uploading {
        area.cut_right(px(160.0)).draw_aligned_text(ui, theme::TEXT_DISABLED, "Uploading model…", 1.0);
    } else if let Some(progress) = viewport.accumulation_progress.filter(|&progress| progress > 0.0) {
        area.cut_right(px(48.0)).align_size(px2(48.0, 4.0), [0.5; 2]).draw_progress_bar(ui, progress);
        area.cut_right(px(68.0)).draw_text(ui, theme::TEXT_DISABLED, "Sampling");
    }
}

fn show_scene_status(ui: &Ui, context: &UiContext, mut area: Rect) {
    let Some(object) = context.editor.document.active_object() else { return };
    let mut show_entry = |icon, color, text: &str| {
        let width = (measure_text_width(ui, text) + px(25.0)).min(px(360.0));
        if width <= area.size().x {
            area.cut_left(width).draw_icon_label(ui, (icon, theme::TEXT_DISABLED), color, text);
            area.cut_left(px(18.0));
        }
    };
    show_entry(Icon::Box, theme::TEXT, &object.model().name);
    show_entry(
        Icon::Ruler,
        theme::TEXT_MUTED,
        &context
            .editor
            .document
            .create_unit_formatter(object)
            .with_reduced_precision()
            .format_size(object.compute_real_size()),
    );
    let models = || context.editor.document.objects().iter().map(|object| object.model());
    let (triangles, points) =
        (models().map(|model| model.triangle_count).sum(), models().map(|model| model.point_count).sum());
    let atoms = models().map(|model| model.scene.atom_count()).sum();
    for (icon, count, noun) in
        [(Icon::Atom, atoms, "atom"), (Icon::Triangle, triangles, "triangle"), (Icon::Grip, points, "point")]
    {
        if count > 0 {
            show_entry(icon, theme::TEXT_MUTED, &format_count(count, noun));
        }
    }
    if models().len() > 1 {
        show_entry(Icon::Layers, theme::TEXT_MUTED, &format_count(models().len() as u64, "object"));
    }
}

/// Cuts a counter such as "3 of 40", between the previous and next buttons, from the left of `area`.
fn show_directory_position(ui: &Ui, context: &mut UiContext, area: &mut Rect) {
    let Some((position, count)) = context.editor.navigator.get_directory_position().filter(|&(_, count)| count > 1)
    else {
        return;
    };
    let cut_button_rect = |area: &mut Rect| area.cut_left(px(22.0)).align_size(px2(22.0, 22.0), [0.5; 2]);
    context.show_command_button(ui, cut_button_rect(area), EditorCommand::PreviousFile);
    // Reserve the maximum width, so that the next button does not move under the pointer.
    let width = measure_text_width(ui, &format!("{0} of {0}", "0".repeat(count.to_string().len()))) + px(8.0);
    area.cut_left(width).draw_aligned_text(ui, theme::TEXT, &format!("{position} of {count}"), 0.5);
    context.show_command_button(ui, cut_button_rect(area), EditorCommand::NextFile);
    area.cut_left(px(14.0));
}
