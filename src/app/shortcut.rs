//! Formats a key press in the command table's shortcut notation, such as `Ctrl+Shift+O`.

use winit::keyboard::{Key, KeyCode, ModifiersState, PhysicalKey};

pub fn format_shortcut(key: &Key, physical_key: PhysicalKey, modifiers: ModifiersState) -> Option<String> {
    let name = match (key, physical_key) {
        (_, PhysicalKey::Code(code))
            if !modifiers.shift_key()
                && let Some(digit) = get_view_digit(code) =>
        {
            digit
        }
        (Key::Named(name), _) => format!("{name:?}"),
        (Key::Character(text), _) if text.is_ascii() => text.to_uppercase(),
        // On a non-Latin keyboard layout, use the Latin letter of the physical key.
        (Key::Character(_), PhysicalKey::Code(code)) => get_latin_letter(code)?,
        _ => return None,
    };
    // Keyboard layouts differ on which symbols need Shift, so it is ignored for a symbol such as `?`.
    let includes_shift = modifiers.shift_key() && name.starts_with(char::is_alphabetic);
    let prefixes = [
        (modifiers.control_key(), "Ctrl+"),
        (modifiers.alt_key(), "Alt+"),
        (modifiers.super_key(), "Super+"),
        (includes_shift, "Shift+"),
    ];
    Some(
        prefixes.into_iter().filter(|(is_held, _)| *is_held).map(|(_, prefix)| prefix).chain([name.as_str()]).collect(),
    )
}

/// View shortcuts use the physical key: AZERTY has symbols on the digit row, and the keypad depends on Num Lock.
fn get_view_digit(code: KeyCode) -> Option<String> {
    let name = format!("{code:?}");
    let digit = name.strip_prefix("Digit").or(name.strip_prefix("Numpad"))?;
    ["1", "3", "5", "7"].contains(&digit).then(|| digit.to_owned())
}

fn get_latin_letter(code: KeyCode) -> Option<String> {
    format!("{code:?}").strip_prefix("Key").map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use winit::keyboard::NamedKey;

    use super::*;
    use crate::{
        editor::{AppCommand, EditorCommand, UiCommand, keymap},
        settings::KeyPreset,
    };

    #[test]
    fn maps_key_presses_to_commands_on_any_keyboard_layout() {
        let (none, ctrl, shift) = (ModifiersState::empty(), ModifiersState::CONTROL, ModifiersState::SHIFT);
        let create_key = |text: &str| Key::Character(text.into());
        for (key, code, modifiers, expected) in [
            (create_key("o"), KeyCode::KeyO, ctrl, Some(AppCommand::LoadModel.into())),
            (create_key("O"), KeyCode::KeyO, ctrl | shift, Some(AppCommand::AddModel.into())),
            (create_key("щ"), KeyCode::KeyO, ctrl, Some(AppCommand::LoadModel.into())),
            (create_key("z"), KeyCode::KeyW, ctrl, Some(EditorCommand::Undo.into())),
            (create_key("?"), KeyCode::Slash, shift, Some(UiCommand::ToggleShortcutsDialog.into())),
            (Key::Named(NamedKey::Space), KeyCode::Space, none, Some(EditorCommand::TogglePlayback.into())),
            (create_key("&"), KeyCode::Digit1, none, Some(EditorCommand::ViewFront.into())),
            (Key::Named(NamedKey::Home), KeyCode::Numpad7, ctrl, Some(EditorCommand::ViewBottom.into())),
            (create_key("f"), KeyCode::KeyF, ctrl, None),
        ] {
            let shortcut = format_shortcut(&key, code.into(), modifiers).unwrap();
            assert_eq!(keymap::find_command(&shortcut, KeyPreset::Default), expected, "{shortcut}");
        }
    }
}
