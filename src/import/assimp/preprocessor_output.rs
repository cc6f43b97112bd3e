//! The data that the format-specific preprocessors pass to the scene conversion.

use glam::DAffine3;
use rustc_hash::FxHashMap;

use crate::import::Warning;

/// The id prefix of generated helper nodes, which are excluded from the imported scene.
pub const PROXY_PREFIX: &str = "$proxy-";

/// Each Assimp importer has its own conventions for the same fields.
#[derive(Clone, Copy, PartialEq)]
pub enum AssimpFormat {
    Collada,
    ThreeDs,
    DirectX,
}

/// Data that preprocessing extracts from the file, because Assimp discards it.
#[derive(Default)]
pub struct PreprocessorOutput {
    pub warnings: Vec<Warning>,
    /// The `f64` transform of the parent of each marker node, by the marker's name.
    pub exact_transforms: FxHashMap<String, DAffine3>,
    /// For each Assimp mesh, whether each face is flat-shaded.
    pub flat_faces: Vec<Vec<bool>>,
    /// Whether nodes are named by `name` instead of `id`. Names need not be unique, so nothing may reference the nodes.
    pub uses_node_names: bool,
    pub is_from_sketchup: bool,
    /// Encoded image files, by the name that materials reference.
    pub embedded_images: FxHashMap<String, Vec<u8>>,
    pub clips: Vec<ClipSpan>,
    /// By the name of the base mesh.
    pub morphs: FxHashMap<String, MorphController>,
}

pub struct ClipSpan {
    pub name: String,
    /// In seconds.
    pub start: f64,
    pub end: Option<f64>,
}

pub struct MorphController {
    /// Whether the targets store offsets instead of absolute positions.
    pub is_relative: bool,
    pub targets: Vec<MorphProxy>,
}

pub struct MorphProxy {
    pub node_name: String,
    pub default_weight: f64,
}
