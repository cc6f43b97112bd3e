//! Lights, as `KHR_lights_punctual` defines them.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::Extras;

/// Only this many of the brightest lights are rendered.
pub const MAX_LIGHTS: u32 = 128;

/// Located at its node's origin, and directed along the node's -Z.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Light {
    pub name: String,
    pub kind: LightKind,
    pub color: Vec3,
    /// Lux for a directional light; candela for the others.
    pub intensity: f32,
    /// The distance at which the intensity reaches zero, in file units.
    pub range: Option<f32>,
    pub extras: Extras,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LightKind {
    Directional,
    Point,
    /// The intensity falls off between these angles from the axis, in radians.
    Spot {
        inner_angle: f32,
        outer_angle: f32,
    },
}
