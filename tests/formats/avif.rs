//! AVIF images. The AV1 data was encoded by ffmpeg with `-c:v libaom-av1 -still-picture 1 -crf 4`. Each complete file
//! is 15 × 9 pixels, with `LEFT_COLOR` in its first 8 columns and `RIGHT_COLOR` in the rest.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use micro3d::{
    import::{self, READER_PANIC_MESSAGE},
    scene::Image,
};

use crate::support::{TestDirectory, create_seeded_config};

const LEFT_COLOR: [u8; 4] = [200, 60, 30, 255];
const RIGHT_COLOR: [u8; 4] = [20, 90, 220, 128];

/// 8-bit 4:2:0, BT.709, limited range.
const SUBSAMPLED: &str = "\
    AAAAIGZ0eXBhdmlmAAAAAGF2aWZtaWYxbWlhZk1BMUIAAAD5bWV0YQAAAAAAAAAvaGRscgAAAAAAAAAAcGljdAAAAAAAAAAAAAAAAFBpY3R1cmVI\
    YW5kbGVyAAAAAA5waXRtAAAAAAABAAAAHmlsb2MAAAAARAAAAQABAAAAAQAAASEAAAAnAAAAKGlpbmYAAAAAAAEAAAAaaW5mZQIAAAAAAQAAYXYw\
    MUNvbG9yAAAAAGppcHJwAAAAS2lwY28AAAAUaXNwZQAAAAAAAAAPAAAACQAAABBwaXhpAAAAAAMICAgAAAAMYXYxQ4EADAAAAAATY29scm5jbHgA\
    AgACAAEAAAAAF2lwbWEAAAAAAAAAAQABBAECgwQAAAAvbWRhdAoJGAz6GyBAQCCAMhpEQAAAEAAAEBFpMSS/bVzY+Xfet3hGZ2lZgA==";
/// 10-bit 4:4:4, BT.601, full range, with an alpha item.
const WITH_ALPHA: &str = "\
    AAAAIGZ0eXBhdmlmAAAAAGF2aWZtaWYxbWlhZk1BMUEAAAGobWV0YQAAAAAAAAAvaGRscgAAAAAAAAAAcGljdAAAAAAAAAAAAAAAAFBpY3R1cmVI\
    YW5kbGVyAAAAAA5waXRtAAAAAAABAAAALGlsb2MAAAAARAAAAgABAAAAAQAAAdAAAAAiAAIAAAABAAAB8gAAABcAAABCaWluZgAAAAAAAgAAABpp\
    bmZlAgAAAAABAABhdjAxQ29sb3IAAAAAGmluZmUCAAAAAAIAAGF2MDFBbHBoYQAAAAAaaXJlZgAAAAAAAAAOYXV4bAACAAEAAQAAANdpcHJwAAAA\
    sWlwY28AAAAUaXNwZQAAAAAAAAAPAAAACQAAABBwaXhpAAAAAAMKCgoAAAAMYXYxQ4EgQAAAAAATY29scm5jbHgAAgACAAaAAAAAFGlzcGUAAAAA\
    AAAADwAAAAkAAAAOcGl4aQAAAAABCgAAAAxhdjFDgQBcAAAAADhhdXhDAAAAAHVybjptcGVnOm1wZWdCOmNpY3A6c3lzdGVtczphdXhpbGlhcnk6\
    YWxwaGEAAAAAHmlwbWEAAAAAAAAAAgABBAECgwQAAgQFBocIAAAAQW1kYXQKCDgM+hvAgIGkMhZEQAAAEAAAEH+6nWoAIJQbsBMCK/jiCgUYDPob\
    1DIOREAAAEABAIyqpqe4qXA=";
/// 8-bit planes of green, blue and red.
const IDENTITY_MATRIX: &str = "\
    AAAAIGZ0eXBhdmlmAAAAAGF2aWZtaWYxbWlhZk1BMUEAAAD5bWV0YQAAAAAAAAAvaGRscgAAAAAAAAAAcGljdAAAAAAAAAAAAAAAAFBpY3R1cmVI\
    YW5kbGVyAAAAAA5waXRtAAAAAAABAAAAHmlsb2MAAAAARAAAAQABAAAAAQAAASEAAAAhAAAAKGlpbmYAAAAAAAEAAAAaaW5mZQIAAAAAAQAAYXYw\
    MUNvbG9yAAAAAGppcHJwAAAAS2lwY28AAAAUaXNwZQAAAAAAAAAPAAAACQAAABBwaXhpAAAAAAMICAgAAAAMYXYxQ4EgAAAAAAATY29scm5jbHgA\
    AgACAACAAAAAF2lwbWEAAAAAAAAAAQABBAECgwQAAAApbWRhdAoIOAz6G0BDQAgyFURAAAAQAAAQf7nKLKWV3YZUhF/HEA==";

/// 16 × 16 frames of one colour each: 8-bit 4:2:0, BT.709, limited range.
const COLOR_TILES: [([u8; 3], &str); 4] = [
    ([200, 60, 30], "CgkYDP/bIEBAIIAyFREAAABAAAAAAD7zGj8ZzVL7vhWagA=="),
    ([20, 90, 220], "CgkYDP/bIEBAIIAyFREAAABAAAAAAD7zG3olw9V19zDugA=="),
    ([40, 200, 80], "CgkYDP/bIEBAIIAyFxEAAABAAABAo8jKnHKVqnOXeeHQTtuA"),
    ([230, 210, 20], "CgkYDP/bIEBAIIAyFhEAAABAAAAAAD7mp1TloN3YCMO8ojg="),
];
/// 16 × 16 monochrome frames of one value each: 8-bit, full range.
const ALPHA_TILES: [(u8, &str); 2] = [(64, "CgUYDP/bVDILEQAAAQAAAMCkX3g="), (192, "CgUYDP/bVDILEQAAAQAAAMB6ZAg=")];

#[derive(Clone, Copy, Debug, PartialEq)]
enum AlphaLayout {
    Absent,
    Grid,
    PerTile,
}

fn encode_box(box_type: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(8 + body.len() as u32).to_be_bytes()[..], box_type, &body].concat()
}

fn encode_u16_values(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// Item 1 is a grid of 3 columns and 2 rows, and item 2 its alpha grid. Cell `n` has colour item `10 + n` and alpha
/// item `20 + n`, which cycle through `COLOR_TILES` and `ALPHA_TILES`. All item data is in `idat`.
fn encode_grid_file([width, height]: [u16; 2], alpha_layout: AlphaLayout) -> Vec<u8> {
    let grid = [&[0, 0, 1, 2][..], &encode_u16_values(&[width, height])].concat();
    let mut items = vec![(1, b"grid", grid.clone()), (2, b"grid", grid)];
    let mut references =
        vec![(b"dimg", vec![1, 6, 10, 11, 12, 13, 14, 15]), (b"dimg", vec![2, 6, 20, 21, 22, 23, 24, 25])];
    references.extend((alpha_layout == AlphaLayout::Grid).then_some((b"auxl", vec![2, 1, 1])));
    for cell in 0..6 {
        items.push((10 + cell, b"av01", BASE64_STANDARD.decode(COLOR_TILES[usize::from(cell) % 4].1).unwrap()));
        items.push((20 + cell, b"av01", BASE64_STANDARD.decode(ALPHA_TILES[usize::from(cell) % 2].1).unwrap()));
        references.extend((alpha_layout == AlphaLayout::PerTile).then_some((b"auxl", vec![20 + cell, 1, 10 + cell])));
    }
    let item_count = items.len() as u16;
    let (mut entries, mut locations, mut associations, mut data) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (id, item_type, bytes) in items {
        entries.extend(encode_box(b"infe", &[&[2, 0, 0, 0], &encode_u16_values(&[id, 0]), item_type, &[0]]));
        locations.extend(encode_u16_values(&[id, 1, 0, 1, 0, data.len() as u16, 0, bytes.len() as u16]));
        // One association: property 1 marks an alpha image, and 0 is no property.
        associations.extend(encode_u16_values(&[id, 0x100 + u16::from(id == 2 || id >= 20)]));
        data.extend(bytes);
    }
    let references: Vec<_> =
        references.iter().flat_map(|(box_type, ids)| encode_box(box_type, &[&encode_u16_values(ids)])).collect();
    let properties =
        encode_box(b"ipco", &[&encode_box(b"auxC", &[b"\0\0\0\0urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0"])]);
    let associations = encode_box(b"ipma", &[&encode_u16_values(&[0, 0, 0, item_count]), &associations]);
    let meta_boxes = [
        encode_box(b"pitm", &[&encode_u16_values(&[0, 0, 1])]),
        encode_box(b"iinf", &[&encode_u16_values(&[0, 0, item_count]), &entries]),
        encode_box(b"iloc", &[&encode_u16_values(&[0x100, 0, 0x4400, item_count]), &locations]),
        encode_box(b"iref", &[&[0; 4], &references]),
        encode_box(b"iprp", &[&properties, &associations]),
        encode_box(b"idat", &[&data]),
    ];
    [encode_box(b"ftyp", &[b"avif\0\0\0\0"]), encode_box(b"meta", &[&[0; 4], &meta_boxes.concat()])].concat()
}

fn load_image(directory: &TestDirectory, bytes: &[u8]) -> anyhow::Result<Arc<Image>> {
    directory.write_file("image", bytes);
    import::load_image(&directory.join_path("image"))
}

#[test]
fn decodes_each_bit_depth_matrix_range_and_subsampling() {
    for (text, right_alpha) in [(SUBSAMPLED, 255), (WITH_ALPHA, RIGHT_COLOR[3]), (IDENTITY_MATRIX, 255)] {
        let image = load_image(&TestDirectory::with_files(&[]), &BASE64_STANDARD.decode(text).unwrap()).unwrap();
        assert_eq!((image.width, image.height), (15, 9));
        let [red, green, blue, _] = RIGHT_COLOR;
        for (actual, expected) in
            [(image.pixel(0, 0), LEFT_COLOR), (image.pixel(12, 8), [red, green, blue, right_alpha])]
        {
            assert!(actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 3), "{actual:?}, not {expected:?}");
        }
    }
}

#[test]
fn stitches_and_crops_grid_tiles() {
    for alpha_layout in [AlphaLayout::Absent, AlphaLayout::Grid, AlphaLayout::PerTile] {
        let image = load_image(&TestDirectory::with_files(&[]), &encode_grid_file([43, 27], alpha_layout)).unwrap();
        assert_eq!((image.width, image.height), (43, 27));
        for cell in 0..6 {
            let [red, green, blue] = COLOR_TILES[cell % 4].0;
            let alpha = if alpha_layout == AlphaLayout::Absent { 255 } else { ALPHA_TILES[cell % 2].0 };
            let actual = image.pixel(cell as u32 % 3 * 16 + 10, cell as u32 / 3 * 16 + 10);
            let is_close = actual.iter().zip([red, green, blue, alpha]).all(|(a, b)| a.abs_diff(b) <= 3);
            assert!(is_close, "{alpha_layout:?}, cell {cell}: {actual:?}");
        }
    }
}

#[test]
fn rejects_grid_larger_than_its_tiles() {
    let error =
        load_image(&TestDirectory::with_files(&[]), &encode_grid_file([49, 32], AlphaLayout::Absent)).unwrap_err();
    assert!(format!("{error:#}").contains("do not cover"), "{error:#}");
}

proptest::proptest! {
    #![proptest_config(create_seeded_config(400))]

    #[test]
    fn returns_image_or_error_for_mutated_container(index: proptest::sample::Index, byte: u8) {
        let mut bytes = encode_grid_file([43, 27], AlphaLayout::Grid);
        *index.get_mut(&mut bytes) = byte;
        if let Err(error) = load_image(&TestDirectory::with_files(&[]), &bytes) {
            assert!(!format!("{error:#}").contains(READER_PANIC_MESSAGE), "{error:#}");
        }
    }
}

/// A panic inside the decoder's C interface would abort the process.
#[test]
fn returns_image_or_error_for_any_flipped_bit() {
    let directory = TestDirectory::with_files(&[]);
    for text in [SUBSAMPLED, WITH_ALPHA] {
        let original = BASE64_STANDARD.decode(text).unwrap();
        let data_start = memchr::memmem::find(&original, b"mdat").unwrap();
        for bit_index in 8 * data_start..8 * original.len() {
            let mut bytes = original.clone();
            bytes[bit_index / 8] ^= 1 << (bit_index % 8);
            if let Err(error) = load_image(&directory, &bytes) {
                assert!(!format!("{error:#}").contains(READER_PANIC_MESSAGE), "bit {bit_index}: {error:#}");
            }
        }
    }
}
