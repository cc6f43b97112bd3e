//! Tessellates entities into points, line segments and polygons.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec2, DVec3};

use super::{
    curves::{self, SEGMENTS_PER_CIRCLE},
    record::DxfRecord,
};
use crate::import::text;

/// Receives the corners of one point, line segment or polygon, and the record that defines its colour.
pub type PrimitiveSink<'a, 'd> = &'d mut dyn FnMut(DxfRecord<'a>, &[DVec3]);

/// `vertices` are the `VERTEX` records that follow `entity`. Returns `None` if it is malformed or of an unsupported
/// type.
pub fn tessellate_entity<'a>(
    entity: DxfRecord<'a>,
    vertices: &[DxfRecord<'a>],
    emit: PrimitiveSink<'a, '_>,
) -> Option<()> {
    // Fast path: a drawing can have millions of 3D faces, which have neither an OCS nor a thickness.
    if entity.record_type() == "3DFACE" {
        emit(entity, &read_face_corners(entity, [10, 11, 12, 13], DAffine3::IDENTITY));
        return Some(());
    }
    let (world_from_ocs, start) = (entity.compute_ocs_transform(), entity.parse_point(10));
    let to_world =
        |path: Vec<DVec3>| path.into_iter().map(|point| world_from_ocs.transform_point3(point)).collect::<Vec<_>>();
    let shape = match entity.record_type() {
        "POINT" => EntityShape::Point(start),
        "LINE" | "3DLINE" => EntityShape::Path(vec![start, entity.parse_point(11)]),
        "SOLID" | "TRACE" => EntityShape::Polygon(read_face_corners(entity, [10, 11, 13, 12], world_from_ocs)),
        "CIRCLE" | "ARC" => {
            let [from, to] = [50, 51].map(|code| entity.parse_number(code).unwrap_or(0.0).to_radians());
            let radius = DVec2::from_angle(from) * entity.parse_number(40)?;
            let mut points = to_world(tessellate_arc(start, radius, TAU - (from - to).rem_euclid(TAU)).collect());
            // A circle with a thickness is a closed cylinder.
            if entity.record_type() == "CIRCLE" && entity.parse_number(39).is_some_and(|thickness| thickness != 0.0) {
                points.pop();
                EntityShape::Polygon(points)
            } else {
                EntityShape::Path(points)
            }
        }
        "ELLIPSE" => EntityShape::Path(curves::tessellate_ellipse(entity)?),
        "SPLINE" | "HELIX" => EntityShape::Path(curves::tessellate_spline(entity)?),
        "LWPOLYLINE" => {
            let elevation = entity.parse_number(38).unwrap_or(0.0);
            EntityShape::Path(to_world(
                tessellate_polyline(entity, entity.iter_points().collect())
                    .iter()
                    .map(|point| point.with_z(elevation))
                    .collect(),
            ))
        }
        "POLYLINE" if entity.has_flag(64) => return tessellate_polyface_mesh(vertices, emit),
        "POLYLINE" if entity.has_flag(16) => return tessellate_polygon_mesh(entity, vertices, emit),
        "POLYLINE" => {
            // Vertex flag 16 marks a spline frame control point, and polyline flag 8 marks a 3D polyline.
            let path =
                tessellate_polyline(entity, vertices.iter().copied().filter(|vertex| !vertex.has_flag(16)).collect());
            EntityShape::Path(if entity.has_flag(8) {
                path
            } else {
                to_world(path.iter().map(|point| point.with_z(start.z)).collect())
            })
        }
        "MESH" => return tessellate_mesh_entity(entity, emit),
        "ATTDEF" | "ENDBLK" | "SEQEND" | "VIEWPORT" => return Some(()),
        _ => return None,
    };
    let mut emit_corners = |corners: &[DVec3]| emit(entity, corners);
    match entity.parse_number(39).filter(|&thickness| thickness != 0.0) {
        Some(thickness) => shape.emit_extruded_primitives(world_from_ocs.matrix3.z_axis * thickness, &mut emit_corners),
        None => shape.emit_flat_primitives(&mut emit_corners),
    }
    Some(())
}

/// An entity before its thickness is applied, in world coordinates.
enum EntityShape {
    Point(DVec3),
    Path(Vec<DVec3>),
    Polygon(Vec<DVec3>),
}

impl EntityShape {
    fn emit_flat_primitives(self, emit: &mut impl FnMut(&[DVec3])) {
        match self {
            Self::Point(point) => emit(&[point]),
            Self::Path(points) => points.windows(2).for_each(emit),
            Self::Polygon(corners) => emit(&corners),
        }
    }

    fn emit_extruded_primitives(self, offset: DVec3, emit: &mut impl FnMut(&[DVec3])) {
        let outline = match self {
            Self::Point(point) => return emit(&[point, point + offset]),
            Self::Path(points) => points,
            Self::Polygon(mut corners) => {
                // Wind the prism so that its faces point outward.
                let normal: DVec3 =
                    corners.windows(2).map(|edge| (edge[0] - corners[0]).cross(edge[1] - corners[0])).sum();
                if normal.dot(offset) < 0.0 {
                    corners.reverse();
                }
                emit(&corners.iter().rev().copied().collect::<Vec<_>>());
                emit(&corners.iter().map(|corner| corner + offset).collect::<Vec<_>>());
                corners.extend(corners.first().copied());
                corners
            }
        };
        for &[start, end] in outline.array_windows().filter(|[start, end]| start != end) {
            emit(&[start, end, end + offset, start + offset]);
        }
    }
}

/// A triangle either repeats its third corner or omits the fourth.
fn read_face_corners(entity: DxfRecord, codes: [u16; 4], world_from_ocs: DAffine3) -> Vec<DVec3> {
    let present_codes = codes.into_iter().filter(|&code| entity.find_text(code).is_some());
    let mut corners: Vec<_> =
        present_codes.map(|code| world_from_ocs.transform_point3(entity.parse_point(code))).collect();
    corners.dedup();
    corners
}

/// Starts at `center + radius` and sweeps counterclockwise. Includes both endpoints.
fn tessellate_arc(center: DVec3, radius: DVec2, sweep: f64) -> impl Iterator<Item = DVec3> {
    let segment_count = (sweep.abs() / TAU * SEGMENTS_PER_CIRCLE).ceil().max(1.0);
    let get_rotation = move |step: u32| DVec2::from_angle(sweep * f64::from(step) / segment_count);
    (0..=segment_count as u32).map(move |step| center + get_rotation(step).rotate(radius).extend(0.0))
}

/// A vertex's bulge (code 42) is the tangent of 1/4 of the included angle of the arc to the next vertex.
fn tessellate_polyline<'a>(entity: DxfRecord, mut vertices: Vec<DxfRecord<'a>>) -> Vec<DVec3> {
    vertices.extend(vertices.first().copied().filter(|_| entity.has_flag(1)));
    let mut path = Vec::from_iter(vertices.first().map(|first| first.parse_point(10)));
    for &[vertex, next] in vertices.array_windows() {
        let (from, to) = (vertex.parse_point(10), next.parse_point(10));
        match vertex.parse_number(42).filter(|bulge| bulge.abs() > 1e-6) {
            Some(bulge) => {
                let chord = (to - from).truncate();
                let to_center = chord / 2.0 + chord.perp() * (1.0 / bulge - bulge) / 4.0;
                path.extend(tessellate_arc(from + to_center.extend(0.0), -to_center, 4.0 * bulge.atan()).skip(1));
                // The computed end has rounding error, which would leave a closed outline open.
                path.pop();
                path.push(to);
            }
            None => path.push(to),
        }
    }
    path
}

/// `vertices` holds the positions, then face records with 1-based indices. A negative index marks an invisible edge.
fn tessellate_polyface_mesh<'a>(vertices: &[DxfRecord<'a>], emit: PrimitiveSink<'a, '_>) -> Option<()> {
    let (faces, points): (Vec<DxfRecord>, Vec<_>) = vertices.iter().partition(|vertex| vertex.parse_integer(71) != 0);
    let points: Vec<_> = points.into_iter().map(|vertex| vertex.parse_point(10)).collect();
    for face in faces {
        let indices = (71..=74).filter_map(|code| (face.parse_integer(code).unsigned_abs() as usize).checked_sub(1));
        let mut corners: Vec<_> = indices.map(|index| points.get(index).copied()).collect::<Option<_>>()?;
        corners.dedup();
        emit(face, &corners);
    }
    Some(())
}

/// An M × N vertex grid, closed in M by flag 1 and in N by flag 32. A smoothed surface (flag 4) has its own counts and
/// vertices.
fn tessellate_polygon_mesh<'a>(
    entity: DxfRecord<'a>,
    vertices: &[DxfRecord<'a>],
    emit: PrimitiveSink<'a, '_>,
) -> Option<()> {
    let is_fitted = entity.has_flag(4);
    let [rows, columns] =
        if is_fitted { [73, 74] } else { [71, 72] }.map(|code| entity.parse_integer(code).max(1) as usize);
    let points = vertices.iter().filter(|vertex| !(is_fitted && vertex.has_flag(16)));
    let points: Vec<_> = points.map(|vertex| vertex.parse_point(10)).collect();
    let points = points.get(..rows.checked_mul(columns)?)?;
    for row in 0..rows - usize::from(!entity.has_flag(1)) {
        for column in 0..columns - usize::from(!entity.has_flag(32)) {
            let get_corner = |(row_offset, column_offset)| {
                points[(row + row_offset) % rows * columns + (column + column_offset) % columns]
            };
            emit(entity, &[(0, 0), (1, 0), (1, 1), (0, 1)].map(get_corner));
        }
    }
    Some(())
}

/// The face list follows the positions: a corner count, then that many indices. Subdivision is not applied.
fn tessellate_mesh_entity<'a>(entity: DxfRecord<'a>, emit: PrimitiveSink<'a, '_>) -> Option<()> {
    let points: Vec<_> = entity.iter_points().map(|point| point.parse_point(10)).collect();
    let list = entity.0.iter().skip_while(|group| group.0 != 93).skip(1).take_while(|group| group.0 == 90);
    let mut numbers = list.take(entity.parse_number(93)? as usize).map(|group| text::parse_number(group.1.as_bytes()));
    while let Some(count) = numbers.next() {
        let corners = numbers.by_ref().take(count? as usize).map(|number| points.get(number? as usize).copied());
        emit(entity, &corners.collect::<Option<Vec<_>>>()?);
    }
    Some(())
}
