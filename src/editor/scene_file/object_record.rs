//! One object of a scene file: the path of its model, and its overrides.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::path_resolver::ScenePathResolver;
use crate::{
    editor::{
        ImageOverride, MaterialKey, MaterialOverrides, ObjectOverrides, ObjectTransform, PropertyDescriptor,
        SceneObject, TRANSFORM_PROPERTIES, TextureOverride, VisibilityOverrides, iter_material_properties,
    },
    geometry::procedural_meshes::ProceduralMesh,
    import::{ImportOptions, MoleculeOptions},
    math::SignedAxis,
    scene::{ColorChannel, TextureSlot},
    settings::SettingValue,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObjectRecord {
    #[serde(rename = "model")]
    pub model_path: PathBuf,
    #[serde(rename = "texture_folders", default, skip_serializing_if = "is_default")]
    texture_directories: Vec<PathBuf>,
    /// One-based, like `--model`.
    #[serde(rename = "molecule_model")]
    molecule_model_number: Option<usize>,
    #[serde(rename = "assembly")]
    assembly: Option<String>,
    #[serde(rename = "unit_length")]
    unit_length: Option<f64>,
    /// Has the keys of [`TRANSFORM_PROPERTIES`].
    #[serde(flatten)]
    transform: toml::Table,
    #[serde(rename = "variant")]
    variant: Option<String>,
    #[serde(rename = "clip", default, skip_serializing_if = "is_default")]
    clip_index: usize,
    #[serde(rename = "visibility", default, skip_serializing_if = "is_default")]
    visibility: VisibilityOverrides,
    #[serde(rename = "materials", default, skip_serializing_if = "is_default")]
    materials: Vec<MaterialRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct MaterialRecord {
    #[serde(rename = "name")]
    name: String,
    #[serde(rename = "occurrence", default, skip_serializing_if = "is_default")]
    occurrence: usize,
    /// Has the keys of [`iter_material_properties`].
    #[serde(flatten)]
    values: toml::Table,
    /// By [`TextureSlot::key`].
    #[serde(rename = "maps", default, skip_serializing_if = "is_default")]
    textures: BTreeMap<String, TextureRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TextureRecord {
    #[serde(rename = "image")]
    image_path: Option<PathBuf>,
    #[serde(rename = "cleared", default, skip_serializing_if = "is_default")]
    is_cleared: bool,
    #[serde(rename = "channel")]
    channel: Option<ColorChannel>,
    #[serde(rename = "inverted")]
    inverted: Option<bool>,
}

impl ObjectRecord {
    pub(super) fn from_object(object: &SceneObject, resolver: &ScenePathResolver) -> Self {
        let ObjectOverrides { transform, materials, variant, clip_index, visibility } = object.overrides();
        let ImportOptions { texture_directories, molecule, .. } = &object.model().import_options;
        let (transform, default_transform) =
            (&transform.clamp_to_limits(), &ObjectTransform::from_up_axis(transform.up));
        let stored_properties = (TRANSFORM_PROPERTIES.iter())
            .filter(|property| property.key == "up" || (property.get)(transform) != (property.get)(default_transform))
            .map(|property| (property.key.to_owned(), (property.get)(transform).to_toml()));
        Self {
            model_path: (object.procedural_mesh())
                .map_or_else(|| resolver.to_stored_path(&object.model().get_source_path()), ProceduralMesh::to_path),
            texture_directories: texture_directories.iter().map(|path| resolver.to_stored_path(path)).collect(),
            molecule_model_number: (molecule.model > 0).then_some(molecule.model + 1),
            assembly: molecule.assembly.clone(),
            unit_length: transform.unit_length,
            transform: stored_properties.collect(),
            variant: variant.clone(),
            clip_index: *clip_index,
            visibility: visibility.clone(),
            materials: (materials.iter())
                .map(|(key, overrides)| MaterialRecord::from_overrides(key, overrides, resolver))
                .collect(),
        }
    }

    pub(super) fn validate_values(&self) -> Result<()> {
        ensure!(self.molecule_model_number != Some(0), "`molecule_model` must be at least 1");
        let is_positive = |length: f64| length.is_normal() && length > 0.0;
        ensure!(self.unit_length.is_none_or(is_positive), "`unit_length` must be a finite number greater than 0");
        self.to_overrides(SignedAxis::default(), &ScenePathResolver::new(None)).map(drop)
    }

    /// A molecule model or assembly that `base_options` selects takes precedence over the stored one.
    pub fn to_import_options(&self, resolver: &ScenePathResolver, base_options: &ImportOptions) -> ImportOptions {
        let MoleculeOptions { model, assembly } = base_options.molecule.clone();
        let molecule = MoleculeOptions {
            model: if model > 0 { model } else { self.molecule_model_number.map_or(0, |number| number - 1) },
            assembly: assembly.or(self.assembly.clone()),
        };
        let texture_directories = self.texture_directories.iter().map(|path| resolver.resolve_path(path)).collect();
        ImportOptions { texture_directories, molecule, ..base_options.clone() }
    }

    /// Reads no image, so each is [`ImageOverride::Missing`]. `default_up` is the model's own up axis.
    pub fn to_overrides(&self, default_up: SignedAxis, resolver: &ScenePathResolver) -> Result<ObjectOverrides> {
        let mut transform =
            ObjectTransform { unit_length: self.unit_length, ..ObjectTransform::from_up_axis(default_up) };
        for (key, stored_value) in &self.transform {
            let (property, value) = parse_property(TRANSFORM_PROPERTIES.iter(), key, stored_value)?;
            (property.set)(&mut transform, &value);
        }
        let materials = self.materials.iter().map(|material| {
            let key = MaterialKey { name: material.name.clone(), occurrence: material.occurrence };
            Ok((key, material.to_overrides(resolver).with_context(|| format!("material \"{}\"", material.name))?))
        });
        Ok(ObjectOverrides {
            transform,
            materials: materials.collect::<Result<_>>()?,
            variant: self.variant.clone(),
            clip_index: self.clip_index,
            visibility: self.visibility.clone(),
        })
    }
}

impl MaterialRecord {
    fn from_overrides(key: &MaterialKey, overrides: &MaterialOverrides, resolver: &ScenePathResolver) -> Self {
        let to_record = |texture: &TextureOverride| TextureRecord {
            image_path: texture.path().map(|path| resolver.to_stored_path(path)),
            is_cleared: texture.image == Some(ImageOverride::Cleared),
            channel: texture.channel,
            inverted: texture.inverted,
        };
        Self {
            name: key.name.clone(),
            occurrence: key.occurrence,
            values: overrides.values.iter().map(|(&key, value)| (key.to_owned(), value.to_toml())).collect(),
            textures: (overrides.textures.iter())
                .map(|(slot, texture)| (slot.key().to_owned(), to_record(texture)))
                .collect(),
        }
    }

    fn to_overrides(&self, resolver: &ScenePathResolver) -> Result<MaterialOverrides> {
        let mut overrides = MaterialOverrides::default();
        for (key, stored_value) in &self.values {
            let (property, value) = parse_property(iter_material_properties(), key, stored_value)?;
            overrides.values.insert(property.key, value);
        }
        for (key, &TextureRecord { ref image_path, is_cleared, channel, inverted }) in &self.textures {
            let slot = TextureSlot::ALL.into_iter().find(|slot| slot.key() == key);
            let slot = slot.with_context(|| format!("unknown texture slot `{key}`"))?;
            let image = image_path.as_ref().map(|path| ImageOverride::Missing(resolver.resolve_path(path)));
            let image = image.or(is_cleared.then_some(ImageOverride::Cleared));
            overrides.textures.insert(slot, TextureOverride { image, channel, inverted });
        }
        Ok(overrides)
    }
}

fn parse_property<T>(
    mut properties: impl Iterator<Item = &'static PropertyDescriptor<T>>,
    key: &str,
    stored_value: &toml::Value,
) -> Result<(&'static PropertyDescriptor<T>, SettingValue)> {
    let property = properties.find(|property| property.key == key);
    let property = property.with_context(|| format!("unknown property `{key}`"))?;
    let value = property.kind.read_toml(stored_value, property.range).with_context(|| {
        format!("invalid value {stored_value} for `{key}`: expected {}", property.kind.describe_values(property.range))
    })?;
    Ok((property, value))
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
