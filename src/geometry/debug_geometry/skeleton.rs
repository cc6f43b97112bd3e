//! Lines that show the posed joints and bones of a model's skins.

use std::sync::Arc;

use glam::{DAffine3, Vec3};

use crate::scene::{NodeId, OverlayLines, SceneInstance};

/// The half-size of the cross that marks a joint, in world units.
const JOINT_RADIUS: f32 = 0.012;

/// Returns the bone lines and the joint lines.
pub fn build_skeleton_lines(objects: &[SceneInstance]) -> [OverlayLines; 2] {
    let (mut bones, mut joints) = (Vec::new(), Vec::new());
    for SceneInstance { scene, pose, world_from_file, .. } in
        objects.iter().filter(|object| !object.scene.skins.is_empty())
    {
        let joint_position = |node| world_from_file.transform_point3(pose.file_from_node(node).translation).as_vec3();
        // For each node, the nearest joint among itself and its ancestors.
        let mut nearest_joints: Vec<Option<NodeId>> = vec![None; scene.nodes.len()];
        for joint in scene.skins.iter().flat_map(|skin| &skin.joints) {
            nearest_joints[joint.node.index()] = Some(joint.node);
        }
        for (id, node) in scene.nodes.iter_with_ids() {
            let parent_joint = node.parent.and_then(|parent| nearest_joints[parent.index()]);
            if nearest_joints[id.index()].is_some() {
                joints.extend(
                    Vec3::AXES.map(|axis| [-1.0, 1.0].map(|side| joint_position(id) + side * JOINT_RADIUS * axis)),
                );
                bones.extend(
                    parent_joint
                        .into_iter()
                        .flat_map(|parent_joint| build_bone_edges(joint_position(parent_joint), joint_position(id))),
                );
            } else {
                nearest_joints[id.index()] = parent_joint;
            }
        }
    }
    [(bones, [255, 226, 92], 1.2), (joints, [255, 96, 96], 2.0)].map(|(segments, color, width)| OverlayLines {
        segments: Arc::new(segments),
        world_from_local: DAffine3::IDENTITY,
        color,
        width,
        hidden_opacity: 1.0,
    })
}

/// The edges of an octahedron that is widest near `head`, which shows the bone's direction.
fn build_bone_edges(head: Vec3, tail: Vec3) -> impl Iterator<Item = [Vec3; 2]> {
    let (tangent, bitangent) = (tail - head).normalize_or(Vec3::Y).any_orthonormal_pair();
    let radius = (0.1 * head.distance(tail)).min(2.0 * JOINT_RADIUS);
    let ring = [tangent, bitangent, -tangent, -bitangent].map(|side| head.lerp(tail, 0.15) + side * radius);
    (0..4).flat_map(move |side| [head, tail, ring[(side + 1) % 4]].map(|end| [ring[side], end]))
}
