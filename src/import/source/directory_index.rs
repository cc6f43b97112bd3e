//! File lookup by name that ignores case, Unicode normalization and other differences between file systems.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::{DirectoryContents, file_names::normalize_name, file_system::VirtualFileSystem};
use crate::{
    import::file_type::is_image_path,
    util::file_system::{to_file_name, to_file_stem},
};

/// Maps a normalized name to the paths that have it, each with its exact spelling.
#[derive(Default)]
pub struct FileNameMap(FxHashMap<String, Vec<(String, PathBuf)>>);

impl FileNameMap {
    fn insert_path(&mut self, name: &str, path: &Path) {
        self.0.entry(normalize_name(name)).or_default().push((name.to_owned(), path.to_owned()));
    }

    /// Exact matches of `name` come first.
    pub fn find_paths(&self, name: &str) -> Vec<PathBuf> {
        let mut entries = Vec::from_iter(self.0.get(&normalize_name(name)).into_iter().flatten());
        entries.sort_by_key(|(spelling, _)| spelling != name);
        entries.into_iter().map(|(_, path)| path.clone()).collect()
    }
}

/// The contents of one directory, or of several in order of precedence.
#[derive(Default)]
pub struct DirectoryIndex {
    pub listing: DirectoryContents,
    pub files: FileNameMap,
    pub directories: FileNameMap,
    images_by_stem: FileNameMap,
    /// Files with non-ASCII names, keyed by their ASCII characters.
    files_by_ascii: FileNameMap,
}

impl DirectoryIndex {
    pub fn new(file_system: &VirtualFileSystem, listing: DirectoryContents) -> Self {
        let mut index = Self::default();
        let get_names = |path| [to_file_name(path)].into_iter().chain(file_system.get_legacy_name(path));
        for path in &listing.files {
            let is_image = is_image_path(path);
            for name in get_names(path) {
                index.files.insert_path(&name, path);
                if is_image {
                    index.images_by_stem.insert_path(&to_file_stem(name.as_ref()), path);
                }
                if !name.is_ascii() {
                    index.files_by_ascii.insert_path(&retain_ascii(&name), path);
                }
            }
        }
        for path in &listing.directories {
            get_names(path).for_each(|name| index.directories.insert_path(&name, path));
        }
        Self { listing, ..index }
    }

    /// Returns approximate matches of `name`, for use when there is no exact one.
    pub fn find_similar_files(&self, name: &str, is_image: bool) -> Vec<PathBuf> {
        if name.contains(char::REPLACEMENT_CHARACTER) {
            // The non-ASCII characters are in an unknown code page, so the ASCII characters must match exactly one file.
            return Some(self.files_by_ascii.find_paths(&retain_ascii(name)))
                .filter(|paths| paths.len() == 1)
                .unwrap_or_default();
        }
        // Sketchfab converts `wood.tga` to `wood.png` or `wood.tga.png`.
        let stems = [to_file_stem(name.as_ref()), name.into()].into_iter().filter(|_| is_image);
        stems.flat_map(|stem| self.images_by_stem.find_paths(&stem)).collect()
    }
}

fn retain_ascii(name: &str) -> String {
    name.nfc().filter(char::is_ascii).collect()
}
