//! Converts textures: embedded or external images, samplers and UV transforms.

use glam::{Affine2, Vec2};
use rustc_hash::FxHashMap;

use super::conversions::{to_daffine3, to_dquat, to_dvec3};
use crate::{
    import::{ImportContext, conventions::flip_uv_transform},
    scene::{ColorChannel, ImageId, TextureContent, TextureMap, TextureSampler, TextureSlot, WrapMode},
};

/// Returns the bottom file texture of a layered texture, or the first one in a shader graph.
pub fn find_file_texture(texture: &ufbx::Texture) -> Option<&ufbx::Texture> {
    texture.file_textures.into_iter().find(|file| !get_file_name(file).is_empty() || !file.content.is_empty())
}

fn get_file_name(texture: &ufbx::Texture) -> &str {
    if texture.relative_filename.is_empty() { &texture.absolute_filename } else { &texture.relative_filename }
}

pub struct FbxTextureCache<'a> {
    is_from_blender: bool,
    /// By file name. An image that several textures share is embedded in only one of them.
    embedded_files: FxHashMap<&'a str, &'a [u8]>,
    /// By the address of the embedded bytes.
    embedded_image_ids: FxHashMap<*const u8, ImageId>,
}

impl<'a> FbxTextureCache<'a> {
    pub fn new(file: &'a ufbx::Scene) -> Self {
        let videos = file.videos.into_iter().filter(|video| !video.content.is_empty());
        let get_file_names = |video: &'a ufbx::Video| [&*video.relative_filename, &*video.absolute_filename];
        Self {
            is_from_blender: file.metadata.exporter == ufbx::Exporter::BlenderBinary,
            embedded_files: videos
                .flat_map(|video| get_file_names(video).map(|name| (name, &*video.content)))
                .collect(),
            embedded_image_ids: FxHashMap::default(),
        }
    }

    pub fn convert_texture_map(
        &mut self,
        texture: &ufbx::Texture,
        slot: TextureSlot,
        context: &mut ImportContext,
    ) -> TextureMap {
        let image = self.get_or_load_image(texture, context);
        if slot.content() == TextureContent::Direction {
            context.mark_possible_height_map(image);
        }
        let convert_wrap_mode = |mode| if mode == ufbx::WrapMode::Clamp { WrapMode::Clamp } else { WrapMode::Repeat };
        TextureMap {
            uv_transform: flip_uv_transform(self.compute_uv_transform(texture)),
            sampler: TextureSampler {
                wrap: [texture.wrap_u, texture.wrap_v].map(convert_wrap_mode),
                ..TextureSampler::default()
            },
            ..TextureMap::new(image, ColorChannel::Red)
        }
    }

    fn get_or_load_image(&mut self, texture: &ufbx::Texture, context: &mut ImportContext) -> ImageId {
        let name = get_file_name(texture);
        let own_content = Some(&*texture.content).filter(|content| !content.is_empty());
        match own_content.or(self.embedded_files.get(name).copied()) {
            Some(bytes) => *self
                .embedded_image_ids
                .entry(bytes.as_ptr())
                .or_insert_with(|| context.add_embedded_image(name, bytes.into())),
            None => {
                // ufbx replaces invalid UTF-8 in `name`, which loses a name in a legacy code page.
                let raw_name = if texture.relative_filename.is_empty() {
                    &texture.raw_absolute_filename
                } else {
                    &texture.raw_relative_filename
                };
                context.request_image(&crate::import::text::decode_name(raw_name))
            }
        }
    }

    /// Returns the transform from mesh UVs to texture coordinates. Blender's exporter inverts the scale and the
    /// rotation.
    fn compute_uv_transform(&self, texture: &ufbx::Texture) -> Affine2 {
        let ufbx::Transform { translation, rotation, scale } = texture.uv_transform;
        let matrix = if self.is_from_blender {
            let (scale, rotation) = (to_dvec3(scale).recip(), to_dquat(rotation).inverse());
            glam::DAffine3::from_scale_rotation_translation(scale, rotation, to_dvec3(translation))
        } else {
            to_daffine3(&texture.texture_to_uv)
        };
        let [u, v, offset]: [Vec2; 3] =
            [matrix.x_axis, matrix.y_axis, matrix.translation].map(|column| column.truncate().as_vec2());
        Some(Affine2::from_cols(u, v, offset)).filter(Affine2::is_finite).unwrap_or_default()
    }
}
