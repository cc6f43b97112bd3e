//! The menu bar.

use imgui::{StyleColor, StyleVar, Ui};
use lucide_icons::Icon;

use super::{
    FilePurpose, UiContext, UiRequest,
    paint::{Rect, measure_text_width},
    recovery_banners,
    theme::{self, get_corner_radius, px, px2},
    widgets::{self, ButtonStyle, ListItem},
};
use crate::{
    editor::{AppCommand, AssetEntry, Command, EditorCommand, MenuCategory, UiCommand, get_display_name},
    geometry::procedural_meshes::{PROCEDURAL_MESHES, ProceduralMesh},
};

pub fn show_menu_bar(ui: &Ui, context: &mut UiContext) {
    let padding = ui.push_style_var(StyleVar::FramePadding(px2(8.0, 12.0)));
    let bar = ui.begin_main_menu_bar();
    drop(padding);
    let Some(_bar) = bar else { return };
    let mut area = Rect::new(ui.window_pos(), ui.window_size()).shrink_by(px2(12.0, 7.0));
    let logo = Rect::new(area.min, [area.size().y; 2]).shrink_by(px2(1.0, 1.0));
    logo.draw_filled(ui, theme::ACCENT, px(7.0));
    logo.draw_icon(ui, theme::WHITE, Icon::Box);

    ui.set_cursor_screen_pos([logo.max.x + px(10.0), ui.cursor_screen_pos()[1]]);
    for menu in MenuCategory::ALL {
        let _spacing = ui.push_style_var(StyleVar::ItemSpacing(px2(10.0, 10.0)));
        let _padding = ui.push_style_var(StyleVar::WindowPadding(px2(6.0, 6.0)));
        // Dear ImGui's built-in highlight has square corners.
        let highlights = [StyleColor::Header, StyleColor::HeaderHovered, StyleColor::HeaderActive];
        let _colors = highlights.map(|highlight| ui.push_style_color(highlight, theme::TRANSPARENT));
        let title = Rect::new(
            [ui.cursor_screen_pos()[0] - px(3.0), area.min.y],
            [measure_text_width(ui, menu.label()) + px(16.0), area.size().y],
        );
        let is_open = ui.begin_menu(menu.label()).map(|_menu| show_menu_items(ui, context, menu)).is_some();
        if is_open || title.is_hovered(ui) {
            title.draw_filled(ui, theme::with_alpha(theme::WHITE, 0.1), get_corner_radius());
        }
    }
    area.min.x = ui.cursor_screen_pos()[0];

    let command = Command::App(AppCommand::LoadModel);
    let (icon, label) = (Some(command.icon()), command.label().trim_end_matches('…'));
    if widgets::show_button(
        ui,
        area.cut_right(widgets::measure_button_width(ui, icon, label)),
        ButtonStyle::Primary,
        icon,
        label,
    ) {
        context.request_command(command);
    }
    area.cut_right(px(8.0));
    if area.size().x > px(210.0) {
        show_search_button(ui, context, area.cut_right(px(200.0)));
    }
}

fn show_search_button(ui: &Ui, context: &mut UiContext, rect: Rect) {
    if rect.add_button(ui, "search") {
        context.request_command(UiCommand::OpenPalette);
    }
    rect.draw_filled(
        ui,
        if ui.is_item_hovered() { theme::FIELD } else { theme::POPUP_BACKGROUND },
        get_corner_radius(),
    );
    let mut content = rect.shrink_by(px2(3.0, 0.0));
    widgets::draw_key_cap(ui, &mut content, context.find_shortcut(UiCommand::OpenPalette));
    content.shrink_by(px2(5.0, 0.0)).draw_icon_label(
        ui,
        (UiCommand::OpenPalette.icon(), theme::TEXT_DISABLED),
        theme::TEXT_DISABLED,
        "Search",
    );
}

fn show_menu_items(ui: &Ui, context: &mut UiContext, menu: MenuCategory) {
    let width = px(310.0);
    widgets::draw_popup_shadow(ui);
    let _spacing = ui.push_style_var(StyleVar::ItemSpacing([0.0; 2]));
    let mut item_index = 0;
    for (index, group) in menu.iter_command_groups().enumerate() {
        if index > 0 {
            widgets::show_separator(ui, width);
        }
        for &command in group {
            item_index += 1;
            let item = ListItem {
                icon: Some(command.icon()),
                label: command.label(),
                detail: context.find_shortcut(command),
                is_selected: context.is_command_checked(command),
                is_disabled: !context.is_command_enabled(command),
            };
            if item.show_item(ui, item_index, width) {
                context.request_command(command);
            }
        }
        if group.contains(&AppCommand::LoadModel.into()) {
            show_recent_files(ui, context, width);
        }
        if group.contains(&EditorCommand::DiscardEdits.into()) {
            recovery_banners::show_recovery_items(ui, context, width);
        }
    }
    if menu == MenuCategory::Add {
        show_primitive_items(ui, context, width);
    } else if menu == MenuCategory::Assets {
        show_asset_items(ui, context, width);
    }
}

fn show_primitive_items(ui: &Ui, context: &mut UiContext, width: f32) {
    for (index, kind) in PROCEDURAL_MESHES.iter().enumerate() {
        if (ListItem { icon: Some(kind.icon), label: kind.label, ..ListItem::default() }).show_item(ui, index, width) {
            context.editor.add_models(vec![ProceduralMesh::with_defaults(kind).to_path()]);
        }
    }
}

fn show_asset_items(ui: &Ui, context: &mut UiContext, width: f32) {
    let assets = AssetEntry::list_all();
    for (index, asset) in assets.iter().enumerate() {
        if index > 0 && assets[index - 1].category != asset.category {
            widgets::show_separator(ui, width);
        }
        let item =
            ListItem { icon: Some(asset.icon), label: &asset.name, detail: asset.category, ..ListItem::default() };
        if item.show_item(ui, index, width) {
            context.requests.push(UiRequest::UseFiles(FilePurpose::Open, vec![asset.path.clone()]));
        }
    }
    if assets.is_empty() {
        ListItem { label: "No assets found", is_disabled: true, ..ListItem::default() }.show_item(ui, 0, width);
    }
}

/// Lists as many files as fit with the rest of the File menu. The command palette lists all of them.
fn show_recent_files(ui: &Ui, context: &mut UiContext, width: f32) {
    const MIN_RECENT_FILE_COUNT: usize = 2;
    let _id = ui.push_id("recent");
    // The menu bar, the status bar and the separators take about five rows.
    let (row_count, reserved_row_count) = (
        (ui.io().display_size[1] / ListItem::get_height()) as usize,
        MenuCategory::File.iter_command_groups().flatten().count() + 5,
    );
    let visible_paths = context
        .editor
        .recent_files
        .paths()
        .iter()
        .take(row_count.saturating_sub(reserved_row_count).max(MIN_RECENT_FILE_COUNT));
    for (index, path) in visible_paths.enumerate() {
        if index == 0 {
            widgets::show_separator(ui, width);
        }
        let (label, detail) = (&get_display_name(path), &path.parent().map(get_display_name).unwrap_or_default());
        if (ListItem { icon: Some(Icon::Clock), label, detail, ..ListItem::default() }).show_item(ui, index, width) {
            context.requests.push(UiRequest::UseFiles(FilePurpose::Open, vec![path.clone()]));
        }
        widgets::show_tooltip(ui, &path.to_string_lossy());
    }
}
