//! Converts Assimp materials, which are lists of key-value properties. The keys are defined in `material.h`.

use std::mem;

use glam::{Affine2, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::{
    WorkerOutput,
    ffi::*,
    preprocessor_output::{AssimpFormat, PreprocessorOutput},
};
use crate::{
    import::{
        Warning, WarningKind,
        conventions::{flip_uv_transform, replace_factor_with_map},
        phong::PhongMaterial,
    },
    math::color::decode_srgb,
    scene::{ColorChannel, ImageId, MAX_UV_SETS, Material, TextureMap, TextureSampler, TextureSlot, WrapMode},
};

const TEXTURE_SLOTS: [(aiTextureType, TextureSlot); 7] = [
    (aiTextureType_aiTextureType_DIFFUSE, TextureSlot::BaseColor),
    (aiTextureType_aiTextureType_OPACITY, TextureSlot::Opacity),
    (aiTextureType_aiTextureType_HEIGHT, TextureSlot::Normal),
    (aiTextureType_aiTextureType_NORMALS, TextureSlot::Normal),
    (aiTextureType_aiTextureType_SHININESS, TextureSlot::Roughness),
    (aiTextureType_aiTextureType_EMISSIVE, TextureSlot::Emissive),
    (aiTextureType_aiTextureType_SPECULAR, TextureSlot::SpecularColor),
];

pub fn add_materials(
    source: AssimpRef<aiScene>,
    format: AssimpFormat,
    preprocessed: &mut PreprocessorOutput,
    model: &mut WorkerOutput,
) {
    let mut embedded = mem::take(&mut preprocessed.embedded_images);
    let meshes_by_material: FxHashMap<_, _> = source.meshes().map(|mesh| (mesh.mMaterialIndex, mesh)).collect();
    let mut images = FxHashMap::default();
    for (index, material) in (0..).zip(source.materials()) {
        let properties = MaterialProperties { material, texture_type: aiTextureType_aiTextureType_NONE };
        let name =
            properties.get_string("?mat.name").filter(|name| !matches!(&**name, "DefaultMaterial" | "%%%DEFAULT"));
        let (Some(name), Some(&mesh)) = (name, meshes_by_material.get(&index)) else {
            model.materials.push(None);
            continue;
        };
        let mut converted = convert_factors(properties, name, format, preprocessed);
        for (texture_type, slot) in TEXTURE_SLOTS {
            let properties = MaterialProperties { material, texture_type };
            let Some(name) = properties.get_string("$tex.file").filter(|name| !name.is_empty()) else { continue };
            let image = *images.entry(name).or_insert_with_key(|name| {
                model.images.push((name.clone(), embedded.remove(name)));
                ImageId::new(model.images.len() - 1)
            });
            assign_texture_map(&mut converted, slot, convert_texture_map(properties, image, mesh, format));
        }
        model.materials.push(Some(converted));
    }
}

/// The properties of a material, or of its first texture of `texture_type`.
#[derive(Clone, Copy)]
struct MaterialProperties {
    material: AssimpRef<aiMaterial>,
    texture_type: aiTextureType,
}

impl MaterialProperties {
    fn get_bytes(self, key: &str) -> Option<&'static [u8]> {
        let mut properties =
            self.material.properties().filter(|item| (item.mSemantic, item.mIndex) == (self.texture_type, 0));
        properties.find(|item| decode_string(&item.mKey) == key).map(|item| item.bytes())
    }

    /// A string property is a 4-byte length, the characters and a NUL terminator.
    fn get_string(self, key: &str) -> Option<String> {
        Some(crate::import::text::decode_name(self.get_bytes(key)?.get(4..)?.split_last()?.1))
    }

    fn get_floats<const N: usize>(self, key: &str) -> Option<[f32; N]> {
        Some(self.get_bytes(key)?.as_chunks().0.first_chunk()?.map(f32::from_ne_bytes))
    }

    fn get_float(self, key: &str) -> Option<f32> {
        self.get_floats(key).map(|[number]| number)
    }

    fn get_integer(self, key: &str) -> Option<u32> {
        self.get_float(key).map(f32::to_bits)
    }
}

/// Converts everything except the texture maps.
fn convert_factors(
    properties: MaterialProperties,
    name: String,
    format: AssimpFormat,
    preprocessed: &mut PreprocessorOutput,
) -> Material {
    let is_from_sketchup = preprocessed.is_from_sketchup;
    // COLLADA exporters other than SketchUp write linear colours. The other formats store sRGB.
    let is_linear = format == AssimpFormat::Collada && !is_from_sketchup;
    let read_color = |key| {
        properties.get_floats(key).map(Vec3::from).map(|color| if is_linear { color } else { color.map(decode_srgb) })
    };
    let shading = properties.get_integer("$mat.shadingm");
    let is_lambert = shading == Some(aiShadingMode_aiShadingMode_Gouraud);
    let alpha = properties.get_floats::<4>("$clr.diffuse").map(|color| color[3]).filter(|&alpha| alpha > 0.0);
    let mut phong = PhongMaterial {
        diffuse: read_color("$clr.diffuse"),
        specular: if is_lambert { Some(Vec3::ZERO) } else { read_color("$clr.specular") },
        shininess: properties.get_float("$mat.shininess"),
        emissive: read_color("$clr.emissive").unwrap_or_default(),
        opacity: properties.get_float("$mat.opacity").or(alpha),
    };
    if format == AssimpFormat::ThreeDs {
        // 3DS stores both as percentages: shininess of a 10-stop exponent range, and emission of the diffuse colour.
        phong.shininess = phong.shininess.map(|percentage| (percentage / 10.0).exp2());
        phong.emissive *= phong.diffuse.unwrap_or_default();
    }
    // Many exporters invert COLLADA's transparency value. Only SketchUp uses an opacity of 0 to hide faces.
    if format == AssimpFormat::Collada && !is_from_sketchup && phong.opacity == Some(0.0) {
        let message = "Materials with an opacity of 0 are rendered as opaque.";
        preprocessed.warnings.push(Warning::new_note(WarningKind::HeuristicApplied, message));
        phong.opacity = None;
    }
    let mut material = phong.into_material(name);
    // SketchUp writes each back face as a separate coincident face, unless the material is two-sided.
    material.double_sided = !is_from_sketchup || properties.get_integer("$mat.twosided") == Some(1);
    material.unlit = shading == Some(aiShadingMode_aiShadingMode_NoShading);
    if material.unlit && material.emissive != Vec3::ZERO {
        material.base_color = mem::take(&mut material.emissive);
    }
    material
}

fn convert_texture_map(
    properties: MaterialProperties,
    image: ImageId,
    mesh: AssimpRef<aiMesh>,
    format: AssimpFormat,
) -> TextureMap {
    let read_wrap_mode = |key| match properties.get_integer(key).unwrap_or(aiTextureMapMode_aiTextureMapMode_Wrap) {
        mode if mode == aiTextureMapMode_aiTextureMapMode_Wrap => WrapMode::Repeat,
        mode if mode == aiTextureMapMode_aiTextureMapMode_Mirror => WrapMode::Mirror,
        _ => WrapMode::Clamp,
    };
    let [u, v, width, height, angle] = properties.get_floats("$tex.uvtrafo").unwrap_or([0.0, 0.0, 1.0, 1.0, 0.0]);
    // The rotation is about the image centre. Assimp's COLLADA importer leaves the angle in degrees.
    let angle = if format == AssimpFormat::Collada { angle.to_radians() } else { angle };
    let to_center = Affine2::from_translation(Vec2::splat(0.5));
    let rotation = to_center * Affine2::from_angle(angle) * to_center.inverse();
    let uv_transform = Affine2::from_scale_angle_translation(Vec2::new(width, height), 0.0, Vec2::new(u, v)) * rotation;
    let uv_channel = properties.get_integer("$tex.uvwsrc").unwrap_or(0) as usize;
    TextureMap {
        uv_set: mesh.iter_uv_sets().take(MAX_UV_SETS).position(|(channel, _)| channel == uv_channel).unwrap_or(0),
        uv_transform: flip_uv_transform(uv_transform),
        sampler: TextureSampler {
            wrap: ["$tex.mapmodeu", "$tex.mapmodev"].map(read_wrap_mode),
            ..TextureSampler::default()
        },
        ..TextureMap::new(image, ColorChannel::Red)
    }
}

fn assign_texture_map(material: &mut Material, slot: TextureSlot, mut map: TextureMap) {
    // A COLLADA `<constant>` material stores its colour texture as emission.
    let slot = if material.unlit && slot == TextureSlot::Emissive { TextureSlot::BaseColor } else { slot };
    if slot == TextureSlot::Roughness {
        map.range = [1.0, 0.0];
    }
    replace_factor_with_map(material, slot, map);
}
