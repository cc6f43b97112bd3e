//! Loads models and scene files for the window and for every command. It uses none of the editor's state.

mod clip_selector;
mod layout;
mod loaded_scene;
mod model_export;
mod options;
mod scene_access;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};

use self::scene_access::SceneAccess;
pub use self::{
    clip_selector::ClipSelector,
    layout::{ModelLayout, place_in_source_units},
    loaded_scene::LoadedScene,
    model_export::create_model_export,
    options::SceneOptions,
};
use crate::{
    editor::{
        ImageOverride, LoadedModel, ObjectId, ObjectOverrides, ObjectTransform, SceneFile, SceneObject,
        ScenePathResolver, TrustStore, find_single_scene_file, is_scene_file,
    },
    geometry::procedural_meshes::ProceduralMesh,
    import::{self, ImportOptions, SAMPLE_MODEL_PATH},
    scene::{Image, ImageFile},
    util::task::ProgressReporter,
};

/// The default is what a command uses: it trusts nothing and shares no images.
#[derive(Clone, Default)]
pub struct SceneLoader {
    pub progress: ProgressReporter,
    pub trust_store: TrustStore,
    /// Images that are already in memory, by name. One that is loaded again shares their memory and GPU texture.
    pub shared_images: HashMap<String, Arc<Image>>,
}

impl SceneLoader {
    /// Loads `paths`, which are either models or a single scene file, and fails if any of them cannot be read.
    /// `aspect_ratio` is that of the image in which the camera frames the scene.
    pub fn load_scene(
        &self,
        paths: &[PathBuf],
        options: &SceneOptions,
        layout: ModelLayout,
        aspect_ratio: f32,
    ) -> Result<LoadedScene> {
        let scene = if let Some(path) = find_single_scene_file(paths) {
            let scene = self.load_scene_file(&SceneFile::read_file(path)?, path, Some(path), options, aspect_ratio)?;
            if layout == ModelLayout::SourceUnits { scene.with_source_units() } else { scene }
        } else {
            let mut image_files = Vec::new();
            let load = |path: &PathBuf| self.import_model(path, options.import_options.clone(), &mut image_files);
            let models = paths.iter().map(load).collect::<Result<_>>()?;
            LoadedScene { image_files, ..LoadedScene::from_models(models, options, layout, aspect_ratio) }
        };
        if let Some(first) = scene.instances.first().filter(|_| scene.clip_indices.iter().all(Option::is_none)) {
            options.clip.report_missing_clip(&first.scene.clips).with_context(|| paths[0].display().to_string())?;
        }
        Ok(scene)
    }

    /// Loads the models and images of `file`, which was read from `path`. A model that cannot be read becomes an empty
    /// object with a [`LoadedModel::load_error`].
    ///
    /// `origin_scene` is the scene file that the user opened, whose location decides which files may be read. It differs
    /// from `path` for a recovery file, and is `None` if that holds edits of plain models.
    pub fn load_scene_file(
        &self,
        file: &SceneFile,
        path: &Path,
        origin_scene: Option<&Path>,
        options: &SceneOptions,
        aspect_ratio: f32,
    ) -> Result<LoadedScene> {
        let resolver = ScenePathResolver::for_scene_file(path);
        let access = SceneAccess { scene_path: origin_scene, trust_store: &self.trust_store };
        let mut scene = LoadedScene::new(options.view.animation_time.or(file.time));
        for (index, record) in file.objects.iter().enumerate() {
            let model_path = resolver.resolve_path(&record.model_path);
            let import_options = access.resolve_import_options(record, &resolver, &options.import_options);
            let mut object = self.load_object(model_path, import_options, &mut scene);
            self.progress.check_cancelled()?;
            let mut overrides = record.to_overrides(object.model().scene.up, &resolver)?;
            overrides.transform.up = options.view.up.unwrap_or(overrides.transform.up);
            self.load_override_textures(&mut overrides, object.model(), access, &options.import_options, &mut scene);
            object.id = ObjectId(index);
            object.set_overrides(overrides);
            object.set_pose_time(scene.time);
            scene.objects.push(object);
        }
        scene.apply_stored_settings(file.resolve_settings(&resolver)?, access, options);
        Ok(scene.with_object_transforms(file.resolve_camera()?, options, aspect_ratio))
    }

    /// Returns the path and the import options of each model that `path` stands for: itself, or a scene file's models.
    pub fn list_models(&self, path: &Path, options: &ImportOptions) -> Result<Vec<(PathBuf, ImportOptions)>> {
        if !is_scene_file(path) {
            return Ok(vec![(path.to_owned(), options.clone())]);
        }
        let resolver = ScenePathResolver::for_scene_file(path);
        let access = SceneAccess { scene_path: Some(path), trust_store: &self.trust_store };
        let models = SceneFile::read_file(path)?.objects.into_iter().map(|record| {
            (resolver.resolve_path(&record.model_path), access.resolve_import_options(&record, &resolver, options))
        });
        Ok(models.collect())
    }

    /// Returns the models that could be read, and the errors of the others. Fails only if none could be read.
    pub fn load_models(
        &self,
        paths: &[PathBuf],
        options: &ImportOptions,
    ) -> Result<(Vec<LoadedModel>, Vec<anyhow::Error>)> {
        let (mut models, mut errors) = (Vec::new(), Vec::new());
        for path in paths {
            match self.load_model(path, options.clone()) {
                Ok(model) => models.push(model),
                Err(error) => errors.push(error),
            }
        }
        if models.is_empty() {
            bail!(Vec::from_iter(errors.iter().map(|error| format!("{error:#}"))).join("\n"));
        }
        Ok((models, errors))
    }

    pub fn load_model(&self, path: &Path, options: ImportOptions) -> Result<LoadedModel> {
        self.import_model(path, options, &mut Vec::new())
    }

    /// Appends to `image_files` those that `options` asks to keep.
    fn import_model(
        &self,
        path: &Path,
        options: ImportOptions,
        image_files: &mut Vec<ImageFile>,
    ) -> Result<LoadedModel> {
        ensure!(!is_scene_file(path), "{}: a scene file cannot be combined with other files", path.display());
        if path == SAMPLE_MODEL_PATH {
            return Ok(LoadedModel::from_builtin_sample());
        }
        if ProceduralMesh::is_path(path) {
            let mesh = ProceduralMesh::from_path(path).with_context(|| path.display().to_string())?;
            return Ok(LoadedModel::from_procedural_mesh(mesh));
        }
        let mut imported = import::load_model(path, &options, &self.progress)?;
        Arc::make_mut(&mut imported.scene.appearance).images.iter_mut().for_each(|image| self.share_image(image));
        image_files.append(&mut imported.image_files);
        Ok(LoadedModel::from_import(std::path::absolute(path)?, options, imported))
    }

    pub fn load_image(&self, path: &Path) -> Result<Arc<Image>> {
        let mut image = import::load_image(&std::path::absolute(path)?)?;
        self.share_image(&mut image);
        Ok(image)
    }

    fn share_image(&self, image: &mut Arc<Image>) {
        if let Some(shared) = self.shared_images.get(&image.name).filter(|shared| *shared == image) {
            *image = shared.clone();
        }
    }

    /// Shares the model of an object in `scene` that has the same `path` and `options`.
    fn load_object(&self, path: PathBuf, options: ImportOptions, scene: &mut LoadedScene) -> SceneObject {
        let has_same_model = |object: &&SceneObject| {
            object.model().get_source_path() == path && object.model().import_options == options
        };
        if let Some(object) = scene.objects.iter().find(has_same_model) {
            return object.clone();
        }
        let model = self.import_model(&path, options.clone(), &mut scene.image_files);
        let model = model.unwrap_or_else(|error| LoadedModel::from_load_error(path, options, &error));
        let transform = ObjectTransform::from_up_axis(model.scene.up);
        SceneObject::new(ObjectId(scene.objects.len()), model, transform)
    }

    /// Reads the images that `overrides` names, and records in `scene` those that are denied or unreadable.
    fn load_override_textures(
        &self,
        overrides: &mut ObjectOverrides,
        model: &LoadedModel,
        access: SceneAccess,
        scene_options: &ImportOptions,
        scene: &mut LoadedScene,
    ) {
        // A built-in model has no import options of its own.
        let options = if model.path.is_some() { &model.import_options } else { scene_options };
        for texture in overrides.materials.values_mut().flat_map(|material| material.textures.values_mut()) {
            let Some(path) = texture.path() else { continue };
            if let Err(error) = access.check_image_access(path, model.path.as_deref(), options) {
                if !options.reads_external_images {
                    scene.warnings.push(format!("A texture is omitted: {error}."));
                    continue;
                }
                scene.external_textures.push(path.to_owned());
            }
            match self.load_image(path) {
                Ok(image) => texture.image = Some(ImageOverride::Assigned(image)),
                Err(error) => scene.warnings.push(format!("{error:#}")),
            }
        }
    }
}
