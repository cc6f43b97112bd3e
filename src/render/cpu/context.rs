//! The per-frame constants that every shading stage reads.

use glam::{Vec2, Vec3A};

use super::lighting::Lighting;
use crate::render::{RenderRequest, view::View};

pub struct RasterContext<'a> {
    pub request: &'a RenderRequest<'a>,
    pub view: &'a View,
    pub lighting: Lighting<'a>,
}

impl<'a> RasterContext<'a> {
    pub fn new(request: &'a RenderRequest<'a>, view: &'a View) -> Self {
        Self { request, view, lighting: Lighting::new(request, view) }
    }

    /// Reconstructs the world-space position at `pixel` from the depth buffer value `depth`.
    #[inline]
    pub fn unproject(&self, pixel: Vec2, depth: f32) -> Vec3A {
        let (origin, direction) = self.view.generate_ray(pixel);
        Vec3A::from(self.view.eye) + self.rotate_to_world(origin + direction * self.view.distance_from_depth(depth))
    }

    /// Rotates `vector` from view space with +Z forward to world space.
    #[inline]
    pub fn rotate_to_world(&self, vector: Vec3A) -> Vec3A {
        self.lighting.world_from_view * vector.with_z(-vector.z)
    }

    /// The width in pixels of the texture filter. A supersampled view uses half a pixel: a mip bias of −1.
    pub fn compute_texture_filter_width(&self) -> f32 {
        if self.view.is_supersampled { 0.5 } else { 1.0 }
    }
}
