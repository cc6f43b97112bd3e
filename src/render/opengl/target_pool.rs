//! Transient textures, reused from pass to pass and from frame to frame.

use anyhow::Result;
use glam::UVec2;

use crate::gl::{Gl, Texture, TextureDescriptor};

/// A texture that no pass has acquired for this many frames is deleted.
const MAX_IDLE_FRAMES: u64 = 60;

#[derive(Default)]
pub struct RenderTargetPool {
    /// Each with the frame in which it was last acquired.
    textures: Vec<(Texture, u64)>,
    frame_index: u64,
    frame_size: UVec2,
}

impl RenderTargetPool {
    /// The texture returns to the pool when its last clone is dropped.
    pub fn acquire(&mut self, gl: &Gl, descriptor: TextureDescriptor) -> Result<Texture> {
        let is_available = |(texture, _): &(Texture, u64)| texture.is_unique() && texture.descriptor() == descriptor;
        let index = self.textures.iter().position(is_available).unwrap_or(self.textures.len());
        if index == self.textures.len() {
            self.textures.push((Texture::new(gl, descriptor)?, 0));
        }
        self.textures[index].1 = self.frame_index;
        Ok(self.textures[index].0.clone())
    }

    /// Forgets the textures that are idle, or all of them if `size` differs from that of the last frame.
    pub fn begin_frame(&mut self, size: UVec2) {
        self.frame_index += 1;
        let is_resized = std::mem::replace(&mut self.frame_size, size) != size;
        self.textures.retain(|&(_, last_use)| !is_resized && self.frame_index - last_use <= MAX_IDLE_FRAMES);
    }
}
