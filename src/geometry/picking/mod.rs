//! Ray picking on the CPU, in double precision.

mod alpha_test;
mod bvh;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use self::{
    alpha_test::{compute_barycentric_weights, passes_alpha_test},
    bvh::MortonBvh,
};
use super::atoms::MoleculeRepresentation;
use crate::{
    math::BoundingBox,
    scene::{InstanceId, MaterialId, Mesh, MeshShape, PickRay, Pose, Scene, SceneInstance, Topology, VisibleMesh},
};

/// A mesh with fewer primitives is searched linearly.
const MIN_BVH_PRIMITIVE_COUNT: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PickHit {
    /// Along the ray.
    pub distance: f64,
    /// In file space, like `corners`.
    pub point: DVec3,
    /// The triangle's vertices. A line repeats its second vertex; a point or an atom repeats its center.
    pub corners: [DVec3; 3],
    /// The instance and the primitive index in its mesh. `None` for an atom.
    pub primitive: Option<(InstanceId, usize)>,
    pub material: MaterialId,
}

impl PickHit {
    pub fn pick_atom(object: &SceneInstance, representation: MoleculeRepresentation, ray: PickRay) -> Option<Self> {
        let hit = representation.pick_atom(object, ray.point_at(ray.near), ray.direction)?;
        let distance = ray.filter_distance(ray.near + hit.distance)?;
        let point = object.world_from_file.inverse().transform_point3(ray.point_at(distance));
        Some(Self {
            distance,
            point,
            corners: [hit.center; 3],
            primitive: None,
            material: representation.molecule.material,
        })
    }
}

/// BVHs over the rest pose. Animated geometry is searched linearly, which costs no more than posing it.
pub struct PickIndex {
    rest_pose: Arc<Pose>,
    instances: MortonBvh,
    meshes: Vec<Option<MortonBvh>>,
}

impl PickIndex {
    pub fn new(scene: &Scene, rest_pose: Arc<Pose>) -> Self {
        let instance_bounds = |index| rest_pose.instance(InstanceId::new(index)).compute_conservative_bounds();
        let build_bvh = |mesh: &Mesh| {
            let primitive_bounds = |index| BoundingBox::from_points(fetch_corners(mesh, &mesh.shape, index));
            (mesh.primitive_count() >= MIN_BVH_PRIMITIVE_COUNT).then(|| {
                MortonBvh::new(
                    mesh.primitive_count(),
                    BoundingBox::from_vertices(&mesh.shape.positions),
                    primitive_bounds,
                )
            })
        };
        Self {
            instances: MortonBvh::new(scene.instances.len(), rest_pose.bounds, instance_bounds),
            meshes: scene.meshes.par_iter().map(build_bvh).collect(),
            rest_pose,
        }
    }

    /// Returns the nearest mesh hit of a world-space ray, ignoring hidden instances, culled back faces and points
    /// that fail the alpha test.
    pub fn pick_mesh(&self, object: &SceneInstance, ray: PickRay) -> Option<PickHit> {
        let (materials, mut nearest) = (object.resolve_mesh_materials(), None);
        let mut file_ray = ray.transform_by(&object.world_from_file.inverse());
        let mut visit = |index, file_ray: &mut PickRay| {
            if let Some(visible_mesh) = object.find_visible_mesh(InstanceId::new(index))
                && file_ray.intersect_box(visible_mesh.posed.compute_conservative_bounds()).is_some()
                && let Some(hit) = self.pick_instance(
                    object,
                    visible_mesh,
                    materials[visible_mesh.mesh_id.index()],
                    PickRay { far: file_ray.far, ..ray },
                )
            {
                (file_ray.far, nearest) = (hit.distance, Some(hit));
            }
        };
        if Arc::ptr_eq(&object.pose, &self.rest_pose) {
            self.instances.visit_candidates(&mut file_ray, visit);
        } else {
            (0..object.scene.instances.len()).for_each(|index| visit(index, &mut file_ray));
        }
        nearest
    }

    fn pick_instance(
        &self,
        object: &SceneInstance,
        visible_mesh: VisibleMesh,
        material: MaterialId,
        ray: PickRay,
    ) -> Option<PickHit> {
        let VisibleMesh { id, mesh_id, mesh, posed, shape } = visible_mesh;
        let world_from_mesh = object.world_from_file * posed.file_from_mesh;
        let (mesh_from_world, hits_back_faces) =
            (world_from_mesh.inverse(), ray.hits_back_faces || object.appearance.materials[material].double_sided);
        let intersect_primitive = |corners @ [a, b, c]: [DVec3; 3], mesh_ray: &PickRay| {
            if mesh.topology == Topology::Triangles {
                let is_drawn = || hits_back_faces || (b - a).cross(c - a).dot(mesh_ray.direction) < 0.0;
                return mesh_ray
                    .intersect_triangle(corners)
                    .filter(|_| is_drawn())
                    .map(|far| (far, mesh_ray.point_at(far)));
            }
            // The tolerance cone is circular only in world space.
            let ends = [a, b].map(|end| world_from_mesh.transform_point3(end));
            let (distance, point) = PickRay { far: mesh_ray.far, ..ray }.intersect_segment(ends)?;
            Some((distance, mesh_from_world.transform_point3(point)))
        };
        let mut nearest = None;
        let mut visit = |index, mesh_ray: &mut PickRay| {
            let corners = fetch_corners(mesh, shape, index);
            if let Some((distance, point)) = intersect_primitive(corners, mesh_ray)
                && let weights = compute_barycentric_weights(corners, point)
                && passes_alpha_test(&object.appearance, material, mesh, fetch_vertex_indices(mesh, index), weights)
            {
                (mesh_ray.far, nearest) = (distance, Some((index, point)));
            }
        };
        let thin_ray = PickRay { radius: 0.0, spread: 0.0, ..ray };
        let mut mesh_ray =
            if mesh.topology == Topology::Triangles { thin_ray } else { ray }.transform_by(&mesh_from_world);
        match &self.meshes[mesh_id.index()] {
            Some(bvh) if posed.deformed.is_none() => bvh.visit_candidates(&mut mesh_ray, visit),
            _ => (0..mesh.primitive_count()).for_each(|index| visit(index, &mut mesh_ray)),
        }
        let to_file_space = |point| posed.file_from_mesh.transform_point3(point);
        nearest.map(|(index, point)| PickHit {
            distance: mesh_ray.far,
            point: to_file_space(point),
            corners: fetch_corners(mesh, shape, index).map(to_file_space),
            primitive: Some((id, index)),
            material,
        })
    }
}

/// A line repeats its second vertex, and a point repeats its only one.
fn fetch_vertex_indices(mesh: &Mesh, primitive: usize) -> [usize; 3] {
    let corner_count = mesh.topology.vertices_per_primitive();
    [0, 1, 2].map(|corner| mesh.indices[primitive * corner_count + corner.min(corner_count - 1)] as usize)
}

fn fetch_corners(mesh: &Mesh, shape: &MeshShape, primitive: usize) -> [DVec3; 3] {
    fetch_vertex_indices(mesh, primitive).map(|vertex| shape.positions[vertex].as_dvec3())
}
