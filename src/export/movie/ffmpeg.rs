//! MP4 and WebM, by piping raw frames to the `ffmpeg` on the `PATH`.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use glam::UVec2;
use image::{RgbImage, RgbaImage};

use super::{MovieEncoder, OutputFormat};
use crate::{
    export::{StagingDirectory, composite_over_white},
    util::task::ProgressReporter,
};

/// Without these, players guess the matrix from the size, and colours shift. Recent versions of ffmpeg tag the stream
/// from the properties of its frames, which `setparams` sets, and older ones from the output options.
const SRGB_ARGUMENTS: &str = "-vf scale=out_color_matrix=bt709:out_range=tv,\
                       setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1 \
                       -color_range tv -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";

fn create_command() -> Command {
    let mut command = Command::new("ffmpeg");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    command
}

pub fn check_availability() -> Result<()> {
    match create_command().arg("-version").status() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!(
                "MP4 and WebM need ffmpeg, which is not on the PATH; install it, or write a GIF, a PNG or numbered frames"
            )
        }
        result => result.map(drop).context("cannot start ffmpeg"),
    }
}

/// Kills the process on drop, unless it has exited.
struct ChildProcessGuard(Child);

impl Drop for ChildProcessGuard {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// `path` must be absolute, so that ffmpeg parses it as neither an option nor a protocol.
pub fn encode_video(
    movie: &MovieEncoder,
    frames: impl Iterator<Item = Result<RgbaImage>>,
    path: &Path,
    staging: &StagingDirectory,
    progress: &ProgressReporter,
) -> Result<()> {
    // Players require H.264 with 4:2:0 chroma subsampling, which needs an even width and height.
    let size =
        if movie.format == OutputFormat::Mp4 { movie.size.map(|side| side.next_multiple_of(2)) } else { movie.size };
    let has_alpha = movie.transparent && movie.format == OutputFormat::WebM;
    let (input_pixel_format, output_pixel_format) = if has_alpha { ("rgba", "yuva420p") } else { ("rgb24", "yuv420p") };
    let codec_arguments = if movie.format == OutputFormat::Mp4 {
        "-c:v h264 -crf 18 -movflags +faststart -f mp4"
    } else {
        "-c:v vp9 -crf 24 -b:v 0 -cpu-used 3 -row-mt 1 -f webm"
    };
    let arguments = format!(
        "-loglevel error -y -f rawvideo -pixel_format {input_pixel_format} -video_size {}x{} -framerate {} -i pipe:0 \
         {SRGB_ARGUMENTS} -pix_fmt {output_pixel_format} {codec_arguments}",
        size.x, size.y, movie.frame_rate
    );
    let error_log = staging.create_file()?;
    let mut command = create_command();
    command.args(arguments.split(' ')).arg(path).stdin(Stdio::piped()).stderr(error_log.reopen()?);
    let mut process = ChildProcessGuard(command.spawn().context("cannot start ffmpeg")?);

    let mut pipe = process.0.stdin.take().context("cannot open the standard input of ffmpeg")?;
    let mut wrote_all_frames = true;
    for frame in frames {
        let bytes =
            if has_alpha { frame?.into_raw() } else { pad_image(composite_over_white(&frame?), size).into_raw() };
        if pipe.write_all(&bytes).is_err() {
            wrote_all_frames = false;
            break;
        }
    }
    drop(pipe);
    let status = loop {
        match process.0.try_wait()? {
            Some(status) => break status,
            None => progress.report_progress("Encoding", 1.0)?,
        }
        std::thread::sleep(Duration::from_millis(20));
    };
    if !(status.success() && wrote_all_frames) {
        let error_log = fs::read(&error_log)?;
        bail!("ffmpeg failed ({status}): {}", String::from_utf8_lossy(&error_log).lines().next().unwrap_or_default());
    }
    Ok(())
}

/// Extends `image` to `size` by repeating its last column and row.
fn pad_image(image: RgbImage, size: UVec2) -> RgbImage {
    let (width, height) = image.dimensions();
    if size == UVec2::new(width, height) {
        return image;
    }
    RgbImage::from_fn(size.x, size.y, |x, y| image[(x.min(width - 1), y.min(height - 1))])
}
