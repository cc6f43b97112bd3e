//! Fullscreen passes from one texture into another.

use anyhow::Result;
use glam::Vec2;

use super::prepass::FrameTargets;
use crate::{
    gl::{Blend, Format, Pipeline, Texture},
    render::opengl::{
        bindings::{PASS_BLOCK, SECOND_SOURCE_UNIT, SOURCE_UNIT},
        context::RenderContext,
        shaders::Defines,
    },
};

/// The textures may differ in size.
pub fn blend(context: &mut RenderContext, source: &Texture, destination: &Texture, blend: Blend) -> Result<()> {
    resample(context, "post/copy.frag", [source, destination], Vec2::ZERO, blend)
}

/// A separable Gaussian. `source` may be `destination`, or larger.
pub fn blur(context: &mut RenderContext, source: &Texture, destination: &Texture) -> Result<()> {
    let intermediate = context.targets.acquire(&context.gl, destination.descriptor())?;
    resample(context, "post/gaussian.frag", [source, &intermediate], Vec2::X, Blend::Replace)?;
    resample(context, "post/gaussian.frag", [&intermediate, destination], Vec2::Y, Blend::Replace)
}

/// Runs a shader that extends `shaders/post/resample.frag`, which defines the meaning of `parameter`.
pub fn resample(
    context: &mut RenderContext,
    path: &'static str,
    [source, destination]: [&Texture; 2],
    parameter: Vec2,
    blend: Blend,
) -> Result<()> {
    context.gl.bind_framebuffer(&[destination], None)?;
    source.bind(SOURCE_UNIT);
    context.uniforms.bind(PASS_BLOCK, &[destination.size().as_vec2().recip(), parameter]);
    context.draw_fullscreen(path, &Defines::NONE, Pipeline { blend, ..Pipeline::OVERWRITE })
}

/// Resolves multisampled targets to their mean colour and farthest depth, and returns others as they are.
/// Each sample is weighted down by its brightness times `exposure`, so that a highlight does not alias after tone mapping.
pub fn resolve_samples(context: &mut RenderContext, targets: &FrameTargets, exposure: f32) -> Result<FrameTargets> {
    if targets.sample_count() == 1 {
        return Ok(targets.clone());
    }
    let size = targets.depth.size();
    let (hdr_color, depth) =
        (context.acquire_target(Format::RGBA16F, size)?, context.acquire_target(Format::DEPTH, size)?);
    context.gl.bind_framebuffer(&[&hdr_color], Some(&depth))?;
    targets.hdr_color.bind(SOURCE_UNIT);
    targets.depth.bind(SECOND_SOURCE_UNIT);
    context.uniforms.bind(PASS_BLOCK, &exposure);
    let defines = Defines::NONE.with("SAMPLE_COUNT", targets.sample_count());
    context.draw_fullscreen("post/resolve.frag", &defines, Pipeline { writes_depth: true, ..Pipeline::OVERWRITE })?;
    Ok(FrameTargets { hdr_color, depth, atom_visibility: targets.atom_visibility.clone() })
}
