//! A mip chain of the farthest depth in each square of pixels (hierarchical Z).

use anyhow::Result;
use glam::UVec2;

use crate::{
    gl::{Format, Texture, TextureDescriptor},
    render::opengl::{
        bindings::{PASS_BLOCK, SOURCE_UNIT},
        context::RenderContext,
        shaders::Defines,
    },
};

/// A texel of level `n` covers `2 << n` pixels a side. Only the texels that cover a pixel are written.
pub fn build_depth_pyramid(context: &mut RenderContext, depth: &Texture) -> Result<Texture> {
    let halve = |size: UVec2| (size + 1) / 2;
    // With sides that are powers of two, every level has room for a size that is rounded up.
    let size = halve(depth.size()).map(u32::next_power_of_two);
    let descriptor = TextureDescriptor::new(Format::R32F, size).with_mipmaps();
    let pyramid = context.targets.acquire(&context.gl, descriptor)?;
    let mut source_size = depth.size();
    for level in 0..descriptor.level_count {
        let source = if level == 0 { depth } else { &pyramid };
        source.bind(SOURCE_UNIT);
        pyramid.bind_image(0, level);
        context.uniforms.bind(PASS_BLOCK, &source_size.extend(level.saturating_sub(1)));
        source_size = halve(source_size);
        let defines = Defines::NONE.with("SAMPLE_COUNT", source.descriptor().sample_count());
        context.dispatch("culling/depth_pyramid.comp", &defines, source_size.element_product())?;
    }
    Ok(pyramid)
}
