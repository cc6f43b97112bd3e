//! The custom shading model: a shader in a directory of the user's own.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Error, Result, ensure};

use super::{
    defines::Defines,
    variants::{Compiler, ShaderVariants},
};
use crate::{gl::ShaderStage, util::file_system::to_file_name};

const EXTENSIONS: [&str; 3] = ["frag", "vert", "glsl"];
const MAX_FILE_BYTES: u64 = 1 << 20;

/// An edit that breaks a working shader is reported, and leaves it as it was. A shader that never worked is an error.
pub struct CustomShader {
    path: PathBuf,
    current: ShaderVariants,
    last_working: Option<ShaderVariants>,
    is_stale: bool,
}

impl CustomShader {
    pub fn load(directory: &Path, path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), current: read_shader(directory, path)?, last_working: None, is_stale: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn variants(&self) -> &ShaderVariants {
        &self.current
    }

    pub fn invalidate(&mut self) {
        self.is_stale = true;
    }

    pub fn reload_if_stale(&mut self, directory: &Path) -> Result<()> {
        if !std::mem::take(&mut self.is_stale) {
            return Ok(());
        }
        let has_worked = self.current.has_linked_variant();
        match read_shader(directory, &self.path) {
            Ok(edited) if has_worked => self.last_working = Some(std::mem::replace(&mut self.current, edited)),
            Ok(edited) => self.current = edited,
            Err(error) if has_worked => self.report_fallback(&error),
            Err(error) => self.fall_back(error)?,
        }
        Ok(())
    }

    pub fn bind(&mut self, compiler: &Compiler, defines: &Defines) -> Result<bool> {
        self.current.bind(compiler, defines).or_else(|error| {
            self.fall_back(error)?;
            self.current.bind(compiler, defines)
        })
    }

    fn fall_back(&mut self, error: Error) -> Result<()> {
        let Some(last_working) = self.last_working.take() else { return Err(error) };
        self.current = last_working;
        self.report_fallback(&error);
        Ok(())
    }

    fn report_fallback(&self, error: &Error) {
        log::error!("{error:#}");
        log::warn!("{} is drawn as it was when it last worked", self.current.name());
    }
}

/// Judges by the name alone. Editors keep their locks and backups in hidden files.
pub fn is_shader(path: &Path) -> bool {
    EXTENSIONS.iter().any(|extension| has_extension(path, extension)) && !to_file_name(path).starts_with('.')
}

/// The fragment shaders in `directory`, sorted by name.
pub fn list_shading_models(directory: &Path) -> Result<Vec<PathBuf>> {
    Ok(list_shaders(directory)?.into_iter().filter(|path| has_extension(path, "frag")).collect())
}

fn list_shaders(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(directory).with_context(|| format!("cannot read the shaders in {}", directory.display()))?;
    let mut paths: Vec<_> =
        entries.flatten().map(|entry| entry.path()).filter(|path| is_shader(path) && path.is_file()).collect();
    paths.sort();
    Ok(paths)
}

/// Reads every file at once, so that a variant which is compiled later has the same source.
fn read_shader(directory: &Path, path: &Path) -> Result<ShaderVariants> {
    let fragment =
        if path == directory { list_shading_models(directory)?.into_iter().next() } else { Some(path.to_owned()) };
    let fragment = fragment.with_context(|| format!("{} has no `.frag` file", directory.display()))?;
    let mut files = BTreeMap::new();
    for path in list_shaders(directory)? {
        files.insert(
            to_file_name(&path),
            read_source(&path).with_context(|| format!("cannot read {}", path.display()))?,
        );
    }
    ensure!(files.contains_key(&to_file_name(&fragment)), "there is no shader {}", fragment.display());
    let user_vertex = to_file_name(&fragment.with_extension("vert"));
    let vertex = if files.contains_key(&user_vertex) { &user_vertex } else { "mesh/mesh.vert" };
    Ok(ShaderVariants::new(&[(ShaderStage::Vertex, vertex), (ShaderStage::Fragment, &to_file_name(&fragment))], files))
}

fn read_source(path: &Path) -> Result<String> {
    ensure!(path.metadata()?.len() <= MAX_FILE_BYTES, "a shader may be up to {} MB", MAX_FILE_BYTES >> 20);
    Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual == extension)
}
