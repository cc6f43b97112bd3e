//! Persists the user's consent to run a scene's shaders, or to read a directory that a scene references.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::{
    render::opengl::is_shader,
    util::file_system::{resolve_path, to_file_name, write_atomically},
};

/// Larger than any shader file that the renderer accepts.
const MAX_HASHED_BYTES: u64 = 2 << 20;

/// Identifies a directory by its path, or a set of shaders by their contents.
#[derive(Clone)]
pub struct TrustKey(String);

impl TrustKey {
    pub fn for_directory(directory: &Path) -> Self {
        Self::new("directory", &Sha256::digest(resolve_path(directory).as_os_str().as_encoded_bytes()))
    }

    /// Hashes the name and contents of every shader in `directory`, since any can be chosen or included.
    pub fn for_shaders(directory: &Path) -> Self {
        let paths = directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<_> = paths.filter(|path| is_shader(path) && path.is_file()).collect();
        paths.sort();
        let mut hasher = Sha256::new();
        for path in paths {
            let mut contents = Vec::new();
            _ = File::open(&path).and_then(|file| file.take(MAX_HASHED_BYTES).read_to_end(&mut contents));
            hasher.update(Sha256::digest(to_file_name(&path)));
            hasher.update(Sha256::digest(contents));
        }
        Self::new("shaders", &hasher.finalize())
    }

    fn new(kind: &str, digest: &[u8]) -> Self {
        Self(format!("{kind}-{}", String::from_iter(digest.iter().map(|byte| format!("{byte:02x}")))))
    }
}

/// A directory with one empty file per key, so that concurrent processes cannot lose keys. `None` stores nothing.
#[derive(Clone, Default)]
pub struct TrustStore(pub Option<PathBuf>);

impl TrustStore {
    pub(super) fn contains(&self, key: &TrustKey) -> bool {
        self.0.as_ref().is_some_and(|directory| directory.join(&key.0).is_file())
    }

    pub(super) fn insert(&self, key: &TrustKey) -> Result<()> {
        let Some(path) = self.0.as_ref().map(|directory| directory.join(&key.0)) else { return Ok(()) };
        write_atomically(&path, b"").with_context(|| format!("cannot save {}", path.display()))
    }
}
