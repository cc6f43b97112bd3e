//! The commands and flags. Their doc comments are the text of `--help`.
//!
//! Scripts depend on their names, so each is declared explicitly instead of being derived from a Rust identifier.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use glam::{DVec3, UVec2};

use super::value_parsers::*;
use crate::{
    editor::scene_loader::{ClipSelector, SceneOptions},
    export::OutputPattern,
    headless::OutputOptions,
    import::{ImportOptions, MoleculeOptions},
    math::SignedAxis,
    render::RenderQuality,
    scene::{SectionRequest, ViewOverrides},
    settings::{EnvironmentSource, LengthUnit, SettingDescriptor, SettingValue, Settings},
};

const DEFAULT_RESOLUTION: UVec2 = UVec2::new(1280, 720);

/// A fast real-time PBR model viewer. With no command, it opens the window.
#[derive(Parser)]
#[command(name = "micro3d", version, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub(super) command: Option<CliCommand>,
    /// Models, directories, zip archives, environment maps or a scene file to open
    #[arg(value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) scene: SceneArguments,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Renders an image or a movie of each model, without a window or a display server
    #[command(name = "render")]
    Render(RenderArguments),
    /// Reports the contents and problems of each model; needs no OpenGL
    #[command(name = "info")]
    Info(InfoArguments),
    /// Converts a model to another format; needs no OpenGL
    #[command(name = "convert")]
    Convert(ConvertArguments),
    /// Measures frame times while the camera orbits a model
    #[command(name = "bench")]
    Bench(BenchArguments),
    /// Lists the OpenGL devices with their drivers and limits, for --device or a bug report
    #[command(name = "devices")]
    Devices {
        /// Prints one JSON object per line
        #[arg(long = "json")]
        as_json: bool,
    },
}

#[derive(Args)]
pub struct RenderArguments {
    /// Models to render. With {model} or --contact-sheet, a directory means all the models in it
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// The image, SVG drawing or movie to write. {model} expands to each model's name, and {frame:4} to the frame number
    #[arg(short = 'o', long = "output", value_name = "FILE", value_parser = parse_output_pattern)]
    #[arg(required_unless_present = "contact-sheet")]
    pub output_pattern: Option<OutputPattern>,
    /// Also writes one image with a labelled thumbnail of every model
    #[arg(id = "contact-sheet", long = "contact-sheet", value_name = "FILE", value_parser = parse_contact_sheet_path)]
    pub contact_sheet_path: Option<PathBuf>,
    /// Renders all the models in one image, each at the coordinates of its file
    #[arg(long = "merge")]
    pub merges_models: bool,
    /// Whether samples are accumulated
    #[arg(long = "quality", value_name = "QUALITY", value_enum, default_value_t = QualityArgument::Final)]
    pub quality: QualityArgument,
    #[command(flatten)]
    pub image: ImageArguments,
    #[command(flatten)]
    pub movie: MovieArguments,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum QualityArgument {
    /// One frame, as the window renders it while the camera moves
    #[value(name = "interactive")]
    Interactive,
    /// The accumulated image that the window converges to while the camera is still
    #[value(name = "final")]
    Final,
}

impl From<QualityArgument> for RenderQuality {
    fn from(quality: QualityArgument) -> Self {
        match quality {
            QualityArgument::Interactive => Self::Interactive,
            QualityArgument::Final => Self::Final,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Movies")]
pub struct MovieArguments {
    /// Orbits the camera once around the model
    #[arg(long = "turntable")]
    pub has_turntable: bool,
    /// The animation clip to play, or to show with --animation-time: its name, or its number from 1
    #[arg(id = "clip", long = "clip", value_name = "NAME")]
    pub clip_name: Option<String>,
    /// Selects the clip by its index from 0
    #[arg(long = "animation-indices", value_name = "N", conflicts_with = "clip")]
    pub clip_index: Option<usize>,
    /// The number of frames [default: enough for 4 seconds, or for the clip]
    #[arg(long = "frames", value_name = "N", value_parser = |text: &str| parse_setting_value("movie.frames", text))]
    pub frame_count: Option<SettingOverride>,
    /// Frames per second [default: 25]
    #[arg(long = "frame-rate", value_name = "N")]
    #[arg(value_parser = |text: &str| parse_setting_value("movie.frame_rate", text))]
    pub frame_rate: Option<SettingOverride>,
}

#[derive(Args)]
pub struct InfoArguments {
    /// Models or scene files to read
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// Prints one JSON object per line
    #[arg(long = "json")]
    pub as_json: bool,
    /// Exits with status 1 if a model has problems. Notes, such as an open surface, do not count
    #[arg(long = "strict")]
    pub is_strict: bool,
    /// The unit of a file that declares none: um, mm, cm, m, km, in, ft or angstrom
    #[arg(long = "units", value_name = "UNIT", value_parser = parse_length_unit)]
    pub file_unit: Option<LengthUnit>,
    /// The file's up axis, such as +Z
    #[arg(long = "up", value_name = "AXIS", allow_hyphen_values = true)]
    pub up: Option<SignedAxis>,
    #[command(flatten)]
    pub import: ImportArguments,
}

#[derive(Args)]
pub struct ConvertArguments {
    /// The model, `solid:` path or scene file to read
    #[arg(value_name = "IN")]
    pub input_path: PathBuf,
    /// The .glb, .obj, .stl, .ply or .solid file to write
    #[arg(value_name = "OUT", value_parser = parse_export_path)]
    pub output_path: PathBuf,
    /// The unit of a source that declares none, such as mm, cm or in. A GLB is converted from it to metres, and an STL
    /// to millimetres [default for a GLB: mm if the source is an STL, otherwise m]
    #[arg(long = "units", value_name = "UNIT", value_parser = parse_length_unit)]
    pub file_unit: Option<LengthUnit>,
    /// Multiplies every length. Replaces the default of --units, and for an STL the conversion to millimetres
    #[arg(long = "scale", value_name = "FACTOR", value_parser = parse_scale_factor)]
    pub scale: Option<f64>,
    /// The source's up axis, such as +Z
    #[arg(long = "up", value_name = "AXIS", allow_hyphen_values = true)]
    pub up: Option<SignedAxis>,
    /// Writes the pose at this time of the first clip [default: the rest pose]
    #[arg(long = "animation-time", value_name = "SECONDS", value_parser = parse_finite_number)]
    #[arg(allow_hyphen_values = true)]
    pub animation_time: Option<f32>,
    /// Overrides a setting, such as molecule.water=false; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = parse_setting_override)]
    pub setting_overrides: Vec<SettingOverride>,
    #[command(flatten)]
    pub import: ImportArguments,
}

#[derive(Args)]
pub struct BenchArguments {
    /// The model or scene file to render
    #[arg(value_name = "PATH")]
    pub path: PathBuf,
    /// The number of frames to time
    #[arg(long = "frames", value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
    pub frame_count: u32,
    /// The angle that the camera orbits over all frames
    #[arg(long = "orbit", value_name = "DEG", default_value_t = 360.0, value_parser = parse_finite_number)]
    #[arg(allow_hyphen_values = true)]
    pub orbit_degrees: f32,
    /// The animation clip to play once during the orbit: its name, or its number from 1
    #[arg(long = "clip", value_name = "NAME")]
    pub clip_name: Option<String>,
    /// Prints a JSON object
    #[arg(long = "json")]
    pub as_json: bool,
    /// Saves the last frame
    #[arg(short = 'o', long = "output", value_name = "FILE", value_parser = parse_image_path)]
    pub output_path: Option<PathBuf>,
    #[command(flatten)]
    pub image: ImageArguments,
}

#[derive(Args)]
pub struct ImageArguments {
    /// Makes the background transparent
    #[arg(long = "no-background")]
    transparent: bool,
    /// The OpenGL device to use: its number in `micro3d devices`, or part of its name [default: the first]
    #[arg(long = "device", value_name = "DEVICE")]
    device: Option<String>,
    #[command(flatten)]
    pub scene: SceneArguments,
}

impl ImageArguments {
    pub fn to_output_options(&self) -> OutputOptions {
        let size = self.scene.resolution.unwrap_or(DEFAULT_RESOLUTION);
        OutputOptions { size, transparent: self.transparent, device: self.device.clone() }
    }
}

#[derive(Args)]
pub struct SceneArguments {
    /// The size in pixels, as W,H or WxH [default for an image: 1280,720]
    #[arg(long = "resolution", value_name = "W,H", value_parser = parse_resolution)]
    pub resolution: Option<UVec2>,
    /// The camera's position, in the file's units and origin, after rotation to +Y up
    #[arg(long = "camera-position", value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    camera_position: Option<DVec3>,
    /// The point that the camera looks at, in the same coordinates
    #[arg(long = "camera-focal-point", value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    camera_focal_point: Option<DVec3>,
    /// The vertical field of view [default: 30]
    #[arg(long = "camera-view-angle", value_name = "DEG", value_parser = parse_view_angle)]
    camera_view_angle: Option<f32>,
    /// Uses an orthographic projection, with the height that the field of view has at the focal point
    #[arg(long = "camera-orthographic")]
    is_orthographic: bool,
    /// The file's up axis, such as +Z [default: what the file declares, or its format's convention]
    #[arg(long = "up", value_name = "AXIS", allow_hyphen_values = true)]
    up: Option<SignedAxis>,
    /// Clips the model by a plane: across an axis of its file, as in z, -z or z=12.5; or through a point with a normal,
    /// X,Y,Z,NX,NY,NZ, in the coordinates of --camera-position. The side that the axis or normal points to is removed
    #[arg(long = "section", value_name = "PLANE", allow_hyphen_values = true)]
    section: Option<SectionRequest>,
    /// An equirectangular .hdr or .exr environment map that lights the scene
    #[arg(long = "hdri-file", value_name = "FILE")]
    environment_path: Option<PathBuf>,
    /// The back end: opengl or cpu [default: opengl; `render` falls back to cpu without OpenGL 4.5]
    #[arg(long = "renderer", value_name = "NAME", value_parser = |text: &str| parse_setting_value("view.renderer", text))]
    renderer: Option<SettingOverride>,
    /// The number of samples per pixel in the final image
    #[arg(long = "samples", value_name = "N")]
    #[arg(value_parser = |text: &str| parse_setting_value("refinement.samples", text))]
    sample_count: Option<SettingOverride>,
    /// Shows the pose at this time of the clip
    #[arg(long = "animation-time", value_name = "SECONDS", value_parser = parse_finite_number)]
    #[arg(allow_hyphen_values = true)]
    pub animation_time: Option<f32>,
    /// Overrides a setting; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = parse_setting_override)]
    pub setting_overrides: Vec<SettingOverride>,
    /// A TOML file of settings, which the other flags override
    #[arg(long = "config", value_name = "FILE")]
    pub config_path: Option<PathBuf>,
    /// Lets a scene file run the custom shader that it names
    #[arg(long = "trust-shaders")]
    trusts_shaders: bool,
    #[command(flatten)]
    import: ImportArguments,
}

impl SceneArguments {
    /// The base settings are `default_settings` with the `--config` file applied. Fails if that cannot be read.
    pub fn to_scene_options(&self, default_settings: Settings) -> Result<SceneOptions> {
        let base_settings = match &self.config_path {
            Some(path) => (fs::read_to_string(path).map_err(anyhow::Error::from))
                .and_then(|text| Ok(default_settings.with_toml(&text)?))
                .with_context(|| format!("cannot read the settings in {}", path.display()))?,
            None => default_settings,
        };
        let environment = self.environment_path.clone().map(|path| {
            let descriptor = SettingDescriptor::from_known_key("environment.source");
            (descriptor, SettingValue::Environment(EnvironmentSource::File(path)))
        });
        let shorthand_overrides = [environment, self.renderer.clone(), self.sample_count.clone()].into_iter().flatten();
        Ok(SceneOptions {
            base_settings,
            setting_overrides: shorthand_overrides.chain(self.setting_overrides.clone()).collect(),
            view: ViewOverrides {
                up: self.up,
                animation_time: self.animation_time,
                position: self.camera_position,
                focal_point: self.camera_focal_point,
                view_angle: self.camera_view_angle,
                section: self.section,
                orthographic: self.is_orthographic,
            },
            clip: ClipSelector::Default,
            import_options: self.import.to_import_options(),
            trusts_shaders: self.trusts_shaders,
        })
    }
}

#[derive(Args)]
pub struct ImportArguments {
    /// Lets models read the files under this directory, and searches it for textures; may be repeated
    #[arg(long = "asset-path", value_name = "DIRECTORY", value_parser = parse_directory)]
    asset_paths: Vec<PathBuf>,
    /// The biological assembly of a molecule to show, or `deposited` [default: 1]
    #[arg(long = "assembly", value_name = "NAME")]
    assembly: Option<String>,
    /// The model of a molecule file to show, numbered from 1
    #[arg(long = "model", value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    model_number: u32,
}

impl ImportArguments {
    pub fn to_import_options(&self) -> ImportOptions {
        let molecule = MoleculeOptions { model: self.model_number as usize - 1, assembly: self.assembly.clone() };
        ImportOptions { molecule, asset_paths: self.asset_paths.clone(), ..ImportOptions::default() }
    }
}
