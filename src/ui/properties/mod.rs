//! The Properties panel: pages of collapsible sections.

mod collapsible;
pub(super) mod field;
mod inspect;
mod material;
mod molecule;
mod object;
mod section_plane;
mod settings;
mod texture_slot;

use imgui::{StyleVar, Ui};
use lucide_icons::Icon;

pub(super) use self::settings::show_setting;
use self::{collapsible::CollapsibleSections, material::MaterialPage, settings::RevealedSetting};
use super::{
    UiContext,
    paint::{Rect, measure_text_width, show_paragraph},
    theme::{self, px, px2},
    widgets::{self, ButtonStyle},
};
use crate::{
    editor::Editor,
    settings::{SETTING_GROUPS, SettingDescriptor, SettingGroup},
};

#[derive(Clone, Copy, Default, PartialEq)]
enum PropertiesPage {
    #[default]
    Object,
    Material,
    Lighting,
    Shading,
    Render,
    Inspect,
}

impl PropertiesPage {
    const ALL: [(Self, &str, Icon); 6] = [
        (Self::Object, "Object", Icon::Box),
        (Self::Material, "Material", Icon::Palette),
        (Self::Lighting, "Lighting", Icon::Sun),
        (Self::Shading, "Shading", Icon::Blend),
        (Self::Render, "Render", Icon::Image),
        (Self::Inspect, "Inspect", Icon::Ruler),
    ];

    fn from_group(group: &SettingGroup) -> Self {
        match group.key {
            "light" | "fill_light" | "rim_light" | "file_lights" => Self::Lighting,
            "environment" | "shadows" | "occlusion" | "ground" => Self::Lighting,
            "shading" | "view" | "cpu" | "outline" | "wireframe" | "wipe" | "molecule" => Self::Shading,
            "measure" | "section" => Self::Inspect,
            _ => Self::Render,
        }
    }
}

#[derive(Default)]
pub struct PropertiesPanel {
    pub material_page: MaterialPage,
    page: PropertiesPage,
    sections: CollapsibleSections,
    /// The revision of the last selection whose material was shown.
    selection_revision: u64,
    revealed: Option<RevealedSetting>,
}

impl PropertiesPanel {
    pub fn reveal_setting(&mut self, group: &'static SettingGroup, descriptor: &'static SettingDescriptor) {
        self.page = PropertiesPage::from_group(group);
        self.sections.expand_section(group.label);
        self.revealed = Some(RevealedSetting { descriptor, takes_focus: true });
    }

    pub fn select_inspect_page(&mut self) {
        self.page = PropertiesPage::Inspect;
    }

    pub fn needs_focus(&self) -> bool {
        self.revealed.is_some_and(|revealed| revealed.takes_focus)
    }

    /// Assigns dropped images to texture slots, and selects the Material page if any was assigned.
    pub fn assign_dropped_images(&mut self, editor: &mut Editor) {
        if self.material_page.assign_dropped_images(editor) {
            self.page = PropertiesPage::Material;
        }
    }

    pub fn show_panel(&mut self, ui: &Ui, context: &mut UiContext) {
        self.sync_selection(context.editor);
        self.show_page_tabs(ui);
        let _id = ui.push_id_usize(self.page as usize);
        let _padding = ui.push_style_var(StyleVar::WindowPadding(px2(12.0, 4.0)));
        let Some(_page) = ui.child_window("page").always_use_window_padding(true).begin() else { return };
        let _popup_padding = ui.push_style_var(StyleVar::WindowPadding(px2(10.0, 10.0)));
        let sections = &mut self.sections;
        match (self.page, context.editor.document.active_object().cloned()) {
            (PropertiesPage::Lighting | PropertiesPage::Shading | PropertiesPage::Render, _) => {
                for group in SETTING_GROUPS.iter().filter(|group| PropertiesPage::from_group(group) == self.page) {
                    settings::show_setting_group(ui, context, sections, group, self.revealed);
                }
            }
            (PropertiesPage::Object, Some(object)) => object::show_object_page(ui, context, sections, &object),
            (PropertiesPage::Material, Some(object)) => self.material_page.show_page(ui, context, sections, &object),
            (PropertiesPage::Inspect, Some(object)) => {
                inspect::show_inspect_page(ui, context, sections, &object, self.revealed)
            }
            (_, None) => show_paragraph(ui, theme::TEXT_DISABLED, "The scene is empty."),
        }
        if let Some(revealed) = &mut self.revealed {
            revealed.takes_focus = false;
        }
    }

    /// Shows the material of a newly selected node. The page does not change while a gizmo is active.
    fn sync_selection(&mut self, editor: &Editor) {
        if std::mem::replace(&mut self.selection_revision, editor.selection.revision()) != self.selection_revision
            && let Some((selection, object)) =
                editor.selection.get_selection(&editor.document).zip(editor.document.active_object())
            && let Some(index) = object.used_materials().iter().position(|&id| Some(id) == selection.material)
        {
            self.material_page.material_index = index;
            self.page = if editor.selection.gizmo.is_some() { self.page } else { PropertiesPage::Material };
        }
    }

    fn show_page_tabs(&mut self, ui: &Ui) {
        let area = Rect::from_cursor_row(ui, px(50.0));
        let track = area.shrink_by(px2(6.0, 9.0));
        track.draw_filled(ui, theme::BAR_BACKGROUND, px(8.0));
        let mut remaining = track.shrink_by(px2(3.0, 3.0));
        let (width, count) = (remaining.size().x, PropertiesPage::ALL.len() as f32);
        let text_width: f32 = PropertiesPage::ALL.iter().map(|(_, label, _)| measure_text_width(ui, label)).sum();
        let tab_padding = (width - text_width) / count;
        for (page, label, icon) in PropertiesPage::ALL {
            let style = ButtonStyle::from_selected(page == self.page);
            let is_clicked = if tab_padding >= px(5.0) {
                let rect = remaining.cut_left((measure_text_width(ui, label) + tab_padding).round());
                widgets::show_button(ui, rect, style, None, label)
            } else {
                widgets::show_icon_button(ui, remaining.cut_left((width / count).round()), style, icon, label)
            };
            if is_clicked {
                self.page = page;
            }
        }
        ui.set_cursor_screen_pos([area.min.x, area.max.y]);
    }
}
