//! Finds the models in a path that the user gives: a file, a directory, a zip or nested zips.

use std::{
    cmp::Reverse,
    collections::HashSet,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use flate2::bufread::MultiGzDecoder;

use super::{
    context::ImportFormat,
    file_type::get_extension,
    format_detection::{DetectedFileType, SIGNATURE_PREFIX_BYTES, detect_file_type},
    format_table::{find_format, is_model_path},
    limits,
    options::ImportOptions,
    source::{AccessPolicy, VirtualFileSystem, read_at_most},
    warnings::{WarningKind, WarningList},
};
use crate::util::file_system::to_file_name;

/// A download often has one model in several formats. These preserve the most data, in descending order.
const PREFERRED_EXTENSIONS: [&str; 6] = ["glb", "vrm", "gltf", "fbx", "dae", "obj"];

pub struct OpenedModel {
    pub file_system: VirtualFileSystem,
    /// Absolute. It may be inside a mounted zip.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub format: &'static ImportFormat,
}

/// Opens `input_path`, or the preferred model in it if it is a directory or a zip.
pub fn open_model(input_path: &Path, options: &ImportOptions, warnings: &mut WarningList) -> Result<OpenedModel> {
    let input_path = resolve_parent_components(input_path)?;
    let mut policy = AccessPolicy::new(&options.asset_paths);
    policy.permit_tree(&input_path);
    let mut path = input_path.clone();
    if input_path.is_dir() {
        path = choose_model(&VirtualFileSystem::default(), &input_path, "directory", warnings)?;
    }
    // A model in the directory may be a symbolic link to a file outside it.
    policy.check_access(&path)?;
    policy.permit_model_directories(&path);
    let mut file_system = VirtualFileSystem::new(policy, options.reads_external_images);
    loop {
        let result = read_and_detect_type(&file_system, &path);
        let (file_type, bytes) =
            if path == input_path { result? } else { result.with_context(|| to_file_name(&path))? };
        match file_type {
            DetectedFileType::Model(format) => {
                report_wrong_extension(&path, format, warnings);
                return Ok(OpenedModel { file_system, path, bytes, format });
            }
            DetectedFileType::Zip => {
                file_system.mount_zip(path.clone(), bytes)?;
                path = choose_model(&file_system, &path, "zip", warnings)?;
            }
        }
    }
}

/// Returns the models and zips under `path`, sorted by name. A directory with exactly one is returned instead of that
/// model, as is typical of a download. If there are none, returns `path`, so that loading it reports the error.
pub fn find_models(path: &Path) -> Vec<PathBuf> {
    let models = collect_models(path, &mut HashSet::new());
    if models.is_empty() { vec![path.to_owned()] } else { models }
}

fn collect_models(directory: &Path, visited: &mut HashSet<PathBuf>) -> Vec<PathBuf> {
    // Symbolic links may form a cycle.
    if !directory.canonicalize().is_ok_and(|canonical| visited.insert(canonical)) {
        return Vec::new();
    }
    let listing = VirtualFileSystem::default().list_directory(directory);
    let mut models = listing.files;
    models.retain(|file| is_model_path(file));
    models.extend(listing.directories.iter().flat_map(|subdirectory| collect_models(subdirectory, visited)));
    if models.len() == 1 { vec![directory.to_owned()] } else { models }
}

/// Chooses among the models at the smallest depth: first by [`PREFERRED_EXTENSIONS`], then the largest file. If there
/// is no model, it chooses a zip.
fn choose_model(
    file_system: &VirtualFileSystem,
    root: &Path,
    container_type: &str,
    warnings: &mut WarningList,
) -> Result<PathBuf> {
    let mut zips = Vec::new();
    let models = file_system.list_files_by_depth(root).find_map(|mut files| {
        zips.extend(files.extract_if(.., |file| get_extension(file) == "zip"));
        files.retain(|file| is_model_path(file));
        (!files.is_empty()).then_some(files)
    });
    let candidates = models.unwrap_or(zips);
    let compute_rank = |file: &&PathBuf| {
        let preference = PREFERRED_EXTENSIONS.iter().position(|&extension| extension == get_extension(file));
        (preference.unwrap_or(PREFERRED_EXTENSIONS.len()), Reverse(file_system.get_file_size(file)))
    };
    let Some(chosen) = candidates.iter().min_by_key(compute_rank) else {
        let names: Vec<_> =
            file_system.list_files_by_depth(root).flatten().take(5).map(|file| to_file_name(&file)).collect();
        let contents =
            if names.is_empty() { "it is empty".into() } else { format!("it contains {}", names.join(", ")) };
        bail!("the {container_type} has no model in a supported format; {contents}");
    };
    if candidates.len() > 1 {
        let message =
            format!("The {container_type} has {} models; {} was opened.", candidates.len(), to_file_name(chosen));
        warnings.add_note(WarningKind::HeuristicApplied, message);
    }
    Ok(chosen.clone())
}

/// Returns the decompressed file, or only its prefix if it is on disk and its format is streamed.
fn read_and_detect_type(file_system: &VirtualFileSystem, path: &Path) -> Result<(DetectedFileType, Vec<u8>)> {
    let has_streamed_extension = find_format(&get_extension(path)).is_some_and(|format| format.is_streamed);
    if has_streamed_extension && !file_system.is_zipped(path) && file_system.get_file_size(path).is_some() {
        let prefix = read_at_most(file_system.open_file(path)?, SIGNATURE_PREFIX_BYTES as u64)?;
        let file_type = detect_file_type(path, &prefix)?;
        if matches!(file_type, DetectedFileType::Model(format) if format.is_streamed) {
            return Ok((file_type, prefix));
        }
    }
    let bytes = file_system.read_file(path)?;
    let bytes = if has_streamed_extension { bytes } else { decompress_gzip(bytes)? };
    Ok((detect_file_type(path, &bytes)?, bytes))
}

/// Returns `bytes` unchanged unless they are gzip data. A server may compress a file without renaming it.
fn decompress_gzip(bytes: Vec<u8>) -> Result<Vec<u8>> {
    const BLOCK_BYTES: u64 = 8 << 20;
    if !bytes.starts_with(b"\x1f\x8b\x08") {
        return Ok(bytes);
    }
    let (mut decoder, mut contents) = (MultiGzDecoder::new(&bytes[..]), Vec::new());
    while decoder.by_ref().take(BLOCK_BYTES).read_to_end(&mut contents).context("truncated or corrupt gzip data")? > 0 {
        limits::check_decompression(bytes.len() as u64, contents.len() as u64)?;
    }
    Ok(contents)
}

fn report_wrong_extension(path: &Path, format: &ImportFormat, warnings: &mut WarningList) {
    // The `.solid` format is conventionally saved as `.txt`.
    let extension = get_extension(path);
    let expected_format = find_format(if extension == "txt" { "solid" } else { &extension });
    if expected_format.is_none_or(|expected| expected.name != format.name) {
        let message = format!("{} contains {} data, and was read as that format.", to_file_name(path), format.name);
        warnings.add_note(WarningKind::HeuristicApplied, message);
    }
}

/// Returns an absolute path without `..`. Later symbolic links are kept, so that a linked model keeps its own name and
/// directory.
fn resolve_parent_components(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    Ok(match path.ancestors().find(|ancestor| ancestor.ends_with("..")) {
        Some(prefix) => prefix.canonicalize()?.join(path.strip_prefix(prefix)?).components().collect(),
        None => path,
    })
}
