//! Positions several models relative to each other.

use glam::{DAffine3, DQuat, DVec3, dvec3};

use crate::{
    editor::{ObjectTransform, SceneObject},
    math::{BoundingBox, SignedAxis},
    scene::{OrbitCamera, SceneInstance, compute_normalizing_transform},
    settings::LengthUnit,
};

/// The gap between procedural meshes in a row, relative to the width of the widest.
const GRID_GAP: f64 = 0.15;
/// The distance between their rows, relative to the same width. The default camera sees over each row.
const GRID_ROW_SPACING: f64 = 2.7;

#[derive(Clone, Copy, PartialEq)]
pub enum ModelLayout {
    /// In a row, at their real relative sizes. `file_unit` is the unit of a model that declares none.
    SideBySide { file_unit: LengthUnit },
    /// At the positions that their files give, in the units of the first, and normalized as a whole.
    SharedOrigin,
    /// In the units and about the origin of the first model's file, with +Y up. The camera is not framed.
    SourceUnits,
}

/// Returns an instance for each of `objects`, and the transform to world space from the first file with +Y up.
pub fn place_at_shared_origin(objects: &[SceneObject]) -> (Vec<SceneInstance>, DAffine3) {
    let reference_unit = objects.first().and_then(|first| first.model().scene.meters_per_unit);
    let create_instance = |object: &SceneObject| {
        let units = object.model().scene.meters_per_unit.zip(reference_unit);
        let scale = DAffine3::from_scale(DVec3::splat(units.map_or(1.0, |(unit, reference)| unit / reference)));
        let rotation = DAffine3::from_mat3(object.overrides().transform.up.rotation_to_y_up());
        SceneInstance { world_from_file: scale * rotation, ..object.instance().clone() }
    };
    let mut instances: Vec<_> = objects.iter().map(create_instance).collect();
    let bounds = if objects.len() > 1 && objects.iter().any(is_procedural) {
        arrange_procedural_meshes(&mut instances, objects);
        instances.iter().map(SceneInstance::world_bounds).collect()
    } else {
        // The rest pose is normalized, as in the window, so that the lighting does not depend on the animation time.
        let rest_bounds = objects.iter().map(|object| object.model().rest_pose.bounds);
        rest_bounds.zip(&instances).map(|(bounds, instance)| bounds.transform_by(&instance.world_from_file)).collect()
    };
    let world_from_upright_file = compute_normalizing_transform(bounds, SignedAxis::PositiveY);
    for instance in &mut instances {
        instance.world_from_file = world_from_upright_file * instance.world_from_file;
    }
    (instances, world_from_upright_file)
}

/// Returns an instance for each visible object, in the units and about the origin that the first has without edits.
pub fn place_in_source_units(objects: &[SceneObject]) -> Vec<SceneInstance> {
    let Some(reference) = objects.iter().find(|object| object.model().load_error.is_none()) else { return Vec::new() };
    let ObjectTransform { up, unit_length, .. } = reference.overrides().transform;
    let unedited_transform = ObjectTransform { unit_length, ..ObjectTransform::from_up_axis(up) };
    let world_from_reference = unedited_transform.world_from_file(reference.model().rest_pose.bounds);
    let upright_from_reference = DAffine3::from_mat3(up.rotation_to_y_up());
    let create_instance = |instance: &SceneInstance| {
        // A model that has not been moved keeps its coordinates without rounding error.
        let reference_from_file = if instance.world_from_file == world_from_reference {
            DAffine3::IDENTITY
        } else {
            world_from_reference.inverse() * instance.world_from_file
        };
        SceneInstance { world_from_file: upright_from_reference * reference_from_file, ..instance.clone() }
    };
    objects.iter().filter(|object| object.is_visible()).map(SceneObject::instance).map(create_instance).collect()
}

fn is_procedural(object: &SceneObject) -> bool {
    object.model().procedural_mesh.is_some()
}

/// Procedural meshes would all overlap at the origin, so they are moved into rows that face the default camera, to the
/// right of any other models.
fn arrange_procedural_meshes(instances: &mut [SceneInstance], objects: &[SceneObject]) {
    let world_from_grid = DQuat::from_rotation_y(OrbitCamera::default().azimuth.into());
    let (mut meshes, others): (Vec<_>, Vec<_>) =
        instances.iter_mut().zip(objects).partition(|(_, object)| is_procedural(object));
    let occupied: BoundingBox = others.iter().map(|(instance, _)| instance.world_bounds()).collect();
    let occupied = occupied.transform_by(&DAffine3::from_quat(world_from_grid.inverse()));
    let grid_origin =
        if occupied.is_empty() { DVec3::ZERO } else { dvec3(occupied.max.x, occupied.min.y, occupied.center().z) };

    let estimate_width = |mesh: &SceneInstance| mesh.world_bounds().size().with_y(0.0).length() * 0.8;
    let max_width = meshes.iter().map(|(mesh, _)| estimate_width(mesh)).fold(0.0, f64::max);
    let compute_cell_width = |mesh: &SceneInstance| estimate_width(mesh) + GRID_GAP * max_width;
    let compute_row_width =
        |row: &[(&mut SceneInstance, _)]| row.iter().map(|(mesh, _)| compute_cell_width(mesh)).sum::<f64>();
    let row_count = ((meshes.len() as f64 / 1.5).sqrt() as usize).max(1);
    let column_count = meshes.len().div_ceil(row_count);
    let grid_width = meshes.chunks(column_count).map(compute_row_width).fold(0.0, f64::max);

    for (row_index, row) in meshes.chunks_mut(column_count).enumerate() {
        let margin = (grid_width - compute_row_width(row)) / 2.0;
        let mut position = grid_origin + dvec3(margin, 0.0, row_index as f64 * GRID_ROW_SPACING * max_width);
        for (mesh, _) in row {
            let (bounds, half_cell) = (mesh.world_bounds(), DVec3::X * compute_cell_width(mesh) / 2.0);
            let base_center = bounds.center().with_y(bounds.min.y);
            mesh.world_from_file.translation += world_from_grid * (position + half_cell) - base_center;
            position += 2.0 * half_cell;
        }
    }
}
