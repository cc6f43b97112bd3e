//! The clipboard and movies.

use std::{fs, io::BufReader};

use image::{AnimationDecoder, RgbImage, codecs::gif::GifDecoder};

use crate::{
    SMALL_WINDOW, measure_red_pixels,
    virtual_desktop::{ViewerProcess, VirtualDesktop, wait_until},
    write_square,
};

fn read_clipboard(desktop: &VirtualDesktop, target: &str) -> Vec<u8> {
    let output = desktop.create_command("xclip").args(["-out", "-selection", "clipboard", "-target", target]).output();
    output.expect("the window tests need xclip").stdout
}

/// Presses `shortcut` and waits until the viewer logs the copy.
fn copy_to_clipboard(desktop: &VirtualDesktop, viewer: &ViewerProcess, shortcut: &str) {
    let get_count = || viewer.read_log().matches("Copied ").count();
    let initial_count = get_count();
    desktop.run_xdotool(&format!("key {shortcut}"));
    wait_until("the clipboard copy", || (get_count() > initial_count).then_some(()));
}

/// Runs the copied command in a shell, asserts that its output matches a screenshot, and returns the command.
fn verify_copied_command(desktop: &VirtualDesktop, viewer: &ViewerProcess) -> String {
    let screenshot = viewer.take_screenshot();
    copy_to_clipboard(desktop, viewer, "ctrl+shift+c");
    let command_line = String::from_utf8(read_clipboard(desktop, "UTF8_STRING")).unwrap();
    let directory = tempfile::tempdir().unwrap();
    assert!(
        desktop.create_command("sh").args(["-c", &command_line]).current_dir(&directory).status().unwrap().success(),
        "{command_line}"
    );
    let rendered = image::open(directory.path().join("view.png")).unwrap().into_rgb8();
    assert_eq!(rendered.dimensions(), screenshot.dimensions());
    // The camera is rounded to decimal text, which can move a ray across an edge.
    let mismatch_count = rendered.iter().zip(screenshot.iter()).filter(|(a, b)| a.abs_diff(**b) > 2).count();
    assert!(
        mismatch_count < screenshot.len() / 1000 && measure_red_pixels(&rendered).0 > 0.02,
        "{mismatch_count} components differ for {command_line}"
    );
    command_line
}

#[test]
fn copied_image_and_command_match_screenshot() {
    let desktop = VirtualDesktop::start_session();
    let model = write_square(&desktop, "it's a $quare {frame}.ply");
    let settings = ["--samples=1", "--set=screenshot.width=160", "--set=background.top=#2040c0"];
    let viewer = desktop.launch_viewer(&[&SMALL_WINDOW[..], &settings, &[model.to_str().unwrap()]].concat());
    viewer.drag_mouse([200, 80], [215, 90]);
    desktop.run_xdotool("key 5");
    let command_line = verify_copied_command(&desktop, &viewer);
    assert!(command_line.contains("--camera-orthographic") && !command_line.contains(".micro3d"), "{command_line}");

    desktop.run_xdotool("key ctrl+shift+o");
    desktop.submit_file_dialog(&write_square(&desktop, "second.ply"));
    viewer.wait_for_log("second.ply");
    desktop.wait_for_focus("micro3d");
    assert!(verify_copied_command(&desktop, &viewer).contains(".micro3d"));

    copy_to_clipboard(&desktop, &viewer, "ctrl+c");
    assert!(
        image::load_from_memory(&read_clipboard(&desktop, "image/png")).unwrap().into_rgb8()
            == viewer.take_screenshot()
    );
    viewer.quit_and_wait();
}

#[test]
fn records_turntable_like_render_and_removes_cancelled_output() {
    let desktop = VirtualDesktop::start_session();
    let (model, directory) = (write_square(&desktop, "square.ply"), desktop.home().join("movies"));
    fs::create_dir(&directory).unwrap();
    let common_arguments = ["--samples=1", "--set=movie.frames=3", model.to_str().unwrap()];
    let viewer = desktop.launch_viewer(
        &[&SMALL_WINDOW[..], &["--set=screenshot.width=64", "--set=screenshot.height=48"], &common_arguments].concat(),
    );
    let record = |name: &str| {
        desktop.wait_for_focus("micro3d");
        desktop.run_xdotool("key ctrl+m Return");
        desktop.submit_file_dialog(&directory.join(name));
    };
    record("turn");
    viewer.wait_for_log(&format!("Saved {}", directory.join("turn.gif").display()));
    let mut render = desktop.create_command(env!("CARGO_BIN_EXE_micro3d"));
    assert!(
        render
            .args(["render", "-o", "same.gif", "--resolution=64x48"])
            .args(common_arguments)
            .status()
            .unwrap()
            .success()
    );
    let [recorded, rendered] = [directory.join("turn.gif"), desktop.home().join("same.gif")].map(|path| {
        let frames = GifDecoder::new(BufReader::new(fs::File::open(path).unwrap())).unwrap().into_frames();
        let area =
            |frame: image::Frame| measure_red_pixels(&RgbImage::from(image::DynamicImage::from(frame.into_buffer()))).0;
        frames.map(|frame| area(frame.unwrap())).collect::<Vec<_>>()
    });
    assert!(recorded.len() == 3 && recorded[0] > 0.15 && recorded[0] != recorded[1], "{recorded:?}");
    assert_eq!(recorded, rendered);

    desktop.wait_for_focus("micro3d");
    desktop.run_xdotool("key ctrl+k");
    desktop.type_line("movie.frames=100000");
    record("long.mp4");
    let get_count = || directory.read_dir().unwrap().count();
    wait_until("the recording to begin", || (get_count() == 2).then_some(()));
    desktop.wait_for_focus("micro3d");
    desktop.run_xdotool("key Escape");
    viewer.wait_for_log("The recording was cancelled");
    assert_eq!(get_count(), 1);
    viewer.quit_and_wait();
}
