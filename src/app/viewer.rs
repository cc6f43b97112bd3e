//! The open window: handles input and UI requests, runs one iteration of work, and repaints when something changed.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;
use glam::UVec2;
use winit::{
    event::{KeyEvent, WindowEvent},
    event_loop::ActiveEventLoop,
    keyboard::ModifiersState,
};

use super::{
    capture_controller::{CaptureController, create_render_snapshot},
    file_dialog,
    imgui_backend::ImguiBackend,
    shortcut, trackpad,
    viewport_renderer::ViewportRenderer,
    window_surface::GlWindowSurface,
    wipe_renderer::WipeRenderer,
};
use crate::{
    capture::{ScreenshotDestination, generate_screenshot_path},
    editor::{
        self, AppCommand, Command, Editor, ExternalImagePolicy, Notification, PreferenceStore, UiCommand, WindowState,
        is_textured_export, keymap,
    },
    ui::{FilePurpose, ThumbnailCache, UiRequest, UserInterface, get_app_command_state},
    util::{
        task::{Task, TaskPool, Waker},
        text_sanitization,
    },
};

/// The window wakes once more this long after the last input, to show a tooltip and save preferences.
const IDLE_DELAY: Duration = Duration::from_millis(600);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// Dear ImGui needs up to this many frames to size a new popup and give it keyboard focus.
const POPUP_LAYOUT_PASS_COUNT: usize = 3;

/// The state that is created before the window.
pub struct StartupState {
    pub editor: Editor,
    pub preferences: PreferenceStore,
    pub resolution: Option<UVec2>,
    pub waker: Waker,
}

/// Fields that own OpenGL objects are declared before `surface`, so that they are dropped before the context.
pub struct ViewerWindow {
    pub is_closing: bool,
    editor: Editor,
    preferences: PreferenceStore,
    ui: UserInterface,
    imgui: ImguiBackend,
    viewport_renderer: ViewportRenderer,
    wipe_renderer: WipeRenderer,
    surface: GlWindowSurface,
    captures: CaptureController,
    task_pool: TaskPool,
    requests: Vec<UiRequest>,
    file_dialog: Option<(FilePurpose, Task<Vec<PathBuf>>)>,
    /// Files that are dropped together arrive as separate events.
    dropped_paths: Vec<PathBuf>,
    modifiers: ModifiersState,
    /// The window size from the command line, which is not saved as a preference.
    resolution: Option<UVec2>,
    title: String,
    /// When the animation and the turntable were last advanced. `None` while both are stopped.
    last_tick_at: Option<Instant>,
    idle_deadline: Option<Instant>,
    is_awaiting_paint: bool,
}

impl ViewerWindow {
    pub fn new(event_loop: &ActiveEventLoop, startup_state: StartupState) -> Result<Self> {
        let StartupState { editor, preferences, resolution, waker } = startup_state;
        let task_pool = TaskPool::with_waker(waker.clone());
        let surface = GlWindowSurface::new(event_loop, &preferences.window, resolution)?;
        log::info!("OpenGL device: {}", surface.gl.device_name());
        let mut ui = UserInterface::default();
        ui.is_outliner_visible = preferences.window.shows_outliner;
        if !preferences.window.layout.contains("DockSpace") {
            ui.execute_command(UiCommand::ResetLayout);
        }
        let mut viewer = Self {
            is_closing: false,
            imgui: ImguiBackend::new(&surface, &preferences.window, task_pool.clone())?,
            wipe_renderer: WipeRenderer::new(&surface.gl, waker.clone()),
            viewport_renderer: ViewportRenderer::new(&surface.gl, waker)?,
            editor,
            preferences,
            ui,
            surface,
            captures: CaptureController::new(task_pool.clone()),
            task_pool,
            requests: Vec::new(),
            file_dialog: None,
            dropped_paths: Vec::new(),
            modifiers: ModifiersState::empty(),
            resolution,
            title: String::new(),
            last_tick_at: None,
            idle_deadline: None,
            is_awaiting_paint: false,
        };
        viewer.viewport_renderer.status.thumbnails = ThumbnailCache::new(&viewer.surface.gl);
        // Paint the UI before the first viewport frame, which has to compile shaders.
        viewer.process_requests();
        viewer.imgui.refresh_fonts(&viewer.surface.window)?;
        viewer.request_paint();
        Ok(viewer)
    }

    pub fn handle_event(&mut self, mut event: WindowEvent) -> Result<()> {
        trackpad::process_trackpad_event(&mut event, self.ui.trackpad_mut());
        let mut command = None;
        match &event {
            WindowEvent::RedrawRequested => return self.paint_frame(),
            WindowEvent::CloseRequested => self.is_closing = true,
            WindowEvent::Resized(_) => self.surface.resize_to_window(),
            WindowEvent::DroppedFile(path) => self.dropped_paths.push(path.clone()),
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => command = self.find_key_command(event),
            // Synthetic presses are keys that were already down when the window gained focus.
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() => return Ok(()),
            _ => {}
        }
        // Each press is fully processed before the next, regardless of the frame rate.
        let is_press = matches!(event, WindowEvent::KeyboardInput { .. } | WindowEvent::MouseInput { .. });
        if is_press {
            self.run_layout_pass();
        }
        self.imgui.handle_event(&self.surface.window, event);
        self.viewport_renderer.defer_accumulation();
        self.wipe_renderer.defer_accumulation();
        self.requests.extend(command.map(UiRequest::RunCommand));
        if is_press {
            self.process_requests();
        }
        self.idle_deadline = Some(Instant::now() + IDLE_DELAY);
        Ok(())
    }

    fn find_key_command(&self, key: &KeyEvent) -> Option<Command> {
        let shortcut = shortcut::format_shortcut(&key.logical_key, key.physical_key, self.modifiers)
            .filter(|_| key.state.is_pressed())?;
        self.ui
            .find_shortcut_command(&shortcut, self.editor.document.settings().keys.preset)
            .filter(|&command| !key.repeat || keymap::is_repeatable(command))
    }

    /// Runs one iteration of the main loop. Returns when the next is due if no event arrives first.
    pub fn run_iteration(&mut self) -> Result<Option<Instant>> {
        // A minimized or occluded window may get no redraw event for a long time, and needs no new frames until it
        // does.
        if self.surface.size().min_element() == 0 {
            self.step_captures();
            return Ok(self.captures.queue.needs_renderer().then(Instant::now));
        }
        if self.is_awaiting_paint {
            return Ok(None);
        }
        self.process_requests();
        self.poll_file_inputs();
        self.editor.poll_tasks();
        let has_new_image = self.render_viewport()?
            | self
                .viewport_renderer
                .update_selection_outline(self.editor.selection.get_outline_instance(&self.editor.document));
        self.step_captures();
        self.run_layout_pass();
        let has_new_glyphs = self.imgui.refresh_fonts(&self.surface.window)?;
        if self.run_layout_pass() || has_new_image || has_new_glyphs {
            self.request_paint();
        }
        self.update_title();
        if self.idle_deadline.take_if(|time| *time <= Instant::now()).is_some() {
            self.save_preferences();
            self.editor.update_recovery_file();
            self.editor.prefetch_next_file();
        }
        Ok(self.get_next_update_time())
    }

    fn get_next_update_time(&self) -> Option<Instant> {
        let now = Instant::now();
        let is_busy = self.is_closing
            || self.editor.viewport.is_animating()
            || !self.requests.is_empty()
            || self.captures.queue.needs_renderer();
        let progress_update_at = self.editor.loads.current_load().map(|_| now + PROGRESS_INTERVAL);
        [
            is_busy.then_some(now),
            progress_update_at,
            self.viewport_renderer.get_next_step_time(),
            self.wipe_renderer.get_next_step_time(),
            self.ui.get_next_redraw_time(),
            self.idle_deadline,
        ]
        .into_iter()
        .flatten()
        .min()
    }

    /// Returns whether there is a new image to present.
    fn render_viewport(&mut self) -> Result<bool> {
        let now = Instant::now();
        self.editor.viewport.advance_time(
            &mut self.editor.document,
            self.last_tick_at.map_or(0.0, |last_tick_at| (now - last_tick_at).as_secs_f32()),
        );
        self.last_tick_at = self.editor.viewport.is_animating().then_some(now);
        let snapshot = create_render_snapshot(&self.editor, self.ui.viewport_size())
            .filter(|_| !self.captures.queue.needs_renderer());
        snapshot.map_or(Ok(false), |snapshot| self.wipe_renderer.step_render(&mut self.viewport_renderer, snapshot))
    }

    fn step_captures(&mut self) {
        let notification =
            self.captures.step_captures(&self.editor, &mut self.viewport_renderer, self.ui.viewport_size());
        self.editor.notifications.extend(notification);
        self.viewport_renderer.status.capture_progress = self.captures.queue.get_progress();
    }

    /// Handles queued input and UI requests, then runs enough layout passes for any new popup.
    fn process_requests(&mut self) {
        self.run_layout_pass();
        for request in std::mem::take(&mut self.requests) {
            self.handle_request(request);
        }
        for _ in 0..POPUP_LAYOUT_PASS_COUNT {
            self.run_layout_pass();
        }
    }

    /// Returns whether the UI now differs from the presented frame.
    fn run_layout_pass(&mut self) -> bool {
        self.imgui.run_layout_pass(&self.surface.window, |ui| {
            self.ui.show_panels(ui, &mut self.editor, &self.viewport_renderer.status, &mut self.requests)
        })
    }

    fn request_paint(&mut self) {
        self.is_awaiting_paint = true;
        self.surface.window.request_redraw();
    }

    fn paint_frame(&mut self) -> Result<()> {
        self.is_awaiting_paint = false;
        self.imgui.paint_frame(&self.surface, |ui| {
            self.ui.show_panels(ui, &mut self.editor, &self.viewport_renderer.status, &mut self.requests)
        })
    }

    fn update_title(&mut self) {
        let title =
            self.editor.save_state.format_title(&self.editor.document).map_or("micro3d".to_owned(), |title| {
                format!("{} - micro3d", text_sanitization::sanitize_line(&title))
            });
        if title != self.title {
            self.surface.window.set_title(&title);
            self.title = title;
            self.idle_deadline = Some(Instant::now() + IDLE_DELAY);
        }
    }

    fn handle_request(&mut self, request: UiRequest) {
        match request {
            UiRequest::RunCommand(command) => self.dispatch_command(command),
            UiRequest::ChooseFile(purpose) => self.open_file_dialog(purpose),
            UiRequest::UseFiles(purpose, paths) => self.handle_selected_files(purpose, paths),
        }
    }

    /// Handles dropped files and the result of the open file dialog.
    fn poll_file_inputs(&mut self) {
        let mut dropped_paths = std::mem::take(&mut self.dropped_paths);
        self.ui.take_dropped_images(&mut dropped_paths);
        self.handle_selected_files(FilePurpose::Open, dropped_paths);
        if let Some(result) = self.file_dialog.as_ref().and_then(|(_, dialog)| dialog.poll_result())
            && let Some((purpose, _)) = self.file_dialog.take()
        {
            match result {
                Ok(paths) => self.handle_selected_files(purpose, paths),
                Err(error) => {
                    log::warn!("{error:#}");
                    self.ui.open_path_dialog(purpose);
                    self.process_requests();
                }
            }
        }
    }

    /// Ignores a disabled command.
    #[deny(clippy::wildcard_enum_match_arm)]
    fn dispatch_command(&mut self, command: Command) {
        match command {
            Command::Ui(command) => self.ui.execute_command(command),
            Command::App(command) => {
                if get_app_command_state(command, &self.editor.document).is_enabled {
                    self.execute_command(command);
                }
            }
            Command::Editor(command) => {
                if editor::get_command_state(&self.editor, command).is_enabled {
                    self.ui.reveal_tool_controls(command);
                    editor::execute_command(&mut self.editor, command);
                }
            }
            Command::Cancel => self.cancel_operation(),
        }
    }

    /// Cancels the first that is active of: a popup, a capture, the loads, a measurement, the selection and gizmo.
    fn cancel_operation(&mut self) {
        let Editor { loads, measurement, selection, .. } = &mut self.editor;
        let is_handled = self.ui.close_popups()
            || self.captures.queue.cancel_current()
            || loads.cancel_all()
            || measurement.cancel_step();
        if !is_handled {
            selection.clear_selection();
            selection.gizmo = None;
        }
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn execute_command(&mut self, command: AppCommand) {
        let active_object = self.editor.document.active_object();
        match command {
            AppCommand::LoadModel => self.open_file_dialog(FilePurpose::Open),
            AppCommand::AddModel => self.open_file_dialog(FilePurpose::Add),
            AppCommand::OpenEnvironment => self.open_file_dialog(FilePurpose::Environment),
            AppCommand::OpenShaders => self.open_file_dialog(FilePurpose::Shaders),
            AppCommand::OpenMatcap => self.open_file_dialog(FilePurpose::Matcap),
            AppCommand::LocateTextures => {
                if let Some(id) = active_object.map(|object| object.id) {
                    self.open_file_dialog(FilePurpose::TextureDirectory(id));
                }
            }
            AppCommand::SaveScene => {
                if !self.editor.save_scene_in_place() {
                    self.open_file_dialog(FilePurpose::SaveScene);
                }
            }
            AppCommand::SaveSceneAs => self.open_file_dialog(FilePurpose::SaveScene),
            AppCommand::ExportModel => self.open_file_dialog(FilePurpose::Export),
            AppCommand::ExportLineDrawing => self.open_file_dialog(FilePurpose::LineDrawing),
            AppCommand::SaveScreenshot => {
                // While a screenshot is rendering, the command saves that one immediately.
                if !self.captures.queue.skip_accumulation() {
                    let path =
                        generate_screenshot_path(active_object.and_then(|object| object.model().path.as_deref()));
                    self.captures.queue.request_screenshot(ScreenshotDestination::UniqueFile(path));
                }
            }
            AppCommand::CopyImage => self.captures.queue.request_screenshot(ScreenshotDestination::Clipboard),
            AppCommand::CopyCommandLine => self.captures.copy_command_line(&self.editor, self.ui.viewport_size()),
            AppCommand::Quit => self.is_closing = true,
        }
    }

    fn open_file_dialog(&mut self, purpose: FilePurpose) {
        if self.file_dialog.is_none() {
            let model_path = self.editor.document.active_object().and_then(|object| object.model().path.as_ref());
            let reference_path =
                model_path.or(self.editor.recent_files.paths().first().filter(|_| !purpose.is_capture()));
            let scene_path = self.editor.save_state.scene_path().filter(|_| matches!(purpose, FilePurpose::SaveScene));
            let dialog = file_dialog::open_file_dialog(
                &self.surface.window,
                &purpose,
                scene_path.or(reference_path.map(PathBuf::as_path)),
                &self.task_pool,
            );
            self.file_dialog = Some((purpose, dialog));
        }
    }

    fn handle_selected_files(&mut self, purpose: FilePurpose, paths: Vec<PathBuf>) {
        let Some(first_path) = paths.first().cloned() else { return };
        match purpose {
            FilePurpose::Open => self.editor.open_paths(paths, Default::default()),
            FilePurpose::Add => self.editor.add_models(paths),
            FilePurpose::SaveScene => self.editor.save_scene(&first_path),
            FilePurpose::Export
                if is_textured_export(&first_path)
                    && !self.editor.permissions.collect_external_images(&self.editor.document).is_empty() =>
            {
                self.ui.open_export_dialog(first_path);
                self.process_requests();
            }
            FilePurpose::Export => self.editor.export_model(first_path, ExternalImagePolicy::Omit),
            FilePurpose::Environment => self.editor.environment.open_file(&first_path),
            FilePurpose::Shaders => self.editor.open_shaders(&first_path),
            FilePurpose::Matcap => self.editor.open_matcap(&first_path),
            FilePurpose::TextureDirectory(object) => self.editor.locate_textures(object, &first_path),
            FilePurpose::MissingModel(object) => self.editor.relocate_model(object, first_path),
            FilePurpose::Texture(target) => self.editor.assign_texture(target, first_path),
            FilePurpose::Movie(_) | FilePurpose::Screenshot | FilePurpose::LineDrawing
                if let Err(error) = self.editor.document.collect_protected_paths().ensure_writable(&first_path) =>
            {
                self.editor.notifications.push(Notification::from_error(&error));
            }
            FilePurpose::Movie(_) => self.captures.queue.request_movie(first_path),
            FilePurpose::Screenshot | FilePurpose::LineDrawing => {
                match ScreenshotDestination::from_path(first_path, matches!(purpose, FilePurpose::LineDrawing)) {
                    Ok(destination) => self.captures.queue.request_screenshot(destination),
                    Err(error) => self.editor.notifications.push(Notification::from_error(&error)),
                }
            }
        }
    }

    fn save_preferences(&mut self) {
        let window = &self.surface.window;
        let (layout, layout_scale) = self.imgui.save_layout();
        let mut state = WindowState {
            layout,
            layout_scale,
            shows_outliner: self.ui.is_outliner_visible,
            recent_files: self.editor.recent_files.clone(),
            ..self.preferences.window.clone()
        };
        if self.resolution != Some(self.surface.size()) && self.surface.size().min_element() > 0 {
            state.is_maximized = window.is_maximized();
            if !state.is_maximized {
                state.size = Some(window.inner_size().to_logical::<u32>(window.scale_factor()).into());
            }
        }
        let changes = self.editor.preference_tracker.take_changes(self.editor.document.settings());
        let notifications = &mut self.editor.notifications;
        let results = [
            self.preferences.save_setting_changes(&changes, notifications),
            self.preferences.save_window_state(state, notifications),
        ];
        notifications.extend(results.into_iter().filter_map(Result::err).map(|error| Notification::from_error(&error)));
    }

    /// Saves preferences and unsaved edits, and waits for pending screenshots and exports.
    pub fn shut_down(mut self) {
        self.editor.update_recovery_file();
        self.save_preferences();
        self.captures.queue.cancel_movies();
        if self.captures.queue.skip_accumulation() {
            log::warn!("The window is closing, so the screenshot is saved with the samples accumulated so far");
        }
        while self.captures.queue.get_progress().is_some() || self.editor.exports.get_current_export_name().is_some() {
            self.editor.poll_tasks();
            self.step_captures();
            if !self.captures.queue.needs_renderer() {
                std::thread::sleep(PROGRESS_INTERVAL);
            }
        }
        self.editor
            .notifications
            .iter()
            .for_each(|notification| log::log!(notification.level, "{}", notification.text));
    }
}
