//! The inputs and outputs of one run of `render`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use image::ImageFormat;

use crate::{
    export::{OutputFormat, OutputPattern, is_svg_path},
    import::find_models,
    render::RenderQuality,
};

pub struct RenderJob {
    /// Each group makes one image or movie.
    pub(super) input_groups: Vec<Vec<PathBuf>>,
    pub(super) output_pattern: Option<OutputPattern>,
    pub(super) contact_sheet_path: Option<PathBuf>,
    /// Unused if `is_svg`.
    pub(super) format: OutputFormat,
    pub(super) is_svg: bool,
    pub(super) is_movie: bool,
    pub(super) quality: RenderQuality,
}

impl RenderJob {
    /// `has_motion` is whether a flag requests a movie; the output name can also. Every error is a usage error.
    pub fn new(
        paths: Vec<PathBuf>,
        mut output_pattern: Option<OutputPattern>,
        contact_sheet_path: Option<PathBuf>,
        quality: RenderQuality,
        merges_models: bool,
        has_motion: bool,
    ) -> Result<Self> {
        let output_path = output_pattern.as_ref().map(OutputPattern::to_unexpanded_path);
        let is_svg = output_path.as_deref().is_some_and(is_svg_path);
        let mut format = match output_path.filter(|_| !is_svg) {
            Some(path) => OutputFormat::from_path(&path)?,
            None => OutputFormat::Images(ImageFormat::Png),
        };
        let is_numbered = output_pattern.as_ref().is_some_and(OutputPattern::has_frame_placeholder);
        let is_image = matches!(format, OutputFormat::Images(_));
        ensure!(is_image || !is_numbered, "{{frame}} numbers images, and cannot be in the name of a movie file");
        ensure!(!is_svg || contact_sheet_path.is_none(), "--contact-sheet cannot be combined with SVG output");
        if has_motion && !is_numbered {
            ensure!(!is_svg, "an SVG holds one frame, so its name needs {{frame}}");
            ensure!(output_pattern.is_some(), "a movie needs --output");
            format = format.to_single_file_format()?;
        }
        // A directory is one model, unless the output can hold many.
        let is_batch =
            contact_sheet_path.is_some() || output_pattern.as_ref().is_some_and(OutputPattern::has_model_placeholder);
        let input_groups: Vec<_> = match (merges_models, is_batch) {
            (true, _) => vec![paths],
            (false, true) => paths.iter().flat_map(|path| find_models(path)).map(|path| vec![path]).collect(),
            (false, false) => paths.into_iter().map(|path| vec![path]).collect(),
        };
        if input_groups.len() > 1 {
            output_pattern = output_pattern.map(OutputPattern::with_model_placeholder);
        }
        let is_movie = has_motion || is_numbered || !is_image;
        Ok(Self { input_groups, output_pattern, contact_sheet_path, format, is_svg, is_movie, quality })
    }
}
