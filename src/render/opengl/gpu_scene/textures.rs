//! Material textures. Images of one size and format share an array texture, so that their materials share a multi-draw.

use std::{cell::RefCell, collections::hash_map::Entry, rc::Rc, sync::Arc};

use anyhow::Result;
use bytemuck::Pod;
use glam::{UVec2, UVec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    incremental_upload::yield_now,
    packing::{Packing, pack_normal},
    upload_cache::{UploadCache, Uploaded},
};
use crate::{
    gl::{AddressMode, Attachments, Filter, Gl, Sampler, SamplerState, Texture, TextureDescriptor},
    render::opengl::{DeviceProfile, bindings::LIGHTING_SAMPLER_COUNT},
    scene::{self, CompressedImage, Image, MinFilter, WrapMode},
};

/// An array lives until none of its layers is in use, so this also bounds what a replaced image can keep allocated.
const MAX_ARRAY_TEXELS: u32 = 1 << 26;
/// The number of texels that are packed and uploaded between two yields.
const CHUNK_TEXELS: u32 = 1 << 19;

pub type TextureRequest = (Arc<Image>, Packing);
pub type SharedTextureLayer = Rc<Uploaded<Image, TextureLayer>>;

pub struct TextureLayer {
    pub array: Texture,
    pub layer: u32,
}

pub struct TextureCache {
    gl: Gl,
    profile: DeviceProfile,
    layers: UploadCache<Image, Packing, TextureLayer>,
    samplers: RefCell<FxHashMap<scene::TextureSampler, Sampler>>,
}

impl TextureCache {
    pub fn new(gl: &Gl, profile: DeviceProfile) -> Self {
        Self { gl: gl.clone(), profile, layers: UploadCache::default(), samplers: RefCell::default() }
    }

    /// `None` unless the result of an [`Self::upload`] that included it is alive.
    pub fn get(&self, image: &Arc<Image>, packing: Packing) -> Option<SharedTextureLayer> {
        self.layers.get(image, packing)
    }

    /// Uploads the textures that are not resident. All stay resident while the result lives.
    pub async fn upload(&self, mut requests: Vec<TextureRequest>) -> Result<Vec<SharedTextureLayer>> {
        let mut seen = FxHashSet::default();
        requests.retain(|(image, packing)| seen.insert((Arc::as_ptr(image), *packing)));
        let (mut resident, mut missing) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for request @ (image, packing) in &requests {
            match self.get(image, *packing) {
                Some(layer) => resident.push(layer),
                None => missing.entry(self.describe_layer(image, *packing)).or_default().push(request),
            }
        }
        for ((descriptor, swizzle), requests) in missing {
            for requests in requests.chunks(self.max_layer_count(descriptor.size)) {
                let array = Texture::new(&self.gl, descriptor.with_layers(requests.len() as u32))?;
                array.set_swizzle(&swizzle);
                for (layer, (image, packing)) in (0..).zip(requests) {
                    match image.compressed.as_ref().filter(|_| descriptor.format.is_compressed()) {
                        Some(blocks) => upload_blocks(&array, layer, blocks).await,
                        None => upload_image(&array, layer, image, *packing).await,
                    }
                }
                if !descriptor.format.is_compressed() {
                    self.generate_mipmaps(&array).await?;
                }
                for (layer, (image, packing)) in (0..).zip(requests) {
                    resident.push(self.layers.insert(image, *packing, TextureLayer { array: array.clone(), layer }));
                }
            }
        }
        Ok(resident)
    }

    pub fn sampler(&self, sampler: scene::TextureSampler) -> Result<Sampler> {
        let is_point_sampled = sampler.nearest || sampler.min_filter == MinFilter::Nearest;
        let state = SamplerState {
            mag_filter: if sampler.nearest { Filter::Nearest } else { Filter::Linear },
            min_filter: match sampler.min_filter {
                MinFilter::Nearest => Filter::Nearest,
                MinFilter::Linear => Filter::Linear,
                MinFilter::NearestMipmapNearest => Filter::NearestMipmapNearest,
                MinFilter::LinearMipmapNearest => Filter::LinearMipmapNearest,
                MinFilter::NearestMipmapLinear => Filter::NearestMipmapLinear,
                MinFilter::LinearMipmapLinear => self.profile.mipmap_filter,
            },
            address_modes: sampler.wrap.map(|wrap| match wrap {
                WrapMode::Repeat => AddressMode::Repeat,
                WrapMode::Mirror => AddressMode::Mirror,
                WrapMode::Clamp => AddressMode::Clamp,
            }),
            // Some drivers filter linearly whenever anisotropic filtering is on.
            max_anisotropy: if is_point_sampled { 1 } else { self.profile.max_anisotropy },
            compares_depth: false,
        };
        Ok(match self.samplers.borrow_mut().entry(sampler) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(Sampler::new(&self.gl, state)?).clone(),
        })
    }

    /// The texture units that lighting leaves for one material.
    pub fn max_binding_count(&self) -> usize {
        let unit_count = self.profile.max_texture_units.min(self.gl.capabilities().max_texture_units);
        unit_count.saturating_sub(LIGHTING_SAMPLER_COUNT) as usize
    }

    /// Returns the layout of one layer, and its swizzle.
    fn describe_layer(&self, image: &Image, packing: Packing) -> (TextureDescriptor, Vec<usize>) {
        let uncompressed =
            TextureDescriptor::new(packing.format(), UVec2::new(image.width, image.height)).with_mipmaps();
        let compressed =
            image.compressed.as_ref().filter(|_| self.profile.keeps_compressed_textures).and_then(|blocks| {
                let (format, swizzle) =
                    packing.find_compressed_format(blocks.format, self.gl.capabilities().has_s3tc)?;
                // Compressed levels cannot be generated, and a chain that stops above one block would alias.
                let level_count = blocks.levels.len() as u32;
                (level_count + 2 >= uncompressed.level_count)
                    .then_some((TextureDescriptor { format, level_count, ..uncompressed }, swizzle))
            });
        compressed.unwrap_or((uncompressed, Vec::new()))
    }

    fn max_layer_count(&self, size: UVec2) -> usize {
        let limit = self.profile.max_array_layers.min(self.gl.capabilities().max_array_layers);
        (MAX_ARRAY_TEXELS / size.element_product()).clamp(1, limit) as usize
    }

    async fn generate_mipmaps(&self, array: &Texture) -> Result<()> {
        let bind_level =
            |level| self.gl.bind_attachments(Attachments { colors: &[array], level, ..Attachments::default() });
        let mut level = 0;
        // A texture this large is the only layer of its array.
        while array.level_size(level).element_product() > self.profile.max_mipmap_source_texels {
            level += 1;
            let (size, source) = (array.level_size(level), bind_level(level - 1)?);
            let row_count = CHUNK_TEXELS.div_ceil(size.x);
            for first_row in (0..size.y).step_by(row_count as usize) {
                let rect = [UVec2::new(0, first_row), size.with_y(first_row + row_count)];
                bind_level(level)?.scissor(rect).blit_from(&source);
                self.gl.finish();
                yield_now().await;
            }
        }
        array.generate_mipmaps(level);
        yield_now().await;
        Ok(())
    }
}

async fn upload_blocks(texture: &Texture, layer: u32, blocks: &CompressedImage) {
    for (level, bytes) in (0..).zip(&blocks.levels) {
        texture.upload(level, layer, bytes);
    }
    yield_now().await;
}

pub async fn upload_image(texture: &Texture, layer: u32, image: &Image, packing: Packing) {
    match packing {
        Packing::Srgb | Packing::Linear => upload_packed(texture, layer, image, |pixel| pixel).await,
        Packing::OneChannel(channel) => upload_packed(texture, layer, image, |pixel| pixel[channel as usize]).await,
        Packing::TwoChannels(first, second) => {
            upload_packed(texture, layer, image, |pixel| [pixel[first as usize], pixel[second as usize]]).await
        }
        Packing::Normal => upload_packed(texture, layer, image, pack_normal).await,
    }
}

/// Packs a few rows at a time, so that there is never a second copy of the whole image.
async fn upload_packed<Texel: Pod + Send>(
    texture: &Texture,
    layer: u32,
    image: &Image,
    pack: impl Fn([u8; 4]) -> Texel + Sync,
) {
    let (mut texels, rows_per_chunk) = (Vec::new(), CHUNK_TEXELS.div_ceil(image.width));
    for first_row in (0..image.height).step_by(rows_per_chunk as usize) {
        let size = UVec2::new(image.width, rows_per_chunk.min(image.height - first_row));
        let first_index = (first_row * image.width) as usize;
        let indices = (first_index..first_index + size.element_product() as usize).into_par_iter();
        indices.with_min_len(1 << 16).map(|index| pack(image.pixels.read_pixel(index))).collect_into_vec(&mut texels);
        texture.upload_rect(0, UVec3::new(0, first_row, layer), size, &texels);
        yield_now().await;
    }
}
