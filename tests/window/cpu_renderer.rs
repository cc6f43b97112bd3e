//! The CPU renderer in the viewport, with the `classic` key preset.

use std::fs;

use crate::{
    SMALL_WINDOW, measure_red_pixels,
    virtual_desktop::{VirtualDesktop, wait_until},
    write_square,
};

#[test]
fn controls_cpu_renderer_with_classic_keys_and_exports_svg() {
    let desktop = VirtualDesktop::start_session();
    let square = write_square(&desktop, "red.ply");
    let flags = ["--renderer", "cpu", "--set", "keys.preset=classic", "--set", "refinement.samples=1"];
    let viewer = desktop.launch_viewer(&[&SMALL_WINDOW[..], &flags, &[square.to_str().unwrap()]].concat());
    viewer.wait_for_model("red.ply");
    desktop.run_xdotool("key d");
    let (area, brightness) = measure_red_pixels(&viewer.take_screenshot());
    desktop.run_xdotool("key z z r r r");
    let (scaled_area, lit_brightness) = measure_red_pixels(&viewer.take_screenshot());
    assert!(
        (0.6..0.75).contains(&(scaled_area / area)) && lit_brightness > brightness + 10.0,
        "{scaled_area} {lit_brightness}"
    );
    desktop.run_xdotool("key a");
    assert!(measure_red_pixels(&viewer.take_screenshot()).0 < scaled_area / 10.0);

    desktop.run_xdotool("key ctrl+k");
    desktop.type_line("export line drawing");
    let path = desktop.home().join("red.svg");
    desktop.submit_file_dialog(&path);
    assert_eq!(wait_until("the SVG file", || fs::read_to_string(&path).ok()).matches('M').count(), 4);
    viewer.quit_and_wait();
}
