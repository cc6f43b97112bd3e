//! The movie loop, as a pipeline of two threads. A still image is a movie of one frame.
//!
//! The thread that owns the renderer steps a [`MovieRecorder`]. Another reads the [`FrameStream`], which poses the next
//! frame before it yields one to encode. At most two frames are in flight, so memory does not grow with the length.

use std::{
    sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    time::Duration,
};

use anyhow::{Context, Result};
use image::DynamicImage;

use super::{
    movie_timeline::MovieTimeline,
    render_snapshot::{RenderSnapshot, RenderStep},
};
use crate::{
    export::{MovieEncoder, OutputFormat},
    render::{Encoding, RenderQuality, Renderer, TiledRender},
};

/// How long a step waits for the other thread: long enough not to spin, and short enough to keep a window responsive.
pub(super) const POLL_TIMEOUT: Duration = Duration::from_millis(15);

pub struct MovieRecorder {
    posed_frames: Receiver<RenderSnapshot>,
    rendered_frames: Sender<Result<DynamicImage>>,
    current_frame: Option<RenderSnapshot>,
    tiled_render: Option<TiledRender>,
    encoding: Encoding,
    quality: RenderQuality,
    frame_index: u32,
    frame_count: u32,
}

impl MovieRecorder {
    /// Each frame is `snapshot` with the poses and the camera of `timeline`. Dropping either result stops the other.
    pub fn new(
        snapshot: RenderSnapshot,
        timeline: MovieTimeline,
        format: OutputFormat,
        quality: RenderQuality,
    ) -> (Self, FrameStream) {
        let ((pose_sender, pose_receiver), (image_sender, image_receiver)) = (channel(), channel());
        let (frame_count, frame_rate) = (timeline.frame_count, snapshot.settings.movie.frame_rate);
        let recorder = Self {
            posed_frames: pose_receiver,
            rendered_frames: image_sender,
            current_frame: None,
            tiled_render: None,
            encoding: if format.is_linear() { Encoding::Linear } else { Encoding::Display },
            quality,
            frame_index: 0,
            frame_count,
        };
        let encoder =
            MovieEncoder { format, size: snapshot.size, frame_count, frame_rate, transparent: snapshot.transparent };
        let mut stream = FrameStream {
            encoder,
            posed_frames: pose_sender,
            rendered_frames: image_receiver,
            source: Some((snapshot, timeline)),
            posed_count: 0,
        };
        // The first frame can render while the encoding thread is still busy with an earlier movie.
        stream.pose_next_frame();
        (recorder, stream)
    }

    /// Does a bounded amount of work, and returns the progress of the whole movie. Returns `None` once there is nothing
    /// more to render. A render error goes to the [`FrameStream`].
    pub fn step_render(&mut self, render_step: RenderStep) -> Option<f32> {
        if self.frame_index == self.frame_count {
            return None;
        }
        let snapshot = match self.current_frame.take().map_or_else(|| self.posed_frames.recv_timeout(POLL_TIMEOUT), Ok)
        {
            Ok(snapshot) => snapshot,
            Err(RecvTimeoutError::Timeout) => return Some(self.compute_progress(0.0)),
            Err(RecvTimeoutError::Disconnected) => return None,
        };
        let mut tiled_render =
            self.tiled_render.take().unwrap_or_else(|| TiledRender::new(snapshot.size, self.encoding, self.quality));
        match render_step(&mut tiled_render, &snapshot) {
            Ok(frame_progress) if frame_progress < 1.0 => {
                (self.current_frame, self.tiled_render) = (Some(snapshot), Some(tiled_render));
                Some(self.compute_progress(frame_progress))
            }
            result => {
                self.frame_index = if result.is_ok() { self.frame_index + 1 } else { self.frame_count };
                self.rendered_frames.send(result.map(|_| tiled_render.into_image())).ok()?;
                Some(self.compute_progress(0.0))
            }
        }
    }

    /// Steps until there is nothing more to render. A render error names `scene_name`.
    pub fn render_all_frames(mut self, renderer: &mut Renderer, scene_name: &str, report_progress: impl Fn(f32)) {
        let mut render_step = |tiled_render: &mut TiledRender, snapshot: &RenderSnapshot| {
            tiled_render.step(renderer, &snapshot.as_request()).with_context(|| format!("cannot render {scene_name}"))
        };
        while let Some(progress) = self.step_render(&mut render_step) {
            report_progress(progress);
        }
    }

    /// Discards the partial frame. Required after anything else has used the renderer between steps.
    pub fn restart_frame(&mut self) {
        self.tiled_render = None;
    }

    fn compute_progress(&self, frame_progress: f32) -> f32 {
        (self.frame_index as f32 + frame_progress) / self.frame_count as f32
    }
}

/// Yields each frame of a [`MovieRecorder`] in order, and blocks until it is rendered.
pub struct FrameStream {
    /// Has the format, size and length of these frames.
    pub encoder: MovieEncoder,
    posed_frames: Sender<RenderSnapshot>,
    rendered_frames: Receiver<Result<DynamicImage>>,
    /// `None` once every frame is posed, which frees the scene before a slow encoding.
    source: Option<(RenderSnapshot, MovieTimeline)>,
    posed_count: u32,
}

impl FrameStream {
    fn pose_next_frame(&mut self) {
        let Some((snapshot, timeline)) = &self.source else { return };
        let (objects, camera) = timeline.evaluate_frame(self.posed_count);
        // The overlay lines mark edges of the snapshot's own pose.
        let lines = if objects == snapshot.objects { snapshot.lines.clone() } else { Vec::new() };
        _ = self.posed_frames.send(RenderSnapshot { objects, lines, camera, ..snapshot.clone() });
        self.posed_count += 1;
        self.source.take_if(|(_, timeline)| timeline.frame_count == self.posed_count);
    }
}

impl Iterator for FrameStream {
    type Item = Result<DynamicImage>;

    fn next(&mut self) -> Option<Self::Item> {
        self.pose_next_frame();
        self.rendered_frames.recv().ok()
    }
}
