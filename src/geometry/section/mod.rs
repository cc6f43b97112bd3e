//! Section caps: the faces that close a mesh where a plane cuts it.
//!
//! Triangles that cross the plane yield segments, which are joined into contours and filled where the winding number is
//! positive. So cavities stay open, overlapping solids merge, and open or inverted surfaces get no cap.

mod contours;
mod slice;
#[cfg(test)]
mod tests;

use std::f64::consts::PI;

use glam::{DAffine3, DVec2, DVec3};
use i_triangle::{
    float::custom::CustomTriangulatable, i_overlay::core::fill_rule::FillRule, int::validation::Validation,
};

use crate::{
    math::{BoundingBox, Plane},
    scene::SceneInstance,
};

/// The largest contour gap that is bridged, as a fraction of the model's radius. Scanned meshes have many small holes.
const MAX_GAP_FRACTION: f64 = 0.01;
/// Limits the estimated number of contour intersections, because triangulation time grows with it.
const MAX_INTERSECTION_COUNT: f64 = 1e6;

/// World-space triangles that face along the plane's normal.
#[derive(Debug, Default)]
pub struct SectionCap {
    pub points: Vec<DVec3>,
    pub indices: Vec<u32>,
}

/// In plane coordinates, with the interior on its left.
type SectionSegment = [DVec2; 2];

impl SectionCap {
    /// A vertex within `tolerance` of the plane counts as on the plane, and is clipped.
    ///
    /// Returns `None` if the section is too complex to triangulate interactively.
    pub fn from_object(object: &SceneInstance, plane: Plane, tolerance: f64) -> Option<Self> {
        let (tangent, bounds) = (plane.normal.any_orthonormal_vector(), object.world_bounds());
        let axes = [tangent, plane.normal.cross(tangent), plane.normal];
        let world_from_plane = DAffine3::from_cols(axes[0], axes[1], axes[2], plane.project_point(bounds.center()));
        let segments = slice::slice_object(object, plane, tolerance, world_from_plane.inverse())?;
        let contours = contours::build_contours(&segments, MAX_GAP_FRACTION * bounds.radius());
        if estimate_intersection_count(&contours) > MAX_INTERSECTION_COUNT {
            return None;
        }
        let contours: Vec<Vec<_>> =
            contours.iter().map(|corners| corners.iter().map(DVec2::to_array).collect()).collect();
        let triangulation =
            contours.custom_triangulate(Validation::with_fill_rule(FillRule::Positive)).to_triangulation();
        let points =
            triangulation.points.iter().map(|&[x, y]| world_from_plane.transform_point3(DVec3::new(x, y, 0.0)));
        Some(Self { points: points.collect(), indices: triangulation.indices })
    }

    pub fn iter_triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.indices.as_chunks().0.iter().map(|corners| corners.map(|corner| self.points[corner as usize]))
    }

    /// The area after `transform`, such as `file_from_world`.
    pub fn compute_area(&self, transform: &DAffine3) -> f64 {
        let transform_edge = |from: DVec3, to: DVec3| transform.transform_vector3(to - from);
        self.iter_triangles()
            .fold(0.0, |sum, [a, b, c]| sum + transform_edge(a, b).cross(transform_edge(a, c)).length() / 2.0)
    }
}

/// Estimates as in Buffon's needle problem, for segments that are distributed randomly over their bounding square.
fn estimate_intersection_count(contours: &[Vec<DVec2>]) -> f64 {
    let total_length: f64 =
        contours.iter().flat_map(|corners| corners.windows(2)).map(|ends| ends[0].distance(ends[1])).sum();
    let extent =
        BoundingBox::from_points(contours.iter().flatten().map(|corner| corner.extend(0.0))).size().max_element();
    (total_length / extent).powi(2) / PI
}
