//! The contents of a model file as plain data. Every importer returns a [`Scene`], so later stages are format-independent.

mod animation;
mod deformation;
mod file_camera;
mod id;
mod image;
mod light;
mod material;
mod mesh;
mod metadata;
mod molecule;
mod node;
mod orbit_camera;
mod overlay_lines;
mod pick_ray;
mod pose;
mod scene_instance;
mod view_overrides;
mod warning;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::{
    animation::*, deformation::*, file_camera::*, id::*, image::*, light::*, material::*, mesh::*, metadata::*,
    molecule::*, node::*, orbit_camera::*, overlay_lines::*, pick_ray::*, pose::*, scene_instance::*,
    view_overrides::*, warning::*,
};
use crate::math::SignedAxis;

/// Coordinates are in file space: not rotated to +Y up, scaled or centered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scene {
    /// A parent comes before its children.
    pub nodes: IdVec<Node>,
    pub meshes: IdVec<Mesh>,
    /// Each attaches a mesh to a node.
    pub instances: IdVec<NodeMesh>,
    #[serde(skip)]
    pub molecule: Option<Arc<Molecule>>,
    pub appearance: Arc<MaterialLibrary>,
    pub variants: Vec<MaterialVariant>,
    pub lights: Vec<(NodeId, Light)>,
    /// In stops, and never positive. Applies to all of `lights`, which keep the file's own intensities.
    pub light_exposure: f32,
    pub cameras: Vec<FileCamera>,
    pub skins: IdVec<Skin>,
    pub clips: Vec<AnimationClip>,
    pub up: SignedAxis,
    /// `None` where the format has no units.
    pub meters_per_unit: Option<f64>,
    /// Whether the file has parts that a slicer subtracts from the others. They are not among `instances`.
    pub has_negative_parts: bool,
    pub hidden: HiddenContent,
    pub metadata: SceneMetadata,
    #[serde(skip)]
    pub mesh_bounds: MeshBoundsCache,
}

/// The materials of a scene and their images. They can be edited without copying the geometry.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MaterialLibrary {
    pub materials: IdVec<Material>,
    pub images: IdVec<Arc<Image>>,
}

/// A named set of material overrides, as in `KHR_materials_variants`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MaterialVariant {
    pub name: String,
    pub material_assignments: Vec<(MeshId, MaterialId)>,
}

/// The meshes and lights of the nodes that the file hides with [`Node::is_hidden`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HiddenContent {
    pub instances: Vec<NodeMesh>,
    pub lights: Vec<(NodeId, Light)>,
}

impl Scene {
    /// The factor by which a renderer multiplies the intensity of each of [`Self::iter_enabled_lights`].
    pub fn light_scale(&self) -> f32 {
        self.light_exposure.exp2()
    }

    /// Summed over all copies in the assembly.
    pub fn atom_count(&self) -> u64 {
        self.molecule.as_deref().map_or(0, Molecule::atom_count)
    }

    /// The number of points, lines or triangles, summed over all instances.
    pub fn count_primitives(&self, topology: Topology) -> u64 {
        let meshes = self.instances.iter().map(|instance| &self.meshes[instance.mesh]);
        meshes.filter(|mesh| mesh.topology == topology).map(|mesh| mesh.primitive_count() as u64).sum()
    }

    /// For each instance, whether the rest pose or any clip can deform it.
    pub fn find_deformable_instances(&self) -> Vec<bool> {
        let mut is_morphed: Vec<_> =
            self.nodes.iter().map(|node| node.morph_weights.iter().any(|&weight| weight != 0.0)).collect();
        for track in self.clips.iter().flat_map(|clip| &clip.tracks) {
            is_morphed[track.node.index()] |= track.property == AnimatedProperty::MorphWeights;
        }
        let is_deformable = |instance: &NodeMesh| {
            let mesh = &self.meshes[instance.mesh];
            deformation::find_skin(instance, mesh).is_some()
                || is_morphed[instance.node.index()] && !mesh.morph_targets.is_empty()
        };
        self.instances.iter().map(is_deformable).collect()
    }
}
