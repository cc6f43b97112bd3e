//! The section plane gizmo: the plane's outline, a translation arrow and two rotation rings.

use glam::{DQuat, DVec3};

use crate::{
    editor::Editor,
    math::Plane,
    ui::{
        canvas::ViewportCanvas,
        theme::{self, px},
    },
};

/// The margin between the scene and the outline, as a fraction of the scene's radius.
const MARGIN: f64 = 0.06;

pub fn show_section_gizmo(canvas: &mut ViewportCanvas, editor: &mut Editor) {
    let Some((plane, center)) =
        editor.document.get_section_plane().filter(|_| editor.document.settings().section.gizmo)
    else {
        return;
    };
    let bounds = editor.document.compute_world_bounds();
    // Use a horizontal tangent if there is one, so that the outline is upright.
    let tangent = DVec3::Y.cross(plane.normal).try_normalize().unwrap_or(DVec3::X);
    let axes = [tangent, plane.normal.cross(tangent)];
    let [right, up] = axes.map(|axis| axis * (axis.abs().dot(bounds.size()) / 2.0 + MARGIN * bounds.radius()));
    for (side, along) in [(right, up), (-right, up), (up, right), (-up, right)] {
        canvas.draw_world_line(
            [center + side - along, center + side + along],
            theme::with_alpha(theme::ACCENT_TEXT, 0.7),
            px(1.0),
        );
    }
    // The handles would capture clicks that are meant for measuring on the section cap.
    if editor.measurement.active_kind().is_some() {
        return;
    }
    if let Some(distance) = canvas.drag_translation_handle("section", center, plane.normal, theme::ACCENT_TEXT) {
        editor.document.set_section_plane(Plane { offset: plane.offset + distance, ..plane });
    }
    for (id, axis) in ["section pitch", "section yaw"].into_iter().zip(axes) {
        if let Some(angle) = canvas.drag_rotation_handle(id, center, axis, theme::TEXT_MUTED)
            && let Some(tilted) = Plane::from_point_normal(center, DQuat::from_axis_angle(axis, angle) * plane.normal)
        {
            editor.document.set_section_plane(tilted);
        }
    }
}
