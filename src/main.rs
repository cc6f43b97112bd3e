// No console opens with the window. In a terminal, `cli` attaches to that one.
#![windows_subsystem = "windows"]

use std::process::ExitCode;

fn main() -> ExitCode {
    micro3d::cli::run()
}
