//! Encodes frames as they arrive, so that memory does not grow with their number.

mod ffmpeg;
mod gif;
mod palette;

use std::{
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use glam::UVec2;
use image::{DynamicImage, ImageFormat, RgbaImage, buffer::ConvertBuffer};
use tempfile::TempPath;

use super::{StagingDirectory, detect_image_format, encode_image};
use crate::{
    settings::Settings,
    util::{file_system::RENDER_TAG, task::ProgressReporter},
};

/// Browsers slow down a GIF whose frame delay is less than 20 ms.
const MAX_GIF_FRAME_RATE: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutputFormat {
    /// One file for each frame.
    Images(ImageFormat),
    AnimatedPng,
    Gif,
    Mp4,
    WebM,
}

impl OutputFormat {
    const MOVIE_EXTENSIONS: [(&str, Self); 4] =
        [("gif", Self::Gif), ("apng", Self::AnimatedPng), ("mp4", Self::Mp4), ("webm", Self::WebM)];

    pub fn from_path(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default();
        match Self::MOVIE_EXTENSIONS.iter().find(|(movie_extension, _)| extension.eq_ignore_ascii_case(movie_extension))
        {
            Some(&(_, format)) => Ok(format),
            None => detect_image_format(path).map(Self::Images).map_err(|error| {
                let movie_extensions = Self::MOVIE_EXTENSIONS.map(|(extension, _)| extension).join(", .");
                anyhow::anyhow!("{error}, or for a movie one of .{movie_extensions}")
            }),
        }
    }

    pub fn is_linear(self) -> bool {
        self == Self::Images(ImageFormat::OpenExr)
    }

    /// Adjusts the `settings` of a still image for a movie in this format.
    pub fn apply_movie_settings(self, settings: &mut Settings, transparent: bool) {
        settings.reduce_default_samples();
        // GIF has only 1-bit alpha, so the ground shadow would be solid black.
        settings.ground.enabled &= !(transparent && self == Self::Gif);
    }

    /// Returns the format that holds all frames in one file with the same extension.
    pub fn to_single_file_format(self) -> Result<Self> {
        match self {
            Self::Images(ImageFormat::Png) => Ok(Self::AnimatedPng),
            Self::Images(_) => anyhow::bail!("a movie must be a .gif, .png, .mp4 or .webm file, or numbered frames"),
            Self::AnimatedPng | Self::Gif | Self::Mp4 | Self::WebM => Ok(self),
        }
    }

    /// Fails if this format cannot be written at `frame_rate`. Call it before rendering any frame.
    pub fn check_support(self, frame_rate: u32) -> Result<()> {
        ensure!(
            self != Self::Gif || frame_rate <= MAX_GIF_FRAME_RATE,
            "a frame rate of {frame_rate} exceeds the GIF limit of {MAX_GIF_FRAME_RATE}"
        );
        if matches!(self, Self::Mp4 | Self::WebM) { ffmpeg::check_availability() } else { Ok(()) }
    }
}

/// Encodes a sequence of frames. A still image is a sequence of one.
#[derive(Clone, Copy)]
pub struct MovieEncoder {
    pub format: OutputFormat,
    pub size: UVec2,
    pub frame_count: u32,
    pub frame_rate: u32,
    pub transparent: bool,
}

impl MovieEncoder {
    /// Returns the encoded files in `staging`, in order. Fails if `images` ends early or `progress` is cancelled.
    /// `progress` receives the work that remains after the last frame.
    pub fn encode_frames(
        &self,
        mut images: impl Iterator<Item = Result<DynamicImage>>,
        staging: &StagingDirectory,
        progress: &ProgressReporter,
    ) -> Result<Vec<TempPath>> {
        let images = (0..self.frame_count).map(|_| images.next().context("the recording was stopped")?);
        if let OutputFormat::Images(format) = self.format {
            return images.map(|image| staging.stage_bytes(&encode_image(&image?, format)?)).collect();
        }
        let (file, frames) = (staging.create_file()?, images.map(|image| image.map(DynamicImage::into_rgba8)));
        match self.format {
            OutputFormat::AnimatedPng => self.encode_apng(frames, BufWriter::new(&file))?,
            OutputFormat::Gif => gif::encode_gif(self, frames, BufWriter::new(&file), staging, progress)?,
            OutputFormat::Mp4 | OutputFormat::WebM => {
                ffmpeg::encode_video(self, frames, file.path(), staging, progress)?
            }
            OutputFormat::Images(_) => unreachable!("image sequences are handled above"),
        }
        Ok(vec![file.into_temp_path()])
    }

    fn encode_apng(&self, frames: impl Iterator<Item = Result<RgbaImage>>, file: impl Write) -> Result<()> {
        const LOOP_FOREVER: u32 = 0;
        let mut encoder = png::Encoder::new(file, self.size.x, self.size.y);
        encoder.set_color(if self.transparent { png::ColorType::Rgba } else { png::ColorType::Rgb });
        encoder.add_text_chunk("Software".to_owned(), RENDER_TAG.to_owned())?;
        encoder.set_animated(self.frame_count, LOOP_FOREVER)?;
        encoder.set_frame_delay(1, self.frame_rate.try_into()?)?;
        let mut writer = encoder.write_header()?;
        for frame in frames {
            let bytes = if self.transparent { frame?.into_raw() } else { image::RgbImage::into_raw(frame?.convert()) };
            writer.write_image_data(&bytes)?;
        }
        Ok(writer.finish()?)
    }
}

#[cfg(test)]
mod tests;
