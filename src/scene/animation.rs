//! Animation clips and keyframe interpolation (glTF 2.0, appendix C).

use glam::{DQuat, DVec3, DVec4};
use serde::{Deserialize, Serialize};

use super::{NodeId, NodeTransform};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AnimationClip {
    pub name: String,
    /// In seconds.
    pub duration: f32,
    pub tracks: Vec<AnimationTrack>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AnimationTrack {
    pub node: NodeId,
    pub property: AnimatedProperty,
    pub interpolation: KeyframeInterpolation,
    /// In seconds, ascending. Never empty.
    pub times: Vec<f32>,
    /// The property's components for each key. A cubic key has three values: in-tangent, value and out-tangent.
    pub values: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AnimatedProperty {
    Translation,
    /// A quaternion: x, y, z, w.
    Rotation,
    Scale,
    MorphWeights,
    /// The weight of the morph target with this index.
    MorphWeight(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum KeyframeInterpolation {
    Step,
    Linear,
    Cubic,
}

impl KeyframeInterpolation {
    pub fn values_per_key(self) -> usize {
        if self == Self::Cubic { 3 } else { 1 }
    }
}

/// The animatable properties of a node.
pub(super) struct AnimatedNodeState {
    pub transform: NodeTransform,
    pub morph_weights: Vec<f32>,
}

/// Two adjacent keys, and the normalized position of a time between them.
#[derive(Clone, Copy)]
struct KeyframeInterval {
    from: usize,
    to: usize,
    duration: f64,
    fraction: f64,
}

/// The order of the three values in a cubic key.
#[derive(Clone, Copy)]
enum CubicKeyComponent {
    InTangent,
    Value,
    OutTangent,
}

impl AnimationTrack {
    /// The number of scalars per value: three, four, or one for each morph target.
    pub fn component_count(&self) -> usize {
        self.values.len() / (self.times.len() * self.interpolation.values_per_key())
    }

    pub(super) fn apply_to_node(&self, seconds: f32, node: &mut AnimatedNodeState) {
        let interval = self.find_interval(seconds);
        let component = |index| self.interpolate_component(interval, index);
        if self.property == AnimatedProperty::MorphWeights {
            node.morph_weights = (0..self.component_count()).map(|index| component(index) as f32).collect();
            return;
        }
        if let AnimatedProperty::MorphWeight(target_index) = self.property {
            let target_index = usize::from(target_index);
            node.morph_weights.resize(node.morph_weights.len().max(target_index + 1), 0.0);
            node.morph_weights[target_index] = component(0) as f32;
            return;
        }
        let (mut scale, mut rotation, mut translation) = match node.transform {
            NodeTransform::Trs { translation, rotation, scale } => (scale, rotation, translation),
            NodeTransform::Matrix(matrix) if matrix.matrix3.determinant() != 0.0 => {
                matrix.to_scale_rotation_translation()
            }
            NodeTransform::Matrix(singular) => (DVec3::ZERO, DQuat::IDENTITY, singular.translation),
        };
        match self.property {
            AnimatedProperty::Translation => translation = DVec3::from_array(std::array::from_fn(component)),
            AnimatedProperty::Scale => scale = DVec3::from_array(std::array::from_fn(component)),
            AnimatedProperty::Rotation => rotation = self.interpolate_rotation(interval),
            AnimatedProperty::MorphWeights | AnimatedProperty::MorphWeight(_) => {
                unreachable!("morph weights are applied above")
            }
        }
        node.transform = NodeTransform::Trs { translation, rotation, scale };
    }

    fn find_interval(&self, seconds: f32) -> KeyframeInterval {
        let next_key = self.times.partition_point(|&time| time <= seconds);
        let (from, to) = (next_key.saturating_sub(1), next_key.min(self.times.len() - 1));
        let duration = f64::from(self.times[to]) - f64::from(self.times[from]);
        let elapsed = f64::from(seconds) - f64::from(self.times[from]);
        KeyframeInterval { from, to, duration, fraction: if duration > 0.0 { elapsed / duration } else { 0.0 } }
    }

    fn read_component(&self, key: usize, key_component: CubicKeyComponent, component: usize) -> f64 {
        let value =
            if self.interpolation == KeyframeInterpolation::Cubic { 3 * key + key_component as usize } else { key };
        self.values[value * self.component_count() + component]
    }

    fn interpolate_component(&self, interval: KeyframeInterval, component: usize) -> f64 {
        let [from, to] =
            [interval.from, interval.to].map(|key| self.read_component(key, CubicKeyComponent::Value, component));
        let t = interval.fraction;
        match self.interpolation {
            KeyframeInterpolation::Step => from,
            KeyframeInterpolation::Linear => from + t * (to - from),
            KeyframeInterpolation::Cubic => {
                let out_tangent =
                    interval.duration * self.read_component(interval.from, CubicKeyComponent::OutTangent, component);
                let in_tangent =
                    interval.duration * self.read_component(interval.to, CubicKeyComponent::InTangent, component);
                // The Hermite basis relative to `from`, so that a small motion far from the origin keeps its precision.
                from + t * t * (3.0 - 2.0 * t) * (to - from)
                    + t * (t - 1.0) * ((t - 1.0) * out_tangent + t * in_tangent)
            }
        }
    }

    fn interpolate_rotation(&self, interval: KeyframeInterval) -> DQuat {
        if self.interpolation != KeyframeInterpolation::Linear {
            return normalize_quaternion(std::array::from_fn(|component| {
                self.interpolate_component(interval, component)
            }));
        }
        let key = |key| {
            normalize_quaternion(std::array::from_fn(|component| {
                self.read_component(key, CubicKeyComponent::Value, component)
            }))
        };
        key(interval.from).slerp(key(interval.to), interval.fraction)
    }
}

/// Normalizes the components x, y, z and w. A zero quaternion becomes the identity.
pub fn normalize_quaternion(components: [f64; 4]) -> DQuat {
    DQuat::from_vec4(DVec4::from_array(components).normalize_or(DVec4::W))
}
