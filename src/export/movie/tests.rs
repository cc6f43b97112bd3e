use std::{fs::File, io::BufReader};

use image::{
    AnimationDecoder, Frame, Rgba,
    codecs::{gif::GifDecoder, png::PngDecoder},
};

use super::*;

const FRAME_SIZE: UVec2 = UVec2::new(48, 32);

/// Returns a static gradient of many colours, with a white dot that moves along the top row.
fn create_gradient_frame(frame_index: u32) -> RgbaImage {
    let color = |x: u32, y: u32| Rgba([3 * x as u8, 4 * y as u8, (x + y) as u8, 255]);
    RgbaImage::from_fn(FRAME_SIZE.x, FRAME_SIZE.y, |x, y| {
        if (x, y) == (frame_index, 0) { Rgba([255; 4]) } else { color(x, y) }
    })
}

/// Returns the same dot on a transparent background.
fn create_dot_frame(frame_index: u32) -> RgbaImage {
    RgbaImage::from_fn(FRAME_SIZE.x, FRAME_SIZE.y, |x, y| Rgba([if (x, y) == (frame_index, 0) { 255 } else { 0 }; 4]))
}

/// Encodes three frames at 30 fps, and decodes them with another library.
fn encode_and_decode(format: OutputFormat, transparent: bool, create_frame: fn(u32) -> RgbaImage) -> Vec<Frame> {
    let root = tempfile::tempdir().unwrap();
    let staging = StagingDirectory::create_near(&root.path().join("movie")).unwrap();
    let encoder = MovieEncoder { format, size: FRAME_SIZE, frame_count: 3, frame_rate: 30, transparent };
    let files = encoder
        .encode_frames((0..3).map(|index| Ok(create_frame(index).into())), &staging, &Default::default())
        .unwrap();
    let file = BufReader::new(File::open(&files[0]).unwrap());
    if format == OutputFormat::Gif {
        GifDecoder::new(file).unwrap().into_frames().collect_frames().unwrap()
    } else {
        PngDecoder::new(file).unwrap().apng().unwrap().into_frames().collect_frames().unwrap()
    }
}

fn sum_delays_ms(frames: &[Frame]) -> f64 {
    frames.iter().map(|frame| 1000.0 * std::time::Duration::from(frame.delay()).as_secs_f64()).sum()
}

#[test]
fn encodes_apng_losslessly() {
    let frames = encode_and_decode(OutputFormat::AnimatedPng, false, create_gradient_frame);
    assert!(frames.iter().map(Frame::buffer).cloned().eq((0..3).map(create_gradient_frame)));
    assert!((sum_delays_ms(&frames) - 100.0).abs() < 0.1);
}

#[test]
fn gif_preserves_duration_and_colors_without_flicker() {
    let frames = encode_and_decode(OutputFormat::Gif, false, create_gradient_frame);
    assert!((sum_delays_ms(&frames) - 100.0).abs() < 0.1);
    for (frame_index, frame) in (0..).zip(&frames) {
        let errors: Vec<_> =
            frame.buffer().iter().zip(create_gradient_frame(frame_index).iter()).map(|(a, b)| a.abs_diff(*b)).collect();
        let mean = errors.iter().map(|&error| f32::from(error)).sum::<f32>() / errors.len() as f32;
        assert!(mean < 2.5 && errors.iter().all(|&error| error < 16), "{mean}");
        assert!(frame.buffer().rows().skip(1).flatten().eq(frames[0].buffer().rows().skip(1).flatten()));
    }
}

#[test]
fn clears_transparent_frames() {
    for format in [OutputFormat::Gif, OutputFormat::AnimatedPng] {
        let frames = encode_and_decode(format, true, create_dot_frame);
        assert!(frames.iter().map(Frame::buffer).cloned().eq((0..3).map(create_dot_frame)), "{format:?}");
    }
    assert_eq!(encode_and_decode(OutputFormat::Gif, true, |_| create_dot_frame(FRAME_SIZE.x)).len(), 3);
}

#[test]
fn removes_output_when_frames_are_missing() {
    let root = tempfile::tempdir().unwrap();
    let staging = StagingDirectory::create_near(&root.path().join("movie")).unwrap();
    for format in [OutputFormat::Images(ImageFormat::Png), OutputFormat::AnimatedPng, OutputFormat::Gif] {
        let encoder = MovieEncoder { format, size: FRAME_SIZE, frame_count: 3, frame_rate: 30, transparent: false };
        assert!(
            encoder.encode_frames([Ok(create_dot_frame(0).into())].into_iter(), &staging, &Default::default()).is_err()
        );
    }
    let staging_path = root.path().read_dir().unwrap().next().unwrap().unwrap().path();
    let names: Vec<_> = staging_path.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(names, ["lock"]);
}
