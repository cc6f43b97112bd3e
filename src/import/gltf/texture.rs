//! Converts a material's texture reference, with its sampler and image, to a texture map.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use glam::{Affine2, Vec2};
use serde::Deserialize;
use serde_json::Value;

use super::{
    buffers::{BufferStorage, ResourceUri},
    resolve_index,
    schema::{GltfTextureInfo, GltfTextureSampler, GltfTextureTransform, JsonInteger},
};
use crate::{
    import::{ImportContext, ImportError, WarningKind},
    scene::{ColorChannel, ImageId, MinFilter, TextureMap, TextureSampler, WrapMode},
};

/// Each of these extensions references an image in another format, which takes precedence over `source`.
const IMAGE_EXTENSIONS: [&str; 4] = ["EXT_texture_webp", "EXT_texture_avif", "KHR_texture_basisu", "MSFT_texture_dds"];

pub struct GltfTextureCache<'a> {
    storage: &'a BufferStorage<'a>,
    /// Indexed by glTF image. `None` until a material references it.
    image_ids: Vec<Option<ImageId>>,
    /// The glTF images that can replace each image, in order of preference.
    fallbacks: BTreeMap<ImageId, Vec<JsonInteger>>,
}

impl<'a> GltfTextureCache<'a> {
    pub fn new(storage: &'a BufferStorage) -> Self {
        Self { storage, image_ids: vec![None; storage.root.images.len()], fallbacks: BTreeMap::new() }
    }

    pub fn convert_texture_map(
        &mut self,
        info: &Value,
        channel: ColorChannel,
        context: &mut ImportContext,
    ) -> Result<TextureMap> {
        let root = self.storage.root;
        let info = GltfTextureInfo::deserialize(info)?;
        let texture =
            resolve_index(&root.textures, info.index.context("the texture reference has no index")?, "texture")?;
        let get_extension_source = |name| JsonInteger::deserialize(&texture.extensions.get(name)?["source"]).ok();
        let mut sources = IMAGE_EXTENSIONS.into_iter().filter_map(get_extension_source).chain(texture.source);
        let create_unsupported_error =
            || ImportError::new(WarningKind::UnsupportedFeature, "the texture has no image in a supported format");
        let mut image = self.get_or_load_image(sources.next().with_context(create_unsupported_error)?, context);
        while image.is_err()
            && let Some(source) = sources.next()
        {
            image = self.get_or_load_image(source, context);
        }
        let image = image?;
        if let fallbacks @ [_, ..] = &sources.collect::<Vec<_>>()[..] {
            self.fallbacks.entry(image).or_insert_with(|| fallbacks.to_vec());
        }

        let GltfTextureTransform { offset, rotation, scale, tex_coord } = info.extensions.transform;
        Ok(TextureMap {
            uv_set: tex_coord.unwrap_or(info.tex_coord).0,
            // glTF's rotation is counterclockwise in image space, where v points down.
            uv_transform: Affine2::from_scale_angle_translation(
                scale.map_or(Vec2::ONE, Vec2::from),
                -rotation,
                offset.into(),
            ),
            sampler: texture
                .sampler
                .and_then(|index| root.samplers.get(index.0))
                .map(convert_sampler)
                .unwrap_or_default(),
            ..TextureMap::new(image, channel)
        })
    }

    /// Replaces each missing or unreadable image with the first readable fallback of its texture.
    /// Blocks until those images are decoded, so call it after reading the geometry.
    pub fn apply_fallbacks(&mut self, context: &mut ImportContext) {
        let mut replacements = BTreeMap::new();
        for (preferred, sources) in std::mem::take(&mut self.fallbacks) {
            let mut current = preferred;
            for source in sources {
                if !context.images.is_readable(current)
                    && let Ok(next) = self.get_or_load_image(source, context)
                    && next != current
                {
                    context.images.mark_replaced(current);
                    current = next;
                }
            }
            replacements.insert(preferred, current);
        }
        for map in context.materials.iter_mut().flat_map(|material| material.maps.values_mut()) {
            map.image = replacements.get(&map.image).copied().unwrap_or(map.image);
        }
    }

    fn get_or_load_image(&mut self, index: JsonInteger, context: &mut ImportContext) -> Result<ImageId> {
        let image = resolve_index(&self.storage.root.images, index, "image")?;
        if let Some(id) = self.image_ids[index.0] {
            return Ok(id);
        }
        let name = if image.name.is_empty() { format!("image {}", index.0) } else { image.name.clone() };
        let id = if let Some(view) = image.buffer_view {
            let bytes = self.storage.get_view(view)?;
            self.storage.reserve_memory(bytes.len(), 1)?;
            context.add_embedded_image(&name, bytes.to_vec())
        } else {
            match ResourceUri::parse(image.uri.as_deref().context("the image has neither a uri nor a bufferView")?)? {
                ResourceUri::Data(bytes) => context.add_embedded_image(&name, bytes),
                ResourceUri::File(path) => context.request_image(&path),
            }
        };
        Ok(*self.image_ids[index.0].insert(id))
    }
}

/// The codes are OpenGL enums.
fn convert_sampler(sampler: &GltfTextureSampler) -> TextureSampler {
    let convert_wrap_mode = |JsonInteger(code)| match code {
        33071 => WrapMode::Clamp,
        33648 => WrapMode::Mirror,
        _ => WrapMode::Repeat,
    };
    let min_filter = MinFilter::ALL.into_iter().find(|filter| filter.gl_code() as usize == sampler.min_filter.0);
    TextureSampler {
        wrap: [sampler.wrap_s, sampler.wrap_t].map(convert_wrap_mode),
        nearest: sampler.mag_filter.0 == 9728,
        min_filter: min_filter.unwrap_or_default(),
    }
}
