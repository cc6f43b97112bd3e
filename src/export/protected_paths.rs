//! The files that no output may replace, compared by canonical path.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

use crate::util::file_system::resolve_path;

#[derive(Default)]
pub struct ProtectedPaths(HashSet<PathBuf>);

impl ProtectedPaths {
    /// Ignores paths that do not exist.
    pub fn add_paths(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.0.extend(paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()));
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.0.contains(&resolve_path(path))
    }

    pub fn ensure_writable(&self, path: &Path) -> Result<()> {
        ensure!(!self.contains(path), "cannot write {}: it is an input, a texture or another output", path.display());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolves_path_through_nonexistent_directory() {
        let (directory, mut protected) = (tempfile::tempdir().unwrap(), ProtectedPaths::default());
        std::fs::write(directory.path().join("wood.png"), "").unwrap();
        protected.add_paths([directory.path().join("wood.png")]);
        assert!(protected.contains(&directory.path().join("new/../wood.png")));
        assert!(!protected.contains(&directory.path().join("new/wood.png")));
    }
}
