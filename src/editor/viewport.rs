//! The camera and the animation clock. Neither is subject to undo.

use glam::Vec3;

use super::{
    document::{Document, SceneObject, SelectionTarget},
    playback::PlaybackState,
};
use crate::scene::{FramingTarget, OrbitCamera};

pub struct ViewportState {
    pub camera: OrbitCamera,
    /// The width of the viewport divided by its height.
    pub aspect_ratio: f32,
    pub playback: PlaybackState,
    pub(super) is_turntable_enabled: bool,
}

impl Default for ViewportState {
    fn default() -> Self {
        Self {
            camera: OrbitCamera::default(),
            aspect_ratio: 1.0,
            playback: PlaybackState::default(),
            is_turntable_enabled: false,
        }
    }
}

impl ViewportState {
    /// Returns whether [`Self::advance_time`] changes the image.
    pub fn is_animating(&self) -> bool {
        self.is_turntable_enabled || self.playback.is_playing
    }

    /// Advances the turntable and the timeline by `seconds`, and poses the objects of `document`.
    pub fn advance_time(&mut self, document: &mut Document, seconds: f32) {
        if self.is_turntable_enabled {
            self.camera.azimuth -= document.settings().turntable.speed.to_radians() * seconds;
        }
        self.playback.advance_time(seconds, document.get_clip_duration());
        document.set_pose_time(self.playback.time);
    }

    /// Fits the camera to all visible objects, throughout their active clips.
    pub fn frame_scene(&mut self, document: &Document) {
        let targets: Vec<_> = document.iter_visible_objects().map(SceneObject::get_framing_target).collect();
        self.camera.frame_targets(&targets, self.aspect_ratio);
    }

    /// Does nothing if no mesh of `target` is visible.
    pub fn frame_target(&mut self, document: &Document, target: SelectionTarget) {
        let Some(object) = document.find_object(target.object).filter(|object| object.is_visible()) else { return };
        let instance = object.create_subtree_instance(target.node);
        if !instance.compute_visible_bounds().is_empty() {
            self.camera.frame_targets(&[FramingTarget::Object(&instance)], self.aspect_ratio);
        }
    }

    /// Centers the view on the world-space `point`, and preserves its apparent size and the view direction.
    pub fn set_focus(&mut self, point: Vec3) {
        if !self.camera.orthographic {
            self.camera.distance = (-self.camera.view_from_world().transform_point3(point).z).max(1e-3);
        }
        self.camera.focus = point;
    }

    pub(super) fn reset_camera(&mut self, document: &Document) {
        self.camera = OrbitCamera::default();
        self.frame_scene(document);
    }

    /// Also pauses playback.
    pub(super) fn reset_for_scene(&mut self, camera: OrbitCamera, time: Option<f32>) {
        self.camera = camera;
        self.playback = PlaybackState { time, is_playing: false, ..self.playback };
    }
}
