//! Helpers for the readers of plain mesh formats: named nodes and meshes, UV flipping and sRGB vertex colors.

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::{ImportContext, conventions::ensure_origin_node};
use crate::{
    math::color::{LINEAR_FROM_SRGB_BYTE, decode_srgb},
    scene::{AlphaMode, Material, Mesh, Node, NodeId, NodeMesh, NodeTransform},
};

pub fn add_node(context: &mut ImportContext, name: String, parent: Option<NodeId>, origin: DVec3) -> NodeId {
    context.scene.nodes.push(Node {
        name,
        parent,
        transform: NodeTransform::from_translation(origin),
        ..Node::default()
    })
}

/// Attaches `mesh` to `node`, and names it after the node.
pub fn add_mesh(context: &mut ImportContext, node: NodeId, mesh: Mesh) {
    add_mesh_at(context, node, DVec3::ZERO, mesh);
}

/// Like [`add_mesh`], for positions that are relative to `origin` in the node's space.
pub fn add_mesh_at(context: &mut ImportContext, node: NodeId, origin: DVec3, mesh: Mesh) {
    let mesh = context.scene.meshes.push(Mesh { name: context.scene.nodes[node].name.clone(), ..mesh });
    let node = ensure_origin_node(&mut context.scene, node, origin);
    context.scene.instances.push(NodeMesh::without_skin(node, mesh));
}

/// Gives `mesh` a white, alpha-blended material if its vertex colors have alpha. All-zero alpha is treated as padding.
pub fn blend_vertex_alpha(context: &mut ImportContext, mesh: &mut Mesh) {
    if mesh.colors.iter().any(|color| color[3] < u16::MAX) && mesh.colors.iter().any(|color| color[3] > 0) {
        mesh.material = context.add_material(Material {
            base_color: Vec3::ONE,
            alpha_mode: AlphaMode::Blend,
            ..Material::default()
        });
    }
}

/// Converts a texture coordinate from a bottom-left to a top-left image origin.
pub fn flip_uv(u: f64, v: f64) -> Vec2 {
    Vec2::new(u as f32, (1.0 - v) as f32)
}

/// Converts sRGB and alpha in `0.0..=1.0` to a linear vertex color.
pub fn decode_srgb_floats(color: Vec4) -> [u16; 4] {
    let linear = color.truncate().map(decode_srgb).extend(color.w);
    (linear * 65535.0 + 0.5).to_array().map(|channel| channel as u16)
}

/// Converts 8-bit sRGB and alpha to a linear vertex color.
pub fn decode_srgb_bytes([red, green, blue, alpha]: [u8; 4]) -> [u16; 4] {
    let table = &*LINEAR_FROM_SRGB_BYTE;
    [table[usize::from(red)], table[usize::from(green)], table[usize::from(blue)], u16::from(alpha) * 257]
}

/// Returns the full-intensity value of floating-point `channels`: exporters use either 1 or 255.
pub fn detect_color_scale(channels: impl IntoIterator<Item = f64>) -> f64 {
    if channels.into_iter().any(|channel| channel > 2.0) { 255.0 } else { 1.0 }
}
