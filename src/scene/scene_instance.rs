//! A scene with its pose, materials, visibility and world transform: the unit that renderers draw.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::{
    InstanceId, Light, MaterialId, MaterialLibrary, Mesh, MeshId, MeshShape, NodeId, NodeMesh, Pose, PosedInstance,
    Scene, Topology,
};
use crate::math::{BoundingBox, SignedAxis};

/// The length of a normalized model's longest side, in world units.
pub const NORMALIZED_SIZE: f64 = 2.0;

/// Cheap to clone. Renderers detect changes by comparing the pointers.
#[derive(Clone, Debug)]
pub struct SceneInstance {
    pub scene: Arc<Scene>,
    pub pose: Arc<Pose>,
    /// The scene's materials, or a copy with the user's edits.
    pub appearance: Arc<MaterialLibrary>,
    /// An index into the scene's variants.
    pub variant: Option<usize>,
    pub world_from_file: DAffine3,
    /// Whether each instance is hidden. `None` if all are visible.
    pub hidden_instances: Option<Arc<[bool]>>,
    /// Whether each of the scene's lights is hidden. `None` if all are visible.
    pub hidden_lights: Option<Arc<[bool]>>,
}

/// A visible mesh instance in its current pose.
#[derive(Clone, Copy)]
pub struct VisibleMesh<'a> {
    pub id: InstanceId,
    pub mesh_id: MeshId,
    pub mesh: &'a Mesh,
    pub posed: &'a PosedInstance,
    /// After skinning and morphing.
    pub shape: &'a MeshShape,
}

impl SceneInstance {
    /// Uses the scene's own materials.
    pub fn new(scene: Arc<Scene>, pose: Arc<Pose>, world_from_file: DAffine3) -> Self {
        let appearance = scene.appearance.clone();
        Self { appearance, scene, pose, variant: None, world_from_file, hidden_instances: None, hidden_lights: None }
    }

    /// For a generated, static scene.
    pub fn from_rest_pose(scene: Scene, world_from_file: DAffine3) -> Self {
        let pose = Arc::new(Pose::from_rest_state(&scene));
        Self::new(Arc::new(scene), pose, world_from_file)
    }

    /// Uses the rest pose and [`compute_normalizing_transform`].
    pub fn from_normalized_scene(scene: Arc<Scene>) -> Self {
        let pose = Arc::new(Pose::from_rest_state(&scene));
        let world_from_file = compute_normalizing_transform(pose.bounds, scene.up);
        Self::new(scene, pose, world_from_file)
    }

    /// The instances that take part in rendering, framing and picking.
    pub fn iter_visible_meshes(&self) -> impl Iterator<Item = VisibleMesh<'_>> {
        self.scene.instances.iter_with_ids().filter_map(|(id, _)| self.find_visible_mesh(id))
    }

    pub fn find_visible_mesh(&self, id: InstanceId) -> Option<VisibleMesh<'_>> {
        if !self.is_visible(id) {
            return None;
        }
        let (mesh_id, posed) = (self.scene.instances[id].mesh, self.pose.instance(id));
        let mesh = &self.scene.meshes[mesh_id];
        Some(VisibleMesh { id, mesh_id, mesh, posed, shape: posed.evaluate_shape(mesh) })
    }

    pub fn is_visible(&self, id: InstanceId) -> bool {
        self.hidden_instances.as_ref().is_none_or(|hidden| !hidden[id.index()])
    }

    /// Unlike [`Self::iter_visible_meshes`], this does not evaluate deformations.
    fn iter_visible_instances(&self) -> impl Iterator<Item = (InstanceId, &NodeMesh)> {
        self.scene.instances.iter_with_ids().filter(|&(id, _)| self.is_visible(id))
    }

    pub fn iter_visible_lights(&self) -> impl Iterator<Item = &(NodeId, Light)> {
        let is_hidden = |index: usize| self.hidden_lights.as_ref().is_some_and(|hidden| hidden[index]);
        self.scene.lights.iter().enumerate().filter(move |&(index, _)| !is_hidden(index)).map(|(_, light)| light)
    }

    /// The number of visible points, lines or triangles.
    pub fn count_primitives(&self, topology: Topology) -> u64 {
        let meshes = self.iter_visible_instances().map(|(_, instance)| &self.scene.meshes[instance.mesh]);
        meshes.filter(|mesh| mesh.topology == topology).map(|mesh| mesh.primitive_count() as u64).sum()
    }

    /// The material of each mesh in the selected variant.
    pub fn resolve_mesh_materials(&self) -> Vec<MaterialId> {
        let mut materials: Vec<_> = self.scene.meshes.iter().map(|mesh| mesh.material).collect();
        for &(mesh, material) in
            self.variant.iter().flat_map(|&variant| &self.scene.variants[variant].material_assignments)
        {
            materials[mesh.index()] = material;
        }
        materials
    }

    /// World units per file unit, as the geometric mean over the three axes.
    pub fn scale(&self) -> f32 {
        self.world_from_file.matrix3.determinant().abs().cbrt() as f32
    }

    /// Includes hidden instances, so that hiding one does not move the lights or the ground plane.
    pub fn world_bounds(&self) -> BoundingBox {
        self.pose.bounds.transform_by(&self.world_from_file)
    }

    /// The world-space bounds of the visible instances.
    pub fn compute_visible_bounds(&self) -> BoundingBox {
        if self.hidden_instances.is_none() {
            return self.world_bounds();
        }
        let to_world_bounds =
            |posed: &PosedInstance| posed.bounds.transform_by(&(self.world_from_file * posed.file_from_mesh));
        self.iter_visible_instances().map(|(id, _)| to_world_bounds(self.pose.instance(id))).collect()
    }
}

impl PartialEq for SceneInstance {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.scene, &other.scene)
            && Arc::ptr_eq(&self.pose, &other.pose)
            && Arc::ptr_eq(&self.appearance, &other.appearance)
            && self.hidden_instances.as_ref().map(Arc::as_ptr) == other.hidden_instances.as_ref().map(Arc::as_ptr)
            && self.hidden_lights == other.hidden_lights
            && (self.variant, self.world_from_file) == (other.variant, other.world_from_file)
    }
}

/// Rotates `up` to +Y, scales `bounds` to [`NORMALIZED_SIZE`], and moves its bottom center to the origin.
pub fn compute_normalizing_transform(bounds: BoundingBox, up: SignedAxis) -> DAffine3 {
    let upright_from_file = DAffine3::from_mat3(up.rotation_to_y_up());
    let upright = bounds.transform_by(&upright_from_file);
    let bottom_center = upright.center() - DVec3::Y * upright.size().y / 2.0;
    let longest_side = upright.size().max_element();
    let scale = if longest_side > 0.0 { NORMALIZED_SIZE / longest_side } else { 1.0 };
    DAffine3::from_scale(DVec3::splat(scale)) * DAffine3::from_translation(-bottom_center) * upright_from_file
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalizes_small_distant_model() {
        let min = DVec3::new(500_000.0, 5_400_000.0, 300.0);
        let bounds = BoundingBox { min, max: min + DVec3::new(0.2, 0.1, 0.05) };
        let normalized = bounds.transform_by(&compute_normalizing_transform(bounds, SignedAxis::PositiveZ));
        assert!(normalized.min.abs_diff_eq(DVec3::new(-1.0, 0.0, -0.5), 1e-6), "{normalized:?}");
        assert!(normalized.max.abs_diff_eq(DVec3::new(1.0, 0.5, 0.5), 1e-6), "{normalized:?}");
    }
}
