//! Sampler state, and sampler objects that override a texture's own.

use std::rc::Rc;

use anyhow::Result;
use glow::HasContext;

use super::{calls, context::Gl};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressMode {
    Repeat = glow::REPEAT as isize,
    Mirror = glow::MIRRORED_REPEAT as isize,
    Clamp = glow::CLAMP_TO_EDGE as isize,
    /// Zero outside the texture.
    Border = glow::CLAMP_TO_BORDER as isize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    Nearest = glow::NEAREST as isize,
    Linear = glow::LINEAR as isize,
    NearestMipmapNearest = glow::NEAREST_MIPMAP_NEAREST as isize,
    NearestMipmapLinear = glow::NEAREST_MIPMAP_LINEAR as isize,
    LinearMipmapNearest = glow::LINEAR_MIPMAP_NEAREST as isize,
    LinearMipmapLinear = glow::LINEAR_MIPMAP_LINEAR as isize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerState {
    /// [`Filter::Nearest`] or [`Filter::Linear`].
    pub mag_filter: Filter,
    pub min_filter: Filter,
    pub address_modes: [AddressMode; 2],
    pub max_anisotropy: u32,
    /// For shadow samplers: returns the fraction of texels that the reference depth is at least as near as.
    pub compares_depth: bool,
}

impl SamplerState {
    pub const LINEAR: Self = Self {
        mag_filter: Filter::Linear,
        min_filter: Filter::Linear,
        address_modes: [AddressMode::Clamp; 2],
        max_anisotropy: 1,
        compares_depth: false,
    };
    pub const TRILINEAR: Self = Self { min_filter: Filter::LinearMipmapLinear, ..Self::LINEAR };
    pub const NEAREST: Self = Self { mag_filter: Filter::Nearest, min_filter: Filter::Nearest, ..Self::LINEAR };

    pub(super) fn parameters(self, gl: &Gl) -> impl Iterator<Item = (u32, i32)> {
        let core = [
            (glow::TEXTURE_MAG_FILTER, self.mag_filter as u32),
            (glow::TEXTURE_MIN_FILTER, self.min_filter as u32),
            (glow::TEXTURE_WRAP_S, self.address_modes[0] as u32),
            (glow::TEXTURE_WRAP_T, self.address_modes[1] as u32),
            (glow::TEXTURE_WRAP_R, glow::CLAMP_TO_EDGE),
            (glow::TEXTURE_COMPARE_MODE, if self.compares_depth { glow::COMPARE_REF_TO_TEXTURE } else { glow::NONE }),
            (glow::TEXTURE_COMPARE_FUNC, glow::GEQUAL),
        ];
        let anisotropy =
            gl.capabilities().has_anisotropic_filtering.then_some((glow::TEXTURE_MAX_ANISOTROPY, self.max_anisotropy));
        core.into_iter().chain(anisotropy).map(|(parameter, value)| (parameter, value as i32))
    }
}

/// Cheap to clone. The last clone deletes it.
#[derive(Clone)]
pub struct Sampler(pub(super) Rc<SamplerObject>);

pub(super) struct SamplerObject {
    gl: Gl,
    pub name: glow::Sampler,
}

impl Sampler {
    pub fn new(gl: &Gl, state: SamplerState) -> Result<Self> {
        let name = gl.register(calls!(gl, |api| api.create_sampler()))?;
        for (parameter, value) in state.parameters(gl) {
            calls!(gl, |api| api.sampler_parameter_i32(name, parameter, value));
        }
        Ok(Self(Rc::new(SamplerObject { gl: gl.clone(), name })))
    }
}

impl Drop for SamplerObject {
    fn drop(&mut self) {
        calls!(self.gl, |api| api.delete_sampler(self.name));
    }
}
