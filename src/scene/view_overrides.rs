//! The command-line options that set the initial camera and section plane.

use std::str::FromStr;

use glam::{DAffine3, DVec3};

use super::{FramingTarget, OrbitCamera, SceneInstance};
use crate::math::{BoundingBox, Plane, SignedAxis};

/// The command-line options that override the initial view, in the window or in a rendered image.
#[derive(Clone, Copy, Debug, Default)]
pub struct ViewOverrides {
    /// Overrides the file's up axis.
    pub up: Option<SignedAxis>,
    /// In seconds, in the first clip.
    pub animation_time: Option<f32>,
    /// The camera position, in file units and relative to the file's origin, after rotation to +Y up.
    pub position: Option<DVec3>,
    /// In the same space as `position`.
    pub focal_point: Option<DVec3>,
    /// In degrees.
    pub view_angle: Option<f32>,
    pub section: Option<SectionRequest>,
    pub orthographic: bool,
}

impl ViewOverrides {
    /// Frames `targets`, and then applies the overrides.
    pub fn create_framed_camera(
        &self,
        world_from_upright_file: DAffine3,
        targets: &[FramingTarget],
        aspect: f32,
    ) -> OrbitCamera {
        let mut camera = OrbitCamera { orthographic: self.orthographic, ..OrbitCamera::default() };
        camera.view_angle = self.view_angle.map_or(camera.view_angle, f32::to_radians);
        camera.frame_targets(targets, aspect);
        self.apply_to_camera(camera, world_from_upright_file)
    }

    /// Returns `camera` with the overrides applied.
    pub fn apply_to_camera(&self, mut camera: OrbitCamera, world_from_upright_file: DAffine3) -> OrbitCamera {
        camera.view_angle = self.view_angle.map_or(camera.view_angle, f32::to_radians);
        camera.orthographic |= self.orthographic;
        let to_world = |point| world_from_upright_file.transform_point3(point).as_vec3();
        camera.focus = self.focal_point.map_or(camera.focus, to_world);
        if let Some(eye) = self.position.map(to_world).filter(|&eye| eye != camera.focus) {
            camera.look_at(eye, camera.focus);
        }
        camera
    }
}

/// The value of `--section`. The half-space that the axis or the normal points into is removed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SectionRequest {
    /// Perpendicular to an axis of the file, at a coordinate or else through the center of the bounds.
    AxisAligned(SignedAxis, Option<f64>),
    /// In the space of the camera flags: file units and the file's origin, after rotation to +Y up.
    Arbitrary(Plane),
}

impl SectionRequest {
    /// Returns the plane in world space. `up` is the file axis that is rotated to +Y.
    pub fn resolve_plane(self, object: &SceneInstance, up: SignedAxis) -> Option<Plane> {
        let file_from_world = object.world_from_file.inverse();
        match self {
            Self::AxisAligned(axis, coordinate) => {
                let point = coordinate.map_or(object.pose.bounds.center(), DVec3::splat);
                Plane::from_point_normal(point, axis.direction())?.transform_by_inverse(&file_from_world)
            }
            Self::Arbitrary(plane) => {
                plane.transform_by_inverse(&(DAffine3::from_mat3(up.rotation_to_y_up()) * file_from_world))
            }
        }
    }

    /// Returns a warning if `plane` does not intersect the bounds of `objects`.
    pub fn format_miss_warning(self, plane: Plane, objects: &[SceneInstance]) -> Option<String> {
        let extent_text = match (self, objects) {
            _ if plane.intersects_box(objects.iter().map(SceneInstance::world_bounds).collect()) => return None,
            (Self::AxisAligned(axis, _), [object]) => {
                let BoundingBox { min, max } = object.pose.bounds;
                let [from, to] = [min, max].map(|corner| corner.dot(axis.direction().abs()) as f32);
                format!(", which extends from {from} to {to} on that axis")
            }
            _ => String::new(),
        };
        Some(format!("The section plane misses the model{extent_text}."))
    }
}

impl FromStr for SectionRequest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let parse = || match (text.split_once('='), text.parse()) {
            (Some((axis, coordinate)), _) => {
                Some(Self::AxisAligned(axis.trim().parse().ok()?, Some(number(coordinate)?)))
            }
            (None, Ok(axis)) => Some(Self::AxisAligned(axis, None)),
            (None, Err(_)) => {
                let numbers: [f64; 6] = text.split(',').map(number).collect::<Option<Vec<_>>>()?.try_into().ok()?;
                Plane::from_point_normal(DVec3::from_slice(&numbers), DVec3::from_slice(&numbers[3..]))
                    .map(Self::Arbitrary)
            }
        };
        parse().ok_or("expected an axis such as z or -z, an axis and a coordinate such as z=12.5, or a point and a normal such as 0,5,0,1,1,0")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_valid_forms_and_rejects_others() {
        assert_eq!("z".parse(), Ok(SectionRequest::AxisAligned(SignedAxis::PositiveZ, None)));
        assert_eq!("-X=-1.5".parse(), Ok(SectionRequest::AxisAligned(SignedAxis::NegativeX, Some(-1.5))));
        assert_eq!("1,5,1,0,2,0".parse(), Ok(SectionRequest::Arbitrary(Plane { normal: DVec3::Y, offset: 5.0 })));
        for text in ["", "w", "z=", "z=inf", "=1", "1,2,3", "1,2,3,0,0,0", "1,2,3,4,5,6,7"] {
            assert!(text.parse::<SectionRequest>().is_err(), "{text}");
        }
    }
}
