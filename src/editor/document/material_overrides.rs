//! The user's overrides of one material.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::material_properties::{iter_material_properties, reset_slot_factor};
use crate::{
    scene::{ColorChannel, IdVec, Image, Material, TextureContent, TextureMap, TextureSlot},
    settings::SettingValue,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MaterialOverrides {
    /// Indexed by property key.
    pub values: BTreeMap<&'static str, SettingValue>,
    pub textures: BTreeMap<TextureSlot, TextureOverride>,
}

/// A field that is `None` keeps the value from the model file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextureOverride {
    pub image: Option<ImageOverride>,
    pub channel: Option<ColorChannel>,
    /// For a direction map, whether green points down. For a scalar map, whether its range is reversed.
    pub inverted: Option<bool>,
}

#[derive(Clone, Debug)]
pub enum ImageOverride {
    Cleared,
    Assigned(Arc<Image>),
    /// A scene file references this image, but it failed to load. The model's own texture is used instead.
    Missing(PathBuf),
}

impl TextureOverride {
    pub const CLEARED: Self = Self { image: Some(ImageOverride::Cleared), channel: None, inverted: None };

    /// Uses the glTF channel of `slot`, which also suits a grayscale image, or red if that is alpha and `image` is
    /// opaque.
    pub fn from_image(image: Arc<Image>, slot: TextureSlot) -> Self {
        let is_opaque = || image.pixels.iter().all(|pixel| pixel[3] == u8::MAX);
        let channel =
            (slot.content() == TextureContent::Scalar(ColorChannel::Alpha) && is_opaque()).then_some(ColorChannel::Red);
        Self { image: Some(ImageOverride::Assigned(image)), channel, inverted: None }
    }

    /// The assigned image file.
    pub fn path(&self) -> Option<&Path> {
        match self.image.as_ref()? {
            ImageOverride::Cleared => None,
            ImageOverride::Assigned(image) => image.path.as_deref(),
            ImageOverride::Missing(path) => Some(path),
        }
    }

    fn apply_to(&self, material: &mut Material, slot: TextureSlot, images: &mut IdVec<Arc<Image>>) {
        match &self.image {
            Some(ImageOverride::Cleared) => drop(material.maps.remove(&slot)),
            Some(ImageOverride::Assigned(image)) => assign_image(image, material, slot, images),
            Some(ImageOverride::Missing(_)) => return,
            None => {}
        }
        if let Some(map) = material.maps.get_mut(&slot) {
            map.channel = self.channel.unwrap_or(map.channel);
            match (self.inverted, slot.content()) {
                (Some(inverted), TextureContent::Direction) => map.flip_green = inverted,
                (Some(inverted), TextureContent::Scalar(_)) if inverted != (map.range[0] > map.range[1]) => {
                    map.range.reverse()
                }
                _ => {}
            }
        }
    }
}

/// The new texture inherits the UV set, UV transform and sampler of the one that it replaces.
fn assign_image(image: &Arc<Image>, material: &mut Material, slot: TextureSlot, images: &mut IdVec<Arc<Image>>) {
    let existing = images.iter_with_ids().find(|(_, existing)| Arc::ptr_eq(existing, image)).map(|(id, _)| id);
    let channel = if let TextureContent::Scalar(channel) = slot.content() { channel } else { ColorChannel::Red };
    let mut map = TextureMap::new(existing.unwrap_or_else(|| images.push(image.clone())), channel);
    match material.maps.get(&slot) {
        Some(previous) => {
            (map.uv_set, map.uv_transform, map.sampler) = (previous.uv_set, previous.uv_transform, previous.sampler)
        }
        None => reset_slot_factor(material, slot),
    }
    material.maps.insert(slot, map);
}

impl PartialEq for ImageOverride {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Assigned(image), Self::Assigned(other)) => Arc::ptr_eq(image, other),
            (Self::Missing(path), Self::Missing(other)) => path == other,
            _ => matches!((self, other), (Self::Cleared, Self::Cleared)),
        }
    }
}

impl MaterialOverrides {
    pub(super) fn apply_to(&self, material: &mut Material, images: &mut IdVec<Arc<Image>>) {
        for (&slot, texture) in &self.textures {
            texture.apply_to(material, slot, images);
        }
        for property in iter_material_properties() {
            if let Some(value) = self.values.get(property.key) {
                (property.set)(material, value);
            }
        }
    }
}
