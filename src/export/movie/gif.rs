//! GIF with one global palette and ordered dithering, so that static regions do not flicker.
//!
//! The palette depends on every frame, so frames are spooled to disk for a second pass.

use std::io::{BufReader, BufWriter, Read, Seek, Write};

use anyhow::Result;
use flate2::{Compression, bufread::DeflateDecoder, write::DeflateEncoder};
use gif::{DisposalMethod, Encoder, Frame, Repeat};
use glam::UVec2;
use image::RgbaImage;

use super::{
    MovieEncoder,
    palette::{ColorHistogram, GifPalette, MIN_OPAQUE_ALPHA},
};
use crate::{export::StagingDirectory, util::task::ProgressReporter};

/// Follows the palette's colours.
const TRANSPARENT_INDEX: u8 = 255;

pub fn encode_gif(
    movie: &MovieEncoder,
    frames: impl Iterator<Item = Result<RgbaImage>>,
    file: impl Write,
    staging: &StagingDirectory,
    progress: &ProgressReporter,
) -> Result<()> {
    let (mut spool, mut histogram) = (staging.create_file()?, ColorHistogram::default());
    let mut compressor = DeflateEncoder::new(BufWriter::new(&spool), Compression::fast());
    for frame in frames {
        let frame = frame?;
        histogram.add_image(&frame);
        compressor.write_all(&frame)?;
    }
    compressor.finish()?.flush()?;
    spool.rewind()?;

    let mut palette = histogram.build_palette(TRANSPARENT_INDEX.into());
    let mut color_table = palette.to_rgb_table().concat();
    color_table.resize(3 * 256, 0);
    let (width, height) = (movie.size.x.try_into()?, movie.size.y.try_into()?);
    let mut encoder = Encoder::new(file, width, height, &color_table)?;
    encoder.set_repeat(Repeat::Infinite)?;
    let (mut decompressor, mut frame) =
        (DeflateDecoder::new(BufReader::new(&spool)), RgbaImage::new(movie.size.x, movie.size.y));
    let mut previous = vec![TRANSPARENT_INDEX; movie.size.element_product() as usize];
    // Delays are in centiseconds. Rounding the timestamps instead of the delays preserves the total duration.
    let compute_timestamp = |frame_index: u32| (100 * frame_index + movie.frame_rate / 2) / movie.frame_rate;
    for frame_index in 0..movie.frame_count {
        progress.report_progress("Encoding", frame_index as f32 / movie.frame_count as f32)?;
        decompressor.read_exact(&mut frame)?;
        let mut indices = dither_frame(&frame, &mut palette);
        if !movie.transparent {
            // Unchanged pixels become transparent over the previous frame, which compresses well.
            for (index, previous) in indices.iter_mut().zip(&mut previous) {
                if std::mem::replace(previous, *index) == *index {
                    *index = TRANSPARENT_INDEX;
                }
            }
        }
        encoder.write_frame(&Frame {
            delay: (compute_timestamp(frame_index + 1) - compute_timestamp(frame_index)).try_into()?,
            dispose: if movie.transparent { DisposalMethod::Background } else { DisposalMethod::Keep },
            ..Frame::from_indexed_pixels(width, height, indices, Some(TRANSPARENT_INDEX))
        })?;
    }
    Ok(encoder.into_inner()?.flush()?)
}

/// Returns the palette index of each pixel. Alpha is thresholded, not dithered.
fn dither_frame(frame: &RgbaImage, palette: &mut GifPalette) -> Vec<u8> {
    let to_palette_index = |(x, y, pixel): (u32, u32, &image::Rgba<u8>)| {
        let [color @ .., alpha] = pixel.0;
        if alpha >= MIN_OPAQUE_ALPHA {
            palette.find_dither_pair(color).select_index(compute_bayer_threshold(UVec2::new(x, y)))
        } else {
            TRANSPARENT_INDEX
        }
    };
    frame.enumerate_pixels().map(to_palette_index).collect()
}

/// Evaluates the 8x8 Bayer matrix, scaled to the range from 2 to 254.
fn compute_bayer_threshold(UVec2 { x, y }: UVec2) -> u8 {
    let rank = (0..3).fold(0, |rank, bit| rank << 2 | ((x ^ y) >> bit & 1) << 1 | y >> bit & 1);
    4 * rank as u8 + 2
}
