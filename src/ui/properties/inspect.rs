//! The Inspect page: the selected model's dimensions, measurements, section plane, problems and statistics.

use glam::DVec3;
use imgui::Ui;
use log::Level;
use lucide_icons::Icon;

use super::{
    collapsible::CollapsibleSections,
    field::show_read_only_row,
    section_plane::show_section_controls,
    settings::{RevealedSetting, show_setting, show_setting_row},
};
use crate::{
    editor::{Editor, EditorCommand, SceneObject},
    geometry::model_analysis::{self, EdgeDefectReport, ModelAnalysis, UnitFormatter},
    import::Severity,
    settings::{SettingKind, SrgbColor},
    ui::{
        UiContext,
        paint::{Rect, show_paragraph},
        theme::{self, px, px2},
        widgets::{self, ButtonStyle},
    },
};

/// A corrupt file can have thousands of diagnostics. `micro3d info` lists all of them.
const MAX_LISTED_DIAGNOSTICS: usize = 50;

pub fn show_inspect_page(
    ui: &Ui,
    context: &mut UiContext,
    sections: &mut CollapsibleSections,
    object: &SceneObject,
    revealed: Option<RevealedSetting>,
) {
    let analysis_result = context.editor.queries.request_analysis(object);
    let analysis = analysis_result.and_then(|result| result.as_ref().ok());
    let formatter = context.editor.document.create_unit_formatter(object);
    // The section plane's vector settings are in world space, so they are shown only when revealed.
    if let Some(RevealedSetting { descriptor, takes_focus }) = revealed
        && descriptor.kind == SettingKind::Vector
        && descriptor.key.starts_with("section.")
    {
        show_setting_row(ui, context, descriptor, takes_focus);
    }
    if sections.show_header(ui, "Dimensions", true) {
        show_dimensions(ui, context, object, &formatter);
        match analysis_result {
            Some(Ok(analysis)) => show_surface_analysis(ui, context, analysis, &formatter),
            Some(Err(error)) => show_paragraph(ui, theme::WARNING, &format!("Cannot analyze the mesh: {error:#}")),
            None => show_paragraph(ui, theme::TEXT_DISABLED, "Analyzing the mesh…"),
        }
    }
    if sections.show_header(ui, "Measure", true) {
        show_measure_buttons(ui, context);
        show_measurements(ui, context.editor);
    }
    show_section_controls(ui, context, sections, object, &formatter);
    let show_problem_count = |area: &mut Rect| {
        let count = analysis.map(|analysis| analysis.filter_by_severity(Severity::Problem).count());
        let (text_color, text) = match count {
            None => (theme::TEXT_DISABLED, "…".to_owned()),
            Some(0) => (theme::SUCCESS, "None".to_owned()),
            Some(count) => (theme::WARNING, count.to_string()),
        };
        area.cut_right(px(60.0)).draw_aligned_text(ui, text_color, &text, 1.0);
    };
    if sections.show_header_with_controls(ui, "Problems", true, show_problem_count) {
        analysis.inspect(|analysis| show_diagnostics(ui, analysis));
    }
    if sections.show_header(ui, "Statistics", true) {
        for (label, count) in model_analysis::count_scene_elements(&object.model().scene) {
            show_read_only_row(ui, label, &model_analysis::format_thousands(count));
        }
        if let Some(analysis) = analysis.filter(|analysis| analysis.texture_bytes > 0) {
            show_read_only_row(ui, "Texture memory", &model_analysis::format_bytes(analysis.texture_bytes));
        }
    }
}

fn show_dimensions(ui: &Ui, context: &mut UiContext, object: &SceneObject, formatter: &UnitFormatter) {
    if object.model().scene.meters_per_unit.is_none() {
        show_paragraph(ui, theme::TEXT_DISABLED, "The file has no units.");
        show_setting(ui, context, "measure.file_unit");
    }
    if formatter.unit.is_some() {
        let is_molecule = object.model().scene.molecule.is_some();
        show_setting(ui, context, if is_molecule { "measure.molecule_unit" } else { "measure.shown_unit" });
    }
    let file_from_upright = object.overrides().transform.up.rotation_to_y_up().transpose();
    for (name, upright) in ["Width", "Height", "Depth"].into_iter().zip(DVec3::AXES) {
        let axis = ["X", "Y", "Z"][(file_from_upright * upright).abs().max_position()];
        show_read_only_row(
            ui,
            &format!("{name} ({axis})"),
            &formatter.format_length(object.compute_real_size().dot(upright)),
        );
    }
}

fn show_surface_analysis(ui: &Ui, context: &mut UiContext, analysis: &ModelAnalysis, formatter: &UnitFormatter) {
    analysis.format_measurements(formatter).iter().for_each(|(label, text)| show_read_only_row(ui, label, text));
    let defects: Vec<_> = model_analysis::list_edge_defects(&analysis.mesh_analysis).collect();
    if !defects.is_empty() {
        show_setting(ui, context, "measure.edges");
    }
    for EdgeDefectReport { adjective, description, color, edges } in defects {
        let row_rect = Rect::from_cursor_row(ui, px(18.0));
        let mut remaining = row_rect;
        let swatch = remaining.cut_left(px(24.0)).align_size(px2(16.0, 4.0), [0.0, 0.5]);
        swatch.draw_filled(ui, SrgbColor(color).to_encoded().extend(1.0).to_array(), px(2.0));
        remaining.draw_text(ui, theme::TEXT, &model_analysis::format_count(edges.count, &format!("{adjective} edge")));
        row_rect.advance_cursor(ui);
        widgets::show_tooltip(ui, &format!("With {description}"));
    }
}

fn show_measure_buttons(ui: &Ui, context: &mut UiContext) {
    let row_rect = Rect::from_cursor_row(ui, px(28.0));
    let mut remaining = row_rect;
    context.show_command_button(ui, remaining.cut_right(px(28.0)), EditorCommand::ClearMeasurements);
    let width = (remaining.size().x / 2.0).floor() - px(6.0);
    for (command, label) in [(EditorCommand::MeasureDistance, "Distance"), (EditorCommand::MeasureAngle, "Angle")] {
        let style = if context.is_command_checked(command) { ButtonStyle::Selected } else { ButtonStyle::Normal };
        if widgets::show_button(ui, remaining.cut_left(width), style, Some(command.icon()), label) {
            context.request_command(command);
        }
        widgets::show_tooltip(ui, &context.format_tooltip(command));
        remaining.cut_left(px(6.0));
    }
    row_rect.advance_cursor(ui);
    show_setting(ui, context, "measure.snap");
}

/// Lists the newest first, and only that one with its details.
fn show_measurements(ui: &Ui, editor: &mut Editor) {
    let mut removed_index = None;
    for (age, (index, measurement, object)) in
        editor.measurement.iter_completed(&editor.document).collect::<Vec<_>>().into_iter().rev().enumerate()
    {
        let (_id, formatter) = (ui.push_id_usize(index), editor.document.create_unit_formatter(object));
        let rows = measurement.format_rows(&formatter);
        let full_text: String = rows.iter().map(|(label, text)| format!("{label}: {text}\n")).collect();
        let row_rect = Rect::from_cursor_row(ui, px(26.0));
        row_rect.draw_filled(ui, theme::POPUP_BACKGROUND, theme::get_corner_radius());
        let mut remaining = row_rect;
        if widgets::show_icon_button(ui, remaining.cut_right(px(26.0)), ButtonStyle::Flat, Icon::X, "Remove") {
            removed_index = Some(index);
        }
        if widgets::show_icon_button(ui, remaining.cut_right(px(26.0)), ButtonStyle::Flat, Icon::Copy, "Copy all") {
            ui.set_clipboard_text(&full_text);
        }
        remaining.shrink_by(px2(8.0, 0.0)).draw_text(ui, theme::WARNING, &format!("{}  {}", rows[0].0, rows[0].1));
        remaining.advance_cursor(ui);
        widgets::show_tooltip(ui, &full_text);
        rows.iter().skip(1).filter(|_| age == 0).for_each(|(label, text)| show_read_only_row(ui, label, text));
    }
    if let Some(index) = removed_index {
        editor.measurement.completed.remove(index);
    }
}

fn show_diagnostics(ui: &Ui, analysis: &ModelAnalysis) {
    for diagnostic in analysis.diagnostics.iter().take(MAX_LISTED_DIAGNOSTICS) {
        let is_problem = diagnostic.severity == Severity::Problem;
        let (icon, text_color) = theme::get_level_icon(if is_problem { Level::Warn } else { Level::Info });
        Rect::new(ui.cursor_screen_pos(), [px(16.0), ui.text_line_height()]).draw_icon(ui, text_color, icon);
        ui.indent_by(px(24.0));
        show_paragraph(ui, if is_problem { theme::TEXT } else { theme::TEXT_MUTED }, diagnostic);
        ui.unindent_by(px(24.0));
    }
    if let Some(omitted_count @ 1..) = analysis.diagnostics.len().checked_sub(MAX_LISTED_DIAGNOSTICS) {
        show_paragraph(ui, theme::TEXT_DISABLED, &format!("`micro3d info` lists {omitted_count} more."));
    }
}
