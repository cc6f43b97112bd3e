//! `micro3d convert`.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::scene::log_diagnostics;
use crate::{
    editor::{
        get_scene_directory, is_scene_file,
        scene_loader::{LoadedScene, ModelLayout, SceneLoader, SceneOptions, create_model_export},
    },
    export::{ModelExport, detect_export_format},
    import::AccessPolicy,
};

/// `scale` is as in [`ModelExport::write_scaled_file`].
pub fn run_convert(input_path: &Path, output_path: &Path, mut options: SceneOptions, scale: Option<f64>) -> Result<()> {
    options.import_options.keeps_image_files = detect_export_format(output_path)?.supports_textures();
    let paths = [input_path.to_owned()];
    let scene = SceneLoader::default().load_scene(&paths, &options, ModelLayout::SourceUnits, 1.0)?;
    if is_scene_file(input_path) {
        check_scene_models(&scene, input_path, &options).with_context(|| input_path.display().to_string())?;
    }
    log_diagnostics(&scene, &paths);
    let LoadedScene { objects, instances, settings, image_files, .. } = scene;
    let export = ModelExport { image_files, ..create_model_export(&objects, instances, &settings) };
    for warning in export.write_scaled_file(output_path, scale)? {
        log::warn!("{}: {warning}", output_path.display());
    }
    Ok(())
}

/// Fails if a model could not be read, or would be copied from outside the permitted directories. A scene file may come
/// from anyone and name any file, and the output may be passed on unseen.
fn check_scene_models(scene: &LoadedScene, scene_path: &Path, options: &SceneOptions) -> Result<()> {
    let mut policy = AccessPolicy::new(&options.import_options.asset_paths);
    policy.permit_tree(&get_scene_directory(scene_path));
    for object in &scene.objects {
        if let Some(error) = &object.model().load_error {
            bail!("{error}");
        }
        if let Some(path) = object.model().path.as_deref().filter(|_| object.is_visible()) {
            policy.check_access(path)?;
        }
    }
    Ok(())
}
