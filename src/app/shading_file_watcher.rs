//! Hot reload for custom shaders and the matcap. The matcap is decoded in the background.

use std::{path::PathBuf, sync::Arc};

use crate::{
    import::load_image,
    render::opengl::{OpenGlBackend, is_shader, list_shading_models},
    scene::Image,
    settings::{Settings, ShadingModel},
    util::{
        file_watcher::FileWatcher,
        task::{Task, TaskPool, TaskPriority, Waker},
    },
};

pub struct ShadingFileWatcher {
    waker: Waker,
    /// Created when there is first a path to watch.
    watcher: Option<FileWatcher>,
    /// The shader directory and the matcap file. Each is `None` while it is unused.
    watched_paths: [Option<PathBuf>; 2],
    matcap_task: Option<(PathBuf, Task<Arc<Image>>)>,
}

impl ShadingFileWatcher {
    pub fn new(waker: Waker) -> Self {
        Self { waker, watcher: None, watched_paths: Default::default(), matcap_task: None }
    }

    /// Reloads changed files into `backend`. Returns whether any file changed.
    pub fn reload_changed_files(&mut self, settings: &Settings, backend: &mut OpenGlBackend) -> bool {
        let has_changes = self.poll_changes(settings);
        if has_changes {
            backend.reload_files();
            let task_pool = TaskPool::with_waker(self.waker.clone());
            let decode =
                |path: PathBuf| (path.clone(), task_pool.spawn_task(TaskPriority::Normal, move |_| load_image(&path)));
            self.matcap_task = self.watched_paths[1].clone().map(decode);
        }
        if let Some((path, task)) = &self.matcap_task
            && let Some(image) = task.poll_result()
        {
            backend.set_matcap(path, image);
            self.matcap_task = None;
        }
        has_changes
    }

    pub fn is_decoding(&self) -> bool {
        self.matcap_task.is_some()
    }

    /// Returns whether the files must be reloaded. A newly watched path counts, since it may have changed while
    /// unwatched.
    fn poll_changes(&mut self, settings: &Settings) -> bool {
        let shader_directory =
            settings.shading.shader_directory().filter(|_| settings.uses_shading_model(ShadingModel::Custom));
        let matcap = settings.shading.matcap_path().filter(|_| settings.uses_shading_model(ShadingModel::Matcap));
        let required_paths = [shader_directory, matcap].map(|path| path.map(PathBuf::from));
        if required_paths != self.watched_paths {
            let watcher = self.watcher.get_or_insert_with(|| FileWatcher::new(self.waker.clone()));
            watcher.watch_paths(required_paths.iter().flatten().cloned());
            self.watched_paths = required_paths;
            return true;
        }
        // Ignore other files in the shader directory, such as screenshots.
        let is_relevant = |path: &PathBuf| {
            is_shader(path) || self.watched_paths.iter().flatten().any(|watched_path| watched_path == path)
        };
        self.watcher.as_ref().is_some_and(|watcher| watcher.take_changed_paths().iter().any(is_relevant))
    }

    /// Lists the shading models in the custom shader directory.
    pub fn list_shading_models(&self) -> Vec<PathBuf> {
        self.watched_paths[0]
            .iter()
            .flat_map(|shader_directory| list_shading_models(shader_directory).unwrap_or_default())
            .collect()
    }
}
