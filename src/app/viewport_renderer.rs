//! Renders the viewport on demand, when the snapshot changes, and accumulates samples while it is unchanged.
//! Nothing here blocks on the GPU: a step that cannot be submitted yet is retried after [`RETRY_INTERVAL`].

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{dynamic_resolution::DynamicResolution, shading_file_watcher::ShadingFileWatcher};
use crate::{
    capture::RenderSnapshot,
    gl::{Gl, Texture},
    render::{Renderer, TiledRender},
    scene::SceneInstance,
    settings::ViewChannel,
    ui::ViewportStatus,
    util::task::Waker,
};

/// Accumulation starts this long after a change, so that it does not run between the frames of a drag.
const ACCUMULATION_DELAY: Duration = Duration::from_millis(150);
/// A longer step would cause noticeable UI latency.
const MAX_STEP_TIME: Duration = Duration::from_millis(25);
/// Painting the window after every accumulation step would slow convergence.
const PRESENT_INTERVAL: Duration = Duration::from_millis(200);
const RETRY_INTERVAL: Duration = Duration::from_millis(1);

pub struct ViewportRenderer {
    pub status: ViewportStatus,
    renderer: Renderer,
    shading_watcher: ShadingFileWatcher,
    rendered_snapshot: Option<RenderSnapshot>,
    /// Owns the texture that `status` refers to, which preserves its contents while a screenshot uses the renderer.
    image: Option<Texture>,
    outline_layer: Option<Texture>,
    /// The selection that `outline_layer` shows.
    outline_snapshot: Option<RenderSnapshot>,
    dynamic_resolution: DynamicResolution,
    /// Whether the last frame was rendered at the size that `dynamic_resolution` chose.
    is_dynamic: bool,
    /// Whether the frame must be rendered again before accumulation starts.
    is_provisional: bool,
    previous_frame_time: Option<Duration>,
    /// Set if the renderer deferred the last step.
    retry_at: Option<Instant>,
    rendered_at: Instant,
    interrupted_at: Instant,
    presented_at: Instant,
}

impl ViewportRenderer {
    pub fn new(gl: &Gl, waker: Waker) -> Result<Self> {
        let now = Instant::now();
        Ok(Self {
            status: ViewportStatus { device_name: gl.device_name().to_owned(), ..ViewportStatus::default() },
            renderer: Renderer::new(gl)?,
            shading_watcher: ShadingFileWatcher::new(waker),
            rendered_snapshot: None,
            image: None,
            outline_layer: None,
            outline_snapshot: None,
            dynamic_resolution: DynamicResolution::default(),
            is_dynamic: false,
            is_provisional: false,
            previous_frame_time: None,
            retry_at: None,
            rendered_at: now,
            interrupted_at: now,
            presented_at: now,
        })
    }

    /// Does a bounded amount of rendering for `snapshot`. Returns whether there is a new image to present.
    ///
    /// An error is displayed instead of the image, and rendering is not retried until the snapshot changes.
    pub fn step_render(&mut self, snapshot: &RenderSnapshot) -> bool {
        if self
            .renderer
            .opengl()
            .is_some_and(|backend| self.shading_watcher.reload_changed_files(&snapshot.settings, backend))
        {
            (self.status.shader_paths, self.rendered_snapshot, self.status.accumulation_progress) =
                (self.shading_watcher.list_shading_models(), None, None);
        }
        self.retry_at = None;
        // Keep the previous image until the matcap is decoded.
        if self.shading_watcher.is_decoding() {
            return false;
        }
        let result = if self.rendered_snapshot.as_ref() == Some(snapshot) {
            self.accumulate_sample(snapshot)
        } else {
            self.render_frame(snapshot)
        };
        self.collect_timing(snapshot);
        let has_new_image = result.unwrap_or_else(|error| {
            let error_message = Some(format!("{error:#}"));
            if self.status.error_message != error_message {
                log::error!("{error:#}");
            }
            (self.status.error_message, self.status.accumulation_progress) = (error_message, None);
            (self.rendered_snapshot, self.image) = (Some(snapshot.clone()), None);
            true
        });
        self.status.texture = self.image.as_ref().map(|texture| (texture.name(), texture.size()));
        has_new_image
    }

    fn render_frame(&mut self, snapshot: &RenderSnapshot) -> Result<bool> {
        let is_moving =
            self.rendered_snapshot.as_ref() != Some(snapshot) && self.rendered_at.elapsed() < ACCUMULATION_DELAY;
        // A new model is uploaded incrementally between UI frames, while the previous image is displayed.
        let backend = self.renderer.select_opengl(&snapshot.as_request())?;
        self.status.is_uploading =
            backend.is_some_and(|backend| !backend.preload(&snapshot.as_request(), MAX_STEP_TIME));
        if self.status.is_uploading {
            (self.retry_at, self.rendered_snapshot) = (Some(Instant::now()), None);
            return Ok(false);
        }
        if self.renderer.is_busy() {
            // A busy GPU does not mean that the camera has stopped moving.
            self.rendered_at = if is_moving { Instant::now() } else { self.rendered_at };
            return Ok(self.schedule_retry());
        }
        let is_dynamic = is_moving && snapshot.settings.detail.dynamic_resolution;
        let reduced = self.reduce_quality(snapshot, is_dynamic)?;
        if !self.renderer.try_render_frame(&reduced.as_request())? {
            self.rendered_snapshot = None;
            return Ok(self.schedule_retry());
        }
        if let Some(backend) = self.renderer.select_opengl(&reduced.as_request())? {
            backend.start_lod_builds(&reduced.as_request())?;
        }
        (self.rendered_snapshot, self.image) = (Some(snapshot.clone()), self.renderer.output_texture().cloned());
        (self.is_dynamic, self.is_provisional) = (is_dynamic, reduced != *snapshot);
        (self.rendered_at, self.interrupted_at) = (Instant::now(), Instant::now());
        self.status.device_name = self.renderer.device_name();
        (self.status.error_message, self.status.accumulation_progress) = (None, Some(0.0));
        Ok(true)
    }

    /// Returns `false`: there is no new image to present.
    fn schedule_retry(&mut self) -> bool {
        self.retry_at = Some(Instant::now() + RETRY_INTERVAL);
        false
    }

    /// Applies dynamic resolution if `is_dynamic`, and disables shadows and the ground plane while LODs are pending.
    fn reduce_quality(&mut self, snapshot: &RenderSnapshot, is_dynamic: bool) -> Result<RenderSnapshot> {
        let mut reduced = snapshot.clone();
        if is_dynamic {
            reduced.size = self.dynamic_resolution.scale_size(snapshot.size);
            reduced.settings.detail.coarseness *= self.dynamic_resolution.get_lod_error_scale();
        }
        if let Some(backend) = self.renderer.select_opengl(&snapshot.as_request())?
            && backend.awaits_lods(&snapshot.as_request())?
        {
            (reduced.settings.shadows.enabled, reduced.settings.ground.enabled) = (false, false);
        }
        Ok(reduced)
    }

    /// On a GPU a frame's timing arrives a frame or two after it was submitted.
    fn collect_timing(&mut self, snapshot: &RenderSnapshot) {
        let Some(timing) = self.renderer.take_frame_timing() else { return };
        if self.is_dynamic && timing.size == self.dynamic_resolution.scale_size(snapshot.size) {
            self.dynamic_resolution.record_frame_time(timing.total);
        }
        if timing.size == snapshot.size && self.status.accumulation_progress == Some(0.0) {
            // A frame over 3 times slower than the previous one included cache warm-up, so time another for the status
            // bar.
            let previous = self.previous_frame_time.replace(timing.total);
            self.is_provisional |= previous.is_none_or(|previous| timing.total > 3 * previous);
        }
        self.status.frame_time = Some(timing.total);
        (self.status.pass_times, self.status.atom_comparison_times) = (timing.passes, timing.atom_comparison);
    }

    fn accumulate_sample(&mut self, snapshot: &RenderSnapshot) -> Result<bool> {
        if self.get_next_step_time().is_none_or(|time| time > Instant::now()) {
            return Ok(false);
        }
        // Without LODs a step is slow, and would also compete with the LOD build for CPU time.
        if self.renderer.opengl().is_some_and(|backend| !backend.poll_lod_builds()) {
            return Ok(false);
        }
        if self.renderer.is_busy() {
            return Ok(self.schedule_retry());
        }
        self.collect_timing(snapshot);
        if self.is_provisional {
            return self.render_frame(snapshot);
        }
        let progress = self.renderer.accumulate(&snapshot.as_request())?;
        let should_present = progress >= 1.0 || self.presented_at.elapsed() >= PRESENT_INTERVAL;
        self.image = self.renderer.output_texture().cloned();
        if should_present {
            (self.presented_at, self.status.accumulation_progress) =
                (Instant::now(), (progress < 1.0).then_some(progress));
        }
        Ok(should_present)
    }

    /// Renders the outline of `selected` for the last rendered snapshot. Returns whether the outline changed.
    pub fn update_selection_outline(&mut self, selected: Option<SceneInstance>) -> bool {
        let snapshot =
            self.rendered_snapshot.clone().filter(|snapshot| snapshot.settings.view.channel != ViewChannel::UvLayout);
        let snapshot =
            selected.zip(snapshot).map(|(instance, snapshot)| RenderSnapshot { objects: vec![instance], ..snapshot });
        let Some(backend) = self.renderer.opengl().filter(|_| self.outline_snapshot != snapshot) else { return false };
        // An outline slower than `MAX_STEP_TIME` is skipped while the camera moves.
        let is_moving =
            self.status.accumulation_progress == Some(0.0) && self.interrupted_at.elapsed() < ACCUMULATION_DELAY;
        if snapshot.is_none() {
            backend.release_selection_outline();
        }
        self.outline_snapshot = snapshot.filter(|_| !is_moving || backend.selection_outline_time() <= MAX_STEP_TIME);
        let layer =
            self.outline_snapshot.as_ref().map(|snapshot| backend.render_selection_outline(&snapshot.as_request()));
        self.outline_layer = layer.and_then(|layer| layer.inspect_err(|error| log::error!("{error:#}")).ok());
        let previous =
            std::mem::replace(&mut self.status.outline_texture, self.outline_layer.as_ref().map(Texture::name));
        previous.is_some() || self.outline_layer.is_some()
    }

    /// On a slow device, restarts [`ACCUMULATION_DELAY`] so that input is handled without latency.
    pub fn defer_accumulation(&mut self) {
        if self.status.frame_time > Some(MAX_STEP_TIME) {
            self.interrupted_at = Instant::now();
        }
    }

    /// Returns when the next step is due if the snapshot does not change.
    pub fn get_next_step_time(&self) -> Option<Instant> {
        self.retry_at.or(self.status.accumulation_progress.map(|_| self.interrupted_at + ACCUMULATION_DELAY))
    }

    /// Runs one step of `tiled_render` on the viewport's renderer, and returns its progress.
    pub fn step_offscreen(&mut self, tiled_render: &mut TiledRender, snapshot: &RenderSnapshot) -> Result<f32> {
        // This overwrites the accumulation state, so an unconverged viewport image must restart.
        if self.status.accumulation_progress.take().is_some() {
            self.rendered_snapshot = None;
        }
        let progress = tiled_render.step(&mut self.renderer, &snapshot.as_request());
        self.renderer.take_frame_timing();
        progress
    }
}
