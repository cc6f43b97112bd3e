//! The limits on the size and total memory of decoded images.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, ensure};

use crate::import::limits;

/// The memory that the decoded images of one import have reserved.
#[derive(Default)]
pub struct ImageMemoryBudget(AtomicU64);

impl ImageMemoryBudget {
    /// Call it before allocating the image.
    pub fn reserve_image(&self, width: u32, height: u32) -> Result<()> {
        let pixel_count = u64::from(width) * u64::from(height);
        ensure!(pixel_count > 0, "invalid image size {width} × {height}");
        limits::IMAGE_PIXELS.check_count(pixel_count)?;
        self.reserve_bytes(4 * pixel_count)
    }

    pub fn reserve_bytes(&self, byte_count: u64) -> Result<()> {
        limits::IMAGE_BYTES.check_count(self.0.fetch_add(byte_count, Relaxed) + byte_count)
    }
}
