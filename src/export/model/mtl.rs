//! The MTL file of an OBJ: Phong statements for older programs, and the PBR extension (`Pr`, `Pm` and so on).
//!
//! Some readers multiply a map by its factor and others ignore the factor, so factors are baked into the images.

use std::{f32::consts::TAU, fmt::Write};

use anyhow::Result;
use glam::{Affine2, Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    ExportContext,
    mesh_instance::{ExportMeshInstance, approximate_opacity},
    staged_files::{SIGNATURE, sanitize_name},
    texture::{ChannelPacking, ExportTextureSet},
};
use crate::scene::{ColorChannel, Material, TextureMap, TextureSlot, WrapMode};

/// A specular-glossiness material has a very large IOR, which is meaningless without its specular colour.
const MAX_IOR: f32 = 10.0;

pub struct MtlLibrary {
    pub file_name: String,
    /// One for each mesh instance.
    pub material_names: Vec<String>,
}

/// The statements under one `newmtl`. Each map statement has the index of its texture, whose file name comes later.
struct MtlMaterial {
    scalar_statements: String,
    map_statements: Vec<(String, usize)>,
}

/// Returns the map whose transformed coordinates become the mesh's only UV set.
pub fn get_primary_map(material: &Material) -> Option<&TextureMap> {
    material.maps.values().next()
}

/// Returns whether the base colour is baked into the vertex colours, which most readers show instead of it.
pub fn has_color_in_vertices(instance: &ExportMeshInstance) -> bool {
    !instance.mesh.colors.is_empty() && instance.find_color_map().is_none()
}

/// Returns `None` if every instance has the default material.
pub fn write_mtl(context: &mut ExportContext) -> Result<Option<MtlLibrary>> {
    if context.instances.iter().all(|instance| *instance.material() == Material::default()) {
        return Ok(None);
    }
    let (mut names, mut used_names) = (FxHashMap::default(), FxHashSet::default());
    let (mut definitions, mut textures, mut material_names) = (Vec::new(), ExportTextureSet::default(), Vec::new());
    for instance in context.instances {
        let name =
            names.entry((instance.get_material_identity(), has_color_in_vertices(instance))).or_insert_with(|| {
                let mut name = sanitize_name(if instance.material().name.is_empty() {
                    "Material"
                } else {
                    &instance.material().name
                });
                while !used_names.insert(name.to_lowercase()) {
                    name = format!("{name}_{}", definitions.len());
                }
                definitions.push((name.clone(), MtlMaterial::from_instance(instance, &mut textures, context)));
                name
            });
        material_names.push(name.clone());
    }
    let texture_names = textures.write_sidecars(context)?;
    let mut text = format!("# {SIGNATURE}. Colours are linear.\n");
    for (name, MtlMaterial { scalar_statements, map_statements }) in definitions {
        write!(text, "\nnewmtl {name}\n{scalar_statements}")?;
        map_statements
            .iter()
            .try_for_each(|(statement, texture)| writeln!(text, "{statement} {}", texture_names[*texture]))?;
    }
    Ok(Some(MtlLibrary { file_name: context.files.write_sidecar(".mtl", text.as_bytes())?, material_names }))
}

impl MtlMaterial {
    fn from_instance(
        instance: &ExportMeshInstance,
        textures: &mut ExportTextureSet,
        context: &mut ExportContext,
    ) -> Self {
        let (material, mut map_statements) = (instance.material(), Vec::new());
        let mut remainder = material.clone();
        remainder.opacity = approximate_opacity(material);
        if has_color_in_vertices(instance) {
            remainder.base_color = Vec3::ONE;
        }
        for (&slot, map) in material.maps.iter().filter(|(slot, _)| material.uses_slot(**slot)) {
            match format_map_options(map, material)
                .and_then(|options| Some((options, bake_map(slot, map, instance, &mut remainder)?)))
            {
                Some((options, (keyword, packing))) => {
                    let texture = textures.add_texture(packing);
                    if slot == TextureSlot::Normal {
                        // Blender ignores `norm`, and reads a normal map from `map_Bump`.
                        let options = format!(" -bm {}{options}", material.normal_scale);
                        map_statements
                            .extend([keyword, "map_Bump"].map(|keyword| (format!("{keyword}{options}"), texture)));
                    } else {
                        map_statements.push((format!("{keyword}{options}"), texture));
                    }
                }
                None => {
                    // Without its map, the whole surface would be emissive.
                    remainder.emissive *= f32::from(slot != TextureSlot::Emissive);
                    context
                        .add_warning(format!("OBJ does not support some of the {} maps.", slot.label().to_lowercase()));
                }
            }
        }
        let losses = [
            (material.transmission > 0.0, "transmission, which becomes transparency"),
            (material.iridescence > 0.0, "iridescence"),
            (material.diffuse_transmission > 0.0, "diffuse transmission"),
            (material.specular != 1.0 || material.specular_color != Vec3::ONE, "specular strength or colour"),
            (
                material.uses_slot(TextureSlot::Opacity)
                    && instance.mesh.colors.iter().any(|color| color[3] < u16::MAX),
                "vertex alpha",
            ),
            (material.unlit, "unlit materials"),
        ];
        for (_, name) in losses.iter().filter(|(is_lost, _)| *is_lost) {
            context.add_warning(format!("OBJ does not support {name}."));
        }
        Self { scalar_statements: format_scalar_statements(&remainder), map_statements }
    }
}

fn format_scalar_statements(material: &Material) -> String {
    let format_color = |Vec3 { x, y, z }| format!("{x} {y} {z}");
    // The inverse of the importer's conversion from a Phong exponent to roughness.
    let exponent = (2.0 / material.roughness.powi(4) - 2.0).min(1000.0);
    let ior = Some(material.finite_ior()).filter(|&ior| ior <= MAX_IOR).unwrap_or(Material::default().ior);
    let statements = [
        ("Kd", format_color(material.base_color), true),
        ("Ks", format_color(Vec3::splat(0.5)), true),
        ("Ns", exponent.round().to_string(), true),
        ("Ke", format_color(material.emissive * material.emissive_strength), material.emissive != Vec3::ZERO),
        ("Ni", ior.to_string(), true),
        ("d", material.opacity.to_string(), true),
        ("illum", 2.to_string(), true),
        ("Pr", material.roughness.to_string(), true),
        ("Pm", material.metallic.to_string(), true),
        ("Ps", format_color(material.sheen_color), material.uses_slot(TextureSlot::SheenColor)),
        ("Pc", material.clearcoat.to_string(), material.uses_slot(TextureSlot::Clearcoat)),
        ("Pcr", material.clearcoat_roughness.to_string(), material.uses_slot(TextureSlot::Clearcoat)),
        ("aniso", material.anisotropy_strength.to_string(), material.uses_slot(TextureSlot::Anisotropy)),
        ("anisor", (material.anisotropy_rotation / TAU).to_string(), material.uses_slot(TextureSlot::Anisotropy)),
    ];
    statements.iter().filter(|(.., is_written)| *is_written).map(|(key, value, _)| format!("{key} {value}\n")).collect()
}

/// Returns the keyword and the image for `slot`, if MTL supports it. A factor that is baked into the image is reset in
/// `remainder`.
fn bake_map(
    slot: TextureSlot,
    map: &TextureMap,
    instance: &ExportMeshInstance,
    remainder: &mut Material,
) -> Option<(&'static str, ChannelPacking)> {
    let images = &instance.object.appearance.images;
    let image = &images[map.image];
    let bake_color = |color: &mut Vec3| ChannelPacking::from_tinted_image(image, std::mem::replace(color, Vec3::ONE));
    let bake_factor = |factor: &mut f32| {
        let factor = std::mem::replace(factor, 1.0);
        ChannelPacking::from_image(image)
            .with_scalar_map(ColorChannel::Red, map, images, |value| value * factor)
            .into_grayscale()
    };
    Some(match slot {
        TextureSlot::BaseColor => ("map_Kd", bake_color(&mut remainder.base_color)),
        TextureSlot::Opacity => {
            remainder.opacity = 1.0;
            (
                "map_d",
                ChannelPacking::from_image(image)
                    .with_opacity(ColorChannel::Red, instance.material(), map, images)
                    .into_grayscale(),
            )
        }
        TextureSlot::Normal => ("norm", ChannelPacking::from_normal_map(image, map)),
        TextureSlot::Roughness => ("map_Pr", bake_factor(&mut remainder.roughness)),
        TextureSlot::Metallic => ("map_Pm", bake_factor(&mut remainder.metallic)),
        TextureSlot::Clearcoat => ("map_Pc", bake_factor(&mut remainder.clearcoat)),
        TextureSlot::Occlusion => {
            let apply_strength = |value: f32| 1.0 + remainder.occlusion_strength * (value - 1.0);
            (
                "map_ao",
                ChannelPacking::from_image(image)
                    .with_scalar_map(ColorChannel::Red, map, images, apply_strength)
                    .into_grayscale(),
            )
        }
        TextureSlot::Emissive => ("map_Ke", bake_color(&mut remainder.emissive)),
        TextureSlot::SheenColor => ("map_Ps", bake_color(&mut remainder.sheen_color)),
        TextureSlot::SpecularColor if remainder.finite_ior() <= MAX_IOR => {
            ("map_Ks", bake_color(&mut remainder.specular_color))
        }
        _ => return None,
    })
}

/// Returns `None` if `map` is rotated relative to the primary map or has another UV set, which MTL cannot express.
fn format_map_options(map: &TextureMap, material: &Material) -> Option<String> {
    let primary_map = get_primary_map(material).filter(|primary_map| primary_map.uv_set == map.uv_set)?;
    let mut options = if map.sampler.wrap == [WrapMode::Clamp; 2] { " -clamp on" } else { "" }.to_owned();
    if map.uv_transform != primary_map.uv_transform {
        let Affine2 { matrix2, translation } = map.uv_transform * primary_map.uv_transform.inverse();
        let Vec2 { x: width, y: height } = matrix2.diagonal();
        let is_axis_aligned = matrix2.x_axis.y.abs() + matrix2.y_axis.x.abs() < 1e-5;
        // In MTL, v points up.
        let (left, bottom) = (translation.x, 1.0 - height - translation.y);
        options += &is_axis_aligned.then(|| format!(" -s {width} {height} 1 -o {left} {bottom} 0"))?;
    }
    Some(options)
}
