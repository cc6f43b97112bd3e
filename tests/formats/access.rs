//! The access policy: which files a model may read.

use micro3d::{
    import::{self, ImportOptions, ImportedModel},
    scene::TextureSlot,
    util::task::ProgressReporter,
};

use crate::support::*;

const MODEL: &str = "home/download/crate.obj";

/// Writes a model whose MTL names `texture_name`, and an image at `image_path`.
fn write_model(texture_name: &str, image_path: &str) -> TestDirectory {
    let directory = TestDirectory::with_files(&[(MODEL, TEXTURED_OBJ), (image_path, &encode_png(&[[255; 4]]))]);
    let texture_name = texture_name.replace("ROOT", directory.join_path("").to_str().unwrap());
    directory.write_file("home/download/crate.mtl", format!("newmtl paint\nmap_Kd {texture_name}\n"));
    directory
}

fn load_with_options(directory: &TestDirectory, name: &str, options: &ImportOptions) -> anyhow::Result<ImportedModel> {
    import::load_model(&directory.join_path(name), options, &ProgressReporter::default())
}

fn has_texture(imported: &ImportedModel) -> bool {
    get_slot_image(&imported.scene, TextureSlot::BaseColor).is_some()
}

#[track_caller]
fn assert_access_denied(directory: &TestDirectory, asset_path: &str) {
    let imported = directory.load_model(MODEL).unwrap();
    assert!(!has_texture(&imported));
    assert_warning_contains(&imported, "--asset-path");
    for (asset_paths, reads_external_images) in [(vec![directory.join_path(asset_path)], false), (Vec::new(), true)] {
        let imported = load_with_options(
            directory,
            MODEL,
            &ImportOptions { asset_paths, reads_external_images, ..ImportOptions::default() },
        )
        .unwrap();
        assert!(has_texture(&imported));
        assert_eq!(imported.sources.external_images.len(), usize::from(reads_external_images));
    }
}

#[test]
fn requires_asset_path_for_outside_image() {
    for (texture_name, image_path) in [
        ("ROOT/private/a.png", "private/a.png"),
        ("file://ROOT/private/a.png", "private/a.png"),
        ("../../private/a.png", "private/a.png"),
        (r"..\..\PRIVATE\A.PNG", "private/a.png"),
        ("%2E%2E/%2E%2E/private/a.png", "private/a.png"),
        ("../textures/../photos/a.png", "home/photos/a.png"),
        ("../download-2/a.png", "home/download-2/a.png"),
        ("../crate/a.png", "home/crate/a.png"),
        ("a.png", "home/a.png"),
    ] {
        let directory = write_model(texture_name, image_path);
        directory.write_file("home/textures/other.txt", "");
        assert_access_denied(&directory, image_path.rsplit_once('/').unwrap().0);
    }
}

#[test]
fn permits_model_tree_and_sibling_texture_directories() {
    for path in
        ["download/any/depth/a.png", "textures/4k/a.png", "Crate_Textures/a.png", "crate.fbm/a.png", "maps/a.png"]
    {
        let imported = write_model(&format!("../{path}"), &format!("home/{path}")).load_model(MODEL).unwrap();
        assert!(has_texture(&imported) && imported.warnings.is_empty(), "{path}");
    }
}

#[test]
fn prefers_local_copy_to_outside_image() {
    let directory = write_model("ROOT/library/a.png", "library/a.png");
    directory.write_file("home/download/textures/a.png", encode_png(&[[9; 4]]));
    let imported = directory.load_model(MODEL).unwrap();
    assert_eq!(get_slot_image(&imported.scene, TextureSlot::BaseColor).unwrap().pixels.read_pixel(0), [9; 4]);
    assert_warning_contains(&imported, "--asset-path");
}

#[test]
fn denies_access_to_search_directory() {
    let directory = write_model("a.png", "private/a.png");
    let options =
        ImportOptions { texture_directories: vec![directory.join_path("private")], ..ImportOptions::default() };
    assert!(!has_texture(&load_with_options(&directory, MODEL, &options).unwrap()));
}

#[cfg(unix)]
#[test]
fn resolves_symbolic_links_before_access_check() {
    for (texture_name, link, target) in [
        ("a.png", "home/download/a.png", "private/a.png"),
        ("maps/a.png", "home/download/maps", "private"),
        ("../textures/a.png", "home/textures", "private"),
        ("", "home/download/crate_albedo.png", "private/a.png"),
    ] {
        let directory = write_model(texture_name, "private/a.png");
        std::os::unix::fs::symlink(directory.join_path(target), directory.join_path(link)).unwrap();
        assert_access_denied(&directory, "private");
    }

    let directory = TestDirectory::with_files(&[("private/part.obj", TEXTURED_OBJ), ("download/readme.txt", b"")]);
    std::os::unix::fs::symlink(directory.join_path("private/part.obj"), directory.join_path("download/part.obj"))
        .unwrap();
    assert!(directory.load_model("download").unwrap_err().contains("--asset-path"));
    assert!(directory.load_model("download/part.obj").is_ok(), "the user names this file");
}

#[test]
fn denies_outside_buffer_and_mtl_with_window_options() {
    let window_options = ImportOptions { reads_external_images: true, ..ImportOptions::default() };
    for (uri, path) in [("../../private.bin", "private.bin"), ("../source/.env", "home/source/.env")] {
        let gltf = serde_json::json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "buffers": [{"uri": uri, "byteLength": 36}], "bufferViews": [{"buffer": 0, "byteLength": 36}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        });
        let directory =
            TestDirectory::with_files(&[("home/download/a.gltf", gltf.to_string().as_bytes()), (path, &[0; 36])]);
        let error = load_with_options(&directory, "home/download/a.gltf", &window_options).unwrap_err();
        assert!(format!("{error:#}").contains("--asset-path"), "{error:#}");
    }
    let directory = TestDirectory::with_files(&[(MODEL, TEXTURED_OBJ), ("home/crate.mtl", b"newmtl paint\nKd 1 0 0")]);
    assert_warning_contains(&load_with_options(&directory, MODEL, &window_options).unwrap(), "--asset-path");
}
