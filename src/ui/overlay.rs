//! The toolbars, banners and progress indicators over the viewport.

use imgui::Ui;
use lucide_icons::Icon;

use super::{
    UiContext,
    banners::BannerStack,
    consent::ConsentBanners,
    paint::Rect,
    recovery_banners::RecoveryBanners,
    theme::{self, px, px2},
    viewport::ViewportPanel,
    widgets::{self, ButtonStyle},
};
use crate::{
    capture::CaptureProgress,
    editor::{AppCommand, Command, Document, DocumentEdit, Editor, EditorCommand, ObjectId, UiCommand},
    geometry::model_analysis::format_count,
    settings::{SettingDescriptor, SettingValue, ViewChannel},
};

const VIEW_TOOLS: &[Command] = &[
    Command::Ui(UiCommand::ToggleOutliner),
    Command::Editor(EditorCommand::FrameAll),
    Command::Editor(EditorCommand::ToggleTurntable),
    Command::Editor(EditorCommand::ToggleGrid),
    Command::Editor(EditorCommand::ToggleOrthographic),
    Command::Editor(EditorCommand::MeasureDistance),
    Command::Editor(EditorCommand::ToggleSection),
    Command::Editor(EditorCommand::ToggleCpuRenderer),
    Command::App(AppCommand::SaveScreenshot),
];
/// Each is shown only while it is enabled.
const SELECTION_TOOLS: &[EditorCommand] = &[
    EditorCommand::ToggleMoveGizmo,
    EditorCommand::ToggleRotateGizmo,
    EditorCommand::ToggleScaleGizmo,
    EditorCommand::ToggleLightGizmo,
    EditorCommand::FrameSelected,
    EditorCommand::HideSelected,
    EditorCommand::IsolateSelected,
    EditorCommand::ShowAll,
];

#[derive(Default)]
pub struct ViewportOverlay {
    /// The objects whose missing-texture banner was dismissed.
    dismissed_objects: Vec<ObjectId>,
    recovery: RecoveryBanners,
    consent: ConsentBanners,
}

impl ViewportOverlay {
    pub fn show_overlay(&mut self, ui: &Ui, context: &mut UiContext, viewport: &ViewportPanel, mut area: Rect) {
        show_toolbar(ui, context, "tools", VIEW_TOOLS, area, 1.0);
        let Editor { document, selection, .. } = &*context.editor;
        if selection.get_selection(document).is_some()
            || selection.gizmo.is_some()
            || context.is_command_enabled(EditorCommand::ShowAll)
        {
            let enabled_commands: Vec<_> = SELECTION_TOOLS
                .iter()
                .map(|&command| command.into())
                .filter(|&command| context.is_command_enabled(command))
                .collect();
            show_toolbar(ui, context, "selection tools", &enabled_commands, area, 0.0);
        }
        super::pass_times::show_pass_times(ui, &context.viewport.pass_times, area);
        let mut banners = BannerStack { ui, area: area.shrink_by(px2(48.0, 0.0)) };
        self.consent.show_banners(&mut banners, context.editor);
        self.recovery.show_banners(&mut banners, context);
        self.show_missing_textures_banner(&mut banners, context);
        show_progress_banners(&mut banners, context);
        if let Some(hint) = super::measure_tool::format_measurement_hint(context.editor) {
            banners.add_banner("measuring", (Icon::Ruler, theme::WARNING), &hint, 0.0, |_| {});
        } else {
            show_channel_banner(&mut banners, &mut context.editor.document);
        }
        if viewport.camera_controller.is_mouse_look_active {
            let hint = format!(
                "W A S D to fly, Q E for down and up. Scroll to set the speed: {:.2}",
                viewport.camera_controller.flight_speed
            );
            banners.add_banner("flight", (Icon::Plane, theme::TEXT_MUTED), &hint, 0.0, |_| {});
        }
        if let Some(error_message) = &context.viewport.error_message {
            area = area.align_size([area.size().x.min(px(440.0)), px(96.0)], [0.5; 2]);
            widgets::show_card(ui, "failure", area, || {
                let content = area.shrink_by(px2(14.0, 12.0));
                let title = Rect::new(content.min, [content.size().x, px(18.0)]);
                title.draw_icon_label(
                    ui,
                    theme::get_level_icon(log::Level::Error),
                    theme::TEXT,
                    "Cannot render the scene",
                );
                title.advance_cursor(ui);
                ui.indent_by(px(38.0));
                super::paint::show_paragraph(ui, theme::TEXT_MUTED, error_message);
            });
        } else if context.editor.document.objects().is_empty() && context.editor.loads.is_empty() {
            show_empty_state(ui, context, area);
        }
    }

    fn show_missing_textures_banner(&mut self, banners: &mut BannerStack, context: &mut UiContext) {
        let Some(object) = context
            .editor
            .document
            .find_object_missing_textures()
            .filter(|object| !self.dismissed_objects.contains(&object.id))
        else {
            return;
        };
        let (ui, id, missing) = (banners.ui, object.id, &object.model().missing_textures);
        let text = format!(
            "{} not found: {}",
            format_count(missing.len() as u64, "texture"),
            missing[..missing.len().min(8)].join(", ")
        );
        let (icon, label) = (Some(AppCommand::LocateTextures.icon()), "Find Textures");
        let width = widgets::measure_button_width(ui, icon, label);
        banners.add_banner("missing", theme::get_level_icon(log::Level::Warn), &text, width + px(32.0), |mut area| {
            if widgets::show_icon_button(ui, area.cut_right(px(28.0)), ButtonStyle::Flat, Icon::X, "Dismiss") {
                self.dismissed_objects.push(id);
            }
            if widgets::show_button(ui, area.cut_left(width), ButtonStyle::Primary, icon, label) {
                context.editor.document.set_active_object(id);
                context.request_command(AppCommand::LocateTextures);
            }
        });
    }
}

/// Shows the active debug channel, with a channel selector and a button that returns to the shaded view.
fn show_channel_banner(banners: &mut BannerStack, document: &mut Document) {
    let (ui, current_channel, channels) = (banners.ui, document.settings().view.channel, ViewChannel::ALL);
    if current_channel == ViewChannel::Shaded {
        return;
    }
    banners.add_banner("channel", (Icon::Layers, theme::ACCENT_TEXT), "Channel", px(232.0), |mut area| {
        let is_dismissed =
            widgets::show_icon_button(ui, area.cut_right(px(28.0)), ButtonStyle::Flat, Icon::X, "Back to shaded");
        let (dropdown_rect, current) =
            (area.cut_left(px(200.0)), (current_channel.label(), Some(current_channel as usize)));
        let picked_index = widgets::show_dropdown(ui, dropdown_rect, current, channels.len(), |index| {
            channels[index].label().to_owned()
        });
        if let Some(new_channel) =
            picked_index.map(|index| channels[index]).or(is_dismissed.then_some(ViewChannel::Shaded))
            && let Ok(descriptor) = SettingDescriptor::find_by_key("view.channel")
        {
            document.apply_edit(DocumentEdit::Setting(descriptor, SettingValue::Choice(new_channel.key())));
        }
    });
}

fn show_progress_banners(banners: &mut BannerStack, context: &mut UiContext) {
    let cancel = (Command::Cancel, "Cancel", context.find_shortcut(Command::Cancel));
    let loading = context.editor.loads.current_load().and_then(|load| {
        banners.add_progress_banner(
            Icon::FolderOpen,
            &format!("Loading {}", load.name),
            load.progress().get_progress().1,
            &[cancel],
        )
    });
    let save_now = format!("Save Now ({})", context.find_shortcut(AppCommand::SaveScreenshot));
    let capturing = context.viewport.capture_progress.and_then(|stage| match stage {
        CaptureProgress::Rendering(progress) => banners.add_progress_banner(
            Icon::Camera,
            "Rendering",
            progress,
            &[(AppCommand::SaveScreenshot.into(), &save_now, ""), cancel],
        ),
        CaptureProgress::Recording(stage, progress) => {
            banners.add_progress_banner(UiCommand::RenderAnimation.icon(), stage, progress, &[cancel])
        }
        CaptureProgress::Writing => banners.add_progress_banner(Icon::Camera, "Saving", 1.0, &[]),
    });
    if let Some(command) = loading.or(capturing) {
        context.request_command(command);
    }
}

/// `pivot_x` is 0 for the left edge of `area` and 1 for the right. Commands that do not fit its height are omitted.
fn show_toolbar(ui: &Ui, context: &mut UiContext, id: &str, commands: &[Command], area: Rect, pivot_x: f32) {
    let (button_size, margin) = (px(30.0), px(4.0));
    let commands = &commands[..commands.len().min(((area.size().y - margin) / (button_size + margin)) as usize)];
    let rect = area.align_size(
        [button_size + 2.0 * margin, commands.len() as f32 * (button_size + margin) + margin],
        [pivot_x, 0.0],
    );
    if commands.is_empty() {
        return;
    }
    widgets::show_card(ui, id, rect, || {
        for (index, &command) in commands.iter().enumerate() {
            let corner = [rect.min.x + margin, rect.min.y + margin + index as f32 * (button_size + margin)];
            context.show_command_button(ui, Rect::new(corner, [button_size; 2]), command);
        }
    });
}

fn show_empty_state(ui: &Ui, context: &mut UiContext, area: Rect) {
    let rect = area.align_size(px2(300.0, 104.0), [0.5; 2]);
    widgets::show_card(ui, "empty state", rect, || {
        let content = rect.shrink_by(px2(16.0, 18.0));
        let text_rect = content.align_size([content.size().x, px(20.0)], [0.5, 0.0]);
        text_rect.draw_aligned_text(ui, theme::TEXT_MUTED, "Drop a model or an HDRI here", 0.5);
        let command = Command::App(AppCommand::LoadModel);
        let (icon, label) = (Some(command.icon()), command.label());
        let button = content.align_size([widgets::measure_button_width(ui, icon, label), px(30.0)], [0.5, 1.0]);
        if widgets::show_button(ui, button, ButtonStyle::Primary, icon, label) {
            context.request_command(command);
        }
    });
}
