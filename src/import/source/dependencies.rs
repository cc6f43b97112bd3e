//! The files on disk that an import depends on, for hot reload.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{access::is_possible_texture_directory, file_names::normalize_name};
use crate::util::file_system::{to_file_name, to_file_stem};

#[derive(Clone, Debug, Default)]
pub struct FileDependencies {
    /// The stamp of each file just before it was read. A missing file is listed at its declared path, with `None`.
    files: BTreeMap<PathBuf, Option<FileStamp>>,
    /// The directories that were searched for missing files, and the normalized stems of those files.
    searched_directories: BTreeSet<PathBuf>,
    missing_stems: BTreeSet<String>,
    /// Images that the access policy denies, and that were read only for display in the window.
    pub external_images: BTreeSet<PathBuf>,
}

type FileStamp = (u64, Option<SystemTime>);

impl FileDependencies {
    pub fn add_file(&mut self, path: &Path) {
        self.files.entry(path.to_owned()).or_insert_with(|| read_file_stamp(path));
    }

    pub(super) fn add_search(&mut self, name: &str, directories: impl Iterator<Item = PathBuf>) {
        self.missing_stems.insert(normalize_name(&to_file_stem(name.as_ref())));
        self.searched_directories.extend(directories);
    }

    /// The files and directories to watch.
    pub fn iter_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys().chain(&self.searched_directories)
    }

    /// Whether a change at `path` may change the result of the import.
    pub fn is_affected_by(&self, path: &Path) -> bool {
        if let Some(recorded_stamp) = self.files.get(path) {
            return recorded_stamp.is_some() || path.exists();
        }
        let name = normalize_name(&to_file_name(path));
        let is_missing_file = |stem: &String| name.strip_prefix(stem).is_some_and(|suffix| suffix.starts_with('.'));
        let is_new_directory =
            || is_possible_texture_directory(&name) && !self.searched_directories.contains(path) && path.is_dir();
        path.parent().is_some_and(|directory| self.searched_directories.contains(directory))
            && (self.missing_stems.iter().any(is_missing_file) || is_new_directory())
    }

    /// Whether any of the files has changed since it was read.
    pub fn is_stale(&self) -> bool {
        self.files.iter().any(|(path, recorded_stamp)| read_file_stamp(path) != *recorded_stamp)
    }
}

fn read_file_stamp(path: &Path) -> Option<FileStamp> {
    path.metadata()
        .ok()
        .filter(|metadata| metadata.is_file())
        .map(|metadata| (metadata.len(), metadata.modified().ok()))
}
