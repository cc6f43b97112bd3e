//! Draws the meshes of a scene, with one multi-draw for each batch.

use std::rc::Rc;

use anyhow::Result;

use crate::{
    gl::Pipeline,
    render::opengl::{
        context::RenderContext,
        gpu_scene::{DrawLists, GpuScene, MaterialState, MaterialTable, MeshBatch, MeshSetRef},
        shaders::{Defines, Shader},
    },
};

#[derive(Clone, Copy)]
pub struct MeshPass<'a> {
    pub shader: Shader,
    pub defines: &'a Defines,
    pub inputs: MeshInputs,
    /// Each batch sets its own face culling, winding and clipping.
    pub pipeline: Pipeline,
}

/// What a pass needs of each surface.
#[derive(Clone, Copy, PartialEq)]
pub enum MeshInputs {
    /// Only where it is, so all opaque materials share one shader variant.
    Coverage,
    /// The same from both sides, since a surface casts a shadow even where its back face is culled.
    TwoSidedCoverage,
    Material,
}

#[derive(Clone, Copy)]
pub struct BatchRef<'a> {
    pub meshes: MeshSetRef<'a>,
    pub batch: &'a MeshBatch,
    pub state: &'a MaterialState,
}

impl BatchRef<'_> {
    pub fn has_opaque_fragments(self) -> bool {
        self.state.has_opaque_fragments
    }

    pub fn is_transparent(self) -> bool {
        self.state.variant.is_transparent()
    }
}

/// Draws the batches that `filter` accepts to the bound framebuffer.
pub fn draw_meshes<'a>(
    context: &mut RenderContext,
    scene: &'a GpuScene,
    lists: &DrawLists,
    pass: MeshPass,
    filter: impl Fn(BatchRef<'a>) -> bool,
) -> Result<()> {
    context.bind_view(&lists.view);
    let pass_defines =
        scene.bind_section(context).and(pass.defines).and(&MaterialTable::build_binding_defines(&context.profile));
    let mut bound_pipeline = None;
    for (meshes, list) in
        scene.iter_mesh_sets().zip(&lists.meshes).filter_map(|(meshes, list)| Some((meshes, list.as_ref()?)))
    {
        let mut bound_defines = None;
        for (index, batch) in meshes.set.batches.iter().enumerate().filter(|&(index, _)| list.has_commands(index)) {
            let state = meshes.materials.state(batch.material);
            if !filter(BatchRef { meshes, batch, state }) {
                continue;
            }
            let is_plain = pass.inputs != MeshInputs::Material && state.variant.is_opaque();
            let defines = if is_plain { &scene.plain_material_defines } else { &batch.material_defines };
            let has_new_variant = bound_defines.replace(Rc::as_ptr(defines)) != Some(Rc::as_ptr(defines));
            if has_new_variant {
                context
                    .shaders
                    .bind(pass.shader, &pass_defines.clone().and(defines).and(&meshes.pool.build_defines))?;
            }
            if !context.shaders.is_frame_complete() {
                continue;
            }
            let pipeline = Pipeline {
                culls_back_faces: pass.inputs != MeshInputs::TwoSidedCoverage && lists.culls_back_faces(batch, state),
                has_clip_plane: scene.section_plane.is_some(),
                is_mirrored: batch.is_mirrored,
                ..pass.pipeline
            };
            if bound_pipeline.replace(pipeline) != Some(pipeline) {
                context.gl.set_pipeline(&pipeline);
            }
            if has_new_variant || !is_plain {
                meshes.materials.bind(&context.profile, batch.material);
            }
            list.draw(&meshes.set.draw_set, index);
        }
    }
    Ok(())
}
