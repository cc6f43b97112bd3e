//! The programs in use, one for each variant of each shader.
//!
//! On a GPU a frame never waits for the compiler. It starts every variant that it lacks, so that the driver compiles
//! them in parallel, and skips its remaining draws. The caller discards that frame, and repeats it when they are ready.

mod custom;
mod defines;
mod variants;

use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use self::{
    custom::CustomShader,
    variants::{Compiler, ShaderVariants},
};
pub use self::{
    custom::{is_shader, list_shading_models},
    defines::Defines,
};
use crate::{
    gl::{Gl, ShaderStage},
    settings::ShadingModel,
    util::disk_cache::DiskCache,
};

/// Paths are relative to `shaders/`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shader {
    /// The vertex and the fragment stage.
    Graphics(&'static str, &'static str),
    Compute(&'static str),
    /// The one given to [`ShaderCache::select_custom_shader`].
    Custom,
}

impl Shader {
    /// A pass over meshes, whose fragment stage extends `mesh/mesh.frag`.
    pub const fn mesh(fragment: &'static str) -> Self {
        Self::Graphics("mesh/mesh.vert", fragment)
    }

    pub fn for_model(model: ShadingModel) -> Self {
        let fragment = variants::find_embedded_path(&format!("models/{}.frag", model.key()));
        if model == ShadingModel::Gouraud {
            Self::Graphics("models/gouraud.vert", fragment)
        } else {
            Self::mesh(fragment)
        }
    }
}

pub struct ShaderCache {
    compiler: Compiler,
    built_in: FxHashMap<Shader, ShaderVariants>,
    custom: Option<CustomShader>,
    is_frame_complete: bool,
}

impl ShaderCache {
    pub fn new(gl: &Gl, binary_cache: Option<DiskCache>, is_asynchronous: bool) -> Self {
        let compiler = Compiler::new(gl, binary_cache, is_asynchronous);
        Self { compiler, built_in: FxHashMap::default(), custom: None, is_frame_complete: true }
    }

    pub fn begin_frame(&mut self) {
        self.compiler.frame_index += 1;
        self.is_frame_complete = true;
    }

    /// Whether no draw has been skipped since [`Self::begin_frame`].
    pub fn is_frame_complete(&self) -> bool {
        self.is_frame_complete
    }

    /// Whether repeating an incomplete frame now would block on the driver's compiler.
    pub fn is_compiling(&self) -> bool {
        let mut shaders = self.built_in.values().chain(self.custom.iter().map(CustomShader::variants));
        !self.is_frame_complete && shaders.any(ShaderVariants::is_compiling)
    }

    /// Returns `false` if the frame is incomplete, in which case the caller skips its draw.
    pub fn bind(&mut self, shader: Shader, defines: &Defines) -> Result<bool> {
        let stages = match shader {
            Shader::Graphics(vertex, fragment) => &[(ShaderStage::Vertex, vertex), (ShaderStage::Fragment, fragment)],
            Shader::Compute(path) => &[(ShaderStage::Compute, path)][..],
            Shader::Custom => {
                let custom = self.custom.as_mut().context("no custom shader is selected")?;
                self.is_frame_complete &= custom.bind(&self.compiler, defines)?;
                return Ok(self.is_frame_complete);
            }
        };
        let variants = self.built_in.entry(shader).or_insert_with(|| ShaderVariants::new(stages, Default::default()));
        self.is_frame_complete &= variants.bind(&self.compiler, defines)?;
        Ok(self.is_frame_complete)
    }

    /// `path` is a shader in `directory`, or the directory itself for its first.
    pub fn select_custom_shader(&mut self, directory: &Path, path: &Path) -> Result<()> {
        match &mut self.custom {
            Some(custom) if custom.path() == path => custom.reload_if_stale(directory),
            _ => CustomShader::load(directory, path).map(|custom| self.custom = Some(custom)),
        }
    }

    /// Makes the next frame read the custom shader's files again.
    pub fn invalidate_custom_shader(&mut self) {
        self.custom.iter_mut().for_each(CustomShader::invalidate);
    }
}
