//! The render passes. Each takes its inputs as arguments, binds all that it reads, and returns its outputs.
//! A pass has a type of its own only if it caches something between frames.

pub mod atoms;
pub mod bloom;
pub mod depth_maps;
pub mod ground;
pub mod ibl;
pub mod lighting;
pub mod lines;
pub mod meshes;
pub mod outline;
pub mod post_process;
pub mod prepass;
pub mod resample;
pub mod selection_outline;
pub mod shading;
pub mod shadow_maps;
pub mod sky_occlusion;
pub mod sky_shadows;
pub mod ssao;
pub mod transparency;
