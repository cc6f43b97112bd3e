//! Recovery files: unsaved edits in the scene file format, which persist until they are saved or discarded.

use std::{
    cmp::Reverse,
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::Result;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::scene_file::{SCENE_EXTENSION, SceneFile, is_scene_file};
use crate::util::file_system::find_unused_path;

/// The directory of recovery files. `None` stores nothing.
#[derive(Clone, Default)]
pub struct RecoveryStore(pub Option<PathBuf>);

impl RecoveryStore {
    /// Overwrites `previous` unless another process has modified it, in which case each process keeps its own file.
    pub(super) fn write_file(
        &self,
        scene: &SceneFile,
        previous: Option<&RecoveryFile>,
    ) -> Result<Option<RecoveryFile>> {
        let previous_path = previous.filter(|file| file.is_unmodified()).map(|file| file.path.clone());
        let Some(path) =
            previous_path.or_else(|| self.compute_base_path(&scene.edits_of).as_deref().map(find_unused_path))
        else {
            return Ok(None);
        };
        scene.write_file(&path)?;
        RecoveryFile::new(scene, &path).map(Some)
    }

    /// Returns the newest readable recovery file of `source_paths`. Newer ones that are unreadable are renamed.
    pub(super) fn find_latest(&self, source_paths: &[PathBuf]) -> Option<(SceneFile, RecoveryFile)> {
        self.list_paths_of(source_paths).iter().find_map(|path| {
            let back_up_file = |error: &anyhow::Error| {
                let backup_path = find_unused_path(&path.with_extension("damaged"));
                log::warn!("An unreadable recovery file was renamed to {}: {error:#}", backup_path.display());
                _ = fs::rename(path, backup_path);
            };
            read_recovery_file(path).inspect_err(back_up_file).ok()
        })
    }

    pub(super) fn discard_all(&self, source_paths: &[PathBuf]) {
        self.list_paths_of(source_paths).into_iter().for_each(|path| _ = fs::remove_file(path));
    }

    pub(super) fn list_newest(&self, max_count: usize) -> Vec<RecoveryFile> {
        let readable_files = self.list_paths(|_| true).into_iter().filter_map(|path| read_recovery_file(&path).ok());
        readable_files.map(|(_, file)| file).take(max_count).collect()
    }

    fn compute_base_path(&self, source_paths: &[PathBuf]) -> Option<PathBuf> {
        let mut hasher = Xxh3::new();
        for path in source_paths {
            // Several paths can refer to one file.
            hasher.update(path.canonicalize().as_ref().unwrap_or(path).as_os_str().as_encoded_bytes());
            hasher.update(&[0]);
        }
        Some(self.0.as_ref()?.join(format!("{:016x}.{SCENE_EXTENSION}", hasher.digest())))
    }

    fn list_paths_of(&self, source_paths: &[PathBuf]) -> Vec<PathBuf> {
        let base_path = self.compute_base_path(source_paths).unwrap_or_default();
        self.list_paths(|path| path.file_prefix() == base_path.file_prefix())
    }

    /// Newest first.
    fn list_paths(&self, is_match: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let entries = self.0.iter().filter_map(|directory| directory.read_dir().ok()).flatten().flatten();
        let mut paths: Vec<_> =
            entries.map(|entry| entry.path()).filter(|path| is_match(path) && is_scene_file(path)).collect();
        paths.sort_by_cached_key(|path| Reverse(read_modified_time(path).ok()));
        paths
    }
}

#[derive(Clone)]
pub struct RecoveryFile {
    pub path: PathBuf,
    pub modified_time: SystemTime,
    /// Opening these paths restores the edits.
    pub source_paths: Vec<PathBuf>,
    /// If `source_paths` is a scene file, its hash when the edits began.
    pub(super) scene_hash: Option<String>,
}

impl RecoveryFile {
    fn new(scene: &SceneFile, path: &Path) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            modified_time: read_modified_time(path)?,
            source_paths: scene.edits_of.clone(),
            scene_hash: scene.edits_of_digest.clone(),
        })
    }

    /// Returns `false` if another process has overwritten or deleted the file.
    pub(super) fn is_unmodified(&self) -> bool {
        read_modified_time(&self.path).is_ok_and(|time| time == self.modified_time)
    }

    pub(super) fn delete_if_unmodified(self) {
        if self.is_unmodified() {
            _ = fs::remove_file(self.path);
        }
    }
}

pub(super) fn hash_file(path: &Path) -> Option<String> {
    fs::read(path).ok().map(|bytes| format!("{:016x}", xxh3_64(&bytes)))
}

fn read_modified_time(path: &Path) -> io::Result<SystemTime> {
    path.metadata()?.modified()
}

fn read_recovery_file(path: &Path) -> Result<(SceneFile, RecoveryFile)> {
    let scene = SceneFile::read_file(path)?;
    RecoveryFile::new(&scene, path).map(|file| (scene, file))
}
