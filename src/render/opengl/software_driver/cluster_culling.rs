//! Frustum culling and LOD selection on the CPU.

use std::ops::Range;

use glam::{Affine3A, IVec2, Mat3A, Mat4, U16Vec2, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4};

use crate::{
    geometry::lod::ClusterBounds,
    render::{
        Projection, View,
        opengl::gpu_scene::{DrawSet, InstanceRecord},
    },
};

/// The side of a square of pixels that occludes, or fails to, as a whole.
pub const TILE_SIZE: usize = 4;
/// Bounds are moved nearer by this fraction, so that rounding never lets a flat surface occlude itself.
pub const DEPTH_BIAS: f32 = 1e-3;

/// A cluster of one instance that is inside the view frustum.
#[derive(Clone)]
pub struct VisibleCluster {
    pub batch_index: u32,
    pub instance_index: u32,
    /// Relative to the first index of the instance's mesh.
    pub indices: Range<u32>,
    /// Of its nearest point.
    pub depth: f32,
    /// The first and the last tile that it may touch.
    pub tiles: [U16Vec2; 2],
}

impl VisibleCluster {
    /// The pixels of its tiles. The maximum is exclusive, and may exceed the viewport.
    pub fn compute_pixel_rect(&self) -> [IVec2; 2] {
        [self.tiles[0], self.tiles[1] + 1].map(|tile| tile.as_ivec2() * TILE_SIZE as i32)
    }
}

/// In the order of the batches. Each has an error of less than `lod_tolerance` pixels.
pub fn select_clusters(set: &DrawSet, view: &View, lod_tolerance: f32) -> Vec<VisibleCluster> {
    let view_from_world = Affine3A::from_rotation_translation(view.orientation, view.eye).inverse();
    let max_slope = set.fixed_lod_tolerance.unwrap_or(lod_tolerance) * view.pixel_slope().min_element();
    let mut clusters = Vec::new();
    for (batch_index, instances) in (0..).zip(&set.batches) {
        for instance_index in instances.clone() {
            let instance = &set.instances[instance_index as usize];
            let (projector, deformed) = (Projector::new(view, view_from_world, instance), instance.deformed_bounds());
            let max_error = |center, radius| {
                let (center, radius) = deformed.map_or((center, radius), |bounds| (bounds.center, bounds.radius));
                max_slope * projector.compute_frustum_scale(center, radius) / projector.max_scale
            };
            clusters.extend(set.find_mesh(instance).hierarchy.select_clusters(max_error).filter_map(|cluster| {
                let (depth, tiles) = projector.project(deformed.unwrap_or(cluster.bounds))?;
                Some(VisibleCluster { batch_index, instance_index, indices: cluster.indices.clone(), depth, tiles })
            }));
        }
    }
    clusters
}

pub fn unpack_world_from_mesh(instance: &InstanceRecord) -> Mat4 {
    let [x, y, z] = instance.world_from_mesh_rows;
    Mat4::from_cols(x, y, z, Vec4::W).transpose()
}

/// Projects the bounds of one instance's clusters.
struct Projector<'a> {
    view: &'a View,
    view_from_mesh: Affine3A,
    /// No length grows by more than this.
    max_scale: f32,
    pixel_padding: f32,
    world_padding: f32,
}

impl<'a> Projector<'a> {
    fn new(view: &'a View, view_from_world: Affine3A, instance: &InstanceRecord) -> Self {
        let view_from_mesh = view_from_world * Affine3A::from_mat4(unpack_world_from_mesh(instance));
        // Gershgorin's bound on the largest eigenvalue, which is exact unless the instance is sheared.
        let gram_matrix: Mat3A = view_from_mesh.matrix3.transpose() * view_from_mesh.matrix3;
        Self {
            view,
            view_from_mesh,
            max_scale: (gram_matrix.abs() * Vec3A::ONE).max_element().sqrt(),
            pixel_padding: 1.0 + instance.screen_padding * view.image_size.y as f32,
            world_padding: instance.world_padding,
        }
    }

    /// At the nearest point of a sphere.
    fn compute_frustum_scale(&self, center: Vec3, radius: f32) -> f32 {
        self.view.compute_frustum_scale(
            self.view_from_mesh.transform_point3a(center.into()).length() - radius * self.max_scale,
        )
    }

    /// The nearest depth and the tiles of `bounds`, unless it is outside the frustum.
    fn project(&self, bounds: ClusterBounds) -> Option<(f32, [U16Vec2; 2])> {
        let (view, center) = (self.view, self.view_from_mesh.transform_point3a(bounds.center.into()));
        let half_size = self.view_from_mesh.matrix3.abs() * Vec3A::from(bounds.half_size);
        let half_size = half_size.min(Vec3A::splat(bounds.radius * self.max_scale)) + self.world_padding;
        let (min, max) = (center - half_size, center + half_size);
        let nearest = -max.z - DEPTH_BIAS * (1.0 + max.z.abs());
        let (nearest, [near, far]) = match view.projection {
            Projection::Perspective { near } if -min.z < near => return None,
            Projection::Perspective { near } => (nearest.max(near), [(-max.z).max(near), -min.z]),
            Projection::Orthographic { distance, .. } => (nearest, [distance; 2]),
        };
        let to_pixel = |slope: Vec2| (slope - view.window[0]) / view.pixel_slope();
        let first = to_pixel((min.xy() / near).min(min.xy() / far)) - self.pixel_padding;
        let last = to_pixel((max.xy() / near).max(max.xy() / far)) + self.pixel_padding;
        let to_tile = |pixel: Vec2| (pixel.as_uvec2().min(view.size - 1) / TILE_SIZE as u32).as_u16vec2();
        let is_outside = last.cmplt(Vec2::ZERO).any() || first.cmpgt(view.size.as_vec2()).any();
        (!is_outside).then(|| (view.depth_from_distance(nearest), [to_tile(first), to_tile(last)]))
    }
}
