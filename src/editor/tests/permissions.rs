//! The files that a model or a scene file may read, and the shaders that it may run.

use std::path::PathBuf;

use glam::Vec3;

use super::fixture::EditorFixture;
use crate::{editor::*, import, settings::ShadingModel};

fn create_fixture_with_trust_store() -> EditorFixture {
    let mut fixture = EditorFixture::new();
    fixture.editor.permissions.trust_store = TrustStore(Some(fixture.resolve_path("trusted")));
    fixture
}

/// Writes `downloads/cup/cup.obj`, whose material is `glaze`.
fn write_cup(fixture: &EditorFixture, material_library: &str) -> PathBuf {
    let text = format!("mtllib {material_library}\nusemtl glaze\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    fixture.write_file("downloads/cup/cup.obj", text)
}

fn count_exported_images(fixture: &mut EditorFixture, policy: ExternalImagePolicy) -> usize {
    let path = fixture.resolve_path("out.glb");
    fixture.editor.export_model(path.clone(), policy);
    fixture.wait_until(|editor| editor.exports.get_current_export_name().is_none());
    import::load_model(&path, &Default::default(), &Default::default()).unwrap().scene.appearance.images.len()
}

#[test]
fn displays_external_images_but_exports_them_only_on_request() {
    let mut fixture = EditorFixture::new();
    write_cup(&fixture, "cup.mtl");
    fixture.write_file("downloads/cup/cup.mtl", "newmtl glaze\nmap_Kd ../../private/a.png");
    let paths = ["private/a.png", "private/b.png"].map(|name| fixture.write_image(name));
    let object = "model = 'cup.obj'\nmaterials = [{ name = 'glaze', maps.emissive.image = '../../private/b.png' }]";
    fixture.open_path(fixture.write_file("downloads/cup/a.micro3d", format!("version = 1\n[[objects]]\n{object}")));
    fixture.run_command(EditorCommand::DuplicateObject);
    assert_eq!(fixture.get_material(0).maps.len(), 2);
    assert!(fixture.editor.permissions.collect_external_images(fixture.document()).into_iter().eq(&paths));
    assert_eq!(["a.glb", "a", "a.stl"].map(|name| is_textured_export(name.as_ref())), [true, true, false]);
    assert_eq!(count_exported_images(&mut fixture, ExternalImagePolicy::Omit), 0);
    assert_ne!(count_exported_images(&mut fixture, ExternalImagePolicy::Embed), 0);

    fixture.editor.permissions.asset_paths = vec![fixture.resolve_path("private")];
    fixture.open_path(fixture.resolve_path("downloads/cup/a.micro3d"));
    assert!(fixture.editor.permissions.collect_external_images(fixture.document()).is_empty());
}

#[test]
fn trusts_located_directory_only_for_same_user() {
    let mut fixture = create_fixture_with_trust_store();
    fixture.write_file("library/shared.mtl", "newmtl glaze\nKd 1 0 0");
    fixture.open_path(write_cup(&fixture, "shared.mtl"));
    fixture.editor.locate_textures(fixture.active_object().id, &fixture.resolve_path("library"));
    fixture.wait_for_loads();
    let scene = fixture.resolve_path("downloads/cup/a.micro3d");
    fixture.editor.save_scene(&scene);
    fixture.open_path(scene.clone());
    assert_eq!(fixture.get_material(0).base_color, Vec3::X);

    let mut other_user = create_fixture_with_trust_store();
    other_user.open_path(scene);
    assert!(other_user.active_object().model().warnings.iter().any(|warning| warning.contains("--asset-path")));
}

#[test]
fn blocks_scene_shader_until_contents_are_trusted() {
    let mut fixture = create_fixture_with_trust_store();
    let is_blocked = |fixture: &EditorFixture| {
        let shading = fixture.editor.get_render_settings().shading;
        assert_eq!(
            fixture.editor.permissions.find_blocked_shaders(fixture.document().settings()).is_some(),
            shading.model != ShadingModel::Custom
        );
        shading.shader_directory().is_none()
    };
    let [first, copy] = ["first", "copy"].map(|directory| {
        fixture.write_file(&format!("{directory}/shaders/a.frag"), "@include \"b.glsl\"");
        fixture.write_file(&format!("{directory}/shaders/b.glsl"), "original");
        fixture.write_file(
            &format!("{directory}/a.micro3d"),
            "version = 1\nsettings.shading = { model = 'custom', shader = 'shaders' }",
        )
    });
    fixture.open_path(first.clone());
    fixture.editor.save_scene(&first);
    fixture.open_path(first.clone());
    assert!(is_blocked(&fixture), "saving must not trust the shader");
    fixture.editor.trust_shaders();
    assert!(!is_blocked(&fixture));
    fixture.open_path(copy.clone());
    assert!(!is_blocked(&fixture));
    fixture.write_file("copy/shaders/b.glsl", "changed");
    fixture.open_path(copy);
    assert!(is_blocked(&fixture));

    fixture.open_path(fixture.write_file("copy/b.micro3d", "version = 1\nsettings.shading.shader = 'shaders/a.frag'"));
    fixture.set_setting("shading.model", "custom");
    assert!(is_blocked(&fixture));
}
