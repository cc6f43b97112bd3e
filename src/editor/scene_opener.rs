//! Resolves the paths that the user opens to models, a scene file, or the recovery file of either.

use std::{
    path::{Path, PathBuf},
    slice,
};

use anyhow::{Result, anyhow};

use super::{
    directory_listing::DirectoryListing,
    document::{LoadedModel, SceneObject},
    recovery::{RecoveryFile, RecoveryStore},
    scene_file::{SceneFile, find_single_scene_file, is_built_in_path},
    scene_loader::{LoadedScene, SceneLoader, SceneOptions},
    trust::{TrustKey, TrustStore},
};
use crate::{import::SAMPLE_MODEL_PATH, util::task::ProgressReporter};

pub struct OpenedScene {
    /// The requested paths, made absolute.
    pub source_paths: Vec<PathBuf>,
    pub contents: OpenedContents,
    pub untrusted_shaders: Option<(PathBuf, TrustKey)>,
    /// The errors of the files that were skipped.
    pub errors: Vec<anyhow::Error>,
}

pub enum OpenedContents {
    /// Not laid out yet, because that depends on the viewport and the settings at the time of delivery.
    Models(Vec<LoadedModel>, Box<SceneOptions>),
    /// A scene file, or the recovery file that it was read from.
    Scene(Box<LoadedScene>, Option<RecoveryFile>),
}

impl OpenedScene {
    pub fn from_sample() -> Self {
        Self {
            source_paths: vec![SAMPLE_MODEL_PATH.into()],
            contents: OpenedContents::Models(vec![LoadedModel::from_builtin_sample()], Box::default()),
            untrusted_shaders: None,
            errors: Vec::new(),
        }
    }

    pub fn collect_models(&self) -> Vec<&LoadedModel> {
        match &self.contents {
            OpenedContents::Models(models, _) => models.iter().collect(),
            OpenedContents::Scene(scene, _) => scene.objects.iter().map(SceneObject::model).collect(),
        }
    }
}

/// A copy of the editor state that a background task needs to open files.
pub struct SceneOpener {
    pub options: SceneOptions,
    pub recovery_store: RecoveryStore,
    pub trust_store: TrustStore,
    pub aspect_ratio: f32,
}

impl SceneOpener {
    /// Fails only if none of `paths` can be loaded.
    pub fn open_paths(&self, paths: &[PathBuf], loader: &SceneLoader) -> Result<OpenedScene> {
        let make_absolute =
            |path: &PathBuf| if is_built_in_path(path) { Ok(path.clone()) } else { std::path::absolute(path) };
        let source_paths = paths.iter().map(make_absolute).collect::<Result<Vec<_>, _>>()?;
        let load_scene_file = |file: &SceneFile, path: &Path| {
            let loader = SceneLoader { trust_store: self.trust_store.clone(), ..loader.clone() };
            let source_scene = find_single_scene_file(&source_paths);
            loader.load_scene_file(file, path, source_scene, &self.options, self.aspect_ratio)
        };
        let (scene, recovery_file) = if let Some((file, recovery_file)) = self.recovery_store.find_latest(&source_paths)
        {
            (load_scene_file(&file, &recovery_file.path)?, Some(recovery_file))
        } else if let Some(path) = find_single_scene_file(paths) {
            (load_scene_file(&SceneFile::read_file(path)?, path)?, None)
        } else {
            let (models, errors) = loader.load_models(paths, &self.options.import_options)?;
            let contents = OpenedContents::Models(models, Box::new(self.options.clone()));
            return Ok(OpenedScene { source_paths, contents, untrusted_shaders: None, errors });
        };
        let untrusted_shaders = (scene.untrusted_shader_directory.as_ref())
            .map(|directory| (directory.clone(), TrustKey::for_shaders(directory)))
            .filter(|(_, key)| !self.trust_store.contains(key));
        let contents = OpenedContents::Scene(Box::new(scene), recovery_file);
        Ok(OpenedScene { source_paths, contents, untrusted_shaders, errors: Vec::new() })
    }

    /// Like [`Self::open_paths`], but for a directory of several models, opens the first one that loads.
    pub fn open_paths_or_collection(&self, paths: &[PathBuf], loader: &SceneLoader) -> Result<OpenedScene> {
        let Some(listing) = self.list_collection(paths) else { return self.open_paths(paths, loader) };
        let open_file = |path: &PathBuf| self.open_paths(slice::from_ref(path), loader);
        open_first_loadable(listing.iter(), &loader.progress, open_file).map_err(|errors| {
            errors.iter().for_each(|error| log::warn!("{error:#}"));
            anyhow!("{}: none of the {} models in this directory can be opened", paths[0].display(), errors.len())
        })
    }

    /// Returns `None` unless `paths` is one directory that has several models and no recovery file.
    fn list_collection(&self, paths: &[PathBuf]) -> Option<DirectoryListing> {
        let [path] = paths else { return None };
        let has_recovery_file =
            || std::path::absolute(path).is_ok_and(|path| self.recovery_store.find_latest(&[path]).is_some());
        let listing = (path.is_dir() && !has_recovery_file()).then(|| DirectoryListing::from_directory(path));
        listing.filter(DirectoryListing::is_collection)
    }
}

/// Returns the first of `paths` for which `open_file` succeeds, with the errors of those before it, or else all errors.
pub fn open_first_loadable<'a>(
    paths: impl Iterator<Item = &'a PathBuf>,
    progress: &ProgressReporter,
    mut open_file: impl FnMut(&PathBuf) -> Result<OpenedScene>,
) -> Result<OpenedScene, Vec<anyhow::Error>> {
    let mut errors = Vec::new();
    for path in paths.take_while(|_| !progress.is_cancelled()) {
        match open_file(path) {
            Ok(mut scene) => {
                scene.errors.extend(errors);
                return Ok(scene);
            }
            Err(error) => errors.push(error.context("Skipped")),
        }
    }
    Err(errors)
}
