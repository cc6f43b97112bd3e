//! Keeps the baked environment up to date with the `environment.source` setting.

use std::{path::Path, sync::Arc};

use anyhow::Result;

use super::{document::Document, notification::Notification};
use crate::{
    ibl::BakedEnvironment,
    settings::{EnvironmentSettings, EnvironmentSource, Settings},
    util::{
        file_system::to_absolute_path,
        task::{Task, TaskPool, TaskPriority},
    },
};

pub struct EnvironmentLoader {
    task_pool: TaskPool,
    /// Stays in use until the next bake finishes.
    current: Option<(EnvironmentSource, Arc<BakedEnvironment>)>,
    pending_bake: Option<EnvironmentBake>,
    /// A value of the setting that failed to load. The default environment is used in its place.
    failed_source: Option<EnvironmentSource>,
}

struct EnvironmentBake {
    source: EnvironmentSource,
    /// Set for a file that the user opened, which becomes the setting only if it loads.
    updates_settings: bool,
    task: Task<BakedEnvironment>,
}

impl EnvironmentLoader {
    /// Starts baking the environment of `settings`.
    pub(super) fn new(task_pool: TaskPool, settings: &Settings) -> Self {
        let mut loader = Self { task_pool, current: None, pending_bake: None, failed_source: None };
        loader.start_bake(settings.environment.source.clone(), false);
        loader
    }

    /// `None` until the first bake finishes.
    pub fn baked_environment(&self) -> Option<&Arc<BakedEnvironment>> {
        self.current.as_ref().map(|(_, environment)| environment)
    }

    pub fn is_baking(&self) -> bool {
        self.pending_bake.is_some()
    }

    /// If the HDRI at `path` loads, makes it the environment and enables the skybox.
    pub fn open_file(&mut self, path: &Path) {
        self.start_bake(EnvironmentSource::File(to_absolute_path(path)), true);
    }

    /// Makes the next poll load the failed source again, if its file now exists.
    pub(super) fn retry_failed_source(&mut self) {
        self.failed_source.take_if(|source| matches!(source, EnvironmentSource::File(path) if path.exists()));
    }

    pub(super) fn poll_task(&mut self, document: &mut Document, notifications: &mut Vec<Notification>) {
        if let Some(result) = self.pending_bake.as_ref().and_then(|bake| bake.task.poll_result())
            && let Some(bake) = self.pending_bake.take()
            && let Err(error) = self.finish_bake(bake, result, document)
        {
            notifications.push(Notification::from_error(&error));
        }
        let (requested, fallback) = (&document.settings().environment.source, EnvironmentSettings::default().source);
        let source = if self.failed_source.as_ref() == Some(requested) { &fallback } else { requested };
        if !self.is_baking() && self.current.as_ref().is_none_or(|(current_source, _)| current_source != source) {
            self.start_bake(source.clone(), false);
        }
    }

    fn start_bake(&mut self, source: EnvironmentSource, updates_settings: bool) {
        let task_source = source.clone();
        let task =
            self.task_pool.spawn_task(TaskPriority::Normal, move |_| BakedEnvironment::load_source(&task_source));
        self.pending_bake = Some(EnvironmentBake { source, updates_settings, task });
    }

    fn finish_bake(
        &mut self,
        bake: EnvironmentBake,
        result: Result<BakedEnvironment>,
        document: &mut Document,
    ) -> Result<()> {
        let EnvironmentBake { source, updates_settings, .. } = bake;
        if result.is_err() && document.settings().environment.source == source {
            self.failed_source = Some(source.clone());
        }
        let environment = Arc::new(result?);
        self.failed_source.take_if(|failed_source| *failed_source == source);
        if updates_settings {
            document.record_undo_step(|document| {
                let settings = &mut document.settings_mut().environment;
                (settings.source, settings.skybox) = (source.clone(), true);
            });
        }
        self.current = Some((source, environment));
        Ok(())
    }
}
