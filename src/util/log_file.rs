//! The window's log file, for sessions without a terminal.

use std::{
    fs::{self, File},
    io::Write,
    path::PathBuf,
    sync::OnceLock,
};

use crate::util::file_system;

const MAX_LOG_BYTES: u64 = 1 << 20;

static LOG_FILE: OnceLock<File> = OnceLock::new();

/// Returns the log's path, or `None` if it is not writable. Several windows may share the file, so it is truncated only
/// when it exceeds [`MAX_LOG_BYTES`].
pub fn open_log() -> Option<PathBuf> {
    let path = file_system::find_project_directories()?.cache_dir().join("micro3d.log");
    fs::create_dir_all(path.parent()?).ok()?;
    if fs::metadata(&path).is_ok_and(|file| file.len() > MAX_LOG_BYTES) {
        File::create(&path).ok()?;
    }
    LOG_FILE.set(File::options().create(true).append(true).open(&path).ok()?).ok()?;
    append_line(concat!("micro3d ", env!("CARGO_PKG_VERSION"), " is starting"));
    Some(path)
}

pub fn append_line(text: &str) {
    if let Some(mut file) = LOG_FILE.get() {
        let line = format!("{} {text}\n", jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S"));
        // A logging failure, such as a full disk, is not fatal.
        let _ = file.write_all(line.as_bytes());
    }
}
