//! A read-only virtual file system over the disk and mounted zips.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::{
    DirectoryContents, OUT_OF_MEMORY_MESSAGE,
    access::{AccessPolicy, describe_denial},
    dependencies::FileDependencies,
    file_names::escape_trail_byte,
    mounted_zip::MountedZip,
    read_at_most,
};
use crate::{
    import::limits,
    util::file_system::{RENDER_TAG, escape_invalid_utf8, to_file_name},
};

#[derive(Clone, Copy, PartialEq)]
pub enum ResourceKind {
    /// The file may have been converted to another image format.
    Image,
    Companion,
}

/// An import reads every file through this type, which enforces the access policy.
///
/// A file in a mounted zip has a path such as `downloads/crate.zip/textures/wood.png`.
#[derive(Default)]
pub struct VirtualFileSystem {
    /// Outermost first.
    archives: Vec<MountedZip>,
    policy: AccessPolicy,
    reads_external_images: bool,
    dependencies: Mutex<FileDependencies>,
}

/// Bounds a recursive search that starts near the root of a disk.
const MAX_SEARCHED_DIRECTORIES: usize = 500;

impl VirtualFileSystem {
    pub fn new(policy: AccessPolicy, reads_external_images: bool) -> Self {
        Self { policy, reads_external_images, ..Self::default() }
    }

    /// Permits only `path`, for a file that references no others.
    pub fn from_file(path: &Path) -> Self {
        let mut file_system = Self::default();
        file_system.policy.permit_tree(path);
        file_system
    }

    /// Mounts the zip in `bytes` as a directory at `path`.
    pub fn mount_zip(&mut self, path: PathBuf, bytes: Vec<u8>) -> Result<()> {
        limits::ZIP_NESTING_DEPTH.check_count(self.archives.len() + 1)?;
        self.archives.push(MountedZip::new(path, bytes)?);
        Ok(())
    }

    /// Outermost first.
    pub fn iter_zip_paths(&self) -> impl DoubleEndedIterator<Item = &Path> {
        self.archives.iter().map(|archive| archive.root.as_path())
    }

    fn find_archive(&self, path: &Path) -> Option<&MountedZip> {
        self.archives.iter().rfind(|archive| path.starts_with(&archive.root))
    }

    /// The files on disk that have been read or searched for so far.
    pub fn lock_dependencies(&self) -> MutexGuard<'_, FileDependencies> {
        self.dependencies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_zipped(&self, path: &Path) -> bool {
        self.find_archive(path).is_some()
    }

    fn is_permitted(&self, path: &Path) -> bool {
        self.is_zipped(path) || self.policy.is_permitted(path)
    }

    pub fn is_readable(&self, path: &Path, sought: ResourceKind) -> bool {
        sought == ResourceKind::Image && self.reads_external_images || self.is_permitted(path)
    }

    /// Returns whether the image at `path` may be read, and records it if only `reads_external_images` allows that.
    pub fn authorize_image(&self, path: &Path) -> bool {
        let is_permitted = self.is_permitted(path);
        if !is_permitted && self.reads_external_images {
            self.lock_dependencies().external_images.insert(path.to_owned());
        }
        is_permitted || self.reads_external_images
    }

    /// Returns whether the image at `path` is one that this program rendered.
    pub fn is_own_render(&self, path: &Path) -> bool {
        const SEARCHED_BYTES: u64 = 1024;
        let read_prefix_and_suffix = || {
            if let Some(archive) = self.find_archive(path) {
                return archive.read_prefix(path, SEARCHED_BYTES);
            }
            // WebP has its metadata after the pixels.
            let (mut file, size) = (File::open(path)?, fs::metadata(path)?.len());
            let prefix = read_at_most(&file, SEARCHED_BYTES)?;
            file.seek(SeekFrom::Start(size.saturating_sub(SEARCHED_BYTES)))?;
            Ok([prefix, read_at_most(&file, SEARCHED_BYTES)?].concat())
        };
        read_prefix_and_suffix().is_ok_and(|bytes| memchr::memmem::find(&bytes, RENDER_TAG.as_bytes()).is_some())
    }

    /// Returns the file name in the escaped form that a text reader produces, if it is in a legacy code page.
    pub fn get_legacy_name(&self, path: &Path) -> Option<String> {
        if let Some(archive) = self.find_archive(path) {
            return archive.legacy_names.get(path).cloned();
        }
        let name = path.file_name().filter(|name| name.to_str().is_none())?;
        Some(escape_trail_byte(&escape_invalid_utf8(name.as_encoded_bytes())).into_owned())
    }

    /// Returns `None` unless `path` is a regular file.
    pub fn get_file_size(&self, path: &Path) -> Option<u64> {
        match self.find_archive(path) {
            Some(archive) => archive.get_file_size(path),
            None => fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len()),
        }
    }

    /// Like [`Self::read_file`], without the exception for outside images.
    pub fn read_companion(&self, path: &Path) -> Result<Vec<u8>> {
        ensure!(!self.lock_dependencies().external_images.contains(path), describe_denial(path));
        self.read_file(path)
    }

    /// Opens a file on disk for a streaming reader.
    pub fn open_file(&self, path: &Path) -> Result<File> {
        self.check_file(path)?;
        Ok(File::open(path)?)
    }

    pub fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        if let Some(archive) = self.find_archive(path) {
            return archive.read_file(path);
        }
        let size = self.check_file(path)?;
        limits::FILE_BYTES.check_count(size)?;
        read_file_parallel(path, size.try_into()?)
    }

    /// Returns the size of a file on disk, or an error if it must not be opened.
    fn check_file(&self, path: &Path) -> Result<u64> {
        self.lock_dependencies().add_file(path);
        let metadata = fs::metadata(path)?;
        if !self.lock_dependencies().external_images.contains(path) {
            self.policy.check_access(path)?;
        }
        // Opening a pipe or a device can block indefinitely.
        ensure!(metadata.is_file(), "this is not a regular file");
        Ok(metadata.len())
    }

    /// Returns an empty listing if `directory` is unreadable.
    pub fn list_directory(&self, directory: &Path) -> DirectoryContents {
        let mut listing = self
            .find_archive(directory)
            .map_or_else(|| list_disk_directory(directory), |zip| zip.list_directory(directory));
        for paths in [&mut listing.files, &mut listing.directories] {
            paths.retain(|path| !matches!(to_file_name(path), name if name.starts_with('.') || name == "__MACOSX"));
            paths.sort_unstable();
        }
        listing
    }

    /// Breadth-first traversal: yields the files of each depth below `root`.
    pub fn list_files_by_depth(&self, root: &Path) -> impl Iterator<Item = Vec<PathBuf>> {
        let (mut directories, mut remaining_count) = (vec![root.to_owned()], MAX_SEARCHED_DIRECTORIES);
        std::iter::from_fn(move || {
            directories.truncate(remaining_count);
            remaining_count -= directories.len();
            let listings: Vec<_> = directories.drain(..).map(|directory| self.list_directory(&directory)).collect();
            directories.extend(listings.iter().flat_map(|listing| listing.directories.iter().cloned()));
            (!listings.is_empty()).then(|| listings.into_iter().flat_map(|listing| listing.files).collect())
        })
    }
}

fn list_disk_directory(directory: &Path) -> DirectoryContents {
    let mut listing = DirectoryContents::default();
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let path = entry.path();
        let read_target_type = || fs::metadata(&path).ok().map(|metadata| metadata.file_type());
        match entry.file_type().ok().filter(|kind| !kind.is_symlink()).or_else(read_target_type) {
            Some(kind) if kind.is_file() => listing.files.push(path),
            Some(kind) if kind.is_dir() => listing.directories.push(path),
            _ => {}
        }
    }
    listing
}

/// Reading a cached file is mostly page faults and copying, which parallelize well.
fn read_file_parallel(path: &Path, size: usize) -> Result<Vec<u8>> {
    const CHUNK_BYTES: usize = 1 << 24;
    let mut bytes = bytemuck::try_zeroed_vec(size).ok().context(OUT_OF_MEMORY_MESSAGE)?;
    bytes.par_chunks_mut(CHUNK_BYTES).enumerate().try_for_each(|(index, chunk)| {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start((index * CHUNK_BYTES) as u64))?;
        file.read_exact(chunk)
    })?;
    Ok(bytes)
}
