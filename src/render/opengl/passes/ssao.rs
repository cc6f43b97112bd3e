//! Screen-space ambient occlusion with one bounce of light, at half resolution.

use anyhow::Result;
use glam::UVec2;

use super::{prepass::FrameTargets, sky_shadows::SkyShadows};
use crate::{
    gl::{Format, Pipeline, Texture},
    math::BoundingBox,
    render::{
        View,
        opengl::{bindings::*, context::RenderContext, shaders::Defines},
    },
};

/// How far past the scene's bounds the blur and the upsampling read, in half-resolution pixels.
const MARGIN: u32 = 6;

pub struct SsaoTextures {
    visibility_and_distance: Texture,
    bounce_radiance: Texture,
}

impl SsaoTextures {
    /// `prepass` has one sample a pixel. Only its covered pixels within `bounds` are computed.
    pub fn render(
        context: &mut RenderContext,
        (view, bounds): (&View, BoundingBox),
        prepass: &FrameTargets,
        sky_shadows: Option<&SkyShadows>,
        radius: f32,
    ) -> Result<Self> {
        let size = (view.size + 1) / 2;
        let [result, intermediate] = [Self::acquire(context, size)?, Self::acquire(context, size)?];
        let [min, max] = view.compute_screen_rect(bounds).map(|corner| corner / 2);
        let rect = [min.saturating_sub(UVec2::splat(MARGIN)), max + MARGIN];

        let mask = context.acquire_target(Format::DEPTH, size)?;
        context.gl.bind_framebuffer(&[], Some(&mask))?.clear_depth(1.0).scissor(rect);
        prepass.depth.bind(SOURCE_UNIT);
        context.draw_fullscreen(
            "post/ssao_mask.frag",
            &Defines::NONE,
            Pipeline { writes_depth: true, ..Pipeline::OVERWRITE },
        )?;

        result.bind_framebuffer(context, &mask)?;
        context.bind_view(view);
        context.uniforms.bind(PASS_BLOCK, &radius);
        prepass.hdr_color.bind(SECOND_SOURCE_UNIT);
        let defines = (Defines::NONE.with("SKY_SHADOW_COUNT", sky_shadows.map_or(0, |shadows| shadows.bind(context))))
            .with("SSAO_SLICE_COUNT", context.profile.ssao_slice_count)
            .with("SSAO_STEP_COUNT", context.profile.ssao_step_count);
        context.draw_fullscreen("post/ssao.frag", &defines, Pipeline::EQUAL_DEPTH)?;
        for (source, destination, axis) in
            [(&result, &intermediate, "ivec2(1, 0)"), (&intermediate, &result, "ivec2(0, 1)")]
        {
            destination.bind_framebuffer(context, &mask)?;
            source.bind_to_units(SOURCE_UNIT, SECOND_SOURCE_UNIT);
            context.draw_fullscreen("post/ssao_blur.frag", &Defines::NONE.with("AXIS", axis), Pipeline::EQUAL_DEPTH)?;
        }
        Ok(result)
    }

    pub fn bind(&self) {
        self.bind_to_units(OCCLUSION_UNIT, BOUNCE_UNIT);
    }

    fn acquire(context: &mut RenderContext, size: UVec2) -> Result<Self> {
        let visibility_and_distance = context.acquire_target(Format::RG16F, size)?;
        let bounce_radiance = context.acquire_target(Format::RGBA16F, size)?;
        // The background is unoccluded, and at the largest distance that a half float holds.
        context.gl.bind_framebuffer(&[&visibility_and_distance], None)?.clear_colors([1.0, 65504.0, 0.0, 0.0]);
        context.gl.bind_framebuffer(&[&bounce_radiance], None)?.clear_colors([0.0; 4]);
        Ok(Self { visibility_and_distance, bounce_radiance })
    }

    fn bind_framebuffer(&self, context: &RenderContext, mask: &Texture) -> Result<()> {
        context.gl.bind_framebuffer(&[&self.visibility_and_distance, &self.bounce_radiance], Some(mask))?;
        Ok(())
    }

    fn bind_to_units(&self, visibility_unit: u32, bounce_unit: u32) {
        self.visibility_and_distance.bind(visibility_unit);
        self.bounce_radiance.bind(bounce_unit);
    }
}
