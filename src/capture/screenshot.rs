//! Names and writes screenshots.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use directories::UserDirs;
use image::RgbaImage;

use super::render_snapshot::RenderSnapshot;
use crate::{
    export::{SVG_EXTENSION, detect_image_format, encode_svg, is_linear_image_path, is_svg_path, save_image},
    render::{Encoding, TiledRender, cpu::find_visible_edges},
    util::file_system::{find_unused_path, write_atomically},
};

/// Leaves room for the timestamp within the file name limit of 255 bytes.
const MAX_STEM_BYTES: usize = 120;

/// Returns an unused path in `micro3d` under the user's pictures or home directory, named for the model and the time.
pub fn generate_screenshot_path(model_path: Option<&Path>) -> PathBuf {
    let directory = UserDirs::new().map(|user| {
        let fallback = Some(user.home_dir().join("Pictures")).filter(|directory| directory.is_dir());
        user.picture_dir().map(Path::to_owned).or(fallback).unwrap_or_else(|| user.home_dir().to_owned())
    });
    let stem = model_path.and_then(Path::file_stem).map_or("micro3d".into(), |stem| stem.to_string_lossy());
    let stem = &stem[..stem.ceil_char_boundary(MAX_STEM_BYTES)];
    let timestamp = jiff::ZonedDateTime::now().strftime("%Y-%m-%d_%H-%M-%S");
    find_unused_path(&directory.unwrap_or_default().join("micro3d").join(format!("{stem}_{timestamp}.png")))
}

pub enum ScreenshotDestination {
    /// The user has agreed to replace any file at this path.
    Overwrite(PathBuf),
    /// The name gets a numeric suffix if it is in use when the file is written.
    UniqueFile(PathBuf),
    Clipboard,
}

impl ScreenshotDestination {
    /// A `path` without an extension gets one, so the result is not a path that the user has agreed to replace.
    pub fn from_path(path: PathBuf, prefers_svg: bool) -> Result<Self> {
        if path.extension().is_none() {
            return Ok(Self::UniqueFile(path.with_extension(if prefers_svg { SVG_EXTENSION } else { "png" })));
        }
        if !is_svg_path(&path) {
            detect_image_format(&path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(Self::Overwrite(path))
    }

    fn as_path(&self) -> Option<&Path> {
        match self {
            Self::Overwrite(path) | Self::UniqueFile(path) => Some(path),
            Self::Clipboard => None,
        }
    }

    pub(super) fn select_encoding(&self) -> Encoding {
        if self.as_path().is_some_and(is_linear_image_path) { Encoding::Linear } else { Encoding::Display }
    }

    pub(super) fn is_svg(&self) -> bool {
        self.as_path().is_some_and(is_svg_path)
    }

    /// Returns a message for the user. An SVG is computed here from `snapshot`, and ignores `tiled_render`.
    pub(super) fn write_screenshot(
        self,
        snapshot: &RenderSnapshot,
        tiled_render: TiledRender,
        copy_image: impl FnOnce(RgbaImage) -> Result<()>,
    ) -> Result<String> {
        let path = match self {
            Self::Overwrite(path) => path,
            Self::UniqueFile(path) => find_unused_path(&path),
            Self::Clipboard => {
                copy_image(tiled_render.into_image().into_rgba8())?;
                return Ok("Copied the image".to_owned());
            }
        };
        if is_svg_path(&path) {
            let segments = find_visible_edges(&snapshot.objects, &snapshot.camera, snapshot.size, &snapshot.settings)?;
            let svg = encode_svg(&segments, snapshot.size, snapshot.transparent);
            write_atomically(&path, svg.as_bytes()).with_context(|| format!("cannot write {}", path.display()))?;
        } else {
            save_image(&tiled_render.into_image(), &path)?;
        }
        Ok(format!("Saved {}", path.display()))
    }
}
