//! Cameras stored in model files.

use serde::{Deserialize, Serialize};

use super::{Extras, NodeId};

/// A camera stored in a file. It is at its node's origin and looks along the node's -Z.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileCamera {
    pub name: String,
    pub node: NodeId,
    pub lens: CameraProjection,
    /// Width over height. The viewer ignores this and the clip distances, which are kept for export.
    pub aspect_ratio: Option<f32>,
    /// In the file's units.
    pub near: Option<f32>,
    pub far: Option<f32>,
    pub extras: Extras,
}

impl FileCamera {
    pub fn new(name: String, node: NodeId, lens: CameraProjection) -> Self {
        Self { name, node, lens, aspect_ratio: None, near: None, far: None, extras: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum CameraProjection {
    /// The vertical field of view, in radians.
    Perspective { view_angle: f32 },
    /// The height of the view volume, in file units.
    Orthographic { height: f32 },
}
