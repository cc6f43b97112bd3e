//! Separates the user's changes to settings, which are saved as preferences, from those of flags and scene files.

use crate::settings::{LengthUnit, SettingDescriptor, SettingValue, Settings};

pub struct PreferenceTracker {
    /// The settings at the last check for changes.
    baseline: Settings,
    changes: Vec<(&'static SettingDescriptor, SettingValue)>,
    /// The settings to restore when the open scene file is closed. `None` if no scene file is open.
    user_settings: Option<Settings>,
    /// The value of `measure.file_unit` at startup.
    initial_file_unit: LengthUnit,
    /// The model format that the current `measure.file_unit` applies to.
    file_unit_format: &'static str,
}

impl PreferenceTracker {
    /// `initial_settings`, which include the command-line flags, do not count as changes.
    pub(super) fn new(initial_settings: &Settings) -> Self {
        Self {
            baseline: initial_settings.clone(),
            changes: Vec::new(),
            user_settings: None,
            initial_file_unit: initial_settings.measure.file_unit,
            file_unit_format: "",
        }
    }

    /// Returns the preferences that the user has changed since the last call. `settings` are the current ones.
    pub fn take_changes(&mut self, settings: &Settings) -> Vec<(&'static SettingDescriptor, SettingValue)> {
        self.record_changes(settings);
        std::mem::take(&mut self.changes)
    }

    /// While a scene file is open, changing a setting that it stores is an edit of the scene and not a preference.
    fn record_changes(&mut self, settings: &Settings) {
        let previous = std::mem::replace(&mut self.baseline, settings.clone());
        let is_scene_open = self.user_settings.is_some();
        let tracked_settings = SettingDescriptor::iter_all().filter(|setting| setting.is_preference || !is_scene_open);
        let values = tracked_settings.map(|setting| (setting, setting.get_value(settings)));
        self.changes.extend(values.filter(|(setting, value)| setting.get_value(&previous) != *value));
    }

    /// Switches `settings` to those of a scene file, and keeps the user's own for [`Self::restore_user_settings`].
    pub(super) fn apply_scene_settings(&mut self, settings: &mut Settings, scene_settings: &Settings) {
        self.record_changes(settings);
        self.user_settings.get_or_insert_with(|| settings.clone());
        copy_scene_settings(scene_settings, settings);
        self.baseline = settings.clone();
    }

    /// Switches `settings` to the user's own, for opening models of `format`.
    pub(super) fn restore_user_settings(&mut self, settings: &mut Settings, format: &'static str) {
        self.record_changes(settings);
        if let Some(user_settings) = self.user_settings.take() {
            copy_scene_settings(&user_settings, settings);
        }
        // A unit that was chosen for one format, such as millimeters for STL, does not apply to another.
        if std::mem::replace(&mut self.file_unit_format, format) != format {
            settings.measure.file_unit = self.initial_file_unit;
        }
        self.baseline = settings.clone();
    }
}

/// Copies the settings that a scene file stores.
fn copy_scene_settings(source: &Settings, destination: &mut Settings) {
    for setting in SettingDescriptor::iter_all().filter(|setting| !setting.is_preference) {
        setting.set_value(destination, setting.get_value(source));
    }
}
