//! Runs loads in the background, and delivers their results in the order of the requests.

use std::{collections::VecDeque, path::PathBuf, sync::Arc};

use anyhow::Result;

use super::{
    document::{Document, DocumentEdit, LoadedModel, ObjectId, get_display_name},
    notification::Notification,
    scene_loader::SceneLoader,
    scene_opener::OpenedScene,
};
use crate::{
    import::ImportOptions,
    scene::Image,
    util::task::{ProgressReporter, Task, TaskPool, TaskPriority},
};

/// The output of a load, which the editor applies on its own thread. A load that fails changes nothing.
pub(super) enum LoadResult {
    SceneOpened(OpenedScene),
    /// The open files without their unsaved edits.
    SceneReverted(OpenedScene),
    /// The error of every file that the step tried.
    DirectoryStepFailed(Vec<anyhow::Error>),
    ModelsAdded {
        models: Vec<LoadedModel>,
        errors: Vec<anyhow::Error>,
    },
    ModelReplaced {
        id: ObjectId,
        model: LoadedModel,
        reason: ReplacementReason,
    },
    TexturesAssigned {
        paths: Vec<PathBuf>,
        edits: Vec<DocumentEdit>,
    },
    ModelHotReloaded(HotReloadedModel),
    TextureHotReloaded {
        path: PathBuf,
        image: Arc<Image>,
    },
}

impl LoadResult {
    fn collect_models(&self) -> Vec<&LoadedModel> {
        match self {
            Self::SceneOpened(scene) | Self::SceneReverted(scene) => scene.collect_models(),
            Self::ModelsAdded { models, .. } => models.iter().collect(),
            Self::ModelReplaced { model, .. } => vec![model],
            Self::ModelHotReloaded(reload) => reload.model.iter().collect(),
            Self::DirectoryStepFailed(_) | Self::TexturesAssigned { .. } | Self::TextureHotReloaded { .. } => {
                Vec::new()
            }
        }
    }
}

pub(super) struct HotReloadedModel {
    pub id: ObjectId,
    pub name: String,
    pub model: Result<LoadedModel>,
    /// If `model` is an error, a change under one of these paths triggers another attempt.
    pub retry_paths: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
pub(super) enum ReplacementReason {
    Reload,
    TextureSearch,
    /// The object has another file, or other import options.
    SourceChange,
}

impl ReplacementReason {
    pub fn create_notification(self, model: &LoadedModel) -> Option<Notification> {
        match self {
            Self::Reload => Some(Notification::info(format!("Reloaded {}", model.name))),
            Self::TextureSearch if model.missing_textures.is_empty() => {
                Some(Notification::info("All textures were found".to_owned()))
            }
            Self::TextureSearch => Some(Notification::warning("Some textures are not in that directory".to_owned())),
            Self::SourceChange => None,
        }
    }
}

/// Dropping it cancels the load.
pub struct PendingLoad {
    pub name: String,
    task: Task<LoadResult>,
}

impl PendingLoad {
    pub fn progress(&self) -> &ProgressReporter {
        self.task.progress()
    }
}

pub struct LoadQueue {
    task_pool: TaskPool,
    pending_loads: VecDeque<PendingLoad>,
}

impl LoadQueue {
    pub(super) fn new(task_pool: TaskPool) -> Self {
        Self { task_pool, pending_loads: VecDeque::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.pending_loads.is_empty()
    }

    /// The load whose result is delivered next.
    pub fn current_load(&self) -> Option<&PendingLoad> {
        self.pending_loads.front()
    }

    /// Returns whether any load was pending.
    pub fn cancel_all(&mut self) -> bool {
        !std::mem::take(&mut self.pending_loads).is_empty()
    }

    /// Runs `load` with a loader that shares the images of `document`. `name` is shown with the progress.
    pub(super) fn spawn_load(
        &mut self,
        name: String,
        document: &Document,
        load: impl FnOnce(&SceneLoader) -> Result<LoadResult> + Send + 'static,
    ) -> ProgressReporter {
        let images = document.objects().iter().flat_map(|object| object.instance().appearance.images.iter());
        let shared_images = images.map(|image| (image.name.clone(), image.clone())).collect();
        let task = self.task_pool.spawn_task(TaskPriority::Normal, move |progress| {
            let result = load(&SceneLoader { progress: progress.clone(), shared_images, ..SceneLoader::default() })?;
            // Framing needs these cached bounds immediately, and must not compute them on the UI thread.
            result.collect_models().into_iter().for_each(|model| _ = model.get_motion_bounds(0));
            Ok(result)
        });
        let progress = task.progress().clone();
        self.pending_loads.push_back(PendingLoad { name, task });
        progress
    }

    pub(super) fn spawn_model_replacement(
        &mut self,
        id: ObjectId,
        path: PathBuf,
        options: ImportOptions,
        reason: ReplacementReason,
        document: &Document,
    ) {
        self.spawn_load(get_display_name(&path), document, move |loader| {
            Ok(LoadResult::ModelReplaced { id, model: loader.load_model(&path, options)?, reason })
        });
    }

    /// Returns the result of the oldest load, if it has finished.
    pub(super) fn poll_result(&mut self) -> Option<Result<LoadResult>> {
        let result = self.pending_loads.front()?.task.poll_result()?;
        self.pending_loads.pop_front();
        Some(result)
    }
}

/// Returns the file name of a single path, or else the number of paths.
pub(super) fn describe_paths(paths: &[PathBuf]) -> String {
    if let [path] = paths { get_display_name(path) } else { format!("{} files", paths.len()) }
}
