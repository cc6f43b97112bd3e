//! Scene files store paths relative to their own directory, so that the directory can be moved or shared.

use std::path::{Component, Path, PathBuf};

use crate::{
    geometry::procedural_meshes::ProceduralMesh,
    util::file_system::{resolve_path, to_absolute_path},
};

/// Returns whether `path` names a generated model instead of a file.
pub fn is_built_in_path(path: &Path) -> bool {
    ProceduralMesh::is_path(path) || path.to_str().is_some_and(|text| text.starts_with("demo:"))
}

/// Holds the base directory as it was given and with its symbolic links resolved. Without one, paths are absolute.
pub struct ScenePathResolver(Option<[PathBuf; 2]>);

impl ScenePathResolver {
    pub fn new(directory: Option<&Path>) -> Self {
        Self(directory.map(|directory| [to_absolute_path(directory), resolve_symlinks(directory)]))
    }

    pub fn for_scene_file(path: &Path) -> Self {
        Self::new(Some(&get_scene_directory(path)))
    }

    /// A path on another drive stays absolute.
    pub fn to_stored_path(&self, path: &Path) -> PathBuf {
        if is_built_in_path(path) {
            return path.to_owned();
        }
        let path = to_absolute_path(path);
        let Some([directory, resolved_directory]) = &self.0 else { return path };
        let relative = path.strip_prefix(directory).ok().map(Path::to_owned).or_else(|| {
            // A symbolic link to a model keeps its own name and sibling files.
            let path = resolve_symlinks(path.parent()?).join(path.file_name()?);
            pathdiff::diff_paths(&path, resolved_directory)
                .filter(|_| path.components().next() == resolved_directory.components().next())
        });
        match relative {
            Some(relative) if is_built_in_path(&relative) || relative.as_os_str().is_empty() => {
                Path::new(".").join(relative)
            }
            Some(relative) if cfg!(windows) => relative.to_string_lossy().replace('\\', "/").into(),
            relative => relative.unwrap_or(path),
        }
    }

    pub fn resolve_path(&self, stored_path: &Path) -> PathBuf {
        let Some([directory, resolved_directory]) = self.0.as_ref().filter(|_| !is_built_in_path(stored_path)) else {
            return stored_path.to_owned();
        };
        // A path that was typed on Windows may have backslashes.
        let with_slashes = PathBuf::from(stored_path.to_string_lossy().replace('\\', "/"));
        let stored_path = if directory.join(stored_path).exists() { stored_path } else { &with_slashes };
        let parent_count = stored_path.components().take_while(|component| *component == Component::ParentDir).count();
        let base = if parent_count == 0 {
            directory
        } else {
            resolved_directory.ancestors().nth(parent_count).unwrap_or(resolved_directory)
        };
        to_absolute_path(&base.join(stored_path.components().skip(parent_count).collect::<PathBuf>()))
    }
}

/// Returns the base directory of a scene file's paths. For a symbolic link, that is the directory of its target.
pub fn get_scene_directory(scene_path: &Path) -> PathBuf {
    let file = if scene_path.is_symlink() { resolve_symlinks(scene_path) } else { to_absolute_path(scene_path) };
    file.parent().map(Path::to_owned).unwrap_or_default()
}

/// Windows removes `..` before it follows symbolic links, so they need no resolving there.
fn resolve_symlinks(path: &Path) -> PathBuf {
    if cfg!(windows) { to_absolute_path(path) } else { resolve_path(path) }
}
