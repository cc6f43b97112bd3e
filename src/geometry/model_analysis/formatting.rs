//! Formats lengths, areas, volumes, durations and counts for display.

use std::time::Duration;

use glam::DVec3;

use crate::settings::{LengthUnit, MeasureSettings};

/// The precision of `f32` coordinates.
const SIGNIFICANT_DIGITS: i32 = 6;

/// Formats measurements that are given in a file's units.
#[derive(Clone, Copy)]
pub struct UnitFormatter {
    /// The display unit. `None` if neither the file nor the settings specify the file's unit.
    pub unit: Option<LengthUnit>,
    /// Display units per file unit.
    pub scale: f64,
    /// For lengths. A negative value acts as zero.
    pub decimal_places: i32,
}

impl UnitFormatter {
    /// All lengths get the precision that gives the longest side of `size` [`SIGNIFICANT_DIGITS`] digits.
    pub fn new(declared_meters_per_unit: Option<f64>, size: DVec3, settings: &MeasureSettings) -> Self {
        let meters_per_unit = declared_meters_per_unit.or(settings.file_unit.to_meters());
        let unit = meters_per_unit.map(|meters| {
            let is_file_unit =
                |unit: &LengthUnit| unit.to_meters().is_some_and(|length| (length / meters - 1.0).abs() < 1e-6);
            let file_unit = LengthUnit::ALL.iter().copied().find(is_file_unit).unwrap_or(LengthUnit::Meter);
            if settings.shown_unit == LengthUnit::None { file_unit } else { settings.shown_unit }
        });
        let scale =
            meters_per_unit.zip(unit.and_then(LengthUnit::to_meters)).map_or(1.0, |(file, displayed)| file / displayed);
        Self { unit, scale, decimal_places: compute_decimal_places(size.max_element() * scale, SIGNIFICANT_DIGITS) }
    }

    /// Uses two fewer decimal places.
    pub fn with_reduced_precision(self) -> Self {
        Self { decimal_places: self.decimal_places - 2, ..self }
    }

    pub fn unit_symbol(&self) -> &'static str {
        match self.unit {
            None => "units",
            Some(LengthUnit::Angstrom) => "Å",
            Some(LengthUnit::Micrometer) => "µm",
            Some(unit) => unit.key(),
        }
    }

    /// Formats a length without its unit symbol.
    pub fn format_number(&self, length: f64) -> String {
        format_rounded(length * self.scale, self.decimal_places)
    }

    pub fn format_length(&self, length: f64) -> String {
        format!("{} {}", self.format_number(length), self.unit_symbol())
    }

    pub fn format_size(&self, size: DVec3) -> String {
        format!("{} × {} × {}", self.format_number(size.x), self.format_number(size.y), self.format_length(size.z))
    }

    pub fn format_point(&self, point: DVec3) -> String {
        point.to_array().map(|coordinate| self.format_number(coordinate)).join(", ")
    }

    pub fn format_area(&self, area: f64) -> String {
        format!("{} {}²", format_significant_digits(area * self.scale.powi(2), SIGNIFICANT_DIGITS), self.unit_symbol())
    }

    pub fn format_volume(&self, volume: f64) -> String {
        format!(
            "{} {}³",
            format_significant_digits(volume * self.scale.powi(3), SIGNIFICANT_DIGITS),
            self.unit_symbol()
        )
    }
}

pub fn format_degrees(radians: f64) -> String {
    format!("{}°", format_rounded(radians.to_degrees(), 2))
}

pub fn format_milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f32() * 1000.0)
}

pub fn format_bytes(count: u64) -> String {
    let power = (count.max(1).ilog2() / 10).min(3);
    let unit = ["bytes", "KiB", "MiB", "GiB"][power as usize];
    format!("{} {unit}", format_rounded(count as f64 / f64::from(1u32 << (10 * power)), 1))
}

/// Inserts commas as thousands separators.
pub fn format_thousands(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", format_thousands(count / 1000), count % 1000) }
}

pub fn format_count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", format_thousands(count), if count == 1 { "" } else { "s" })
}

fn compute_decimal_places(number: f64, digits: i32) -> i32 {
    if number.is_normal() { digits - 1 - number.abs().log10().floor() as i32 } else { 0 }
}

fn format_significant_digits(number: f64, digits: i32) -> String {
    format_rounded(number, compute_decimal_places(number, digits))
}

/// Omits trailing zeros, and never rounds beyond the nearest integer.
fn format_rounded(number: f64, decimal_places: i32) -> String {
    let fixed = format!("{number:.*}", decimal_places.max(0) as usize);
    let trimmed = if fixed.contains('.') { fixed.trim_end_matches('0').trim_end_matches('.') } else { &fixed };
    if trimmed == "-0" { "0" } else { trimmed }.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: DVec3 = DVec3::new(120.0, 45.678_912, 0.0);

    fn create_formatter(declared: Option<f64>, file_unit: LengthUnit, shown_unit: LengthUnit) -> UnitFormatter {
        UnitFormatter::new(declared, SIZE, &MeasureSettings { file_unit, shown_unit, ..MeasureSettings::default() })
    }

    #[test]
    fn declared_unit_overrides_assumed_unit() {
        assert_eq!(
            create_formatter(Some(0.001), LengthUnit::Inch, LengthUnit::None).format_size(SIZE),
            "120 × 45.679 × 0 mm"
        );
        assert_eq!(
            create_formatter(None, LengthUnit::Inch, LengthUnit::None).with_reduced_precision().format_size(SIZE),
            "120 × 45.7 × 0 in"
        );
        assert_eq!(create_formatter(None, LengthUnit::None, LengthUnit::Meter).format_length(1.5), "1.5 units");
        assert_eq!(create_formatter(Some(0.1), LengthUnit::None, LengthUnit::None).format_length(5.0), "0.5 m");
    }

    #[test]
    fn converts_area_and_volume_units() {
        let formatter = create_formatter(None, LengthUnit::Inch, LengthUnit::Centimeter);
        assert_eq!(
            [formatter.format_length(1.0), formatter.format_area(1.0), formatter.format_volume(1.0)],
            ["2.54 cm", "6.4516 cm²", "16.3871 cm³"]
        );
    }

    #[test]
    fn formats_large_coordinates_and_negative_zero() {
        let point = DVec3::new(5_400_000.123_4, -1e-9, 100.0);
        assert_eq!(
            create_formatter(Some(1.0), LengthUnit::None, LengthUnit::None).format_point(point),
            "5400000.123, 0, 100"
        );
    }

    #[test]
    fn formats_counts_and_byte_sizes() {
        assert_eq!([0, 999, 1000, 5_002_030].map(format_thousands), ["0", "999", "1,000", "5,002,030"]);
        assert_eq!([0, 1536, 5 << 30].map(format_bytes), ["0 bytes", "1.5 KiB", "5 GiB"]);
    }
}
