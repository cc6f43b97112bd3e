//! MTL material libraries, and their conversion to PBR materials.
//!
//! There are three dialects: the Phong materials of Wavefront's specification, the PBR keys (`Pr`, `Pm` and so on) that
//! Exocortex proposed, and Blender's use of Phong keys for the parameters of its Principled BSDF.

use std::{f32::consts::TAU, path::PathBuf};

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    map_statement::MapStatement,
    prescan::ObjPrescan,
    syntax::{for_each_statement, strip_comment},
};
use crate::{
    import::{
        ImportContext, Warning, WarningKind, mesh_building,
        phong::PhongMaterial,
        text::{self, LineTokens},
    },
    math::color::decode_srgb,
    scene::{AlphaMode, ColorChannel, Material, MaterialId, TextureSlot},
};

/// The `usemtl` names that exporters write for faces without a material.
const NULL_MATERIAL_NAMES: [&str; 5] = ["", "(null)", "none", "default", "off"];

/// The statements of one `newmtl` block.
#[derive(Default)]
struct MtlDefinition {
    /// The arguments of each statement, by lowercase keyword.
    statements: FxHashMap<Vec<u8>, Vec<u8>>,
    is_from_blender: bool,
    is_from_sketchup: bool,
    /// Whether the exporter is a voxel editor, whose textures are pixel art or palettes.
    is_pixel_art: bool,
    /// The directory of the MTL file, which map paths are relative to.
    directory: Option<PathBuf>,
}

impl MtlDefinition {
    fn get_arguments(&self, keyword: &str) -> Option<LineTokens<'_>> {
        self.statements.get(keyword.as_bytes()).map(|arguments| LineTokens(arguments))
    }

    /// Returns the first numeric argument, skipping options such as `-halo`.
    fn parse_number(&self, keyword: &str) -> Option<f32> {
        let number = strip_comment(self.get_arguments(keyword)?).find_map(text::parse_number)? as f32;
        number.is_finite().then_some(number)
    }

    /// A single number is a gray level.
    fn parse_color(&self, keyword: &str) -> Option<Vec3> {
        let color = strip_comment(self.get_arguments(keyword)?).next_vector().map(|color| color.as_vec3());
        Some(color.filter(|color| color.is_finite()).or(self.parse_number(keyword).map(Vec3::splat))?.max(Vec3::ZERO))
    }
}

#[derive(Default)]
pub struct MtlMaterialTable {
    definitions: FxHashMap<String, MtlDefinition>,
    /// The names in `definitions`, for case-insensitive lookup.
    names_by_lowercase: FxHashMap<String, String>,
    /// The material of a file without `usemtl`. Some scanners define one material and never reference it.
    implicit_name: Option<String>,
    materials: FxHashMap<String, MaterialId>,
}

impl MtlMaterialTable {
    pub fn read_libraries(prescan: &ObjPrescan, context: &mut ImportContext) -> Self {
        let (mut library, mut warnings, mut visited_names) = (Self::default(), Vec::new(), FxHashSet::default());
        // One statement may list several files, whose names may contain spaces.
        let names = prescan.library_names.iter().flat_map(|names| names.split_inclusive(".mtl "));
        for name in names.map(str::trim).filter(|name| !name.is_empty() && visited_names.insert(*name)) {
            match context.read_companion(name) {
                Ok(bytes) => library.parse_file(&bytes, context.companion_directory()),
                Err(error) => warnings.push(Warning::new_problem(
                    WarningKind::from_error(&error),
                    format!("The material library {name} cannot be read: {error:#}."),
                )),
            }
        }
        // If a model and its library were renamed, `mtllib` still has the old name.
        let fallback_name = format!("{}.mtl", context.get_model_name());
        if library.definitions.is_empty()
            && (prescan.material_statement_count > 0 || !warnings.is_empty())
            && !visited_names.contains(fallback_name.as_str())
            && let Ok(bytes) = context.read_companion(&fallback_name)
        {
            library.parse_file(&bytes, context.companion_directory());
            warnings.push(Warning::new_problem(
                WarningKind::HeuristicApplied,
                format!("Materials are taken from {fallback_name}, which the model does not reference."),
            ));
        }
        context.record_warnings(warnings);
        if prescan.material_statement_count == 0 && library.definitions.len() == 1 {
            library.implicit_name = library.definitions.keys().next().cloned();
        }
        library
    }

    fn parse_file(&mut self, bytes: &[u8], directory: Option<PathBuf>) {
        let text = text::decode_text(bytes);
        let header = text.lines().take_while(|line| !line.contains("newmtl")).collect::<String>().to_lowercase();
        let (is_from_blender, is_from_sketchup) = (header.contains("blender"), header.contains("sketchup"));
        let is_pixel_art = ["blockbench", "magicavoxel", "mineways"].iter().any(|exporter| header.contains(exporter));
        let mut current_name = None;
        for_each_statement(text.as_bytes(), |_, keyword, tokens| {
            if keyword.eq_ignore_ascii_case(b"newmtl") {
                let name = current_name.insert(text::decode_name(tokens.trim_remainder()));
                self.names_by_lowercase.insert(name.to_lowercase(), name.clone());
                self.definitions.insert(
                    name.clone(),
                    MtlDefinition {
                        is_from_blender,
                        is_from_sketchup,
                        is_pixel_art,
                        directory: directory.clone(),
                        ..Default::default()
                    },
                );
            } else if let Some(definition) = current_name.as_ref().and_then(|name| self.definitions.get_mut(name)) {
                definition.statements.insert(keyword.to_ascii_lowercase(), tokens.trim_remainder().into());
            }
        });
    }

    /// Returns the material for `usemtl name`. The first call creates it and requests its images.
    pub fn ensure_material(&mut self, name: Option<&str>, context: &mut ImportContext) -> MaterialId {
        let Some(name) = name.or(self.implicit_name.as_deref()) else { return context.ensure_default_material() };
        if let Some(&material) = self.materials.get(name) {
            return material;
        }
        let material = match self.find_definition(name) {
            Some(definition) => {
                context.set_companion_directory(definition.directory.clone());
                convert_material(name, definition, context)
            }
            None if NULL_MATERIAL_NAMES.iter().any(|null_name| name.eq_ignore_ascii_case(null_name)) => {
                return context.ensure_default_material();
            }
            None => {
                context.add_warning(
                    WarningKind::MissingResource,
                    match self.definitions.is_empty() {
                        true => "The model uses materials, but none are defined.".into(),
                        false => format!("The material {name} is not defined."),
                    },
                );
                Material { name: name.into(), ..Material::default() }
            }
        };
        *self.materials.entry(name.into()).or_insert(context.add_material(material))
    }

    fn find_definition(&self, name: &str) -> Option<&MtlDefinition> {
        let uncommented = name.split_once(" #").map_or(name, |(name, _)| name.trim_end());
        let find_ignoring_case = || self.definitions.get(self.names_by_lowercase.get(&uncommented.to_lowercase())?);
        self.definitions.get(name).or_else(find_ignoring_case)
    }
}

/// The lowercase keywords for each slot, in order of precedence.
const MAP_KEYWORDS: &[(TextureSlot, ColorChannel, &[&str])] = &[
    (TextureSlot::BaseColor, ColorChannel::Red, &["map_kd"]),
    (TextureSlot::Opacity, ColorChannel::Alpha, &["map_d", "map_opacity", "map_tr"]),
    (TextureSlot::Normal, ColorChannel::Red, &["norm", "map_kn", "map_normal", "map_bump", "bump"]),
    (TextureSlot::Roughness, ColorChannel::Green, &["map_pr", "map_orm", "map_ns"]),
    (TextureSlot::Metallic, ColorChannel::Blue, &["map_pm", "map_orm", "map_refl", "refl"]),
    (TextureSlot::Occlusion, ColorChannel::Red, &["map_ao", "map_orm"]),
    (TextureSlot::Emissive, ColorChannel::Red, &["map_ke", "map_emissive"]),
    (TextureSlot::SpecularColor, ColorChannel::Red, &["map_ks"]),
    (TextureSlot::SheenColor, ColorChannel::Red, &["map_ps"]),
    (TextureSlot::Clearcoat, ColorChannel::Red, &["map_pc"]),
];

fn convert_material(name: &str, definition: &MtlDefinition, context: &mut ImportContext) -> Material {
    let is_pbr = definition.is_from_blender || ["pr", "pm"].iter().any(|key| definition.get_arguments(key).is_some());
    let mut material = read_phong_keys(definition, is_pbr).into_material(name);
    let strength = material.emissive.max_element().max(1.0);
    (material.emissive, material.emissive_strength) = (material.emissive / strength, strength);
    if definition.is_from_blender {
        read_blender_keys(definition, &mut material);
    }
    if is_pbr {
        read_pbr_keys(definition, &mut material);
    }
    if !definition.is_from_blender {
        read_glass_keys(definition, &mut material);
    }
    for &(slot, channel, keywords) in MAP_KEYWORDS {
        let parse = |&keyword| Some((keyword, MapStatement::parse_statement(definition.get_arguments(keyword)?)?));
        if let Some((keyword, statement)) = keywords.iter().find_map(parse) {
            add_map(&mut material, (slot, channel), keyword, &statement, definition, context);
        }
    }
    if ["disp", "map_disp"].iter().any(|keyword| definition.get_arguments(keyword).is_some()) {
        context.add_note(WarningKind::UnsupportedFeature, "Displacement maps are not supported.");
    }
    if definition.get_arguments("map_ka").is_some() && definition.get_arguments("map_kd").is_none() {
        context.add_note(
            WarningKind::UnsupportedFeature,
            "Ambient maps (map_Ka) are ignored, because they may contain either color or occlusion.",
        );
    }
    material
}

/// PBR exporters write linear colors. Legacy exporters write sRGB.
fn read_phong_keys(definition: &MtlDefinition, is_linear: bool) -> PhongMaterial {
    let to_linear = |color: Vec3| if is_linear { color } else { color.map(decode_srgb) };
    let normalize = |color: Vec3| color / mesh_building::detect_color_scale([f64::from(color.max_element())]) as f32;
    // `Tr` is transparency, but MeshLab and others have written `Tr 1` on opaque materials.
    let from_transparency =
        definition.parse_number("tr").filter(|&transparency| transparency < 1.0).map(|transparency| 1.0 - transparency);
    PhongMaterial {
        diffuse: definition.parse_color("kd").map(normalize).map(to_linear),
        specular: definition.parse_color("ks").map(to_linear),
        shininess: definition.parse_number("ns"),
        emissive: definition.parse_color("ke").map_or(Vec3::ZERO, to_linear),
        opacity: definition.parse_number("d").or(from_transparency).map(|opacity| opacity.clamp(0.0, 1.0)),
    }
}

fn read_blender_keys(definition: &MtlDefinition, material: &mut Material) {
    if let Some(exponent) = definition.parse_number("ns") {
        material.roughness = 1.0 - (exponent / 1000.0).clamp(0.0, 1.0).sqrt();
    }
    if let Some(level) = definition.parse_number("ks") {
        material.specular = (2.0 * level).clamp(0.0, 1.0);
    }
    // Blender marks a metal with a reflective illumination model, and stores its metallic factor in `Ka`.
    if matches!(definition.parse_number("illum"), Some(3.0 | 6.0)) {
        material.metallic = definition.parse_number("ka").unwrap_or(1.0).clamp(0.0, 1.0);
    }
    if definition.get_arguments("pr").is_some() {
        material.transmission = definition.parse_number("tf").unwrap_or(0.0).clamp(0.0, 1.0);
    }
}

/// Illumination models 6 and 7 are refractive glass, and 4 and 9 are thin glass. `Tf` is the transmission filter color.
fn read_glass_keys(definition: &MtlDefinition, material: &mut Material) {
    // Exporters also write these models on opaque materials, without `Tf` or with neutral values.
    let Some(filter) = definition.parse_color("tf").filter(|&filter| filter != Vec3::ZERO) else { return };
    let ior = definition.parse_number("ni").filter(|&ior| ior > 1.0);
    material.thickness = match definition.parse_number("illum") {
        // Reduced to the size of the mesh once that is known.
        Some(6.0 | 7.0) => f32::MAX,
        Some(4.0 | 9.0) if ior.is_some() && filter != Vec3::ONE => 0.0,
        _ => return,
    };
    (material.transmission, material.base_color, material.ior) =
        (1.0, filter.min(Vec3::ONE), ior.unwrap_or(material.ior));
    // `d` is the fallback for renderers without glass.
    (material.opacity, material.alpha_mode) = (1.0, AlphaMode::Opaque);
    // `Ns` affects only the specular highlight, so it must not blur the transmission.
    material.roughness = definition.parse_number("pr").unwrap_or(0.0).clamp(0.0, 1.0);
}

fn read_pbr_keys(definition: &MtlDefinition, material: &mut Material) {
    for (keyword, value) in [
        ("pr", &mut material.roughness),
        ("pm", &mut material.metallic),
        ("pc", &mut material.clearcoat),
        ("pcr", &mut material.clearcoat_roughness),
        ("aniso", &mut material.anisotropy_strength),
    ] {
        *value = definition.parse_number(keyword).map_or(*value, |number| number.clamp(0.0, 1.0));
    }
    material.anisotropy_rotation = TAU * definition.parse_number("anisor").unwrap_or(0.0);
    material.sheen_color = definition.parse_color("ps").unwrap_or_default().min(Vec3::ONE);
    material.sheen_roughness = 0.5;
    material.ior = definition.parse_number("ni").filter(|&ior| ior > 1.0).unwrap_or(material.ior);
}

/// A map replaces the factor of its slot, which exporters leave at an arbitrary value.
fn add_map(
    material: &mut Material,
    (slot, channel): (TextureSlot, ColorChannel),
    keyword: &str,
    statement: &MapStatement,
    definition: &MtlDefinition,
    context: &mut ImportContext,
) {
    // Outside Blender, `refl` is an environment map and `map_Ns` is gloss, unless the file name indicates otherwise.
    let is_map_of = |word| definition.is_from_blender || statement.file_name.to_lowercase().contains(word);
    if keyword.ends_with("refl") && !is_map_of("metal") {
        return;
    }
    let mut map = statement.create_map(channel, context);
    map.sampler.nearest = definition.is_pixel_art;
    match slot {
        _ if !context.has_image(map.image) => {}
        // SketchUp writes the average color of the image.
        TextureSlot::BaseColor if definition.is_from_blender || definition.is_from_sketchup => {
            material.base_color = Vec3::ONE
        }
        TextureSlot::Normal => material.normal_scale = statement.bump_scale,
        TextureSlot::Roughness => material.roughness = 1.0,
        TextureSlot::Metallic => material.metallic = 1.0,
        TextureSlot::SheenColor => material.sheen_color = Vec3::ONE,
        TextureSlot::Clearcoat => material.clearcoat = 1.0,
        _ => {}
    }
    if keyword == "map_ns" && !is_map_of("rough") {
        map.range.reverse();
    }
    if keyword.ends_with("bump") {
        context.mark_possible_height_map(map.image);
    }
    material.maps.insert(slot, map);
}
