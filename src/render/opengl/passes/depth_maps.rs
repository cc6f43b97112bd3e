//! Depth maps of the whole scene, one layer for each view: for lights, the sky, the ground and the selection.

use anyhow::Result;

use super::{
    atoms::draw_impostors,
    meshes::{MeshInputs, MeshPass, draw_meshes},
};
use crate::{
    gl::{Attachments, Format, Pipeline, Texture, TextureDescriptor},
    render::{
        View,
        opengl::{
            context::RenderContext,
            gpu_scene::{CullRequest, GpuScene},
            shaders::{Defines, Shader},
        },
    },
};

/// Renders again only when the views or the scene have changed.
pub struct DepthMapCache {
    shader: Shader,
    slope_bias: f32,
    texture: Option<Texture>,
    /// The views and the scene revision that `texture` shows.
    inputs: Option<(Vec<View>, u64)>,
}

impl DepthMapCache {
    pub fn for_shadows(slope_bias: f32) -> Self {
        Self::new(Shader::mesh("mesh/shadow.frag"), slope_bias)
    }

    pub fn new(shader: Shader, slope_bias: f32) -> Self {
        Self { shader, slope_bias, texture: None, inputs: None }
    }

    pub fn is_current(&self, scene: &GpuScene, views: &[View]) -> bool {
        self.inputs.as_ref().is_some_and(|(old_views, revision)| old_views == views && *revision == scene.revision)
    }

    /// There is at least one view, and all have one size.
    pub fn render(&mut self, context: &mut RenderContext, scene: &GpuScene, views: &[View]) -> Result<Texture> {
        let descriptor = TextureDescriptor::new(Format::DEPTH, views[0].size).with_layers(views.len() as u32);
        let reusable = self.texture.take().filter(|texture| texture.descriptor() == descriptor);
        let depth = &self.texture.insert(reusable.map_or_else(|| Texture::new(&context.gl, descriptor), Ok)?).clone();
        if self.is_current(scene, views) {
            return Ok(depth.clone());
        }
        self.inputs = None;
        let pipeline = Pipeline { slope_bias: self.slope_bias, ..Pipeline::OPAQUE };
        let pass =
            MeshPass { shader: self.shader, defines: &Defines::NONE, inputs: MeshInputs::TwoSidedCoverage, pipeline };
        for (layer, view) in (0..).zip(views) {
            context
                .gl
                .bind_attachments(Attachments { depth: Some(depth), layer, ..Attachments::default() })?
                .clear_depth(0.0);
            let lod_tolerance = scene.lod_tolerance(view);
            let request =
                CullRequest { view, lod_tolerance, depth, layer, atom_visibility: None, includes_spheres: true };
            let lists = scene.culler.cull_frustum(context, scene, request)?;
            draw_impostors(context, scene, &lists, 1)?;
            draw_meshes(context, scene, &lists, pass, |_| true)?;
        }
        self.inputs = Some((views.to_vec(), scene.revision));
        Ok(depth.clone())
    }
}
