//! Morphing, then linear blend skinning (glTF 2.0, sections 3.7.2.2 and 3.7.3).

use std::{
    ops::{AddAssign, Mul},
    sync::OnceLock,
};

use glam::{Affine3A, DAffine3, DVec3, Mat3A, Vec3, Vec3A};
use rayon::prelude::*;

use super::{JointInfluences, Mesh, MeshShape, NodeMesh, Scene, SkinId};
use crate::math::BoundingBox;

const VERTICES_PER_TASK: usize = 16_384;

/// The number of vertices that a pose may deform, summed over all instances.
pub(super) fn count_deformable_vertices(scene: &Scene) -> usize {
    let meshes = scene.instances.iter().map(|instance| &scene.meshes[instance.mesh]);
    let deformable = meshes.filter(|mesh| !mesh.influence_sets.is_empty() || !mesh.morph_targets.is_empty());
    deformable.map(|mesh| mesh.shape.positions.len()).sum()
}

/// The morph weights and joint matrices of one instance. The GPU applies them in a compute shader, so the CPU does so
/// only on demand: for picking, sections, ray tracing and export.
#[derive(Debug)]
pub struct Deformation {
    /// The index and the weight of each morph target whose weight is nonzero.
    pub morph_weights: Vec<(usize, f32)>,
    pub palette: Option<JointPalette>,
    shape: OnceLock<MeshShape>,
}

/// Precomputed data for bounding any deformation of a mesh without visiting its vertices.
#[derive(Debug)]
pub(super) struct DeformationBounds {
    /// The bind-pose bounds of the vertices that each joint influences.
    joints: Vec<BoundingBox>,
    unweighted: BoundingBox,
    /// The bounds of each morph target's position offsets.
    morph_offsets: Vec<BoundingBox>,
}

pub(super) fn find_skin(instance: &NodeMesh, mesh: &Mesh) -> Option<SkinId> {
    instance.skin.filter(|_| mesh.influence_sets.first().is_some_and(|set| !set.is_empty()))
}

/// Returns an instance's `file_from_mesh`, and its deformation if it has one.
pub(super) fn pose_instance(
    scene: &Scene,
    instance: &NodeMesh,
    morph_weights: &[f32],
    file_from_node: &[DAffine3],
) -> (DAffine3, Option<Deformation>) {
    let (mesh, file_from_unskinned) = (&scene.meshes[instance.mesh], file_from_node[instance.node.index()]);
    let weights = morph_weights.iter().copied().enumerate().take(mesh.morph_targets.len());
    let morph_weights: Vec<_> = weights.filter(|&(_, weight)| weight != 0.0).collect();
    let Some(skin) = find_skin(instance, mesh) else {
        let is_morphed = !morph_weights.is_empty();
        return (
            file_from_unskinned,
            is_morphed.then(|| Deformation { morph_weights, palette: None, shape: OnceLock::new() }),
        );
    };
    // As glTF specifies, a skinned mesh ignores its own node's transform.
    let joints = scene.skins[skin].joints.iter();
    let file_from_bind: Vec<_> =
        joints.map(|joint| file_from_node[joint.node.index()] * joint.joint_from_mesh).collect();
    let first_joint = iter_influences(mesh, 0).find_map(|(joint, _)| file_from_bind.get(joint));
    let scale = file_from_bind.iter().map(|joint| joint.matrix3.determinant().abs()).fold(0.0, f64::max).cbrt();
    let file_from_mesh =
        compute_skinned_frame(first_joint.unwrap_or(&file_from_unskinned), mesh.shape.positions[0], scale);
    let mesh_from_file = file_from_mesh.inverse();
    let to_mesh_space = |file_from_bind: &DAffine3| (mesh_from_file * *file_from_bind).as_affine3a();
    let palette = JointPalette {
        joints: file_from_bind.iter().map(to_mesh_space).collect(),
        unweighted: to_mesh_space(&file_from_unskinned),
    };
    (file_from_mesh, Some(Deformation { morph_weights, palette: Some(palette), shape: OnceLock::new() }))
}

/// Returns a frame at one skinned vertex, so that `f32` suffices for the others. It has the skeleton's `scale`, so that
/// lengths in mesh units stay valid. It is mirrored if the skeleton is, which reverses the winding.
fn compute_skinned_frame(file_from_bind: &DAffine3, vertex: Vec3, scale: f64) -> DAffine3 {
    let mirror = if file_from_bind.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 };
    DAffine3::from_translation(file_from_bind.transform_point3(vertex.as_dvec3()))
        * DAffine3::from_scale(DVec3::new(mirror, 1.0, 1.0) * if (scale as f32).is_normal() { scale } else { 1.0 })
}

impl Deformation {
    /// Computes the deformed shape on the first call. `mesh` must be the instance's mesh.
    pub fn evaluate_shape(&self, mesh: &Mesh) -> &MeshShape {
        if let Some(shape) = self.shape.get() {
            return shape;
        }
        // Compute outside `get_or_init`: work stealing may run a job on this thread that requests the same shape.
        let mut shape = apply_morph_targets(mesh, &self.morph_weights);
        self.palette.as_ref().inspect(|palette| palette.skin_vertices(mesh, &mut shape));
        self.shape.get_or_init(|| shape)
    }

    /// Conservative: a skinned vertex is a convex combination of its positions under each of its joints.
    pub(super) fn compute_bounds(&self, mesh_bounds: BoundingBox, bounds: &DeformationBounds) -> BoundingBox {
        let (mut min_offset, mut max_offset) = (DVec3::ZERO, DVec3::ZERO);
        for &(target, weight) in
            self.morph_weights.iter().filter(|(target, _)| !bounds.morph_offsets[*target].is_empty())
        {
            let [a, b] =
                [bounds.morph_offsets[target].min, bounds.morph_offsets[target].max].map(|end| end * f64::from(weight));
            (min_offset, max_offset) = (min_offset + a.min(b), max_offset + a.max(b));
        }
        let morph = |BoundingBox { min, max }| BoundingBox { min: min + min_offset, max: max + max_offset };
        let Some(palette) = &self.palette else { return morph(mesh_bounds) };
        let matrices = palette.joints.iter().chain(std::iter::repeat(&palette.unweighted));
        let joint_bounds = bounds.joints.iter().zip(matrices).chain([(&bounds.unweighted, &palette.unweighted)]);
        joint_bounds
            .filter(|(joint_box, _)| !joint_box.is_empty())
            .map(|(&joint_box, matrix)| morph(joint_box).transform_by(&matrix.as_daffine3()))
            .collect()
    }
}

impl DeformationBounds {
    pub(super) fn new(mesh: &Mesh) -> Self {
        let (mut joints, mut unweighted) = (Vec::new(), BoundingBox::EMPTY);
        for (vertex, position) in mesh.shape.positions.iter().enumerate().filter(|_| !mesh.influence_sets.is_empty()) {
            let (point, mut is_weighted) = (BoundingBox { min: position.as_dvec3(), max: position.as_dvec3() }, false);
            for (joint, _) in iter_influences(mesh, vertex) {
                joints.resize(joints.len().max(joint + 1), BoundingBox::EMPTY);
                (joints[joint], is_weighted) = (joints[joint].union(point), true);
            }
            unweighted = if is_weighted { unweighted } else { unweighted.union(point) };
        }
        let morph_offsets =
            mesh.morph_targets.iter().map(|target| BoundingBox::from_vertices(&target.offsets.positions));
        Self { joints, unweighted, morph_offsets: morph_offsets.collect() }
    }
}

fn apply_morph_targets(mesh: &Mesh, weights: &[(usize, f32)]) -> MeshShape {
    let mut shape = mesh.shape.clone();
    if weights.is_empty() {
        return shape;
    }
    for &(target, weight) in weights {
        let offsets = &mesh.morph_targets[target].offsets;
        add_weighted_offsets(&mut shape.positions, &offsets.positions, weight);
        add_weighted_offsets(&mut shape.normals, &offsets.normals, weight);
        add_weighted_offsets(&mut shape.tangents, &offsets.tangents, weight);
    }
    for (normal, &rest_value) in shape.normals.iter_mut().zip(&mesh.shape.normals) {
        *normal = normal.normalize_or(rest_value);
    }
    for (tangent, &rest_value) in shape.tangents.iter_mut().zip(&mesh.shape.tangents) {
        *tangent = tangent.truncate().normalize_or(rest_value.truncate()).extend(rest_value.w);
    }
    shape
}

fn add_weighted_offsets<T: Copy + AddAssign + Mul<f32, Output = T>>(values: &mut [T], offsets: &[T], weight: f32) {
    for (value, &offset) in values.iter_mut().zip(offsets) {
        *value += offset * weight;
    }
}

/// Yields the index and the weight of each joint that influences `vertex`.
fn iter_influences(mesh: &Mesh, vertex: usize) -> impl Iterator<Item = (usize, f32)> {
    let pairs = |set: &JointInfluences| set.joints.map(usize::from).into_iter().zip(set.weights);
    mesh.influence_sets
        .iter()
        .filter_map(move |set| set.get(vertex))
        .flat_map(pairs)
        .filter(|&(_, weight)| weight > 0.0)
}

/// The skinning matrices, from the bind pose to the posed mesh space.
#[derive(Debug)]
pub struct JointPalette {
    pub joints: Vec<Affine3A>,
    /// For vertices without joint weights.
    pub unweighted: Affine3A,
}

impl JointPalette {
    fn skin_vertices(&self, mesh: &Mesh, shape: &mut MeshShape) {
        let (mut normals, mut tangents) =
            (shape.normals.chunks_mut(VERTICES_PER_TASK), shape.tangents.chunks_mut(VERTICES_PER_TASK));
        let batches: Vec<_> = (shape.positions.chunks_mut(VERTICES_PER_TASK))
            .map(|positions| (positions, normals.next().unwrap_or_default(), tangents.next().unwrap_or_default()))
            .collect();
        batches.into_par_iter().enumerate().for_each(|(batch, (positions, normals, tangents))| {
            for (index, position) in positions.iter_mut().enumerate() {
                let blend = self.blend_joints(mesh, batch * VERTICES_PER_TASK + index);
                *position = blend.transform_point3(*position);
                if let Some(normal) = normals.get_mut(index) {
                    *normal = (compute_cofactor_matrix(blend.matrix3) * *normal).normalize_or(*normal);
                }
                if let Some(tangent) = tangents.get_mut(index) {
                    let direction = tangent.truncate();
                    *tangent = (blend.matrix3 * direction).normalize_or(direction).extend(tangent.w);
                }
            }
        });
    }

    /// Normalizes the weights, because they do not sum to one in all files.
    #[inline(always)]
    fn blend_joints(&self, mesh: &Mesh, vertex: usize) -> Affine3A {
        let (mut matrix3, mut translation, mut total_weight) = (Mat3A::ZERO, Vec3A::ZERO, 0.0);
        for JointInfluences { joints, weights } in mesh.influence_sets.iter().map(|set| &set[vertex]) {
            for (&joint, &weight) in joints.iter().zip(weights) {
                if let Some(joint) = self.joints.get(usize::from(joint)).filter(|_| weight > 0.0) {
                    matrix3 += joint.matrix3 * weight;
                    translation += joint.translation * weight;
                    total_weight += weight;
                }
            }
        }
        if total_weight > 0.0 {
            Affine3A { matrix3: matrix3 * total_weight.recip(), translation: translation * total_weight.recip() }
        } else {
            self.unweighted
        }
    }
}

/// The inverse transpose times the determinant, which keeps normals perpendicular under non-uniform scaling.
fn compute_cofactor_matrix(Mat3A { x_axis, y_axis, z_axis }: Mat3A) -> Mat3A {
    Mat3A::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis))
}
