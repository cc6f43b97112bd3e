//! The pages that are generated from the settings table.

use imgui::Ui;

use super::{
    collapsible::{CollapsibleSections, show_static_header},
    field::{self, FieldChange, PropertyField},
};
use crate::{
    editor::{AppCommand, Document, DocumentEdit, get_display_name},
    settings::{RendererKind, SettingDescriptor, SettingGroup, SettingValue, Settings, ViewerLightKind},
    ui::{UiContext, paint::Rect, theme::px, widgets},
};

/// The setting that was last opened from the command palette. It is shown even while it has no effect.
#[derive(Clone, Copy)]
pub struct RevealedSetting {
    pub descriptor: &'static SettingDescriptor,
    /// Set for one frame, in which the page scrolls to the setting and gives it keyboard focus.
    pub takes_focus: bool,
}

pub fn show_setting_group(
    ui: &Ui,
    context: &mut UiContext,
    sections: &mut CollapsibleSections,
    group: &'static SettingGroup,
    revealed: Option<RevealedSetting>,
) {
    let is_toggle = |descriptor: &&SettingDescriptor| descriptor.key.ends_with(".enabled");
    let enable_setting = group.settings.iter().find(is_toggle);
    let mut descriptors = group.settings.iter().filter(|descriptor| !is_toggle(descriptor)).peekable();
    let is_on =
        enable_setting.is_none_or(|descriptor| descriptor.get_value(context.settings()) == SettingValue::Bool(true));
    let starts_expanded = is_on && is_group_relevant(group, &context.editor.document);
    let show_controls =
        |area: &mut Rect| show_group_controls(ui, area, &mut context.editor.document, group, enable_setting);
    if descriptors.peek().is_none() {
        return show_static_header(ui, group.label, show_controls);
    }
    if !sections.show_header_with_controls(ui, group.label, starts_expanded, show_controls) {
        return;
    }
    for descriptor in descriptors {
        let revealed = revealed.filter(|revealed| revealed.descriptor.key == descriptor.key);
        if revealed.is_some() || has_effect(descriptor, context.settings()) {
            let takes_focus = revealed.is_some_and(|revealed| revealed.takes_focus);
            show_setting_row(ui, context, descriptor, takes_focus);
            if takes_focus {
                ui.set_scroll_here_y();
            }
        }
    }
}

/// Some groups apply only to one kind of model or renderer.
fn is_group_relevant(group: &SettingGroup, document: &Document) -> bool {
    match group.key {
        "molecule" => document.objects().iter().any(|object| object.model().scene.atom_count() > 0),
        "file_lights" => document.objects().iter().any(|object| !object.model().scene.lights.is_empty()),
        "cpu" => document.settings().view.renderer == RendererKind::Cpu,
        _ => true,
    }
}

/// Some settings apply only to certain light types, shading models or views.
fn has_effect(descriptor: &SettingDescriptor, settings: &Settings) -> bool {
    let is_light_kind = |group: &str, kind: ViewerLightKind| {
        SettingDescriptor::find_by_key(&format!("{group}.kind"))
            .is_ok_and(|descriptor| descriptor.get_value(settings) == SettingValue::Choice(kind.key()))
    };
    match descriptor.key.split_once('.') {
        Some((group, "cone")) => is_light_kind(group, ViewerLightKind::Spot),
        Some((group, "falloff")) => !is_light_kind(group, ViewerLightKind::Directional),
        Some(("shading" | "wipe" | "view", _)) => settings.is_setting_relevant(descriptor.key),
        _ => true,
    }
}

/// Shows the group's enable toggle and its reset button, at the right of the header.
fn show_group_controls(
    ui: &Ui,
    area: &mut Rect,
    document: &mut Document,
    group: &'static SettingGroup,
    enable_setting: Option<&'static SettingDescriptor>,
) {
    if let Some(descriptor) = enable_setting {
        let is_on = descriptor.get_value(document.settings()) == SettingValue::Bool(true);
        if widgets::show_toggle(ui, area.cut_right(px(36.0)), is_on) {
            document.apply_edit(DocumentEdit::Setting(descriptor, SettingValue::Bool(!is_on)));
        }
        widgets::show_tooltip(ui, descriptor.help);
    }
    let is_changed =
        group.settings.iter().any(|descriptor| descriptor.get_value(document.settings()) != descriptor.default_value());
    if is_changed && field::show_reset_button(ui, area.cut_right(px(24.0))) {
        for descriptor in group.settings {
            document.apply_edit(DocumentEdit::Setting(descriptor, descriptor.default_value()));
        }
    }
}

pub(super) fn show_setting_row(
    ui: &Ui,
    context: &mut UiContext,
    descriptor: &'static SettingDescriptor,
    takes_focus: bool,
) {
    let &SettingDescriptor { key, label, help, kind, range, .. } = descriptor;
    let (value, default) = (descriptor.get_value(context.settings()), descriptor.default_value());
    let help = &format!("{help}\n{key}");
    if key == "shading.shader" && !context.viewport.shader_paths.is_empty() {
        return show_shader_selector(ui, context, descriptor, help);
    }
    let field = PropertyField { key, label, help, kind, range, can_reset: value != default, value, takes_focus };
    match field.show_field(ui) {
        Some(FieldChange::Set(value)) => context.editor.document.apply_edit(DocumentEdit::Setting(descriptor, value)),
        Some(FieldChange::Reset) => context.editor.document.apply_edit(DocumentEdit::Setting(descriptor, default)),
        Some(FieldChange::Browse) => context.request_command(match key {
            "shading.shader" => AppCommand::OpenShaders,
            "shading.matcap" => AppCommand::OpenMatcap,
            _ => AppCommand::OpenEnvironment,
        }),
        None => {}
    }
}

/// Shows the setting `key` on a page or dialog that is not generated from the table.
pub fn show_setting(ui: &Ui, context: &mut UiContext, key: &str) {
    show_setting_row(ui, context, SettingDescriptor::from_known_key(key), false);
}

/// Lists the shading models in the custom shader directory.
fn show_shader_selector(ui: &Ui, context: &mut UiContext, descriptor: &'static SettingDescriptor, help: &str) {
    let (_id, shaders) = (ui.push_id(descriptor.key), &context.viewport.shader_paths);
    let selected_name = context.settings().shading.shader.file_name();
    let selected_index = shaders.iter().position(|shader| shader.file_name() == selected_name).unwrap_or(0);
    let get_label =
        |index: usize| shaders.get(index).map_or("Open directory…".to_owned(), |shader| get_display_name(shader));
    let mut picked_index = None;
    let show_list = |rect| {
        picked_index = widgets::show_dropdown(
            ui,
            rect,
            (&get_label(selected_index), Some(selected_index)),
            shaders.len() + 1,
            get_label,
        )
    };
    if field::show_labeled_row(ui, descriptor.label, help, true, show_list) {
        context.editor.document.apply_edit(DocumentEdit::Setting(descriptor, descriptor.default_value()));
    }
    match picked_index.map(|index| shaders.get(index)) {
        Some(Some(shader)) => {
            context.editor.document.apply_edit(DocumentEdit::Setting(descriptor, SettingValue::Path(shader.clone())))
        }
        Some(None) => context.request_command(AppCommand::OpenShaders),
        None => {}
    }
}
