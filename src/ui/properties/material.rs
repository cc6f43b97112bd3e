//! The Material page: the properties and textures of one of the selected object's materials.

use imgui::Ui;

use super::{
    collapsible::CollapsibleSections,
    field::{self, FieldChange, PropertyField},
    texture_slot::TextureSlotWidget,
};
use crate::{
    editor::{
        ADVANCED_PROPERTIES, DocumentEdit, Editor, MATERIAL_LAYERS, MaterialKey, MaterialLayer, MaterialOverrides,
        ObjectEdit, PropertyDescriptor, SURFACE_PROPERTIES, SceneObject, TextureSlotTarget,
    },
    scene::{Material, MaterialId, TextureSlot},
    ui::{
        UiContext,
        image_drop::ImageDropHandler,
        paint::show_paragraph,
        theme,
        widgets::{self, format_display_name},
    },
};

#[derive(Default)]
pub struct MaterialPage {
    pub image_drop: ImageDropHandler,
    /// An index into the selected object's materials.
    pub material_index: usize,
}

impl MaterialPage {
    fn get_selected_material(&self, object: &SceneObject) -> Option<MaterialId> {
        object.used_materials().get(self.material_index).or(object.used_materials().first()).copied()
    }

    /// Assigns dropped images to texture slots. Returns whether any was assigned.
    pub fn assign_dropped_images(&mut self, editor: &mut Editor) -> bool {
        let get_key = |object: &SceneObject| {
            Some(object.model().material_keys[self.get_selected_material(object)?.index()].clone())
        };
        let material = editor.document.active_object().and_then(|object| Some((object.id, get_key(object)?)));
        self.image_drop.assign_images(editor, material)
    }

    pub fn show_page(
        &mut self,
        ui: &Ui,
        context: &mut UiContext,
        sections: &mut CollapsibleSections,
        object: &SceneObject,
    ) {
        let Some(id) = self.get_selected_material(object) else {
            return show_paragraph(ui, theme::TEXT_DISABLED, "This object has no materials.");
        };
        let key = &object.model().material_keys[id.index()];
        let material_editor = MaterialEditor {
            ui,
            object,
            key,
            material: &object.instance().appearance.materials[id],
            overrides: object.overrides().materials.get(key),
        };
        super::object::show_variant_selector(ui, &mut context.editor.document, object);
        self.show_material_selector(context, &material_editor);

        if sections.show_header(ui, "Surface", true) {
            material_editor.show_properties(context, SURFACE_PROPERTIES);
        }
        // Use the unedited material, so that a section does not move or close during a drag.
        let source_material = &object.model().scene.appearance.materials[id];
        let (used_layers, unused_layers): (Vec<&MaterialLayer>, Vec<_>) =
            MATERIAL_LAYERS.iter().partition(|layer| layer.is_used_by(source_material));
        if sections.show_header(ui, "Textures", true) {
            let is_in_layer =
                |slot| MATERIAL_LAYERS.iter().flat_map(|layer| layer.slots).any(|&(layer_slot, _)| layer_slot == slot);
            for slot in TextureSlot::ALL.into_iter().filter(|&slot| !is_in_layer(slot)) {
                material_editor.show_texture_slot(context, &mut self.image_drop, slot, slot.label());
            }
        }
        for (layers, starts_expanded) in [(used_layers, true), (unused_layers, false)] {
            for layer in layers {
                if sections.show_header(ui, layer.title, starts_expanded) {
                    material_editor.show_properties(context, layer.properties);
                    for &(slot, label) in layer.slots {
                        material_editor.show_texture_slot(context, &mut self.image_drop, slot, label);
                    }
                }
            }
        }
        if sections.show_header(ui, "Advanced", false) {
            material_editor.show_properties(context, ADVANCED_PROPERTIES);
        }
    }

    fn show_material_selector(&mut self, context: &mut UiContext, material_editor: &MaterialEditor) {
        let (material_ids, keys) =
            (material_editor.object.used_materials(), &material_editor.object.model().material_keys);
        let selected_index = if self.material_index < material_ids.len() { self.material_index } else { 0 };
        let get_label = |index: usize| match &keys[material_ids[index].index()] {
            MaterialKey { name, occurrence: occurrence @ 1.. } if !name.is_empty() => {
                format!("{name} ({})", occurrence + 1)
            }
            key => format_display_name(&key.name, "Material", material_ids[index].index()),
        };
        let title = if material_ids.len() > 1 {
            format!("Material {}/{}", selected_index + 1, material_ids.len())
        } else {
            "Material".to_owned()
        };
        let is_reset =
            field::show_labeled_row(material_editor.ui, &title, "", material_editor.overrides.is_some(), |rect| {
                let picked_index = widgets::show_dropdown(
                    material_editor.ui,
                    rect,
                    (&get_label(selected_index), Some(selected_index)),
                    material_ids.len(),
                    get_label,
                );
                self.material_index = picked_index.unwrap_or(selected_index);
            });
        if is_reset {
            material_editor.apply_edit(context, ObjectEdit::ResetMaterial(material_editor.key.clone()));
        }
    }
}

struct MaterialEditor<'a> {
    ui: &'a Ui,
    object: &'a SceneObject,
    key: &'a MaterialKey,
    /// With the overrides applied.
    material: &'a Material,
    overrides: Option<&'a MaterialOverrides>,
}

impl MaterialEditor<'_> {
    fn apply_edit(&self, context: &mut UiContext, edit: ObjectEdit) {
        context.editor.document.apply_edit(DocumentEdit::Object(self.object.id, edit));
    }

    fn show_properties(&self, context: &mut UiContext, properties: &[PropertyDescriptor<Material>]) {
        for property in properties {
            let is_edited = self.overrides.is_some_and(|overrides| overrides.values.contains_key(property.key));
            let value = match PropertyField::from_property(property, self.material, is_edited).show_field(self.ui) {
                Some(FieldChange::Set(value)) => Some(value),
                Some(FieldChange::Reset) => None,
                Some(FieldChange::Browse) | None => continue,
            };
            self.apply_edit(context, ObjectEdit::MaterialValue(self.key.clone(), property.key, value));
        }
    }

    fn show_texture_slot(
        &self,
        context: &mut UiContext,
        image_drop: &mut ImageDropHandler,
        slot: TextureSlot,
        label: &str,
    ) {
        let images = &self.object.instance().appearance.images;
        let widget = TextureSlotWidget {
            ui: self.ui,
            label,
            target: TextureSlotTarget { object: self.object.id, material: self.key.clone(), slot },
            map: self.material.maps.get(&slot).map(|map| (map, &images[map.image])),
            edit: self.overrides.and_then(|overrides| overrides.textures.get(&slot)),
        };
        if widget.show_slot(context).is_hovered(self.ui) {
            image_drop.hovered_slot = Some(widget.target);
        }
    }
}
