//! The zip container of a 3MF file.

use std::io::Cursor;

use anyhow::{Context, Result};
use percent_encoding::percent_decode;
use rustc_hash::FxHashMap;
use zip::ZipArchive;

use crate::import::{limits, source::read_at_most};

pub struct ThreeMfPackage<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// By [`normalize_part_name`].
    entry_indices: FxHashMap<String, usize>,
    pub unzipped_bytes: u64,
}

impl<'a> ThreeMfPackage<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).context("the 3MF package is corrupt or truncated")?;
        limits::ZIP_ENTRIES.check_count(zip.len())?;
        let entries = (0..zip.len())
            .filter_map(|index| Some((normalize_part_name(zip.by_index_raw(index).ok()?.name_raw()), index)));
        let entry_indices = entries.collect();
        Ok(Self { zip, entry_indices, unzipped_bytes: 0 })
    }

    pub fn read_part(&mut self, name: &str) -> Result<Vec<u8>> {
        let index = self.entry_indices.get(&normalize_part_name(name.as_bytes()));
        let index = *index.with_context(|| format!("the 3MF package has no part {name}"))?;
        let part = self.zip.by_index(index).context("the 3MF package is corrupt")?;
        let size = part.size();
        limits::check_decompression(part.compressed_size(), size)?;
        self.unzipped_bytes += size;
        limits::UNZIPPED_BYTES.check_count(self.unzipped_bytes)?;
        read_at_most(part, size).context("the 3MF package is corrupt")
    }
}

/// Part names are URIs that ignore letter case. Writers differ on whether zip entries are percent-encoded too.
pub fn normalize_part_name(name: &[u8]) -> String {
    let name = percent_decode(name).decode_utf8_lossy().to_lowercase().replace('\\', "/");
    name.trim_start_matches("./").trim_start_matches('/').to_owned()
}
