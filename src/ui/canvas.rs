//! The viewport as tools use it: projection, overlay drawing, gizmo handles and pointer input.
//!
//! Tools run in priority order before the camera controller. The first to request a click or a handle captures it, and
//! the camera gets any remaining drag. Overlays are drawn by Dear ImGui, so they do not appear in screenshots.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, Vec2};
use imgui::{DrawListMut, Ui};

use super::{
    paint::Rect,
    pointer::{HandleState, PointerState},
    theme::{self, Rgba, px},
};
use crate::scene::{OrbitCamera, PickRay};

/// The picking radius for points and lines, in logical pixels.
const PICK_TOLERANCE: f32 = 4.0;
/// The overlays' near plane, as a fraction of the distance to the focus point.
const MIN_RELATIVE_DEPTH: f64 = 1e-2;
const OUTLINE_COLOR: Rgba = [0.0, 0.0, 0.0, 0.55];
const ARROW_LENGTH: f32 = 90.0;
const RING_RADIUS: f32 = 70.0;
const RING_SEGMENTS: u32 = 64;
/// The maximum distance from the pointer to a handle that it hits, in logical pixels.
const HIT_DISTANCE: f32 = 7.0;
/// The sine of the angle below which an axis is too close to end-on to drag along, or a ring is treated as edge-on.
const GRAZING_ANGLE_SINE: f64 = 0.2;

/// Screen-space positions are in window pixels.
pub struct ViewportCanvas<'a> {
    pub ui: &'a Ui,
    pub rect: Rect,
    pub camera: OrbitCamera,
    pub pointer: &'a mut PointerState,
}

impl ViewportCanvas<'_> {
    pub fn create_pick_ray(&self, position: Vec2) -> PickRay {
        let height = self.rect.size().y;
        let center_offset = (position - self.rect.center()) / height;
        self.camera.generate_ray(center_offset * Vec2::new(1.0, -1.0), px(PICK_TOLERANCE) / height)
    }

    /// Returns the screen position of the world-space `point`, or `None` if it is behind the near plane.
    pub fn project_point(&self, point: DVec3) -> Option<Vec2> {
        let pixel_offset = self.to_focus_space(point).truncate() / self.get_world_pixel_size(point);
        (self.get_relative_depth(point) >= MIN_RELATIVE_DEPTH)
            .then(|| self.rect.center() + pixel_offset.as_vec2() * Vec2::new(1.0, -1.0))
    }

    /// Returns the size of one pixel in world units at the depth of `point`.
    pub fn get_world_pixel_size(&self, point: DVec3) -> f64 {
        self.get_relative_depth(point) * f64::from(self.camera.height_at_focus() / self.rect.size().y)
    }

    fn to_focus_space(&self, point: DVec3) -> DVec3 {
        self.camera.orientation().as_dquat().inverse() * (point - self.camera.focus.as_dvec3())
    }

    /// Returns the view depth of `point` divided by that of the focus point, or 1 for an orthographic camera.
    fn get_relative_depth(&self, point: DVec3) -> f64 {
        if self.camera.orthographic {
            1.0
        } else {
            1.0 - self.to_focus_space(point).z / f64::from(self.camera.distance)
        }
    }

    /// Runs `draw` with the clip rectangle set to the viewport.
    pub fn draw_clipped(&self, draw: impl FnOnce(&DrawListMut)) {
        let list = self.ui.get_window_draw_list();
        list.with_clip_rect_intersect(self.rect.min.to_array(), self.rect.max.to_array(), || draw(&list));
    }

    /// Draws a screen-space polyline with a dark outline, so that it is visible on any background.
    pub fn draw_polyline(&self, positions: &[Vec2], color: Rgba, width: f32) {
        self.draw_clipped(|list| {
            for (layer_color, width) in
                [(theme::with_alpha(OUTLINE_COLOR, OUTLINE_COLOR[3] * color[3]), width + px(2.0)), (color, width)]
            {
                list.add_polyline(positions.iter().map(Vec2::to_array).collect(), layer_color).thickness(width).build();
            }
        });
    }

    /// Draws a world-space line segment, clipped to the near plane.
    pub fn draw_world_line(&self, ends: [DVec3; 2], color: Rgba, width: f32) {
        let [from, to] = ends.map(|end| self.get_relative_depth(end) - 2.0 * MIN_RELATIVE_DEPTH);
        let near_plane_point = ends[0].lerp(ends[1], (from / (from - to)).clamp(0.0, 1.0));
        if let [Some(a), Some(b)] =
            ends.map(|end| self.project_point(end).or_else(|| self.project_point(near_plane_point)))
        {
            self.draw_polyline(&[a, b], color, width);
        }
    }

    pub fn draw_dot(&self, position: Vec2, color: Rgba, radius: f32) {
        self.draw_clipped(|list| {
            for (layer_color, radius) in
                [(theme::with_alpha(OUTLINE_COLOR, OUTLINE_COLOR[3] * color[3]), radius + px(1.0)), (color, radius)]
            {
                list.add_circle(position.to_array(), radius, layer_color).filled(true).build();
            }
        });
    }
}

/// Gizmo handles. They have a constant screen size, and each returns how far it was dragged since the last frame.
impl ViewportCanvas<'_> {
    /// Draws an arrow from `origin` along the unit vector `axis`. Returns the dragged distance in world units.
    pub fn drag_translation_handle(&mut self, id: &str, origin: DVec3, axis: DVec3, color: Rgba) -> Option<f64> {
        let ([_, tip], handle_color, drag_offsets) = self.drag_axis_handle(id, origin, axis, color)?;
        let direction = (tip - self.project_point(origin)?).normalize_or_zero();
        let [a, b, c] = [
            direction * px(9.0),
            direction.perp() * px(6.0) - direction * px(5.0),
            direction.perp() * -px(6.0) - direction * px(5.0),
        ];
        let [a, b, c] = [a, b, c].map(|corner| (tip + corner).to_array());
        self.draw_clipped(|list| list.add_triangle(a, b, c, handle_color).filled(true).build());
        drag_offsets.map(|[previous, current]| current - previous)
    }

    /// Draws an axis with a square tip. Returns the scale factor of the drag.
    pub fn drag_scale_handle(&mut self, id: &str, origin: DVec3, axis: DVec3, color: Rgba) -> Option<f64> {
        let ([_, tip], handle_color, drag_offsets) = self.drag_axis_handle(id, origin, axis, color)?;
        let [min, max] = [tip - px(5.0), tip + px(5.0)].map(|corner| corner.to_array());
        self.draw_clipped(|list| list.add_rect(min, max, handle_color).rounding(px(2.0)).filled(true).build());
        let min_length = self.get_world_pixel_size(origin) * f64::from(px(HIT_DISTANCE));
        drag_offsets.map(|[previous, current]| current.max(min_length) / previous.max(min_length))
    }

    /// Draws a ring around the unit vector `axis`. Returns the dragged angle in radians, right-handed about `axis`.
    pub fn drag_rotation_handle(&mut self, id: &str, center: DVec3, axis: DVec3, color: Rgba) -> Option<f64> {
        let (radius, view_direction) =
            (self.get_world_pixel_size(center) * f64::from(px(RING_RADIUS)), self.get_view_direction(center)?);
        // The far half is faded so that overlapping rings are distinguishable, unless the ring faces the camera.
        let (facing, nearest) = (axis.dot(view_direction).abs(), (-view_direction).reject_from(axis));
        let (arc_angle, arc_center) =
            if facing > 0.9 { (TAU, axis.any_orthonormal_vector()) } else { (TAU * 0.55, nearest) };
        let get_rotation =
            |step| DQuat::from_axis_angle(axis, arc_angle * (f64::from(step) / f64::from(RING_SEGMENTS) - 0.5));
        let project_arc = |arc_center: DVec3| -> Option<Vec<_>> {
            (0..=RING_SEGMENTS)
                .map(|step| self.project_point(center + get_rotation(step) * arc_center.normalize() * radius))
                .collect()
        };
        let (near, far) = (project_arc(arc_center)?, project_arc(-arc_center)?);
        self.draw_polyline(&far, theme::with_alpha(color, 0.3), px(1.0));
        let (state, _) = self.show_polyline_handle(id, &near, color);
        let ray = self.create_pick_ray(self.pointer.position);
        if facing < GRAZING_ANGLE_SINE {
            let tangent = axis.cross(arc_center).normalize();
            let [previous, current] = self.track_axis_drag(state, center, tangent)?;
            return Some((current - previous) / radius);
        }
        let get_radial_offset = |center| Some(ray.point_at(ray.intersect_plane(center, axis)?) - center);
        let [previous, current] =
            (state == HandleState::Active).then(|| self.pointer.track_drag(center, get_radial_offset))??;
        Some(previous.cross(current).dot(axis).atan2(previous.dot(current)))
    }

    /// Draws a dot at `point`. Returns the dragged world-space offset, parallel to the view plane.
    pub fn drag_center_handle(&mut self, id: &str, point: DVec3, color: Rgba, radius: f32) -> Option<DVec3> {
        let position = self.project_point(point)?;
        let state = self.pointer.interact_with_handle(id, self.pointer.position.distance(position) <= radius + px(3.0));
        self.draw_dot(position, self.get_handle_color(state, color), radius);
        let (ray, view_normal) =
            (self.create_pick_ray(self.pointer.position), (self.camera.orientation() * glam::Vec3::Z).as_dvec3());
        let intersect_view_plane = |anchor| Some(ray.point_at(ray.intersect_plane(anchor, view_normal)?));
        let [previous, current] =
            (state == HandleState::Active).then(|| self.pointer.track_drag(point, intersect_view_plane))??;
        Some(current - previous)
    }

    /// Returns the direction from the camera to `point`.
    fn get_view_direction(&self, point: DVec3) -> Option<DVec3> {
        Some(self.create_pick_ray(self.project_point(point)?).direction)
    }

    /// Returns the screen-space endpoints, the color and, during a drag, the previous and current offsets along `axis`.
    fn drag_axis_handle(&mut self, id: &str, origin: DVec3, axis: DVec3, color: Rgba) -> Option<AxisHandleResponse> {
        self.get_view_direction(origin)
            .filter(|view_direction| view_direction.cross(axis).length() > GRAZING_ANGLE_SINE)?;
        let length = self.get_world_pixel_size(origin) * f64::from(px(ARROW_LENGTH));
        let ends = [self.project_point(origin + axis * length * 0.15)?, self.project_point(origin + axis * length)?];
        let (state, handle_color) = self.show_polyline_handle(id, &ends, color);
        Some((ends, handle_color, self.track_axis_drag(state, origin, axis)))
    }

    fn track_axis_drag(&mut self, state: HandleState, origin: DVec3, axis: DVec3) -> Option<[f64; 2]> {
        let ray = self.create_pick_ray(self.pointer.position);
        // Beyond the axis's vanishing point, the closest point is behind the camera.
        let sample_offset = |anchor: DVec3| {
            let offset = axis * ray.find_closest_line_parameter(anchor, axis);
            ((anchor + offset - ray.origin).dot(ray.direction) > 0.0).then_some(offset)
        };
        (state == HandleState::Active)
            .then(|| self.pointer.track_drag(origin, sample_offset))?
            .map(|pair| pair.map(|offset| offset.dot(axis)))
    }

    /// Draws and hit-tests a polyline through the screen-space `positions`.
    fn show_polyline_handle(&mut self, id: &str, positions: &[Vec2], color: Rgba) -> (HandleState, Rgba) {
        let is_hit = positions
            .windows(2)
            .any(|ends| compute_segment_distance(ends[0], ends[1], self.pointer.position) <= px(HIT_DISTANCE));
        let state = self.pointer.interact_with_handle(id, is_hit);
        let handle_color = self.get_handle_color(state, color);
        self.draw_polyline(positions, handle_color, px(if state == HandleState::Idle { 3.0 } else { 4.0 }));
        (state, handle_color)
    }

    fn get_handle_color(&self, state: HandleState, color: Rgba) -> Rgba {
        match state {
            HandleState::Idle if self.pointer.has_active_handle() => theme::with_alpha(color, 0.3),
            HandleState::Idle => color,
            HandleState::Hovered | HandleState::Active => theme::WHITE,
        }
    }
}

type AxisHandleResponse = ([Vec2; 2], Rgba, Option<[f64; 2]>);

fn compute_segment_distance(from: Vec2, to: Vec2, position: Vec2) -> f32 {
    let fraction = (position - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
    position.distance(from.lerp(to, fraction.clamp(0.0, 1.0)))
}
