//! Lays out objects in a row, at their real relative sizes.
//!
//! The first object is the reference: it is normalized, which defines the real length of a world unit.

use super::{LoadedModel, ObjectId, ObjectTransform, SceneObject};
use crate::{
    math::{BoundingBox, SignedAxis},
    settings::LengthUnit,
};

/// The distance between neighboring objects, in world units.
const OBJECT_GAP: f64 = 0.3;
/// A model whose longest side differs from the reference's by more than this factor is normalized instead.
const MAX_SIZE_RATIO: f64 = 100.0;

/// Appends `model` to the right of `objects`. `up` overrides its up axis, and `file_unit` applies to unitless files.
pub fn append_side_by_side(
    objects: &mut Vec<SceneObject>,
    id: ObjectId,
    model: LoadedModel,
    up: Option<SignedAxis>,
    file_unit: LengthUnit,
) {
    freeze_unit_lengths(objects);
    let bounds = model.rest_pose.bounds;
    let mut transform = ObjectTransform::from_up_axis(up.unwrap_or(model.scene.up));
    if let Some(reference) = find_reference_object(objects) {
        let real_unit_length = compute_real_unit_length(&model, reference, file_unit);
        let reference_size = reference.model().rest_pose.bounds.size().max_element() * reference.resolve_unit_length();
        let size_ratio = bounds.size().max_element() * real_unit_length / reference_size;
        let is_comparable = (MAX_SIZE_RATIO.recip()..=MAX_SIZE_RATIO).contains(&size_ratio);
        transform.unit_length =
            Some(if is_comparable { real_unit_length } else { transform.resolve_unit_length(bounds) });
    }
    transform.position.x = compute_side_offset(objects, bounds.transform_by(&transform.world_from_file(bounds)));
    objects.push(SceneObject::new(id, model, transform));
}

pub(super) fn compute_world_bounds(objects: &[SceneObject]) -> BoundingBox {
    objects.iter().map(|object| object.get_framing_target().bounds()).collect()
}

/// Returns the translation along X that moves `world_bounds` to the right of all `objects`.
pub(super) fn compute_side_offset(objects: &[SceneObject], world_bounds: BoundingBox) -> f32 {
    let occupied = compute_world_bounds(objects);
    if occupied.is_empty() || world_bounds.is_empty() {
        return 0.0;
    }
    (occupied.max.x + OBJECT_GAP - world_bounds.min.x) as f32
}

/// Returns the object that defines the units and the origin of the scene.
pub(super) fn find_reference_object(objects: &[SceneObject]) -> Option<&SceneObject> {
    objects.iter().find(|object| object.model().load_error.is_none())
}

/// Returns the `unit_length` at which `model` has its real size relative to `reference`. Their units are assumed to
/// be equal unless both are known.
pub(super) fn compute_real_unit_length(model: &LoadedModel, reference: &SceneObject, file_unit: LengthUnit) -> f64 {
    let [model_meters, reference_meters] =
        [model, reference.model()].map(|model| model.scene.meters_per_unit.or(file_unit.to_meters()));
    let unit_ratio = model_meters.zip(reference_meters).map_or(1.0, |(model, reference)| model / reference);
    reference.resolve_unit_length() * unit_ratio
}

/// Stops normalizing `objects`, so that their relative sizes stay real when one is reloaded.
fn freeze_unit_lengths(objects: &mut [SceneObject]) {
    for object in objects.iter_mut().filter(|object| object.model().load_error.is_none()) {
        let mut overrides = object.overrides().clone();
        overrides.transform.unit_length.get_or_insert(object.resolve_unit_length());
        object.set_overrides(overrides);
    }
}
