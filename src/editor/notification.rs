//! A message that the UI shows as a toast.

use log::Level;

#[derive(Clone, Debug)]
pub struct Notification {
    pub level: Level,
    pub text: String,
}

impl Notification {
    pub fn info(text: String) -> Self {
        Self { level: Level::Info, text }
    }

    pub fn warning(text: String) -> Self {
        Self { level: Level::Warn, text }
    }

    pub fn from_error(error: &anyhow::Error) -> Self {
        Self { level: Level::Error, text: format!("{error:#}") }
    }
}
