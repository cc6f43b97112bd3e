//! Model discovery in directories and zips, and the resolution of referenced files.

use std::{
    io::{Cursor, Write},
    sync::Arc,
};

use micro3d::{
    import::{self, ImportOptions, ImportedModel},
    scene::TextureSlot,
    util::task::ProgressReporter,
};

use crate::support::*;

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

fn create_mtl(texture: &str) -> Vec<u8> {
    format!("newmtl paint\nKd 1 1 1\nmap_Kd {texture}\n").into()
}

fn get_texture_color(imported: &ImportedModel) -> Option<[u8; 4]> {
    get_slot_image(&imported.scene, TextureSlot::BaseColor).map(|image| image.pixels.read_pixel(0))
}

fn create_zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn resolves_relocated_textures() {
    for (declared_path, actual_path) in [
        (r"maps\wood.png", "model/maps/wood.png"),
        (r"..\Maps\Old\WOOD.PNG", "maps/old/Wood.png"),
        (r"C:\Users\me\wood.png", "model/wood.png"),
        (r"\\server\share\wood.png", "model/Textures/wood.png"),
        ("/home/me/project/skins/wood.png", "model/skins/wood.png"),
        ("file:///D:/old%20wood.png", "model/old wood.png"),
        ("wood.png", "textures/wood.png"),
        ("wood.png", "model/crate.fbm/wood.png"),
        ("wood.png", "model/Assets/Textures/wood.png"),
        ("wood.png", "model/textures/4k/planks/wood.png"),
        ("wood.tga", "model/wood.png"),
        ("wood.tga", "textures/wood.tga.png"),
        ("b\u{e9}ton.png", "model/be\u{301}ton.png"),
        ("b\u{fffd}ton.png", "model/b\u{e9}ton.png"),
        ("old_wood.png", "model/old wood.png"),
    ] {
        let files = [
            ("model/crate.obj", TEXTURED_OBJ),
            ("model/crate.mtl", &create_mtl(declared_path)),
            (actual_path, &encode_png(&[RED])),
        ];
        assert_eq!(get_texture_color(&load_files(&files)), Some(RED), "{declared_path} at {actual_path}");
        assert_eq!(
            get_texture_color(&load_bytes("all.zip", create_zip(&files))),
            Some(RED),
            "{declared_path} zipped at {actual_path}"
        );
    }
}

#[test]
fn prefers_nearest_and_most_similar_path() {
    for (declared_path, expected_path, decoy_path) in [
        ("wood.png", "wood.png", "textures/wood.png"),
        ("wood.png", "textures/wood.png", "wood.jpg"),
        ("C:/art/oak/wood.png", "textures/oak/wood.png", "textures/wood.png"),
    ] {
        let (red, blue) = (encode_png(&[RED]), encode_png(&[BLUE]));
        let files = [
            ("crate.obj", TEXTURED_OBJ),
            ("crate.mtl", &create_mtl(declared_path)),
            (expected_path, &red),
            (decoy_path, &blue),
        ];
        assert_eq!(get_texture_color(&load_files(&files)), Some(RED), "{expected_path}");
    }
}

#[test]
fn resolves_textures_relative_to_mtl() {
    let model = [b"mtllib library/crate.mtl\n", &TEXTURED_OBJ[b"mtllib crate.mtl\n".len()..]].concat();
    let (red, blue, library) = (encode_png(&[RED]), encode_png(&[BLUE]), create_mtl("wood.png"));
    let files =
        [("crate.obj", &model[..]), ("library/crate.mtl", &library), ("library/wood.png", &red), ("wood.png", &blue)];
    assert_eq!(get_texture_color(&load_files(&files)), Some(RED));
}

#[test]
fn resolves_many_mtl_directories_with_linear_search_cost() {
    const LIBRARY_COUNT: usize = 200;
    let (directory, mut model) = (TestDirectory::with_files(&[]), "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n".to_owned());
    for index in 0..LIBRARY_COUNT {
        model += &format!("mtllib part{index}/a.mtl\nusemtl m{index}\nf 1/1 2/1 3/1\n");
        directory.write_file(
            &format!("part{index}/a.mtl"),
            format!("newmtl m{index}\nmap_Kd a.png\nmap_Ke missing{index}.png"),
        );
        directory.write_file(&format!("part{index}/a.png"), encode_png(&[[index as u8, 0, 0, 255]]));
    }
    directory.write_file("model.obj", model);
    let ImportedModel { scene, sources, missing_textures, .. } = directory.load_model("model.obj").unwrap();
    for material in scene.appearance.materials.iter() {
        let [red, ..] = scene.appearance.images[material.maps[&TextureSlot::BaseColor].image].pixels.read_pixel(0);
        assert_eq!(material.name, format!("m{red}"));
    }
    assert_eq!(missing_textures.len(), LIBRARY_COUNT);
    assert!(sources.iter_paths().count() < 6 * LIBRARY_COUNT, "{}", sources.iter_paths().count());
}

/// Names in Shift JIS: two of equal length, two that differ in the case of a second byte, and one that ends in `\`.
const LEGACY_NAMES: [&[u8]; 5] = [b"\x96\xd8", b"\x8f\xb0", b"\x83A", b"\x83a", b"\x95\\"];

#[test]
fn compares_legacy_encoded_names_as_bytes() {
    for (expected_index, expected_name) in LEGACY_NAMES.iter().enumerate() {
        let library = [b"newmtl paint\nmap_Kd \x8a\x47\\", *expected_name, b".png"].concat();
        let images =
            Vec::from_iter((0..5).map(|index| (format!("DD/#{index}.png"), encode_png(&[[index, 0, 0, 255]]))));
        let mut files = vec![("crate.obj", TEXTURED_OBJ), ("crate.mtl", &library)];
        files.extend(images.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())));
        // The writer takes only UTF-8, so the names are patched in afterwards.
        let mut archive = create_zip(&files);
        for start in Vec::from_iter(memchr::memmem::find_iter(&archive, b"DD/#")) {
            let name = LEGACY_NAMES[usize::from(archive[start + 4] - b'0')];
            archive[start..start + 5].copy_from_slice(&[b"\x8a\x47/", name].concat());
        }
        assert_eq!(get_texture_color(&load_bytes("a.zip", archive)), Some([expected_index as u8, 0, 0, 255]));

        #[cfg(target_os = "linux")]
        {
            use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

            let directory = TestDirectory::with_files(&files[..2]);
            for (name, (_, bytes)) in LEGACY_NAMES.iter().zip(&images) {
                fs::write(directory.join_path("").join(OsStr::from_bytes(&[*name, b".png"].concat())), bytes).unwrap();
            }
            assert_eq!(
                get_texture_color(&directory.load_model("crate.obj").unwrap()),
                Some([expected_index as u8, 0, 0, 255])
            );
        }
    }
}

#[test]
fn finds_vrm_in_directory_and_zip() {
    let directory = TestDirectory::with_files(&[("avatar/readme.txt", b"")]);
    let mut convert = std::process::Command::new(env!("CARGO_BIN_EXE_micro3d"));
    assert!(convert.args(["convert", "solid:cube"]).arg(directory.join_path("a.glb")).status().unwrap().success());
    let glb = std::fs::read(directory.join_path("a.glb")).unwrap();
    directory.write_file("avatar/figure.vrm", &glb);
    for imported in [
        directory.load_model("avatar").unwrap(),
        load_bytes("a.zip", create_zip(&[("figure.vrm", &glb), ("base.obj", TEXTURED_OBJ)])),
    ] {
        assert_eq!((imported.format, collect_triangles(&imported.scene).len()), ("glTF", 12));
    }
}

#[test]
fn lists_missing_texture_until_asset_path_is_added() {
    let red = encode_png(&[RED]);
    let directory =
        TestDirectory::with_files(&[("model/crate.obj", TEXTURED_OBJ), ("model/crate.mtl", &create_mtl("wood.png"))]);
    // These are ambiguous, because they could belong to other models.
    directory.write_file("model/textures/barrel/wood.png", &red);
    directory.write_file("model/textures/bench/wood.png", &red);
    directory.write_file("far/away/wood.png", &red);
    let imported = directory.load_model("model/crate.obj").unwrap();
    assert_eq!((get_texture_color(&imported), &imported.missing_textures[..]), (None, &["wood.png".to_owned()][..]));
    assert_warning_contains(&imported, "wood.png was not found");

    let options = ImportOptions { asset_paths: vec![directory.join_path("far")], ..ImportOptions::default() };
    let imported =
        import::load_model(&directory.join_path("model/crate.obj"), &options, &ProgressReporter::default()).unwrap();
    assert_eq!((get_texture_color(&imported), imported.missing_textures.len()), (Some(RED), 0));
}

#[test]
fn caches_image_until_file_changes() {
    let directory = TestDirectory::with_files(&[
        ("crate.obj", TEXTURED_OBJ),
        ("crate.mtl", &create_mtl("wood.png")),
        ("wood.png", &encode_png(&[RED])),
    ]);
    let image =
        || get_slot_image(&directory.load_model("crate.obj").unwrap().scene, TextureSlot::BaseColor).unwrap().clone();
    let first = image();
    assert!(Arc::ptr_eq(&first, &image()));
    directory.write_file("wood.png", encode_png(&[BLUE]));
    assert_eq!(image().to_rgba_bytes(), BLUE);
}

#[test]
fn resolves_nested_zip_textures_in_outer_zip() {
    let inner = create_zip(&[("crate/crate.obj", TEXTURED_OBJ), ("crate/crate.mtl", &create_mtl("wood.png"))]);
    let files = [("source/crate.zip", &inner[..]), ("textures/wood.png", &encode_png(&[RED]))];
    assert_eq!(get_texture_color(&load_bytes("download.zip", create_zip(&files))), Some(RED));
    assert_eq!(
        get_texture_color(&TestDirectory::with_files(&files).load_model("").unwrap()),
        Some(RED),
        "unpacked once"
    );
}

#[test]
fn ignores_files_outside_zip() {
    let download = create_zip(&[("crate.obj", TEXTURED_OBJ), ("crate.mtl", &create_mtl("../wood.png"))]);
    let red = encode_png(&[RED]);
    assert_eq!(
        get_texture_color(&load_files(&[("crate.zip", &download), ("wood.png", &red), ("textures/wood.png", &red)])),
        None
    );
}

#[test]
fn opens_preferred_format_at_minimum_depth() {
    let files = [
        ("a/crate.stl", &[7; 500][..]),
        ("b/crate.obj", TEXTURED_OBJ),
        ("__MACOSX/._crate.obj", b"x"),
        ("c/d/e.glb", b"x"),
    ];
    for imported in
        [load_bytes("download.zip", create_zip(&files)), TestDirectory::with_files(&files).load_model("").unwrap()]
    {
        assert_eq!(imported.format, "OBJ");
        assert_warning_contains(&imported, "2 models; crate.obj was opened");
    }
}

#[test]
fn rejects_invalid_zips() {
    assert!(
        get_load_error("a.zip", create_zip(&[("part.step", b"x")]))
            .contains("no model in a supported format; it contains part.step")
    );
    assert!(get_load_error("a.zip", create_zip(&[("crate.obj", b"")])).contains("crate.obj: the file is empty"));
    let nested =
        (0..5).fold(create_zip(&[("crate.obj", TEXTURED_OBJ)]), |inner, _| create_zip(&[("again.zip", &inner)]));
    assert!(get_load_error("a.zip", nested).contains("nested zips"));

    let mut archive = create_zip(&[("crate.obj", TEXTURED_OBJ)]);
    assert!(get_load_error("a.zip", &archive[..archive.len() / 2]).contains("truncated"));
    fuzz_reader("a.zip", &archive, 128);
    let directory = memchr::memmem::find(&archive, b"PK\x01\x02").unwrap();
    archive[directory + 24..][..4].copy_from_slice(&3_000_000_000u32.to_le_bytes());
    assert!(get_load_error("a.zip", archive).contains("compression ratio"));
}

#[test]
fn names_unsupported_file_type_in_error() {
    for (name, bytes, expected_text) in [
        ("a.obj", "", "empty"),
        ("a.glb", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("a.glb", "\n<!DOCTYPE HTML><html>", "web page"),
        ("a.STP", "x", "STEP file"),
        ("a.obj", "ISO-10303-21;", "STEP file"),
        ("a.usdz", "PK\x03\x04", "USD file"),
        ("a.blend", "x", "File > Export"),
        ("a.doc", "x", ".glb"),
    ] {
        let message = get_load_error(name, bytes);
        assert!(message.contains(expected_text), "{message}");
    }
}

#[test]
fn detects_format_despite_wrong_extension() {
    assert_warning_contains(&load_bytes("crate.obj", create_zip(&[("crate.obj", TEXTURED_OBJ)])), "crate.mtl");
    let cloud = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n1 2 3\n";
    assert_warning_contains(&load_bytes("scan.stl", cloud), "contains PLY data");
}

#[cfg(unix)]
#[test]
fn reads_only_regular_files() {
    let directory = TestDirectory::with_files(&[("crate.obj", TEXTURED_OBJ), ("crate.mtl", &create_mtl("pipe.png"))]);
    let pipes = ["pipe.png", "pipe.obj"].map(|name| directory.join_path(name));
    assert!(std::process::Command::new("mkfifo").args(pipes).status().unwrap().success());
    assert_eq!(directory.load_model("crate.obj").unwrap().missing_textures, ["pipe.png"]);
    assert!(directory.load_model("pipe.obj").unwrap_err().contains("not a regular file"));
}

#[test]
fn stops_cancelled_load() {
    let (directory, progress) =
        (TestDirectory::with_files(&[("crate.obj", TEXTURED_OBJ)]), ProgressReporter::default());
    progress.cancel();
    let error =
        import::load_model(&directory.join_path("crate.obj"), &ImportOptions::default(), &progress).unwrap_err();
    assert!(format!("{error:#}").ends_with("cancelled"));
}

#[test]
#[cfg(target_os = "linux")]
fn searches_assets_directory_of_each_installation_type() {
    let built_program = std::path::Path::new(env!("CARGO_BIN_EXE_micro3d"));
    let prefix = tempfile::tempdir_in(built_program.parent().unwrap()).unwrap();
    let program = prefix.path().join("bin/micro3d");
    std::fs::create_dir(prefix.path().join("bin")).unwrap();
    // A copy could still be open for writing in another test's child process, which prevents its execution.
    std::fs::hard_link(built_program, &program).unwrap();
    let directory = TestDirectory::with_files(&[("model/crate.obj", TEXTURED_OBJ)]);
    let finds_texture = || {
        let mut command = std::process::Command::new(&program);
        command
            .args(["info", "--json"])
            .arg(directory.join_path("model/crate.obj"))
            .env("XDG_DATA_HOME", directory.join_path("data"));
        let report: serde_json::Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
        report["textures"][0]["name"] == "wood.png"
    };
    assert!(!finds_texture());
    for data_directory in
        [prefix.path().join("bin"), prefix.path().join("share/micro3d"), directory.join_path("data/micro3d")]
    {
        let texture = data_directory.join("Assets/Textures/wood.png");
        directory
            .write_file(data_directory.join("Assets/Materials/crate.mtl").to_str().unwrap(), create_mtl("wood.png"));
        directory.write_file(texture.to_str().unwrap(), encode_png(&[RED]));
        assert!(finds_texture(), "{texture:?}");
        std::fs::remove_dir_all(data_directory.join("Assets")).unwrap();
    }
}
