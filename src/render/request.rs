//! Everything that an image depends on.

use std::sync::Arc;

use glam::{DVec3, Quat, UVec2, Vec2, Vec3};

use super::view::View;
use crate::{
    ibl::BakedEnvironment,
    math::{BoundingBox, sampling::sample_r2},
    scene::{OrbitCamera, OverlayLines, SceneInstance},
    settings::{Settings, ViewChannel},
};

/// Slightly below the model, so that a flat base does not z-fight with the ground plane.
pub const GROUND_HEIGHT: f32 = -0.001;
/// The half size of the grid, in multiples of the camera's distance.
pub const GRID_EXTENT: f32 = 6.0;
/// The roughness at which the prefiltered environment is sampled for a fully blurred skybox.
pub const MAX_SKYBOX_ROUGHNESS: f32 = 0.6;

#[derive(Clone, Copy)]
pub struct RenderRequest<'a> {
    pub objects: &'a [SceneInstance],
    /// Composited over the tone-mapped image.
    pub lines: &'a [OverlayLines],
    pub environment: &'a Arc<BakedEnvironment>,
    pub settings: &'a Settings,
    pub camera: OrbitCamera,
    pub size: UVec2,
    /// Omits the skybox and the background.
    pub transparent: bool,
}

impl RenderRequest<'_> {
    pub fn view(&self) -> View {
        View::from_camera(&self.camera, self.size, self.bounds())
    }

    pub fn world_from_environment(&self) -> Quat {
        Quat::from_rotation_y(self.settings.environment.rotation.to_radians())
    }

    pub fn bounds(&self) -> BoundingBox {
        self.objects.iter().map(SceneInstance::world_bounds).collect()
    }

    /// With lighting disabled, the shaded view shows the base colour.
    pub fn channel(&self) -> ViewChannel {
        match self.settings.view.channel {
            ViewChannel::Shaded if !self.settings.shading.lighting => ViewChannel::BaseColor,
            channel => channel,
        }
    }

    /// The colours of the grid lines along world X and Z: each is that of the first object's file axis that is parallel to
    /// it, as in the axis widget, or grey if none is.
    pub fn select_grid_axis_colors(&self) -> [Vec3; 2] {
        const AXIS_COLORS: [Vec3; 3] =
            [Vec3::new(0.60, 0.09, 0.11), Vec3::new(0.14, 0.42, 0.07), Vec3::new(0.10, 0.18, 0.75)];
        let world_from_file = self.objects.first().map(|object| object.world_from_file).unwrap_or_default();
        let file_axes = DVec3::AXES.map(|axis| world_from_file.transform_vector3(axis).normalize());
        [DVec3::X, DVec3::Z].map(|line| {
            let axis_index = file_axes.iter().position(|axis| axis.dot(line).abs() > 0.999);
            axis_index.map_or(Vec3::splat(0.5), |index| AXIS_COLORS[index])
        })
    }

    pub fn has_atoms(&self) -> bool {
        self.objects.iter().any(|object| object.scene.molecule.is_some())
    }

    pub fn is_shaded(&self) -> bool {
        self.channel() == ViewChannel::Shaded
    }

    pub fn encodes_srgb(&self) -> bool {
        self.channel().is_color() && self.settings.gamma.enabled
    }

    /// The number of samples in the final image.
    pub fn sample_count(&self, default_count: u32) -> u32 {
        match self.settings.refinement.samples {
            // Depth of field converges more slowly than an edge does.
            0 if self.settings.lens.aperture > 0.0 => 4 * default_count,
            0 => default_count,
            requested_count => requested_count,
        }
    }

    /// The view of sample `index` of `count`: offset on the lens, and jittered within a square of `filter_size` pixels.
    pub fn build_jittered_view(&self, view: &View, index: u32, count: u32, filter_size: f32) -> View {
        const GOLDEN_ANGLE: f32 = 2.399_963;
        let jitter = if self.settings.antialiasing.enabled { sample_r2(index) - 0.5 } else { Vec2::ZERO };
        // A Vogel spiral, from the centre outward.
        let lens_point = Vec2::from_angle(GOLDEN_ANGLE * index as f32) * ((index as f32 + 0.5) / count as f32).sqrt();
        let aperture = if self.is_shaded() { self.settings.lens.aperture } else { 0.0 };
        view.with_jitter(jitter * filter_size).with_lens_offset(lens_point * aperture, self.camera.distance)
    }

    /// As a linear factor.
    pub fn exposure(&self) -> f32 {
        if self.is_shaded() { self.settings.tonemap.exposure.exp2() } else { 1.0 }
    }
}

/// The image height divided by the point size. Sparse clouds get large points, and dense ones small points.
pub fn compute_points_per_image_height(point_count: usize) -> usize {
    (2 * point_count.isqrt()).next_power_of_two().clamp(64, 512)
}
