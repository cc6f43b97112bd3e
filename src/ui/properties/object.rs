//! The Object page: the object list, and the selected object's parameters, transform and file options.

use imgui::Ui;
use lucide_icons::Icon;

use super::{
    collapsible::CollapsibleSections,
    field::{self, FieldChange, PropertyField},
};
use crate::{
    editor::{
        AppCommand, Command, Document, DocumentEdit, Editor, EditorCommand, ObjectEdit, ObjectId, SceneObject,
        TRANSFORM_PROPERTIES,
    },
    geometry::procedural_meshes::{ProceduralMesh, ProceduralParameter},
    settings::SettingValue,
    ui::{
        UiContext, consent,
        paint::Rect,
        theme::px,
        widgets::{self, ListItem, format_display_name},
    },
};

const SCALE_HELP: &str =
    "1 is real size. An added model is rescaled only if its size differs from the first model's by over 100 times";

pub fn show_object_page(ui: &Ui, context: &mut UiContext, sections: &mut CollapsibleSections, object: &SceneObject) {
    let show_object_buttons = |area: &mut Rect| {
        for command in [
            Command::Editor(EditorCommand::DeleteObject),
            EditorCommand::DuplicateObject.into(),
            AppCommand::AddModel.into(),
        ] {
            context.show_command_button(ui, area.cut_right(px(26.0)), command);
        }
    };
    if sections.show_header_with_controls(ui, "Objects", true, show_object_buttons) {
        show_object_list(ui, &mut context.editor.document, object);
    }
    if let Some(primitive) = object.procedural_mesh()
        && sections.show_header(ui, "Primitive", true)
    {
        show_primitive_parameters(ui, &mut context.editor.document, object.id, primitive);
    }
    let show_gizmo_buttons = |area: &mut Rect| {
        for command in
            [EditorCommand::ToggleScaleGizmo, EditorCommand::ToggleRotateGizmo, EditorCommand::ToggleMoveGizmo]
        {
            context.show_command_button(ui, area.cut_right(px(26.0)), command);
        }
    };
    if sections.show_header_with_controls(ui, "Transform", true, show_gizmo_buttons) {
        show_transform(ui, &mut context.editor.document, object);
    }
    if sections.show_header(ui, "File", true) {
        super::molecule::show_molecule_options(ui, context.editor, object);
        show_variant_selector(ui, &mut context.editor.document, object);
        show_camera_selector(ui, context.editor, object);
        show_file_summary(ui, &context.editor.document, object);
    }
    let external_images = context.editor.permissions.collect_external_images(&context.editor.document);
    if !external_images.is_empty() && sections.show_header(ui, "External images", true) {
        consent::show_image_list(ui, &external_images, ui.content_region_avail()[0]);
    }
}

fn show_object_list(ui: &Ui, document: &mut Document, selected: &SceneObject) {
    let mut clicked_id = None;
    for (index, object) in document.objects().iter().enumerate() {
        let (label, is_selected) = (&object.model().name, object.id == selected.id);
        let item = ListItem { icon: Some(Icon::Box), label, is_selected, ..ListItem::default() };
        if item.show_item(ui, index, ui.content_region_avail()[0]) {
            clicked_id = Some(object.id);
        }
        if let Some(path) = &object.model().path {
            widgets::show_tooltip(ui, &path.to_string_lossy());
        }
    }
    ui.spacing();
    if let Some(id) = clicked_id {
        document.set_active_object(id);
    }
}

fn show_primitive_parameters(ui: &Ui, document: &mut Document, id: ObjectId, primitive: &ProceduralMesh) {
    let default_primitive = ProceduralMesh::with_defaults(primitive.kind);
    for (index, &ProceduralParameter { key, label, help, kind, range }) in primitive.kind.parameters.iter().enumerate()
    {
        let value = primitive.parameter_value(index);
        let can_reset = value != default_primitive.parameter_value(index);
        let field = PropertyField { key, label, help, kind, range, value, can_reset, takes_focus: false };
        let new_value = match field.show_field(ui) {
            Some(FieldChange::Set(SettingValue::Number(number))) => number,
            Some(FieldChange::Set(SettingValue::Integer(number))) => number as f32,
            Some(FieldChange::Reset) => primitive.kind.defaults[index],
            Some(FieldChange::Set(_) | FieldChange::Browse) | None => continue,
        };
        document.set_mesh_parameters(id, primitive.with_parameter(index, new_value));
    }
}

fn show_transform(ui: &Ui, document: &mut Document, object: &SceneObject) {
    let (units, stored) = (document.get_transform_units(object), object.overrides().transform);
    let position_label = format!("Position ({})", units.unit_formatter.unit_symbol());
    for property in TRANSFORM_PROPERTIES {
        let (initial, mut displayed) = ((property.get)(&object.initial_transform), units.to_displayed(stored));
        let field = PropertyField::from_property(property, &displayed, (property.get)(&stored) != initial);
        let change = match property.key {
            "position" => PropertyField { label: &position_label, range: units.get_position_range(), ..field }
                .show_length_field(ui, units.world_unit_length),
            "scale" => PropertyField { help: SCALE_HELP, range: units.get_scale_range(), ..field }.show_field(ui),
            _ => field.show_field(ui),
        };
        let mut transform = stored;
        match change {
            Some(FieldChange::Set(value)) => {
                (property.set)(&mut displayed, &value);
                transform = units.to_stored(displayed, stored);
            }
            Some(FieldChange::Reset) => (property.set)(&mut transform, &initial),
            Some(FieldChange::Browse) | None => continue,
        }
        document.apply_edit(DocumentEdit::Object(object.id, ObjectEdit::Transform(transform)));
    }
}

pub fn show_variant_selector(ui: &Ui, document: &mut Document, object: &SceneObject) {
    let variants = &object.model().scene.variants;
    if variants.is_empty() {
        return;
    }
    let _id = ui.push_id("variant");
    let variant = |choice: usize| choice.checked_sub(1).map(|index| &variants[index].name);
    let get_label =
        |choice| variant(choice).map_or("Default".to_owned(), |name| format_display_name(name, "Variant", choice - 1));
    let selected_index = (0..=variants.len()).find(|&choice| variant(choice) == object.overrides().variant.as_ref());
    field::show_labeled_row(ui, "Variant", "A material variant defined in the file", false, |rect| {
        if let Some(choice) = widgets::show_dropdown(
            ui,
            rect,
            (&get_label(selected_index.unwrap_or(0)), selected_index),
            variants.len() + 1,
            get_label,
        ) {
            document.apply_edit(DocumentEdit::Object(object.id, ObjectEdit::Variant(variant(choice).cloned())));
        }
    });
}

fn show_camera_selector(ui: &Ui, editor: &mut Editor, object: &SceneObject) {
    let cameras = &object.model().scene.cameras;
    if cameras.is_empty() {
        return;
    }
    let _id = ui.push_id("camera");
    let get_label = |index: usize| format_display_name(&cameras[index].name, "Camera", index);
    let selected_index = cameras.iter().position(|camera| object.convert_file_camera(camera) == editor.viewport.camera);
    let preview = selected_index.map_or("Free".to_owned(), get_label);
    field::show_labeled_row(ui, "Camera", "Views the scene through a camera defined in the file", false, |rect| {
        if let Some(index) = widgets::show_dropdown(ui, rect, (&preview, selected_index), cameras.len(), get_label) {
            editor.viewport.camera = object.convert_file_camera(&cameras[index]);
        }
    });
}

/// The Inspect page has the full statistics.
fn show_file_summary(ui: &Ui, document: &Document, object: &SceneObject) {
    field::show_read_only_row(ui, "Format", object.model().format);
    field::show_read_only_row(
        ui,
        "Size",
        &document.create_unit_formatter(object).with_reduced_precision().format_size(object.compute_real_size()),
    );
}
