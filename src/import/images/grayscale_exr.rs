//! Decodes single-channel OpenEXR files, such as roughness and metallic maps. The `image` crate reads only RGB ones.

use std::io::Cursor;

use anyhow::{Context, Result};
use exr::prelude::{MetaData, ReadChannels, ReadLayers};
use image::{DynamicImage, Rgba32FImage};

use super::budget::ImageMemoryBudget;

pub fn is_single_channel_exr(bytes: &[u8]) -> bool {
    MetaData::read_from_buffered(bytes, false)
        .is_ok_and(|metadata| metadata.headers.iter().all(|header| header.channels.list.len() == 1))
}

pub fn decode_single_channel_exr(bytes: &[u8], budget: &ImageMemoryBudget) -> Result<DynamicImage> {
    for header in MetaData::read_from_buffered(bytes, false)?.headers {
        budget.reserve_image(header.layer_size.width().try_into()?, header.layer_size.height().try_into()?)?;
    }
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let layer = reader.all_attributes().from_buffered(Cursor::new(bytes))?.layer_data;
    let samples = layer.channel_data.list.first().context("the EXR layer has no channels")?.sample_data.values_as_f32();
    let pixels = samples.flat_map(|sample| [sample, sample, sample, 1.0]).collect();
    let image = Rgba32FImage::from_raw(layer.size.width() as u32, layer.size.height() as u32, pixels);
    Ok(image.context("truncated EXR data")?.into())
}
