//! Shader programs: compiled asynchronously, with errors that name the file and line as written.

use anyhow::{Result, bail, ensure};
use glow::HasContext;

use super::{calls, context::Gl};
use crate::shader_preprocessor::PreprocessedShader;

#[derive(Clone, Copy)]
pub enum ShaderStage {
    Vertex = glow::VERTEX_SHADER as isize,
    Fragment = glow::FRAGMENT_SHADER as isize,
    Compute = glow::COMPUTE_SHADER as isize,
}

pub struct ProgramSource<'a> {
    /// The `#version` line and the macros, which precede every stage.
    pub preamble: String,
    pub stages: Vec<(ShaderStage, PreprocessedShader<'a>)>,
}

pub struct Program {
    gl: Gl,
    name: glow::Program,
    /// In the order of [`ProgramSource::stages`]. Empty for a program that was loaded from a binary.
    shaders: Vec<glow::Shader>,
}

impl Program {
    fn create(gl: &Gl) -> Result<Self> {
        Ok(Self { gl: gl.clone(), name: gl.register(calls!(gl, |api| api.create_program()))?, shaders: Vec::new() })
    }

    /// Starts compiling and linking, which a driver may do on its own threads. [`Self::check`] gives the result.
    pub fn compile(gl: &Gl, source: &ProgramSource) -> Result<Self> {
        let mut program = Self::create(gl)?;
        gl.count(|counters| counters.compiled_programs += 1);
        calls!(gl, |api| {
            for (stage, code) in &source.stages {
                let shader = gl.register(api.create_shader(*stage as u32))?;
                api.shader_source(shader, &format!("{}{}", source.preamble, code.to_source()));
                api.compile_shader(shader);
                api.attach_shader(program.name, shader);
                // An attached shader lives until its program is deleted.
                api.delete_shader(shader);
                program.shaders.push(shader);
            }
            api.program_binary_retrievable_hint(program.name, true);
            api.link_program(program.name);
        });
        Ok(program)
    }

    /// Loads what [`Self::binary`] returned. `None` if the driver rejects it.
    pub fn from_binary(gl: &Gl, binary: &[u8]) -> Option<Self> {
        let (program, (buffer, format)) = (Self::create(gl).ok()?, binary.split_last_chunk()?);
        let binary = glow::ProgramBinary { buffer: buffer.to_vec(), format: u32::from_le_bytes(*format) };
        calls!(gl, |api| {
            api.program_binary(program.name, &binary);
            api.get_program_link_status(program.name).then_some(program)
        })
    }

    /// The linked program in the driver's own format, followed by the number of that format.
    pub fn binary(&self) -> Option<Vec<u8>> {
        let binary = calls!(self.gl, |api| api.get_program_binary(self.name))?;
        (!binary.buffer.is_empty()).then(|| [&binary.buffer[..], &binary.format.to_le_bytes()].concat())
    }

    /// Whether [`Self::check`] would have to wait for the driver, as far as the driver can tell.
    pub fn is_compiling(&self) -> bool {
        self.gl.capabilities().has_parallel_compilation
            && !calls!(self.gl, |api| api.get_program_completion_status(self.name))
    }

    /// Waits for the compilation of `source`, and returns its errors.
    pub fn check(&self, source: &ProgramSource) -> Result<()> {
        calls!(self.gl, |api| {
            if api.get_program_link_status(self.name) {
                return Ok(());
            }
            for (&shader, (_, code)) in self.shaders.iter().zip(&source.stages) {
                let format_log = || locate_errors(&api.get_shader_info_log(shader), &source.preamble, code);
                ensure!(api.get_shader_compile_status(shader), "{}", format_log());
            }
            bail!("{}", api.get_program_info_log(self.name).trim())
        })
    }

    pub fn bind(&self) {
        calls!(self.gl, |api| api.use_program(Some(self.name)));
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // The current program would outlive its deletion, and the UI renderer would then try to restore it.
        calls!(self.gl, |api| {
            api.use_program(None);
            api.delete_program(self.name);
        });
    }
}

/// Replaces the line numbers in a compiler log with files and lines. Warnings are dropped, since they bury the error.
fn locate_errors(log: &str, preamble: &str, code: &PreprocessedShader) -> String {
    let errors = log.lines().filter(|line| !line.contains(": warning") && !line.starts_with("WARNING"));
    let locate = |error: &str| {
        let (line_number, message) = split_line_number(error)?;
        Some(format!("{}: {message}", code.find_origin(line_number.checked_sub(preamble.lines().count())?)?))
    };
    let mut located: Vec<_> = errors.map(|error| locate(error).unwrap_or_else(|| error.to_owned())).collect();
    located.dedup();
    located.join("\n")
}

/// The format of a log depends on the driver: see the test.
fn split_line_number(error: &str) -> Option<(usize, &str)> {
    let location = error.trim_start_matches("ERROR: ").strip_prefix('0')?.strip_prefix([':', '('])?;
    let (line_number, rest) = location.split_at(location.find(|character: char| !character.is_ascii_digit())?);
    Some((line_number.parse().ok()?, rest.split_once(':')?.1.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shader_preprocessor::preprocess_shader;

    #[test]
    fn line_numbers_are_parsed_in_each_drivers_format() {
        let (mesa, nvidia, amd_and_intel) = ("0:12(7): error: no", "0(12) : error: no", "ERROR: 0:12: error: no");
        for error in [mesa, nvidia, amd_and_intel] {
            assert_eq!(split_line_number(error), Some((12, "error: no")));
        }
    }

    #[test]
    fn a_compile_error_names_the_included_file_and_its_line() {
        let read = |path: &str| match path {
            "invalid.frag" => Some("// one\n@include \"included.glsl\"\nvoid main() {}"),
            "included.glsl" => Some("\n\nfloat f() { return undeclared; }"),
            _ => Some("void main() { gl_Position = vec4(0.0); }"),
        };
        let stages = [(ShaderStage::Vertex, "valid.vert"), (ShaderStage::Fragment, "invalid.frag")];
        let stages = stages.map(|(stage, path)| (stage, preprocess_shader(path, &read).unwrap())).into();
        let source = ProgramSource { preamble: "#version 450 core\n#define A\n".to_owned(), stages };
        let error = Program::compile(&Gl::headless().unwrap(), &source).unwrap().check(&source).unwrap_err();
        assert!(error.to_string().starts_with("included.glsl:3: "), "{error}");
    }
}
