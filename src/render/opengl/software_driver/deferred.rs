//! Shades a dense scene in one fullscreen pass, from a G-buffer that its prepass writes.
//!
//! That avoids drawing the triangles twice, and shading a whole block of pixels for each triangle that touches it.

use anyhow::Result;
use glam::{IVec2, Vec3};
use rayon::prelude::*;

use super::{
    cluster_geometry::{ClusterGeometry, compute_pixel_from_offset},
    culler::{CpuCuller, SceneClusters, select_scene_clusters},
    gbuffer_resolve::resolve_gbuffer,
    visibility_buffer::{MAX_CLUSTER_COUNT, VisibilityBuffer},
};
use crate::{
    gl::{Format, Pipeline, Texture},
    render::{
        RenderRequest, View,
        opengl::{
            bindings::DEFERRED_UNIT,
            context::RenderContext,
            gpu_scene::{CullRequest, DrawLists, GpuScene, MaterialTable},
            passes::{
                meshes::{BatchRef, MeshInputs, MeshPass, draw_meshes},
                prepass::{FrameTargets, render_prepass},
            },
            profile::CullingMode,
            shaders::{Defines, Shader},
        },
    },
    scene::{TextureSlot, Topology},
    settings::ShadingModel,
};

pub struct DeferredShading<'a> {
    scene: &'a GpuScene,
    culler: CpuCuller,
    gbuffer: Texture,
    constants: DeferredMaterialConstants,
    /// Its material supplies the constants.
    representative: BatchRef<'a>,
}

/// What the G-buffer does not hold, and so must be the same for every deferred batch.
#[derive(Clone, Copy, PartialEq)]
struct DeferredMaterialConstants {
    ior: f32,
    specular: f32,
    specular_color: Vec3,
}

impl DeferredMaterialConstants {
    /// `None` if the batch needs more than the G-buffer holds.
    fn from_batch(BatchRef { meshes, batch, state }: BatchRef) -> Option<Self> {
        let material = &meshes.materials.appearance.materials[batch.material];
        let fits = meshes.pool.layout.topology == Topology::Triangles
            && !(state.variant.has_layers() || state.variant.is_transmissive || material.unlit)
            && material.emissive == Vec3::ZERO
            && ![TextureSlot::Specular, TextureSlot::SpecularColor].iter().any(|slot| material.maps.contains_key(slot));
        fits.then(|| Self {
            ior: material.finite_ior(),
            specular: material.specular,
            specular_color: material.specular_color,
        })
    }
}

impl<'a> DeferredShading<'a> {
    /// `None` unless it pays off. Other shading models and the channels may read more than the G-buffer holds.
    pub fn new(
        context: &mut RenderContext,
        scene: &'a GpuScene,
        request: &RenderRequest,
        view: &View,
    ) -> Result<Option<Self>> {
        let CullingMode::Cpu(limits) = context.profile.culling_mode else { return Ok(None) };
        if !request.is_shaded() || request.settings.shading.model != ShadingModel::Pbr {
            return Ok(None);
        }
        let batches = scene.iter_mesh_sets().flat_map(|meshes| {
            meshes.set.batches.iter().map(move |batch| BatchRef {
                meshes,
                batch,
                state: meshes.materials.state(batch.material),
            })
        });
        // A blended batch is shaded again in the transparency pass, so it counts toward nothing.
        let opaque_batches = batches.filter(|batch| !batch.is_transparent());
        let candidates: Vec<_> =
            opaque_batches.filter_map(|batch| Some((batch, DeferredMaterialConstants::from_batch(batch)?))).collect();
        let Some(&(representative, constants)) = candidates.iter().max_by_key(|(it, _)| it.batch.primitive_count)
        else {
            return Ok(None);
        };
        let deferred = candidates.iter().filter(|(_, other)| *other == constants);
        if deferred.map(|(it, _)| it.batch.primitive_count).sum::<u64>() <= context.profile.lod_threshold {
            return Ok(None);
        }
        let gbuffer = context.acquire_target(Format::RGBA32U, view.size)?;
        // Only a pixel with a depth is read, and only an atom writes a depth without writing here.
        if !scene.molecules.is_empty() {
            context.gl.bind_framebuffer(&[&gbuffer], None)?.clear_integers();
        }
        Ok(Some(Self { scene, culler: CpuCuller(limits), gbuffer, constants, representative }))
    }

    pub fn includes(&self, batch: BatchRef) -> bool {
        DeferredMaterialConstants::from_batch(batch) == Some(self.constants)
    }

    /// Replaces [`render_prepass`]. The lists that it returns omit the clusters that the CPU has rasterized.
    pub fn render_prepass(
        &self,
        context: &mut RenderContext,
        request: &RenderRequest,
        (view, lod_tolerance): (&View, f32),
        targets: &FrameTargets,
        has_bounce_radiance: bool,
    ) -> Result<DrawLists> {
        let (scene, settings, depth) = (self.scene, request.settings, &targets.depth);
        let draw_depth = &mut |context: &mut RenderContext, lists: &DrawLists| {
            self.draw_gbuffer(context, lists, targets, has_bounce_radiance)
        };
        // These draw the meshes again, and need exactly the depth that the driver gives.
        let redraws_meshes = settings.has_outlines() || settings.wireframe.enabled || settings.view.back_faces;
        if redraws_meshes || scene.section_plane.is_some() || !scene.molecules.is_empty() {
            return render_prepass(context, (scene, request), (view, lod_tolerance), targets, draw_depth);
        }
        let cull_request =
            CullRequest { view, lod_tolerance, depth, layer: 0, atom_visibility: None, includes_spheres: false };
        let mut lists = DrawLists::new(scene, cull_request);
        let mut clusters = select_scene_clusters(scene, view, lod_tolerance);
        self.rasterize_untextured(&mut clusters, &lists, depth);
        if has_bounce_radiance {
            context.gl.bind_framebuffer(&[&targets.hdr_color], Some(depth))?;
            self.shade(context, view, Shader::mesh("software_driver/bounce_radiance.frag"), &Defines::NONE)?;
        }
        self.culler.draw_in_phases(context, (scene, depth), clusters, &mut lists, draw_depth)?;
        Ok(lists)
    }

    /// Overwrites `depth` and the G-buffer with the clusters that need no fragment shader, and removes them from
    /// `clusters`. One that needs clipping stays, and is drawn again.
    fn rasterize_untextured(&self, clusters: &mut SceneClusters, lists: &DrawLists, depth: &Texture) {
        let (pixel_from_offset, mut inputs, mut sources) =
            (compute_pixel_from_offset(&lists.view), Vec::new(), Vec::new());
        for (set_index, (meshes, clusters)) in self.scene.iter_mesh_sets().zip(&mut *clusters).enumerate() {
            clusters.retain(|cluster| {
                let batch = &meshes.set.batches[cluster.batch_index as usize];
                let state = meshes.materials.state(batch.material);
                let is_eligible = state.variant.is_opaque()
                    && state.textures.is_empty()
                    && inputs.len() < MAX_CLUSTER_COUNT
                    && self.includes(BatchRef { meshes, batch, state });
                let Some(geometry) =
                    is_eligible.then(|| ClusterGeometry::new(meshes, cluster, lists, pixel_from_offset)).flatten()
                else {
                    return true;
                };
                inputs.push((geometry, &meshes.materials.appearance.materials[batch.material]));
                sources.push((set_index, cluster.clone()));
                false
            });
        }
        let rects = sources.iter().map(|(_, cluster)| cluster.compute_pixel_rect());
        let Some([min, end]) = rects.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) else { return };
        let visibility = VisibilityBuffer::new([min, IVec2::min(end, lists.view.size.as_ivec2())]);

        // The threads take small chunks from front to back, so that most of the occluded clusters are skipped.
        let mut draw_order = Vec::from_iter(0..sources.len());
        draw_order.sort_unstable_by(|&a, &b| sources[b].1.depth.total_cmp(&sources[a].1.depth));
        let needs_clipping = |&index: &usize| {
            !visibility.occludes(&sources[index].1) && !visibility.draw_cluster(index, &inputs[index].0)
        };
        let unclipped: Vec<_> = draw_order
            .chunks(16)
            .par_bridge()
            .flat_map_iter(|chunk| chunk.iter().copied().filter(needs_clipping))
            .collect();
        for (set_index, cluster) in unclipped.iter().map(|&index| &sources[index]) {
            clusters[*set_index].push(cluster.clone());
        }
        clusters.iter_mut().for_each(|set| set.sort_by_key(|cluster| (cluster.instance_index, cluster.indices.start)));

        for strip in resolve_gbuffer(&visibility, &inputs, lists.view.filter_width()) {
            depth.upload_rect(0, strip.origin.extend(0), strip.size, &strip.depths);
            self.gbuffer.upload_rect(0, strip.origin.extend(0), strip.size, &strip.texels);
        }
    }

    fn draw_gbuffer(
        &self,
        context: &mut RenderContext,
        lists: &DrawLists,
        targets: &FrameTargets,
        has_bounce_radiance: bool,
    ) -> Result<()> {
        let colors = &[&self.gbuffer, &targets.hdr_color][..1 + usize::from(has_bounce_radiance)];
        context.gl.bind_framebuffer(colors, Some(&targets.depth))?;
        for is_deferred in [true, false] {
            let defines =
                &Defines::NONE.with("HAS_BOUNCE_RADIANCE", has_bounce_radiance).with("IS_DEFERRED", is_deferred);
            let shader = Shader::mesh("software_driver/gbuffer.frag");
            let pass = MeshPass { shader, defines, inputs: MeshInputs::Material, pipeline: Pipeline::OPAQUE };
            draw_meshes(context, self.scene, lists, pass, |batch| {
                batch.has_opaque_fragments() && self.includes(batch) == is_deferred
            })?;
        }
        Ok(())
    }

    /// Runs a mesh shader over the G-buffer, to the bound framebuffer.
    pub fn shade(&self, context: &mut RenderContext, view: &View, shader: Shader, defines: &Defines) -> Result<()> {
        context.bind_view(view);
        self.gbuffer.bind(DEFERRED_UNIT);
        self.representative.meshes.materials.bind(&context.profile, self.representative.batch.material);
        let defines =
            MaterialTable::build_binding_defines(&context.profile).and(defines).and(&self.scene.plain_material_defines);
        let defines = (["HAS_NORMALS", "HAS_TANGENTS", "HAS_COLORS"].into_iter())
            .fold(defines, |defines, name| defines.with(name, false))
            .with("IS_DEFERRED_PASS", true)
            .with("IS_TRIANGLES", true)
            .with_switch("IS_POINTS", false);
        context.draw_strip(shader, &defines, Pipeline::COVERED_PIXELS, 3)
    }
}
