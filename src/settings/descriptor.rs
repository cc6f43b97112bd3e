//! Setting descriptors, and the macro that generates the typed structs and the descriptors from one table.

use super::{SETTING_GROUPS, SettingKind, SettingValue, Settings};

/// The settings whose keys start with `key` and a dot.
pub struct SettingGroup {
    pub key: &'static str,
    pub label: &'static str,
    pub settings: &'static [SettingDescriptor],
}

pub struct SettingDescriptor {
    pub key: &'static str,
    /// Displayed after the group's label.
    pub label: &'static str,
    pub help: &'static str,
    pub kind: SettingKind,
    /// The range of a number, or of each component of a vector.
    pub range: [f32; 2],
    /// A temporary way of inspecting a model, which is never saved to the settings file.
    pub is_transient: bool,
    /// A preference of the application, which a scene file neither stores nor changes.
    pub is_preference: bool,
    pub(super) read: fn(&Settings) -> SettingValue,
    pub(super) write: fn(&mut Settings, SettingValue),
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SettingError {
    #[error("unknown setting `{key}`; did you mean `{suggestion}`?")]
    UnknownKey { key: String, suggestion: &'static str },
    #[error("invalid value `{text}` for `{key}`: expected {expected}")]
    InvalidValue { key: &'static str, text: String, expected: String },
}

impl SettingDescriptor {
    pub fn iter_all() -> impl Iterator<Item = &'static Self> {
        SETTING_GROUPS.iter().flat_map(|group| group.settings)
    }

    /// For keys in source code. Panics if `key` is not in the table.
    pub fn from_known_key(key: &str) -> &'static Self {
        Self::find_by_key(key).expect("the key should be in the settings table")
    }

    pub fn find_by_key(key: &str) -> Result<&'static Self, SettingError> {
        Self::iter_all().find(|setting| setting.key == key).ok_or_else(|| SettingError::UnknownKey {
            key: key.to_owned(),
            suggestion: find_closest_name(key, Self::iter_all().map(|setting| setting.key)),
        })
    }

    pub fn get_value(&self, settings: &Settings) -> SettingValue {
        (self.read)(settings)
    }

    /// Clamps numbers to the range. A value of another kind is ignored.
    pub fn set_value(&self, settings: &mut Settings, value: SettingValue) {
        (self.write)(settings, value.clamp_to_range(self.range));
    }

    pub fn default_value(&self) -> SettingValue {
        self.get_value(&Settings::default())
    }

    pub fn parse_value(&self, text: &str) -> Result<SettingValue, SettingError> {
        let value = self.kind.parse_value(text).filter(|value| value.clone().clamp_to_range(self.range) == *value);
        value.ok_or_else(|| {
            let mut expected = self.kind.describe_values(self.range);
            if let SettingKind::Choice(options) = self.kind {
                expected +=
                    &format!("; did you mean `{}`?", find_closest_name(text, options.iter().map(|option| option.key)));
            }
            SettingError::InvalidValue { key: self.key, text: text.to_owned(), expected }
        })
    }

    pub(super) const fn mark_preference(mut self) -> Self {
        self.is_preference = true;
        self
    }

    pub(super) const fn with_range(mut self, min: f32, max: f32) -> Self {
        self.range = [min, max];
        self
    }

    pub(super) const fn mark_transient(mut self) -> Self {
        self.is_transient = true;
        self
    }
}

pub fn find_closest_name(name: &str, candidates: impl Iterator<Item = &'static str>) -> &'static str {
    let similarity = |candidate: &&str| strsim::sorensen_dice(name, candidate) + strsim::jaro(name, candidate);
    candidates.max_by(|a, b| similarity(a).total_cmp(&similarity(b))).unwrap_or_default()
}

/// Groups and settings are declared as `"stored key" => field_name`, so renaming a field cannot change a stored key.
/// Each `+` entry after a group declares another group with the same settings and the listed defaults.
macro_rules! declare_settings {
    ($($key:literal => $group:ident: $Group:ident, $label:literal $entries:tt
       $(+ $copy_key:literal => $copy:ident, $copy_label:literal { $($field:ident: $default:expr),+ })*)+) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(pub $group: $Group, $(pub $copy: $Group,)*)+
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($group: $Group::default(), $($copy: $Group { $($field: $default,)+ ..$Group::default() },)*)+ }
            }
        }

        pub static SETTING_GROUPS: &[SettingGroup] = &[$(
            expand_group!(descriptors [$key $group $label] $entries),
            $(expand_group!(descriptors [$copy_key $copy $copy_label] $entries),)*
        )+];

        $(expand_group!(fields [$Group] $entries);)+
    };
}

macro_rules! expand_group {
    ($form:ident $header:tt {
        $($key:literal => $field:ident: $Type:ty = $default:expr,
          $($modifier:ident $arguments:tt,)* $label:literal, $help:literal;)+
    }) => {
        expand_group! { @$form $header $([$key, $field, $Type, $default, $label, $help, $($modifier $arguments)*])+ }
    };
    (@fields [$Group:ident]
     $([$key:literal, $field:ident, $Type:ty, $default:expr, $label:literal, $help:literal, $($modifiers:tt)*])+) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct $Group {
            $(#[doc = $help] pub $field: $Type,)+
        }

        impl Default for $Group {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }
    };
    (@descriptors [$group_key:literal $group:ident $group_label:literal]
     $([$key:literal, $field:ident, $Type:ty, $default:expr, $label:literal, $help:literal,
        $($modifier:ident $arguments:tt)*])+) => {
        SettingGroup {
            key: $group_key,
            label: $group_label,
            settings: &[$(SettingDescriptor {
                key: concat!($group_key, ".", $key),
                label: $label,
                help: $help,
                kind: <$Type as SettingType>::KIND,
                range: [f32::MIN, f32::MAX],
                is_transient: false,
                is_preference: false,
                read: |settings| settings.$group.$field.to_value(),
                write: |settings, value| {
                    if let Some(typed) = SettingType::from_value(value) {
                        settings.$group.$field = typed;
                    }
                },
            }$(.$modifier $arguments)*,)+],
        }
    };
}
pub(super) use {declare_settings, expand_group};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_in_range_and_round_trip() {
        for setting in SettingDescriptor::iter_all() {
            assert_eq!(
                setting.parse_value(&setting.default_value().to_string()),
                Ok(setting.default_value()),
                "{}",
                setting.key
            );
        }
    }

    #[test]
    fn suggests_closest_name_for_typo() {
        let format_error = |key, text| Settings::default().assign_from_text(key, text).unwrap_err().to_string();
        assert!(format_error("blom.enable", "true").contains("`bloom.enabled`"));
        assert!(format_error("exposure", "1").contains("`tonemap.exposure`"));
        assert!(format_error("view.channel", "basecolor").ends_with("did you mean `base_color`?"));
    }

    #[test]
    fn rejects_out_of_range_numbers() {
        for text in ["1.5", "-1", "NaN", "inf", "soft"] {
            assert!(Settings::default().assign_from_text("environment.blur", text).is_err(), "{text}");
        }
        for text in ["1.5", "-1", "16385"] {
            assert!(Settings::default().assign_from_text("screenshot.width", text).is_err(), "{text}");
        }
    }
}
