//! Materials, textures and variants.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec2, Vec3};
use micro3d::scene::{AlphaMode, ColorChannel, Material, TextureSampler, TextureSlot, WrapMode};

use super::*;

const PIXEL: [u8; 4] = [10, 20, 30, 40];

/// Creates a triangle with `material`, which can reference texture 0.
pub fn create_textured_file(material: Value) -> GltfBuilder {
    let mut file = GltfBuilder::with_triangle();
    file.add_attribute("TEXCOORD_0", F32, &[[0.0_f32; 2]; 3]);
    file.add_attribute("TEXCOORD_1", F32, &[[1.0_f32; 2]; 3]);
    let view = file.add_buffer_view(&support::encode_png(&[PIXEL]));
    file.push_item("images", json!({"bufferView": view}));
    file.push_item("textures", json!({"source": 0}));
    file.primitive_mut()["material"] = file.push_item("materials", material).into();
    file
}

fn load_first_material(file: &GltfBuilder) -> Material {
    support::get_mesh_material(&file.load_model().scene, 0).clone()
}

#[test]
fn uses_default_material_of_the_specification() {
    let Material { base_color, metallic, roughness, double_sided, .. } =
        load_first_material(&GltfBuilder::with_triangle());
    assert_eq!((base_color, metallic, roughness, double_sided), (Vec3::ONE, 1.0, 1.0, false));
}

#[test]
fn adds_opacity_map_only_for_non_opaque_alpha_mode() {
    let mut file = create_textured_file(json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
    assert!(load_first_material(&file).maps.keys().eq(&[TextureSlot::BaseColor]));
    file.json["materials"][0]["alphaMode"] = "MASK".into();
    let Material { alpha_mode, maps, .. } = load_first_material(&file);
    assert_eq!(
        (alpha_mode, maps[&TextureSlot::Opacity].channel),
        (AlphaMode::Mask { cutoff: 0.5 }, ColorChannel::Alpha)
    );
    assert_eq!(maps[&TextureSlot::Opacity].image, maps[&TextureSlot::BaseColor].image);
}

#[test]
fn reads_sampler_uv_set_and_texture_transform() {
    let transform = json!({"offset": [0, 1], "rotation": FRAC_PI_2, "scale": [2, 3], "texCoord": 1});
    let mut file = create_textured_file(
        json!({"emissiveTexture": {"index": 0, "extensions": {"KHR_texture_transform": transform}}}),
    );
    file.json["textures"][0]["sampler"] = file.push_item("samplers", json!({"magFilter": 9728, "wrapT": 33648})).into();
    let map = &load_first_material(&file).maps[&TextureSlot::Emissive];
    assert_eq!(
        (map.uv_set, map.sampler),
        (1, TextureSampler { wrap: [WrapMode::Repeat, WrapMode::Mirror], nearest: true, ..TextureSampler::default() })
    );
    // A 90° rotation maps +u to -v, and +v to +u.
    assert!(map.uv_transform.transform_point2(Vec2::ONE).abs_diff_eq(Vec2::new(3.0, -1.0), 1e-6));
}

#[test]
fn prefers_extension_image_without_loading_fallback() {
    let mut file = create_textured_file(json!({"emissiveTexture": {"index": 0}}));
    let mut webp = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(1, 1, PIXEL.into()).write_to(&mut webp, image::ImageFormat::WebP).unwrap();
    file.json["images"] = json!([{"uri": "absent.png"}, {"uri": encode_data_uri(webp.get_ref())}]);
    file.json["textures"][0]["extensions"] = json!({"EXT_texture_webp": {"source": 1}});
    let imported = file.load_model();
    assert_eq!(support::get_slot_image(&imported.scene, TextureSlot::Emissive).unwrap().pixels.read_pixel(0), PIXEL);
    assert_eq!(imported.warnings, []);
}

#[test]
fn converts_specular_glossiness_losslessly() {
    let model =
        json!({"specularFactor": [0.5, 0.25, 0], "glossinessFactor": 0.75, "specularGlossinessTexture": {"index": 0}});
    let material = load_first_material(&create_textured_file(
        json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": model}}),
    ));
    let reflectance = ((material.ior - 1.0) / (material.ior + 1.0)).powi(2) * material.specular_color;
    assert!(reflectance.abs_diff_eq(Vec3::new(0.5, 0.25, 0.0), 0.005));
    let gloss = &material.maps[&TextureSlot::Roughness];
    assert_eq!(
        (material.metallic, material.roughness, gloss.channel, gloss.range),
        (0.0, 1.0, ColorChannel::Alpha, [1.0, 0.25])
    );
}

#[test]
fn reads_factors_and_textures_of_every_material_extension() {
    let map = json!({"index": 0, "scale": 2});
    let actual = load_first_material(&create_textured_file(json!({
        "alphaMode": "BLEND", "normalTexture": map, "occlusionTexture": map, "emissiveTexture": map,
        "pbrMetallicRoughness": {"baseColorTexture": map, "metallicRoughnessTexture": map},
        "extensions": {
            "KHR_materials_unlit": {},
            "KHR_materials_emissive_strength": {"emissiveStrength": 8},
            "KHR_materials_ior": {"ior": 1.25},
            "KHR_materials_dispersion": {"dispersion": 0.01},
            "KHR_materials_specular": {"specularFactor": 0.02, "specularTexture": map, "specularColorTexture": map},
            "KHR_materials_clearcoat": {"clearcoatFactor": 0.03, "clearcoatRoughnessFactor": 0.04,
                "clearcoatTexture": map, "clearcoatRoughnessTexture": map, "clearcoatNormalTexture": map},
            "KHR_materials_sheen": {"sheenColorFactor": [1, 0, 0], "sheenRoughnessFactor": 0.05,
                "sheenColorTexture": map, "sheenRoughnessTexture": map},
            "KHR_materials_transmission": {"transmissionFactor": 0.06, "transmissionTexture": map},
            "KHR_materials_volume": {"thicknessFactor": 3, "thicknessTexture": map,
                "attenuationDistance": 4, "attenuationColor": [0, 1, 0]},
            "KHR_materials_iridescence": {"iridescenceFactor": 0.07, "iridescenceIor": 1.75, "iridescenceTexture": map,
                "iridescenceThicknessMinimum": 5, "iridescenceThicknessMaximum": 6, "iridescenceThicknessTexture": map},
            "KHR_materials_anisotropy": {"anisotropyStrength": 0.08, "anisotropyRotation": 0.09, "anisotropyTexture": map},
            "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 0.1, "diffuseTransmissionTexture": map,
                "diffuseTransmissionColorFactor": [0, 0, 1], "diffuseTransmissionColorTexture": map},
        },
    })));
    assert!(actual.maps.keys().eq(&TextureSlot::ALL));
    #[rustfmt::skip]
    let expected = Material {
        alpha_mode: AlphaMode::Blend, normal_scale: 2.0, unlit: true, emissive_strength: 8.0, ior: 1.25,
        dispersion: 0.01, specular: 0.02, clearcoat: 0.03, clearcoat_roughness: 0.04, clearcoat_normal_scale: 2.0,
        sheen_color: Vec3::X, sheen_roughness: 0.05, transmission: 0.06, thickness: 3.0,
        attenuation_distance: Some(4.0), attenuation_color: Vec3::Y, iridescence: 0.07, iridescence_ior: 1.75,
        iridescence_thickness_minimum: 5.0, iridescence_thickness_maximum: 6.0, anisotropy_strength: 0.08,
        anisotropy_rotation: 0.09, diffuse_transmission: 0.1, diffuse_transmission_color: Vec3::Z,
        name: actual.name.clone(), maps: actual.maps.clone(), ..load_first_material(&GltfBuilder::with_triangle())
    };
    assert_eq!(actual, expected);
}

#[test]
fn reads_material_variant_mappings() {
    let mut file = create_textured_file(json!({"name": "Plain"}));
    let peacock = file.push_item("materials", json!({"name": "Peacock"}));
    file.json["extensions"]["KHR_materials_variants"]["variants"] = json!([{"name": "Day"}, {"name": "Night"}]);
    file.primitive_mut()["extensions"]["KHR_materials_variants"]["mappings"] =
        json!([{"material": peacock, "variants": [1]}]);
    let scene = file.load_model().scene;
    let [day, night] = &scene.variants[..] else { panic!("{:?}", scene.variants) };
    assert!(day.material_assignments.is_empty() && night.name == "Night");
    assert_eq!(scene.appearance.materials[night.material_assignments[0].1].name, "Peacock");
}

#[test]
fn uses_fallback_if_extension_image_is_missing_or_corrupt() {
    for uri in ["absent.dds".to_owned(), encode_data_uri(b"DDS corrupt")] {
        let mut file = create_textured_file(json!({"emissiveTexture": {"index": 0}}));
        file.json["textures"][0]["extensions"]["MSFT_texture_dds"]["source"] =
            file.push_item("images", json!({"uri": uri})).into();
        let imported = file.load_model();
        assert_eq!(
            support::get_slot_image(&imported.scene, TextureSlot::Emissive).unwrap().pixels.read_pixel(0),
            PIXEL
        );
        assert!(imported.warnings.iter().map(|warning| warning.severity).eq([micro3d::import::Severity::Note]));
        assert!(imported.missing_textures.is_empty());
    }
}
