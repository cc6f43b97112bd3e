//! File name and content checks that apply to models and their resources alike.

use std::path::Path;

use anyhow::{Result, ensure};

/// The lowercase extensions of the supported image formats.
pub const IMAGE_EXTENSIONS: &[&str] =
    &["png", "jpg", "jpeg", "tga", "bmp", "tif", "tiff", "dds", "webp", "avif", "exr", "ktx2"];

/// The number in the file name of the first image of a UDIM texture.
pub const FIRST_UDIM_TILE: u32 = 1001;

/// Returns the lowercase extension, or an empty string. That of a gzipped file has two parts, such as `pdb.gz`.
pub fn get_extension(path: &Path) -> String {
    let get_last = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if get_last(path) == "gz" { get_last(&path.with_extension("")) + ".gz" } else { get_last(path) }
}

pub fn is_image_path(path: &Path) -> bool {
    IMAGE_EXTENSIONS.contains(&get_extension(path).as_str())
}

/// Fails if `bytes` is what a failed download or an incomplete checkout leaves instead of a file.
pub fn reject_placeholder_file(bytes: &[u8]) -> Result<()> {
    ensure!(!bytes.is_empty(), "the file is empty");
    ensure!(
        !bytes.starts_with(b"version https://git-lfs"),
        "this is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`"
    );
    Ok(())
}
