//! The BVH and materials for ray tracing, built on a background thread and resident on the GPU.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::{
    bvh::{Bvh, UvMapping},
    materials::{RayTracingMaterials, collect_uv_mappings},
};
use crate::{
    gl::{Format, Gl, Texture, TextureDescriptor},
    render::{
        RenderRequest,
        opengl::{bindings::*, context::RenderContext, gpu_scene::upload_list_texture, shaders::Defines},
    },
    scene::{SceneInstance, Topology},
    util::task::{Task, TaskPool, TaskPriority},
};

/// The total over all instances. A triangle takes about 90 bytes of GPU memory, and more memory during the BVH build.
pub const MAX_TRIANGLES: u64 = 8_000_000;
/// The longest that one call of `prepare` blocks on a pending build, so that input stays responsive.
const POLL_TIMEOUT: Duration = Duration::from_millis(15);

#[derive(Clone, Copy, PartialEq)]
pub enum Readiness {
    Building,
    Ready,
    /// The request does not use ray tracing, or its triangle count is zero or above `MAX_TRIANGLES`.
    Unavailable,
}

pub struct RayTracingScene {
    gl: Gl,
    pending_build: Option<Task<(BuildInputs, Option<Bvh>, RayTracingMaterials)>>,
    inputs: Option<BuildInputs>,
    bvh: Option<GpuBvh>,
    materials: Option<GpuRayTracingMaterials>,
}

#[derive(Clone, PartialEq)]
struct BuildInputs {
    objects: Vec<SceneInstance>,
    use_textures: bool,
    uv_mappings: Vec<UvMapping>,
}

struct GpuBvh {
    nodes: Texture,
    triangles: Texture,
    block: RaysBlock,
}

struct GpuRayTracingMaterials {
    factors: Texture,
    texture_array: Texture,
    defines: Defines,
}

/// The `Rays` block of `shaders/ray_tracing/intersect.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RaysBlock {
    grid_origin: Vec3,
    node_count: u32,
    cell_size: Vec3,
    sample_index: u32,
}

impl RayTracingScene {
    pub fn new(gl: &Gl) -> Self {
        Self { gl: gl.clone(), pending_build: None, inputs: None, bvh: None, materials: None }
    }

    /// Frees the GPU resources if they were built from a scene that is not among `objects`.
    pub fn release_unless_showing(&mut self, objects: &[SceneInstance]) {
        let is_shown = |old: &SceneInstance| objects.iter().any(|object| Arc::ptr_eq(&object.scene, &old.scene));
        if self.inputs.as_ref().is_some_and(|inputs| !inputs.objects.iter().all(is_shown)) {
            (self.inputs, self.bvh, self.materials) = (None, None, None);
        }
    }

    /// Starts a build if its inputs have changed. Only one build runs at a time, so a stale one must finish first.
    pub fn prepare(&mut self, request: &RenderRequest) -> Result<Readiness> {
        let (objects, settings) = (request.objects, request.settings);
        if !request.is_shaded() || request.has_atoms() || !(settings.occlusion.enabled || settings.shadows.enabled) {
            return Ok(Readiness::Unavailable);
        }
        let triangle_count: u64 = objects.iter().map(|object| object.count_primitives(Topology::Triangles)).sum();
        if !(1..=MAX_TRIANGLES).contains(&triangle_count) {
            return Ok(Readiness::Unavailable);
        }
        let requested = BuildInputs {
            objects: objects.to_vec(),
            use_textures: settings.shading.textures,
            uv_mappings: collect_uv_mappings(objects),
        };
        if self.pending_build.is_none() && self.inputs.as_ref() != Some(&requested) {
            let reuse_bvh = self.inputs.as_ref().is_some_and(|old| old.has_same_geometry(&requested));
            self.pending_build = Some(spawn_build(requested.clone(), reuse_bvh));
        }
        self.poll_build()?;
        Ok(if self.pending_build.is_none() && self.inputs == Some(requested) {
            Readiness::Ready
        } else {
            Readiness::Building
        })
    }

    fn poll_build(&mut self) -> Result<()> {
        let Some(result) = self.pending_build.as_ref().and_then(|task| task.wait_for_result(POLL_TIMEOUT)) else {
            return Ok(());
        };
        self.pending_build = None;
        let (inputs, bvh, materials) = result?;
        if let Some(bvh) = bvh {
            self.bvh = Some(GpuBvh::new(&self.gl, &bvh)?);
        }
        self.materials = Some(GpuRayTracingMaterials::new(&self.gl, &materials)?);
        // The BVH that the build meant to reuse may have been released since it started.
        self.inputs = self.bvh.is_some().then_some(inputs);
        Ok(())
    }

    /// Binds the textures and the `Rays` block, and returns the defines that describe the materials.
    pub fn bind(&self, context: &mut RenderContext, sample_index: u32) -> Defines {
        let (Some(bvh), Some(materials)) = (&self.bvh, &self.materials) else { return Defines::default() };
        bvh.nodes.bind(NODES_UNIT);
        bvh.triangles.bind(TRIANGLES_UNIT);
        materials.factors.bind(RAY_MATERIALS_UNIT);
        materials.texture_array.bind(RAY_TEXTURES_UNIT);
        context.uniforms.bind(RAYS_BLOCK, &RaysBlock { sample_index, ..bvh.block });
        materials.defines.clone()
    }
}

impl BuildInputs {
    fn has_same_geometry(&self, other: &Self) -> bool {
        let is_same_geometry = |(old, new): (&SceneInstance, &SceneInstance)| {
            *old == SceneInstance { appearance: old.appearance.clone(), ..new.clone() }
        };
        self.uv_mappings == other.uv_mappings
            && self.objects.len() == other.objects.len()
            && self.objects.iter().zip(&other.objects).all(is_same_geometry)
    }
}

fn spawn_build(inputs: BuildInputs, reuse_bvh: bool) -> Task<(BuildInputs, Option<Bvh>, RayTracingMaterials)> {
    TaskPool::default().spawn_task(TaskPriority::Normal, move |_| {
        let (bvh, materials) = rayon::join(
            || (!reuse_bvh).then(|| Bvh::build(&inputs.objects, &inputs.uv_mappings)),
            || RayTracingMaterials::build(&inputs.objects, inputs.use_textures),
        );
        Ok((inputs, bvh, materials))
    })
}

impl GpuBvh {
    fn new(gl: &Gl, Bvh { nodes, triangles, grid_origin, cell_size }: &Bvh) -> Result<Self> {
        let block = RaysBlock {
            grid_origin: *grid_origin,
            node_count: nodes.len() as u32,
            cell_size: *cell_size,
            ..RaysBlock::zeroed()
        };
        Ok(Self {
            nodes: upload_list_texture(gl, &[nodes])?,
            triangles: upload_list_texture(gl, &[triangles.as_flattened()])?,
            block,
        })
    }
}

impl GpuRayTracingMaterials {
    fn new(gl: &Gl, materials: &RayTracingMaterials) -> Result<Self> {
        let layer_count = materials.texels.len() as u32 / materials.layer_size.element_product();
        let texture_array =
            Texture::new(gl, TextureDescriptor::new(Format::SRGBA8, materials.layer_size).with_layers(layer_count))?;
        texture_array.upload(0, 0, &materials.texels);
        let defines = (Defines::default().with("HAS_TEXTURES", materials.layer_size.x > 1))
            .with("HAS_TRANSPARENCY", materials.has_transparency)
            .with("HAS_TRANSLUCENCY", materials.has_translucency);
        Ok(Self {
            factors: upload_list_texture(gl, &[bytemuck::cast_slice(&materials.factors)])?,
            texture_array,
            defines,
        })
    }
}
