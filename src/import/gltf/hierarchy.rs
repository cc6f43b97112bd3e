//! Converts the nodes of the default scene, with their meshes, cameras and lights (glTF 2.0, section 3.5).

use std::ops::Range;

use anyhow::Result;
use glam::{DAffine3, DMat4, DQuat, DVec3, Vec3, Vec4};

use super::{
    accessor::AccessorReader,
    buffers::BufferStorage,
    cameras_and_lights, describe_object,
    metadata::encode_extras,
    resolve_index,
    schema::{AttributeMap, GltfNode, GltfRoot, GltfScene, JsonInteger},
    strided_view::ElementSelection,
};
use crate::{
    import::{ImportContext, WarningKind, limits},
    scene::{MeshId, Node, NodeId, NodeMesh, NodeTransform, SkinId, normalize_quaternion},
};

/// The scene nodes that were created for one glTF node.
#[derive(Clone)]
pub struct NodeMapping {
    pub node: NodeId,
    /// The nodes that instantiate its mesh: `node` itself, or one child per GPU instance.
    mesh_nodes: Range<usize>,
    visibility: NodeVisibility,
}

#[derive(Clone, Copy, PartialEq)]
enum NodeVisibility {
    Visible,
    /// Hidden by `KHR_node_visibility` on the node or an ancestor.
    Hidden,
    /// Not in the default scene. Only its transform is imported, for skins that reference it.
    OutsideScene,
}

impl NodeMapping {
    pub fn mesh_nodes(&self) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        self.mesh_nodes.clone().map(NodeId::new)
    }
}

pub struct NodeMap {
    /// Indexed by glTF node. `None` for nodes of other scenes.
    mappings: Vec<Option<NodeMapping>>,
}

impl NodeMap {
    pub fn read_hierarchy(storage: &BufferStorage, context: &mut ImportContext) -> Result<Self> {
        let root = storage.root;
        limits::NODES.check_count(root.nodes.len())?;
        let mut has_parent = vec![false; root.nodes.len()];
        for child in root.nodes.iter().flat_map(|node| &node.children) {
            if let Some(has_parent) = has_parent.get_mut(child.0) {
                *has_parent = true;
            }
        }
        let parentless_nodes = || (0..root.nodes.len()).filter(|&node| !has_parent[node]).map(JsonInteger);
        let mut roots = select_default_scene(root, context)
            .map_or_else(|| parentless_nodes().collect(), |scene| scene.nodes.clone());
        // Some exporters list child nodes as roots. Sorting them last lets their parents reach them first.
        roots.sort_by_key(|node| has_parent.get(node.0));

        let mut node_map = Self { mappings: vec![None; root.nodes.len()] };
        let parent = root.extensions.vrm.is_some().then(|| context.scene.nodes.push(create_vrm_root()));
        node_map.add_subtrees(storage, roots, parent, NodeVisibility::Visible, context)?;
        // Joints outside the default scene still deform their skin.
        if root.skins.iter().flat_map(|skin| &skin.joints).any(|&joint| node_map.find_mapping(joint).is_none()) {
            node_map.add_subtrees(
                storage,
                parentless_nodes().collect(),
                parent,
                NodeVisibility::OutsideScene,
                context,
            )?;
        }
        Ok(node_map)
    }

    pub fn find_mapping(&self, node: JsonInteger) -> Option<&NodeMapping> {
        self.mappings.get(node.0)?.as_ref()
    }

    /// Iterative depth-first traversal. Each node is visited once, so it terminates on a cycle.
    fn add_subtrees(
        &mut self,
        storage: &BufferStorage,
        roots: Vec<JsonInteger>,
        root_parent: Option<NodeId>,
        visibility: NodeVisibility,
        context: &mut ImportContext,
    ) -> Result<()> {
        let mut pending: Vec<_> = roots.into_iter().rev().map(|node| (node, root_parent, visibility)).collect();
        while let Some((index, parent, visibility)) = pending.pop() {
            let Some(json) = storage.root.nodes.get(index.0) else {
                context.add_warning(WarningKind::CorruptData, "The hierarchy references nodes that do not exist.");
                continue;
            };
            if self.mappings[index.0].is_some() {
                if parent != root_parent {
                    let node = describe_object("node", index.0, &json.name);
                    context.add_warning(
                        WarningKind::CorruptData,
                        format!("The hierarchy has a cycle or a second parent at {node}, which was instantiated once."),
                    );
                }
                continue;
            }
            let node = context.scene.nodes.push(convert_node(storage, json, parent)?);
            let visibility = if visibility == NodeVisibility::Visible && context.scene.nodes[node].is_hidden {
                NodeVisibility::Hidden
            } else {
                visibility
            };
            let mut mapping = NodeMapping { node, mesh_nodes: 0..0, visibility };
            if visibility != NodeVisibility::OutsideScene
                && let Err(error) = add_node_attachments(storage, json, &mut mapping, context)
            {
                context.add_warning(
                    WarningKind::from_error(&error),
                    format!("Part of {} was skipped: {error:#}.", describe_object("node", index.0, &json.name)),
                );
            }
            self.mappings[index.0] = Some(mapping);
            pending.extend(json.children.iter().rev().map(|&child| (child, Some(node), visibility)));
        }
        Ok(())
    }

    /// Iterates over the scene's nodes that have a mesh, with the mesh index and the node's mapping.
    fn find_mesh_nodes<'a>(
        &'a self,
        root: &'a GltfRoot,
    ) -> impl Iterator<Item = (&'a GltfNode, usize, &'a NodeMapping)> {
        root.nodes.iter().zip(&self.mappings).filter_map(|(node, mapping)| {
            Some((node, node.mesh?.0, mapping.as_ref().filter(|mapping| !mapping.mesh_nodes.is_empty())?))
        })
    }

    pub fn find_used_meshes(&self, root: &GltfRoot) -> Vec<usize> {
        let mut meshes: Vec<_> = self.find_mesh_nodes(root).map(|(_, mesh, _)| mesh).collect();
        meshes.sort_unstable();
        meshes.dedup();
        meshes
    }

    /// `meshes` has the primitives of each glTF mesh, and `skins` the id of each glTF skin.
    pub fn add_mesh_instances(
        &self,
        storage: &BufferStorage,
        meshes: &[Vec<MeshId>],
        skins: &[Option<SkinId>],
        context: &mut ImportContext,
    ) -> Result<()> {
        for (node, mesh, mapping) in self.find_mesh_nodes(storage.root) {
            let skin = node.skin.and_then(|skin| *skins.get(skin.0)?);
            for &mesh in &meshes[mesh] {
                limits::INSTANCES.check_count(
                    context.scene.instances.len() + context.scene.hidden.instances.len() + mapping.mesh_nodes.len(),
                )?;
                // A pose copies the vertices and joint matrices of each deformable instance.
                if skin.is_some() || !context.scene.meshes[mesh].morph_targets.is_empty() {
                    let shape_size = context.scene.meshes[mesh].shape.positions.len() * size_of::<(Vec3, Vec3, Vec4)>();
                    let joints_size = skin.map_or(0, |skin| size_of_val(&context.scene.skins[skin].joints[..]));
                    storage.reserve_memory(mapping.mesh_nodes.len(), shape_size + joints_size)?;
                }
                for instance in mapping.mesh_nodes().map(|node| NodeMesh { node, mesh, skin }) {
                    if mapping.visibility == NodeVisibility::Hidden {
                        context.scene.hidden.instances.push(instance);
                    } else {
                        context.scene.instances.push(instance);
                    }
                }
            }
        }
        Ok(())
    }
}

/// A VRM 0.x avatar faces -Z, whereas glTF assets face +Z.
fn create_vrm_root() -> Node {
    Node { name: "VRM".into(), transform: convert_trs(None, Some([0.0, 1.0, 0.0, 0.0]), None), ..Node::default() }
}

fn select_default_scene<'a>(root: &'a GltfRoot, context: &mut ImportContext) -> Option<&'a GltfScene> {
    let (index, scene) = root.find_default_scene()?;
    if let count @ 2.. = root.iter_non_empty_scenes().count() {
        context.add_note(
            WarningKind::HeuristicApplied,
            format!("The file has {count} scenes, of which {} is shown.", describe_object("scene", index, &scene.name)),
        );
    }
    Some(scene)
}

fn convert_node(storage: &BufferStorage, json: &GltfNode, parent: Option<NodeId>) -> Result<Node> {
    let has_trs = json.translation.is_some() || json.rotation.is_some() || json.scale.is_some();
    // glTF forbids `matrix` together with TRS, but some exporters write an identity matrix in addition to TRS.
    let matrix =
        json.matrix.as_deref().map(DMat4::from_cols_array).filter(|&matrix| !has_trs || matrix != DMat4::IDENTITY);
    let transform = match matrix {
        Some(matrix) => NodeTransform::Matrix(DAffine3::from_mat4(matrix)),
        None => convert_trs(json.translation, json.rotation, json.scale),
    };
    let mesh = json.mesh.and_then(|mesh| storage.root.meshes.get(mesh.0));
    let weights = mesh.filter(|_| json.weights.is_empty()).map_or(&json.weights, |mesh| &mesh.weights);
    storage.reserve_memory(weights.len(), size_of::<f32>())?;
    Ok(Node {
        name: json.name.clone(),
        parent,
        transform,
        morph_weights: weights.clone(),
        is_hidden: json.extensions.visibility.visible == Some(false),
        extras: encode_extras(&json.extras),
    })
}

fn convert_trs(translation: Option<[f64; 3]>, rotation: Option<[f64; 4]>, scale: Option<[f64; 3]>) -> NodeTransform {
    NodeTransform::Trs {
        translation: translation.map_or(DVec3::ZERO, DVec3::from),
        rotation: rotation.map_or(DQuat::IDENTITY, normalize_quaternion),
        scale: scale.map_or(DVec3::ONE, DVec3::from),
    }
}

/// Adds the camera, light and GPU instances of a node. Node visibility does not apply to cameras.
fn add_node_attachments(
    storage: &BufferStorage,
    json: &GltfNode,
    mapping: &mut NodeMapping,
    context: &mut ImportContext,
) -> Result<()> {
    let (root, node) = (storage.root, mapping.node);
    if let Some(mesh) = json.mesh {
        resolve_index(&root.meshes, mesh, "mesh")?;
        let attributes = &json.extensions.instancing.attributes;
        let gpu_instances = (!attributes.is_empty()).then(|| add_gpu_instances(storage, attributes, node, context));
        mapping.mesh_nodes = gpu_instances.transpose()?.unwrap_or(node.index()..node.index() + 1);
    }
    if let Some(camera) = json.camera {
        context.scene.cameras.push(cameras_and_lights::convert_camera(root, camera, node, &json.name)?);
    }
    if let Some(light) = json.extensions.light.light {
        let is_hidden = mapping.visibility == NodeVisibility::Hidden;
        let lights = if is_hidden { &mut context.scene.hidden.lights } else { &mut context.scene.lights };
        lights.push((node, cameras_and_lights::convert_light(root, light)?));
    }
    Ok(())
}

/// `EXT_mesh_gpu_instancing`: each instance becomes a child of the node.
fn add_gpu_instances(
    storage: &BufferStorage,
    attributes: &AttributeMap,
    parent: NodeId,
    context: &mut ImportContext,
) -> Result<Range<usize>> {
    fn read_instance_attribute<const N: usize>(
        storage: &BufferStorage,
        index: Option<&JsonInteger>,
        count: usize,
    ) -> Result<Vec<[f32; N]>> {
        index.map_or(Ok(Vec::new()), |&index| {
            AccessorReader::new(storage, index)?.read_elements(ElementSelection::First(count))
        })
    }
    fn get_instance_value<const N: usize>(values: &[[f32; N]], instance: usize) -> Option<[f64; N]> {
        values.get(instance).map(|value| value.map(f64::from))
    }
    let count = attributes
        .values()
        .next()
        .map_or(Ok(0), |&accessor| AccessorReader::new(storage, accessor).map(|accessor| accessor.count))?;
    let first = context.scene.nodes.len();
    limits::NODES.check_count(first.saturating_add(count))?;
    let translations = read_instance_attribute(storage, attributes.get("TRANSLATION"), count)?;
    let rotations = read_instance_attribute(storage, attributes.get("ROTATION"), count)?;
    let scales = read_instance_attribute(storage, attributes.get("SCALE"), count)?;
    let morph_weights = context.scene.nodes[parent].morph_weights.clone();
    storage.reserve_memory(count, size_of::<Node>() + size_of_val(&morph_weights[..]))?;
    for instance in 0..count {
        let transform = convert_trs(
            get_instance_value(&translations, instance),
            get_instance_value(&rotations, instance),
            get_instance_value(&scales, instance),
        );
        context.scene.nodes.push(Node {
            parent: Some(parent),
            transform,
            morph_weights: morph_weights.clone(),
            ..Node::default()
        });
    }
    Ok(first..first + count)
}
