//! Whether the commands of the UI and of the application are enabled and checked.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::editor::{AppCommand, CommandState, Document, UiCommand};

pub(super) fn get_ui_command_state(command: UiCommand, is_outliner_visible: bool) -> CommandState {
    use UiCommand::*;
    match command {
        ToggleOutliner => CommandState::from_checked(is_outliner_visible),
        SaveScreenshotAs | RenderAnimation | ResetLayout | ShowAnalysis | OpenPalette | ToggleShortcutsDialog => {
            CommandState::ENABLED
        }
    }
}

/// Defined here instead of in `app`, because the panels display it.
pub fn get_app_command_state(command: AppCommand, document: &Document) -> CommandState {
    use AppCommand::*;
    let active_object = document.active_object();
    match command {
        ExportModel => CommandState::from_enabled(active_object.is_some()),
        LocateTextures => CommandState::from_enabled(active_object.is_some_and(|object| object.model().path.is_some())),
        LoadModel | AddModel | OpenEnvironment | OpenShaders | OpenMatcap | SaveScene | SaveSceneAs | Quit => {
            CommandState::ENABLED
        }
        SaveScreenshot | CopyImage | CopyCommandLine | ExportLineDrawing => CommandState::ENABLED,
    }
}
