//! `micro3d render`, as a pipeline of three threads: one loads the next model, one renders, and one encodes and writes.

mod job;
mod output_names;
mod output_writer;

use std::{panic::resume_unwind, path::PathBuf, sync::mpsc::sync_channel, thread};

use anyhow::{Context, Result};
use indicatif::ProgressBar;

pub use self::job::RenderJob;
use self::output_writer::{OutputWriter, PendingOutput};
use super::{
    renderer::{HeadlessRenderer, OutputOptions},
    scene::PreparedScene,
};
use crate::{
    capture::{MovieRecorder, MovieTimeline},
    editor::scene_loader::{LoadedScene, SceneOptions},
    export::encode_svg,
    render::cpu::find_visible_edges,
    util::{task::ProgressReporter, text_sanitization::sanitize_line},
};

/// In a batch, images of up to this many pixels are thumbnails, which get fewer samples by default.
const MAX_THUMBNAIL_PIXELS: u32 = 1280 * 720;
const PROGRESS_STEPS_PER_MODEL: u64 = 1000;

/// A model that fails is reported and the others continue. Returns whether everything was written.
pub fn run_render(job: &RenderJob, options: &SceneOptions, output: &OutputOptions, bar: &ProgressBar) -> Result<bool> {
    if job.is_svg {
        render_svg_files(job, options, output, bar)
    } else {
        render_raster_files(job, options, output, bar)
    }
}

fn render_raster_files(
    job: &RenderJob,
    options: &SceneOptions,
    output: &OutputOptions,
    bar: &ProgressBar,
) -> Result<bool> {
    let group_count = job.input_groups.len();
    job.format.check_support(options.resolve_settings().movie.frame_rate)?;
    let writer = OutputWriter::new(job, output.size)?;
    bar.set_length(PROGRESS_STEPS_PER_MODEL * group_count as u64);
    thread::scope(|scope| {
        let ((scene_sender, scenes), (output_sender, outputs)) = (sync_channel(0), sync_channel(1));
        scope.spawn(move || {
            job.input_groups
                .iter()
                .try_for_each(|paths| scene_sender.send(load_input(paths, job, options, output)).ok())
        });
        let mut headless = HeadlessRenderer::new(options, output, true)?;
        let writer_thread = scope.spawn(|| writer.write_outputs(outputs));
        let mut is_complete = true;
        for (index, (paths, loaded)) in job.input_groups.iter().zip(scenes).enumerate() {
            let name = paths[0].display().to_string();
            bar.set_message(format!("{}/{group_count} {}", index + 1, sanitize_line(&name)));
            let (prepared, timeline) = match loaded {
                Ok(loaded) => loaded,
                Err(error) => {
                    _ = output_sender.send(Err(error));
                    continue;
                }
            };
            is_complete &= prepared.is_complete;
            let snapshot = headless.create_snapshot(&prepared, output);
            let (recorder, frames) = MovieRecorder::new(snapshot, timeline, job.format, job.quality);
            _ = output_sender.send(Ok(PendingOutput { frames, source_paths: prepared.source_paths }));
            recorder.render_all_frames(&mut headless.renderer, &name, |fraction| {
                let model_steps = (PROGRESS_STEPS_PER_MODEL as f32 * fraction) as u64;
                bar.set_position(PROGRESS_STEPS_PER_MODEL * index as u64 + model_steps);
            });
        }
        drop(output_sender);
        Ok(writer_thread.join().unwrap_or_else(|panic| resume_unwind(panic)) && is_complete)
    })
}

/// Writes line drawings with hidden lines removed, which need no OpenGL.
fn render_svg_files(
    job: &RenderJob,
    options: &SceneOptions,
    output: &OutputOptions,
    bar: &ProgressBar,
) -> Result<bool> {
    let mut writer = OutputWriter::new(job, output.size)?;
    let mut render_input = |index: usize, paths: &[PathBuf]| -> Result<bool> {
        let (prepared, timeline) = load_input(paths, job, options, output)?;
        let render_frame = |frame_index| {
            let (instances, camera) = timeline.evaluate_frame(frame_index);
            let segments = find_visible_edges(&instances, &camera, output.size, &prepared.scene.settings)?;
            writer.staging.stage_bytes(encode_svg(&segments, output.size, output.transparent).as_bytes())
        };
        let files: Result<_> = (0..timeline.frame_count).map(render_frame).collect();
        writer.commit_files(index, files.with_context(|| format!("cannot render {}", paths[0].display()))?)?;
        Ok(prepared.is_complete)
    };
    bar.set_length(job.input_groups.len() as u64);
    let mut is_complete = true;
    for (index, paths) in job.input_groups.iter().enumerate() {
        is_complete &= render_input(index, paths).inspect_err(|error| log::error!("{error:#}")).unwrap_or(false);
        bar.inc(1);
    }
    Ok(is_complete)
}

fn load_input(
    paths: &[PathBuf],
    job: &RenderJob,
    options: &SceneOptions,
    output: &OutputOptions,
) -> Result<(PreparedScene, MovieTimeline)> {
    let mut prepared = PreparedScene::from_paths(paths, options, output.compute_aspect_ratio())?;
    let scene = &mut prepared.scene;
    let timeline = if job.is_movie {
        job.format.apply_movie_settings(&mut scene.settings, output.transparent);
        create_timeline(scene, options, output).with_context(|| paths[0].display().to_string())?
    } else {
        if job.input_groups.len() > 1 && output.size.element_product() <= MAX_THUMBNAIL_PIXELS {
            scene.settings.reduce_default_samples();
        }
        MovieTimeline::from_still(scene.instances.clone(), scene.camera)
    };
    Ok((prepared, timeline))
}

/// Fits the camera parameters that no flag sets, so that no frame is cropped.
fn create_timeline(scene: &LoadedScene, options: &SceneOptions, output: &OutputOptions) -> Result<MovieTimeline> {
    let instances = scene.instances.iter().cloned().zip(scene.clip_indices.clone()).collect();
    let mut timeline = MovieTimeline::new(instances, scene.camera, &scene.settings)?;
    if options.resolve_settings().movie.fit && options.view.position.is_none() {
        let progress = ProgressReporter::default();
        if options.view.focal_point.is_none() {
            timeline.center_camera(&progress)?;
        }
        timeline.fit_camera_distance(output.compute_aspect_ratio(), &progress)?;
    }
    Ok(timeline)
}
