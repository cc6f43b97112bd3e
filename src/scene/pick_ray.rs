//! Picking rays and their intersection tests.

use glam::{DAffine3, DVec3};

use crate::math::{BoundingBox, Plane, compute_max_scale};

/// Distances are multiples of `direction`, which is normalized in world space, so they are invariant under transforms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PickRay {
    pub origin: DVec3,
    pub direction: DVec3,
    /// Only hits between `near` and `far` count.
    pub near: f64,
    pub far: f64,
    /// Points and lines are hit within a cone, which has `radius` at the origin and widens by `spread` per unit distance.
    pub radius: f64,
    pub spread: f64,
    /// Whether the back faces of single-sided materials are hit.
    pub hits_back_faces: bool,
}

impl PickRay {
    pub fn new(origin: DVec3, direction: DVec3) -> Self {
        Self {
            origin,
            direction: direction.normalize(),
            near: 0.0,
            far: f64::INFINITY,
            radius: 0.0,
            spread: 0.0,
            hits_back_faces: false,
        }
    }

    pub fn point_at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    /// Removes the part of the ray on the positive side of `plane`. A section exposes back faces, so they become pickable.
    pub fn clip_by_plane(mut self, plane: Plane) -> Self {
        self.hits_back_faces = true;
        let (signed_distance, slope) = (plane.distance_to_point(self.origin), plane.normal.dot(self.direction));
        match slope {
            0.0 if signed_distance <= 0.0 => self,
            0.0 => Self { far: f64::NEG_INFINITY, ..self },
            ..0.0 => Self { near: self.near.max(-signed_distance / slope), ..self },
            _ => Self { far: self.far.min(-signed_distance / slope), ..self },
        }
    }

    /// The cone is widened conservatively.
    pub fn transform_by(self, transform: &DAffine3) -> Self {
        let max_scale = f64::from(compute_max_scale(transform.matrix3));
        Self {
            origin: transform.transform_point3(self.origin),
            direction: transform.transform_vector3(self.direction),
            radius: self.radius * max_scale,
            spread: self.spread * max_scale,
            ..self
        }
    }

    pub fn filter_distance(&self, distance: f64) -> Option<f64> {
        (self.near..self.far).contains(&distance).then_some(distance)
    }

    /// Returns a lower bound on the distance at which the cone enters `bounds`.
    pub fn intersect_box(&self, bounds: BoundingBox) -> Option<f64> {
        let max_distance = (self.origin.distance(bounds.center()) + bounds.radius()) / self.direction.length();
        // The last term keeps rounding error from missing a box of zero thickness.
        let margin = self.radius + self.spread * max_distance + bounds.radius() * 1e-6;
        let [a, b] = [bounds.min - margin, bounds.max + margin].map(|corner| (corner - self.origin) / self.direction);
        let entry = a.min(b).max_element().max(self.near);
        (entry <= a.max(b).min_element().min(self.far)).then_some(entry)
    }

    pub fn intersect_plane(&self, point: DVec3, normal: DVec3) -> Option<f64> {
        self.filter_distance((point - self.origin).dot(normal) / self.direction.dot(normal))
    }

    /// Two-sided, by Cramer's rule. The barycentric tolerance keeps rays from passing between adjacent triangles.
    pub fn intersect_triangle(&self, [a, b, c]: [DVec3; 3]) -> Option<f64> {
        let normal = (b - a).cross(c - a);
        let scaled_cross = (self.origin - a).cross(self.direction) / self.direction.dot(normal);
        let (u, v) = (-scaled_cross.dot(c - a), scaled_cross.dot(b - a));
        [u, v, 1.0 - u - v].iter().all(|&weight| weight >= -1e-9).then(|| self.intersect_plane(a, normal))?
    }

    /// Returns the `t` at which `start + t * line_direction` is closest to the ray. It is not finite if they are parallel.
    pub fn find_closest_line_parameter(&self, start: DVec3, line_direction: DVec3) -> f64 {
        let plane_normal = self.direction.cross(line_direction).cross(self.direction);
        (self.origin - start).dot(plane_normal) / line_direction.dot(plane_normal)
    }

    /// Returns the ray distance and the closest point if a segment, which may have zero length, is within the cone.
    pub fn intersect_segment(&self, [a, b]: [DVec3; 2]) -> Option<(f64, DVec3)> {
        let fraction = self.find_closest_line_parameter(a, b - a);
        let point = if fraction.is_nan() { a } else { a.lerp(b, fraction.clamp(0.0, 1.0)) };
        let distance =
            self.filter_distance((point - self.origin).dot(self.direction) / self.direction.length_squared())?;
        (self.point_at(distance).distance(point) <= self.radius + self.spread * distance).then_some((distance, point))
    }
}
