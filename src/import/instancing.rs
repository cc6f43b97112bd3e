//! Instancing of parts that are defined once and may reference each other: DXF blocks and 3MF objects.

use anyhow::Result;
use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;

use super::{
    conventions::ensure_origin_node,
    limits::{self, ResourceLimit},
};
use crate::scene::{MaterialId, MeshId, Node, NodeMesh, NodeTransform, Scene};

#[derive(Default)]
pub struct PartDefinition {
    pub name: String,
    /// Each mesh with its local origin.
    pub meshes: Vec<(DVec3, MeshId)>,
    /// The index of each referenced definition, and its transform.
    pub children: Vec<(usize, DAffine3)>,
}

/// Applies inherited materials. A mesh stores its material, so it is copied for each material after the first.
#[derive(Default)]
pub struct MaterialVariants {
    variants: FxHashMap<(MeshId, MaterialId), MeshId>,
    variant_counts: FxHashMap<MeshId, usize>,
    pub copied_vertex_count: usize,
}

impl MaterialVariants {
    pub fn find_variant(&self, mesh: MeshId, material: MaterialId) -> Option<MeshId> {
        self.variants.get(&(mesh, material)).copied()
    }

    pub fn count_variants(&self, mesh: MeshId) -> usize {
        self.variant_counts.get(&mesh).copied().unwrap_or(0)
    }

    pub fn apply_material(&mut self, mesh: MeshId, material: MaterialId, scene: &mut Scene) -> Result<MeshId> {
        if let Some(variant) = self.find_variant(mesh, material) {
            return Ok(variant);
        }
        let mut variant = mesh;
        if self.count_variants(mesh) > 0 {
            self.copied_vertex_count += scene.meshes[mesh].shape.positions.len();
            limits::VERTICES.check_count(self.copied_vertex_count)?;
            variant = scene.meshes.push(scene.meshes[mesh].clone());
        }
        scene.meshes[variant].material = material;
        *self.variant_counts.entry(mesh).or_default() += 1;
        self.variants.insert((mesh, material), variant);
        Ok(variant)
    }
}

/// Adds a node for `definitions[0]`, and one for each reference below it. `limit` bounds both the node count and the
/// instance count.
pub fn instantiate_parts(definitions: &[PartDefinition], limit: ResourceLimit, scene: &mut Scene) -> Result<()> {
    check_instance_count(definitions, limit)?;
    let mut pending = vec![(None, 0, DAffine3::IDENTITY)];
    while let Some((parent, index, placement)) = pending.pop() {
        let PartDefinition { name, meshes, children } = &definitions[index];
        let transform = NodeTransform::Matrix(placement);
        let node = scene.nodes.push(Node { name: name.clone(), parent, transform, ..Node::default() });
        for &(origin, mesh) in meshes {
            let node = ensure_origin_node(scene, node, origin);
            scene.instances.push(NodeMesh::without_skin(node, mesh));
        }
        pending.extend(children.iter().rev().map(|&(child, placement)| (Some(node), child, placement)));
    }
    Ok(())
}

/// Counts references breadth-first without creating nodes, so that exponential expansion is rejected quickly.
fn check_instance_count(definitions: &[PartDefinition], limit: ResourceLimit) -> Result<()> {
    let mut reference_counts = FxHashMap::from_iter([(0, 1)]);
    let (mut depth, mut node_count, mut instance_count) = (0, 0u64, 0u64);
    while !reference_counts.is_empty() {
        depth += 1;
        limits::NESTING_DEPTH.check_count(depth)?;
        for (index, reference_count) in std::mem::take(&mut reference_counts) {
            let PartDefinition { meshes, children, .. } = &definitions[index];
            node_count += reference_count * children.len() as u64;
            instance_count += reference_count * meshes.len() as u64;
            limit.check_count(node_count.max(instance_count))?;
            children.iter().for_each(|&(child, _)| *reference_counts.entry(child).or_default() += reference_count);
        }
    }
    Ok(())
}
