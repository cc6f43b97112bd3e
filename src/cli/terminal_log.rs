//! Sends warnings and progress to standard error, so that standard output has only results.

use std::{io::Write, sync::LazyLock};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::util::text_sanitization;

/// Draws only if standard error is a terminal.
static PROGRESS_BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

struct TerminalLogger;

/// Warnings are printed above the bar, which is cleared when `work` returns.
pub fn run_with_progress_bar<T>(work: impl FnOnce(&ProgressBar) -> T) -> T {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {eta:>3} left  {wide_msg}");
    let bar = PROGRESS_BARS.add(ProgressBar::no_length().with_style(style.expect("the template is valid")));
    let result = work(&bar);
    bar.finish_and_clear();
    result
}

pub fn install_logger() {
    if log::set_logger(&TerminalLogger).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
}

impl Log for TerminalLogger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let level = if record.level() == Level::Error { "error" } else { "warning" };
            // If standard error is closed, the failure cannot be reported anywhere.
            let _ = PROGRESS_BARS.suspend(|| {
                writeln!(
                    std::io::stderr(),
                    "{level}: {}",
                    text_sanitization::sanitize_lines(&record.args().to_string())
                )
            });
        }
    }

    fn flush(&self) {}
}
