//! A bounded, checksummed cache directory. One that is missing, corrupt or read-only costs only time.

use std::{
    cmp::Reverse,
    fs,
    io::{self, Write},
    path::PathBuf,
};

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::util::file_system;

#[derive(Clone)]
pub struct DiskCache {
    pub directory: PathBuf,
    /// The oldest entries are deleted to keep the total size within this.
    pub max_bytes: u64,
}

impl DiskCache {
    /// In the user's cache directory. `None` for a user without a home directory.
    pub fn for_user(name: &str, max_bytes: u64) -> Option<Self> {
        Some(Self { directory: file_system::find_project_directories()?.cache_dir().join(name), max_bytes })
    }

    pub fn read_value(&self, key: u128) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.entry_path(key)).ok()?;
        let (value, checksum) = bytes.split_last_chunk()?;
        let length = (compute_checksum(key, value) == *checksum).then_some(value.len())?;
        bytes.truncate(length);
        Some(bytes)
    }

    pub fn write_value(&self, key: u128, value: &[u8]) {
        if let Err(error) = self.write_entry(key, value).and_then(|()| self.evict_oldest()) {
            log::debug!("cannot write to the cache in {}: {error}", self.directory.display());
        }
    }

    fn entry_path(&self, key: u128) -> PathBuf {
        self.directory.join(format!("{key:032x}"))
    }

    /// Does not sync: the checksum catches an entry that a power failure has truncated.
    fn write_entry(&self, key: u128, value: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.directory)?;
        let mut file = NamedTempFile::new_in(&self.directory)?;
        file.write_all(value)?;
        file.write_all(&compute_checksum(key, value))?;
        file.persist(self.entry_path(key))?;
        Ok(())
    }

    fn evict_oldest(&self) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.directory)?.flatten() {
            let metadata = entry.metadata()?;
            entries.push((Reverse(metadata.modified()?), metadata.len(), entry.path()));
        }
        entries.sort();
        let mut total_bytes = 0;
        for (_, byte_count, path) in entries {
            total_bytes += byte_count;
            if total_bytes > self.max_bytes {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

fn compute_checksum(key: u128, value: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(value, key as u64).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_corrupt_truncated_or_renamed_entry() {
        let directory = tempfile::tempdir().unwrap();
        let cache = DiskCache { directory: directory.path().join("cache"), max_bytes: 1000 };
        cache.write_value(1, b"value");
        assert_eq!(cache.read_value(1).unwrap(), b"value");
        let entry = fs::read(cache.entry_path(1)).unwrap();
        for (key, bytes) in [(1, &entry[1..]), (1, &entry[..entry.len() - 1]), (1, &[]), (2, &entry)] {
            fs::write(cache.entry_path(key), bytes).unwrap();
            assert_eq!(cache.read_value(key), None);
        }
    }

    #[test]
    fn evicts_entries_above_size_limit() {
        let directory = tempfile::tempdir().unwrap();
        let cache = DiskCache { directory: directory.path().to_owned(), max_bytes: 350 };
        (0..10).for_each(|key| cache.write_value(key, &[0; 100]));
        assert_eq!((0..10).filter_map(|key| cache.read_value(key)).count(), 3);
    }
}
