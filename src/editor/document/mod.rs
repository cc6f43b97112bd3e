//! The undoable data: the objects with their overrides, and the settings.

mod edit;
mod layout;
mod material_overrides;
mod material_properties;
mod model;
mod object;
mod property;
mod transform;
mod transform_units;
mod undo_history;
mod visibility;

use glam::{DVec3, Quat, Vec3};

pub use self::{
    edit::{DocumentEdit, ObjectEdit},
    layout::append_side_by_side,
    material_overrides::{ImageOverride, MaterialOverrides, TextureOverride},
    material_properties::*,
    model::{LoadedModel, MaterialKey, get_display_name},
    object::{ObjectId, ObjectOverrides, SceneObject},
    property::PropertyDescriptor,
    transform::{ObjectTransform, TRANSFORM_PROPERTIES},
    transform_units::TransformUnits,
    visibility::{NodeKey, VisibilityOverrides},
};
use self::{transform::is_valid_scale, undo_history::UndoHistory};
use crate::{
    export::ProtectedPaths,
    geometry::{model_analysis::UnitFormatter, procedural_meshes::ProceduralMesh},
    math::{BoundingBox, Plane},
    scene::{NodeId, SceneInstance},
    settings::{SettingDescriptor, Settings},
};

/// A node with its descendants, or a whole object if `node` is `None`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SelectionTarget {
    pub object: ObjectId,
    pub node: Option<NodeId>,
}

/// The snapshot that undo restores. It is cheap to clone, because geometry and images are shared.
#[derive(Clone)]
struct DocumentState {
    objects: Vec<SceneObject>,
    settings: Settings,
    active_id: Option<ObjectId>,
}

pub struct Document {
    state: DocumentState,
    history: UndoHistory<DocumentState>,
    created_object_count: usize,
}

impl Document {
    pub fn new(settings: Settings) -> Self {
        let state = DocumentState { objects: Vec::new(), settings, active_id: None };
        Self { state, history: UndoHistory::default(), created_object_count: 0 }
    }

    pub fn settings(&self) -> &Settings {
        &self.state.settings
    }

    pub fn objects(&self) -> &[SceneObject] {
        &self.state.objects
    }

    pub fn iter_visible_objects(&self) -> impl Iterator<Item = &SceneObject> {
        self.objects().iter().filter(|object| object.is_visible())
    }

    /// Includes the objects that have since been removed.
    pub(super) fn created_object_count(&self) -> usize {
        self.created_object_count
    }

    pub fn find_object(&self, id: ObjectId) -> Option<&SceneObject> {
        self.objects().iter().find(|object| object.id == id)
    }

    /// Returns the object that the panels show and the commands act on. `None` only if the document is empty.
    pub fn active_object(&self) -> Option<&SceneObject> {
        self.state.active_id.and_then(|id| self.find_object(id)).or(self.objects().last())
    }

    pub fn set_active_object(&mut self, id: ObjectId) {
        self.state.active_id = Some(id);
    }

    /// Returns the object whose clip the timeline shows.
    pub fn find_animated_object(&self) -> Option<&SceneObject> {
        self.iter_active_first().find(|object| object.clip().is_some())
    }

    pub fn find_object_missing_textures(&self) -> Option<&SceneObject> {
        self.iter_active_first().find(|object| !object.model().missing_textures.is_empty())
    }

    fn iter_active_first(&self) -> impl Iterator<Item = &SceneObject> {
        self.active_object().into_iter().chain(self.objects())
    }

    /// Returns the length of the timeline in seconds.
    pub(super) fn get_clip_duration(&self) -> f32 {
        self.find_animated_object().and_then(SceneObject::clip).map_or(0.0, |clip| clip.duration)
    }

    /// Returns the instances to render.
    pub fn collect_instances(&self) -> Vec<SceneInstance> {
        self.iter_visible_objects().map(|object| object.instance().clone()).collect()
    }

    /// Returns the instances to render, each with the index of its active clip.
    pub fn collect_instances_with_clips(&self) -> Vec<(SceneInstance, Option<usize>)> {
        self.iter_visible_objects()
            .map(|object| (object.instance().clone(), Some(object.overrides().clip_index)))
            .collect()
    }

    /// Returns the files that the document was loaded from, which no output may overwrite.
    pub fn collect_protected_paths(&self) -> ProtectedPaths {
        let object_files = self.objects().iter().flat_map(SceneObject::iter_source_files);
        let mut protected_paths = ProtectedPaths::default();
        protected_paths.add_paths(object_files.chain(self.settings().iter_image_paths()));
        protected_paths
    }

    /// Includes hidden objects and the range of each active clip.
    pub fn compute_world_bounds(&self) -> BoundingBox {
        layout::compute_world_bounds(self.objects())
    }

    /// Returns the section plane in world space, and the projection of the scene's center onto it.
    pub fn get_section_plane(&self) -> Option<(Plane, DVec3)> {
        let (plane, bounds) = (self.settings().section.plane()?, self.compute_world_bounds());
        (!bounds.is_empty()).then(|| (plane, plane.project_point(bounds.center())))
    }

    pub fn create_unit_formatter(&self, object: &SceneObject) -> UnitFormatter {
        object.create_unit_formatter(&self.settings().measure)
    }

    pub fn get_transform_units(&self, object: &SceneObject) -> TransformUnits {
        TransformUnits::new(object, self.objects(), &self.settings().measure)
    }

    // Undo history

    /// Increases whenever the undoable state may have changed.
    pub(super) fn revision(&self) -> u64 {
        self.history.revision()
    }

    pub(super) fn can_undo(&self) -> bool {
        self.history.can_undo()
    }

    pub(super) fn can_redo(&self) -> bool {
        self.history.can_redo()
    }

    pub(super) fn undo_step(&mut self) {
        self.history.undo_step(&mut self.state);
    }

    pub(super) fn redo_step(&mut self) {
        self.history.redo_step(&mut self.state);
    }

    pub(super) fn clear_history(&mut self) {
        self.history.clear();
    }

    /// Starts a new undo step, even during a drag. It includes every change until [`Self::end_undo_step`].
    pub(super) fn begin_undo_step(&mut self) {
        self.history.end_step();
        self.history.record_snapshot(self.state.clone());
    }

    pub fn end_undo_step(&mut self) {
        self.history.end_step();
    }

    /// Records all that `change` does as one separate undo step.
    pub(super) fn record_undo_step(&mut self, change: impl FnOnce(&mut Self)) {
        self.begin_undo_step();
        change(self);
        self.end_undo_step();
    }

    // Undoable edits. They merge into one step until `end_undo_step`, so that a drag is undone as a whole.

    pub fn apply_edit(&mut self, edit: DocumentEdit) {
        let previous = self.state.clone();
        let mut has_object_changed = false;
        match edit {
            DocumentEdit::Setting(setting, value) => setting.set_value(&mut self.state.settings, value),
            DocumentEdit::ResetSettings => self.state.settings = Settings::default(),
            DocumentEdit::RemoveObject(id) => self.state.objects.retain(|object| object.id != id),
            DocumentEdit::Object(id, edit) => {
                let Some(object) = self.find_object_mut(id) else { return };
                let mut overrides = object.overrides().clone();
                edit.apply_to(&mut overrides);
                has_object_changed = overrides != *object.overrides();
                object.set_overrides(overrides);
            }
        }
        let has_removed_object = previous.objects.len() != self.objects().len();
        if has_object_changed || has_removed_object || previous.settings != self.state.settings {
            self.history.record_snapshot(previous);
        }
    }

    /// Applies each setting that `change` modifies as an edit, which clamps it to its range.
    pub(super) fn edit_settings(&mut self, change: impl FnOnce(&mut Settings)) {
        let mut requested = self.settings().clone();
        change(&mut requested);
        for setting in SettingDescriptor::iter_all() {
            let value = setting.get_value(&requested);
            if value != setting.get_value(self.settings()) {
                self.apply_edit(DocumentEdit::Setting(setting, value));
            }
        }
    }

    /// Applies the edit that `create_edit` returns for each object.
    fn edit_all_objects(&mut self, create_edit: impl Fn(&SceneObject) -> ObjectEdit) {
        let edits: Vec<_> = self.objects().iter().map(|object| (object.id, create_edit(object))).collect();
        edits.into_iter().for_each(|(id, edit)| self.apply_edit(DocumentEdit::Object(id, edit)));
    }

    pub fn set_section_plane(&mut self, plane: Plane) {
        self.edit_settings(|settings| settings.section = settings.section.with_plane(plane));
    }

    /// The parameters change immediately. `MeshGenerator` replaces the mesh later.
    pub fn set_mesh_parameters(&mut self, id: ObjectId, parameters: ProceduralMesh) {
        let previous = self.state.clone();
        if let Some(object) = self.find_object_mut(id)
            && object.procedural_mesh().is_some_and(|current| *current != parameters)
        {
            object.pending_mesh_parameters = Some(parameters);
            self.history.record_snapshot(previous);
        }
    }

    pub fn set_hidden(&mut self, target: SelectionTarget, is_hidden: bool) {
        let Some(object) = self.find_object(target.object) else { return };
        let visibility = match target.node {
            Some(node) => object.overrides().visibility.with_subtree_hidden(&object.model().scene, node, is_hidden),
            None => VisibilityOverrides::from_root_hidden(is_hidden),
        };
        self.apply_edit(DocumentEdit::Object(target.object, ObjectEdit::Visibility(visibility)));
    }

    /// Hides everything but `target`, or shows everything if `target` is already isolated.
    pub fn toggle_isolation(&mut self, target: SelectionTarget) {
        let get_isolated_visibility = |object: &SceneObject| match target.node {
            Some(node) if object.id == target.object => {
                VisibilityOverrides::from_root_hidden(true).with_subtree_hidden(&object.model().scene, node, false)
            }
            _ => VisibilityOverrides::from_root_hidden(object.id != target.object),
        };
        if self.objects().iter().all(|object| object.overrides().visibility == get_isolated_visibility(object)) {
            self.show_all_objects();
        } else {
            self.edit_all_objects(|object| ObjectEdit::Visibility(get_isolated_visibility(object)));
        }
    }

    pub(super) fn show_all_objects(&mut self) {
        self.edit_all_objects(|_| ObjectEdit::Visibility(VisibilityOverrides::default()));
    }

    /// Rotates all objects about Y and scales them, as a group. The pivot is their mean position on the ground plane.
    /// Does nothing if the scale of any object would leave its range.
    pub(super) fn transform_all_objects(&mut self, yaw_degrees: f32, scale_factor: f32) {
        let iter_transforms = || self.objects().iter().map(|object| object.overrides().transform);
        if !iter_transforms().all(|transform| is_valid_scale(transform.scale * scale_factor)) {
            return;
        }
        let position_sum: Vec3 = iter_transforms().map(|transform| transform.position).sum();
        let pivot = (position_sum / self.objects().len() as f32).with_y(0.0);
        let yaw = Quat::from_rotation_y(yaw_degrees.to_radians());
        self.edit_all_objects(|object| {
            let transform = object.overrides().transform;
            ObjectEdit::Transform(ObjectTransform {
                position: pivot + yaw * (transform.position - pivot) * scale_factor,
                rotation: transform.rotation.with_y((transform.rotation.y + yaw_degrees) % 360.0),
                scale: transform.scale * scale_factor,
                ..transform
            })
        });
    }

    /// Adds a copy to the right of all objects. It shares the model, and therefore the GPU resources, of the original.
    pub(super) fn duplicate_object(&mut self, id: ObjectId) {
        let Some(mut copy) = self.find_object(id).cloned() else { return };
        let mut overrides = copy.overrides().clone();
        overrides.transform.position.x += layout::compute_side_offset(self.objects(), copy.instance().world_bounds());
        copy.initial_transform.position = overrides.transform.position;
        copy.set_overrides(overrides);
        self.record_undo_step(|document| document.insert_object(copy));
    }

    // These record no snapshot, so they are undoable only within a step that the caller has begun.

    pub(super) fn settings_mut(&mut self) -> &mut Settings {
        &mut self.state.settings
    }

    pub(super) fn find_object_mut(&mut self, id: ObjectId) -> Option<&mut SceneObject> {
        self.state.objects.iter_mut().find(|object| object.id == id)
    }

    /// Assigns new IDs to `objects`.
    pub(super) fn replace_objects(&mut self, objects: Vec<SceneObject>) {
        self.state.objects.clear();
        objects.into_iter().for_each(|object| self.insert_object(object));
    }

    /// Adds an object to the right of the others, at its real size.
    pub(super) fn append_model(&mut self, model: LoadedModel) {
        let id = self.allocate_active_id();
        append_side_by_side(&mut self.state.objects, id, model, None, self.state.settings.measure.file_unit);
    }

    fn insert_object(&mut self, mut object: SceneObject) {
        object.id = self.allocate_active_id();
        self.state.objects.push(object);
    }

    /// Returns an unused ID, and makes it the active one.
    fn allocate_active_id(&mut self) -> ObjectId {
        let id = ObjectId(self.created_object_count);
        self.created_object_count += 1;
        self.set_active_object(id);
        id
    }

    /// Moves the section plane to the center of the scene if it intersects nothing.
    pub(super) fn recenter_section_if_outside(&mut self) {
        let bounds = self.compute_world_bounds();
        if self.get_section_plane().is_some_and(|(plane, _)| !plane.intersects_box(bounds)) {
            self.state.settings.section.point = bounds.center().as_vec3();
        }
    }

    pub(super) fn set_pose_time(&mut self, time: Option<f32>) {
        self.state.objects.iter_mut().for_each(|object| object.set_pose_time(time));
    }

    /// Applies `change` to the current objects and to those of every snapshot, so that undo cannot revert it.
    pub(super) fn amend_objects(&mut self, change: impl FnMut(&mut SceneObject)) {
        let states = self.history.amend_snapshots().chain([&mut self.state]);
        states.flat_map(|state| &mut state.objects).for_each(change);
    }
}
