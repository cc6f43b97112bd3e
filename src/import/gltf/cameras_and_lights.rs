//! Converts cameras and `KHR_lights_punctual` lights.

use std::f32::consts::FRAC_PI_4;

use anyhow::{Result, bail};
use glam::Vec3;

use super::{
    metadata::encode_extras,
    resolve_index,
    schema::{GltfRoot, JsonInteger},
};
use crate::scene::{CameraProjection, FileCamera, Light, LightKind, NodeId};

pub fn convert_camera(root: &GltfRoot, index: JsonInteger, node: NodeId, node_name: &str) -> Result<FileCamera> {
    let camera = resolve_index(&root.cameras, index, "camera")?;
    let (lens, aspect_ratio, near, far) = match (&camera.perspective, &camera.orthographic) {
        (Some(perspective), _) if perspective.yfov > 0.0 => (
            CameraProjection::Perspective { view_angle: perspective.yfov },
            perspective.aspect_ratio,
            perspective.znear,
            perspective.zfar,
        ),
        (_, Some(orthographic)) if orthographic.ymag != 0.0 => (
            CameraProjection::Orthographic { height: 2.0 * orthographic.ymag.abs() },
            Some((orthographic.xmag / orthographic.ymag).abs()),
            orthographic.znear,
            orthographic.zfar,
        ),
        _ => bail!("camera {} has no field of view", index.0),
    };
    let name = if camera.name.is_empty() { node_name } else { &camera.name };
    let [aspect_ratio, near, far] =
        [aspect_ratio, near, far].map(|value| value.filter(|&value| value > 0.0 && value.is_finite()));
    let far = far.filter(|&far| Some(far) > near);
    Ok(FileCamera { name: name.into(), node, lens, aspect_ratio, near, far, extras: encode_extras(&camera.extras) })
}

pub fn convert_light(root: &GltfRoot, index: JsonInteger) -> Result<Light> {
    let light = resolve_index(&root.extensions.lights.lights, index, "light")?;
    let kind = match light.r#type.as_str() {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot {
            inner_angle: light.spot.inner_cone_angle,
            outer_angle: light.spot.outer_cone_angle.unwrap_or(FRAC_PI_4),
        },
        other => bail!("unknown light type \"{other}\""),
    };
    Ok(Light {
        name: light.name.clone(),
        kind,
        color: light.color.map_or(Vec3::ONE, Vec3::from),
        intensity: light.intensity.unwrap_or(1.0),
        range: light.range.filter(|&range| range > 0.0),
        extras: encode_extras(&light.extras),
    })
}
