//! The editable material properties, as tables for the Properties panel and scene files.

use glam::Vec3;

use super::property::{PropertyDescriptor, UNIT_RANGE, describe_field, make_choice};
use crate::{
    math::color::encode_srgb,
    scene::{AlphaMode, Material, TextureSlot},
    settings::{SettingKind, SettingValue, SrgbColor},
};

/// The core metallic-roughness properties. Overrides are applied in this order.
pub static SURFACE_PROPERTIES: &[PropertyDescriptor<Material>] = &[
    describe_field!("base_color", base_color, "Base color", Color),
    describe_field!("roughness", roughness, "Roughness", Number, UNIT_RANGE),
    describe_field!("metallic", metallic, "Metallic", Number, UNIT_RANGE),
    describe_field!("emissive", emissive, "Emission", Color),
    PropertyDescriptor {
        set: |material, value| {
            if let SettingValue::Number(opacity) = *value {
                material.opacity = opacity;
                if opacity < 1.0 {
                    enable_alpha_blending(material);
                }
            }
        },
        ..describe_field!("opacity", opacity, "Opacity", Number, UNIT_RANGE)
    },
    PropertyDescriptor {
        key: "alpha_mode",
        label: "Alpha mode",
        kind: SettingKind::Choice(&[make_choice("Opaque"), make_choice("Mask"), make_choice("Blend")]),
        range: UNIT_RANGE,
        get: |material| match material.alpha_mode {
            AlphaMode::Opaque => SettingValue::Choice("Opaque"),
            AlphaMode::Mask { .. } => SettingValue::Choice("Mask"),
            AlphaMode::Blend => SettingValue::Choice("Blend"),
        },
        set: |material, value| match value {
            SettingValue::Choice("Opaque") => material.alpha_mode = AlphaMode::Opaque,
            SettingValue::Choice("Mask") if matches!(material.alpha_mode, AlphaMode::Mask { .. }) => {}
            SettingValue::Choice("Mask") => material.alpha_mode = AlphaMode::Mask { cutoff: 0.5 },
            SettingValue::Choice("Blend") => material.alpha_mode = AlphaMode::Blend,
            _ => {}
        },
    },
    describe_field!("double_sided", double_sided, "Double-sided", Bool),
];

/// The properties and texture slots of one glTF material extension, or of a few related ones.
pub struct MaterialLayer {
    pub title: &'static str,
    pub properties: &'static [PropertyDescriptor<Material>],
    pub slots: &'static [(TextureSlot, &'static str)],
}

impl MaterialLayer {
    /// Returns whether `material` has a texture or a non-default value in this layer.
    pub fn is_used_by(&self, material: &Material) -> bool {
        let default_material = Material::default();
        self.properties.iter().any(|property| (property.get)(material) != (property.get)(&default_material))
            || self.slots.iter().any(|(slot, _)| material.maps.contains_key(slot))
    }
}

const FILM_THICKNESS_RANGE: [f32; 2] = [0.0, 2000.0];

pub static MATERIAL_LAYERS: &[MaterialLayer] = &[
    MaterialLayer {
        title: "Specular",
        properties: &[
            describe_field!("ior", ior, "IOR", Number, [1.0, 3.0]),
            describe_field!("specular", specular, "Weight", Number, UNIT_RANGE),
            describe_field!("specular_color", specular_color, "Color", Color),
        ],
        slots: &[(TextureSlot::Specular, "Weight map"), (TextureSlot::SpecularColor, "Color map")],
    },
    MaterialLayer {
        title: "Clearcoat",
        properties: &[
            describe_field!("clearcoat", clearcoat, "Weight", Number, UNIT_RANGE),
            describe_field!("clearcoat_roughness", clearcoat_roughness, "Roughness", Number, UNIT_RANGE),
            describe_field!("clearcoat_normal_scale", clearcoat_normal_scale, "Normal strength", Number, [0.0, 4.0]),
        ],
        slots: &[
            (TextureSlot::Clearcoat, "Weight map"),
            (TextureSlot::ClearcoatRoughness, "Roughness map"),
            (TextureSlot::ClearcoatNormal, "Normal map"),
        ],
    },
    MaterialLayer {
        title: "Sheen",
        properties: &[
            describe_field!("sheen_color", sheen_color, "Color", Color),
            describe_field!("sheen_roughness", sheen_roughness, "Roughness", Number, UNIT_RANGE),
        ],
        slots: &[(TextureSlot::SheenColor, "Color map"), (TextureSlot::SheenRoughness, "Roughness map")],
    },
    MaterialLayer {
        title: "Transmission and volume",
        properties: &[
            describe_field!("transmission", transmission, "Weight", Number, UNIT_RANGE),
            describe_field!("thickness", thickness, "Thickness", Number, [0.0, 1e4]),
            describe_field!("attenuation_color", attenuation_color, "Attenuation color", Color),
            PropertyDescriptor {
                key: "attenuation_distance",
                label: "Attenuation depth",
                kind: SettingKind::Number,
                range: [0.0, 1e4],
                get: |material| SettingValue::Number(material.attenuation_distance.unwrap_or(0.0)),
                set: |material, value| {
                    if let SettingValue::Number(distance) = *value {
                        material.attenuation_distance = (distance > 0.0).then_some(distance);
                    }
                },
            },
            describe_field!("dispersion", dispersion, "Dispersion", Number, [0.0, 10.0]),
        ],
        slots: &[(TextureSlot::Transmission, "Weight map"), (TextureSlot::Thickness, "Thickness map")],
    },
    MaterialLayer {
        title: "Diffuse transmission",
        properties: &[
            describe_field!("diffuse_transmission", diffuse_transmission, "Weight", Number, UNIT_RANGE),
            describe_field!("diffuse_transmission_color", diffuse_transmission_color, "Color", Color),
        ],
        slots: &[
            (TextureSlot::DiffuseTransmission, "Weight map"),
            (TextureSlot::DiffuseTransmissionColor, "Color map"),
        ],
    },
    MaterialLayer {
        title: "Iridescence",
        properties: &[
            describe_field!("iridescence", iridescence, "Weight", Number, UNIT_RANGE),
            describe_field!("iridescence_ior", iridescence_ior, "Film IOR", Number, [1.0, 3.0]),
            describe_field!(
                "iridescence_thickness_maximum",
                iridescence_thickness_maximum,
                "Max thickness (nm)",
                Number,
                FILM_THICKNESS_RANGE
            ),
            describe_field!(
                "iridescence_thickness_minimum",
                iridescence_thickness_minimum,
                "Min thickness (nm)",
                Number,
                FILM_THICKNESS_RANGE
            ),
        ],
        slots: &[(TextureSlot::Iridescence, "Weight map"), (TextureSlot::IridescenceThickness, "Thickness map")],
    },
    MaterialLayer {
        title: "Anisotropy",
        properties: &[
            describe_field!("anisotropy_strength", anisotropy_strength, "Strength", Number, UNIT_RANGE),
            describe_field!(
                "anisotropy_rotation",
                anisotropy_rotation,
                "Rotation",
                Number,
                [-360.0, 360.0],
                f32::to_degrees,
                f32::to_radians
            ),
        ],
        slots: &[(TextureSlot::Anisotropy, "Direction map")],
    },
];

pub static ADVANCED_PROPERTIES: &[PropertyDescriptor<Material>] = &[
    describe_field!("unlit", unlit, "Unlit", Bool),
    describe_field!("emissive_strength", emissive_strength, "Emission strength", Number, [0.0, 100.0]),
    describe_field!("normal_scale", normal_scale, "Normal strength", Number, [0.0, 4.0]),
    describe_field!("occlusion_strength", occlusion_strength, "AO strength", Number, UNIT_RANGE),
    PropertyDescriptor {
        key: "alpha_cutoff",
        label: "Alpha cutoff",
        kind: SettingKind::Number,
        range: UNIT_RANGE,
        get: |material| {
            SettingValue::Number(if let AlphaMode::Mask { cutoff } = material.alpha_mode { cutoff } else { 0.5 })
        },
        set: |material, value| {
            if let SettingValue::Number(cutoff) = *value {
                material.alpha_mode = AlphaMode::Mask { cutoff };
            }
        },
    },
];

fn enable_alpha_blending(material: &mut Material) {
    if material.alpha_mode == AlphaMode::Opaque {
        material.alpha_mode = AlphaMode::Blend;
    }
}

/// Sets the factor that multiplies the texture of `slot` to 1, so that a newly assigned texture appears unchanged.
pub(super) fn reset_slot_factor(material: &mut Material, slot: TextureSlot) {
    match slot {
        TextureSlot::Opacity => enable_alpha_blending(material),
        _ => {
            for property in iter_material_properties().filter(|property| property.key == slot.key()) {
                (property.set)(material, &SettingValue::Number(1.0));
                (property.set)(material, &SettingValue::Color(SrgbColor([255; 3])));
            }
        }
    }
}

pub fn iter_material_properties() -> impl Iterator<Item = &'static PropertyDescriptor<Material>> {
    // Setting `alpha_cutoff` selects the mask mode, so `alpha_mode` must come later to take precedence.
    ADVANCED_PROPERTIES
        .iter()
        .chain(SURFACE_PROPERTIES)
        .chain(MATERIAL_LAYERS.iter().flat_map(|layer| layer.properties))
}

fn encode_srgb_color(linear: Vec3) -> SrgbColor {
    SrgbColor(linear.to_array().map(|component| (encode_srgb(component) * 255.0).round() as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_property_round_trips_its_value() {
        for property in iter_material_properties() {
            let mut material = Material::default();
            let value = match (property.get)(&material) {
                SettingValue::Number(_) => SettingValue::Number(property.range[1] / 2.0),
                SettingValue::Color(_) => SettingValue::Color(SrgbColor([10, 128, 250])),
                SettingValue::Bool(is_enabled) => SettingValue::Bool(!is_enabled),
                _ => SettingValue::Choice("Blend"),
            };
            (property.set)(&mut material, &value);
            assert_eq!((property.get)(&material), value, "{}", property.key);
        }
    }
}
