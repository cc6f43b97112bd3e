//! The camera motions that mouse, trackpad and keyboard input map to.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec2, Vec3};

use crate::scene::OrbitCamera;

/// In radians per viewport height.
const ORBIT_RATE: f32 = 4.0;
const LOOK_RATE: f32 = 1.6;
/// The factor by which one wheel notch scales the distance to the focus.
const DOLLY_FACTOR: f32 = 0.87;

/// Drag vectors are in viewport heights, with X to the right and Y down.
#[derive(Clone, Copy, Debug)]
pub enum CameraMotion {
    Orbit(Vec2),
    Pan(Vec2),
    /// In wheel notches, toward the focus.
    Dolly(f32),
    /// Rotates about the eye.
    Look(Vec2),
    /// In world units: along the camera's right, the world's up, and the view direction.
    Fly(Vec3),
}

impl CameraMotion {
    /// Multiplies the apparent size at the focus by `factor`.
    pub fn from_zoom_factor(factor: f32) -> Self {
        Self::Dolly(-factor.log(DOLLY_FACTOR))
    }

    pub fn apply_to(self, camera: &mut OrbitCamera) {
        let orientation = camera.orientation();
        match self {
            Self::Orbit(drag) => rotate_camera(camera, drag * ORBIT_RATE),
            Self::Pan(drag) => camera.focus += orientation * Vec3::new(-drag.x, drag.y, 0.0) * camera.height_at_focus(),
            Self::Dolly(notches) => camera.distance = (camera.distance * DOLLY_FACTOR.powf(notches)).clamp(1e-3, 1e4),
            Self::Look(drag) => {
                let eye = camera.eye();
                rotate_camera(camera, drag * LOOK_RATE);
                camera.focus += eye - camera.eye();
            }
            Self::Fly(step) => camera.focus += orientation * Vec3::new(step.x, 0.0, -step.z) + Vec3::Y * step.y,
        }
    }
}

fn rotate_camera(camera: &mut OrbitCamera, angles: Vec2) {
    camera.azimuth -= angles.x;
    camera.elevation = (camera.elevation + angles.y).clamp(-FRAC_PI_2, FRAC_PI_2);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn move_default_camera(motion: CameraMotion) -> OrbitCamera {
        let mut camera = OrbitCamera::default();
        motion.apply_to(&mut camera);
        camera
    }

    #[test]
    fn orbit_preserves_focus_and_look_preserves_eye() {
        let (initial, drag) = (OrbitCamera::default(), Vec2::new(0.2, -0.1));
        let [after_orbit, after_look] = [CameraMotion::Orbit(drag), CameraMotion::Look(drag)].map(move_default_camera);
        assert!(after_orbit.focus == initial.focus && after_orbit.eye() != initial.eye());
        assert!(after_look.eye().abs_diff_eq(initial.eye(), 1e-5) && after_look.focus != initial.focus);
    }

    #[test]
    fn pan_moves_focus_point_by_drag_distance() {
        let camera = move_default_camera(CameraMotion::Pan(Vec2::new(0.25, 0.5)));
        let offset = camera.view_from_world().transform_point3(Vec3::ZERO).truncate() / camera.height_at_focus();
        assert!(offset.abs_diff_eq(Vec2::new(0.25, -0.5), 1e-5));
    }

    #[test]
    fn flying_forward_by_focus_distance_reaches_focus() {
        let camera = move_default_camera(CameraMotion::Fly(Vec3::Z * OrbitCamera::default().distance));
        assert!(camera.eye().abs_diff_eq(Vec3::ZERO, 1e-5));
    }
}
