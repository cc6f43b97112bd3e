//! Texture thumbnails. Each is created when it is first shown, and evicted after its image is dropped.

use std::{
    cell::RefCell,
    sync::{Arc, Weak},
};

use glam::{UVec2, UVec4};
use imgui::{TextureId, Ui};

use super::{paint::Rect, theme::px};
use crate::{
    gl::{Format, Gl, Texture, TextureDescriptor},
    scene::{ColorChannel, Image},
};

/// In texels. Each averages a fixed number of taps, so the cost is independent of the image size.
const THUMBNAIL_SIZE: u32 = 96;
const TAPS_PER_AXIS: u32 = 3;
const MAX_THUMBNAIL_COUNT: usize = 64;

#[derive(Default)]
pub struct ThumbnailCache {
    gl: Option<Gl>,
    /// Oldest first.
    entries: RefCell<Vec<Thumbnail>>,
}

struct Thumbnail {
    image: Weak<Image>,
    channel: Option<ColorChannel>,
    texture: Texture,
}

impl ThumbnailCache {
    pub fn new(gl: &Gl) -> Self {
        Self { gl: Some(gl.clone()), entries: RefCell::default() }
    }

    /// Fits the thumbnail into `area`. A single `channel` is shown in grayscale.
    pub fn draw_thumbnail(&self, ui: &Ui, area: Rect, image: &Arc<Image>, channel: Option<ColorChannel>) {
        let Some(texture_name) = ui
            .is_rect_visible(area.min.to_array(), area.max.to_array())
            .then(|| self.get_or_create_texture(image, channel))
            .flatten()
        else {
            return;
        };
        let size = UVec2::new(image.width, image.height).as_vec2();
        let rect = area
            .align_size((size * (area.size() / size).min_element()).round().max(glam::Vec2::splat(px(4.0))), [0.5; 2]);
        let texture = TextureId::new(texture_name as usize);
        ui.get_window_draw_list().add_image_rounded(texture, rect.min.to_array(), rect.max.to_array(), px(5.0)).build();
    }

    fn get_or_create_texture(&self, image: &Arc<Image>, channel: Option<ColorChannel>) -> Option<u32> {
        let mut entries = self.entries.borrow_mut();
        if let Some(cached) = entries
            .iter()
            .find(|thumbnail| thumbnail.image.as_ptr() == Arc::as_ptr(image) && thumbnail.channel == channel)
        {
            return Some(cached.texture.name());
        }
        // Create the texture before evicting any, so that it cannot reuse an OpenGL name and leave the draw data hash
        // unchanged.
        let texture =
            Texture::new(self.gl.as_ref()?, TextureDescriptor::new(Format::RGBA8, UVec2::splat(THUMBNAIL_SIZE)))
                .ok()?;
        texture.upload(0, 0, &downsample_image(image, channel));
        let (name, excess_count) = (texture.name(), entries.len().saturating_sub(MAX_THUMBNAIL_COUNT));
        entries.drain(..excess_count);
        entries.retain(|thumbnail| thumbnail.image.strong_count() > 0);
        entries.push(Thumbnail { image: Arc::downgrade(image), channel, texture });
        Some(name)
    }
}

fn downsample_image(image: &Image, channel: Option<ColorChannel>) -> Vec<[u8; 4]> {
    let tap = |x: u32, y: u32| {
        let get_coordinate = |tap: u32, length: u32| (2 * tap + 1) * length / (2 * THUMBNAIL_SIZE * TAPS_PER_AXIS);
        UVec4::from_array(image.pixel(get_coordinate(x, image.width), get_coordinate(y, image.height)).map(u32::from))
    };
    let compute_texel = |index: u32| {
        let taps = (0..TAPS_PER_AXIS * TAPS_PER_AXIS).map(|tap_index| {
            tap(
                index % THUMBNAIL_SIZE * TAPS_PER_AXIS + tap_index % TAPS_PER_AXIS,
                index / THUMBNAIL_SIZE * TAPS_PER_AXIS + tap_index / TAPS_PER_AXIS,
            )
        });
        let mean = (taps.sum::<UVec4>() / (TAPS_PER_AXIS * TAPS_PER_AXIS)).to_array().map(|component| component as u8);
        let [red, green, blue] =
            channel.map_or([0, 1, 2], |channel| [channel as usize; 3]).map(|component| mean[component]);
        [red, green, blue, u8::MAX]
    };
    (0..THUMBNAIL_SIZE * THUMBNAIL_SIZE).map(compute_texel).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::PixelData;

    #[test]
    fn downsamples_rgb_or_selected_channel() {
        let pixels = PixelData::Rgba(vec![9, 8, 7, 0, 1, 2, 3, 4]);
        let image = Image::new("", 2, 1, pixels);
        let ends = |channel| {
            [0, THUMBNAIL_SIZE * THUMBNAIL_SIZE - 1].map(|index| downsample_image(&image, channel)[index as usize])
        };
        assert_eq!(ends(None), [[9, 8, 7, 255], [1, 2, 3, 255]]);
        assert_eq!(ends(Some(ColorChannel::Alpha)), [[0, 0, 0, 255], [4, 4, 4, 255]]);
    }
}
