//! Describes an editable value once, for both the Properties panel and scene files.

use crate::settings::{ChoiceOption, SettingKind, SettingValue};

pub(super) const UNIT_RANGE: [f32; 2] = [0.0, 1.0];

/// One editable value of a `T`.
pub struct PropertyDescriptor<T> {
    /// The name in scene files, which must not change.
    pub key: &'static str,
    pub label: &'static str,
    pub kind: SettingKind,
    /// The range of a number, or of each component of a vector.
    pub range: [f32; 2],
    pub get: fn(&T) -> SettingValue,
    /// Ignores a value of another kind.
    pub set: fn(&mut T, &SettingValue),
}

/// Creates the descriptor of a plain field. A `Color` is linear in the field and sRGB-encoded in the value.
macro_rules! describe_field {
    ($key:literal, $field:ident, $label:literal, Color) => {
        describe_field!($key, $field, $label, Color, [0.0, 1.0], encode_srgb_color, SrgbColor::to_linear)
    };
    ($key:literal, $field:ident, $label:literal, Bool) => {
        describe_field!($key, $field, $label, Bool, [0.0, 1.0])
    };
    ($key:literal, $field:ident, $label:literal, $Kind:ident, $range:expr) => {
        describe_field!($key, $field, $label, $Kind, $range, std::convert::identity, std::convert::identity)
    };
    ($key:literal, $field:ident, $label:literal, $Kind:ident, $range:expr, $to_value:path, $to_field:path) => {
        PropertyDescriptor {
            key: $key,
            label: $label,
            kind: SettingKind::$Kind,
            range: $range,
            get: |owner| SettingValue::$Kind($to_value(owner.$field)),
            set: |owner, value| {
                if let SettingValue::$Kind(value) = *value {
                    owner.$field = $to_field(value);
                }
            },
        }
    };
}
pub(super) use describe_field;

pub(super) const fn make_choice(key: &'static str) -> ChoiceOption {
    ChoiceOption { key, label: key }
}
