//! The user's transform of an object.

use glam::{DAffine3, DQuat, DVec3, EulerRot, Vec3};

use super::property::{PropertyDescriptor, UNIT_RANGE, describe_field, make_choice};
use crate::{
    math::{BoundingBox, SignedAxis},
    scene::compute_normalizing_transform,
    settings::{SettingKind, SettingValue},
};

pub(super) const POSITION_RANGE: [f32; 2] = [-1000.0, 1000.0];
pub(super) const SCALE_RANGE: [f32; 2] = [0.01, 100.0];
/// Keeps world coordinates finite for any `unit_length` in a scene file.
const MAX_RELATIVE_SIZE: f64 = 1e6;

/// Applies to a model that has been normalized: centered on the origin and standing on the ground plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ObjectTransform {
    pub position: Vec3,
    /// Euler angles in degrees, about the object's center.
    pub rotation: Vec3,
    pub scale: f32,
    pub axis_scale: Vec3,
    pub up: SignedAxis,
    /// World units per file unit at a `scale` of 1. `None` gives the model the normalized size.
    pub unit_length: Option<f64>,
}

impl ObjectTransform {
    pub fn from_up_axis(up: SignedAxis) -> Self {
        Self { position: Vec3::ZERO, rotation: Vec3::ZERO, scale: 1.0, axis_scale: Vec3::ONE, up, unit_length: None }
    }

    /// Returns the world-space directions of the file's X, Y and Z axes, before `rotation`.
    pub fn compute_file_axes(&self) -> [DVec3; 3] {
        DVec3::AXES.map(|axis| self.up.rotation_to_y_up() * axis)
    }

    pub fn to_quaternion(&self) -> DQuat {
        let DVec3 { x, y, z } = self.rotation.as_dvec3().map(f64::to_radians);
        DQuat::from_euler(EulerRot::YXZ, y, x, z)
    }

    pub fn set_rotation(&mut self, rotation: DQuat) {
        let (y, x, z) = rotation.to_euler(EulerRot::YXZ);
        // Adding zero converts -0 to 0.
        self.rotation = DVec3::new(x, y, z).map(f64::to_degrees).as_vec3() + 0.0;
    }

    pub fn clamp_to_limits(self) -> Self {
        let clamp_to = |[min, max]: [f32; 2]| move |value: f32| value.clamp(min, max);
        Self {
            position: self.position.map(clamp_to(POSITION_RANGE)),
            axis_scale: self.axis_scale.map(clamp_to(SCALE_RANGE)),
            scale: clamp_to(SCALE_RANGE)(self.scale),
            ..self
        }
    }

    /// Returns the `unit_length` in effect for a model with `file_bounds`.
    pub fn resolve_unit_length(&self, file_bounds: BoundingBox) -> f64 {
        self.compute_relative_size(file_bounds) * compute_normalized_unit_length(file_bounds)
    }

    /// Returns the size of the model at a `scale` of 1, divided by the normalized size.
    fn compute_relative_size(&self, file_bounds: BoundingBox) -> f64 {
        let size = self.unit_length.map_or(1.0, |length| length / compute_normalized_unit_length(file_bounds));
        size.clamp(MAX_RELATIVE_SIZE.recip(), MAX_RELATIVE_SIZE)
    }

    pub fn world_from_file(&self, file_bounds: BoundingBox) -> DAffine3 {
        let scale = (self.axis_scale * self.scale).as_dvec3() * self.compute_relative_size(file_bounds);
        let scaled_from_file = DAffine3::from_scale(scale) * compute_normalizing_transform(file_bounds, self.up);
        let center = scaled_from_file.transform_point3(file_bounds.center());
        let rotation = self.to_quaternion();
        let translation = self.position.as_dvec3() + center - rotation * center;
        DAffine3::from_rotation_translation(rotation, translation) * scaled_from_file
    }
}

pub(super) fn is_valid_scale(scale: f32) -> bool {
    (SCALE_RANGE[0]..=SCALE_RANGE[1]).contains(&scale)
}

fn compute_normalized_unit_length(file_bounds: BoundingBox) -> f64 {
    compute_normalizing_transform(file_bounds, SignedAxis::PositiveY).matrix3.x_axis.x
}

pub static TRANSFORM_PROPERTIES: &[PropertyDescriptor<ObjectTransform>] = &[
    describe_field!("position", position, "Position", Vector, POSITION_RANGE),
    describe_field!("rotation", rotation, "Rotation", Vector, [-360.0, 360.0]),
    describe_field!("scale", scale, "Scale", Number, SCALE_RANGE),
    describe_field!("stretch", axis_scale, "Axis scale", Vector, SCALE_RANGE),
    PropertyDescriptor {
        key: "up",
        label: "Up axis",
        kind: SettingKind::Choice(&[
            make_choice("+X"),
            make_choice("-X"),
            make_choice("+Y"),
            make_choice("-Y"),
            make_choice("+Z"),
            make_choice("-Z"),
        ]),
        range: UNIT_RANGE,
        get: |transform| SettingValue::Choice(transform.up.name()),
        set: |transform, value| transform.up = value.to_string().parse().unwrap_or(transform.up),
    },
];
