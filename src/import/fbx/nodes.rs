//! Converts the node hierarchy, with its axes, units, cameras and visibility.

use anyhow::Result;
use glam::{DAffine3, DMat3, DVec3};

use super::conversions::{find_scalar_property, to_dquat, to_dvec3, to_node_id};
use crate::{
    import::{ImportContext, WarningKind, limits},
    math::SignedAxis,
    scene::{CameraProjection, FileCamera, Node, NodeTransform, Scene},
};

pub fn add_nodes(file: &ufbx::Scene, context: &mut ImportContext) -> Result<()> {
    limits::NODES.check_count(file.nodes.len())?;
    let scene = &mut context.scene;
    for node in &file.nodes {
        let ufbx::Transform { translation, rotation, scale } = node.local_transform;
        let (translation, rotation, scale) = (to_dvec3(translation), to_dquat(rotation), to_dvec3(scale));
        let id = scene.nodes.push(Node {
            name: node.element.name.to_string(),
            parent: node.parent.as_deref().map(to_node_id),
            transform: NodeTransform::Trs { translation, rotation, scale },
            ..Node::default()
        });
        // Autodesk applications also save their viewports, as cameras named "Producer Top" and so on.
        if let Some(camera) = node.camera.as_deref().filter(|_| !node.element.name.starts_with("Producer ")) {
            scene.cameras.push(FileCamera::new(node.element.name.to_string(), id, convert_projection(camera)));
        }
    }
    scene.meters_per_unit = Some(file.settings.unit_meters).filter(|meters| meters.is_normal() && *meters > 0.0);
    apply_coordinate_axes(file, scene);
    if !file.lights.is_empty() {
        context.add_note(
            WarningKind::UnsupportedFeature,
            "Lights were skipped, because FBX defines no unit for their intensity.",
        );
    }
    Ok(())
}

fn convert_projection(camera: &ufbx::Camera) -> CameraProjection {
    match camera.projection_mode {
        ufbx::ProjectionMode::Perspective => {
            CameraProjection::Perspective { view_angle: camera.field_of_view_deg.y.to_radians() as f32 }
        }
        ufbx::ProjectionMode::Orthographic => {
            CameraProjection::Orthographic { height: camera.orthographic_size.y as f32 }
        }
    }
}

/// Sets `scene.up`. If the file's front axis or handedness is nonstandard, rotates or mirrors the root about the up
/// axis.
fn apply_coordinate_axes(file: &ufbx::Scene, scene: &mut Scene) {
    let ufbx::CoordinateAxes { right, up, front } = file.settings.axes;
    // Both enums list the axes in the same order; ufbx has an additional last value for "unknown".
    let [right, up, front] = [right, up, front].map(|axis| SignedAxis::ALL.get(axis as usize).copied());
    scene.up = up.unwrap_or(scene.up);
    let get_direction =
        |axis: Option<SignedAxis>| axis.map_or(DVec3::ZERO, |axis| axis.rotation_to_y_up().transpose() * DVec3::Y);
    let upright_from_file = DMat3::from_cols(get_direction(right), get_direction(up), get_direction(front)).transpose();
    if upright_from_file.determinant() != 0.0 {
        let root_rotation = scene.up.rotation_to_y_up().transpose() * upright_from_file;
        scene.nodes[to_node_id(&file.root_node)].transform = NodeTransform::Matrix(DAffine3::from_mat3(root_rotation));
    }
}

/// Returns whether each node is hidden: by its own flag, its display layer or an ancestor, or because it is a lower
/// level of detail or a collision mesh.
pub fn find_hidden_nodes(file: &ufbx::Scene) -> Vec<bool> {
    let mut is_hidden: Vec<bool> = file.nodes.iter().map(|node| !node.visible || is_collision_mesh(node)).collect();
    let in_hidden_layers =
        file.display_layers.iter().filter(|layer| !layer.visible).flat_map(|layer| layer.nodes.iter());
    let lod_groups = file.lod_groups.iter().flat_map(|group| group.element.instances.iter());
    let lower_lods = lod_groups.flat_map(|group| group.children.iter().filter(|child| !is_helper_node(child)).skip(1));
    for node in in_hidden_layers.chain(lower_lods) {
        is_hidden[to_node_id(node).index()] = true;
    }
    for node in &file.nodes {
        let inherits_visibility =
            is_helper_node(node) || find_scalar_property(&node.element, "Visibility Inheritance") != Some(0.0);
        if let Some(parent) = node.parent.as_deref().filter(|_| inherits_visibility) {
            is_hidden[to_node_id(node).index()] |= is_hidden[to_node_id(parent).index()];
        }
    }
    is_hidden
}

/// Unreal Engine's prefixes for convex, box, sphere and capsule collision geometry.
fn is_collision_mesh(node: &ufbx::Node) -> bool {
    // Maya puts namespaces before the name.
    let name = node.element.name.rsplit(':').next().unwrap_or_default().to_ascii_uppercase();
    ["UCX_", "UBX_", "USP_", "UCP_"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether ufbx generated `node` to hold part of its parent's transform.
fn is_helper_node(node: &ufbx::Node) -> bool {
    node.is_geometry_transform_helper || node.is_scale_helper
}
