//! `micro3d info`.

use std::{
    io::{ErrorKind, Write, stdout},
    path::{Path, PathBuf},
};

use anyhow::Result;
use glam::{DAffine3, DVec3};

use super::info_report::InfoReport;
use crate::{
    editor::{LoadedModel, scene_loader::SceneLoader},
    geometry::model_analysis::{ModelAnalysis, UnitFormatter, count_scene_elements, format_bytes},
    import::{ImportOptions, Severity},
    math::SignedAxis,
    settings::{LengthUnit, MeasureSettings},
    util::text_sanitization::sanitize_lines,
};

pub struct InfoOptions {
    pub import_options: ImportOptions,
    /// Overrides the file's up axis.
    pub up: Option<SignedAxis>,
    /// The unit of a file that declares none.
    pub file_unit: LengthUnit,
    pub as_json: bool,
    /// Whether a model that has problems counts as a failure.
    pub is_strict: bool,
}

/// A file that fails is reported and the others continue. Returns whether all succeeded.
pub fn run_info(paths: &[PathBuf], options: &InfoOptions) -> Result<bool> {
    let loader = SceneLoader::default();
    let inputs = paths.iter().flat_map(|path| match loader.list_models(path, &options.import_options) {
        Ok(models) => models.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    });
    let mut has_succeeded = true;
    for input in inputs {
        let loaded = input.and_then(|(path, import_options)| Ok((loader.load_model(&path, import_options)?, path)));
        let Ok((model, path)) = loaded.inspect_err(|error| log::error!("{error:#}")) else {
            has_succeeded = false;
            continue;
        };
        let analysis = ModelAnalysis::new(&model.scene, &model.rest_pose, &model.warnings);
        let write_result = writeln!(stdout(), "{}", format_report(&path, &model, &analysis, options)?);
        for problem in analysis.filter_by_severity(Severity::Problem).filter(|_| options.is_strict) {
            log::error!("{}: {problem}", path.display());
            has_succeeded = false;
        }
        match write_result {
            // The reader has closed the pipe, as `head` does. `--strict` must still check every file.
            Err(error) if error.kind() == ErrorKind::BrokenPipe && !options.is_strict => break,
            Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error.into()),
            _ => {}
        }
    }
    Ok(has_succeeded)
}

fn format_report(path: &Path, model: &LoadedModel, analysis: &ModelAnalysis, options: &InfoOptions) -> Result<String> {
    let (up, declared_unit) = (options.up.unwrap_or(model.scene.up), model.scene.meters_per_unit);
    let bounds = model.rest_pose.bounds.transform_by(&DAffine3::from_mat3(up.rotation_to_y_up()));
    if options.as_json {
        let meters_per_unit = declared_unit.or(options.file_unit.to_meters());
        return Ok(serde_json::to_string(&InfoReport::new(path, model, analysis, up, bounds, meters_per_unit))?);
    }
    let measure_settings = MeasureSettings { file_unit: options.file_unit, ..Default::default() };
    let formatter = UnitFormatter::new(declared_unit, bounds.size(), &measure_settings);
    let mut text = path.display().to_string();
    for (label, value) in build_text_rows(model, analysis, up, bounds.size(), &formatter) {
        text += &format!("\n  {:<11}{value}", label.to_lowercase());
    }
    Ok(sanitize_lines(&text))
}

fn build_text_rows(
    model: &LoadedModel,
    analysis: &ModelAnalysis,
    up: SignedAxis,
    size: DVec3,
    formatter: &UnitFormatter,
) -> Vec<(&'static str, String)> {
    let scene = &*model.scene;
    let unit_hint = if formatter.unit.is_none() { " (the file has no units; --units specifies them)" } else { "" };
    let mut rows =
        vec![("format", format!("{}, {up} up", model.format)), ("size", formatter.format_size(size) + unit_hint)];
    rows.extend(analysis.format_measurements(formatter));
    rows.extend(count_scene_elements(scene).into_iter().map(|(label, count)| (label, count.to_string())));
    if analysis.texture_bytes > 0 {
        rows.push(("memory", format!("{} for the textures", format_bytes(analysis.texture_bytes))));
    }
    let images = scene.appearance.images.iter();
    rows.extend(images.map(|image| ("texture", format!("{} ({}x{})", image.name, image.width, image.height))));
    rows.extend(scene.clips.iter().map(|clip| ("animation", format!("{} ({:.2} s)", clip.name, clip.duration))));
    let assemblies = scene.molecule.iter().flat_map(|molecule| &molecule.contents.assemblies);
    rows.extend(assemblies.map(|name| ("assembly", name.clone())));
    rows.extend(scene.variants.iter().map(|variant| ("variant", variant.name.clone())));
    for (label, severity) in [("problem", Severity::Problem), ("note", Severity::Note)] {
        rows.extend(analysis.filter_by_severity(severity).map(|diagnostic| (label, diagnostic.to_string())));
    }
    rows
}
