//! An offscreen image, assembled from tiles.

use glam::{UVec2, Vec4};
use image::{DynamicImage, ImageBuffer, Pixel, Primitive, Rgba};

use super::{request::RenderRequest, view::View};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    /// Tone-mapped sRGB bytes, with straight alpha.
    Display,
    /// Exposed linear radiance, premultiplied, without bloom or tone mapping.
    Linear,
}

/// The pixels of one view, premultiplied, bottom row first.
pub enum TilePixels {
    Display(Vec<[u8; 4]>),
    /// Before exposure, and without the background.
    Linear(Vec<Vec4>),
}

pub struct OutputImage(DynamicImage);

impl OutputImage {
    pub fn new(size: UVec2, encoding: Encoding) -> Self {
        Self(match encoding {
            Encoding::Display => DynamicImage::new_rgba8(size.x, size.y),
            Encoding::Linear => DynamicImage::new_rgba32f(size.x, size.y),
        })
    }

    /// Copies the pixels of `view` that lie in `rect`, which is in the whole image's coordinates.
    pub fn write_tile(&mut self, pixels: &TilePixels, request: &RenderRequest, view: &View, rect: [UVec2; 2]) {
        match (&mut self.0, pixels) {
            (DynamicImage::ImageRgba8(image), TilePixels::Display(pixels)) => {
                copy_rect(image, pixels, view, rect, |pixel, _| unpremultiply(pixel));
            }
            (DynamicImage::ImageRgba32F(image), TilePixels::Linear(pixels)) => {
                let (gradient, exposure) = (&request.settings.background, request.exposure());
                let (bottom, top) = (gradient.bottom.to_linear(), gradient.top.to_linear());
                copy_rect(image, pixels, view, rect, |color, row| {
                    let background = bottom.lerp(top, row as f32 / request.size.y as f32);
                    let background = if request.transparent { Vec4::ZERO } else { background.extend(1.0) };
                    ((color.truncate() * exposure).extend(color.w) + background * (1.0 - color.w)).into()
                });
            }
            _ => unreachable!("a tile is read back in the encoding of its image"),
        }
    }

    /// Top row first.
    pub fn into_image(self) -> DynamicImage {
        self.0
    }
}

/// `convert` also receives the row index, counted from the bottom.
fn copy_rect<Texel: Copy, Component: Primitive>(
    image: &mut ImageBuffer<Rgba<Component>, Vec<Component>>,
    texels: &[Texel],
    view: &View,
    [min, max]: [UVec2; 2],
    convert: impl Fn(Texel, u32) -> [Component; 4],
) where
    Rgba<Component>: Pixel<Subpixel = Component>,
{
    let (origin, top_row) = (view.tile_origin, image.height() - 1);
    for y in min.y..max.y {
        for x in min.x..max.x {
            let texel = texels[((y - origin.y) * view.size.x + x - origin.x) as usize];
            image.put_pixel(x, top_row - y, Rgba(convert(texel, y)));
        }
    }
}

fn unpremultiply(pixel @ [red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    if matches!(alpha, 0 | 255) {
        return pixel;
    }
    let divide = |component| (f32::from(component) * 255.0 / f32::from(alpha)).round() as u8;
    [divide(red), divide(green), divide(blue), alpha]
}
