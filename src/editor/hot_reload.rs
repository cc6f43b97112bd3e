//! Reloads models and assigned textures when their files change. Undo does not revert a hot reload.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail, ensure};

use super::{
    document::{Document, ImageOverride, LoadedModel, ObjectId, SceneObject, get_display_name},
    load_queue::{HotReloadedModel, LoadQueue, LoadResult},
    notification::Notification,
};
use crate::{
    import::Warning,
    scene::Image,
    util::{file_watcher::FileWatcher, task::Waker},
};

pub(super) struct HotReloader {
    watcher: FileWatcher,
    watched_paths: BTreeSet<PathBuf>,
    /// The document revision that `watched_paths` was computed for.
    watched_revision: Option<u64>,
    failures: Vec<HotReloadFailure>,
}

struct HotReloadFailure {
    id: ObjectId,
    retry_paths: Vec<PathBuf>,
}

impl HotReloader {
    pub fn new(waker: Waker) -> Self {
        Self {
            watcher: FileWatcher::new(waker),
            watched_paths: BTreeSet::new(),
            watched_revision: None,
            failures: Vec::new(),
        }
    }

    /// Spawns a load for each model and texture that has changed. Changes are deferred while any load is pending.
    pub fn poll_changes(&mut self, document: &Document, loads: &mut LoadQueue) {
        if !loads.is_empty() {
            return;
        }
        let has_new_watches = self.update_watched_paths(document);
        let changed_paths = self.watcher.take_changed_paths();
        if !has_new_watches && changed_paths.is_empty() || !document.settings().files.reload {
            return;
        }
        for object in document.objects() {
            let sources = &object.model().sources;
            let needs_reload = match self.failures.iter().find(|failure| failure.id == object.id) {
                Some(failure) => {
                    changed_paths.iter().any(|path| failure.retry_paths.iter().any(|root| path.starts_with(root)))
                }
                // A file may have changed between being read and being watched.
                None => has_new_watches && sources.is_stale(),
            };
            if needs_reload || changed_paths.iter().any(|path| sources.is_affected_by(path)) {
                spawn_model_reload(object, document, loads);
            }
        }
        let texture_paths: BTreeSet<_> =
            document.objects().iter().flat_map(SceneObject::iter_assigned_texture_paths).collect();
        for path in changed_paths.into_iter().filter(|path| texture_paths.contains(path.as_path())) {
            loads.spawn_load(get_display_name(&path), document, move |loader| {
                Ok(LoadResult::TextureHotReloaded { image: loader.load_image(&path)?, path })
            });
        }
    }

    /// Returns whether the set of watched paths has changed.
    fn update_watched_paths(&mut self, document: &Document) -> bool {
        if self.watched_revision.replace(document.revision()) == Some(document.revision()) {
            return false;
        }
        self.failures.retain(|failure| document.find_object(failure.id).is_some());
        let mut paths = BTreeSet::new();
        if document.settings().files.reload {
            paths.extend(document.objects().iter().flat_map(SceneObject::iter_source_files).map(Path::to_owned));
            paths.extend(self.failures.iter().flat_map(|failure| failure.retry_paths.iter().cloned()));
        }
        let has_changed = paths != self.watched_paths;
        if has_changed {
            self.watcher.watch_paths(paths.iter().cloned());
            self.watched_paths = paths;
        }
        has_changed
    }

    /// Replaces the model throughout the undo history. On an error, keeps the model and reports only the first failure.
    pub fn apply_model(&mut self, reload: HotReloadedModel, document: &mut Document) -> Option<Notification> {
        let HotReloadedModel { id, name, model, retry_paths } = reload;
        let has_failed_before = self.failures.extract_if(.., |failure| failure.id == id).count() > 0;
        self.watched_revision = None;
        let mut reloaded_object = document.find_object(id)?.clone();
        let model = match model {
            Ok(model) => model,
            Err(error) => {
                self.failures.push(HotReloadFailure { id, retry_paths });
                let should_notify = !has_failed_before && reloaded_object.model().load_error.is_none();
                return should_notify
                    .then(|| Notification::warning(format!("The last good {name} is still shown. {error:#}")));
            }
        };
        model.warnings.iter().for_each(|warning| log::warn!("{name}: {warning}"));
        reloaded_object.replace_model(model);
        document.amend_objects(|object| {
            let (old, new) = (object.model(), reloaded_object.model());
            if object.id == id && (&old.path, &old.import_options) == (&new.path, &new.import_options) {
                object.share_model_from(&reloaded_object);
            }
        });
        Some(Notification::info(format!("Reloaded {name}")))
    }
}

/// Replaces every assigned texture that was loaded from `path`, throughout the undo history.
pub(super) fn apply_texture(path: &Path, image: &Arc<Image>, document: &mut Document) -> Notification {
    document.amend_objects(|object| {
        object.update_texture_overrides(
            |texture_path| texture_path == path,
            |texture| texture.image = Some(ImageOverride::Assigned(image.clone())),
        );
    });
    Notification::info(format!("Reloaded {}", image.name))
}

fn spawn_model_reload(object: &SceneObject, document: &Document, loads: &mut LoadQueue) {
    let (id, previous) = (object.id, object.model());
    let Some(path) = previous.path.clone() else { return };
    let (name, options) = (get_display_name(&path), previous.import_options.clone());
    // `None` for a placeholder, which any loadable model improves on.
    let previous_warnings = previous.load_error.is_none().then(|| previous.warnings.clone());
    loads.spawn_load(name.clone(), document, move |loader| {
        let mut model = loader.load_model(&path, options);
        // The dependencies of a model that failed to load are unknown, so its whole directory is watched.
        let retry_paths = match &model {
            Ok(model) => model.sources.iter_paths().cloned().collect(),
            Err(_) => Vec::from_iter(path.parent().map(Path::to_owned)),
        };
        if let Some(previous_warnings) = previous_warnings {
            model = model.and_then(|model| check_write_complete(&model, &previous_warnings).map(|()| model));
        }
        Ok(LoadResult::ModelHotReloaded(HotReloadedModel { id, name, model, retry_paths }))
    });
}

/// Importers recover what they can from a partially written file, which is worse than keeping the previous model.
fn check_write_complete(model: &LoadedModel, previous_warnings: &[Warning]) -> Result<()> {
    let mut new_warnings = model.warnings.iter().filter(|warning| !previous_warnings.contains(warning));
    if let Some(warning) = new_warnings.find(|warning| warning.kind.is_incomplete_write()) {
        bail!("{warning} Use Reload to load it anyway.");
    }
    ensure!(!model.sources.is_stale(), "The file is still being written.");
    Ok(())
}
