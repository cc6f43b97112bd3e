//! Turntables and clips from `micro3d render`.

use std::{fs, io::BufReader, process::Command};

use image::{
    AnimationDecoder, RgbaImage,
    codecs::{gif::GifDecoder, png::PngDecoder},
};

use crate::support::*;

/// Writes a red triangle with two one-second clips: Slide moves it along X, and Rise along Y.
fn write_animated_model(home: &TestHome) {
    let floats: [f32; 23] =
        [0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 1., 0., 0., 0., 3., 0., 0., 0., 0., 0., 0., 3., 0.];
    home.write_file("moving.bin", floats.map(f32::to_le_bytes).concat());
    let create_accessor = |first: u32, count: u32, kind: &str| serde_json::json!({"bufferView": 0, "byteOffset": 4 * first, "componentType": 5126, "count": count, "type": kind});
    let create_clip = |name: &str, output: u32| {
        let channel = serde_json::json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
        serde_json::json!({"name": name, "samplers": [{"input": 1, "output": output}], "channels": [channel]})
    };
    let model = serde_json::json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"doubleSided": true, "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}],
        "buffers": [{"uri": "moving.bin", "byteLength": 92}], "bufferViews": [{"buffer": 0, "byteLength": 92}],
        "accessors": [create_accessor(0, 3, "VEC3"), create_accessor(9, 2, "SCALAR"), create_accessor(11, 2, "VEC3"), create_accessor(17, 2, "VEC3")],
        "animations": [create_clip("Slide", 2), create_clip("Rise", 3)],
    });
    home.write_file("moving.gltf", model.to_string());
}

fn record_movie(home: &TestHome, name: &str, arguments: &str) -> Vec<RgbaImage> {
    let output = home.run_command(&format!("render {UNLIT_FLAGS} {arguments} --output {name}"));
    assert_eq!((output.exit_code, &*output.stderr), (Some(0), ""));
    let open_file = || BufReader::new(fs::File::open(home.resolve_path(name)).unwrap());
    let frames = match name.split_once('/') {
        Some((directory, _)) => {
            let open = |name: &String| image::open(home.resolve_path(directory).join(name)).unwrap().into_rgba8();
            return home.list_directory(directory).iter().map(open).collect();
        }
        None if name.ends_with(".gif") => GifDecoder::new(open_file()).unwrap().into_frames(),
        None => PngDecoder::new(open_file()).unwrap().apng().unwrap().into_frames(),
    };
    frames.map(|frame| frame.unwrap().into_buffer()).collect()
}

/// Returns the centroid of the covered pixels, which must not touch the image's border.
fn compute_centroid(frame: &RgbaImage) -> [f32; 2] {
    let covered: Vec<_> = frame.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0).map(|(x, y, _)| [x, y]).collect();
    assert!(covered.iter().flatten().all(|coordinate| (1..31).contains(coordinate)), "the model is cropped");
    [0, 1].map(|axis| covered.iter().map(|position| position[axis] as f32).sum::<f32>() / covered.len() as f32)
}

#[test]
fn records_identical_turntable_frames_in_every_format() {
    let home = TestHome::new();
    let frames = record_movie(&home, "frames/{frame:3}.png", "red.ply --frames 12");
    assert_eq!([&home.list_directory("frames")[0], &home.list_directory("frames")[11]], ["000.png", "011.png"]);
    assert!(frames[0] != frames[11] && frames[0] != frames[1]);
    frames.iter().for_each(|frame| _ = compute_centroid(frame));
    for name in ["a.gif", "a.png", "a.apng"] {
        assert!(record_movie(&home, name, "red.ply --turntable --frames 12") == frames, "{name}");
    }
    assert!(record_movie(&home, "b.png", "red.ply --frames 4").iter().eq(frames.iter().step_by(3)));
}

#[test]
fn selects_clip_by_name_or_number_and_frames_it() {
    let home = TestHome::new();
    write_animated_model(&home);
    let play = |flags: &str| record_movie(&home, "a.apng", &format!("moving.gltf --frame-rate 5 {flags}"));
    let (slide, rise) = (play(""), play("--clip Rise"));
    assert_eq!([slide.len(), rise.len()], [5, 5]);
    assert!(slide.windows(2).all(|pair| compute_centroid(&pair[1])[0] > compute_centroid(&pair[0])[0] + 1.0));
    assert!(rise.windows(2).all(|pair| compute_centroid(&pair[1])[1] < compute_centroid(&pair[0])[1] - 1.0));
    assert!(play("--clip 2") == rise && play("--animation-indices 1") == rise);
    let both = play("--clip 1 --turntable");
    assert_eq!(both.iter().map(compute_centroid).count(), 20);
    home.run_command("render moving.gltf --clip Run -o b.gif")
        .assert_failed(1, &["moving.gltf", "1 `Slide`, 2 `Rise`"]);
}

#[test]
fn rejects_invalid_movie_output_name() {
    let home = TestHome::new();
    for (flags, expected_text) in [
        ("--turntable -o a.jpg", ".gif"),
        ("-o {frame}.gif", "{frame}"),
        ("-o {frame:x}.png", "{frame:4}"),
        ("--frames 100001 -o a.gif", "100000"),
    ] {
        home.run_command(&format!("render red.ply {flags}")).assert_failed(2, &[expected_text]);
    }
}

#[test]
fn encodes_video_with_odd_size_and_option_like_name() {
    let home = TestHome::new();
    for (name, [width, height]) in [("-a:b.mp4", [34, 32]), ("-a:b.webm", [33, 31])] {
        let flags = UNLIT_FLAGS.replace("32,32", "33,31");
        home.run_command(&format!("render red.ply --frames 3 --output={name} {flags}")).assert_succeeded(&[]);
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.arg("-i").arg(home.resolve_path(name)).args(["-f", "rawvideo", "-pix_fmt", "rgb24", "-"]);
        let output = ffmpeg.output().expect("this test needs ffmpeg");
        let (pixels, stream_description) = (output.stdout, String::from_utf8_lossy(&output.stderr));
        assert!(stream_description.contains("(tv, bt709/bt709/iec61966-2-1"), "{stream_description}");
        assert_eq!(pixels.len(), 3 * width * height * 3, "{name}");
        let center = &pixels[3 * (16 * width + 16)..][..3];
        assert!(center.iter().zip(RED).all(|(actual, red)| actual.abs_diff(red) < 8), "{name}: {center:?}");
    }
}

#[cfg(unix)]
#[test]
fn reports_ffmpeg_failure_and_keeps_existing_output() {
    let home = TestHome::new();
    home.write_file("out/a.mp4", "old");
    let run = || {
        CommandOutput::from_command(
            home.create_command(&format!("render red.ply --frames 2 -o out/a.mp4 {UNLIT_FLAGS}"))
                .env("PATH", home.resolve_path("bin")),
        )
    };
    run().assert_failed(1, &["ffmpeg", "install"]);
    home.write_file("bin/ffmpeg", "#!/bin/sh\necho 'Unknown encoder' >&2\nexit 1\n");
    fs::set_permissions(home.resolve_path("bin/ffmpeg"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    run().assert_failed(1, &["a.mp4", "Unknown encoder"]);
    assert_eq!(
        (home.list_directory("out"), fs::read(home.resolve_path("out/a.mp4")).unwrap()),
        (vec!["a.mp4".into()], b"old".into())
    );
}

#[cfg(unix)]
#[test]
fn removes_staged_frames_on_sigterm() {
    let home = TestHome::new();
    let original_names = home.list_directory("");
    let mut child = home
        .create_command(&format!("render red.ply --frames 100000 -o new/{{frame}}.png {UNLIT_FLAGS}"))
        .spawn()
        .unwrap();
    let has_frames = || {
        home.list_directory("").iter().any(|name| name.starts_with(".micro3d") && home.list_directory(name).len() > 2)
    };
    while !has_frames() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap();
    assert_eq!((child.wait().unwrap().code(), home.list_directory("")), (Some(130), original_names));
}
