//! Settings as TOML: a version and one table per group, with only the values that differ from the defaults.

use toml_edit::{DocumentMut, Item};

use super::{SettingDescriptor, SettingError, SettingValue, value::to_argument_text};

pub(super) const FORMAT_VERSION: i64 = 1;

#[derive(Debug, thiserror::Error)]
pub enum SettingsFileError {
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    #[error("unsupported settings format {0}, from a newer micro3d; the latest supported format is {FORMAT_VERSION}")]
    UnsupportedVersion(i64),
    #[error(transparent)]
    Setting(#[from] SettingError),
}

/// Returns the settings file `text` with `changes` applied. Its other keys, comments and formatting are kept.
///
/// A key that changes to its default, or that is transient, is removed.
pub fn update_toml(
    text: &str,
    changes: &[(&'static SettingDescriptor, SettingValue)],
) -> Result<String, toml_edit::TomlError> {
    let mut document: DocumentMut = text.parse()?;
    for (setting, value) in changes {
        let Some((group, name)) = setting.key.split_once('.') else { continue };
        // A quoted key, as in `"light.enabled" = false`, names the same setting.
        document.remove(setting.key);
        if setting.is_transient || *value == setting.default_value() {
            let table = document.get_mut(group).and_then(Item::as_table_like_mut);
            if table.is_some_and(|table| table.remove(name).is_some() && table.is_empty()) {
                document.remove(group);
            }
            continue;
        }
        let mut new_value: toml_edit::Value = value.to_toml().to_string().parse()?;
        document.entry("version").or_insert(FORMAT_VERSION.into());
        let item = &mut document.entry(group).or_insert(toml_edit::table())[name];
        if let Some(old_value) = item.as_value() {
            *new_value.decor_mut() = old_value.decor().clone();
        }
        *item = new_value.into();
    }
    Ok(document.to_string())
}

/// Returns a table with one subtable per group.
pub fn build_toml_table(assignments: impl Iterator<Item = (&'static SettingDescriptor, SettingValue)>) -> toml::Table {
    let mut groups = std::collections::BTreeMap::<_, toml::Table>::new();
    for ((group, name), value) in assignments.filter_map(|(setting, value)| Some((setting.key.split_once('.')?, value)))
    {
        groups.entry(group).or_default().insert(name.to_owned(), value.to_toml());
    }
    groups.into_iter().map(|(group, table)| (group.to_owned(), table.into())).collect()
}

pub fn parse_assignments(table: &toml::Table) -> Result<Vec<(&'static SettingDescriptor, SettingValue)>, SettingError> {
    let mut pending: Vec<_> = table.iter().map(|(key, value)| (key.clone(), value)).collect();
    let mut assignments = Vec::new();
    while let Some((key, value)) = pending.pop() {
        if let toml::Value::Table(table) = value {
            pending.extend(table.iter().map(|(name, value)| (format!("{key}.{name}"), value)));
        } else {
            let setting = SettingDescriptor::find_by_key(&key)?;
            assignments.push((setting, setting.parse_value(&to_argument_text(value))?));
        }
    }
    Ok(assignments)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    #[test]
    fn every_value_kind_round_trips() {
        let mut settings = Settings::default();
        for (key, text) in [
            ("light.enabled", "false"),
            ("light.intensity", "0.1"),
            ("screenshot.width", "3840"),
            ("light.position", "1,-2.5,3"),
            ("light.color", "#0a80ff"),
            ("environment.source", "C:\\sky \"noon\", é.HDR"),
            ("tonemap.operator", "agx"),
        ] {
            settings.assign_from_text(key, text).unwrap();
        }
        assert!(settings.to_toml().contains("intensity = 0.1\n"));
        assert_eq!(Settings::default().with_toml(&settings.to_toml()).unwrap(), settings);
    }

    #[test]
    fn update_preserves_comments_and_other_keys() {
        let changes = [("light.intensity", "3"), ("bloom.enabled", "true"), ("light.position", "1,2,3")];
        let changes = changes.map(|(key, text)| {
            (SettingDescriptor::from_known_key(key), SettingDescriptor::from_known_key(key).parse_value(text).unwrap())
        });
        let mut expected = Settings::default();
        expected.light.size = 1.0;
        changes.iter().for_each(|(setting, value)| setting.set_value(&mut expected, value.clone()));
        for text in [
            "[light]\nintensity = 2 # note\nsize = 1\n[bloom]\nenabled = false",
            "# note\nlight.intensity = 2\nlight.size = 1\nbloom.enabled = false",
            "light = { intensity = 2, size = 1 } # note\nbloom = { enabled = false }",
            "'light.intensity' = 2\n'light.size' = 1 # note\n'bloom.enabled' = false",
        ] {
            let updated = update_toml(text, &changes).unwrap();
            assert!(updated.contains("# note") && !updated.contains("bloom"), "{updated}");
            assert_eq!(Settings::default().with_toml(&updated).unwrap(), expected, "{updated}");
        }
    }

    #[test]
    fn omits_transient_settings() {
        let mut settings = Settings::default();
        settings.assign_from_text("view.channel", "normal").unwrap();
        assert_eq!(settings.to_toml(), "version = 1\n");
    }

    #[test]
    fn rejects_newer_version() {
        assert!(matches!(Settings::default().with_toml("version = 2"), Err(SettingsFileError::UnsupportedVersion(2))));
    }
}
