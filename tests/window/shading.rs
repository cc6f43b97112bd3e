//! The split comparison, custom shaders, matcaps and the molecule dropdowns.

use std::fs;

use image::RgbImage;

use crate::{
    virtual_desktop::{ViewerProcess, VirtualDesktop, wait_until},
    write_square,
};

const LOW_QUALITY_FLAGS: &str = "--resolution 900,700 --set refinement.samples=1 --set occlusion.enabled=false \
                     --set shadows.enabled=false --set ground.enabled=false --set screenshot.width=130";
const RED: usize = 0;
const GREEN: usize = 1;
const BLUE: usize = 2;

fn launch_low_quality_viewer<'a>(desktop: &'a VirtualDesktop, arguments: &str) -> ViewerProcess<'a> {
    desktop.launch_viewer(&format!("{arguments} {LOW_QUALITY_FLAGS}").split_whitespace().collect::<Vec<_>>())
}

/// Returns the fraction of pixels in which `channel` dominates.
fn measure_coverage(channel: usize, image: &RgbImage) -> f64 {
    let is_dominant =
        |rgb: [u8; 3]| rgb[channel].saturating_sub(rgb[(channel + 1) % 3].max(rgb[(channel + 2) % 3])) > 50;
    image.pixels().filter(|pixel| is_dominant(pixel.0)).count() as f64 / image.pixels().len() as f64
}

#[test]
fn drags_wipe_reloads_shader_and_keeps_last_valid_program() {
    let desktop = VirtualDesktop::start_session();
    write_square(&desktop, "red.ply");
    fs::create_dir(desktop.home().join("mine")).unwrap();
    let save = |color: &str| {
        let text = format!(
            "@extends \"models/template.glsl\"\n@section \"model\"\nvec3 shade(Surface it) {{ return {color}; }}\n@endsection"
        );
        fs::write(desktop.home().join("mine/plain.frag"), text).unwrap();
    };
    save("vec3(0, 0.2, 0)");
    let viewer = launch_low_quality_viewer(
        &desktop,
        "red.ply --set shading.model=custom --set shading.shader=mine --set wipe.enabled=true --set wipe.model=unlit",
    );
    viewer.wait_for_model("red.ply");
    let initial_image = viewer.take_screenshot();
    assert!(measure_coverage(GREEN, &initial_image) > 0.1 && measure_coverage(RED, &initial_image) > 0.1);

    viewer.drag_mouse([261, 200], [320, 200]);
    let dragged_image = viewer.take_screenshot();
    assert!(
        measure_coverage(GREEN, &dragged_image) > measure_coverage(GREEN, &initial_image) + 0.04
            && measure_coverage(RED, &dragged_image) < measure_coverage(RED, &initial_image) - 0.04
    );

    save("vec3(0, 0, 0.2)");
    let reloaded = wait_until("the shader to reload", || {
        Some(viewer.take_screenshot()).filter(|image| measure_coverage(BLUE, image) > 0.1)
    });
    save("blue");
    viewer.wait_for_log("error: plain.frag:3: ");
    assert!(viewer.take_screenshot() == reloaded, "the last valid shader should remain active");
    viewer.quit_and_wait();
}

#[test]
fn reloads_matcap_and_reports_corrupt_image() {
    let desktop = VirtualDesktop::start_session();
    let path = desktop.home().join("matcap.png");
    let save = |color| RgbImage::from_pixel(8, 8, image::Rgb(color)).save(&path).unwrap();
    let wait_for_color = |channel| {
        wait_until("the matcap", || (measure_coverage(channel, &desktop.capture_screen()) > 0.05).then_some(()))
    };
    save([0, 200, 0]);
    let viewer =
        launch_low_quality_viewer(&desktop, "solid:sphere --set shading.model=matcap --set shading.matcap=matcap.png");
    wait_for_color(GREEN);
    fs::write(&path, "not an image").unwrap();
    viewer.wait_for_log("matcap.png: ");
    save([0, 0, 200]);
    wait_for_color(BLUE);
}

#[test]
fn selects_assembly_model_and_sphere_count_from_dropdowns() {
    let desktop = VirtualDesktop::start_session();
    let operator = |number: u32, shift: f32| {
        let rows = [[1.0, 0.0, 0.0, shift], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
        let line = |(row, [x, y, z, shift]): (u32, [f32; 4])| {
            format!("REMARK 350   BIOMT{row} {number:3}{x:10.6}{y:10.6}{z:10.6}{shift:15.5}\n")
        };
        (1..).zip(rows).map(line).collect::<String>()
    };
    let assembly = |name, operators: String| {
        format!("REMARK 350 BIOMOLECULE: {name}\nREMARK 350 APPLY THE FOLLOWING TO CHAINS: A\n{operators}")
    };
    let model = |number, name| {
        format!("MODEL     {number:4}\nATOM      1  {name}   GLY A   1       0.000   0.000   0.000\nENDMDL\n")
    };
    let text = [
        assembly(1, operator(1, 0.0)),
        assembly(2, operator(1, 0.0) + &operator(2, 15.0)),
        model(1, "O"),
        model(2, "N"),
    ];
    fs::write(desktop.home().join("pair.pdb"), text.concat()).unwrap();
    let viewer =
        launch_low_quality_viewer(&desktop, "pair.pdb --set view.channel=base_color --set molecule.color=element");
    viewer.wait_for_model("pair.pdb");
    // The dropdowns are the first rows of the Object page's File section.
    let pick = |row: u32, item: u32| {
        for position in [[780, 449 + 32 * row], [780, 483 + 32 * row + 28 * item]] {
            viewer.drag_mouse(position, position);
        }
    };
    let choose = |row, item| {
        let load_count = viewer.read_log().matches("Opened").count();
        pick(row, item);
        wait_until("the file to reload", || (viewer.read_log().matches("Opened").count() > load_count).then_some(()));
        viewer.take_screenshot()
    };

    let single_coverage = measure_coverage(RED, &viewer.take_screenshot());
    // The pair is six times as long, and is normalized to the same length.
    let pair_coverage = measure_coverage(RED, &choose(0, 1));
    assert!(
        single_coverage > 0.15 && (0.02..0.1).contains(&(pair_coverage / single_coverage)),
        "{single_coverage}, {pair_coverage}"
    );
    let second = choose(1, 1);
    assert!(
        measure_coverage(RED, &second) == 0.0
            && (0.8..1.25).contains(&(measure_coverage(BLUE, &second) / pair_coverage))
    );
    assert!(measure_coverage(BLUE, &choose(0, 2)) > 0.15, "the deposited unit should be of the same model");

    desktop.run_xdotool("key ctrl+k");
    desktop.type_line("sphere demo");
    viewer.wait_for_model("demo:spheres");
    viewer.drag_mouse([200, 120], [230, 120]);
    let initial_image = viewer.take_screenshot();
    pick(0, 0);
    viewer.wait_for_model("demo:spheres,count=100*");
    assert!(viewer.take_screenshot() != initial_image);
    desktop.run_xdotool("key ctrl+z");
    assert!(viewer.take_screenshot() == initial_image, "the camera should not have moved");
    viewer.quit_and_wait();
}
