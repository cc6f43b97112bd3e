//! Texture matching by file name, and exporter workarounds.

use glam::Vec3;
use micro3d::{
    import::ImportedModel,
    scene::{AlphaMode, ColorChannel, Material, TextureSlot},
};

use crate::support::*;

const FLAT_NORMAL: [u8; 4] = [128, 128, 255, 255];
const TRANSPARENT: [u8; 4] = [9, 9, 9, 0];

/// Writes the same one-pixel image to each of `image_paths`.
fn load_with_images(model: (&str, &[u8]), library: &str, image_paths: &[&str]) -> ImportedModel {
    let directory = TestDirectory::with_files(&[model, (&model.0.replace(".obj", ".mtl"), library.as_bytes())]);
    image_paths.iter().for_each(|name| directory.write_file(name, encode_png(&[FLAT_NORMAL])));
    directory.load_model(model.0).unwrap()
}

/// Returns the image name of each map of a mesh's material, in slot order.
fn list_image_names(imported: &ImportedModel, mesh: usize) -> Vec<&str> {
    let maps = get_mesh_material(&imported.scene, mesh).maps.values();
    maps.map(|map| imported.scene.appearance.images[map.image].name.as_str()).collect()
}

fn load_textured_material(library: &str, pixels: &[[u8; 4]]) -> (Material, ImportedModel) {
    let library = format!("newmtl paint\n{library}");
    let imported =
        load_files(&[("crate.obj", TEXTURED_OBJ), ("crate.mtl", library.as_bytes()), ("x.png", &encode_png(pixels))]);
    (get_mesh_material(&imported.scene, 0).clone(), imported)
}

#[test]
fn matches_texture_set_by_model_name() {
    let files =
        ["textures/crate_diff_2k.png", "textures/crate_nor_dx_2k.png", "crate_nor_gl_2k.png", "crate_arm_2k.png"];
    let imported = load_with_images(("crate.obj", TEXTURED_OBJ), "newmtl paint\nKd 0.8 0.1 0.1", &files);
    assert_eq!(list_image_names(&imported, 0)[..3], ["crate_diff_2k.png", "crate_nor_gl_2k.png", "crate_arm_2k.png"]);
    let material = get_mesh_material(&imported.scene, 0);
    let channels = [TextureSlot::Occlusion, TextureSlot::Roughness, TextureSlot::Metallic]
        .map(|slot| material.maps[&slot].channel);
    assert_eq!(channels, [ColorChannel::Red, ColorChannel::Green, ColorChannel::Blue]);
    assert_eq!((material.base_color, material.roughness, material.metallic), (Vec3::ONE, 1.0, 1.0));
    assert!(material.maps.values().all(|map| map.match_reason.is_some()));
    assert_eq!(imported.warnings.iter().filter(|warning| warning.starts_with("Guessed")).count(), 5);
    assert_eq!(
        (imported.scene.appearance.images.len(), imported.scene.meshes.first().unwrap().shape.tangents.len()),
        (3, 3)
    );
}

#[test]
fn applies_unreal_and_unity_conventions() {
    let imported =
        load_with_images(("SM_Crate.obj", TEXTURED_OBJ), "", &["T_Crate_N.png", "Crate_MetallicSmoothness.png"]);
    let maps = &get_mesh_material(&imported.scene, 0).maps;
    assert!(maps[&TextureSlot::Normal].flip_green);
    assert_eq!(
        (maps[&TextureSlot::Roughness].channel, maps[&TextureSlot::Roughness].range),
        (ColorChannel::Alpha, [1.0, 0.0])
    );
}

#[test]
fn matches_textures_by_material_name() {
    let model = [TEXTURED_OBJ, b"usemtl Metal\nf 1/1/1 3/3/1 2/2/1\n"].concat();
    let files = ["crate_Metal_Base_Color.png", "crate_Metal_Roughness.png", "paint_normal.png", "crate_lid_ao.png"];
    let imported = load_with_images(("crate.obj", &model), "newmtl paint\nnewmtl Metal", &files);
    assert_eq!(list_image_names(&imported, 0), ["paint_normal.png"]);
    assert_eq!(list_image_names(&imported, 1), ["crate_Metal_Base_Color.png", "crate_Metal_Roughness.png"]);
}

#[test]
fn completes_set_of_declared_texture() {
    let files = ["rusty_metal.png", "rusty_metal_albedo.png", "rusty_metal_gloss.png"];
    let imported = load_with_images(("crate.obj", TEXTURED_OBJ), "newmtl paint\nmap_Kd rusty_metal.png", &files);
    assert_eq!(list_image_names(&imported, 0), ["rusty_metal.png", "rusty_metal_gloss.png"]);
}

#[test]
fn ignores_unrelated_images() {
    for files in [
        &["barrel_albedo.png", "barrel_normal.png"][..],
        &["crate2_normal.png", "crate_big_normal.png", "crate.png"],
        &["albedo.png", "barrel.obj"],
        &["paint_normal.png", "paint.obj"],
        &["barrel_textures/crate_normal.png"],
        &["crate_a.png"],
        &["crate_a.png", "crate_b.png", "crate_c.png", "crate_e.png"],
        &["crates.png", "crater.png", "crated.png"],
    ] {
        assert_eq!(list_image_names(&load_with_images(("crate.obj", TEXTURED_OBJ), "newmtl paint", files), 0), [""; 0]);
    }
}

#[test]
fn matches_role_suffix_without_separator() {
    for (model, files) in [
        ("wall2.obj", &["wall2col.png", "wall2norm.png", "wall2rough.png"][..]),
        ("wall2.obj", &["wall2d.png", "wall2n.png"]),
        ("crate.obj", &["cratediffuse.png"]),
        ("CRATE.obj", &["CRATECOLOR.png", "CRATENORMAL.png"]),
    ] {
        assert_eq!(list_image_names(&load_with_images((model, TEXTURED_OBJ), "", files), 0), files);
    }
}

#[test]
fn matches_single_letter_suffixes_in_consistent_set() {
    for letters in [["A", "N", "R", "M"], ["c", "n", "r", "m"]] {
        let files = letters.map(|letter| format!("crate_{letter}.png"));
        let imported = load_with_images(("crate.obj", TEXTURED_OBJ), "", &files.each_ref().map(String::as_str));
        for (slot, file) in [TextureSlot::BaseColor, TextureSlot::Normal, TextureSlot::Roughness, TextureSlot::Metallic]
            .into_iter()
            .zip(&files)
        {
            assert_eq!(&get_slot_image(&imported.scene, slot).unwrap().name, file);
        }
    }
    let imported = load_with_images(("crate.obj", TEXTURED_OBJ), "", &["crate_A.png", "crate_D.png", "crate_N.png"]);
    assert_eq!(list_image_names(&imported, 0), ["crate_D.png", "crate_N.png"]);
}

#[test]
fn matches_single_set_to_single_model() {
    assert_eq!(
        list_image_names(&load_with_images(("crate.obj", TEXTURED_OBJ), "", &["textures/albedo.png"]), 0),
        ["albedo.png"]
    );
    let download = load_with_images(("source/crate.obj", TEXTURED_OBJ), "", &["textures/box_low_albedo.png"]);
    assert_eq!(list_image_names(&download, 0), ["box_low_albedo.png"]);
}

#[test]
fn skips_heuristics_for_gltf() {
    let gltf = br#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
        "buffers": [{"uri": "crate.bin", "byteLength": 36}], "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
                      {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC2"}]}"#;
    let imported =
        load_files(&[("crate.gltf", gltf), ("crate.bin", &[0; 36]), ("crate_normal.png", &encode_png(&[FLAT_NORMAL]))]);
    assert_eq!(list_image_names(&imported, 0), [""; 0]);
}

#[test]
fn resets_black_or_gray_factor_but_keeps_tint() {
    let (black, imported) = load_textured_material("Kd 0 0 0\nmap_Kd x.png", &[FLAT_NORMAL]);
    assert_warning_contains(&imported, "black base color");
    assert_eq!(
        [black.base_color, load_textured_material("Kd 0.8 0.8 0.8\nmap_Kd x.png", &[FLAT_NORMAL]).0.base_color],
        [Vec3::ONE; 2]
    );
    assert_eq!(load_textured_material("Kd 1 0 0\nmap_Kd x.png", &[FLAT_NORMAL]).0.base_color, Vec3::X);
    assert_eq!(load_textured_material("Kd 0 0 0", &[FLAT_NORMAL]).0.base_color, Vec3::ZERO);
    assert_ne!(load_textured_material("Kd 0 0 0\nmap_Kd lost.png", &[FLAT_NORMAL]).0.base_color, Vec3::ZERO);
}

#[test]
fn ignores_all_zero_alpha() {
    for library in ["d 0", "map_Kd x.png", "map_Kd x.png\nmap_d x.png"] {
        let (material, imported) = load_textured_material(library, &[TRANSPARENT]);
        assert_eq!((material.opacity, material.alpha_mode), (1.0, AlphaMode::Opaque), "{library}");
        assert_warning_contains(&imported, "zero");
    }
}

#[test]
fn derives_alpha_mode_from_pixels() {
    let (mask, translucent) = (AlphaMode::Mask { cutoff: 0.5 }, [9, 9, 9, 100]);
    for (library, pixels, expected) in [
        ("map_Kd x.png", [FLAT_NORMAL, TRANSPARENT], (mask, Some(ColorChannel::Alpha))),
        ("map_Kd x.png", [translucent, TRANSPARENT], (AlphaMode::Blend, Some(ColorChannel::Alpha))),
        ("map_Kd x.png", [translucent, FLAT_NORMAL], (AlphaMode::Opaque, None)),
        ("map_Kd x.png\nmap_d x.png", [translucent, FLAT_NORMAL], (AlphaMode::Blend, Some(ColorChannel::Alpha))),
        ("map_Kd x.png\nmap_d x.png", [FLAT_NORMAL; 2], (AlphaMode::Opaque, None)),
        ("map_d x.png", [[0, 0, 0, 255], [255; 4]], (mask, Some(ColorChannel::Red))),
    ] {
        let (material, _) = load_textured_material(library, &pixels);
        assert_eq!(
            (material.alpha_mode, material.maps.get(&TextureSlot::Opacity).map(|map| map.channel)),
            expected,
            "{library}"
        );
    }
}

#[test]
fn uses_white_default_material_with_vertex_colors() {
    let imported = load_bytes("m.obj", "v 0 0 0 1 0 0\nv 1 0 0 1 0 0\nv 0 1 0 1 0 0\nf 1 2 3\n");
    assert_eq!((get_mesh_material(&imported.scene, 0).base_color, imported.warnings.len()), (Vec3::ONE, 0));
}

#[test]
fn matches_texture_by_directory_or_material_suffix() {
    let files = ["Models/barrel.obj", "Textures/barrel/albedo.png", "Textures/Crate/normal.png"];
    assert_eq!(list_image_names(&load_with_images(("Models/crate.obj", TEXTURED_OBJ), "", &files), 0), ["normal.png"]);
    let files = ["textures/box_low_Paint_Normal.png", "textures/box_low_Steel_BaseColor.png"];
    let download = load_with_images(("source/crate.obj", TEXTURED_OBJ), "newmtl paint", &files);
    assert_eq!(list_image_names(&download, 0), ["box_low_Paint_Normal.png"]);
}
