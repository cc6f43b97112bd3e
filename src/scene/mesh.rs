//! Meshes: indexed primitives with one material.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::{Extras, Id, MaterialId};

pub type MeshId = Id<Mesh>;

/// How many sets of texture coordinates a mesh may carry.
pub const MAX_UV_SETS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Topology {
    Points,
    Lines,
    /// Counter-clockwise from the front.
    #[default]
    Triangles,
}

impl Topology {
    pub fn vertices_per_primitive(self) -> usize {
        self as usize + 1
    }
}

/// The vertex attributes that skinning and morphing deform.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MeshShape {
    /// All finite.
    pub positions: Vec<Vec3>,
    /// Normalized. Without normals, triangles are flat shaded, and lines and colored points are unlit.
    pub normals: Vec<Vec3>,
    /// As in glTF: the bitangent is `cross(normal, xyz) * w`, and points up in the normal map.
    /// Without tangents, the fragment shader derives the tangent frame from the UVs.
    pub tangents: Vec<Vec4>,
}

/// Each attribute is either empty or as long as `shape.positions`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mesh {
    pub name: String,
    pub topology: Topology,
    pub shape: MeshShape,
    /// At most [`MAX_UV_SETS`], none empty. (0, 0) is the top left corner of an image, as in glTF.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Linear RGBA from 0 to 65,535, which multiplies the base colour.
    pub colors: Vec<[u16; 4]>,
    /// The length is a multiple of the vertices per primitive, and every index is in range.
    pub indices: Vec<u32>,
    pub material: MaterialId,
    /// The joint influences of each vertex, four per set.
    pub influence_sets: Vec<Vec<JointInfluences>>,
    pub morph_targets: Vec<MorphTarget>,
    /// The `extras` of the glTF mesh that contains this primitive.
    pub extras: Extras,
    pub primitive_extras: Extras,
}

impl Mesh {
    pub fn new(topology: Topology, positions: Vec<Vec3>, indices: Vec<u32>, material: MaterialId) -> Self {
        Self {
            name: String::new(),
            topology,
            shape: MeshShape { positions, ..MeshShape::default() },
            uv_sets: Vec::new(),
            colors: Vec::new(),
            indices,
            material,
            influence_sets: Vec::new(),
            morph_targets: Vec::new(),
            extras: None,
            primitive_extras: None,
        }
    }

    pub fn has_only_positions(&self) -> bool {
        let Self { shape, uv_sets, colors, influence_sets, morph_targets, .. } = self;
        [shape.normals.len(), uv_sets.len(), colors.len(), influence_sets.len(), morph_targets.len()] == [0; 5]
    }

    pub fn primitive_count(&self) -> usize {
        self.indices.len() / self.topology.vertices_per_primitive()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct JointInfluences {
    /// Indices into [`Skin::joints`](super::Skin::joints).
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MorphTarget {
    /// Added to the mesh's shape at weight 1. An unaffected attribute is empty.
    pub offsets: MeshShape,
}
