//! Converges on the final image while the camera is still: the mean of many samples, each with its own subpixel jitter,
//! lens position and rays. A sample is rendered in short steps, so that input never waits long and no driver times out.

use std::{ops::Range, time::Duration};

use anyhow::Result;
use glam::UVec2;

use super::{
    context::RenderContext,
    frame::{FramePasses, PreparedFrame},
    passes::resample::blend,
    ray_tracing::{RayTextures, Readiness},
    submission::Workload,
};
use crate::{
    gl::{Blend, Format, Texture},
    render::{RenderRequest, View},
};

/// Over this many samples the mean fades in over the interactive frame, which hides its early noise.
const FADE_SAMPLE_COUNT: u32 = 8;
/// The GPU time that one step of ray tracing aims at.
const SLICE_TIME: Duration = Duration::from_millis(12);
/// Few enough for the slowest integrated GPU.
const FIRST_SLICE_PIXEL_COUNT: u32 = 1 << 15;

#[derive(Default)]
pub struct SampleAccumulator {
    pub sample_count: u32,
    mean: Option<Texture>,
    /// The ray-traced sample that is in progress.
    ray_sample: Option<RaySample>,
    pub slicer: RaySlicer,
}

struct RaySample {
    frame: PreparedFrame,
    rays: RayTextures,
    row_alignment: u32,
    traced_row_count: u32,
}

impl RaySample {
    fn is_traced(&self) -> bool {
        self.traced_row_count >= self.frame.visible.view.size.y.next_multiple_of(self.row_alignment)
    }

    fn trace_slice(
        &mut self,
        context: &mut RenderContext,
        passes: &FramePasses,
        slicer: &RaySlicer,
        sample_index: u32,
    ) -> Result<Workload> {
        let PreparedFrame { visible, lod_tolerance, lighting, .. } = &self.frame;
        let rows = slicer.take_next_rows(visible.view.size, self.traced_row_count, self.row_alignment);
        let (scenes, row_count) = ((&passes.scene, &passes.ray_tracing_scene), rows.len() as u32);
        self.rays.trace(context, scenes, (&visible.view, *lod_tolerance), lighting, (rows, sample_index))?;
        if !context.shaders.is_frame_complete() {
            return Ok(Workload::Other);
        }
        self.traced_row_count += row_count;
        Ok(Workload::Rays { pixel_count: row_count * visible.view.size.x })
    }
}

/// Sizes each slice of rows from the measured cost of those before it.
#[derive(Default)]
pub struct RaySlicer {
    seconds_per_pixel: Option<f32>,
}

impl RaySlicer {
    /// The estimate rises at once and falls slowly, since a slice of background says little about the next one.
    pub fn record_time(&mut self, pixel_count: u32, time: Duration) {
        let measured = time.as_secs_f32() / pixel_count.max(1) as f32;
        self.seconds_per_pixel = Some(self.seconds_per_pixel.map_or(measured, |estimate| measured.max(0.8 * estimate)));
    }

    /// The slices start at the middle row, where the model is, so that the first measurement is not of the background.
    /// Their bounds are multiples of `alignment`, and may exceed the height.
    fn take_next_rows(&self, size: UVec2, traced_row_count: u32, alignment: u32) -> Range<u32> {
        let pixel_count =
            self.seconds_per_pixel.map_or(FIRST_SLICE_PIXEL_COUNT, |cost| (SLICE_TIME.as_secs_f32() / cost) as u32);
        let height = size.y.next_multiple_of(alignment);
        let start = (height / alignment / 2 * alignment + traced_row_count) % height;
        let row_count = (pixel_count / size.x / alignment).max(1) * alignment;
        start..start + row_count.min(height - start).min(height - traced_row_count)
    }
}

impl SampleAccumulator {
    /// Does one step. If the frame is incomplete, the step or its sample is repeated later. `view` is not jittered.
    pub fn step(
        &mut self,
        context: &mut RenderContext,
        passes: &mut FramePasses,
        request: &RenderRequest,
        view: &View,
    ) -> Result<Workload> {
        let hdr_frame = match self.ray_sample.take() {
            Some(sample) if sample.is_traced() => {
                passes.shade_ray_traced(context, request, &sample.frame, &sample.rays)?
            }
            Some(sample) => {
                return self.ray_sample.insert(sample).trace_slice(context, passes, &self.slicer, self.sample_count);
            }
            None => {
                let total_count = request.sample_count(context.profile.default_sample_count);
                let view = &request.build_jittered_view(view, self.sample_count, total_count, 1.0);
                match passes.ray_tracing_scene.prepare(request)? {
                    Readiness::Building => return Ok(Workload::Other),
                    Readiness::Unavailable => passes.render(context, request, view, Some(self.sample_count))?,
                    Readiness::Ready => {
                        let (frame, rays) = passes.render_ray_gbuffer(context, request, view)?;
                        let row_alignment = context.profile.slice_row_alignment;
                        let sample = RaySample { frame, rays, row_alignment, traced_row_count: 0 };
                        self.ray_sample = context.shaders.is_frame_complete().then_some(sample);
                        return Ok(Workload::Other);
                    }
                }
            }
        };
        let mean = self.mean.take().map_or_else(|| context.acquire_target(Format::RGBA32F, view.size), Ok)?;
        let weight =
            if self.sample_count == 0 { Blend::Replace } else { Blend::Lerp(((self.sample_count + 1) as f32).recip()) };
        blend(context, &hdr_frame.targets.hdr_color, self.mean.insert(mean), weight)?;
        self.sample_count += u32::from(context.shaders.is_frame_complete());
        Ok(Workload::Other)
    }

    /// Whether it has too few samples to be antialiased.
    pub fn is_aliased(&self) -> bool {
        self.sample_count < FADE_SAMPLE_COUNT / 2
    }

    /// The image so far, faded in over `interactive`.
    pub fn resolve(
        &self,
        context: &mut RenderContext,
        request: &RenderRequest,
        interactive: &Texture,
    ) -> Result<Texture> {
        let Some(mean) = self.mean.as_ref().filter(|_| self.sample_count > 0) else { return Ok(interactive.clone()) };
        let fade_count = FADE_SAMPLE_COUNT.min(request.sample_count(context.profile.default_sample_count));
        if self.sample_count >= fade_count {
            return Ok(mean.clone());
        }
        let faded = context.acquire_target(Format::RGBA16F, interactive.size())?;
        faded.copy_from(interactive);
        blend(context, mean, &faded, Blend::Lerp(self.sample_count as f32 / fade_count as f32))?;
        Ok(faded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Traces an image on a device with this cost for each pixel, and returns the slices.
    fn trace_image(size: UVec2, seconds_per_pixel: f32) -> Vec<Range<u32>> {
        let (mut slicer, mut slices, mut traced_row_count) = (RaySlicer::default(), Vec::new(), 0);
        while traced_row_count < size.y {
            let rows: &Range<u32> = slices.push_mut(slicer.take_next_rows(size, traced_row_count, 8));
            let pixel_count = rows.len() as u32 * size.x;
            traced_row_count += rows.len() as u32;
            slicer.record_time(pixel_count, Duration::from_secs_f32(seconds_per_pixel * pixel_count as f32));
        }
        slices
    }

    #[test]
    fn slices_cover_every_row_once_and_follow_the_measured_time() {
        let size = UVec2::new(1920, 1080);
        for (seconds_per_pixel, max_slice_count) in [(1e-9, 3), (1e-7, 22), (1e-5, 135)] {
            let slices = trace_image(size, seconds_per_pixel);
            let mut rows: Vec<_> = slices.iter().cloned().flatten().collect();
            rows.sort_unstable();
            assert!(rows.into_iter().eq(0..size.y) && slices.len() <= max_slice_count, "{slices:?}");
            let max_row_count = (SLICE_TIME.as_secs_f32() / seconds_per_pixel / size.x as f32).max(8.0);
            assert!(slices[1..].iter().all(|rows| rows.len() as f32 <= max_row_count), "{slices:?}");
        }
    }
}
