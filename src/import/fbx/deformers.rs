//! Skins and blend shapes.

use anyhow::{Context, Result};
use glam::{DAffine3, DVec3, Vec3};

use super::conversions::{to_daffine3, to_dvec3, to_node_id};
use crate::{
    import::{conventions::build_influence_sets, limits},
    scene::{Joint, Mesh, MeshShape, MorphTarget, Skin},
};

fn find_skin_deformer(source: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    source.skin_deformers.into_iter().find(|skin| !skin.weights.is_empty())
}

/// The joints are the bones of `source`, followed by `node`, to which unweighted vertices are bound.
pub fn convert_skin(source: &ufbx::Mesh, node: &ufbx::Node, origin: DVec3) -> Option<Skin> {
    let source_from_mesh = DAffine3::from_translation(origin);
    let mesh_joint = Joint { node: to_node_id(node), joint_from_mesh: source_from_mesh };
    let convert_bone = |cluster: &ufbx::SkinCluster| match &cluster.bone_node {
        Some(bone) => {
            Joint { node: to_node_id(bone), joint_from_mesh: to_daffine3(&cluster.geometry_to_bone) * source_from_mesh }
        }
        None => mesh_joint,
    };
    Some(Skin {
        joints: find_skin_deformer(source)?.clusters.into_iter().map(convert_bone).chain([mesh_joint]).collect(),
    })
}

pub fn iter_blend_channels(source: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    source.blend_deformers.into_iter().flat_map(|deformer| &deformer.channels)
}

/// Each shape of each channel becomes one morph target, in this order.
fn iter_blend_shapes(source: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendShape> {
    iter_blend_channels(source).flat_map(|channel| &channel.keyframes).map(|keyframe| &*keyframe.shape)
}

pub fn compute_default_weights(source: &ufbx::Mesh) -> Vec<f32> {
    iter_blend_channels(source)
        .flat_map(|channel| compute_shape_weights(channel, channel.weight))
        .map(|weight| weight as f32)
        .collect()
}

/// Returns the weight of each shape of `channel` at the channel's `weight`. It interpolates linearly from the base mesh
/// through the in-between shapes, and extrapolates beyond the last one.
pub fn compute_shape_weights(channel: &ufbx::BlendChannel, weight: f64) -> Vec<f64> {
    let shapes = channel.keyframes.iter().enumerate().map(|(shape, keyframe)| (keyframe.target_weight, Some(shape)));
    let mut breakpoints: Vec<_> = shapes.chain([(0.0, None)]).collect();
    breakpoints.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut weights = vec![0.0; channel.keyframes.len()];
    if let Some(&[from, to]) = breakpoints.windows(2).find(|pair| weight <= pair[1].0).or(breakpoints.windows(2).last())
        && from.0 < to.0
    {
        let fraction = (weight - from.0) / (to.0 - from.0);
        for (shape, fraction) in [(from.1, 1.0 - fraction), (to.1, fraction)] {
            shape.into_iter().for_each(|shape| weights[shape] = fraction);
        }
    }
    weights
}

/// Transfers skin weights and blend shape offsets from a mesh's control points to the vertices of its submeshes.
pub struct MeshDeformers<'a> {
    /// The deformer, and the index of the last joint that [`convert_skin`] creates.
    skin: Option<(&'a ufbx::SkinDeformer, u16)>,
    shapes: Vec<&'a ufbx::BlendShape>,
    /// Scratch buffer: for each control point, its index in the offsets of the shape being converted.
    offset_index_by_point: Vec<Option<u32>>,
    offset_count: usize,
}

impl<'a> MeshDeformers<'a> {
    pub fn new(source: &'a ufbx::Mesh) -> Result<Self> {
        let with_last_joint = |skin: &'a ufbx::SkinDeformer| skin.clusters.len().try_into().map(|last| (skin, last));
        let skin = find_skin_deformer(source).map(with_last_joint).transpose();
        let skin = skin.ok().context("a skin exceeds the limit of 65535 bones")?;
        let shapes: Vec<_> = iter_blend_shapes(source).collect();
        let offset_index_by_point = vec![None; if shapes.is_empty() { 0 } else { source.vertices.len() }];
        Ok(Self { skin, shapes, offset_index_by_point, offset_count: 0 })
    }

    pub fn apply_to_mesh(&mut self, control_point_indices: &[u32], mesh: &mut Mesh) -> Result<()> {
        if let Some((skin, last_joint)) = self.skin {
            let read_weights = |&point: &u32| {
                let range = skin
                    .vertices
                    .get(point as usize)
                    .map(|vertex| vertex.weight_begin..vertex.weight_begin + vertex.num_weights);
                let weights = range.unwrap_or_default().map(|index| &skin.weights[index as usize]);
                weights.map(|weight| (weight.cluster_index as u16, weight.weight as f32))
            };
            mesh.influence_sets = build_influence_sets(control_point_indices.iter().map(read_weights), last_joint);
        }
        self.offset_count += self.shapes.len() * control_point_indices.len();
        limits::VERTICES.check_count(self.offset_count)?;
        let has_normals = !mesh.shape.normals.is_empty();
        let convert_shape = |shape: &&ufbx::BlendShape| {
            convert_morph_target(shape, control_point_indices, has_normals, &mut self.offset_index_by_point)
        };
        mesh.morph_targets = self.shapes.iter().map(convert_shape).collect();
        Ok(())
    }
}

/// `offset_index_by_point` is a scratch buffer, all `None` on entry and on return.
fn convert_morph_target(
    shape: &ufbx::BlendShape,
    control_point_indices: &[u32],
    has_normals: bool,
    offset_index_by_point: &mut [Option<u32>],
) -> MorphTarget {
    let point_count = offset_index_by_point.len();
    let displaced_points = || (0..).zip(&shape.offset_vertices).filter(|&(_, &point)| (point as usize) < point_count);
    displaced_points().for_each(|(offset, &point)| offset_index_by_point[point as usize] = Some(offset));
    let expand_offsets = |offsets: &[ufbx::Vec3]| {
        let get_offset = |&point: &u32| {
            let offset = offset_index_by_point[point as usize]? as usize;
            Some((to_dvec3(*offsets.get(offset)?) * *shape.offset_weights.get(offset).unwrap_or(&1.0)).as_vec3())
        };
        let offsets = control_point_indices.iter().map(|point| get_offset(point).unwrap_or_default());
        if offsets.clone().all(|offset| offset == Vec3::ZERO) { Vec::new() } else { offsets.collect() }
    };
    let normals = if has_normals { expand_offsets(&shape.normal_offsets) } else { Vec::new() };
    let offsets = MeshShape { positions: expand_offsets(&shape.position_offsets), normals, ..MeshShape::default() };
    displaced_points().for_each(|(_, &point)| offset_index_by_point[point as usize] = None);
    MorphTarget { offsets }
}
