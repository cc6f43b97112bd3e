//! Conversions from ufbx's math types and ids.

use glam::{DAffine3, DQuat, DVec3, Vec4};

use crate::scene::NodeId;

/// Nodes are added in ufbx's order, in which parents precede their children.
pub fn to_node_id(node: &ufbx::Node) -> NodeId {
    NodeId::new(node.element.typed_id as usize)
}

pub fn to_dvec3(value: ufbx::Vec3) -> DVec3 {
    DVec3::new(value.x, value.y, value.z)
}

pub fn to_vec4(value: ufbx::Vec4) -> Vec4 {
    Vec4::new(value.x as f32, value.y as f32, value.z as f32, value.w as f32)
}

pub fn to_dquat(value: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(value.x, value.y, value.z, value.w)
}

pub fn to_daffine3(matrix: &ufbx::Matrix) -> DAffine3 {
    let ufbx::Matrix { m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23 } = *matrix;
    DAffine3::from_cols_array(&[m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23])
}

/// Returns a numeric, Boolean or enum property of `element` or of its template.
pub fn find_scalar_property(element: &ufbx::Element, name: &str) -> Option<f64> {
    ufbx::find_prop(&element.props, name).map(|property| property.value_vec4.x)
}
