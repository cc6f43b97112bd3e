//! The application window: the event loop that connects the editor state, the UI and the renderer.

mod capture_controller;
mod clipboard;
mod dynamic_resolution;
mod file_dialog;
mod imgui_backend;
mod render_command;
mod shading_file_watcher;
mod shell_quoting;
mod shortcut;
mod trackpad;
mod viewer;
mod viewport_renderer;
mod window_surface;
mod wipe_renderer;

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use glam::UVec2;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::WindowId,
};

use self::viewer::{StartupState, ViewerWindow};
use crate::{
    editor::{Editor, PreferenceStore, RecoveryStore, TrustStore, scene_loader::SceneOptions},
    settings::{EnvironmentSource, SettingDescriptor, SettingValue},
    ui,
    util::{file_system, task::Waker},
};

const NO_DISPLAY_MESSAGE: &str = "there is no display for the window. Start micro3d from a desktop session, or set DISPLAY; \
     `micro3d render MODEL --output image.png` renders without a display";

/// The command-line options that only the window has.
pub struct WindowOptions {
    /// Whether to start from the user's saved settings instead of [`SceneOptions::base_settings`].
    pub uses_saved_settings: bool,
    /// The inner size of the window, in physical pixels.
    pub resolution: Option<UVec2>,
}

/// Opens `paths` in a window, and runs the event loop until it is closed. No option is saved as a preference.
pub fn run_window(paths: Vec<PathBuf>, scene_options: SceneOptions, window_options: WindowOptions) -> Result<()> {
    let event_loop = connect_to_display()?;
    let proxy = event_loop.create_proxy();
    let waker: Waker = Arc::new(move || proxy.send_event(()).unwrap_or_default());
    let mut application = Application {
        startup_state: Some(create_startup_state(paths, scene_options, window_options, waker)),
        viewer: None,
        exit_result: Ok(()),
    };
    event_loop.run_app(&mut application)?;
    application.exit_result
}

fn connect_to_display() -> Result<EventLoop<()>> {
    let mut builder = EventLoop::builder();
    // winit 0.30 prefers Wayland, where it does not report dropped files. Through XWayland it does.
    #[cfg(target_os = "linux")]
    if std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty()) {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    }
    // winit's error only names a source location, so it is replaced.
    builder.build().ok().context(NO_DISPLAY_MESSAGE)
}

/// Starts loading files immediately, so that loading overlaps with window creation.
fn create_startup_state(
    mut paths: Vec<PathBuf>,
    mut scene_options: SceneOptions,
    window_options: WindowOptions,
    waker: Waker,
) -> StartupState {
    let mut notifications = Vec::new();
    let directories = file_system::find_project_directories();
    let config_directory = directories.as_ref().map(|directories| directories.config_dir().to_owned());
    let recovery_directory = directories.map(|directories| directories.data_local_dir().join("unsaved"));
    let mut preferences = PreferenceStore::from_directory(config_directory.clone(), &mut notifications);
    if let Err(cause) = ui::validate_layout(&preferences.window.layout) {
        notifications.extend(preferences.discard_layout(&cause));
    }
    // An environment map on the command line is an override, so unlike one opened in the window it is not saved.
    if let Some(path) = paths.extract_if(.., |path| EnvironmentSource::has_extension(path)).last() {
        let overrides = [
            ("environment.source", SettingValue::Environment(EnvironmentSource::File(path))),
            ("environment.skybox", SettingValue::Bool(true)),
        ];
        scene_options
            .setting_overrides
            .splice(..0, overrides.map(|(key, value)| (SettingDescriptor::from_known_key(key), value)));
    }
    // The saved settings are the base for models only. A scene file never depends on them.
    let mut initial_options = scene_options.clone();
    if window_options.uses_saved_settings {
        initial_options.base_settings = preferences.settings.clone();
    }
    let mut editor = Editor::new(initial_options.resolve_settings(), waker.clone());
    editor.notifications = notifications;
    editor.recent_files = preferences.window.recent_files.clone();
    editor.save_state.set_recovery_store(RecoveryStore(recovery_directory));
    editor.permissions.trust_store = TrustStore(config_directory.map(|directory| directory.join("trusted")));
    editor.permissions.asset_paths = scene_options.import_options.asset_paths.clone();
    editor.open_paths(paths, scene_options);
    StartupState { editor, preferences, resolution: window_options.resolution, waker }
}

struct Application {
    /// Moved into `viewer` when the window is created.
    startup_state: Option<StartupState>,
    viewer: Option<ViewerWindow>,
    exit_result: Result<()>,
}

impl Application {
    fn exit_on_error(&mut self, event_loop: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() {
            self.exit_result = result;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for Application {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(startup_state) = self.startup_state.take() {
            let result = ViewerWindow::new(event_loop, startup_state).map(|viewer| self.viewer = Some(viewer));
            self.exit_on_error(event_loop, result);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let result = self.viewer.as_mut().map_or(Ok(()), |viewer| viewer.handle_event(event));
        self.exit_on_error(event_loop, result);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(viewer) = &mut self.viewer else { return };
        if viewer.is_closing {
            return event_loop.exit();
        }
        let result = viewer
            .run_iteration()
            .map(|wake_time| event_loop.set_control_flow(wake_time.map_or(ControlFlow::Wait, ControlFlow::WaitUntil)));
        self.exit_on_error(event_loop, result);
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        let Some(viewer) = self.viewer.take() else { return };
        viewer.shut_down();
        // After a context loss the window cannot draw the error, so a native message box shows it.
        if let Err(error) = &self.exit_result {
            let message = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title("micro3d");
            message.set_description(format!("{error:#}")).show();
        }
    }
}
