//! Gathers the viewer's lights, the environment map's sun and the files' lights into one list in world space.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};

use super::RenderRequest;
use crate::{
    math::color::compute_luminance,
    scene::{Light, LightKind, MAX_LIGHTS, NORMALIZED_SIZE, NodeId, SceneInstance},
    settings::{FileLightSettings, LightSettings, Settings, ViewerLightKind},
};

/// The distance at which the viewer's light has its stated intensity, whatever its falloff.
const REFERENCE_DISTANCE: f32 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PunctualLight {
    /// For a directional light, the direction toward it.
    pub position: Vec3,
    pub is_directional: bool,
    /// The illuminance at unit distance.
    pub intensity: Vec3,
    pub falloff: f32,
    /// In world units, or in radians for a directional light.
    pub radius: f32,
    pub range: f32,
    pub spot_axis: Vec3,
    /// The scale and offset that map the cosine of the angle to `spot_axis` to an attenuation from 0 to 1.
    pub spot_ramp: Vec2,
}

/// Returns at most [`MAX_LIGHTS`] lights, brightest first.
pub fn gather_lights(request: &RenderRequest) -> Vec<PunctualLight> {
    let center = request.bounds().center().as_vec3();
    let viewer_lights = request.settings.iter_enabled_lights().map(|light| PunctualLight::from_settings(light, center));
    let FileLightSettings { enabled, intensity } = request.settings.file_lights;
    let file_lights = request.objects.iter().filter(|_| enabled).flat_map(iter_file_lights);
    let file_lights = file_lights.map(|light| PunctualLight { intensity: light.intensity * intensity, ..light });
    let mut lights: Vec<_> = viewer_lights.chain(find_sun_light(request)).chain(file_lights).collect();
    lights.retain(|light| {
        light.intensity.is_finite() && light.position.is_finite() && light.estimate_illuminance() > 0.0
    });
    lights.sort_by(|a, b| b.estimate_illuminance().total_cmp(&a.estimate_illuminance()));
    lights.truncate(MAX_LIGHTS as usize);
    lights
}

/// The uniform ambient radiance that the viewer's lights contribute.
pub fn compute_ambient_radiance(settings: &Settings) -> Vec3 {
    settings.iter_enabled_lights().map(|light| light.color.to_linear() * light.intensity * light.ambient / PI).sum()
}

pub fn find_sun_light(request: &RenderRequest) -> Option<PunctualLight> {
    let (sun, settings) = (request.environment.sun?, &request.settings.environment);
    let direction = request.world_from_environment() * sun.direction;
    Some(PunctualLight {
        radius: sun.angular_radius,
        ..PunctualLight::directional(direction, sun.illuminance * settings.intensity)
    })
}

fn iter_file_lights(object: &SceneInstance) -> impl Iterator<Item = PunctualLight> {
    object.iter_visible_lights().map(|(node, light)| PunctualLight::from_file_light(object, *node, light))
}

impl PunctualLight {
    pub fn directional(direction: Vec3, illuminance: Vec3) -> Self {
        Self { is_directional: true, falloff: 0.0, ..Self::point(direction, illuminance) }
    }

    fn point(position: Vec3, intensity: Vec3) -> Self {
        Self {
            position,
            is_directional: false,
            intensity,
            falloff: 2.0,
            radius: 0.0,
            range: f32::INFINITY,
            spot_axis: Vec3::ZERO,
            spot_ramp: Vec2::Y,
        }
    }

    fn with_spot_cone(self, axis: Vec3, inner_angle: f32, outer_angle: f32) -> Self {
        let scale = 1.0 / (inner_angle.cos() - outer_angle.cos()).max(1e-3);
        Self { spot_axis: axis, spot_ramp: Vec2::new(1.0, -outer_angle.cos()) * scale, ..self }
    }

    fn from_settings(light: &LightSettings, model_center: Vec3) -> Self {
        let (position, illuminance, cone) =
            (light.position, light.color.to_linear() * light.intensity, light.cone.to_radians());
        let intensity = illuminance * REFERENCE_DISTANCE.powf(light.falloff);
        let point = Self { falloff: light.falloff, radius: light.size, ..Self::point(position, intensity) };
        match light.kind {
            ViewerLightKind::Point => point,
            ViewerLightKind::Spot => {
                point.with_spot_cone((model_center - position).normalize_or(Vec3::NEG_Y), 0.7 * cone, cone)
            }
            ViewerLightKind::Directional => Self {
                radius: light.size / REFERENCE_DISTANCE,
                ..Self::directional(position.normalize_or(Vec3::Y), illuminance)
            },
        }
    }

    fn from_file_light(object: &SceneInstance, node: NodeId, light: &Light) -> Self {
        let world_from_light = object.world_from_file * object.pose.file_from_node(node);
        let (position, axis) = (world_from_light.translation.as_vec3(), -world_from_light.z_axis.normalize().as_vec3());
        // The model is scaled to normalized world space, and must receive the same illuminance as at its original size.
        let (scale, intensity) = (object.scale(), light.color * light.intensity * object.scene.light_scale());
        let range = light.range.map_or(f32::INFINITY, |range| range * scale);
        let point = Self { range, ..Self::point(position, intensity * scale * scale) };
        match light.kind {
            LightKind::Directional => Self::directional(-axis, intensity),
            LightKind::Point => point,
            LightKind::Spot { inner_angle, outer_angle } => point.with_spot_cone(axis, inner_angle, outer_angle),
        }
    }

    /// The approximate angular radius in radians, as seen from the model.
    pub fn compute_angular_radius(&self) -> f32 {
        self.radius / self.position.length().max(1.0)
    }

    /// Returns the approximate illuminance on the model.
    fn estimate_illuminance(&self) -> f32 {
        compute_luminance(self.intensity) / self.position.length().max(NORMALIZED_SIZE as f32 / 2.0).powf(self.falloff)
    }
}
