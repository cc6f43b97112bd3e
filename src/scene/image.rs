//! Decoded images, and the texture maps that reference them.

use std::{fmt, path::PathBuf, sync::Arc};

use glam::Affine2;
use serde::{Deserialize, Serialize};

use super::Id;

pub type ImageId = Id<Arc<Image>>;

/// An image has no color space of its own: the texture slot that uses it determines that.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub name: String,
    /// `None` for an image that is embedded, zipped or generated.
    pub path: Option<PathBuf>,
    pub width: u32,
    pub height: u32,
    pub pixels: PixelData,
    /// The same texels as `pixels`, in a form that a GPU samples directly.
    pub compressed: Option<CompressedImage>,
}

/// Eight bits per channel, with straight alpha, top row first. It keeps the channel count of the source file,
/// but every format is read as RGBA.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum PixelData {
    Grey(Vec<u8>),
    Rgb(Vec<u8>),
    Rgba(Vec<u8>),
}

impl PixelData {
    pub fn pixel_count(&self) -> usize {
        match self {
            Self::Grey(bytes) => bytes.len(),
            Self::Rgb(bytes) => bytes.len() / 3,
            Self::Rgba(bytes) => bytes.len() / 4,
        }
    }

    #[inline(always)]
    pub fn read_pixel(&self, index: usize) -> [u8; 4] {
        match self {
            Self::Grey(bytes) => [bytes[index], bytes[index], bytes[index], u8::MAX],
            Self::Rgb(bytes) => {
                let [red, green, blue] = bytes.as_chunks().0[index];
                [red, green, blue, u8::MAX]
            }
            Self::Rgba(bytes) => bytes.as_chunks().0[index],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = [u8; 4]> {
        (0..self.pixel_count()).map(|index| self.read_pixel(index))
    }

    pub fn byte_count(&self) -> usize {
        let (Self::Grey(bytes) | Self::Rgb(bytes) | Self::Rgba(bytes)) = self;
        bytes.len()
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CompressedImage {
    pub format: BlockFormat,
    /// Mip levels from the image's full size down: at least one, and not always down to 1 × 1. Level `n` has exactly
    /// the blocks that cover `max(1, width >> n)` × `max(1, height >> n)` texels, top row first.
    pub levels: Vec<Vec<u8>>,
}

/// A block compression format of 4 × 4 texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BlockFormat {
    /// With one bit of alpha.
    Bc1,
    Bc2,
    Bc3,
    /// Red only, which [`Image::pixels`] repeats in green and blue.
    Bc4,
    /// The X and Y of a unit normal. [`Image::pixels`] has the reconstructed Z in blue, and is always unsigned.
    Bc5 {
        is_signed: bool,
    },
    Bc7,
}

impl BlockFormat {
    pub fn bytes_per_block(self) -> usize {
        if matches!(self, Self::Bc1 | Self::Bc4) { 8 } else { 16 }
    }
}

impl CompressedImage {
    pub fn byte_count(&self) -> usize {
        self.levels.iter().map(Vec::len).sum()
    }
}

impl Image {
    /// An uncompressed image that has no file.
    pub fn new(name: impl Into<String>, width: u32, height: u32, pixels: PixelData) -> Self {
        Self { name: name.into(), path: None, width, height, pixels, compressed: None }
    }

    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        self.pixels.read_pixel(y as usize * self.width as usize + x as usize)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Image({:?}, {}x{})", self.name, self.width, self.height)
    }
}

/// An image that has no [`Image::path`], with the bytes that it was decoded from.
#[derive(Debug)]
pub struct ImageFile {
    pub image: Arc<Image>,
    pub bytes: Vec<u8>,
}

/// An image assigned to one slot of a material. The sampled value multiplies the slot's factor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextureMap {
    pub image: ImageId,
    /// The channel that a scalar slot reads.
    pub channel: ColorChannel,
    /// The values of black and white in a scalar slot. `[1.0, 0.0]` converts glossiness to roughness.
    pub range: [f32; 2],
    /// For a normal map in the DirectX convention, where green points down.
    pub flip_green: bool,
    pub uv_set: usize,
    pub uv_transform: Affine2,
    pub sampler: TextureSampler,
    /// The heuristic that selected this image, if the model does not reference it.
    pub match_reason: Option<String>,
    /// The name that the model references, if the image was found by an inexact match.
    pub requested_name: Option<String>,
}

impl TextureMap {
    pub fn new(image: ImageId, channel: ColorChannel) -> Self {
        Self {
            image,
            channel,
            range: [0.0, 1.0],
            flip_green: false,
            uv_set: 0,
            uv_transform: Affine2::IDENTITY,
            sampler: TextureSampler::default(),
            match_reason: None,
            requested_name: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ColorChannel {
    #[default]
    Red,
    Green,
    Blue,
    Alpha,
}

impl ColorChannel {
    pub const ALL: [Self; 4] = [Self::Red, Self::Green, Self::Blue, Self::Alpha];

    pub fn name(self) -> &'static str {
        ["Red", "Green", "Blue", "Alpha"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TextureSampler {
    pub wrap: [WrapMode; 2],
    /// Selects nearest-neighbor magnification, as for pixel art.
    pub nearest: bool,
    pub min_filter: MinFilter,
}

/// As in OpenGL: the filter within a mip level, then the one between levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MinFilter {
    Nearest,
    Linear,
    NearestMipmapNearest,
    LinearMipmapNearest,
    NearestMipmapLinear,
    #[default]
    LinearMipmapLinear,
}

impl MinFilter {
    pub const ALL: [Self; 6] = [
        Self::Nearest,
        Self::Linear,
        Self::NearestMipmapNearest,
        Self::LinearMipmapNearest,
        Self::NearestMipmapLinear,
        Self::LinearMipmapLinear,
    ];

    /// The value of OpenGL's constant, which glTF also uses.
    pub fn gl_code(self) -> u32 {
        [9728, 9729, 9984, 9985, 9986, 9987][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WrapMode {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}
