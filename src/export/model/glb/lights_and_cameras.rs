//! Cameras (glTF 2.0, section 3.10) and `KHR_lights_punctual`.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use serde_json::{Value, json};

use super::json::{omit_default, parse_extras};
use crate::scene::{CameraProjection, FileCamera, Light, LightKind, SceneInstance};

pub const LIGHTS_EXTENSION: &str = "KHR_lights_punctual";

/// Clip distances that glTF requires and the source lacks are fitted to the model.
pub fn serialize_camera(camera: &FileCamera, object: &SceneInstance) -> Value {
    let (scale, bounds) = (object.scale(), object.pose.bounds);
    let distance = object.pose.file_from_node(camera.node).translation.distance(bounds.center());
    let fitted_far = (2.0 * scale * (distance + bounds.radius()) as f32).max(1e-6);
    let [near, far] = [camera.near, camera.far].map(|distance| distance.map(|distance| distance * scale));
    let (kind, projection) = match camera.lens {
        CameraProjection::Perspective { view_angle } => {
            let near = near.filter(|&near| near > 0.0).unwrap_or(far.unwrap_or(fitted_far) / 1e4);
            (
                "perspective",
                json!({ "yfov": view_angle, "aspectRatio": camera.aspect_ratio, "znear": near, "zfar": far }),
            )
        }
        CameraProjection::Orthographic { height } => {
            let (half_height, near) = (height * scale / 2.0, near.unwrap_or(0.0));
            let (half_width, far) =
                (half_height * camera.aspect_ratio.unwrap_or(1.0), far.unwrap_or(near + fitted_far));
            ("orthographic", json!({ "xmag": half_width, "ymag": half_height, "znear": near, "zfar": far }))
        }
    };
    json!({ "name": omit_default(camera.name.as_str(), ""), "type": kind, kind: projection, "extras": parse_extras(&camera.extras) })
}

/// `scale` converts lengths. The intensity is adjusted so that the illuminance on each surface does not change.
pub fn serialize_light(light: &Light, scale: f32) -> Value {
    let max_channel = light.color.max_element().max(1.0);
    let (kind, spot) = match light.kind {
        LightKind::Directional => ("directional", None),
        LightKind::Point => ("point", None),
        LightKind::Spot { inner_angle, outer_angle } => {
            let outer = outer_angle.clamp(1e-3, FRAC_PI_2.next_down());
            ("spot", Some(json!({ "innerConeAngle": inner_angle.clamp(0.0, outer - 1e-4), "outerConeAngle": outer })))
        }
    };
    let has_position = light.kind != LightKind::Directional;
    json!({
        "name": light.name,
        "type": kind,
        "color": light.color.max(Vec3::ZERO) / max_channel,
        "intensity": light.intensity.max(0.0) * max_channel * if has_position { scale * scale } else { 1.0 },
        "range": light.range.map(|range| range * scale).filter(|&range| has_position && range > 0.0),
        "spot": spot,
        "extras": parse_extras(&light.extras),
    })
}
