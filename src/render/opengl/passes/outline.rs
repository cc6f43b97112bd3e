//! Outlines and the wireframe. Both are detected in a G-buffer, so hidden lines never show and the cost does not depend on
//! their number. They become part of the HDR image, and are accumulated with it.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::{
    atoms::shade_atoms,
    meshes::{BatchRef, MeshInputs, MeshPass, draw_meshes},
    prepass::FrameTargets,
};
use crate::{
    gl::{Format, Pipeline},
    render::{
        RenderRequest,
        opengl::{
            bindings::{PASS_BLOCK, SOURCE_UNIT},
            context::RenderContext,
            gpu_scene::{DrawLists, GpuScene, MaterialVariantKey},
            shaders::{Defines, Shader},
        },
    },
};

const GBUFFER_SHADER: Shader = Shader::Graphics("debug/outline_gbuffer.vert", "debug/outline_gbuffer.frag");

/// Each has lines of its own, so that those of an opaque surface show through the glass in front of it.
#[derive(Clone, Copy, PartialEq)]
pub enum OutlinedSurfaces {
    Opaque,
    Transparent,
}

/// The `Pass` block of `shaders/debug/outline.frag`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct OutlineBlock {
    outline_color: Vec4,
    wireframe_color: Vec4,
    normal_threshold: f32,
    depth_threshold: f32,
    outline_width: u32,
    wireframe_width: u32,
}

/// Composites over `targets.hdr_color`, which has one sample a pixel.
pub fn draw_outlines(
    context: &mut RenderContext,
    (scene, visible): (&GpuScene, &DrawLists),
    (request, has_wireframe): (&RenderRequest, bool),
    targets: &FrameTargets,
    surfaces: OutlinedSurfaces,
) -> Result<()> {
    let (settings, view, is_transparent) = (request.settings, &visible.view, surfaces == OutlinedSurfaces::Transparent);
    if !settings.has_outlines() && !has_wireframe
        || is_transparent && !scene.has_material(MaterialVariantKey::is_transparent)
    {
        return Ok(());
    }
    let defines =
        Defines::NONE.with("HAS_OUTLINES", settings.has_outlines()).with_switch("HAS_WIREFRAME", has_wireframe);
    let gbuffer = context.acquire_target(Format::RGBA32U, view.size)?;
    // A copy, since transparent surfaces write to it.
    let depth = context.acquire_target(Format::DEPTH, view.size)?;
    depth.copy_from(&targets.depth);
    context.gl.bind_framebuffer(&[&gbuffer], Some(&depth))?.clear_integers();
    let gbuffer_defines = &defines.clone().with("IS_TRANSPARENT_PASS", is_transparent);
    if let Some(visibility) = targets.atom_visibility.as_ref().filter(|_| !is_transparent) {
        shade_atoms(context, (scene, view), visibility, (&gbuffer, &depth), (GBUFFER_SHADER, gbuffer_defines))?;
        context.gl.bind_framebuffer(&[&gbuffer], Some(&depth))?;
    }
    let inputs = if settings.view.back_faces { MeshInputs::TwoSidedCoverage } else { MeshInputs::Coverage };
    let pass = MeshPass { shader: GBUFFER_SHADER, defines: gbuffer_defines, inputs, pipeline: Pipeline::OPAQUE };
    draw_meshes(
        context,
        scene,
        visible,
        pass,
        if is_transparent { BatchRef::is_transparent } else { BatchRef::has_opaque_fragments },
    )?;

    let (outline, wireframe) = (&settings.outline, &settings.wireframe);
    let to_pixels = |width: u32| (width as f32 * view.line_scale()).round() as u32;
    let block = OutlineBlock {
        outline_color: (outline.color.to_linear() / request.exposure()).extend(1.0),
        wireframe_color: (wireframe.color.to_linear() / request.exposure()).extend(1.0) * wireframe.opacity,
        normal_threshold: if outline.crease < 180.0 { 2.0 * (outline.crease.to_radians() / 2.0).sin() } else { 1e6 },
        depth_threshold: outline.step,
        outline_width: to_pixels(outline.width),
        wireframe_width: to_pixels(1),
    };
    context.gl.bind_framebuffer(&[&targets.hdr_color], None)?;
    context.uniforms.bind(PASS_BLOCK, &block);
    gbuffer.bind(SOURCE_UNIT);
    context.draw_fullscreen("debug/outline.frag", &defines, Pipeline::COMPOSITE)
}
