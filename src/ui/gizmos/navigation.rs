//! The navigation gizmo. It shows the selected object's file axes, and a click aligns the view with one.

use glam::{Vec2, Vec3};

use crate::{
    editor::{Editor, EditorCommand, execute_command, keymap},
    ui::{
        canvas::ViewportCanvas,
        paint::Rect,
        theme::{self, px, px2},
        widgets,
    },
};

const AXIS_LENGTH: f32 = 24.0;
const TIP_RADIUS: f32 = 8.0;
/// For each world axis, the views from its positive and negative ends.
const VIEW_COMMANDS: [[EditorCommand; 2]; 3] = [
    [EditorCommand::ViewRight, EditorCommand::ViewLeft],
    [EditorCommand::ViewTop, EditorCommand::ViewBottom],
    [EditorCommand::ViewFront, EditorCommand::ViewBack],
];

/// Takes only clicks, so a drag that starts on the gizmo orbits the camera.
pub fn show_navigation_gizmo(canvas: &mut ViewportCanvas, editor: &mut Editor) {
    let radius = px(AXIS_LENGTH + TIP_RADIUS + 3.0);
    if canvas.rect.size().min_element() < 5.0 * radius {
        return;
    }
    let center = canvas.rect.shrink_by(px2(10.0, 10.0)).align_size([2.0 * radius; 2], [0.0, 1.0]).center();
    let view_from_world = canvas.camera.orientation().inverse();
    let axes = editor
        .document
        .active_object()
        .map_or(Vec3::AXES, |object| object.overrides().transform.compute_file_axes().map(|axis| axis.as_vec3()));
    let tip = |axis: usize, side: usize| (axis, side, view_from_world * axes[axis] * [1.0, -1.0][side]);
    let mut tips: Vec<_> = (0..6).map(|index| tip(index / 2, index % 2)).collect();
    tips.sort_by(|a, b| a.2.z.total_cmp(&b.2.z));
    let project_tip = |direction: Vec3| center + Vec2::new(direction.x, -direction.y) * px(AXIS_LENGTH);

    let hover_position =
        canvas.pointer.get_hover_position().filter(|hover_position| hover_position.distance(center) <= radius);
    let hovered = hover_position.and_then(|hover_position| {
        tips.iter().rfind(|tip| project_tip(tip.2).distance(hover_position) <= px(TIP_RADIUS + 2.0))
    });
    if hover_position.is_some() {
        let background = theme::with_alpha(theme::WHITE, 0.1);
        canvas.draw_clipped(|list| list.add_circle(center.to_array(), radius, background).filled(true).build());
    }
    for tip @ &(axis, side, direction) in &tips {
        let (color, tip_position) = (theme::AXIS_COLORS[axis], project_tip(direction).to_array());
        let alpha = if side == 0 {
            1.0
        } else if hover_position.is_some() {
            0.6
        } else {
            0.3
        };
        let tip_color = if hovered == Some(tip) { theme::WHITE } else { theme::with_alpha(color, alpha) };
        canvas.draw_clipped(|list| {
            if side == 0 {
                list.add_line(center.to_array(), tip_position, color).thickness(px(2.0)).build();
            }
            list.add_circle(tip_position, px(if side == 0 { TIP_RADIUS } else { TIP_RADIUS - 3.0 }), tip_color)
                .filled(true)
                .build();
        });
        if side == 0 {
            let label = Rect::new(project_tip(direction) - px(TIP_RADIUS), [2.0 * px(TIP_RADIUS); 2]);
            label.draw_aligned_text(canvas.ui, theme::BAR_BACKGROUND, ["X", "Y", "Z"][axis], 0.5);
        }
    }
    let is_clicked = hover_position.is_some() && canvas.pointer.take_click().is_some();
    if let Some(&(axis, side, direction)) = hovered {
        // A tip that points at the camera occludes the opposite tip, so clicking it selects the opposite view.
        let command = get_view_command(axes[axis] * [1.0, -1.0][side ^ usize::from(direction.z > 0.9999)]);
        widgets::show_tooltip(
            canvas.ui,
            &keymap::format_tooltip(command.into(), editor.document.settings().keys.preset),
        );
        if is_clicked {
            execute_command(editor, command);
        }
    }
}

/// Returns the standard view whose camera lies along `direction`, a signed world axis.
fn get_view_command(direction: Vec3) -> EditorCommand {
    VIEW_COMMANDS[direction.abs().max_position()][usize::from(direction.element_sum() < 0.0)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{editor::ObjectTransform, math::SignedAxis};

    #[test]
    fn maps_z_up_axes_to_right_back_and_top_views() {
        let commands = ObjectTransform::from_up_axis(SignedAxis::PositiveZ)
            .compute_file_axes()
            .map(|axis| get_view_command(axis.as_vec3()));
        assert_eq!(commands, [EditorCommand::ViewRight, EditorCommand::ViewBack, EditorCommand::ViewTop]);
    }
}
