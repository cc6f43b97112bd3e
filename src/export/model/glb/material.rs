//! Materials, with the `KHR_materials_*` extensions (glTF 2.0, section 3.9).

use std::{collections::BTreeSet, sync::Arc};

use glam::{Affine2, Vec3};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::json::{UniqueJsonArray, omit_default, parse_extras};
use crate::{
    export::model::{
        mesh_instance::{ExportMeshInstance, MaterialIdentity},
        texture::{ChannelPacking, ExportTextureSet},
    },
    scene::{
        AlphaMode, ColorChannel, IdVec, Image, Material, MaterialId, TextureContent, TextureMap, TextureSampler,
        TextureSlot, WrapMode,
    },
};

const TEXTURE_TRANSFORM_EXTENSION: &str = "KHR_texture_transform";

/// The document's materials, and the textures, samplers and images that they refer to.
#[derive(Default)]
pub struct GlbMaterialTable {
    pub materials: UniqueJsonArray,
    pub textures: UniqueJsonArray,
    pub samplers: UniqueJsonArray,
    pub images: ExportTextureSet,
    pub extensions: BTreeSet<&'static str>,
    pub warnings: BTreeSet<&'static str>,
    /// By material and object index.
    material_indices: FxHashMap<(MaterialIdentity, usize), usize>,
}

impl GlbMaterialTable {
    /// Returns the output index of the material `id` of the object of `instance`.
    pub fn add_material(&mut self, instance: &ExportMeshInstance, id: MaterialId) -> usize {
        let (appearance, key) =
            (&instance.object.appearance, ((instance.get_material_identity().0, id), instance.object_index));
        if let Some(&index) = self.material_indices.get(&key) {
            return index;
        }
        let mut serializer =
            MaterialSerializer { table: self, material: &appearance.materials[id], images: &appearance.images };
        let mut json = serializer.serialize_core();
        for (name, extension) in serializer.serialize_extensions(instance.object.scale()) {
            json["extensions"][name] = extension;
            self.extensions.insert(name);
        }
        *self.material_indices.entry(key).or_insert(self.materials.insert_item(json))
    }
}

struct MaterialSerializer<'a> {
    table: &'a mut GlbMaterialTable,
    material: &'a Material,
    images: &'a IdVec<Arc<Image>>,
}

impl MaterialSerializer<'_> {
    fn serialize_core(&mut self) -> Value {
        let material = self.material;
        let (mode, cutoff) = match material.alpha_mode {
            AlphaMode::Opaque => (None, None),
            AlphaMode::Mask { cutoff } => (Some("MASK"), Some(cutoff.max(0.0))),
            AlphaMode::Blend => (Some("BLEND"), None),
        };
        json!({
            "name": omit_default(material.name.as_str(), ""),
            "pbrMetallicRoughness": {
                "baseColorFactor": material.base_color.extend(material.opacity),
                "baseColorTexture": self.serialize_texture(&[TextureSlot::BaseColor, TextureSlot::Opacity]),
                "metallicFactor": material.metallic,
                "roughnessFactor": material.roughness,
                "metallicRoughnessTexture": self.serialize_texture(&[TextureSlot::Roughness, TextureSlot::Metallic]),
            },
            "normalTexture": self.serialize_scaled_texture(TextureSlot::Normal, "scale", material.normal_scale),
            "occlusionTexture": self.serialize_scaled_texture(TextureSlot::Occlusion, "strength", material.occlusion_strength),
            "emissiveFactor": omit_default(material.emissive / material.emissive.max_element().max(1.0), Vec3::ZERO),
            "emissiveTexture": self.serialize_texture(&[TextureSlot::Emissive]),
            "alphaMode": mode,
            "alphaCutoff": cutoff,
            "doubleSided": material.double_sided,
            "extras": parse_extras(&material.extras),
        })
    }

    /// `scale` converts the source's lengths to the output's.
    #[rustfmt::skip]
    fn serialize_extensions(&mut self, scale: f32) -> Vec<(&'static str, Value)> {
        let material = self.material;
        if material.unlit {
            return vec![("KHR_materials_unlit", json!({}))];
        }
        let emissive_strength = material.emissive_strength * material.emissive.max_element().max(1.0);
        let has_specular_map = [TextureSlot::Specular, TextureSlot::SpecularColor].iter().any(|slot| material.maps.contains_key(slot));
        let has_volume = material.uses_slot(TextureSlot::Thickness) && (material.uses_slot(TextureSlot::Transmission) || material.uses_slot(TextureSlot::DiffuseTransmission));
        let extensions = [
            ("KHR_materials_emissive_strength", (emissive_strength != 1.0 && material.emissive != Vec3::ZERO).then(|| json!({ "emissiveStrength": emissive_strength }))),
            ("KHR_materials_ior", (material.ior != Material::default().ior).then(|| json!({ "ior": if material.ior < 1.0 { 0.0 } else { material.ior } }))),
            ("KHR_materials_specular", (material.specular != 1.0 || material.specular_color != Vec3::ONE || has_specular_map).then(|| json!({
                "specularFactor": material.specular,
                "specularTexture": self.serialize_texture(&[TextureSlot::Specular]),
                "specularColorFactor": material.specular_color,
                "specularColorTexture": self.serialize_texture(&[TextureSlot::SpecularColor]),
            }))),
            ("KHR_materials_clearcoat", material.uses_slot(TextureSlot::Clearcoat).then(|| json!({
                "clearcoatFactor": material.clearcoat,
                "clearcoatTexture": self.serialize_texture(&[TextureSlot::Clearcoat]),
                "clearcoatRoughnessFactor": material.clearcoat_roughness,
                "clearcoatRoughnessTexture": self.serialize_texture(&[TextureSlot::ClearcoatRoughness]),
                "clearcoatNormalTexture": self.serialize_scaled_texture(TextureSlot::ClearcoatNormal, "scale", material.clearcoat_normal_scale),
            }))),
            ("KHR_materials_sheen", material.uses_slot(TextureSlot::SheenColor).then(|| json!({
                "sheenColorFactor": material.sheen_color,
                "sheenColorTexture": self.serialize_texture(&[TextureSlot::SheenColor]),
                "sheenRoughnessFactor": material.sheen_roughness,
                "sheenRoughnessTexture": self.serialize_texture(&[TextureSlot::SheenRoughness]),
            }))),
            ("KHR_materials_transmission", material.uses_slot(TextureSlot::Transmission).then(|| json!({
                "transmissionFactor": material.transmission,
                "transmissionTexture": self.serialize_texture(&[TextureSlot::Transmission]),
            }))),
            ("KHR_materials_volume", has_volume.then(|| json!({
                "thicknessFactor": material.thickness,
                "thicknessTexture": self.serialize_texture(&[TextureSlot::Thickness]),
                "attenuationColor": material.attenuation_color,
                "attenuationDistance": material.attenuation_distance.map(|distance| distance * scale),
            }))),
            ("KHR_materials_dispersion", (has_volume && material.dispersion > 0.0).then(|| json!({ "dispersion": material.dispersion }))),
            ("KHR_materials_iridescence", material.uses_slot(TextureSlot::Iridescence).then(|| json!({
                "iridescenceFactor": material.iridescence,
                "iridescenceTexture": self.serialize_texture(&[TextureSlot::Iridescence]),
                "iridescenceIor": material.iridescence_ior,
                "iridescenceThicknessMinimum": material.maps.get(&TextureSlot::IridescenceThickness).map(|_| material.iridescence_thickness_minimum),
                "iridescenceThicknessMaximum": material.iridescence_thickness_maximum,
                "iridescenceThicknessTexture": self.serialize_texture(&[TextureSlot::IridescenceThickness]),
            }))),
            ("KHR_materials_anisotropy", material.uses_slot(TextureSlot::Anisotropy).then(|| json!({
                "anisotropyStrength": material.anisotropy_strength,
                "anisotropyRotation": material.anisotropy_rotation,
                "anisotropyTexture": self.serialize_texture(&[TextureSlot::Anisotropy]),
            }))),
            ("KHR_materials_diffuse_transmission", material.uses_slot(TextureSlot::DiffuseTransmission).then(|| json!({
                "diffuseTransmissionFactor": material.diffuse_transmission,
                "diffuseTransmissionTexture": self.serialize_texture(&[TextureSlot::DiffuseTransmission]),
                "diffuseTransmissionColorFactor": material.diffuse_transmission_color,
                "diffuseTransmissionColorTexture": self.serialize_texture(&[TextureSlot::DiffuseTransmissionColor]),
            }))),
        ];
        extensions.into_iter().filter_map(|(name, extension)| Some((name, extension?))).collect()
    }

    fn serialize_scaled_texture(&mut self, slot: TextureSlot, key: &str, factor: f32) -> Option<Value> {
        let mut texture = self.serialize_texture(&[slot])?;
        texture[key] = json!(omit_default(factor, 1.0));
        Some(texture)
    }

    /// Packs `slots` into the channels of one texture, as glTF requires. Returns `None` if none of them has a map.
    fn serialize_texture(&mut self, slots: &[TextureSlot]) -> Option<Value> {
        let material = self.material;
        let find_map = |slot: &TextureSlot| material.maps.get(slot).filter(|_| material.uses_slot(*slot));
        let primary_map = slots.iter().find_map(find_map)?;
        let mut packing = ChannelPacking::from_image(&self.images[primary_map.image]);
        for slot in slots.iter().filter(|&&slot| material.uses_slot(slot)) {
            packing = match (slot.content(), find_map(slot)) {
                (TextureContent::Scalar(channel), Some(map)) => {
                    packing.with_scalar_map(channel, map, self.images, |value| value)
                }
                (TextureContent::Scalar(channel), None) => packing.with_max_value(channel),
                (TextureContent::Direction, Some(map)) => ChannelPacking::from_normal_map(&self.images[map.image], map),
                (_, Some(_)) => packing,
                (_, None) => ColorChannel::ALL[..3].iter().copied().fold(packing, ChannelPacking::with_max_value),
            };
        }
        if slots
            .iter()
            .filter_map(find_map)
            .any(|map| (map.uv_set, map.uv_transform) != (primary_map.uv_set, primary_map.uv_transform))
        {
            self.table.warnings.insert(
                "Maps that glTF packs into one texture had different UV sets or transforms; the first map's are used.",
            );
        }
        let (source, sampler) = (
            self.table.images.add_texture(packing),
            self.table.samplers.insert_item(serialize_sampler(primary_map.sampler)),
        );
        let index = self.table.textures.insert_item(json!({ "source": source, "sampler": sampler }));
        Some(
            json!({ "index": index, "texCoord": omit_default(primary_map.uv_set, 0), "extensions": self.serialize_uv_transform(primary_map) }),
        )
    }

    fn serialize_uv_transform(&mut self, map: &TextureMap) -> Option<Value> {
        let Affine2 { matrix2, translation } = omit_default(map.uv_transform, Affine2::IDENTITY)?;
        let direction = matrix2.x_axis.normalize_or(-matrix2.y_axis.perp().normalize_or(glam::Vec2::Y));
        if direction.dot(matrix2.y_axis).abs() > 1e-3 * matrix2.y_axis.length() {
            self.table.warnings.insert("GLB does not support sheared texture transforms.");
        }
        self.table.extensions.insert(TEXTURE_TRANSFORM_EXTENSION);
        let scale = [matrix2.x_axis.length(), direction.perp_dot(matrix2.y_axis)];
        // The angle is counter-clockwise in the image, in which v points down.
        Some(
            json!({ TEXTURE_TRANSFORM_EXTENSION: { "offset": translation, "rotation": -direction.to_angle(), "scale": scale } }),
        )
    }
}

/// glTF uses OpenGL's enumerants.
fn serialize_sampler(TextureSampler { wrap, nearest, min_filter }: TextureSampler) -> Value {
    let [wrap_s, wrap_t] = wrap.map(|wrap| match wrap {
        WrapMode::Repeat => 10497,
        WrapMode::Mirror => 33648,
        WrapMode::Clamp => 33071,
    });
    json!({ "wrapS": wrap_s, "wrapT": wrap_t, "magFilter": if nearest { 9728 } else { 9729 }, "minFilter": min_filter.gl_code() })
}
