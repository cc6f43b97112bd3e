//! DXF records, and the groups common to all entity types: colour, layer and object coordinate system (OCS).

use glam::{DAffine3, DMat3, DVec3, Vec3};

use crate::import::text;

/// A group code and its value, each stored on its own line.
pub type DxfGroup<'a> = (u16, &'a str);

/// A group with code 0, whose value is the record type, and the groups up to the next code 0.
#[derive(Clone, Copy)]
pub struct DxfRecord<'a>(pub &'a [DxfGroup<'a>]);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntityColor {
    ByLayer,
    ByBlock,
    Explicit(DxfColor),
}

/// An sRGB colour. `None` is the foreground colour (index 7), which is black on paper and white on screen.
pub type DxfColor = Option<[u8; 3]>;

impl<'a> DxfRecord<'a> {
    pub fn record_type(self) -> &'a str {
        self.0[0].1
    }

    pub fn find_text(self, code: u16) -> Option<&'a str> {
        self.0.iter().find(|group| group.0 == code).map(|group| group.1)
    }

    pub fn parse_number(self, code: u16) -> Option<f64> {
        text::parse_number(self.find_text(code)?.as_bytes())
    }

    /// The values of all groups with `code`.
    pub fn parse_numbers(self, code: u16) -> impl Iterator<Item = f64> {
        self.0.iter().filter(move |group| group.0 == code).filter_map(|group| text::parse_number(group.1.as_bytes()))
    }

    pub fn parse_integer(self, code: u16) -> i32 {
        self.parse_number(code).unwrap_or(0.0) as i32
    }

    pub fn has_flag(self, flag: i32) -> bool {
        self.parse_integer(70) & flag != 0
    }

    /// `code` is the group code of X. Y and Z have `code + 10` and `code + 20`.
    pub fn parse_point(self, code: u16) -> DVec3 {
        DVec3::from([code, code + 10, code + 20].map(|code| self.parse_number(code).unwrap_or(0.0)))
    }

    /// Splits the record into one sub-record per point, each starting at a group with code 10.
    pub fn iter_points(self) -> impl Iterator<Item = Self> {
        self.0.chunk_by(|_, next| next.0 != 10).skip(1).map(Self)
    }

    pub fn find_layer_name(self) -> &'a str {
        self.find_text(8).unwrap_or("0")
    }

    pub fn parse_color(self) -> EntityColor {
        if let Some(packed) = self.parse_number(420) {
            let [_, red, green, blue] = (packed as i64 as u32).to_be_bytes();
            return EntityColor::Explicit(Some([red, green, blue]));
        }
        // A layer that is off has a negative colour index.
        match self.parse_number(62).map(|index| index.abs() as usize) {
            Some(0) => EntityColor::ByBlock,
            Some(index @ 1..=255) => EntityColor::Explicit((index != 7).then(|| convert_color_index(index))),
            _ => EntityColor::ByLayer,
        }
    }

    /// Returns the transform from the entity's OCS to world coordinates, by the Reference's "Arbitrary Axis Algorithm".
    pub fn compute_ocs_transform(self) -> DAffine3 {
        let normal = self.parse_point(210).normalize_or(DVec3::Z);
        let is_near_pole = normal.truncate().abs().max_element() < 1.0 / 64.0;
        let x = if is_near_pole { DVec3::Y } else { DVec3::Z }.cross(normal).normalize();
        DAffine3::from_mat3(DMat3::from_cols(x, normal.cross(x), normal))
    }
}

/// The AutoCAD Color Index: 9 standard colours, 24 hues with 5 values and 2 saturations each, and 6 greys.
fn convert_color_index(index: usize) -> [u8; 3] {
    let (hue, saturation, value) = match index {
        ..=6 => (60 * (index - 1), 1.0, 255),
        7..=9 => (0, 0.0, [255, 128, 192][index - 7]),
        10..=249 => (15 * (index / 10 - 1), [1.0, 0.5][index % 2], [255, 204, 153, 127, 76][index % 10 / 2]),
        _ => (0, 0.0, [51, 91, 132, 173, 214, 255][index - 250]),
    };
    let hue_sectors = (Vec3::new(0.0, 4.0, 2.0) + hue as f32 / 60.0) % 6.0;
    let saturated = ((hue_sectors - 3.0).abs() - 1.0).clamp(Vec3::ZERO, Vec3::ONE);
    (Vec3::ONE.lerp(saturated, saturation) * value as f32).to_array().map(|channel| channel as u8)
}
