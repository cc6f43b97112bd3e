//! Renderer tests on a real OpenGL context, against analytic results.

mod atoms;
mod bsdf;
mod camera;
mod cpu_backend;
mod culling;
mod debug_views;
mod fixture;
mod golden;
mod gpu_pipeline;
mod ibl;
mod lights;
mod lines;
mod materials;
mod occlusion;
mod post_process;
mod scene_builder;
mod section;
mod selection;
mod shaders;
mod shading;
mod shadows;
mod textures;
mod transparency;
mod white_furnace;
