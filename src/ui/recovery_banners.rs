//! Banners and menu items for recovered edits and unreadable models.

use std::time::SystemTime;

use imgui::Ui;
use lucide_icons::Icon;

use super::{
    FilePurpose, UiContext, UiRequest,
    banners::BannerStack,
    theme::{self, px},
    widgets::{self, ButtonStyle, ListItem},
};
use crate::{
    editor::{AppCommand, DocumentEdit, EditorCommand, RecoveryFile, get_display_name},
    import::SAMPLE_MODEL_PATH,
};

#[derive(Default)]
pub struct RecoveryBanners {
    /// The timestamps of the recovery files whose banners were dismissed.
    dismissed_times: Vec<SystemTime>,
}

impl RecoveryBanners {
    pub fn show_banners(&mut self, banners: &mut BannerStack, context: &mut UiContext) {
        let editor = &*context.editor;
        if let Some(time) = editor.save_state.recovered_edit_time().filter(|time| !self.dismissed_times.contains(time))
        {
            let text = format!("Recovered unsaved edits from {}", format_timestamp(time));
            match self.show_prompt(banners, time, &text, &["Save Scene", "Discard"]) {
                Some(0) => context.request_command(AppCommand::SaveScene),
                Some(_) => context.request_command(EditorCommand::DiscardEdits),
                None => {}
            }
        } else if let Some(recovery) = editor
            .save_state
            .find_startup_recovery_file(&editor.document)
            .filter(|recovery| !self.dismissed_times.contains(&recovery.modified_time))
        {
            let text = format!("{} was closed with unsaved edits", format_recovery_name(recovery));
            if self.show_prompt(banners, recovery.modified_time, &text, &["Reopen"]).is_some() {
                context.requests.push(UiRequest::UseFiles(FilePurpose::Open, recovery.source_paths.clone()));
            }
        }
        show_missing_model_banner(banners, context);
    }

    /// Returns the index of the clicked button.
    fn show_prompt(
        &mut self,
        banners: &mut BannerStack,
        time: SystemTime,
        text: &str,
        button_labels: &[&str],
    ) -> Option<usize> {
        let (ui, mut clicked_index) = (banners.ui, None);
        let measure_width = |label| widgets::measure_button_width(ui, None, label);
        let controls_width = button_labels.iter().map(|label| measure_width(label) + px(6.0)).sum::<f32>() + px(28.0);
        banners.add_banner("unsaved", (Icon::History, theme::ACCENT_TEXT), text, controls_width, |mut area| {
            if widgets::show_icon_button(ui, area.cut_right(px(28.0)), ButtonStyle::Flat, Icon::X, "Dismiss") {
                self.dismissed_times.push(time);
            }
            for (index, label) in button_labels.iter().enumerate() {
                let style = if index == 0 { ButtonStyle::Primary } else { ButtonStyle::Normal };
                clicked_index =
                    clicked_index.or(widgets::show_button(ui, area.cut_left(measure_width(label)), style, None, label)
                        .then_some(index));
                area.cut_left(px(6.0));
            }
        });
        clicked_index
    }
}

fn show_missing_model_banner(banners: &mut BannerStack, context: &mut UiContext) {
    let Some(object) = context.editor.document.objects().iter().find(|object| object.model().load_error.is_some())
    else {
        return;
    };
    let (ui, id, model) = (banners.ui, object.id, object.model());
    let (text, error_message) = (format!("Cannot read {}", model.name), model.load_error.clone().unwrap_or_default());
    let [locate_width, remove_width] =
        ["Locate…", "Remove"].map(|label| widgets::measure_button_width(ui, None, label));
    banners.add_banner(
        "missing model",
        theme::get_level_icon(log::Level::Warn),
        &text,
        locate_width + remove_width + px(6.0),
        |mut area| {
            if widgets::show_button(ui, area.cut_left(locate_width), ButtonStyle::Primary, None, "Locate…") {
                context.requests.push(UiRequest::ChooseFile(FilePurpose::MissingModel(id)));
            }
            widgets::show_tooltip(ui, &error_message);
            if widgets::show_button(ui, area.cut_right(remove_width), ButtonStyle::Normal, None, "Remove") {
                context.editor.document.apply_edit(DocumentEdit::RemoveObject(id));
            }
            widgets::show_tooltip(ui, "The scene keeps this object's transform and edits until it is removed");
        },
    );
}

/// Lists the recovery files in the Edit menu.
pub fn show_recovery_items(ui: &Ui, context: &mut UiContext, width: f32) {
    let _id = ui.push_id("unsaved");
    for (index, recovery) in context.editor.save_state.iter_other_recovery_files().enumerate() {
        if index == 0 {
            widgets::show_separator(ui, width);
        }
        let (label, detail) = (&(format_recovery_name(recovery) + "*"), &format_timestamp(recovery.modified_time));
        if (ListItem { icon: Some(Icon::History), label, detail, ..ListItem::default() }).show_item(ui, index, width) {
            context.requests.push(UiRequest::UseFiles(FilePurpose::Open, recovery.source_paths.clone()));
        }
        widgets::show_tooltip(ui, "Opens the file and recovers its unsaved edits");
    }
}

fn format_recovery_name(recovery: &RecoveryFile) -> String {
    match recovery.source_paths.as_slice() {
        [path] if path == SAMPLE_MODEL_PATH => "Sample".to_owned(),
        paths => Vec::from_iter(paths.iter().map(|path| get_display_name(path))).join(", "),
    }
}

fn format_timestamp(time: SystemTime) -> String {
    let local = jiff::ZonedDateTime::try_from(time);
    local.map(|time| time.strftime("%-d %b, %H:%M").to_string()).unwrap_or_default()
}
