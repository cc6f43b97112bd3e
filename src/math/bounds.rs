//! Axis-aligned bounding boxes (AABBs).

use glam::{BVec3, DAffine3, DVec3, Vec3, Vec3A, Vec4};
use serde::{Deserialize, Serialize};

/// An AABB in double precision, so that it can bound a small object at georeferenced coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoundingBox {
    pub min: DVec3,
    pub max: DVec3,
}

impl Default for BoundingBox {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl BoundingBox {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn from_points(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    pub fn from_sphere(center: DVec3, radius: f32) -> Self {
        Self { min: center - f64::from(radius), max: center + f64::from(radius) }
    }

    pub fn from_vertices(positions: &[Vec3]) -> Self {
        // Four vertices fill three SIMD registers, which need no shuffles and have no data dependencies.
        let (chunks, remainder) = positions.as_chunks::<4>();
        let (min, max) = chunks.iter().fold(([Vec4::INFINITY; 3], [Vec4::NEG_INFINITY; 3]), |(min, max), &chunk| {
            let chunk: [Vec4; 3] = bytemuck::cast(chunk);
            (
                [0, 1, 2].map(|register| min[register].min(chunk[register])),
                [0, 1, 2].map(|register| max[register].max(chunk[register])),
            )
        });
        let extremes = bytemuck::cast::<_, [Vec3; 8]>([min, max]).into_iter().filter(|_| !chunks.is_empty());
        Self::from_simd_points(extremes.chain(remainder.iter().copied()).map(Vec3A::from))
    }

    /// Like [`Self::from_points`], but with single-precision SIMD, for large meshes.
    pub fn from_simd_points(points: impl Iterator<Item = Vec3A>) -> Self {
        let (min, max) =
            points.fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), |(min, max), point| (min.min(point), max.max(point)));
        Self { min: min.as_dvec3(), max: max.as_dvec3() }
    }

    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn center(self) -> DVec3 {
        if self.is_empty() { DVec3::ZERO } else { self.min.midpoint(self.max) }
    }

    pub fn size(self) -> DVec3 {
        (self.max - self.min).max(DVec3::ZERO)
    }

    /// The radius of the circumscribed sphere.
    pub fn radius(self) -> f64 {
        self.size().length() / 2.0
    }

    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|bits| {
            DVec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), self.max, self.min)
        })
    }

    /// The AABB of the transformed box (Arvo, "Transforming Axis-Aligned Bounding Boxes", 1990).
    pub fn transform_by(self, transform: &DAffine3) -> Self {
        if self.is_empty() {
            return self;
        }
        let center = transform.transform_point3(self.center());
        let extent = transform.matrix3.abs() * self.size() / 2.0;
        Self { min: center - extent, max: center + extent }
    }
}

impl FromIterator<Self> for BoundingBox {
    fn from_iter<I: IntoIterator<Item = Self>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transformed_box_bounds_transformed_corners() {
        let bounds = BoundingBox { min: DVec3::new(-1.0, 0.0, 2.0), max: DVec3::new(3.0, 1.0, 5.0) };
        let transform = DAffine3::from_translation(DVec3::X) * DAffine3::from_axis_angle(DVec3::ONE.normalize(), 1.0);
        let expected = BoundingBox::from_points(bounds.corners().map(|corner| transform.transform_point3(corner)));
        let actual = bounds.transform_by(&transform);
        assert!(actual.min.abs_diff_eq(expected.min, 1e-12) && actual.max.abs_diff_eq(expected.max, 1e-12));
    }

    #[test]
    fn includes_vertex_at_every_index() {
        let outlier = Vec3::new(-1.0, 2.0, 3.0);
        for index in 0..10 {
            let mut positions = [Vec3::ONE; 10];
            positions[index] = outlier;
            let expected = BoundingBox { min: DVec3::new(-1.0, 1.0, 1.0), max: DVec3::new(1.0, 2.0, 3.0) };
            assert_eq!(BoundingBox::from_vertices(&positions), expected);
        }
    }

    #[test]
    fn empty_box_has_zero_size() {
        let bounds = BoundingBox::from_vertices(&[]).transform_by(&DAffine3::from_rotation_x(1.0));
        assert!(bounds.is_empty());
        assert_eq!((bounds.center(), bounds.size()), (DVec3::ZERO, DVec3::ZERO));
    }
}
