//! The split-screen wipe and custom shaders, through `render`.

use image::RgbaImage;

use crate::support::*;

const BASE_ARGUMENTS: &str = "red.ply --resolution 40,32 --no-background --quality interactive --camera-position 1005,205,60 \
                     --camera-focal-point 1005,205,50 --set antialiasing.enabled=false --set ground.enabled=false";

#[test]
fn wipe_matches_separate_render_of_each_side() {
    let home = TestHome::new();
    let render = |settings: &str| home.render_image(&format!("{BASE_ARGUMENTS} --set shading.model=toon {settings}"));
    let left = render("");
    for (setting, wipe_settings) in [
        ("shading.model=unlit", "wipe.model=unlit"),
        ("view.channel=normal", "wipe.compare=channel --set wipe.channel=normal"),
        ("view.renderer=cpu", "wipe.compare=renderer"),
    ] {
        let right = render(&format!("--set {setting}"));
        let expected = RgbaImage::from_fn(40, 32, |x, y| match x {
            0..9 => left[(x, y)],
            9..11 => [255; 4].into(),
            _ => right[(x, y)],
        });
        assert!(left != right, "{setting}");
        assert!(
            render(&format!("--set wipe.enabled=true --set wipe.position=0.25 --set {wipe_settings}")) == expected,
            "{wipe_settings}"
        );
    }
}

fn get_example_shader() -> &'static str {
    let (_, rest) = include_str!("../../docs/shading.md").split_once("```glsl\n").unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn example_shader_adds_rim_light_at_grazing_angle() {
    let home = TestHome::new();
    home.write_file("mine/rim.frag", get_example_shader());
    // The square is seen at an angle whose cosine is 0.6, and only the ambient light falls on it.
    let arguments = "red.ply --resolution 15,15 --quality interactive --camera-position 1045,205,80 \
                     --camera-focal-point 1005,205,50 --set light.enabled=false --set environment.intensity=0 \
                     --set occlusion.enabled=false --set shading.ambient=0.3 --set shading.model=custom --set shading.shader=mine";
    let actual = home.render_to_file("out.exr", arguments).into_rgb32f()[(7, 7)].0;
    let expected = [0.3 + 0.1 * 0.16, 0.5 * 0.16, 0.16];
    assert!(actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 0.003), "{actual:?}");
}

#[test]
fn supports_custom_vertex_shader_and_includes() {
    let home = TestHome::new();
    home.write_file("a.frag", "this one is not chosen");
    home.write_file("paint.glsl", "const vec3 PAINT = vec3(0, 1, 0);");
    home.write_file(
        "b.vert",
        "@extends \"mesh/mesh.vert\"\n@section \"declarations\"\n@include \"paint.glsl\"\nout vec3 paint;\n@endsection\n\
         @section \"main\"\npaint = PAINT;\n@endsection",
    );
    home.write_file(
        "b.frag",
        "@extends \"models/template.glsl\"\n@section \"model\"\nin vec3 paint;\n\
         vec3 shade(Surface surface) { return paint; }\n@endsection",
    );
    let settings = "--set tonemap.enabled=false --set shading.model=custom --set shading.shader=b.frag";
    assert_eq!(home.render_image(&format!("{BASE_ARGUMENTS} {settings}"))[(20, 16)].0, GREEN);
}

#[test]
fn reports_invalid_shader_or_matcap_and_writes_no_file() {
    let home = TestHome::new();
    home.write_file("typo/rim.frag", get_example_shader().replace("* facing", "* facng"));
    home.write_file("lost/a.frag", "\n@extends \"models/templet.glsl\"");
    home.write_file("empty/notes.txt", "");
    for (model, path, expected_text) in [
        ("custom", "shader=typo", "rim.frag:11: "),
        ("custom", "shader=lost", "a.frag:2: file \"models/templet.glsl\" not found"),
        ("custom", "shader=empty", "empty has no `.frag` file"),
        ("custom", "shader=typo/other.frag", "there is no shader typo/other.frag"),
        ("custom", "shader=nowhere", "cannot read the shaders in nowhere"),
        ("matcap", "matcap=red.ply", "red.ply: "),
    ] {
        let output = home.run_command(&format!(
            "render {BASE_ARGUMENTS} --set shading.model={model} --set shading.{path} --output out.png"
        ));
        output.assert_failed(1, &[expected_text]);
        assert!(!home.resolve_path("out.png").exists());
    }
}
