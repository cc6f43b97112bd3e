//! File access for imports: the access policy, a virtual file system, and the resolution of file references.

mod access;
mod dependencies;
mod directory_index;
mod file_names;
mod file_system;
mod mounted_zip;
mod resolver;

use std::{io::Read, path::PathBuf};

use anyhow::{Context, Result};

pub use self::{
    access::{AccessPolicy, describe_denial},
    dependencies::FileDependencies,
    file_system::{ResourceKind, VirtualFileSystem},
    resolver::{PathResolver, ResolvedFile},
};

const OUT_OF_MEMORY_MESSAGE: &str = "not enough memory to read the file";

/// Sorted full paths, without hidden files and the `__MACOSX` directory of zips.
#[derive(Clone, Default)]
pub struct DirectoryContents {
    pub files: Vec<PathBuf>,
    pub directories: Vec<PathBuf>,
}

pub fn read_at_most(reader: impl Read, size: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size.try_into()?).ok().context(OUT_OF_MEMORY_MESSAGE)?;
    reader.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}
