//! Regenerates procedural meshes in the background when their parameters change.

use super::{
    document::{Document, LoadedModel, ObjectId},
    notification::Notification,
};
use crate::util::task::{Task, TaskPool, TaskPriority};

/// Generates one mesh at a time, so a drag skips the values that it passes during a generation.
pub(super) struct MeshGenerator {
    task_pool: TaskPool,
    running_task: Option<(ObjectId, Task<LoadedModel>)>,
}

impl MeshGenerator {
    pub fn new(task_pool: TaskPool) -> Self {
        Self { task_pool, running_task: None }
    }

    pub fn poll_task(&mut self, document: &mut Document, notifications: &mut Vec<Notification>) {
        if let Some((id, task)) = &self.running_task {
            let Some(result) = task.poll_result() else { return };
            // An undo may have removed the object or its pending parameters.
            if let Some(object) = document.find_object_mut(*id)
                && let Some(parameters) = object.pending_mesh_parameters.take()
            {
                match result {
                    Ok(model) => {
                        object.replace_model(model);
                        let is_outdated = object.procedural_mesh() != Some(&parameters);
                        object.pending_mesh_parameters = is_outdated.then_some(parameters);
                    }
                    Err(error) => notifications.push(Notification::from_error(&error)),
                }
            }
        }
        self.running_task = document.objects().iter().find_map(|object| {
            let parameters = object.pending_mesh_parameters.clone()?;
            let task = self
                .task_pool
                .spawn_task(TaskPriority::Normal, move |_| Ok(LoadedModel::from_procedural_mesh(parameters)));
            Some((object.id, task))
        });
    }
}
