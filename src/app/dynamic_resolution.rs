//! Dynamic resolution: lowers the resolution and the level of detail to keep interactive frames within a time budget.

use std::time::Duration;

use glam::{UVec2, Vec2};

/// At 20 frames per second this leaves time to draw the UI.
const FRAME_BUDGET: Duration = Duration::from_millis(32);
/// Levels are coarse because each change allocates new render targets.
const PIXEL_RATIO_PER_LEVEL: f32 = 0.64;
const MAX_RESOLUTION_LEVEL: i32 = 5;
/// Past [`MAX_RESOLUTION_LEVEL`] geometry dominates the frame time, so further levels raise the LOD tolerance instead.
const MAX_DOWNSCALE_LEVEL: i32 = 8;

#[derive(Default)]
pub struct DynamicResolution {
    downscale_level: i32,
    was_over_budget: bool,
}

impl DynamicResolution {
    pub fn scale_size(&self, full_size: UVec2) -> UVec2 {
        let scale = PIXEL_RATIO_PER_LEVEL.powi(self.downscale_level.min(MAX_RESOLUTION_LEVEL)).sqrt();
        (full_size.as_vec2() * scale).round().max(Vec2::ONE).as_uvec2()
    }

    pub fn get_lod_error_scale(&self) -> f32 {
        PIXEL_RATIO_PER_LEVEL.recip().powi((self.downscale_level - MAX_RESOLUTION_LEVEL).max(0))
    }

    /// `frame_time` was measured at the current level. The level rises only after two consecutive frames exceed
    /// [`FRAME_BUDGET`], because a single slow frame may include an upload or a shadow map.
    pub fn record_frame_time(&mut self, frame_time: Duration) {
        let budget_ratio = frame_time.div_duration_f32(FRAME_BUDGET);
        if std::mem::replace(&mut self.was_over_budget, budget_ratio > 1.0) && budget_ratio > 1.0 {
            self.downscale_level += budget_ratio.log(1.0 / PIXEL_RATIO_PER_LEVEL).ceil() as i32;
            self.was_over_budget = false;
        } else if budget_ratio < 0.9 * PIXEL_RATIO_PER_LEVEL {
            self.downscale_level -= 1;
        }
        self.downscale_level = self.downscale_level.clamp(0, MAX_DOWNSCALE_LEVEL);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FULL_SIZE: UVec2 = UVec2::new(1000, 800);

    /// Returns the sizes of 20 frames that each take `fixed_ms` plus `ms_per_megapixel`.
    fn simulate_frames(resolution: &mut DynamicResolution, fixed_ms: f32, ms_per_megapixel: f32) -> Vec<UVec2> {
        let render_frame = |_| {
            let size = resolution.scale_size(FULL_SIZE);
            let milliseconds = fixed_ms + ms_per_megapixel * size.element_product() as f32 / 1e6;
            resolution.record_frame_time(Duration::from_secs_f32(milliseconds / 1e3));
            size
        };
        (0..20).map(render_frame).collect()
    }

    #[test]
    fn converges_on_largest_size_within_budget_and_recovers() {
        let mut resolution = DynamicResolution::default();
        assert_eq!(simulate_frames(&mut resolution, 8.0, 100.0)[6..], [UVec2::new(512, 410); 14]);
        assert_eq!(simulate_frames(&mut resolution, 1.0, 2.0)[6..], [FULL_SIZE; 14]);
        assert_eq!(resolution.get_lod_error_scale(), 1.0);
        assert_eq!(simulate_frames(&mut resolution, 500.0, 0.0)[19], UVec2::new(328, 262));
        assert!((resolution.get_lod_error_scale() - 3.81).abs() < 0.01);
    }

    #[test]
    fn ignores_single_slow_frame() {
        let mut resolution = DynamicResolution::default();
        resolution.record_frame_time(Duration::from_secs(1));
        assert_eq!(simulate_frames(&mut resolution, 1.0, 2.0), [FULL_SIZE; 20]);
    }
}
