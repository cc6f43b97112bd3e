//! A garlic bulb: a sphere with an extruded tip, and grooves along x = 0 and z = 0 that divide it into cloves.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec3};
use xxhash_rust::xxh3::xxh3_64;

use super::mesh_builder::{ParametricGrid, unpack_values};
use crate::{
    geometry::{SeamMode, SmoothingMode, generate_normals},
    scene::Mesh,
};

/// As fractions of the bulb's radius.
const STALK_RADIUS: f32 = 0.13;
const ROOT_PLATE_RADIUS: f32 = 0.24;

const SKIN_COLOR: Vec3 = vec3(0.72, 0.66, 0.54);
const STREAK_COLOR: Vec3 = vec3(0.3, 0.1, 0.2);
const DRY_COLOR: Vec3 = vec3(0.42, 0.28, 0.12);

/// The column count is a multiple of four, so that edges follow the grooves.
fn create_grid(values: &[f32]) -> ParametricGrid {
    let [_, _, _, points] = unpack_values(values);
    ParametricGrid { column_count: 4 * points as u32, row_count: 2 * points as u32 }
}

pub fn count_triangles(values: &[f32]) -> u64 {
    let ParametricGrid { column_count: columns, row_count: rows } = create_grid(values);
    2 * u64::from(columns) * u64::from(rows - 1)
}

pub fn build_garlic(values: &[f32]) -> Mesh {
    let ([radius, tip, pinch], grid) = (unpack_values(values), create_grid(values));
    let sphere_points = || {
        grid.iter_vertices()
            .map(|(column, row)| SpherePoint::from_uv(grid.compute_uv((column % grid.column_count, row))))
    };
    let mut mesh = grid.build_mesh(sphere_points().map(|point| point.compute_position(tip, pinch) * radius).collect());
    mesh.colors =
        sphere_points().map(|point| (point.compute_color().extend(1.0) * 65535.0).as_u16vec4().to_array()).collect();
    let smoothing = vec![SmoothingMode::Group(0); mesh.primitive_count()];
    generate_normals(&mut mesh, &smoothing, SeamMode::Join);
    mesh
}

/// A point on the unit sphere.
struct SpherePoint {
    /// The angle around the Y axis from +Z, in revolutions.
    turns: f32,
    axis_distance: f32,
    height: f32,
}

impl SpherePoint {
    /// Rows are denser near the top, where the surface is stretched most.
    fn from_uv(uv: Vec2) -> Self {
        let (axis_distance, height) = (PI * uv.y.powf(1.7)).sin_cos();
        let is_pole = uv.y.fract() == 0.0;
        if is_pole {
            Self { turns: 0.0, axis_distance: 0.0, height }
        } else {
            Self { turns: uv.x, axis_distance, height }
        }
    }

    /// 1 in a groove and 0 at the middle of a clove. Each quadrant also has a shallow, off-center groove.
    fn compute_groove_depth(&self) -> f32 {
        let quarters = 4.0 * self.turns;
        let (fraction, split) = (quarters.fract(), 0.35 + 0.3 * sample_periodic_noise(quarters.floor() / 4.0, 4));
        let half_fraction = if fraction < split { fraction / split } else { (fraction - split) / (1.0 - split) };
        let groove_profile = |fraction: f32| 1.0 - (PI * fraction).sin().abs().powf(0.8);
        0.5 * groove_profile(fraction) + 0.5 * groove_profile(half_fraction)
    }

    /// 1 within `distance` of the pole on `side`, falling to 0 beyond it.
    fn compute_pole_falloff(&self, side: f32, distance: f32, sharpness: i32) -> f32 {
        if self.height * side > 0.0 { 1.0 / (1.0 + (self.axis_distance / distance).powi(sharpness)) } else { 0.0 }
    }

    fn compute_position(&self, tip: f32, pinch: f32) -> Vec3 {
        let (stalk, plate) =
            (self.compute_pole_falloff(1.0, STALK_RADIUS, 4), self.compute_pole_falloff(-1.0, ROOT_PLATE_RADIUS, 8));
        let ribs = (sample_periodic_noise(self.turns, 96) - 0.5)
            * (0.012 + 0.3 * stalk + 0.1 * (1.0 - self.axis_distance).powi(4));
        let axis_distance = self.axis_distance * (1.0 - pinch * self.compute_groove_depth() * (1.0 - plate) + ribs);
        let tip_weight = if self.height > 0.0 { 0.55 * stalk + 0.45 * (1.0 - self.axis_distance).powi(2) } else { 0.0 };
        // The base is concave, with the root plate at its center.
        let base_offset = 0.16 * self.compute_pole_falloff(-1.0, 0.42, 4) - 0.09 * plate;
        let height = self.height * if self.height > 0.0 { 0.74 } else { 0.7 } + tip * tip_weight + base_offset;
        let (sine, cosine) = (TAU * (self.turns + 0.05 * stalk)).sin_cos();
        let tip_bend = 0.12 * tip * tip_weight.powi(3);
        vec3(axis_distance * sine + tip_bend, height, axis_distance * cosine)
    }

    /// Off-white, with violet streaks from the root and dry brown at both poles.
    fn compute_color(&self) -> Vec3 {
        let streaks = sample_periodic_noise(self.turns, 120).powi(2)
            * (0.3 + 0.7 * sample_periodic_noise(self.turns + 0.01 * self.height, 23));
        let streak_weight = (streaks + 0.25 * self.compute_groove_depth().powi(2)) * (0.75 - 0.45 * self.height);
        let dryness = 0.75 * self.compute_pole_falloff(1.0, 0.9 * STALK_RADIUS, 3)
            + self.compute_pole_falloff(-1.0, ROOT_PLATE_RADIUS, 8);
        let skin = SKIN_COLOR * (0.88 + 0.12 * sample_periodic_noise(self.turns, 127));
        skin.lerp(STREAK_COLOR, streak_weight.min(1.0))
            .lerp(DRY_COLOR, dryness.max(0.3 * self.compute_groove_depth().powi(3)))
    }
}

/// Value noise from 0 to 1, with `count` random values per revolution.
fn sample_periodic_noise(turns: f32, count: u32) -> f32 {
    let position = turns.rem_euclid(1.0) * count as f32;
    let value = |step: u32| f32::from(xxh3_64(bytemuck::bytes_of(&[step % count, count])) as u16) / 65535.0;
    let (step, fraction) = (position as u32, position.fract());
    value(step) + (value(step + 1) - value(step)) * fraction * fraction * (3.0 - 2.0 * fraction)
}
