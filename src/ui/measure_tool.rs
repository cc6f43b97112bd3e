//! The measure tool: picks and snaps points, and draws measurements over the viewport.

use std::{f32::consts::TAU, task::Poll};

use glam::{DQuat, DVec3, Vec2};

use super::{
    canvas::ViewportCanvas,
    paint::{Rect, measure_text_width},
    theme::{self, Rgba, px, px2},
};
use crate::editor::{Document, Editor, Measurement, MeasurementKind, ObjectId};

const MEASUREMENT_COLOR: Rgba = theme::WARNING;
/// The maximum distance from the pointer to a vertex that it snaps to, in logical pixels.
const SNAP_DISTANCE: f32 = 12.0;
/// Additional rays around the pointer, which find a nearby vertex when the central ray misses the mesh.
const SNAP_RAY_COUNT: u8 = 8;
const ARC_RADIUS: f32 = 28.0;
const ARC_SEGMENTS: u8 = 24;

/// The point that a click would pick.
struct MeasurementTarget {
    object: ObjectId,
    /// In the model file's coordinates.
    point: DVec3,
    is_vertex: bool,
}

pub fn show_measure_tool(canvas: &mut ViewportCanvas, editor: &mut Editor) {
    let target = editor.measurement.active_kind().and_then(|_| pick_point(canvas, editor));
    let preview = target.as_ref().map(|target| editor.measurement.preview_point(target.object, target.point));
    for measurement in editor.measurement.completed.iter().chain(preview.as_ref().or(editor.measurement.in_progress()))
    {
        draw_measurement(canvas, &editor.document, measurement);
    }
    if let Some(position) =
        target.filter(|target| target.is_vertex).and_then(|target| project_target(canvas, &editor.document, &target))
    {
        let (min, max) = (position - px(7.0), position + px(7.0));
        canvas.draw_polyline(&[min, min.with_x(max.x), max, min.with_y(max.y), min], theme::WHITE, px(2.0));
    }
}

/// Returns the instruction for the next click, or `None` if the tool is inactive.
pub fn format_measurement_hint(editor: &Editor) -> Option<String> {
    let point_count = editor.measurement.in_progress().map_or(0, |pending| pending.points.len());
    let next_point = match editor.measurement.active_kind()? {
        MeasurementKind::Distance => ["the first point", "the second point"][point_count],
        MeasurementKind::Angle => {
            ["a point on the first side", "the vertex of the angle", "a point on the second side"][point_count]
        }
    };
    let snap_action = if editor.document.settings().measure.snap { "to disable snapping" } else { "to snap" };
    Some(format!("Click {next_point}. Hold Ctrl {snap_action}; Escape cancels"))
}

/// Returns the target under the pointer, and adds it to the measurement if it was clicked.
fn pick_point(canvas: &mut ViewportCanvas, editor: &mut Editor) -> Option<MeasurementTarget> {
    let (click, hover) = (canvas.pointer.take_click(), canvas.pointer.get_hover_position());
    let Poll::Ready(target) = find_target(canvas, editor, click.or(hover)?) else {
        draw_label(canvas, canvas.pointer.position - Vec2::Y * px(20.0), "Building BVH…");
        return None;
    };
    if let Some(target) = target.as_ref().filter(|_| click.is_some()) {
        editor.measurement.add_point(&editor.document, target.object, target.point);
    }
    target
}

fn find_target(canvas: &ViewportCanvas, editor: &Editor, position: Vec2) -> Poll<Option<MeasurementTarget>> {
    let hit = std::task::ready!(editor.queries.pick_surface(&editor.document, canvas.create_pick_ray(position)));
    let surface_target = hit.map(|(object, hit)| MeasurementTarget { object, point: hit.point, is_vertex: false });
    if editor.document.settings().measure.snap == canvas.ui.io().key_ctrl {
        return Poll::Ready(surface_target);
    }
    // An atom snaps to its center, regardless of its screen size.
    if let Some((object, hit)) = hit.filter(|(_, hit)| hit.corners == [hit.corners[0]; 3]) {
        return Poll::Ready(Some(MeasurementTarget { object, point: hit.corners[0], is_vertex: true }));
    }
    let mut hits = Vec::from_iter(hit);
    for ray_index in 0..SNAP_RAY_COUNT {
        let radius = px(SNAP_DISTANCE) * if ray_index % 2 == 0 { 0.5 } else { 1.0 };
        let ray_position = position + Vec2::from_angle(TAU * f32::from(ray_index) / f32::from(SNAP_RAY_COUNT)) * radius;
        hits.extend(std::task::ready!(
            editor.queries.pick_surface(&editor.document, canvas.create_pick_ray(ray_position))
        ));
    }
    // Vertices of a section cap take priority over the mesh vertices behind it.
    let mut candidates = Vec::new();
    for (object, hit) in hits {
        for corner in hit.corners.map(|point| MeasurementTarget { object, point, is_vertex: true }) {
            let distance = project_target(canvas, &editor.document, &corner)
                .map_or(f32::INFINITY, |projected| projected.distance(position));
            candidates.extend(
                (distance <= px(SNAP_DISTANCE)).then_some(((hit.primitive.is_some(), distance.to_bits()), corner)),
            );
        }
    }
    Poll::Ready(candidates.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, corner)| corner).or(surface_target))
}

/// Returns the screen position of `target`, or `None` if the section plane clips it.
fn project_target(canvas: &ViewportCanvas, document: &Document, target: &MeasurementTarget) -> Option<Vec2> {
    let point = document.find_object(target.object)?.instance().world_from_file.transform_point3(target.point);
    let is_clipped = document
        .settings()
        .section
        .plane()
        .is_some_and(|plane| plane.distance_to_point(point) > canvas.get_world_pixel_size(point));
    canvas.project_point(point).filter(|_| !is_clipped)
}

fn draw_measurement(canvas: &ViewportCanvas, document: &Document, measurement: &Measurement) {
    let Some(object) = document.find_object(measurement.object) else { return };
    let to_world_space = |&point| object.instance().world_from_file.transform_point3(point);
    let points: Vec<_> = measurement.points.iter().map(to_world_space).collect();
    points.windows(2).for_each(|ends| canvas.draw_world_line([ends[0], ends[1]], MEASUREMENT_COLOR, px(2.0)));
    points
        .iter()
        .filter_map(|&point| canvas.project_point(point))
        .for_each(|position| canvas.draw_dot(position, MEASUREMENT_COLOR, px(3.5)));
    let formatter = document.create_unit_formatter(object);
    let (anchor, text) = match points[..] {
        [point] => (
            canvas.project_point(point).map(|position| position - Vec2::Y * px(24.0)),
            formatter.format_point(measurement.points[0]),
        ),
        [from, to] => (get_distance_label_position(canvas, from, to), measurement.format_value(&formatter)),
        [from, corner, to] => {
            (draw_angle_arc(canvas, corner, [from - corner, to - corner]), measurement.format_value(&formatter))
        }
        _ => return,
    };
    anchor.inspect(|&position| draw_label(canvas, position, &text));
}

/// Offsets the label perpendicular to the line, so that it does not cover a short one.
fn get_distance_label_position(canvas: &ViewportCanvas, from: DVec3, to: DVec3) -> Option<Vec2> {
    let midpoint = canvas.project_point(from.midpoint(to))?;
    let perpendicular = (canvas.project_point(from.lerp(to, 0.51))? - midpoint).perp().normalize_or(Vec2::Y);
    Some(midpoint - perpendicular * perpendicular.y.signum() * Vec2::from(px2(52.0, 20.0)))
}

/// Draws the arc between `arms`, and returns the position for its label.
fn draw_angle_arc(canvas: &ViewportCanvas, corner: DVec3, arms: [DVec3; 2]) -> Option<Vec2> {
    let (start, end) = (arms[0].try_normalize()?, arms[1].try_normalize()?);
    let (rotation, radius) =
        (DQuat::from_rotation_arc(start, end), canvas.get_world_pixel_size(corner) * f64::from(px(ARC_RADIUS)));
    let project_arc_point = |fraction: f64, radius: f64| {
        canvas.project_point(corner + DQuat::IDENTITY.slerp(rotation, fraction) * start * radius)
    };
    let positions = (0..=ARC_SEGMENTS).map(|step| project_arc_point(f64::from(step) / f64::from(ARC_SEGMENTS), radius));
    canvas.draw_polyline(&positions.collect::<Option<Vec<_>>>()?, MEASUREMENT_COLOR, px(1.0));
    let (midpoint, corner) = (project_arc_point(0.5, radius)?, canvas.project_point(corner)?);
    Some(midpoint + (midpoint - corner).normalize_or_zero() * px(30.0))
}

fn draw_label(canvas: &ViewportCanvas, center: Vec2, text: &str) {
    let size = Vec2::new(measure_text_width(canvas.ui, text) + px(14.0), px(22.0));
    let label_rect = Rect::new((center - size / 2.0).round(), size);
    if label_rect.min.cmpge(canvas.rect.min).all() && label_rect.max.cmple(canvas.rect.max).all() {
        label_rect.draw_filled(canvas.ui, theme::with_alpha(theme::BAR_BACKGROUND, 0.88), theme::get_corner_radius());
        label_rect.draw_aligned_text(canvas.ui, theme::TEXT, text, 0.5);
    }
}
