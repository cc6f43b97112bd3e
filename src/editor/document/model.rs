//! An immutable loaded model, with the data that is derived from it on demand.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::Result;

use crate::{
    geometry::{
        self,
        model_analysis::ModelAnalysis,
        picking::PickIndex,
        procedural_meshes::{PROCEDURAL_FORMAT_NAME, ProceduralMesh},
    },
    import::{DEMO_SPHERES_PATH, FileDependencies, ImportOptions, ImportedModel, SAMPLE_MODEL_PATH, Warning},
    math::BoundingBox,
    scene::{Mesh, Pose, Scene, Topology, compute_animation_bounds},
    util::task::{LazyTask, TaskPool, TaskPriority},
};

/// The number of primitives and instances whose pick index can be built without delaying a frame.
const MAX_IMMEDIATE_INDEX_SIZE: usize = 20_000;

/// Identifies a material across reloads.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MaterialKey {
    pub name: String,
    /// The number of earlier materials with the same name.
    pub occurrence: usize,
}

pub struct LoadedModel {
    pub name: String,
    /// `None` for a built-in model.
    pub path: Option<PathBuf>,
    pub procedural_mesh: Option<ProceduralMesh>,
    pub import_options: ImportOptions,
    pub format: &'static str,
    pub scene: Arc<Scene>,
    pub rest_pose: Arc<Pose>,
    pub warnings: Vec<Warning>,
    pub missing_textures: Vec<String>,
    pub sources: FileDependencies,
    /// Set for the empty placeholder of a model that a scene file references and that failed to load.
    pub load_error: Option<String>,
    pub triangle_count: u64,
    pub point_count: u64,
    /// Indexed like the materials of `scene`.
    pub material_keys: Vec<MaterialKey>,
    pick_index: LazyTask<PickIndex>,
    analysis: LazyTask<ModelAnalysis>,
    /// Indexed by clip.
    motion_bounds: Vec<OnceLock<BoundingBox>>,
}

impl LoadedModel {
    pub fn from_builtin_sample() -> Self {
        Self::new("Sample".to_owned(), "Built in", geometry::build_default_scene())
    }

    pub fn from_procedural_mesh(mesh: ProceduralMesh) -> Self {
        let model = Self::new(mesh.kind.label.to_owned(), PROCEDURAL_FORMAT_NAME, mesh.build_scene());
        Self { procedural_mesh: Some(mesh), ..model }
    }

    pub fn from_import(path: PathBuf, import_options: ImportOptions, imported: ImportedModel) -> Self {
        let ImportedModel { scene, format, warnings, missing_textures, sources, .. } = imported;
        let model = Self::new(get_display_name(&path), format, scene);
        let path = (format != DEMO_SPHERES_PATH).then_some(path);
        Self { path, import_options, warnings, missing_textures, sources, ..model }
    }

    pub fn from_load_error(path: PathBuf, import_options: ImportOptions, error: &anyhow::Error) -> Self {
        let mut model = Self::new(get_display_name(&path), "Missing", Scene::default());
        model.sources.add_file(&path);
        Self { path: Some(path), import_options, load_error: Some(format!("{error:#}")), ..model }
    }

    fn new(name: String, format: &'static str, scene: Scene) -> Self {
        let names = enumerate_occurrences(scene.appearance.materials.iter().map(|material| material.name.as_str()));
        let material_keys = names.map(|(name, occurrence)| MaterialKey { name: name.to_owned(), occurrence }).collect();
        Self {
            name,
            path: None,
            procedural_mesh: None,
            import_options: ImportOptions::default(),
            format,
            rest_pose: Arc::new(Pose::from_rest_state(&scene)),
            warnings: Vec::new(),
            missing_textures: Vec::new(),
            sources: FileDependencies::default(),
            load_error: None,
            triangle_count: scene.count_primitives(Topology::Triangles),
            point_count: scene.count_primitives(Topology::Points),
            material_keys,
            pick_index: LazyTask::default(),
            analysis: LazyTask::default(),
            motion_bounds: vec![OnceLock::new(); scene.clips.len()],
            scene: Arc::new(scene),
        }
    }

    /// Returns the path that loads this model again: its file, or a `solid:` or `demo:` path.
    pub fn get_source_path(&self) -> PathBuf {
        match (&self.path, &self.procedural_mesh) {
            (Some(path), _) => path.clone(),
            (None, Some(mesh)) => mesh.to_path(),
            (None, None) if self.format == DEMO_SPHERES_PATH => PathBuf::from(&self.name),
            (None, None) => PathBuf::from(SAMPLE_MODEL_PATH),
        }
    }

    /// Returns the bounds of all poses of a clip, or empty bounds if `clip_index` is out of range. The result is
    /// cached.
    pub fn get_motion_bounds(&self, clip_index: usize) -> BoundingBox {
        let Some(cached) = self.motion_bounds.get(clip_index) else { return BoundingBox::EMPTY };
        *cached.get_or_init(|| compute_animation_bounds(&self.scene, &self.scene.clips[clip_index]))
    }

    /// The first call starts the build. Returns `None` while it is running.
    pub fn request_pick_index(&self, task_pool: &TaskPool) -> Option<&Result<PickIndex>> {
        self.pick_index.get_or_spawn(|| {
            let (scene, rest_pose) = (self.scene.clone(), self.rest_pose.clone());
            let size = scene.instances.len() + scene.meshes.iter().map(Mesh::primitive_count).sum::<usize>();
            let priority =
                if size <= MAX_IMMEDIATE_INDEX_SIZE { TaskPriority::Immediate } else { TaskPriority::Normal };
            task_pool.spawn_task(priority, move |_| Ok(PickIndex::new(&scene, rest_pose)))
        })
    }

    /// The first call starts the analysis. Returns `None` while it is running.
    pub fn request_analysis(&self, task_pool: &TaskPool) -> Option<&Result<ModelAnalysis>> {
        self.analysis.get_or_spawn(|| {
            let (scene, rest_pose, warnings) = (self.scene.clone(), self.rest_pose.clone(), self.warnings.clone());
            task_pool.spawn_task(TaskPriority::Normal, move |_| Ok(ModelAnalysis::new(&scene, &rest_pose, &warnings)))
        })
    }
}

/// Pairs each name with the number of earlier equal names.
pub(super) fn enumerate_occurrences<'a>(
    names: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = (&'a str, usize)> {
    let mut counts = HashMap::new();
    names.map(move |name| (name, *counts.entry(name).and_modify(|count| *count += 1).or_default()))
}

/// Returns the file name of `path`, or the whole path if it has none.
pub fn get_display_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
