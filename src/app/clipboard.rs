//! Thread-safe access to the system clipboard.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use image::RgbaImage;
use imgui::ClipboardBackend;

/// Connects on first use and stays connected, because X11 discards the contents when their owner disconnects.
#[derive(Clone, Default)]
pub struct Clipboard(Arc<Mutex<Option<arboard::Clipboard>>>);

impl Clipboard {
    fn with_connection<T>(
        &self,
        operation: impl FnOnce(&mut arboard::Clipboard) -> Result<T, arboard::Error>,
    ) -> Result<T> {
        let mut connection = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let connected = connection.take().map_or_else(arboard::Clipboard::new, Ok);
        connected.and_then(|clipboard| operation(connection.insert(clipboard))).context("cannot access the clipboard")
    }

    pub fn copy_text(&self, text: &str) -> Result<()> {
        self.with_connection(|clipboard| clipboard.set_text(text))
    }

    /// Encodes `image`, so it should not be called on the UI thread.
    pub fn copy_image(&self, image: RgbaImage) -> Result<()> {
        let (width, height) = (image.width() as usize, image.height() as usize);
        self.with_connection(|clipboard| {
            clipboard.set_image(arboard::ImageData { width, height, bytes: image.into_raw().into() })
        })
    }
}

impl ClipboardBackend for Clipboard {
    fn get(&mut self) -> Option<String> {
        self.with_connection(arboard::Clipboard::get_text).ok().map(|text| text.replace('\0', ""))
    }

    fn set(&mut self, text: &str) {
        if let Err(error) = self.copy_text(text) {
            log::warn!("{error:#}");
        }
    }
}
