//! Converts animations to clips (glTF 2.0, section 3.11).

use anyhow::{Context, Result, bail, ensure};

use super::{
    accessor::AccessorReader,
    buffers::BufferStorage,
    describe_object,
    hierarchy::NodeMap,
    resolve_index,
    schema::{GltfAnimation, GltfAnimationChannel, GltfAnimationPointer, GltfChannelTarget, JsonInteger},
    strided_view::ElementSelection,
};
use crate::{
    import::{ImportContext, ImportError, WarningKind},
    scene::{AnimatedProperty, AnimationClip, AnimationTrack, KeyframeInterpolation},
};

pub fn read_clips(storage: &BufferStorage, node_map: &NodeMap, context: &mut ImportContext) -> Vec<AnimationClip> {
    let read_clip = |(index, json): (usize, &GltfAnimation)| {
        let mut tracks = Vec::new();
        for channel in &json.channels {
            match read_channel(storage, node_map, json, channel) {
                Ok(channel_tracks) => tracks.extend(channel_tracks),
                Err(error) => context.add_warning(
                    WarningKind::from_error(&error),
                    format!("A channel of {} was skipped: {error:#}.", describe_object("animation", index, &json.name)),
                ),
            }
        }
        let duration =
            tracks.iter().filter_map(|track: &AnimationTrack| track.times.last().copied()).fold(0.0, f32::max);
        AnimationClip { name: json.name.clone(), duration, tracks }
    };
    storage.root.animations.iter().enumerate().map(read_clip).collect()
}

/// Returns one track, except none for a node outside the scene, and one per GPU instance for morph weights.
fn read_channel(
    storage: &BufferStorage,
    node_map: &NodeMap,
    clip: &GltfAnimation,
    channel: &GltfAnimationChannel,
) -> Result<Vec<AnimationTrack>> {
    let (node, property) = parse_channel_target(&channel.target)?;
    let mesh = resolve_index(&storage.root.nodes, node, "node")?.mesh.and_then(|mesh| storage.root.meshes.get(mesh.0));
    if let AnimatedProperty::MorphWeight(index) = property {
        let target_count = mesh.and_then(|mesh| mesh.primitives.first()).map_or(0, |primitive| primitive.targets.len());
        ensure!(usize::from(index) < target_count, "morph target {index} does not exist");
    }
    let Some(mapping) = node_map.find_mapping(node) else { return Ok(Vec::new()) };
    let sampler = resolve_index(&clip.samplers, channel.sampler, "sampler")?;
    let interpolation = match sampler.interpolation.as_deref().unwrap_or("LINEAR") {
        "STEP" => KeyframeInterpolation::Step,
        "LINEAR" => KeyframeInterpolation::Linear,
        "CUBICSPLINE" => KeyframeInterpolation::Cubic,
        other => bail!("unknown interpolation \"{other}\""),
    };
    let times = AccessorReader::new(storage, sampler.input)?.read_all_elements::<f32, 1>()?.into_flattened();
    ensure!(!times.is_empty(), "the sampler has no keyframes");
    let (output, value_count) =
        (AccessorReader::new(storage, sampler.output)?, times.len() * interpolation.values_per_key());
    let values = match property {
        AnimatedProperty::Translation | AnimatedProperty::Scale => {
            output.read_elements::<f32, 3>(ElementSelection::First(value_count))?.into_flattened()
        }
        AnimatedProperty::Rotation => {
            output.read_elements::<f32, 4>(ElementSelection::First(value_count))?.into_flattened()
        }
        AnimatedProperty::MorphWeight(_) => {
            output.read_elements::<f32, 1>(ElementSelection::First(value_count))?.into_flattened()
        }
        AnimatedProperty::MorphWeights => output.read_all_elements::<f32, 1>()?.into_flattened(),
    };
    ensure!(
        values.len() % value_count == 0,
        "the morph weight count {} is not a multiple of the keyframe count {}",
        values.len(),
        times.len()
    );

    let values = values.into_iter().map(f64::from).collect();
    let track = AnimationTrack { node: mapping.node, property, interpolation, times, values };
    if !matches!(property, AnimatedProperty::MorphWeights | AnimatedProperty::MorphWeight(_)) {
        return Ok(vec![track]);
    }
    storage.reserve_memory(mapping.mesh_nodes().len(), size_of::<AnimationTrack>() + size_of_val(&track.values[..]))?;
    Ok(mapping.mesh_nodes().map(|node| AnimationTrack { node, ..track.clone() }).collect())
}

fn parse_channel_target(target: &GltfChannelTarget) -> Result<(JsonInteger, AnimatedProperty)> {
    let (node, path) = match &target.extensions.pointer {
        Some(GltfAnimationPointer { pointer }) => {
            (pointer.strip_prefix("/nodes/").and_then(|suffix| suffix.split_once('/')))
                .map_or((None, pointer.as_str()), |(node, path)| (node.parse().ok().map(JsonInteger), path))
        }
        None => (target.node, target.path.as_str()),
    };
    let property = match path {
        "translation" => AnimatedProperty::Translation,
        "rotation" => AnimatedProperty::Rotation,
        "scale" => AnimatedProperty::Scale,
        "weights" => AnimatedProperty::MorphWeights,
        _ if let Some(Ok(index)) = path.strip_prefix("weights/").map(str::parse) => {
            AnimatedProperty::MorphWeight(index)
        }
        _ => bail!(ImportError::new(
            WarningKind::UnsupportedFeature,
            format!("unsupported target {path}; only node transforms and morph weights can be animated")
        )),
    };
    Ok((node.context("the channel has no target node")?, property))
}
