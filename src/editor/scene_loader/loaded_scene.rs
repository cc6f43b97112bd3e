//! The result of loading: posed and positioned objects, with their camera and settings.

use std::path::{Path, PathBuf};

use super::{
    clip_selector::ClipSelector,
    layout::{ModelLayout, place_at_shared_origin, place_in_source_units},
    options::SceneOptions,
    scene_access::SceneAccess,
};
use crate::{
    editor::{LoadedModel, ObjectId, ObjectOverrides, ObjectTransform, SceneObject, append_side_by_side},
    math::Plane,
    scene::{FramingTarget, ImageFile, OrbitCamera, SceneInstance},
    settings::{SettingDescriptor, SettingValue, Settings},
};

#[derive(Default)]
pub struct LoadedScene {
    /// Includes hidden objects, and those whose model has a [`LoadedModel::load_error`].
    pub objects: Vec<SceneObject>,
    /// One for each visible object, positioned by the [`ModelLayout`] and posed at `time`.
    pub instances: Vec<SceneInstance>,
    /// The selected animation clip of each of `instances`.
    pub clip_indices: Vec<Option<usize>>,
    pub camera: OrbitCamera,
    /// In seconds. `None` is the rest pose.
    pub time: Option<f32>,
    pub settings: Settings,
    /// The plane of `--section` in world space, which `settings` also has.
    pub section_plane: Option<Plane>,
    /// About the scene as a whole. Each model has its own.
    pub warnings: Vec<String>,
    /// The textures that a scene file names and the access policy denies, if the import options read them anyway.
    pub external_textures: Vec<PathBuf>,
    /// The shader directory in `settings`, if a scene file chose it and the options do not trust it.
    pub untrusted_shader_directory: Option<PathBuf>,
    /// The encoded files of embedded images, if the import options keep them.
    pub image_files: Vec<ImageFile>,
}

impl LoadedScene {
    pub(super) fn new(time: Option<f32>) -> Self {
        Self { time, ..Self::default() }
    }

    /// Does no I/O, so the window can call it on its own thread, where it knows `aspect_ratio`.
    pub fn from_models(
        models: Vec<LoadedModel>,
        options: &SceneOptions,
        layout: ModelLayout,
        aspect_ratio: f32,
    ) -> Self {
        let mut scene = Self { settings: options.resolve_settings(), ..Self::new(options.view.animation_time) };
        for (index, model) in models.into_iter().enumerate() {
            if let ModelLayout::SideBySide { file_unit } = layout {
                append_side_by_side(&mut scene.objects, ObjectId(index), model, options.view.up, file_unit);
            } else {
                let transform = ObjectTransform::from_up_axis(options.view.up.unwrap_or(model.scene.up));
                scene.objects.push(SceneObject::new(ObjectId(index), model, transform));
            }
        }
        match layout {
            ModelLayout::SideBySide { .. } => scene.with_object_transforms(None, options, aspect_ratio),
            ModelLayout::SharedOrigin => scene.with_shared_origin(options, aspect_ratio),
            ModelLayout::SourceUnits => {
                scene.select_clips(&options.clip);
                scene.with_source_units()
            }
        }
    }

    /// Applies a scene file's settings, except those that `options` overrides or `access` denies.
    pub(super) fn apply_stored_settings(
        &mut self,
        stored_values: Vec<(&'static SettingDescriptor, SettingValue)>,
        access: SceneAccess,
        options: &SceneOptions,
    ) {
        self.settings = options.resolve_settings();
        let mut has_stored_shader = false;
        for (descriptor, value) in stored_values {
            if options.has_override(descriptor.key) {
                continue;
            }
            has_stored_shader |= descriptor.key == "shading.shader";
            match access.check_setting_access(descriptor, &value, &options.import_options) {
                Ok(()) => descriptor.set_value(&mut self.settings, value),
                Err(error) => self.warnings.push(format!("`{}` is ignored: {error}.", descriptor.key)),
            }
        }
        if has_stored_shader && !options.trusts_shaders {
            self.untrusted_shader_directory = self.settings.shading.shader_directory().map(Path::to_owned);
        }
    }

    /// Positions each object by its own transform. The camera frames them unless there is a `stored_camera`.
    pub(super) fn with_object_transforms(
        mut self,
        stored_camera: Option<OrbitCamera>,
        options: &SceneOptions,
        aspect_ratio: f32,
    ) -> Self {
        self.select_clips(&options.clip);
        let visible_objects = self.objects.iter().filter(|object| object.is_visible());
        self.instances = visible_objects.map(|object| object.instance().clone()).collect();
        let world_from_upright_file =
            self.objects.first().map(SceneObject::world_from_upright_file).unwrap_or_default();
        self.camera = match stored_camera {
            Some(camera) => options.view.apply_to_camera(camera, world_from_upright_file),
            None => {
                let targets: Vec<_> = self.objects.iter().map(SceneObject::get_framing_target).collect();
                options.view.create_framed_camera(world_from_upright_file, &targets, aspect_ratio)
            }
        };
        if let Some(index) = self.objects.iter().position(|object| object.model().load_error.is_none()) {
            self.place_section(index, self.objects[index].instance().clone(), options);
        }
        self
    }

    fn with_shared_origin(mut self, options: &SceneOptions, aspect_ratio: f32) -> Self {
        self.select_clips(&options.clip);
        let (instances, world_from_upright_file) = place_at_shared_origin(&self.objects);
        // A posed model is framed over its whole clip, so that images of different times line up.
        let motion_bounds = (self.objects.iter().zip(&self.clip_indices))
            .map(|(object, &clip_index)| Some(object.model().get_motion_bounds(self.time.and(clip_index)?)));
        let targets: Vec<_> =
            instances.iter().zip(motion_bounds).map(|(it, bounds)| FramingTarget::from_object(it, bounds)).collect();
        self.camera = options.view.create_framed_camera(world_from_upright_file, &targets, aspect_ratio);
        self.instances = instances;
        if let Some(first) = self.instances.first().cloned() {
            self.place_section(0, first, options);
        }
        self
    }

    pub(super) fn with_source_units(self) -> Self {
        Self { instances: place_in_source_units(&self.objects), ..self }
    }

    /// Poses each visible object that has the selected clip, and fills `clip_indices`.
    fn select_clips(&mut self, selector: &ClipSelector) {
        for object in self.objects.iter_mut().filter(|object| object.is_visible()) {
            let selected_index = selector.find_index(&object.model().scene.clips, object.overrides().clip_index);
            if let Some(clip_index) = selected_index {
                object.set_overrides(ObjectOverrides { clip_index, ..object.overrides().clone() });
                object.set_pose_time(self.time);
            }
            self.clip_indices.push(selected_index);
        }
    }

    /// `--section` is in the file coordinates of the object at `object_index`, which the layout put at `instance`.
    fn place_section(&mut self, object_index: usize, instance: SceneInstance, options: &SceneOptions) {
        let Some(request) = options.view.section else { return };
        self.section_plane = request.resolve_plane(&instance, self.objects[object_index].overrides().transform.up);
        if let Some(plane) = self.section_plane {
            self.settings.section = self.settings.section.with_plane(plane);
            self.warnings.extend(request.format_miss_warning(plane, &self.instances));
        }
    }
}
