//! What each view draws: the level of detail that its pixels can resolve, less what is outside it or occluded.

use std::rc::Rc;

use anyhow::Result;

use super::{DrawList, GpuScene, MaterialState, MeshBatch};
use crate::{
    gl::Texture,
    render::{View, opengl::context::RenderContext},
};

/// A view, and the depth texture that it is drawn to.
#[derive(Clone, Copy)]
pub struct CullRequest<'a> {
    pub view: &'a View,
    /// In pixels.
    pub lod_tolerance: f32,
    /// Cleared.
    pub depth: &'a Texture,
    pub layer: u32,
    /// The visibility buffer that goes with `depth`, if the atoms are to be shaded.
    pub atom_visibility: Option<&'a Texture>,
    /// `false` if the caller has drawn the atoms' spheres itself.
    pub includes_spheres: bool,
}

/// `None` draws nothing.
pub type OptionalDrawList = Option<Rc<dyn DrawList>>;

/// The draw commands of a whole scene for one view. They are valid until the scene is next updated or culled.
#[derive(Clone)]
pub struct DrawLists {
    pub view: View,
    /// Whether the back faces of closed meshes are culled even where their material is double-sided.
    culls_closed_meshes: bool,
    has_section: bool,
    /// In the order of [`GpuScene::iter_mesh_sets`].
    pub meshes: Vec<OptionalDrawList>,
    /// The spheres and the bonds of each molecule.
    pub molecules: Vec<[OptionalDrawList; 2]>,
}

/// Draws the depth of some lists.
pub type DrawDepth<'a> = dyn FnMut(&mut RenderContext, &DrawLists) -> Result<()> + 'a;

pub trait Culler {
    /// Frustum culling and LOD selection, for a light's view.
    fn cull_frustum(&self, context: &mut RenderContext, scene: &GpuScene, request: CullRequest) -> Result<DrawLists>;

    /// The same with occlusion culling, for the camera. It calls `draw_depth` for each phase, and tests the later ones
    /// against the depth of the earlier ones. Returns everything that is visible.
    fn cull_occluded(
        &self,
        context: &mut RenderContext,
        scene: &GpuScene,
        request: CullRequest,
        draw_depth: &mut DrawDepth,
    ) -> Result<DrawLists>;

    /// Whether `view` can be drawn at full detail at an interactive rate.
    fn allows_full_detail(&self, context: &RenderContext, scene: &GpuScene, view: &View) -> bool;
}

impl DrawLists {
    /// Draws nothing.
    pub fn new(scene: &GpuScene, request: CullRequest) -> Self {
        let eye = request.view.eye.as_dvec3();
        let is_outside = eye.distance(eye.max(scene.bounds.min).min(scene.bounds.max)) > 0.01;
        Self {
            view: *request.view,
            culls_closed_meshes: is_outside && request.lod_tolerance > 0.0,
            has_section: scene.section_plane.is_some(),
            meshes: Vec::new(),
            molecules: Vec::new(),
        }
    }

    pub fn culls_back_faces(&self, batch: &MeshBatch, material: &MaterialState) -> bool {
        // A section exposes the inside.
        !self.has_section && (!material.is_double_sided || self.culls_closed_meshes && batch.is_closed)
    }
}
