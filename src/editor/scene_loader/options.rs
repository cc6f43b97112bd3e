//! The options that the command line gives to the scene loader.

use super::clip_selector::ClipSelector;
use crate::{
    import::ImportOptions,
    scene::ViewOverrides,
    settings::{SettingDescriptor, SettingValue, Settings},
};

#[derive(Clone, Default)]
pub struct SceneOptions {
    /// Has the lowest precedence: a scene file's settings override it.
    pub base_settings: Settings,
    /// Have the highest precedence, and are applied in order.
    pub setting_overrides: Vec<(&'static SettingDescriptor, SettingValue)>,
    pub view: ViewOverrides,
    pub clip: ClipSelector,
    pub import_options: ImportOptions,
    /// Whether the custom shader that a scene file names may run.
    pub trusts_shaders: bool,
}

impl SceneOptions {
    /// Returns `base_settings` with `setting_overrides` applied.
    pub fn resolve_settings(&self) -> Settings {
        let mut settings = self.base_settings.clone();
        for (descriptor, value) in &self.setting_overrides {
            descriptor.set_value(&mut settings, value.clone());
        }
        settings
    }

    pub fn has_override(&self, key: &str) -> bool {
        self.setting_overrides.iter().any(|(descriptor, _)| descriptor.key == key)
    }
}
