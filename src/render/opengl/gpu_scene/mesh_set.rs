//! One object's visible instances in one geometry pool, sorted into batches.

use std::rc::Rc;

use anyhow::Result;
use glam::{DAffine3, Vec4};
use rustc_hash::FxHashMap;

use super::{
    deformation::DeformedVertices,
    draw_set::{DrawSet, InstanceRecord, to_matrix_rows},
    geometry_pool::{GeometryPool, PooledInstance},
    material_table::MaterialTable,
};
use crate::{
    gl::VertexArray,
    render::{
        compute_points_per_image_height,
        opengl::{context::RenderContext, shaders::Defines},
    },
    scene::{InstanceId, MaterialId, SceneInstance, Topology},
};

pub struct MeshSet {
    pub draw_set: DrawSet,
    /// In the order of the draw set's.
    pub batches: Vec<MeshBatch>,
    /// In the order of the draw set's instances.
    sources: Vec<(PooledInstance, MaterialId)>,
    /// At full detail.
    pub primitive_count: u64,
}

/// Instances that one multi-draw covers: they have one shader variant, one set of textures and one rasterizer state.
pub struct MeshBatch {
    /// Of the first instance. The others have the same state.
    pub material: MaterialId,
    /// Batches with one variant share these, so comparing the pointers tells whether the program changes.
    pub material_defines: Rc<Defines>,
    pub is_mirrored: bool,
    /// Whether its front faces hide all its back faces from a viewer outside it.
    pub is_closed: bool,
    /// At full detail.
    pub primitive_count: u64,
}

/// Ordered from the most expensive state to change to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BatchKey {
    variant_index: usize,
    state_index: usize,
    is_mirrored: bool,
    is_closed: bool,
    /// Only without a material buffer.
    sole_material: Option<MaterialId>,
}

impl MeshSet {
    /// `mesh_materials` is [`SceneInstance::resolve_mesh_materials`].
    pub fn new(
        context: &RenderContext,
        (pool, deformed): (&GeometryPool, Option<&DeformedVertices>),
        object: &SceneInstance,
        (materials, mesh_materials): (&MaterialTable, &[MaterialId]),
    ) -> Result<Self> {
        let geometry = pool.geometry();
        // Numbered in the order of first use, so that the draw order is the same in every run.
        let (mut variant_indices, mut state_indices) = (FxHashMap::default(), FxHashMap::default());
        let (mut variant_defines, mut indices_by_material) = (Vec::new(), FxHashMap::default());
        let mut keyed = Vec::new();
        for &instance in pool.instances.iter().filter(|instance| object.is_visible(instance.id)) {
            let material = mesh_materials[pool.mesh_ids[instance.mesh_index as usize].index()];
            let state = materials.state(material);
            let (variant_index, state_index) = *indices_by_material.entry(material).or_insert_with(|| {
                let variant_index = *variant_indices.entry(&state.variant).or_insert_with(|| {
                    variant_defines.push(Rc::new(state.variant.build_defines()));
                    variant_defines.len() - 1
                });
                let state_count = state_indices.len();
                (variant_index, *state_indices.entry(state).or_insert(state_count))
            });
            let is_closed =
                geometry.meshes[instance.mesh_index as usize].hierarchy.is_closed && state.variant.is_opaque();
            let is_mirrored = is_mirroring(&compute_world_from_mesh(object, instance));
            let sole_material = (!context.profile.has_material_buffer).then_some(material);
            keyed.push((
                BatchKey { variant_index, state_index, is_mirrored, is_closed, sole_material },
                instance,
                material,
            ));
        }
        keyed.sort_by_key(|&(key, instance, _)| (key, instance.mesh_index));

        let (mut batches, mut instance_ranges, mut end) = (Vec::new(), Vec::new(), 0);
        for group in keyed.chunk_by(|a, b| a.0 == b.0) {
            let (BatchKey { variant_index, is_mirrored, is_closed, .. }, _, material) = group[0];
            let meshes = group.iter().map(|(_, instance, _)| &geometry.meshes[instance.mesh_index as usize]);
            let index_count: u64 = meshes.map(|mesh| u64::from(mesh.index_count)).sum();
            let primitive_count = index_count / pool.layout.topology.vertices_per_primitive() as u64;
            let material_defines = variant_defines[variant_index].clone();
            batches.push(MeshBatch { material, material_defines, is_mirrored, is_closed, primitive_count });
            instance_ranges.push(end..end + group.len() as u32);
            end += group.len() as u32;
        }

        let mut vertex_array = VertexArray::new(&context.gl)?;
        let deformed_streams: Vec<_> = deformed.into_iter().flat_map(|vertices| vertices.iter_streams(pool)).collect();
        for stream in pool.streams.iter().chain(&deformed_streams) {
            vertex_array.attach(stream.location, &stream.buffer, stream.format);
        }
        let sources: Vec<_> = keyed.into_iter().map(|(_, instance, material)| (instance, material)).collect();
        let records = build_records(pool, object, &sources);
        let draw_set = DrawSet::new(&context.gl, geometry, vertex_array, records, instance_ranges)?;
        Ok(Self {
            draw_set,
            primitive_count: batches.iter().map(|batch| batch.primitive_count).sum(),
            batches,
            sources,
        })
    }

    /// `instance_index` is into the draw set's instances.
    pub fn instance_id(&self, instance_index: u32) -> InstanceId {
        self.sources[instance_index as usize].0.id
    }

    /// Returns `false`, and changes nothing, if an instance has changed handedness and so belongs in another batch.
    pub fn try_update_transforms(&mut self, pool: &GeometryPool, object: &SceneInstance) -> bool {
        let keeps_batches = self.batches.iter().zip(&self.draw_set.batches).all(|(batch, range)| {
            let sources = &self.sources[range.start as usize..range.end as usize];
            sources
                .iter()
                .all(|&(instance, _)| is_mirroring(&compute_world_from_mesh(object, instance)) == batch.is_mirrored)
        });
        if keeps_batches {
            self.draw_set.update_instances(build_records(pool, object, &self.sources));
        }
        keeps_batches
    }
}

fn build_records(
    pool: &GeometryPool,
    object: &SceneInstance,
    sources: &[(PooledInstance, MaterialId)],
) -> Vec<InstanceRecord> {
    let inverse_object_scale = object.scale().recip();
    let build_record = |&(instance, material): &(PooledInstance, MaterialId)| {
        let mesh = &object.scene.meshes[pool.mesh_ids[instance.mesh_index as usize]];
        let is_points = mesh.topology == Topology::Points;
        let point_size =
            if is_points { (compute_points_per_image_height(mesh.indices.len()) as f32).recip() } else { 0.0 };
        let bounds = object.pose.instance(instance.id).bounds;
        InstanceRecord {
            world_from_mesh_rows: to_matrix_rows(compute_world_from_mesh(object, instance)),
            // As `shaders/mesh/mesh.vert` reads them.
            shader_parameters: [Vec4::new(material.index() as f32, inverse_object_scale, point_size, 0.0), Vec4::ZERO],
            deformed_center: bounds.center().as_vec3(),
            deformed_half_size: bounds.size().as_vec3() / 2.0,
            is_deformed: pool.layout.is_deformable().into(),
            base_vertex: instance.base_vertex,
            mesh_index: instance.mesh_index,
            screen_padding: point_size / 2.0,
            ..InstanceRecord::default()
        }
    };
    sources.iter().map(build_record).collect()
}

fn compute_world_from_mesh(object: &SceneInstance, instance: PooledInstance) -> DAffine3 {
    object.world_from_file * object.pose.instance(instance.id).file_from_mesh
}

fn is_mirroring(transform: &DAffine3) -> bool {
    transform.matrix3.determinant() < 0.0
}
