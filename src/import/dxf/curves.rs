//! Tessellates ellipses and splines into polylines in world coordinates.

use std::f64::consts::TAU;

use glam::{DVec3, DVec4};

use super::record::DxfRecord;

pub const SEGMENTS_PER_CIRCLE: f64 = 64.0;
const SEGMENTS_PER_SPAN: usize = 16;
/// Evaluation is quadratic in the degree, which is at most 11 in real drawings.
const MAX_DEGREE: usize = 25;

/// Code 11 is the major axis, 40 the ratio of the minor axis to it, and 41 and 42 the range of the parameter.
pub fn tessellate_ellipse(entity: DxfRecord) -> Option<Vec<DVec3>> {
    let (center, major_axis) = (entity.parse_point(10), entity.parse_point(11));
    let minor_axis = entity.compute_ocs_transform().matrix3.z_axis.cross(major_axis) * entity.parse_number(40)?;
    let (start, end) = (entity.parse_number(41).unwrap_or(0.0), entity.parse_number(42).unwrap_or(TAU));
    // A full revolution is often rounded up to 6.2832.
    let sweep = Some((end - start).rem_euclid(TAU)).filter(|&sweep| sweep > 1e-4).unwrap_or(TAU);
    let segment_count = (sweep / TAU * SEGMENTS_PER_CIRCLE).ceil();
    let evaluate = |step: u32| {
        let (sine, cosine) = (start + sweep * f64::from(step) / segment_count).sin_cos();
        center + major_axis * cosine + minor_axis * sine
    };
    Some((0..=segment_count as u32).map(evaluate).collect())
}

/// A spline has control points and knots, fit points, or both. A helix is a spline followed by its own groups.
pub fn tessellate_spline(entity: DxfRecord) -> Option<Vec<DVec3>> {
    let entity = DxfRecord(entity.0.split(|&group| group == (100, "AcDbHelix")).next()?);
    tessellate_nurbs(entity).or_else(|| interpolate_fit_points(entity))
}

fn tessellate_nurbs(entity: DxfRecord) -> Option<Vec<DVec3>> {
    let degree = usize::try_from(entity.parse_integer(71)).ok().filter(|degree| (1..=MAX_DEGREE).contains(degree))?;
    let (knots, mut weights): (Vec<_>, _) = (entity.parse_numbers(40).collect(), entity.parse_numbers(41));
    let to_homogeneous = |point: DxfRecord| point.parse_point(10).extend(1.0) * weights.next().unwrap_or(1.0);
    let control_points: Vec<_> = entity.iter_points().map(to_homogeneous).collect();
    if knots.len() != control_points.len() + degree + 1 {
        return None;
    }
    let segment_count = if degree == 1 { 1 } else { SEGMENTS_PER_SPAN };
    let mut points = Vec::new();
    for span in (degree..control_points.len()).filter(|&span| knots[span] < knots[span + 1]) {
        for step in usize::from(!points.is_empty())..=segment_count {
            let parameter = knots[span] + (knots[span + 1] - knots[span]) * step as f64 / segment_count as f64;
            points.push(evaluate_de_boor(&control_points[span - degree..=span], &knots[span - degree..], parameter));
        }
    }
    (!points.is_empty()).then_some(points)
}

/// De Boor's algorithm over the degree + 1 `control_points` of one span. `knots` starts at the first one's index.
fn evaluate_de_boor(control_points: &[DVec4], knots: &[f64], parameter: f64) -> DVec3 {
    let (mut points, degree) = (control_points.to_vec(), control_points.len() - 1);
    for level in 1..=degree {
        for index in (level..=degree).rev() {
            let (start, end) = (knots[index], knots[index + degree + 1 - level]);
            points[index] = points[index - 1].lerp(points[index], (parameter - start) / (end - start));
        }
    }
    points[degree].truncate() / points[degree].w
}

/// A cubic spline parametrized by chord length, with natural ends unless codes 12 and 13 give their directions.
fn interpolate_fit_points(entity: DxfRecord) -> Option<Vec<DVec3>> {
    let groups = entity.0.chunk_by(|_, next| next.0 != 11).skip(1);
    let mut points: Vec<_> = groups.map(|groups| DxfRecord(groups).parse_point(11)).collect();
    let is_closed = entity.has_flag(1);
    points.extend(points.first().copied().filter(|_| is_closed));
    points.dedup();
    let span_count = points.len().checked_sub(1).filter(|&count| count > 0)?;
    let end_tangents = match is_closed {
        true => [(points[1] - points[span_count - 1]).try_normalize(); 2],
        false => [12, 13].map(|code| entity.parse_point(code).try_normalize()),
    };
    let tangents = solve_tangents(&points, end_tangents);
    let mut polyline = vec![points[0]];
    for (&[start, end], &[start_tangent, end_tangent]) in points.array_windows().zip(tangents.array_windows()) {
        let handle_length = start.distance(end) / 3.0;
        let bezier = [start, start + start_tangent * handle_length, end - end_tangent * handle_length, end];
        let evaluate = |step: usize| {
            let knots = [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];
            evaluate_de_boor(&bezier.map(|point| point.extend(1.0)), &knots, step as f64 / SEGMENTS_PER_SPAN as f64)
        };
        polyline.extend((1..=SEGMENTS_PER_SPAN).map(evaluate));
    }
    Some(polyline)
}

/// Solves the tridiagonal system for a continuous second derivative with the Thomas algorithm.
fn solve_tangents(points: &[DVec3], [first_tangent, last_tangent]: [Option<DVec3>; 2]) -> Vec<DVec3> {
    let last = points.len() - 1;
    let (mut upper_factors, mut tangents) = (Vec::<f64>::new(), Vec::<DVec3>::new());
    for index in 0..=last {
        // A missing neighbour has a zero chord and weight, which yields the natural end condition.
        let chords = [points[index] - points[index.saturating_sub(1)], points[last.min(index + 1)] - points[index]];
        let [before, after] =
            chords.map(DVec3::length_recip).map(|weight| if weight.is_finite() { weight } else { 0.0 });
        let fixed_tangent = if index == 0 { first_tangent } else { last_tangent.filter(|_| index == last) };
        let (lower, diagonal, upper, right_side) = match fixed_tangent {
            Some(tangent) => (0.0, 1.0, 0.0, tangent),
            None => {
                (before, 2.0 * (before + after), after, 3.0 * (chords[0] * before * before + chords[1] * after * after))
            }
        };
        let pivot = diagonal - lower * upper_factors.last().unwrap_or(&0.0);
        upper_factors.push(upper / pivot);
        tangents.push((right_side - lower * tangents.last().unwrap_or(&DVec3::ZERO)) / pivot);
    }
    for index in (0..last).rev() {
        tangents[index] = tangents[index] - upper_factors[index] * tangents[index + 1];
    }
    tangents
}
