//! Colour quantization for GIF: builds one palette for all frames, and dithers between pairs of its colours.

use glam::{DVec4, U64Vec4, Vec3A};
use image::RgbaImage;
use rustc_hash::FxHashMap;

/// A pixel with less alpha than this is transparent.
pub const MIN_OPAQUE_ALPHA: u8 = 128;
/// Colours that agree in this many high bits of each channel share a histogram cell.
const HISTOGRAM_BITS: usize = 6;
/// The perceptual weights of red, green and blue. Distances are measured after scaling by them.
const CHANNEL_WEIGHTS: Vec3A = Vec3A::new(0.8, 1.0, 0.6);
/// The cost of dither noise, relative to a uniform error of the same magnitude.
const DITHER_NOISE_WEIGHT: f32 = 0.2;
const MAX_CACHED_COLORS: usize = 1 << 20;

/// For each cell of the RGB cube, the sums of red, green and blue, and the pixel count.
pub struct ColorHistogram(Vec<U64Vec4>);

/// A colour, scaled by [`CHANNEL_WEIGHTS`], and its weight.
type WeightedColor = (Vec3A, f32);

impl Default for ColorHistogram {
    fn default() -> Self {
        Self(vec![U64Vec4::ZERO; 1 << (3 * HISTOGRAM_BITS)])
    }
}

impl ColorHistogram {
    pub fn add_image(&mut self, image: &RgbaImage) {
        for [color @ .., _] in image.pixels().map(|pixel| pixel.0).filter(|pixel| pixel[3] >= MIN_OPAQUE_ALPHA) {
            let cell = color
                .iter()
                .fold(0, |cell, &channel| cell << HISTOGRAM_BITS | usize::from(channel) >> (8 - HISTOGRAM_BITS));
            self.0[cell] += U64Vec4::new(color[0].into(), color[1].into(), color[2].into(), 1);
        }
    }

    /// Splits the cluster with the largest squared error, until there are `max_color_count` or none can be split.
    pub fn build_palette(&self, max_color_count: usize) -> GifPalette {
        // The weight is sublinear in the count, so that a large background leaves colours for a small model.
        let to_sample =
            |sums: DVec4| (CHANNEL_WEIGHTS * (sums.truncate() / sums.w).as_vec3a(), sums.w.powf(0.75) as f32);
        let samples = self.0.iter().filter(|sums| sums.w > 0).map(|sums| to_sample(sums.as_dvec4())).collect();
        let mut clusters = vec![ColorCluster::from_samples(samples)];
        while clusters.len() < max_color_count {
            clusters.sort_by(|a, b| a.squared_error.element_sum().total_cmp(&b.squared_error.element_sum()));
            let Some(ColorCluster { samples, mean, squared_error }) =
                clusters.pop_if(|cluster| cluster.samples.len() > 1)
            else {
                break;
            };
            let axis = squared_error.max_position();
            let (below, above) = samples.into_iter().partition(|(color, _)| color[axis] < mean[axis]);
            clusters.extend([below, above].map(ColorCluster::from_samples));
        }
        let colors =
            clusters.iter().map(|cluster| (cluster.mean / CHANNEL_WEIGHTS).round() * CHANNEL_WEIGHTS).collect();
        GifPalette { colors, dither_cache: FxHashMap::default() }
    }
}

struct ColorCluster {
    samples: Vec<WeightedColor>,
    mean: Vec3A,
    /// The weighted sum of squared distances from the mean, along each axis.
    squared_error: Vec3A,
}

impl ColorCluster {
    fn from_samples(samples: Vec<WeightedColor>) -> Self {
        let total_weight = samples.iter().map(|(_, weight)| weight).sum::<f32>().max(1.0);
        let mean = samples.iter().map(|&(color, weight)| color * weight).sum::<Vec3A>() / total_weight;
        let squared_error = samples.iter().map(|&(color, weight)| (color - mean) * (color - mean) * weight).sum();
        Self { samples, mean, squared_error }
    }
}

pub struct GifPalette {
    /// Scaled by [`CHANNEL_WEIGHTS`]. There is at least one.
    colors: Vec<Vec3A>,
    dither_cache: FxHashMap<[u8; 3], DitherPair>,
}

/// Two palette indices, and the blend factor of the second from 0 to 255.
#[derive(Clone, Copy)]
pub struct DitherPair([u8; 2], u8);

impl DitherPair {
    pub fn select_index(self, threshold: u8) -> u8 {
        self.0[usize::from(self.1 > threshold)]
    }
}

impl GifPalette {
    pub fn to_rgb_table(&self) -> Vec<[u8; 3]> {
        self.colors
            .iter()
            .map(|&color| (color / CHANNEL_WEIGHTS).round().to_array().map(|channel| channel as u8))
            .collect()
    }

    /// Returns the palette colour nearest to `color`, paired with the one that best reduces the residual.
    pub fn find_dither_pair(&mut self, color: [u8; 3]) -> DitherPair {
        if self.dither_cache.len() >= MAX_CACHED_COLORS {
            self.dither_cache.clear();
        }
        *self.dither_cache.entry(color).or_insert_with(|| {
            let (target, colors) = (CHANNEL_WEIGHTS * Vec3A::from_array(color.map(f32::from)), &self.colors);
            let first = find_min_cost_index(colors, |color| color.distance_squared(target));
            let residual = target - colors[first];
            let compute_blend =
                |direction: Vec3A| (residual.dot(direction) / direction.length_squared().max(1e-6)).clamp(0.0, 0.5);
            let second = find_min_cost_index(colors, |color| {
                let direction = color - colors[first];
                let blend = compute_blend(direction);
                residual.distance_squared(direction * blend)
                    + DITHER_NOISE_WEIGHT * blend * (1.0 - blend) * direction.length_squared()
            });
            DitherPair([first as u8, second as u8], (255.0 * compute_blend(colors[second] - colors[first])) as u8)
        })
    }
}

/// Costs must not be negative, so that their bit patterns have the same order as their values.
fn find_min_cost_index(colors: &[Vec3A], compute_cost: impl Fn(Vec3A) -> f32) -> usize {
    (0..colors.len()).min_by_key(|&index| compute_cost(colors[index]).to_bits()).unwrap_or_default()
}
