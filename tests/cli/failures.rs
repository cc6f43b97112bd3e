//! A usage error exits with status 2, and any other failure with 1. Each gives its cause on standard error.

use crate::support::*;

#[test]
fn reports_expected_value_on_usage_error() {
    let home = TestHome::new();
    for (flags, expected_text) in [
        ("--set blom.enabled=false", "`bloom.enabled`"),
        ("--set tonemap.operator=acse", "did you mean `aces`"),
        ("--set bloom.enabled=maybe", "`true` or `false`"),
        ("--set environment.blur=2", "0 to 1"),
        ("--set bloom.enabled", "KEY=VALUE"),
        ("--resolutoin 8,8", "--resolution"),
        ("--resolution 0,8", "from 1 to 16384"),
        ("--resolution 16385x8", "from 1 to 16384"),
        ("--camera-position 1,2", "three numbers"),
        ("--camera-focal-point 1,nan,3", "three numbers"),
        ("--camera-view-angle 180", "179"),
        ("--quality best", "interactive"),
        ("--samples 5000", "to 4096"),
        ("--up W", "+Z"),
    ] {
        home.run_command(&format!("render red.ply --output out.png {flags}")).assert_failed(2, &[expected_text]);
    }
    home.run_command("render red.ply").assert_failed(2, &["--output"]);
    home.run_command("render red.ply --output out.tga").assert_failed(2, &[".png"]);
    home.run_command("bench red.ply --frames 0").assert_failed(2, &["--frames"]);
    home.run_command("info").assert_failed(2, &["PATH"]);
    assert!(!home.resolve_path("out.png").exists());
}

#[test]
fn reports_unreadable_input_and_keeps_existing_output() {
    let home = TestHome::new();
    for name in ["broken.glb", "broken.hdr", "broken.toml", "out.png"] {
        home.write_file(name, "nonsense");
    }
    for (arguments, name) in [
        ("absent.stl", "absent.stl"),
        ("broken.glb", "broken.glb"),
        ("red.ply broken.glb --merge", "broken.glb"),
        ("red.ply --hdri-file broken.hdr", "broken.hdr"),
        ("red.ply --config broken.toml", "broken.toml"),
    ] {
        home.run_command(&format!("render {arguments} --output out.png {UNLIT_FLAGS}")).assert_failed(1, &[name]);
    }
    home.run_command("info broken.glb --json").assert_failed(1, &["broken.glb"]);
    home.run_command("bench absent.stl --json").assert_failed(1, &["absent.stl"]);
    assert_eq!(std::fs::read(home.resolve_path("out.png")).unwrap(), b"nonsense");
}

#[test]
fn reports_unwritable_output_path() {
    TestHome::new()
        .run_command(&format!("render red.ply --output green.ply/out.png {UNLIT_FLAGS}"))
        .assert_failed(1, &["green.ply/out.png"]);
}

#[test]
fn continues_batch_after_failed_model() {
    let home = TestHome::new();
    home.run_command(&format!("render red.ply absent.stl green.ply --output shots/{{model}}.png {UNLIT_FLAGS}"))
        .assert_failed(1, &["absent.stl"]);
    for (name, color) in [("shots/red.png", RED), ("shots/green.png", GREEN)] {
        assert_eq!(image::open(home.resolve_path(name)).unwrap().into_rgba8()[(16, 16)].0, color);
    }
    assert!(!home.resolve_path("shots/absent.png").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn suggests_driver_installation_without_opengl() {
    let home = TestHome::new();
    let run = |arguments| home.run_without_opengl(arguments);
    run("render red.ply --output out.png --renderer opengl").assert_failed(1, &["OpenGL 4.5", "apt install"]);
    run("bench red.ply").assert_failed(1, &["OpenGL 4.5"]);
    assert_eq!(run("info red.ply").exit_code, Some(0));
}

#[cfg(target_os = "linux")]
#[test]
fn suggests_render_command_without_display() {
    TestHome::new().run_command("red.ply").assert_failed(1, &["no display", "render"]);
}
