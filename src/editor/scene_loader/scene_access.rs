//! Applies the access policy to the files that a scene file names.
//!
//! Its models and its environment map are displayed from any location, and each model has its own policy.

use std::path::Path;

use anyhow::Result;

use crate::{
    editor::{ObjectRecord, ScenePathResolver, TrustStore, get_scene_directory, trust::TrustKey},
    import::{AccessPolicy, ImportOptions},
    settings::{EnvironmentSource, SettingDescriptor, SettingValue},
    util::file_system::resolve_path,
};

#[derive(Clone, Copy)]
pub struct SceneAccess<'a> {
    /// The scene file that was opened. `None` for the user's own unsaved edits of models, which are not restricted.
    pub scene_path: Option<&'a Path>,
    pub trust_store: &'a TrustStore,
}

impl SceneAccess<'_> {
    /// Returns the options with which the model of `record` is imported. Only its trusted directories grant access.
    pub fn resolve_import_options(
        self,
        record: &ObjectRecord,
        resolver: &ScenePathResolver,
        base_options: &ImportOptions,
    ) -> ImportOptions {
        let mut options = record.to_import_options(resolver, base_options);
        let trusted = options.texture_directories.iter().filter(|directory| self.is_directory_trusted(directory));
        options.asset_paths.extend(trusted.cloned());
        options
    }

    /// Returns whether `directory` is under the scene file's directory, or this user has selected it in the window.
    fn is_directory_trusted(self, directory: &Path) -> bool {
        let is_under_scene = |scene| resolve_path(directory).starts_with(resolve_path(&get_scene_directory(scene)));
        self.scene_path.is_none_or(is_under_scene) || self.trust_store.contains(&TrustKey::for_directory(directory))
    }

    /// Fails unless `image_path` is in a directory that either the scene file or the model at `model_path` may read.
    pub fn check_image_access(
        self,
        image_path: &Path,
        model_path: Option<&Path>,
        options: &ImportOptions,
    ) -> Result<()> {
        let Some(scene_path) = self.scene_path else { return Ok(()) };
        let mut policy = AccessPolicy::new(&options.asset_paths);
        let scene_name = scene_path.file_name().unwrap_or_default();
        policy.permit_model_directories(&get_scene_directory(scene_path).join(scene_name));
        if let Some(model_path) = model_path.filter(|path| path.is_file()) {
            policy.permit_model_directories(model_path);
        }
        policy.check_access(image_path)
    }

    /// Fails if `value` names an image that may not be read. An environment map is exempt only if the file still has
    /// such an extension once symbolic links are resolved.
    pub fn check_setting_access(
        self,
        descriptor: &SettingDescriptor,
        value: &SettingValue,
        options: &ImportOptions,
    ) -> Result<()> {
        let restricted_path = if let SettingValue::Path(path) = value {
            (descriptor.key == "shading.matcap" && !path.as_os_str().is_empty()).then_some(path)
        } else if let SettingValue::Environment(EnvironmentSource::File(path)) = value {
            (!EnvironmentSource::has_extension(&resolve_path(path))).then_some(path)
        } else {
            None
        };
        let restricted_path = restricted_path.filter(|_| !options.reads_external_images);
        restricted_path.map_or(Ok(()), |path| self.check_image_access(path, None, options))
    }
}
