//! Area and volume integrals, summed in double precision and in a deterministic order.

use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;

use super::InstancedTriangleSet;
use crate::math::compute_cofactor_matrix;

const TRIANGLES_PER_TASK: usize = 1 << 15;

/// Summed over all instances of a triangle set.
#[derive(Clone, Copy, Default)]
pub struct SurfaceIntegrals {
    pub area: f64,
    /// The signed volume of the tetrahedra from the analysis origin to each face.
    pub volume: f64,
    pub degenerate_triangle_count: u64,
}

/// In mesh space, relative to the center of the mesh.
#[derive(Clone, Copy, Default)]
struct LocalSurfaceIntegrals {
    integrals: SurfaceIntegrals,
    /// The sum of each face's normal times its area. It is zero for a closed surface.
    vector_area: DVec3,
}

impl SurfaceIntegrals {
    /// The area of a non-uniformly scaled instance is estimated from every `stride`th triangle.
    pub fn from_triangle_set(triangle_set: &InstancedTriangleSet, stride: usize) -> Self {
        let chunks: Vec<_> = triangle_set
            .triangles
            .par_chunks(TRIANGLES_PER_TASK)
            .map(|chunk| integrate_triangles(triangle_set, chunk))
            .collect();
        let local = chunks.into_iter().fold(LocalSurfaceIntegrals::default(), LocalSurfaceIntegrals::add_integrals);
        let instances: Vec<_> = triangle_set
            .transforms
            .par_iter()
            .map(|transform| transform_integrals(triangle_set, &local, transform, stride))
            .collect();
        instances.into_iter().fold(Self::default(), Self::add_integrals)
    }

    pub fn add_integrals(self, other: Self) -> Self {
        Self {
            area: self.area + other.area,
            volume: self.volume + other.volume,
            degenerate_triangle_count: self.degenerate_triangle_count + other.degenerate_triangle_count,
        }
    }
}

impl LocalSurfaceIntegrals {
    fn add_integrals(self, other: Self) -> Self {
        Self {
            integrals: self.integrals.add_integrals(other.integrals),
            vector_area: self.vector_area + other.vector_area,
        }
    }
}

/// The factor by which `matrix` multiplies areas, or `None` if its scale is not uniform to `f32` precision.
fn compute_uniform_area_scale(matrix: DMat3) -> Option<f64> {
    let metric = matrix.transpose() * matrix;
    let scale = (metric.x_axis.x + metric.y_axis.y + metric.z_axis.z) / 3.0;
    metric.abs_diff_eq(DMat3::IDENTITY * scale, 1e-6 * scale).then_some(scale)
}

pub(super) fn count_nonuniform_triangles(triangle_set: &InstancedTriangleSet) -> usize {
    triangle_set.triangles.len()
        * triangle_set
            .transforms
            .iter()
            .filter(|transform| compute_uniform_area_scale(transform.matrix3).is_none())
            .count()
}

fn integrate_triangles(triangle_set: &InstancedTriangleSet, triangles: &[[u32; 3]]) -> LocalSurfaceIntegrals {
    let center = triangle_set.bounds.center();
    let integrate_triangle = |triangle| {
        let [a, b, c] = triangle_set.fetch_corners(triangle);
        let vector_area = (b - a).cross(c - a) / 2.0;
        let (area, volume) = (vector_area.length(), vector_area.dot(a - center) / 3.0);
        // The triangle's height is below the rounding error of its longest edge.
        let longest_squared = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        let is_degenerate = 2.0 * area <= f64::from(f32::EPSILON) * longest_squared;
        LocalSurfaceIntegrals {
            integrals: SurfaceIntegrals { area, volume, degenerate_triangle_count: is_degenerate.into() },
            vector_area,
        }
    };
    triangles
        .iter()
        .map(integrate_triangle)
        .fold(LocalSurfaceIntegrals::default(), LocalSurfaceIntegrals::add_integrals)
}

fn transform_integrals(
    triangle_set: &InstancedTriangleSet,
    local: &LocalSurfaceIntegrals,
    transform: &DAffine3,
    stride: usize,
) -> SurfaceIntegrals {
    let (matrix, center) = (transform.matrix3, transform.transform_point3(triangle_set.bounds.center()));
    let (determinant, cofactors) = (matrix.determinant(), compute_cofactor_matrix(matrix));
    let area = local.integrals.area
        * compute_uniform_area_scale(matrix).unwrap_or_else(|| estimate_area_scale(triangle_set, cofactors, stride));
    let volume = determinant * local.integrals.volume + center.dot(cofactors * local.vector_area) / 3.0;
    // A mirrored instance has reversed winding, but its faces still point outward.
    SurfaceIntegrals { area, volume: volume * determinant.signum(), ..local.integrals }
}

/// The factor by which a non-uniform scale multiplies the area.
fn estimate_area_scale(triangle_set: &InstancedTriangleSet, cofactors: DMat3, stride: usize) -> f64 {
    let areas = triangle_set.triangles.iter().step_by(stride).map(|triangle| {
        let [a, b, c] = triangle_set.fetch_corners(triangle);
        let normal = (b - a).cross(c - a);
        (normal.length(), (cofactors * normal).length())
    });
    let (local_area, transformed_area) = areas.fold((0.0, 0.0), |sum, area| (sum.0 + area.0, sum.1 + area.1));
    if local_area > 0.0 { transformed_area / local_area } else { 0.0 }
}
