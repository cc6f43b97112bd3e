//! A grid of labelled thumbnails in one image.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use anyhow::{Result, ensure};
use damascene_fonts_inter::INTER_VARIABLE;
use glam::{UVec2, Vec2, Vec4};
use image::{DynamicImage, Pixel, Rgba, RgbaImage, imageops};

use crate::{math::color::encode_srgb, util::text_shaping};

/// The range of a thumbnail's longer side. It shrinks if the sheet would otherwise exceed [`MAX_SHEET_SIZE`].
const CELL_SIZE_RANGE: [u32; 2] = [64, 320];
const MAX_SHEET_SIZE: u32 = 8192;
const CELL_GAP: u32 = 12;
const LABEL_HEIGHT: u32 = 22;
const FONT_SIZE: f32 = 16.0;
const SHEET_BACKGROUND: Rgba<u8> = Rgba([255; 4]);
const CELL_BACKGROUND: Rgba<u8> = Rgba([240, 240, 243, 255]);
const TEXT_COLOR: [u8; 3] = [30, 30, 36];
const ERROR_TEXT_COLOR: [u8; 3] = [190, 40, 40];

pub struct ContactSheet {
    image: RgbaImage,
    cell_size: UVec2,
    column_count: u32,
    /// Each with whether its thumbnail has been set.
    labels: Vec<(String, bool)>,
}

impl ContactSheet {
    /// Has one cell for each of `names`, for images of `size`.
    pub fn new(names: impl Iterator<Item = String>, size: UVec2) -> Result<Self> {
        let labels: Vec<_> = names.map(|name| (text_shaping::shape_text(&name), false)).collect();
        let count = labels.len().max(1) as u32;
        let column_count = (count as f32).sqrt().ceil() as u32;
        let available_size = (MAX_SHEET_SIZE / column_count).saturating_sub(CELL_GAP + LABEL_HEIGHT);
        let max_count = (MAX_SHEET_SIZE / (CELL_SIZE_RANGE[0] + CELL_GAP + LABEL_HEIGHT)).pow(2);
        ensure!(available_size >= CELL_SIZE_RANGE[0], "{count} models exceed the contact sheet limit of {max_count}");
        let cell_size = (size * available_size.min(CELL_SIZE_RANGE[1]).min(size.max_element()) / size.max_element())
            .max(UVec2::ONE);
        let sheet_size =
            UVec2::new(column_count, count.div_ceil(column_count)) * compute_cell_stride(cell_size) + CELL_GAP;
        Ok(Self {
            image: RgbaImage::from_pixel(sheet_size.x, sheet_size.y, SHEET_BACKGROUND),
            cell_size,
            column_count,
            labels,
        })
    }

    /// The size that [`Self::set_thumbnail`] expects.
    pub fn cell_size(&self) -> UVec2 {
        self.cell_size
    }

    pub fn set_thumbnail(&mut self, index: usize, thumbnail: &RgbaImage) {
        let origin = self.compute_cell_origin(index).as_i64vec2();
        imageops::replace(&mut self.image, thumbnail, origin.x, origin.y);
        self.labels[index].1 = true;
    }

    /// Draws the labels. A cell without a thumbnail is marked as failed, in red.
    pub fn into_image(mut self) -> DynamicImage {
        let mut missing_characters: Vec<char> = self.labels.iter().flat_map(|(label, _)| label.chars()).collect();
        text_shaping::remove_covered_characters(INTER_VARIABLE, &mut missing_characters);
        let fallbacks = if missing_characters.is_empty() {
            Vec::new()
        } else {
            text_shaping::find_fallback_fonts(missing_characters)
        };
        let fonts = [INTER_VARIABLE].into_iter().chain(fallbacks.iter().map(Vec::as_slice));
        let fonts: Vec<_> = fonts.filter_map(|font| FontRef::try_from_slice(font).ok()).collect();
        for (index, (label, has_thumbnail)) in self.labels.clone().into_iter().enumerate() {
            let label_anchor =
                self.compute_cell_origin(index).as_vec2() + self.cell_size.as_vec2() * Vec2::new(0.5, 1.0);
            if !has_thumbnail {
                self.set_thumbnail(index, &RgbaImage::from_pixel(self.cell_size.x, self.cell_size.y, CELL_BACKGROUND));
                self.draw_label(
                    &fonts,
                    "failed",
                    label_anchor - Vec2::Y * (self.cell_size.y / 2 + 12) as f32,
                    ERROR_TEXT_COLOR,
                );
            }
            self.draw_label(&fonts, &label, label_anchor, if has_thumbnail { TEXT_COLOR } else { ERROR_TEXT_COLOR });
        }
        self.image.into()
    }

    fn compute_cell_origin(&self, index: usize) -> UVec2 {
        let grid_position = UVec2::new(index as u32 % self.column_count, index as u32 / self.column_count);
        grid_position * compute_cell_stride(self.cell_size)
            + CELL_GAP
            + UVec2::X * (compute_cell_stride(self.cell_size).x - CELL_GAP - self.cell_size.x) / 2
    }

    /// Draws one line below `top_center`. Long text is elided in the middle, because file names differ at their ends.
    fn draw_label(&mut self, fonts: &[FontRef], text: &str, top_center: Vec2, [red, green, blue]: [u8; 3]) {
        let find_font = |character| {
            fonts.iter().find(|font| font.glyph_id(character).0 != 0).unwrap_or(&fonts[0]).as_scaled(FONT_SIZE)
        };
        let get_advance = |&character: &char| find_font(character).h_advance(find_font(character).glyph_id(character));
        let mut characters: Vec<char> = text.chars().collect();
        while characters.len() > 2
            && characters.iter().map(get_advance).sum::<f32>()
                > (compute_cell_stride(self.cell_size).x - CELL_GAP) as f32
        {
            characters.remove(characters.len() / 2);
            let middle = characters.len() / 2;
            characters[middle] = '…';
            characters.dedup_by(|a, b| (*a, *b) == ('…', '…'));
        }
        let mut cursor =
            top_center + Vec2::new(-characters.iter().map(get_advance).sum::<f32>() / 2.0, FONT_SIZE + 1.0);
        for character in characters {
            let font = find_font(character);
            let glyph = font.glyph_id(character).with_scale_and_position(FONT_SIZE, point(cursor.x, cursor.y.round()));
            cursor.x += get_advance(&character);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let origin = outline.px_bounds().min;
            outline.draw(|x, y, coverage| {
                if let Some(pixel) = self.image.get_pixel_mut_checked(origin.x as u32 + x, origin.y as u32 + y) {
                    pixel.blend(&Rgba([red, green, blue, (255.0 * coverage) as u8]));
                    pixel[3] = u8::MAX;
                }
            });
        }
    }
}

/// Returns the offset between adjacent cells, which leaves room for a label even under a narrow thumbnail.
fn compute_cell_stride(cell_size: UVec2) -> UVec2 {
    UVec2::new(cell_size.x.max(CELL_SIZE_RANGE[0]), cell_size.y + LABEL_HEIGHT) + CELL_GAP
}

/// Composites `image` over the cell background before resizing, so that transparent pixels do not bleed their colour.
pub fn create_thumbnail(image: &DynamicImage, size: UVec2) -> RgbaImage {
    let mut encoded_image = image.to_rgba8();
    if let DynamicImage::ImageRgba32F(linear) = image {
        for (pixel, linear) in encoded_image.pixels_mut().zip(linear.pixels().map(|linear| Vec4::from(linear.0))) {
            let encoded = (linear.truncate() / linear.w.max(1e-6)).map(encode_srgb).extend(linear.w);
            pixel.0 = (255.0 * encoded).round().to_array().map(|channel| channel as u8);
        }
    }
    let mut composited = RgbaImage::from_pixel(encoded_image.width(), encoded_image.height(), CELL_BACKGROUND);
    imageops::overlay(&mut composited, &encoded_image, 0, 0);
    composited.pixels_mut().for_each(|pixel| pixel[3] = u8::MAX);
    imageops::resize(&composited, size.x, size.y, imageops::FilterType::Triangle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn truncates_long_label_to_cell_width() {
        let names = ["a very long name indeed, which goes on and on ".repeat(4), String::new()];
        let mut sheet = ContactSheet::new(names.into_iter(), UVec2::new(100, 50)).unwrap();
        (0..2).for_each(|index| sheet.set_thumbnail(index, &RgbaImage::from_pixel(100, 50, SHEET_BACKGROUND)));
        let sheet = sheet.into_image().into_rgba8();
        let text_pixels: Vec<_> = sheet.enumerate_pixels().filter(|(.., pixel)| pixel[0] < 128).collect();
        assert!(
            text_pixels.len() > 50
                && text_pixels.iter().all(|&(x, y, _)| (CELL_GAP..CELL_GAP + 100).contains(&x) && y > CELL_GAP + 50)
        );
    }

    #[test]
    fn rejects_too_many_models() {
        assert!(ContactSheet::new((0..7000).map(|number| number.to_string()), UVec2::splat(512)).is_err());
    }
}
