//! Overlay lines, which are unlit and cast no shadows.

use std::sync::Arc;

use glam::{DAffine3, Vec3};

#[derive(Clone, Debug)]
pub struct OverlayLines {
    /// Renderers upload them again only when the pointer changes.
    pub segments: Arc<Vec<[Vec3; 2]>>,
    pub world_from_local: DAffine3,
    /// In sRGB, unaffected by exposure and tone mapping.
    pub color: [u8; 3],
    /// In pixels, before [`compute_line_scale`].
    pub width: f32,
    /// The opacity of occluded parts: 0 hides them, and 1 draws them on top.
    pub hidden_opacity: f32,
}

/// The line width factor for an image of `height` pixels, which keeps lines proportional at high resolutions.
pub fn compute_line_scale(height: u32) -> f32 {
    (height as f32 / 1000.0).max(1.0)
}

impl PartialEq for OverlayLines {
    fn eq(&self, other: &Self) -> bool {
        let style = |lines: &Self| (lines.world_from_local, lines.color, lines.width, lines.hidden_opacity);
        Arc::ptr_eq(&self.segments, &other.segments) && style(self) == style(other)
    }
}
