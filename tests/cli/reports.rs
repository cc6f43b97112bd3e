//! `micro3d info` and `micro3d bench`.

use serde_json::json;

use crate::support::*;

#[test]
fn info_prints_one_json_line_per_readable_file() {
    let home = TestHome::new();
    home.write_file("five.obj", "mtllib lost.mtl\nv 0 0 0\nv 2 0 0\nv 3 1 0\nv 1 2 0\nv -1 1 0\nf 1 2 3 4 5\n");
    let output = home.run_command("info red.ply absent.stl five.obj --json");
    assert_eq!(output.exit_code, Some(1));
    assert!(output.stderr.contains("absent.stl"), "{}", output.stderr);
    let [square, pentagon] = &output.parse_json_lines()[..] else { panic!("{}", output.stdout) };
    for (field, expected) in [
        ("file", json!("red.ply")),
        ("triangles", json!(2)),
        ("points", json!(0)),
        ("animations", json!([])),
        ("warnings", json!([])),
        ("bounds", json!([[1000.0, 200.0, 50.0], [1010.0, 210.0, 50.0]])),
    ] {
        assert_eq!(square[field], expected, "{field}");
    }
    assert_eq!(pentagon["triangles"], 3);
    assert!(pentagon["warnings"][0].as_str().unwrap().contains("lost.mtl"));

    let render_output = home.run_command(&format!("render five.obj --output out.png {UNLIT_FLAGS}"));
    assert_eq!((render_output.exit_code, &*render_output.stdout), (Some(0), ""));
    assert!(
        render_output.stderr.starts_with("warning: five.obj") && render_output.stderr.contains("lost.mtl"),
        "{}",
        render_output.stderr
    );
}

#[test]
fn prints_info_help_and_version_to_stdout() {
    let home = TestHome::new();
    for (arguments, expected_text) in
        [("info red.ply", "triangles  2"), ("--help", "render"), ("--version", env!("CARGO_PKG_VERSION"))]
    {
        let CommandOutput { exit_code, stdout, stderr } = home.run_command(arguments);
        assert!(exit_code == Some(0) && stdout.contains(expected_text) && stderr.is_empty(), "{stdout}{stderr}");
    }
}

#[test]
fn bench_times_orbit_from_z_toward_x() {
    let home = TestHome::new();
    let flags = "red.ply --resolution 32,32 --set view.channel=base_color --set grid.enabled=false";
    let format_flags = |position| format!("{flags} --camera-focal-point 1005,205,50 --camera-position {position}");
    let output = home.run_command(&format!(
        "bench {} --frames 3 --orbit 45 --json --output last.png",
        format_flags("1005,205,78.28427")
    ));
    assert_eq!((output.exit_code, &*output.stderr), (Some(0), ""));
    let [report] = &output.parse_json_lines()[..] else { panic!("{}", output.stdout) };
    let [mean, worst, load, prepare] =
        ["frame_ms", "worst_frame_ms", "load_s", "prepare_s"].map(|field| report[field].as_f64().unwrap());
    assert!(0.0 < mean && mean <= worst && load > 0.0 && prepare > 0.0, "{report}");
    assert!(!report["renderer"].as_str().unwrap().is_empty());

    let last = image::open(home.resolve_path("last.png")).unwrap().into_rgba8();
    let expected = home.render_image(&format!("{} --quality interactive", format_flags("1025,205,70")));
    assert!(last.iter().zip(expected.iter()).all(|(actual, &expected)| actual.abs_diff(expected) <= 2));
}
