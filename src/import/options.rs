//! The options of an import.

use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImportOptions {
    /// Extra directories to search, which a saved scene stores. They grant no access.
    pub texture_directories: Vec<PathBuf>,
    /// Directories that the user allows the model to read. They are also searched.
    pub asset_paths: Vec<PathBuf>,
    /// Whether an image that the access policy denies is read anyway, and listed in
    /// [`super::FileDependencies::external_images`].
    pub reads_external_images: bool,
    pub molecule: MoleculeOptions,
    /// Whether to fill [`super::ImportedModel::image_files`], which only export needs.
    pub keeps_image_files: bool,
}

/// Selects the model and the biological assembly of a PDB or mmCIF file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MoleculeOptions {
    /// A zero-based index.
    pub model: usize,
    /// An assembly name or [`Self::DEPOSITED`]. `None` selects assembly 1.
    pub assembly: Option<String>,
}

impl MoleculeOptions {
    pub const DEPOSITED: &str = "deposited";
}
