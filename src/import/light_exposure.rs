//! Chooses one exposure for all of a file's lights.
//!
//! glTF gives lights in lux and candela, but has no camera exposure: Blender exports its default sun as 683 lux, while
//! other files use values near 1. So lights that would overexpose the model are scaled down together, just far enough.
//! The result is continuous in the intensities, and constant while a clip plays.

use std::f64::consts::PI;

use glam::DVec3;
use rayon::prelude::*;

use crate::{
    geometry::{SurfacePoint, sample_surface},
    scene::{Light, LightKind, NodeId, Pose, Scene},
};

/// In lux. A white, diffuse surface under this illuminance has a radiance of 1.
const MAX_ILLUMINANCE: f64 = PI;
/// The fraction of the lit surface that is limited to [`MAX_ILLUMINANCE`]. The rest may be a hot spot near a point light.
const EXPOSED_FRACTION: f64 = 0.9;
/// Sampled evenly across the animation clips, in addition to the rest pose.
const MAX_ANIMATED_POSES: usize = 16;
/// The maximum of sample count times light count per pose. It reduces the sample count if there are thousands of lights.
const MAX_EVALUATIONS: usize = 1 << 22;

/// The value for [`Scene::light_exposure`].
pub fn choose_light_exposure(scene: &Scene) -> f32 {
    if scene.lights.is_empty() {
        return 0.0;
    }
    let rest_pose = Pose::from_rest_state(scene);
    let samples = sample_surface(scene, &rest_pose, (MAX_EVALUATIONS / scene.lights.len()).clamp(32, 2048));
    let measure_pose = |pose: &Pose| {
        let mut points: Vec<_> = samples.iter().map(|sample| sample.evaluate_point(scene, pose)).collect();
        // The model has only points or lines.
        if points.is_empty() {
            points.extend(pose.bounds.corners().map(|position| SurfacePoint { position, normal: DVec3::ZERO }));
        }
        measure_illuminance(scene, pose, &points)
    };
    let clips = &scene.clips[..scene.clips.len().min(MAX_ANIMATED_POSES / 4)];
    let animated_poses = clips.iter().flat_map(|clip| {
        let last_step = MAX_ANIMATED_POSES / clips.len() - 1;
        (0..=last_step).map(move |step| Pose::from_clip(scene, clip, clip.duration * step as f32 / last_step as f32))
    });
    let illuminance = animated_poses.map(|pose| measure_pose(&pose)).fold(measure_pose(&rest_pose), f64::max);
    (MAX_ILLUMINANCE / illuminance).min(1.0).log2() as f32
}

/// The illuminance, without shadows, that [`EXPOSED_FRACTION`] of the lit `points` do not exceed.
fn measure_illuminance(scene: &Scene, pose: &Pose, points: &[SurfacePoint]) -> f64 {
    let sum_lights = |point| -> f64 {
        scene
            .lights
            .iter()
            .map(|(node, light)| compute_illuminance(light, *node, pose, point))
            .filter(|illuminance| illuminance.is_finite())
            .sum()
    };
    let mut values: Vec<_> = points.par_iter().map(sum_lights).filter(|&value| value > 0.0).collect();
    values.sort_unstable_by(f64::total_cmp);
    values.get((values.len() as f64 * EXPOSED_FRACTION) as usize).copied().unwrap_or(0.0)
}

/// In the brightest channel, on whichever side of the surface faces the light, as `KHR_lights_punctual` attenuates it.
fn compute_illuminance(light: &Light, node: NodeId, pose: &Pose, point: &SurfacePoint) -> f64 {
    let file_from_light = pose.file_from_node(node);
    let axis = -file_from_light.z_axis.normalize();
    let (direction, distance) = (point.position - file_from_light.translation).normalize_and_length();
    let range_window = light.range.map_or(1.0, |range| (1.0 - (distance / f64::from(range)).powi(4)).max(0.0));
    let (direction, attenuation) = match light.kind {
        LightKind::Directional => (axis, 1.0),
        LightKind::Point => (direction, range_window / distance.powi(2)),
        LightKind::Spot { inner_angle, outer_angle } => {
            let [inner_cosine, outer_cosine] = [inner_angle, outer_angle].map(|angle| f64::from(angle.cos()));
            let ramp = (axis.dot(direction) - outer_cosine) / (inner_cosine - outer_cosine).max(1e-3);
            (direction, ramp.clamp(0.0, 1.0).powi(2) * range_window / distance.powi(2))
        }
    };
    let cosine = if point.normal == DVec3::ZERO { 1.0 } else { point.normal.dot(direction).abs() };
    f64::from(light.intensity) * f64::from(light.color.max_element()) * attenuation * cosine
}
