//! Ambient occlusion for the accumulated image of a scene with atoms, which rays do not intersect. Each sample renders the
//! scene's depth from a few new directions, and a surface's visibility is the fraction of those that see it
//! (Tarini, Cignoni and Montani, "Ambient Occlusion and Edge Cueing to Enhance Real Time Molecular Visualization", 2006).

use std::f32::consts::TAU;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Quat, UVec2, Vec2, Vec3, Vec4};

use super::depth_maps::DepthMapCache;
use crate::{
    gl::Texture,
    math::sampling::{compute_spherical_direction, sample_r2},
    render::{
        Projection, View,
        opengl::{bindings::*, context::RenderContext, gpu_scene::GpuScene},
    },
};

/// The corners of a tetrahedron: whichever way a surface faces, some of them are well above it.
const DIRECTIONS: [Vec3; SKY_OCCLUSION_MAP_COUNT as usize] =
    [Vec3::ONE, Vec3::new(1.0, -1.0, -1.0), Vec3::new(-1.0, 1.0, -1.0), Vec3::new(-1.0, -1.0, 1.0)];

pub struct SkyOcclusionMaps {
    depths: Texture,
    block: SkyOcclusionBlock,
}

/// The `SkyOcclusion` block of `shaders/lighting/sky_occlusion.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SkyOcclusionBlock {
    map_from_world: [Mat4; SKY_OCCLUSION_MAP_COUNT as usize],
    directions: [Vec4; SKY_OCCLUSION_MAP_COUNT as usize],
    texel_size: f32,
    padding: Vec3,
}

impl SkyOcclusionMaps {
    pub fn render(
        context: &mut RenderContext,
        cache: &mut DepthMapCache,
        scene: &GpuScene,
        sample_index: u32,
    ) -> Result<Self> {
        // Another part of the sequence than the camera's jitter takes, so that the two are not correlated.
        let (point, roll) = (sample_r2(3 * sample_index + 1), (0.618_034 * sample_index as f32).fract());
        let rotation = Quat::from_rotation_arc(Vec3::Z, compute_spherical_direction(2.0 * point.x - 1.0, point.y))
            * Quat::from_rotation_z(TAU * roll);
        let directions = DIRECTIONS.map(|corner| rotation * corner.normalize());
        let (center, radius) = (scene.bounds.center().as_vec3(), scene.bounds.radius() as f32);
        let projection = Projection::Orthographic { distance: 1.0, near: -2.0 * radius, far: 2.0 * radius };
        let size = UVec2::splat(context.profile.shadow_map_size);
        let views = directions.map(|direction| {
            View::new(center, Quat::from_rotation_arc(Vec3::Z, direction), Vec2::splat(radius), projection, size)
        });
        let block = SkyOcclusionBlock {
            map_from_world: views.map(|view| view.clip_from_world()),
            directions: directions.map(|direction| direction.extend(0.0)),
            texel_size: views[0].pixel_slope().x,
            padding: Vec3::ZERO,
        };
        Ok(Self { depths: cache.render(context, scene, &views)?, block })
    }

    pub fn bind(&self, context: &mut RenderContext) {
        self.depths.bind_with_sampler(SKY_OCCLUSION_UNIT, &context.depth_sampler);
        context.uniforms.bind(SKY_OCCLUSION_BLOCK, &self.block);
    }
}
