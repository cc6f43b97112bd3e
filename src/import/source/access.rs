//! Decides which files on disk a model or a saved scene may read.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::file_names::normalize_name;
use crate::{
    import::file_type::{IMAGE_EXTENSIONS, get_extension},
    util::file_system::{find_asset_directories, resolve_path, to_file_stem},
};

/// Conventional names of asset directories, in addition to those that contain "texture" or the model name.
const CONVENTIONAL_DIRECTORIES: [&str; 10] =
    ["tex", "maps", "images", "image", "img", "materials", "material", "mtl", "assets", "source"];
const COMPANION_EXTENSIONS: [&str; 4] = ["mtl", "bin", "gif", "hdr"];

/// Paths are compared after resolving symbolic links. The default permits nothing.
#[derive(Clone, Default)]
pub struct AccessPolicy {
    /// Files and directory trees.
    roots: Vec<PathBuf>,
    /// Directories whose texture subdirectories are permitted, each with the normalized stem of the model.
    texture_parents: Vec<(PathBuf, String)>,
}

impl AccessPolicy {
    /// Permits the `Assets` directories and `asset_paths`.
    pub fn new(asset_paths: &[PathBuf]) -> Self {
        let mut policy = Self::default();
        find_asset_directories().iter().chain(asset_paths).for_each(|path| policy.permit_tree(path));
        policy
    }

    /// Permits a file or a directory tree.
    pub fn permit_tree(&mut self, path: &Path) {
        self.roots.push(resolve_path(path));
    }

    /// Permits the directory tree that contains the absolute path `file`, and the texture directories one level up.
    pub fn permit_model_directories(&mut self, file: &Path) {
        let mut ancestors = file.ancestors().skip(1).map(resolve_path);
        self.roots.extend(ancestors.next());
        self.texture_parents.extend(ancestors.next().map(|parent| (parent, normalize_name(&to_file_stem(file)))));
    }

    pub fn is_permitted(&self, path: &Path) -> bool {
        let path = resolve_path(path);
        self.roots.iter().any(|root| path.starts_with(root)) || self.is_in_texture_directory(&path)
    }

    /// The error names the flag that permits `path`.
    pub fn check_access(&self, path: &Path) -> Result<()> {
        ensure!(self.is_permitted(path), describe_denial(path));
        Ok(())
    }

    /// Only asset file types are permitted, because `~/source` is a sibling of `~/Downloads`. A directory that only has
    /// the model's name is not permitted, because the model's author controls that name.
    fn is_in_texture_directory(&self, path: &Path) -> bool {
        let extension = get_extension(path);
        let is_inside = |(parent, model_name): &(PathBuf, String)| {
            let directory = path.parent().and_then(|directory| directory.strip_prefix(parent).ok()?.iter().next());
            directory
                .is_some_and(|name| is_conventional_directory(&normalize_name(&name.to_string_lossy()), model_name))
        };
        IMAGE_EXTENSIONS.iter().chain(&COMPANION_EXTENSIONS).any(|permitted| *permitted == extension)
            && self.texture_parents.iter().any(is_inside)
    }
}

pub fn describe_denial(path: &Path) -> String {
    let path = resolve_path(path);
    let directory = path.parent().unwrap_or(&path).display();
    format!("{} is outside the directories that may be read; --asset-path \"{directory}\" allows it", path.display())
}

/// `name` and `model_name` are results of [`normalize_name`].
pub fn is_conventional_directory(name: &str, model_name: &str) -> bool {
    CONVENTIONAL_DIRECTORIES.contains(&name)
        || is_model_texture_directory(name, model_name)
        || name.strip_suffix(".fbm") == Some(model_name)
}

/// Whether a directory with the normalized `name` could contain the textures of any model.
pub fn is_possible_texture_directory(name: &str) -> bool {
    name.contains("texture") || name.ends_with(".fbm") || CONVENTIONAL_DIRECTORIES.contains(&name)
}

/// For the model `crate`, accepts `textures`, `4k_textures` and `crate_textures`, but not `barrel_textures`.
pub fn is_model_texture_directory(name: &str, model_name: &str) -> bool {
    let is_size = |word: &str| word.starts_with(|character: char| character.is_ascii_digit()) || word == "pbr";
    let mut words =
        name.strip_prefix(model_name).unwrap_or(name).split(['_', '-', '.']).filter(|word| !word.is_empty());
    name.contains("texture") && words.all(|word| word.starts_with("texture") || is_size(word))
}
