//! Order-independent transparency in a bounded number of passes.
//!
//! The nearest layers are found by depth peeling, and shaded back to front so that each can refract those behind it.
//! All deeper fragments form the tail, which is blended by weights estimated from their depth moments. The GPU skips the
//! passes of empty layers by conditional rendering, so the CPU never waits for a query.

use anyhow::Result;
use glam::UVec2;

use super::{
    meshes::{BatchRef, MeshInputs, MeshPass, draw_meshes},
    prepass::FrameTargets,
    shading::SurfaceShader,
};
use crate::{
    gl::{Attachments, Blend, Format, Gl, Pipeline, Query, Texture, TextureDescriptor},
    render::opengl::{
        bindings::*,
        context::RenderContext,
        gpu_scene::{DrawLists, GpuScene, MaterialVariantKey},
        shaders::{Defines, Shader},
    },
};

/// The number of layers that an accumulated sample sorts exactly.
const MAX_LAYER_COUNT: usize = 8;

pub struct TransparencyPass {
    /// Whether each layer has any fragment.
    queries: Vec<Query>,
    /// Precedes the first layer.
    near_plane: Texture,
}

/// The inputs that every layer shares.
struct LayerInputs<'a> {
    scene: &'a GpuScene,
    visible: &'a DrawLists,
    targets: &'a FrameTargets,
    surface_shader: &'a SurfaceShader<'a>,
    /// What lies behind the layer, with mipmaps for rough transmission. `None` without transmissive materials.
    transmission_texture: Option<Texture>,
}

impl TransparencyPass {
    pub fn new(gl: &Gl) -> Result<Self> {
        let near_plane = Texture::new(gl, TextureDescriptor::new(Format::DEPTH, UVec2::ONE))?;
        gl.bind_framebuffer(&[], Some(&near_plane))?.clear_depth(1.0);
        Ok(Self { queries: (0..MAX_LAYER_COUNT).map(|_| Query::new(gl)).collect::<Result<_>>()?, near_plane })
    }

    /// Composites over `targets.hdr_color`, which has one sample a pixel.
    pub fn render(
        &self,
        context: &mut RenderContext,
        (scene, visible): (&GpuScene, &DrawLists),
        targets: &FrameTargets,
        surface_shader: &SurfaceShader,
    ) -> Result<()> {
        if !scene.has_material(MaterialVariantKey::is_transparent) {
            return Ok(());
        }
        let has_transmission = scene.has_material(|variant| variant.is_transmissive);
        let descriptor = targets.hdr_color.descriptor().with_mipmaps();
        let transmission_texture =
            has_transmission.then(|| context.targets.acquire(&context.gl, descriptor)).transpose()?;
        let inputs = LayerInputs { scene, visible, targets, surface_shader, transmission_texture };
        let interactive_count = context.profile.peeled_layer_counts[usize::from(has_transmission)];
        let layer_count = if visible.view.is_supersampled { MAX_LAYER_COUNT } else { interactive_count };

        let mut layers = vec![self.near_plane.clone()];
        for index in 0..layer_count {
            let depth = context.acquire_target(Format::DEPTH, visible.view.size)?;
            let mut peel =
                || self.queries[index].record_any_samples_passed(|| inputs.peel(context, &layers[index], &depth));
            if index == 0 { peel() } else { self.queries[index - 1].render_conditionally(peel) }?;
            layers.push(depth);
        }
        self.queries[layer_count - 1].render_conditionally(|| inputs.shade_tail(context, &layers[layer_count]))?;
        for ([previous, depth], query) in layers.array_windows().zip(&self.queries).rev() {
            query.render_conditionally(|| inputs.shade_layer(context, previous, depth))?;
        }
        Ok(())
    }
}

impl LayerInputs<'_> {
    /// Writes the depth of the nearest fragment behind `previous`.
    fn peel(&self, context: &mut RenderContext, previous: &Texture, depth: &Texture) -> Result<()> {
        let opaque_depth = context.gl.bind_framebuffer(&[], Some(&self.targets.depth))?;
        context.gl.bind_framebuffer(&[], Some(depth))?.blit_from(&opaque_depth);
        self.draw(context, previous, (Shader::mesh("transparency/peel.frag"), Defines::NONE), Pipeline::OPAQUE)
    }

    fn shade_layer(&self, context: &mut RenderContext, previous: &Texture, depth: &Texture) -> Result<()> {
        let defines = self.bind_surface_shader(context)?;
        context.gl.bind_framebuffer(&[&self.targets.hdr_color], Some(depth))?;
        let pipeline = Pipeline { blend: Blend::Over, ..Pipeline::EQUAL_DEPTH };
        self.draw(context, previous, (self.surface_shader.shader, defines), pipeline)
    }

    fn shade_tail(&self, context: &mut RenderContext, previous: &Texture) -> Result<()> {
        let (size, opaque_depth) = (self.visible.view.size, Some(&self.targets.depth));
        let moments = context.acquire_target(Format::RGBA32F, size)?;
        let weighted_sum = context.acquire_target(Format::RGBA16F, size)?;
        let additive = Pipeline { blend: Blend::Add, ..Pipeline::TRANSPARENT };
        context.gl.bind_framebuffer(&[&moments], opaque_depth)?.clear_colors([0.0; 4]);
        self.draw(context, previous, (Shader::mesh("transparency/moments.frag"), Defines::NONE), additive)?;

        let defines = self.bind_surface_shader(context)?.with("IS_TRANSPARENCY_TAIL", true);
        context.gl.bind_framebuffer(&[&weighted_sum], opaque_depth)?.clear_colors([0.0; 4]);
        moments.bind(MOMENTS_UNIT);
        self.draw(context, previous, (self.surface_shader.shader, defines), additive)?;

        let [min, max] = self.visible.view.compute_screen_rect(self.scene.bounds);
        // Points extend past the bounds.
        let margin = self.visible.view.image_size.y / 128 + 2;
        context
            .gl
            .bind_framebuffer(&[&self.targets.hdr_color], None)?
            .scissor([min.saturating_sub(UVec2::splat(margin)), max + margin]);
        weighted_sum.bind(SOURCE_UNIT);
        context.draw_fullscreen("transparency/composite.frag", &Defines::NONE, Pipeline::COMPOSITE)
    }

    /// Also copies the image so far to the transmission texture. Unlike a texture copy, a blit is rendered conditionally.
    fn bind_surface_shader(&self, context: &mut RenderContext) -> Result<Defines> {
        if let Some(texture) = &self.transmission_texture {
            let mut source = context.gl.bind_framebuffer(&[&self.targets.hdr_color], None)?;
            for level in 0..texture.descriptor().level_count {
                source = context
                    .gl
                    .bind_attachments(Attachments { colors: &[texture], level, ..Attachments::default() })?
                    .blit_from(&source);
            }
            texture.bind(TRANSMISSION_UNIT);
        }
        let defines = self.surface_shader.bind(context, false);
        Ok(defines.with_switch("HAS_OCCLUSION", false).with_switch("HAS_SKY_OCCLUSION", false))
    }

    fn draw(
        &self,
        context: &mut RenderContext,
        previous: &Texture,
        (shader, defines): (Shader, Defines),
        pipeline: Pipeline,
    ) -> Result<()> {
        previous.bind(PREVIOUS_LAYER_UNIT);
        let pass =
            MeshPass { shader, defines: &defines.with("IS_PEELING", true), inputs: MeshInputs::Material, pipeline };
        draw_meshes(context, self.scene, self.visible, pass, BatchRef::is_transparent)
    }
}
