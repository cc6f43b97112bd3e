//! Maps keyboard shortcuts to commands: the defaults of the command table, overridden by a key preset.

use super::command::{Command, EditorCommand};
use crate::settings::KeyPreset;

const CLASSIC_BINDINGS: &[(&str, EditorCommand)] = &[
    ("ArrowLeft", EditorCommand::RotateSceneLeft),
    ("ArrowRight", EditorCommand::RotateSceneRight),
    ("Z", EditorCommand::ScaleSceneDown),
    ("X", EditorCommand::ScaleSceneUp),
    ("Q", EditorCommand::DecreaseLightIntensity),
    ("W", EditorCommand::IncreaseLightIntensity),
    ("E", EditorCommand::DecreaseAmbient),
    ("R", EditorCommand::IncreaseAmbient),
    ("T", EditorCommand::DecreaseSpecularPower),
    ("Y", EditorCommand::IncreaseSpecularPower),
    ("A", EditorCommand::ShowEdges),
    ("S", EditorCommand::UseGouraudShading),
    ("D", EditorCommand::UsePhongShading),
];

/// Yields the bindings of `preset`, and then the default bindings whose shortcuts it does not use.
fn iter_bindings(preset: KeyPreset) -> impl Iterator<Item = (&'static str, Command)> {
    let overrides = match preset {
        KeyPreset::Default => &[],
        KeyPreset::Classic => CLASSIC_BINDINGS,
    };
    let defaults = (Command::ALL.iter())
        .flat_map(|&command| command.default_shortcuts().iter().map(move |&shortcut| (shortcut, command)))
        .filter(|(shortcut, _)| overrides.iter().all(|(overridden, _)| overridden != shortcut));
    overrides.iter().map(|&(shortcut, command)| (shortcut, command.into())).chain(defaults)
}

pub fn find_command(shortcut: &str, preset: KeyPreset) -> Option<Command> {
    iter_bindings(preset).find(|(bound_shortcut, _)| *bound_shortcut == shortcut).map(|(_, command)| command)
}

/// Returns the shortcut to display for `command`, or an empty string if it has none.
pub fn find_shortcut(command: Command, preset: KeyPreset) -> &'static str {
    let binding = iter_bindings(preset).find(|(_, bound_command)| *bound_command == command);
    binding.map_or("", |(shortcut, _)| shortcut.trim_start_matches("Arrow"))
}

/// Returns the label of `command`, followed by its shortcut if it has one.
pub fn format_tooltip(command: Command, preset: KeyPreset) -> String {
    match find_shortcut(command, preset) {
        "" => command.label().to_owned(),
        shortcut => format!("{} ({shortcut})", command.label()),
    }
}

/// Returns whether key repeat runs `command` again.
pub fn is_repeatable(command: Command) -> bool {
    use EditorCommand::*;
    let Command::Editor(command) = command else { return false };
    matches!(command, Undo | Redo | PreviousFile | NextFile)
        || matches!(command, RotateSceneLeft | RotateSceneRight | ScaleSceneDown | ScaleSceneUp)
        || matches!(command, DecreaseLightIntensity | IncreaseLightIntensity | DecreaseAmbient | IncreaseAmbient)
        || matches!(command, DecreaseSpecularPower | IncreaseSpecularPower)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::editor::AppCommand;

    #[test]
    fn no_preset_binds_shortcut_twice() {
        for &preset in KeyPreset::ALL {
            let mut shortcuts = HashSet::new();
            for (shortcut, _) in iter_bindings(preset) {
                assert!(shortcuts.insert(shortcut), "{shortcut} is bound twice in {}", preset.key());
            }
        }
    }

    #[test]
    fn preset_overrides_only_its_own_shortcuts() {
        assert_eq!(find_command("T", KeyPreset::Default), Some(EditorCommand::ToggleTurntable.into()));
        assert_eq!(find_command("T", KeyPreset::Classic), Some(EditorCommand::DecreaseSpecularPower.into()));
        let commands = [
            EditorCommand::ToggleTurntable.into(),
            EditorCommand::RotateSceneLeft.into(),
            AppCommand::LoadModel.into(),
        ];
        assert_eq!(commands.map(|command| find_shortcut(command, KeyPreset::Classic)), ["", "Left", "Ctrl+O"]);
    }
}
