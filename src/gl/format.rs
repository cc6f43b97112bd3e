//! Texture formats.

use glam::UVec2;

/// A storage format, with the layout of its texels in client memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub(super) internal: u32,
    pub(super) channels: u32,
    pub(super) component_type: u32,
    /// In texels: 4 for a block-compressed format, otherwise 1.
    block_size: u32,
    block_bytes: usize,
}

impl Format {
    pub const R8: Self = Self::new(glow::R8, glow::RED, glow::UNSIGNED_BYTE, 1);
    pub const RG8: Self = Self::new(glow::RG8, glow::RG, glow::UNSIGNED_BYTE, 2);
    pub const RGBA8: Self = Self::new(glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE, 4);
    pub const SRGBA8: Self = Self::new(glow::SRGB8_ALPHA8, glow::RGBA, glow::UNSIGNED_BYTE, 4);
    pub const RGB10: Self = Self::new(glow::RGB10_A2, glow::RGBA, glow::UNSIGNED_INT_2_10_10_10_REV, 4);
    pub const RGB9E5: Self = Self::new(glow::RGB9_E5, glow::RGB, glow::UNSIGNED_INT_5_9_9_9_REV, 4);
    pub const RG16F: Self = Self::new(glow::RG16F, glow::RG, glow::FLOAT, 8);
    pub const RG32F: Self = Self::new(glow::RG32F, glow::RG, glow::FLOAT, 8);
    pub const RGBA16F: Self = Self::new(glow::RGBA16F, glow::RGBA, glow::FLOAT, 16);
    pub const R32F: Self = Self::new(glow::R32F, glow::RED, glow::FLOAT, 4);
    pub const RGBA32F: Self = Self::new(glow::RGBA32F, glow::RGBA, glow::FLOAT, 16);
    pub const RGBA32U: Self = Self::new(glow::RGBA32UI, glow::RGBA_INTEGER, glow::UNSIGNED_INT, 16);
    pub const DEPTH: Self = Self::new(glow::DEPTH_COMPONENT32F, glow::DEPTH_COMPONENT, glow::FLOAT, 4);

    pub const BC1: Self = Self::compressed(glow::COMPRESSED_RGBA_S3TC_DXT1_EXT, 8);
    pub const BC1_SRGB: Self = Self::compressed(glow::COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT, 8);
    pub const BC2: Self = Self::compressed(glow::COMPRESSED_RGBA_S3TC_DXT3_EXT, 16);
    pub const BC2_SRGB: Self = Self::compressed(glow::COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT, 16);
    pub const BC3: Self = Self::compressed(glow::COMPRESSED_RGBA_S3TC_DXT5_EXT, 16);
    pub const BC3_SRGB: Self = Self::compressed(glow::COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT, 16);
    pub const BC4: Self = Self::compressed(glow::COMPRESSED_RED_RGTC1, 8);
    pub const BC5: Self = Self::compressed(glow::COMPRESSED_RG_RGTC2, 16);
    pub const BC7: Self = Self::compressed(glow::COMPRESSED_RGBA_BPTC_UNORM, 16);
    pub const BC7_SRGB: Self = Self::compressed(glow::COMPRESSED_SRGB_ALPHA_BPTC_UNORM, 16);

    const fn new(internal: u32, channels: u32, component_type: u32, texel_bytes: usize) -> Self {
        Self { internal, channels, component_type, block_size: 1, block_bytes: texel_bytes }
    }

    const fn compressed(internal: u32, block_bytes: usize) -> Self {
        Self { internal, channels: glow::NONE, component_type: glow::NONE, block_size: 4, block_bytes }
    }

    pub fn is_compressed(self) -> bool {
        self.block_size > 1
    }

    /// Of a 2D image in client memory.
    pub fn byte_count(self, size: UVec2) -> usize {
        size.map(|side| side.div_ceil(self.block_size)).as_usizevec2().element_product() * self.block_bytes
    }
}
