//! `micro3d bench`.

use std::{
    io::{Write, stdout},
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::{
    renderer::{HeadlessRenderer, OutputOptions},
    scene::PreparedScene,
};
use crate::{
    capture::{MovieRecorder, MovieTimeline, RenderSnapshot},
    editor::scene_loader::SceneOptions,
    export::{OutputFormat, ProtectedPaths, save_image},
    render::{RenderQuality, Renderer},
    scene::Pose,
};

/// Scripts depend on the names of the JSON fields.
#[derive(Serialize)]
pub struct BenchReport {
    #[serde(rename = "frame_ms")]
    mean_frame_ms: f64,
    #[serde(rename = "worst_frame_ms")]
    max_frame_ms: f64,
    #[serde(rename = "frames")]
    frame_count: u32,
    /// From the file to a scene in memory.
    #[serde(rename = "load_s")]
    load_seconds: f64,
    /// From there to the end of the first frame: uploads, LOD builds, shader compilation and shadow maps.
    #[serde(rename = "prepare_s")]
    prepare_seconds: f64,
    #[serde(rename = "renderer")]
    device_name: String,
    #[serde(rename = "resolution")]
    resolution: [u32; 2],
    /// The mean time of each pass in milliseconds, if the settings enable pass timing.
    #[serde(rename = "passes", skip_serializing_if = "Vec::is_empty")]
    pass_times: Vec<(&'static str, f64)>,
}

impl BenchReport {
    pub fn print_report(&self, as_json: bool) -> Result<()> {
        if as_json {
            return Ok(writeln!(stdout(), "{}", serde_json::to_string(self)?)?);
        }
        let Self { mean_frame_ms, max_frame_ms, frame_count, load_seconds, prepare_seconds, device_name, .. } = self;
        let [width, height] = self.resolution;
        let passes: String = self.pass_times.iter().map(|(pass, time)| format!("\n{time:8.2} ms  {pass}")).collect();
        Ok(writeln!(
            stdout(),
            "{mean_frame_ms:.2} ms a frame (worst {max_frame_ms:.2}) over {frame_count} frames at {width}x{height}\n\
             loaded in {load_seconds:.3} s, prepared in {prepare_seconds:.3} s, on {device_name}{passes}"
        )?)
    }
}

pub struct BenchMotion {
    pub frame_count: u32,
    /// Over all frames.
    pub orbit_degrees: f32,
    /// Whether the selected clip plays once over all frames.
    pub plays_clip: bool,
}

/// Renders each frame of `motion` without accumulation, and waits for it. Saves the last to `output_path`, if any.
pub fn run_bench(
    path: PathBuf,
    motion: &BenchMotion,
    output_path: Option<&Path>,
    options: &SceneOptions,
    output: &OutputOptions,
) -> Result<BenchReport> {
    let mut headless = HeadlessRenderer::new(options, output, false)?;
    let load_start = Instant::now();
    let prepared = PreparedScene::from_paths(std::slice::from_ref(&path), options, output.compute_aspect_ratio())?;
    ensure!(prepared.is_complete, "{}: not every model could be read", path.display());
    let load_seconds = load_start.elapsed().as_secs_f64();

    let mut protected_paths = ProtectedPaths::default();
    protected_paths.add_paths(&prepared.source_paths);
    output_path.map(|path| protected_paths.ensure_writable(path)).transpose()?;

    let mut snapshot = headless.create_snapshot(&prepared, output);
    let renderer = &mut headless.renderer;
    if let Some(backend) = renderer.select_opengl(&snapshot.as_request())? {
        backend.start_lod_builds(&snapshot.as_request())?;
        while !backend.poll_lod_builds() {}
    }
    let frame_count = motion.frame_count;
    let mut time_frame = |frame_index: u32| -> Result<_> {
        let (start, fraction) = (Instant::now(), frame_index as f32 / frame_count as f32);
        snapshot.camera.azimuth = prepared.scene.camera.azimuth + (motion.orbit_degrees * fraction).to_radians();
        for (instance, clip_index) in snapshot.objects.iter_mut().zip(&prepared.scene.clip_indices) {
            if let Some(clip) = clip_index.filter(|_| motion.plays_clip).map(|index| &instance.scene.clips[index]) {
                instance.pose = Arc::new(Pose::from_clip(&instance.scene, clip, clip.duration * fraction));
            }
        }
        renderer.render_frame(&snapshot.as_request())?;
        renderer.wait_until_idle();
        Ok((start.elapsed().as_secs_f64(), renderer.take_frame_timing().unwrap_or_default().passes))
    };
    time_frame(0)?;
    let prepare_seconds = load_start.elapsed().as_secs_f64() - load_seconds;
    let (frame_seconds, pass_times): (Vec<_>, Vec<_>) = (1..=frame_count).map(time_frame).collect::<Result<_>>()?;
    let compute_mean = |&(pass, _): &(&'static str, _)| {
        let times = pass_times.iter().flatten().filter(|(name, _)| *name == pass).map(|(_, time)| time.as_secs_f64());
        (pass, 1000.0 * times.sum::<f64>() / f64::from(frame_count))
    };
    if let Some(output_path) = output_path {
        save_frame(renderer, snapshot, &path, output_path)?;
    }
    Ok(BenchReport {
        mean_frame_ms: 1000.0 * frame_seconds.iter().sum::<f64>() / f64::from(frame_count),
        max_frame_ms: 1000.0 * frame_seconds.into_iter().fold(0.0, f64::max),
        frame_count,
        load_seconds,
        prepare_seconds,
        device_name: renderer.device_name(),
        resolution: output.size.to_array(),
        pass_times: pass_times[0].iter().map(compute_mean).collect(),
    })
}

fn save_frame(renderer: &mut Renderer, snapshot: RenderSnapshot, input_path: &Path, output_path: &Path) -> Result<()> {
    let timeline = MovieTimeline::from_still(snapshot.objects.clone(), snapshot.camera);
    let format = OutputFormat::from_path(output_path)?;
    let (recorder, mut frames) = MovieRecorder::new(snapshot, timeline, format, RenderQuality::Interactive);
    recorder.render_all_frames(renderer, &input_path.display().to_string(), drop);
    save_image(&frames.next().context("the renderer stopped")??, output_path)
}
