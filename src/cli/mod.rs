//! The command line: parses the arguments, runs the window or a command, and chooses the exit status.

mod arguments;
mod commands;
mod failure_report;
mod terminal_log;
mod value_parsers;
#[cfg(windows)]
#[expect(unsafe_code)]
mod windows;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Parser;

pub use self::arguments::Arguments;
use self::arguments::SceneArguments;
use crate::{app, import::assimp, settings::Settings};

/// A usage error exits the process with status 2 before this returns.
pub fn run() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == assimp::WORKER_ARGUMENT) {
        return assimp::run_worker();
    }
    #[cfg(windows)]
    windows::attach_to_terminal();
    let Arguments { command, paths, scene } = Arguments::parse();
    let Some(command) = command else { return failure_report::run_with_failure_report(|| run_window(paths, &scene)) };
    match commands::run_command(command) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run_window(paths: Vec<PathBuf>, arguments: &SceneArguments) -> Result<()> {
    let window_options =
        app::WindowOptions { uses_saved_settings: arguments.config_path.is_none(), resolution: arguments.resolution };
    app::run_window(paths, arguments.to_scene_options(Settings::default())?, window_options)
}
