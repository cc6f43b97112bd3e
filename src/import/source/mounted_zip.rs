//! A zip archive that is read in memory and never extracted to disk.

use std::{
    io::Cursor,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use zip::ZipArchive;

use super::{DirectoryContents, file_names::escape_trail_byte, read_at_most};
use crate::{import::limits, util::file_system::escape_invalid_utf8};

/// In path components. Deeper entries are ignored.
const MAX_PATH_DEPTH: usize = 128;

pub struct MountedZip {
    /// The path of the zip file.
    pub root: PathBuf,
    /// The escaped bytes of each file or directory name that is not UTF-8. The keys decode such a name as code page 437.
    pub legacy_names: FxHashMap<PathBuf, String>,
    zip: ZipArchive<Cursor<SharedBytes>>,
    entry_indices: FxHashMap<PathBuf, usize>,
    listings: FxHashMap<PathBuf, DirectoryContents>,
    extracted_bytes: AtomicU64,
}

/// Makes the archive cheap to clone, so that threads can decompress in parallel.
#[derive(Clone)]
struct SharedBytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl MountedZip {
    pub fn new(root: PathBuf, bytes: Vec<u8>) -> Result<Self> {
        let zip =
            ZipArchive::new(Cursor::new(SharedBytes(Arc::new(bytes)))).context("the zip is truncated or corrupt")?;
        limits::ZIP_ENTRIES.check_count(zip.len())?;
        let (legacy_names, entry_indices, listings) = Default::default();
        let mut archive =
            Self { root, legacy_names, zip: zip.clone(), entry_indices, listings, extracted_bytes: 0.into() };
        for (index, (name, raw_name)) in zip.file_names().zip(zip.file_names_raw()).enumerate() {
            archive.add_entry(index, &escape_trail_byte(&name?), &escape_trail_byte(&escape_invalid_utf8(raw_name)));
        }
        Ok(archive)
    }

    fn add_entry(&mut self, index: usize, name: &str, legacy_name: &str) {
        let components = split_entry_name(name);
        if name.ends_with(['/', '\\']) || components.len() > MAX_PATH_DEPTH {
            return;
        }
        let (mut path, mut legacy_components) = (self.root.clone(), split_entry_name(legacy_name).into_iter());
        for (depth, component) in components.iter().enumerate() {
            let parent = path.clone();
            path.push(component);
            if let Some(legacy_component) =
                legacy_components.next().filter(|legacy_component| legacy_component != component)
            {
                self.legacy_names.insert(path.clone(), legacy_component.to_owned());
            }
            if depth + 1 == components.len() {
                if self.entry_indices.insert(path.clone(), index).is_none() {
                    self.listings.entry(parent).or_default().files.push(path.clone());
                }
            } else if !self.listings.contains_key(&path) {
                self.listings.insert(path.clone(), DirectoryContents::default());
                self.listings.entry(parent).or_default().directories.push(path.clone());
            }
        }
    }

    pub fn list_directory(&self, directory: &Path) -> DirectoryContents {
        self.listings.get(directory).cloned().unwrap_or_default()
    }

    pub fn get_file_size(&self, path: &Path) -> Option<u64> {
        Some(self.zip.clone().by_index_raw(*self.entry_indices.get(path)?).map_or(0, |entry| entry.size()))
    }

    pub fn read_prefix(&self, path: &Path, byte_count: u64) -> Result<Vec<u8>> {
        let index = *self.entry_indices.get(path).context("file not found in the zip")?;
        read_at_most(self.zip.clone().by_index(index)?, byte_count)
    }

    pub fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        let index = *self.entry_indices.get(path).context("file not found in the zip")?;
        let mut zip = self.zip.clone();
        ensure!(!zip.by_index_raw(index)?.encrypted(), "the zip is encrypted; extract it first");
        let entry = zip.by_index(index).context("the zip cannot be read; try extracting it first")?;
        let size = entry.size();
        limits::check_decompression(entry.compressed_size(), size)?;
        limits::UNZIPPED_BYTES.check_count(self.extracted_bytes.fetch_add(size, Relaxed) + size)?;
        // Reading past the end triggers the checksum test.
        let bytes = read_at_most(entry, size + 1).context("the zip is corrupt")?;
        ensure!(
            bytes.len() as u64 == size,
            "the zip is corrupt: an entry does not have its declared size of {size} bytes"
        );
        Ok(bytes)
    }
}

fn split_entry_name(name: &str) -> Vec<&str> {
    // Older Windows tools write backslashes, contrary to the specification.
    name.split(['/', '\\'])
        .filter(|component| !matches!(*component, "" | "." | "..") && !component.contains(':'))
        .collect()
}
