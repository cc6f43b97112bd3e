//! Roberts' hidden-line removal. Back faces are culled, and the remaining edges are clipped analytically against the
//! convex bodies in front of them, or against the individual triangles of a non-convex mesh.

mod adjacency;
mod edge_space;
mod extraction;
mod occlusion;
#[cfg(test)]
mod tests;

use std::time::Duration;

use anyhow::{Result, ensure};
use glam::{UVec2, Vec2};
use rayon::prelude::*;

use self::{
    adjacency::MeshAdjacency,
    edge_space::EdgeSpace,
    extraction::{ATOM_SEGMENT_COUNT, ExtractedGeometry, MeshInstance},
    occlusion::OccluderBvh,
};
use super::{atoms::MoleculeCache, derived_cache::DerivedCache};
use crate::{
    math::BoundingBox,
    render::{RenderRequest, section::Section, view::View},
    scene::{MeshId, OrbitCamera, Scene, SceneInstance, Topology},
    settings::{CpuSettings, Settings},
    util::task::{ProgressReporter, Task, TaskPool, TaskPriority},
};

/// The limit on [`HiddenLineInput::estimate_cost`]. A larger scene would need gigabytes, and its lines would fill the image.
const MAX_COST: u64 = 20_000_000;
/// The highest cost that is processed synchronously, in every interactive frame.
const MAX_INTERACTIVE_COST: u64 = 100_000;
/// The cost of one atom, in triangles.
const ATOM_COST: u64 = 2 * ATOM_SEGMENT_COUNT as u64;
/// The longest that [`HiddenLineCache::poll_edges`] blocks on the background job.
const POLL_TIMEOUT: Duration = Duration::from_millis(20);
const EDGES_PER_TASK: usize = 256;

/// In pixels from the lower left corner of the image.
type Segment = [Vec2; 2];

/// Returns the visible segments of the edges of `objects`, in pixels from the lower left corner of the image.
pub fn find_visible_edges(
    objects: &[SceneInstance],
    camera: &OrbitCamera,
    size: UVec2,
    settings: &Settings,
) -> Result<Vec<Segment>> {
    let input = HiddenLineInput::new(objects, camera, size, settings)?;
    Ok(input.compute_visible_edges(&mut GeometryCache::default(), &ProgressReporter::default()))
}

/// Everything that the visible edges depend on.
#[derive(Clone, PartialEq)]
struct HiddenLineInput {
    objects: Vec<SceneInstance>,
    view: View,
    /// Unrelated settings have their defaults, so that changing them does not invalidate a cached result.
    settings: Settings,
}

/// The view-independent data, which is reused while the camera moves.
#[derive(Default)]
struct GeometryCache {
    adjacency: DerivedCache<Scene, MeshId, MeshAdjacency>,
    molecules: MoleculeCache,
}

impl HiddenLineInput {
    fn from_request(request: &RenderRequest) -> Result<Self> {
        Self::new(request.objects, &request.camera, request.size, request.settings)
    }

    fn new(objects: &[SceneInstance], camera: &OrbitCamera, size: UVec2, settings: &Settings) -> Result<Self> {
        let Settings { section, molecule, cpu, .. } = settings.clone();
        let view = View::from_camera(camera, size, objects.iter().map(SceneInstance::world_bounds).collect());
        let cpu = CpuSettings { crease: cpu.crease, ..CpuSettings::default() };
        let settings = Settings { section, molecule, cpu, ..Settings::default() };
        let input = Self { objects: objects.to_vec(), view, settings };
        let (cost, max_atom_count) = (input.estimate_cost(), MAX_COST / ATOM_COST);
        ensure!(
            cost <= MAX_COST,
            "hidden-line removal is limited to {MAX_COST} triangles or {max_atom_count} atoms, but the scene is \
             equivalent to {cost} triangles"
        );
        Ok(input)
    }

    /// The size of the scene in triangle equivalents.
    fn estimate_cost(&self) -> u64 {
        let primitive_count = |object: &SceneInstance| {
            object.iter_visible_meshes().map(|instance| instance.mesh.primitive_count() as u64).sum::<u64>()
        };
        self.objects.iter().map(|object| primitive_count(object) + object.scene.atom_count() * ATOM_COST).sum()
    }

    /// Returns early, with a partial result, once `progress` is cancelled.
    fn compute_visible_edges(&self, cache: &mut GeometryCache, progress: &ProgressReporter) -> Vec<Segment> {
        let (space, ExtractedGeometry { edges, occluders }) = self.extract_geometry(cache);
        let bvh = OccluderBvh::new(&space, if progress.is_cancelled() { Vec::new() } else { occluders });
        let clip_edges = |edges: &[_]| {
            let mut segments = Vec::new();
            for &edge in edges.iter().take_while(|_| !progress.is_cancelled()) {
                bvh.clip_edge(edge, &mut segments);
            }
            segments
        };
        edges.par_chunks(EDGES_PER_TASK).flat_map_iter(clip_edges).collect()
    }

    fn extract_geometry(&self, cache: &mut GeometryCache) -> (EdgeSpace, ExtractedGeometry) {
        let section = Section::new(&self.objects, &self.settings.section);
        let bounds: BoundingBox = self.objects.iter().map(SceneInstance::world_bounds).collect();
        let max_distance = bounds.center().distance(self.view.eye.as_dvec3()) + bounds.radius();
        let space = EdgeSpace::new(self.view, section.as_ref().map(|section| section.plane), max_distance);
        // An angle of 0 keeps every edge, even if rounding makes the cosine between coplanar faces exceed 1.
        let crease_degrees = self.settings.cpu.crease;
        let crease_cosine = if crease_degrees > 0.0 { crease_degrees.to_radians().cos() } else { 2.0 };
        let (mut geometry, mut adjacency_in_use) = (ExtractedGeometry::default(), Vec::new());
        let objects = section.as_ref().map_or(&self.objects, |section| &section.objects);
        for (object_index, object) in objects.iter().enumerate() {
            let (material_ids, previous_edge_count) = (object.resolve_mesh_materials(), geometry.edges.len());
            for source in object.iter_visible_meshes() {
                let view_from_mesh = space.view_from_world * object.world_from_file * source.posed.file_from_mesh;
                if source.mesh.topology != Topology::Triangles {
                    geometry.add_lines_or_points(&source, &view_from_mesh);
                    continue;
                }
                let adjacency = cache
                    .adjacency
                    .get_or_insert_with(&object.scene, source.mesh_id, || MeshAdjacency::new(source.mesh));
                let is_double_sided =
                    object.appearance.materials[material_ids[source.mesh_id.index()]].double_sided || section.is_some();
                let instance = MeshInstance { source, adjacency: &adjacency, view_from_mesh, is_double_sided };
                geometry.add_triangle_mesh(&space, &instance, crease_cosine);
                adjacency_in_use.push(adjacency);
            }
            // Section caps only occlude. Clipping the meshes has already added their boundary edges.
            if object_index >= self.objects.len() {
                geometry.edges.truncate(previous_edge_count);
            }
        }
        cache.adjacency.evict_unused();
        for molecule in cache.molecules.prepare_instances(&self.objects, &self.settings) {
            for batch in molecule.find_visible_batches(1, &self.view) {
                let spheres = batch.atoms.iter().filter_map(|&atom| batch.compute_atom_sphere(atom));
                spheres.for_each(|sphere| geometry.add_atom(&space, sphere));
                molecule.iter_bond_cylinders(&batch).for_each(|bond| geometry.add_bond(&space, &bond));
            }
        }
        (space, geometry)
    }
}

/// Caches the visible edges of the last frame, and computes those of a large scene on a background thread.
#[derive(Default)]
pub struct HiddenLineCache {
    /// Moved into the job while one runs.
    geometry: GeometryCache,
    result: Option<(HiddenLineInput, Vec<Segment>)>,
    job: Option<HiddenLineJob>,
}

impl HiddenLineCache {
    /// Returns the visible edges if `request` enables them, and they are cached or cheap enough to compute now.
    pub fn try_edges(&mut self, request: &RenderRequest) -> Result<Option<&[Segment]>> {
        let input = request.settings.cpu.roberts.then(|| HiddenLineInput::from_request(request)).transpose()?;
        if let Some(job) = self.job.as_ref().filter(|job| Some(&job.input) != input.as_ref()) {
            job.task.progress().cancel();
        }
        self.result.take_if(|(cached_input, _)| Some(&*cached_input) != input.as_ref());
        match input {
            Some(input) if self.result.is_none() && input.estimate_cost() <= MAX_INTERACTIVE_COST => {
                let segments = input.compute_visible_edges(&mut self.geometry, &ProgressReporter::default());
                self.result = Some((input, segments));
            }
            Some(_) => {}
            None => *self = Self::default(),
        }
        Ok(self.result.as_ref().map(|(_, segments)| &segments[..]))
    }

    /// Starts the background job if one is needed, and waits for it for at most [`POLL_TIMEOUT`]. Returns `true` if the
    /// edges are ready or `request` does not enable them.
    pub fn poll_edges(&mut self, request: &RenderRequest) -> Result<bool> {
        if self.try_edges(request)?.is_some() || !request.settings.cpu.roberts {
            return Ok(true);
        }
        let job = match self.job.take() {
            Some(job) => job,
            None => HiddenLineJob::spawn(HiddenLineInput::from_request(request)?, std::mem::take(&mut self.geometry)),
        };
        match job.task.wait_for_result(POLL_TIMEOUT).transpose()? {
            Some((geometry, segments)) => {
                self.geometry = geometry;
                self.result = (!job.task.progress().is_cancelled()).then_some((job.input, segments));
            }
            None => self.job = Some(job),
        }
        Ok(self.result.is_some())
    }
}

struct HiddenLineJob {
    input: HiddenLineInput,
    /// Returns the cache, which it has borrowed, even if it is cancelled.
    task: Task<(GeometryCache, Vec<Segment>)>,
}

impl HiddenLineJob {
    fn spawn(input: HiddenLineInput, mut geometry: GeometryCache) -> Self {
        let task_input = input.clone();
        let task = TaskPool::default().spawn_task(TaskPriority::Normal, move |progress| {
            let segments = task_input.compute_visible_edges(&mut geometry, progress);
            Ok((geometry, segments))
        });
        Self { input, task }
    }
}
