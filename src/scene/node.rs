//! The node hierarchy, and the meshes and skins that are attached to it.

use glam::{DAffine3, DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::{Extras, Id, MeshId};

pub type NodeId = Id<Node>;
pub type SkinId = Id<Skin>;
pub type InstanceId = Id<NodeMesh>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub parent: Option<NodeId>,
    /// In double precision, because it holds the local origin of a mesh that is far from the file's origin.
    pub transform: NodeTransform,
    /// The morph target weights in the rest pose. Missing weights are zero.
    pub morph_weights: Vec<f32>,
    /// Whether the file hides it and its descendants. Their meshes and lights are in [`HiddenContent`](super::HiddenContent).
    pub is_hidden: bool,
    pub extras: Extras,
}

/// From a node's space to its parent's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeTransform {
    /// Translation, rotation and scale, which can be animated separately.
    Trs { translation: DVec3, rotation: DQuat, scale: DVec3 },
    /// May also shear.
    Matrix(DAffine3),
}

impl Default for NodeTransform {
    fn default() -> Self {
        Self::from_translation(DVec3::ZERO)
    }
}

impl NodeTransform {
    pub fn from_translation(translation: DVec3) -> Self {
        Self::Trs { translation, rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }

    pub fn to_matrix(&self) -> DAffine3 {
        match *self {
            Self::Trs { translation, rotation, scale } => {
                DAffine3::from_scale_rotation_translation(scale, rotation, translation)
            }
            Self::Matrix(matrix) => matrix,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct NodeMesh {
    pub node: NodeId,
    pub mesh: MeshId,
    pub skin: Option<SkinId>,
}

impl NodeMesh {
    pub fn without_skin(node: NodeId, mesh: MeshId) -> Self {
        Self { node, mesh, skin: None }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Skin {
    pub joints: Vec<Joint>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Joint {
    pub node: NodeId,
    /// The inverse bind matrix.
    pub joint_from_mesh: DAffine3,
}
