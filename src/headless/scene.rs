//! Loads a scene for a command, and logs its warnings.

use std::{
    path::{Path, PathBuf},
    ptr,
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    editor::{
        SceneObject, is_scene_file,
        scene_loader::{LoadedScene, ModelLayout, SceneLoader, SceneOptions},
    },
    geometry::{MeshAnalysis, model_analysis::build_defect_lines},
    ibl::BakedEnvironment,
    scene::{OverlayLines, SceneInstance},
    settings::ShadingModel,
};

/// A scene with everything that `render` and `bench` can prepare before they have a renderer.
pub struct PreparedScene {
    pub scene: LoadedScene,
    pub defect_lines: Vec<OverlayLines>,
    /// A scene file's environment, if it differs from that of the options.
    pub environment: Option<Arc<BakedEnvironment>>,
    /// Every file that was read, which no output may replace.
    pub source_paths: Vec<PathBuf>,
    /// Whether every model of a scene file could be read.
    pub is_complete: bool,
}

impl PreparedScene {
    /// A model of a scene file that cannot be read is reported and omitted.
    pub fn from_paths(paths: &[PathBuf], options: &SceneOptions, aspect_ratio: f32) -> Result<Self> {
        let scene = SceneLoader::default().load_scene(paths, options, ModelLayout::SharedOrigin, aspect_ratio)?;
        let (name, settings) = (paths[0].display(), &scene.settings);
        if scene.untrusted_shader_directory.is_some() && settings.uses_shading_model(ShadingModel::Custom) {
            let shader = settings.shading.shader.display();
            bail!("{name}: the scene runs the custom shader {shader}; if you trust it, pass --trust-shaders");
        }
        log_diagnostics(&scene, paths);
        let loaded_count = scene.objects.iter().filter(|object| object.model().load_error.is_none()).count();
        ensure!(loaded_count > 0, "{name}: the scene has no model that can be rendered");

        let source = &settings.environment.source;
        let environment = (*source != options.resolve_settings().environment.source)
            .then(|| BakedEnvironment::load_source(source).map(Arc::new).with_context(|| name.to_string()))
            .transpose()?;
        let build_lines = |instance: &SceneInstance| {
            let analysis = MeshAnalysis::from_pose(&instance.scene, &instance.pose);
            Vec::from_iter(build_defect_lines(&analysis, instance.world_from_file))
        };
        let defect_lines = scene.instances.iter().filter(|_| settings.measure.edges).flat_map(build_lines).collect();
        let source_paths = (paths.iter().map(PathBuf::as_path))
            .chain(scene.objects.iter().flat_map(SceneObject::iter_source_files))
            .chain(settings.iter_image_paths())
            .map(Path::to_owned)
            .collect();
        Ok(Self { is_complete: loaded_count == scene.objects.len(), defect_lines, environment, source_paths, scene })
    }
}

/// Logs the warnings and errors of `scene`, which was loaded from `paths`. A shared model is logged once.
pub fn log_diagnostics(scene: &LoadedScene, paths: &[PathBuf]) {
    let (name, is_from_scene_file) = (paths[0].display(), is_scene_file(&paths[0]));
    for (index, model) in scene.objects.iter().map(SceneObject::model).enumerate() {
        if is_from_scene_file && scene.objects[..index].iter().any(|earlier| ptr::eq(earlier.model(), model)) {
            continue;
        }
        let model_path = if is_from_scene_file { model.get_source_path() } else { paths[index].clone() };
        model.load_error.iter().for_each(|error| log::error!("{name}: {error}"));
        model.warnings.iter().for_each(|warning| log::warn!("{}: {warning}", model_path.display()));
    }
    scene.warnings.iter().for_each(|warning| log::warn!("{name}: {warning}"));
}
