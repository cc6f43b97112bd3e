//! From linear light to the displayed image: tone mapping with bloom and the background, then FXAA.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use crate::{
    gl::{Format, Pipeline, Texture},
    math::BoundingBox,
    render::{
        RenderRequest, View,
        opengl::{
            bindings::{PASS_BLOCK, SECOND_SOURCE_UNIT, SOURCE_UNIT},
            context::RenderContext,
            shaders::Defines,
        },
    },
    settings::{SrgbColor, ToneMappingOperator},
};

/// The `Pass` block of `shaders/post/tone_mapping.frag`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ToneMappingBlock {
    background: [Vec4; 2],
    exposure: f32,
    bloom_strength: f32,
    dither: f32,
    padding: f32,
}

/// Returns the image encoded and premultiplied. `bloom` covers the whole image, of which `view` may be a tile.
pub fn tone_map(
    context: &mut RenderContext,
    (request, view): (&RenderRequest, &View),
    hdr_color: &Texture,
    bloom: Option<&Texture>,
) -> Result<Texture> {
    let (settings, image) = (request.settings, context.acquire_target(Format::RGBA8, view.size)?);
    let encode = |color: SrgbColor| if request.transparent { Vec4::ZERO } else { color.to_encoded().extend(1.0) };
    let block = ToneMappingBlock {
        background: [settings.background.bottom, settings.background.top].map(encode),
        exposure: request.exposure(),
        bloom_strength: settings.bloom.strength,
        dither: if request.is_shaded() { 0.95 / 255.0 } else { 0.0 },
        padding: 0.0,
    };
    context.gl.bind_framebuffer(&[&image], None)?;
    context.bind_view(view);
    context.uniforms.bind(PASS_BLOCK, &block);
    hdr_color.bind(SOURCE_UNIT);
    bloom.inspect(|bloom| bloom.bind(SECOND_SOURCE_UNIT));
    let operator = if request.is_shaded() { settings.tonemap.effective_operator() } else { ToneMappingOperator::None };
    let defines = (Defines::NONE.with("TONE_MAP", format_args!("tone_map_{}", operator.key())))
        .with("ENCODES_SRGB", request.encodes_srgb())
        .with_switch("HAS_BLOOM", bloom.is_some());
    context.draw_fullscreen("post/tone_mapping.frag", &defines, Pipeline::OVERWRITE)?;
    Ok(image)
}

/// Antialiases `image` in place, around `bounds` only: the skybox, the grid and the ground are never aliased.
pub fn apply_fxaa(context: &mut RenderContext, view: &View, image: &Texture, bounds: BoundingBox) -> Result<()> {
    let source = context.acquire_target(Format::RGBA8, view.size)?;
    let edge_mask = context.acquire_target(Format::DEPTH, view.size)?;
    source.copy_from(image);
    source.bind(SOURCE_UNIT);
    // Outlines and points extend past the bounds.
    let ([min, max], margin) = (view.compute_screen_rect(bounds), view.size.y / 32 + 8);
    let rect = [min.map(|side| side.saturating_sub(margin)), max + margin];
    context.gl.bind_framebuffer(&[], Some(&edge_mask))?.clear_depth(1.0).scissor(rect);
    context.draw_fullscreen(
        "post/fxaa_mask.frag",
        &Defines::NONE,
        Pipeline { writes_depth: true, ..Pipeline::OVERWRITE },
    )?;
    context.gl.bind_framebuffer(&[image], Some(&edge_mask))?.scissor(rect);
    context.draw_fullscreen("post/fxaa.frag", &Defines::NONE, Pipeline::EQUAL_DEPTH)
}
