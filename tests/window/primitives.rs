//! Adding, duplicating and exporting primitives.

use std::fs;

use super::VirtualDesktop;

#[test]
fn adds_duplicates_and_exports_primitive() {
    let desktop = VirtualDesktop::start_session();
    let viewer =
        desktop.launch_viewer(&["solid:tetrahedron", "--resolution", "720,520", "--set", "view.channel=base_color"]);
    viewer.wait_for_model("Tetrahedron");
    desktop.run_xdotool("key ctrl+k");
    desktop.type_line("add octahedron");
    viewer.wait_for_model("Octahedron*");
    desktop.run_xdotool("key ctrl+d key ctrl+e");
    let path = desktop.home().join("three.solid");
    desktop.submit_file_dialog(&path);
    viewer.wait_for_log("Exported");
    let text = fs::read_to_string(path).unwrap();
    assert_eq!(["0 ", "1 "].map(|kind| text.lines().filter(|line| line.starts_with(kind)).count()), [16, 20]);
    viewer.quit_and_wait();
}
