//! The poses and the camera of each frame of a turntable or an animation.

use std::{f32::consts::TAU, sync::Arc};

use anyhow::{Result, ensure};

use crate::{
    math::BoundingBox,
    scene::{AnimationClip, FramingTarget, OrbitCamera, Pose, SceneInstance},
    settings::{MAX_FRAME_COUNT, MovieMotion, Settings},
    util::task::ProgressReporter,
};

/// A seamless loop: the frame after the last would equal the first, and is omitted.
pub struct MovieTimeline {
    pub frame_count: u32,
    camera: OrbitCamera,
    /// Each with the index of the clip that it plays, if it moves.
    instances: Vec<(SceneInstance, Option<usize>)>,
    /// Over the whole movie, in radians.
    orbit_angle: f32,
    /// Of the longest clip, in seconds. A shorter clip holds its last pose until then.
    clip_duration: f32,
    clip_repeat_count: u32,
}

impl MovieTimeline {
    /// Each of `instances` has the index of its selected clip, if any.
    pub fn new(
        mut instances: Vec<(SceneInstance, Option<usize>)>,
        camera: OrbitCamera,
        settings: &Settings,
    ) -> Result<Self> {
        let movie = &settings.movie;
        for instance in &mut instances {
            if movie.motion == MovieMotion::Turntable || !get_clip(instance).is_some_and(|clip| clip.duration > 0.0) {
                instance.1 = None;
            }
        }
        let clip_duration = instances.iter().filter_map(get_clip).map(|clip| clip.duration).fold(0.0, f32::max);
        let is_animated = clip_duration > 0.0;
        ensure!(is_animated || movie.motion != MovieMotion::Clip, "the scene has no animation clip to play");
        let has_orbit = !is_animated || movie.motion == MovieMotion::Both;
        // The orbit lasts a whole number of clips, so that both loop at the same frame.
        let repeat_count =
            if is_animated && has_orbit { (movie.turn_seconds / clip_duration).round().max(1.0) } else { 1.0 };
        let duration = if is_animated { repeat_count * clip_duration } else { movie.turn_seconds };
        let frame_count = match movie.frames {
            0 => (duration * movie.frame_rate as f32).round().max(1.0) as u32,
            requested_count => requested_count,
        };
        ensure!(
            frame_count <= MAX_FRAME_COUNT,
            "a movie of {duration} seconds has {frame_count} frames, which exceeds the limit of {MAX_FRAME_COUNT}"
        );
        let orbit_angle = if has_orbit { -TAU.copysign(settings.turntable.speed) } else { 0.0 };
        Ok(Self { frame_count, camera, instances, orbit_angle, clip_duration, clip_repeat_count: repeat_count as u32 })
    }

    /// Has one frame, which shows `instances` as they are posed.
    pub fn from_still(instances: Vec<SceneInstance>, camera: OrbitCamera) -> Self {
        let instances = instances.into_iter().map(|instance| (instance, None)).collect();
        Self { frame_count: 1, camera, instances, orbit_angle: 0.0, clip_duration: 0.0, clip_repeat_count: 1 }
    }

    pub fn evaluate_frame(&self, frame_index: u32) -> (Vec<SceneInstance>, OrbitCamera) {
        let to_phase = |step_count: u64| (step_count % u64::from(self.frame_count)) as f32 / self.frame_count as f32;
        let time = self.clip_duration * to_phase(u64::from(frame_index) * u64::from(self.clip_repeat_count));
        let pose_instance = |entry: &(SceneInstance, _)| {
            let mut instance = entry.0.clone();
            if let Some(clip) = get_clip(entry) {
                instance.pose = Arc::new(Pose::from_clip(&instance.scene, clip, time));
            }
            instance
        };
        let azimuth = self.camera.azimuth + self.orbit_angle * to_phase(frame_index.into());
        (self.instances.iter().map(pose_instance).collect(), OrbitCamera { azimuth, ..self.camera })
    }

    /// Aims the camera at the centre of the bounds of all frames. Fails only if `progress` is cancelled.
    pub fn center_camera(&mut self, progress: &ProgressReporter) -> Result<()> {
        let mut bounds = BoundingBox::EMPTY;
        self.visit_poses(progress, |instances| {
            bounds = instances.iter().map(SceneInstance::world_bounds).fold(bounds, BoundingBox::union);
        })?;
        self.camera.focus = bounds.center().as_vec3();
        Ok(())
    }

    /// Sets the distance at which no frame is cropped. Fails only if `progress` is cancelled.
    pub fn fit_camera_distance(&mut self, aspect_ratio: f32, progress: &ProgressReporter) -> Result<()> {
        let mut distance = 0f32;
        self.visit_poses(progress, |instances| {
            let targets: Vec<_> = instances.iter().map(FramingTarget::Object).collect();
            distance =
                distance.max(self.camera.compute_framing_distance(&targets, aspect_ratio, self.orbit_angle != 0.0));
        })?;
        self.camera.distance = distance;
        Ok(())
    }

    fn visit_poses(&self, progress: &ProgressReporter, mut visit: impl FnMut(&[SceneInstance])) -> Result<()> {
        let pose_count = if self.clip_duration > 0.0 { self.frame_count } else { 1 };
        (0..pose_count).try_for_each(|index| progress.check_cancelled().map(|()| visit(&self.evaluate_frame(index).0)))
    }
}

fn get_clip((instance, clip_index): &(SceneInstance, Option<usize>)) -> Option<&AnimationClip> {
    instance.scene.clips.get((*clip_index)?)
}

#[cfg(test)]
mod tests {
    use glam::{DVec3, Vec2, Vec3};

    use super::*;
    use crate::scene::{
        AnimatedProperty, AnimationTrack, Id, KeyframeInterpolation, Mesh, Node, NodeMesh, Scene, Topology,
    };

    /// Has two points on the X axis that rise by 3 units in a clip of 2 seconds.
    fn create_timeline(assignments: &[(&str, &str)]) -> MovieTimeline {
        let mut scene = Scene::default();
        let node = scene.nodes.push(Node::default());
        let mesh = scene.meshes.push(Mesh::new(Topology::Points, vec![Vec3::NEG_X, Vec3::X], Vec::new(), Id::new(0)));
        scene.instances.push(NodeMesh::without_skin(node, mesh));
        let (times, values) = (vec![0.0, 2.0], vec![0.0, 0.0, 0.0, 0.0, 3.0, 0.0]);
        let track = AnimationTrack {
            node,
            property: AnimatedProperty::Translation,
            interpolation: KeyframeInterpolation::Linear,
            times,
            values,
        };
        scene.clips.push(AnimationClip { name: "Rise".into(), duration: 2.0, tracks: vec![track] });
        let mut settings = Settings::default();
        assignments.iter().for_each(|(key, value)| settings.assign_from_text(key, value).unwrap());
        MovieTimeline::new(
            vec![(SceneInstance::from_normalized_scene(Arc::new(scene)), Some(0))],
            OrbitCamera::default(),
            &settings,
        )
        .unwrap()
    }

    fn get_height_and_orbit_angle(timeline: &MovieTimeline, frame: u32) -> [f32; 2] {
        let (instances, camera) = timeline.evaluate_frame(frame);
        [instances[0].world_bounds().min.y as f32, (timeline.camera.azimuth - camera.azimuth).to_degrees().round()]
    }

    #[test]
    fn omits_last_frame_that_would_repeat_first() {
        for (motion, expected) in [
            ("automatic", [[0.0, 0.0], [0.75, 0.0], [1.5, 0.0], [2.25, 0.0]]),
            ("turntable", [[0.0, 0.0], [0.0, 90.0], [0.0, 180.0], [0.0, 270.0]]),
            ("both", [[0.0, 0.0], [1.5, 90.0], [0.0, 180.0], [1.5, 270.0]]),
        ] {
            let timeline = create_timeline(&[("movie.motion", motion), ("movie.frames", "4")]);
            assert_eq!([0, 1, 2, 3].map(|frame| get_height_and_orbit_angle(&timeline, frame)), expected, "{motion}");
        }
    }

    #[test]
    fn derives_frame_count_from_clip_or_turntable_duration() {
        let count_frames =
            |motion| create_timeline(&[("movie.motion", motion), ("movie.turn_seconds", "5.2")]).frame_count;
        assert_eq!(["clip", "turntable", "both"].map(count_frames), [50, 130, 150]);
    }

    #[test]
    fn fits_camera_tightly_around_all_frames() {
        for (motion, aspect_ratio) in
            [("clip", 2.0), ("turntable", 0.5), ("turntable", 2.0), ("both", 0.3), ("both", 1.0)]
        {
            let mut timeline = create_timeline(&[("movie.motion", motion)]);
            timeline
                .center_camera(&Default::default())
                .and_then(|()| timeline.fit_camera_distance(aspect_ratio, &Default::default()))
                .unwrap();
            let measure_extent = |frame| {
                let (instances, camera) = timeline.evaluate_frame(frame);
                let project = |corner: DVec3| {
                    let view_position = camera.view_from_world().transform_point3(corner.as_vec3());
                    (view_position.truncate().abs() / Vec2::new(aspect_ratio, 1.0)).max_element() / -view_position.z
                };
                instances[0].world_bounds().corners().map(project).into_iter().fold(0.0, f32::max)
            };
            let fill_fraction = (0..timeline.frame_count).map(measure_extent).fold(0.0, f32::max)
                / (timeline.camera.view_angle / 2.0).tan();
            assert!((0.7..0.91).contains(&fill_fraction), "{motion} at {aspect_ratio} fills {fill_fraction}");
        }
    }
}
