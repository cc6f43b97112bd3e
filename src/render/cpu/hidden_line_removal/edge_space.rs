//! The space in which edges are clipped: view space with +Z forward, in double precision.

use glam::{DAffine3, DVec2, DVec3, DVec4, Vec3Swizzles};

use crate::{
    math::Plane,
    render::view::{Projection, View},
};

pub struct EdgeSpace {
    pub view: View,
    pub view_from_world: DAffine3,
    /// The near plane and the section plane, either of which can expose the inside of a closed mesh.
    pub clip_planes: [DVec4; 2],
    /// The left, right, bottom and top planes of the frustum.
    pub side_planes: [DVec4; 4],
    /// The distance below which points are coincident: a few `f32` ULPs of the largest coordinate.
    pub tolerance: f64,
}

impl EdgeSpace {
    /// `max_distance` is from the eye to the farthest point of the scene.
    pub fn new(view: View, section: Option<Plane>, max_distance: f64) -> Self {
        let world_from_view = view.world_from_forward_view();
        let (near, frustum_scale) = match view.projection {
            Projection::Perspective { near } => (near, DVec4::Z),
            Projection::Orthographic { distance, near, .. } => (near, DVec4::W * f64::from(distance)),
        };
        let section = section
            .and_then(|plane| plane.transform_by_inverse(&world_from_view))
            .map_or(DVec4::W, |plane| -plane.to_coefficients());
        let [min_slope, max_slope] = view.window.map(|corner| corner.as_dvec2());
        Self {
            view,
            view_from_world: world_from_view.inverse(),
            clip_planes: [DVec4::Z - DVec4::W * f64::from(near), section],
            side_planes: [
                DVec4::X - frustum_scale * min_slope.x,
                frustum_scale * max_slope.x - DVec4::X,
                DVec4::Y - frustum_scale * min_slope.y,
                frustum_scale * max_slope.y - DVec4::Y,
            ],
            tolerance: 8.0 * f64::from(f32::EPSILON) * max_distance,
        }
    }

    /// The vector from `point` toward the eye, not normalized.
    pub fn compute_view_vector(&self, point: DVec3) -> DVec3 {
        if let Projection::Perspective { .. } = self.view.projection { -point } else { DVec3::NEG_Z }
    }

    /// Returns the position of `point` in pixels from the lower left corner of the image.
    pub fn project(&self, point: DVec3) -> DVec2 {
        let frustum_scale = if let Projection::Orthographic { distance, .. } = self.view.projection {
            distance.into()
        } else {
            point.z
        };
        (point.xy() / frustum_scale - self.view.window[0].as_dvec2()) / self.view.pixel_slope().as_dvec2()
    }

    pub fn is_inside_clip_planes(&self, point: DVec3) -> bool {
        self.clip_planes.iter().all(|plane| plane.dot(point.extend(1.0)) >= 0.0)
    }

    /// The plane of a triangle, with the occluded region on its negative side. It is biased away from the eye by
    /// `tolerance`, so that a triangle does not occlude its own edges. Returns `None` if the triangle is edge-on.
    pub fn compute_face_plane(&self, [a, b, c]: [DVec3; 3]) -> Option<Plane> {
        let normal = (b - a).cross(c - a);
        let n_dot_v = normal.dot(self.compute_view_vector(a));
        let plane = Plane::from_point_normal(a, normal * n_dot_v.signum()).filter(|_| n_dot_v != 0.0)?;
        Some(Plane { offset: plane.offset - self.tolerance, ..plane })
    }

    /// The plane through the eye and a silhouette edge, with `interior_point` on its negative side. It is moved outward
    /// by `overlap` times `tolerance`, so that there is no gap between adjacent occluders.
    pub fn compute_silhouette_plane(
        &self,
        [start, end]: [DVec3; 2],
        interior_point: DVec3,
        overlap: f64,
    ) -> Option<Plane> {
        let normal = (end - start).cross(self.compute_view_vector(start));
        let plane = Plane::from_point_normal(start, normal * normal.dot(start - interior_point).signum())?;
        Some(Plane { offset: plane.offset + self.tolerance * overlap, ..plane })
    }
}
