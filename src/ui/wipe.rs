//! The split comparison: the right side's image, the divider handle and the labels of both sides.

use glam::Vec2;
use imgui::{MouseCursor, Ui};
use lucide_icons::Icon;

use super::{
    UiContext,
    canvas::ViewportCanvas,
    paint::{Rect, draw_viewport_image, measure_text_width},
    pointer::HandleState,
    theme::{self, px, px2},
};
use crate::{
    editor::DocumentEdit,
    settings::{SettingDescriptor, SettingValue},
};

const HANDLE_RADIUS: f32 = 13.0;
/// The maximum distance from the pointer to the divider that starts a drag, in logical pixels.
const HIT_DISTANCE: f32 = 6.0;

/// Draws over the left side's image, which fills `rect`.
pub fn draw_wipe_image(ui: &Ui, context: &UiContext, rect: Rect) {
    let Some(right) = context.viewport.wipe_image else { return };
    let mut right_rect = rect;
    right_rect.cut_left(get_divider_x(context, rect) - rect.min.x);
    if let Some(texture) = right.texture {
        draw_viewport_image(ui, rect, right_rect, texture);
    } else {
        right_rect.draw_filled(ui, theme::BAR_BACKGROUND, 0.0);
        right_rect.shrink_by(px2(24.0, 0.0)).draw_aligned_text(
            ui,
            theme::TEXT_MUTED,
            "Cannot render this side: see the Console",
            0.5,
        );
    }
    Rect::new([right_rect.min.x - px(1.0), rect.min.y], [px(2.0), rect.size().y]).draw_filled(ui, theme::WHITE, 0.0);
}

fn get_divider_x(context: &UiContext, rect: Rect) -> f32 {
    (rect.min.x + context.settings().wipe.position * rect.size().x).round()
}

pub fn show_wipe_handle(canvas: &mut ViewportCanvas, context: &mut UiContext) {
    let (ui, rect, settings) = (canvas.ui, canvas.rect, context.settings());
    if !settings.wipe.enabled {
        return;
    }
    let handle = Vec2::new(get_divider_x(context, rect), rect.center().y);
    let pointer_offset = canvas.pointer.position - handle;
    let state = canvas.pointer.interact_with_handle(
        "wipe",
        pointer_offset.x.abs() <= px(HIT_DISTANCE) || pointer_offset.length() <= px(HANDLE_RADIUS),
    );

    canvas.draw_dot(
        handle,
        if state == HandleState::Idle { theme::WHITE } else { theme::ACCENT_TEXT },
        px(HANDLE_RADIUS),
    );
    Rect::new(handle, Vec2::ZERO).align_size(px2(20.0, 20.0), [0.5; 2]).draw_icon(
        ui,
        theme::BAR_BACKGROUND,
        Icon::ChevronsLeftRight,
    );
    for (name, side) in settings.wipe_labels().into_iter().zip([-1.0, 1.0]) {
        let size = Vec2::new(measure_text_width(ui, name) + px(16.0), px(22.0));
        let label_anchor = Vec2::new(handle.x + side * px(8.0), rect.max.y - px(12.0));
        let label = Rect::new(label_anchor, Vec2::ZERO).align_size(size, [0.5 - 0.5 * side, 1.0]);
        if label.min.x >= rect.min.x && label.max.x <= rect.max.x {
            label.draw_filled(ui, theme::with_alpha(theme::PANEL, 0.85), px(6.0));
            label.draw_aligned_text(ui, theme::TEXT, name, 0.5);
        }
    }

    if state != HandleState::Idle {
        ui.set_mouse_cursor(Some(MouseCursor::ResizeEW));
    }
    if state == HandleState::Active && canvas.pointer.drag_delta != Vec2::ZERO {
        let position = (canvas.pointer.position.x - rect.min.x) / rect.size().x;
        context.editor.document.apply_edit(DocumentEdit::Setting(
            SettingDescriptor::from_known_key("wipe.position"),
            SettingValue::Number(position),
        ));
    }
}
