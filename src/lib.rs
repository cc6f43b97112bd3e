//! micro3d, a real-time PBR model viewer.
//!
//! Data flows one way: file, [`scene::Scene`], GPU, image. `docs/architecture.md` has the layers.

pub mod app;
pub mod capture;
pub mod cli;
pub mod editor;
pub mod export;
pub mod geometry;
pub mod gl;
pub mod headless;
pub mod ibl;
pub mod import;
pub mod math;
pub mod render;
pub mod scene;
pub mod settings;
pub mod shader_preprocessor;
pub mod ui;
pub mod util;
