//! Confirmation before a scene's shader runs or an external image is exported, and the list of external images.

use std::{collections::BTreeSet, path::Path};

use imgui::Ui;
use log::Level;
use lucide_icons::Icon;

use super::{
    banners::BannerStack,
    paint::{Rect, show_paragraph},
    theme::{self, px},
    widgets::{self, ButtonStyle},
};
use crate::{
    editor::{Editor, ExternalImagePolicy, ObjectId, get_display_name},
    geometry::model_analysis::format_count,
    util::file_system::resolve_path,
};

const DIALOG_WIDTH: f32 = 520.0;
const MAX_VISIBLE_ROWS: usize = 8;

#[derive(Default)]
pub struct ConsentBanners {
    /// The last object in the scene when the external image banner was dismissed.
    dismissed_for: Option<ObjectId>,
}

impl ConsentBanners {
    pub fn show_banners(&mut self, banners: &mut BannerStack, editor: &mut Editor) {
        show_shader_banner(banners, editor);
        let (ui, images) = (banners.ui, editor.permissions.collect_external_images(&editor.document));
        let last_object = editor.document.objects().last().map(|object| object.id);
        if images.is_empty() || self.dismissed_for == last_object {
            return;
        }
        let names = Vec::from_iter(images.iter().take(MAX_VISIBLE_ROWS).map(|path| get_display_name(path))).join(", ");
        let text = format!("{} from other directories: {names}", format_count(images.len() as u64, "image"));
        banners.add_banner("external images", theme::get_level_icon(Level::Info), &text, px(28.0), |area| {
            if widgets::show_icon_button(
                ui,
                area,
                ButtonStyle::Flat,
                Icon::X,
                "Dismiss. The Object page lists these images",
            ) {
                self.dismissed_for = last_object;
            }
        });
    }
}

fn show_shader_banner(banners: &mut BannerStack, editor: &mut Editor) {
    let Some(directory) = editor.permissions.find_blocked_shaders(editor.document.settings()) else { return };
    let tooltip = format!(
        "A shader is a program, and can hang or crash the window. Run it only if you trust its author.\n{}",
        directory.display()
    );
    let text =
        format!("Run this scene's custom shader ({})?", get_display_name(&editor.document.settings().shading.shader));
    let (ui, label) = (banners.ui, "Trust and Run");
    banners.add_banner(
        "untrusted shader",
        theme::get_level_icon(Level::Warn),
        &text,
        widgets::measure_button_width(ui, None, label),
        |area| {
            if widgets::show_button(ui, area, ButtonStyle::Primary, None, label) {
                editor.trust_shaders();
            }
            widgets::show_tooltip(ui, &tooltip);
        },
    );
}

/// Lists canonical paths, so that a symlink cannot disguise a file.
pub fn show_image_list(ui: &Ui, images: &BTreeSet<&Path>, width: f32) {
    let (paths, row_height) = (Vec::from_iter(images), px(22.0));
    let _spacing = ui.push_style_var(imgui::StyleVar::ItemSpacing([0.0; 2]));
    ui.child_window("external images").size([width, row_height * paths.len().min(MAX_VISIBLE_ROWS) as f32]).build(
        || {
            widgets::show_visible_rows(ui, paths.len(), row_height, |index| {
                let (row, path) = (Rect::from_cursor_row(ui, row_height), resolve_path(paths[index]));
                let (mut remaining, name) = (row, get_display_name(&path));
                let name_width = (super::paint::measure_text_width(ui, &name) + px(36.0)).min(remaining.size().x * 0.6);
                remaining.cut_left(name_width).draw_icon_label(
                    ui,
                    (Icon::Image, theme::TEXT_DISABLED),
                    theme::TEXT,
                    &name,
                );
                remaining.draw_text(ui, theme::TEXT_MUTED, &path.parent().unwrap_or(&path).to_string_lossy());
                row.advance_cursor(ui);
                widgets::show_tooltip(ui, &path.to_string_lossy());
            });
        },
    );
}

/// Returns whether the user has answered.
pub fn show_export_dialog(ui: &Ui, editor: &mut Editor, path: &Path) -> bool {
    let get_row = |height| Rect::new(ui.cursor_screen_pos(), [px(DIALOG_WIDTH), height]);
    let (title, images) = (get_row(px(22.0)), editor.permissions.collect_external_images(&editor.document));
    title.draw_heading(ui, &format!("Embed {} from other directories?", format_count(images.len() as u64, "image")));
    title.advance_cursor(ui);
    let text = format!(
        "The model or scene references files outside its directories. Anyone who receives {} could read them.",
        get_display_name(path)
    );
    show_paragraph(ui, theme::TEXT_MUTED, &text);
    ui.spacing();
    show_image_list(ui, &images, px(DIALOG_WIDTH));
    ui.dummy([0.0, px(12.0)]);
    let mut buttons = get_row(px(28.0));
    let mut is_answered = false;
    for (label, style, choice) in [
        ("Omit", ButtonStyle::Primary, Some(ExternalImagePolicy::Omit)),
        ("Embed", ButtonStyle::Normal, Some(ExternalImagePolicy::Embed)),
        ("Cancel", ButtonStyle::Normal, None),
    ] {
        if widgets::show_button(ui, buttons.cut_right(px(96.0)), style, None, label) {
            choice.inspect(|&choice| editor.export_model(path.to_owned(), choice));
            is_answered = true;
        }
        buttons.cut_right(px(8.0));
    }
    is_answered
}
