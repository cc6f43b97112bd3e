//! Maps mouse, trackpad and fly-key input to camera motions.

use glam::{Vec2, Vec3};
use imgui::{Key, MouseButton, Ui};

use super::{pointer::PointerState, theme::px};
use crate::{
    editor::CameraMotion,
    settings::{NavigationPreset, NavigationSettings, ScrollDevice},
};

/// The trackpad scroll distance that equals one wheel notch, in logical pixels.
pub const PIXELS_PER_NOTCH: f32 = 40.0;
/// The dolly amount for a drag over the full viewport height.
const NOTCHES_PER_HEIGHT: f32 = 20.0;
/// The positive and negative keys for the right, up and forward axes.
const FLIGHT_KEYS: [(Key, Key); 3] = [(Key::D, Key::A), (Key::E, Key::Q), (Key::W, Key::S)];
const FAST_FLIGHT_MULTIPLIER: f32 = 4.0;
/// Limits how far the camera moves after one slow frame.
const MAX_TIME_STEP_SECONDS: f32 = 0.25;

/// Trackpad input that Dear ImGui does not receive.
#[derive(Default)]
pub struct TrackpadState {
    /// Whether the system reported the latest scroll event as coming from a trackpad.
    pub is_scrolling: bool,
    /// The relative change in pinch distance since the last frame.
    pub pinch_delta: f32,
}

pub struct CameraController {
    pub trackpad: TrackpadState,
    /// Whether the right button is held. Letter keys then move the camera instead of running commands.
    pub is_mouse_look_active: bool,
    pub is_flying: bool,
    /// In world units per second.
    pub flight_speed: f32,
    /// The left or middle button, if it was pressed on the viewport and is still held.
    drag_button: Option<MouseButton>,
    is_hovered: bool,
}

impl Default for CameraController {
    fn default() -> Self {
        let trackpad = TrackpadState::default();
        Self {
            trackpad,
            is_mouse_look_active: false,
            is_flying: false,
            flight_speed: 1.5,
            drag_button: None,
            is_hovered: false,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct KeyModifiers {
    shift: bool,
    ctrl: bool,
}

impl CameraController {
    /// The viewport must be Dear ImGui's last item.
    pub fn read_input(&mut self, ui: &Ui) {
        let is_held = |button| ui.is_item_active() && ui.is_mouse_down(button);
        self.drag_button = [MouseButton::Middle, MouseButton::Left].into_iter().find(|&button| is_held(button));
        (self.is_mouse_look_active, self.is_flying) = (is_held(MouseButton::Right), false);
        self.is_hovered = ui.is_item_hovered();
    }

    /// Converts the pointer input that no tool has consumed.
    pub fn collect_motions(
        &mut self,
        ui: &Ui,
        pointer: &PointerState,
        viewport_height: f32,
        settings: &NavigationSettings,
    ) -> Vec<CameraMotion> {
        let drag = Some(pointer.drag_delta / viewport_height)
            .filter(|&drag| drag != Vec2::ZERO && !pointer.has_active_handle());
        let pinch = std::mem::take(&mut self.trackpad.pinch_delta);
        if self.is_mouse_look_active {
            return drag.map(CameraMotion::Look).into_iter().chain(self.update_flight(ui)).collect();
        }
        let modifiers = KeyModifiers { shift: ui.io().key_shift, ctrl: ui.io().key_ctrl };
        let is_trackpad = match settings.scrolling {
            ScrollDevice::Automatic => self.trackpad.is_scrolling,
            choice => choice == ScrollDevice::Trackpad,
        };
        let motions = [
            self.drag_button.zip(drag).map(|(button, drag)| get_drag_motion(settings.preset, button, modifiers, drag)),
            (self.is_hovered && pointer.wheel_delta != Vec2::ZERO)
                .then(|| get_scroll_motion(is_trackpad, modifiers, pointer.wheel_delta, viewport_height)),
            (self.is_hovered && pinch != 0.0).then(|| CameraMotion::from_zoom_factor(pinch.exp())),
        ];
        motions.into_iter().flatten().collect()
    }

    fn update_flight(&mut self, ui: &Ui) -> Option<CameraMotion> {
        let io = ui.io();
        self.flight_speed = (self.flight_speed * 1.25f32.powf(io.mouse_wheel)).clamp(0.01, 100.0);
        let get_key_value = |key| f32::from(ui.is_key_down(key));
        let direction = Vec3::from(
            FLIGHT_KEYS.map(|(positive_key, negative_key)| get_key_value(positive_key) - get_key_value(negative_key)),
        )
        .try_normalize()?;
        self.is_flying = true;
        let speed = self.flight_speed * if io.key_shift { FAST_FLIGHT_MULTIPLIER } else { 1.0 };
        Some(CameraMotion::Fly(direction * speed * io.delta_time.min(MAX_TIME_STEP_SECONDS)))
    }
}

fn get_drag_motion(preset: NavigationPreset, button: MouseButton, modifiers: KeyModifiers, drag: Vec2) -> CameraMotion {
    match (preset, button) {
        _ if modifiers.ctrl => CameraMotion::Dolly(-drag.y * NOTCHES_PER_HEIGHT),
        _ if modifiers.shift => CameraMotion::Pan(drag),
        (NavigationPreset::Default, MouseButton::Middle) => CameraMotion::Pan(drag),
        _ => CameraMotion::Orbit(drag),
    }
}

/// Windows reports a pinch as scrolling with Ctrl held.
fn get_scroll_motion(is_trackpad: bool, modifiers: KeyModifiers, notches: Vec2, viewport_height: f32) -> CameraMotion {
    let drag = notches * px(PIXELS_PER_NOTCH) / viewport_height;
    match modifiers {
        _ if !is_trackpad || modifiers.ctrl => CameraMotion::Dolly(notches.y),
        KeyModifiers { shift: true, .. } => CameraMotion::Pan(drag),
        _ => CameraMotion::Orbit(drag),
    }
}

/// Returns (action, gesture) pairs for the shortcuts dialog.
pub fn list_gestures(settings: &NavigationSettings) -> Vec<(&'static str, &'static str)> {
    let drags = match settings.preset {
        NavigationPreset::Default => [("Orbit", "Left drag"), ("Pan", "Middle drag"), ("Pan", "Shift+Left drag")],
        NavigationPreset::Blender => [("Orbit", "Middle drag"), ("Pan", "Shift+Middle drag"), ("Orbit", "Left drag")],
    };
    let scrolls: &[_] = match settings.scrolling {
        ScrollDevice::Trackpad => {
            &[("Orbit", "Two fingers"), ("Pan", "Shift+Two fingers"), ("Dolly", "Ctrl+Two fingers")]
        }
        _ => &[("Dolly", "Wheel")],
    };
    let common = [
        ("Dolly", "Ctrl+Drag"),
        ("Select", "Click"),
        ("Set focus point", "Double-click"),
        ("Look around", "Right drag"),
        ("Fly (during right drag)", "W A S D"),
        ("Fly down, up", "Q E"),
        ("Fly faster", "Shift"),
        ("Fly speed", "Wheel"),
    ];
    [&drags[..], scrolls, &common].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: KeyModifiers = KeyModifiers { shift: false, ctrl: false };
    const SHIFT: KeyModifiers = KeyModifiers { shift: true, ..NONE };
    const CTRL: KeyModifiers = KeyModifiers { ctrl: true, ..NONE };

    #[test]
    fn maps_drag_buttons_to_motions_by_preset() {
        use NavigationPreset::*;
        let up = Vec2::NEG_Y;
        assert!(matches!(get_drag_motion(Default, MouseButton::Middle, NONE, up), CameraMotion::Pan(_)));
        assert!(matches!(get_drag_motion(Blender, MouseButton::Middle, NONE, up), CameraMotion::Orbit(_)));
        assert!(matches!(get_drag_motion(Blender, MouseButton::Middle, SHIFT, up), CameraMotion::Pan(_)));
        assert!(matches!(get_drag_motion(Blender, MouseButton::Middle, CTRL, up), CameraMotion::Dolly(1.0..)));
        for preset in [Default, Blender] {
            assert!(matches!(get_drag_motion(preset, MouseButton::Left, NONE, up), CameraMotion::Orbit(_)));
        }
    }

    #[test]
    fn maps_trackpad_and_wheel_scrolling_to_motions() {
        let notches = Vec2::new(5.0, 10.0);
        assert!(matches!(get_scroll_motion(false, NONE, notches, 400.0), CameraMotion::Dolly(10.0)));
        assert!(matches!(get_scroll_motion(true, CTRL, notches, 400.0), CameraMotion::Dolly(10.0)));
        assert!(
            matches!(get_scroll_motion(true, NONE, notches, 400.0), CameraMotion::Orbit(drag) if drag == Vec2::new(0.5, 1.0))
        );
        assert!(
            matches!(get_scroll_motion(true, SHIFT, notches, 400.0), CameraMotion::Pan(drag) if drag == Vec2::new(0.5, 1.0))
        );
    }
}
