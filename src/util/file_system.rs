//! Application directories, path resolution and atomic file writes.

use std::{
    borrow::Cow,
    fs,
    io::{self, Write},
    path::{Component, Path, PathBuf},
};

use directories::ProjectDirs;
use tempfile::NamedTempFile;

/// Written to the metadata of every rendered image, so that texture matching can skip such images.
pub const RENDER_TAG: &str = "micro3d renderer";

/// The platform's configuration, data and cache directories. `None` if the user has no home directory.
pub fn find_project_directories() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "micro3d")
}

/// The existing `Assets` directories: the user's, then the package's (next to the executable or in `<prefix>/share`).
pub fn find_asset_directories() -> Vec<PathBuf> {
    let executable = std::env::current_exe().unwrap_or_default();
    let mut roots = Vec::from_iter(find_project_directories().map(|directories| directories.data_dir().to_owned()));
    roots.extend(executable.parent().map(Path::to_owned));
    roots.extend(executable.ancestors().nth(2).map(|prefix| prefix.join("share/micro3d")));
    let mut asset_directories: Vec<_> =
        roots.iter().map(|root| root.join("Assets")).filter(|directory| directory.is_dir()).collect();
    // With `~/.local` as the prefix, the package's directory is also the user's.
    asset_directories.dedup();
    asset_directories
}

/// The last component of `path`, converted lossily to UTF-8.
pub fn to_file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Like [`to_file_name`], without the extension.
pub fn to_file_stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Decodes a name in an unknown code page without loss: each byte that is not valid UTF-8 becomes `%XX`.
pub fn escape_invalid_utf8(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|&byte| percent_encoding::percent_encode_byte(byte)));
        }
        Cow::Owned(text)
    })
}

/// Returns `path` unchanged if the working directory is unavailable.
pub fn to_absolute_path(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Canonicalizes a path that may not exist: resolves symbolic links in the existing prefix and removes `..` components.
/// `new/../model.obj` resolves to `model.obj`, as it will after `new` is created.
pub fn resolve_path(path: &Path) -> PathBuf {
    let push_component = |mut resolved: PathBuf, component: Component| {
        if component == Component::ParentDir {
            _ = resolved.pop()
        } else {
            resolved.push(component)
        }
        resolved.canonicalize().unwrap_or(resolved)
    };
    path.canonicalize().unwrap_or_else(|_| to_absolute_path(path).components().fold(PathBuf::new(), push_component))
}

/// Returns `path` if it does not exist, and otherwise inserts the first unused number before its extension.
pub fn find_unused_path(path: &Path) -> PathBuf {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let numbered = (2..).map(|number| path.with_extension(format!("{number}.{extension}").trim_end_matches('.')));
    std::iter::once(path.to_owned()).chain(numbered).find(|path| !path.exists()).unwrap_or_default()
}

/// Creates a hidden file that is deleted on drop unless it is persisted.
pub fn create_temporary_file(directory: &Path) -> io::Result<NamedTempFile> {
    // `File::create_new` applies the default permissions, whereas `tempfile` would make the file owner-only.
    tempfile::Builder::new().prefix(".micro3d").make_in(directory, |name| fs::File::create_new(name))
}

/// Gives `replacement` the permissions of the regular file at `destination`, if there is one.
pub fn copy_permissions(replacement: &Path, destination: &Path) -> io::Result<()> {
    let Some(metadata) = destination.metadata().ok().filter(fs::Metadata::is_file) else { return Ok(()) };
    // File systems without modes, such as FAT, refuse the call but give every file the same permissions.
    if replacement.metadata()?.permissions() == metadata.permissions() {
        return Ok(());
    }
    fs::set_permissions(replacement, metadata.permissions())
}

/// Creates missing parent directories. After any failure, the file has either its old or its new contents.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Replace the target of a symbolic link, not the link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    if path.exists() && !path.is_file() {
        return fs::write(path, bytes);
    }
    let directory = path.parent().ok_or(io::ErrorKind::InvalidFilename)?;
    fs::create_dir_all(directory)?;
    let mut temporary_file = create_temporary_file(directory)?;
    copy_permissions(temporary_file.path(), &path)?;
    temporary_file.write_all(bytes)?;
    temporary_file.as_file().sync_data()?;
    temporary_file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn atomic_write_leaves_no_temporary_file() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("new/file.txt");
        write_atomically(&path, b"first").unwrap();
        write_atomically(&path, b"second").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"second");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn atomic_write_preserves_permissions() {
        use std::os::unix::fs::PermissionsExt;

        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("private.txt");
        fs::write(&path, "first").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        write_atomically(&path, b"second").unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn escapes_only_invalid_utf8_bytes() {
        assert_eq!(escape_invalid_utf8("béton.png".as_bytes()), "béton.png");
        assert_eq!(escape_invalid_utf8(b"b\xe9ton \x8f\xb0.png"), "b%E9ton %8F%B0.png");
    }
}
