//! Selects the shader that colours the camera's surfaces: a shading model, or a debug channel.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, anyhow};
use bytemuck::{Pod, Zeroable};
use glam::UVec2;

use super::lighting::{LightCount, Lighting};
use crate::{
    gl::{Format, Gl, Texture, TextureDescriptor},
    import::load_image,
    render::{
        RenderRequest,
        opengl::{
            bindings::{MATCAP_UNIT, SHADING_BLOCK},
            context::RenderContext,
            gpu_scene::{Packing, block_on, upload_image},
            shaders::{Defines, Shader},
        },
    },
    scene::Image,
    settings::{ShadingModel, ShadingSettings, ViewChannel},
};

/// A shader that extends `mesh/mesh.frag` and writes a colour, with the inputs that do not depend on the pass.
pub struct SurfaceShader<'a> {
    pub shader: Shader,
    defines: Defines,
    pub lighting: &'a Lighting,
    light_count: LightCount,
    block: ShadingBlock,
    matcap: Option<Texture>,
}

/// The `Shading` block of `shaders/lighting/classic.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ShadingBlock {
    ambient: f32,
    diffuse: f32,
    specular: f32,
    shininess: f32,
    bands: f32,
}

/// The user's matcap, or the error that reading it gave.
#[derive(Default)]
pub struct MatcapCache(Option<(PathBuf, Result<Texture>)>);

impl MatcapCache {
    pub fn insert(&mut self, gl: &Gl, path: &Path, image: Result<Arc<Image>>) {
        let upload = |image: Arc<Image>| {
            let descriptor = TextureDescriptor::new(Format::SRGBA8, UVec2::new(image.width, image.height));
            let texture = Texture::new(gl, descriptor.with_mipmaps())?;
            block_on(upload_image(&texture, 0, &image, Packing::Srgb));
            texture.generate_mipmaps(0);
            Ok(texture)
        };
        self.0 = Some((path.to_owned(), image.and_then(upload)));
    }

    fn get_or_load(&mut self, gl: &Gl, path: &Path) -> Result<Texture> {
        match &self.0 {
            Some((cached_path, texture)) if cached_path == path => {
                texture.as_ref().cloned().map_err(|error| anyhow!("{error:#}"))
            }
            _ => {
                self.insert(gl, path, load_image(path));
                self.get_or_load(gl, path)
            }
        }
    }
}

impl<'a> SurfaceShader<'a> {
    pub fn select(
        context: &mut RenderContext,
        matcaps: &mut MatcapCache,
        request: &RenderRequest,
        lighting: &'a Lighting,
    ) -> Result<Self> {
        let settings @ &ShadingSettings { model, ambient, diffuse, specular, shininess, bands, .. } =
            &request.settings.shading;
        let block = ShadingBlock { ambient, diffuse, specular, shininess, bands: bands as f32 };
        let (channel, light_count) = (request.channel(), LightCount::for_built_in_shaders(context));
        if channel != ViewChannel::Shaded {
            let defines = (Defines::NONE.with("CHANNEL", format_args!("get_{}_channel", channel.key())))
                .with("CHANNEL_UV", format_args!("vertex.uv{}", request.settings.view.uv_set - 1))
                .with("IS_CHANNEL_BLENDED", channel != ViewChannel::Opacity);
            return Ok(Self {
                shader: Shader::mesh("mesh/channel.frag"),
                defines,
                lighting,
                light_count,
                block,
                matcap: None,
            });
        }
        let matcap_path = settings.matcap_path().filter(|_| model == ShadingModel::Matcap);
        let matcap = matcap_path.map(|path| matcaps.get_or_load(&context.gl, path)).transpose()?;
        let (shader, light_count) = match settings.shader_directory().filter(|_| model == ShadingModel::Custom) {
            Some(directory) => {
                context.shaders.select_custom_shader(directory, &settings.shader)?;
                (Shader::Custom, LightCount::Constant)
            }
            None => (Shader::for_model(model), light_count),
        };
        let defines = Defines::NONE.with_switch("HAS_MATCAP", matcap.is_some());
        Ok(Self { shader, defines, lighting, light_count, block, matcap })
    }

    /// Returns its macros. With `is_traced`, the shader reads what rays found.
    pub fn bind(&self, context: &mut RenderContext, is_traced: bool) -> Defines {
        self.lighting.bind(context);
        context.uniforms.bind(SHADING_BLOCK, &self.block);
        self.matcap.as_ref().inspect(|matcap| matcap.bind(MATCAP_UNIT));
        let shadow_taps = [context.profile.shadow_search_taps, context.profile.shadow_filter_taps];
        self.lighting.build_defines(self.light_count, shadow_taps, is_traced).and(&self.defines)
    }
}
