//! The hidden nodes of an object, identified by keys that are stable across reloads.

use std::{collections::BTreeSet, sync::Arc};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::model::enumerate_occurrences;
use crate::scene::{NodeId, Scene};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeKey {
    #[serde(rename = "name")]
    pub name: String,
    /// The number of earlier nodes with the same name.
    #[serde(rename = "occurrence", default, skip_serializing_if = "is_zero")]
    pub occurrence: usize,
}

fn is_zero(occurrence: &usize) -> bool {
    *occurrence == 0
}

impl NodeKey {
    pub fn from_node(scene: &Scene, node: NodeId) -> Self {
        let name = scene.nodes[node].name.clone();
        Self { occurrence: scene.nodes.iter().take(node.index()).filter(|other| other.name == name).count(), name }
    }

    pub fn find_node(&self, scene: &Scene) -> Option<NodeId> {
        scene.nodes.iter_with_ids().filter(|(_, node)| node.name == self.name).nth(self.occurrence).map(|(id, _)| id)
    }
}

/// A node that is not listed inherits its parent's visibility, so isolating one of 100,000 nodes takes one key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VisibilityOverrides {
    /// The visibility that root nodes inherit.
    #[serde(rename = "is_hidden", skip_serializing_if = "std::ops::Not::not")]
    pub is_hidden: bool,
    #[serde(rename = "hidden", skip_serializing_if = "BTreeSet::is_empty")]
    pub hidden: BTreeSet<NodeKey>,
    #[serde(rename = "shown", skip_serializing_if = "BTreeSet::is_empty")]
    pub shown: BTreeSet<NodeKey>,
}

impl VisibilityOverrides {
    pub fn from_root_hidden(is_hidden: bool) -> Self {
        Self { is_hidden, ..Self::default() }
    }

    pub fn is_fully_hidden(&self) -> bool {
        self.is_hidden && self.shown.is_empty()
    }

    /// Returns a copy in which `root` and its descendants have the visibility `is_hidden`.
    pub fn with_subtree_hidden(&self, scene: &Scene, root: NodeId, is_hidden: bool) -> Self {
        let hidden_nodes: Vec<_> = std::iter::zip(self.compute_hidden_nodes(scene), compute_subtree_mask(scene, root))
            .map(|(was_hidden, is_in_subtree)| if is_in_subtree { is_hidden } else { was_hidden })
            .collect();
        let mut visibility = Self::from_root_hidden(self.is_hidden);
        for ((node, (name, occurrence)), &is_hidden) in scene.nodes.iter().zip(iter_node_keys(scene)).zip(&hidden_nodes)
        {
            if is_hidden != node.parent.map_or(self.is_hidden, |parent| hidden_nodes[parent.index()]) {
                let keys = if is_hidden { &mut visibility.hidden } else { &mut visibility.shown };
                keys.insert(NodeKey { name: name.to_owned(), occurrence });
            }
        }
        visibility
    }

    /// Returns a flag for each node of `scene`. Keys that match no node are ignored.
    pub fn compute_hidden_nodes(&self, scene: &Scene) -> Vec<bool> {
        let explicit_flags: FxHashMap<_, _> = [(&self.hidden, true), (&self.shown, false)]
            .into_iter()
            .flat_map(|(keys, is_hidden)| keys.iter().map(move |key| ((key.name.as_str(), key.occurrence), is_hidden)))
            .collect();
        let mut hidden_nodes = Vec::with_capacity(scene.nodes.len());
        for (node, key) in scene.nodes.iter().zip(iter_node_keys(scene)) {
            let is_parent_hidden = node.parent.map_or(self.is_hidden, |parent| hidden_nodes[parent.index()]);
            hidden_nodes.push(explicit_flags.get(&key).copied().unwrap_or(is_parent_hidden));
        }
        hidden_nodes
    }
}

/// Yields the name and occurrence of each node.
fn iter_node_keys(scene: &Scene) -> impl Iterator<Item = (&str, usize)> {
    enumerate_occurrences(scene.nodes.iter().map(|node| node.name.as_str()))
}

/// Returns, for each node, whether it is `root` or one of its descendants.
pub(super) fn compute_subtree_mask(scene: &Scene, root: NodeId) -> Vec<bool> {
    let mut mask = Vec::with_capacity(scene.nodes.len());
    for (id, node) in scene.nodes.iter_with_ids() {
        mask.push(id == root || node.parent.is_some_and(|parent| mask[parent.index()]));
    }
    mask
}

/// Returns the value for [`crate::scene::SceneInstance::hidden_instances`].
pub(super) fn compute_hidden_instances(scene: &Scene, is_hidden: impl Fn(NodeId) -> bool) -> Option<Arc<[bool]>> {
    let hidden: Arc<[bool]> = scene.instances.iter().map(|instance| is_hidden(instance.node)).collect();
    hidden.contains(&true).then_some(hidden)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::scene::Node;

    #[test]
    fn keys_reproduce_any_sequence_of_subtree_edits() {
        let nodes = prop::collection::vec((any::<Option<u8>>(), "[ab]?"), 1..12);
        let edits = prop::collection::vec(any::<(u8, bool)>(), 1..6);
        let check_edits = |(nodes, edits): (Vec<_>, Vec<_>)| {
            let nodes = nodes.into_iter().enumerate().map(|(index, (parent, name)): (_, (Option<u8>, _))| {
                let parent = parent.and_then(|parent| usize::from(parent).checked_rem(index)).map(NodeId::new);
                Node { name, parent, ..Node::default() }
            });
            let scene = Scene { nodes: nodes.collect(), ..Scene::default() };
            let (mut visibility, mut expected) = (VisibilityOverrides::default(), vec![false; scene.nodes.len()]);
            for (root, is_hidden) in edits {
                let root = NodeId::new(usize::from(root) % scene.nodes.len());
                visibility = visibility.with_subtree_hidden(&scene, root, is_hidden);
                for (node, _) in scene.nodes.iter_with_ids() {
                    let mut ancestors = std::iter::successors(Some(node), |&node| scene.nodes[node].parent);
                    if ancestors.any(|ancestor| ancestor == root) {
                        expected[node.index()] = is_hidden;
                    }
                }
                prop_assert_eq!(&visibility.compute_hidden_nodes(&scene), &expected);
            }
            Ok(())
        };
        proptest::test_runner::TestRunner::deterministic().run(&(nodes, edits), check_edits).unwrap();
    }
}
