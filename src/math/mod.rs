//! Bounding boxes, axes, planes, color conversion and sampling, which glam does not provide.

mod axis;
mod bounds;
pub mod color;
mod matrix;
mod plane;
pub mod sampling;

pub use axis::SignedAxis;
pub use bounds::BoundingBox;
pub use matrix::{compute_cofactor_matrix, compute_max_scale};
pub use plane::Plane;
