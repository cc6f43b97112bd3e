//! Viewport gizmos. This file has those that move, rotate and scale the selected object.

mod lights;
mod navigation;
mod section_plane;

use glam::{DQuat, DVec3, Vec3};

use self::lights::LightGizmo;
pub use self::{navigation::show_navigation_gizmo, section_plane::show_section_gizmo};
use super::{
    canvas::ViewportCanvas,
    theme::{self, px},
};
use crate::editor::{DocumentEdit, Editor, GizmoMode, ObjectEdit, ObjectTransform};

const AXIS_HANDLE_IDS: [&str; 3] = ["gizmo x", "gizmo y", "gizmo z"];
const CENTER_HANDLE_RADIUS: f32 = 6.0;
/// The drag of the center handle, to the right or up, that doubles the scale.
const PIXELS_PER_SCALE_DOUBLING: f32 = 100.0;

#[derive(Default)]
pub struct GizmoTool {
    lights: LightGizmo,
}

impl GizmoTool {
    pub fn show_gizmo(&mut self, canvas: &mut ViewportCanvas, editor: &mut Editor) {
        let Some((gizmo, object)) = editor.selection.gizmo.zip(editor.document.active_object()) else { return };
        let center = object.instance().world_from_file.transform_point3(object.model().rest_pose.bounds.center());
        let mut transform = object.overrides().transform;
        match gizmo {
            GizmoMode::Lights => return self.lights.show_handles(canvas, &mut editor.document),
            _ if !object.is_visible() => {}
            GizmoMode::Move => show_move_gizmo(canvas, center, &mut transform),
            GizmoMode::Rotate => show_rotate_gizmo(canvas, center, &mut transform),
            GizmoMode::Scale => show_scale_gizmo(canvas, center, &mut transform),
        }
        if transform != object.overrides().transform {
            editor
                .document
                .apply_edit(DocumentEdit::Object(object.id, ObjectEdit::Transform(transform.clamp_to_limits())));
        }
    }
}

fn show_move_gizmo(canvas: &mut ViewportCanvas, center: DVec3, transform: &mut ObjectTransform) {
    transform.position +=
        canvas.drag_center_handle("gizmo", center, theme::TEXT, px(CENTER_HANDLE_RADIUS)).unwrap_or_default().as_vec3();
    for (index, axis) in transform.compute_file_axes().into_iter().enumerate() {
        let distance = canvas
            .drag_translation_handle(AXIS_HANDLE_IDS[index], center, axis, theme::AXIS_COLORS[index])
            .unwrap_or(0.0);
        transform.position += (axis * distance).as_vec3();
    }
}

fn show_rotate_gizmo(canvas: &mut ViewportCanvas, center: DVec3, transform: &mut ObjectTransform) {
    for (index, axis) in transform.compute_file_axes().into_iter().enumerate() {
        if let Some(angle) =
            canvas.drag_rotation_handle(AXIS_HANDLE_IDS[index], center, axis, theme::AXIS_COLORS[index])
        {
            transform.set_rotation(DQuat::from_axis_angle(axis, angle) * transform.to_quaternion());
        }
    }
}

/// Scales along the object's local axes, because its transform cannot represent shear.
fn show_scale_gizmo(canvas: &mut ViewportCanvas, center: DVec3, transform: &mut ObjectTransform) {
    if let Some(offset) = canvas.drag_center_handle("gizmo", center, theme::TEXT, px(CENTER_HANDLE_RADIUS)) {
        let pixels = (offset / canvas.get_world_pixel_size(center))
            .as_vec3()
            .dot(canvas.camera.orientation() * (Vec3::X + Vec3::Y));
        transform.scale *= (pixels / px(PIXELS_PER_SCALE_DOUBLING)).exp2();
    }
    for (index, axis) in transform.compute_file_axes().into_iter().enumerate() {
        let factor = canvas.drag_scale_handle(
            AXIS_HANDLE_IDS[index],
            center,
            transform.to_quaternion() * axis,
            theme::AXIS_COLORS[index],
        );
        transform.axis_scale[axis.abs().max_position()] *= factor.unwrap_or(1.0) as f32;
    }
}
