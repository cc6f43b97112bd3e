//! The command palette: a fuzzy search over all commands, settings, recent files and assets.

use std::{cmp::Reverse, path::PathBuf};

use fuzzy_matcher::{FuzzyMatcher, skim::SkimMatcherV2};
use imgui::{Key, StyleVar, Ui};
use lucide_icons::Icon;

use super::{
    FilePurpose, UiContext, UiRequest,
    paint::Rect,
    properties::PropertiesPanel,
    theme::{self, px},
    widgets::{self, ListItem},
};
use crate::{
    editor::{AssetEntry, Command, DocumentEdit, UiCommand, get_display_name},
    geometry::procedural_meshes::{PROCEDURAL_MESHES, ProceduralMesh},
    settings::{
        EnvironmentPreset, EnvironmentSource, SETTING_GROUPS, SettingDescriptor, SettingGroup, SettingKind,
        SettingValue,
    },
};

const MAX_VISIBLE_ROWS: usize = 11;

#[derive(Clone)]
enum PaletteAction {
    Run(Command),
    Open(PathBuf),
    Add(PathBuf),
    Set(&'static SettingDescriptor, SettingValue),
    /// Scrolls to the setting in the Properties panel.
    Reveal(&'static SettingGroup, &'static SettingDescriptor),
}

struct PaletteEntry {
    icon: Icon,
    label: String,
    detail: String,
    action: PaletteAction,
}

#[derive(Default)]
pub struct CommandPalette {
    query: String,
    /// The query that `matches` was computed for.
    matched_query: Option<String>,
    matches: Vec<PaletteEntry>,
    selected_index: usize,
    first_visible_index: usize,
}

impl CommandPalette {
    /// Returns whether the palette should close.
    pub fn show_palette(&mut self, ui: &Ui, context: &mut UiContext, properties: &mut PropertiesPanel) -> bool {
        let width = px(520.0);
        let field_rect = Rect::new(ui.cursor_screen_pos(), [width, px(34.0)]);
        let padding = ui.push_style_var(StyleVar::FramePadding(theme::px2(32.0, 9.0)));
        if !ui.is_any_item_active() && !ui.is_any_mouse_down() {
            ui.set_keyboard_focus_here();
        }
        let mut is_chosen = widgets::show_text_field(ui, field_rect, "Search commands and settings", &mut self.query);
        drop(padding);
        Rect::new(field_rect.min, [px(32.0), field_rect.size().y]).draw_icon(ui, theme::TEXT_DISABLED, Icon::Search);

        if self.matched_query.as_ref() != Some(&self.query) {
            (self.matches, self.matched_query) = (search_entries(context, &self.query), Some(self.query.clone()));
            (self.selected_index, self.first_visible_index) = (0, 0);
        }
        self.move_selection(ui);
        for (index, entry) in self.matches.iter().enumerate().skip(self.first_visible_index).take(MAX_VISIBLE_ROWS) {
            let PaletteEntry { icon, label, detail, .. } = entry;
            let item = ListItem {
                icon: Some(*icon),
                label,
                detail,
                is_selected: index == self.selected_index,
                is_disabled: false,
            };
            if item.show_item(ui, index, width) {
                (self.selected_index, is_chosen) = (index, true);
            }
        }
        if self.matches.is_empty() {
            ListItem { label: "No matches", is_disabled: true, ..ListItem::default() }.show_item(ui, 0, width);
        }
        let Some(entry) = self.matches.get(self.selected_index).filter(|_| is_chosen) else { return false };
        match entry.action.clone() {
            PaletteAction::Run(command) => context.request_command(command),
            PaletteAction::Open(path) => context.requests.push(UiRequest::UseFiles(FilePurpose::Open, vec![path])),
            PaletteAction::Add(path) => context.editor.add_models(vec![path]),
            PaletteAction::Set(descriptor, value) => {
                context.editor.document.apply_edit(DocumentEdit::Setting(descriptor, value))
            }
            PaletteAction::Reveal(group, descriptor) => properties.reveal_setting(group, descriptor),
        }
        true
    }

    fn move_selection(&mut self, ui: &Ui) {
        let key_step = isize::from(ui.is_key_pressed(Key::DownArrow)) - isize::from(ui.is_key_pressed(Key::UpArrow));
        let step = key_step - ui.io().mouse_wheel.round() as isize;
        self.selected_index = self.selected_index.saturating_add_signed(step).min(self.matches.len().saturating_sub(1));
        self.first_visible_index = self
            .first_visible_index
            .clamp((self.selected_index + 1).saturating_sub(MAX_VISIBLE_ROWS), self.selected_index);
    }
}

/// Returns the best match first. `key=value` assigns a setting, as `--set` does, and a `solid:` path adds a primitive.
fn search_entries(context: &UiContext, query: &str) -> Vec<PaletteEntry> {
    if let Ok(primitive) = ProceduralMesh::from_path(query.trim().as_ref()) {
        return vec![create_primitive_entry(&primitive)];
    }
    if let Some((key, text)) = query.split_once('=')
        && let Ok(descriptor) = SettingDescriptor::find_by_key(key.trim())
        && let Ok(value) = descriptor.parse_value(text.trim())
    {
        let label = format!("Set {} to {value}", descriptor.key);
        return vec![PaletteEntry {
            icon: Icon::SlidersHorizontal,
            label,
            detail: String::new(),
            action: PaletteAction::Set(descriptor, value),
        }];
    }
    let matcher = SkimMatcherV2::default().ignore_case();
    let score = |entry: &PaletteEntry| -> Option<i64> {
        let key = if let PaletteAction::Reveal(_, descriptor) | PaletteAction::Set(descriptor, _) = entry.action {
            descriptor.key
        } else {
            ""
        };
        // Even with `ignore_case`, the matcher scores a label higher if its case matches the query.
        let label = entry.label.to_lowercase();
        let score_word = |word| matcher.fuzzy_match(&label, word).or_else(|| Some(matcher.fuzzy_match(key, word)? / 2));
        let score = query.split_whitespace().map(score_word).sum::<Option<i64>>()?;
        // A setting that currently has no effect ranks below others with the same label.
        Some(if context.settings().is_setting_relevant(key) { score } else { score * 3 / 4 })
    };
    let mut scored_entries: Vec<_> =
        list_entries(context).into_iter().filter_map(|entry| Some((score(&entry)?, entry))).collect();
    scored_entries.sort_by_key(|(score, _)| Reverse(*score));
    scored_entries.into_iter().map(|(_, entry)| entry).collect()
}

fn list_entries(context: &UiContext) -> Vec<PaletteEntry> {
    let commands = Command::ALL.iter().filter(|&&command| {
        !matches!(command, Command::Ui(UiCommand::OpenPalette) | Command::Cancel) && context.is_command_enabled(command)
    });
    let mut entries: Vec<_> = commands
        .map(|&command| PaletteEntry {
            icon: command.icon(),
            label: command.label().to_owned(),
            detail: context.find_shortcut(command).to_owned(),
            action: PaletteAction::Run(command),
        })
        .collect();
    entries.extend(PROCEDURAL_MESHES.iter().map(|kind| create_primitive_entry(&ProceduralMesh::with_defaults(kind))));
    for group in SETTING_GROUPS {
        group.settings.iter().for_each(|descriptor| {
            add_setting_entries(&mut entries, group, descriptor, descriptor.get_value(context.settings()))
        });
    }
    entries.extend(context.editor.recent_files.paths().iter().map(|path| PaletteEntry {
        icon: Icon::Clock,
        label: get_display_name(path),
        detail: "Recent".to_owned(),
        action: PaletteAction::Open(path.clone()),
    }));
    entries.extend(AssetEntry::list_all().into_iter().map(|AssetEntry { name, path, category, icon }| PaletteEntry {
        icon,
        label: name,
        detail: format!("Assets › {category}"),
        action: PaletteAction::Open(path),
    }));
    entries
}

fn create_primitive_entry(primitive: &ProceduralMesh) -> PaletteEntry {
    let (icon, label) = (primitive.kind.icon, format!("Add {}", primitive.kind.label));
    PaletteEntry { icon, label, detail: primitive.to_string(), action: PaletteAction::Add(primitive.to_path()) }
}

fn add_setting_entries(
    entries: &mut Vec<PaletteEntry>,
    group: &'static SettingGroup,
    descriptor: &'static SettingDescriptor,
    value: SettingValue,
) {
    let name = format!("{} › {}", group.label, descriptor.label);
    let mut add_entry = |icon, label, detail: &str, action| {
        entries.push(PaletteEntry { icon, label, detail: detail.to_owned(), action })
    };
    let options: Vec<_> = match descriptor.kind {
        SettingKind::Choice(choices) => {
            choices.iter().map(|option| (option.label, SettingValue::Choice(option.key))).collect()
        }
        SettingKind::Environment => EnvironmentPreset::ALL
            .iter()
            .map(|&option| (option.label(), SettingValue::Environment(EnvironmentSource::Preset(option))))
            .collect(),
        _ => Vec::new(),
    };
    match value {
        SettingValue::Bool(true) => add_entry(
            Icon::ToggleRight,
            name.clone(),
            "Disable",
            PaletteAction::Set(descriptor, SettingValue::Bool(false)),
        ),
        SettingValue::Bool(false) => add_entry(
            Icon::ToggleLeft,
            name.clone(),
            "Enable",
            PaletteAction::Set(descriptor, SettingValue::Bool(true)),
        ),
        SettingValue::Choice(_) | SettingValue::Environment(_) => {}
        _ => add_entry(
            Icon::SlidersHorizontal,
            name.clone(),
            &value.to_string(),
            PaletteAction::Reveal(group, descriptor),
        ),
    }
    for (label, option_value) in options {
        let icon = if option_value == value { Icon::CircleDot } else { Icon::Circle };
        add_entry(icon, format!("{name} › {label}"), "", PaletteAction::Set(descriptor, option_value));
    }
    if value != descriptor.default_value() && descriptor.kind != SettingKind::Bool {
        add_entry(
            Icon::RotateCcw,
            format!("Reset {name}"),
            "",
            PaletteAction::Set(descriptor, descriptor.default_value()),
        );
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{editor::Editor, settings::Settings, ui::ViewportStatus};

    #[test]
    fn ranks_best_match_first_and_finds_settings_by_key() {
        let context = UiContext {
            editor: &mut Editor::new(Settings::default(), Arc::new(|| {})),
            viewport: &ViewportStatus::default(),
            requests: &mut Vec::new(),
            is_outliner_visible: false,
        };
        for (query, expected) in [
            ("expos", "Tone mapping › Exposure"),
            ("rst lay", "Reset Layout"),
            ("sunset", "Environment › HDRI › Sunset"),
            ("cpu renderer", "CPU Renderer"),
            ("uv layout", "View › Channel › UV layout"),
            ("shininess", "Shading › Shininess"),
            ("bloom.radius = 0.5", "Set bloom.radius to 0.5"),
        ] {
            assert_eq!(search_entries(&context, query)[0].label, expected);
        }
        for descriptor in SettingDescriptor::iter_all() {
            let is_for_setting = |entry: &PaletteEntry| matches!(entry.action, PaletteAction::Set(candidate, _) | PaletteAction::Reveal(_, candidate) if candidate.key == descriptor.key);
            assert!(search_entries(&context, descriptor.key).iter().any(is_for_setting), "{}", descriptor.key);
        }
    }
}
