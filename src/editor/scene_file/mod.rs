//! The `.micro3d` scene file format, which `docs/scenes.md` describes. Recovery files have it too.

mod object_record;
mod path_resolver;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::Vec3;
use serde::{Deserialize, Serialize};

pub use self::{
    object_record::ObjectRecord,
    path_resolver::{ScenePathResolver, get_scene_directory, is_built_in_path},
};
use crate::{
    editor::SceneObject,
    import::get_extension,
    scene::OrbitCamera,
    settings::{self, SettingDescriptor, SettingValue, Settings},
    util::{file_system::write_atomically, text_sanitization::sanitize_lines},
};

pub const SCENE_EXTENSION: &str = "micro3d";
const FORMAT_VERSION: i64 = 1;
const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_OBJECT_COUNT: usize = 1000;

pub fn is_scene_file(path: &Path) -> bool {
    get_extension(path) == SCENE_EXTENSION && !path.is_dir()
}

/// Returns the only element of `paths`, if that is a scene file.
pub fn find_single_scene_file(paths: &[PathBuf]) -> Option<&Path> {
    if let [path] = paths { is_scene_file(path).then_some(path) } else { None }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneFile {
    #[serde(rename = "version")]
    version: i64,
    /// In a recovery file, the paths that were opened.
    #[serde(rename = "edits_of", default, skip_serializing_if = "Vec::is_empty")]
    pub(super) edits_of: Vec<PathBuf>,
    /// In a recovery file, the hash of the scene file that was opened.
    #[serde(rename = "edits_of_digest")]
    pub(super) edits_of_digest: Option<String>,
    #[serde(rename = "time")]
    pub(super) time: Option<f32>,
    #[serde(rename = "camera")]
    camera: Option<CameraRecord>,
    #[serde(rename = "objects", default, skip_serializing_if = "Vec::is_empty")]
    pub(super) objects: Vec<ObjectRecord>,
    #[serde(rename = "settings", default, skip_serializing_if = "toml::Table::is_empty")]
    settings: toml::Table,
}

impl SceneFile {
    /// Stores paths relative to `directory`, or as absolute paths if it is `None`.
    pub fn new(
        objects: &[SceneObject],
        settings: &Settings,
        camera: &OrbitCamera,
        time: Option<f32>,
        directory: Option<&Path>,
    ) -> Self {
        let resolver = ScenePathResolver::new(directory);
        let stored_values = (settings.iter_non_default_values().filter(|(descriptor, _)| !descriptor.is_preference))
            .map(|(descriptor, value)| (descriptor, value.map_path(|path| resolver.to_stored_path(path))));
        Self {
            version: FORMAT_VERSION,
            edits_of: Vec::new(),
            edits_of_digest: None,
            time,
            camera: Some(CameraRecord::from_camera(camera)),
            objects: objects.iter().map(|object| ObjectRecord::from_object(object, &resolver)).collect(),
            settings: settings::build_toml_table(stored_values),
        }
    }

    /// The error names `path` and the cause.
    pub fn read_file(path: &Path) -> Result<Self> {
        let read_and_parse = || {
            let metadata = path.metadata()?;
            ensure!(metadata.is_file(), "not a regular file");
            ensure!(
                metadata.len() <= MAX_FILE_BYTES,
                "the scene file exceeds the limit of {} MB",
                MAX_FILE_BYTES >> 20
            );
            Self::parse_toml(&encoding_rs::UTF_8.decode(&std::fs::read(path)?).0)
        };
        read_and_parse().map_err(|cause| anyhow!(sanitize_lines(&format!("{cause:#}"))).context(format_path(path)))
    }

    pub fn write_file(&self, path: &Path) -> Result<()> {
        let result = self.to_toml().and_then(|text| Ok(write_atomically(path, text.as_bytes())?));
        result.with_context(|| format!("cannot save {}", path.display()))
    }

    fn to_toml(&self) -> Result<String> {
        self.validate_values()?;
        Ok(format!("# A micro3d scene\n{}", toml::to_string(self)?))
    }

    fn parse_toml(text: &str) -> Result<Self> {
        // The version is parsed first, because a newer file may have any other keys.
        #[derive(Deserialize)]
        struct VersionHeader {
            #[serde(rename = "version")]
            version: Option<i64>,
        }
        match toml::from_str::<VersionHeader>(text).map_err(|error| describe_toml_error(&error, text))?.version {
            Some(1..=FORMAT_VERSION) => {}
            Some(version @ 1..) => {
                bail!("the file has format {version}, from a newer micro3d; the latest supported is {FORMAT_VERSION}")
            }
            _ => bail!("not a scene file: expected `version = {FORMAT_VERSION}`"),
        }
        let file: Self = toml::from_str(text).map_err(|error| describe_toml_error(&error, text))?;
        file.validate_values()?;
        Ok(file)
    }

    /// Checks everything that can be checked without loading a model.
    fn validate_values(&self) -> Result<()> {
        let object_count = self.objects.len();
        ensure!(
            object_count <= MAX_OBJECT_COUNT,
            "the scene has {object_count} objects, which exceeds the limit of {MAX_OBJECT_COUNT}"
        );
        ensure!(self.time.is_none_or(f32::is_finite), "`time` must be a finite number of seconds");
        self.resolve_camera()?;
        settings::parse_assignments(&self.settings)?;
        (self.objects.iter())
            .try_for_each(|object| object.validate_values().with_context(|| format_path(&object.model_path)))
    }

    /// Ignores the camera and the time, which are view state, and also the settings unless `compares_settings`.
    pub(super) fn has_same_edits(&self, other: &Self, compares_settings: bool) -> bool {
        self.objects == other.objects && (!compares_settings || self.settings == other.settings)
    }

    pub(super) fn resolve_camera(&self) -> Result<Option<OrbitCamera>> {
        self.camera.as_ref().map(CameraRecord::to_camera).transpose()
    }

    pub(super) fn resolve_settings(
        &self,
        resolver: &ScenePathResolver,
    ) -> Result<Vec<(&'static SettingDescriptor, SettingValue)>> {
        let values = settings::parse_assignments(&self.settings)?.into_iter();
        Ok(values.map(|(descriptor, value)| (descriptor, value.map_path(|path| resolver.resolve_path(path)))).collect())
    }
}

fn format_path(path: &Path) -> String {
    path.display().to_string()
}

/// Gives the line number, because the library's own message quotes the source line, however long it is.
fn describe_toml_error(error: &toml::de::Error, text: &str) -> anyhow::Error {
    let preceding_text = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    anyhow!("line {}: {}", 1 + preceding_text.matches('\n').count(), error.message())
}

/// Angles are in degrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CameraRecord {
    #[serde(rename = "focus")]
    focus: Vec3,
    #[serde(rename = "distance")]
    distance: f32,
    #[serde(rename = "azimuth")]
    azimuth: f64,
    #[serde(rename = "elevation")]
    elevation: f64,
    #[serde(rename = "view_angle")]
    view_angle: f64,
    #[serde(rename = "orthographic")]
    orthographic: bool,
}

impl Default for CameraRecord {
    fn default() -> Self {
        Self::from_camera(&OrbitCamera::default())
    }
}

impl CameraRecord {
    fn from_camera(camera: &OrbitCamera) -> Self {
        let OrbitCamera { focus, distance, azimuth, elevation, view_angle, orthographic } = *camera;
        let [azimuth, elevation, view_angle] = [azimuth, elevation, view_angle].map(to_shortest_degrees);
        Self { focus, distance, azimuth, elevation, view_angle, orthographic }
    }

    fn to_camera(&self) -> Result<OrbitCamera> {
        let Self { focus, distance, orthographic, .. } = *self;
        let [azimuth, elevation, view_angle] = [self.azimuth, self.elevation, self.view_angle].map(to_radians);
        let is_finite = focus.is_finite() && [distance, azimuth, elevation].iter().all(|value| value.is_finite());
        ensure!(is_finite && distance > 0.0, "the camera's values must be finite, and its `distance` greater than 0");
        ensure!(view_angle > 0.0 && self.view_angle < 180.0, "the camera's `view_angle` must be between 0 and 180");
        Ok(OrbitCamera { focus, distance, azimuth, elevation, view_angle, orthographic })
    }
}

/// Uses the fewest decimal places that round-trip, so that 30° is not written as 30.000000834.
fn to_shortest_degrees(radians: f32) -> f64 {
    let exact = f64::from(radians).to_degrees();
    let mut rounded = (0..12).map(|digit_count| 10f64.powi(digit_count)).map(|scale| (exact * scale).round() / scale);
    rounded.find(|&degrees| to_radians(degrees) == radians).unwrap_or(exact)
}

fn to_radians(degrees: f64) -> f32 {
    degrees.to_radians() as f32
}
