//! Oriented planes.

use std::ops::Range;

use glam::{DAffine3, DVec3, DVec4};

use super::BoundingBox;

/// The points whose dot product with `normal` is `offset`. A section removes the half-space that `normal` points into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// Normalized.
    pub normal: DVec3,
    pub offset: f64,
}

impl Plane {
    /// Returns `None` if `normal` is zero.
    pub fn from_point_normal(point: DVec3, normal: DVec3) -> Option<Self> {
        normal.try_normalize().map(|normal| Self { normal, offset: normal.dot(point) })
    }

    /// The signed distance, which is positive on the side that `normal` points to.
    pub fn distance_to_point(self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    pub fn project_point(self, point: DVec3) -> DVec3 {
        point - self.normal * self.distance_to_point(point)
    }

    /// Maps the plane to the source space of `transform`. `None` if `transform` collapses that space along the normal.
    pub fn transform_by_inverse(self, transform: &DAffine3) -> Option<Self> {
        let normal = transform.matrix3.transpose() * self.normal;
        let scale = Some(normal.length_recip()).filter(|scale| scale.is_finite())?;
        Some(Self { normal: normal * scale, offset: -self.distance_to_point(transform.translation) * scale })
    }

    pub fn flip_normal(self) -> Self {
        Self { normal: -self.normal, offset: -self.offset }
    }

    /// The plane equation: its dot product with a homogeneous point is the signed distance.
    pub fn to_coefficients(self) -> DVec4 {
        self.normal.extend(-self.offset)
    }

    /// The minimum and maximum signed distance of the points in `bounds`.
    pub fn compute_distance_range(self, bounds: BoundingBox) -> Range<f64> {
        let (center_distance, extent) =
            (self.distance_to_point(bounds.center()), self.normal.abs().dot(bounds.size()) / 2.0);
        center_distance - extent..center_distance + extent
    }

    /// Whether `bounds` extends to both sides of the plane.
    pub fn intersects_box(self, bounds: BoundingBox) -> bool {
        let distances = self.compute_distance_range(bounds);
        distances.start < 0.0 && distances.end > 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inverse_transform_preserves_incidence_and_side() {
        let transform = DAffine3::from_translation(DVec3::X)
            * DAffine3::from_rotation_z(1.0)
            * DAffine3::from_scale(DVec3::new(2.0, -3.0, 0.5));
        let point = DVec3::new(1.0, 2.0, 3.0);
        let plane = Plane::from_point_normal(transform.transform_point3(point), DVec3::ONE)
            .unwrap()
            .transform_by_inverse(&transform)
            .unwrap();
        assert!(plane.distance_to_point(point).abs() < 1e-12);
        assert!(plane.distance_to_point(point + transform.matrix3.inverse() * DVec3::ONE) > 0.0);
    }
}
