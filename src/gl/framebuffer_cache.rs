//! The framebuffer objects of a context, by their attachments.

use rustc_hash::FxHashMap;

pub const MAX_COLOR_ATTACHMENTS: usize = 4;

pub type FramebufferCache = FxHashMap<FramebufferKey, glow::Framebuffer>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FramebufferKey {
    pub colors: [Option<glow::Texture>; MAX_COLOR_ATTACHMENTS],
    pub depth: Option<glow::Texture>,
    pub level: u32,
    pub layer: u32,
}

impl FramebufferKey {
    pub fn has_attachment(&self, texture: glow::Texture) -> bool {
        self.depth == Some(texture) || self.colors.contains(&Some(texture))
    }
}
