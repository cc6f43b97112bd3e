//! Small variance shadow maps from the brightest patches of the environment, for interactive frames.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec3};

use super::{depth_maps::DepthMapCache, shadow_maps::fit_light_views};
use crate::{
    gl::{Format, Gl, Pipeline, Texture, TextureDescriptor},
    render::{
        RenderRequest,
        lights::PunctualLight,
        opengl::{bindings::*, context::RenderContext, gpu_scene::GpuScene, shaders::Defines},
    },
};

const MAP_SIZE: u32 = 32;
/// Depths are rendered at this multiple of the resolution of the maps.
const SUPERSAMPLING: u32 = 4;
/// Fewer patches would look like so many punctual lights.
const MIN_PATCH_COUNT: u64 = 4;

pub struct SkyShadowCache {
    depths: DepthMapCache,
    /// The maps are stacked vertically, so that one draw fills them all.
    moments: Texture,
}

pub struct SkyShadows {
    moments: Texture,
    patches: [SkyPatch; MAX_SKY_SHADOWS as usize],
    patch_count: usize,
}

/// A `SkyPatch` of `shaders/lighting/sky_shadows.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SkyPatch {
    clip_from_world: Mat4,
    direction: Vec3,
    texel_size: f32,
}

impl SkyShadowCache {
    pub fn new(gl: &Gl) -> Result<Self> {
        let moments =
            Texture::new(gl, TextureDescriptor::new(Format::RG32F, UVec2::new(1, MAX_SKY_SHADOWS) * MAP_SIZE))?;
        // Filtering at the top of the last map in use may touch the next, which must not hold NaN.
        gl.bind_framebuffer(&[&moments], None)?.clear_colors([0.0; 4]);
        Ok(Self { depths: DepthMapCache::for_shadows(1.0), moments })
    }

    /// `None` if the scene has too many triangles, or none.
    pub fn render(
        &mut self,
        context: &mut RenderContext,
        scene: &GpuScene,
        request: &RenderRequest,
    ) -> Result<Option<SkyShadows>> {
        // The maps are rendered again for every pose.
        let is_animated = request.objects.iter().any(|object| !object.scene.clips.is_empty());
        let max_count =
            context.profile.sky_shadow_triangle_budgets[usize::from(is_animated)].checked_div(scene.primitive_count);
        let Some(max_count) = max_count.filter(|&count| count >= MIN_PATCH_COUNT) else { return Ok(None) };
        let patch_count = 1 << max_count.min(MAX_SKY_SHADOWS.into()).ilog2();

        let samples = &request.environment.importance_directions;
        let (mut patches, mut views) = ([SkyPatch::zeroed(); MAX_SKY_SHADOWS as usize], Vec::new());
        for (patch, samples) in patches.iter_mut().zip(samples.chunks(samples.len() / patch_count)) {
            let direction = request.world_from_environment() * samples.iter().sum::<Vec3>().normalize_or(Vec3::Y);
            let light = PunctualLight::directional(direction, Vec3::ONE);
            let view = views.push_mut(fit_light_views(&light, scene.bounds, UVec2::splat(MAP_SIZE * SUPERSAMPLING))[0]);
            let texel_size = view.pixel_slope().max_element() * SUPERSAMPLING as f32;
            *patch = SkyPatch { clip_from_world: view.clip_from_world(), direction, texel_size };
        }
        if !self.depths.is_current(scene, &views) {
            self.depths.render(context, scene, &views)?.bind_with_sampler(SOURCE_UNIT, &context.depth_sampler);
            context
                .gl
                .bind_framebuffer(&[&self.moments], None)?
                .scissor([UVec2::ZERO, UVec2::new(1, patch_count as u32) * MAP_SIZE]);
            context.draw_fullscreen(
                "post/depth_moments.frag",
                &Defines::NONE.with("MAP_SIZE", MAP_SIZE),
                Pipeline::OVERWRITE,
            )?;
        }
        Ok(Some(SkyShadows { moments: self.moments.clone(), patches, patch_count }))
    }
}

impl SkyShadows {
    /// Returns the number of patches.
    pub fn bind(&self, context: &mut RenderContext) -> usize {
        self.moments.bind(SKY_SHADOWS_UNIT);
        context.uniforms.bind(SKY_SHADOWS_BLOCK, &self.patches);
        self.patch_count
    }
}
