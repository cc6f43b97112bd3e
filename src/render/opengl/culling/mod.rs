//! Culling in compute shaders, with no readback.
//!
//! Occlusion culling has two phases. The first draws what was visible in the last frame. The second tests everything
//! against that depth, and draws what the first missed. Commands are compacted by a prefix sum rather than an atomic
//! counter, so the draw order, and with it the image, is the same in every run.

mod buffers;
mod depth_pyramid;

use std::rc::Rc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use self::{buffers::get_or_create_buffers, depth_pyramid::build_depth_pyramid};
use crate::{
    gl::Texture,
    render::{
        View,
        opengl::{
            bindings::{PASS_BLOCK, SOURCE_UNIT},
            context::RenderContext,
            gpu_scene::{CullRequest, Culler, DrawDepth, DrawList, DrawLists, DrawSet, GpuScene, OptionalDrawList},
            profile::ComputeCullingLimits,
            shaders::Defines,
        },
    },
};

/// The masks of this many tasks fit in the 128 MB that a storage block is guaranteed.
const MAX_CLUSTER_COUNT: u64 = (1 << 28) - 32;
/// In multiples of the LOD threshold.
const MAX_FULL_DETAIL_SCALE: u64 = 8;

pub struct ComputeCuller(pub ComputeCullingLimits);

/// Which tasks get a draw command.
#[derive(Clone, Copy)]
enum Phase<'a> {
    /// Those in the frustum.
    Frustum,
    /// Those in the frustum that were visible in the last frame.
    Early,
    /// Those that the depth pyramid shows to be visible and that the early phase did not draw.
    Late(&'a Texture),
    /// Those that the late phase found visible.
    Visible,
}

/// The `Pass` block of `shaders/culling/inputs.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct CullBlock {
    task_count: u32,
    instance_count: u32,
    batch_count: u32,
    lod_tolerance: f32,
}

impl ComputeCuller {
    fn culls(&self, set: &DrawSet, phase: Phase) -> bool {
        let has_lods = set.geometry.has_lods || set.fixed_lod_tolerance.is_some();
        // A light's frustum is fitted to the scene, and the clusters of a deformed instance have no bounds of their own.
        let gains_only_lods =
            matches!(phase, Phase::Frustum) || set.instances.iter().take(1).any(|it| it.is_deformed != 0);
        (self.0.min_cluster_count..MAX_CLUSTER_COUNT).contains(&set.cluster_count) && (has_lods || !gains_only_lods)
    }

    fn cull_scene(
        &self,
        context: &mut RenderContext,
        scene: &GpuScene,
        request: CullRequest,
        phase: Phase,
    ) -> Result<DrawLists> {
        let mut cull = |set: &DrawSet| -> Result<OptionalDrawList> {
            if self.culls(set, phase) {
                return cull_set(context, set, request, phase).map(Some);
            }
            Ok((!matches!(phase, Phase::Late(_))).then(|| set.unculled_list.clone() as Rc<dyn DrawList>))
        };
        let mut lists = DrawLists::new(scene, request);
        for meshes in scene.iter_mesh_sets() {
            lists.meshes.push(cull(&meshes.set.draw_set)?);
        }
        // Atoms are shaded from their visibility buffer, so they need no commands after the depth is complete.
        for molecule in scene.molecules.iter().filter(|_| !matches!(phase, Phase::Visible)) {
            let spheres = if request.includes_spheres { cull(&molecule.spheres)? } else { None };
            lists.molecules.push([spheres, molecule.bonds.as_ref().map_or(Ok(None), &mut cull)?]);
        }
        Ok(lists)
    }
}

impl Culler for ComputeCuller {
    fn cull_frustum(&self, context: &mut RenderContext, scene: &GpuScene, request: CullRequest) -> Result<DrawLists> {
        self.cull_scene(context, scene, request, Phase::Frustum)
    }

    fn cull_occluded(
        &self,
        context: &mut RenderContext,
        scene: &GpuScene,
        request: CullRequest,
        draw_depth: &mut DrawDepth,
    ) -> Result<DrawLists> {
        let early = self.cull_scene(context, scene, request, Phase::Early)?;
        draw_depth(context, &early)?;
        let atom_sets = scene.molecules.iter().flat_map(|molecule| molecule.bonds.iter().chain([&molecule.spheres]));
        if !scene.iter_mesh_sets().map(|it| &it.set.draw_set).chain(atom_sets).any(|set| self.culls(set, Phase::Early))
        {
            return Ok(early);
        }
        let pyramid = build_depth_pyramid(context, request.depth)?;
        let late = self.cull_scene(context, scene, request, Phase::Late(&pyramid))?;
        draw_depth(context, &late)?;
        self.cull_scene(context, scene, request, Phase::Visible)
    }

    fn allows_full_detail(&self, context: &RenderContext, scene: &GpuScene, _: &View) -> bool {
        scene.primitive_count / MAX_FULL_DETAIL_SCALE <= context.profile.lod_threshold
    }
}

fn cull_set(
    context: &mut RenderContext,
    set: &DrawSet,
    request: CullRequest,
    phase: Phase,
) -> Result<Rc<dyn DrawList>> {
    let buffers = get_or_create_buffers(&context.gl, set)?;
    let list = if let Phase::Frustum = phase { &buffers.light_list } else { &buffers.camera_list };
    let inputs = [&set.instance_buffer, &buffers.instance_tasks, &buffers.clusters, &buffers.batches, &buffers.masks];
    let outputs = [&list.commands].into_iter().chain(&list.command_counts);
    (0..).zip(inputs.into_iter().chain(outputs)).for_each(|(binding, buffer)| buffer.bind_storage(binding));
    let block = CullBlock {
        task_count: buffers.task_count,
        instance_count: set.instances.len() as u32,
        batch_count: set.batches.len() as u32,
        lod_tolerance: set.fixed_lod_tolerance.unwrap_or(request.lod_tolerance),
    };
    context.uniforms.bind(PASS_BLOCK, &block);
    context.bind_view(request.view);
    let phase_name = match phase {
        Phase::Frustum => "FRUSTUM_PHASE",
        Phase::Early => "EARLY_PHASE",
        Phase::Late(pyramid) => {
            pyramid.bind(SOURCE_UNIT);
            "LATE_PHASE"
        }
        Phase::Visible => "VISIBLE_PHASE",
    };
    // One invocation more, for the mask past the last task.
    context.dispatch("culling/cull.comp", &Defines::NONE.with("PHASE", phase_name), buffers.task_count + 1)?;
    context.dispatch("culling/prefix_sum.comp", &Defines::NONE, 1)?;
    let defines = Defines::NONE.with_switch("HAS_COMMAND_COUNTS", list.command_counts.is_some());
    context.dispatch("culling/write_commands.comp", &defines, buffers.task_count)?;
    Ok(list.clone())
}
