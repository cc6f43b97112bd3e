//! Joins the images of the two sides of a wipe.

use image::{DynamicImage, ImageBuffer, Pixel, Primitive, Rgba};

use crate::scene::compute_line_scale;

/// Both images have one size and encoding. A white divider separates them at `position`, a fraction of the width.
pub fn join(mut left: DynamicImage, right: &DynamicImage, position: f32) -> DynamicImage {
    match (&mut left, right) {
        (DynamicImage::ImageRgba8(left), DynamicImage::ImageRgba8(right)) => join_buffers(left, right, position),
        (DynamicImage::ImageRgba32F(left), DynamicImage::ImageRgba32F(right)) => join_buffers(left, right, position),
        _ => unreachable!("both sides have one encoding"),
    }
    left
}

type RgbaBuffer<Component> = ImageBuffer<Rgba<Component>, Vec<Component>>;

fn join_buffers<Component: Primitive>(left: &mut RgbaBuffer<Component>, right: &RgbaBuffer<Component>, position: f32)
where
    Rgba<Component>: Pixel<Subpixel = Component>,
{
    let (split, half_width) =
        ((position * left.width() as f32).round() as u32, compute_line_scale(left.height()) as u32);
    let has_divider = (1..left.width()).contains(&split);
    for ((x, _, pixel), &right_pixel) in left.enumerate_pixels_mut().zip(right.pixels()) {
        if has_divider && (split.saturating_sub(half_width)..split + half_width).contains(&x) {
            *pixel = Rgba([Component::DEFAULT_MAX_VALUE; 4]);
        } else if x >= split {
            *pixel = right_pixel;
        }
    }
}
