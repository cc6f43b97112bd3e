//! The outline of the selection. It is a layer of its own, so selecting neither changes nor restarts the image.

use anyhow::Result;
use glam::UVec2;

use super::depth_maps::DepthMapCache;
use crate::{
    gl::{Format, Pipeline, Texture},
    render::{
        RenderRequest,
        opengl::{
            bindings::SOURCE_UNIT,
            context::RenderContext,
            gpu_scene::GpuScene,
            shaders::{Defines, Shader},
        },
    },
};

/// The outline is twice as wide in an image that is taller than this.
const HIGH_DENSITY_HEIGHT: u32 = 1300;
/// In pixels.
const MAX_WIDTH: u32 = 5;

pub struct SelectionOutlinePass {
    /// Holds only what is selected, and shares its assets with the main scene.
    scene: GpuScene,
    depth: DepthMapCache,
}

impl SelectionOutlinePass {
    pub fn new(context: &RenderContext, main_scene: &GpuScene) -> Self {
        let scene = GpuScene::new(main_scene.assets.clone(), main_scene.culler.clone(), context.profile);
        Self { scene, depth: DepthMapCache::new(Shader::mesh("overlay/silhouette.frag"), 0.0) }
    }

    /// Outlines the objects of `request`, whatever is in front of them. The layer is sRGB, with straight alpha.
    pub fn render(&mut self, context: &mut RenderContext, request: &RenderRequest) -> Result<Texture> {
        // Neither changes a silhouette, and both take time to compute.
        let mut settings = request.settings.clone();
        (settings.occlusion.enabled, settings.section.cap) = (false, false);
        self.scene.update(context, &RenderRequest { settings: &settings, ..*request })?;
        let view = request.view();
        let depth = self.depth.render(context, &self.scene, &[view])?;
        self.scene.revision += u64::from(!context.shaders.is_frame_complete());

        let molecule_bounds = self.scene.molecules.iter().map(|molecule| molecule.world_bounds);
        let bounds =
            request.objects.iter().map(|object| object.compute_visible_bounds()).chain(molecule_bounds).collect();
        let ([min, max], layer) = (view.compute_screen_rect(bounds), context.acquire_target(Format::RGBA8, view.size)?);
        let rect = [min.saturating_sub(UVec2::splat(MAX_WIDTH)), max + MAX_WIDTH];
        context.gl.bind_framebuffer(&[&layer], None)?.clear_colors([0.0; 4]).scissor(rect);
        if !bounds.is_empty() {
            depth.bind_with_sampler(SOURCE_UNIT, &context.depth_sampler);
            let defines = Defines::NONE.with("IS_WIDE", view.size.y > HIGH_DENSITY_HEIGHT);
            context.draw_fullscreen("overlay/selection_outline.frag", &defines, Pipeline::OVERWRITE)?;
        }
        Ok(layer)
    }
}
