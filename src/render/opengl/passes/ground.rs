//! The ground plane: its grid, and the shadow that it catches.
//!
//! The shadow does not depend on the camera, so it is baked once, at high quality, into a texture.

use std::f32::consts::FRAC_PI_2;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{Quat, UVec2, Vec2, Vec3, Vec3Swizzles};

use super::{
    depth_maps::DepthMapCache,
    lighting::{LightCount, Lighting},
    resample::blur,
};
use crate::{
    gl::{Format, Gl, Pipeline, Texture, TextureDescriptor},
    math::BoundingBox,
    render::{
        GRID_EXTENT, GROUND_HEIGHT, Projection, RenderRequest, View,
        lights::PunctualLight,
        opengl::{
            DeviceProfile,
            bindings::{GRID_BLOCK, PASS_BLOCK, SOURCE_UNIT},
            context::RenderContext,
            gpu_scene::GpuScene,
            shaders::{Defines, Shader},
        },
    },
};

/// A rectangle of the ground plane: the `GroundRect` block of `shaders/background/ground_rect.glsl`.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct GroundRect {
    corners: [Vec2; 2],
    height: f32,
    strength: f32,
    scale: f32,
    padding: f32,
}

impl GroundRect {
    fn new(corners: [Vec2; 2], strength: f32, scale: f32) -> Self {
        Self { corners, height: GROUND_HEIGHT, strength, scale, padding: 0.0 }
    }

    /// Draws it to the bound framebuffer, with the fragment shader at `path`.
    pub fn draw(
        &self,
        context: &mut RenderContext,
        view: &View,
        path: &'static str,
        defines: &Defines,
        pipeline: Pipeline,
    ) -> Result<()> {
        context.bind_view(view);
        context.uniforms.bind(PASS_BLOCK, self);
        let shader = Shader::Graphics("background/ground_rect.vert", path);
        context.draw_strip(shader, defines, Pipeline { slope_bias: 1.0, ..pipeline }, 4)
    }
}

/// The grid is no part of the scene, so it is divided by the exposure that will multiply it.
pub fn draw_grid(context: &mut RenderContext, request: &RenderRequest, view: &View) -> Result<()> {
    let scale = request.camera.distance.max(request.camera.eye().y.abs());
    let corners = [-GRID_EXTENT, GRID_EXTENT].map(|side| request.camera.focus.xz() + side * scale);
    let rect = GroundRect::new(corners, request.exposure().recip(), scale);
    context.uniforms.bind(GRID_BLOCK, &request.select_grid_axis_colors().map(|color| color.extend(0.0)));
    rect.draw(context, view, "background/grid.frag", &Defines::NONE, Pipeline::TRANSPARENT)
}

#[derive(Clone)]
pub struct GroundShadow {
    texture: Texture,
    pub rect: GroundRect,
}

impl GroundShadow {
    /// `lighting_defines` say whether it reads what rays found instead of the bake. It is invisible from below.
    pub fn draw(
        &self,
        context: &mut RenderContext,
        view: &View,
        lighting_defines: &Defines,
        opacity: f32,
    ) -> Result<()> {
        self.texture.bind(SOURCE_UNIT);
        let pipeline = Pipeline { culls_back_faces: true, ..Pipeline::TRANSPARENT };
        GroundRect { strength: opacity, ..self.rect }.draw(
            context,
            view,
            "background/shadow_catcher.frag",
            lighting_defines,
            pipeline,
        )
    }
}

pub struct GroundShadowCache {
    /// The scene from below and from above.
    height_maps: DepthMapCache,
    texture: Texture,
    /// What `texture` was baked from, with the scene's revision.
    inputs: Option<(u64, Lighting, GroundRect)>,
}

impl GroundShadowCache {
    pub fn new(gl: &Gl, profile: &DeviceProfile) -> Result<Self> {
        let texture = Texture::new(gl, TextureDescriptor::new(Format::R32F, UVec2::splat(profile.ground_shadow_size)))?;
        Ok(Self { height_maps: DepthMapCache::for_shadows(0.0), texture, inputs: None })
    }

    pub fn render(
        &mut self,
        context: &mut RenderContext,
        scene: &GpuScene,
        lighting: &Lighting,
    ) -> Result<GroundShadow> {
        let rect = fit_shadow_rect(scene.bounds, &lighting.lights);
        let inputs = Some((scene.revision, lighting.clone(), rect));
        if self.inputs.take() != inputs {
            self.bake(context, scene, lighting, &rect)?;
        }
        self.inputs = inputs;
        Ok(GroundShadow { texture: self.texture.clone(), rect })
    }

    fn bake(
        &mut self,
        context: &mut RenderContext,
        scene: &GpuScene,
        lighting: &Lighting,
        rect: &GroundRect,
    ) -> Result<()> {
        let size = self.texture.size();
        if lighting.has_occlusion {
            let height_maps = self.height_maps.render(context, scene, &compute_height_map_views(rect, size))?;
            height_maps.bind_with_sampler(SOURCE_UNIT, &context.depth_sampler);
        }
        context.gl.bind_framebuffer(&[&self.texture], None)?;
        context.uniforms.bind(PASS_BLOCK, rect);
        lighting.bind(context);
        let defines = (lighting.build_defines(LightCount::for_built_in_shaders(context), [8, 8], false))
            .with("HAS_OCCLUSION", lighting.has_occlusion)
            .with("GROUND_SIZE", size.x)
            .with("GROUND_SLICE_COUNT", context.profile.ground_shadow_slice_count);
        context.draw_fullscreen("background/shadow_bake.frag", &defines, Pipeline::OVERWRITE)?;
        blur(context, &self.texture, &self.texture)
    }
}

/// Contains the contact shadow and, up to a limit, the shadow from each light.
fn fit_shadow_rect(bounds: BoundingBox, lights: &[PunctualLight]) -> GroundRect {
    let (height, longest_side) = ((bounds.max.y as f32).max(0.0), bounds.size().max_element() as f32);
    let scale = height + 0.2 * longest_side + 1e-3;
    let (mut min, mut max) = (bounds.min.as_vec3().xz() - 0.8 * scale, bounds.max.as_vec3().xz() + 0.8 * scale);
    for (light, corner) in lights.iter().flat_map(|light| bounds.corners().map(|corner| (light, corner.as_vec3()))) {
        let ray = if light.is_directional { -light.position } else { corner - light.position };
        if ray.y < 0.0 {
            let shadow = corner.xz() + (ray.xz() * corner.y / -ray.y).clamp_length_max(2.5 * longest_side);
            (min, max) = (min.min(shadow - 0.3 * scale), max.max(shadow + 0.3 * scale));
        }
    }
    GroundRect::new([min, max], 1.0, scale)
}

/// Straight up from the ground, and straight down onto it.
fn compute_height_map_views(rect: &GroundRect, size: UVec2) -> [View; 2] {
    let [min, max] = rect.corners;
    let (center, half_size) = (min.midpoint(max), (max - min) / 2.0);
    let projection = Projection::Orthographic { distance: 1.0, near: 0.0, far: rect.scale };
    [(GROUND_HEIGHT, FRAC_PI_2), (GROUND_HEIGHT + rect.scale, -FRAC_PI_2)].map(|(height, pitch)| {
        View::new(Vec3::new(center.x, height, center.y), Quat::from_rotation_x(pitch), half_size, projection, size)
    })
}
