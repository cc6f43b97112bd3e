//! An object's node hierarchy, flattened in depth-first order, with the expansion state of each node.

use std::sync::{Arc, Weak};

use lucide_icons::Icon;

use crate::{
    scene::{MeshId, NodeId, Scene},
    ui::widgets::format_display_name,
};

pub struct OutlinerTree {
    scene: Weak<Scene>,
    /// In depth-first order. Entry 0 is the object itself.
    pub entries: Vec<OutlinerEntry>,
    /// Maps [`get_source_index`] to an index in `entries`.
    entry_indices: Vec<usize>,
}

#[derive(Clone)]
pub struct OutlinerEntry {
    pub node: Option<NodeId>,
    pub depth: u32,
    /// The number of entries in the subtree, including this one.
    pub subtree_size: usize,
    /// The number of triangles, lines, points and atoms in the subtree.
    pub primitive_count: u64,
    pub icon: Icon,
    pub is_expanded: bool,
    mesh: Option<MeshId>,
}

impl OutlinerTree {
    pub fn new(scene: &Arc<Scene>) -> Self {
        let empty_entry = OutlinerEntry {
            node: None,
            depth: 0,
            subtree_size: 1,
            primitive_count: 0,
            icon: Icon::Dot,
            is_expanded: false,
            mesh: None,
        };
        // Indexed by `get_source_index` until they are sorted below.
        let mut entries = vec![OutlinerEntry { icon: Icon::Box, primitive_count: scene.atom_count(), ..empty_entry }];
        entries.extend(scene.nodes.iter_with_ids().map(|(node, _)| OutlinerEntry { node: Some(node), ..empty_entry }));
        let get_parent_index = |index: usize| get_source_index(scene.nodes[NodeId::new(index - 1)].parent);
        scene.lights.iter().for_each(|(node, _)| entries[get_source_index(Some(*node))].icon = Icon::Lightbulb);
        scene.cameras.iter().for_each(|camera| entries[get_source_index(Some(camera.node))].icon = Icon::Video);
        for instance in scene.instances.iter() {
            let entry = &mut entries[get_source_index(Some(instance.node))];
            entry.primitive_count += scene.meshes[instance.mesh].primitive_count() as u64;
            (entry.icon, entry.mesh) = (Icon::Triangle, entry.mesh.or(Some(instance.mesh)));
        }
        for index in (1..entries.len()).rev() {
            let (OutlinerEntry { subtree_size, primitive_count, .. }, parent) =
                (entries[index].clone(), &mut entries[get_parent_index(index)]);
            (parent.subtree_size, parent.primitive_count) =
                (parent.subtree_size + subtree_size, parent.primitive_count + primitive_count);
            if matches!(parent.icon, Icon::Dot) && primitive_count > 0 {
                parent.icon = Icon::Folder;
            }
        }
        let (mut entry_indices, mut next_child_offsets) = (vec![0; entries.len()], vec![1; entries.len()]);
        for index in 1..entries.len() {
            let parent = get_parent_index(index);
            entry_indices[index] = entry_indices[parent] + next_child_offsets[parent];
            next_child_offsets[parent] += entries[index].subtree_size;
            entries[index].depth = entries[parent].depth + 1;
        }
        entries.sort_by_key(|entry| entry_indices[get_source_index(entry.node)]);
        // Exporters often wrap a model in a chain of single-child nodes, so that chain starts expanded.
        let count = entries.len();
        let wrappers = entries.iter_mut().enumerate().take_while(|(index, entry)| index + entry.subtree_size == count);
        wrappers
            .filter(|(index, entry)| *index == entry.depth as usize)
            .for_each(|(_, entry)| entry.is_expanded = true);
        Self { scene: Arc::downgrade(scene), entries, entry_indices }
    }

    pub fn is_for_scene(&self, scene: &Arc<Scene>) -> bool {
        self.scene.as_ptr() == Arc::as_ptr(scene)
    }

    /// Expands all ancestors of `node`, and returns its index in `entries`.
    pub fn expand_ancestors(&mut self, scene: &Scene, node: Option<NodeId>) -> usize {
        for descendant in std::iter::successors(node, |&descendant| scene.nodes[descendant].parent) {
            self.entries[self.entry_indices[get_source_index(scene.nodes[descendant].parent)]].is_expanded = true;
        }
        self.entry_indices[get_source_index(node)]
    }

    /// Yields the indices of the entries that have no collapsed ancestor.
    pub fn iter_visible_indices(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), |&entry_index| {
            let entry = &self.entries[entry_index];
            Some(entry_index + if entry.is_expanded { 1 } else { entry.subtree_size })
                .filter(|&next| next < self.entries.len())
        })
    }
}

fn get_source_index(node: Option<NodeId>) -> usize {
    node.map_or(0, |node| node.index() + 1)
}

impl OutlinerEntry {
    /// An unnamed node uses the name of its mesh.
    pub fn get_label(&self, scene: &Scene, object_name: &str) -> String {
        let Some(node) = self.node else { return object_name.to_owned() };
        let mesh = self.mesh.filter(|_| scene.nodes[node].name.is_empty());
        format_display_name(mesh.map_or(&scene.nodes[node].name, |mesh| &scene.meshes[mesh].name), "Node", node.index())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Node;

    fn create_scene(parents: impl IntoIterator<Item = Option<usize>>) -> Arc<Scene> {
        let nodes = parents.into_iter().map(|parent| Node { parent: parent.map(NodeId::new), ..Node::default() });
        Arc::new(Scene { nodes: nodes.collect(), ..Scene::default() })
    }

    fn list_visible_nodes(tree: &OutlinerTree) -> Vec<usize> {
        tree.iter_visible_indices()
            .filter_map(|entry_index| tree.entries[entry_index].node)
            .map(NodeId::index)
            .collect()
    }

    #[test]
    fn lists_children_under_expanded_parents() {
        let scene = create_scene([None, Some(0), Some(0), Some(1), Some(2), Some(3)]);
        let mut tree = OutlinerTree::new(&scene);
        assert_eq!(list_visible_nodes(&tree), [0, 1, 2]);
        let entry_index = tree.expand_ancestors(&scene, Some(NodeId::new(5)));
        assert_eq!(
            (list_visible_nodes(&tree), entry_index, tree.entries[entry_index].depth),
            (vec![0, 1, 3, 5, 2], 4, 4)
        );
    }

    #[test]
    fn handles_deep_hierarchy_without_recursion() {
        let tree = OutlinerTree::new(&create_scene((0..100_000usize).map(|index| index.checked_sub(1))));
        assert!(list_visible_nodes(&tree).into_iter().eq(0..100_000));
    }
}
