//! The transforms, deformations and bounds of a scene at one point in time.

#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use glam::{DAffine3, DMat3, DVec3, Mat3A, Vec3, Vec3A};
use rayon::prelude::*;

use super::{
    AnimationClip, InstanceId, Mesh, MeshShape, Node, NodeId, NodeMesh, Scene,
    animation::AnimatedNodeState,
    deformation::{self, Deformation, DeformationBounds},
};
use crate::math::BoundingBox;

/// The number of vertices that may be visited beyond one pass over the meshes. It costs some tens of milliseconds.
const EXTRA_VERTEX_BUDGET: usize = 4_000_000;
/// The total number of vertices and nodes to pose when sampling a clip, subject to the minimum sample count.
const ANIMATION_SAMPLING_BUDGET: usize = 1_500_000;
const ANIMATION_SAMPLE_COUNT_RANGE: (usize, usize) = (16, 512);

/// Separate from the [`Scene`], which stays shared and immutable during playback.
#[derive(Debug)]
pub struct Pose {
    file_from_node: Vec<DAffine3>,
    instances: Vec<PosedInstance>,
    /// The file-space bounds of all instances: tight in the rest pose, and conservative in a clip.
    pub bounds: BoundingBox,
}

#[derive(Debug)]
pub struct PosedInstance {
    pub file_from_mesh: DAffine3,
    /// `None` unless the instance is skinned or morphed.
    pub deformed: Option<Deformation>,
    /// In mesh space. Conservative for a deformed shape in a clip.
    pub bounds: BoundingBox,
}

/// The bounds of each mesh, computed when a clip is first evaluated.
#[derive(Debug, Default)]
pub struct MeshBoundsCache(OnceLock<Vec<(BoundingBox, DeformationBounds)>>);

/// A scene is cloned in order to be modified, so the clone starts with an empty cache.
impl Clone for MeshBoundsCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Pose {
    /// The rest pose, with no clip applied.
    pub fn from_rest_state(scene: &Scene) -> Self {
        let mesh_bounds: Vec<_> = scene.meshes.par_iter().map(compute_mesh_bounds).collect();
        let mut pose = Self::new(scene, &collect_rest_states(scene), |instance, deformation| match deformation {
            Some(deformation) => {
                BoundingBox::from_vertices(&deformation.evaluate_shape(&scene.meshes[instance.mesh]).positions)
            }
            None => mesh_bounds[instance.mesh.index()],
        });
        let mut builder = TightBoundsBuilder::new(scene);
        builder.add_instances(pose.iter_instances(scene));
        pose.bounds = builder.bounds;
        pose
    }

    /// Evaluates `clip` at `seconds`. Each track clamps the time to the range of its keys.
    pub fn from_clip(scene: &Scene, clip: &AnimationClip, seconds: f32) -> Self {
        let mut nodes = collect_rest_states(scene);
        for track in &clip.tracks {
            track.apply_to_node(seconds, &mut nodes[track.node.index()]);
        }
        let compute_bounds = |mesh| (compute_mesh_bounds(mesh), DeformationBounds::new(mesh));
        let mesh_bounds = scene.mesh_bounds.0.get_or_init(|| scene.meshes.iter().map(compute_bounds).collect());
        Self::new(scene, &nodes, |instance, deformation| {
            let (bounds, deformation_bounds) = &mesh_bounds[instance.mesh.index()];
            deformation.map_or(*bounds, |deformation| deformation.compute_bounds(*bounds, deformation_bounds))
        })
    }

    fn new(
        scene: &Scene,
        nodes: &[AnimatedNodeState],
        compute_bounds: impl Fn(&NodeMesh, Option<&Deformation>) -> BoundingBox,
    ) -> Self {
        let mut file_from_node: Vec<DAffine3> = Vec::with_capacity(nodes.len());
        for (node, state) in scene.nodes.iter().zip(nodes) {
            let file_from_parent = node.parent.map_or(DAffine3::IDENTITY, |parent| file_from_node[parent.index()]);
            file_from_node.push(file_from_parent * state.transform.to_matrix());
        }
        let pose_instance = |instance: &NodeMesh| {
            let morph_weights = &nodes[instance.node.index()].morph_weights;
            let (file_from_mesh, deformed) =
                deformation::pose_instance(scene, instance, morph_weights, &file_from_node);
            PosedInstance { file_from_mesh, bounds: compute_bounds(instance, deformed.as_ref()), deformed }
        };
        let instances: Vec<_> = scene.instances.iter().map(pose_instance).collect();
        let bounds = instances.iter().map(PosedInstance::compute_conservative_bounds).collect();
        Self { file_from_node, instances, bounds }
    }

    pub fn file_from_node(&self, node: NodeId) -> DAffine3 {
        self.file_from_node[node.index()]
    }

    pub fn instance(&self, instance: InstanceId) -> &PosedInstance {
        &self.instances[instance.index()]
    }

    /// Yields every instance with its deformed shape.
    pub fn iter_instances<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = (&'a PosedInstance, &'a MeshShape)> {
        (self.instances.iter().zip(scene.instances.iter()))
            .map(|(posed, instance)| (posed, posed.evaluate_shape(&scene.meshes[instance.mesh])))
    }
}

impl PosedInstance {
    /// `mesh` is the instance's. A deformed shape is computed on the first call.
    pub fn evaluate_shape<'a>(&'a self, mesh: &'a Mesh) -> &'a MeshShape {
        self.deformed.as_ref().map_or(&mesh.shape, |deformation| deformation.evaluate_shape(mesh))
    }

    /// The transformed bounding box, in file space.
    pub fn compute_conservative_bounds(&self) -> BoundingBox {
        self.bounds.transform_by(&self.file_from_mesh)
    }
}

fn collect_rest_states(scene: &Scene) -> Vec<AnimatedNodeState> {
    let state =
        |node: &Node| AnimatedNodeState { transform: node.transform, morph_weights: node.morph_weights.clone() };
    scene.nodes.iter().map(state).collect()
}

fn compute_mesh_bounds(mesh: &Mesh) -> BoundingBox {
    BoundingBox::from_vertices(&mesh.shape.positions)
}

/// The file-space bounds of all geometry over the whole of `clip`.
pub fn compute_animation_bounds(scene: &Scene, clip: &AnimationClip) -> BoundingBox {
    let start = Pose::from_clip(scene, clip, 0.0);
    let mut builder = TightBoundsBuilder::new(scene);
    builder.add_instances(start.iter_instances(scene));
    for seconds in select_sample_times(scene, clip) {
        let pose = Pose::from_clip(scene, clip, seconds);
        let moved =
            pose.iter_instances(scene).zip(start.iter_instances(scene)).filter(|((current, _), (initial, _))| {
                current.deformed.is_some()
                    || initial.deformed.is_some()
                    || current.file_from_mesh != initial.file_from_mesh
            });
        builder.add_instances(moved.map(|(instance, _)| instance));
    }
    builder.bounds
}

/// Half of the samples are at key times, where linear motion has its extrema. The rest are uniform, for curved paths.
fn select_sample_times(scene: &Scene, clip: &AnimationClip) -> impl Iterator<Item = f32> {
    let cost_per_pose = 1
        + deformation::count_deformable_vertices(scene)
        + scene.nodes.len()
        + scene.instances.len()
        + clip.tracks.len();
    let sample_count = (ANIMATION_SAMPLING_BUDGET / cost_per_pose)
        .clamp(ANIMATION_SAMPLE_COUNT_RANGE.0, ANIMATION_SAMPLE_COUNT_RANGE.1)
        / 2;

    let mut key_times: Vec<f32> = clip.tracks.iter().flat_map(|track| &track.times).copied().collect();
    key_times.sort_by(f32::total_cmp);
    key_times.dedup();
    let stride = key_times.len().div_ceil(sample_count).max(1);
    key_times
        .into_iter()
        .step_by(stride)
        .chain((1..=sample_count).map(move |step| clip.duration * step as f32 / sample_count as f32))
}

pub(super) fn compute_vertex_budget(scene: &Scene) -> usize {
    scene.meshes.iter().map(|mesh| mesh.shape.positions.len()).sum::<usize>() + EXTRA_VERTEX_BUDGET
}

/// Accumulates tight bounds, so that a rotated model rests on the ground plane. It visits the vertices of instances that may
/// extend them until `vertex_budget` is spent, and then uses conservative boxes.
struct TightBoundsBuilder {
    bounds: BoundingBox,
    vertex_budget: usize,
}

impl TightBoundsBuilder {
    fn new(scene: &Scene) -> Self {
        let bounds = scene.molecule.as_ref().map_or(BoundingBox::EMPTY, |molecule| molecule.bounds);
        Self { bounds, vertex_budget: compute_vertex_budget(scene) }
    }

    fn add_instances<'a>(&mut self, instances: impl Iterator<Item = (&'a PosedInstance, &'a MeshShape)>) {
        let mut rotated = Vec::new();
        for (instance, shape) in instances {
            if is_axis_aligned(instance.file_from_mesh.matrix3) {
                let is_deformed = instance.deformed.is_some();
                let bounds = if is_deformed { BoundingBox::from_vertices(&shape.positions) } else { instance.bounds };
                self.bounds = self.bounds.union(bounds.transform_by(&instance.file_from_mesh));
            } else {
                rotated.push((instance.compute_conservative_bounds(), instance, &shape.positions[..]));
            }
        }
        // Process the outermost instances first, so that most of the others are already contained.
        let total_bounds: BoundingBox = rotated.iter().map(|&(conservative, ..)| conservative).collect();
        let distance_to_boundary = |conservative: BoundingBox| {
            (conservative.min - total_bounds.min).min(total_bounds.max - conservative.max).min_element()
        };
        rotated.sort_by_cached_key(|&(conservative, ..)| distance_to_boundary(conservative).to_bits());
        for (conservative, instance, positions) in rotated {
            if self.bounds.union(conservative) == self.bounds {
                continue;
            }
            let remaining = self.vertex_budget.checked_sub(positions.len());
            self.bounds =
                self.bounds.union(remaining.map_or(conservative, |_| compute_tight_bounds(instance, positions)));
            self.vertex_budget = remaining.unwrap_or(self.vertex_budget);
        }
    }
}

/// Whether `matrix` maps axes to axes, within the error of a 90° rotation stored as an `f32` quaternion.
fn is_axis_aligned(matrix: DMat3) -> bool {
    let is_parallel_to_axis = |column: DVec3| column.abs().element_sum() <= column.abs().max_element() * (1.0 + 1e-6);
    [matrix.x_axis, matrix.y_axis, matrix.z_axis].into_iter().all(is_parallel_to_axis)
}

fn compute_tight_bounds(instance: &PosedInstance, positions: &[Vec3]) -> BoundingBox {
    let matrix = Mat3A::from(instance.file_from_mesh.matrix3.as_mat3());
    let center = instance.bounds.center().as_vec3a();
    let rotated =
        BoundingBox::from_simd_points(positions.iter().map(|&position| matrix * (Vec3A::from(position) - center)));
    let offset = instance.file_from_mesh.transform_point3(center.as_dvec3());
    BoundingBox { min: rotated.min + offset, max: rotated.max + offset }
}
