//! Intersects an object's triangles with a plane.

use glam::{DAffine3, Vec3};
use rayon::prelude::*;

use super::SectionSegment;
use crate::{
    math::Plane,
    scene::{SceneInstance, Topology, VisibleMesh},
};

/// Counts only instances whose bounds intersect the plane.
const MAX_TRIANGLE_COUNT: usize = 50_000_000;
const MAX_SEGMENT_COUNT: usize = 500_000;
/// The number of vertices or triangles in one parallel task.
const CHUNK_SIZE: usize = 1 << 15;

/// An instance whose bounds intersect the plane.
struct SlicedInstance<'a> {
    positions: &'a [Vec3],
    triangles: &'a [[u32; 3]],
    /// In mesh space, like `tolerance`.
    plane: Plane,
    tolerance: f64,
    plane_from_mesh: DAffine3,
}

/// Returns `None` above [`MAX_TRIANGLE_COUNT`] triangles or [`MAX_SEGMENT_COUNT`] segments.
pub fn slice_object(
    object: &SceneInstance,
    plane: Plane,
    tolerance: f64,
    plane_from_world: DAffine3,
) -> Option<Vec<SectionSegment>> {
    let instances = object.iter_visible_meshes().filter_map(|VisibleMesh { mesh, posed, shape, .. }| {
        let world_from_mesh = object.world_from_file * posed.file_from_mesh;
        let tolerance = tolerance / (world_from_mesh.matrix3.transpose() * plane.normal).length();
        let plane = plane.transform_by_inverse(&world_from_mesh).filter(|_| mesh.topology == Topology::Triangles)?;
        let distances = plane.compute_distance_range(posed.bounds);
        (distances.start <= 0.0 && distances.end >= -tolerance).then(|| SlicedInstance {
            positions: &shape.positions,
            triangles: mesh.indices.as_chunks().0,
            plane,
            tolerance,
            plane_from_mesh: plane_from_world * world_from_mesh,
        })
    });
    let instances: Vec<_> = instances.collect();
    if instances.iter().map(|instance| instance.triangles.len()).sum::<usize>() > MAX_TRIANGLE_COUNT {
        return None;
    }
    let segments: Vec<_> =
        instances.par_iter().flat_map(SlicedInstance::slice_triangles).take_any(MAX_SEGMENT_COUNT + 1).collect();
    (segments.len() <= MAX_SEGMENT_COUNT).then_some(segments)
}

impl SlicedInstance<'_> {
    fn slice_triangles(&self) -> impl ParallelIterator<Item = SectionSegment> {
        let is_in_front = |position: &Vec3| self.plane.distance_to_point(position.as_dvec3()) > -self.tolerance;
        let sides: Vec<_> = self.positions.par_iter().with_min_len(CHUNK_SIZE).map(is_in_front).collect();
        self.triangles.par_chunks(CHUNK_SIZE).flat_map_iter(move |triangles| {
            let segments = triangles.iter().filter_map(|&[a, b, c]| {
                let corner_sides = [sides[a as usize], sides[b as usize], sides[c as usize]];
                (corner_sides[0] != corner_sides[1] || corner_sides[1] != corner_sides[2])
                    .then(|| self.slice_triangle([a, b, c], corner_sides))
            });
            segments.collect::<Vec<_>>()
        })
    }

    /// The segment runs from the edge that enters the back half-space to the edge that leaves it.
    fn slice_triangle(&self, corners: [u32; 3], is_in_front: [bool; 3]) -> SectionSegment {
        let mut endpoints = SectionSegment::default();
        for (from, to) in
            [(0, 1), (1, 2), (2, 0)].into_iter().filter(|&(from, to)| is_in_front[from] != is_in_front[to])
        {
            // Always interpolate from back to front, so that both triangles on an edge compute the identical point.
            let edge = if is_in_front[to] { [from, to] } else { [to, from] };
            let [back_vertex, front_vertex] = edge.map(|corner| self.positions[corners[corner] as usize].as_dvec3());
            let (back_distance, front_distance) =
                (-self.plane.distance_to_point(back_vertex), self.plane.distance_to_point(front_vertex));
            let point = if front_distance < self.tolerance {
                front_vertex
            } else {
                back_vertex.lerp(front_vertex, back_distance / (back_distance + front_distance))
            };
            endpoints[usize::from(is_in_front[to])] = self.plane_from_mesh.transform_point3(point).truncate();
        }
        if self.plane_from_mesh.matrix3.determinant() < 0.0 { [endpoints[1], endpoints[0]] } else { endpoints }
    }
}
