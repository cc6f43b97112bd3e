//! Distances and angles between picked points. They are not subject to undo.

use glam::DVec3;

use super::document::{Document, ObjectId, SceneObject};
use crate::geometry::model_analysis::{UnitFormatter, format_degrees};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MeasurementKind {
    Distance,
    /// The angle at the second of three points.
    Angle,
}

impl MeasurementKind {
    pub fn point_count(self) -> usize {
        self as usize + 2
    }
}

/// All points are on one object.
#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    pub object: ObjectId,
    /// In the coordinates of the object's file, so that they follow its transform.
    pub points: Vec<DVec3>,
}

impl Measurement {
    /// Formats the distance between two points, or the angle that three points form.
    pub fn format_value(&self, formatter: &UnitFormatter) -> String {
        match self.points[..] {
            [from, to] => formatter.format_length(from.distance(to)),
            [from, vertex, to] => {
                let (first_arm, second_arm) = (from - vertex, to - vertex);
                format_degrees(first_arm.cross(second_arm).length().atan2(first_arm.dot(second_arm)))
            }
            _ => String::new(),
        }
    }

    /// Returns labeled rows: the value, followed by the coordinates.
    pub fn format_rows(&self, formatter: &UnitFormatter) -> Vec<(&'static str, String)> {
        let (kind, points) = match self.points[..] {
            [from, to] => ("Distance", [("Delta X, Y, Z", to - from), ("From", from), ("To", to)]),
            [from, vertex, to] => ("Angle", [("From", from), ("Vertex", vertex), ("To", to)]),
            _ => return Vec::new(),
        };
        [(kind, self.format_value(formatter))]
            .into_iter()
            .chain(points.map(|(label, point)| (label, formatter.format_point(point))))
            .collect()
    }
}

#[derive(Default)]
pub struct MeasurementState {
    /// The measuring tool that handles clicks in the viewport.
    active_kind: Option<MeasurementKind>,
    in_progress: Option<Measurement>,
    pub completed: Vec<Measurement>,
}

impl MeasurementState {
    pub fn active_kind(&self) -> Option<MeasurementKind> {
        self.active_kind
    }

    /// The measurement that still lacks points.
    pub fn in_progress(&self) -> Option<&Measurement> {
        self.in_progress.as_ref()
    }

    pub(super) fn toggle_tool(&mut self, kind: MeasurementKind) {
        (self.active_kind, self.in_progress) = ((self.active_kind != Some(kind)).then_some(kind), None);
    }

    /// Discards the measurement in progress, or else deactivates the tool. Returns whether a tool was active.
    pub fn cancel_step(&mut self) -> bool {
        self.active_kind.is_some() && (self.in_progress.take().is_some() || self.active_kind.take().is_some())
    }

    pub fn is_empty(&self) -> bool {
        self.completed.is_empty() && self.in_progress.is_none()
    }

    pub fn clear(&mut self) {
        *self = Self { active_kind: self.active_kind, ..Self::default() };
    }

    /// Returns the measurement in progress with `point` appended. A point on another `object` starts a new one.
    pub fn preview_point(&self, object: ObjectId, point: DVec3) -> Measurement {
        let in_progress = self.in_progress.iter().filter(|measurement| measurement.object == object);
        let mut points: Vec<_> =
            in_progress.flat_map(|measurement| measurement.points.clone()).chain([point]).collect();
        points.dedup();
        Measurement { object, points }
    }

    /// Also logs the measurement that `point` completes, so that it stays in the Console after it is cleared.
    pub fn add_point(&mut self, document: &Document, object: ObjectId, point: DVec3) {
        let measurement = self.preview_point(object, point);
        if Some(measurement.points.len()) != self.active_kind.map(MeasurementKind::point_count) {
            self.in_progress = Some(measurement);
            return;
        }
        if let Some(object) = document.find_object(object) {
            let rows = measurement.format_rows(&document.create_unit_formatter(object));
            log::info!("{}", Vec::from_iter(rows.iter().map(|(label, text)| format!("{label}: {text}"))).join("; "));
        }
        self.in_progress = None;
        self.completed.push(measurement);
    }

    /// Yields each completed measurement whose object is in `document`, with its index in `completed`.
    pub fn iter_completed<'a>(
        &'a self,
        document: &'a Document,
    ) -> impl Iterator<Item = (usize, &'a Measurement, &'a SceneObject)> {
        let measurements = self.completed.iter().enumerate();
        measurements
            .filter_map(|(index, measurement)| Some((index, measurement, document.find_object(measurement.object)?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    fn measure_points(kind: MeasurementKind, points: &[(usize, [f64; 3])]) -> Vec<String> {
        let (mut state, document) = (MeasurementState::default(), Document::new(Settings::default()));
        state.toggle_tool(kind);
        points.iter().for_each(|&(object, point)| state.add_point(&document, ObjectId(object), point.into()));
        let formatter = UnitFormatter::new(Some(0.001), DVec3::ONE, &Settings::default().measure);
        state.completed.iter().map(|measurement| measurement.format_value(&formatter)).collect()
    }

    #[test]
    fn measures_distance_with_two_points_and_angle_with_three() {
        let points = [(0, [1.0, 1.0, 1.0]), (0, [0.0; 3]), (0, [2.0, 0.0, 0.0]), (0, [5.0, 4.0, 12.0])];
        assert_eq!(measure_points(MeasurementKind::Distance, &points), ["1.73205 mm", "13 mm"]);
        assert_eq!(measure_points(MeasurementKind::Angle, &points), ["54.74°"]);
    }

    #[test]
    fn cancel_discards_points_before_deactivating_tool() {
        let mut state = MeasurementState::default();
        state.toggle_tool(MeasurementKind::Angle);
        state.add_point(&Document::new(Settings::default()), ObjectId(0), DVec3::ONE);
        assert!(state.cancel_step());
        assert_eq!((state.in_progress(), state.active_kind()), (None, Some(MeasurementKind::Angle)));
        assert!(state.cancel_step());
        assert_eq!((state.active_kind(), state.cancel_step()), (None, false));
    }

    #[test]
    fn ignores_repeated_point_and_restarts_on_another_object() {
        let points = [(0, [9.0; 3]), (1, [0.0; 3]), (1, [0.0; 3]), (1, [3.0, 4.0, 0.0])];
        assert_eq!(measure_points(MeasurementKind::Distance, &points), ["5 mm"]);
    }
}
