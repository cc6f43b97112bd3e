//! A movie that the window records. A task prepares, encodes and saves it, while the window steps its recorder.

use std::{
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, Sender, channel},
};

use anyhow::{Context, Result};
use tempfile::TempPath;

use super::{
    movie_recorder::{MovieRecorder, POLL_TIMEOUT},
    movie_timeline::MovieTimeline,
    render_snapshot::{RenderSnapshot, RenderStep},
};
use crate::{
    export::{OutputFormat, StagingDirectory, commit_file},
    render::RenderQuality,
    scene::SceneInstance,
    settings::MovieFormat,
    util::{
        file_system::find_unused_path,
        task::{ProgressReporter, Task, TaskPool, TaskPriority},
    },
};

pub struct BackgroundRecording {
    /// Gives the path of the movie, or of the directory of frames.
    task: Task<PathBuf>,
    /// Receives the recorder once the task has fitted the camera.
    recorder_receiver: Receiver<MovieRecorder>,
    recorder: Option<MovieRecorder>,
}

impl BackgroundRecording {
    /// `instances` are those of `snapshot`, each with its selected clip.
    pub fn new(
        path: PathBuf,
        snapshot: RenderSnapshot,
        instances: Vec<(SceneInstance, Option<usize>)>,
        task_pool: &TaskPool,
    ) -> Self {
        let (recorder_sender, recorder_receiver) = channel();
        let task = task_pool.spawn_task(TaskPriority::Normal, move |progress| {
            let timeline = MovieTimeline::new(instances, snapshot.camera, &snapshot.settings)?;
            record_movie(path, snapshot, timeline, &recorder_sender, progress)
        });
        Self { task, recorder_receiver, recorder: None }
    }

    /// After cancellation through this, the recording still needs steps until the task has removed its files.
    pub fn progress(&self) -> &ProgressReporter {
        self.task.progress()
    }

    pub fn restart_frame(&mut self) {
        self.recorder.iter_mut().for_each(MovieRecorder::restart_frame);
    }

    /// Does a bounded amount of work. Returns a message for the user once the recording has ended.
    pub fn step_recording(&mut self, render_step: RenderStep) -> Option<Result<String>> {
        let is_cancelled = self.progress().is_cancelled();
        self.recorder = self.recorder.take().or_else(|| self.recorder_receiver.try_recv().ok());
        if !is_cancelled && self.recorder.as_mut().and_then(|recorder| recorder.step_render(render_step)).is_some() {
            return None;
        }
        // Dropping the recorder unblocks a task that is waiting for a frame.
        self.recorder = None;
        Some(match self.task.wait_for_result(POLL_TIMEOUT)? {
            Ok(path) => Ok(format!("Saved {}", path.display())),
            Err(_) if is_cancelled => Ok("The recording was cancelled".to_owned()),
            Err(error) => Err(error.context("cannot record the movie")),
        })
    }
}

fn record_movie(
    mut path: PathBuf,
    mut snapshot: RenderSnapshot,
    mut timeline: MovieTimeline,
    recorder_sender: &Sender<MovieRecorder>,
    progress: &ProgressReporter,
) -> Result<PathBuf> {
    let movie = snapshot.settings.movie.clone();
    progress.report_progress("Preparing", 0.0)?;
    if path.extension().is_none() {
        path = find_unused_path(&path.with_extension(movie.format.extension()));
    }
    let mut format = OutputFormat::from_path(&path)?;
    if movie.format != MovieFormat::Frames {
        format = format.to_single_file_format()?;
    }
    format.check_support(movie.frame_rate)?;
    format.apply_movie_settings(&mut snapshot.settings, snapshot.transparent);
    let staging = StagingDirectory::create_near(&path)?;
    if movie.fit {
        timeline.center_camera(progress)?;
        timeline.fit_camera_distance(snapshot.size.x as f32 / snapshot.size.y as f32, progress)?;
    }

    let (recorder, mut stream) = MovieRecorder::new(snapshot, timeline, format, RenderQuality::Final);
    recorder_sender.send(recorder).ok().context("the window has closed")?;
    let encoder = stream.encoder;
    let frames = (0..encoder.frame_count).map_while(|index| {
        let reported = progress.report_progress("Recording", index as f32 / encoder.frame_count as f32);
        reported.map_or_else(|error| Some(Err(error)), |()| stream.next())
    });
    let mut files = encoder.encode_frames(frames, &staging, progress)?;

    progress.report_progress("Saving", 1.0)?;
    if matches!(format, OutputFormat::Images(_)) {
        commit_image_sequence(files, &path)
    } else {
        commit_file(files.pop().context("the encoder wrote no file")?, &path).map(|()| path)
    }
}

/// The user has agreed to replace at most one file, so the frames go in a new directory, whose path is returned.
fn commit_image_sequence(files: Vec<TempPath>, path: &Path) -> Result<PathBuf> {
    let directory = find_unused_path(&path.with_extension(""));
    for (index, file) in files.into_iter().enumerate() {
        commit_file(file, &directory.join(format!("{index:04}")).with_extension(path.extension().unwrap_or_default()))?;
    }
    Ok(directory)
}
