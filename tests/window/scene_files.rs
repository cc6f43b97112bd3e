//! Directory navigation, hot reload, recovery of unsaved edits, and scene files.

use std::fs;

use super::{VirtualDesktop, measure_red_pixels, write_square};

const LOW_QUALITY_FLAGS: [&str; 6] = ["--resolution", "720,520", "--samples", "1", "--set", "view.channel=base_color"];

#[test]
fn navigates_directory_and_reloads_changed_file() {
    let desktop = VirtualDesktop::start_session();
    fs::create_dir(desktop.home().join("downloads")).unwrap();
    let [first_path, _] = ["downloads/part2.ply", "downloads/part10.ply"].map(|name| write_square(&desktop, name));
    fs::write(desktop.home().join("downloads/part3.ply"), "broken").unwrap();
    let viewer = desktop.launch_viewer(&[&LOW_QUALITY_FLAGS[..], &["downloads"]].concat());
    viewer.wait_for_model("part2.ply");
    desktop.run_xdotool("key Right");
    viewer.wait_for_model("part10.ply");
    viewer.wait_for_log("part3.ply");
    desktop.run_xdotool("key Left");
    viewer.wait_for_model("part2.ply");

    desktop.run_xdotool("key ctrl+k");
    desktop.type_line("scale scene down");
    viewer.wait_for_model("part2.ply*");
    let (area, brightness) = measure_red_pixels(&viewer.take_screenshot());
    let contents = fs::read_to_string(&first_path).unwrap();
    fs::write(&first_path, &contents[..40]).unwrap();
    viewer.wait_for_log("The last good part2.ply is still shown");
    fs::write(&first_path, contents.replace("160", "240")).unwrap();
    viewer.wait_for_log("Reloaded part2.ply");
    let (new_area, new_brightness) = measure_red_pixels(&viewer.take_screenshot());
    assert!((new_area / area - 1.0).abs() < 0.02, "the camera and the edit should be preserved: {area}, {new_area}");
    assert!(new_brightness > brightness + 60.0, "{brightness}, {new_brightness}");
    viewer.quit_and_wait();
}

#[test]
fn recovers_edits_and_renders_relocated_scene_identically() {
    let desktop = VirtualDesktop::start_session();
    let home = desktop.home();
    fs::create_dir(home.join("job")).unwrap();
    write_square(&desktop, "job/square.ply");
    let size_flags = ["--set", "screenshot.width=96", "--set", "screenshot.height=64"];
    let arguments = [&LOW_QUALITY_FLAGS[..4], &size_flags, &["--set", "tonemap.exposure=1", "job/square.ply"]].concat();
    let viewer = desktop.launch_viewer(&arguments);
    viewer.wait_for_model("square.ply");
    viewer.drag_mouse([260, 120], [240, 130]);
    desktop.run_xdotool("key ctrl+k");
    desktop.type_line("rotate scene left");
    viewer.wait_for_model("square.ply*");
    viewer.quit_and_wait();

    let viewer = desktop.launch_viewer(&arguments);
    viewer.wait_for_model("square.ply*");
    let image = viewer.take_screenshot();
    desktop.run_xdotool("key ctrl+alt+s");
    desktop.submit_file_dialog(&home.join("job/shot.micro3d"));
    viewer.wait_for_model("shot.micro3d");
    viewer.quit_and_wait();

    fs::rename(home.join("job"), home.join("moved")).unwrap();
    let viewer = desktop.launch_viewer(&[&LOW_QUALITY_FLAGS[..2], &size_flags, &["moved/shot.micro3d"]].concat());
    viewer.wait_for_model("shot.micro3d");
    assert!(
        measure_red_pixels(&image).0 > 0.1 && viewer.take_screenshot() == image,
        "the window should show what was saved"
    );
    viewer.quit_and_wait();
    let render = "render moved/shot.micro3d --resolution 96,64 --output shot.png".split(' ');
    assert!(desktop.create_command(env!("CARGO_BIN_EXE_micro3d")).args(render).status().unwrap().success());
    assert!(image::open(home.join("shot.png")).unwrap().into_rgb8() == image, "`render` should match the saved scene");
}
