//! Builds the variants of one shader, from the binary cache or from source.

use std::collections::BTreeMap;

use anyhow::Result;
use include_dir::{Dir, include_dir};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use super::defines::Defines;
use crate::{
    gl::{Gl, Program, ProgramSource, ShaderStage},
    render::opengl::bindings::GLSL_DEFINES,
    shader_preprocessor::preprocess_shader,
    util::disk_cache::DiskCache,
};

static EMBEDDED_SHADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/shaders");

/// The same path, with a static lifetime.
pub fn find_embedded_path(path: &str) -> &'static str {
    EMBEDDED_SHADERS.get_file(path).and_then(|file| file.path().to_str()).expect("the shader is embedded")
}

pub struct Compiler {
    gl: Gl,
    binary_cache: Option<DiskCache>,
    /// Whether a variant is left to compile until the frame after the one that requests it.
    is_asynchronous: bool,
    pub frame_index: u64,
}

pub struct ShaderVariants {
    stages: Vec<(ShaderStage, String)>,
    /// The user's files by name, which take precedence over the embedded ones.
    user_files: BTreeMap<String, String>,
    variants: FxHashMap<Defines, Variant>,
}

struct Variant {
    program: Program,
    /// The frame that started the compilation, until its result has been checked.
    requested_in: Option<u64>,
}

impl Compiler {
    pub fn new(gl: &Gl, binary_cache: Option<DiskCache>, is_asynchronous: bool) -> Self {
        let binary_cache = binary_cache.filter(|_| gl.capabilities().has_program_binaries);
        Self { gl: gl.clone(), binary_cache, is_asynchronous, frame_index: 0 }
    }

    fn start(&self, source: &ProgramSource) -> Result<Variant> {
        let binary = self.binary_cache.as_ref().and_then(|cache| cache.read_value(self.compute_cache_key(source)));
        Ok(match binary.and_then(|binary| Program::from_binary(&self.gl, &binary)) {
            Some(program) => Variant { program, requested_in: None },
            None => Variant { program: Program::compile(&self.gl, source)?, requested_in: Some(self.frame_index) },
        })
    }

    fn finish(&self, program: &Program, source: &ProgramSource) -> Result<()> {
        program.check(source)?;
        // Fetching a binary clears the error state, so any earlier error is reported first.
        self.gl.check()?;
        if let Some(cache) = &self.binary_cache
            && let Some(binary) = program.binary()
        {
            cache.write_value(self.compute_cache_key(source), &binary);
        }
        Ok(())
    }

    /// A binary is valid only for the driver that made it.
    fn compute_cache_key(&self, source: &ProgramSource) -> u128 {
        let (device, mut hasher) = (self.gl.capabilities(), Xxh3::new());
        let stages: Vec<_> = source.stages.iter().map(|(_, code)| code.to_source()).collect();
        for text in [&device.vendor, &device.renderer, &device.version, &source.preamble].into_iter().chain(&stages) {
            hasher.update(text.as_bytes());
            hasher.update(&[0]);
        }
        hasher.digest128()
    }
}

impl ShaderVariants {
    pub fn new(stages: &[(ShaderStage, &str)], user_files: BTreeMap<String, String>) -> Self {
        let stages = stages.iter().map(|&(stage, path)| (stage, path.to_owned())).collect();
        Self { stages, user_files, variants: FxHashMap::default() }
    }

    /// The path of the last stage.
    pub fn name(&self) -> &str {
        self.stages.last().map_or("", |(_, path)| path)
    }

    pub fn has_linked_variant(&self) -> bool {
        self.variants.values().any(|variant| variant.requested_in.is_none())
    }

    pub fn is_compiling(&self) -> bool {
        self.variants.values().any(|variant| variant.requested_in.is_some() && variant.program.is_compiling())
    }

    /// Returns `false` if the variant is left to compile until the next frame.
    pub fn bind(&mut self, compiler: &Compiler, defines: &Defines) -> Result<bool> {
        if let Some(Variant { program, requested_in: None }) = self.variants.get(defines) {
            program.bind();
            return Ok(true);
        }
        let known = self.variants.remove(defines);
        let source = self.compose(defines)?;
        let mut variant = known.map_or_else(|| compiler.start(&source), Ok)?;
        let is_ready = !compiler.is_asynchronous || variant.requested_in != Some(compiler.frame_index);
        if is_ready {
            if variant.requested_in.take().is_some() {
                compiler.finish(&variant.program, &source)?;
            }
            variant.program.bind();
        }
        self.variants.insert(defines.clone(), variant);
        Ok(is_ready)
    }

    fn compose(&self, defines: &Defines) -> Result<ProgramSource<'_>> {
        let read = |path: &str| {
            self.user_files.get(path).map(String::as_str).or_else(|| EMBEDDED_SHADERS.get_file(path)?.contents_utf8())
        };
        let preamble = format!("#version 450 core\n{GLSL_DEFINES}{}", defines.as_str());
        let mut stages = Vec::new();
        for (stage, path) in &self.stages {
            // The tests pass each variant that is logged here to a stricter compiler.
            log::trace!("{path}\n{preamble}");
            stages.push((*stage, preprocess_shader(path, &read)?));
        }
        Ok(ProgramSource { preamble, stages })
    }
}
