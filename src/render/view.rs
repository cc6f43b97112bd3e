//! The viewpoint of a pass: the camera's, or a light's.

use glam::{DAffine3, DVec3, Mat4, Quat, UVec2, Vec2, Vec3, Vec3A};

use crate::{
    math::BoundingBox,
    scene::{OrbitCamera, compute_line_scale},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub eye: Vec3,
    pub orientation: Quat,
    /// The lower left and upper right of the frustum, as slopes from the view axis.
    pub window: [Vec2; 2],
    pub projection: Projection,
    pub size: UVec2,
    /// The position of the lower left pixel in the whole image.
    pub tile_origin: UVec2,
    pub image_size: UVec2,
    /// Whether it is one of many accumulated samples, and so may resolve detail finer than a pixel.
    pub is_supersampled: bool,
    /// Whether it is displayed in the window, where even an accumulated sample must be fast.
    pub is_realtime: bool,
}

/// Depth is reversed, from 1 at `near` to 0, which distributes floating-point precision evenly over distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// With an infinite far plane.
    Perspective { near: f32 },
    /// Its extent is that of the window at `distance`.
    Orthographic { distance: f32, near: f32, far: f32 },
}

impl View {
    pub fn new(eye: Vec3, orientation: Quat, slope: Vec2, projection: Projection, size: UVec2) -> Self {
        Self {
            eye,
            orientation,
            window: [-slope, slope],
            projection,
            size,
            tile_origin: UVec2::ZERO,
            image_size: size,
            is_supersampled: false,
            is_realtime: false,
        }
    }

    pub fn from_camera(camera: &OrbitCamera, size: UVec2, bounds: BoundingBox) -> Self {
        let slope = (camera.view_angle / 2.0).tan() * size.as_vec2() / size.y as f32;
        let projection = if camera.orthographic {
            // The last term covers the grid.
            let far =
                bounds.radius() as f32 + camera.eye().distance(bounds.center().as_vec3()) + 20.0 * camera.distance;
            Projection::Orthographic { distance: camera.distance, near: -far, far }
        } else {
            Projection::Perspective { near: camera.distance.min(1.0) * 1e-3 }
        };
        Self::new(camera.eye(), camera.orientation(), slope, projection, size)
    }

    /// Shifts the frustum by a subpixel offset.
    pub fn with_jitter(self, pixels: Vec2) -> Self {
        Self { window: self.window.map(|corner| corner + pixels * self.pixel_slope()), is_supersampled: true, ..self }
    }

    /// Moves the eye across a thin lens, and shears the frustum so that the plane at `focus_distance` stays fixed.
    pub fn with_lens_offset(self, offset: Vec2, focus_distance: f32) -> Self {
        let Projection::Perspective { .. } = self.projection else { return self };
        let window = self.window.map(|corner| corner - offset / focus_distance);
        Self { eye: self.eye + self.orientation * offset.extend(0.0), window, ..self }
    }

    /// One tile of the image.
    pub fn crop_to_tile(self, origin: UVec2, size: UVec2) -> Self {
        let window = [origin, origin + size].map(|pixel| self.window[0] + pixel.as_vec2() * self.pixel_slope());
        Self { window, size, tile_origin: origin, image_size: self.size, ..self }
    }

    /// The distance between the near and far planes of an orthographic view, or zero.
    pub fn depth_range(&self) -> f32 {
        if let Projection::Orthographic { near, far, .. } = self.projection { far - near } else { 0.0 }
    }

    /// The depth buffer value at `distance` along the view axis.
    #[inline]
    pub fn depth_from_distance(&self, distance: f32) -> f32 {
        match self.projection {
            Projection::Perspective { near } => near / distance,
            Projection::Orthographic { near, far, .. } => (far - distance) / (far - near),
        }
    }

    /// The inverse of [`Self::depth_from_distance`].
    #[inline]
    pub fn distance_from_depth(&self, depth: f32) -> f32 {
        match self.projection {
            Projection::Perspective { near } => near / depth,
            Projection::Orthographic { near, far, .. } => far - depth * (far - near),
        }
    }

    /// The factor from a slope to a length at `distance`.
    #[inline]
    pub fn compute_frustum_scale(&self, distance: f32) -> f32 {
        if let Projection::Orthographic { distance, .. } = self.projection { distance } else { distance }
    }

    /// The origin and direction of the ray through a pixel's centre, in view space with +Z forward. The direction's Z is 1.
    #[inline]
    pub fn generate_ray(&self, pixel: Vec2) -> (Vec3A, Vec3A) {
        let slope = self.window[0] + (pixel + 0.5) * self.pixel_slope();
        match self.projection {
            Projection::Perspective { .. } => (Vec3A::ZERO, slope.extend(1.0).into()),
            Projection::Orthographic { distance, .. } => ((slope * distance).extend(0.0).into(), Vec3A::Z),
        }
    }

    /// From view space with +Z forward.
    pub fn world_from_forward_view(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.orientation.as_dquat().normalize(), self.eye.as_dvec3())
            * DAffine3::from_scale(DVec3::new(1.0, 1.0, -1.0))
    }

    /// See [`compute_line_scale`].
    pub fn line_scale(&self) -> f32 {
        compute_line_scale(self.image_size.y)
    }

    /// The width in pixels of the additional prefilter for textures and specular highlights.
    pub fn filter_width(&self) -> f32 {
        if self.is_supersampled { 0.35 } else { 0.7 }
    }

    pub fn is_whole_image(&self) -> bool {
        self.size == self.image_size
    }

    pub fn pixel_slope(&self) -> Vec2 {
        (self.window[1] - self.window[0]) / self.size.as_vec2()
    }

    pub fn view_from_world(&self, point: Vec3) -> Vec3 {
        self.orientation.inverse() * (point - self.eye)
    }

    pub fn clip_from_world(&self) -> Mat4 {
        self.clip_from_offset() * Mat4::from_translation(-self.eye)
    }

    /// An offset is a world position relative to the eye, which keeps its precision however close the camera is.
    pub fn clip_from_offset(&self) -> Mat4 {
        let [min, max] = self.window;
        let (scale, center) = (2.0 / (max - min), (max + min) / (max - min));
        let rows = match self.projection {
            Projection::Perspective { near } => [
                [scale.x, 0.0, center.x, 0.0],
                [0.0, scale.y, center.y, 0.0],
                [0.0, 0.0, 0.0, near],
                [0.0, 0.0, -1.0, 0.0],
            ],
            Projection::Orthographic { distance, near, far } => [
                [scale.x / distance, 0.0, 0.0, -center.x],
                [0.0, scale.y / distance, 0.0, -center.y],
                [0.0, 0.0, 1.0 / (far - near), far / (far - near)],
                [0.0, 0.0, 0.0, 1.0],
            ],
        };
        Mat4::from_cols_array_2d(&rows).transpose() * Mat4::from_quat(self.orientation.inverse())
    }

    /// The lower left and upper right of the pixels that `bounds` may cover.
    pub fn compute_screen_rect(&self, bounds: BoundingBox) -> [UVec2; 2] {
        let clip_from_world = self.clip_from_world();
        let corners = bounds.corners().map(|corner| clip_from_world * corner.as_vec3().extend(1.0));
        if !corners.iter().all(|corner| corner.w > 0.0) {
            return [UVec2::ZERO, self.size];
        }
        let projected =
            BoundingBox::from_points(corners.map(|corner| (corner.truncate() / corner.w * 0.5 + 0.5).as_dvec3()));
        [projected.min, projected.max].map(|corner| (corner.truncate().saturate() * self.size.as_dvec2()).as_uvec2())
    }
}
