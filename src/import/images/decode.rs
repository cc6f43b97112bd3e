//! Detects the format of an image file from its signature, and decodes it.

use std::{io::Cursor, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, ensure};
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use memchr::memmem;

use super::{
    avif,
    budget::ImageMemoryBudget,
    dds, extended_tiff, grayscale_exr,
    high_precision::{self, HeightMap16, MAX_EMISSIVE_SCALE, encode_as_srgb},
    ktx,
};
use crate::{
    import::{Warning, WarningKind, file_type::reject_placeholder_file, limits},
    scene::{Image, PixelData},
};

/// The minimum `GL_MAX_TEXTURE_SIZE` that OpenGL 4.5 guarantees.
const MAX_TEXTURE_SIZE: u32 = 16_384;

#[derive(Clone)]
pub struct DecodedImage {
    pub image: Arc<Image>,
    /// For a floating-point image, which is linear: its sRGB-encoded version for colour slots.
    pub srgb_image: Option<Arc<Image>>,
    /// Each text completes the sentence "The texture NAME …".
    pub warnings: Vec<Warning>,
    /// For a floating-point image with values above 1.
    pub emissive_image: Option<NormalizedEmissiveImage>,
    /// For a greyscale image with more than 8 bits per channel.
    pub height_map: Option<Arc<HeightMap16>>,
}

#[derive(Clone)]
pub struct NormalizedEmissiveImage {
    /// The sRGB encoding of the linear values divided by `scale`.
    pub image: Arc<Image>,
    pub scale: f32,
    /// Whether any value exceeds `scale`.
    pub is_clipped: bool,
}

impl DecodedImage {
    pub fn from_image(image: Arc<Image>) -> Self {
        Self { image, srgb_image: None, warnings: Vec::new(), emissive_image: None, height_map: None }
    }

    /// Whether [`Self::from_image`] reproduces it.
    pub fn has_only_image(&self) -> bool {
        self.srgb_image.is_none() && self.warnings.is_empty() && self.height_map.is_none()
    }
}

pub fn decode_image(
    name: String,
    path: Option<PathBuf>,
    bytes: &[u8],
    budget: &ImageMemoryBudget,
) -> Result<DecodedImage> {
    reject_placeholder_file(bytes)?;
    let mut warnings = Vec::new();
    let (mut image, compressed) = match bytes {
        [b'D', b'D', b'S', b' ', ..] => dds::decode_dds(bytes, budget)?,
        [0xab, b'K', b'T', b'X', b' ', b'2', ..] => ktx::decode_ktx2(bytes, budget)?,
        [0x76, 0x2f, 0x31, 0x01, ..] if grayscale_exr::is_single_channel_exr(bytes) => {
            (grayscale_exr::decode_single_channel_exr(bytes, budget)?, None)
        }
        [b'I', b'I', ..] | [b'M', b'M', ..] if extended_tiff::requires_tiff_decoder(bytes) => {
            (extended_tiff::decode_tiff(bytes, budget)?, None)
        }
        _ if avif::is_avif(bytes) => (avif::decode_avif(bytes, budget)?, None),
        _ => (decode_with_image_crate(bytes, budget)?, None),
    };
    // The decoder silently pads a JPEG whose last scan has no end-of-image marker.
    if bytes.starts_with(b"\xff\xd8") && memmem::rfind(bytes, b"\xff\xd9") < memmem::rfind(bytes, b"\xff\xda") {
        warnings.push(Warning::new_problem(WarningKind::TruncatedData, "is truncated, so part of it is blank"));
    }
    let (width, height) = (image.width(), image.height());
    let divisor = width.max(height).div_ceil(MAX_TEXTURE_SIZE);
    let (new_width, new_height) = (width.div_ceil(divisor), height.div_ceil(divisor));
    if divisor > 1 {
        warnings.push(Warning::new_note(
            WarningKind::UnsupportedFeature,
            format!("was reduced from {width} × {height} to {new_width} × {new_height} to fit the GPU"),
        ));
    }
    let build_image = |full_size: DynamicImage, compressed| {
        let pixels =
            into_pixels(if divisor > 1 { full_size.thumbnail_exact(new_width, new_height) } else { full_size });
        Arc::new(Image {
            name: name.clone(),
            path: path.clone(),
            width: new_width,
            height: new_height,
            pixels,
            compressed,
        })
    };
    let height_map = (divisor == 1).then(|| high_precision::extract_height_map(&image)).flatten().map(Arc::new);
    let (mut srgb_image, mut emissive_image) = (None, None);
    if matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F) {
        let linear = image.into_rgba32f();
        srgb_image = Some(build_image(encode_as_srgb(&linear, 1.0).into(), None));
        let max_intensity = high_precision::find_max_intensity(&linear);
        emissive_image = (max_intensity > 1.0).then(|| {
            let scale = max_intensity.min(MAX_EMISSIVE_SCALE);
            let image = build_image(encode_as_srgb(&linear, scale).into(), None);
            NormalizedEmissiveImage { image, scale, is_clipped: max_intensity > scale }
        });
        image = linear.into();
    }
    Ok(DecodedImage {
        image: build_image(image, compressed.filter(|_| divisor == 1)),
        srgb_image,
        warnings,
        emissive_image,
        height_map,
    })
}

fn decode_with_image_crate(bytes: &[u8], budget: &ImageMemoryBudget) -> Result<DynamicImage> {
    // TGA has no signature, and some TGA headers match the ICO signature.
    let detected_format = image::guess_format(bytes).ok().filter(|&format| format != ImageFormat::Ico);
    let format = detected_format.unwrap_or(ImageFormat::Tga);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut decoder_limits = image::Limits::no_limits();
    decoder_limits.max_alloc = Some(limits::DECOMPRESSED_BYTES.max_count);
    reader.limits(decoder_limits);
    let decoder = match detected_format {
        Some(_) => reader.into_decoder()?,
        None => reader.into_decoder().ok().context("unknown image format")?,
    };
    let (width, height) = decoder.dimensions();
    // These formats cannot exceed 1024 pixels per byte, and their decoders would pad a file with invalid dimensions.
    let has_bounded_ratio = matches!(format, ImageFormat::Jpeg | ImageFormat::Tga | ImageFormat::Bmp);
    let is_too_short = u64::from(width) * u64::from(height) > 1024 * bytes.len() as u64;
    ensure!(
        !(has_bounded_ratio && is_too_short),
        "the file is too small for its declared size of {width} × {height} pixels"
    );
    budget.reserve_image(width, height)?;
    limits::DECOMPRESSED_BYTES.check_count(decoder.total_bytes())?;
    Ok(DynamicImage::from_decoder(decoder)?)
}

fn into_pixels(image: DynamicImage) -> PixelData {
    match image.color().channel_count() {
        1 => PixelData::Grey(image.into_luma8().into_raw()),
        3 => PixelData::Rgb(image.into_rgb8().into_raw()),
        _ => PixelData::Rgba(image.into_rgba8().into_raw()),
    }
}
