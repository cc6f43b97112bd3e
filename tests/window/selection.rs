//! Picking, hiding, the Outliner, gizmos and camera navigation.

use std::fs;

use glam::{UVec2, Vec2};
use image::RgbImage;

use crate::virtual_desktop::{ViewerProcess, VirtualDesktop, wait_until};

/// The viewport's position in the window, below the menu bar and the panel's tab.
const VIEWPORT_ORIGIN: Vec2 = Vec2::new(0.0, 68.0);
const RED: usize = 0;
const GREEN: usize = 1;

/// Opens a red square with a green one to its right, in the orthographic front view.
fn open_square_pair<'a>(desktop: &'a VirtualDesktop, settings: &[&str]) -> ViewerProcess<'a> {
    let square = |name, x: i32| {
        format!("o {name}\nusemtl {name}\nv {x} 0 0\nv {0} 0 0\nv {0} 2 0\nv {x} 2 0\nf -4 -3 -2 -1\n", x + 2)
    };
    let model = format!("mtllib pair.mtl\n{}{}", square("Ruby", 0), square("Jade", 3));
    fs::write(desktop.home().join("pair.obj"), model).unwrap();
    fs::write(desktop.home().join("pair.mtl"), "newmtl Ruby\nKd 0.6 0 0\nnewmtl Jade\nKd 0 0.6 0\n").unwrap();
    let low_quality_settings =
        ["refinement.samples=1", "shadows.enabled=false", "occlusion.enabled=false", "ground.enabled=false"];
    let mut arguments = vec!["--resolution", "760,560", "pair.obj"];
    arguments.extend(low_quality_settings.iter().chain(settings).flat_map(|setting| ["--set", setting]));
    let viewer = desktop.launch_viewer(&arguments);
    viewer.wait_for_model("pair.obj");
    desktop.run_xdotool("key KP_1 5");
    viewer
}

/// Returns the number of pixels in which `channel` dominates, and their centroid in window coordinates.
fn measure_color_region(image: &RgbImage, channel: usize) -> (f32, Vec2) {
    let is_colored = |pixel: [u8; 3]| pixel[channel].saturating_sub(pixel[1 - channel].max(pixel[2])) > 30;
    let colored_pixels = image.enumerate_pixels().filter(|(.., pixel)| is_colored(pixel.0));
    let positions: Vec<_> = colored_pixels.map(|(x, y, _)| UVec2::new(x, y).as_vec2()).collect();
    (positions.len() as f32, VIEWPORT_ORIGIN + positions.iter().sum::<Vec2>() / positions.len() as f32)
}

fn detect_visible_colors(viewer: &ViewerProcess) -> [bool; 2] {
    let image = viewer.take_screenshot();
    [RED, GREEN].map(|channel| measure_color_region(&image, channel).0 > 0.0)
}

fn get_viewport_center(image: &RgbImage) -> Vec2 {
    VIEWPORT_ORIGIN + UVec2::from(image.dimensions()).as_vec2() / 2.0
}

fn format_mouse_move(viewer: &ViewerProcess, position: Vec2) -> String {
    format!("mousemove --window {} {} {}", viewer.window_id, position.x.round(), position.y.round())
}

/// Passes through the midpoint, so that the drag produces more than one edit.
fn drag_in_two_steps(desktop: &VirtualDesktop, viewer: &ViewerProcess, button: u8, from: Vec2, offset: Vec2) {
    let [from, between, to] = [0.0, 0.5, 1.0].map(|fraction| format_mouse_move(viewer, from + offset * fraction));
    desktop.run_xdotool(&format!("{from} mousedown {button} {between} key F12 {to} mouseup {button}"));
}

#[test]
fn selects_hides_isolates_focuses_and_searches_nodes() {
    let desktop = VirtualDesktop::start_session();
    let viewer = open_square_pair(&desktop, &[]);
    let initial_image = viewer.take_screenshot();
    let [red, green] = [RED, GREEN].map(|channel| measure_color_region(&initial_image, channel).1);

    desktop.run_xdotool(&format!("{} click 1 key w", format_mouse_move(&viewer, red)));
    assert!(
        viewer.take_screenshot() == initial_image,
        "a click moves nothing, and no outline or gizmo is in a screenshot"
    );
    desktop.run_xdotool("key w h");
    assert_eq!(detect_visible_colors(&viewer), [false, true]);
    desktop.run_xdotool("key ctrl+z");
    assert!(viewer.take_screenshot() == initial_image);

    desktop.run_xdotool(&format!("{} click --repeat 2 --delay 1 1 key shift+h", format_mouse_move(&viewer, green)));
    let focused = viewer.take_screenshot();
    assert_eq!(measure_color_region(&focused, RED).0, 0.0);
    assert!(measure_color_region(&focused, GREEN).1.distance(get_viewport_center(&focused)) < 2.0);

    desktop.run_xdotool(&format!("key alt+h f o {} click 1", format_mouse_move(&viewer, Vec2::new(80.0, 90.0))));
    desktop.type_line("jAd");
    desktop.run_xdotool("key h");
    assert_eq!(detect_visible_colors(&viewer), [true, false]);
}

#[test]
fn outlines_selection_until_deselected() {
    let desktop = VirtualDesktop::start_session();
    let viewer = open_square_pair(&desktop, &["grid.enabled=false", "navigation.axes=false"]);
    let red = measure_color_region(&viewer.take_screenshot(), RED).1;
    let find_bounds = |predicate: fn([u8; 3]) -> bool| {
        let screen = desktop.capture_screen();
        let matching_pixels = screen.enumerate_pixels().filter(|(.., pixel)| predicate(pixel.0));
        let positions = matching_pixels.map(|(x, y, _)| [UVec2::new(x, y).as_vec2(); 2]);
        positions.reduce(|[min, max], [position, _]| [min.min(position), max.max(position)])
    };
    let outline = || find_bounds(|pixel| pixel == [255, 173, 51]);
    assert_eq!(outline(), None);
    let [min, max] = find_bounds(|[red, green, blue]| red / 3 > green.max(blue).max(30)).unwrap();

    desktop.run_xdotool(&format!("{} click 1", format_mouse_move(&viewer, red)));
    // The selection toolbar now covers the square's left edge.
    let is_adjacent =
        |[from, to]: &[Vec2; 2]| (1.0..=2.0).contains(&(min.y - from.y)) && to.abs_diff_eq(max + 1.5, 1.0);
    wait_until("an outline around the red square", || outline().filter(is_adjacent));
    desktop.run_xdotool("key Escape");
    wait_until("the outline to disappear", || outline().is_none().then_some(()));
    desktop.run_xdotool("key g");
    viewer.take_screenshot();
    assert!(!viewer.read_log().contains("error"));
}

#[test]
fn docks_outliner_in_layout_saved_without_it() {
    let desktop = VirtualDesktop::start_session();
    let directory = desktop.home().join(".config/micro3d");
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join("window.toml"), include_str!("../fixtures/window-without-outliner.toml")).unwrap();
    let viewer = open_square_pair(&desktop, &[]);
    let without_outliner = viewer.take_screenshot();
    desktop.run_xdotool("key o");
    let with_outliner = viewer.take_screenshot();
    assert!(
        with_outliner.width() + 100 < without_outliner.width() && with_outliner.height() == without_outliner.height()
    );
}

#[test]
fn records_each_gizmo_drag_as_one_undo_step() {
    let desktop = VirtualDesktop::start_session();
    let viewer = open_square_pair(&desktop, &[]);
    let initial_image = viewer.take_screenshot();
    let (center, (area, red)) = (get_viewport_center(&initial_image), measure_color_region(&initial_image, RED));
    let drag_and_undo = |key: &str, from: Vec2, offset: Vec2| {
        desktop.run_xdotool(&format!("key {key}"));
        drag_in_two_steps(&desktop, &viewer, 1, center + from, offset);
        let image = viewer.take_screenshot();
        desktop.run_xdotool("key ctrl+z");
        image
    };

    let (_, moved) = measure_color_region(&drag_and_undo("w", Vec2::NEG_Y * 60.0, Vec2::new(15.0, -30.0)), RED);
    assert!(moved.distance(red + Vec2::NEG_Y * 30.0) < 1.5, "from {red} to {moved}");
    let (from, to) = (Vec2::from_angle(-0.4) * 70.0, Vec2::from_angle(-0.8) * 70.0);
    let (_, rotated) = measure_color_region(&drag_and_undo("e", from, to - from), RED);
    assert!(rotated.distance(center + Vec2::from_angle(-0.4).rotate(red - center)) < 4.0, "from {red} to {rotated}");
    let (scaled_area, _) = measure_color_region(&drag_and_undo("r", Vec2::X * 80.0, Vec2::NEG_X * 40.0), RED);
    assert!((scaled_area / area - 0.5).abs() < 0.03, "from {area} to {scaled_area}");

    // The handle is in the light's direction from the model's center, which is at a height of 0.4.
    let radius = 0.38 * initial_image.width().min(initial_image.height()) as f32;
    let handle = glam::Vec3::new(-2.0, -4.1, 2.5).normalize().truncate() * radius;
    let relit = drag_and_undo("l", handle, -handle);
    let brightness = |image: &RgbImage| image[((red - VIEWPORT_ORIGIN).x as u32, (red - VIEWPORT_ORIGIN).y as u32)][0];
    assert!(
        brightness(&relit) > brightness(&initial_image) + 5 && measure_color_region(&relit, RED).1.distance(red) < 1.0
    );
    assert!(viewer.take_screenshot() == initial_image);
}

#[test]
fn navigates_with_blender_preset_trackpad_and_navigation_gizmo() {
    let desktop = VirtualDesktop::start_session();
    let viewer = open_square_pair(&desktop, &["navigation.preset=blender", "navigation.scrolling=trackpad"]);
    let initial_image = viewer.take_screenshot();
    let (center, (area, red)) = (get_viewport_center(&initial_image), measure_color_region(&initial_image, RED));

    drag_in_two_steps(&desktop, &viewer, 2, center, Vec2::X * initial_image.height() as f32 / 4.0);
    let fraction = measure_color_region(&viewer.take_screenshot(), RED).0 / area;
    assert!((fraction - 1f32.cos()).abs() < 0.03, "an orbit of one radian left {fraction} of the area");

    desktop.run_xdotool("key 1 keydown shift click 4 keyup shift");
    let (_, panned) = measure_color_region(&viewer.take_screenshot(), RED);
    // A notch is 40 pixels, and winit may report one for the button's press and another for its release.
    assert!([40.0, 80.0].iter().any(|&down| panned.distance(red + Vec2::Y * down) < 1.5), "from {red} to {panned}");

    // The Z tip points at the camera, so clicking it selects the back view.
    desktop.run_xdotool(&format!(
        "{} click 1",
        format_mouse_move(&viewer, VIEWPORT_ORIGIN + Vec2::new(45.0, initial_image.height() as f32 - 45.0))
    ));
    assert!(measure_color_region(&viewer.take_screenshot(), RED).1.x > center.x);
}
