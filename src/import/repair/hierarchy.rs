//! Repairs the node hierarchy and the instances, lights and cameras that reference it.

use anyhow::Result;
use glam::DAffine3;

use super::retain_and_remap;
use crate::{
    import::{WarningKind, limits, warnings::WarningList},
    scene::{CameraProjection, Light, LightKind, Node, NodeId, NodeTransform, Scene, normalize_quaternion},
};

/// A larger matrix element could overflow single precision on the GPU.
const MAX_TRANSFORM_ELEMENT: f64 = 1e30;

pub fn repair_hierarchy(scene: &mut Scene, warnings: &mut WarningList) -> Result<()> {
    let node_count = scene.nodes.len();
    let is_valid_node = |node: NodeId| node.index() < node_count;
    retain_and_remap(&mut scene.instances, |_, instance| is_valid_node(instance.node));
    scene.hidden.instances.retain(|instance| is_valid_node(instance.node));
    for lights in [&mut scene.lights, &mut scene.hidden.lights] {
        lights.retain(|(node, light)| is_valid_node(*node) && is_valid_light(light));
    }
    scene.cameras.retain(|camera| is_valid_node(camera.node) && is_valid_projection(camera.lens));
    if scene.nodes.iter_with_ids().any(|(id, node)| node.parent >= Some(id)) {
        sort_nodes_topologically(scene, warnings);
    }
    let mut depths_and_transforms: Vec<(usize, DAffine3)> = Vec::with_capacity(node_count);
    for node in scene.nodes.iter_mut() {
        let (depth, file_from_parent) =
            node.parent.map_or((0, DAffine3::IDENTITY), |parent| depths_and_transforms[parent.index()]);
        limits::NESTING_DEPTH.check_count(depth)?;
        if let NodeTransform::Trs { rotation, .. } = &mut node.transform {
            *rotation = normalize_quaternion(rotation.to_array());
        }
        if !(file_from_parent * node.transform.to_matrix())
            .to_cols_array()
            .iter()
            .all(|element| element.abs() < MAX_TRANSFORM_ELEMENT)
        {
            warnings.add_warning(WarningKind::CorruptData, "Non-finite or overflowing transforms were ignored.");
            node.transform = NodeTransform::default();
        }
        node.morph_weights.iter_mut().filter(|weight| !weight.is_finite()).for_each(|weight| *weight = 0.0);
        depths_and_transforms.push((depth + 1, file_from_parent * node.transform.to_matrix()));
    }
    Ok(())
}

fn sort_nodes_topologically(scene: &mut Scene, warnings: &mut WarningList) {
    let mut unsorted_nodes: Vec<Option<Node>> =
        Vec::from(std::mem::take(&mut scene.nodes)).into_iter().map(Some).collect();
    let mut new_ids: Vec<Option<NodeId>> = vec![None; unsorted_nodes.len()];
    let mut ancestors = Vec::new();
    for start in 0..unsorted_nodes.len() {
        let mut next = Some(start);
        while let Some((index, node)) = next.and_then(|index| Some((index, unsorted_nodes.get_mut(index)?.take()?))) {
            next = node.parent.map(NodeId::index);
            ancestors.push((index, node));
        }
        for (index, node) in ancestors.drain(..).rev() {
            let parent = node.parent.and_then(|parent| *new_ids.get(parent.index())?);
            if parent.is_none() && node.parent.is_some() {
                warnings.add_warning(
                    WarningKind::CorruptData,
                    "Nodes with a missing or cyclic parent were made root nodes.",
                );
            }
            new_ids[index] = Some(scene.nodes.push(Node { parent, ..node }));
        }
    }
    let references = (scene.instances.iter_mut().chain(&mut scene.hidden.instances).map(|instance| &mut instance.node))
        .chain(scene.lights.iter_mut().chain(&mut scene.hidden.lights).map(|(node, _)| node))
        .chain(scene.cameras.iter_mut().map(|camera| &mut camera.node))
        .chain(scene.skins.iter_mut().flat_map(|skin| &mut skin.joints).map(|joint| &mut joint.node))
        .chain(scene.clips.iter_mut().flat_map(|clip| &mut clip.tracks).map(|track| &mut track.node));
    references.for_each(|node| *node = new_ids.get(node.index()).copied().flatten().unwrap_or(*node));
}

fn is_valid_light(light: &Light) -> bool {
    let angles = match light.kind {
        LightKind::Spot { inner_angle, outer_angle } => [inner_angle, outer_angle],
        LightKind::Directional | LightKind::Point => [0.0; 2],
    };
    let mut values = light.color.to_array().into_iter().chain(angles).chain([light.intensity]).chain(light.range);
    values.all(|value| (0.0..f32::INFINITY).contains(&value))
}

fn is_valid_projection(projection: CameraProjection) -> bool {
    match projection {
        CameraProjection::Perspective { view_angle } => view_angle > 0.0 && view_angle < std::f32::consts::PI,
        CameraProjection::Orthographic { height } => height > 0.0 && height.is_finite(),
    }
}
