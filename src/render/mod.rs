//! Turns a [`RenderRequest`] into an image, with OpenGL or on the CPU.
//!
//! [`Renderer`] holds both back ends behind [`RenderBackend`], and [`TiledRender`] drives either one offscreen. The other
//! modules here hold what the back ends compute alike: views, lights, the section and the debug views.

mod atoms;
mod backend;
pub mod cpu;
mod debug_views;
mod lights;
pub mod opengl;
mod output_image;
mod renderer;
mod request;
pub mod section;
mod tiled;
mod view;
mod wipe;

pub use self::{
    backend::*,
    output_image::{Encoding, TilePixels},
    renderer::Renderer,
    request::*,
    tiled::TiledRender,
    view::{Projection, View},
};
