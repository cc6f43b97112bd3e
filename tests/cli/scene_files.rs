//! Scene files on the command line.

use crate::support::{GREEN, RED, TestHome, UNLIT_FLAGS};

/// The camera faces a red square. A green one is to its right, outside the view.
const SCENE_TOML: &str = "version = 1
    camera = { focus = [0, 1, 0], distance = 3, azimuth = 0, elevation = 0 }
    settings.view.channel = 'normal'
    [[objects]]
    model = '../red.ply'
    [[objects]]
    model = '../green.ply'
    position = [4, 0, 0]";

fn create_home(scene: &str) -> TestHome {
    let home = TestHome::new();
    home.write_file("job/a.micro3d", scene);
    home
}

#[test]
fn flags_override_scene_file() {
    let home = create_home(SCENE_TOML);
    let render_center_pixel = |flags: &str| home.render_image(&format!("job/a.micro3d {flags}"))[(16, 16)].0;
    let [x, y, z, _] = render_center_pixel("--resolution 32,32 --quality interactive");
    assert!(x.abs_diff(128) < 2 && y.abs_diff(128) < 2 && z == 255, "the scene shows normals: {x} {y} {z}");
    assert_eq!(render_center_pixel(UNLIT_FLAGS), RED);
    // In the first model's own coordinates, where 4 world units are 20.
    assert_eq!(render_center_pixel(&format!("{UNLIT_FLAGS} --camera-focal-point 1025,205,50")), GREEN);
}

#[test]
fn reports_missing_model_and_renders_other_models() {
    let home = create_home(&SCENE_TOML.replace("green", "blue"));
    home.run_command(&format!("render job/a.micro3d {UNLIT_FLAGS} --output a.png"))
        .assert_failed(1, &["a.micro3d", "blue.ply"]);
    assert_eq!(image::open(home.resolve_path("a.png")).unwrap().into_rgba8()[(16, 16)].0, RED);
}

#[test]
fn rejects_newer_scene_version() {
    let home = create_home("version = 2\nshapes = []");
    for command in ["render job/a.micro3d --output a.png", "info job/a.micro3d", "convert job/a.micro3d a.stl"] {
        home.run_command(command).assert_failed(1, &["a.micro3d", "format 2, from a newer micro3d"]);
    }
}

#[test]
fn info_and_convert_process_every_scene_model() {
    let home = create_home(&format!("{SCENE_TOML}\n[[objects]]\nmodel = 'demo:sample'\nvisibility.is_hidden = true"));
    let reports = home.run_command("info job/a.micro3d --json").parse_json_lines();
    assert_eq!(reports.len(), 3);
    assert!(reports[1]["file"].as_str().unwrap().ends_with("green.ply"));
    home.run_command("convert job/a.micro3d both.obj --asset-path .").assert_succeeded(&[]);
    let both = &home.run_command("info both.obj --json").parse_json_lines()[0];
    assert_eq!((both["triangles"].as_u64(), both["size"][0].as_f64().map(f64::round)), (Some(4), Some(30.0)));
}

#[test]
fn bench_matches_render_and_both_protect_matcap_file() {
    let home =
        create_home(&SCENE_TOML.replace(
            "settings.view.channel = 'normal'",
            "settings.shading = { model = 'matcap', matcap = 'ball.png' }",
        ));
    image::RgbImage::from_pixel(4, 4, [200, 200, 200].into()).save(home.resolve_path("job/ball.png")).unwrap();
    let bench = "bench job/a.micro3d --resolution 32,32 --frames 1 --orbit 0 --json";
    assert_eq!(home.run_command(&format!("{bench} --output bench.png")).parse_json_lines()[0]["frames"], 1);
    let image = home.render_image("job/a.micro3d --resolution 32,32 --quality interactive");
    assert_eq!(image::open(home.resolve_path("bench.png")).unwrap().into_rgba8()[(16, 16)], image[(16, 16)]);
    for command in [bench, "render job/a.micro3d --resolution 32,32 --quality interactive"] {
        home.run_command(&format!("{command} --output job/ball.png")).assert_failed(1, &["ball.png", "an input"]);
    }
}

#[test]
fn section_uses_coordinates_of_hidden_first_model() {
    let home = create_home(&SCENE_TOML.replace("red.ply'", "red.ply'\nvisibility.is_hidden = true"));
    let image =
        home.render_image(&format!("job/a.micro3d {UNLIT_FLAGS} --camera-focal-point 1025,205,50 --section x=1025"));
    assert_eq!((image[(14, 16)].0, image[(18, 16)].0[3]), (GREEN, 0));
}
