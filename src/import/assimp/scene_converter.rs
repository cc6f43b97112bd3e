//! Converts Assimp's scene graph, with its meshes, skins and morph targets, to a [`WorkerOutput`].

use anyhow::{Context, Result};
use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;

use super::{
    WorkerOutput,
    animation::{self, ClipConversionContext},
    ffi::{AssimpRef, aiMesh, aiNode, aiScene, convert_matrix, decode_string},
    material, mesh,
    preprocessor_output::{AssimpFormat, PROXY_PREFIX, PreprocessorOutput},
};
use crate::{
    import::{Warning, WarningKind, conventions::ensure_origin_node, limits},
    math::SignedAxis,
    scene::{Joint, MeshId, Node, NodeId, NodeMesh, NodeTransform, Skin},
};

/// One Assimp mesh, split into one scene mesh per topology.
#[derive(Clone)]
struct ConvertedMesh {
    origin: DVec3,
    meshes: Vec<MeshId>,
}

struct SceneConverter {
    format: AssimpFormat,
    preprocessed: PreprocessorOutput,
    model: WorkerOutput,
    /// The first node with each name.
    nodes_by_name: FxHashMap<String, NodeId>,
    /// Each node that instantiates a mesh with morph targets, and the name of that mesh.
    morphed_nodes: Vec<(NodeId, String)>,
    /// The morph target proxy nodes, by name.
    proxy_nodes: FxHashMap<String, AssimpRef<aiNode>>,
    source_meshes: Vec<AssimpRef<aiMesh>>,
    converted_meshes: Vec<Option<ConvertedMesh>>,
}

pub fn convert_scene(
    source: AssimpRef<aiScene>,
    format: AssimpFormat,
    preprocessed: PreprocessorOutput,
) -> Result<WorkerOutput> {
    let source_meshes: Vec<_> = source.meshes().collect();
    let mut converter = SceneConverter {
        format,
        preprocessed,
        model: WorkerOutput::default(),
        nodes_by_name: FxHashMap::default(),
        morphed_nodes: Vec::new(),
        proxy_nodes: FxHashMap::default(),
        converted_meshes: vec![None; source_meshes.len()],
        source_meshes,
    };
    let nodes = converter.add_nodes(source.root().context("the file has no root node")?)?;
    converter.restore_axes();
    for (id, node) in nodes {
        converter.add_instances(id, node)?;
    }
    let SceneConverter { mut preprocessed, mut model, nodes_by_name, morphed_nodes, .. } = converter;
    material::add_materials(source, format, &mut preprocessed, &mut model);
    let context = ClipConversionContext { format, preprocessed: &preprocessed, nodes_by_name, morphed_nodes };
    model.scene.clips = source.animations().filter_map(|clip| animation::convert_clip(clip, &context)).collect();
    if source.mNumLights > 0 {
        let message = "Lights were skipped, because the format defines no unit for their intensity.";
        preprocessed.warnings.push(Warning::new_note(WarningKind::UnsupportedFeature, message));
    }
    Ok(WorkerOutput { warnings: preprocessed.warnings, ..model })
}

impl SceneConverter {
    fn add_nodes(&mut self, root: AssimpRef<aiNode>) -> Result<Vec<(NodeId, AssimpRef<aiNode>)>> {
        let (mut added, mut pending) = (Vec::new(), vec![(None, root)]);
        while let Some((parent, node)) = pending.pop() {
            let name = decode_string(&node.mName);
            if name.starts_with(PROXY_PREFIX) {
                self.proxy_nodes.insert(name, node);
                continue;
            }
            if let Some((parent, &exact_transform)) = parent.zip(self.preprocessed.exact_transforms.get(&name)) {
                self.model.scene.nodes[parent].transform = NodeTransform::Matrix(exact_transform);
                continue;
            }
            // Assimp starts generated names with these characters.
            let label = if name.starts_with(['$', '<']) { String::new() } else { name.clone() };
            let transform = NodeTransform::Matrix(convert_matrix(&node.mTransformation));
            let id = self.model.scene.nodes.push(Node { name: label, parent, transform, ..Node::default() });
            limits::NODES.check_count(id.index())?;
            self.nodes_by_name.entry(name).or_insert(id);
            added.push((id, node));
            let first_child = pending.len();
            pending.extend(node.children().map(|child| (Some(id), child)));
            pending[first_child..].reverse();
        }
        Ok(added)
    }

    /// Undoes the up-axis rotation and unit scale that Assimp applies to the root: a scene keeps the file's
    /// coordinates.
    fn restore_axes(&mut self) {
        let scene = &mut self.model.scene;
        let root = &mut scene.nodes[NodeId::new(0)].transform;
        match self.format {
            AssimpFormat::Collada => {
                let rotation_scale = root.to_matrix().matrix3;
                let meters = rotation_scale.x_axis.length();
                let is_up = |axis: &SignedAxis| axis.rotation_to_y_up().abs_diff_eq(rotation_scale / meters, 1e-3);
                self.model.up = SignedAxis::ALL.into_iter().find(is_up);
                // The round trip through the shortest `f32` decimal recovers the value in the file.
                scene.meters_per_unit =
                    (meters as f32).to_string().parse().ok().filter(|meters: &f64| meters.is_normal());
            }
            AssimpFormat::ThreeDs => {}
            AssimpFormat::DirectX => return,
        }
        *root = NodeTransform::default();
    }

    fn add_instances(&mut self, id: NodeId, node: AssimpRef<aiNode>) -> Result<()> {
        // Assimp splits a mesh with several materials into submeshes that share its name.
        let mut submesh_indices = FxHashMap::<String, usize>::default();
        for &index in node.mesh_indices() {
            let source =
                *self.source_meshes.get(index as usize).context("a node references a mesh that does not exist")?;
            let name = decode_string(&source.mName);
            let submesh_index = *submesh_indices.entry(name.clone()).and_modify(|count| *count += 1).or_default();
            let ConvertedMesh { origin, meshes } = self.get_or_convert_mesh(index as usize, &name, submesh_index)?;
            let mut mesh_node = ensure_origin_node(&mut self.model.scene, id, origin);
            if let Some(morph) = self.preprocessed.morphs.get(&name) {
                let morph_weights = morph.targets.iter().map(|target| target.default_weight as f32).collect();
                mesh_node =
                    self.model.scene.nodes.push(Node { parent: Some(mesh_node), morph_weights, ..Node::default() });
                self.morphed_nodes.push((mesh_node, name));
            }
            let skin = self.convert_skin(source, id, origin).map(|skin| self.model.scene.skins.push(skin));
            for mesh in meshes {
                limits::INSTANCES
                    .check_count(self.model.scene.instances.push(NodeMesh { node: mesh_node, mesh, skin }).index())?;
            }
        }
        Ok(())
    }

    fn get_or_convert_mesh(&mut self, index: usize, name: &str, submesh_index: usize) -> Result<ConvertedMesh> {
        if let Some(converted) = &self.converted_meshes[index] {
            return Ok(converted.clone());
        }
        let source = self.source_meshes[index];
        let morph_targets = self.preprocessed.morphs.get(name).map_or(Vec::new(), |morph| {
            let find_target_mesh = |proxy| {
                self.source_meshes
                    .get(*self.proxy_nodes.get(proxy)?.mesh_indices().get(submesh_index)? as usize)
                    .copied()
            };
            morph
                .targets
                .iter()
                .map(|target| {
                    mesh::convert_morph_target(source, find_target_mesh(&target.node_name), morph.is_relative)
                })
                .collect()
        });
        let flat_faces = self.preprocessed.flat_faces.get(index).map_or(&[][..], Vec::as_slice);
        let (origin, meshes) = mesh::convert_mesh(source, morph_targets, flat_faces, &mut self.preprocessed.warnings)?;
        let meshes = meshes.into_iter().map(|mesh| self.model.scene.meshes.push(mesh)).collect();
        Ok(self.converted_meshes[index].insert(ConvertedMesh { origin, meshes }).clone())
    }

    /// The joints are the bones of `source`, followed by `node`, to which unweighted vertices are bound.
    fn convert_skin(&self, source: AssimpRef<aiMesh>, node: NodeId, origin: DVec3) -> Option<Skin> {
        let mesh_joint = Joint { node, joint_from_mesh: DAffine3::from_translation(origin) };
        let bones = source.bones().map(|bone| match self.nodes_by_name.get(&decode_string(&bone.mName)) {
            Some(&node) => {
                Joint { node, joint_from_mesh: convert_matrix(&bone.mOffsetMatrix) * mesh_joint.joint_from_mesh }
            }
            None => mesh_joint,
        });
        (source.mNumBones > 0).then(|| Skin { joints: bones.chain([mesh_joint]).collect() })
    }
}
