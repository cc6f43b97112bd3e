//! Materials, with the `KHR_materials_*` extensions (glTF 2.0, section 3.9).

use std::collections::{BTreeMap, HashMap};

use anyhow::anyhow;
use glam::{Vec3, Vec4};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    buffers::BufferStorage,
    describe_object,
    metadata::encode_extras,
    schema::{GltfPrimitive, JsonInteger},
    texture::GltfTextureCache,
};
use crate::{
    import::{ImportContext, WarningKind},
    scene::{AlphaMode, ColorChannel, Material, MaterialId, TextureContent, TextureMap, TextureSlot},
};

/// High enough that F0 is nearly 1, so that the specular colour alone determines the reflectance.
const INFINITE_IOR: f32 = 1000.0;

/// Converts each material on first use, so that the images of unused materials are never decoded.
pub struct GltfMaterialCache<'a> {
    storage: &'a BufferStorage<'a>,
    textures: GltfTextureCache<'a>,
    /// By material index. `None` is glTF's default material.
    material_ids: HashMap<Option<usize>, MaterialId>,
}

impl<'a> GltfMaterialCache<'a> {
    pub fn new(storage: &'a BufferStorage) -> Self {
        Self { storage, textures: GltfTextureCache::new(storage), material_ids: HashMap::new() }
    }

    pub fn get_or_convert(&mut self, index: Option<JsonInteger>, context: &mut ImportContext) -> MaterialId {
        let materials = &self.storage.root.materials;
        let valid_index = index.map(|index| index.0).filter(|&index| index < materials.len());
        if index.is_some() && valid_index.is_none() {
            context.add_warning(
                WarningKind::CorruptData,
                "A mesh references a material that does not exist, so it uses the default material.",
            );
        }
        *self.material_ids.entry(valid_index).or_insert_with(|| {
            let json = valid_index.map_or(&Value::Null, |index| &materials[index]);
            let label =
                describe_object("material", valid_index.unwrap_or_default(), json["name"].as_str().unwrap_or_default());
            let material = MaterialReader { textures: &mut self.textures, context, label, maps: BTreeMap::new() }
                .read_material(json);
            context.add_material(material)
        })
    }

    /// See [`GltfTextureCache::apply_fallbacks`].
    pub fn apply_image_fallbacks(&mut self, context: &mut ImportContext) {
        self.textures.apply_fallbacks(context);
    }

    /// Returns a (variant index, material) pair for each variant that overrides the material of `primitive`.
    pub fn read_variant_materials(
        &mut self,
        primitive: &GltfPrimitive,
        context: &mut ImportContext,
    ) -> Vec<(usize, MaterialId)> {
        let variant_count = self.storage.root.extensions.variants.variants.len();
        let mut variant_materials = Vec::new();
        for mapping in &primitive.extensions.variants.mappings {
            let material = self.get_or_convert(Some(mapping.material), context);
            let variants = mapping.variants.iter().filter(|variant| variant.0 < variant_count);
            variant_materials.extend(variants.map(|variant| (variant.0, material)));
        }
        variant_materials
    }
}

struct MaterialReader<'a, 'file> {
    textures: &'a mut GltfTextureCache<'file>,
    context: &'a mut ImportContext,
    label: String,
    maps: BTreeMap<TextureSlot, TextureMap>,
}

impl MaterialReader<'_, '_> {
    fn read_material(mut self, json: &Value) -> Material {
        let mut material = Material { metallic: 1.0, roughness: 1.0, double_sided: false, ..Material::default() };
        let extensions = &json["extensions"];
        self.read_property(&mut material.name, json, "name");
        self.read_property(&mut material.double_sided, json, "doubleSided");
        material.alpha_mode = self.read_alpha_mode(json);
        material.unlit = extensions.get("KHR_materials_unlit").is_some();

        self.read_property(&mut material.emissive, json, "emissiveFactor");
        self.read_property(
            &mut material.emissive_strength,
            &extensions["KHR_materials_emissive_strength"],
            "emissiveStrength",
        );
        self.read_texture(TextureSlot::Emissive, json, "emissiveTexture");
        self.read_property(&mut material.normal_scale, &json["normalTexture"], "scale");
        self.read_texture(TextureSlot::Normal, json, "normalTexture");
        self.read_property(&mut material.occlusion_strength, &json["occlusionTexture"], "strength");
        self.read_texture(TextureSlot::Occlusion, json, "occlusionTexture");

        if let Some(json) = extensions.get("KHR_materials_pbrSpecularGlossiness") {
            self.read_specular_glossiness(&mut material, json);
        } else {
            self.read_metallic_roughness(&mut material, &json["pbrMetallicRoughness"]);
            self.read_specular_extensions(&mut material, extensions);
            self.read_layer_extensions(&mut material, extensions);
            self.read_transmission_extensions(&mut material, extensions);
        }
        Material { maps: self.maps, extras: encode_extras(&json["extras"]), ..material }
    }

    fn read_alpha_mode(&mut self, json: &Value) -> AlphaMode {
        let mut cutoff = 0.5;
        self.read_property(&mut cutoff, json, "alphaCutoff");
        match json["alphaMode"].as_str() {
            Some("MASK") => AlphaMode::Mask { cutoff },
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        }
    }

    fn read_base_color(&mut self, material: &mut Material, json: &Value, factor: &str, texture: &str) {
        let mut color = Vec4::ONE;
        self.read_property(&mut color, json, factor);
        (material.base_color, material.opacity) = (color.truncate(), color.w);
        self.read_texture(TextureSlot::BaseColor, json, texture);
        if material.alpha_mode != AlphaMode::Opaque {
            self.read_texture(TextureSlot::Opacity, json, texture);
        }
    }

    fn read_metallic_roughness(&mut self, material: &mut Material, json: &Value) {
        if !json.is_object() && !json.is_null() {
            self.warn_about_ignored_property("pbrMetallicRoughness", anyhow!("expected a JSON object"));
        }
        self.read_base_color(material, json, "baseColorFactor", "baseColorTexture");
        self.read_property(&mut material.metallic, json, "metallicFactor");
        self.read_property(&mut material.roughness, json, "roughnessFactor");
        self.read_texture(TextureSlot::Metallic, json, "metallicRoughnessTexture");
        self.read_texture(TextureSlot::Roughness, json, "metallicRoughnessTexture");
    }

    /// A lossless conversion, as given in the specification of `KHR_materials_specular`.
    fn read_specular_glossiness(&mut self, material: &mut Material, json: &Value) {
        self.read_base_color(material, json, "diffuseFactor", "diffuseTexture");
        (material.metallic, material.ior, material.specular_color) = (0.0, INFINITE_IOR, Vec3::ONE);
        self.read_property(&mut material.specular_color, json, "specularFactor");
        self.read_texture(TextureSlot::SpecularColor, json, "specularGlossinessTexture");
        let mut glossiness = 1.0;
        self.read_property(&mut glossiness, json, "glossinessFactor");
        if let Some(map) = self.maps.get(&TextureSlot::SpecularColor).cloned() {
            self.maps.insert(
                TextureSlot::Roughness,
                TextureMap { channel: ColorChannel::Alpha, range: [1.0, 1.0 - glossiness], ..map },
            );
        } else {
            material.roughness = 1.0 - glossiness;
        }
    }

    fn read_specular_extensions(&mut self, material: &mut Material, extensions: &Value) {
        self.read_property(&mut material.ior, &extensions["KHR_materials_ior"], "ior");
        // The extension encodes an infinite IOR as 0.
        if material.ior == 0.0 {
            material.ior = INFINITE_IOR;
        }
        let json = &extensions["KHR_materials_specular"];
        self.read_factor_and_texture(&mut material.specular, TextureSlot::Specular, json, "specular");
        self.read_factor_and_texture(&mut material.specular_color, TextureSlot::SpecularColor, json, "specularColor");

        let json = &extensions["KHR_materials_anisotropy"];
        self.read_property(&mut material.anisotropy_strength, json, "anisotropyStrength");
        self.read_property(&mut material.anisotropy_rotation, json, "anisotropyRotation");
        self.read_texture(TextureSlot::Anisotropy, json, "anisotropyTexture");
    }

    fn read_layer_extensions(&mut self, material: &mut Material, extensions: &Value) {
        let json = &extensions["KHR_materials_clearcoat"];
        self.read_factor_and_texture(&mut material.clearcoat, TextureSlot::Clearcoat, json, "clearcoat");
        self.read_factor_and_texture(
            &mut material.clearcoat_roughness,
            TextureSlot::ClearcoatRoughness,
            json,
            "clearcoatRoughness",
        );
        self.read_property(&mut material.clearcoat_normal_scale, &json["clearcoatNormalTexture"], "scale");
        self.read_texture(TextureSlot::ClearcoatNormal, json, "clearcoatNormalTexture");

        let json = &extensions["KHR_materials_sheen"];
        self.read_factor_and_texture(&mut material.sheen_color, TextureSlot::SheenColor, json, "sheenColor");
        self.read_factor_and_texture(
            &mut material.sheen_roughness,
            TextureSlot::SheenRoughness,
            json,
            "sheenRoughness",
        );

        let json = &extensions["KHR_materials_iridescence"];
        self.read_factor_and_texture(&mut material.iridescence, TextureSlot::Iridescence, json, "iridescence");
        self.read_property(&mut material.iridescence_ior, json, "iridescenceIor");
        self.read_property(&mut material.iridescence_thickness_minimum, json, "iridescenceThicknessMinimum");
        self.read_property(&mut material.iridescence_thickness_maximum, json, "iridescenceThicknessMaximum");
        self.read_texture(TextureSlot::IridescenceThickness, json, "iridescenceThicknessTexture");
    }

    fn read_transmission_extensions(&mut self, material: &mut Material, extensions: &Value) {
        let json = &extensions["KHR_materials_transmission"];
        self.read_factor_and_texture(&mut material.transmission, TextureSlot::Transmission, json, "transmission");

        let json = &extensions["KHR_materials_volume"];
        self.read_factor_and_texture(&mut material.thickness, TextureSlot::Thickness, json, "thickness");
        self.read_property(&mut material.attenuation_color, json, "attenuationColor");
        self.read_property(&mut material.attenuation_distance, json, "attenuationDistance");
        self.read_property(&mut material.dispersion, &extensions["KHR_materials_dispersion"], "dispersion");

        let json = &extensions["KHR_materials_diffuse_transmission"];
        self.read_factor_and_texture(
            &mut material.diffuse_transmission,
            TextureSlot::DiffuseTransmission,
            json,
            "diffuseTransmission",
        );
        let color = &mut material.diffuse_transmission_color;
        self.read_factor_and_texture(color, TextureSlot::DiffuseTransmissionColor, json, "diffuseTransmissionColor");
    }

    /// Reads the pair of keys `<stem>Factor` and `<stem>Texture`.
    fn read_factor_and_texture<T: DeserializeOwned>(
        &mut self,
        factor: &mut T,
        slot: TextureSlot,
        json: &Value,
        stem: &str,
    ) {
        if json.is_object() {
            self.read_property(factor, json, &format!("{stem}Factor"));
            self.read_texture(slot, json, &format!("{stem}Texture"));
        }
    }

    /// Leaves `field` unchanged if `key` is absent.
    fn read_property<T: DeserializeOwned>(&mut self, field: &mut T, json: &Value, key: &str) {
        match json.get(key).map(T::deserialize) {
            Some(Ok(value)) => *field = value,
            Some(Err(error)) => self.warn_about_ignored_property(key, error.into()),
            None => {}
        }
    }

    fn read_texture(&mut self, slot: TextureSlot, json: &Value, key: &str) {
        let Some(info) = json.get(key).filter(|info| info["index"] != -1) else { return };
        let channel = if let TextureContent::Scalar(channel) = slot.content() { channel } else { ColorChannel::Red };
        match self.textures.convert_texture_map(info, channel, self.context) {
            Ok(map) => drop(self.maps.insert(slot, map)),
            Err(error) => self.warn_about_ignored_property(key, error),
        }
    }

    fn warn_about_ignored_property(&mut self, key: &str, error: anyhow::Error) {
        self.context
            .add_warning(WarningKind::from_error(&error), format!("In {}, {key} was ignored: {error:#}.", self.label));
    }
}
