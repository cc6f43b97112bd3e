//! The input of compute skinning that no pose changes: bind-pose vertices, joint influences and morph targets.

use std::convert::identity;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::incremental_upload::upload_slices;
use crate::{
    gl::{Buffer, Gl},
    scene::{MeshId, MeshShape, Scene},
};

/// One storage buffer of 32-bit words.
pub struct DeformationSource {
    pub buffer: Buffer,
    /// In the order of the pool's meshes.
    pub meshes: Vec<MeshOffsets>,
}

pub struct MeshOffsets {
    pub bind_pose: ShapeOffsets,
    /// The sets follow one another.
    pub influences: u32,
    pub morph_targets: Vec<ShapeOffsets>,
}

/// The index of the first word of each attribute, or [`u32::MAX`] for one that is absent.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ShapeOffsets {
    positions: u32,
    normals: u32,
    tangents: u32,
}

impl DeformationSource {
    /// `None` if it, or the output for `vertex_count` vertices, exceeds the device's largest storage block.
    pub async fn new(gl: &Gl, scene: &Scene, mesh_ids: &[MeshId], vertex_count: usize) -> Result<Option<Self>> {
        let mut words = WordList::default();
        let append_mesh = |&id: &MeshId| {
            let mesh = &scene.meshes[id];
            let set_offsets: Vec<_> = mesh.influence_sets.iter().map(|set| words.append(set)).collect();
            MeshOffsets {
                influences: set_offsets.first().copied().unwrap_or(u32::MAX),
                bind_pose: words.append_shape(&mesh.shape),
                morph_targets: mesh.morph_targets.iter().map(|target| words.append_shape(&target.offsets)).collect(),
            }
        };
        let meshes = mesh_ids.iter().map(append_mesh).collect();
        let largest_block = (words.length * size_of::<u32>()).max(vertex_count * size_of::<Vec4>());
        if largest_block > gl.capabilities().max_storage_block_bytes {
            return Ok(None);
        }
        Ok(Some(Self { buffer: upload_slices(gl, &words.slices, identity).await?, meshes }))
    }
}

#[derive(Default)]
struct WordList<'a> {
    slices: Vec<&'a [u32]>,
    length: usize,
}

impl<'a> WordList<'a> {
    fn append<T: Pod>(&mut self, values: &'a [T]) -> u32 {
        let offset = if values.is_empty() { u32::MAX } else { self.length as u32 };
        self.length += self.slices.push_mut(bytemuck::cast_slice(values)).len();
        offset
    }

    fn append_shape(&mut self, shape: &'a MeshShape) -> ShapeOffsets {
        let (positions, normals) = (self.append(&shape.positions), self.append(&shape.normals));
        ShapeOffsets { positions, normals, tangents: self.append(&shape.tangents) }
    }
}
