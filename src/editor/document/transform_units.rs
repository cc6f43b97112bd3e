//! Converts an object's transform to and from the form that the Properties panel displays.

use glam::{Mat3, Vec3};

use super::{
    ObjectTransform, SceneObject,
    layout::{compute_real_unit_length, find_reference_object},
    transform::{POSITION_RANGE, SCALE_RANGE, is_valid_scale},
};
use crate::{geometry::model_analysis::UnitFormatter, settings::MeasureSettings};

/// A displayed transform has the axes of the object's file, a position in real units, and a scale of 1 at real size.
pub struct TransformUnits {
    /// Has the unit of displayed positions.
    pub unit_formatter: UnitFormatter,
    /// The length of a world unit, in the unit of displayed positions.
    pub world_unit_length: f32,
    /// A signed permutation matrix.
    file_from_world_axes: Mat3,
    /// The displayed scale for a stored scale of 1.
    scale_factor: f32,
    real_unit_length: f64,
}

impl TransformUnits {
    /// `object` is one of `all_objects`.
    pub(super) fn new(object: &SceneObject, all_objects: &[SceneObject], settings: &MeasureSettings) -> Self {
        let reference = find_reference_object(all_objects).filter(|_| object.model().load_error.is_none());
        let reference = reference.unwrap_or(object);
        let unit_formatter = reference.create_unit_formatter(settings);
        let real_unit_length = compute_real_unit_length(object.model(), reference, settings.file_unit);
        Self {
            unit_formatter,
            world_unit_length: (unit_formatter.scale / reference.resolve_unit_length()) as f32,
            file_from_world_axes: object.overrides().transform.up.rotation_to_y_up().transpose().as_mat3(),
            scale_factor: (object.resolve_unit_length() / real_unit_length) as f32,
            real_unit_length,
        }
    }

    pub fn to_displayed(&self, stored: ObjectTransform) -> ObjectTransform {
        // Adding zero converts -0 to 0.
        let permute_axes = |vector: Vec3| self.file_from_world_axes * vector + 0.0;
        ObjectTransform {
            position: permute_axes(stored.position) * self.world_unit_length,
            rotation: permute_axes(stored.rotation),
            scale: stored.scale * self.scale_factor,
            axis_scale: permute_axes(stored.axis_scale).abs(),
            ..stored
        }
    }

    /// Returns `stored` with the edits that were made to `displayed`.
    pub fn to_stored(&self, displayed: ObjectTransform, mut stored: ObjectTransform) -> ObjectTransform {
        let unedited = self.to_displayed(stored);
        let permute_axes = |vector: Vec3| self.file_from_world_axes.transpose() * vector + 0.0;
        if displayed.position != unedited.position {
            stored.position = permute_axes(displayed.position) / self.world_unit_length;
        }
        if displayed.scale != unedited.scale {
            stored.scale = displayed.scale / self.scale_factor;
            // The real size of a normalized model can be outside the range of `scale`.
            if !is_valid_scale(stored.scale) && is_valid_scale(displayed.scale) {
                (stored.scale, stored.unit_length) = (displayed.scale, Some(self.real_unit_length));
            }
        }
        let (rotation, axis_scale) = (permute_axes(displayed.rotation), permute_axes(displayed.axis_scale).abs());
        ObjectTransform { rotation, axis_scale, up: displayed.up, ..stored }.clamp_to_limits()
    }

    pub fn get_position_range(&self) -> [f32; 2] {
        POSITION_RANGE.map(|limit| limit * self.world_unit_length)
    }

    pub fn get_scale_range(&self) -> [f32; 2] {
        [SCALE_RANGE[0] * self.scale_factor.min(1.0), SCALE_RANGE[1] * self.scale_factor.max(1.0)]
    }
}
