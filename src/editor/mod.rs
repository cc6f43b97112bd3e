//! The editing state and its operations, independent of any window or UI library.
//!
//! [`Editor`] owns one instance of each subsystem and coordinates them. A subsystem never refers to the editor: its
//! methods take the collaborators that they use.

mod assets;
mod camera_motion;
mod command;
mod command_dispatch;
mod directory_listing;
mod directory_navigator;
mod document;
mod environment_loader;
mod export_queue;
mod hot_reload;
pub mod keymap;
mod load_queue;
mod measurement;
mod mesh_generator;
mod notification;
mod permissions;
mod playback;
mod preference_store;
mod preference_tracker;
mod recovery;
mod save_state;
mod scene_file;
pub mod scene_loader;
mod scene_opener;
mod scene_queries;
mod selection;
mod state;
#[cfg(test)]
mod tests;
mod texture_assignment;
mod trust;
mod viewport;

pub use self::{
    assets::AssetEntry,
    camera_motion::CameraMotion,
    command::{AppCommand, Command, CommandState, EditorCommand, MenuCategory, UiCommand},
    command_dispatch::{execute_command, get_command_state},
    document::*,
    export_queue::{ExternalImagePolicy, is_textured_export},
    measurement::{Measurement, MeasurementKind, MeasurementState},
    notification::Notification,
    permissions::ScenePermissions,
    playback::PlaybackState,
    preference_store::{PreferenceStore, RecentFiles, WindowState},
    recovery::{RecoveryFile, RecoveryStore},
    save_state::create_scene_file,
    scene_file::*,
    scene_queries::pick_atom,
    selection::{GizmoMode, SelectionState},
    state::Editor,
    texture_assignment::TextureSlotTarget,
    trust::TrustStore,
    viewport::ViewportState,
};
