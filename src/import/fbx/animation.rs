//! Converts animation stacks. ufbx bakes their layers, pivots and curves into linearly interpolated keyframes.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{
    UfbxMemoryLimit,
    conversions::{to_dquat, to_dvec3},
    deformers::compute_shape_weights,
    instances::MorphBinding,
};
use crate::{
    import::{ImportContext, WarningKind, conventions::build_linear_track},
    scene::{AnimatedProperty, AnimationClip, AnimationTrack, NodeId},
};

pub fn add_animations(
    file: &ufbx::Scene,
    morph_bindings: &[MorphBinding],
    memory_limit: UfbxMemoryLimit,
    context: &mut ImportContext,
) -> Result<()> {
    for stack in &file.anim_stacks {
        context.report_progress(1.0)?;
        let options = ufbx::BakeOpts {
            temp_allocator: memory_limit.to_allocator_options(),
            result_allocator: memory_limit.to_allocator_options(),
            trim_start_time: true,
            key_reduction_enabled: true,
            ..ufbx::BakeOpts::default()
        };
        let name = stack.element.name.to_string();
        match ufbx::bake_anim(file, &stack.anim, options) {
            Ok(baked) => {
                warn_about_unsupported_animation(file, &baked, context);
                context.scene.clips.extend(convert_clip(name, &baked, morph_bindings));
            }
            Err(error) => context.add_warning(
                WarningKind::CorruptData,
                format!("Animation \"{name}\" was skipped: {}.", super::describe_error(&error)),
            ),
        }
    }
    // Constant clips are poses and sort last. A single constant clip is dropped: exporters write one even for static
    // models.
    let is_constant = |clip: &AnimationClip| clip.tracks.iter().all(is_constant_track);
    context.scene.clips.sort_by_key(is_constant);
    if matches!(&context.scene.clips[..], [only] if is_constant(only)) {
        context.scene.clips.clear();
    }
    Ok(())
}

fn warn_about_unsupported_animation(file: &ufbx::Scene, baked: &ufbx::BakedAnim, context: &mut ImportContext) {
    for element in &baked.elements {
        let kind = file.elements[element.element_id as usize].type_;
        for property in element.props.iter().filter(|property| !property.constant_value) {
            if property.name == "Visibility" {
                context.add_note(
                    WarningKind::UnsupportedFeature,
                    "Animated visibility is not supported: each node keeps its default visibility.",
                );
            } else if matches!(kind, ufbx::ElementType::Material | ufbx::ElementType::Texture) {
                context.add_note(WarningKind::UnsupportedFeature, "Material and texture animation is not supported.");
            }
        }
    }
}

fn is_constant_track(track: &AnimationTrack) -> bool {
    let component_count = track.values.len() / track.times.len();
    track.values.iter().zip(&track.values[component_count..]).all(|(value, next)| value == next)
}

/// Returns `None` if `baked` has no keyframes.
fn convert_clip(name: String, baked: &ufbx::BakedAnim, morph_bindings: &[MorphBinding]) -> Option<AnimationClip> {
    let mut tracks: Vec<_> = baked.nodes.iter().flat_map(convert_node_tracks).collect();
    let percent_keys: FxHashMap<u32, &[ufbx::BakedVec3]> = (baked.elements.iter())
        .filter_map(|element| {
            let property = element.props.iter().find(|property| property.name == "DeformPercent")?;
            Some((element.element_id, &*property.keys))
        })
        .collect();
    tracks.extend(morph_bindings.iter().map(|(node, channels)| build_morph_track(*node, channels, &percent_keys)));
    tracks.retain(|track| !track.times.is_empty());
    let duration = if baked.playback_duration > 0.0 { baked.playback_duration } else { baked.key_time_max };
    (!tracks.is_empty()).then(|| AnimationClip { name, duration: duration.max(0.0) as f32, tracks })
}

fn convert_node_tracks(baked: &ufbx::BakedNode) -> [AnimationTrack; 3] {
    let node = NodeId::new(baked.typed_id as usize);
    let convert_vector_keys = |property, keys: &[ufbx::BakedVec3]| {
        build_linear_track(node, property, keys.iter().map(|key| (key.time, to_dvec3(key.value).to_array())))
    };
    let rotations = baked.rotation_keys.iter().map(|key| (key.time, to_dquat(key.value).to_array()));
    [
        convert_vector_keys(AnimatedProperty::Translation, &baked.translation_keys),
        build_linear_track(node, AnimatedProperty::Rotation, rotations),
        convert_vector_keys(AnimatedProperty::Scale, &baked.scale_keys),
    ]
}

/// Builds one track for all blend channels of `node`, with a keyframe at each keyframe time of any channel.
fn build_morph_track(
    node: NodeId,
    channels: &[&ufbx::BlendChannel],
    percent_keys: &FxHashMap<u32, &[ufbx::BakedVec3]>,
) -> AnimationTrack {
    let get_keys =
        |channel: &ufbx::BlendChannel| percent_keys.get(&channel.element.element_id).filter(|keys| !keys.is_empty());
    let mut times: Vec<f64> = Vec::new();
    for (channel, keys) in channels.iter().filter_map(|channel| Some((channel, get_keys(channel)?))) {
        times.extend(keys.iter().map(|key| key.time));
        times.extend(keys.windows(2).flat_map(|pair| find_in_between_times(channel, &pair[0], &pair[1])));
    }
    times.sort_by(f64::total_cmp);
    times.dedup();
    let sample_weights = |time| {
        channels.iter().flat_map(move |channel| {
            let weight =
                get_keys(channel).map_or(channel.weight, |keys| ufbx::evaluate_baked_vec3(keys, time).x / 100.0);
            compute_shape_weights(channel, weight)
        })
    };
    build_linear_track(node, AnimatedProperty::MorphWeights, times.into_iter().map(|time| (time, sample_weights(time))))
}

/// Returns the times between `from` and `to` at which `channel` reaches an in-between shape, where weights change
/// slope.
fn find_in_between_times(
    channel: &ufbx::BlendChannel,
    from: &ufbx::BakedVec3,
    to: &ufbx::BakedVec3,
) -> impl Iterator<Item = f64> {
    let compute_fraction =
        |shape: &ufbx::BlendKeyframe| (100.0 * shape.target_weight - from.value.x) / (to.value.x - from.value.x);
    let fractions = channel.keyframes.iter().map(compute_fraction).filter(|&fraction| 0.0 < fraction && fraction < 1.0);
    fractions.map(|fraction| from.time + fraction * (to.time - from.time))
}
