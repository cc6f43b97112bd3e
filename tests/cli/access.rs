//! Which files the commands let a model or a scene file read and run.

use crate::support::{GREEN, TestHome, UNLIT_FLAGS};

const SQUARE_OBJ: &str =
    "mtllib cup.mtl\nusemtl glaze\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1 4/1\n";

/// Has `private/photo.png`, which is green, and `downloads/cup/cup.obj`, whose material names `texture_name`.
fn create_home(texture_name: &str) -> TestHome {
    let home = TestHome::new();
    home.write_file("private/notes.txt", "");
    image::RgbaImage::from_pixel(2, 2, GREEN.into()).save(home.resolve_path("private/photo.png")).unwrap();
    home.write_file("downloads/cup/cup.obj", SQUARE_OBJ);
    home.write_file("downloads/cup/cup.mtl", format!("newmtl glaze\nKd 1 1 1\nmap_Kd {texture_name}\n"));
    home
}

fn count_textures(home: &TestHome, arguments: &str) -> usize {
    home.run_command(&format!("info --json {arguments}")).parse_json_lines()[0]["textures"].as_array().unwrap().len()
}

#[track_caller]
fn assert_needs_asset_path(home: &TestHome, input: &str) {
    home.run_command(&format!("convert {input} out.glb")).assert_succeeded(&["photo.png", "--asset-path"]);
    assert_eq!(count_textures(home, "out.glb"), 0);
    home.run_command(&format!("render {input} {UNLIT_FLAGS} --output out.png"))
        .assert_succeeded(&["photo.png", "--asset-path"]);
    assert_ne!(image::open(home.resolve_path("out.png")).unwrap().into_rgba8()[(16, 16)].0, GREEN);

    let allowed = format!("{input} --asset-path downloads --asset-path private");
    home.run_command(&format!("convert {allowed} out.glb")).assert_succeeded(&[]);
    assert_eq!(count_textures(home, "out.glb"), 1);
    home.run_command(&format!("render {allowed} {UNLIT_FLAGS} --output out.png")).assert_succeeded(&[]);
    assert_eq!(image::open(home.resolve_path("out.png")).unwrap().into_rgba8()[(16, 16)].0, GREEN);
}

#[test]
fn omits_external_image_without_asset_path() {
    let home = create_home("../../private/photo.png");
    assert_needs_asset_path(&home, "downloads/cup/cup.obj");
    assert_eq!(
        ["", "--asset-path private"].map(|flag| count_textures(&home, &format!("downloads/cup/cup.obj {flag}"))),
        [0, 1]
    );
    let bench = "bench downloads/cup/cup.obj --resolution 16,16 --frames 1";
    assert!(home.run_command(bench).stderr.contains("--asset-path"));
    assert_eq!(home.run_command(&format!("{bench} --asset-path private")).stderr, "");
    home.run_command("info downloads/cup/cup.obj --asset-path nowhere").assert_failed(2, &["existing directory"]);
}

#[test]
fn ignores_access_granted_by_scene_file() {
    for (texture_name, object_keys) in [
        ("photo.png", "texture_folders = ['../../private']"),
        ("", "materials = [{ name = 'glaze', maps.base_color.image = '../../private/photo.png' }]"),
    ] {
        let home = create_home(texture_name);
        home.write_file(
            "downloads/cup/a.micro3d",
            format!("version = 1\n[[objects]]\nmodel = 'cup.obj'\n{object_keys}"),
        );
        assert_needs_asset_path(&home, "downloads/cup/a.micro3d");
    }
    let home = create_home("");
    let settings = "settings.shading = { model = 'matcap', matcap = '../../private/photo.png' }";
    home.write_file("downloads/cup/a.micro3d", format!("version = 1\nobjects = [{{ model = 'cup.obj' }}]\n{settings}"));
    home.run_command(&format!("render downloads/cup/a.micro3d {UNLIT_FLAGS} --output out.png"))
        .assert_succeeded(&["shading.matcap", "--asset-path"]);
}

#[test]
fn convert_rejects_scene_model_outside_permitted_directories() {
    let home = TestHome::new();
    home.write_file("private/part.ply", std::fs::read(home.resolve_path("green.ply")).unwrap());
    let write_scene = |object: &str| {
        let objects = format!("[{{ model = 'solid:hexahedron' }}, {{ {object} }}]");
        home.write_file("downloads/a.micro3d", format!("version = 1\nobjects = {objects}"));
    };
    let absolute_path = home.resolve_path("private/part.ply").display().to_string();
    let mut model_paths = vec!["../private/part.ply", "../private", &absolute_path];
    #[cfg(unix)]
    {
        std::fs::create_dir(home.resolve_path("downloads")).unwrap();
        std::os::unix::fs::symlink(&absolute_path, home.resolve_path("downloads/link.ply")).unwrap();
        model_paths.push("link.ply");
    }
    for model_path in model_paths {
        write_scene(&format!("model = '{model_path}'"));
        home.run_command("convert downloads/a.micro3d denied.glb").assert_failed(1, &["private", "--asset-path"]);
        assert!(!home.resolve_path("denied.glb").exists(), "{model_path}");
        home.run_command("convert downloads/a.micro3d out.glb --asset-path private").assert_succeeded(&[]);
        assert_eq!(home.run_command("info out.glb --json").parse_json_lines()[0]["triangles"], 14, "{model_path}");
        home.run_command(&format!("render downloads/a.micro3d {UNLIT_FLAGS} -o out.png")).assert_succeeded(&[]);
    }
    write_scene("model = '../private/part.ply', visibility.is_hidden = true");
    home.run_command("convert downloads/a.micro3d out.glb").assert_succeeded(&[]);
    assert_eq!(home.run_command("info out.glb --json").parse_json_lines()[0]["triangles"], 12);
}

#[test]
fn runs_scene_shader_only_when_trusted() {
    let home = TestHome::new();
    let shade = "vec3 shade(Surface surface) { return vec3(0, 1, 0); }";
    home.write_file(
        "shaders/a.frag",
        format!("@extends \"models/template.glsl\"\n@section \"model\"\n{shade}\n@endsection"),
    );
    let write_scene = |settings: &str| {
        let settings = format!("[settings]\ntonemap.enabled = false\nshading.shader = 'shaders'\n{settings}");
        home.write_file("a.micro3d", format!("version = 1\nobjects = [{{ model = 'red.ply' }}]\n{settings}"));
    };
    let scene = "a.micro3d --resolution 32,32 --quality interactive";
    for (settings, flags) in [
        ("", "--set shading.model=custom"),
        ("wipe = { enabled = true, model = 'custom' }", ""),
        ("shading.model = 'custom'", ""),
    ] {
        write_scene(settings);
        home.run_command(&format!("render {scene} {flags} --output a.png")).assert_failed(1, &["--trust-shaders"]);
        assert!(!home.resolve_path("a.png").exists());
    }
    home.run_command("bench a.micro3d").assert_failed(1, &["--trust-shaders"]);
    for flags in ["--trust-shaders", "--set shading.shader=shaders"] {
        assert_eq!(home.render_image(&format!("{scene} {flags}"))[(16, 16)].0, GREEN);
    }
    assert_ne!(home.render_image(&format!("{scene} --set shading.model=pbr"))[(16, 16)].0, GREEN);
}

#[test]
fn excludes_rendered_images_from_texture_matching() {
    for texture_name in ["cup.tga", "cup.png"] {
        let home = create_home(texture_name);
        for (name, flags) in [
            ("cup.png", ""),
            ("cup.jpg", ""),
            ("cup.webp", ""),
            ("cup.exr", ""),
            ("../cup.png", ""),
            ("cup_normal.png", "--frames 2"),
        ] {
            home.run_command(&format!(
                "render downloads/cup/cup.obj {UNLIT_FLAGS} {flags} --output downloads/cup/{name}"
            ))
            .assert_succeeded(&[]);
            let report = &home.run_command("info --json downloads/cup/cup.obj").parse_json_lines()[0];
            assert_eq!(
                (&report["textures"], &report["missing_textures"][0]),
                (&serde_json::json!([]), &texture_name.into()),
                "{name}"
            );
        }
        std::fs::copy(home.resolve_path("private/photo.png"), home.resolve_path("downloads/cup/cup.png")).unwrap();
        assert_eq!(count_textures(&home, "downloads/cup/cup.obj"), 1);
    }
}
