//! The files that the open scene may read and the shaders that it may run.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{
    document::{Document, SceneObject},
    trust::{TrustKey, TrustStore},
};
use crate::{
    import::ImportOptions,
    settings::{Settings, ShadingModel},
};

#[derive(Default)]
pub struct ScenePermissions {
    /// From `--asset-path`. They apply to every model that is opened.
    pub asset_paths: Vec<PathBuf>,
    pub trust_store: TrustStore,
    /// The shader directories that the open scene references and the user has not trusted.
    pub(super) untrusted_shaders: BTreeMap<PathBuf, TrustKey>,
    /// The assigned textures of the open scene that its access policy denies.
    pub(super) external_textures: BTreeSet<PathBuf>,
}

impl ScenePermissions {
    /// The window displays external images, unlike the commands, and asks before exporting them.
    pub(super) fn apply_to_options(&self, options: ImportOptions) -> ImportOptions {
        ImportOptions { asset_paths: self.asset_paths.clone(), reads_external_images: true, ..options }
    }

    pub(super) fn clear_scene_restrictions(&mut self) {
        self.untrusted_shaders.clear();
        self.external_textures.clear();
    }

    /// Returns the images of visible objects that are displayed although the access policy denies them.
    pub fn collect_external_images<'a>(&self, document: &'a Document) -> BTreeSet<&'a Path> {
        let model_images = document.iter_visible_objects().flat_map(|object| &object.model().sources.external_images);
        let assigned_images = (document.iter_visible_objects().flat_map(SceneObject::iter_assigned_texture_paths))
            .filter(|path| self.external_textures.contains(*path));
        model_images.map(PathBuf::as_path).chain(assigned_images).collect()
    }

    /// Returns the shader directory, if `settings` would run a custom shader that the user has not trusted.
    pub fn find_blocked_shaders<'a>(&self, settings: &'a Settings) -> Option<&'a Path> {
        let is_blocked =
            settings.uses_shading_model(ShadingModel::Custom) && self.has_untrusted_shader_directory(settings);
        settings.shading.shader_directory().filter(|_| is_blocked)
    }

    /// Replaces an untrusted custom shader with PBR.
    pub(super) fn remove_untrusted_shader(&self, mut settings: Settings) -> Settings {
        if self.has_untrusted_shader_directory(&settings) {
            settings.shading.shader.clear();
            let models = [&mut settings.shading.model, &mut settings.wipe.model].into_iter();
            models.filter(|model| **model == ShadingModel::Custom).for_each(|model| *model = ShadingModel::Pbr);
        }
        settings
    }

    fn has_untrusted_shader_directory(&self, settings: &Settings) -> bool {
        settings.shading.shader_directory().is_some_and(|directory| self.untrusted_shaders.contains_key(directory))
    }

    /// Permits the shaders of `settings` to run, now and whenever a scene references shaders with the same contents.
    pub(super) fn trust_shaders(&mut self, settings: &Settings) -> Result<()> {
        let Some(directory) = settings.shading.shader_directory() else { return Ok(()) };
        let key = self.untrusted_shaders.remove(directory).unwrap_or_else(|| TrustKey::for_shaders(directory));
        self.trust_store.insert(&key)
    }

    pub(super) fn trust_directory(&self, directory: &Path) -> Result<()> {
        self.trust_store.insert(&TrustKey::for_directory(directory))
    }
}
