//! The worker process: reads a model file from stdin, and writes a [`WorkerOutput`] or an error message to stdout.

use std::{
    borrow::Cow,
    io::{self, BufWriter, Read, Write},
    process::{self, ExitCode},
    thread,
};

use anyhow::{Context, Result, anyhow, bail};

use super::{
    WorkerOutput, collada, ffi,
    preprocessor_output::{AssimpFormat, PreprocessorOutput},
    scene_converter::convert_scene,
    smoothing_groups,
    worker_limits::{WorkerLimits, limit_own_memory},
};
use crate::import::{Warning, WarningKind, limits::MEMORY_LIMIT_MESSAGE};

/// The first argument that makes `micro3d` call [`run_worker`]. The file's extension and byte count follow it.
pub const WORKER_ARGUMENT: &str = "--serve-assimp";

/// Assimp recurses once for each level of nesting.
const STACK_BYTES: usize = 32 << 20;

/// Substrings of the messages that Assimp logs for valid files, or for cameras and lights, which are not imported.
#[rustfmt::skip]
const IGNORED_LOG_PATTERNS: &[&str] = &[
    "Ignored file of", "No hierarchy information", "No material specified", "Skipping TCB", "Skipping pivot",
    "unable to determine UV channel", "Unexpected effect input mapping", "UVs are declared to be 3D",
    "Unknown data object", "unsupported <bind>", "texture file name is zero",
    "Orthographic cameras", "FOV animation", "Unable to find camera", "Unable to find light",
];

/// Substrings of the Assimp errors that indicate a corrupt or truncated file.
const CORRUPTION_PATTERNS: &[&str] =
    &["malformed XML", "Chunk is too large", "nd of file", "EOF", "Cannot parse", "xpected"];

pub fn run_worker() -> ExitCode {
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(handle_request);
    match worker.map(thread::JoinHandle::join) {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}

fn handle_request() -> Result<()> {
    let mut arguments = std::env::args().skip(2);
    let (extension, byte_count) =
        arguments.next().zip(arguments.next()).context("expected the arguments EXTENSION and BYTE_COUNT")?;
    let mut bytes = vec![0; byte_count.parse()?];
    io::stdin().read_exact(&mut bytes)?;
    // The parent keeps stdin open while it waits, so exiting on EOF prevents an orphaned worker.
    thread::spawn(|| {
        io::stdin().read_to_end(&mut Vec::new()).ok();
        process::exit(1)
    });
    // Thread stacks count against the memory limit, so the thread count is capped.
    rayon::ThreadPoolBuilder::new().num_threads(thread::available_parallelism()?.get().min(8)).build_global()?;
    limit_own_memory(WorkerLimits::from_file_bytes(&bytes).memory_bytes);
    let response = import_model(&bytes, &extension).map_err(|error| format!("{error:#}"));
    Ok(postcard::to_io(&response, BufWriter::with_capacity(1 << 16, io::stdout().lock()))?.flush()?)
}

fn import_model(bytes: &[u8], extension: &str) -> Result<WorkerOutput> {
    let mut preprocessed = PreprocessorOutput::default();
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let (format, bytes) = match extension {
        "dae" => (AssimpFormat::Collada, collada::preprocess_document(text, &mut preprocessed)),
        "3ds" => {
            (AssimpFormat::ThreeDs, smoothing_groups::preprocess_smoothing_groups(bytes, &mut preprocessed).into())
        }
        "x" => (AssimpFormat::DirectX, Cow::Borrowed(text)),
        _ => bail!("Assimp has no importer for .{extension}"),
    };
    let (scene, log) = ffi::import_scene(&bytes, extension, preprocessed.uses_node_names)
        .map_err(|message| convert_assimp_error(&message))?;
    let relevant_messages =
        log.iter().filter(|line| !IGNORED_LOG_PATTERNS.iter().any(|pattern| line.contains(pattern)));
    preprocessed.warnings.extend(relevant_messages.map(|line| {
        Warning::new_note(WarningKind::HeuristicApplied, format!("Assimp reports: {}.", line.trim_end_matches('.')))
    }));
    convert_scene(scene, format, preprocessed)
}

fn convert_assimp_error(message: &str) -> anyhow::Error {
    if message.contains("bad_alloc") || message.contains("bad_array_new_length") {
        return anyhow!(MEMORY_LIMIT_MESSAGE);
    }
    let mut cause = message.replace(ffi::MEMORY_FILE_NAME, "*.").split_whitespace().collect::<Vec<_>>().join(" ");
    if CORRUPTION_PATTERNS.iter().any(|pattern| cause.contains(pattern)) {
        cause = format!("the file is corrupt or truncated ({})", cause.trim_end_matches('.'));
    }
    anyhow!(cause)
}
