//! Converts each command's arguments to the options of its headless implementation, and runs it.

use anyhow::Result;
use clap::{CommandFactory, error::ErrorKind};

use super::{
    arguments::{Arguments, BenchArguments, CliCommand, ConvertArguments, InfoArguments, RenderArguments},
    terminal_log,
    value_parsers::parse_setting_value,
};
use crate::{
    editor::scene_loader::{ClipSelector, SceneOptions},
    export::StagingDirectory,
    headless::{self, BenchMotion, InfoOptions, RenderJob},
    scene::ViewOverrides,
    settings::{LengthUnit, MovieMotion, Settings},
};

/// 128 + SIGINT, as a shell reports it.
const INTERRUPTED_EXIT_CODE: i32 = 130;

/// Returns whether every input succeeded. The command has already reported those that did not.
pub fn run_command(command: CliCommand) -> Result<bool> {
    terminal_log::install_logger();
    match command {
        CliCommand::Render(arguments) => run_render(arguments),
        CliCommand::Info(arguments) => run_info(arguments),
        CliCommand::Convert(arguments) => run_convert(arguments).map(|()| true),
        CliCommand::Bench(arguments) => run_bench(arguments).map(|()| true),
        CliCommand::Devices { as_json } => headless::print_devices(as_json).map(|()| true),
    }
}

fn run_render(arguments: RenderArguments) -> Result<bool> {
    let RenderArguments { paths, output_pattern, contact_sheet_path, merges_models, quality, mut image, movie } =
        arguments;
    let clip = movie.clip_name.map(ClipSelector::NameOrNumber).or(movie.clip_index.map(ClipSelector::Index));
    let plays_clip = clip.is_some() && image.scene.animation_time.is_none();
    let motion = match (movie.has_turntable, plays_clip) {
        (true, true) => Some(MovieMotion::Both),
        (true, false) => Some(MovieMotion::Turntable),
        (false, true) => Some(MovieMotion::Clip),
        (false, false) => None,
    };
    let has_motion = motion.is_some() || movie.frame_count.is_some();
    let job = RenderJob::new(paths, output_pattern, contact_sheet_path, quality.into(), merges_models, has_motion)
        .unwrap_or_else(|error| Arguments::command().error(ErrorKind::ArgumentConflict, error).exit());

    let motion = motion.map(|motion| parse_setting_value("movie.motion", motion.key())).transpose()?;
    image.scene.setting_overrides.extend([motion, movie.frame_count, movie.frame_rate].into_iter().flatten());
    let options = image.scene.to_scene_options(create_default_settings(false))?;
    let options = SceneOptions { clip: clip.unwrap_or_default(), ..options };

    install_interrupt_handler();
    terminal_log::run_with_progress_bar(|bar| headless::run_render(&job, &options, &image.to_output_options(), bar))
}

fn run_info(arguments: InfoArguments) -> Result<bool> {
    let InfoArguments { paths, as_json, is_strict, file_unit, up, import } = arguments;
    let (import_options, file_unit) = (import.to_import_options(), file_unit.unwrap_or(LengthUnit::None));
    headless::run_info(&paths, &InfoOptions { import_options, up, file_unit, as_json, is_strict })
}

fn run_convert(arguments: ConvertArguments) -> Result<()> {
    let ConvertArguments { input_path, output_path, file_unit, scale, up, animation_time, setting_overrides, import } =
        arguments;
    let mut options = SceneOptions {
        setting_overrides,
        view: ViewOverrides { up, animation_time, ..ViewOverrides::default() },
        import_options: import.to_import_options(),
        ..SceneOptions::default()
    };
    options.base_settings.measure.file_unit = file_unit.unwrap_or(LengthUnit::None);
    install_interrupt_handler();
    headless::run_convert(&input_path, &output_path, options, scale)
}

fn run_bench(arguments: BenchArguments) -> Result<()> {
    let BenchArguments { path, frame_count, orbit_degrees, clip_name, as_json, output_path, image } = arguments;
    let motion = BenchMotion { frame_count, orbit_degrees, plays_clip: clip_name.is_some() };
    let clip = clip_name.map(ClipSelector::NameOrNumber).unwrap_or_default();
    let options = SceneOptions { clip, ..image.scene.to_scene_options(create_default_settings(true))? };
    headless::run_bench(path, &motion, output_path.as_deref(), &options, &image.to_output_options())?
        .print_report(as_json)
}

/// `bench` times what the window shows, which includes the grid. `render` omits it by default.
fn create_default_settings(shows_grid: bool) -> Settings {
    let mut settings = Settings::default();
    settings.grid.enabled = shows_grid;
    settings
}

/// Makes Ctrl+C remove partially written files.
fn install_interrupt_handler() {
    // This fails only if the signals are ignored, as under `nohup`, and then they need no handler.
    _ = ctrlc::try_set_handler(|| StagingDirectory::remove_all_and_exit(INTERRUPTED_EXIT_CODE));
}
