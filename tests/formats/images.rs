//! Image decoding. The files have no extension, so each format must be detected from its content.

use std::{io::Cursor, sync::Arc};

use ddsfile::{D3DFormat, Dds, NewD3dParams};
use image::{DynamicImage, ImageBuffer, ImageFormat, Luma, Rgb32FImage, RgbImage};
use micro3d::{
    import,
    scene::{BlockFormat, Image, TextureSlot},
};

use crate::support::*;

fn decode_image(bytes: &[u8]) -> Result<Arc<Image>, String> {
    import::load_image(&TestDirectory::with_files(&[("image", bytes)]).join_path("image"))
        .map_err(|error| format!("{error:#}"))
}

fn encode_image(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn create_gradient_image() -> RgbImage {
    RgbImage::from_fn(5, 3, |x, y| [50 * x as u8, 100 * y as u8, 7].into())
}

fn encode_dds(format: D3DFormat, side: u32, data: &[u8]) -> Vec<u8> {
    let parameters = NewD3dParams { width: side, height: side, depth: None, format, mipmap_levels: None, caps2: None };
    let mut dds = Dds::new_d3d(parameters).unwrap();
    dds.data = data.into();
    let mut bytes = Vec::new();
    dds.write(&mut bytes).unwrap();
    bytes
}

/// Encodes a 1 × 1 image as in section 3 of the KTX 2.0 specification. `descriptor` is its data format descriptor.
fn encode_ktx2(format: u32, descriptor: &[u32], data: &[u8]) -> Vec<u8> {
    let (descriptor_bytes, length) = (4 + 4 * descriptor.len() as u32, data.len() as u32);
    let header = [format, 1, 1, 1, 0, 0, 1, 1, 0, 104, descriptor_bytes, 0, 0, 0, 0, 0, 0];
    let level = [104 + descriptor_bytes, 0, length, 0, length, 0, descriptor_bytes];
    let words = [&header[..], &level, descriptor].concat().into_iter().flat_map(u32::to_le_bytes);
    b"\xabKTX 20\xbb\r\n\x1a\n".iter().copied().chain(words).chain(data.iter().copied()).collect()
}

fn encode_rgba8_ktx2(pixel: [u8; 4]) -> Vec<u8> {
    encode_ktx2(37, &[], &pixel)
}

/// Encodes a 2 × 1 image with the additional `tags`, whose values are all 16-bit.
fn encode_tiff(tags: &[(u16, &[u16])], row: &[u8]) -> Vec<u8> {
    let length = [row.len() as u16];
    let mut tags = [&[(256, &[2][..]), (257, &[1]), (273, &[8]), (278, &[1]), (279, &length)][..], tags].concat();
    tags.sort();
    let (mut body, mut directory) = (row.to_vec(), vec![tags.len() as u16]);
    for (tag, values) in tags {
        let value_field =
            if values.len() > 2 { [8 + body.len() as u16, 0] } else { [values[0], values[values.len() - 1]] };
        body.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        directory.extend([
            tag,
            3,
            values.len() as u16,
            0,
            value_field[0],
            if values.len() == 1 { 0 } else { value_field[1] },
        ]);
    }
    let directory: Vec<_> = directory.into_iter().chain([0, 0]).flat_map(u16::to_le_bytes).collect();
    [&b"II*\0"[..], &(8 + body.len() as u32).to_le_bytes(), &body, &directory].concat()
}

fn load_with_material_library(library: &str, image: &[u8]) -> import::ImportedModel {
    load_files(&[
        ("crate.obj", TEXTURED_OBJ),
        ("crate.mtl", format!("newmtl paint\n{library}").as_bytes()),
        ("x.png", image),
    ])
}

#[test]
fn round_trips_pixels_of_lossless_formats() {
    use ImageFormat::*;
    for format in [Png, Tga, Bmp, Tiff, WebP] {
        let image = decode_image(&encode_image(create_gradient_image(), format)).unwrap();
        assert_eq!((image.width, image.height), (5, 3));
        assert_eq!(
            image.to_rgba_bytes(),
            DynamicImage::from(create_gradient_image()).into_rgba8().into_raw(),
            "{format:?}"
        );
    }
    let gray16 = ImageBuffer::from_pixel(1, 1, Luma([0x8080u16]));
    assert_eq!(decode_image(&encode_image(gray16, Png)).unwrap().to_rgba_bytes(), [128, 128, 128, 255]);
}

#[test]
fn decodes_dds_and_ktx2_texel_formats() {
    // The endpoints are red and blue in 5:6:5. The index rows select red, blue, red and red.
    let block = [0x00, 0xf8, 0x1f, 0x00, 0x00, 0x55, 0x00, 0x00];
    let [red, blue] = [[255, 0, 0, 255], [0, 0, 255, 255]].map(|pixel| pixel.repeat(3));
    assert_eq!(
        decode_image(&encode_dds(D3DFormat::DXT1, 3, &block)).unwrap().to_rgba_bytes(),
        [&red[..], &blue, &red].concat()
    );
    assert_eq!(decode_image(&encode_dds(D3DFormat::A8R8G8B8, 1, &[1, 2, 3, 4])).unwrap().to_rgba_bytes(), [3, 2, 1, 4]);
    assert_eq!(
        decode_image(&encode_dds(D3DFormat::R5G6B5, 1, &[0xe0, 0x07])).unwrap().to_rgba_bytes(),
        [0, 255, 0, 255]
    );
    assert_eq!(decode_image(&encode_dds(D3DFormat::L8, 1, &[9])).unwrap().to_rgba_bytes(), [9, 9, 9, 255]);
    assert_eq!(decode_image(&encode_rgba8_ktx2([1, 2, 3, 4])).unwrap().to_rgba_bytes(), [1, 2, 3, 4]);
}

#[test]
fn decodes_palette_gray_alpha_and_float_tiff() {
    let palette: Vec<_> = (0..48).map(|entry| 257 * entry).collect();
    let indexed = encode_tiff(&[(258, &[4]), (262, &[3]), (320, &palette)], &[0x12]);
    assert_eq!(decode_image(&indexed).unwrap().to_rgba_bytes(), [1, 17, 33, 255, 2, 18, 34, 255]);
    let gray_alpha = encode_tiff(&[(258, &[8, 8]), (262, &[1]), (277, &[2]), (338, &[2])], &[1, 2, 3, 4]);
    assert_eq!(decode_image(&gray_alpha).unwrap().to_rgba_bytes(), [1, 1, 1, 2, 3, 3, 3, 4]);
    let floats =
        encode_tiff(&[(258, &[32]), (262, &[1]), (339, &[3])], [0f32, 0.5].map(f32::to_le_bytes).as_flattened());
    assert_eq!(decode_image(&floats).unwrap().to_rgba_bytes(), [0, 0, 0, 255, 188, 188, 188, 255]);
}

#[test]
fn decodes_luminance_alpha_dds_with_oversized_masks() {
    let mut bytes = encode_dds(D3DFormat::A8L8, 1, &[9, 200]);
    assert_eq!(decode_image(&bytes).unwrap().to_rgba_bytes(), [9, 9, 9, 200]);
    let pillow_pixel_format = [0x2_0001u32, 0, 16, 0xff, 0xff, 0xff, 0xff00_0000].map(u32::to_le_bytes);
    bytes[80..108].copy_from_slice(pillow_pixel_format.as_flattened());
    assert_eq!(decode_image(&bytes).unwrap().to_rgba_bytes(), [9, 9, 9, 200]);
}

#[test]
fn decodes_constant_bc6h_and_uastc_blocks() {
    // Mode 3 has untransformed 10-bit endpoints. 462 and 495 decode to the half floats nearest to 0.5 and 1.
    let block = (3u128 | 462 << 5 | 495 << 25).to_le_bytes();
    let pixels = &decode_image(&encode_ktx2(143, &[], &block)).unwrap().to_rgba_bytes();
    assert!(pixels[0].abs_diff(188) <= 1 && pixels[1..] == [0, 255, 255], "{pixels:?}");
    // UASTC, colour model 166, in blocks of 4 × 4 with one RGBA sample. Its mode for a solid colour has the code 0x17.
    let descriptor = [0, 40 << 16 | 2, 0x01_01a6, 0x0303, 16, 0, 0x037f_0000, 0, 0, u32::MAX];
    let block = (0x17u128 | 0x0403_0201 << 5).to_le_bytes();
    let image = decode_image(&encode_ktx2(0, &descriptor, &block)).unwrap();
    assert_eq!(image.to_rgba_bytes(), [1, 2, 3, 4]);
    // The transcoded block, read back as VK_FORMAT_BC7_UNORM_BLOCK.
    let transcoded = decode_image(&encode_ktx2(145, &[], &image.compressed.as_ref().unwrap().levels[0])).unwrap();
    assert_eq!(transcoded.to_rgba_bytes(), [1, 2, 3, 4]);
}

#[test]
fn loads_one_image_per_udim_tile() {
    let tiles =
        [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)].map(|(u, v)| format!("vt {} {}\nf 1/-1 2/-1 3/-1\n", u + 0.5, v + 0.5));
    let model = format!("mtllib crate.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl paint\n{}", tiles.concat());
    let directory = TestDirectory::with_files(&[("crate.obj", model.as_bytes())]);
    [1, 2, 11]
        .into_iter()
        .for_each(|red| directory.write_file(&format!("crate_albedo.10{red:02}.png"), encode_png(&[[red, 0, 0, 255]])));
    for library in ["", "map_Kd crate_albedo.1001.png", "map_Kd crate_albedo.<UDIM>.png"] {
        directory.write_file("crate.mtl", format!("newmtl paint\n{library}"));
        let scene = directory.load_model("crate.obj").unwrap().scene;
        let get_red_value = |mesh| {
            scene.appearance.images[get_mesh_material(&scene, mesh).maps[&TextureSlot::BaseColor].image].to_rgba_bytes()
                [0]
        };
        assert_eq!(([0, 1, 2].map(get_red_value), collect_triangles(&scene).len()), ([1, 2, 11], 3), "{library}");
    }
}

#[test]
fn reconstructs_z_of_bc5_normal_map() {
    let mut bytes =
        encode_dds(D3DFormat::DXT5, 1, &[[204, 204, 0, 0, 0, 0, 0, 0], [128, 128, 0, 0, 0, 0, 0, 0]].concat());
    bytes[84..88].copy_from_slice(b"ATI2");
    let pixels = &decode_image(&bytes).unwrap().to_rgba_bytes();
    // X is 0.6, so Z is 0.8.
    assert!(pixels[..2] == [204, 128] && pixels[2].abs_diff(230) <= 1, "{pixels:?}");
}

#[test]
fn encodes_linear_image_as_srgb_only_for_color_slots() {
    let half = encode_image(Rgb32FImage::from_pixel(1, 1, [0.5; 3].into()), ImageFormat::OpenExr);
    let scene = load_with_material_library("map_Kd x.png\nmap_Pr x.png", &half).scene;
    assert_eq!(
        [TextureSlot::BaseColor, TextureSlot::Roughness]
            .map(|slot| get_slot_image(&scene, slot).unwrap().to_rgba_bytes()[0]),
        [188, 128]
    );
}

#[test]
fn decodes_single_channel_exr_as_grayscale() {
    use exr::prelude::{SpecificChannels, WritableImage};
    let channels = SpecificChannels::build().with_channel("Y").with_pixel_fn(|_| (0.2f32,));
    let mut bytes = Cursor::new(Vec::new());
    exr::prelude::Image::from_channels((1, 1), channels).write().to_buffered(&mut bytes).unwrap();
    let scene = load_with_material_library("map_Pr x.png", bytes.get_ref()).scene;
    assert_eq!(get_slot_image(&scene, TextureSlot::Roughness).unwrap().to_rgba_bytes(), [51, 51, 51, 255]);
}

#[test]
fn downscales_image_above_max_texture_size() {
    let imported =
        load_with_material_library("map_Kd x.png", &encode_png(&[[0, 0, 0, 255], [200, 0, 0, 255]].repeat(10_000)));
    let image = get_slot_image(&imported.scene, TextureSlot::BaseColor).unwrap();
    assert_eq!((image.width, image.height, image.to_rgba_bytes()[0]), (10_000, 1, 100));
    assert_warning_contains(&imported, "reduced from 20000 × 1");
}

#[test]
fn converts_bump_map_only_if_it_is_a_height_map() {
    let load_normal_map = |pixel| {
        get_slot_image(&load_with_material_library("bump x.png", &encode_png(&[pixel])).scene, TextureSlot::Normal)
            .unwrap()
            .to_rgba_bytes()
    };
    assert_eq!(load_normal_map([90, 90, 90, 255]), [128, 128, 255, 255]);
    assert_eq!(load_normal_map([150, 120, 240, 255]), [150, 120, 240, 255]);
}

#[test]
fn drops_only_the_map_of_a_corrupt_image() {
    let imported =
        load_with_material_library("Ke 1 1 1\nmap_Ke x.png", b"version https://git-lfs.github.com/spec/v1\n");
    assert_warning_contains(&imported, "x.png cannot be read: this is a Git LFS pointer");
    let material = get_mesh_material(&imported.scene, 0);
    assert!(material.maps.is_empty() && material.emissive.max_element() == 0.0);

    let photo = encode_image(RgbImage::from_fn(64, 64, |x, y| [(x * y) as u8; 3].into()), ImageFormat::Jpeg);
    assert_warning_contains(&load_with_material_library("map_Kd x.png", &photo[..photo.len() - 50]), "truncated");
}

#[test]
fn rejects_invalid_dimensions_before_allocating() {
    let mut targa = encode_image(create_gradient_image(), ImageFormat::Tga);
    targa[12..16].copy_from_slice(&[0, 0x40, 0, 0x40]);
    assert!(decode_image(&targa).unwrap_err().contains("too small for its declared size"));
    let mut surface = encode_dds(D3DFormat::DXT1, 4, &[0; 8]);
    surface[12..20].fill(0x7f);
    assert!(decode_image(&surface).unwrap_err().contains("pixels in one image"));
}

proptest::proptest! {
    #![proptest_config(create_seeded_config(256))]

    #[test]
    fn does_not_panic_on_corrupt_dds_or_ktx2(kind in 0..3usize, index: proptest::sample::Index, byte: u8) {
        let files = [encode_dds(D3DFormat::DXT5, 4, &[7; 16]), encode_dds(D3DFormat::R5G6B5, 2, &[7; 8]), encode_rgba8_ktx2([7; 4])];
        let mut bytes = files[kind].clone();
        *index.get_mut(&mut bytes) = byte;
        match decode_image(&bytes) {
            Ok(image) => assert_eq!(image.to_rgba_bytes().len() as u32, 4 * image.width * image.height),
            Err(message) => assert!(!message.contains(import::READER_PANIC_MESSAGE), "{message}"),
        }
    }
}

#[test]
fn retains_complete_mip_levels_of_block_compressed_image() {
    // An 8 × 8 BC1 image has levels of 4, 1, 1 and 1 blocks.
    let blocks = Vec::from_iter(0..56);
    for (declared_count, byte_count, expected_sizes) in [(4, 56, &[32, 8, 8, 8][..]), (4, 44, &[32, 8]), (1, 56, &[32])]
    {
        let mut file = Dds::read(&encode_dds(D3DFormat::DXT1, 8, &blocks[..byte_count])[..]).unwrap();
        let parameters = NewD3dParams {
            width: 8,
            height: 8,
            depth: None,
            format: D3DFormat::DXT1,
            mipmap_levels: Some(declared_count),
            caps2: None,
        };
        file.header = Dds::new_d3d(parameters).unwrap().header;
        let mut bytes = Vec::new();
        file.write(&mut bytes).unwrap();
        let compressed = decode_image(&bytes).unwrap().compressed.clone().unwrap();
        assert_eq!(
            (compressed.format, &Vec::from_iter(compressed.levels.iter().map(Vec::len))[..]),
            (BlockFormat::Bc1, expected_sizes)
        );
        assert!(blocks.starts_with(&compressed.levels.concat()));
    }
    // VK_FORMAT_BC5_UNORM_BLOCK
    let compressed = decode_image(&encode_ktx2(141, &[], &[7; 16])).unwrap().compressed.clone().unwrap();
    assert_eq!((compressed.format, compressed.levels), (BlockFormat::Bc5 { is_signed: false }, vec![vec![7; 16]]));
    assert!(decode_image(&encode_rgba8_ktx2([1, 2, 3, 4])).unwrap().compressed.is_none());
}

#[test]
fn computes_normals_from_unquantized_heights() {
    // The ramp rises by a quarter of an 8-bit step per pixel, which gives every normal a red value of 126.
    let ramp = DynamicImage::from(ImageBuffer::from_fn(2048, 1, |x, _| Luma([64 * x.min(1000) as u16])));
    let float_ramp = ramp.to_rgb32f();
    for bytes in [encode_image(ramp, ImageFormat::Png), encode_image(float_ramp, ImageFormat::OpenExr)] {
        let scene = load_with_material_library("bump x.png", &bytes).scene;
        let normals = get_slot_image(&scene, TextureSlot::Normal).unwrap();
        let red_values: Vec<_> = (1..999).map(|x| normals.pixel(x, 0)[0]).collect();
        assert_eq!(red_values, [126; 998]);
    }
}

#[test]
fn preserves_intensity_and_hue_of_hdr_emissive_map() {
    for (scale, expected_strength) in [(1.0, 8.0), (100.0, 16.0)] {
        let image = Rgb32FImage::from_pixel(1, 1, [8.0, 2.0, 0.5].map(|value| value * scale).into());
        let imported = load_with_material_library("Ke 1 1 1\nmap_Ke x.png", &encode_image(image, ImageFormat::OpenExr));
        assert_eq!(get_mesh_material(&imported.scene, 0).emissive_strength, expected_strength);
        // The sRGB encoding of 1, 1/4 and 1/16.
        assert_eq!(get_slot_image(&imported.scene, TextureSlot::Emissive).unwrap().pixel(0, 0), [255, 137, 71, 255]);
        assert_eq!(imported.warnings.iter().any(|warning| warning.contains("clipped")), scale > 1.0);
    }
}
