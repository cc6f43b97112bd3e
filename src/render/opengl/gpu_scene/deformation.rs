//! Skinning and morphing: one dispatch writes the posed vertices of every instance in a pool.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, I16Vec2, Mat4, UVec4, Vec3, Vec4};

use super::{
    deformation_source::{DeformationSource, ShapeOffsets},
    geometry_pool::{GeometryPool, VertexStream, encode_octahedral},
};
use crate::{
    gl::{Buffer, Gl, VertexFormat},
    render::opengl::{bindings::*, context::RenderContext},
    scene::{Pose, SceneInstance},
};

/// The posed vertices of one object's instances in a deformable pool.
pub struct DeformedVertices {
    positions: Buffer,
    normals: Buffer,
    tangents: Buffer,
    jobs: Buffer,
    /// Joint matrices as three rows each, and active morph targets.
    parameters: Buffer,
    /// The pose that the vertices hold.
    pose: Option<Arc<Pose>>,
}

/// A `Job` of `shaders/mesh/deform.comp`: one instance.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DeformationJob {
    bind_pose: ShapeOffsets,
    influences: u32,
    influence_set_count: u32,
    base_vertex: u32,
    vertex_count: u32,
    /// Indices into the parameters. The matrix of unweighted vertices follows the joints'.
    first_joint_row: u32,
    joint_count: u32,
    first_morph_target: u32,
    morph_target_count: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ActiveMorphTarget {
    offsets: ShapeOffsets,
    weight: f32,
}

impl DeformedVertices {
    pub fn new(gl: &Gl, pool: &GeometryPool) -> Result<Self> {
        let count_if = |is_present: bool| if is_present { pool.vertex_count } else { 0 };
        Ok(Self {
            positions: Buffer::with_capacity::<Vec3>(gl, pool.vertex_count)?,
            normals: Buffer::with_capacity::<I16Vec2>(gl, count_if(pool.layout.has_normals))?,
            tangents: Buffer::with_capacity::<Vec4>(gl, count_if(pool.layout.has_tangents))?,
            jobs: Buffer::with_capacity::<DeformationJob>(gl, 0)?,
            parameters: Buffer::with_capacity::<UVec4>(gl, 0)?,
            pose: None,
        })
    }

    pub fn iter_streams(&self, pool: &GeometryPool) -> impl Iterator<Item = VertexStream> {
        let streams = [
            (true, POSITION_ATTRIBUTE, VertexFormat::Floats(3), &self.positions),
            (pool.layout.has_normals, NORMAL_ATTRIBUTE, VertexFormat::Snorm16x2, &self.normals),
            (pool.layout.has_tangents, TANGENT_ATTRIBUTE, VertexFormat::Floats(4), &self.tangents),
        ];
        (streams.into_iter().filter(|&(is_present, ..)| is_present)).map(|(_, location, format, buffer)| VertexStream {
            location,
            format,
            buffer: buffer.clone(),
        })
    }

    pub fn update(&mut self, context: &mut RenderContext, pool: &GeometryPool, object: &SceneInstance) -> Result<()> {
        if self.pose.as_ref().is_some_and(|pose| Arc::ptr_eq(pose, &object.pose)) {
            return Ok(());
        }
        match &pool.deformation_source {
            Some(source) => self.dispatch(context, pool, source, object)?,
            None => self.upload_from_cpu(pool, object),
        }
        self.pose = context.shaders.is_frame_complete().then(|| object.pose.clone());
        Ok(())
    }

    fn dispatch(
        &self,
        context: &mut RenderContext,
        pool: &GeometryPool,
        source: &DeformationSource,
        object: &SceneInstance,
    ) -> Result<()> {
        let (mut jobs, mut parameters) = (Vec::new(), vec![UVec4::ZERO]);
        for instance in &pool.instances {
            let mesh = &object.scene.meshes[pool.mesh_ids[instance.mesh_index as usize]];
            let offsets = &source.meshes[instance.mesh_index as usize];
            let deformation = object.pose.instance(instance.id).deformed.as_ref();
            let palette = deformation.and_then(|deformation| deformation.palette.as_ref());
            let morph_weights = deformation.map_or(&[][..], |deformation| &deformation.morph_weights);

            let first_joint_row = parameters.len() as u32;
            let matrices = palette.into_iter().flat_map(|palette| palette.joints.iter().chain([&palette.unweighted]));
            parameters.extend(matrices.flat_map(to_row_bits));
            let first_morph_target = parameters.len() as u32;
            parameters.extend(morph_weights.iter().map(|&(target, weight)| {
                bytemuck::cast::<_, UVec4>(ActiveMorphTarget { offsets: offsets.morph_targets[target], weight })
            }));
            jobs.push(DeformationJob {
                bind_pose: offsets.bind_pose,
                influences: offsets.influences,
                influence_set_count: palette.map_or(0, |_| mesh.influence_sets.len() as u32),
                base_vertex: instance.base_vertex,
                vertex_count: mesh.shape.positions.len() as u32,
                first_joint_row,
                joint_count: palette.map_or(0, |palette| palette.joints.len() as u32),
                first_morph_target,
                morph_target_count: morph_weights.len() as u32,
            });
        }
        self.jobs.replace(&jobs);
        self.parameters.replace(&parameters);
        let buffers = [&source.buffer, &self.jobs, &self.parameters, &self.positions, &self.normals, &self.tangents];
        (0..).zip(buffers).for_each(|(binding, buffer)| buffer.bind_storage(binding));
        context.uniforms.bind(PASS_BLOCK, &[jobs.len() as u32, pool.vertex_count as u32]);
        context.dispatch("mesh/deform.comp", &pool.build_defines, pool.vertex_count as u32)
    }

    /// For a software driver, and for a pool that exceeds a storage block.
    fn upload_from_cpu(&self, pool: &GeometryPool, object: &SceneInstance) {
        for instance in &pool.instances {
            let mesh = &object.scene.meshes[pool.mesh_ids[instance.mesh_index as usize]];
            let (shape, base_vertex) =
                (object.pose.instance(instance.id).evaluate_shape(mesh), instance.base_vertex as usize);
            self.positions.write(base_vertex, &shape.positions);
            if pool.layout.has_normals {
                self.normals.write(base_vertex, &Vec::from_iter(shape.normals.iter().copied().map(encode_octahedral)));
            }
            if pool.layout.has_tangents {
                self.tangents.write(base_vertex, &shape.tangents);
            }
        }
    }
}

fn to_row_bits(matrix: &Affine3A) -> [UVec4; 3] {
    [0, 1, 2].map(|row| bytemuck::cast(Mat4::from(*matrix).row(row)))
}
