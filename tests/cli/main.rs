//! Runs the real executable, as scripts do.

mod access;
mod batches;
mod convert;
mod cpu;
mod failures;
mod file_lights;
mod images;
mod measurements;
mod movies;
mod reports;
mod scene_files;
mod settings_page;
mod shading;
#[path = "../stored_names/mod.rs"]
mod stored_names;
mod support;
