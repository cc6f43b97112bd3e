//! Converts Assimp animations to clips.

use glam::FloatExt;
use rustc_hash::FxHashMap;

use super::{
    ffi::{AssimpRef, aiAnimation, aiNodeAnim, aiVectorKey, decode_string},
    preprocessor_output::{AssimpFormat, MorphController, PreprocessorOutput},
};
use crate::{
    import::conventions::build_linear_track,
    scene::{AnimatedProperty, AnimationClip, AnimationTrack, NodeId},
};

pub struct ClipConversionContext<'a> {
    pub format: AssimpFormat,
    pub preprocessed: &'a PreprocessorOutput,
    pub nodes_by_name: FxHashMap<String, NodeId>,
    /// Each node that has morph targets, and its key in [`PreprocessorOutput::morphs`].
    pub morphed_nodes: Vec<(NodeId, String)>,
}

/// Returns `None` if `source` animates no node of the scene.
pub fn convert_clip(source: AssimpRef<aiAnimation>, context: &ClipConversionContext) -> Option<AnimationClip> {
    let name = if context.format == AssimpFormat::ThreeDs { "Animation".into() } else { decode_string(&source.mName) };
    let ticks_per_second = get_ticks_per_second(source, context.format);
    let span = name.rsplit('-').next().and_then(|index| context.preprocessed.clips.get(index.parse::<usize>().ok()?));
    let (name, start, end) = span.map_or((name, 0.0, None), |span| (span.name.clone(), span.start, span.end));
    let to_seconds = |ticks: f64| ticks / ticks_per_second - start;
    let channels: Vec<_> = source.channels().map(|channel| (decode_string(&channel.mNodeName), channel)).collect();
    let animated_channels =
        channels.iter().filter_map(|(name, channel)| Some((*context.nodes_by_name.get(name)?, *channel)));
    let mut tracks: Vec<_> =
        animated_channels.flat_map(|(node, channel)| convert_node_tracks(node, channel, to_seconds)).collect();
    let channels = channels.into_iter().collect();
    for (node, mesh) in &context.morphed_nodes {
        tracks.push(build_morph_track(*node, &context.preprocessed.morphs[mesh], &channels, to_seconds));
    }
    tracks.retain(|track| !track.times.is_empty());
    let duration = end.map_or(to_seconds(source.mDuration), |end| end - start).max(0.0) as f32;
    (!tracks.is_empty()).then_some(AnimationClip { name, duration, tracks })
}

/// 3DS keys are frame numbers. DirectX defaults to 4,800 ticks per second, but some exporters write frame numbers.
fn get_ticks_per_second(source: AssimpRef<aiAnimation>, format: AssimpFormat) -> f64 {
    match source.mTicksPerSecond {
        declared if declared > 0.0 => declared,
        _ if format == AssimpFormat::DirectX && source.mDuration >= 1000.0 => 4800.0,
        _ => 30.0,
    }
}

fn convert_node_tracks(
    node: NodeId,
    channel: AssimpRef<aiNodeAnim>,
    to_seconds: impl Fn(f64) -> f64,
) -> [AnimationTrack; 3] {
    let convert_key =
        |key: &aiVectorKey| (to_seconds(key.mTime), [key.mValue.x, key.mValue.y, key.mValue.z].map(f64::from));
    let rotations = channel
        .rotation_keys()
        .iter()
        .map(|key| (to_seconds(key.mTime), [key.mValue.x, key.mValue.y, key.mValue.z, key.mValue.w].map(f64::from)));
    [
        build_linear_track(node, AnimatedProperty::Translation, channel.position_keys().iter().map(convert_key)),
        build_linear_track(node, AnimatedProperty::Rotation, rotations),
        build_linear_track(node, AnimatedProperty::Scale, channel.scaling_keys().iter().map(convert_key)),
    ]
}

/// Builds one track for all morph targets, with a keyframe at each keyframe time of any proxy node.
fn build_morph_track(
    node: NodeId,
    morph: &MorphController,
    channels: &FxHashMap<String, AssimpRef<aiNodeAnim>>,
    to_seconds: impl Fn(f64) -> f64,
) -> AnimationTrack {
    let get_keys = |proxy| channels.get(proxy).map_or(&[][..], |channel| channel.position_keys());
    let curves: Vec<_> =
        morph.targets.iter().map(|target| (get_keys(&target.node_name), target.default_weight)).collect();
    let mut times: Vec<_> = curves.iter().flat_map(|(keys, _)| keys.iter().map(|key| key.mTime)).collect();
    times.sort_by(f64::total_cmp);
    times.dedup();
    let sample_weights =
        |time| curves.iter().map(move |&(keys, default_weight)| sample_weight(keys, time).unwrap_or(default_weight));
    build_linear_track(
        node,
        AnimatedProperty::MorphWeights,
        times.into_iter().map(|time| (to_seconds(time), sample_weights(time))),
    )
}

fn sample_weight(keys: &[aiVectorKey], time: f64) -> Option<f64> {
    let next = keys.partition_point(|key| key.mTime <= time);
    let from = keys.get(next.saturating_sub(1))?;
    let to = keys.get(next).unwrap_or(from);
    let fraction = if from.mTime < to.mTime { (time - from.mTime) / (to.mTime - from.mTime) } else { 0.0 };
    Some(f64::from(from.mValue.x).lerp(to.mValue.x.into(), fraction))
}
