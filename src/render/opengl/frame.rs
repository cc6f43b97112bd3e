//! The order of the passes that turn a request into linear light.

use std::{rc::Rc, time::Duration};

use anyhow::Result;

use super::{
    context::RenderContext,
    culling::ComputeCuller,
    gpu_scene::{AssetCache, Culler, DrawLists, GpuScene, MaterialVariantKey},
    passes::{
        atoms::shade_atoms,
        depth_maps::DepthMapCache,
        ground::{GroundShadow, GroundShadowCache, draw_grid},
        lighting::{LightCount, Lighting, LightingCache},
        meshes::{BatchRef, MeshInputs, MeshPass, draw_meshes},
        outline::{OutlinedSurfaces, draw_outlines},
        prepass::{FrameTargets, draw_mesh_depth, render_prepass},
        resample::resolve_samples,
        shading::{MatcapCache, SurfaceShader},
        sky_occlusion::SkyOcclusionMaps,
        sky_shadows::SkyShadowCache,
        ssao::SsaoTextures,
        transparency::TransparencyPass,
    },
    profile::CullingMode,
    ray_tracing::{RayTextures, RayTracingScene},
    shaders::{Defines, Shader},
    software_driver::{CpuCuller, DeferredShading},
};
use crate::{
    gl::Pipeline,
    render::{RenderRequest, View},
    scene::Topology,
};

/// The scene, and what the passes cache between frames.
pub struct FramePasses {
    pub scene: GpuScene,
    pub ray_tracing_scene: RayTracingScene,
    pub matcaps: MatcapCache,
    lighting: LightingCache,
    sky_shadows: SkyShadowCache,
    sky_occlusion: DepthMapCache,
    ground_shadow: GroundShadowCache,
    transparency: TransparencyPass,
}

/// What a frame has computed by the end of its prepass.
pub struct PreparedFrame {
    pub lighting: Lighting,
    ground_shadow: Option<GroundShadow>,
    has_wireframe: bool,
    pub lod_tolerance: f32,
    pub targets: FrameTargets,
    pub visible: DrawLists,
}

/// A frame before post-processing.
pub struct HdrFrame {
    /// With one sample a pixel.
    pub targets: FrameTargets,
    /// Whether it has edges that MSAA has not covered.
    pub needs_fxaa: bool,
}

/// The source of the opaque surfaces' indirect light.
#[derive(Clone, Copy)]
enum IndirectLighting<'a> {
    ScreenSpace(Option<&'a SsaoTextures>, Option<&'a SkyOcclusionMaps>),
    RayTraced(&'a RayTextures),
}

impl FramePasses {
    pub fn new(context: &RenderContext) -> Result<Self> {
        let RenderContext { gl, profile, .. } = context;
        let culler: Rc<dyn Culler> = match profile.culling_mode {
            CullingMode::Compute(limits) => Rc::new(ComputeCuller(limits)),
            CullingMode::Cpu(limits) => Rc::new(CpuCuller(limits)),
        };
        Ok(Self {
            scene: GpuScene::new(AssetCache::new(gl, *profile).into(), culler, *profile),
            ray_tracing_scene: RayTracingScene::new(gl),
            matcaps: MatcapCache::default(),
            lighting: LightingCache::new(gl)?,
            sky_shadows: SkyShadowCache::new(gl)?,
            sky_occlusion: DepthMapCache::for_shadows(1.0),
            ground_shadow: GroundShadowCache::new(gl, profile)?,
            transparency: TransparencyPass::new(gl)?,
        })
    }

    /// A whole frame without rays: an interactive one, or sample `sample_index` of an accumulated one.
    pub fn render(
        &mut self,
        context: &mut RenderContext,
        request: &RenderRequest,
        view: &View,
        sample_index: Option<u32>,
    ) -> Result<HdrFrame> {
        let settings = request.settings;
        let (lighting, ground_shadow) = self.update(context, request)?;
        let (scene, has_occlusion) = (&self.scene, lighting.has_occlusion && self.scene.has_opaque_fragments());
        let has_sky_shadows = has_occlusion && settings.shadows.enabled;
        let sky_shadows = if has_sky_shadows { self.sky_shadows.render(context, scene, request)? } else { None };
        let sky_occlusion = (sample_index.filter(|_| has_occlusion && request.has_atoms()))
            .map(|index| SkyOcclusionMaps::render(context, &mut self.sky_occlusion, scene, index))
            .transpose()?;
        context.submissions.end_pass("Shadows")?;

        let has_msaa = settings.antialiasing.enabled && !view.is_supersampled;
        let sample_count = context.profile.msaa_sample_count.min(context.gl.capabilities().max_samples);
        let targets = FrameTargets::acquire(context, scene, view, if has_msaa { sample_count } else { 1 })?;
        let (has_wireframe, lod_tolerance) = select_detail(context, scene, request, view);
        let deferred = DeferredShading::new(context, scene, request, view)?;
        lighting.bind(context);
        let visible = match &deferred {
            Some(deferred) => {
                deferred.render_prepass(context, request, (view, lod_tolerance), &targets, has_occlusion)?
            }
            None => {
                render_prepass(context, (scene, request), (view, lod_tolerance), &targets, &mut |context, lists| {
                    draw_mesh_depth(context, (scene, lists), &targets, has_occlusion)
                })?
            }
        };
        context.submissions.end_pass("Depth")?;

        let render_ssao = || {
            let prepass = resolve_samples(context, &targets, 0.0)?;
            SsaoTextures::render(
                context,
                (view, scene.compute_drawn_bounds()),
                &prepass,
                sky_shadows.as_ref(),
                settings.occlusion.radius,
            )
        };
        let ssao = has_occlusion.then(render_ssao).transpose()?;
        context.submissions.end_pass("Occlusion")?;

        let frame = PreparedFrame { lighting, ground_shadow, has_wireframe, lod_tolerance, targets, visible };
        let shader = SurfaceShader::select(context, &mut self.matcaps, request, &frame.lighting)?;
        let indirect = IndirectLighting::ScreenSpace(ssao.as_ref(), sky_occlusion.as_ref());
        self.shade_opaque(context, request, &frame, (&shader, indirect), deferred.as_ref())?;
        self.composite(context, request, &frame, (&shader, indirect))
    }

    /// The first part of a ray-traced sample: the prepass, which also writes the G-buffer that rays start from.
    pub fn render_ray_gbuffer(
        &mut self,
        context: &mut RenderContext,
        request: &RenderRequest,
        view: &View,
    ) -> Result<(PreparedFrame, RayTextures)> {
        let (lighting, ground_shadow) = self.update(context, request)?;
        let (scene, targets) = (&self.scene, FrameTargets::acquire(context, &self.scene, view, 1)?);
        let (has_wireframe, lod_tolerance) = select_detail(context, scene, request, view);
        let rays =
            RayTextures::acquire(context, view, &targets.depth, ground_shadow.as_ref().map(|shadow| &shadow.rect))?;
        let visible =
            render_prepass(context, (scene, request), (view, lod_tolerance), &targets, &mut |context, lists| {
                rays.draw_gbuffer(context, scene, lists)
            })?;
        Ok((PreparedFrame { lighting, ground_shadow, has_wireframe, lod_tolerance, targets, visible }, rays))
    }

    /// The last part of a ray-traced sample, after every row of `rays` has been traced.
    pub fn shade_ray_traced(
        &mut self,
        context: &mut RenderContext,
        request: &RenderRequest,
        frame: &PreparedFrame,
        rays: &RayTextures,
    ) -> Result<HdrFrame> {
        rays.denoise(context, &frame.visible.view, &frame.lighting)?;
        let shader = SurfaceShader::select(context, &mut self.matcaps, request, &frame.lighting)?;
        let shading = (&shader, IndirectLighting::RayTraced(rays));
        self.shade_opaque(context, request, frame, shading, None)?;
        self.composite(context, request, frame, shading)
    }

    /// Updates everything that does not depend on the camera.
    fn update(
        &mut self,
        context: &mut RenderContext,
        request: &RenderRequest,
    ) -> Result<(Lighting, Option<GroundShadow>)> {
        self.scene.poll_lod_builds(&context.gl, Duration::ZERO);
        self.scene.update(context, request)?;
        self.ray_tracing_scene.release_unless_showing(request.objects);
        context.submissions.end_pass("Uploads")?;
        let lighting = self.lighting.update(context, &self.scene, request)?;
        let has_ground = request.is_shaded() && request.settings.ground.enabled && !self.scene.bounds.is_empty();
        let ground_shadow =
            has_ground.then(|| self.ground_shadow.render(context, &self.scene, &lighting)).transpose()?;
        Ok((lighting, ground_shadow))
    }

    fn shade_opaque(
        &self,
        context: &mut RenderContext,
        request: &RenderRequest,
        PreparedFrame { targets, visible, .. }: &PreparedFrame,
        (surface_shader, indirect): (&SurfaceShader, IndirectLighting),
        deferred: Option<&DeferredShading>,
    ) -> Result<()> {
        let (scene, view, shader) = (&self.scene, &visible.view, surface_shader.shader);
        let defines = surface_shader.bind(context, indirect.is_traced()).and(&indirect.bind(context));
        let defines = &defines.with("IS_PEELING", false);
        if let Some(visibility) = &targets.atom_visibility {
            shade_atoms(context, (scene, view), visibility, (&targets.hdr_color, &targets.depth), (shader, defines))?;
        }
        context.gl.bind_framebuffer(&[&targets.hdr_color], Some(&targets.depth))?;
        deferred.map(|deferred| deferred.shade(context, view, shader, defines)).transpose()?;
        let is_forward =
            |batch: BatchRef| batch.has_opaque_fragments() && !deferred.is_some_and(|it| it.includes(batch));
        let pass = MeshPass { shader, defines, inputs: MeshInputs::Material, pipeline: Pipeline::EQUAL_DEPTH };
        draw_meshes(context, scene, visible, pass, is_forward)?;
        if request.settings.view.back_faces {
            let (shader, inputs) = (Shader::mesh("debug/back_faces.frag"), MeshInputs::TwoSidedCoverage);
            let pass = MeshPass { shader, defines: &Defines::NONE, inputs, pipeline: Pipeline::OPAQUE };
            draw_meshes(context, scene, visible, pass, BatchRef::has_opaque_fragments)?;
        }
        context.submissions.end_pass("Shading")
    }

    /// Adds the background, the outlines and the transparent surfaces to the opaque ones.
    fn composite(
        &self,
        context: &mut RenderContext,
        request: &RenderRequest,
        PreparedFrame { lighting, ground_shadow, has_wireframe, targets, visible, .. }: &PreparedFrame,
        (surface_shader, indirect): (&SurfaceShader, IndirectLighting),
    ) -> Result<HdrFrame> {
        let (scene, view, settings) = (&self.scene, &visible.view, request.settings);
        context.gl.bind_framebuffer(&[&targets.hdr_color], Some(&targets.depth))?;
        if request.is_shaded() && settings.environment.skybox && !request.transparent {
            lighting.ibl.draw_skybox(context, request, view, &lighting.environment)?;
        }
        if settings.grid.enabled {
            draw_grid(context, request, view)?;
        }
        if let Some(shadow) = ground_shadow {
            lighting.bind(context);
            indirect.bind(context);
            let shadow_taps = [context.profile.shadow_search_taps, context.profile.shadow_filter_taps];
            let defines =
                lighting.build_defines(LightCount::for_built_in_shaders(context), shadow_taps, indirect.is_traced());
            shadow.draw(context, view, &defines, settings.ground.opacity)?;
        }
        let resolved = resolve_samples(context, targets, if request.is_shaded() { request.exposure() } else { 0.0 })?;
        context.submissions.end_pass("Sky, grid and ground")?;

        draw_outlines(context, (scene, visible), (request, *has_wireframe), &resolved, OutlinedSurfaces::Opaque)?;
        context.submissions.end_pass("Outlines")?;
        self.transparency.render(context, (scene, visible), &resolved, surface_shader)?;
        context.submissions.end_pass("Transparency")?;
        draw_outlines(context, (scene, visible), (request, *has_wireframe), &resolved, OutlinedSurfaces::Transparent)?;
        context.submissions.end_pass("Outlines")?;

        let needs_fxaa = targets.sample_count() == 1
            || settings.has_outlines()
            || *has_wireframe
            || scene.has_material(MaterialVariantKey::is_transparent)
            || scene.iter_mesh_sets().any(|meshes| meshes.pool.layout.topology == Topology::Points);
        Ok(HdrFrame { targets: resolved, needs_fxaa })
    }
}

impl IndirectLighting<'_> {
    fn is_traced(self) -> bool {
        matches!(self, Self::RayTraced(_))
    }

    fn bind(self, context: &mut RenderContext) -> Defines {
        let (ssao, sky_occlusion) = match self {
            Self::ScreenSpace(ssao, sky_occlusion) => (ssao, sky_occlusion),
            Self::RayTraced(rays) => {
                rays.bind();
                (None, None)
            }
        };
        ssao.inspect(|ssao| ssao.bind());
        sky_occlusion.inspect(|maps| maps.bind(context));
        Defines::NONE
            .with_switch("HAS_OCCLUSION", ssao.is_some())
            .with_switch("HAS_SKY_OCCLUSION", sky_occlusion.is_some())
    }
}

/// Returns whether `view` has a wireframe, and its LOD tolerance. A wireframe shows only the file's own triangles, so an
/// interactive frame omits it if full detail would be slow.
fn select_detail(context: &RenderContext, scene: &GpuScene, request: &RenderRequest, view: &View) -> (bool, f32) {
    let lod_tolerance = scene.lod_tolerance(view);
    let has_wireframe = request.settings.wireframe.enabled
        && (view.is_supersampled || lod_tolerance == 0.0 || scene.culler.allows_full_detail(context, scene, view));
    // Shadow maps outlive a change of the coarseness, so it applies only to the camera.
    let coarseness = if view.is_supersampled { 1.0 } else { request.settings.detail.coarseness };
    (has_wireframe, if has_wireframe { 0.0 } else { coarseness * lod_tolerance })
}
