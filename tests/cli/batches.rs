//! `micro3d render` with many models.

use std::fs;

use image::{Rgb, RgbImage};

use crate::support::*;

fn read_center_pixel(home: &TestHome, name: &str) -> [u8; 4] {
    image::open(home.resolve_path(name)).unwrap_or_else(|error| panic!("{name}: {error}")).into_rgba8()[(16, 16)].0
}

fn copy_file(home: &TestHome, from: &str, to: &str) {
    home.write_file(to, fs::read(home.resolve_path(from)).unwrap());
}

/// Writes a square with a green texture.
fn write_textured_square(home: &TestHome, name: &str, texture: &str) {
    let square = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nusemtl paint\nf 1/1 2/1 3/1 4/1\n";
    home.write_file(&format!("{name}.obj"), format!("mtllib {name}.mtl\n{square}"));
    home.write_file(&format!("{name}.mtl"), format!("newmtl paint\nKd 1 1 1\nmap_Kd {texture}\n"));
    RgbImage::from_pixel(2, 2, Rgb([0, 255, 0])).save(home.resolve_path(texture)).unwrap();
}

#[test]
fn renders_every_model_in_directory_with_unique_name() {
    let home = TestHome::new();
    for name in ["cup.ply", "{frame}.ply", "download/source/scene.ply"] {
        copy_file(&home, "red.ply", &format!("shop/{name}"));
    }
    for name in ["shop/sale/Cup.ply", "shop/sale/{model}.ply", "...ply"] {
        copy_file(&home, "green.ply", name);
    }
    home.write_file("shop/broken.glb", "nonsense");
    home.write_file("shop/notes.txt", "not a model");
    let output = home.run_command(&format!("render shop ...ply -o out/{{model}}/a.png {UNLIT_FLAGS}"));
    output.assert_failed(1, &["broken.glb"]);
    assert_eq!(output.stderr.lines().count(), 1, "no progress bar without a terminal: {}", output.stderr);
    let expected =
        [("Cup-2", GREEN), ("__", GREEN), ("cup", RED), ("download", RED), ("{frame}", RED), ("{model}", GREEN)];
    assert_eq!(home.list_directory("out"), expected.map(|(name, _)| name));
    for (name, color) in expected {
        assert_eq!(read_center_pixel(&home, &format!("out/{name}/a.png")), color, "{name}");
    }
}

#[test]
fn renders_directory_as_one_model_without_model_placeholder() {
    let home = TestHome::new();
    copy_file(&home, "red.ply", "download/large.ply");
    home.write_file("download/small.ply", "ply");
    let output = home.run_command(&format!("render download -o one.png {UNLIT_FLAGS}"));
    assert_eq!((output.exit_code, read_center_pixel(&home, "one.png")), (Some(0), RED));
    assert_eq!(home.list_directory(""), ["download", "green.ply", "one.png", "red.ply"]);
}

#[test]
fn does_not_overwrite_texture_of_later_model() {
    let home = TestHome::new();
    write_textured_square(&home, "crate", "red.png");
    home.write_file("green.png", "an old image");
    let texture = fs::read(home.resolve_path("red.png")).unwrap();
    let output = home.run_command(&format!("render red.ply green.ply crate.obj -o {{model}}.png {UNLIT_FLAGS}"));
    output.assert_succeeded(&["red-2.png"]);
    assert_eq!(["red-2.png", "green.png", "crate.png"].map(|name| read_center_pixel(&home, name)), [RED, GREEN, GREEN]);
    for flag in ["--output", "--contact-sheet"] {
        home.run_command(&format!("render crate.obj {flag} red.png {UNLIT_FLAGS}"))
            .assert_failed(1, &["red.png", "texture"]);
    }
    assert_eq!(fs::read(home.resolve_path("red.png")).unwrap(), texture);
}

#[test]
fn avoids_collision_between_frame_number_and_model_name() {
    let home = TestHome::new();
    copy_file(&home, "green.ply", "red1.ply");
    home.run_command(&format!("render red.ply red1.ply --frames 11 -o out/{{model}}{{frame}}.png {UNLIT_FLAGS}"))
        .assert_succeeded(&["red10.png"]);
    assert_eq!((home.list_directory("out").len(), read_center_pixel(&home, "out/red10.png")), (22, RED));
}

#[test]
fn draws_thumbnail_and_label_for_each_model() {
    let home = TestHome::new();
    home.run_command(&format!("render red.ply green.ply absent.stl --contact-sheet sheet.png {UNLIT_FLAGS}"))
        .assert_failed(1, &["absent.stl"]);
    assert_eq!(home.list_directory(""), ["green.ply", "red.ply", "sheet.png"]);
    let sheet = image::open(home.resolve_path("sheet.png")).unwrap().into_rgba8();
    assert_eq!([(44, 28), (120, 28)].map(|center| sheet[center].0), [RED, GREEN]);
    let has_text = |[left, top]: [u32; 2], is_text_color: fn([u8; 4]) -> bool| {
        (left..left + 64).any(|x| (top..top + 22).any(|y| is_text_color(sheet[(x, y)].0)))
    };
    assert!(has_text([12, 44], |pixel| pixel[0] < 100) && has_text([88, 44], |pixel| pixel[0] < 100));
    assert!(has_text([12, 110], |pixel| pixel[0] > 180 && pixel[1] < 100), "a failed model's label must be red");
}

#[test]
fn reduces_default_sample_count_for_thumbnails() {
    let home = TestHome::new();
    let render = |arguments: &str| {
        home.run_command(&format!("render {arguments} -o {{model}}.png --resolution 16,16")).assert_succeeded(&[]);
        fs::read(home.resolve_path("red.png")).unwrap()
    };
    let thumbnail = render("red.ply green.ply");
    assert!(thumbnail == render("red.ply --samples 8") && thumbnail != render("red.ply"));
    assert!(render("red.ply green.ply --samples 2") == render("red.ply --samples 2"));
}

#[cfg(target_os = "linux")]
#[test]
fn shows_progress_bar_on_terminal() {
    let home = TestHome::new();
    let command = home.create_command(&format!("render red.ply green.ply -o {{model}}.png {UNLIT_FLAGS}"));
    let arguments =
        [command.get_program()].into_iter().chain(command.get_args()).map(|argument| argument.to_str().unwrap());
    // util-linux's `script` runs a command on a pseudo-terminal.
    let mut script = std::process::Command::new("script");
    script.args(["--quiet", "--return", "--command", &shlex::try_join(arguments).unwrap(), "/dev/null"]);
    script.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("TERM", "xterm");
    let output = CommandOutput::from_command(script.current_dir(home.resolve_path("")));
    assert!(output.exit_code == Some(0) && output.stdout.contains("2/2 green.ply"), "{}", output.stdout);
}
