//! Schedules the window's screenshots and movies, which share its renderer.

use std::{collections::VecDeque, path::PathBuf};

use anyhow::Result;
use image::RgbaImage;

use super::{
    background_recording::BackgroundRecording,
    render_snapshot::{RenderSnapshot, RenderStep},
    screenshot::ScreenshotDestination,
};
use crate::{
    render::{RenderQuality, TiledRender},
    scene::SceneInstance,
    util::task::{Task, TaskPool, TaskPriority},
};

#[derive(Clone, Copy)]
pub enum CaptureProgress {
    /// The completed fraction of a screenshot. The viewport is frozen meanwhile.
    Rendering(f32),
    Writing,
    /// The stage of a movie, and the completed fraction of that stage.
    Recording(&'static str, f32),
}

struct PendingScreenshot {
    destination: ScreenshotDestination,
    /// `None` until the scene can be rendered.
    render: Option<(RenderSnapshot, TiledRender)>,
    progress: f32,
    skips_accumulation: bool,
}

/// Screenshots are rendered and written one at a time, in order, so that no two get the same name. They preempt movies.
#[derive(Default)]
pub struct CaptureQueue {
    screenshots: VecDeque<PendingScreenshot>,
    write_task: Option<Task<String>>,
    movie_paths: VecDeque<PathBuf>,
    recording: Option<BackgroundRecording>,
}

impl CaptureQueue {
    pub fn request_screenshot(&mut self, destination: ScreenshotDestination) {
        let screenshot = PendingScreenshot { destination, render: None, progress: 0.0, skips_accumulation: false };
        self.screenshots.push_back(screenshot);
    }

    pub fn request_movie(&mut self, path: PathBuf) {
        self.movie_paths.push_back(path);
    }

    pub fn get_progress(&self) -> Option<CaptureProgress> {
        let rendering = self.screenshots.front().map(|screenshot| CaptureProgress::Rendering(screenshot.progress));
        let recording = self.recording.as_ref().map(|recording| {
            let (stage, fraction) = recording.progress().get_progress();
            CaptureProgress::Recording(stage, fraction)
        });
        rendering.or(recording).or(self.write_task.as_ref().map(|_| CaptureProgress::Writing))
    }

    /// Returns whether the next [`Self::step_capture`] may render. Meanwhile nothing else may use the renderer.
    pub fn needs_renderer(&self) -> bool {
        self.recording.is_some()
            || self.write_task.is_none() && self.screenshots.front().is_some_and(|next| next.render.is_some())
    }

    /// Makes the pending screenshots finish with the samples that they have. Returns whether there are any.
    pub fn skip_accumulation(&mut self) -> bool {
        self.screenshots.iter_mut().for_each(|screenshot| screenshot.skips_accumulation = true);
        !self.screenshots.is_empty()
    }

    /// Cancels the current screenshot, or else all movies. Returns whether anything was in progress.
    pub fn cancel_current(&mut self) -> bool {
        self.screenshots.pop_front().is_some() || self.cancel_movies()
    }

    /// Returns whether a movie was being recorded.
    pub fn cancel_movies(&mut self) -> bool {
        self.movie_paths.clear();
        self.recording.as_ref().inspect(|recording| recording.progress().cancel()).is_some()
    }

    /// Gives each new request a snapshot of the scene. `create_snapshot` returns `None` while the environment is not
    /// ready, and `collect_instances` returns the snapshot's instances, each with its selected clip.
    pub fn start_pending(
        &mut self,
        create_snapshot: impl Fn() -> Option<RenderSnapshot>,
        collect_instances: impl FnOnce() -> Vec<(SceneInstance, Option<usize>)>,
        task_pool: &TaskPool,
    ) {
        let create_snapshot = || create_snapshot().map(RenderSnapshot::with_screenshot_settings);
        if self.recording.is_none()
            && !self.movie_paths.is_empty()
            && let Some(snapshot) = create_snapshot()
            && let Some(path) = self.movie_paths.pop_front()
        {
            self.recording = Some(BackgroundRecording::new(path, snapshot, collect_instances(), task_pool));
        }
        for screenshot in self.screenshots.iter_mut().filter(|screenshot| screenshot.render.is_none()) {
            screenshot.render = create_snapshot().map(|snapshot| {
                let encoding = screenshot.destination.select_encoding();
                let tiled_render = TiledRender::new(snapshot.size, encoding, RenderQuality::Final);
                (snapshot, tiled_render)
            });
        }
    }

    /// Does a bounded amount of work. Returns a message for the user if a screenshot or a movie has ended.
    /// `copy_image` puts an image on the clipboard, from another thread.
    pub fn step_capture(
        &mut self,
        render_step: RenderStep,
        copy_image: impl FnOnce(RgbaImage) -> Result<()> + Send + 'static,
        task_pool: &TaskPool,
    ) -> Option<Result<String>> {
        if let Some(task) = &self.write_task {
            return task.poll_result().inspect(|_| self.write_task = None);
        }
        let Some(screenshot) = self.screenshots.front_mut() else {
            return self.recording.as_mut()?.step_recording(render_step).inspect(|_| self.recording = None);
        };
        self.recording.iter_mut().for_each(BackgroundRecording::restart_frame);
        let (snapshot, tiled_render) = screenshot.render.as_mut()?;
        if screenshot.skips_accumulation {
            tiled_render.skip_accumulation();
        }
        // An SVG needs no renderer: the task that writes it computes it.
        match if screenshot.destination.is_svg() { Ok(1.0) } else { render_step(tiled_render, snapshot) } {
            Ok(progress) if progress < 1.0 => screenshot.progress = progress,
            Ok(_) => {
                let PendingScreenshot { destination, render, .. } = self.screenshots.pop_front()?;
                let (snapshot, tiled_render) = render?;
                self.write_task = Some(task_pool.spawn_task(TaskPriority::Normal, move |_| {
                    destination.write_screenshot(&snapshot, tiled_render, copy_image)
                }));
            }
            Err(error) => {
                self.screenshots.pop_front();
                return Some(Err(error.context("cannot take the screenshot")));
            }
        }
        None
    }
}
