//! Parses the values of flags. Each error says what was expected.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use glam::{DVec3, UVec2};

use crate::{
    export::{
        OutputFormat, OutputPattern, detect_export_format, detect_image_format, is_linear_image_path, is_svg_path,
    },
    settings::{LengthUnit, MAX_IMAGE_SIZE, SettingDescriptor, SettingValue, Settings, parse_triple},
    util::file_system::resolve_path,
};

pub type SettingOverride = (&'static SettingDescriptor, SettingValue);

pub fn parse_setting_override(text: &str) -> Result<SettingOverride> {
    let (key, value) = text.split_once('=').context("expected KEY=VALUE, such as bloom.enabled=false")?;
    parse_setting_value(key.trim(), value)
}

pub fn parse_setting_value(key: &str, text: &str) -> Result<SettingOverride> {
    let descriptor = SettingDescriptor::find_by_key(key)?;
    Ok((descriptor, descriptor.parse_value(text.trim())?))
}

pub fn parse_length_unit(text: &str) -> Result<LengthUnit> {
    let mut settings = Settings::default();
    settings.assign_from_text("measure.file_unit", text)?;
    Ok(settings.measure.file_unit)
}

pub fn parse_resolution(text: &str) -> Result<UVec2> {
    let parse_length = |text: &str| text.trim().parse().ok().filter(|length| (1..=MAX_IMAGE_SIZE).contains(length));
    text.split_once([',', 'x', 'X'])
        .and_then(|(width, height)| Some(UVec2::new(parse_length(width)?, parse_length(height)?)))
        .with_context(|| format!("expected a width and a height from 1 to {MAX_IMAGE_SIZE}, such as 1920,1080"))
}

pub fn parse_point(text: &str) -> Result<DVec3> {
    parse_triple(text).map(DVec3::from).context("expected three numbers, such as 0,1.5,-4")
}

pub fn parse_finite_number(text: &str) -> Result<f32> {
    text.parse().ok().filter(|number: &f32| number.is_finite()).context("expected a number")
}

pub fn parse_view_angle(text: &str) -> Result<f32> {
    let degrees = parse_finite_number(text)?;
    ensure!((0.01..=179.0).contains(&degrees), "expected 0.01 to 179 degrees");
    Ok(degrees)
}

pub fn parse_scale_factor(text: &str) -> Result<f64> {
    text.parse().ok().filter(|factor| (1e-12..=1e12).contains(factor)).context("expected a number from 1e-12 to 1e12")
}

pub fn parse_directory(text: &str) -> Result<PathBuf> {
    ensure!(Path::new(text).is_dir(), "expected an existing directory");
    Ok(resolve_path(text.as_ref()))
}

pub fn parse_image_path(text: &str) -> Result<PathBuf> {
    detect_image_format(text.as_ref()).map(|_| text.into())
}

pub fn parse_contact_sheet_path(text: &str) -> Result<PathBuf> {
    ensure!(!is_linear_image_path(text.as_ref()), "a contact sheet cannot be an EXR file");
    parse_image_path(text)
}

pub fn parse_export_path(text: &str) -> Result<PathBuf> {
    detect_export_format(text.as_ref()).map(|_| text.into())
}

pub fn parse_output_pattern(text: &str) -> Result<OutputPattern> {
    if !is_svg_path(text.as_ref()) {
        OutputFormat::from_path(text.as_ref()).map_err(|error| anyhow!("{error}, or for a line drawing .svg"))?;
    }
    OutputPattern::parse(text)
}
