//! The algorithms that only a software driver needs. Mesa's llvmpipe serves CI, virtual machines and thumbnailers.
//!
//! It transforms vertices on one thread, shades 16 pixels for each triangle that touches them, and pays for each texture
//! lookup. So the CPU culls before it draws and ray casts large molecules. A dense scene is shaded in one deferred pass,
//! from a G-buffer into which the CPU rasterizes the untextured meshes.

mod cluster_culling;
mod cluster_geometry;
mod culler;
mod deferred;
mod draw_list;
mod gbuffer_resolve;
mod occlusion_buffer;
mod triangle_culling;
mod visibility_buffer;

pub use self::{culler::CpuCuller, deferred::DeferredShading};
