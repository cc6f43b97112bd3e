//! The command table. Menus, shortcuts, toolbars, the command palette and the shortcuts dialog are generated from it.

use lucide_icons::Icon;

/// A command, grouped by the layer that handles it. Each layer matches its own enum exhaustively, so a command without
/// a handler does not compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Ui(UiCommand),
    App(AppCommand),
    Editor(EditorCommand),
    /// Involves every layer. The window cancels the one operation with the highest priority.
    Cancel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommandState {
    pub is_enabled: bool,
    pub is_checked: bool,
}

impl CommandState {
    pub const ENABLED: Self = Self::from_enabled(true);

    pub const fn from_enabled(is_enabled: bool) -> Self {
        Self { is_enabled, is_checked: false }
    }

    pub const fn from_checked(is_checked: bool) -> Self {
        Self { is_enabled: true, is_checked }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MenuCategory {
    File,
    Edit,
    View,
    Object,
    Inspect,
    /// Lists procedural meshes instead of commands.
    Add,
    Lab,
    /// Lists files instead of commands.
    Assets,
    Help,
}

impl MenuCategory {
    pub const ALL: [Self; 9] = [
        Self::File,
        Self::Edit,
        Self::View,
        Self::Object,
        Self::Inspect,
        Self::Add,
        Self::Lab,
        Self::Assets,
        Self::Help,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::File => "File",
            Self::Edit => "Edit",
            Self::View => "View",
            Self::Object => "Object",
            Self::Inspect => "Inspect",
            Self::Add => "Add",
            Self::Lab => "Lab",
            Self::Assets => "Assets",
            Self::Help => "Help",
        }
    }

    /// The commands of this menu, in the groups that separators divide.
    pub fn iter_command_groups(self) -> impl Iterator<Item = &'static [Command]> {
        COMMAND_GROUPS.iter().filter(move |(menu, _)| *menu == self).map(|(_, commands)| *commands)
    }
}

/// Distributes `Owner Name` pairs over three lists, and then defines an enum for each list.
macro_rules! define_owner_enums {
    ([$($ui:ident)*] $app:tt $editor:tt Ui $name:ident $($rest:tt)*) => {
        define_owner_enums!([$($ui)* $name] $app $editor $($rest)*);
    };
    ($ui:tt [$($app:ident)*] $editor:tt App $name:ident $($rest:tt)*) => {
        define_owner_enums!($ui [$($app)* $name] $editor $($rest)*);
    };
    ($ui:tt $app:tt [$($editor:ident)*] Editor $name:ident $($rest:tt)*) => {
        define_owner_enums!($ui $app [$($editor)* $name] $($rest)*);
    };
    ($ui:tt $app:tt $editor:tt Shared $name:ident $($rest:tt)*) => {
        define_owner_enums!($ui $app $editor $($rest)*);
    };
    ($ui:tt $app:tt $editor:tt) => {
        define_owner_enums!(@define Ui UiCommand $ui);
        define_owner_enums!(@define App AppCommand $app);
        define_owner_enums!(@define Editor EditorCommand $editor);
    };
    (@define $owner:ident $Enum:ident [$($name:ident)*]) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $Enum {
            $($name,)*
        }

        impl $Enum {
            pub fn icon(self) -> Icon {
                Command::from(self).icon()
            }
        }

        impl From<$Enum> for Command {
            fn from(command: $Enum) -> Self {
                Self::$owner(command)
            }
        }
    };
}

/// Expands an `Owner Name` pair to a [`Command`] expression or pattern.
macro_rules! expand_command {
    (Ui $name:ident) => {
        Command::Ui(UiCommand::$name)
    };
    (App $name:ident) => {
        Command::App(AppCommand::$name)
    };
    (Editor $name:ident) => {
        Command::Editor(EditorCommand::$name)
    };
    (Shared $name:ident) => {
        Command::$name
    };
}

/// Each block is one group of a menu, and each row is `Owner Name: label, icon, [default shortcuts];`.
macro_rules! define_commands {
    ($($menu:ident { $($owner:ident $name:ident: $label:literal, $icon:ident, [$($shortcut:literal),*];)+ })+) => {
        define_owner_enums!([] [] [] $($($owner $name)+)+);

        static COMMAND_GROUPS: &[(MenuCategory, &[Command])] =
            &[$((MenuCategory::$menu, &[$(expand_command!($owner $name),)+]),)+];

        impl Command {
            pub const ALL: &[Self] = &[$($(expand_command!($owner $name),)+)+];

            pub fn label(self) -> &'static str {
                match self { $($(expand_command!($owner $name) => $label,)+)+ }
            }

            pub fn icon(self) -> Icon {
                match self { $($(expand_command!($owner $name) => Icon::$icon,)+)+ }
            }

            /// A key preset may override these. Modifiers are in the order Ctrl, Alt, Shift.
            pub fn default_shortcuts(self) -> &'static [&'static str] {
                match self { $($(expand_command!($owner $name) => &[$($shortcut),*],)+)+ }
            }
        }
    };
}

define_commands! {
    File {
        App LoadModel: "Load Model…", FolderOpen, ["Ctrl+O"];
        App AddModel: "Add Model…", FilePlus, ["Ctrl+Shift+O"];
        App OpenEnvironment: "Open HDRI…", Globe, [];
        Editor OpenSample: "Open Sample", Box, [];
        Editor OpenSphereDemo: "Open Sphere Demo", Atom, [];
    }
    File {
        App SaveScene: "Save Scene", Save, ["Ctrl+Alt+S"];
        App SaveSceneAs: "Save Scene As…", SaveAll, ["Ctrl+Alt+Shift+S"];
        App ExportModel: "Export Model…", FileOutput, ["Ctrl+E"];
    }
    File {
        Editor PreviousFile: "Previous File", ChevronLeft, ["ArrowLeft"];
        Editor NextFile: "Next File", ChevronRight, ["ArrowRight"];
        Editor Reload: "Reload", RotateCw, ["F5"];
        App LocateTextures: "Find Missing Textures…", FolderSearch, [];
    }
    File {
        App SaveScreenshot: "Save Screenshot", Camera, ["Ctrl+S"];
        Ui SaveScreenshotAs: "Save Screenshot As…", ImageDown, ["Ctrl+Shift+S"];
        Ui RenderAnimation: "Render Animation…", Clapperboard, ["Ctrl+M"];
        App CopyImage: "Copy Image", Copy, ["Ctrl+C"];
        App CopyCommandLine: "Copy as Command Line", Terminal, ["Ctrl+Shift+C"];
    }
    File {
        App Quit: "Quit", LogOut, ["Ctrl+Q"];
    }
    Edit {
        Editor Undo: "Undo", Undo2, ["Ctrl+Z"];
        Editor Redo: "Redo", Redo2, ["Ctrl+Shift+Z", "Ctrl+Y"];
    }
    Edit {
        Shared Cancel: "Cancel Loading or Saving", X, ["Escape"];
        Editor ResetSettings: "Reset All Settings", RotateCcw, [];
        Editor DiscardEdits: "Discard Unsaved Edits", Eraser, [];
    }
    View {
        Editor FrameAll: "Frame All", Scan, ["F"];
        Editor ResetCamera: "Reset Camera", House, ["Home"];
        Editor ToggleOrthographic: "Orthographic", Cuboid, ["5"];
        Editor ToggleGrid: "Grid", Grid3x3, ["G"];
    }
    View {
        Editor ViewFront: "Front", Square, ["1"];
        Editor ViewBack: "Back", SquareDashed, ["Ctrl+1"];
        Editor ViewRight: "Right", ArrowLeftToLine, ["3"];
        Editor ViewLeft: "Left", ArrowRightToLine, ["Ctrl+3"];
        Editor ViewTop: "Top", ArrowDownToLine, ["7"];
        Editor ViewBottom: "Bottom", ArrowUpToLine, ["Ctrl+7"];
    }
    View {
        Editor ToggleWireframe: "Wireframe", Waypoints, ["Shift+W"];
        Editor ToggleFaceOrientation: "Face Orientation", FlipHorizontal2, [];
        Editor ToggleNormals: "Normals", ArrowUpFromDot, [];
        Editor ToggleSkeleton: "Skeleton", Bone, [];
    }
    View {
        Editor ToggleTurntable: "Turntable", Rotate3d, ["T"];
        Editor TogglePlayback: "Play Animation", Play, ["Space"];
    }
    View {
        Ui ToggleOutliner: "Outliner", ListTree, ["O"];
        Ui ResetLayout: "Reset Layout", LayoutDashboard, [];
    }
    Object {
        Editor ToggleMoveGizmo: "Move", Move, ["W"];
        Editor ToggleRotateGizmo: "Rotate", RefreshCw, ["E"];
        Editor ToggleScaleGizmo: "Scale", Scaling, ["R"];
        Editor ToggleLightGizmo: "Move Lights", Lightbulb, ["L"];
    }
    Object {
        Editor FrameSelected: "Frame Selected", Focus, ["Shift+F", "."];
        Editor HideSelected: "Hide Selected", EyeOff, ["H"];
        Editor IsolateSelected: "Isolate Selected", ScanEye, ["Shift+H"];
        Editor ShowAll: "Show All", Eye, ["Alt+H"];
    }
    Object {
        Editor DuplicateObject: "Duplicate Object", CopyPlus, ["Ctrl+D"];
        Editor DeleteObject: "Delete Object", Trash2, ["Delete"];
    }
    Lab {
        Editor ToggleCpuRenderer: "CPU Renderer", Cpu, [];
        App ExportLineDrawing: "Export Line Drawing as SVG…", PenTool, [];
    }
    Lab {
        Editor ToggleOutlines: "Outlines", PenLine, [];
        Editor ToggleSplitComparison: "Split Comparison", SquareSplitHorizontal, [];
        App OpenShaders: "Open Shader Directory…", FolderCode, [];
        App OpenMatcap: "Open Matcap…", Eclipse, [];
    }
    Lab {
        Editor ShowEdges: "Edges", Network, [];
        Editor UseFlatShading: "Flat Shading", Pyramid, [];
        Editor UseGouraudShading: "Gouraud Shading", Blend, [];
        Editor UsePhongShading: "Phong Shading", Sparkle, [];
    }
    Lab {
        Editor RotateSceneLeft: "Rotate Scene Left", RotateCw, [];
        Editor RotateSceneRight: "Rotate Scene Right", RotateCcw, [];
        Editor ScaleSceneDown: "Scale Scene Down", Shrink, [];
        Editor ScaleSceneUp: "Scale Scene Up", Expand, [];
    }
    Lab {
        Editor DecreaseLightIntensity: "Decrease Light Intensity", SunDim, [];
        Editor IncreaseLightIntensity: "Increase Light Intensity", Sun, [];
        Editor DecreaseAmbient: "Decrease Ambient Light", Cloud, [];
        Editor IncreaseAmbient: "Increase Ambient Light", CloudSun, [];
        Editor DecreaseSpecularPower: "Decrease Specular Power", Circle, [];
        Editor IncreaseSpecularPower: "Increase Specular Power", CircleDot, [];
    }
    Inspect {
        Ui ShowAnalysis: "Dimensions and Problems", ClipboardList, ["I"];
        Editor ToggleEdgeDefects: "Highlight Non-Manifold Edges", Unlink, [];
    }
    Inspect {
        Editor MeasureDistance: "Measure Distance", Ruler, ["M"];
        Editor MeasureAngle: "Measure Angle", DraftingCompass, ["Shift+M"];
        Editor ClearMeasurements: "Clear Measurements", Eraser, ["Alt+M"];
    }
    Inspect {
        Editor ToggleSection: "Section Plane", Slice, ["C"];
        Editor FlipSection: "Flip Section Plane", ArrowLeftRight, ["Shift+C"];
    }
    Help {
        Ui OpenPalette: "Search Commands…", Search, ["Ctrl+K"];
        Ui ToggleShortcutsDialog: "Keyboard Shortcuts", Keyboard, ["?"];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documentation_lists_every_shortcut() {
        for command in Command::ALL.iter().filter(|command| !command.default_shortcuts().is_empty()) {
            let shortcuts = command.default_shortcuts().join(", ").replace("Arrow", "");
            let row = format!("| {shortcuts} | {} |", command.label().trim_end_matches('…'));
            assert!(include_str!("../../docs/window.md").contains(&row), "{row}");
        }
    }
}
