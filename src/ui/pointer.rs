//! Distinguishes clicks from drags, and gives each to one consumer.

use glam::{DVec3, Vec2};
use imgui::{MouseButton, Ui};

use super::theme::px;

/// The maximum pointer movement during a click, in logical pixels.
const DRAG_THRESHOLD: f32 = 3.0;
/// Long, because presses are timestamped when they are handled, and a slow frame may follow the first.
const DOUBLE_CLICK_SECONDS: f64 = 0.8;

#[derive(Clone, Copy, PartialEq)]
pub enum HandleState {
    Idle,
    Hovered,
    Active,
}

#[derive(Default)]
pub struct PointerState {
    pub position: Vec2,
    /// The drag since the last frame, with any button. Zero until the movement exceeds [`DRAG_THRESHOLD`].
    pub drag_delta: Vec2,
    /// Wheel notches since the last frame. A tool that uses them resets this to zero.
    pub wheel_delta: Vec2,
    /// Whether the pointer is over the viewport and not captured by a handle.
    is_available: bool,
    /// Where the button was pressed. `None` once the movement exceeds [`DRAG_THRESHOLD`].
    press_position: Option<Vec2>,
    is_just_pressed: bool,
    /// The position and time of the latest press, unless it completed a double click.
    first_press: Option<(Vec2, f64)>,
    is_clicked: bool,
    active_handle: Option<ActiveHandle>,
}

struct ActiveHandle {
    id: String,
    /// The handle's world position at the start of the drag.
    anchor: Option<DVec3>,
    previous_sample: Option<DVec3>,
}

impl PointerState {
    /// The viewport must be Dear ImGui's last item.
    pub fn read_input(&mut self, ui: &Ui) {
        let previous_position = std::mem::replace(&mut self.position, ui.io().mouse_pos.into());
        self.wheel_delta = Vec2::new(ui.io().mouse_wheel_h, ui.io().mouse_wheel);
        self.is_just_pressed = ui.is_item_activated() && ui.is_mouse_down(MouseButton::Left);
        if ui.is_item_activated() {
            let is_double_click = self.first_press.is_some_and(|(position, time)| {
                position.distance(self.position) <= px(DRAG_THRESHOLD) && ui.time() - time <= DOUBLE_CLICK_SECONDS
            });
            (self.press_position, self.first_press) =
                (Some(self.position), (!is_double_click).then(|| (self.position, ui.time())));
        }
        self.drag_delta = match self.press_position {
            _ if !ui.is_item_active() || !ui.is_current_mouse_pos_valid() => Vec2::ZERO,
            Some(start) if start.distance(self.position) <= px(DRAG_THRESHOLD) => Vec2::ZERO,
            _ => self.position - self.press_position.take().unwrap_or(previous_position),
        };
        let is_released_without_drag = self.press_position.take_if(|_| !ui.is_item_active()).is_some();
        self.is_clicked =
            is_released_without_drag && ui.is_mouse_released(MouseButton::Left) && self.active_handle.is_none();
        self.active_handle.take_if(|_| !ui.is_mouse_down(MouseButton::Left));
        let is_dragging = ui.is_item_active() && self.press_position.is_none();
        self.is_available = ui.is_item_hovered() && !is_dragging && self.active_handle.is_none();
    }

    /// Returns `None` if the pointer is outside the viewport, dragging, or over a handle.
    pub fn get_hover_position(&self) -> Option<Vec2> {
        self.is_available.then_some(self.position)
    }

    /// Consumes the left click of this frame, if there is one, and returns its position.
    pub fn take_click(&mut self) -> Option<Vec2> {
        std::mem::take(&mut self.is_clicked).then_some(self.position)
    }

    /// Whether the latest click completed a double click.
    pub fn is_double_click(&self) -> bool {
        self.first_press.is_none()
    }

    /// A press while `is_hit` activates the handle `id` until the button is released, and blocks camera drags.
    pub fn interact_with_handle(&mut self, id: &str, is_hit: bool) -> HandleState {
        if self.active_handle.as_ref().is_some_and(|handle| handle.id == id) {
            return HandleState::Active;
        }
        if !(is_hit && self.is_available) {
            return HandleState::Idle;
        }
        self.is_available = false;
        if !self.is_just_pressed {
            return HandleState::Hovered;
        }
        self.active_handle = Some(ActiveHandle { id: id.to_owned(), anchor: None, previous_sample: None });
        HandleState::Active
    }

    pub fn has_active_handle(&self) -> bool {
        self.active_handle.is_some()
    }

    /// Returns the previous and current values of `sample` for the active handle, which is at `origin`. `sample`
    /// receives the handle's position at the start of the drag, so that moving the handle does not feed back into the
    /// result.
    pub fn track_drag(&mut self, origin: DVec3, sample: impl FnOnce(DVec3) -> Option<DVec3>) -> Option<[DVec3; 2]> {
        let handle =
            self.active_handle.as_mut().filter(|handle| handle.anchor.is_none() || self.drag_delta != Vec2::ZERO)?;
        let current = sample(*handle.anchor.get_or_insert(origin)).filter(|value| value.is_finite())?;
        Some([handle.previous_sample.replace(current)?, current])
    }
}
