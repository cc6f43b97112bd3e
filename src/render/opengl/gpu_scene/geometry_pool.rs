//! A scene's meshes on the GPU. Meshes with one vertex layout share their buffers, so that one multi-draw covers them all.

use std::{cell::RefCell, collections::hash_map::Entry, convert::identity, rc::Rc, sync::Arc, time::Instant};

use anyhow::Result;
use bytemuck::Pod;
use glam::{I16Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    deformation_source::DeformationSource,
    draw_set::ClusteredGeometry,
    incremental_upload::{spawn_blocking, upload_slices},
    lod_build::LodBuild,
};
use crate::{
    geometry::lod::ClusterHierarchy,
    gl::{Buffer, Gl, Primitive, VertexFormat},
    render::opengl::{DeviceProfile, bindings::*, shaders::Defines},
    scene::{InstanceId, Mesh, MeshId, Scene, Topology},
};

/// A pool is closed at this many vertices or indices, which keeps each buffer within a few hundred megabytes.
const MAX_POOL_LENGTH: usize = 1 << 25;
/// The clusters of fewer indices are bounded in a few milliseconds, so no thread is spawned for them.
const MIN_BACKGROUND_INDEX_COUNT: usize = 1 << 21;
/// Where memory is pinned, a mesh with this many indices gets a pool of its own, whose buffers are the scene's memory.
const MIN_PINNED_INDEX_COUNT: usize = 1 << 18;
/// A mesh with fewer vertices has only a few clusters.
const SMALL_MESH_VERTEX_COUNT: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VertexLayout {
    pub topology: Topology,
    pub has_normals: bool,
    pub has_tangents: bool,
    has_colors: bool,
    uv_set_count: usize,
    /// Each instance then has vertices of its own, whose positions, normals and tangents a compute shader writes.
    is_deformable: bool,
}

pub struct GeometryPool {
    pub layout: VertexLayout,
    pub build_defines: Defines,
    pub mesh_ids: Vec<MeshId>,
    pub instances: Vec<PooledInstance>,
    pub vertex_count: usize,
    /// One buffer for each attribute, so that depth passes fetch only positions.
    pub streams: Vec<VertexStream>,
    pub deformation_source: Option<DeformationSource>,
    /// Replaced when the levels of detail arrive.
    geometry: RefCell<Rc<ClusteredGeometry>>,
    lod_build: RefCell<LodBuild>,
    pins_memory: bool,
}

#[derive(Clone, Copy)]
pub struct PooledInstance {
    pub id: InstanceId,
    /// Into [`GeometryPool::mesh_ids`].
    pub mesh_index: u32,
    pub base_vertex: u32,
}

pub struct VertexStream {
    pub location: u32,
    pub format: VertexFormat,
    pub buffer: Buffer,
}

/// The contents of a pool, before anything is uploaded.
struct PoolPlan {
    layout: VertexLayout,
    mesh_ids: Vec<MeshId>,
    instances: Vec<PooledInstance>,
    /// The mesh of each range of vertices.
    vertex_sources: Vec<MeshId>,
    vertex_count: usize,
    index_count: usize,
}

pub async fn upload_pools(gl: &Gl, profile: &DeviceProfile, scene: &Arc<Scene>) -> Result<Vec<GeometryPool>> {
    let pins_memory = profile.pins_memory && gl.capabilities().has_pinned_memory;
    let mut pools = Vec::new();
    for plan in plan_pools(scene, pins_memory) {
        let uploader = StreamUploader { gl, scene, pins_memory };
        pools.push(GeometryPool::new(uploader, profile, plan).await?);
    }
    Ok(pools)
}

fn plan_pools(scene: &Scene, pins_memory: bool) -> Vec<PoolPlan> {
    let is_deformable = scene.find_deformable_instances();
    let (mut plans, mut open_plans) = (Vec::<PoolPlan>::new(), FxHashMap::default());
    // For each mesh, rigid or deformable: its pool, and its first instance there.
    let mut locations = FxHashMap::<(MeshId, bool), (usize, PooledInstance)>::default();
    for (id, instance) in scene.instances.iter_with_ids() {
        let mesh = &scene.meshes[instance.mesh];
        if mesh.indices.is_empty() {
            continue;
        }
        let layout = VertexLayout::from_mesh(mesh, is_deformable[id.index()]);
        let (plan, mut pooled) = match locations.entry((instance.mesh, layout.is_deformable)) {
            Entry::Occupied(entry) => (&mut plans[entry.get().0], entry.get().1),
            Entry::Vacant(entry) => {
                let is_alone = pins_memory && mesh.indices.len() >= MIN_PINNED_INDEX_COUNT;
                let open_plan =
                    open_plans.get(&layout).copied().filter(|&index: &usize| plans[index].has_room_for(mesh));
                let plan_index = open_plan.filter(|_| !is_alone).unwrap_or_else(|| {
                    open_plans.extend((!is_alone).then_some((layout, plans.len())));
                    plans.push(PoolPlan::new(layout));
                    plans.len() - 1
                });
                let pooled = plans[plan_index].add_mesh(id, instance.mesh, mesh);
                (&mut plans[plan_index], entry.insert((plan_index, pooled)).1)
            }
        };
        if layout.is_deformable && pooled.id != id {
            pooled.base_vertex = plan.add_vertices(instance.mesh, mesh);
        }
        plan.instances.push(PooledInstance { id, ..pooled });
    }
    plans
}

impl PoolPlan {
    fn new(layout: VertexLayout) -> Self {
        let (mesh_ids, instances, vertex_sources) = Default::default();
        Self { layout, mesh_ids, instances, vertex_sources, vertex_count: 0, index_count: 0 }
    }

    fn has_room_for(&self, mesh: &Mesh) -> bool {
        (self.vertex_count + mesh.shape.positions.len()).max(self.index_count + mesh.indices.len()) <= MAX_POOL_LENGTH
    }

    fn add_mesh(&mut self, id: InstanceId, mesh_id: MeshId, mesh: &Mesh) -> PooledInstance {
        self.mesh_ids.push(mesh_id);
        self.index_count += mesh.indices.len();
        PooledInstance { id, mesh_index: self.mesh_ids.len() as u32 - 1, base_vertex: self.add_vertices(mesh_id, mesh) }
    }

    /// Returns the base vertex.
    fn add_vertices(&mut self, mesh_id: MeshId, mesh: &Mesh) -> u32 {
        let base_vertex = self.vertex_count as u32;
        self.vertex_sources.push(mesh_id);
        self.vertex_count += mesh.shape.positions.len();
        base_vertex
    }
}

impl VertexLayout {
    fn from_mesh(mesh: &Mesh, is_deformable: bool) -> Self {
        Self {
            topology: mesh.topology,
            has_normals: !mesh.shape.normals.is_empty(),
            has_tangents: !mesh.shape.tangents.is_empty(),
            has_colors: !mesh.colors.is_empty(),
            uv_set_count: mesh.uv_sets.len(),
            is_deformable,
        }
    }

    pub fn is_deformable(self) -> bool {
        self.is_deformable
    }

    fn to_primitive(self) -> Primitive {
        match self.topology {
            Topology::Points => Primitive::Points,
            Topology::Lines => Primitive::Lines,
            Topology::Triangles => Primitive::Triangles,
        }
    }

    fn build_defines(self) -> Defines {
        (Defines::NONE.with("IS_TRIANGLES", self.topology == Topology::Triangles))
            .with_switch("IS_POINTS", self.topology == Topology::Points)
            .with("HAS_NORMALS", self.has_normals)
            .with("HAS_TANGENTS", self.has_tangents)
            .with("HAS_COLORS", self.has_colors)
    }
}

impl GeometryPool {
    async fn new(uploader: StreamUploader<'_>, profile: &DeviceProfile, plan: PoolPlan) -> Result<Self> {
        let PoolPlan { layout, mesh_ids, instances, vertex_sources, vertex_count, index_count } = plan;
        let StreamUploader { gl, scene, pins_memory } = uploader;
        let streams = uploader.upload_vertices(layout, &vertex_sources).await?;
        let index_buffer = uploader.upload_unconverted(&mesh_ids, |mesh| &mesh.indices).await?;
        let (shared_scene, shared_ids) = (scene.clone(), mesh_ids.clone());
        let build_clusters = move || {
            let meshes = shared_ids.par_iter().with_min_len(256).map(|&id| &shared_scene.meshes[id]);
            meshes.map(ClusterHierarchy::without_lods).collect()
        };
        let hierarchies = if index_count < MIN_BACKGROUND_INDEX_COUNT {
            build_clusters()
        } else {
            spawn_blocking(build_clusters).await?
        };
        let deformation_source = if layout.is_deformable && profile.deforms_in_compute {
            DeformationSource::new(gl, scene, &mesh_ids, vertex_count).await?
        } else {
            None
        };
        Ok(Self {
            build_defines: layout.build_defines(),
            geometry: Rc::new(ClusteredGeometry::new(layout.to_primitive(), Some(index_buffer), hierarchies)).into(),
            lod_build: LodBuild::NotStarted.into(),
            layout,
            mesh_ids,
            instances,
            vertex_count,
            streams,
            deformation_source,
            pins_memory,
        })
    }

    pub fn geometry(&self) -> Rc<ClusteredGeometry> {
        self.geometry.borrow().clone()
    }

    pub fn has_small_meshes(&self) -> bool {
        self.vertex_count / self.mesh_ids.len() < SMALL_MESH_VERTEX_COUNT
    }

    /// Starts the build on other threads, once.
    pub fn start_lod_build(&self, scene: &Arc<Scene>) {
        self.lod_build.borrow_mut().start(scene, &self.mesh_ids);
    }

    pub fn has_finished_lod_build(&self) -> bool {
        matches!(*self.lod_build.borrow(), LodBuild::Finished)
    }

    /// Uploads the levels of detail if their build finishes by `deadline`. Returns `true` if no build is pending.
    pub fn poll_lod_build(&self, gl: &Gl, deadline: Instant) -> bool {
        let build = &mut *self.lod_build.borrow_mut();
        if let Some((hierarchies, indices)) = build.poll(deadline) {
            let indices = Arc::new(indices);
            let buffer = if self.pins_memory {
                Buffer::from_pinned_memory(gl, &indices, Vec::as_slice)
            } else {
                Buffer::new(gl, &indices)
            };
            // If the upload fails, the pool keeps its full detail.
            if let Ok(buffer) = buffer {
                let geometry = ClusteredGeometry::new(self.layout.to_primitive(), Some(buffer), hierarchies);
                let pinned_lod_indices = self.pins_memory.then_some(indices);
                self.geometry.replace(Rc::new(ClusteredGeometry { pinned_lod_indices, has_lods: true, ..geometry }));
            }
        }
        !matches!(build, LodBuild::Running(_))
    }
}

#[derive(Clone, Copy)]
struct StreamUploader<'a> {
    gl: &'a Gl,
    scene: &'a Arc<Scene>,
    pins_memory: bool,
}

impl StreamUploader<'_> {
    async fn upload_vertices(self, layout: VertexLayout, ids: &[MeshId]) -> Result<Vec<VertexStream>> {
        let mut streams = Vec::new();
        let mut add = |location, format, buffer| streams.push(VertexStream { location, format, buffer });
        if !layout.is_deformable {
            let positions = self.upload_unconverted(ids, |mesh| &mesh.shape.positions).await?;
            add(POSITION_ATTRIBUTE, VertexFormat::Floats(3), positions);
            if layout.has_normals {
                let normals = self.upload(ids, |mesh| &mesh.shape.normals, encode_octahedral).await?;
                add(NORMAL_ATTRIBUTE, VertexFormat::Snorm16x2, normals);
            }
            if layout.has_tangents {
                let tangents = self.upload_unconverted(ids, |mesh| &mesh.shape.tangents).await?;
                add(TANGENT_ATTRIBUTE, VertexFormat::Floats(4), tangents);
            }
        }
        if layout.has_colors {
            add(COLOR_ATTRIBUTE, VertexFormat::Unorm8x4, self.upload(ids, |mesh| &mesh.colors, encode_color).await?);
        }
        for (location, set) in (FIRST_UV_ATTRIBUTE..).zip(0..layout.uv_set_count) {
            add(location, VertexFormat::Floats(2), self.upload_unconverted(ids, |mesh| &mesh.uv_sets[set]).await?);
        }
        Ok(streams)
    }

    async fn upload_unconverted<T: Pod + Send + Sync>(
        self,
        ids: &[MeshId],
        attribute: impl Fn(&Mesh) -> &Vec<T>,
    ) -> Result<Buffer> {
        match *ids {
            [id] if self.pins_memory => {
                Buffer::from_pinned_memory(self.gl, self.scene, |scene| attribute(&scene.meshes[id]))
            }
            _ => self.upload(ids, attribute, identity).await,
        }
    }

    async fn upload<Value: Copy + Sync, Packed: Pod + Send>(
        self,
        ids: &[MeshId],
        attribute: impl Fn(&Mesh) -> &Vec<Value>,
        convert: impl Fn(Value) -> Packed + Sync,
    ) -> Result<Buffer> {
        let slices: Vec<_> = ids.iter().map(|&id| attribute(&self.scene.meshes[id]).as_slice()).collect();
        upload_slices(self.gl, &slices, convert).await
    }
}

/// A square root distributes a byte's steps about as evenly as sRGB does, and is cheaper to decode.
fn encode_color(color: [u16; 4]) -> [u8; 4] {
    color.map(|component| ((f32::from(component) / 65535.0).sqrt() * 255.0 + 0.5) as u8)
}

/// `decode_octahedral` in `shaders/common/octahedral.glsl` recovers the direction to within 0.004 degrees.
#[inline]
pub fn encode_octahedral(direction: Vec3) -> I16Vec2 {
    let point = direction / direction.abs().element_sum();
    let encoded = if point.z >= 0.0 { point.xy() } else { (1.0 - point.yx().abs()).copysign(point.xy()) };
    (encoded * 32767.0 + encoded.signum() * 0.5).as_i16vec2()
}
