//! The effect of a linear transform on lengths and normals.

use glam::{DMat3, DVec3};

/// An upper bound on the largest singular value (by Gershgorin's theorem). Exact for a similarity transform.
pub fn compute_max_scale(matrix: DMat3) -> f32 {
    ((matrix.transpose() * matrix).abs() * DVec3::ONE).max_element().sqrt() as f32
}

/// The inverse transpose times the determinant. It transforms cross products, and thus normals, even for a singular matrix.
pub fn compute_cofactor_matrix(DMat3 { x_axis, y_axis, z_axis }: DMat3) -> DMat3 {
    DMat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis))
}
