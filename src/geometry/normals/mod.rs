//! Generates vertex normals that are smooth across shallow edges and split at creases.
//!
//! Face normals are weighted by their corner angle, so the result is independent of the triangulation (Thürmer and
//! Wüthrich, "Computing Vertex Normals from Polygonal Facets", 1998). Fully smooth vertices, which are nearly all of a
//! scan's, take two passes over the triangles. Only the faces around the other vertices are grouped into fans.

mod fans;

use std::{
    f32::consts::PI,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use glam::{Vec3, Vec3A, Vec3Swizzles};
use rayon::prelude::*;

use self::fans::FanNormalBuilder;
use super::{to_position_key, vertices::duplicate_vertices, weld_keys};
use crate::scene::Mesh;

/// Selects the adjacent triangles that a triangle is smoothed with. Both triangles on an edge must have the same mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SmoothingMode {
    /// Triangles at an angle below 40°, so that a 45° chamfer stays sharp.
    #[default]
    Crease,
    /// Coplanar triangles.
    Flat,
    /// Triangles in the same smoothing group, unless they are nearly antiparallel, like a reversed duplicate.
    Group(u16),
}

impl SmoothingMode {
    /// The cosines of the largest smoothed angle and of half that angle.
    fn cosine_thresholds(self) -> (f32, f32) {
        match self {
            Self::Crease => (0.766, 0.9397),
            Self::Flat => (0.9999, 0.999_975),
            Self::Group(_) => (-0.9, 0.2237),
        }
    }
}

/// How to treat distinct vertices that have the same position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeamMode {
    /// Smooths across them, as for UV or color seams.
    Join,
    /// Takes adjacency from the indices only, which is faster.
    Keep,
}

/// Generates normals for a triangle mesh, appending vertices at sharp edges. Triangles keep their order.
///
/// `smoothing` has an entry for each triangle, or is empty for [`SmoothingMode::Crease`] throughout.
pub fn generate_normals(mesh: &mut Mesh, smoothing: &[SmoothingMode], seams: SeamMode) {
    let positions = &mesh.shape.positions;
    let welded =
        (seams == SeamMode::Join).then(|| weld_keys(positions.len(), |vertex| to_position_key(positions[vertex])));
    let (position_count, position_indices) = welded.map_or((positions.len(), Vec::new()), |position_indices| {
        (position_indices.unique_keys.len(), position_indices.indices)
    });
    let input = SmoothingInput { positions, indices: &mesh.indices, smoothing, position_indices: &position_indices };

    let mut normals = input.compute_mean_normals(position_count);
    let crease_corners = input.find_crease_corners(&normals);
    if seams == SeamMode::Join {
        normals = position_indices.iter().map(|&position_index| normals[position_index as usize]).collect();
    }
    let corners_by_position = crease_corners.par_chunk_by(|a, b| a.position_index == b.position_index);
    let fan_normals =
        corners_by_position.map_init(FanNormalBuilder::default, |fans, corners| fans.compute_normals(&input, corners));
    let corner_normals: Vec<Vec3> = fan_normals.flatten_iter().collect();

    mesh.shape.normals = normals;
    split_vertices(mesh, &crease_corners, &corner_normals);
}

/// Assigns each corner its normal. The first normal keeps the vertex, and each different normal gets a duplicate.
fn split_vertices(mesh: &mut Mesh, corners: &[TriangleCorner], normals: &[Vec3]) {
    let vertex_count = mesh.shape.positions.len();
    let mut assignments: Vec<_> = (corners.iter().zip(normals))
        .map(|(corner, &normal)| {
            (mesh.indices[corner.corner_index as usize], to_position_key(normal), corner.corner_index)
        })
        .collect();
    assignments.par_sort_unstable();

    let (mut sources, mut copied_normals, mut previous_vertex) = (Vec::new(), Vec::new(), None);
    for equal_assignments in assignments.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (vertex, normal) = (equal_assignments[0].0, Vec3::from(equal_assignments[0].1.map(f32::from_bits)));
        if previous_vertex.replace(vertex) == Some(vertex) {
            equal_assignments
                .iter()
                .for_each(|assignment| mesh.indices[assignment.2 as usize] = (vertex_count + sources.len()) as u32);
            sources.push(vertex);
            copied_normals.push(normal);
        } else {
            mesh.shape.normals[vertex as usize] = normal;
        }
    }
    duplicate_vertices(mesh, &sources);
    mesh.shape.normals[vertex_count..].copy_from_slice(&copied_normals);
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TriangleCorner {
    position_index: u32,
    /// The offset into the mesh's indices.
    corner_index: u32,
}

/// The mesh data that smoothing reads. Vertices with the same position index are smoothed together.
struct SmoothingInput<'a> {
    positions: &'a [Vec3],
    indices: &'a [u32],
    smoothing: &'a [SmoothingMode],
    /// The position index of each vertex. Empty if it equals the vertex index.
    position_indices: &'a [u32],
}

impl SmoothingInput<'_> {
    fn triangles(&self) -> &[[u32; 3]] {
        self.indices.as_chunks().0
    }

    fn position_index(&self, vertex: u32) -> u32 {
        self.position_indices.get(vertex as usize).copied().unwrap_or(vertex)
    }

    fn smoothing(&self, triangle: usize) -> SmoothingMode {
        self.smoothing.get(triangle).copied().unwrap_or_default()
    }

    /// Returns a triangle's normal and the cosine of each corner angle, or `None` if it is degenerate.
    #[inline(always)]
    fn compute_face_normal(&self, [a, b, c]: [u32; 3]) -> Option<(Vec3A, Vec3A)> {
        let position = |vertex: u32| Vec3A::from(self.positions[vertex as usize]);
        let (a, b, c) = (position(a), position(b), position(c));
        let (ab, bc, ca) = (b - a, c - b, a - c);
        let scales = Vec3A::new(ab.length_squared(), bc.length_squared(), ca.length_squared()).sqrt().recip();
        let cosines = -Vec3A::new(ca.dot(ab), ab.dot(bc), bc.dot(ca)) * scales * scales.zxy();
        Some(((ab * scales.x).cross(bc * scales.y).try_normalize()?, cosines))
    }

    /// The angle-weighted mean normal at each position, ignoring creases.
    fn compute_mean_normals(&self, position_count: usize) -> Vec<Vec3> {
        let mut normals = vec![Vec3::ZERO; position_count];
        // Each thread owns a range of positions and scans all triangles for it, so no locks are needed.
        let chunk_length = position_count.div_ceil(rayon::current_num_threads().min(8)).max(1 << 14);
        normals.par_chunks_mut(chunk_length).enumerate().for_each(|(chunk_index, sums)| {
            for &triangle in self.triangles() {
                let offsets = triangle
                    .map(|vertex| (self.position_index(vertex) as usize).wrapping_sub(chunk_index * chunk_length));
                if offsets.iter().any(|&offset| offset < sums.len())
                    && let Some((normal, cosines)) = self.compute_face_normal(triangle)
                {
                    for (offset, angle) in offsets.into_iter().zip(approximate_acos(cosines).to_array()) {
                        if let Some(sum) = sums.get_mut(offset) {
                            *sum += Vec3::from(normal * angle);
                        }
                    }
                }
            }
            sums.iter_mut().for_each(|sum| *sum = sum.normalize_or(Vec3::Y));
        });
        normals
    }

    /// Returns the corners that may lie on a crease, sorted by position index. If every face normal at a position is
    /// within half the threshold angle of the mean, no pair of them can exceed the threshold.
    fn find_crease_corners(&self, mean_normals: &[Vec3]) -> Vec<TriangleCorner> {
        let mut position_smoothing =
            vec![SmoothingMode::Crease; if self.smoothing.is_empty() { 0 } else { mean_normals.len() }];
        for (triangle, &smoothing) in self.triangles().iter().zip(self.smoothing) {
            triangle.iter().for_each(|&vertex| position_smoothing[self.position_index(vertex) as usize] = smoothing);
        }
        let is_crease: Vec<_> = mean_normals.iter().map(|_| AtomicBool::new(false)).collect();
        self.triangles().par_iter().enumerate().for_each(|(index, &triangle)| {
            let Some((normal, _)) = self.compute_face_normal(triangle) else { return };
            let smoothing = self.smoothing(index);
            for vertex in triangle {
                let position_index = self.position_index(vertex) as usize;
                if normal.dot(mean_normals[position_index].into()) < smoothing.cosine_thresholds().1
                    || position_smoothing.get(position_index).is_some_and(|&other| other != smoothing)
                {
                    is_crease[position_index].store(true, Relaxed);
                }
            }
        });
        let is_crease: Vec<_> = is_crease.into_iter().map(AtomicBool::into_inner).collect();
        if !is_crease.contains(&true) {
            return Vec::new();
        }
        let corners = self.indices.par_iter().enumerate();
        let corners = corners.map(|(index, &vertex)| TriangleCorner {
            position_index: self.position_index(vertex),
            corner_index: index as u32,
        });
        let mut corners: Vec<_> = corners.filter(|corner| is_crease[corner.position_index as usize]).collect();
        corners.par_sort_unstable();
        corners
    }
}

/// Accurate to 0.0001 radians (Abramowitz and Stegun, formula 4.4.45).
#[inline(always)]
fn approximate_acos(cosines: Vec3A) -> Vec3A {
    let x = cosines.abs().min(Vec3A::ONE);
    let acute = (1.0 - x).sqrt() * (1.570_728_8 + x * (-0.212_114_4 + x * (0.074_261 - x * 0.018_729_3)));
    Vec3A::select(cosines.cmplt(Vec3A::ZERO), PI - acute, acute)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{MaterialId, Topology};

    fn create_cube() -> Mesh {
        let positions = (0..8).map(|bits| Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 })));
        let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
        let indices = faces.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]);
        Mesh::new(Topology::Triangles, positions.collect(), indices.collect(), MaterialId::new(0))
    }

    #[test]
    fn cube_has_flat_normals_at_any_scale() {
        for scale in [1e-12, 1.0, 1e12] {
            let mut mesh = create_cube();
            mesh.shape.positions.iter_mut().for_each(|position| *position *= scale);
            mesh.colors = vec![[1; 4]; 8];
            generate_normals(&mut mesh, &[], SeamMode::Keep);
            assert_eq!((mesh.shape.normals.len(), mesh.colors.len()), (24, 24));
            for (face, normal) in mesh.indices.chunks(6).zip([-Vec3::Z, Vec3::Z, -Vec3::Y, Vec3::Y, -Vec3::X, Vec3::X])
            {
                assert!(face.iter().all(|&vertex| mesh.shape.normals[vertex as usize].abs_diff_eq(normal, 1e-6)));
            }
        }
    }

    #[test]
    fn smoothing_group_averages_normals_across_seams() {
        let cube = create_cube();
        let mut mesh = crate::geometry::select_vertices(&cube, &cube.indices, (0..36).collect());
        generate_normals(&mut mesh, &[SmoothingMode::Group(1); 12], SeamMode::Join);
        assert_eq!(mesh.shape.normals.len(), 36);
        for (position, normal) in mesh.shape.positions.iter().zip(&mesh.shape.normals) {
            assert!(normal.abs_diff_eq(position.normalize(), 1e-3));
        }
    }

    #[test]
    fn reversed_duplicate_faces_do_not_cancel_normals() {
        let mut mesh = create_cube();
        let reversed: Vec<_> = mesh.indices.iter().rev().copied().collect();
        mesh.indices.extend(reversed);
        generate_normals(&mut mesh, &[SmoothingMode::Group(1); 24], SeamMode::Keep);
        for (corner, &vertex) in mesh.indices.iter().enumerate() {
            let expected = mesh.shape.positions[vertex as usize].normalize() * if corner < 36 { 1.0 } else { -1.0 };
            assert!(mesh.shape.normals[vertex as usize].abs_diff_eq(expected, 1e-3));
        }
    }

    #[test]
    fn splits_normals_between_smoothing_groups() {
        let mut mesh = create_cube();
        let smoothing: Vec<_> = (0..12).map(|triangle| SmoothingMode::Group(u16::from(triangle < 4))).collect();
        generate_normals(&mut mesh, &smoothing, SeamMode::Keep);
        let z_components = mesh.indices.iter().map(|&vertex| mesh.shape.normals[vertex as usize].z.abs().round());
        assert!(z_components.eq([1.0; 12].into_iter().chain([0.0; 24])));
        assert_eq!(mesh.shape.normals.len(), 16);
    }
}
