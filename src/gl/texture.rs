//! Textures with immutable storage.

use std::rc::Rc;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use glam::{UVec2, UVec3};
use glow::{CompressedPixelUnpackData, HasContext, PixelUnpackData};

use super::{
    calls,
    context::Gl,
    format::Format,
    sampler::{Sampler, SamplerState},
};

/// The last of the 80 texture units that OpenGL 4.5 guarantees. No shader reads it.
const EDIT_UNIT: u32 = 79;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureKind {
    D2,
    Multisampled { sample_count: u32 },
    Array { layer_count: u32 },
    D3 { depth: u32 },
    Cube,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureDescriptor {
    pub kind: TextureKind,
    pub format: Format,
    pub size: UVec2,
    pub level_count: u32,
}

impl TextureDescriptor {
    /// 2D, with one level.
    pub fn new(format: Format, size: UVec2) -> Self {
        Self { kind: TextureKind::D2, format, size, level_count: 1 }
    }

    /// With every level down to one texel.
    pub fn with_mipmaps(self) -> Self {
        Self { level_count: self.size.max_element().ilog2() + 1, ..self }
    }

    pub fn with_layers(self, layer_count: u32) -> Self {
        Self { kind: TextureKind::Array { layer_count }, ..self }
    }

    /// One sample leaves it as it is.
    pub fn with_samples(self, sample_count: u32) -> Self {
        if sample_count > 1 { Self { kind: TextureKind::Multisampled { sample_count }, ..self } } else { self }
    }

    pub fn sample_count(self) -> u32 {
        if let TextureKind::Multisampled { sample_count } = self.kind { sample_count } else { 1 }
    }

    fn target(self) -> u32 {
        match self.kind {
            TextureKind::D2 => glow::TEXTURE_2D,
            TextureKind::Multisampled { .. } => glow::TEXTURE_2D_MULTISAMPLE,
            TextureKind::Array { .. } => glow::TEXTURE_2D_ARRAY,
            TextureKind::D3 { .. } => glow::TEXTURE_3D,
            TextureKind::Cube => glow::TEXTURE_CUBE_MAP,
        }
    }
}

/// Cheap to clone. The last clone deletes it.
#[derive(Clone)]
pub struct Texture(Rc<TextureObject>);

struct TextureObject {
    gl: Gl,
    name: glow::Texture,
    descriptor: TextureDescriptor,
}

impl Texture {
    pub fn new(gl: &Gl, descriptor: TextureDescriptor) -> Result<Self> {
        let TextureDescriptor { kind, format, size, level_count } = descriptor;
        let limit = gl.capabilities().max_texture_size;
        ensure!(size.max_element() <= limit, "{}x{} exceeds this GPU's limit of {limit} pixels a side", size.x, size.y);
        let name = gl.register(calls!(gl, |api| api.create_texture()))?;
        let texture = Self(Rc::new(TextureObject { gl: gl.clone(), name, descriptor }));
        let sampler_state = match kind {
            TextureKind::Multisampled { .. } => None,
            // An integer texture with any other filter is incomplete, and reads as zero.
            _ if format == Format::RGBA32U => Some(SamplerState::NEAREST),
            _ => Some(if level_count == 1 { SamplerState::LINEAR } else { SamplerState::TRILINEAR }),
        };
        let (target, levels, [width, height]) =
            (texture.bind_for_editing(), level_count as i32, size.as_ivec2().into());
        calls!(gl, |api| {
            match kind {
                TextureKind::D2 | TextureKind::Cube => {
                    api.tex_storage_2d(target, levels, format.internal, width, height)
                }
                TextureKind::Multisampled { sample_count } => {
                    api.tex_storage_2d_multisample(target, sample_count as i32, format.internal, width, height, true)
                }
                TextureKind::Array { layer_count: depth } | TextureKind::D3 { depth } => {
                    api.tex_storage_3d(target, levels, format.internal, width, height, depth as i32)
                }
            }
            for (parameter, value) in sampler_state.into_iter().flat_map(|state| state.parameters(gl)) {
                api.tex_parameter_i32(target, parameter, value);
            }
        });
        Ok(texture)
    }

    pub fn descriptor(&self) -> TextureDescriptor {
        self.0.descriptor
    }

    pub fn size(&self) -> UVec2 {
        self.0.descriptor.size
    }

    pub fn level_size(&self, level: u32) -> UVec2 {
        (self.size() >> level).max(UVec2::ONE)
    }

    /// Its OpenGL name, which no other live texture has.
    pub fn name(&self) -> u32 {
        self.0.name.0.get()
    }

    pub(super) fn handle(&self) -> glow::Texture {
        self.0.name
    }

    /// Whether no clone of this handle exists.
    pub fn is_unique(&self) -> bool {
        Rc::strong_count(&self.0) == 1
    }

    /// Fills one level of consecutive layers or cube faces, from `first_layer`.
    pub fn upload<T: Pod>(&self, level: u32, first_layer: u32, texels: &[T]) {
        let size = self.level_size(level);
        let layers = bytemuck::cast_slice::<_, u8>(texels).chunks(self.0.descriptor.format.byte_count(size));
        for (layer, bytes) in (first_layer..).zip(layers) {
            self.upload_rect(level, UVec2::ZERO.extend(layer), size, bytes);
        }
    }

    /// Fills a rectangle of one level. `origin.z` is the layer or cube face.
    pub fn upload_rect<T: Pod>(&self, level: u32, origin: UVec3, size: UVec2, texels: &[T]) {
        let (TextureDescriptor { kind, format, .. }, bytes) = (self.0.descriptor, bytemuck::cast_slice(texels));
        assert_eq!(bytes.len(), format.byte_count(size));
        self.0.gl.count(|counters| counters.uploaded_bytes += bytes.len() as u64);
        let ([x, y, z], [width, height]) = (origin.as_ivec3().into(), size.as_ivec2().into());
        let (api, target, level) = (self.0.gl.glow(), self.bind_for_editing(), level as i32);
        let (Format { internal, channels, component_type, .. }, data) = (format, PixelUnpackData::Slice(bytes));
        // SAFETY: the slice is as long as the rectangle, and rows are set to have no padding.
        unsafe {
            match kind {
                TextureKind::Array { .. } if format.is_compressed() => {
                    let data = CompressedPixelUnpackData::Slice(bytes);
                    api.compressed_tex_sub_image_3d(target, level, x, y, z, width, height, 1, internal, data);
                }
                TextureKind::Array { .. } | TextureKind::D3 { .. } => {
                    api.tex_sub_image_3d(target, level, x, y, z, width, height, 1, channels, component_type, data);
                }
                _ => {
                    let is_cube = kind == TextureKind::Cube;
                    let target = if is_cube { glow::TEXTURE_CUBE_MAP_POSITIVE_X + origin.z } else { target };
                    api.tex_sub_image_2d(target, level, x, y, width, height, channels, component_type, data);
                }
            }
        }
    }

    /// Makes each component that a shader reads, in order, return the stored component of that index.
    pub fn set_swizzle(&self, component_indices: &[usize]) {
        let target = self.bind_for_editing();
        for (parameter, &index) in (glow::TEXTURE_SWIZZLE_R..).zip(component_indices) {
            let source = [glow::RED, glow::GREEN, glow::BLUE, glow::ALPHA][index];
            calls!(self.0.gl, |api| api.tex_parameter_i32(target, parameter, source as i32));
        }
    }

    /// Copies the base level, between 2D textures of one size and format.
    pub fn copy_from(&self, source: &Self) {
        let ([width, height], target) = (self.size().as_ivec2().into(), glow::TEXTURE_2D);
        calls!(self.0.gl, |api| {
            api.copy_image_sub_data(
                source.0.name,
                target,
                0,
                0,
                0,
                0,
                self.0.name,
                target,
                0,
                0,
                0,
                0,
                width,
                height,
                1,
            );
        });
    }

    /// Fills every level after `base_level`.
    pub fn generate_mipmaps(&self, base_level: u32) {
        let target = self.bind_for_editing();
        calls!(self.0.gl, |api| {
            api.tex_parameter_i32(target, glow::TEXTURE_BASE_LEVEL, base_level as i32);
            api.generate_mipmap(target);
            api.tex_parameter_i32(target, glow::TEXTURE_BASE_LEVEL, 0);
        });
    }

    pub fn bind(&self, unit: u32) {
        self.bind_to_unit(unit, None);
    }

    pub fn bind_with_sampler(&self, unit: u32, sampler: &Sampler) {
        self.bind_to_unit(unit, Some(sampler.0.name));
    }

    /// Binds one level for `imageLoad` and `imageStore`.
    pub fn bind_image(&self, unit: u32, level: u32) {
        let format = self.0.descriptor.format.internal;
        calls!(self.0.gl, |api| {
            api.bind_image_texture(unit, self.0.name, level as i32, false, 0, glow::READ_WRITE, format);
        });
    }

    /// Returns the target that it is bound to.
    pub(super) fn bind_for_editing(&self) -> u32 {
        self.bind_to_unit(EDIT_UNIT, None);
        self.0.descriptor.target()
    }

    fn bind_to_unit(&self, unit: u32, sampler: Option<glow::Sampler>) {
        calls!(self.0.gl, |api| {
            api.active_texture(glow::TEXTURE0 + unit);
            api.bind_texture(self.0.descriptor.target(), Some(self.0.name));
            api.bind_sampler(unit, sampler);
        });
    }
}

impl Drop for TextureObject {
    fn drop(&mut self) {
        for (_, framebuffer) in self.gl.framebuffers().borrow_mut().extract_if(|key, _| key.has_attachment(self.name)) {
            calls!(self.gl, |api| api.delete_framebuffer(framebuffer));
        }
        calls!(self.gl, |api| api.delete_texture(self.name));
    }
}
