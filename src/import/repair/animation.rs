//! Repairs skins and animation clips.

use rayon::prelude::*;

use crate::{
    import::{WarningKind, warnings::WarningList},
    scene::{AnimatedProperty, AnimationTrack, JointInfluences, Mesh, Scene, Skin},
};

pub fn repair_animation(scene: &mut Scene, warnings: &mut WarningList) {
    let node_count = scene.nodes.len();
    let required_joint_counts: Vec<_> = scene.meshes.par_iter_mut().map(repair_influences).collect();
    let is_valid = |skin: &Skin| {
        skin.joints.iter().all(|joint| joint.node.index() < node_count && joint.joint_from_mesh.is_finite())
    };
    scene.skins.iter_mut().filter(|skin| !is_valid(skin)).for_each(|skin| skin.joints.clear());
    for instance in scene.instances.iter_mut() {
        let Some(skin) = instance.skin else { continue };
        let required_joint_count = required_joint_counts[instance.mesh.index()];
        if required_joint_count > scene.skins.get(skin.index()).map_or(0, |skin| skin.joints.len()) {
            warnings.add_warning(WarningKind::CorruptData, "An invalid skin was removed, so its mesh is not deformed.");
            instance.skin = None;
        } else if required_joint_count == 0 {
            instance.skin = None;
        }
    }
    for clip in &mut scene.clips {
        let original_track_count = clip.tracks.len();
        clip.tracks.retain(|track| track.node.index() < node_count && is_valid_track(track));
        if clip.tracks.len() < original_track_count {
            warnings.add_warning(
                WarningKind::CorruptData,
                format!("Invalid tracks of the animation \"{}\" were removed.", clip.name),
            );
        }
        if !(clip.duration > 0.0 && clip.duration.is_finite()) {
            clip.duration = clip.tracks.iter().flat_map(|track| track.times.last()).copied().fold(0.0, f32::max);
        }
    }
}

/// Returns the minimum joint count of a skin for `mesh`.
fn repair_influences(mesh: &mut Mesh) -> usize {
    let mut required_joint_count = 0;
    for JointInfluences { joints, weights } in mesh.influence_sets.iter_mut().flatten() {
        for (joint, weight) in joints.iter_mut().zip(weights) {
            if !(weight.is_normal() && *weight > 0.0) {
                (*joint, *weight) = (0, 0.0);
            }
            required_joint_count = required_joint_count.max(usize::from(*joint) + 1);
        }
    }
    required_joint_count
}

fn is_valid_track(AnimationTrack { property, interpolation, times, values, .. }: &AnimationTrack) -> bool {
    let element_count = times.len() * interpolation.values_per_key();
    let component_count = match property {
        AnimatedProperty::Translation | AnimatedProperty::Scale => 3,
        AnimatedProperty::Rotation => 4,
        AnimatedProperty::MorphWeight(_) => 1,
        AnimatedProperty::MorphWeights => values.len() / element_count.max(1),
    };
    !values.is_empty()
        && values.len() == element_count * component_count
        && values.iter().all(|value| value.is_finite())
        && times.iter().all(|time| time.is_finite())
        && times.is_sorted()
}
