//! Render targets. A framebuffer object is created for each combination of attachments, and lives as long as they do.

use anyhow::Result;
use glam::UVec2;
use glow::HasContext;

use super::{
    calls,
    context::Gl,
    framebuffer_cache::{FramebufferKey, MAX_COLOR_ATTACHMENTS},
    pipeline::Pipeline,
    texture::{Texture, TextureKind},
};

/// The textures that a pass draws to. There is at least one, and all have one size and sample count.
#[derive(Clone, Copy, Default)]
pub struct Attachments<'a> {
    pub colors: &'a [&'a Texture],
    pub depth: Option<&'a Texture>,
    pub level: u32,
    /// Of array textures.
    pub layer: u32,
}

/// A framebuffer that has been bound. Its methods apply until another is.
pub struct BoundFramebuffer<'a> {
    gl: &'a Gl,
    name: glow::Framebuffer,
    size: UVec2,
    color_count: u32,
}

impl Gl {
    /// Binds the base level of `colors` and `depth` for drawing.
    pub fn bind_framebuffer(&self, colors: &[&Texture], depth: Option<&Texture>) -> Result<BoundFramebuffer<'_>> {
        self.bind_attachments(Attachments { colors, depth, ..Attachments::default() })
    }

    /// Also sets the viewport, and disables the scissor test.
    pub fn bind_attachments(&self, attachments: Attachments) -> Result<BoundFramebuffer<'_>> {
        let Attachments { colors, depth, level, layer } = attachments;
        assert!(colors.len() <= MAX_COLOR_ATTACHMENTS);
        let key = FramebufferKey {
            colors: std::array::from_fn(|index| colors.get(index).map(|texture| texture.handle())),
            depth: depth.map(Texture::handle),
            level,
            layer,
        };
        let cached = self.framebuffers().borrow().get(&key).copied();
        let name = cached.map_or_else(|| self.create_framebuffer(key, attachments), Ok)?;
        let size = depth.unwrap_or_else(|| colors[0]).level_size(level);
        self.bind_viewport(Some(name), size);
        Ok(BoundFramebuffer { gl: self, name, size, color_count: colors.len() as u32 })
    }

    /// Binds the window's framebuffer, and clears it.
    pub fn clear_window(&self, size: UVec2, color: [f32; 4]) {
        self.set_pipeline(&Pipeline::OVERWRITE);
        self.bind_viewport(None, size);
        calls!(self, |api| {
            api.clear_buffer_f32_slice(glow::COLOR, 0, &color);
            // The UI renderer binds its textures to this unit, and expects their own sampler state.
            api.active_texture(glow::TEXTURE0);
            api.bind_sampler(0, None);
        });
    }

    fn bind_viewport(&self, framebuffer: Option<glow::Framebuffer>, size: UVec2) {
        calls!(self, |api| {
            api.bind_framebuffer(glow::FRAMEBUFFER, framebuffer);
            api.disable(glow::SCISSOR_TEST);
            api.viewport(0, 0, size.x as i32, size.y as i32);
        });
    }

    fn create_framebuffer(&self, key: FramebufferKey, attachments: Attachments) -> Result<glow::Framebuffer> {
        let name = self.register(calls!(self, |api| api.create_framebuffer()))?;
        let color_points: Vec<_> = (glow::COLOR_ATTACHMENT0..).take(attachments.colors.len()).collect();
        let colors = color_points.iter().copied().zip(attachments.colors.iter().copied());
        let (level, layer) = (key.level as i32, key.layer as i32);
        calls!(self, |api| {
            api.bind_framebuffer(glow::FRAMEBUFFER, Some(name));
            for (point, texture) in colors.chain(attachments.depth.map(|depth| (glow::DEPTH_ATTACHMENT, depth))) {
                if let TextureKind::Array { .. } = texture.descriptor().kind {
                    api.framebuffer_texture_layer(glow::FRAMEBUFFER, point, Some(texture.handle()), level, layer);
                } else {
                    api.framebuffer_texture(glow::FRAMEBUFFER, point, Some(texture.handle()), level);
                }
            }
            api.draw_buffers(&color_points);
        });
        self.framebuffers().borrow_mut().insert(key, name);
        Ok(name)
    }
}

impl BoundFramebuffer<'_> {
    /// Restricts draws and clears to the pixels from `min` up to `max`.
    pub fn scissor(self, [min, max]: [UVec2; 2]) -> Self {
        let (origin, size) = (min.as_ivec2(), max.saturating_sub(min).as_ivec2());
        calls!(self.gl, |api| {
            api.enable(glow::SCISSOR_TEST);
            api.scissor(origin.x, origin.y, size.x, size.y);
        });
        self
    }

    pub fn clear_colors(self, color: [f32; 4]) -> Self {
        for index in 0..self.color_count {
            calls!(self.gl, |api| api.clear_buffer_f32_slice(glow::COLOR, index, &color));
        }
        self
    }

    /// Zeroes the first colour attachment, which has an integer format.
    pub fn clear_integers(self) -> Self {
        calls!(self.gl, |api| api.clear_buffer_u32_slice(glow::COLOR, 0, &[0; 4]));
        self
    }

    /// Depth is reversed: 0 is the far plane.
    pub fn clear_depth(self, depth: f32) -> Self {
        calls!(self.gl, |api| {
            api.depth_mask(true);
            api.clear_buffer_f32_slice(glow::DEPTH, 0, &[depth]);
        });
        self
    }

    /// Copies the colour of `source`, scaled to this size and filtered in linear light; or its depth, if it has no colour.
    pub fn blit_from(self, source: &Self) -> Self {
        let (from, to) = (source.size.as_ivec2(), self.size.as_ivec2());
        let (mask, filter) = match source.color_count {
            0 => (glow::DEPTH_BUFFER_BIT, glow::NEAREST),
            _ => (glow::COLOR_BUFFER_BIT, if from == to { glow::NEAREST } else { glow::LINEAR }),
        };
        calls!(self.gl, |api| {
            api.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(source.name));
            api.enable(glow::FRAMEBUFFER_SRGB);
            api.blit_framebuffer(0, 0, from.x, from.y, 0, 0, to.x, to.y, mask, filter);
            api.disable(glow::FRAMEBUFFER_SRGB);
        });
        self
    }

    /// A rectangle of the depth attachment, bottom row first. Blocks until it has been drawn.
    pub fn read_depths(&self, origin: UVec2, size: UVec2) -> Vec<f32> {
        let mut depths = vec![0.0; size.as_usizevec2().element_product()];
        let ([x, y], [width, height]) = (origin.as_ivec2().into(), size.as_ivec2().into());
        let data = glow::PixelPackData::Slice(bytemuck::cast_slice_mut(&mut depths));
        self.gl.count(|counters| counters.waits += 1);
        // SAFETY: the slice has a float for each pixel, and rows are set to have no padding.
        unsafe { self.gl.glow().read_pixels(x, y, width, height, glow::DEPTH_COMPONENT, glow::FLOAT, data) };
        depths
    }
}
