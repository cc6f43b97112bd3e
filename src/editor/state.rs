//! [`Editor`]: the owner of every subsystem, and the operations that involve several of them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{
    directory_navigator::DirectoryNavigator,
    document::{Document, LoadedModel, MaterialKey, ObjectId, SceneObject, get_display_name},
    environment_loader::EnvironmentLoader,
    export_queue::{ExportJob, ExportQueue, ExternalImagePolicy},
    hot_reload::{self, HotReloader},
    load_queue::{LoadQueue, LoadResult, ReplacementReason, describe_paths},
    measurement::MeasurementState,
    mesh_generator::MeshGenerator,
    notification::Notification,
    permissions::ScenePermissions,
    preference_store::RecentFiles,
    preference_tracker::PreferenceTracker,
    recovery::RecoveryStore,
    save_state::SaveState,
    scene_file::find_single_scene_file,
    scene_loader::{LoadedScene, ModelLayout, SceneOptions},
    scene_opener::{OpenedContents, OpenedScene, SceneOpener},
    scene_queries::SceneQueries,
    selection::SelectionState,
    texture_assignment::{TextureSlotTarget, spawn_texture_load},
    viewport::ViewportState,
};
use crate::{
    import::{self, ImportOptions, MoleculeOptions, SAMPLE_MODEL_PATH},
    scene::TextureSlot,
    settings::{EnvironmentSource, Settings, ShadingModel, ViewChannel},
    util::{
        file_system::{resolve_path, to_absolute_path},
        task::{TaskPool, Waker},
    },
};

/// Only `document` is subject to undo.
pub struct Editor {
    pub document: Document,
    pub viewport: ViewportState,
    pub selection: SelectionState,
    pub measurement: MeasurementState,
    pub queries: SceneQueries,
    pub environment: EnvironmentLoader,
    pub loads: LoadQueue,
    pub exports: ExportQueue,
    pub navigator: DirectoryNavigator,
    pub save_state: SaveState,
    pub permissions: ScenePermissions,
    pub preference_tracker: PreferenceTracker,
    pub recent_files: RecentFiles,
    /// Not yet shown to the user.
    pub notifications: Vec<Notification>,
    hot_reloader: HotReloader,
    mesh_generator: MeshGenerator,
}

impl Editor {
    /// `waker` is called from other threads whenever [`Self::poll_tasks`] has work to do.
    pub fn new(settings: Settings, waker: Waker) -> Self {
        let task_pool = TaskPool::with_waker(waker.clone());
        Self {
            viewport: ViewportState::default(),
            selection: SelectionState::default(),
            measurement: MeasurementState::default(),
            queries: SceneQueries::new(task_pool.clone()),
            environment: EnvironmentLoader::new(task_pool.clone(), &settings),
            loads: LoadQueue::new(task_pool.clone()),
            exports: ExportQueue::new(task_pool.clone()),
            navigator: DirectoryNavigator::new(task_pool.clone()),
            save_state: SaveState::default(),
            permissions: ScenePermissions::default(),
            preference_tracker: PreferenceTracker::new(&settings),
            recent_files: RecentFiles::default(),
            notifications: Vec::new(),
            hot_reloader: HotReloader::new(waker),
            mesh_generator: MeshGenerator::new(task_pool),
            document: Document::new(settings),
        }
    }

    /// Applies the results of finished background tasks, and starts those that are due. Opens the sample model if
    /// nothing has been opened and nothing is loading.
    pub fn poll_tasks(&mut self) {
        while let Some(result) = self.loads.poll_result() {
            let result = result.map(|result| self.apply_load_result(result));
            self.report_error(result);
        }
        if self.save_state.source_paths().is_empty()
            && self.document.created_object_count() == 0
            && self.loads.is_empty()
        {
            self.open_sample();
        }
        self.mesh_generator.poll_task(&mut self.document, &mut self.notifications);
        self.exports.poll_task(&mut self.notifications);
        self.environment.poll_task(&mut self.document, &mut self.notifications);
        if self.navigator.poll_listing() && self.navigator.has_stepped() {
            self.prefetch_next_file();
        }
        self.hot_reloader.poll_changes(&self.document, &mut self.loads);
        if self.save_state.poll_edits(&self.document, &self.viewport) {
            self.update_recovery_file();
        }
        self.selection.update_selection(&self.document);
    }

    fn report_error(&mut self, result: Result<()>) {
        self.notifications.extend(result.err().as_ref().map(Notification::from_error));
    }

    // Starting loads

    /// Replaces the scene with the models or the scene file in `paths`. An HDRI among them becomes the environment.
    pub fn open_paths(&mut self, paths: Vec<PathBuf>, options: SceneOptions) {
        let paths = self.extract_environment(paths);
        if paths.is_empty() {
            return;
        }
        self.loads.cancel_all();
        let opener = self.create_scene_opener(options);
        self.loads.spawn_load(describe_paths(&paths), &self.document, move |loader| {
            opener.open_paths_or_collection(&paths, loader).map(LoadResult::SceneOpened)
        });
    }

    /// Completes immediately, unless the sample has unsaved edits to recover.
    pub(super) fn open_sample(&mut self) {
        self.loads.cancel_all();
        self.update_recovery_file();
        let paths = vec![PathBuf::from(SAMPLE_MODEL_PATH)];
        if self.save_state.recovery_store().find_latest(&paths).is_some() {
            self.open_paths(paths, SceneOptions::default());
        } else {
            self.switch_scene(OpenedScene::from_sample());
        }
    }

    /// Loads the open files again without their unsaved edits.
    pub(super) fn discard_edits(&mut self) {
        let paths = self.save_state.source_paths().to_vec();
        let opener = SceneOpener {
            recovery_store: RecoveryStore::default(),
            ..self.create_scene_opener(SceneOptions::default())
        };
        self.loads.cancel_all();
        self.loads.spawn_load(describe_paths(&paths), &self.document, move |loader| {
            opener.open_paths(&paths, loader).map(LoadResult::SceneReverted)
        });
    }

    /// Opens the next (`direction` 1) or previous (-1) file in the directory.
    pub(super) fn step_through_directory(&mut self, direction: isize) {
        let opener = self.create_scene_opener(SceneOptions::default());
        self.navigator.start_step(direction, opener, &self.document, &mut self.loads);
    }

    /// Starts loading the file that the next directory step is likely to open, unless that has been done.
    pub fn prefetch_next_file(&mut self) {
        if let Some(path) = self.navigator.find_prefetch_candidate().filter(|_| self.loads.is_empty()) {
            let opener = self.create_scene_opener(SceneOptions::default());
            self.navigator.start_prefetch(path, opener);
        }
    }

    /// Updates the recovery file first, because the opener may read it.
    fn create_scene_opener(&mut self, options: SceneOptions) -> SceneOpener {
        self.update_recovery_file();
        SceneOpener {
            options: SceneOptions {
                import_options: self.permissions.apply_to_options(options.import_options),
                ..options
            },
            recovery_store: self.save_state.recovery_store().clone(),
            trust_store: self.permissions.trust_store.clone(),
            aspect_ratio: self.viewport.aspect_ratio,
        }
    }

    /// Adds the models in `paths` beside the existing objects. An HDRI among them becomes the environment.
    pub fn add_models(&mut self, paths: Vec<PathBuf>) {
        let paths = self.extract_environment(paths);
        if paths.is_empty() {
            return;
        }
        let options = self.permissions.apply_to_options(ImportOptions::default());
        self.loads.spawn_load(describe_paths(&paths), &self.document, move |loader| {
            let (models, errors) = loader.load_models(&paths, &options)?;
            Ok(LoadResult::ModelsAdded { models, errors })
        });
    }

    /// Opens the last HDRI in `paths`, and returns the paths that are not HDRIs.
    fn extract_environment(&mut self, mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
        if let Some(path) = paths.extract_if(.., |path| EnvironmentSource::has_extension(path)).last() {
            self.environment.open_file(&path);
        }
        paths
    }

    pub(super) fn reload_model(&mut self, id: ObjectId) {
        self.spawn_reload(id, ReplacementReason::Reload, |_| {});
    }

    /// Reloads the model of an object, and permits it to read and search `directory`.
    pub fn locate_textures(&mut self, id: ObjectId, directory: &Path) {
        let directory = to_absolute_path(directory);
        self.report_error(self.permissions.trust_directory(&directory));
        self.spawn_reload(id, ReplacementReason::TextureSearch, |options| {
            options.texture_directories.retain(|existing| *existing != directory);
            options.texture_directories.push(directory.clone());
            options.asset_paths.push(directory);
        });
    }

    /// Reloads a molecule with another assembly or model.
    pub fn set_molecule_selection(&mut self, id: ObjectId, molecule: MoleculeOptions) {
        self.spawn_reload(id, ReplacementReason::SourceChange, |options| options.molecule = molecule);
    }

    fn spawn_reload(
        &mut self,
        id: ObjectId,
        reason: ReplacementReason,
        change_options: impl FnOnce(&mut ImportOptions),
    ) {
        let Some(model) = self.document.find_object(id).map(SceneObject::model) else { return };
        let Some(path) = model.path.clone() else { return };
        let mut options = model.import_options.clone();
        change_options(&mut options);
        self.loads.spawn_model_replacement(id, path, options, reason, &self.document);
    }

    /// Replaces the model of an object with the one at `path`, and keeps its overrides.
    pub fn relocate_model(&mut self, id: ObjectId, path: PathBuf) {
        if let Some(options) = self.document.find_object(id).map(|object| object.model().import_options.clone()) {
            self.loads.spawn_model_replacement(id, path, options, ReplacementReason::SourceChange, &self.document);
        }
    }

    /// Regenerates an object that is the sphere demo.
    pub fn set_sphere_count(&mut self, id: ObjectId, count: u64) {
        self.relocate_model(id, format!("{},count={count}", import::DEMO_SPHERES_PATH).into());
    }

    pub fn assign_texture(&mut self, target: TextureSlotTarget, path: PathBuf) {
        let TextureSlotTarget { object, material, slot } = target;
        spawn_texture_load(&mut self.loads, &self.document, object, material, vec![(path, slot)]);
    }

    /// Assigns each image to the slots of `material` that its file name implies, and returns whether any is assigned.
    /// A single image with no such name is the base color. An HDRI becomes the environment, unless it is one of several
    /// images and its name implies a slot.
    pub fn assign_textures_by_name(&mut self, material: Option<(ObjectId, MaterialKey)>, paths: Vec<PathBuf>) -> bool {
        let (mut assignments, is_single_file) = (Vec::new(), paths.len() == 1);
        for path in paths {
            let mut slots: Vec<_> = import::infer_texture_usages(&path).iter().map(|usage| usage.slot).collect();
            if EnvironmentSource::has_extension(&path) && (is_single_file || slots.is_empty()) {
                self.environment.open_file(&path);
                continue;
            }
            slots.extend((slots.is_empty() && is_single_file).then_some(TextureSlot::BaseColor));
            if slots.is_empty() || material.is_none() {
                let text = format!("Drop {} on a texture slot in the Material page", get_display_name(&path));
                self.notifications.push(Notification::warning(text));
            }
            assignments.extend(slots.into_iter().map(|slot| (path.clone(), slot)));
        }
        let Some((object, material)) = material.filter(|_| !assignments.is_empty()) else { return false };
        spawn_texture_load(&mut self.loads, &self.document, object, material, assignments);
        true
    }

    // Applying loads

    fn apply_load_result(&mut self, result: LoadResult) {
        match result {
            LoadResult::SceneOpened(scene) => self.switch_scene(scene),
            LoadResult::SceneReverted(scene) => {
                let camera = self.viewport.camera;
                self.save_state.discard_recovery_file();
                self.document.begin_undo_step();
                self.replace_contents(scene);
                self.document.end_undo_step();
                self.viewport.camera = camera;
            }
            LoadResult::DirectoryStepFailed(errors) => {
                self.notifications.extend(errors.iter().map(Notification::from_error));
                self.notifications
                    .push(Notification::warning("No other file in this directory can be opened".to_owned()));
            }
            LoadResult::ModelsAdded { models, errors } => {
                self.notifications.extend(errors.iter().map(Notification::from_error));
                models.iter().for_each(|model| self.report_added_model(model));
                self.document
                    .record_undo_step(|document| models.into_iter().for_each(|model| document.append_model(model)));
                self.viewport.frame_scene(&self.document);
            }
            LoadResult::ModelReplaced { id, model, reason } => {
                self.notifications.extend(reason.create_notification(&model));
                self.report_loaded_model(&model);
                self.document.record_undo_step(|document| {
                    if let Some(object) = document.find_object_mut(id) {
                        object.replace_model(model);
                    }
                });
            }
            LoadResult::TexturesAssigned { paths, edits } => {
                paths.iter().for_each(|path| _ = self.permissions.external_textures.remove(path));
                self.document.record_undo_step(|document| edits.into_iter().for_each(|edit| document.apply_edit(edit)));
            }
            LoadResult::ModelHotReloaded(reload) => {
                self.notifications.extend(self.hot_reloader.apply_model(reload, &mut self.document));
            }
            LoadResult::TextureHotReloaded { path, image } => {
                self.notifications.push(hot_reload::apply_texture(&path, &image, &mut self.document));
            }
        }
    }

    /// Also clears the undo history, which would otherwise keep every model ever opened in memory.
    fn switch_scene(&mut self, scene: OpenedScene) {
        self.update_recovery_file();
        if self.save_state.has_recovery_file() && scene.source_paths != self.save_state.source_paths() {
            let name = describe_paths(self.save_state.source_paths());
            self.notifications
                .push(Notification::info(format!("Unsaved edits to {name} will be restored when you reopen it")));
        }
        self.document.clear_history();
        self.permissions.clear_scene_restrictions();
        self.replace_contents(scene);
        self.navigator.set_current_path(self.save_state.source_paths().first());
    }

    fn replace_contents(&mut self, opened: OpenedScene) {
        let format = opened.collect_models().first().map_or("", |model| model.format);
        let OpenedScene { source_paths, contents, untrusted_shaders, errors } = opened;
        let scene_path = find_single_scene_file(&source_paths);
        self.notifications.extend(errors.iter().map(Notification::from_error));
        if scene_path.is_none() {
            self.preference_tracker.restore_user_settings(self.document.settings_mut(), format);
        }
        let (scene, recovery_file) = match contents {
            OpenedContents::Scene(scene, recovery_file) => (*scene, recovery_file),
            OpenedContents::Models(models, options) => {
                let layout = ModelLayout::SideBySide { file_unit: self.document.settings().measure.file_unit };
                (LoadedScene::from_models(models, &options, layout, self.viewport.aspect_ratio), None)
            }
        };
        for (index, model) in scene.objects.iter().map(SceneObject::model).enumerate() {
            // Several objects of a scene file can share one model, which is reported once.
            if !scene.objects[..index].iter().any(|earlier| std::ptr::eq(earlier.model(), model)) {
                self.report_added_model(model);
            }
        }
        self.notifications.extend(scene.warnings.into_iter().map(Notification::warning));
        self.document.replace_objects(scene.objects);
        if let Some(path) = scene_path {
            self.preference_tracker.apply_scene_settings(self.document.settings_mut(), &scene.settings);
            self.recent_files.add_path(path);
        } else if let Some(plane) = scene.section_plane {
            self.document.settings_mut().section = self.document.settings().section.with_plane(plane);
        } else {
            self.document.recenter_section_if_outside();
        }
        self.environment.retry_failed_source();
        self.permissions.untrusted_shaders.extend(untrusted_shaders);
        self.permissions.external_textures.extend(scene.external_textures);
        self.measurement.clear();
        self.viewport.reset_for_scene(scene.camera, scene.time);
        self.save_state.start_tracking(source_paths, recovery_file, &self.document, &self.viewport);
    }

    fn report_added_model(&mut self, model: &LoadedModel) {
        self.report_loaded_model(model);
        // The UI shows a banner for missing textures instead.
        if !model.warnings.is_empty() && model.missing_textures.is_empty() {
            self.notifications
                .push(Notification::warning(format!("{} was loaded with warnings; see the Console", model.name)));
        }
    }

    /// Logs the diagnostics of `model`, and adds it to the recent files.
    fn report_loaded_model(&mut self, model: &LoadedModel) {
        if let Some(error) = &model.load_error {
            return log::warn!("{error}");
        }
        let Some(path) = &model.path else { return };
        self.recent_files.add_path(path);
        log::info!("Opened {}", path.display());
        for warning in &model.warnings {
            log::warn!("{}: {warning}", model.name);
        }
        for image_path in model.sources.external_images.iter().map(|path| resolve_path(path)) {
            log::warn!("{}: The texture {} is outside the model's directories.", model.name, image_path.display());
        }
    }

    // Custom shading

    /// Selects the shader file or directory at `path`, and trusts it.
    pub fn open_shaders(&mut self, path: &Path) {
        self.select_shading_model(ShadingModel::Custom, |settings| settings.shading.shader = to_absolute_path(path));
        self.trust_shaders();
    }

    pub fn open_matcap(&mut self, path: &Path) {
        self.select_shading_model(ShadingModel::Matcap, |settings| settings.shading.matcap = to_absolute_path(path));
    }

    /// Applies `change`, and selects `model` unless one side of the split comparison already uses it.
    fn select_shading_model(&mut self, model: ShadingModel, change: impl FnOnce(&mut Settings)) {
        self.document.record_undo_step(|document| {
            let settings = document.settings_mut();
            change(settings);
            if !settings.uses_shading_model(model) {
                (settings.shading.model, settings.view.channel) = (model, ViewChannel::Shaded);
            }
        });
    }

    pub fn trust_shaders(&mut self) {
        let result = self.permissions.trust_shaders(self.document.settings());
        self.report_error(result);
    }

    /// Returns the settings to render with, in which PBR replaces an untrusted shader.
    pub fn get_render_settings(&self) -> Settings {
        self.permissions.remove_untrusted_shader(self.document.settings().clone())
    }

    // Saving and exporting

    /// Overwrites the open scene file. Returns `false` if the user must choose a path instead.
    pub fn save_scene_in_place(&mut self) -> bool {
        let Some(path) = self.save_state.scene_path().map(Path::to_owned) else { return false };
        if self.save_state.has_scene_changed_on_disk() {
            let name = get_display_name(&path);
            let text = format!("{name} has changed on disk since it was opened. Overwrite it, or choose another name");
            self.notifications.push(Notification::warning(text));
            return false;
        }
        self.save_scene(&path);
        true
    }

    /// Appends the scene extension to `path` if it lacks it, so that no model can be overwritten.
    pub fn save_scene(&mut self, path: &Path) {
        let path = match self.save_state.write_scene(path, &self.document, &self.viewport) {
            Ok(path) => path,
            Err(error) => return self.report_error(Err(error)),
        };
        // Shaders that are running now need no confirmation when the scene is reopened.
        if !self.get_render_settings().shading.shader.as_os_str().is_empty() {
            self.trust_shaders();
        }
        let settings = self.document.settings().clone();
        self.preference_tracker.apply_scene_settings(self.document.settings_mut(), &settings);
        self.environment.retry_failed_source();
        self.recent_files.add_path(&path);
        self.navigator.set_current_path(Some(&path));
        self.notifications.push(Notification::info(format!("Saved {}", get_display_name(&path))));
    }

    /// Writes the unsaved edits to the recovery file, or deletes it if there are none.
    pub fn update_recovery_file(&mut self) {
        let result = self.save_state.update_recovery_file(&self.document, &self.viewport);
        self.report_error(result);
    }

    pub fn export_model(&mut self, path: PathBuf, external_image_policy: ExternalImagePolicy) {
        self.exports.enqueue_job(ExportJob {
            objects: self.document.objects().to_vec(),
            settings: self.document.settings().clone(),
            time: self.viewport.playback.time,
            external_image_policy,
            external_textures: self.permissions.external_textures.clone(),
            path,
        });
    }
}
