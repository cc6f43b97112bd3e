//! End-to-end tests of the window on a private X server, with real key events and a native file dialog.
#![cfg(target_os = "linux")]

mod capture;
mod cpu_renderer;
mod measurement;
mod primitives;
mod scene_files;
mod selection;
mod shading;
mod virtual_desktop;

use std::{fs, path::PathBuf, process::Command, time::Duration};

use image::RgbImage;
use virtual_desktop::{ProcessGuard, VirtualDesktop, wait_until};

const SMALL_WINDOW: [&str; 2] = ["--resolution", "720,520"];

/// Writes a red square that faces +Z.
fn write_square(desktop: &VirtualDesktop, name: &str) -> PathBuf {
    let path = desktop.home().join(name);
    let header = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
        property uchar red\nproperty uchar green\nproperty uchar blue\n\
        element face 1\nproperty list uchar int vertex_indices\nend_header\n";
    let body = "0 0 0 160 10 10\n1 0 0 160 10 10\n1 1 0 160 10 10\n0 1 0 160 10 10\n4 0 1 2 3\n";
    fs::write(&path, format!("{header}{body}")).unwrap();
    path
}

/// Returns the fraction of pixels that are red, and the mean of their red channel.
fn measure_red_pixels(image: &RgbImage) -> (f64, f64) {
    let is_red = |[red, green, blue]: [u8; 3]| red.saturating_sub(green.max(blue)) > 30;
    let red_values: Vec<_> = image.pixels().filter(|pixel| is_red(pixel.0)).map(|pixel| f64::from(pixel[0])).collect();
    (red_values.len() as f64 / image.pixels().len() as f64, red_values.iter().sum::<f64>() / red_values.len() as f64)
}

fn read_config_file(desktop: &VirtualDesktop, name: &str) -> String {
    fs::read_to_string(desktop.home().join(".config/micro3d").join(name)).unwrap_or_default()
}

/// Focuses a numeric setting through the command palette, and types `value` into it.
fn type_setting(desktop: &VirtualDesktop, query: &str, value: &str) {
    desktop.run_xdotool("key ctrl+k");
    desktop.type_line(query);
    desktop.type_line(value);
}

#[test]
fn opens_edits_orbits_and_captures_model() {
    let desktop = VirtualDesktop::start_session();
    let viewer = desktop.launch_viewer(&SMALL_WINDOW);
    desktop.run_xdotool("key ctrl+o");
    desktop.submit_file_dialog(&write_square(&desktop, "red ##100%s.ply"));
    viewer.wait_for_model("red ##100%s.ply");
    let initial_image = viewer.take_screenshot();
    let (area, brightness) = measure_red_pixels(&initial_image);
    assert!(area > 0.15, "the square covers {area} of the image");

    // Dragging the Scale field 25 pixels to the left halves the scale.
    viewer.drag_mouse([620, 308], [595, 308]);
    let area_ratio = measure_red_pixels(&viewer.take_screenshot()).0 / area;
    assert!((0.2..0.3).contains(&area_ratio), "half the scale gives an area ratio of {area_ratio}");
    desktop.run_xdotool("key ctrl+z");

    type_setting(&desktop, "exposure", "1");
    let (_, exposed_brightness) = measure_red_pixels(&viewer.take_screenshot());
    assert!(
        exposed_brightness > brightness + 15.0,
        "one stop of exposure changed red from {brightness} to {exposed_brightness}"
    );
    desktop.run_xdotool("key ctrl+z");
    assert!(viewer.take_screenshot() == initial_image, "undo should restore the image exactly");

    viewer.drag_mouse([200, 80], [170, 80]);
    let (orbited_area, _) = measure_red_pixels(&viewer.take_screenshot());
    assert!(orbited_area < 0.85 * area, "orbiting changed the square's area from {area} to {orbited_area}");

    desktop.run_xdotool("key Delete ctrl+shift+s Return");
    let path = desktop.home().join("empty.jpg");
    desktop.submit_file_dialog(&path);
    viewer.wait_for_log(&format!("Saved {}", path.display()));
    assert_eq!(measure_red_pixels(&image::open(path).unwrap().into_rgb8()).0, 0.0);
    viewer.quit_and_wait();
}

#[test]
fn saves_tiled_transparent_exr_screenshot() {
    let desktop = VirtualDesktop::start_session();
    let model = write_square(&desktop, "square.ply");
    let viewer = desktop.launch_viewer(&[SMALL_WINDOW[0], SMALL_WINDOW[1], "--samples", "2", model.to_str().unwrap()]);
    type_setting(&desktop, "screenshot width", "2100");
    type_setting(&desktop, "screenshot height", "64");
    desktop.run_xdotool("key ctrl+k");
    desktop.type_line("screenshot transparent");
    desktop.run_xdotool("key ctrl+shift+s Return");
    let path = desktop.home().join("wide.exr");
    desktop.submit_file_dialog(&path);
    viewer.wait_for_log(&format!("Saved {}", path.display()));
    let image = image::open(path).unwrap().into_rgba32f();
    assert_eq!(image.dimensions(), (2100, 64));
    let [red, green, _, alpha] = image[(1050, 32)].0;
    assert!(red > 3.0 * green && alpha == 1.0, "{red} {green} {alpha}");
    assert!(image[(2099, 0)][3] < 0.01);
    viewer.quit_and_wait();
}

#[test]
fn saves_pending_screenshot_on_quit() {
    let desktop = VirtualDesktop::start_session();
    let model = write_square(&desktop, "square.ply");
    let viewer =
        desktop.launch_viewer(&[SMALL_WINDOW[0], SMALL_WINDOW[1], "--samples", "4096", model.to_str().unwrap()]);
    desktop.run_xdotool("key ctrl+s");
    viewer.quit_and_wait();
    let path = desktop.home().join("micro3d").read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(measure_red_pixels(&image::open(path).unwrap().into_rgb8()).0 > 0.15);
}

#[test]
fn uses_no_cpu_time_when_idle() {
    let desktop = VirtualDesktop::start_session();
    let viewer = desktop.launch_viewer(&SMALL_WINDOW);
    wait_until("three seconds without CPU use", || {
        let start_ticks = viewer.read_cpu_ticks();
        std::thread::sleep(Duration::from_secs(3));
        (viewer.read_cpu_ticks() == start_ticks).then_some(())
    });
    let idle_ticks = viewer.read_cpu_ticks();
    desktop.run_xdotool("key t");
    wait_until("the turntable to use CPU time", || (viewer.read_cpu_ticks() > idle_ticks + 20).then_some(()));
    viewer.quit_and_wait();
}

#[test]
fn persists_preferences_but_not_flags() {
    let desktop = VirtualDesktop::start_session();
    let model = write_square(&desktop, "square.ply");
    let viewer = desktop.launch_viewer(&[
        SMALL_WINDOW[0],
        SMALL_WINDOW[1],
        "--set",
        "bloom.enabled=false",
        model.to_str().unwrap(),
    ]);
    // If shortcuts were active during text input, the `g` in this query would disable the grid.
    type_setting(&desktop, "light intensity", "3");
    desktop.run_xdotool(&format!("windowsize {} 700 500", viewer.window_id));
    wait_until("the size to be saved", || {
        read_config_file(&desktop, "window.toml").contains("[700, 500]").then_some(())
    });
    viewer.quit_and_wait();
    assert_eq!(
        read_config_file(&desktop, "settings.toml").parse(),
        "version = 1\nlight.intensity = 3.0".parse::<toml::Table>()
    );
    let state = read_config_file(&desktop, "window.toml");
    assert!(state.contains("DockSpace"), "{state}");

    let viewer = desktop.launch_viewer(&[]);
    assert!(viewer.query_geometry().contains("700x500"), "{}", viewer.query_geometry());
    desktop.run_xdotool("key ctrl+k");
    desktop.type_line("square.ply");
    viewer.wait_for_model("square.ply");
    viewer.quit_and_wait();
    assert!(read_config_file(&desktop, "settings.toml").contains("intensity = 3.0"));
    assert_eq!(read_config_file(&desktop, "window.toml"), state);
}

#[test]
fn backs_up_corrupt_layout_and_preserves_external_settings_edit() {
    let desktop = VirtualDesktop::start_session();
    let directory = desktop.home().join(".config/micro3d");
    let state = "version = 1\nrecent_files = ['/old.obj']\n\
        layout = \"[Docking][Data]\\nDockSpace ID=0x5 Pos=0,0 Size=9,9 Split=Y\\nDockNode ID=0x5 Parent=0x5 SizeRef=1,1\"";
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join("window.toml"), state).unwrap();
    let viewer = desktop.launch_viewer(&SMALL_WINDOW);
    viewer.wait_for_log("window.toml has a corrupt layout");
    fs::write(directory.join("settings.toml"), "bloom.enabled = false # by hand\n").unwrap();
    type_setting(&desktop, "exposure", "1");
    viewer.quit_and_wait();
    assert_eq!(read_config_file(&desktop, "window.damaged.toml"), state);
    assert!(["/old.obj", "CentralNode"].iter().all(|text| read_config_file(&desktop, "window.toml").contains(text)));
    assert!(
        ["false # by hand", "exposure = 1.0"]
            .iter()
            .all(|text| read_config_file(&desktop, "settings.toml").contains(text))
    );
}

#[test]
fn falls_back_to_path_dialog_and_keeps_model_on_load_error() {
    let desktop = VirtualDesktop::start_session();
    let model = write_square(&desktop, "模型.ply");
    let viewer = desktop.launch_viewer_command(
        desktop.create_command(env!("CARGO_BIN_EXE_micro3d")).args(SMALL_WINDOW).arg(model).env("PATH", desktop.home()),
    );
    fs::write(desktop.home().join("broken.glb"), "glTF").unwrap();
    desktop.run_xdotool("key ctrl+o");
    viewer.wait_for_log("No file dialog is available");
    desktop.type_line("~/broken.glb");
    viewer.wait_for_log(&format!("error: {}", desktop.home().join("broken.glb").display()));
    assert!(measure_red_pixels(&viewer.take_screenshot()).0 > 0.15);
    viewer.quit_and_wait();
}

#[test]
fn suggests_render_command_without_display() {
    let home = tempfile::tempdir().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_micro3d")).env_clear().env("HOME", home.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("micro3d render"));
}

#[test]
fn reports_missing_opengl_in_message_box_and_log() {
    let desktop = VirtualDesktop::start_session();
    let old_opengl_environment = [("MESA_GL_VERSION_OVERRIDE", "3.3"), ("__GLX_VENDOR_LIBRARY_NAME", "mesa")];
    let mut program =
        ProcessGuard::spawn_command(desktop.create_command(env!("CARGO_BIN_EXE_micro3d")).envs(old_opengl_environment));
    desktop.wait_for_focus("micro3d cannot continue");
    let status = wait_until("the message to be dismissed", || {
        desktop.run_xdotool("key Escape");
        program.0.try_wait().unwrap()
    });
    assert_eq!(status.code(), Some(1));
    let log = fs::read_to_string(desktop.home().join(".cache/micro3d/micro3d.log")).unwrap();
    assert!(log.contains("error: micro3d needs OpenGL 4.5"), "{log}");
}

#[test]
fn lists_user_assets_in_command_palette() {
    let desktop = VirtualDesktop::start_session();
    fs::create_dir_all(desktop.home().join(".local/share/micro3d/Assets/Models")).unwrap();
    write_square(&desktop, ".local/share/micro3d/Assets/Models/plaque.ply");
    let viewer = desktop.launch_viewer(&SMALL_WINDOW);
    desktop.run_xdotool("key ctrl+k");
    desktop.type_line("plaque.ply");
    viewer.wait_for_model("plaque.ply");
    viewer.quit_and_wait();
}
