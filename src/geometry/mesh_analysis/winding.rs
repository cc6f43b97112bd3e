//! Tests whether the signed volume of a closed surface is the volume that it encloses.
//!
//! The signed volume is the integral of the winding number, so it is the enclosed volume only if that number is 0 or 1
//! everywhere (0 or −1 for a surface that is inside out). Here the winding number is followed along parallel rays
//! through sample points of the surface. Unlike a test for intersecting triangles, this also finds nested and coincident
//! solids, and it accepts solids that merely touch.

use std::{
    ops::RangeInclusive,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use glam::{DAffine3, DMat3, DVec2, DVec3};
use rayon::prelude::*;

use super::{InstancedTriangleSet, MeshAnalysis, OBLIQUE_DIRECTION, VolumeError};

const RAYS_PER_COLUMN: usize = 96;
pub const RAY_COUNT: usize = RAYS_PER_COLUMN * RAYS_PER_COLUMN;
/// The fraction of the rays' length inside the solid that may have a wrong winding number.
const RELATIVE_TOLERANCE: f64 = 1e-4;
/// The rounding error of touching faces along one ray, as a fraction of the square root of the surface area.
const ROUNDING_TOLERANCE: f64 = 1e-6;
/// Counting every instance.
const MAX_TRIANGLE_COUNT: usize = 250_000_000;
const MAX_HIT_COUNT: usize = 10_000_000;
const TRIANGLES_PER_TASK: usize = 1 << 12;

/// Where a ray passes through a triangle.
struct WindingRayHit {
    ray_index: u32,
    depth: f64,
    /// The change in the winding number.
    step: i32,
}

/// The rays' positions in the plane across them, in columns of equal count: sorted by x, then by y within each column.
struct WindingRayGrid {
    positions: Vec<DVec2>,
    column_ranges: Vec<RangeInclusive<f64>>,
}

/// `points` are on the surface, relative to [`MeshAnalysis::origin`].
pub(super) fn check_winding(
    triangle_sets: &[InstancedTriangleSet],
    points: &[DVec3],
    analysis: &MeshAnalysis,
) -> Result<(), VolumeError> {
    let mut hits = find_hits(triangle_sets, points).ok_or(VolumeError::TooComplex)?;
    hits.par_sort_unstable_by(|a, b| a.ray_index.cmp(&b.ray_index).then(a.depth.total_cmp(&b.depth)));
    let orientation = analysis.signed_volume.signum() as i32;
    let [mut inside_length, mut overlap_length, mut inverted_length] = [0.0; 3];
    // A ray through a seam that is closed only to within rounding can miss a face.
    let is_balanced = |hits: &&[WindingRayHit]| hits.iter().map(|hit| hit.step).sum::<i32>() == 0;
    for ray_hits in hits.chunk_by(|a, b| a.ray_index == b.ray_index).filter(is_balanced) {
        let mut winding_number = 0;
        for [entry, exit] in ray_hits.array_windows() {
            winding_number += orientation * entry.step;
            let length = exit.depth - entry.depth;
            inside_length += length * f64::from(winding_number > 0);
            overlap_length += length * f64::from((winding_number - 1).max(0));
            inverted_length += length * f64::from((-winding_number).max(0));
        }
    }
    let tolerance =
        RELATIVE_TOLERANCE * inside_length + ROUNDING_TOLERANCE * analysis.area.sqrt() * points.len() as f64;
    match overlap_length + inverted_length > tolerance {
        false => Ok(()),
        true if overlap_length >= inverted_length => Err(VolumeError::Overlap),
        true => Err(VolumeError::MixedOrientation),
    }
}

/// `None` if there are more than [`MAX_TRIANGLE_COUNT`] triangles or [`MAX_HIT_COUNT`] hits.
fn find_hits(triangle_sets: &[InstancedTriangleSet], points: &[DVec3]) -> Option<Vec<WindingRayHit>> {
    if triangle_sets
        .iter()
        .map(|triangle_set| triangle_set.triangles.len() * triangle_set.transforms.len())
        .sum::<usize>()
        > MAX_TRIANGLE_COUNT
    {
        return None;
    }
    let z_axis = OBLIQUE_DIRECTION.normalize();
    let x_axis = z_axis.any_orthonormal_vector();
    let ray_from_file = DAffine3::from_mat3(DMat3::from_cols(x_axis, z_axis.cross(x_axis), z_axis).transpose());
    let grid =
        WindingRayGrid::new(points.iter().map(|&point| ray_from_file.transform_point3(point).truncate()).collect());

    let hit_count = AtomicUsize::new(0);
    let instances = triangle_sets
        .par_iter()
        .flat_map(|triangle_set| triangle_set.transforms.par_iter().map(move |transform| (triangle_set, transform)));
    let tasks = instances.flat_map(|(triangle_set, transform)| {
        triangle_set
            .triangles
            .par_chunks(TRIANGLES_PER_TASK)
            .map(move |triangles| (triangle_set, ray_from_file * *transform, triangles))
    });
    let intersect_chunk = |(triangle_set, ray_from_mesh, triangles): (&InstancedTriangleSet, DAffine3, &[[u32; 3]])| {
        // A mirrored instance has reversed winding, but its faces still point outward.
        let handedness = ray_from_mesh.matrix3.determinant().signum() as i32;
        let mut hits = Vec::new();
        for triangle in triangles {
            let corners = triangle_set.fetch_corners(triangle).map(|corner| ray_from_mesh.transform_point3(corner));
            let previous_count = hits.len();
            grid.intersect_triangle(corners, handedness, &mut hits);
            let added_count = hits.len() - previous_count;
            if added_count > 0 && hit_count.fetch_add(added_count, Relaxed) > MAX_HIT_COUNT {
                return None;
            }
        }
        Some(hits)
    };
    let chunks: Vec<_> = tasks.map(intersect_chunk).collect::<Option<_>>()?;
    Some(chunks.into_iter().flatten().collect())
}

impl WindingRayGrid {
    fn new(mut positions: Vec<DVec2>) -> Self {
        positions.sort_unstable_by(|a, b| a.x.total_cmp(&b.x));
        let sort_column = |column: &mut [DVec2]| {
            let range = column[0].x..=column[column.len() - 1].x;
            column.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
            range
        };
        let column_ranges = positions.chunks_mut(RAYS_PER_COLUMN).map(sort_column).collect();
        Self { positions, column_ranges }
    }

    /// `corners` are in the rays' space, where they run along +Z.
    fn intersect_triangle(&self, corners: [DVec3; 3], handedness: i32, hits: &mut Vec<WindingRayHit>) {
        let [a, b, c] = corners.map(DVec3::truncate);
        let (min, max) = (a.min(b).min(c), a.max(b).max(c));
        let first_column = self.column_ranges.partition_point(|range| *range.end() < min.x);
        let columns = self.column_ranges.iter().zip(self.positions.chunks(RAYS_PER_COLUMN)).enumerate();
        for (column_index, (range, column)) in
            columns.skip(first_column).take_while(|(_, (range, _))| *range.start() <= max.x)
        {
            // Clipping keeps a long, thin, diagonal triangle from being tested against every ray.
            let is_within_column = range.contains(&min.x) && range.contains(&max.x);
            let [min_y, max_y] = if is_within_column { [min.y, max.y] } else { clip_y_range([a, b, c], range) };
            let first_row = column.partition_point(|position| position.y < min_y);
            for (row, &position) in
                column.iter().enumerate().skip(first_row).take_while(|(_, position)| position.y <= max_y)
            {
                let weights =
                    DVec3::from([[b, c], [c, a], [a, b]].map(|[from, to]| (from - position).perp_dot(to - position)));
                if weights.min_element() > 0.0 || weights.max_element() < 0.0 {
                    hits.push(WindingRayHit {
                        ray_index: (column_index * RAYS_PER_COLUMN + row) as u32,
                        depth: weights.dot(corners.map(|corner| corner.z).into()) / weights.element_sum(),
                        // A ray enters through a face whose normal opposes it.
                        step: -handedness * weights.x.signum() as i32,
                    });
                }
            }
        }
    }
}

/// The minimum and maximum y of the part of a triangle whose x is in `x_range`.
fn clip_y_range([a, b, c]: [DVec2; 3], x_range: &RangeInclusive<f64>) -> [f64; 2] {
    let mut y_range = [f64::INFINITY, f64::NEG_INFINITY];
    for [from, to] in [[a, b], [b, c], [c, a]] {
        let (start, end) = (from.x.min(to.x).max(*x_range.start()), from.x.max(to.x).min(*x_range.end()));
        // The ends of a vertical edge are covered by its neighbours.
        if start <= end && from.x != to.x {
            for y in [start, end].map(|x| from.y + (to.y - from.y) * (x - from.x) / (to.x - from.x)) {
                y_range = [y_range[0].min(y), y_range[1].max(y)];
            }
        }
    }
    y_range
}
