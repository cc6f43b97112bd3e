//! The section plane's controls, in the selected object's file coordinates.

use glam::DVec3;
use imgui::{Drag, SliderFlags, Ui};

use super::{
    collapsible::{CollapsibleSections, show_static_header},
    field::{self, show_read_only_row},
    settings::show_setting,
};
use crate::{
    editor::{EditorCommand, SceneObject},
    geometry::model_analysis::UnitFormatter,
    math::Plane,
    ui::{
        UiContext,
        paint::{Rect, show_paragraph},
        theme::{self, px},
        widgets::{self, ButtonStyle},
    },
};

pub fn show_section_controls(
    ui: &Ui,
    context: &mut UiContext,
    sections: &mut CollapsibleSections,
    object: &SceneObject,
    formatter: &UnitFormatter,
) {
    let is_on = context.is_command_checked(EditorCommand::ToggleSection);
    let show_toggle = |area: &mut Rect| {
        if widgets::show_toggle(ui, area.cut_right(px(36.0)), is_on) {
            context.request_command(EditorCommand::ToggleSection);
        }
    };
    if !is_on {
        return show_static_header(ui, "Section plane", show_toggle);
    }
    if !sections.show_header_with_controls(ui, "Section plane", true, show_toggle) {
        return;
    }
    let (world_from_file, center) = (object.instance().world_from_file, object.model().rest_pose.bounds.center());
    let file_plane =
        context.editor.document.get_section_plane().and_then(|(plane, _)| plane.transform_by_inverse(&world_from_file));
    let file_plane = file_plane.unwrap_or(Plane { normal: DVec3::Z, offset: center.z });
    let reoriented = show_axis_buttons(ui, context, object, file_plane);
    let moved = edit_plane_position(ui, object, file_plane, formatter);
    if let Some(plane) = reoriented.or(moved).and_then(|plane| plane.transform_by_inverse(&world_from_file.inverse())) {
        context.editor.document.set_section_plane(plane);
    }
    show_setting(ui, context, "section.gizmo");
    show_setting(ui, context, "section.cap");
    if context.settings().section.cap && object.model().triangle_count > 0 {
        show_setting(ui, context, "section.color");
        // The area needs a second cap triangulation, so it is not computed during a drag or playback.
        let is_changing = ui.is_mouse_dragging(imgui::MouseButton::Left) || context.editor.viewport.playback.is_playing;
        match (!is_changing).then(|| context.editor.queries.compute_cap_area(&context.editor.document, object)) {
            None => show_read_only_row(ui, "Section area", "…"),
            Some(Some(area)) => show_read_only_row(ui, "Section area", &formatter.format_area(area)),
            Some(None) => show_paragraph(ui, theme::TEXT_DISABLED, "The cross-section is too complex to cap."),
        }
    }
}

/// Returns the index of the coordinate axis that is parallel to the normal of `plane`, if any.
fn find_normal_axis(plane: Plane) -> Option<usize> {
    Some(plane.normal.abs().max_position()).filter(|&axis| plane.normal[axis].abs() > 1.0 - 1e-9)
}

/// Selecting an axis places the plane through the model's center, and clips the half nearer to the camera.
fn show_axis_buttons(ui: &Ui, context: &mut UiContext, object: &SceneObject, plane: Plane) -> Option<Plane> {
    let center = object.model().rest_pose.bounds.center();
    let eye =
        object.instance().world_from_file.inverse().transform_point3(context.editor.viewport.camera.eye().as_dvec3());
    let mut new_plane = None;
    field::show_labeled_row(ui, "Axis", "The plane's normal, in the file's coordinate system", false, |mut rect| {
        context.show_command_button(ui, rect.cut_right(px(28.0)), EditorCommand::FlipSection);
        let width = (rect.size().x / 3.0).floor() - px(4.0);
        for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
            let style = if find_normal_axis(plane) == Some(axis) { ButtonStyle::Selected } else { ButtonStyle::Normal };
            if widgets::show_button(ui, rect.cut_left(width), style, None, name) {
                new_plane = Plane::from_point_normal(center, DVec3::AXES[axis] * (eye - center)[axis].signum());
            }
            rect.cut_left(px(4.0));
        }
    });
    new_plane
}

/// Edits the coordinate of an axis-aligned `plane`, or a tilted plane's distance from the model's center.
fn edit_plane_position(ui: &Ui, object: &SceneObject, plane: Plane, formatter: &UnitFormatter) -> Option<Plane> {
    let bounds = object.model().rest_pose.bounds;
    let (label, sign, origin) = match find_normal_axis(plane) {
        Some(axis) => ("Position", plane.normal[axis].signum(), 0.0),
        None => ("Offset", 1.0, plane.normal.dot(bounds.center())),
    };
    let to_displayed = |height: f64| sign * (plane.offset + height - origin) * formatter.scale;
    let heights = plane.compute_distance_range(bounds);
    let (mut value, start, end) = (to_displayed(0.0), to_displayed(heights.start), to_displayed(heights.end));
    let mut has_changed = false;
    field::show_labeled_row(ui, label, "Drag, or click to type a value", false, |rect| {
        rect.move_cursor(ui);
        ui.set_next_item_width(rect.size().x);
        value = formatter.format_number(value / formatter.scale).parse().unwrap_or(value);
        has_changed = Drag::new("##position")
            .range(start.min(end), start.max(end))
            .speed(((end - start).abs() / f64::from(rect.size().x)) as f32)
            .display_format(format!("%.{}f {}", formatter.decimal_places.max(0), formatter.unit_symbol()))
            .flags(SliderFlags::ALWAYS_CLAMP)
            .build(ui, &mut value);
    });
    (has_changed && value.is_finite()).then_some(Plane { offset: origin + sign * value / formatter.scale, ..plane })
}
