//! Submits frames and accumulation steps, post-processes them, and reads them back.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use glam::UVec2;

use super::{
    DeviceProfile,
    accumulation::SampleAccumulator,
    bindings::{SECOND_SOURCE_UNIT, SOURCE_UNIT},
    context::RenderContext,
    frame::{FramePasses, HdrFrame},
    passes::{
        bloom::render_bloom,
        lines::LinePass,
        post_process::{apply_fxaa, tone_map},
        resample::blend,
        selection_outline::SelectionOutlinePass,
        shading::MatcapCache,
    },
    shaders::Defines,
    submission::{Timing, Workload},
};
use crate::{
    gl::{Blend, Format, Gl, Pipeline, Readback, Texture},
    render::{
        Encoding, RenderBackend, RenderQuality, RenderRequest, TileLayout, TilePixels, View,
        debug_views::DebugViewCache,
    },
    scene::Image,
    settings::AtomRenderMode,
    util::disk_cache::DiskCache,
};

const PROGRAM_CACHE_BYTES: u64 = 64 << 20;
/// How long a call that has nothing else to do waits for the GPU or another thread, so that its caller does not spin.
const POLL_TIMEOUT: Duration = Duration::from_millis(2);

pub struct OpenGlBackend {
    context: RenderContext,
    passes: FramePasses,
    debug_views: DebugViewCache,
    lines: LinePass,
    /// Only while something is selected.
    selection_outline: Option<SelectionOutlinePass>,
    frame: Option<InteractiveFrame>,
    accumulator: SampleAccumulator,
    /// Of the last view that was a whole image. Tiles share it.
    bloom: Option<Texture>,
    /// The post-processed image, and the number of accumulated samples in it.
    output: Option<(Texture, u32)>,
    readback: Readback,
    readback_encoding: Encoding,
    frame_timing: Option<FrameTiming>,
    comparison_times: [Option<Duration>; 2],
    selection_outline_time: Duration,
}

/// What accumulation needs of the last interactive frame.
struct InteractiveFrame {
    hdr_color: Texture,
    needs_fxaa: bool,
    line_layer: Option<Texture>,
}

/// How long the device took for an interactive frame.
#[derive(Clone, Debug, Default)]
pub struct FrameTiming {
    pub size: UVec2,
    pub total: Duration,
    /// Empty unless `detail.pass_times` is set.
    pub passes: Vec<(&'static str, Duration)>,
    /// If the frame was the difference of atoms as impostors and as triangles, how long each took.
    pub atom_comparison: Option<[Duration; 2]>,
}

impl OpenGlBackend {
    pub fn new(gl: &Gl) -> Result<Self> {
        let profile = DeviceProfile::for_device(gl);
        let program_cache = DiskCache::for_user("programs", PROGRAM_CACHE_BYTES).filter(|_| profile.compiles_ahead);
        Self::with_profile(gl, profile, program_cache)
    }

    pub fn with_profile(gl: &Gl, profile: DeviceProfile, program_cache: Option<DiskCache>) -> Result<Self> {
        let context = RenderContext::new(gl, profile, program_cache)?;
        Ok(Self {
            passes: FramePasses::new(&context)?,
            context,
            debug_views: DebugViewCache::default(),
            lines: LinePass::default(),
            selection_outline: None,
            frame: None,
            accumulator: SampleAccumulator::default(),
            bloom: None,
            output: None,
            readback: Readback::new(gl)?,
            readback_encoding: Encoding::Display,
            frame_timing: None,
            comparison_times: [None; 2],
            selection_outline_time: Duration::ZERO,
        })
    }

    /// Spends about `budget` on uploading new models. Returns `true` if none is left for the next frame to upload.
    /// That frame meets any failure again, and reports it.
    pub fn preload(&mut self, request: &RenderRequest, budget: Duration) -> bool {
        self.passes.scene.preload(&self.debug_views.build_overrides(request).apply(request), Instant::now() + budget)
    }

    /// Submits an interactive frame, unless that would block on the GPU or on the shader compiler.
    pub fn try_render_frame(&mut self, request: &RenderRequest, view: &View) -> Result<bool> {
        Ok(!self.is_busy() && self.submit_frame(request, view)?)
    }

    /// Whether [`Self::try_render_frame`] would return `false` at once.
    pub fn is_busy(&mut self) -> bool {
        self.collect_timings(Duration::ZERO);
        self.context.submissions.is_full() || self.context.shaders.is_compiling()
    }

    /// Blocks until the GPU has finished everything.
    pub fn wait_until_idle(&mut self) {
        self.collect_timings(Duration::ZERO);
        if !self.context.submissions.is_idle() {
            self.context.gl.finish();
            self.collect_timings(Duration::ZERO);
        }
    }

    /// The timing of the last interactive frame that the GPU has finished, unless it has been taken.
    pub fn take_frame_timing(&mut self) -> Option<FrameTiming> {
        self.collect_timings(Duration::ZERO);
        self.frame_timing.take()
    }

    /// sRGB-encoded, premultiplied, bottom row first. A clone keeps its contents.
    pub fn output_texture(&self) -> Option<&Texture> {
        self.output.as_ref().map(|(texture, _)| texture)
    }

    /// Starts building levels of detail on other threads. Frames use them once they are there.
    pub fn start_lod_builds(&mut self, request: &RenderRequest) -> Result<()> {
        self.update_scene(request).map(|()| self.passes.scene.start_lod_builds())
    }

    /// Whether so much of the scene still lacks levels of detail that its shadows would take seconds.
    pub fn awaits_lods(&mut self, request: &RenderRequest) -> Result<bool> {
        self.update_scene(request).map(|()| self.passes.scene.awaits_lods())
    }

    /// Waits briefly for LOD builds, and returns `true` if none is pending.
    pub fn poll_lod_builds(&self) -> bool {
        self.passes.scene.poll_lod_builds(&self.context.gl, POLL_TIMEOUT)
    }

    /// Makes the next frame read the matcap and the custom shader again.
    pub fn reload_files(&mut self) {
        self.passes.matcaps = MatcapCache::default();
        self.context.shaders.invalidate_custom_shader();
    }

    /// Takes a matcap that was decoded on another thread, so that no frame has to.
    pub fn set_matcap(&mut self, path: &Path, image: Result<Arc<Image>>) {
        self.passes.matcaps.insert(&self.context.gl, path, image);
    }

    /// Outlines the objects of `request` in a layer of its own: sRGB with straight alpha, bottom row first.
    pub fn render_selection_outline(&mut self, request: &RenderRequest) -> Result<Texture> {
        self.submit_until_complete(|this| {
            let pass = this
                .selection_outline
                .get_or_insert_with(|| SelectionOutlinePass::new(&this.context, &this.passes.scene));
            Ok((pass.render(&mut this.context, request)?, Workload::SelectionOutline))
        })
    }

    /// Of the last one that the GPU has finished.
    pub fn selection_outline_time(&self) -> Duration {
        self.selection_outline_time
    }

    pub fn release_selection_outline(&mut self) {
        self.selection_outline = None;
    }

    fn update_scene(&mut self, request: &RenderRequest) -> Result<()> {
        self.passes.scene.update(&mut self.context, &self.debug_views.build_overrides(request).apply(request))
    }

    /// Waits for at most `timeout` for the oldest submission, and not at all for the others.
    fn collect_timings(&mut self, mut timeout: Duration) {
        while let Some(Timing { workload, total, passes }) = self.context.submissions.poll(std::mem::take(&mut timeout))
        {
            match workload {
                Workload::Frame { size } => {
                    let [impostors, triangles] = std::mem::take(&mut self.comparison_times);
                    let atom_comparison = impostors.zip(triangles).map(<[_; 2]>::from);
                    let total = total + atom_comparison.iter().flatten().sum();
                    self.frame_timing = Some(FrameTiming { size, total, passes, atom_comparison });
                }
                Workload::AtomComparison { index } => self.comparison_times[index] = Some(total),
                Workload::Rays { pixel_count } => self.accumulator.slicer.record_time(pixel_count, total),
                Workload::SelectionOutline => self.selection_outline_time = total,
                Workload::Other => {}
            }
        }
    }

    /// Returns `None` if a program was still compiling, so that draws were skipped.
    fn submit<T>(
        &mut self,
        times_passes: bool,
        record: impl FnOnce(&mut Self) -> Result<(T, Workload)>,
    ) -> Result<Option<T>> {
        self.context.shaders.begin_frame();
        self.context.submissions.begin(times_passes)?;
        let result = record(self);
        let is_complete = self.context.shaders.is_frame_complete();
        // The passes may have cached what they did not draw.
        self.passes.scene.revision += u64::from(!is_complete);
        let (value, workload) = result?;
        self.context.submissions.end(if is_complete { workload } else { Workload::Other })?;
        self.context.gl.check().map(|()| is_complete.then_some(value))
    }

    /// The second attempt waits for the programs that the first has started.
    fn submit_until_complete<T>(&mut self, record: impl Fn(&mut Self) -> Result<(T, Workload)>) -> Result<T> {
        loop {
            if let Some(value) = self.submit(false, &record)? {
                return Ok(value);
            }
        }
    }

    fn submit_frame(&mut self, request: &RenderRequest, view: &View) -> Result<bool> {
        let overrides = self.debug_views.build_overrides(request);
        let request = &overrides.apply(request);
        (self.frame, self.accumulator) = (None, SampleAccumulator::default());
        self.context.targets.begin_frame(view.size);
        let output = self.submit(request.settings.detail.pass_times, |this| {
            let HdrFrame { targets, needs_fxaa } = if is_atom_comparison(request) {
                this.render_atom_comparison(request, view)?
            } else {
                this.passes.render(&mut this.context, request, view, None)?
            };
            let line_layer = this.lines.render(&mut this.context, request, view, &targets.depth)?;
            drop(targets.depth);
            this.frame = Some(InteractiveFrame { hdr_color: targets.hdr_color, needs_fxaa, line_layer });
            Ok((this.post_process(request, view)?, Workload::Frame { size: view.size }))
        })?;
        Ok(output.map(|texture| self.output = Some((texture, 0))).is_some())
    }

    /// The absolute difference between impostors and tessellated spheres. Each is a submission, so that it is timed.
    fn render_atom_comparison(&mut self, request: &RenderRequest, view: &View) -> Result<HdrFrame> {
        let mut render = |index, drawing| -> Result<_> {
            let mut settings = request.settings.clone();
            settings.molecule.drawing = drawing;
            let frame = self.passes.render(
                &mut self.context,
                &RenderRequest { settings: &settings, ..*request },
                view,
                None,
            )?;
            self.context.submissions.end(Workload::AtomComparison { index })?;
            self.context.submissions.begin(settings.detail.pass_times).map(|()| frame)
        };
        let (impostors, mut frame) = (render(0, AtomRenderMode::Impostors)?, render(1, AtomRenderMode::Triangles)?);
        let difference = self.context.acquire_target(Format::RGBA16F, view.size)?;
        self.context.gl.bind_framebuffer(&[&difference], None)?;
        impostors.targets.hdr_color.bind(SOURCE_UNIT);
        std::mem::replace(&mut frame.targets.hdr_color, difference).bind(SECOND_SOURCE_UNIT);
        self.context.draw_fullscreen("atoms/difference.frag", &Defines::NONE, Pipeline::OVERWRITE).map(|()| frame)
    }

    fn resolve_hdr_color(&mut self, request: &RenderRequest) -> Result<Texture> {
        let frame = self.frame.as_ref().context("no frame has been rendered")?;
        self.accumulator.resolve(&mut self.context, request, &frame.hdr_color)
    }

    fn post_process(&mut self, request: &RenderRequest, view: &View) -> Result<Texture> {
        let hdr_color = self.resolve_hdr_color(request)?;
        let (context, settings) = (&mut self.context, request.settings);
        if view.is_whole_image() {
            self.bloom = None;
            if request.is_shaded() && settings.bloom.enabled {
                let threshold = settings.bloom.threshold / request.exposure();
                self.bloom = Some(render_bloom(context, &hdr_color, threshold, settings.bloom.radius)?);
            }
        }
        let image = tone_map(context, (request, view), &hdr_color, self.bloom.as_ref())?;
        let (frame, bounds) =
            (self.frame.as_ref().context("no frame has been rendered")?, self.passes.scene.compute_drawn_bounds());
        if settings.antialiasing.enabled && frame.needs_fxaa && self.accumulator.is_aliased() && !bounds.is_empty() {
            apply_fxaa(context, view, &image, bounds)?;
        }
        frame.line_layer.as_ref().map(|lines| blend(context, lines, &image, Blend::Over)).transpose()?;
        context.submissions.end_pass("Bloom, tone and edges").map(|()| image)
    }

    /// Post-processes the samples that the output lacks.
    fn update_output(&mut self, request: &RenderRequest, view: &View) -> Result<()> {
        let sample_count = self.accumulator.sample_count;
        if self.output.as_ref().is_none_or(|&(_, count)| count != sample_count) {
            let image = self.submit_until_complete(|this| Ok((this.post_process(request, view)?, Workload::Other)))?;
            self.output = Some((image, sample_count));
        }
        Ok(())
    }

    fn progress(&self, request: &RenderRequest) -> f32 {
        let total_count = request.sample_count(self.context.profile.default_sample_count);
        // A comparison is of two interactive frames.
        if is_atom_comparison(request) {
            1.0
        } else {
            (self.accumulator.sample_count as f32 / total_count as f32).min(1.0)
        }
    }
}

impl RenderBackend for OpenGlBackend {
    fn device_name(&self) -> String {
        self.context.gl.device_name().to_owned()
    }

    fn tile_layout(&self, _: UVec2) -> TileLayout {
        TileLayout { tile_size: UVec2::splat(2048), margin: 128, has_shared_bloom: true }
    }

    fn render_frame(&mut self, request: &RenderRequest, view: &View) -> Result<()> {
        self.collect_timings(Duration::ZERO);
        while !self.submit_frame(request, view)? {}
        Ok(())
    }

    fn begin_tile(&mut self, request: &RenderRequest, view: &View) -> Result<()> {
        self.render_frame(request, view)
    }

    fn accumulate(&mut self, request: &RenderRequest, view: &View, quality: RenderQuality) -> Result<f32> {
        if quality == RenderQuality::Interactive || self.progress(request) >= 1.0 {
            return Ok(1.0);
        }
        if self.is_busy() {
            // The window has a timer of its own.
            if !view.is_realtime {
                std::thread::sleep(POLL_TIMEOUT * u32::from(self.context.submissions.is_idle()));
                self.collect_timings(POLL_TIMEOUT);
            }
            return Ok(self.progress(request));
        }
        let overrides = self.debug_views.build_overrides(request);
        self.submit(false, |this| {
            Ok(((), this.accumulator.step(&mut this.context, &mut this.passes, &overrides.apply(request), view)?))
        })?;
        if view.is_realtime {
            self.update_output(request, view)?;
        }
        Ok(self.progress(request))
    }

    fn start_readback(&mut self, request: &RenderRequest, view: &View, encoding: Encoding) -> Result<()> {
        let texture = match encoding {
            Encoding::Linear => {
                self.submit_until_complete(|this| Ok((this.resolve_hdr_color(request)?, Workload::Other)))?
            }
            Encoding::Display => {
                self.update_output(request, view)?;
                self.output_texture().context("no frame has been rendered")?.clone()
            }
        };
        self.readback_encoding = encoding;
        self.readback.start(&texture)
    }

    fn poll_readback(&mut self, timeout: Duration) -> Result<Option<TilePixels>> {
        let pixels = match self.readback_encoding {
            Encoding::Display => self.readback.poll(timeout)?.map(TilePixels::Display),
            Encoding::Linear => self.readback.poll(timeout)?.map(TilePixels::Linear),
        };
        self.context.gl.check().map(|()| pixels)
    }
}

fn is_atom_comparison(request: &RenderRequest) -> bool {
    request.settings.molecule.drawing == AtomRenderMode::Difference && request.has_atoms()
}
