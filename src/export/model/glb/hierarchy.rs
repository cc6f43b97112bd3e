//! An object's nodes (glTF 2.0, section 3.5), in its current pose.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use serde_json::{Value, json};

use super::{
    json::{omit_default, parse_extras},
    mesh::GlbMeshTable,
};
use crate::{
    export::model::{MAX_SINGLE_PRECISION_RADII, mesh_instance::ExportMeshInstance},
    math::BoundingBox,
    scene::{NodeId, NodeTransform, Scene, SceneInstance},
};

pub const VISIBILITY_EXTENSION: &str = "KHR_node_visibility";

#[derive(Clone, Copy)]
pub struct OutputNode {
    pub index: usize,
    /// As written. It differs from the source node's where that cannot be written as translation, rotation and scale.
    pub output_from_node: DAffine3,
    /// Whether it or an ancestor is hidden.
    pub is_hidden: bool,
}

pub struct OutputHierarchy {
    /// Represents the object. It has neither rotation nor scale.
    pub root: OutputNode,
    /// By source node. `None` for those that are omitted.
    nodes: Vec<Option<OutputNode>>,
}

impl OutputHierarchy {
    /// Returns the node that was written for `node`, or else the root.
    pub fn find_node(&self, node: NodeId) -> OutputNode {
        self.nodes[node.index()].unwrap_or(self.root)
    }
}

/// The only form of transform that a glTF node may have. Even its `matrix` must not shear.
#[derive(Clone, Copy)]
struct TrsTransform {
    translation: DVec3,
    rotation: DQuat,
    scale: DVec3,
}

impl TrsTransform {
    fn from_translation(translation: DVec3) -> Self {
        Self { translation, rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }

    /// Returns `None` if `matrix` shears or is singular.
    fn from_matrix(matrix: DAffine3) -> Option<Self> {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        let rotation = rotation.normalize();
        let rebuilt = DMat3::from_quat(rotation) * DMat3::from_diagonal(scale);
        let is_exact = |axis| rebuilt.col(axis).distance(matrix.matrix3.col(axis)) < 1e-5 * scale[axis].abs();
        (0..3).all(is_exact).then_some(Self { translation, rotation, scale })
    }

    fn to_matrix(self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

#[derive(Default)]
pub struct GlbNodeTable {
    pub nodes: Vec<Value>,
    pub has_hidden_nodes: bool,
}

impl GlbNodeTable {
    /// `instances` are all of the object's that will be written, and `bounds` are those of the whole export.
    pub fn add_hierarchy(
        &mut self,
        name: &str,
        object: &SceneInstance,
        instances: &[&ExportMeshInstance],
        bounds: BoundingBox,
    ) -> OutputHierarchy {
        let scene = &*object.scene;
        // Large translations that cancel out lose precision in programs that read transforms as `f32`.
        let is_distant =
            |position: DVec3| position.distance(bounds.center()) > MAX_SINGLE_PRECISION_RADII * bounds.radius();
        let origin = if is_distant(DVec3::ZERO) { bounds.center() } else { DVec3::ZERO };
        let root = self.add_node(None, TrsTransform::from_translation(origin), json!({ "name": name }));

        let had_meshes = mark_with_ancestors(scene, scene.instances.iter().map(|instance| instance.node));
        let has_meshes = mark_with_ancestors(scene, instances.iter().map(|instance| instance.node));
        let mut nodes: Vec<Option<OutputNode>> = Vec::with_capacity(scene.nodes.len());
        for (id, node) in scene.nodes.iter_with_ids() {
            // A subtree is omitted if the user has hidden all of its meshes.
            let is_kept = has_meshes[id.index()] || !had_meshes[id.index()];
            let parent = node.parent.map_or(Some(root), |parent| nodes[parent.index()]).filter(|_| is_kept);
            nodes.push(parent.map(|parent| {
                let mut target = object.world_from_file * object.pose.file_from_node(id);
                if has_meshes[id.index()] && is_distant(target.translation) {
                    target.translation = bounds.center();
                }
                let json =
                    json!({ "name": omit_default(node.name.as_str(), ""), "extras": parse_extras(&node.extras) });
                let output = self.add_node(Some(parent), fit_transform(parent, target, node.transform), json);
                if node.is_hidden { self.hide_node(output) } else { output }
            }));
        }
        OutputHierarchy { root, nodes }
    }

    /// `instances` share a node and a transform, and become the primitives of one mesh.
    pub fn attach_mesh<'a>(
        &mut self,
        hierarchy: &OutputHierarchy,
        instances: &[&'a ExportMeshInstance<'a>],
        meshes: &mut GlbMeshTable<'a>,
    ) {
        let (node, output_from_mesh) = (hierarchy.find_node(instances[0].node), instances[0].output_from_mesh);
        let transform = TrsTransform::from_matrix(node.output_from_node.inverse() * output_from_mesh);
        let target = match transform {
            Some(_)
                if is_same_transform(node.output_from_node, output_from_mesh)
                    && self.nodes[node.index]["mesh"].is_null() =>
            {
                node
            }
            Some(transform) => self.add_node(Some(node), transform, json!({})),
            // A node cannot shear, so the shear is baked into the vertices.
            None => self.add_detached_node(hierarchy, node, DQuat::IDENTITY, output_from_mesh.translation),
        };
        self.nodes[target.index]["name"] = instances[0].name.into();
        self.nodes[target.index]["mesh"] = meshes.add_mesh(instances, transform.is_none()).into();
    }

    /// Returns the index of a node with the position and the -Z axis of `node`, but no scale, which programs treat
    /// inconsistently in lights and cameras. If a new node is needed, it is called `name`.
    pub fn find_rigid_node(
        &mut self,
        hierarchy: &OutputHierarchy,
        object: &SceneInstance,
        node: NodeId,
        name: &str,
    ) -> usize {
        let DAffine3 { matrix3, translation } = object.world_from_file * object.pose.file_from_node(node);
        let back = matrix3.z_axis.normalize_or(DVec3::Z);
        let up = matrix3.y_axis.reject_from_normalized(back).normalize_or(back.any_orthonormal_vector());
        let rotation = DQuat::from_rotation_axes(up.cross(back), up, back).normalize();
        let original = hierarchy.find_node(node);
        let is_rigid =
            is_same_transform(original.output_from_node, DAffine3::from_rotation_translation(rotation, translation));
        if is_rigid && original.index != hierarchy.root.index {
            return original.index;
        }
        let index = self.add_detached_node(hierarchy, original, rotation, translation).index;
        self.nodes[index]["name"] = name.into();
        index
    }

    /// Adds an unscaled child of the root, for an attachment that `original` cannot hold. `position` is in output space.
    fn add_detached_node(
        &mut self,
        hierarchy: &OutputHierarchy,
        original: OutputNode,
        rotation: DQuat,
        position: DVec3,
    ) -> OutputNode {
        let translation = position - hierarchy.root.output_from_node.translation;
        let node = self.add_node(
            Some(hierarchy.root),
            TrsTransform { rotation, ..TrsTransform::from_translation(translation) },
            json!({}),
        );
        if original.is_hidden { self.hide_node(node) } else { node }
    }

    fn add_node(&mut self, parent: Option<OutputNode>, transform: TrsTransform, mut json: Value) -> OutputNode {
        json["translation"] = json!(omit_default(transform.translation, DVec3::ZERO));
        json["rotation"] = json!(omit_default(transform.rotation, DQuat::IDENTITY));
        json["scale"] = json!(omit_default(transform.scale, DVec3::ONE));
        json["children"] = json!([]);
        let index = self.nodes.len();
        self.nodes.push(json);
        if let Some(children) = parent.and_then(|parent| self.nodes[parent.index]["children"].as_array_mut()) {
            children.push(index.into());
        }
        let output_from_parent = parent.map_or(DAffine3::IDENTITY, |parent| parent.output_from_node);
        let is_hidden = parent.is_some_and(|parent| parent.is_hidden);
        OutputNode { index, output_from_node: output_from_parent * transform.to_matrix(), is_hidden }
    }

    fn hide_node(&mut self, node: OutputNode) -> OutputNode {
        self.has_hidden_nodes = true;
        self.nodes[node.index]["extensions"][VISIBILITY_EXTENSION]["visible"] = false.into();
        OutputNode { is_hidden: true, ..node }
    }
}

/// Returns the invertible transform that puts a child of `parent` at `target`, or else only at its position.
/// `authored` is preferred if it fits, because it has no rounding error.
fn fit_transform(parent: OutputNode, target: DAffine3, authored: NodeTransform) -> TrsTransform {
    let parent_from_node = parent.output_from_node.inverse() * target;
    let fitted = match authored {
        NodeTransform::Trs { translation, rotation, scale }
            if is_same_transform(parent.output_from_node * authored.to_matrix(), target) =>
        {
            Some(TrsTransform { translation, rotation, scale })
        }
        NodeTransform::Trs { .. } | NodeTransform::Matrix(_) => TrsTransform::from_matrix(parent_from_node),
    };
    fitted
        .filter(|_| target.matrix3.determinant().is_normal())
        .unwrap_or(TrsTransform::from_translation(parent_from_node.translation))
}

/// Compares the axes to single precision, and the position to nearly double precision.
fn is_same_transform(a: DAffine3, b: DAffine3) -> bool {
    let axis_lengths = [0, 1, 2].map(|axis| b.matrix3.col(axis).length());
    (0..3).all(|axis| a.matrix3.col(axis).distance(b.matrix3.col(axis)) <= 1e-6 * axis_lengths[axis])
        && a.translation.distance(b.translation) <= 1e-12 * (b.translation.length() + axis_lengths[0])
}

/// Returns, for each node, whether it is one of `nodes` or an ancestor of one.
fn mark_with_ancestors(scene: &Scene, nodes: impl Iterator<Item = NodeId>) -> Vec<bool> {
    let mut is_marked = vec![false; scene.nodes.len()];
    for node in nodes {
        let mut next = Some(node);
        while let Some(node) = next.filter(|node| !is_marked[node.index()]) {
            is_marked[node.index()] = true;
            next = scene.nodes[node].parent;
        }
    }
    is_marked
}
