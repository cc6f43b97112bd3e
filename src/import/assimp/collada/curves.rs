//! Assimp interpolates all keyframes linearly, so step and cubic curves are resampled into additional keyframes.
//! The formulas are those of "Curve Interpolation" in the COLLADA 1.4.1 specification.

use std::fmt::Write;

use glam::DVec2;
use roxmltree::Node;

use super::{ElementIndex, iter_array_items, parse_number};

const SAMPLES_PER_SECOND: f64 = 30.0;
const MAX_SAMPLES_PER_SEGMENT: f64 = 32.0;
/// The duration of a step transition, as a fraction of the interval between its two keyframes.
const STEP_DURATION_FRACTION: f64 = 1e-3;

/// Returns the `<source>` elements of the resampled times and values, or `None` if the curve is linear or malformed.
pub(super) fn linearize_sampler(
    sampler: Node,
    elements: &ElementIndex,
    [times_id, values_id]: &[String; 2],
) -> Option<String> {
    let curve = AnimationCurve::new(sampler, elements)?;
    let (times, values) = curve.resample_keys();
    Some(format_source_element(times_id, &times, 1) + &format_source_element(values_id, &values, curve.component_count))
}

fn format_source_element(id: &str, numbers: &[f64], component_count: usize) -> String {
    let (count, parameters) = (numbers.len(), r#"<param type="float"/>"#.repeat(component_count));
    let mut text = format!(r#"<source id="{id}"><float_array id="{id}-array" count="{count}">"#);
    numbers.iter().for_each(|number| write!(text, "{} ", *number as f32).unwrap_or_default());
    let accessor =
        format!(r##"<accessor source="#{id}-array" count="{}" stride="{component_count}">"##, count / component_count);
    text + &format!("</float_array><technique_common>{accessor}{parameters}</accessor></technique_common></source>")
}

struct AnimationCurve<'a> {
    times: Vec<f64>,
    /// `component_count` values per keyframe.
    values: Vec<f64>,
    component_count: usize,
    /// The interpolation mode from each keyframe to the next.
    interpolations: Vec<&'a str>,
    /// The in and out tangents of each value: (time, value) pairs, or only values in files from older exporters.
    tangents: [Vec<f64>; 2],
}

impl<'a> AnimationCurve<'a> {
    /// Returns `None` if the curve is linear or malformed.
    fn new(sampler: Node, elements: &ElementIndex<'a>) -> Option<Self> {
        let interpolations: Vec<_> = iter_array_items(elements.find_input_source(sampler, "INTERPOLATION")?).collect();
        interpolations.iter().find(|&&interpolation| interpolation != "LINEAR")?;
        let parse_input = |semantic| {
            iter_array_items(elements.find_input_source(sampler, semantic)?)
                .map(parse_number)
                .collect::<Option<Vec<_>>>()
        };
        let (times, values) = (parse_input("INPUT")?, parse_input("OUTPUT")?);
        let component_count =
            values.len().checked_div(times.len()).filter(|component_count| (1..=16).contains(component_count))?;
        let tangents = ["IN_TANGENT", "OUT_TANGENT"].map(|semantic| parse_input(semantic).unwrap_or_default());
        Some(Self { times, values, component_count, interpolations, tangents })
    }

    fn resample_keys(&self) -> (Vec<f64>, Vec<f64>) {
        let (mut times, mut values) = (Vec::new(), Vec::new());
        for (key, &time) in self.times.iter().enumerate() {
            let key_values = &self.values[key * self.component_count..][..self.component_count];
            times.push(time);
            values.extend(key_values);
            let Some(duration) = self.times.get(key + 1).map(|next| next - time) else { break };
            let control_points: Option<Vec<_>> =
                (0..self.component_count).map(|component| self.compute_control_points(key, component)).collect();
            if self.interpolations.get(key) == Some(&"STEP") {
                times.push(time + duration * (1.0 - STEP_DURATION_FRACTION));
                values.extend(key_values);
            } else if let Some(control_points) = control_points {
                let count = (duration * SAMPLES_PER_SECOND).round().min(MAX_SAMPLES_PER_SEGMENT) as u32;
                for time in (1..count).map(|sample| time + duration * f64::from(sample) / f64::from(count)) {
                    times.push(time);
                    values.extend(control_points.iter().map(|&control_points| evaluate_bezier(control_points, time)));
                }
            }
        }
        (times, values)
    }

    /// Returns the Bézier control points of `component` between `key` and `key + 1`, or `None` if that segment is not
    /// cubic.
    fn compute_control_points(&self, key: usize, component: usize) -> Option<[DVec2; 4]> {
        let get_point = |key: usize| DVec2::new(self.times[key], self.values[key * self.component_count + component]);
        let (from, to) = (get_point(key), get_point(key + 1));
        let get_tangent = |side: usize, key: usize, default_time: f64| {
            let (numbers, index) = (&self.tangents[side], key * self.component_count + component);
            if numbers.len() == 2 * self.values.len() {
                Some(DVec2::from_slice(&numbers[2 * index..]))
            } else {
                Some(DVec2::new(default_time, *numbers.get(index)?))
            }
        };
        let duration = to.x - from.x;
        match *self.interpolations.get(key)? {
            "BEZIER" => Some([
                from,
                get_tangent(1, key, from.x + duration / 3.0)?,
                get_tangent(0, key + 1, to.x - duration / 3.0)?,
                to,
            ]),
            "HERMITE" => Some([
                from,
                from + get_tangent(1, key, duration)? / 3.0,
                to - get_tangent(0, key + 1, duration)? / 3.0,
                to,
            ]),
            _ => None,
        }
    }
}

/// Returns the curve's y at x = `time`. The curve parameter is found by bisection.
fn evaluate_bezier([a, b, c, d]: [DVec2; 4], time: f64) -> f64 {
    let get_point = |s: f64| {
        let r = 1.0 - s;
        a * r * r * r + b * 3.0 * r * r * s + c * 3.0 * r * s * s + d * s * s * s
    };
    let bisect = |s: f64, iteration: i32| s + 0.5f64.powi(iteration).copysign(time - get_point(s).x);
    get_point((2..26).fold(0.5, bisect)).y
}
