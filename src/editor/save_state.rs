//! Tracks unsaved edits, writes the scene file, and keeps the recovery file up to date.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, ensure};

use super::{
    document::{Document, get_display_name},
    recovery::{RecoveryFile, RecoveryStore, hash_file},
    scene_file::{SCENE_EXTENSION, SceneFile, find_single_scene_file, get_scene_directory, is_scene_file},
    viewport::ViewportState,
};
use crate::import::SAMPLE_MODEL_PATH;

/// The most work that a crash can lose during continuous editing.
const RECOVERY_INTERVAL: Duration = Duration::from_secs(3);
const MAX_LISTED_RECOVERY_FILES: usize = 8;
/// An older recovery file is assumed to be abandoned, and is not offered at startup.
const MAX_OFFERED_RECOVERY_AGE: Duration = Duration::from_hours(72);

#[derive(Default)]
pub struct SaveState {
    recovery_store: RecoveryStore,
    /// Newest first.
    recent_recovery_files: Vec<RecoveryFile>,
    /// The paths that were opened, or the scene file that they have since been saved as.
    source_paths: Vec<PathBuf>,
    /// Set if `source_paths` is a scene file.
    scene_path: Option<PathBuf>,
    /// The hash of that file when it was opened or saved.
    scene_hash: Option<String>,
    /// The document when it was opened or saved. `None` if it was restored from a recovery file.
    saved_snapshot: Option<SceneFile>,
    has_unsaved_edits: bool,
    /// The document revision that `has_unsaved_edits` was computed for.
    checked_revision: u64,
    recovery_file: Option<RecoveryFile>,
    /// The contents and the time of the last attempt to write `recovery_file`.
    recovery_snapshot: Option<(SceneFile, Instant)>,
    has_recovery_write_failed: bool,
    recovered_edit_time: Option<SystemTime>,
}

impl SaveState {
    /// Unsaved edits are written to `store`, and restored when the same paths are opened again.
    pub fn set_recovery_store(&mut self, store: RecoveryStore) {
        self.recent_recovery_files = store.list_newest(MAX_LISTED_RECOVERY_FILES);
        self.recovery_store = store;
    }

    pub(super) fn recovery_store(&self) -> &RecoveryStore {
        &self.recovery_store
    }

    pub(super) fn source_paths(&self) -> &[PathBuf] {
        &self.source_paths
    }

    /// The open scene file.
    pub fn scene_path(&self) -> Option<&Path> {
        self.scene_path.as_deref()
    }

    pub fn has_unsaved_edits(&self) -> bool {
        self.has_unsaved_edits
    }

    /// The modification time of the recovery file that the document was restored from.
    pub fn recovered_edit_time(&self) -> Option<SystemTime> {
        self.recovered_edit_time
    }

    pub(super) fn has_recovery_file(&self) -> bool {
        self.recovery_file.is_some() && !self.has_recovery_write_failed
    }

    pub(super) fn has_scene_changed_on_disk(&self) -> bool {
        self.scene_path().and_then(hash_file).is_some_and(|hash| self.scene_hash != Some(hash))
    }

    /// Returns the name of the scene file or of the active model, with an asterisk if there are unsaved edits.
    pub fn format_title(&self, document: &Document) -> Option<String> {
        let model_name = || document.active_object().map(|object| object.model().name.clone());
        let name = self.scene_path().map(get_display_name).or_else(model_name)?;
        Some(if self.has_unsaved_edits { name + "*" } else { name })
    }

    /// The most recent recovery files of anything but the open paths.
    pub fn iter_other_recovery_files(&self) -> impl Iterator<Item = &RecoveryFile> {
        self.recent_recovery_files.iter().filter(|file| file.source_paths != self.source_paths)
    }

    /// Returns the newest recovery file while `document` has only the initial sample, as it does after a crash.
    pub fn find_startup_recovery_file(&self, document: &Document) -> Option<&RecoveryFile> {
        let is_at_startup = document.created_object_count() == 1 && self.source_paths == [Path::new(SAMPLE_MODEL_PATH)];
        let is_recent =
            |file: &&RecoveryFile| file.modified_time.elapsed().unwrap_or_default() < MAX_OFFERED_RECOVERY_AGE;
        self.iter_other_recovery_files().next().filter(|file| is_at_startup && is_recent(file))
    }

    /// Starts tracking a `document` that has just been opened from, or saved to, `source_paths`. It counts as edited if
    /// it was restored from `recovery_file`.
    pub(super) fn start_tracking(
        &mut self,
        source_paths: Vec<PathBuf>,
        recovery_file: Option<RecoveryFile>,
        document: &Document,
        viewport: &ViewportState,
    ) {
        let scene_path = find_single_scene_file(&source_paths).map(Path::to_owned);
        let mut state = Self { source_paths, scene_path, checked_revision: document.revision(), ..Self::default() };
        state.set_recovery_store(std::mem::take(&mut self.recovery_store));
        let snapshot = create_scene_file(document, viewport, None);
        if let Some(file) = recovery_file {
            state.scene_hash = file.scene_hash.clone();
            state.has_unsaved_edits = true;
            state.recovered_edit_time = Some(file.modified_time);
            state.recovery_snapshot = Some((snapshot, Instant::now()));
            state.recovery_file = Some(file);
        } else {
            state.scene_hash = state.scene_path().and_then(hash_file);
            state.saved_snapshot = Some(snapshot);
        }
        *self = state;
    }

    /// Returns the path that was written: `requested_path`, with the scene extension appended if it lacks it.
    pub(super) fn write_scene(
        &mut self,
        requested_path: &Path,
        document: &Document,
        viewport: &ViewportState,
    ) -> Result<PathBuf> {
        let mut path = std::path::absolute(requested_path)?;
        if !is_scene_file(&path) {
            path.add_extension(SCENE_EXTENSION);
            // The file dialog confirmed overwriting only `requested_path`.
            ensure!(!path.exists() || self.scene_path() == Some(&path), "{} already exists", path.display());
        }
        let is_scene_target = path.canonicalize().ok().is_none_or(|target| is_scene_file(&target));
        ensure!(is_scene_target, "{} resolves to something other than a scene file", path.display());
        create_scene_file(document, viewport, Some(&get_scene_directory(&path))).write_file(&path)?;
        self.discard_recovery_file();
        let source_paths = vec![path.clone()];
        if source_paths != self.source_paths {
            // These recovery files belong to the scene that was just overwritten.
            self.recovery_store.discard_all(&source_paths);
        }
        self.start_tracking(source_paths, None, document, viewport);
        Ok(path)
    }

    /// Updates `has_unsaved_edits`, and returns whether the recovery file is due for an update.
    pub(super) fn poll_edits(&mut self, document: &Document, viewport: &ViewportState) -> bool {
        let has_new_revision = self.detect_edits(document, viewport);
        has_new_revision && self.recovery_snapshot.as_ref().is_none_or(|(_, time)| time.elapsed() > RECOVERY_INTERVAL)
    }

    /// Returns whether the revision of `document` has changed since the last call.
    fn detect_edits(&mut self, document: &Document, viewport: &ViewportState) -> bool {
        let has_new_revision =
            std::mem::replace(&mut self.checked_revision, document.revision()) != document.revision();
        if has_new_revision && let Some(saved_snapshot) = &self.saved_snapshot {
            let snapshot = create_scene_file(document, viewport, None);
            self.has_unsaved_edits = !snapshot.has_same_edits(saved_snapshot, self.scene_path.is_some());
        }
        has_new_revision
    }

    /// Writes the recovery file, or deletes it if `document` is unedited or empty. Of consecutive failures, only the
    /// first is returned.
    pub(super) fn update_recovery_file(&mut self, document: &Document, viewport: &ViewportState) -> Result<()> {
        self.detect_edits(document, viewport);
        if !self.has_unsaved_edits || document.objects().is_empty() {
            self.discard_recovery_file();
            return Ok(());
        }
        let mut snapshot = create_scene_file(document, viewport, None);
        let is_up_to_date = !self.has_recovery_write_failed
            && self.recovery_file.as_ref().is_none_or(RecoveryFile::is_unmodified)
            && self.recovery_snapshot.as_ref().is_some_and(|(written, _)| snapshot.has_same_edits(written, true));
        if is_up_to_date {
            return Ok(());
        }
        (snapshot.edits_of, snapshot.edits_of_digest) = (self.source_paths.clone(), self.scene_hash.clone());
        let result = self
            .recovery_store
            .write_file(&snapshot, self.recovery_file.as_ref())
            .map(|file| self.recovery_file = file);
        self.recovery_snapshot = Some((snapshot, Instant::now()));
        let has_failed_before = std::mem::replace(&mut self.has_recovery_write_failed, result.is_err());
        if has_failed_before {
            Ok(())
        } else {
            result.context("Cannot write the recovery file. Save the scene to keep your edits")
        }
    }

    pub(super) fn discard_recovery_file(&mut self) {
        self.recovery_snapshot = None;
        self.recovery_file.take().into_iter().for_each(RecoveryFile::delete_if_unmodified);
    }
}

/// The stored paths are relative to `directory`, or absolute if it is `None`.
pub fn create_scene_file(document: &Document, viewport: &ViewportState, directory: Option<&Path>) -> SceneFile {
    SceneFile::new(document.objects(), document.settings(), &viewport.camera, viewport.playback.time, directory)
}
