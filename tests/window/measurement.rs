//! The measure tool and the section plane.

use std::fs;

use image::RgbImage;

use crate::{
    SMALL_WINDOW,
    virtual_desktop::{ViewerProcess, VirtualDesktop},
};

/// Opens a 40×30×20 box with its minimum corner at (1000, 0, 0), viewed from the front.
fn open_box_model<'a>(desktop: &'a VirtualDesktop, flags: &str) -> ViewerProcess<'a> {
    let vertices = (0..8).map(|bits| format!("v {} {} {}\n", 1000 + 40 * (bits & 1), 15 * (bits & 2), 5 * (bits & 4)));
    let faces = "f 1 5 7 3\nf 2 4 8 6\nf 1 2 6 5\nf 3 7 8 4\nf 1 3 4 2\nf 5 6 8 7\n";
    fs::write(desktop.home().join("box.obj"), vertices.collect::<String>() + faces).unwrap();
    let base_flags = "box.obj --camera-focal-point 1020,15,20 --set measure.file_unit=mm --set view.channel=base_color \
                --set refinement.samples=1";
    let viewer = desktop.launch_viewer(
        &SMALL_WINDOW.into_iter().chain(base_flags.split(' ')).chain(flags.split(' ')).collect::<Vec<_>>(),
    );
    viewer.wait_for_model("box.obj");
    viewer
}

/// Returns the window position of a point on the box's front face, given in millimeters from the face's center.
fn project_front_point(image: &RgbImage, [right, up]: [f32; 2]) -> [u32; 2] {
    const VIEWPORT_TOP: f32 = 68.0;
    // The camera is 150 mm away, with a vertical field of view of 30°.
    let scale = image.height() as f32 / (2.0 * 150.0 * 15f32.to_radians().tan());
    let [x, y] = [image.width(), image.height()].map(|side| side as f32 / 2.0);
    [x + right * scale, VIEWPORT_TOP + y - up * scale].map(|pixels| pixels.round() as u32)
}

fn click_mouse(desktop: &VirtualDesktop, viewer: &ViewerProcess, [x, y]: [u32; 2]) {
    desktop.run_xdotool(&format!("mousemove --window {} {x} {y} click 1", viewer.window_id));
}

fn count_cap_pixels(image: &RgbImage) -> f32 {
    image.pixels().filter(|pixel| pixel.0 == [226, 104, 60]).count() as f32
}

#[test]
fn snaps_measurements_to_nearby_vertices() {
    let desktop = VirtualDesktop::start_session();
    let viewer = open_box_model(&desktop, "--camera-position 1020,15,170");
    let image = viewer.take_screenshot();
    // The points are just inside or just outside the box's silhouette, and all are above the screenshot's toast.
    let pick = |points: &[[f32; 2]]| {
        points.iter().for_each(|&point| click_mouse(&desktop, &viewer, project_front_point(&image, point)))
    };
    desktop.run_xdotool("key m");
    pick(&[[-19.0, -13.0], [20.5, 15.5]]);
    viewer.wait_for_log("Distance: 50 mm; Delta X, Y, Z: 40, 30, 0; From: 1000, 0, 20; To: 1040, 30, 20");

    desktop.run_xdotool("key shift+m");
    pick(&[[19.5, -13.0], [-20.5, -13.0], [19.5, 14.5]]);
    viewer.wait_for_log("Angle: 36.87°; From: 1040, 0, 20; Vertex: 1000, 0, 20; To: 1040, 30, 20");
    viewer.quit_and_wait();
}

#[test]
fn caps_measures_drags_and_undoes_section_plane() {
    let desktop = VirtualDesktop::start_session();
    let viewer = open_box_model(&desktop, "--camera-position 1020,15,170 --section z=19");
    let section_image = viewer.take_screenshot();
    let [[left, bottom], [right, top]] =
        [[-20.0, -15.0], [20.0, 15.0]].map(|corner| project_front_point(&section_image, corner));
    let coverage = count_cap_pixels(&section_image) / ((right - left) * (bottom - top)) as f32;
    assert!((0.93..1.0).contains(&coverage), "the cap covers {coverage} of the box's front face");

    desktop.run_xdotool("key m");
    [[left, top], [right, top]].into_iter().for_each(|corner| click_mouse(&desktop, &viewer, corner));
    viewer.wait_for_log("Distance: 40 mm; Delta X, Y, Z: 40, 0, 0; From: 1000, 30, 19; To: 1040, 30, 19");

    // In the right view the plane is edge-on, and its arrow points to the left.
    desktop.run_xdotool("key Escape 3");
    let [x, y] = project_front_point(&section_image, [0.0, 0.0]);
    let measure_width =
        |image: &RgbImage| (0..image.width()).filter(|&x| image[(x, image.height() / 2)][1] > 150).count();
    let initial_width = measure_width(&viewer.take_screenshot());
    viewer.drag_mouse([x - 35, y], [x - 5, y]);
    let clipped_width = initial_width - measure_width(&viewer.take_screenshot());
    assert!((25..40).contains(&clipped_width), "a drag of 30 pixels clipped {clipped_width}");

    desktop.run_xdotool("key ctrl+z 1");
    assert_eq!(count_cap_pixels(&viewer.take_screenshot()), count_cap_pixels(&section_image));
    desktop.run_xdotool("key c");
    assert_eq!(count_cap_pixels(&viewer.take_screenshot()), 0.0);
    desktop.run_xdotool("key ctrl+z");
    viewer.quit_and_wait();
}
