//! Steps to the next or previous file in the directory of the open file, and prefetches the likely next one.

use std::{
    path::{Path, PathBuf},
    slice,
    time::Duration,
};

use anyhow::ensure;

use super::{
    directory_listing::{DirectoryListing, compute_shallow_size},
    document::{Document, LoadedModel, get_display_name},
    load_queue::{LoadQueue, LoadResult},
    scene_file::{is_built_in_path, is_scene_file},
    scene_loader::SceneLoader,
    scene_opener::{OpenedScene, SceneOpener, open_first_loadable},
};
use crate::util::task::{ProgressReporter, Task, TaskPool, TaskPriority};

const MAX_PREFETCH_FILE_BYTES: u64 = 128 << 20;
/// Applies until the first step, because the user may never step at all.
const MAX_SPECULATIVE_FILE_BYTES: u64 = 16 << 20;
/// A prefetched scene that is larger in memory is dropped.
const MAX_PREFETCH_MEMORY_BYTES: usize = 512 << 20;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

pub struct DirectoryNavigator {
    task_pool: TaskPool,
    /// The open file. `None` for a built-in model.
    current_path: Option<PathBuf>,
    listing: Option<DirectoryListing>,
    listing_task: Option<Task<DirectoryListing>>,
    /// 1 or -1, or 0 before the first step.
    last_direction: isize,
    /// The offset from `current_path` of the last step, and the progress of its load.
    pending_step: Option<(isize, ProgressReporter)>,
    prefetch: Option<PrefetchedFile>,
}

impl DirectoryNavigator {
    pub(super) fn new(task_pool: TaskPool) -> Self {
        Self {
            task_pool,
            current_path: None,
            listing: None,
            listing_task: None,
            last_direction: 0,
            pending_step: None,
            prefetch: None,
        }
    }

    pub(super) fn can_step(&self) -> bool {
        self.current_path.is_some()
    }

    pub(super) fn has_stepped(&self) -> bool {
        self.last_direction != 0
    }

    /// Returns the one-based position of the open file in its directory, and the number of files.
    pub fn get_directory_position(&self) -> Option<(usize, usize)> {
        let listing = self.listing.as_ref()?;
        Some((listing.find_index(self.current_path.as_ref()?).ok()? + 1, listing.len()))
    }

    /// Starts listing the directory of `path`.
    pub(super) fn set_current_path(&mut self, path: Option<&PathBuf>) {
        self.current_path = path.filter(|path| !is_built_in_path(path)).cloned();
        self.prefetch = None;
        self.listing_task = self.current_path.clone().map(|path| {
            self.task_pool.spawn_task(TaskPriority::Normal, move |_| Ok(DirectoryListing::from_parent_of(&path)))
        });
    }

    /// Returns whether a listing has just finished.
    pub(super) fn poll_listing(&mut self) -> bool {
        let Some(result) = self.listing_task.as_ref().and_then(Task::poll_result) else { return false };
        (self.listing, self.listing_task) = (result.ok(), None);
        true
    }

    /// Replaces all `loads` with that of the next (`direction` 1) or previous (-1) file that can be opened. A step
    /// that is still loading is added to this one.
    pub(super) fn start_step(
        &mut self,
        direction: isize,
        opener: SceneOpener,
        document: &Document,
        loads: &mut LoadQueue,
    ) {
        let Some(current_path) = self.current_path.clone() else { return };
        // A load is also marked as cancelled when it leaves the queue after finishing.
        let pending_step = self.pending_step.take().filter(|(_, progress)| !progress.is_cancelled());
        let offset = pending_step.map_or(0, |(offset, _)| offset) + direction;
        self.last_direction = direction;
        loads.cancel_all();
        if offset == 0 {
            return;
        }
        let name = self.find_neighbor(offset).map_or("the next file".to_owned(), get_display_name);
        let mut prefetch = self.prefetch.take();
        let progress = loads.spawn_load(name, document, move |loader| {
            let listing = DirectoryListing::from_parent_of(&current_path);
            let result = open_first_loadable(listing.iter_from(&current_path, offset), &loader.progress, |path| {
                let prefetch = prefetch.take().filter(|prefetch| prefetch.path == *path);
                let prefetched_scene = prefetch.and_then(|prefetch| prefetch.wait_for_scene(&loader.progress));
                prefetched_scene.map_or_else(|| opener.open_paths(slice::from_ref(path), loader), Ok)
            });
            Ok(result.map_or_else(LoadResult::DirectoryStepFailed, LoadResult::SceneOpened))
        });
        self.pending_step = Some((offset, progress));
    }

    fn find_neighbor(&self, offset: isize) -> Option<&Path> {
        self.listing.as_ref()?.iter_from(self.current_path.as_ref()?, offset).next().map(PathBuf::as_path)
    }

    /// Returns the file that the next step is likely to open, unless a prefetch has started or the listing is stale.
    pub(super) fn find_prefetch_candidate(&self) -> Option<PathBuf> {
        if self.listing_task.is_some() || self.prefetch.is_some() {
            return None;
        }
        let path = self.find_neighbor(if self.has_stepped() { self.last_direction } else { 1 })?;
        // The size of a scene file does not bound the size of its models.
        (!is_scene_file(path)).then(|| path.to_owned())
    }

    pub(super) fn start_prefetch(&mut self, path: PathBuf, opener: SceneOpener) {
        let max_file_bytes = if self.has_stepped() { MAX_PREFETCH_FILE_BYTES } else { MAX_SPECULATIVE_FILE_BYTES };
        let paths = [path.clone()];
        let task = self.task_pool.spawn_task(TaskPriority::Normal, move |progress| {
            ensure!(compute_shallow_size(&paths[0]) <= max_file_bytes, "the file is too large to prefetch");
            let scene =
                opener.open_paths(&paths, &SceneLoader { progress: progress.clone(), ..SceneLoader::default() })?;
            let memory_bytes: usize = scene.collect_models().into_iter().map(estimate_memory_bytes).sum();
            ensure!(memory_bytes <= MAX_PREFETCH_MEMORY_BYTES, "the prefetched scene is too large to keep");
            Ok(scene)
        });
        self.prefetch = Some(PrefetchedFile { path, task });
    }

    #[cfg(test)]
    pub(super) fn prefetched_path(&self) -> Option<&Path> {
        self.prefetch.as_ref().map(|prefetch| prefetch.path.as_path())
    }
}

struct PrefetchedFile {
    path: PathBuf,
    task: Task<OpenedScene>,
}

impl PrefetchedFile {
    /// Blocks, and forwards the task's progress to `progress`. Returns `None` if the prefetch failed, its files have
    /// changed since, or `progress` is cancelled.
    fn wait_for_scene(self, progress: &ProgressReporter) -> Option<OpenedScene> {
        loop {
            let (stage, fraction) = self.task.progress().get_progress();
            progress.report_progress(stage, fraction).ok()?;
            if let Some(result) = self.task.wait_for_result(PROGRESS_INTERVAL) {
                return result
                    .ok()
                    .filter(|scene| !scene.collect_models().iter().any(|model| model.sources.is_stale()));
            }
        }
    }
}

fn estimate_memory_bytes(model: &LoadedModel) -> usize {
    const BYTES_PER_VERTEX: usize = 48;
    let scene = &model.scene;
    let mesh_bytes =
        scene.meshes.iter().map(|mesh| BYTES_PER_VERTEX * mesh.shape.positions.len() + size_of_val(&*mesh.indices));
    let image_bytes = scene.appearance.images.iter().map(|image| image.pixels.byte_count());
    let units = scene.molecule.iter().flat_map(|molecule| molecule.units.iter());
    mesh_bytes.chain(image_bytes).chain(units.map(|unit| size_of_val(&*unit.atoms))).sum()
}
