//! The layout of an image on the GPU: only the channels that its material reads.

use glam::{U8Vec3, Vec3};

use crate::{
    gl::Format,
    scene::{BlockFormat, ColorChannel, TextureContent, TextureMap, TextureSlot},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Packing {
    Srgb,
    Linear,
    OneChannel(ColorChannel),
    TwoChannels(ColorChannel, ColorChannel),
    /// X and Y of a unit vector, from which the shader reconstructs Z.
    Normal,
}

impl Packing {
    pub fn for_map(slot: TextureSlot, map: &TextureMap) -> Self {
        match slot.content() {
            TextureContent::Color => Self::Srgb,
            TextureContent::Direction if slot == TextureSlot::Anisotropy => Self::Linear,
            TextureContent::Direction => Self::Normal,
            TextureContent::Scalar(_) => Self::OneChannel(map.channel),
        }
    }

    /// A packing that serves for both, if there is one.
    pub fn merge(self, other: Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self),
            // Alpha is linear in either colour space.
            (Self::Srgb, Self::OneChannel(ColorChannel::Alpha)) => Some(self),
            (Self::Srgb, _) | (_, Self::Srgb) => None,
            (Self::OneChannel(first), Self::OneChannel(second)) => Some(Self::TwoChannels(first, second)),
            (Self::TwoChannels(first, second), Self::OneChannel(third)) if third == first || third == second => {
                Some(self)
            }
            _ => Some(Self::Linear),
        }
    }

    /// The component of a texel that holds `channel` of the image.
    pub fn find_component_index(self, channel: ColorChannel) -> usize {
        match self {
            Self::OneChannel(_) => 0,
            Self::TwoChannels(first, _) => usize::from(channel != first),
            _ => channel as usize,
        }
    }

    pub fn format(self) -> Format {
        match self {
            Self::Srgb => Format::SRGBA8,
            Self::Linear => Format::RGBA8,
            Self::OneChannel(_) => Format::R8,
            Self::TwoChannels(..) | Self::Normal => Format::RG8,
        }
    }

    /// The format and the swizzle with which `blocks` read as this packing, if there are any.
    pub fn find_compressed_format(self, blocks: BlockFormat, has_s3tc: bool) -> Option<(Format, Vec<usize>)> {
        let select = |linear, srgb| if self == Self::Srgb { srgb } else { linear };
        let format = match (blocks, self) {
            (BlockFormat::Bc1, _) if has_s3tc => select(Format::BC1, Format::BC1_SRGB),
            (BlockFormat::Bc2, _) if has_s3tc => select(Format::BC2, Format::BC2_SRGB),
            (BlockFormat::Bc3, _) if has_s3tc => select(Format::BC3, Format::BC3_SRGB),
            (BlockFormat::Bc7, _) => select(Format::BC7, Format::BC7_SRGB),
            (BlockFormat::Bc5 { is_signed: false }, Self::Normal) => Format::BC5,
            (BlockFormat::Bc4, Self::OneChannel(channel)) if channel != ColorChannel::Alpha => {
                return Some((Format::BC4, Vec::new()));
            }
            _ => return None,
        };
        let swizzle = match self {
            Self::OneChannel(channel) => vec![channel as usize],
            Self::TwoChannels(first, second) => vec![first as usize, second as usize],
            _ => Vec::new(),
        };
        Some((format, swizzle))
    }
}

pub fn pack_normal([red, green, blue, _]: [u8; 4]) -> [u8; 2] {
    // A normal never points into the surface.
    let normal = (U8Vec3::new(red, green, blue).as_vec3() - 127.5).max(Vec3::new(f32::MIN, f32::MIN, 0.1));
    (normal.truncate() * (127.5 / normal.length()) + 128.0).as_u8vec2().to_array()
}
