//! The OpenGL back end: a retained, GPU-driven renderer.
//!
//! [`gpu_scene`] keeps the scene resident, [`culling`] turns it into draw commands in compute shaders, and [`frame`] has the order of the
//! [`passes`]. [`software_driver`] holds what only llvmpipe needs.

mod accumulation;
mod backend;
mod bindings;
mod context;
mod culling;
mod frame;
mod gpu_scene;
mod passes;
mod profile;
mod ray_tracing;
mod shaders;
mod software_driver;
mod submission;
mod target_pool;

pub use self::{
    backend::{FrameTiming, OpenGlBackend},
    profile::{ComputeCullingLimits, CpuCullingLimits, CullingMode, DeviceProfile},
    shaders::{is_shader, list_shading_models},
};
