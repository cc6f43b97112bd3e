//! The built-in environment maps, generated procedurally.

use std::f32::consts::PI;

use glam::{FloatExt, Quat, UVec2, Vec2, Vec3, vec2, vec3};

use super::EquirectangularMap;
use crate::settings::EnvironmentPreset;

pub fn generate_map(preset: EnvironmentPreset) -> EquirectangularMap {
    let size = UVec2::new(1024, 512);
    match preset {
        EnvironmentPreset::Studio => EquirectangularMap::from_fn(size, evaluate_studio_radiance),
        EnvironmentPreset::Daylight => {
            EquirectangularMap::from_fn(size, |direction| DAYLIGHT.evaluate_radiance(direction))
        }
        EnvironmentPreset::Sunset => EquirectangularMap::from_fn(size, |direction| SUNSET.evaluate_radiance(direction)),
    }
}

/// Rotates +Z to an azimuth (from +Z toward +X) and an elevation, both in degrees.
fn compute_orientation(azimuth_elevation: Vec2) -> Quat {
    Quat::from_rotation_y(azimuth_elevation.x.to_radians()) * Quat::from_rotation_x(-azimuth_elevation.y.to_radians())
}

fn smoothstep(start: f32, end: f32, value: f32) -> f32 {
    let fraction = f32::inverse_lerp(start, end, value).clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

struct Softbox {
    azimuth_elevation: Vec2,
    /// On a plane at unit distance.
    half_size: Vec2,
    radiance: Vec3,
}

/// Key, fill, two rim strips and an overhead light, placed for the default camera.
const SOFTBOXES: [Softbox; 5] = [
    Softbox { azimuth_elevation: vec2(-30.0, 38.0), half_size: vec2(0.40, 0.30), radiance: vec3(3.9, 3.8, 3.6) },
    Softbox { azimuth_elevation: vec2(88.0, 14.0), half_size: vec2(0.32, 0.42), radiance: vec3(0.95, 1.05, 1.25) },
    Softbox { azimuth_elevation: vec2(165.0, 24.0), half_size: vec2(0.10, 0.55), radiance: vec3(5.2, 5.4, 5.8) },
    Softbox { azimuth_elevation: vec2(-105.0, 18.0), half_size: vec2(0.09, 0.50), radiance: vec3(3.6, 3.6, 3.7) },
    Softbox { azimuth_elevation: vec2(30.0, 88.0), half_size: vec2(0.45, 0.22), radiance: vec3(1.3, 1.3, 1.3) },
];

/// A gray room with a light floor. No direction is black, so that metals are visible from every side.
fn evaluate_studio_radiance(direction: Vec3) -> Vec3 {
    let wall = 0.10.lerp(0.22, smoothstep(0.0, 0.9, direction.y)) * (1.0 + 0.35 * direction.z);
    let floor = 0.13.lerp(0.30, smoothstep(0.0, -0.8, direction.y));
    let room = vec3(0.98, 1.0, 1.05) * floor.lerp(wall, smoothstep(-0.08, 0.04, direction.y));
    room + SOFTBOXES.iter().map(|softbox| softbox.radiance * softbox.evaluate_falloff(direction)).sum::<Vec3>()
}

impl Softbox {
    /// A rounded rectangle whose intensity peaks at its center.
    fn evaluate_falloff(&self, direction: Vec3) -> f32 {
        const CORNER_RADIUS: f32 = 0.06;
        let local = compute_orientation(self.azimuth_elevation).inverse() * direction;
        if local.z <= 0.0 {
            return 0.0;
        }
        let position = (local.truncate() / local.z).abs();
        let signed_distance = (position - self.half_size + CORNER_RADIUS).max(Vec2::ZERO).length() - CORNER_RADIUS;
        smoothstep(0.015, -0.015, signed_distance) * (1.15 - 0.25 * (position / self.half_size).length_squared())
    }
}

struct SkyModel {
    sun_azimuth_elevation: Vec2,
    sun_illuminance: Vec3,
    zenith: Vec3,
    horizon: Vec3,
    /// Added to the sky around the sun.
    haze: Vec3,
    cloud: Vec3,
    ground: Vec3,
}

const DAYLIGHT: SkyModel = SkyModel {
    sun_azimuth_elevation: vec2(-40.0, 48.0),
    sun_illuminance: vec3(2.9, 2.7, 2.4),
    zenith: vec3(0.09, 0.21, 0.55),
    horizon: vec3(0.52, 0.64, 0.80),
    haze: vec3(0.35, 0.33, 0.28),
    cloud: vec3(0.95, 0.95, 0.98),
    ground: vec3(0.20, 0.19, 0.16),
};

const SUNSET: SkyModel = SkyModel {
    sun_azimuth_elevation: vec2(-75.0, 11.0),
    sun_illuminance: vec3(4.2, 1.9, 0.65),
    zenith: vec3(0.07, 0.11, 0.28),
    horizon: vec3(0.62, 0.36, 0.30),
    haze: vec3(2.2, 0.85, 0.2),
    cloud: vec3(0.62, 0.34, 0.33),
    ground: vec3(0.09, 0.07, 0.07),
};

impl SkyModel {
    /// In radians. Twice the real sun's radius, so that it spans several pixels.
    const SUN_RADIUS: f32 = 0.01;

    fn evaluate_radiance(&self, direction: Vec3) -> Vec3 {
        let sun_angle = direction.angle_between(compute_orientation(self.sun_azimuth_elevation) * Vec3::Z);
        let horizon_weight = (-4.5 * direction.y.abs()).exp();
        let haze = self.haze * (-2.2 * sun_angle).exp() * (0.4 + horizon_weight);
        let clear_sky = self.zenith.lerp(self.horizon, horizon_weight);
        let sky = clear_sky.lerp(self.cloud, compute_cloud_cover(direction)) + haze;
        let disc = smoothstep(1.3, 0.7, sun_angle / Self::SUN_RADIUS) / (PI * Self::SUN_RADIUS.powi(2));
        let ground = self.ground.lerp(clear_sky + haze, 0.7 * (-14.0 * direction.y.abs()).exp());
        ground.lerp(sky + self.sun_illuminance * disc, smoothstep(-0.01, 0.01, direction.y))
    }
}

/// Fractal noise on a horizontal plane, faded out toward the horizon.
fn compute_cloud_cover(direction: Vec3) -> f32 {
    let position = vec2(direction.x, direction.z) / (direction.y.abs() + 0.15);
    let octaves =
        (0..5).map(|octave| sample_value_noise(position * 1.3 * 2.1f32.powi(octave) + 50.0) / 2f32.powi(octave + 1));
    0.85 * smoothstep(0.5, 0.75, octaves.sum()) * smoothstep(0.0, 0.2, direction.y)
}

fn sample_value_noise(position: Vec2) -> f32 {
    let corner = |offset: Vec2| {
        let cell = (position.floor() + offset).as_ivec2();
        (xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&cell)) >> 40) as f32 / (1 << 24) as f32
    };
    let fraction = position.fract_gl().map(|component| smoothstep(0.0, 1.0, component));
    corner(Vec2::ZERO)
        .lerp(corner(Vec2::X), fraction.x)
        .lerp(corner(Vec2::Y).lerp(corner(Vec2::ONE), fraction.x), fraction.y)
}
