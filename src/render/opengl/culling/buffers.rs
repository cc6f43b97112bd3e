//! Creates the buffers with which the compute culler processes one draw set.

use std::{ops::Range, rc::Rc};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, UVec4, Vec3, Vec4};

use crate::{
    geometry::lod::ClusterGroup,
    gl::{Buffer, DrawCommand, Gl},
    render::opengl::gpu_scene::{ClusteredGeometry, CullingBuffers, DrawSet, IndirectDrawList},
};

/// A command covers at least one cluster of 256 primitives, so this is half a billion of them in one view.
const MAX_COMMANDS_PER_BATCH: u32 = 1 << 21;

/// A `Cluster` of `shaders/culling/inputs.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ClusterRecord {
    center: Vec3,
    radius: f32,
    half_size: Vec3,
    first_index: u32,
    group_sphere: Vec4,
    source_sphere: Vec4,
    group_error: f32,
    source_error: f32,
    index_count: u32,
    padding: u32,
}

pub fn get_or_create_buffers<'a>(gl: &Gl, set: &'a DrawSet) -> Result<&'a CullingBuffers> {
    if let Some(buffers) = set.culling_buffers.get() {
        return Ok(buffers);
    }
    let buffers = create_buffers(gl, set)?;
    Ok(set.culling_buffers.get_or_init(|| buffers))
}

fn create_buffers(gl: &Gl, set: &DrawSet) -> Result<CullingBuffers> {
    let (mut instance_tasks, mut task_count) = (Vec::new(), 0);
    for mesh in set.instances.iter().map(|instance| set.find_mesh(instance)) {
        instance_tasks.push(UVec2::new(task_count, mesh.first_cluster));
        task_count += mesh.hierarchy.clusters().len() as u32;
    }
    let first_task = |instance: u32| instance_tasks.get(instance as usize).map_or(task_count, |tasks| tasks.x);
    let (mut batches, mut command_ranges, mut command_count) = (Vec::new(), Vec::<Range<u32>>::new(), 0);
    for instances in &set.batches {
        let capacity = (first_task(instances.end) - first_task(instances.start)).min(MAX_COMMANDS_PER_BATCH);
        batches.push(UVec2::new(first_task(instances.start), command_count));
        command_ranges.push(command_count..command_count + capacity);
        command_count += capacity;
    }
    batches.push(UVec2::new(task_count, command_count));

    let create_list = || -> Result<_> {
        let has_counts = gl.capabilities().has_indirect_count;
        Ok(Rc::new(IndirectDrawList {
            commands: Buffer::with_capacity::<DrawCommand>(gl, command_count as usize)?,
            command_ranges: command_ranges.clone(),
            command_counts: has_counts.then(|| Buffer::with_capacity::<u32>(gl, set.batches.len())).transpose()?,
        }))
    };
    Ok(CullingBuffers {
        task_count,
        clusters: get_or_upload_clusters(gl, &set.geometry)?,
        instance_tasks: Buffer::new(gl, &instance_tasks)?,
        batches: Buffer::new(gl, &batches)?,
        masks: Buffer::new(gl, &vec![UVec4::ZERO; task_count as usize / 32 + 1])?,
        camera_list: create_list()?,
        light_list: create_list()?,
    })
}

fn get_or_upload_clusters(gl: &Gl, geometry: &ClusteredGeometry) -> Result<Buffer> {
    if let Some(buffer) = geometry.cluster_buffer.get() {
        return Ok(buffer.clone());
    }
    let sphere = |group: &ClusterGroup| group.center.extend(group.radius);
    let mut records = Vec::new();
    for mesh in &geometry.meshes {
        records.extend(mesh.hierarchy.clusters_with_groups().map(|(cluster, group, source)| ClusterRecord {
            center: cluster.bounds.center,
            radius: cluster.bounds.radius,
            half_size: cluster.bounds.half_size,
            first_index: mesh.first_index + cluster.indices.start,
            group_sphere: sphere(group),
            source_sphere: source.map_or(Vec4::ZERO, sphere),
            group_error: group.error.min(f32::MAX),
            source_error: source.map_or(-1.0, |source| source.error),
            index_count: cluster.indices.len() as u32,
            padding: 0,
        }));
    }
    let buffer = Buffer::new(gl, &records)?;
    Ok(geometry.cluster_buffer.get_or_init(|| buffer).clone())
}
