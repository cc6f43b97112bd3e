//! Ray-traced lighting for accumulated samples. The rasterizer still finds and shades each pixel's surface: rays only find
//! what the rest of the scene occludes from that surface, and the radiance that it sends instead.

mod bvh;
mod materials;
mod scene;

use std::ops::Range;

use anyhow::Result;
use glam::{IVec4, UVec2, Vec4};

pub use self::scene::{RayTracingScene, Readiness};
use super::{
    bindings::{FIRST_GBUFFER_UNIT, FIRST_TRACED_UNIT, PASS_BLOCK},
    context::RenderContext,
    gpu_scene::{DrawLists, GpuScene},
    passes::{
        ground::GroundRect,
        lighting::{LightCount, Lighting},
        meshes::{BatchRef, MeshInputs, MeshPass, draw_meshes},
    },
    shaders::{Defines, Shader},
};
use crate::{
    gl::{Format, Pipeline, Texture},
    render::View,
};

/// The number of surfaces that a path hits after the one that the pixel shows.
const DIFFUSE_BOUNCE_COUNT: i32 = 3;
const SPECULAR_BOUNCE_COUNT: i32 = 2;
/// The angular radius above which a light's shadows are soft enough to be denoised.
const SOFT_LIGHT_RADIUS: f32 = 0.03;

/// The textures of one ray-traced sample.
pub struct RayTextures {
    /// As `shaders/ray_tracing/gbuffer.glsl` lists them.
    gbuffer: [Texture; 2],
    depth: Texture,
    /// As `shaders/ray_tracing/results.glsl` lists them.
    results: [Texture; 4],
}

impl RayTextures {
    /// Clears them, and draws `ground` to the G-buffer. `depth` is the prepass's.
    pub fn acquire(
        context: &mut RenderContext,
        view: &View,
        depth: &Texture,
        ground: Option<&GroundRect>,
    ) -> Result<Self> {
        let gbuffer =
            [context.acquire_target(Format::RGBA16F, view.size)?, context.acquire_target(Format::RGBA32F, view.size)?];
        let results = acquire_results(context, view.size)?;
        context.gl.bind_framebuffer(&results.each_ref(), None)?.clear_colors([0.0; 4]);
        context.gl.bind_framebuffer(&gbuffer.each_ref(), Some(depth))?.clear_colors([0.0; 4]);
        let pipeline = Pipeline { culls_back_faces: true, ..Pipeline::OVERWRITE };
        ground
            .map(|rect| rect.draw(context, view, "ray_tracing/ground_gbuffer.frag", &Defines::NONE, pipeline))
            .transpose()?;
        Ok(Self { gbuffer, depth: depth.clone(), results })
    }

    /// Replaces the prepass's draw.
    pub fn draw_gbuffer(&self, context: &mut RenderContext, scene: &GpuScene, lists: &DrawLists) -> Result<()> {
        context.gl.bind_framebuffer(&self.gbuffer.each_ref(), Some(&self.depth))?;
        let shader = Shader::mesh("ray_tracing/mesh_gbuffer.frag");
        let pass =
            MeshPass { shader, defines: &Defines::NONE, inputs: MeshInputs::Material, pipeline: Pipeline::OPAQUE };
        draw_meshes(context, scene, lists, pass, BatchRef::has_opaque_fragments)
    }

    /// Traces one set of rays from each pixel in `rows`.
    pub fn trace(
        &self,
        context: &mut RenderContext,
        (scene, ray_tracing_scene): (&GpuScene, &RayTracingScene),
        (view, lod_tolerance): (&View, f32),
        lighting: &Lighting,
        (rows, sample_index): (Range<u32>, u32),
    ) -> Result<()> {
        context.bind_view(view);
        lighting.bind(context);
        bind_textures(&self.gbuffer, FIRST_GBUFFER_UNIT);
        let defines = (lighting.build_defines(LightCount::for_built_in_shaders(context), [0, 1], true))
            .and(&ray_tracing_scene.bind(context, sample_index))
            .and(&scene.bind_section(context))
            .with("LOD_TOLERANCE", lod_tolerance);
        let ([sky_visibility, shadows, diffuse, specular], rect) =
            (&self.results, [UVec2::Y * rows.start, view.size.with_y(rows.end)]);
        context.gl.bind_framebuffer(&[sky_visibility, shadows], None)?.scissor(rect);
        context.draw_fullscreen("ray_tracing/visibility.frag", &defines, Pipeline::OVERWRITE)?;
        if lighting.has_occlusion {
            for (target, block) in [(diffuse, [0, DIFFUSE_BOUNCE_COUNT]), (specular, [1, SPECULAR_BOUNCE_COUNT])] {
                context.gl.bind_framebuffer(&[target], Some(&self.depth))?.scissor(rect);
                context.uniforms.bind(PASS_BLOCK, &block);
                context.draw_fullscreen("ray_tracing/bounce.frag", &defines, Pipeline::COVERED_PIXELS)?;
            }
        }
        Ok(())
    }

    pub fn denoise(&self, context: &mut RenderContext, view: &View, lighting: &Lighting) -> Result<()> {
        let is_soft = |index: usize| {
            lighting.lights.get(index).is_some_and(|light| light.compute_angular_radius() > SOFT_LIGHT_RADIUS)
        };
        let soft_lights = Vec4::from([0, 1, 2, 3].map(|index| f32::from(is_soft(index))));
        let intermediate = acquire_results(context, view.size)?;
        context.bind_view(view);
        bind_textures(&self.gbuffer, FIRST_GBUFFER_UNIT);
        for (source, destination, axis) in
            [(&self.results, &intermediate, IVec4::X), (&intermediate, &self.results, IVec4::Y)]
        {
            context.gl.bind_framebuffer(&destination.each_ref(), None)?;
            bind_textures(source, FIRST_TRACED_UNIT);
            context.uniforms.bind(PASS_BLOCK, &[soft_lights, bytemuck::cast(axis)]);
            context.draw_fullscreen("ray_tracing/denoise.frag", &Defines::NONE, Pipeline::OVERWRITE)?;
        }
        Ok(())
    }

    /// For the passes that shade with the results.
    pub fn bind(&self) {
        bind_textures(&self.gbuffer, FIRST_GBUFFER_UNIT);
        bind_textures(&self.results, FIRST_TRACED_UNIT);
    }
}

fn acquire_results(context: &mut RenderContext, size: UVec2) -> Result<[Texture; 4]> {
    let mut acquire = |format| context.acquire_target(format, size);
    Ok([acquire(Format::RGBA16F)?, acquire(Format::RGBA8)?, acquire(Format::RGBA16F)?, acquire(Format::RGBA16F)?])
}

fn bind_textures(textures: &[Texture], first_unit: u32) {
    (first_unit..).zip(textures).for_each(|(unit, texture)| texture.bind(unit));
}
