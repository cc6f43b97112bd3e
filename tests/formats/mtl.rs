use glam::{Vec2, Vec3};
use micro3d::{
    import::ImportedModel,
    scene::{AlphaMode, ColorChannel, Material, TextureSlot, WrapMode},
};
use proptest::prelude::*;

use crate::support::*;

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n";

/// Loads an OBJ that starts with `statements`, next to an MTL and an image.
fn load_obj_with_mtl(statements: &str, library: &str) -> ImportedModel {
    let (model, image) = (format!("{statements}\n{TRIANGLE}"), encode_png(&[[128, 128, 255, 255]]));
    load_files(&[("m.obj", model.as_bytes()), ("m.mtl", library.as_bytes()), ("2 a #1.png", &image)])
}

/// `IMAGE` in `statements` is replaced by a quoted file name that contains spaces and `#`.
fn load_material(header: &str, statements: &str) -> Material {
    let library = format!("{header}\nnewmtl Paint #2\n{}", statements.replace("IMAGE", "\"2 a #1.png\""));
    get_mesh_material(&load_obj_with_mtl("mtllib m.mtl\nusemtl Paint #2", &library).scene, 0).clone()
}

#[test]
fn reads_phong_colors_as_srgb_and_pbr_colors_as_linear() {
    assert!(load_material("", "Kd 0,5 # gray").base_color.abs_diff_eq(Vec3::splat(0.214), 1e-3));
    assert_eq!(load_material("", "KD 255 0 0").base_color, Vec3::X);
    let pbr = load_material("", "Kd 0.5 0 0\nPr 0.2\nPm 0.3\nPc 0.4\nKe 4 2 0\nNi 1.33");
    assert_eq!((pbr.base_color, pbr.roughness, pbr.metallic), (Vec3::X / 2.0, 0.2, 0.3));
    assert_eq!((pbr.clearcoat, pbr.ior, pbr.double_sided), (0.4, 1.33, true));
    assert_eq!((pbr.emissive, pbr.emissive_strength), (Vec3::new(1.0, 0.5, 0.0), 4.0));
}

#[test]
fn restores_blender_principled_parameters() {
    let header = "# Blender 4.2.0 MTL File: 'None'";
    let metal = load_material(header, "Ns 250\nKa 0.75 0.75 0.75\nKd 0.8 0.1 0.1\nKs 0.5 0.5 0.5\nillum 3");
    assert_eq!((metal.roughness, metal.metallic, metal.specular, metal.base_color.x), (0.5, 0.75, 1.0, 0.8));
    let mapped = load_material(header, "Ka 1 1 1\nKd 0.8 0 0\nillum 2\nmap_Kd IMAGE\nmap_Ns IMAGE\nmap_refl IMAGE");
    assert_eq!((mapped.base_color, mapped.roughness, mapped.metallic), (Vec3::ONE, 1.0, 1.0));
    assert_eq!(mapped.maps[&TextureSlot::Roughness].range, [0.0, 1.0]);

    let legacy = load_material("", "map_Ns IMAGE\nrefl -type sphere IMAGE");
    assert_eq!((legacy.maps[&TextureSlot::Roughness].range, legacy.metallic), ([1.0, 0.0], 0.0));
}

#[test]
fn prefers_d_to_tr_for_opacity() {
    for (statements, opacity) in [("d 1\nTr 1", 1.0), ("Tr 1", 1.0), ("Tr 0.25", 0.75), ("d -halo 0.5\nTr 0", 0.5)] {
        let material = load_material("", statements);
        assert_eq!((material.opacity, material.alpha_mode == AlphaMode::Blend), (opacity, opacity < 1.0));
    }
}

#[test]
fn applies_map_options() {
    let statements = "map_Kd -s 2 4 -o 0.5 0.25 0 -clamp on -blendu off IMAGE\nmap_Bump IMAGE -bm 0.5\n\
                      map_Pr -imfchan b -mm 0.25 0.5 IMAGE";
    let material = load_material("", statements);
    let (color, roughness) = (&material.maps[&TextureSlot::BaseColor], &material.maps[&TextureSlot::Roughness]);
    // The file's UV (1, 1) maps to (2.5, 4.25).
    assert_eq!(color.uv_transform.transform_point2(Vec2::X), Vec2::new(2.5, 1.0 - 4.25));
    assert_eq!((color.sampler.wrap, material.normal_scale), ([WrapMode::Clamp; 2], 0.5));
    assert_eq!((roughness.channel, roughness.range), (ColorChannel::Blue, [0.25, 0.75]));
}

#[test]
fn resolves_mtllib_variants() {
    for statements in [
        "usemtl red\nmtllib m.mtl",
        "mtllib other one.mtl m.mtl\nusemtl RED # paint",
        "mtllib old name.mtl\nusemtl red",
        "usemtl red",
        "mtllib \"m.mtl\"",
    ] {
        let imported = load_obj_with_mtl(statements, "\u{feff}newmtl red\r\nKd 1 0 0\r\n");
        assert_eq!(get_mesh_material(&imported.scene, 0).base_color, Vec3::X, "{statements}");
    }
}

#[test]
fn reports_missing_library_material_and_texture() {
    assert_warning_contains(&load_bytes("m.obj", format!("mtllib gone.mtl\nusemtl a\n{TRIANGLE}")), "gone.mtl");
    assert_warning_contains(&load_obj_with_mtl("mtllib m.mtl\nusemtl b", "newmtl a"), "material b is not defined");
    let imported =
        load_obj_with_mtl("mtllib m.mtl\nusemtl a", "newmtl a\nmap_Pm gone.png\nnewmtl unused\nmap_Kd other.png");
    assert_eq!(
        (imported.missing_textures, get_mesh_material(&imported.scene, 0).metallic),
        (vec!["gone.png".into()], 0.0)
    );
}

#[test]
fn keeps_vertex_colors_only_if_texture_is_missing() {
    for (image, has_colors) in [("2 a #1.png", false), ("gone.png", true)] {
        let library = format!("newmtl a\nmap_Kd -blendu on {image}");
        let scene = load_obj_with_mtl("mtllib m.mtl\nusemtl a\nv 5 5 5 1 0 0", &library).scene;
        assert_eq!(!(*scene.meshes)[0].colors.is_empty(), has_colors);
    }
}

proptest! {
    #![proptest_config(create_seeded_config(100))]

    #[test]
    fn produces_valid_material_from_any_library(
        statements in "((Kd|Ke|Ns|d|Tr|Pr|Ni|map_Kd|bump|map_d)( (-s|-o|-mm|-bm|nan|1e99|-1|0|0,5|#|IMAGE)){0,4}\n){1,8}",
    ) {
        let material = load_material("", &statements);
        prop_assert!(material.base_color.is_finite() && material.emissive.is_finite());
        prop_assert!((0.0..=1.0).contains(&material.roughness) && material.opacity > 0.0);
    }
}

#[test]
fn reports_ambient_map_without_color_map() {
    assert_warning_contains(&load_obj_with_mtl("mtllib m.mtl\nusemtl m", "newmtl m\nmap_Ka wood.png"), "map_Ka");
}

fn load_library(library: &str) -> micro3d::scene::Scene {
    load_files(&[("crate.obj", TEXTURED_OBJ), ("crate.mtl", library.as_bytes())]).scene
}

#[test]
fn converts_refractive_illumination_model_to_transmission() {
    let tetrahedron = b"mtllib m.mtl\nusemtl a\nv 0 0 0\nv 2 0 0\nv 0 3 0\nv 0 0 4\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4";
    let scene =
        load_files(&[("m.obj", tetrahedron), ("m.mtl", b"newmtl a\nKd 0 0 0\nillum 7\nTf 1 0.5 1\nNi 1.33\nd 0.2")])
            .scene;
    let glass = get_mesh_material(&scene, 0);
    assert_eq!(
        (glass.transmission, glass.ior, glass.opacity, glass.thickness, glass.base_color.y),
        (1.0, 1.33, 1.0, 2.0, 0.5)
    );
    for opaque in ["illum 4\nTf 1 1 1\nNi 1", "illum 7", "illum 2\nTf 0.5 0.5 0.5\nNi 1.5"] {
        assert_eq!(
            get_mesh_material(&load_library(&format!("newmtl paint\n{opaque}")), 0).transmission,
            0.0,
            "{opaque}"
        );
    }
}

#[test]
fn accepts_single_quoted_file_names() {
    let obj = String::from_utf8_lossy(TEXTURED_OBJ).replace("crate.mtl", "'empty.mtl' 'my lib.mtl'");
    let library = b"newmtl paint\nmap_Kd -s 1 1 1 'Bob's wood.png'";
    let image = encode_png(&[[9; 4]]);
    let imported = load_files(&[
        ("m.obj", obj.as_bytes()),
        ("empty.mtl", b""),
        ("my lib.mtl", library),
        ("Bob's wood.png", &image),
    ]);
    assert_eq!(get_slot_image(&imported.scene, TextureSlot::BaseColor).unwrap().name, "Bob's wood.png");
}

#[test]
fn uses_nearest_filter_for_pixel_art() {
    for (header, side, expected) in [("", 16, true), ("", 32, false), ("# Made in Blockbench 4.12.6", 64, true)] {
        let mut image = std::io::Cursor::new(Vec::new());
        image::RgbImage::new(side, side).write_to(&mut image, image::ImageFormat::Png).unwrap();
        let library = format!("{header}\nnewmtl paint\nmap_Kd a.png");
        let scene =
            load_files(&[("crate.obj", TEXTURED_OBJ), ("crate.mtl", library.as_bytes()), ("a.png", image.get_ref())])
                .scene;
        assert_eq!(get_mesh_material(&scene, 0).maps[&TextureSlot::BaseColor].sampler.nearest, expected, "{side}");
    }
}

#[test]
fn makes_coincident_opposite_faces_single_sided() {
    // The reversed quad has vertices of its own and another diagonal. The last triangle has no partner.
    let square = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";
    let obj =
        format!("mtllib m.mtl\n{square}{square}v 0 0 1\nusemtl front\nf 1 2 3 4\nusemtl back\nf 8 7 6 5\nf 1 2 9\n");
    let scene = load_files(&[("m.obj", obj.as_bytes()), ("m.mtl", b"newmtl front\nnewmtl back")]).scene;
    let meshes = scene.meshes.iter().enumerate();
    let sides = meshes.map(|(index, mesh)| {
        (
            get_mesh_material(&scene, index).name.as_str(),
            mesh.primitive_count(),
            get_mesh_material(&scene, index).double_sided,
        )
    });
    assert_eq!(sides.collect::<Vec<_>>(), [("front", 2, false), ("back", 1, true), ("back", 2, false)]);
}
