//! Encodes a still image in the format of its file extension.

use std::{io::Cursor, path::Path};

use anyhow::{Context, Result};
use image::{
    DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba32FImage, RgbaImage,
    codecs::{jpeg::JpegEncoder, png::PngEncoder, webp::WebPEncoder},
};

use crate::util::file_system::{RENDER_TAG, write_atomically};

pub const IMAGE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "webp", "exr"];

const JPEG_QUALITY: u8 = 95;

pub fn detect_image_format(path: &Path) -> Result<ImageFormat> {
    let extension = path.extension().unwrap_or_default();
    (IMAGE_EXTENSIONS.iter().find(|supported| extension.eq_ignore_ascii_case(supported)))
        .and_then(ImageFormat::from_extension)
        .with_context(|| format!("expected one of the extensions .{}", IMAGE_EXTENSIONS.join(", .")))
}

/// Returns whether the format of `path` stores linear radiance instead of display-encoded colour.
pub fn is_linear_image_path(path: &Path) -> bool {
    matches!(detect_image_format(path), Ok(ImageFormat::OpenExr))
}

/// `image` must be RGBA32F if [`is_linear_image_path`], and otherwise RGBA8 with straight alpha.
pub fn save_image(image: &DynamicImage, path: &Path) -> Result<()> {
    let save = || -> Result<()> { Ok(write_atomically(path, &encode_image(image, detect_image_format(path)?)?)?) };
    save().with_context(|| format!("cannot write {}", path.display()))
}

/// Sets the file's software tag to [`RENDER_TAG`].
pub(super) fn encode_image(image: &DynamicImage, format: ImageFormat) -> Result<Vec<u8>> {
    let mut encoded = Cursor::new(Vec::new());
    match (format, image) {
        (ImageFormat::OpenExr, DynamicImage::ImageRgba32F(image)) => write_exr(image, &mut encoded)?,
        (ImageFormat::Jpeg, DynamicImage::ImageRgba8(image)) => {
            let encoder = JpegEncoder::new_with_quality(&mut encoded, JPEG_QUALITY);
            write_with_exif(&composite_over_white(image).into(), encoder)?;
        }
        (ImageFormat::WebP, _) => write_with_exif(image, WebPEncoder::new_lossless(&mut encoded))?,
        (ImageFormat::Png, _) => write_with_exif(image, PngEncoder::new(&mut encoded))?,
        _ => image.write_to(&mut encoded, format)?,
    }
    Ok(encoded.into_inner())
}

fn write_with_exif(image: &DynamicImage, mut encoder: impl ImageEncoder) -> Result<()> {
    encoder.set_exif_metadata(create_exif())?;
    Ok(image.write_with_encoder(encoder)?)
}

/// Returns a little-endian TIFF header, and a directory whose only entry is `Software`.
fn create_exif() -> Vec<u8> {
    const SOFTWARE_TAG: u16 = 305;
    const ASCII_TYPE: u16 = 2;
    let (directory_offset, text_offset, next_directory_offset) = (8, 26, 0);
    let mut exif = b"II*\0".to_vec();
    exif.extend(u32::to_le_bytes(directory_offset));
    exif.extend([1, SOFTWARE_TAG, ASCII_TYPE].map(u16::to_le_bytes).as_flattened());
    exif.extend([RENDER_TAG.len() as u32 + 1, text_offset, next_directory_offset].map(u32::to_le_bytes).as_flattened());
    exif.extend(RENDER_TAG.bytes().chain([0]));
    exif
}

fn write_exr(image: &Rgba32FImage, output: &mut Cursor<Vec<u8>>) -> Result<()> {
    use exr::prelude::{Image, SpecificChannels, Vec2, WritableImage};

    let channels = SpecificChannels::rgba(|Vec2(x, y)| <(f32, f32, f32, f32)>::from(image[(x as u32, y as u32)].0));
    let mut exr_image = Image::from_channels((image.width() as usize, image.height() as usize), channels);
    exr_image.layer_data.attributes.software_name = Some(RENDER_TAG.into());
    Ok(exr_image.write().to_buffered(output)?)
}

/// For formats without an alpha channel.
pub(super) fn composite_over_white(image: &RgbaImage) -> RgbImage {
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [color @ .., alpha] = image[(x, y)].0.map(u32::from);
        Rgb(color.map(|channel| (255 - (255 - channel) * alpha / 255) as u8))
    })
}
