//! Still images from `micro3d render`.

use std::fs;

use image::{ImageFormat, Rgb, Rgb32FImage, RgbaImage};

use crate::support::*;

/// Shows 20 units from bottom to top, centred on the two squares' shared edge.
const SHARED_EDGE_CAMERA_FLAGS: &str =
    "--camera-position 1010,205,60 --camera-focal-point 1010,205,50 --camera-view-angle 90";

/// Returns the left, top, right and bottom of the pixels that have `color`.
fn find_color_bounds(image: &RgbaImage, color: [u8; 4]) -> Option<[u32; 4]> {
    let matches = image.enumerate_pixels().filter(|(_, _, pixel)| pixel.0 == color).map(|(x, y, _)| [x, y, x, y]);
    matches.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}

#[test]
fn preserves_file_coordinates_for_camera_and_merged_models() {
    let home = TestHome::new();
    let alone = home.render_image(&format!("red.ply {SHARED_EDGE_CAMERA_FLAGS} {UNLIT_FLAGS}"));
    assert_eq!([RED, GREEN].map(|color| find_color_bounds(&alone, color)), [Some([0, 8, 15, 23]), None]);
    let merged = home.render_image(&format!("red.ply green.ply --merge {SHARED_EDGE_CAMERA_FLAGS} {UNLIT_FLAGS}"));
    assert_eq!(
        [RED, GREEN].map(|color| find_color_bounds(&merged, color)),
        [Some([0, 8, 15, 23]), Some([16, 8, 31, 23])]
    );
}

#[test]
fn applies_camera_flags_after_up_axis_rotation() {
    let from_above = "--camera-position 1010,60,-205 --camera-focal-point 1010,50,-205 --camera-view-angle 90";
    let image = TestHome::new().render_image(&format!("red.ply --up +Z {from_above} {UNLIT_FLAGS}"));
    assert_eq!(find_color_bounds(&image, RED), Some([0, 8, 15, 23]));
}

#[test]
fn defaults_stl_to_z_up() {
    let home = TestHome::new();
    let facet = "facet normal 0 0 1\nouter loop\nvertex -1 -1 0\nvertex 1 -1 0\nvertex 0 1 0\nendloop\nendfacet";
    home.write_file("part.stl", format!("solid part\n{facet}\nendsolid part\n"));
    for (flag, dominant_channel) in [("", 1), ("--up +Y", 2)] {
        let image = home.render_image(&format!("part.stl {flag} {UNLIT_FLAGS} --set view.channel=normal"));
        assert_eq!(image[(16, 16)][dominant_channel], 255, "{flag}");
    }
}

#[test]
fn frames_model_from_upper_front_right_by_default() {
    let home = TestHome::new();
    let image = home.render_image(&format!("red.ply {UNLIT_FLAGS}"));
    let [left, top, right, bottom] = find_color_bounds(&image, RED).unwrap();
    assert!(left > 0 && top > 0 && right < 31 && bottom < 31 && bottom - top > 22);
    // Seen from the right, the right side is nearer; seen from above, the nearer side is lower.
    let find_lowest_row = |x| (0..32).rev().find(|&y| image[(x, y)].0 == RED);
    assert!(find_lowest_row(right - 2) > find_lowest_row(left + 2));
}

#[test]
fn selects_image_format_by_extension() {
    let home = TestHome::new();
    let settings = "--set background.top=#808080 --set background.bottom=#808080 --set view.channel=base_color";
    for (name, format, gray) in [
        ("a.png", ImageFormat::Png, 0.502),
        ("a.JPG", ImageFormat::Jpeg, 0.502),
        ("a.webp", ImageFormat::WebP, 0.502),
        ("a.exr", ImageFormat::OpenExr, 0.216),
    ] {
        let image =
            home.render_to_file(name, &format!("red.ply --resolution 64x32 --samples 1 {settings}")).into_rgba32f();
        assert_eq!(image::guess_format(&fs::read(home.resolve_path(name)).unwrap()).unwrap(), format);
        assert_eq!(image.dimensions(), (64, 32));
        for (pixel, expected) in [((32, 16), [1.0, 0.0, 0.0, 1.0]), ((1, 1), [gray, gray, gray, 1.0])] {
            let actual = image[pixel].0;
            assert!(
                actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 0.02),
                "{name}: {actual:?}"
            );
        }
    }
}

/// In this environment map, red is 4u and green is 4v.
#[test]
fn orients_environment_map_and_preserves_exr_range() {
    let home = TestHome::new();
    let environment_map =
        Rgb32FImage::from_fn(128, 64, |x, y| Rgb([(x as f32 + 0.5) / 32.0, (y as f32 + 0.5) / 16.0, 0.0]));
    environment_map.save(home.resolve_path("sky.exr")).unwrap();
    let flags = "red.ply --hdri-file sky.exr --set environment.skybox=true --set environment.blur=0 \
                 --set ground.enabled=false --quality interactive --resolution 9,9 --camera-position 0,0,0";
    for (focal_point, [u, v]) in [("100,0,0", [0.5, 0.5]), ("0,100,100", [0.75, 0.25]), ("0,-100,-100", [0.25, 0.75])] {
        let image = home.render_to_file("a.exr", &format!("{flags} --camera-focal-point {focal_point}")).into_rgba32f();
        let [red, green, ..] = image[(4, 4)].0;
        assert!((red / 4.0 - u).hypot(green / 4.0 - v) < 0.01, "toward {focal_point}: {red}, {green}");
    }
    let transparent = home.render_image(&format!("{flags} --camera-focal-point -100,0,0 --no-background"));
    assert_eq!(transparent[(4, 4)].0, [0; 4]);
}

#[test]
fn flags_override_config_file_and_ignore_user_settings() {
    let (home, settings_path) = (TestHome::new(), ".config/micro3d/settings.toml");
    let flags = "red.ply --resolution 32,32 --quality interactive --set shading.lighting=false";
    let render_corner_pixel = |extra_flags: &str| home.render_image(&format!("{flags} {extra_flags}"))[(0, 0)].0;
    let (default_color, all_green) =
        (render_corner_pixel(""), "[background]\ntop = \"#00ff00\"\nbottom = \"#00ff00\"\n");
    assert!(!home.resolve_path(".config").exists());
    home.write_file(settings_path, all_green);
    assert_eq!(render_corner_pixel(""), default_color);
    assert_eq!(render_corner_pixel(&format!("--config {settings_path}")), GREEN);
    assert_eq!(
        render_corner_pixel(&format!(
            "--set background.top=#ff0000 --set background.bottom=#ff0000 --config {settings_path}"
        )),
        RED
    );
    assert_eq!(fs::read_to_string(home.resolve_path(settings_path)).unwrap(), all_green);
}

#[test]
fn renders_final_quality_deterministically_without_grid() {
    let home = TestHome::new();
    let render = |flags| home.render_image(&format!("red.ply --resolution 48,48 --samples 3 {flags}"));
    let first = render("");
    assert!(first == render("--quality final --set grid.enabled=false"));
    assert!(first != render("--quality interactive"));
    assert!(first != render("--set grid.enabled=true"));
}
