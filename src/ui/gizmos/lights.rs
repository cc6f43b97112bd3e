//! Handles for the viewer's lights. A light is usually far outside the viewport, so its handle is on an arcball around
//! the model, in the direction of the light.

use glam::{Vec2, Vec3};
use lucide_icons::Icon;

use crate::{
    editor::{Document, DocumentEdit},
    math::BoundingBox,
    settings::{LightSettings, SettingDescriptor, SettingValue, ViewerLightKind},
    ui::{
        canvas::ViewportCanvas,
        paint::Rect,
        pointer::HandleState,
        theme::{self, px},
        widgets,
    },
};

/// The arcball's radius, as a fraction of the viewport's shorter side.
const ARCBALL_RADIUS_FRACTION: f32 = 0.38;
const HANDLE_RADIUS: f32 = 13.0;
/// The factor that one wheel notch applies to the light's distance.
const DISTANCE_SCALE_PER_NOTCH: f32 = 0.9;

#[derive(Default)]
pub struct LightGizmo {
    /// At the start of the drag: the offset from the pointer to the handle, and whether the handle was behind the
    /// model.
    drag_start: Option<(Vec2, bool)>,
}

impl LightGizmo {
    pub fn show_handles(&mut self, canvas: &mut ViewportCanvas, document: &mut Document) {
        self.drag_start.take_if(|_| !canvas.pointer.has_active_handle());
        let bounds: BoundingBox =
            document.iter_visible_objects().map(|object| object.instance().world_bounds()).collect();
        let center = canvas.project_point(bounds.center()).filter(|&position| canvas.rect.contains(position));
        let arcball =
            (center.unwrap_or(canvas.rect.center()), ARCBALL_RADIUS_FRACTION * canvas.rect.size().min_element());
        let circle_color = theme::with_alpha(theme::WHITE, 0.25);
        canvas.draw_clipped(|list| {
            list.add_circle(arcball.0.to_array(), arcball.1, circle_color).num_segments(96).build()
        });

        let settings = document.settings().clone();
        for (key, label, light) in [
            ("light.position", "Light", &settings.light),
            ("fill_light.position", "Fill light", &settings.fill_light),
            ("rim_light.position", "Rim light", &settings.rim_light),
        ] {
            let target =
                if light.kind == ViewerLightKind::Directional { Vec3::ZERO } else { bounds.center().as_vec3() };
            if light.enabled
                && let Some(offset) = self.drag_light_handle(canvas, arcball, label, light, light.position - target)
            {
                document.apply_edit(DocumentEdit::Setting(
                    SettingDescriptor::from_known_key(key),
                    SettingValue::Vector(target + offset),
                ));
            }
        }
    }

    /// `offset` is the vector from the model to the light. Returns the new offset if the light was moved.
    fn drag_light_handle(
        &mut self,
        canvas: &mut ViewportCanvas,
        (center, radius): (Vec2, f32),
        label: &str,
        light: &LightSettings,
        offset: Vec3,
    ) -> Option<Vec3> {
        let (orientation, scale) = (canvas.camera.orientation(), Vec2::new(radius, -radius));
        let direction = orientation.inverse() * offset.normalize_or(Vec3::Y);
        let (position, is_behind) = (center + direction.truncate() * scale, direction.z < 0.0);
        let state =
            canvas.pointer.interact_with_handle(label, canvas.pointer.position.distance(position) <= px(HANDLE_RADIUS));
        let color = light.color.to_encoded().extend(1.0).to_array();
        let (background, icon_color) = if is_behind { (theme::PANEL, color) } else { (color, theme::PANEL) };
        canvas.draw_polyline(&[center.lerp(position, 0.6), position], theme::with_alpha(color, 0.6), px(1.0));
        canvas.draw_dot(
            position,
            background,
            px(if state == HandleState::Idle { HANDLE_RADIUS } else { HANDLE_RADIUS + 2.0 }),
        );
        Rect::new(position - px(HANDLE_RADIUS), [2.0 * px(HANDLE_RADIUS); 2]).draw_icon(
            canvas.ui,
            icon_color,
            Icon::Sun,
        );
        match state {
            HandleState::Idle => None,
            HandleState::Hovered => {
                let help = "Drag to move the light, past the circle to move it behind the model. Scroll to change its distance";
                widgets::show_tooltip(
                    canvas.ui,
                    &format!("{label}, {:.1} units from the model\n{help}", offset.length()),
                );
                let notches = std::mem::take(&mut canvas.pointer.wheel_delta).y;
                (notches != 0.0).then(|| offset * DISTANCE_SCALE_PER_NOTCH.powf(notches))
            }
            HandleState::Active => {
                let (pointer_offset, was_behind) =
                    *self.drag_start.get_or_insert((position - canvas.pointer.position, is_behind));
                let direction =
                    project_onto_arcball((canvas.pointer.position + pointer_offset - center) / scale, was_behind);
                (canvas.pointer.drag_delta != Vec2::ZERO).then(|| orientation * direction * offset.length().max(0.1))
            }
        }
    }
}

/// Maps `point` in the unit disc to a unit direction. Outside the disc, it continues onto the opposite hemisphere.
fn project_onto_arcball(point: Vec2, is_behind: bool) -> Vec3 {
    let is_outside = point.length() > 1.0;
    // The outside moves 3 times as fast, because the viewport ends not far beyond the disc.
    let radius = if is_outside { (1.0 - 3.0 * (point.length() - 1.0)).max(0.0) } else { point.length() };
    let depth = (1.0 - radius * radius).sqrt();
    (point.normalize_or_zero() * radius).extend(if is_behind == is_outside { depth } else { -depth })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wraps_arcball_projection_to_opposite_hemisphere() {
        assert!(project_onto_arcball(Vec2::X * 0.6, false).abs_diff_eq(Vec3::new(0.6, 0.0, 0.8), 1e-6));
        assert!(project_onto_arcball(Vec2::X * 0.6, true).abs_diff_eq(Vec3::new(0.6, 0.0, -0.8), 1e-6));
        assert_eq!(
            [false, true].map(|is_behind| project_onto_arcball(Vec2::Y * 2.0, is_behind)),
            [Vec3::NEG_Z, Vec3::Z]
        );
    }
}
