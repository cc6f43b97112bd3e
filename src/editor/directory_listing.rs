//! Lists the entries of a directory that can be opened, in natural sort order.

use std::path::{Path, PathBuf};

use super::{document::get_display_name, scene_file::is_scene_file};
use crate::import::is_model_path;

/// Limits on the search for a model in a subdirectory.
const MAX_ENTRIES_PER_DIRECTORY: usize = 500;
const MAX_NESTED_DIRECTORIES: usize = 8;

/// The absolute paths of the models, archives, scene files, and subdirectories that contain a model.
pub struct DirectoryListing(Vec<PathBuf>);

impl DirectoryListing {
    pub fn from_directory(directory: &Path) -> Self {
        let directory = std::path::absolute(directory).unwrap_or_default();
        let mut paths: Vec<_> = iter_visible_entries(&directory).filter(|path| is_openable(path)).collect();
        paths.sort_by_cached_key(|path| compute_natural_sort_key(path));
        Self(paths)
    }

    pub fn from_parent_of(path: &Path) -> Self {
        Self::from_directory(path.parent().unwrap_or(path))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter()
    }

    /// Returns whether there is a scene file or more than one model. Files with the same stem count as one model.
    pub fn is_collection(&self) -> bool {
        self.iter().any(|path| is_scene_file(path) || path.file_stem() != self.0[0].file_stem())
    }

    /// Returns the index of `path`, or as the error, the index at which it would be inserted.
    pub fn find_index(&self, path: &Path) -> Result<usize, usize> {
        self.0.binary_search_by_key(&compute_natural_sort_key(path), |entry: &PathBuf| compute_natural_sort_key(entry))
    }

    /// Yields every entry except `origin`, starting `offset` entries from it and wrapping around in that direction.
    pub fn iter_from<'a>(&'a self, origin: &'a Path, offset: isize) -> impl Iterator<Item = &'a PathBuf> {
        let origin_index = match self.find_index(origin) {
            Ok(index) => index as isize,
            Err(insertion_index) => insertion_index as isize - isize::from(offset > 0),
        };
        let count = self.len() as isize;
        let indices = (0..count).map(move |step| (origin_index + offset + step * offset.signum()).rem_euclid(count));
        indices.map(|index| &self.0[index as usize]).filter(move |path| *path != origin)
    }
}

/// Returns the size in bytes of a file, or of the files in the top two levels of a directory.
pub fn compute_shallow_size(path: &Path) -> u64 {
    let paths = std::iter::once(path.to_owned()).chain(iter_two_levels(path));
    paths.filter_map(|path| path.metadata().ok()).map(|metadata| metadata.len()).sum()
}

fn is_openable(path: &Path) -> bool {
    if path.is_dir() {
        iter_two_levels(path).any(|entry| is_model_path(&entry))
    } else {
        is_model_path(path) || is_scene_file(path)
    }
}

fn iter_visible_entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| !get_display_name(path).starts_with('.'))
}

fn iter_two_levels(directory: &Path) -> impl Iterator<Item = PathBuf> {
    let iter_limited = |directory: &Path| iter_visible_entries(directory).take(MAX_ENTRIES_PER_DIRECTORY);
    let subdirectories = iter_limited(directory).filter(|path| path.is_dir()).take(MAX_NESTED_DIRECTORIES);
    iter_limited(directory).chain(subdirectories.flat_map(move |subdirectory| iter_limited(&subdirectory)))
}

/// Ignores case and compares runs of digits by value, so `part2` precedes `Part10`.
fn compute_natural_sort_key(path: &Path) -> (Vec<u8>, PathBuf) {
    let name = get_display_name(path).to_lowercase();
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let leading_zero_count = run.iter().take_while(|&&byte| byte == b'0').count();
        if run[0].is_ascii_digit() {
            key.extend([b'0', (run.len() - leading_zero_count) as u8]);
        }
        key.extend(&run[leading_zero_count..]);
    }
    (key, path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::file_system::write_atomically;

    #[test]
    fn lists_openable_entries_in_natural_order_and_wraps_around() {
        let root = tempfile::tempdir().unwrap();
        let files = "Part10.stl part2.OBJ part2.mtl part009.zip .part1.stl chair/source/a.fbx notes/a.txt z.micro3d";
        files.split(' ').for_each(|file| write_atomically(&root.path().join(file), b"").unwrap());
        let listing = DirectoryListing::from_directory(root.path());
        let list_from = |origin, offset| {
            Vec::from_iter(listing.iter_from(&root.path().join(origin), offset).map(|path| get_display_name(path)))
        };
        assert_eq!(list_from("z.micro3d", 1), ["chair", "part2.OBJ", "part009.zip", "Part10.stl"]);
        assert_eq!(list_from("part2.OBJ", -2)[..2], ["z.micro3d", "Part10.stl"]);
        // The origin has been deleted.
        assert_eq!([&list_from("part5.stl", -1)[0], &list_from("part5.stl", 1)[0]], ["part2.OBJ", "part009.zip"]);
    }
}
