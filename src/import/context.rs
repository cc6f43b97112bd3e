//! The state of one import: the output of a format reader, and its only access to files, images and warnings.

use std::path::PathBuf;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    ImportError, WarningKind,
    file_type::{FIRST_UDIM_TILE, get_extension, reject_placeholder_file},
    images::ImageLoader,
    options::MoleculeOptions,
    source::{PathResolver, ResolvedFile, ResourceKind, describe_denial},
    warnings::{Warning, WarningList},
};
use crate::{
    math::SignedAxis,
    scene::{IdVec, ImageId, Material, MaterialId, Scene, TextureSlot},
    util::{file_system::to_file_stem, task::ProgressReporter},
};

/// The fraction of the total progress that belongs to the reader.
const READ_PROGRESS_FRACTION: f32 = 0.7;

/// A row of [`super::IMPORT_FORMATS`].
pub struct ImportFormat {
    pub name: &'static str,
    /// Lowercase.
    pub extensions: &'static [&'static str],
    pub read: FormatReader,
    /// The default for [`Scene::up`]. A reader overrides it if the file declares an axis.
    pub up_axis: SignedAxis,
    /// Whether texture matching, UDIM splitting and the exporter workarounds apply.
    pub uses_heuristics: bool,
    /// Whether `read` opens the file itself. It may then receive only a prefix, and must handle gzip.
    pub is_streamed: bool,
    /// Identifies a file from its first kilobyte, and overrides its extension. It must not match any other format,
    /// including the free-form header of a binary STL.
    pub has_signature: fn(&[u8]) -> bool,
}

/// Fills the context's scene from the file's bytes, which are never empty. An error omits the file name.
pub type FormatReader = fn(&[u8], &mut ImportContext) -> Result<()>;

impl ImportFormat {
    /// The defaults: Y up, heuristics enabled, not streamed, no signature.
    pub(super) const fn new(name: &'static str, extensions: &'static [&'static str], read: FormatReader) -> Self {
        let (up_axis, has_signature) = (SignedAxis::PositiveY, |_: &[u8]| false);
        Self { name, extensions, read, up_axis, uses_heuristics: true, is_streamed: false, has_signature }
    }
}

pub struct ImportContext {
    /// Readers fill everything except the material library, which is built from `materials` and `images`. The scene is
    /// repaired afterwards, so a reader need not validate indices or finiteness.
    pub scene: Scene,
    pub(super) materials: IdVec<Material>,
    pub(super) images: ImageLoader,
    pub(super) possible_height_maps: FxHashSet<ImageId>,
    /// Normal maps whose green channel direction must be inferred from the pixels.
    pub(super) ambiguous_normal_maps: FxHashSet<ImageId>,
    /// Images found at another path than the declared one, with the declared name.
    pub(super) relocated_images: FxHashMap<ImageId, String>,
    pub(super) molecule_choice: MoleculeOptions,
    pub(super) resolver: PathResolver,
    pub(super) warnings: WarningList,
    pub(super) progress: ProgressReporter,
    default_material: Option<MaterialId>,
    format: &'static ImportFormat,
}

impl ImportContext {
    pub(super) fn new(
        format: &'static ImportFormat,
        resolver: PathResolver,
        warnings: WarningList,
        progress: &ProgressReporter,
    ) -> Self {
        Self {
            scene: Scene { up: format.up_axis, ..Scene::default() },
            materials: IdVec::default(),
            images: ImageLoader::new(progress),
            possible_height_maps: FxHashSet::default(),
            ambiguous_normal_maps: FxHashSet::default(),
            relocated_images: FxHashMap::default(),
            molecule_choice: MoleculeOptions::default(),
            resolver,
            warnings,
            progress: progress.clone(),
            default_material: None,
            format,
        }
    }

    #[cfg(test)]
    pub(super) fn create_for_test() -> Self {
        const FORMAT: &ImportFormat = &ImportFormat::new("Test", &["test"], |_, _| Ok(()));
        let resolver = PathResolver::new(Default::default(), "model".into(), &[]);
        Self::new(FORMAT, resolver, WarningList::default(), &ProgressReporter::default())
    }

    /// Returns the file name without its directory or extension.
    pub fn get_model_name(&self) -> String {
        let model = &self.resolver.model_path;
        if get_extension(model).ends_with(".gz") {
            to_file_stem(&model.with_extension(""))
        } else {
            to_file_stem(model)
        }
    }

    /// The detected format, which may differ from the file's extension.
    pub fn format(&self) -> &'static ImportFormat {
        self.format
    }

    /// `fraction` is the part of the file that has been read. Fails if the import was cancelled.
    pub fn report_progress(&self, fraction: f32) -> Result<()> {
        self.progress.report_progress("Reading", READ_PROGRESS_FRACTION * fraction)
    }

    /// Reports corrupt or missing data. `text` is a complete sentence. Duplicates are discarded.
    pub fn add_warning(&mut self, kind: WarningKind, text: impl Into<String>) {
        self.warnings.add_warning(kind, text);
    }

    /// Reports an applied heuristic, or a valid feature that is not supported.
    pub fn add_note(&mut self, kind: WarningKind, text: impl Into<String>) {
        self.warnings.add_note(kind, text);
    }

    /// Records warnings that were created without access to the context.
    pub fn record_warnings(&mut self, warnings: impl IntoIterator<Item = Warning>) {
        warnings.into_iter().for_each(|warning| self.warnings.record_warning(warning));
    }

    pub fn add_material(&mut self, material: Material) -> MaterialId {
        self.materials.push(material)
    }

    pub fn material(&self, id: MaterialId) -> &Material {
        &self.materials[id]
    }

    pub fn material_mut(&mut self, id: MaterialId) -> &mut Material {
        &mut self.materials[id]
    }

    /// Returns the material for surfaces that have none. It becomes white for meshes with vertex colors.
    pub fn ensure_default_material(&mut self) -> MaterialId {
        *self.default_material.get_or_insert_with(|| self.materials.push(Material::default()))
    }

    /// Reads a file that the model references, such as an MTL or a buffer, and adds its directory to the texture search.
    pub fn read_companion(&mut self, name: &str) -> Result<Vec<u8>> {
        let not_found = || ImportError::new(WarningKind::MissingResource, "file not found");
        let unreadable =
            |error| ImportError { kind: WarningKind::UnreadableResource, ..ImportError::from_chain(&error) };
        let resolved = self.resolve_file(name, ResourceKind::Companion).ok_or_else(not_found)?.path;
        let bytes = self.resolver.file_system.read_companion(&resolved).map_err(unreadable)?;
        if !bytes.is_empty() {
            reject_placeholder_file(&bytes).map_err(unreadable)?;
        }
        self.resolver.add_companion(&resolved);
        Ok(bytes)
    }

    /// The directory of the companion that was read last, which image names are relative to.
    pub fn companion_directory(&self) -> Option<PathBuf> {
        self.resolver.companion_directory.clone()
    }

    /// For a reader that reads several companions before it looks up the images that each names.
    pub fn set_companion_directory(&mut self, directory: Option<PathBuf>) {
        self.resolver.companion_directory = directory;
    }

    /// Resolves the image reference `name` and starts decoding it in the background. If the image is missing or corrupt,
    /// its maps are later removed with a warning.
    pub fn request_image(&mut self, name: &str) -> ImageId {
        match self.resolve_file(&name.replace("<UDIM>", &FIRST_UDIM_TILE.to_string()), ResourceKind::Image) {
            Some(ResolvedFile { path, is_at_declared_path, .. }) => {
                let image = self.add_image_file(path);
                self.relocated_images.extend((!is_at_declared_path).then(|| (image, name.to_owned())));
                image
            }
            None => self.images.add_missing(name),
        }
    }

    /// An image that the access policy denies fails to decode, and the warning gives that reason.
    pub(super) fn add_image_file(&mut self, path: PathBuf) -> ImageId {
        self.resolver.file_system.authorize_image(&path);
        self.images.add_file(&self.resolver.file_system, path)
    }

    /// Whether the image's file was found.
    pub fn has_image(&self, image: ImageId) -> bool {
        !self.images.is_missing(image)
    }

    /// Whether a slot has a map whose image was found.
    pub fn has_map(&self, material: MaterialId, slot: TextureSlot) -> bool {
        self.materials[material].maps.get(&slot).is_some_and(|map| self.has_image(map.image))
    }

    /// Starts decoding `bytes`, an image file that is embedded in the model.
    pub fn add_embedded_image(&mut self, name: &str, bytes: Vec<u8>) -> ImageId {
        self.images.add_embedded(name, bytes)
    }

    /// Marks an image in a normal slot as a possible height map. If it is one, it is converted to a normal map.
    pub fn mark_possible_height_map(&mut self, image: ImageId) {
        self.possible_height_maps.insert(image);
    }

    fn resolve_file(&mut self, name: &str, kind: ResourceKind) -> Option<ResolvedFile> {
        let resolved = self.resolver.resolve_file(name, kind)?;
        let format_path = || self.resolver.format_relative_path(&resolved.path);
        if let Some(denied_path) = &resolved.denied_path {
            let text = format!("{} is used for {name}: {}.", format_path(), describe_denial(denied_path));
            self.add_note(WarningKind::HeuristicApplied, text);
        } else if !resolved.is_at_declared_path && self.resolver.file_system.is_readable(&resolved.path, kind) {
            self.add_note(
                WarningKind::HeuristicApplied,
                format!("{name} is not at its declared path; using {}.", format_path()),
            );
        }
        Some(resolved)
    }
}
