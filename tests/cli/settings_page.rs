//! Generates `docs/settings.md` from the table of settings.

use std::fs;

use micro3d::settings::{SETTING_GROUPS, SettingDescriptor, SettingGroup};

const UPDATE_COMMAND: &str = "MICRO3D_UPDATE=1 cargo test --release --test cli settings_page";

const INTRODUCTION: &str = "\
# Settings

Every setting is in the Properties panel and the command palette, and can be passed to any command that renders:

```sh
micro3d render model.glb --output model.png --set environment.source=sunset --set tonemap.exposure=0.5
```

`--config FILE` loads settings from a TOML file, with one table for each key prefix. `--set` overrides it.

```toml
[environment]
source = \"sunset\"

[light]
position = [2, 4, 3]
color = \"#ffd8a8\"
```

The window saves your settings between runs, except those marked †. `render` and `bench` never read saved settings, so
a command gives the same image for every user.
";

fn format_setting_row(setting: &SettingDescriptor) -> String {
    let (marker, values) = (if setting.is_transient { " †" } else { "" }, setting.kind.describe_values(setting.range));
    format!("| `{}`{marker} | `{}` | {values} | {} |\n", setting.key, setting.default_value(), setting.help)
}

fn format_group_section(group: &SettingGroup) -> String {
    let rows: String = group.settings.iter().map(format_setting_row).collect();
    format!("\n## {}\n\n| Key | Default | Values | Description |\n| --- | --- | --- | --- |\n{rows}", group.label)
}

#[test]
fn matches_generated_settings_page() {
    let sections: String = SETTING_GROUPS.iter().map(format_group_section).collect();
    let page =
        format!("{INTRODUCTION}{sections}\nThis page is generated from `src/settings/mod.rs` by `{UPDATE_COMMAND}`.\n");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/settings.md");
    if std::env::var_os("MICRO3D_UPDATE").is_some() {
        fs::write(path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap().lines().eq(page.lines()),
        "docs/settings.md is stale: run {UPDATE_COMMAND}"
    );
}

#[test]
fn parses_config_file_example() {
    let example = INTRODUCTION.split("```toml").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    assert_eq!(micro3d::settings::Settings::default().with_toml(example).unwrap().light.position.y, 4.0);
}
