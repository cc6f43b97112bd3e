//! The context that panels receive, and the requests that they send to the application.

use std::{path::PathBuf, time::Duration};

use glam::UVec2;
use imgui::Ui;

use super::{
    ThumbnailCache,
    command_state::{get_app_command_state, get_ui_command_state},
    paint::Rect,
    widgets::{self, ButtonStyle},
};
use crate::{
    capture::CaptureProgress,
    editor::{self, Command, CommandState, Editor, ObjectId, TextureSlotTarget, keymap},
    settings::{MovieFormat, Settings},
};

/// The operation that a file dialog selects a path for.
#[derive(Clone, Debug)]
pub enum FilePurpose {
    Open,
    Add,
    Environment,
    Shaders,
    Matcap,
    TextureDirectory(ObjectId),
    MissingModel(ObjectId),
    Texture(TextureSlotTarget),
    Screenshot,
    LineDrawing,
    Movie(MovieFormat),
    SaveScene,
    Export,
}

impl FilePurpose {
    pub fn is_capture(&self) -> bool {
        matches!(self, Self::Screenshot | Self::LineDrawing | Self::Movie(_))
    }

    pub fn is_output(&self) -> bool {
        self.is_capture() || matches!(self, Self::SaveScene | Self::Export)
    }

    pub fn title(&self) -> &'static str {
        match self {
            Self::Open => "Load Model",
            Self::Add => "Add Model",
            Self::Environment => "Open HDRI",
            Self::Shaders => "Open Shader Directory",
            Self::Matcap => "Open Matcap",
            Self::TextureDirectory(_) => "Find Missing Textures",
            Self::MissingModel(_) => "Locate Model",
            Self::Texture(_) => "Open Texture",
            Self::Screenshot => "Save Screenshot",
            Self::LineDrawing => "Export Line Drawing",
            Self::Movie(_) => "Save Animation",
            Self::SaveScene => "Save Scene",
            Self::Export => "Export as .glb, .obj, .stl, .ply or .solid",
        }
    }
}

pub enum UiRequest {
    RunCommand(Command),
    /// Opens a file dialog.
    ChooseFile(FilePurpose),
    /// Applies paths that are already selected.
    UseFiles(FilePurpose, Vec<PathBuf>),
}

/// The viewport renderer's output and progress.
#[derive(Default)]
pub struct ViewportStatus {
    /// The OpenGL texture name and size of the last frame.
    pub texture: Option<(u32, UVec2)>,
    /// The OpenGL texture name of the selection outline, which is blended over `texture`.
    pub outline_texture: Option<u32>,
    pub frame_time: Option<Duration>,
    /// The times to draw atoms as impostors and as triangles, in the difference view.
    pub atom_comparison_times: Option<[Duration; 2]>,
    pub pass_times: Vec<(&'static str, Duration)>,
    pub device_name: String,
    /// Whether a new scene is being uploaded, while `texture` still shows the previous one.
    pub is_uploading: bool,
    /// From 0 to 1 while samples are being accumulated.
    pub accumulation_progress: Option<f32>,
    pub capture_progress: Option<CaptureProgress>,
    pub error_message: Option<String>,
    /// The shading models in the custom shader directory.
    pub shader_paths: Vec<PathBuf>,
    pub wipe_image: Option<WipeImage>,
    pub thumbnails: ThumbnailCache,
}

/// The right side of the split comparison. `texture` is `None` if rendering failed.
#[derive(Clone, Copy)]
pub struct WipeImage {
    pub texture: Option<(u32, UVec2)>,
}

impl ViewportStatus {
    pub(super) fn is_frozen(&self) -> bool {
        matches!(self.capture_progress, Some(CaptureProgress::Rendering(_) | CaptureProgress::Recording(..)))
    }
}

/// The state that panels read and modify during a frame.
pub(super) struct UiContext<'a> {
    pub editor: &'a mut Editor,
    pub viewport: &'a ViewportStatus,
    pub requests: &'a mut Vec<UiRequest>,
    pub is_outliner_visible: bool,
}

impl UiContext<'_> {
    pub fn settings(&self) -> &Settings {
        self.editor.document.settings()
    }

    pub fn request_command(&mut self, command: impl Into<Command>) {
        self.requests.push(UiRequest::RunCommand(command.into()));
    }

    fn get_command_state(&self, command: Command) -> CommandState {
        match command {
            Command::Ui(command) => get_ui_command_state(command, self.is_outliner_visible),
            Command::App(command) => get_app_command_state(command, &self.editor.document),
            Command::Editor(command) => editor::get_command_state(self.editor, command),
            // The menu item stands for loads and captures only. The shortcut always works.
            Command::Cancel => CommandState::from_enabled(!self.editor.loads.is_empty() || self.viewport.is_frozen()),
        }
    }

    pub fn is_command_enabled(&self, command: impl Into<Command>) -> bool {
        self.get_command_state(command.into()).is_enabled
    }

    pub fn is_command_checked(&self, command: impl Into<Command>) -> bool {
        self.get_command_state(command.into()).is_checked
    }

    /// Returns an empty string if `command` has no shortcut in the current key preset.
    pub fn find_shortcut(&self, command: impl Into<Command>) -> &'static str {
        keymap::find_shortcut(command.into(), self.settings().keys.preset)
    }

    pub fn format_tooltip(&self, command: impl Into<Command>) -> String {
        keymap::format_tooltip(command.into(), self.settings().keys.preset)
    }

    /// Shows an icon button that runs `command`.
    pub fn show_command_button(&mut self, ui: &Ui, rect: Rect, command: impl Into<Command>) {
        let command = command.into();
        let style = ButtonStyle::from_selected(self.is_command_checked(command));
        if widgets::show_icon_button(ui, rect, style, command.icon(), &self.format_tooltip(command)) {
            self.request_command(command);
        }
    }
}
