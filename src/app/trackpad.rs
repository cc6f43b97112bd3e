//! Records the trackpad input that Dear ImGui's winit backend would discard.

use winit::event::{MouseScrollDelta, WindowEvent};

use crate::ui::{PIXELS_PER_NOTCH, TrackpadState, theme::px};

/// Converts pixel scrolling in `event` to fractional wheel notches, because the backend would round it to whole ones.
pub fn process_trackpad_event(event: &mut WindowEvent, trackpad: &mut TrackpadState) {
    match event {
        WindowEvent::MouseWheel { delta, .. } => {
            trackpad.is_scrolling = matches!(delta, MouseScrollDelta::PixelDelta(_));
            if let MouseScrollDelta::PixelDelta(pixels) = *delta {
                let [x, y] = [pixels.x, pixels.y].map(|length| length as f32 / px(PIXELS_PER_NOTCH));
                *delta = MouseScrollDelta::LineDelta(x, y);
            }
        }
        // winit documents that `delta` may be NaN.
        WindowEvent::PinchGesture { delta, .. } if delta.is_finite() => trackpad.pinch_delta += *delta as f32,
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use winit::event::{DeviceId, TouchPhase};

    use super::*;

    #[test]
    fn converts_pixel_scrolling_and_accumulates_pinches() {
        let (device_id, phase, mut trackpad) = (DeviceId::dummy(), TouchPhase::Moved, TrackpadState::default());
        let create_scroll_event = |delta| WindowEvent::MouseWheel { device_id, delta, phase };
        let mut event = create_scroll_event(MouseScrollDelta::PixelDelta((10.0, -20.0).into()));
        process_trackpad_event(&mut event, &mut trackpad);
        assert!(trackpad.is_scrolling && event == create_scroll_event(MouseScrollDelta::LineDelta(0.25, -0.5)));
        process_trackpad_event(&mut event, &mut trackpad);
        assert!(!trackpad.is_scrolling);
        for delta in [0.25, f64::NAN, 0.5] {
            process_trackpad_event(&mut WindowEvent::PinchGesture { device_id, delta, phase }, &mut trackpad);
        }
        assert_eq!(trackpad.pinch_delta, 0.75);
    }
}
