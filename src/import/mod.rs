//! Imports a model file as a [`Scene`] and a list of warnings.
//!
//! [`discovery`] finds the file and its row in [`format_table`], that row's reader fills an [`ImportContext`], and
//! [`post_process`] repairs and completes the result.

pub mod assimp;
mod context;
mod conventions;
mod discovery;
mod dxf;
mod exporter_workarounds;
mod fbx;
mod file_type;
mod format_detection;
mod format_table;
mod gltf;
mod images;
mod instancing;
mod light_exposure;
pub mod limits;
mod mesh_building;
mod molecule;
mod obj;
mod off;
mod options;
mod panic_guard;
pub mod phong;
mod ply;
mod polygons;
mod post_process;
mod repair;
mod scalar;
mod solid;
mod source;
mod stl;
mod text;
mod texture_matching;
mod threemf;
mod udim;
mod warnings;

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};

pub use self::{
    context::{ImportContext, ImportFormat},
    discovery::find_models,
    file_type::{IMAGE_EXTENSIONS, get_extension},
    format_table::{IMPORT_FORMATS, MODEL_EXTENSIONS, is_model_path},
    molecule::demo_spheres::DEMO_SPHERES_PATH,
    options::{ImportOptions, MoleculeOptions},
    panic_guard::READER_PANIC_MESSAGE,
    source::{AccessPolicy, FileDependencies},
    texture_matching::names::TextureUsage,
    warnings::{ImportError, Severity, Warning, WarningKind},
};
use self::{
    discovery::OpenedModel,
    images::{DecodedImage, ImageMemoryBudget},
    panic_guard::catch_reader_panic,
    source::{PathResolver, VirtualFileSystem},
    texture_matching::names::parse_texture_name,
    warnings::{WarningList, sanitize_message},
};
use crate::{
    geometry::{
        build_default_scene,
        procedural_meshes::{PROCEDURAL_FORMAT_NAME, ProceduralMesh},
    },
    scene::{Image, ImageFile, Scene, TextureContent},
    util::{
        file_system::{to_file_name, to_file_stem},
        task::ProgressReporter,
    },
};

/// The pseudo-path of the model that the window shows at startup.
pub const SAMPLE_MODEL_PATH: &str = "demo:sample";

#[derive(Debug, Default)]
pub struct ImportedModel {
    pub scene: Scene,
    /// The name of the format, such as "glTF".
    pub format: &'static str,
    pub warnings: Vec<Warning>,
    /// The texture references that were not found, as the model spells them.
    pub missing_textures: Vec<String>,
    pub sources: FileDependencies,
    /// The encoded bytes of embedded and zipped images, if [`ImportOptions::keeps_image_files`] is set.
    pub image_files: Vec<ImageFile>,
}

/// Loads a model file, the preferred model in a directory or zip, or a `solid:` or `demo:` pseudo-path. Format the
/// error with `{:#}` to get both the path and the cause.
pub fn load_model(path: &Path, options: &ImportOptions, progress: &ProgressReporter) -> Result<ImportedModel> {
    let result = catch_reader_panic(|| {
        progress.report_progress("Opening", 0.0)?;
        generate_built_in_model(path).unwrap_or_else(|| import_file(path, options, progress))
    });
    result.map_err(|cause| create_load_error(path, &cause))
}

/// Loads an image that the user assigns to a texture slot.
pub fn load_image(path: &Path) -> Result<Arc<Image>> {
    let result = catch_reader_panic(|| {
        images::read_image_file(&VirtualFileSystem::from_file(path), path, &ImageMemoryBudget::default())
    });
    let DecodedImage { image, srgb_image, .. } = result.map_err(|cause| create_load_error(path, &cause))?;
    // The slot is unknown here, so the file name decides whether a floating-point image is color or linear data.
    let usages = infer_texture_usages(path);
    let is_color = usages.is_empty() || usages.iter().any(|usage| usage.slot.content() == TextureContent::Color);
    Ok(srgb_image.filter(|_| is_color).unwrap_or(image))
}

/// Returns the slots that the file name of `path` suggests.
pub fn infer_texture_usages(path: &Path) -> &'static [TextureUsage] {
    parse_texture_name(&to_file_stem(path)).first().map_or(&[], |parsed_name| parsed_name.usages)
}

/// Returns `None` unless `path` is a pseudo-path.
fn generate_built_in_model(path: &Path) -> Option<Result<ImportedModel>> {
    let create_model = |scene, format| ImportedModel { scene, format, ..ImportedModel::default() };
    if path == SAMPLE_MODEL_PATH {
        Some(Ok(create_model(build_default_scene(), "Built in")))
    } else if ProceduralMesh::is_path(path) {
        Some(ProceduralMesh::from_path(path).map(|mesh| create_model(mesh.build_scene(), PROCEDURAL_FORMAT_NAME)))
    } else {
        molecule::demo_spheres::load_demo_spheres(path)
    }
}

fn import_file(path: &Path, options: &ImportOptions, progress: &ProgressReporter) -> Result<ImportedModel> {
    let mut warnings = WarningList::default();
    let OpenedModel { file_system, path: model_path, bytes, format } =
        discovery::open_model(path, options, &mut warnings)?;
    let inner_file_name = (model_path.file_name() != path.file_name()).then(|| to_file_name(&model_path));
    let extra_directories = [options.texture_directories.as_slice(), &options.asset_paths].concat();
    let resolver = PathResolver::new(file_system, model_path, &extra_directories);
    let mut context = ImportContext::new(format, resolver, warnings, progress);
    context.molecule_choice = options.molecule.clone();
    context.images.retained_files = options.keeps_image_files.then(Vec::new);
    let read_result = (format.read)(&bytes, &mut context);
    drop(bytes);
    let result = read_result.and_then(|()| post_process::finish_import(context));
    inner_file_name.into_iter().fold(result, Context::context)
}

fn create_load_error(path: &Path, cause: &anyhow::Error) -> anyhow::Error {
    let error = ImportError::new(WarningKind::from_error(cause), sanitize_message(&format!("{cause:#}")));
    anyhow::Error::new(error).context(path.display().to_string())
}
