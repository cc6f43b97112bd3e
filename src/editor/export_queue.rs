//! Exports the scene as one model file, in the background.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{
    document::{SceneObject, TextureOverride, get_display_name},
    notification::Notification,
    scene_loader::{SceneLoader, create_model_export, place_in_source_units},
};
use crate::{
    export::{EXPORT_FORMATS, ExportFormat, detect_export_format},
    import::{self, ImportOptions},
    scene::ImageFile,
    settings::Settings,
    util::{
        file_system::find_unused_path,
        task::{Task, TaskPool, TaskPriority},
    },
};

/// What an export does with the images that [`super::ScenePermissions::collect_external_images`] returns.
#[derive(Clone, Copy, PartialEq)]
pub enum ExternalImagePolicy {
    Omit,
    Embed,
}

/// Runs one job at a time, in order, so that the last request for a path determines its contents.
pub struct ExportQueue {
    task_pool: TaskPool,
    queued_jobs: VecDeque<ExportJob>,
    /// The output path, and the task that returns the warnings.
    running_job: Option<(PathBuf, Task<Vec<String>>)>,
}

impl ExportQueue {
    pub(super) fn new(task_pool: TaskPool) -> Self {
        Self { task_pool, queued_jobs: VecDeque::new(), running_job: None }
    }

    /// The name of the file that is being written.
    pub fn get_current_export_name(&self) -> Option<String> {
        self.running_job.as_ref().map(|(path, _)| get_display_name(path))
    }

    /// A path without an extension gets the default one. The user has not confirmed overwriting the resulting path, so
    /// it is made unique.
    pub(super) fn enqueue_job(&mut self, mut job: ExportJob) {
        if job.path.extension().is_none() {
            job.path = find_unused_path(&job.path.with_extension(EXPORT_FORMATS[0].extension));
        }
        self.queued_jobs.push_back(job);
        if self.running_job.is_none() {
            self.start_next_job();
        }
    }

    pub(super) fn poll_task(&mut self, notifications: &mut Vec<Notification>) {
        let Some((path, task)) = &self.running_job else { return };
        match task.poll_result() {
            None => return,
            Some(Err(error)) => notifications.push(Notification::from_error(&error)),
            Some(Ok(warnings)) => {
                notifications.extend(warnings.into_iter().map(Notification::warning));
                notifications.push(Notification::info(format!("Exported {}", path.display())));
            }
        }
        self.start_next_job();
    }

    fn start_next_job(&mut self) {
        self.running_job = (self.queued_jobs.pop_front())
            .map(|job| (job.path.clone(), self.task_pool.spawn_task(TaskPriority::Normal, move |_| job.write_file())));
    }
}

/// Returns whether an export to `path` includes textures.
pub fn is_textured_export(path: &Path) -> bool {
    path.extension().is_none() || detect_export_format(path).is_ok_and(ExportFormat::supports_textures)
}

/// A snapshot of what to export.
pub(super) struct ExportJob {
    pub objects: Vec<SceneObject>,
    pub settings: Settings,
    pub time: Option<f32>,
    pub external_image_policy: ExternalImagePolicy,
    pub external_textures: BTreeSet<PathBuf>,
    pub path: PathBuf,
}

impl ExportJob {
    /// Returns the warnings.
    fn write_file(mut self) -> Result<Vec<String>> {
        let context = format!("cannot write {}", self.path.display());
        let format = detect_export_format(&self.path).context(context.clone())?;
        if format.supports_textures() && self.external_image_policy == ExternalImagePolicy::Omit {
            self.remove_external_images().context(context)?;
        }
        let mut export = create_model_export(&self.objects, place_in_source_units(&self.objects), &self.settings);
        if format.supports_textures() {
            export.image_files = self.load_embedded_image_files();
        }
        export.write_file(&self.path)
    }

    /// A model does not keep the encoded files of its embedded images, so it is imported again. If that fails, the
    /// exporter encodes its images as PNG.
    fn load_embedded_image_files(&self) -> Vec<ImageFile> {
        let models = self.objects.iter().filter(|object| object.is_visible()).map(SceneObject::model);
        let options_by_path: BTreeMap<_, _> = models
            .filter(|model| model.scene.appearance.images.iter().any(|image| image.path.is_none()))
            .filter_map(|model| {
                Some((model.path.as_ref()?, ImportOptions { keeps_image_files: true, ..model.import_options.clone() }))
            })
            .collect();
        let imports = options_by_path
            .into_iter()
            .filter_map(|(path, options)| import::load_model(path, &options, &Default::default()).ok());
        imports.flat_map(|imported| imported.image_files).collect()
    }

    /// Reloads the affected models without external images, because other textures may be derived from those.
    fn remove_external_images(&mut self) -> Result<()> {
        // Each original, and its reloaded counterpart.
        let mut reloaded_objects = Vec::<(SceneObject, SceneObject)>::new();
        for object in self.objects.iter_mut().filter(|object| object.is_visible()) {
            let original = object.clone();
            let model = original.model();
            if let Some((_, reloaded)) = reloaded_objects.iter().find(|(other, _)| std::ptr::eq(other.model(), model)) {
                object.share_model_from(reloaded);
            } else if !model.sources.external_images.is_empty() {
                let options = ImportOptions { reads_external_images: false, ..model.import_options.clone() };
                object.replace_model(SceneLoader::default().load_model(&model.get_source_path(), options)?);
                reloaded_objects.push((original, object.clone()));
            }
            object.update_texture_overrides(
                |path| self.external_textures.contains(path),
                |texture| *texture = TextureOverride::default(),
            );
            object.set_pose_time(self.time);
        }
        Ok(())
    }
}
