//! Infrastructure that is independent of 3D graphics.

pub mod disk_cache;
pub mod file_system;
pub mod file_watcher;
pub mod log_file;
pub mod task;
pub mod text_sanitization;
pub mod text_shaping;
