//! Screenshots and movies, for the window and the command line. It uses none of the editor's state.

mod background_recording;
mod movie_recorder;
mod movie_timeline;
mod queue;
mod render_snapshot;
mod screenshot;

pub use self::{
    movie_recorder::{FrameStream, MovieRecorder},
    movie_timeline::MovieTimeline,
    queue::{CaptureProgress, CaptureQueue},
    render_snapshot::{RenderSnapshot, RenderStep},
    screenshot::{ScreenshotDestination, generate_screenshot_path},
};
