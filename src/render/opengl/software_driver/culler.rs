//! Culling on the CPU. The camera's clusters are drawn front to back in phases, and the depth of each phase is read back
//! to cull the later ones.

use std::rc::Rc;

use anyhow::Result;

use super::{
    cluster_culling::{VisibleCluster, select_clusters},
    draw_list::build_draw_list,
    occlusion_buffer::OcclusionBuffer,
    triangle_culling::cull_triangles,
};
use crate::{
    gl::{Gl, Texture},
    render::{
        View,
        atoms::tiles,
        opengl::{
            context::RenderContext,
            gpu_scene::{
                CullRequest, Culler, DrawDepth, DrawList, DrawLists, DrawSet, GpuScene, MeshSetRef, OptionalDrawList,
            },
            profile::CpuCullingLimits,
        },
    },
};

pub struct CpuCuller(pub CpuCullingLimits);

/// The visible clusters of each mesh set.
pub type SceneClusters = Vec<Vec<VisibleCluster>>;

impl CpuCuller {
    /// Writes the spheres to the request's textures at once if they are ray cast, and returns lists for the rest.
    fn cull_molecules(&self, gl: &Gl, scene: &GpuScene, request: CullRequest) -> Result<Vec<[OptionalDrawList; 2]>> {
        let molecules = scene.molecules.iter().filter(|_| request.includes_spheres);
        let mut batches: Vec<_> =
            molecules.flat_map(|molecule| molecule.build_view_space_batches(request.view)).collect();
        let is_ray_cast = batches.iter().map(|batch| batch.atoms.len()).sum::<usize>() > self.0.max_impostor_count;
        if is_ray_cast {
            batches.sort_by(|a, b| a.compute_bounding_sphere().z.total_cmp(&b.compute_bounding_sphere().z));
            for tile in tiles::cast_atoms(&Vec::from_iter(&batches), request.view, request.atom_visibility.is_some()) {
                request.depth.upload_rect(0, tile.origin.extend(request.layer), tile.size, &tile.depths);
                request
                    .atom_visibility
                    .inspect(|texture| texture.upload_rect(0, tile.origin.extend(0), tile.size, &tile.gbuffer));
            }
        }
        let cull = |set: &DrawSet| build_draw_list(gl, set, &select_clusters(set, request.view, 0.0), None);
        let mut lists = Vec::new();
        for molecule in &scene.molecules {
            let spheres = if request.includes_spheres && !is_ray_cast { cull(&molecule.spheres)? } else { None };
            lists.push([spheres, molecule.bonds.as_ref().map_or(Ok(None), cull)?]);
        }
        Ok(lists)
    }

    /// Draws the `depth` of `clusters` and of the molecules of `lists`, and leaves the visible clusters in `lists`.
    pub fn draw_in_phases(
        &self,
        context: &mut RenderContext,
        (scene, depth): (&GpuScene, &Texture),
        mut clusters: SceneClusters,
        lists: &mut DrawLists,
        draw_depth: &mut DrawDepth,
    ) -> Result<()> {
        let gl = &context.gl.clone();
        // Each phase can occlude the next, but has to be waited for.
        let phase_count = (2 * count_primitives(scene, &clusters) / context.profile.lod_threshold).isqrt().max(1);
        let (mut depths, mut occlusion) = (f32::INFINITY..f32::INFINITY, None);
        for farthest in find_phase_depths(&clusters, phase_count as usize) {
            depths = farthest..depths.start;
            let is_in_phase = |cluster: &&VisibleCluster| depths.contains(&cluster.depth);
            let mut phase: Vec<Vec<_>> = clusters.iter().map(|set| set.iter().filter(is_in_phase).collect()).collect();
            if let Some(occlusion) = occlusion.take() {
                let cull = |(meshes, clusters): (MeshSetRef, &mut Vec<_>)| {
                    let culled =
                        cull_triangles((meshes, lists), clusters, &occlusion, self.0.max_triangle_culling_index_count);
                    build_draw_list(gl, &meshes.set.draw_set, &culled.clusters, Some(&culled.indices))
                };
                lists.meshes = scene.iter_mesh_sets().zip(&mut phase).map(cull).collect::<Result<_>>()?;
                draw_depth(context, lists)?;
            }
            let build = |(meshes, clusters): (MeshSetRef, _)| build_draw_list(gl, &meshes.set.draw_set, clusters, None);
            lists.meshes = scene.iter_mesh_sets().zip(phase).map(build).collect::<Result<_>>()?;
            draw_depth(context, lists)?;
            lists.molecules.clear();
            if farthest.is_finite() {
                let occlusion = occlusion.insert(OcclusionBuffer::read(gl, depth, clusters.iter().flatten())?);
                clusters.iter_mut().for_each(|set| set.retain(|cluster| !occlusion.occludes(cluster)));
            }
        }
        lists.meshes = build_mesh_lists(gl, scene, &clusters)?;
        Ok(())
    }
}

impl Culler for CpuCuller {
    fn cull_frustum(&self, context: &mut RenderContext, scene: &GpuScene, request: CullRequest) -> Result<DrawLists> {
        let mut lists = DrawLists::new(scene, request);
        lists.molecules = self.cull_molecules(&context.gl, scene, request)?;
        lists.meshes = if scene.primitive_count <= context.profile.lod_threshold {
            scene.iter_mesh_sets().map(|it| Some(it.set.draw_set.unculled_list.clone() as Rc<dyn DrawList>)).collect()
        } else {
            build_mesh_lists(&context.gl, scene, &select_scene_clusters(scene, request.view, request.lod_tolerance))?
        };
        Ok(lists)
    }

    fn cull_occluded(
        &self,
        context: &mut RenderContext,
        scene: &GpuScene,
        request: CullRequest,
        draw_depth: &mut DrawDepth,
    ) -> Result<DrawLists> {
        if scene.primitive_count <= context.profile.lod_threshold {
            let lists = self.cull_frustum(context, scene, request)?;
            return draw_depth(context, &lists).map(|()| lists);
        }
        let mut lists = DrawLists::new(scene, request);
        lists.molecules = self.cull_molecules(&context.gl, scene, request)?;
        let clusters = select_scene_clusters(scene, request.view, request.lod_tolerance);
        self.draw_in_phases(context, (scene, request.depth), clusters, &mut lists, draw_depth)?;
        Ok(lists)
    }

    fn allows_full_detail(&self, context: &RenderContext, scene: &GpuScene, view: &View) -> bool {
        let count = |lod_tolerance| count_primitives(scene, &select_scene_clusters(scene, view, lod_tolerance));
        count(0.0) <= count(scene.lod_tolerance(view)) + 4 * context.profile.lod_threshold
    }
}

pub fn select_scene_clusters(scene: &GpuScene, view: &View, lod_tolerance: f32) -> SceneClusters {
    scene.iter_mesh_sets().map(|meshes| select_clusters(&meshes.set.draw_set, view, lod_tolerance)).collect()
}

fn build_mesh_lists(gl: &Gl, scene: &GpuScene, clusters: &SceneClusters) -> Result<Vec<OptionalDrawList>> {
    scene
        .iter_mesh_sets()
        .zip(clusters)
        .map(|(meshes, clusters)| build_draw_list(gl, &meshes.set.draw_set, clusters, None))
        .collect()
}

fn count_primitives(scene: &GpuScene, clusters: &SceneClusters) -> u64 {
    let count = |(meshes, clusters): (MeshSetRef, &Vec<VisibleCluster>)| {
        clusters.iter().map(|cluster| cluster.indices.len() as u64).sum::<u64>()
            / meshes.pool.layout.topology.vertices_per_primitive() as u64
    };
    scene.iter_mesh_sets().zip(clusters).map(count).sum()
}

/// The farthest depth of each phase, nearest first. Later phases are larger, since more of them will be occluded.
fn find_phase_depths(clusters: &SceneClusters, phase_count: usize) -> Vec<f32> {
    let stride = clusters.iter().map(Vec::len).sum::<usize>() / 1024 + 1;
    let mut depths: Vec<_> = clusters.iter().flatten().step_by(stride).map(|cluster| cluster.depth).collect();
    depths.sort_unstable_by(|a, b| b.total_cmp(a));
    let index_of = |phase: usize| depths.len() * phase * (phase + 3) / (phase_count * (phase_count + 3));
    (1..phase_count).map(|phase| depths[index_of(phase)]).chain([f32::NEG_INFINITY]).collect()
}
