//! The files that persist between runs: `settings.toml` and `window.toml`.
//!
//! Other processes and the user also edit them, so a save applies only this process's changes to the file on disk.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{document::get_display_name, notification::Notification};
use crate::{
    settings::{SettingDescriptor, SettingValue, Settings, update_toml},
    util::file_system::{self, find_unused_path, to_absolute_path},
};

const SETTINGS_FILE: &str = "settings.toml";
const WINDOW_FILE: &str = "window.toml";
const LOCK_FILE: &str = ".lock";
const WINDOW_VERSION: u32 = 1;

/// Newest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecentFiles(Vec<PathBuf>);

impl RecentFiles {
    const MAX_COUNT: usize = 8;

    pub fn paths(&self) -> &[PathBuf] {
        &self.0
    }

    /// Ignores a `path` that is not valid Unicode, which TOML cannot store.
    pub fn add_path(&mut self, path: &Path) {
        if path.to_str().is_some() {
            self.0.retain(|existing| existing != path);
            self.0.insert(0, path.to_owned());
            self.0.truncate(Self::MAX_COUNT);
        }
    }

    /// Returns this list with `paths`, newest first, moved to its front.
    fn with_newest(&self, paths: &[PathBuf]) -> Self {
        let mut files = self.clone();
        paths.iter().rev().for_each(|path| files.add_path(path));
        files
    }

    /// Returns the shortest prefix of this list that turns `base` into it.
    fn get_additions(&self, base: &Self) -> &[PathBuf] {
        (0..self.0.len())
            .map(|count| &self.0[..count])
            .find(|paths| base.with_newest(paths) == *self)
            .unwrap_or(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WindowState {
    #[serde(rename = "version")]
    pub version: u32,
    /// In logical pixels. `None` derives it from the size of the monitor.
    #[serde(rename = "size")]
    pub size: Option<[u32; 2]>,
    #[serde(rename = "is_maximized")]
    pub is_maximized: bool,
    #[serde(rename = "shows_outliner")]
    pub shows_outliner: bool,
    #[serde(rename = "recent_files")]
    pub recent_files: RecentFiles,
    /// The monitor scale factor at which `layout` was saved.
    #[serde(rename = "layout_scale")]
    pub layout_scale: f32,
    /// The panel layout, in Dear ImGui's INI format.
    #[serde(rename = "layout")]
    pub layout: String,
}

impl Default for WindowState {
    fn default() -> Self {
        Self {
            version: WINDOW_VERSION,
            size: None,
            is_maximized: false,
            shows_outliner: false,
            recent_files: RecentFiles::default(),
            layout_scale: 1.0,
            layout: String::new(),
        }
    }
}

impl WindowState {
    fn parse_toml(text: &str) -> Result<Self> {
        let state: Self = toml::from_str(text)?;
        ensure!(state.version <= WINDOW_VERSION, "format version {} requires a newer micro3d", state.version);
        ensure!((0.1..=16.0).contains(&state.layout_scale), "`layout_scale` must be between 0.1 and 16");
        Ok(state)
    }

    /// Copies the fields in which `current` differs from `base`.
    fn merge_changes(&mut self, base: &Self, current: &Self) {
        if (current.size, current.is_maximized) != (base.size, base.is_maximized) {
            (self.size, self.is_maximized) = (current.size, current.is_maximized);
        }
        if current.shows_outliner != base.shows_outliner {
            self.shows_outliner = current.shows_outliner;
        }
        if (&current.layout, current.layout_scale) != (&base.layout, base.layout_scale) {
            (self.layout, self.layout_scale) = (current.layout.clone(), current.layout_scale);
        }
        self.recent_files = self.recent_files.with_newest(current.recent_files.get_additions(&base.recent_files));
    }
}

/// The contents of both files at startup, with the changes of this process.
pub struct PreferenceStore {
    /// `None` stores nothing.
    directory: Option<PathBuf>,
    pub settings: Settings,
    pub window: WindowState,
    /// Changes that a failed save left for the next one.
    unsaved_changes: Vec<(&'static SettingDescriptor, SettingValue)>,
}

impl PreferenceStore {
    /// An invalid file is renamed, with a notification, and the defaults are used.
    pub fn from_directory(directory: Option<PathBuf>, notifications: &mut Vec<Notification>) -> Self {
        let path = |name| directory.as_ref().map(|directory| directory.join(name));
        let parse_settings = |text: &str| Ok(Settings::default().with_toml(text)?);
        let settings = path(SETTINGS_FILE).and_then(|path| read_or_back_up(&path, parse_settings, notifications));
        let window = path(WINDOW_FILE).and_then(|path| read_or_back_up(&path, WindowState::parse_toml, notifications));
        let (settings, window) = (settings.unwrap_or_default(), window.unwrap_or_default());
        Self { directory, settings, window, unsaved_changes: Vec::new() }
    }

    /// Renames `window.toml` because its layout is corrupt. The window size and the recent files are kept.
    pub fn discard_layout(&mut self, cause: &anyhow::Error) -> Option<Notification> {
        self.window.layout.clear();
        Some(back_up_invalid_file(&self.directory.as_ref()?.join(WINDOW_FILE), "has a corrupt layout", cause))
    }

    /// Applies `changes` to the current contents of `settings.toml`.
    pub fn save_setting_changes(
        &mut self,
        changes: &[(&'static SettingDescriptor, SettingValue)],
        notifications: &mut Vec<Notification>,
    ) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        // The next run may have another working directory.
        self.unsaved_changes
            .extend(changes.iter().map(|(setting, value)| (*setting, value.clone().map_path(to_absolute_path))));
        let validate = |text: &str| Ok(Settings::default().with_toml(text).map(|_| text.to_owned())?);
        self.update_file(SETTINGS_FILE, |path| {
            // A deleted file is a reset, but an invalid one is rebuilt from the settings in use.
            let fallback = if path.exists() { &self.settings } else { &Settings::default() };
            let text = read_or_back_up(path, validate, notifications).unwrap_or_else(|| fallback.to_toml());
            Ok(update_toml(&text, &self.unsaved_changes)?)
        })?;
        self.unsaved_changes.drain(..).for_each(|(setting, value)| setting.set_value(&mut self.settings, value));
        Ok(())
    }

    /// Applies to `window.toml` the differences between `state` and the state of the previous call.
    pub fn save_window_state(&mut self, state: WindowState, notifications: &mut Vec<Notification>) -> Result<()> {
        if state == self.window {
            return Ok(());
        }
        let base = std::mem::replace(&mut self.window, state);
        self.update_file(WINDOW_FILE, |path| {
            let mut merged =
                read_or_back_up(path, WindowState::parse_toml, notifications).unwrap_or_else(|| base.clone());
            merged.merge_changes(&base, &self.window);
            Ok(toml::to_string(&merged)?)
        })
    }

    /// Writes the text that `get_text` returns for the file's path, under a lock that excludes other processes.
    fn update_file(&self, name: &str, get_text: impl FnOnce(&Path) -> Result<String>) -> Result<()> {
        let Some(directory) = &self.directory else { return Ok(()) };
        let path = directory.join(name);
        let update = || {
            fs::create_dir_all(directory)?;
            // A file system without locks still gets an atomic write.
            let _lock = File::create(directory.join(LOCK_FILE)).inspect(|file| _ = file.lock());
            anyhow::Ok(file_system::write_atomically(&path, get_text(&path)?.as_bytes())?)
        };
        update().with_context(|| format!("cannot save {}", path.display()))
    }
}

/// Returns `None` if the file is absent, or invalid and therefore renamed.
fn read_or_back_up<T>(path: &Path, parse: fn(&str) -> Result<T>, notifications: &mut Vec<Notification>) -> Option<T> {
    let parsed = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        Err(error) => Err(error.into()),
        Ok(bytes) => parse(&encoding_rs::UTF_8.decode(&bytes).0),
    };
    parsed.inspect_err(|cause| notifications.push(back_up_invalid_file(path, "could not be read", cause))).ok()
}

fn back_up_invalid_file(path: &Path, problem: &str, cause: &anyhow::Error) -> Notification {
    log::warn!("{}: {cause:#}", path.display());
    let backup_path = find_unused_path(&path.with_extension("damaged.toml"));
    let outcome = match fs::rename(path, &backup_path) {
        Ok(()) => format!("It was renamed to {}", backup_path.display()),
        Err(error) => format!("It could not be renamed: {error}"),
    };
    Notification::warning(format!("{} {problem}. {outcome}", get_display_name(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load_store(directory: &tempfile::TempDir) -> (PreferenceStore, Vec<Notification>) {
        let mut notifications = Vec::new();
        (PreferenceStore::from_directory(Some(directory.path().to_owned()), &mut notifications), notifications)
    }

    #[test]
    fn round_trips_window_state() {
        let directory = tempfile::tempdir().unwrap();
        let mut state =
            WindowState { size: Some([900, 700]), layout: "[Window][Scene]\n".into(), ..Default::default() };
        for name in ["a.obj", "模型 \"b\".glb", "a.obj"] {
            state.recent_files.add_path(name.as_ref());
        }
        assert_eq!(state.recent_files.paths(), ["a.obj", "模型 \"b\".glb"].map(PathBuf::from));
        load_store(&directory).0.save_window_state(state.clone(), &mut Vec::new()).unwrap();
        assert_eq!(load_store(&directory).0.window, state);
    }

    fn save_setting(preferences: &mut PreferenceStore, key: &str, text: &str) -> Vec<Notification> {
        let (setting, mut notifications) = (SettingDescriptor::from_known_key(key), Vec::new());
        preferences.save_setting_changes(&[(setting, setting.parse_value(text).unwrap())], &mut notifications).unwrap();
        notifications
    }

    #[test]
    fn merges_settings_of_two_processes_and_manual_edit() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join(SETTINGS_FILE);
        let (mut first, mut second) = (load_store(&directory).0, load_store(&directory).0);
        save_setting(&mut first, "light.intensity", "3");
        save_setting(&mut second, "tonemap.exposure", "1");
        fs::write(&path, fs::read_to_string(&path).unwrap() + "[bloom]\nenabled = false # by hand\n").unwrap();
        save_setting(&mut first, "light.size", "2");
        let expected_text = "light = { intensity = 3, size = 2 }\ntonemap.exposure = 1\nbloom.enabled = false";
        assert_eq!(load_store(&directory).0.settings, Settings::default().with_toml(expected_text).unwrap());
        assert!(fs::read_to_string(&path).unwrap().contains("# by hand"));
    }

    #[test]
    fn backs_up_invalid_manual_edit_and_keeps_current_settings() {
        let directory = tempfile::tempdir().unwrap();
        let mut preferences = load_store(&directory).0;
        save_setting(&mut preferences, "light.intensity", "3");
        fs::write(directory.path().join(SETTINGS_FILE), "[bloom").unwrap();
        assert!(save_setting(&mut preferences, "light.size", "2")[0].text.contains("settings.damaged.toml"));
        assert_eq!(fs::read_to_string(directory.path().join("settings.damaged.toml")).unwrap(), "[bloom");
        let light = load_store(&directory).0.settings.light;
        assert_eq!((light.intensity, light.size), (3.0, 2.0));
    }

    #[test]
    fn merges_recent_files_and_layout_of_two_processes() {
        let directory = tempfile::tempdir().unwrap();
        let mut windows = [load_store(&directory).0, load_store(&directory).0];
        for (index, name, layout) in [(0, "a.obj", "moved"), (1, "b.obj", ""), (0, "c.obj", "moved"), (1, "d.obj", "")]
        {
            let mut state = WindowState { layout: layout.into(), ..windows[index].window.clone() };
            state.recent_files.add_path(name.as_ref());
            windows[index].save_window_state(state, &mut Vec::new()).unwrap();
        }
        let state = load_store(&directory).0.window;
        assert_eq!(state.recent_files.paths(), ["d.obj", "c.obj", "b.obj", "a.obj"].map(PathBuf::from));
        assert_eq!(state.layout, "moved");
    }

    #[test]
    fn backs_up_corrupt_and_newer_files_without_overwriting() {
        let directory = tempfile::tempdir().unwrap();
        for (name, backup_name, text) in [
            (SETTINGS_FILE, "settings.damaged.toml", "[light\n"),
            (SETTINGS_FILE, "settings.damaged.2.toml", "[light]\nintensity = \"bright\""),
            (WINDOW_FILE, "window.damaged.toml", "version = 99"),
        ] {
            std::fs::write(directory.path().join(name), text).unwrap();
            let (preferences, notifications) = load_store(&directory);
            assert_eq!((preferences.settings, preferences.window), Default::default());
            assert!(notifications[0].text.contains(backup_name), "{notifications:?}");
            assert_eq!(std::fs::read_to_string(directory.path().join(backup_name)).unwrap(), text);
        }
    }
}
