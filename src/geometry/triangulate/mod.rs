//! Triangulates convex and concave polygons.

mod delaunay;

use earcut::Earcut;
use glam::{DVec2, DVec3};

/// Ear clipping is fastest for small faces, but quadratic at worst. Larger ones get a Delaunay triangulation.
const MAX_CLIPPED_CORNERS: usize = 1 << 10;

/// Reuses its buffers between faces.
#[derive(Default)]
pub struct Triangulator {
    corners: Vec<DVec3>,
    outline: Vec<[f64; 2]>,
    earcut: Earcut<f64>,
    triangles: Vec<u32>,
    has_fanned_concave: bool,
}

impl Triangulator {
    /// Returns the n − 2 triangles of a polygon with n corners, as indices into `corners`, with the polygon's winding.
    pub fn triangulate_polygon(&mut self, corners: impl IntoIterator<Item = DVec3>) -> &[[u32; 3]] {
        self.corners.clear();
        self.corners.extend(corners);
        self.triangles.clear();
        let count = self.corners.len();
        match self.compute_concave_normal() {
            Some(normal) => self.triangulate_projection(normal, &[]),
            None => self.add_fan(count),
        }
        // Duplicate and collinear corners may be skipped, so pad with degenerate triangles.
        self.triangles.resize(3 * count.saturating_sub(2), 0);
        self.triangles.as_chunks().0
    }

    /// Like [`Self::triangulate_polygon`], for an outer ring followed by holes. `hole_starts` are ascending indices into `corners`.
    pub fn triangulate_with_holes(&mut self, corners: &[DVec3], hole_starts: &[u32]) -> &[[u32; 3]] {
        self.corners.clear();
        self.corners.extend(corners);
        self.triangles.clear();
        let outer_ring = &corners[..hole_starts.first().map_or(corners.len(), |&start| start as usize)];
        if let Some(normal) = compute_fan_normals(outer_ring).sum::<DVec3>().try_normalize() {
            self.triangulate_projection(normal, hole_starts);
        }
        self.triangles.as_chunks().0
    }

    /// A warning about the faces that have been triangulated so far.
    pub fn warning(&self) -> Option<&'static str> {
        self.has_fanned_concave.then_some("A large concave face intersects itself, and is drawn as a triangle fan.")
    }

    /// Returns the face's normal if a fan from the first corner would contain a flipped triangle.
    fn compute_concave_normal(&self) -> Option<DVec3> {
        let fan = || compute_fan_normals(&self.corners);
        let normal = (self.corners.len() > 3).then(|| fan().sum::<DVec3>())?;
        fan().any(|area| area.dot(normal) < 0.0).then(|| normal.try_normalize())?
    }

    fn add_fan(&mut self, corner_count: usize) {
        self.triangles.extend((2..corner_count as u32).flat_map(|corner| [0, corner - 1, corner]));
    }

    fn triangulate_projection(&mut self, normal: DVec3, hole_starts: &[u32]) {
        let right = normal.any_orthonormal_vector();
        let (up, first) = (normal.cross(right), self.corners[0]);
        self.outline.clear();
        self.outline.extend(self.corners.iter().map(|&corner| [right.dot(corner - first), up.dot(corner - first)]));
        if self.outline.len() <= MAX_CLIPPED_CORNERS {
            self.clip_ears(hole_starts);
        } else if let Some(triangles) = delaunay::triangulate_rings(&self.outline, hole_starts) {
            self.triangles = triangles.into_flattened();
        } else {
            self.has_fanned_concave = true;
            self.add_fan(hole_starts.first().map_or(self.outline.len(), |&start| start as usize));
        }
    }

    fn clip_ears(&mut self, hole_starts: &[u32]) {
        self.earcut.earcut_slice(&self.outline, hole_starts, &mut self.triangles);
        for triangle in self.triangles.as_chunks_mut::<3>().0 {
            let [a, b, c] = triangle.map(|corner| DVec2::from(self.outline[corner as usize]));
            if (b - a).perp_dot(c - a) < 0.0 {
                triangle.swap(1, 2);
            }
        }
    }
}

/// The normal of each triangle of a fan from the first corner, scaled by twice its area.
fn compute_fan_normals(ring: &[DVec3]) -> impl Iterator<Item = DVec3> {
    ring.windows(2).skip(1).map(|edge| (edge[0] - ring[0]).cross(edge[1] - ring[0]))
}

#[cfg(test)]
mod tests {
    use glam::DQuat;

    use super::*;

    fn compute_vector_areas(corners: &[DVec3]) -> Vec<DVec3> {
        let mut triangulator = Triangulator::default();
        let triangles = triangulator.triangulate_polygon(corners.iter().copied()).iter();
        let triangles = triangles.map(|triangle| triangle.map(|corner| corners[corner as usize]));
        triangles.map(|[a, b, c]| (b - a).cross(c - a) / 2.0).collect()
    }

    #[test]
    fn triangulates_concave_polygon_in_any_orientation() {
        let mut letter_u = [[0, 0], [1, 0], [3, 0], [3, 2], [2, 2], [2, 1], [1, 1], [1, 2], [0, 2]];
        for turn in 0..letter_u.len() {
            letter_u.rotate_left(1);
            let rotation = DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 0.5).normalize(), turn as f64);
            let areas = compute_vector_areas(&letter_u.map(|[x, y]| rotation * DVec3::new(x.into(), y.into(), 0.0)));
            assert_eq!(areas.len(), 7);
            assert!((areas.iter().map(|area| area.length()).sum::<f64>() - 5.0).abs() < 1e-9);
            assert!(areas.iter().sum::<DVec3>().abs_diff_eq(rotation * DVec3::Z * 5.0, 1e-9));
        }
    }

    #[test]
    fn degenerate_polygon_keeps_triangle_count() {
        for count in 0..7_usize {
            for corner in [DVec3::ONE, DVec3::NAN] {
                assert_eq!(compute_vector_areas(&vec![corner; count]).len(), count.saturating_sub(2));
            }
        }
    }

    /// Checks that the triangles all face +Z and that their areas sum to that of `ring`.
    #[track_caller]
    fn assert_polygon_covered(ring: &[DVec3], tolerance: f64) {
        let (areas, expected_area) = (compute_vector_areas(ring), compute_fan_normals(ring).sum::<DVec3>().z / 2.0);
        assert_eq!(areas.len(), ring.len() - 2);
        assert!(areas.iter().all(|area| area.z > -1e-9));
        let area: f64 = areas.iter().map(|area| area.z).sum();
        assert!((area / expected_area - 1.0).abs() < tolerance, "area {area}, expected {expected_area}");
    }

    fn create_spiral(corner_count: usize) -> Vec<DVec3> {
        let corner = |step: usize, offset: f64| {
            let angle = step as f64 * 0.05;
            (DVec2::from_angle(angle) * (angle + offset)).extend(0.0)
        };
        let steps = 0..corner_count / 2;
        steps.clone().map(|step| corner(step, 4.0)).chain(steps.rev().map(|step| corner(step, 1.0))).collect()
    }

    #[test]
    fn large_spiral_is_covered_exactly() {
        assert_polygon_covered(&create_spiral(8 * MAX_CLIPPED_CORNERS), 1e-9);
    }

    #[test]
    fn large_face_tolerates_duplicate_corners_and_a_local_crossing() {
        let mut ring = create_spiral(4 * MAX_CLIPPED_CORNERS);
        ring.insert(100, ring[100]);
        ring.swap(500, 501);
        ring[500] *= 1.001;
        // The detour around the crossing changes the area by a few triangles, of about 3 each in a total of 16,474.
        assert_polygon_covered(&ring, 1e-3);
    }

    #[test]
    fn hole_stays_open_whether_separate_or_bridged() {
        for count in [8, MAX_CLIPPED_CORNERS as u32] {
            let circle = |radius: f64, direction: f64| -> Vec<_> {
                let angle = |step: u32| direction * std::f64::consts::TAU * f64::from(step) / f64::from(count);
                (0..count).map(|step| (DVec2::from_angle(angle(step)) * radius).extend(0.0)).collect()
            };
            let (outer, inner) = (circle(2.0, 1.0), circle(1.0, -1.0));
            let bridged = [&outer, &outer[..1], &inner, &inner[..1]].concat();
            assert_polygon_covered(&bridged, 1e-9);

            let (corners, mut triangulator) = ([outer, inner].concat(), Triangulator::default());
            let triangles = triangulator.triangulate_with_holes(&corners, &[count]).iter();
            let normals = triangles
                .flat_map(|triangle| compute_fan_normals(&triangle.map(|corner| corners[corner as usize])).next());
            assert!(normals.sum::<DVec3>().abs_diff_eq(compute_fan_normals(&bridged).sum(), 1e-9));
        }
    }
}
