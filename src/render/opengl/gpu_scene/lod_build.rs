//! Builds the levels of detail of a geometry pool in the background.

use std::{sync::Arc, time::Instant};

use anyhow::Context;
use rayon::prelude::*;

use crate::{
    geometry::lod::{ClusterHierarchy, LodMesh},
    scene::{MeshId, Scene},
    util::task::{Task, TaskPool, TaskPriority},
};

/// A hierarchy for each mesh, and all their indices in that order.
type PoolLods = (Vec<ClusterHierarchy>, Vec<u32>);

pub enum LodBuild {
    NotStarted,
    Running(Task<PoolLods>),
    Finished,
}

impl LodBuild {
    pub fn start(&mut self, scene: &Arc<Scene>, mesh_ids: &[MeshId]) {
        let Self::NotStarted = self else { return };
        let (scene, mesh_ids) = (scene.clone(), mesh_ids.to_vec());
        *self = Self::Running(TaskPool::default().spawn_task(TaskPriority::Background, move |progress| {
            let build = |&id: &MeshId| LodMesh::build_levels(&scene.meshes[id], || progress.is_cancelled());
            mesh_ids.par_iter().map(build).collect::<Option<_>>().map(concatenate).context("cancelled")
        }));
    }

    /// Returns the result once, if the build finishes by `deadline`. A pool whose build fails keeps its full detail.
    pub fn poll(&mut self, deadline: Instant) -> Option<PoolLods> {
        let Self::Running(task) = self else { return None };
        let result = task.wait_for_result(deadline.saturating_duration_since(Instant::now()))?;
        *self = Self::Finished;
        result.ok()
    }
}

fn concatenate(meshes: Vec<LodMesh>) -> PoolLods {
    let (hierarchies, mut indices): (_, Vec<_>) = meshes.into_iter().map(|mesh| (mesh.hierarchy, mesh.indices)).unzip();
    (hierarchies, if indices.len() == 1 { indices.remove(0) } else { indices.concat() })
}
