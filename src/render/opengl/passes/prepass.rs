//! The depth prepass. It lets the opaque pass shade each sample once, and gives SSAO and occlusion culling their depth.

use anyhow::Result;

use super::{
    atoms::{draw_impostors, draw_tessellated},
    meshes::{BatchRef, MeshInputs, MeshPass, draw_meshes},
};
use crate::{
    gl::{Format, Pipeline, Texture, TextureDescriptor},
    render::{
        RenderRequest, View,
        opengl::{
            context::RenderContext,
            gpu_scene::{CullRequest, DrawDepth, DrawLists, GpuMolecule, GpuScene},
            shaders::{Defines, Shader},
        },
    },
    settings::AtomRenderMode,
};

/// What the camera's passes draw to.
#[derive(Clone)]
pub struct FrameTargets {
    /// Linear and premultiplied.
    pub hdr_color: Texture,
    pub depth: Texture,
    /// As `shaders/atoms/visibility.glsl` packs it. `None` without molecules.
    pub atom_visibility: Option<Texture>,
}

impl FrameTargets {
    /// Cleared.
    pub fn acquire(context: &mut RenderContext, scene: &GpuScene, view: &View, sample_count: u32) -> Result<Self> {
        let RenderContext { gl, targets, .. } = context;
        let mut acquire =
            |format| targets.acquire(gl, TextureDescriptor::new(format, view.size).with_samples(sample_count));
        let (hdr_color, depth) = (acquire(Format::RGBA16F)?, acquire(Format::DEPTH)?);
        let atom_visibility = (!scene.molecules.is_empty()).then(|| acquire(Format::RGBA32U)).transpose()?;
        gl.bind_framebuffer(&[&hdr_color], Some(&depth))?.clear_colors([0.0; 4]).clear_depth(0.0);
        if let Some(visibility) = &atom_visibility {
            gl.bind_framebuffer(&[visibility], Some(&depth))?.clear_integers();
        }
        Ok(Self { hdr_color, depth, atom_visibility })
    }

    pub fn sample_count(&self) -> u32 {
        self.depth.descriptor().sample_count()
    }
}

/// Culls the scene, and draws the depth of its atoms. `draw_mesh_depth` draws that of its meshes. Returns what is visible.
pub fn render_prepass(
    context: &mut RenderContext,
    (scene, request): (&GpuScene, &RenderRequest),
    (view, lod_tolerance): (&View, f32),
    targets: &FrameTargets,
    draw_mesh_depth: &mut DrawDepth,
) -> Result<DrawLists> {
    let (depth, atom_visibility) = (&targets.depth, targets.atom_visibility.as_ref());
    let is_tessellated = request.settings.molecule.drawing == AtomRenderMode::Triangles
        && scene.molecules.iter().all(GpuMolecule::can_be_tessellated);
    if let Some(visibility) = atom_visibility.filter(|_| is_tessellated) {
        context.gl.bind_framebuffer(&[visibility], Some(depth))?;
        draw_tessellated(context, scene, view, targets.sample_count())?;
    }
    let cull_request =
        CullRequest { view, lod_tolerance, depth, layer: 0, atom_visibility, includes_spheres: !is_tessellated };
    scene.culler.cull_occluded(context, scene, cull_request, &mut |context, lists| {
        if let Some(visibility) = atom_visibility {
            context.gl.bind_framebuffer(&[visibility], Some(depth))?;
            draw_impostors(context, scene, lists, targets.sample_count())?;
        }
        draw_mesh_depth(context, lists)
    })
}

/// With `has_bounce_radiance` it also writes a rough image to `targets.hdr_color`, from which SSAO gathers indirect light.
/// That reads the environment's uniform block.
pub fn draw_mesh_depth(
    context: &mut RenderContext,
    (scene, lists): (&GpuScene, &DrawLists),
    targets: &FrameTargets,
    has_bounce_radiance: bool,
) -> Result<()> {
    context.gl.bind_framebuffer(&[&targets.hdr_color][..usize::from(has_bounce_radiance)], Some(&targets.depth))?;
    let mut defines = Defines::NONE.with_switch("HAS_BOUNCE_RADIANCE", has_bounce_radiance);
    if targets.sample_count() > 1 {
        defines = defines.with("ALPHA_TO_COVERAGE_SAMPLES", targets.sample_count());
    }
    let inputs = if has_bounce_radiance { MeshInputs::Material } else { MeshInputs::Coverage };
    let pass =
        MeshPass { shader: Shader::mesh("mesh/prepass.frag"), defines: &defines, inputs, pipeline: Pipeline::OPAQUE };
    draw_meshes(context, scene, lists, pass, BatchRef::has_opaque_fragments)
}
