//! Converts the conventions of authoring tools to those of [`Scene`].

use glam::{Affine2, DVec3, Vec2, Vec3};

use crate::scene::{
    AlphaMode, AnimatedProperty, AnimationTrack, ColorChannel, JointInfluences, KeyframeInterpolation, Material, Node,
    NodeId, NodeTransform, Scene, TextureMap, TextureSlot,
};

/// Converts a UV transform from a bottom-left to a top-left image origin.
pub fn flip_uv_transform(transform: Affine2) -> Affine2 {
    let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
    flip * transform * flip
}

/// Assigns `map` to `slot` for a format in which a texture replaces the factor. In a [`Material`] it multiplies it.
pub fn replace_factor_with_map(material: &mut Material, slot: TextureSlot, mut map: TextureMap) {
    match slot {
        TextureSlot::BaseColor => material.base_color = Vec3::ONE,
        TextureSlot::Opacity => {
            (material.opacity, material.alpha_mode, map.channel) = (1.0, AlphaMode::Blend, ColorChannel::Alpha)
        }
        TextureSlot::Roughness => material.roughness = 1.0,
        TextureSlot::Metallic => material.metallic = 1.0,
        TextureSlot::Emissive => material.emissive = Vec3::ONE,
        TextureSlot::Clearcoat => material.clearcoat = 1.0,
        TextureSlot::ClearcoatRoughness => material.clearcoat_roughness = 1.0,
        _ => {}
    }
    material.maps.insert(slot, map);
}

/// Returns `node` if `origin` is zero, and otherwise a new child that is translated by `origin`.
pub fn ensure_origin_node(scene: &mut Scene, node: NodeId, origin: DVec3) -> NodeId {
    if origin == DVec3::ZERO {
        return node;
    }
    scene.nodes.push(Node { parent: Some(node), transform: NodeTransform::from_translation(origin), ..Node::default() })
}

/// Each key is a time in seconds and the components of a value.
pub fn build_linear_track<Value: IntoIterator<Item = f64>>(
    node: NodeId,
    property: AnimatedProperty,
    keys: impl Iterator<Item = (f64, Value)>,
) -> AnimationTrack {
    let (mut times, mut values) = (Vec::new(), Vec::new());
    for (time, value) in keys {
        times.push(time as f32);
        values.extend(value);
    }
    AnimationTrack { node, property, interpolation: KeyframeInterpolation::Linear, times, values }
}

/// Allows 16 joints per vertex. Further weights are negligible.
const MAX_INFLUENCE_SETS: usize = 4;

/// Packs the joints and weights of each vertex into sets of four, in descending order of weight and normalized to a
/// sum of one. A vertex without weights is bound to `fallback_joint`.
pub fn build_influence_sets<Weights: IntoIterator<Item = (u16, f32)>>(
    vertices: impl ExactSizeIterator<Item = Weights>,
    fallback_joint: u16,
) -> Vec<Vec<JointInfluences>> {
    let vertex_count = vertices.len();
    let (mut sets, mut weights) = (Vec::<Vec<JointInfluences>>::new(), Vec::new());
    for (vertex, all_weights) in vertices.enumerate() {
        weights.clear();
        weights.extend(all_weights.into_iter().filter(|&(_, weight)| weight > 0.0));
        if weights.is_empty() {
            weights.push((fallback_joint, 1.0));
        }
        weights.sort_by(|a, b| b.1.total_cmp(&a.1));
        weights.truncate(4 * MAX_INFLUENCE_SETS);
        let sum: f32 = weights.iter().map(|&(_, weight)| weight).sum();
        sets.resize_with(sets.len().max(weights.len().div_ceil(4)), || vec![JointInfluences::default(); vertex_count]);
        for (rank, &(joint, weight)) in weights.iter().enumerate() {
            let influences = &mut sets[rank / 4][vertex];
            (influences.joints[rank % 4], influences.weights[rank % 4]) = (joint, weight / sum);
        }
    }
    sets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stores_fifth_joint_in_second_influence_set() {
        let five_joints = vec![(0, 1.0), (1, 1.0), (2, 1.0), (3, 1.0), (4, 4.0)];
        let sets = build_influence_sets([five_joints, vec![(1, 0.0)]].into_iter(), 9);
        assert_eq!(sets[0][0], JointInfluences { joints: [4, 0, 1, 2], weights: [0.5, 0.125, 0.125, 0.125] });
        assert_eq!(sets[1][0], JointInfluences { joints: [3, 0, 0, 0], weights: [0.125, 0.0, 0.0, 0.0] });
        assert_eq!(sets[0][1], JointInfluences { joints: [9, 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] });
    }
}
