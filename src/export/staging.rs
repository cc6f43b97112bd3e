//! Holds output files until they are complete, so that a failed or cancelled export leaves no partial file.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempDir, TempPath};

use crate::util::file_system::{copy_permissions, create_temporary_file, write_atomically};

const DIRECTORY_PREFIX: &str = ".micro3d-staging-";
const LOCK_FILE_NAME: &str = "lock";
/// How many directories are searched for abandoned staging directories, going up. A killed export may have staged its
/// files above an output directory that exists by now.
const CLEANUP_DEPTH: usize = 3;

/// A hidden directory, removed with its contents on drop. If the process is killed, the next export nearby removes it.
pub struct StagingDirectory {
    /// Locked for as long as the directory is in use. Declared first so that it is closed before the removal.
    _lock_file: Option<File>,
    directory: TempDir,
}

/// Locks the list of every staging directory that this process has created.
fn lock_directory_registry() -> MutexGuard<'static, Vec<PathBuf>> {
    static DIRECTORIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    DIRECTORIES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl StagingDirectory {
    /// Uses the nearest existing ancestor of `destination`, so that files can be committed by renaming.
    pub fn create_near(destination: &Path) -> Result<Self> {
        let create = || -> Result<Self> {
            let destination = std::path::absolute(destination)?;
            let parent =
                destination.ancestors().skip(1).find(|path| path.exists()).context("the drive does not exist")?;
            parent.ancestors().take(CLEANUP_DEPTH).for_each(remove_abandoned_directories);
            let mut directories = lock_directory_registry();
            let mut builder = tempfile::Builder::new();
            // Its files may be about to replace files that other users cannot read.
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let directory = builder.prefix(DIRECTORY_PREFIX).tempdir_in(parent)?;
            directories.push(directory.path().to_owned());
            Ok(Self { _lock_file: create_lock_file(directory.path()).ok(), directory })
        };
        create().map_err(|error| {
            anyhow::anyhow!("cannot write {}: {}", destination.display(), describe_without_path(&error))
        })
    }

    /// The file's path is absolute.
    pub fn create_file(&self) -> Result<NamedTempFile> {
        let _exit_guard = lock_directory_registry();
        Ok(create_temporary_file(self.directory.path())?)
    }

    /// Writes `bytes` to a new file in this directory.
    pub fn stage_bytes(&self, bytes: &[u8]) -> Result<TempPath> {
        let mut file = self.create_file()?;
        file.write_all(bytes)?;
        Ok(file.into_temp_path())
    }

    /// For a signal handler, because no destructor runs when the process exits.
    pub fn remove_all_and_exit(exit_code: i32) -> ! {
        let directories = lock_directory_registry();
        directories.iter().for_each(|directory| drop(fs::remove_dir_all(directory)));
        std::process::exit(exit_code)
    }
}

/// The file gets its name only once it is locked, so no other process can find it unlocked.
fn create_lock_file(directory: &Path) -> io::Result<File> {
    let path = directory.join(LOCK_FILE_NAME);
    let unlocked_path = path.with_extension("new");
    let file = File::create_new(&unlocked_path)?;
    file.try_lock()?;
    fs::rename(unlocked_path, path).map(|()| file)
}

/// The operating system releases a lock when its process ends, however it ends.
fn remove_abandoned_directories(parent: &Path) {
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        if !entry.file_name().as_encoded_bytes().starts_with(DIRECTORY_PREFIX.as_bytes()) {
            continue;
        }
        let lock_path = entry.path().join(LOCK_FILE_NAME);
        let can_lock = || File::options().write(true).open(&lock_path).is_ok_and(|file| file.try_lock().is_ok());
        if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) && lock_path.is_file() && can_lock() {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Omits the path of the staging directory, which would mean nothing to the user.
fn describe_without_path(error: &anyhow::Error) -> String {
    error.downcast_ref::<std::io::Error>().map_or_else(|| error.to_string(), |error| error.kind().to_string())
}

/// Moves a staged `file` to `destination`, creating its directory if necessary.
pub fn commit_file(file: TempPath, destination: &Path) -> Result<()> {
    let commit = || -> Result<()> {
        fs::create_dir_all(destination.parent().unwrap_or(destination))?;
        let is_regular_file = destination.symlink_metadata().ok().is_none_or(|metadata| metadata.is_file());
        if is_regular_file {
            File::options().write(true).open(&file)?.sync_data()?;
            copy_permissions(&file, destination)?;
        }
        // A symbolic link, a pipe or a path on another file system cannot be the target of a rename.
        if !is_regular_file || fs::rename(&file, destination).is_err() {
            write_atomically(destination, &fs::read(&file)?)?;
        }
        Ok(())
    };
    commit().with_context(|| format!("cannot write {}", destination.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_committed_files() {
        let root = tempfile::tempdir().unwrap();
        let destination = root.path().join("new/kept.txt");
        let staging = StagingDirectory::create_near(&destination).unwrap();
        let [committed, _abandoned] = [(); 2].map(|()| staging.create_file().unwrap().into_temp_path());
        fs::write(&committed, "whole").unwrap();
        assert!(!root.path().join("new").exists());
        commit_file(committed, &destination).unwrap();
        drop(staging);
        assert_eq!(fs::read(&destination).unwrap(), b"whole");
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
    }

    #[test]
    fn keeps_staging_directory_in_use() {
        let root = tempfile::tempdir().unwrap();
        let first = StagingDirectory::create_near(&root.path().join("first.txt")).unwrap();
        let _second = StagingDirectory::create_near(&root.path().join("second.txt")).unwrap();
        assert!(first.directory.path().is_dir());
    }
}
