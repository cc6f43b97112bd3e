//! Homogeneous screen space, and clipping of polygons and segments in homogeneous coordinates. A point is inside a
//! plane if their dot product is non-negative.

use glam::{DMat4, DVec4};

use crate::{math::Plane, render::view::View};

/// The maximum screen coordinate of a vertex, in pixels. Within it, `f32` represents every subpixel exactly.
pub const GUARD_BAND: f32 = 30_000.0;

/// The transform to homogeneous screen space. After the division by w, x and y are in pixels from the lower left,
/// with pixel centres at integers, and z is the reversed depth.
pub fn screen_from_world(view: &View) -> DMat4 {
    let half_size = view.size.as_dvec2() / 2.0;
    DMat4::from_translation((half_size - 0.5).extend(0.0))
        * DMat4::from_scale(half_size.extend(1.0))
        * view.clip_from_world().as_dmat4()
}

/// The clip planes of a view, in homogeneous screen space.
pub struct ClipVolume {
    /// Near, far, section, and the four sides of the guard band.
    pub planes: [DVec4; 7],
}

impl ClipVolume {
    pub fn new(view: &View, section: Option<Plane>) -> Self {
        let world_from_screen = screen_from_world(view).inverse();
        let section = section.map_or(DVec4::ZERO, |plane| world_from_screen.transpose() * -plane.to_coefficients());
        let side = |axis: DVec4| DVec4::W * f64::from(GUARD_BAND) + axis;
        let (x, y) = (DVec4::X, DVec4::Y);
        Self { planes: [DVec4::W - DVec4::Z, DVec4::Z, section, side(x), side(-x), side(y), side(-y)] }
    }

    /// Zero, which clips nothing, if the section is disabled.
    pub fn section_plane(&self) -> DVec4 {
        self.planes[2]
    }
}

/// Sutherland–Hodgman polygon clipping.
pub fn clip_polygon(vertices: &[DVec4], planes: &[DVec4]) -> Vec<DVec4> {
    let mut vertices = vertices.to_vec();
    for plane in planes {
        if vertices.iter().all(|vertex| plane.dot(*vertex) >= 0.0) {
            continue;
        }
        let mut clipped = Vec::with_capacity(vertices.len() + 1);
        for (&start, &end) in vertices.iter().zip(vertices.iter().cycle().skip(1)) {
            match (plane.dot(start) >= 0.0, plane.dot(end) >= 0.0) {
                (true, true) => clipped.push(start),
                (true, false) => clipped.extend([start, intersect_plane(start, end, plane)]),
                (false, true) => clipped.push(intersect_plane(end, start, plane)),
                (false, false) => {}
            }
        }
        vertices = clipped;
    }
    vertices
}

pub fn clip_segment(segment: [DVec4; 2], planes: &[DVec4]) -> Option<[DVec4; 2]> {
    planes.iter().try_fold(segment, |[start, end], plane| match (plane.dot(start) >= 0.0, plane.dot(end) >= 0.0) {
        (true, true) => Some([start, end]),
        (true, false) => Some([start, intersect_plane(start, end, plane)]),
        (false, true) => Some([intersect_plane(end, start, plane), end]),
        (false, false) => None,
    })
}

/// Always interpolates from `inside` to `outside`, so that two triangles that share an edge get identical results.
fn intersect_plane(inside: DVec4, outside: DVec4, plane: &DVec4) -> DVec4 {
    let (inside_distance, outside_distance) = (plane.dot(inside), plane.dot(outside));
    inside + (outside - inside) * (inside_distance / (inside_distance - outside_distance))
}
