//! Image-based lighting: the baked environment on the GPU, and the skybox that shows it.

use std::{cell::OnceCell, sync::Arc};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3, Vec4};

use crate::{
    gl::{Format, Gl, Pipeline, Texture, TextureDescriptor, TextureKind},
    ibl::{BakedEnvironment, BrdfLut, PackedCubemap},
    render::{
        MAX_SKYBOX_ROUGHNESS, RenderRequest, View, lights,
        opengl::{bindings::*, context::RenderContext, shaders::Defines},
    },
};

pub struct IblTextures {
    pub environment: Arc<BakedEnvironment>,
    diffuse: Texture,
    specular: Texture,
    importance_samples: Texture,
    brdf: Texture,
    /// Uploaded when it is first shown.
    skybox: OnceCell<Texture>,
}

/// The `Environment` block of `shaders/lighting/environment.glsl`.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct EnvironmentBlock {
    ambient: Vec3,
    intensity: f32,
    rotation: Vec2,
    padding: Vec2,
    ambient_cube: [[Vec4; 3]; 2],
}

impl EnvironmentBlock {
    pub fn new(request: &RenderRequest) -> Self {
        let (settings, ambient) = (&request.settings.environment, lights::compute_ambient_radiance(request.settings));
        let sample_diffuse = |normal| {
            let baked =
                request.environment.diffuse.sample_level(0, request.world_from_environment().inverse() * normal);
            (baked * settings.intensity + ambient).extend(0.0)
        };
        Self {
            ambient,
            intensity: settings.intensity,
            rotation: Vec2::from_angle(settings.rotation.to_radians()),
            padding: Vec2::ZERO,
            ambient_cube: [1.0, -1.0].map(|sign| Vec3::AXES.map(|axis| sample_diffuse(axis * sign))),
        }
    }
}

impl IblTextures {
    pub fn new(gl: &Gl, environment: &Arc<BakedEnvironment>) -> Result<Self> {
        let brdf = Texture::new(gl, TextureDescriptor::new(Format::RGB10, UVec2::splat(BrdfLut::SIZE)))?;
        brdf.upload(0, 0, &environment.brdf.0);
        let directions: Vec<_> =
            environment.importance_directions.iter().map(|direction| direction.extend(0.0)).collect();
        let importance_samples =
            Texture::new(gl, TextureDescriptor::new(Format::RGBA32F, UVec2::new(directions.len() as u32, 1)))?;
        importance_samples.upload(0, 0, &directions);
        Ok(Self {
            environment: environment.clone(),
            diffuse: upload_cubemap(gl, &environment.diffuse)?,
            specular: upload_cubemap(gl, &environment.specular)?,
            skybox: OnceCell::new(),
            importance_samples,
            brdf,
        })
    }

    pub fn bind(&self, context: &mut RenderContext, block: &EnvironmentBlock) {
        self.diffuse.bind(DIFFUSE_UNIT);
        self.specular.bind(SPECULAR_UNIT);
        self.importance_samples.bind(IMPORTANCE_SAMPLES_UNIT);
        self.brdf.bind(BRDF_UNIT);
        context.uniforms.bind(ENVIRONMENT_BLOCK, block);
    }

    /// Fills the samples of the bound framebuffer that have no depth.
    pub fn draw_skybox(
        &self,
        context: &mut RenderContext,
        request: &RenderRequest,
        view: &View,
        block: &EnvironmentBlock,
    ) -> Result<()> {
        let roughness = request.settings.environment.blur * MAX_SKYBOX_ROUGHNESS;
        if roughness == 0.0 {
            let skybox =
                self.skybox.get().cloned().map_or_else(|| upload_cubemap(&context.gl, &self.environment.sky), Ok)?;
            self.skybox.get_or_init(|| skybox).bind(SOURCE_UNIT);
        }
        let (toward_sun, illuminance) =
            lights::find_sun_light(request).map(|sun| (sun.position, sun.intensity)).unwrap_or_default();
        self.bind(context, block);
        context.bind_view(view);
        context.uniforms.bind(PASS_BLOCK, &[toward_sun.extend(roughness), illuminance.extend(0.0)]);
        context.draw_fullscreen(
            "background/skybox.frag",
            &Defines::NONE.with("IS_BLURRED", roughness > 0.0),
            Pipeline::EQUAL_DEPTH,
        )
    }
}

fn upload_cubemap(gl: &Gl, cubemap: &PackedCubemap) -> Result<Texture> {
    let (size, level_count) = (UVec2::splat(cubemap.size), cubemap.levels.len() as u32);
    let texture =
        Texture::new(gl, TextureDescriptor { kind: TextureKind::Cube, format: Format::RGB9E5, size, level_count })?;
    (0..).zip(&cubemap.levels).for_each(|(level, texels)| texture.upload(level, 0, texels));
    Ok(texture)
}
