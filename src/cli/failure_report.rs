//! Reports why the window failed, also to a user who launched it from a shortcut and has no terminal.

use std::{
    io::{self, IsTerminal},
    panic::{self, AssertUnwindSafe},
    process::ExitCode,
};

use anyhow::{Result, anyhow};
use rfd::{MessageDialog, MessageLevel};

use crate::{ui, util::log_file};

/// Logs the window's messages and panics to a file. If it fails and there is no terminal, shows a message box.
pub fn run_with_failure_report(run_window: impl FnOnce() -> Result<()>) -> ExitCode {
    let log_path = log_file::open_log();
    ui::install_logger();
    let default_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        log_file::append_line(&panic.to_string());
        default_hook(panic);
    }));
    let result = panic::catch_unwind(AssertUnwindSafe(run_window));
    let Err(error) = result.unwrap_or_else(|_| Err(anyhow!("micro3d stopped because of an internal error"))) else {
        return ExitCode::SUCCESS;
    };
    log::error!("{error:#}");
    if !io::stderr().is_terminal() {
        let text = match log_path {
            Some(path) => format!("{error}.\n\nThe details are in {}", path.display()),
            None => format!("{error:#}"),
        };
        let dialog = MessageDialog::new().set_level(MessageLevel::Error).set_title("micro3d cannot continue");
        dialog.set_description(escape_dialog_text(&text)).show();
    }
    ExitCode::FAILURE
}

/// On Linux the message box is zenity's, which interprets backslash escapes and Pango markup.
fn escape_dialog_text(text: &str) -> String {
    if cfg!(windows) { text.into() } else { text.replace('\\', r"\\").replace('&', "&amp;").replace('<', "&lt;") }
}
