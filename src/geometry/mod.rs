//! Work on meshes and atoms that no one file format owns.

pub mod atoms;
mod connected_components;
pub mod debug_geometry;
mod default_scene;
#[cfg(test)]
mod fixtures;
mod local_origin;
pub mod lod;
mod mesh_analysis;
pub mod model_analysis;
mod normals;
pub mod picking;
pub mod procedural_meshes;
mod section;
mod surface_samples;
mod tangents;
mod triangulate;
mod vertices;
mod weld;

pub use connected_components::find_connected_components;
pub use default_scene::build_default_scene;
pub use local_origin::{
    DistantCluster, compute_local_origin, rebase_distant_cluster, recenter_positions, split_distant_cluster,
};
pub use mesh_analysis::{DefectEdgeList, MeshAnalysis, VolumeError};
pub use normals::{SeamMode, SmoothingMode, generate_normals};
pub use section::SectionCap;
pub use surface_samples::{SurfacePoint, sample_surface};
pub use tangents::generate_tangents;
pub use triangulate::Triangulator;
pub use vertices::{compact_indices, select_vertices, split_mesh};
pub use weld::{WeldedKeys, to_position_key, weld_keys, weld_vertices};
