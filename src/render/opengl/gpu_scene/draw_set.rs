//! The unit of culling and drawing: instances of clustered geometry, sorted into batches.

use std::{cell::OnceCell, ops::Range, rc::Rc, sync::Arc};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat4, Vec3, Vec4};

use crate::{
    geometry::lod::{ClusterBounds, ClusterHierarchy},
    gl::{Buffer, DrawCommand, Gl, IndirectDraw, Primitive, VertexArray, VertexFormat},
    render::opengl::bindings::INSTANCE_ATTRIBUTE,
};

/// The clusters of several meshes, which share an index buffer.
pub struct ClusteredGeometry {
    pub primitive: Primitive,
    /// `None` for geometry that the vertex shader generates, whose clusters are ranges of `gl_VertexID`.
    pub index_buffer: Option<Buffer>,
    /// The contents of `index_buffer`, if it is pinned memory and has levels of detail.
    pub pinned_lod_indices: Option<Arc<Vec<u32>>>,
    pub meshes: Vec<ClusteredMesh>,
    pub has_lods: bool,
    /// Uploaded when the compute culler first needs it.
    pub cluster_buffer: OnceCell<Buffer>,
}

pub struct ClusteredMesh {
    /// Its index ranges are relative to `first_index`.
    pub hierarchy: ClusterHierarchy,
    pub first_index: u32,
    /// At full detail, which comes first.
    pub index_count: u32,
    /// Among the clusters of all the meshes.
    pub first_cluster: u32,
}

impl ClusteredGeometry {
    /// The indices of each hierarchy follow those of the one before.
    pub fn new(primitive: Primitive, index_buffer: Option<Buffer>, hierarchies: Vec<ClusterHierarchy>) -> Self {
        let (mut first_index, mut first_cluster) = (0, 0);
        let append_mesh = |hierarchy: ClusterHierarchy| {
            let index_count = hierarchy.full_detail_index_count();
            let mesh = ClusteredMesh { hierarchy, first_index, index_count, first_cluster };
            first_index += mesh.hierarchy.index_count();
            first_cluster += mesh.hierarchy.clusters().len() as u32;
            mesh
        };
        let meshes = hierarchies.into_iter().map(append_mesh).collect();
        Self {
            primitive,
            index_buffer,
            pinned_lod_indices: None,
            meshes,
            has_lods: false,
            cluster_buffer: OnceCell::new(),
        }
    }
}

/// An `Instance` of `shaders/culling/inputs.glsl`. Vertex shaders read its first five rows as attributes.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceRecord {
    pub world_from_mesh_rows: [Vec4; 3],
    /// The vertex shader defines their meaning.
    pub shader_parameters: [Vec4; 2],
    /// Of a box that replaces the bounds of every cluster, if the instance is deformed.
    pub deformed_center: Vec3,
    pub is_deformed: u32,
    pub deformed_half_size: Vec3,
    pub base_vertex: u32,
    /// Into [`ClusteredGeometry::build_meshes`].
    pub mesh_index: u32,
    /// How far the geometry extends beyond its bounds: as a fraction of the image height, and in world units.
    pub screen_padding: f32,
    pub world_padding: f32,
    pub unused: u32,
}

impl InstanceRecord {
    pub fn deformed_bounds(&self) -> Option<ClusterBounds> {
        let (center, half_size) = (self.deformed_center, self.deformed_half_size);
        (self.is_deformed != 0).then(|| ClusterBounds { center, half_size, radius: half_size.length() })
    }
}

pub fn to_matrix_rows(transform: DAffine3) -> [Vec4; 3] {
    [0, 1, 2].map(|row| DMat4::from(transform).row(row).as_vec4())
}

/// The draw commands of a [`DrawSet`] for one view.
pub trait DrawList {
    /// May be `true` for a batch that turns out to have no commands on the GPU.
    fn has_commands(&self, batch_index: usize) -> bool;

    fn draw(&self, set: &DrawSet, batch_index: usize);
}

/// One multi-draw for each batch.
pub struct IndirectDrawList {
    pub commands: Buffer,
    pub command_ranges: Vec<Range<u32>>,
    /// For each batch, how many commands of its range are in use. Without it, the others draw nothing.
    pub command_counts: Option<Buffer>,
}

impl DrawList for IndirectDrawList {
    fn has_commands(&self, batch_index: usize) -> bool {
        !self.command_ranges[batch_index].is_empty()
    }

    fn draw(&self, set: &DrawSet, batch_index: usize) {
        set.vertex_array.draw_indirect(IndirectDraw {
            primitive: set.geometry.primitive,
            indices: set.geometry.index_buffer.as_ref(),
            commands: &self.commands,
            command_range: self.command_ranges[batch_index].clone(),
            command_count: self.command_counts.as_ref().map(|counts| (counts, batch_index)),
        });
    }
}

/// A task is one cluster of one instance. Tasks are numbered in the order of the instances, and so of the batches.
pub struct CullingBuffers {
    pub task_count: u32,
    pub clusters: Buffer,
    /// For each instance, its first task and its first cluster.
    pub instance_tasks: Buffer,
    /// For each batch and one past the last, its first task and its first command.
    pub batches: Buffer,
    /// For every 32 tasks, a `TaskMasks` of `shaders/culling/inputs.glsl`.
    pub masks: Buffer,
    pub camera_list: Rc<IndirectDrawList>,
    /// Separate, so that drawing a light's view leaves the camera's commands valid.
    pub light_list: Rc<IndirectDrawList>,
}

pub struct DrawSet {
    pub geometry: Rc<ClusteredGeometry>,
    pub vertex_array: VertexArray,
    pub instances: Vec<InstanceRecord>,
    pub instance_buffer: Buffer,
    /// The instances of each batch. They are consecutive.
    pub batches: Vec<Range<u32>>,
    /// Counting every instance and level.
    pub cluster_count: u64,
    /// Replaces the view's LOD tolerance.
    pub fixed_lod_tolerance: Option<f32>,
    /// Every instance, at full detail.
    pub unculled_list: Rc<IndirectDrawList>,
    /// Created when the compute culler first needs them.
    pub culling_buffers: OnceCell<CullingBuffers>,
}

impl DrawSet {
    /// `vertex_array` has the attributes of the vertices, and receives those of the instances.
    pub fn new(
        gl: &Gl,
        geometry: Rc<ClusteredGeometry>,
        mut vertex_array: VertexArray,
        instances: Vec<InstanceRecord>,
        batches: Vec<Range<u32>>,
    ) -> Result<Self> {
        let instance_buffer = Buffer::new(gl, &instances)?;
        let rows = VertexFormat::InstanceRows { row_count: 5, stride: size_of::<InstanceRecord>() };
        vertex_array.attach(INSTANCE_ATTRIBUTE, &instance_buffer, rows);

        let mesh_of = |instance: &InstanceRecord| &geometry.meshes[instance.mesh_index as usize];
        let (mut commands, mut command_ranges) = (Vec::<DrawCommand>::new(), Vec::new());
        for batch in &batches {
            let first_command = commands.len();
            for index in batch.clone() {
                let (instance, mesh) = (&instances[index as usize], mesh_of(&instances[index as usize]));
                let command = instance.draw_command(index, mesh, 0..mesh.index_count);
                if !commands[first_command..].last_mut().is_some_and(|last| last.try_merge(command)) {
                    commands.push(command);
                }
            }
            command_ranges.push(first_command as u32..commands.len() as u32);
        }
        Ok(Self {
            cluster_count: instances.iter().map(|instance| mesh_of(instance).hierarchy.clusters().len() as u64).sum(),
            unculled_list: Rc::new(IndirectDrawList {
                commands: Buffer::new(gl, &commands)?,
                command_ranges,
                command_counts: None,
            }),
            fixed_lod_tolerance: None,
            culling_buffers: OnceCell::new(),
            geometry,
            vertex_array,
            instances,
            instance_buffer,
            batches,
        })
    }

    pub fn find_mesh(&self, instance: &InstanceRecord) -> &ClusteredMesh {
        &self.geometry.meshes[instance.mesh_index as usize]
    }

    /// Uploads only the runs of `instances` that differ from the current ones. Their meshes must be the same.
    pub fn update_instances(&mut self, instances: Vec<InstanceRecord>) {
        // Uploading this many unchanged records costs about as much as another call.
        const MAX_GAP: usize = 8;
        let dirty: Vec<_> = (0..instances.len()).filter(|&index| instances[index] != self.instances[index]).collect();
        for run in dirty.chunk_by(|previous, next| next - previous <= MAX_GAP) {
            self.instance_buffer.write(run[0], &instances[run[0]..=run[run.len() - 1]]);
        }
        self.instances = instances;
    }
}

impl InstanceRecord {
    /// Draws `indices` of `mesh` for this instance, which is at `instance_index`.
    pub fn draw_command(&self, instance_index: u32, mesh: &ClusteredMesh, indices: Range<u32>) -> DrawCommand {
        DrawCommand {
            index_count: indices.len() as u32,
            instance_count: 1,
            first_index: mesh.first_index + indices.start,
            base_vertex: self.base_vertex,
            base_instance: instance_index,
        }
    }
}
