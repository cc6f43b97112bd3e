//! A circle swept around the Y axis with a radial and an axial pitch: a torus, spiral, helix or conical helix.

use std::f64::consts::TAU;

use glam::{DVec3, Vec3, dvec3};

use super::mesh_builder::{ParametricGrid, add_face, unpack_values};
use crate::scene::Mesh;

struct SweptTube {
    tube_radius: f64,
    axis_distance: f64,
    turn_count: f64,
    radial_pitch: f64,
    axial_pitch: f64,
    /// The tube is a torus, and has no end caps.
    is_closed: bool,
    /// One column for each cross-section, and one row for each of its vertices.
    grid: ParametricGrid,
}

impl SweptTube {
    fn new(values: &[f32]) -> Self {
        let [tube_radius, axis_distance, turn_count, radial_pitch, axial_pitch, points, circles] =
            unpack_values(values).map(f64::from);
        // With zero pitch, further turns would coincide with the first.
        let is_closed = radial_pitch == 0.0 && axial_pitch == 0.0 && turn_count >= 1.0;
        let turn_count = if is_closed { 1.0 } else { turn_count };
        let grid =
            ParametricGrid { column_count: (turn_count * circles).round().max(1.0) as u32, row_count: points as u32 };
        Self { tube_radius, axis_distance, turn_count, radial_pitch, axial_pitch, is_closed, grid }
    }

    /// Returns the center and the unit tangent at `column`.
    fn evaluate_centerline(&self, column: u32) -> (DVec3, DVec3) {
        let column = if self.is_closed { column % self.grid.column_count } else { column };
        let turns = self.turn_count * f64::from(column) / f64::from(self.grid.column_count);
        let (sine, cosine) = (TAU * turns).sin_cos();
        let (radial, distance) = (dvec3(sine, 0.0, cosine), self.axis_distance + self.radial_pitch * turns);
        let velocity =
            radial * self.radial_pitch + DVec3::Y.cross(radial) * (TAU * distance) + DVec3::Y * self.axial_pitch;
        (radial * distance + DVec3::Y * (self.axial_pitch * turns), velocity.normalize())
    }
}

pub fn count_triangles(values: &[f32]) -> u64 {
    let SweptTube { grid: ParametricGrid { column_count, row_count }, is_closed, .. } = SweptTube::new(values);
    2 * (u64::from(column_count) * u64::from(row_count) + if is_closed { 0 } else { u64::from(row_count) - 2 })
}

/// Cross-sections are perpendicular to the centerline, so the tube is circular at any pitch.
pub fn build_swept_tube(values: &[f32]) -> Mesh {
    let tube = SweptTube::new(values);
    let ParametricGrid { column_count, row_count } = tube.grid;
    let centerline: Vec<_> = (0..=column_count).map(|column| tube.evaluate_centerline(column)).collect();
    let vertex = |(column, row): (u32, u32)| -> (Vec3, Vec3) {
        let (center, tangent) = centerline[column as usize];
        let inward = DVec3::Y.cross(tangent).normalize();
        let (sine, cosine) = (TAU * f64::from(row % row_count) / f64::from(row_count)).sin_cos();
        let normal = inward * cosine + tangent.cross(inward) * sine;
        ((center + normal * tube.tube_radius).as_vec3(), normal.as_vec3())
    };
    let (positions, normals) = tube.grid.iter_vertices().map(vertex).unzip();
    let mut mesh = tube.grid.build_mesh(positions);
    mesh.shape.normals = normals;
    if !tube.is_closed {
        let start: Vec<_> = (0..row_count).rev().map(|row| vertex((0, row)).0).collect();
        let end: Vec<_> = (0..row_count).map(|row| vertex((column_count, row)).0).collect();
        add_face(&mut mesh, &start, -centerline[0].1.as_vec3());
        add_face(&mut mesh, &end, centerline[column_count as usize].1.as_vec3());
    }
    mesh
}
