//! Clips edges against occluders.
//!
//! The region that a convex body or a triangle occludes is convex: it is behind the front faces and inside the
//! silhouette. Each bounding plane is a linear inequality in the edge's parameter, so an occluder hides one interval.

use std::{ops::Range, time::Duration};

use glam::{DVec3, Vec2, Vec3, Vec3A, Vec3Swizzles};
use obvhs::{
    BvhBuildParams,
    aabb::Aabb,
    bvh2::{Bvh2, builder::build_bvh2, node::Bvh2Node},
};

use super::edge_space::EdgeSpace;
use crate::{math::Plane, render::cpu::clip::clip_segment};

/// In pixels. Shorter segments are artefacts of the tolerance, where an edge passes behind a vertex.
const MIN_SEGMENT_LENGTH: f64 = 0.02;

/// The `overlap` of [`EdgeSpace::compute_silhouette_plane`] for a triangle. Adjacent triangles share their vertices exactly, and
/// with a larger value a triangle next to a curved silhouette would occlude it.
const TRIANGLE_OVERLAP: f64 = 1e-4;

pub enum Occluder {
    Triangle([Vec3; 3]),
    /// The planes that bound the occluded region.
    ConvexBody(Box<[Plane]>),
}

impl Occluder {
    /// Returns the interval of t in [0, 1] for which `origin + t * direction` is occluded.
    fn find_occluded_interval(&self, space: &EdgeSpace, origin: DVec3, direction: DVec3) -> Option<Range<f64>> {
        let clip_interval = |Range { start, end }: Range<f64>, plane: Plane| {
            let (distance, slope) = (plane.distance_to_point(origin), plane.normal.dot(direction));
            let clipped = match (distance + slope * start < 0.0, distance + slope * end < 0.0) {
                (true, true) => start..end,
                (true, false) => start..-distance / slope,
                (false, true) => -distance / slope..end,
                (false, false) => return None,
            };
            Some(clipped).filter(|interval| !interval.is_empty())
        };
        match self {
            Self::ConvexBody(planes) => planes.iter().copied().try_fold(0.0..1.0, clip_interval),
            Self::Triangle(vertices) => {
                let [a, b, c] = vertices.map(|vertex| vertex.as_dvec3());
                let behind_face = clip_interval(0.0..1.0, space.compute_face_plane([a, b, c])?)?;
                let clip_to_edge = |interval, [start, end, opposite]: [DVec3; 3]| {
                    clip_interval(interval, space.compute_silhouette_plane([start, end], opposite, TRIANGLE_OVERLAP)?)
                };
                [[a, b, c], [b, c, a], [c, a, b]].into_iter().try_fold(behind_face, clip_to_edge)
            }
        }
    }
}

/// Returns the pixel coordinates of `point`, and its view distance scaled to a similar range.
fn project_to_screen(space: &EdgeSpace, point: DVec3) -> Vec3A {
    space.project(point).extend(point.z * f64::from(space.view.size.y) / 4.0).as_vec3a()
}

/// Returns the screen-space bounds of `vertices`, clamped to the viewport, or `None` if they are outside it.
pub fn compute_screen_bounds(space: &EdgeSpace, vertices: impl Iterator<Item = DVec3>) -> Option<Aabb> {
    let extend_bounds = |[min, max]: [Vec3A; 2], point| [min.min(point), max.max(point)];
    let [min, max] =
        vertices.map(|vertex| project_to_screen(space, vertex)).fold([Vec3A::MAX, Vec3A::MIN], extend_bounds);
    let min = (min - 0.01).max(Vec3A::new(-1.0, -1.0, f32::MIN));
    let max = (max + 0.01).min((space.view.size.as_vec2() + 1.0).extend(f32::MAX).into());
    min.cmple(max).all().then(|| Aabb::new(min, max))
}

/// A screen-space BVH, so that each edge is tested against only the occluders near it.
pub struct OccluderBvh<'a> {
    space: &'a EdgeSpace,
    occluders: Vec<Occluder>,
    bvh: Bvh2,
}

impl<'a> OccluderBvh<'a> {
    pub fn new(space: &'a EdgeSpace, occluders: Vec<(Occluder, Aabb)>) -> Self {
        let (occluders, bounds): (Vec<_>, Vec<_>) = occluders.into_iter().unzip();
        Self { space, occluders, bvh: build_bvh2(&bounds, BvhBuildParams::fastest_build(), &mut Duration::default()) }
    }

    /// Appends the visible segments of `edge`, in pixels, to `segments`. Returns the number of occluders tested.
    pub fn clip_edge(&self, edge: [Vec3; 2], segments: &mut Vec<[Vec2; 2]>) -> usize {
        let (space, edge) = (self.space, edge.map(|vertex| vertex.as_dvec3().extend(1.0)));
        let Some(edge) = clip_segment(edge, &space.clip_planes).and_then(|edge| clip_segment(edge, &space.side_planes))
        else {
            return 0;
        };
        let [a, b] = edge.map(|vertex| vertex.truncate());
        let (mut visible_intervals, mut test_count) = (vec![0.0..1.0; 1], 0);
        self.traverse(project_to_screen(space, a), project_to_screen(space, b), |occluder| {
            test_count += 1;
            if let Some(occluded) = occluder.find_occluded_interval(space, a, b - a) {
                subtract_interval(&mut visible_intervals, occluded);
            }
            !visible_intervals.is_empty()
        });
        for interval in visible_intervals {
            let [start, end] = [interval.start, interval.end].map(|t| space.project(a.lerp(b, t)));
            if start.distance(end) > MIN_SEGMENT_LENGTH || a == b {
                segments.push([start.as_vec2(), end.as_vec2()]);
            }
        }
        test_count
    }

    /// Visits, front to back, the occluders whose bounds may hide the segment from `a` to `b`, until `visit` returns `false`.
    fn traverse(&self, a: Vec3A, b: Vec3A, mut visit: impl FnMut(&Occluder) -> bool) {
        let (segment_min, segment_max, normal) = (a.min(b).with_z(f32::MIN), a.max(b), (b - a).xy().perp());
        let may_occlude = |Aabb { min, max }: &Aabb| {
            let (center, half_size) = (min.midpoint(*max).xy(), (max - min).xy() / 2.0);
            min.cmple(segment_max).all()
                && max.cmpge(segment_min).all()
                && normal.dot(center - a.xy()).abs() <= normal.abs().dot(half_size)
        };
        let (nodes, mut stack) = (&self.bvh.nodes, Vec::<&Bvh2Node>::with_capacity(64));
        stack.extend(nodes.first().filter(|_| !self.occluders.is_empty()));
        while let Some(node) = stack.pop() {
            let first = node.first_index as usize;
            if node.is_leaf() {
                let indices = &self.bvh.primitive_indices[first..first + node.prim_count as usize];
                if !indices.iter().all(|&index| visit(&self.occluders[index as usize])) {
                    return;
                }
            } else {
                let far_child = usize::from(nodes[first].aabb().min.z < nodes[first + 1].aabb().min.z);
                let children = [&nodes[first + far_child], &nodes[first + 1 - far_child]];
                stack.extend(children.into_iter().filter(|child| may_occlude(child.aabb())));
            }
        }
    }
}

/// Removes `removed` from `intervals`, which are sorted and disjoint, and stay so.
fn subtract_interval(intervals: &mut Vec<Range<f64>>, removed: Range<f64>) {
    let start_index = intervals.partition_point(|interval| interval.end <= removed.start);
    let end_index = intervals.partition_point(|interval| interval.start < removed.end);
    if start_index < end_index {
        let remainders = [intervals[start_index].start..removed.start, removed.end..intervals[end_index - 1].end];
        intervals.splice(start_index..end_index, remainders.into_iter().filter(|interval| !interval.is_empty()));
    }
}
