//! Generates the files that a package has besides the executable: see `generate --help`.

mod desktop;
mod licenses;
mod mime;
mod revolved_mesh;
mod samples;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::Parser;
use micro3d::{editor::SCENE_EXTENSION, import::IMPORT_FORMATS, settings::EnvironmentSource};

#[derive(Parser)]
enum GenerateCommand {
    /// The `Assets` directory
    Assets { directory: PathBuf },
    /// The licences of everything linked for a target triple
    Licenses { target: String, file: PathBuf },
    /// Desktop entry, MIME types, thumbnailer entry, man pages and completions, laid out as in `/usr/share`
    Desktop { directory: PathBuf },
    /// Prints the file extensions to register on Windows
    Extensions,
}

fn main() -> Result<()> {
    match GenerateCommand::parse() {
        GenerateCommand::Assets { directory } => samples::write_sample_assets(&directory),
        GenerateCommand::Licenses { target, file } => write_file(&file, licenses::collect_licenses(&target)?),
        GenerateCommand::Desktop { directory } => desktop::write_desktop_files(&directory),
        GenerateCommand::Extensions => {
            list_model_extensions().chain(EnvironmentSource::EXTENSIONS).for_each(|extension| println!("{extension}"));
            Ok(())
        }
    }
}

/// Includes scene files. Excludes `zip`, because few archives contain a model.
fn list_model_extensions() -> impl Iterator<Item = &'static str> {
    IMPORT_FORMATS.iter().flat_map(|format| format.extensions).copied().chain([SCENE_EXTENSION])
}

fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().context("the path has no parent directory")?)?;
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}
