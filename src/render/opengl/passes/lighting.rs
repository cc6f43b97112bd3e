//! All the direct light of a frame: IBL, punctual lights and their shadow maps.

use std::{rc::Rc, sync::Arc};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, UVec4, Vec2, Vec4};

use super::{
    depth_maps::DepthMapCache,
    ibl::{EnvironmentBlock, IblTextures},
    shadow_maps::{ShadowMaps, render_shadow_maps},
};
use crate::{
    gl::{Buffer, Format, Gl, Texture, TextureDescriptor},
    render::{
        RenderRequest, View,
        lights::{PunctualLight, gather_lights},
        opengl::{bindings::*, context::RenderContext, gpu_scene::GpuScene, shaders::Defines},
    },
};

/// One for each channel of a texture.
const MAX_TRACED_LIGHTS: usize = 4;

#[derive(Clone)]
pub struct Lighting {
    pub ibl: Rc<IblTextures>,
    pub environment: EnvironmentBlock,
    pub lights: Vec<PunctualLight>,
    pub has_occlusion: bool,
    shadowed_count: usize,
    has_shadow_cubes: bool,
    shadow_map: Texture,
    light_buffer: Buffer,
}

/// How a shader variant learns the number of lights.
#[derive(Clone, Copy, PartialEq)]
pub enum LightCount {
    /// From the uniform block, so that toggling a light compiles nothing.
    Uniform,
    /// As a constant: for a software driver, and for custom shaders, which may use it as an array size.
    Constant,
}

pub struct LightingCache {
    ibl: Option<Rc<IblTextures>>,
    shadow_maps: DepthMapCache,
    /// Bound while no light casts a shadow, since a variant with a uniform count has the samplers all the same.
    placeholder_shadow_map: Texture,
    light_buffer: Buffer,
    /// The contents of `light_buffer`.
    light_block: Box<LightsBlock>,
    /// The lights that exceeded the shadow map layers in the last frame.
    unshadowed_count: usize,
}

/// The `Lights` block of `shaders/lighting/lights.glsl`.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct LightsBlock {
    /// Of all lights, and of those that cast shadows.
    counts: UVec4,
    lights: [LightRecord; MAX_LIGHTS as usize],
    shadow_from_world: [Mat4; MAX_SHADOW_LAYERS as usize],
}

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct LightRecord {
    position_and_is_local: Vec4,
    intensity_and_falloff: Vec4,
    spot_axis_and_radius: Vec4,
    spot_ramp: Vec2,
    inverse_range: f32,
    shadow_texel_size: f32,
    first_shadow_layer: f32,
    has_shadow_cube: f32,
    shadow_depth_range: f32,
    padding: f32,
}

impl LightingCache {
    pub fn new(gl: &Gl) -> Result<Self> {
        let light_block = Box::new(LightsBlock::zeroed());
        Ok(Self {
            ibl: None,
            shadow_maps: DepthMapCache::for_shadows(1.0),
            placeholder_shadow_map: Texture::new(gl, TextureDescriptor::new(Format::DEPTH, UVec2::ONE).with_layers(1))?,
            light_buffer: Buffer::new(gl, &[*light_block])?,
            light_block,
            unshadowed_count: 0,
        })
    }

    /// The result is valid until the next call.
    pub fn update(
        &mut self,
        context: &mut RenderContext,
        scene: &GpuScene,
        request: &RenderRequest,
    ) -> Result<Lighting> {
        let resident = self.ibl.take().filter(|ibl| Arc::ptr_eq(&ibl.environment, request.environment));
        let ibl = resident.map_or_else(|| IblTextures::new(&context.gl, request.environment).map(Rc::new), Ok)?;
        self.ibl = Some(ibl.clone());

        let lights = gather_lights(request);
        let shadow_casters = if request.is_shaded() && request.settings.shadows.enabled { &lights[..] } else { &[] };
        let ShadowMaps { texture, light_views } =
            render_shadow_maps(context, &mut self.shadow_maps, scene, shadow_casters)?;
        let unshadowed_count = if scene.bounds.is_empty() { 0 } else { shadow_casters.len() - light_views.len() };
        if std::mem::replace(&mut self.unshadowed_count, unshadowed_count) == 0 && unshadowed_count > 0 {
            log::warn!(
                "The {unshadowed_count} dimmest lights cast no shadow: the limit is {MAX_SHADOW_LAYERS} shadow maps, and a light inside the model needs 6"
            );
        }
        let block = LightsBlock::new(&lights, &light_views);
        if *self.light_block != block {
            *self.light_block = block;
            self.light_buffer.write(0, &[block]);
        }
        Ok(Lighting {
            ibl,
            environment: EnvironmentBlock::new(request),
            lights,
            has_occlusion: request.is_shaded() && request.settings.occlusion.enabled,
            shadowed_count: light_views.len(),
            has_shadow_cubes: light_views.iter().any(|views| views.len() > 1),
            shadow_map: texture.unwrap_or_else(|| self.placeholder_shadow_map.clone()),
            light_buffer: self.light_buffer.clone(),
        })
    }
}

impl LightsBlock {
    fn new(lights: &[PunctualLight], light_views: &[Vec<View>]) -> Self {
        let (mut block, mut layer) = (Self::zeroed(), 0);
        block.counts = UVec4::new(lights.len() as u32, light_views.len() as u32, 0, 0);
        for (index, light) in lights.iter().enumerate() {
            let views = light_views.get(index).map_or(&[][..], Vec::as_slice);
            block.lights[index] = LightRecord {
                position_and_is_local: light.position.extend(f32::from(!light.is_directional)),
                intensity_and_falloff: light.intensity.extend(light.falloff),
                spot_axis_and_radius: light.spot_axis.extend(light.radius),
                spot_ramp: light.spot_ramp,
                inverse_range: light.range.recip(),
                shadow_texel_size: views.first().map_or(0.0, |view| view.pixel_slope().max_element()),
                first_shadow_layer: layer as f32,
                has_shadow_cube: f32::from(views.len() > 1),
                shadow_depth_range: views.first().map_or(0.0, View::depth_range),
                padding: 0.0,
            };
            for view in views {
                block.shadow_from_world[layer] = view.clip_from_world();
                layer += 1;
            }
        }
        block
    }
}

impl LightCount {
    pub fn for_built_in_shaders(context: &RenderContext) -> Self {
        if context.profile.specializes_light_count { Self::Constant } else { Self::Uniform }
    }
}

impl Lighting {
    pub fn bind(&self, context: &mut RenderContext) {
        self.ibl.bind(context, &self.environment);
        self.light_buffer.bind_uniform_range(LIGHTS_BLOCK, 0..size_of::<LightsBlock>());
        self.shadow_map.bind_with_sampler(SHADOW_UNIT, &context.shadow_sampler);
        self.shadow_map.bind_with_sampler(SHADOW_DEPTH_UNIT, &context.depth_sampler);
    }

    /// `shadow_taps` are those of the blocker search and of the filter. With `is_traced`, the shader reads what rays found.
    pub fn build_defines(&self, light_count: LightCount, shadow_taps: [u32; 2], is_traced: bool) -> Defines {
        let counts = match light_count {
            LightCount::Uniform => (Defines::NONE.with("LIGHT_COUNT", "active_light_count"))
                .with("SHADOWED_LIGHT_COUNT", "shadowed_light_count")
                .with_switch("HAS_SHADOW_MAPS", true)
                .with("HAS_SHADOW_CUBES", true),
            LightCount::Constant => (Defines::NONE.with("LIGHT_COUNT", self.lights.len()))
                .with("SHADOWED_LIGHT_COUNT", self.shadowed_count)
                .with_switch("HAS_SHADOW_MAPS", self.shadowed_count > 0)
                .with("HAS_SHADOW_CUBES", self.has_shadow_cubes),
        };
        let traced_count =
            if is_traced { format!("min(SHADOWED_LIGHT_COUNT, {MAX_TRACED_LIGHTS})") } else { "0".to_owned() };
        (counts.with("SHADOW_SEARCH_TAPS", shadow_taps[0]).with("SHADOW_FILTER_TAPS", shadow_taps[1]))
            .with("HAS_TRACED_INDIRECT", is_traced && self.has_occlusion)
            .with("TRACED_LIGHT_COUNT", traced_count)
    }
}

impl PartialEq for Lighting {
    fn eq(&self, other: &Self) -> bool {
        let key = |it: &Self| (Rc::as_ptr(&it.ibl), it.environment, it.shadowed_count, it.has_occlusion);
        key(self) == key(other) && self.lights == other.lights
    }
}
