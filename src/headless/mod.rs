//! The commands that need no window: `render`, `bench`, `info`, `convert` and `devices`.

mod bench;
mod convert;
mod devices;
mod info;
mod info_report;
mod render;
mod renderer;
mod scene;

pub use self::{
    bench::{BenchMotion, run_bench},
    convert::run_convert,
    devices::print_devices,
    info::{InfoOptions, run_info},
    render::{RenderJob, run_render},
    renderer::OutputOptions,
};
