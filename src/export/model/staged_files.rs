//! Stages a model file and its sidecar files (MTL and textures). None appears until all are complete, and none replaces
//! a source file.

use std::{
    cell::OnceCell,
    collections::HashSet,
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use tempfile::TempPath;

use crate::{
    export::{ProtectedPaths, StagingDirectory, commit_file},
    util::file_system::{to_absolute_path, to_file_name, to_file_stem},
};

/// A comment at the start of each OBJ, MTL and PLY file that is written.
pub const SIGNATURE: &str = "Written by micro3d";
/// The extensions of files that may refer to an MTL or a texture by name.
const REFERRING_EXTENSIONS: [&str; 8] = ["obj", "mtl", "ply", "gltf", "glb", "dae", "x", "micro3d"];
/// How much of the start of such a file is searched for a name.
const MAX_SEARCHED_BYTES: u64 = 1 << 16;

pub struct StagedModelFiles {
    path: PathBuf,
    sources: ProtectedPaths,
    /// The file names that an earlier export to `path` refers to, directly or through its MTL.
    previous_sidecars: HashSet<String>,
    are_previous_sidecars_shared: OnceCell<bool>,
    /// Each with its destination. The model file is last.
    staged_files: Vec<(TempPath, PathBuf)>,
    staging: StagingDirectory,
}

impl StagedModelFiles {
    pub fn new(path: &Path, sources: &[PathBuf]) -> Result<Self> {
        let mut protected = ProtectedPaths::default();
        protected.add_paths(sources);
        ensure!(
            !protected.contains(path),
            "cannot write {}: it is a source file of the model; choose another name",
            path.display()
        );
        ensure!(!path.is_dir(), "cannot write {}: it is a directory", path.display());
        let mut previous_sidecars = read_exported_references(path);
        for library in previous_sidecars.clone().iter().filter(|name| name.ends_with(".mtl")) {
            let library_path = path.with_file_name(library);
            if has_signature(&read_head(&library_path, MAX_SEARCHED_BYTES)) {
                previous_sidecars.extend(read_exported_references(&library_path));
            } else {
                previous_sidecars.remove(library);
            }
        }
        Ok(Self {
            path: path.to_owned(),
            sources: protected,
            previous_sidecars,
            are_previous_sidecars_shared: OnceCell::new(),
            staged_files: Vec::new(),
            staging: StagingDirectory::create_near(path)?,
        })
    }

    /// Must be called after every [`Self::write_sidecar`].
    pub fn write_model(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.stage_file(self.path.clone(), write)
    }

    /// Returns the sidecar's file name: the model's sanitized stem, then `suffix`, which includes the extension.
    ///
    /// It replaces only a sidecar of an earlier export to the same path that no other model in the directory refers to.
    /// If any other file has the name, a number is inserted.
    pub fn write_sidecar(&mut self, suffix: &str, bytes: &[u8]) -> Result<String> {
        let stem = sanitize_name(&to_file_stem(&self.path));
        let is_available = |name: &String| match self.path.with_file_name(name).symlink_metadata() {
            Ok(metadata) => metadata.is_file() && self.can_replace(name),
            Err(_) => true,
        };
        let numbered = (2..).map(|number| format!("{stem}_{number}{suffix}"));
        let name = std::iter::once(format!("{stem}{suffix}")).chain(numbered).find(is_available).unwrap_or_default();
        self.stage_file(self.path.with_file_name(&name), |file| file.write_all(bytes))?;
        Ok(name)
    }

    fn can_replace(&self, name: &str) -> bool {
        self.previous_sidecars.contains(name)
            && !self.sources.contains(&self.path.with_file_name(name))
            && !self.are_previous_sidecars_shared.get_or_init(|| self.has_other_referrer())
    }

    /// Returns whether another file in the directory, such as a copy of the earlier export, names one of its sidecars.
    fn has_other_referrer(&self) -> bool {
        let Some(Ok(entries)) = to_absolute_path(&self.path).parent().map(Path::read_dir) else { return true };
        let sidecars: HashSet<_> = self.previous_sidecars.iter().map(|name| name.to_lowercase()).collect();
        entries.flatten().map(|entry| entry.path()).any(|path| {
            let extension = path.extension().unwrap_or_default();
            REFERRING_EXTENSIONS.iter().any(|referring| extension.eq_ignore_ascii_case(referring))
                && path.file_name() != self.path.file_name()
                && !self.previous_sidecars.contains(&to_file_name(&path))
                && (read_head(&path, MAX_SEARCHED_BYTES)
                    .to_lowercase()
                    .split(|character| !is_name_character(character)))
                .any(|token| sidecars.contains(token))
        })
    }

    fn stage_file(&mut self, path: PathBuf, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let (file, staged_path) = self.staging.create_file()?.into_parts();
        let mut file = BufWriter::with_capacity(1 << 16, file);
        write(&mut file).and_then(|()| file.flush())?;
        self.staged_files.push((staged_path, path));
        Ok(())
    }

    pub fn commit_files(self) -> Result<()> {
        self.staged_files.into_iter().try_for_each(|(staged_path, path)| commit_file(staged_path, &path))
    }
}

/// Returns the last token of each statement that names a file, if `path` is an OBJ, MTL or PLY file with [`SIGNATURE`].
fn read_exported_references(path: &Path) -> HashSet<String> {
    const MAX_BYTES: u64 = 1 << 20;
    let head = Some(read_head(path, MAX_BYTES)).filter(|head| has_signature(head)).unwrap_or_default();
    let is_file_reference =
        |line: &&str| ["mtllib ", "map_", "norm ", "comment TextureFile "].iter().any(|it| line.starts_with(it));
    head.lines().filter(is_file_reference).filter_map(|line| Some(line.rsplit_once(' ')?.1.to_owned())).collect()
}

fn has_signature(head: &str) -> bool {
    head.lines().take(3).any(|line| line.contains(SIGNATURE))
}

/// Returns an empty string if `path` is not a readable regular file.
fn read_head(path: &Path, max_bytes: u64) -> String {
    let mut head = Vec::new();
    // Opening a named pipe can block indefinitely.
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(max_bytes).read_to_end(&mut head));
    }
    String::from_utf8_lossy(&head).into_owned()
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "-._".contains(character)
}

/// Returns `name` as one token, which cannot be parsed as a line break, a comment or an option.
pub fn sanitize_name(name: &str) -> String {
    let name = name.trim_start_matches(['-', '.']);
    let sanitized: String =
        name.chars().take(100).map(|character| if is_name_character(character) { character } else { '_' }).collect();
    if sanitized.is_empty() { "_".to_owned() } else { sanitized }
}
