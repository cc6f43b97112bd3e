//! Exposure, tone mapping, sRGB encoding, background compositing and dithering. They match `shaders/post/`.

use std::sync::LazyLock;

use glam::{Mat3, Vec3, Vec4};
use wide::{f32x8, i32x8};

use super::simd::{LANE_COUNT, LANE_INDICES, Vec3x8, fast_pow, saturate, splat};
use crate::{
    math::color::encode_srgb,
    render::{RenderRequest, view::View},
    settings::ToneMappingOperator,
};

pub type Rgba8 = [u8; 4];

const SRGB_TABLE_SIZE: usize = 4096;
static SRGB_ENCODE_TABLE: LazyLock<[f32; SRGB_TABLE_SIZE]> =
    LazyLock::new(|| std::array::from_fn(|index| encode_srgb(index as f32 / (SRGB_TABLE_SIZE - 1) as f32)));

/// Converts row `y` of `view`, counted from the bottom. Both `hdr_colors` and `pixels` have premultiplied alpha.
pub fn post_process_row(request: &RenderRequest, view: &View, y: u32, hdr_colors: &[Vec4], pixels: &mut [Rgba8]) {
    let (settings, image_y) = (request.settings, y + view.tile_origin.y);
    let gradient_t = (image_y as f32 + 0.5) / view.image_size.y as f32;
    let background = settings.background.bottom.to_encoded().lerp(settings.background.top.to_encoded(), gradient_t);
    let (background, background_alpha) = if request.transparent { (Vec3::ZERO, 0.0) } else { (background, 1.0) };
    let noise = ((LANE_INDICES * 0.375 + (image_y as f32 * 0.618_034).fract()).fract() - 0.5) * 0.95;
    let dither = if request.is_shaded() { noise } else { f32x8::ZERO };
    let operator = if request.is_shaded() { settings.tonemap.effective_operator() } else { ToneMappingOperator::None };
    let (exposure, srgb_table) = (request.exposure(), request.encodes_srgb().then_some(&*SRGB_ENCODE_TABLE));

    let background_pixels = pack_rgba8(Vec3x8::splat(background), splat(background_alpha), dither);
    for (hdr_colors, pixels) in
        hdr_colors.as_chunks::<LANE_COUNT>().0.iter().zip(pixels.as_chunks_mut::<LANE_COUNT>().0)
    {
        let (hdr_color, alpha) = Vec3x8::deinterleave(hdr_colors);
        if alpha.simd_gt(f32x8::ZERO).none() {
            *pixels = background_pixels;
            continue;
        }
        let mut color = tone_map(operator, hdr_color * (splat(exposure) / alpha.fast_max(splat(1e-4)))).map(saturate);
        if let Some(table) = srgb_table {
            let look_up = |index: i32| table[index as usize % SRGB_TABLE_SIZE];
            color = color.map(|component| {
                f32x8::from_array((component * (SRGB_TABLE_SIZE - 1) as f32).fast_round_int().to_array().map(look_up))
            });
        }
        let alpha = saturate(alpha);
        let output_alpha = alpha + (f32x8::ONE - alpha) * background_alpha;
        *pixels = pack_rgba8(Vec3x8::splat(background).lerp(color, alpha), output_alpha, dither);
    }
}

#[inline(always)]
fn pack_rgba8(Vec3x8([red, green, blue]): Vec3x8, alpha: f32x8, dither: f32x8) -> [Rgba8; LANE_COUNT] {
    let quantize = |component: f32x8| (component * 255.0 + dither * alpha).fast_round_int();
    let packed: i32x8 =
        quantize(red) | quantize(green) << 8 | quantize(blue) << 16 | (alpha * 255.0).fast_round_int() << 24;
    packed.to_array().map(i32::to_le_bytes)
}

#[inline(always)]
fn tone_map(operator: ToneMappingOperator, color: Vec3x8) -> Vec3x8 {
    match operator {
        ToneMappingOperator::None => color,
        ToneMappingOperator::Reinhard => color.map(|x| x / (x + 1.0)),
        ToneMappingOperator::Aces => tone_map_aces(color),
        ToneMappingOperator::Neutral => tone_map_pbr_neutral(color),
        ToneMappingOperator::Agx => tone_map_agx(color),
    }
}

#[inline(always)]
fn tone_map_aces(color: Vec3x8) -> Vec3x8 {
    const INPUT_MATRIX: Mat3 =
        Mat3::from_cols_array(&[0.59719, 0.076, 0.0284, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777]);
    const OUTPUT_MATRIX: Mat3 =
        Mat3::from_cols_array(&[1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602]);
    let curve = |x: f32x8| (x * (x + 0.024_578_6) - 0.000_090_537) / (x * (x * 0.983_729 + 0.432_951) + 0.238_081);
    color.transform(&(INPUT_MATRIX / 0.6)).map(curve).transform(&OUTPUT_MATRIX)
}

fn tone_map_pbr_neutral(color @ Vec3x8([red, green, blue]): Vec3x8) -> Vec3x8 {
    const F0: f32 = 0.04;
    const COMPRESSION_START: f32 = 0.8 - F0;
    const DESATURATION: f32 = 0.15;
    let min = red.min(green).min(blue).min(splat(2.0 * F0));
    let offset = min - min * min / (4.0 * F0);
    let peak = (red.max(green).max(blue) - offset).max(splat(COMPRESSION_START));
    let new_peak = f32x8::ONE - splat((1.0 - COMPRESSION_START).powi(2)) / (peak + (1.0 - 2.0 * COMPRESSION_START));
    let saturation = f32x8::ONE / ((peak - new_peak) * DESATURATION + 1.0);
    Vec3x8([new_peak; 3]).lerp(color.map(|component| component - offset) * (new_peak / peak), saturation)
}

fn tone_map_agx(color: Vec3x8) -> Vec3x8 {
    const INSET_MATRIX: Mat3 = Mat3::from_cols_array(&[
        0.842_479_1,
        0.042_328_2,
        0.042_375_7,
        0.078_433_6,
        0.878_468_6,
        0.078_433_6,
        0.079_223_7,
        0.079_166_1,
        0.879_143,
    ]);
    const MIN_EV: f32 = -12.47393;
    const EV_RANGE: f32 = 16.5;
    let apply_contrast = |component: f32x8| {
        let x = saturate((component.max(splat(1e-10)).log2() - MIN_EV) / EV_RANGE);
        let coefficients = [-40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232];
        coefficients.into_iter().fold(splat(15.5), |sum, coefficient| sum * x + coefficient)
    };
    let encoded = color.transform(&INSET_MATRIX).map(apply_contrast).transform(&INSET_MATRIX.inverse());
    encoded.map(|component| fast_pow(component, splat(2.2)))
}
