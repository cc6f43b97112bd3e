//! Asynchronous texture readback, through a pixel buffer and a fence.

use std::time::Duration;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use glow::{HasContext, PixelPackData};

use super::{
    buffer::Buffer,
    calls,
    context::Gl,
    query::Fence,
    texture::{Texture, TextureKind},
};

/// Holds one transfer at a time, and reuses its buffer.
pub struct Readback {
    gl: Gl,
    buffer: Buffer,
    byte_count: usize,
    fence: Option<Fence>,
}

impl Readback {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self { gl: gl.clone(), buffer: Buffer::create(gl, None)?, byte_count: 0, fence: None })
    }

    /// Starts copying the base level of a 2D texture, bottom row first. Half floats arrive as `f32`.
    pub fn start(&mut self, texture: &Texture) -> Result<()> {
        let descriptor = texture.descriptor();
        assert_eq!(descriptor.kind, TextureKind::D2);
        let byte_count = descriptor.format.byte_count(descriptor.size);
        let has_new_size = std::mem::replace(&mut self.byte_count, byte_count) != byte_count;
        texture.bind_for_editing();
        self.buffer.bind(glow::PIXEL_PACK_BUFFER);
        calls!(self.gl, |api| {
            if has_new_size {
                api.buffer_data_size(glow::PIXEL_PACK_BUFFER, byte_count.try_into()?, glow::STREAM_READ);
            }
            let (channels, component_type) = (descriptor.format.channels, descriptor.format.component_type);
            api.get_tex_image(glow::TEXTURE_2D, 0, channels, component_type, PixelPackData::BufferOffset(0));
            api.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
        });
        self.fence = Some(Fence::new(&self.gl)?);
        Ok(())
    }

    /// `None` if no transfer is pending, or it has not finished within `timeout`.
    pub fn poll<T: Pod>(&mut self, timeout: Duration) -> Result<Option<Vec<T>>> {
        if self.fence.take_if(|fence| fence.wait(timeout)).is_none() {
            return Ok(None);
        }
        let api = self.gl.glow();
        self.buffer.bind(glow::COPY_READ_BUFFER);
        // SAFETY: the mapping is `byte_count` long, and is read only before it is unmapped.
        unsafe {
            let mapping = api.map_buffer_range(glow::COPY_READ_BUFFER, 0, self.byte_count as i32, glow::MAP_READ_BIT);
            ensure!(!mapping.is_null(), "cannot map a readback buffer of {} bytes", self.byte_count);
            let texels = bytemuck::pod_collect_to_vec(std::slice::from_raw_parts(mapping, self.byte_count));
            api.unmap_buffer(glow::COPY_READ_BUFFER);
            Ok(Some(texels))
        }
    }
}
