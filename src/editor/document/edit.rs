//! The undoable changes that the UI can request.

use super::{
    MaterialKey, MaterialOverrides, ObjectId, ObjectOverrides, ObjectTransform, TextureOverride, VisibilityOverrides,
};
use crate::{
    scene::TextureSlot,
    settings::{SettingDescriptor, SettingValue},
};

pub enum DocumentEdit {
    Setting(&'static SettingDescriptor, SettingValue),
    ResetSettings,
    Object(ObjectId, ObjectEdit),
    RemoveObject(ObjectId),
}

pub enum ObjectEdit {
    Transform(ObjectTransform),
    Variant(Option<String>),
    Clip(usize),
    Visibility(VisibilityOverrides),
    /// Overrides the material property with this key. `None` restores the value from the file.
    MaterialValue(MaterialKey, &'static str, Option<SettingValue>),
    MaterialTexture(MaterialKey, TextureSlot, Option<TextureOverride>),
    ResetMaterial(MaterialKey),
}

impl ObjectEdit {
    pub(super) fn apply_to(self, overrides: &mut ObjectOverrides) {
        match self {
            Self::Transform(transform) => overrides.transform = transform,
            Self::Variant(variant) => overrides.variant = variant,
            Self::Clip(clip_index) => overrides.clip_index = clip_index,
            Self::Visibility(visibility) => overrides.visibility = visibility,
            Self::MaterialValue(material, key, value) => {
                let values = &mut overrides.materials.entry(material).or_default().values;
                values.remove(key);
                values.extend(value.map(|value| (key, value)));
            }
            Self::MaterialTexture(material, slot, texture) => {
                let textures = &mut overrides.materials.entry(material).or_default().textures;
                textures.remove(&slot);
                textures.extend(texture.map(|texture| (slot, texture)));
            }
            Self::ResetMaterial(material) => drop(overrides.materials.remove(&material)),
        }
        overrides.materials.retain(|_, material| *material != MaterialOverrides::default());
    }
}
