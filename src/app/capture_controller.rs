//! Connects the capture queue to the editor, the viewport's renderer and the clipboard.

use anyhow::{Context, Result};
use glam::UVec2;

use super::{clipboard::Clipboard, render_command::prepare_render_command, viewport_renderer::ViewportRenderer};
use crate::{
    capture::{CaptureQueue, RenderSnapshot},
    editor::{Editor, Notification},
    util::task::{Task, TaskPool, TaskPriority},
};

pub struct CaptureController {
    pub queue: CaptureQueue,
    task_pool: TaskPool,
    copy_command_task: Option<Task<String>>,
    clipboard: Clipboard,
}

impl CaptureController {
    pub fn new(task_pool: TaskPool) -> Self {
        Self { queue: CaptureQueue::default(), task_pool, copy_command_task: None, clipboard: Clipboard::default() }
    }

    pub fn copy_command_line(&mut self, editor: &Editor, viewport_size: UVec2) {
        let (build_command, clipboard) = (prepare_render_command(editor, viewport_size), self.clipboard.clone());
        self.copy_command_task = Some(self.task_pool.spawn_task(TaskPriority::Normal, move |_| {
            let command = build_command().context("cannot build the command line")?;
            clipboard.copy_text(&command).map(|()| format!("Copied {command}"))
        }));
    }

    /// Starts the requested captures, and does a bounded amount of work. Returns a notification if one has ended.
    pub fn step_captures(
        &mut self,
        editor: &Editor,
        renderer: &mut ViewportRenderer,
        viewport_size: UVec2,
    ) -> Option<Notification> {
        self.queue.start_pending(
            || if editor.environment.is_baking() { None } else { create_render_snapshot(editor, viewport_size) },
            || editor.document.collect_instances_with_clips(),
            &self.task_pool,
        );
        let result = self.poll_copy_command().or_else(|| {
            let clipboard = self.clipboard.clone();
            self.queue.step_capture(
                &mut |tiled_render, snapshot| renderer.step_offscreen(tiled_render, snapshot),
                move |image| clipboard.copy_image(image),
                &self.task_pool,
            )
        })?;
        Some(result.map_or_else(|error| Notification::from_error(&error), Notification::info))
    }

    fn poll_copy_command(&mut self) -> Option<Result<String>> {
        self.copy_command_task.as_ref()?.poll_result().inspect(|_| self.copy_command_task = None)
    }
}

/// Returns `None` until the first environment is baked.
pub fn create_render_snapshot(editor: &Editor, size: UVec2) -> Option<RenderSnapshot> {
    Some(RenderSnapshot {
        environment: editor.environment.baked_environment()?.clone(),
        objects: editor.document.collect_instances(),
        lines: editor.queries.collect_overlay_lines(&editor.document),
        settings: editor.get_render_settings(),
        camera: editor.viewport.camera,
        size,
        transparent: false,
    })
}
