//! The resources that every pass uses.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::{
    bindings::{VIEW_BLOCK, WORKGROUP_SIZE},
    shaders::{Defines, Shader, ShaderCache},
    submission::SubmissionQueue,
    target_pool::RenderTargetPool,
};
use crate::{
    gl::{
        AddressMode, Format, Gl, Pipeline, Primitive, Sampler, SamplerState, Texture, TextureDescriptor, UniformRing,
    },
    render::{Projection, View, opengl::DeviceProfile},
    util::disk_cache::DiskCache,
};

pub struct RenderContext {
    pub gl: Gl,
    pub profile: DeviceProfile,
    pub uniforms: UniformRing,
    pub shaders: ShaderCache,
    pub targets: RenderTargetPool,
    pub submissions: SubmissionQueue,
    /// Returns unfiltered depths, and the far plane outside the map.
    pub depth_sampler: Sampler,
    pub shadow_sampler: Sampler,
}

/// The `View` block of `shaders/common/view.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ViewBlock {
    clip_from_offset: Mat4,
    world_from_view: Mat4,
    slope_from_pixel: [Vec2; 2],
    distance_from_depth: Vec4,
    eye: Vec3,
    orthographic_distance: f32,
    size: Vec2,
    tile_origin: Vec2,
    image_size: Vec2,
    filter_width: f32,
    padding: f32,
}

impl RenderContext {
    pub fn new(gl: &Gl, profile: DeviceProfile, program_cache: Option<DiskCache>) -> Result<Self> {
        let address_modes = [AddressMode::Border; 2];
        Ok(Self {
            gl: gl.clone(),
            profile,
            uniforms: UniformRing::new(gl)?,
            shaders: ShaderCache::new(gl, program_cache, profile.compiles_ahead),
            targets: RenderTargetPool::default(),
            submissions: SubmissionQueue::new(gl, profile.submission_mode),
            depth_sampler: Sampler::new(gl, SamplerState { address_modes, ..SamplerState::NEAREST })?,
            shadow_sampler: Sampler::new(
                gl,
                SamplerState { address_modes, compares_depth: true, ..SamplerState::LINEAR },
            )?,
        })
    }

    /// A 2D texture from the pool, with undefined contents.
    pub fn acquire_target(&mut self, format: Format, size: UVec2) -> Result<Texture> {
        self.targets.acquire(&self.gl, TextureDescriptor::new(format, size))
    }

    pub fn bind_view(&mut self, view: &View) {
        let (distance_from_depth, orthographic_distance) = match view.projection {
            Projection::Perspective { near } => (Vec4::new(0.0, near, 1.0, 0.0), 0.0),
            Projection::Orthographic { distance, near, far } => (Vec4::new(near - far, far, 0.0, 1.0), distance),
        };
        let block = ViewBlock {
            clip_from_offset: view.clip_from_offset(),
            world_from_view: Mat4::from_quat(view.orientation),
            slope_from_pixel: [view.pixel_slope(), view.window[0]],
            distance_from_depth,
            eye: view.eye,
            orthographic_distance,
            size: view.size.as_vec2(),
            tile_origin: view.tile_origin.as_vec2(),
            image_size: view.image_size.as_vec2(),
            filter_width: view.filter_width(),
            padding: 0.0,
        };
        self.uniforms.bind(VIEW_BLOCK, &block);
    }

    /// Runs the fragment shader at `path` over the bound framebuffer.
    pub fn draw_fullscreen(&mut self, path: &'static str, defines: &Defines, pipeline: Pipeline) -> Result<()> {
        self.draw_strip(Shader::Graphics("common/fullscreen.vert", path), defines, pipeline, 3)
    }

    /// Draws a triangle strip whose vertex shader reads only `gl_VertexID`.
    pub fn draw_strip(
        &mut self,
        shader: Shader,
        defines: &Defines,
        pipeline: Pipeline,
        vertex_count: i32,
    ) -> Result<()> {
        if self.shaders.bind(shader, defines)? {
            self.gl.set_pipeline(&pipeline);
            self.gl.draw_procedural(Primitive::TriangleStrip, vertex_count);
        }
        Ok(())
    }

    /// Runs the compute shader at `path`, whose invocations take their index from `shaders/common/workgroup.glsl`.
    pub fn dispatch(&mut self, path: &'static str, defines: &Defines, invocation_count: u32) -> Result<()> {
        // The guaranteed limit of each dimension.
        const MAX_WORKGROUP_COUNT: u32 = 65_535;
        let workgroup_count = invocation_count.div_ceil(WORKGROUP_SIZE).max(1);
        let row_count = workgroup_count.div_ceil(MAX_WORKGROUP_COUNT);
        if self.shaders.bind(Shader::Compute(path), defines)? {
            self.gl.dispatch([workgroup_count.div_ceil(row_count), row_count]);
        }
        Ok(())
    }
}
