//! The kinds of value that a setting can hold, and their text forms.

use std::{fmt, path::PathBuf};

use glam::Vec3;

use crate::math::color::decode_srgb;

#[derive(Clone, Debug, PartialEq)]
pub enum SettingValue {
    Bool(bool),
    Number(f32),
    Integer(u32),
    Vector(Vec3),
    Color(SrgbColor),
    /// The key of one of the setting's [`ChoiceOption`]s.
    Choice(&'static str),
    Environment(EnvironmentSource),
    /// Empty for none.
    Path(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SettingKind {
    Bool,
    Number,
    /// Zero means automatic, if the range includes it.
    Integer,
    Vector,
    Color,
    Choice(&'static [ChoiceOption]),
    Environment,
    Path,
}

#[derive(Debug, PartialEq)]
pub struct ChoiceOption {
    pub key: &'static str,
    pub label: &'static str,
}

/// An 8-bit sRGB color, as entered in text or in a color picker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SrgbColor(pub [u8; 3]);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EnvironmentSource {
    Preset(EnvironmentPreset),
    File(PathBuf),
}

impl SrgbColor {
    pub fn to_encoded(self) -> Vec3 {
        Vec3::from_array(self.0.map(f32::from)) / 255.0
    }

    pub fn to_linear(self) -> Vec3 {
        self.to_encoded().map(decode_srgb)
    }

    fn parse_hex(text: &str) -> Option<Self> {
        let digits = Some(text.trim_start_matches('#')).filter(|digits| digits.len() == 6)?;
        let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        Some(Self([red, green, blue]))
    }
}

impl EnvironmentSource {
    /// Whether `path` has the extension of an environment map.
    pub fn has_extension(path: &std::path::Path) -> bool {
        path.extension()
            .is_some_and(|extension| Self::EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
    }

    pub const EXTENSIONS: [&str; 2] = ["hdr", "exr"];

    fn parse_source(text: &str) -> Option<Self> {
        let file = Self::has_extension(text.as_ref()).then(|| Self::File(text.into()));
        EnvironmentPreset::from_key(text).map(Self::Preset).or(file)
    }
}

/// Reads `X,Y,Z`, where each is finite.
pub fn parse_triple(text: &str) -> Option<[f64; 3]> {
    let components =
        text.split(',').map(|component| component.trim().parse().ok().filter(|number: &f64| number.is_finite()));
    components.collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// Converts `value` to the syntax of `--set`.
pub(super) fn to_argument_text(value: &toml::Value) -> String {
    match value {
        toml::Value::Array(components) => components.iter().map(ToString::to_string).collect::<Vec<_>>().join(","),
        toml::Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl SettingKind {
    pub(super) fn parse_value(self, text: &str) -> Option<SettingValue> {
        match self {
            Self::Bool => text.parse().ok().map(SettingValue::Bool),
            Self::Number => text.parse().ok().map(SettingValue::Number),
            Self::Integer => text.parse().ok().map(SettingValue::Integer),
            Self::Vector => parse_triple(text)
                .map(|components| SettingValue::Vector(components.map(|component| component as f32).into())),
            Self::Color => SrgbColor::parse_hex(text).map(SettingValue::Color),
            Self::Choice(options) => {
                options.iter().find(|option| option.key == text).map(|option| SettingValue::Choice(option.key))
            }
            Self::Environment => EnvironmentSource::parse_source(text).map(SettingValue::Environment),
            Self::Path => Some(SettingValue::Path(text.into())),
        }
    }

    /// Describes the valid values, for error messages and `docs/settings.md`.
    pub fn describe_values(self, [min, max]: [f32; 2]) -> String {
        let list = |options: &[ChoiceOption]| {
            options.iter().map(|option| format!("`{}`", option.key)).collect::<Vec<_>>().join(", ")
        };
        match self {
            Self::Bool => "`true` or `false`".to_owned(),
            Self::Number => format!("{min} to {max}"),
            Self::Integer => format!("an integer from {min} to {max}"),
            Self::Vector => format!("`X,Y,Z`, each {min} to {max}"),
            Self::Color => "`#rrggbb`".to_owned(),
            Self::Choice(options) => list(options),
            Self::Environment => format!("{} or a `.hdr` or `.exr` file", list(EnvironmentPreset::OPTIONS)),
            Self::Path => "a path".to_owned(),
        }
    }

    /// Returns `None` for a value of another kind or outside `range`.
    pub fn read_toml(self, toml_value: &toml::Value, range: [f32; 2]) -> Option<SettingValue> {
        self.parse_value(&to_argument_text(toml_value)).filter(|value| value.clone().clamp_to_range(range) == *value)
    }
}

impl SettingValue {
    /// Applies `map` to the path that this value holds, if any.
    pub fn map_path(self, map: impl FnOnce(&std::path::Path) -> PathBuf) -> Self {
        match self {
            Self::Environment(EnvironmentSource::File(path)) => Self::Environment(EnvironmentSource::File(map(&path))),
            Self::Path(path) if !path.as_os_str().is_empty() => Self::Path(map(&path)),
            other => other,
        }
    }

    pub(super) fn clamp_to_range(self, [min, max]: [f32; 2]) -> Self {
        // Unlike `clamp`, `max` then `min` turns NaN into a number.
        let clamp = |number: f32| number.max(min).min(max);
        match self {
            Self::Number(number) => Self::Number(clamp(number)),
            Self::Integer(number) => Self::Integer(number.clamp(min as u32, max as u32)),
            Self::Vector(vector) => Self::Vector(vector.map(clamp)),
            other => other,
        }
    }

    pub fn to_toml(&self) -> toml::Value {
        // Widening 0.1 directly would write 0.10000000149011612.
        let widen = |number: f32| number.to_string().parse().unwrap_or(f64::from(number));
        match *self {
            Self::Bool(is_enabled) => is_enabled.into(),
            Self::Number(number) => widen(number).into(),
            Self::Integer(number) => number.into(),
            Self::Vector(vector) => vector.to_array().map(widen).to_vec().into(),
            Self::Color(_) | Self::Choice(_) | Self::Environment(_) | Self::Path(_) => self.to_string().into(),
        }
    }
}

/// Writes the syntax that [`SettingDescriptor::parse_value`](super::SettingDescriptor::parse_value) reads.
impl fmt::Display for SettingValue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(is_enabled) => write!(formatter, "{is_enabled}"),
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Integer(number) => write!(formatter, "{number}"),
            Self::Vector(Vec3 { x, y, z }) => write!(formatter, "{x},{y},{z}"),
            Self::Color(SrgbColor([red, green, blue])) => write!(formatter, "#{red:02x}{green:02x}{blue:02x}"),
            Self::Choice(key) => formatter.write_str(key),
            Self::Environment(EnvironmentSource::Preset(preset)) => formatter.write_str(preset.key()),
            Self::Environment(EnvironmentSource::File(path)) | Self::Path(path) => {
                write!(formatter, "{}", path.display())
            }
        }
    }
}

/// A type that a field of [`Settings`](super::Settings) may have.
pub(super) trait SettingType: Sized {
    const KIND: SettingKind;
    fn to_value(&self) -> SettingValue;
    fn from_value(value: SettingValue) -> Option<Self>;
}

macro_rules! impl_setting_type {
    ($($Type:ty => $Variant:ident),+) => {
        $(impl SettingType for $Type {
            const KIND: SettingKind = SettingKind::$Variant;

            fn to_value(&self) -> SettingValue {
                SettingValue::$Variant(Clone::clone(self))
            }

            fn from_value(value: SettingValue) -> Option<Self> {
                if let SettingValue::$Variant(typed) = value { Some(typed) } else { None }
            }
        })+
    };
}
impl_setting_type!(bool => Bool, f32 => Number, u32 => Integer, Vec3 => Vector, SrgbColor => Color, EnvironmentSource => Environment, PathBuf => Path);

/// Declares an enum whose variants each have a stored key and a display label.
macro_rules! declare_choice {
    ($Name:ident { $($Variant:ident = $key:literal, $label:literal;)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $Name {
            $($Variant,)+
        }

        impl $Name {
            pub const ALL: &[Self] = &[$(Self::$Variant,)+];
            pub(super) const OPTIONS: &[ChoiceOption] = &[$(ChoiceOption { key: $key, label: $label },)+];

            pub fn key(self) -> &'static str {
                Self::OPTIONS[self as usize].key
            }

            pub fn label(self) -> &'static str {
                Self::OPTIONS[self as usize].label
            }

            pub(super) fn from_key(key: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|choice| choice.key() == key)
            }
        }

        impl SettingType for $Name {
            const KIND: SettingKind = SettingKind::Choice(Self::OPTIONS);

            fn to_value(&self) -> SettingValue {
                SettingValue::Choice(self.key())
            }

            fn from_value(value: SettingValue) -> Option<Self> {
                if let SettingValue::Choice(key) = value { Self::from_key(key) } else { None }
            }
        }
    };
}
pub(super) use declare_choice;

declare_choice!(EnvironmentPreset { Studio = "studio", "Studio"; Daylight = "daylight", "Daylight"; Sunset = "sunset", "Sunset"; });
