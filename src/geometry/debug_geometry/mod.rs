//! Geometry for the debug views: normal lines, skeleton lines and UV layouts.

mod normals;
mod skeleton;
mod uv_layout;

pub use self::{normals::build_normal_lines, skeleton::build_skeleton_lines, uv_layout::build_uv_layout};
