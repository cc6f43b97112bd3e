//! Helpers that the tests of all formats share.

use std::{fs, io::Cursor, path::PathBuf, sync::Arc};

use glam::DVec3;
use micro3d::{
    import::{self, ImportOptions, ImportedModel},
    scene::{Image, Material, Pose, Scene, TextureSlot, Topology},
    util::task::ProgressReporter,
};
use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed, TestRunner},
};

/// An OBJ triangle with texture coordinates, which uses the material `paint` from `crate.mtl`.
pub const TEXTURED_OBJ: &[u8] =
    b"mtllib crate.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nvn 0 0 1\nusemtl paint\nf 1/1/1 2/2/1 3/3/1\n";

/// A temporary directory that is removed on drop.
pub struct TestDirectory(tempfile::TempDir);

impl TestDirectory {
    /// Each name is a relative path.
    pub fn with_files(files: &[(&str, &[u8])]) -> Self {
        let directory = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, bytes)| directory.write_file(name, bytes));
        directory
    }

    pub fn join_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_file(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.join_path(name).parent().unwrap()).unwrap();
        fs::write(self.join_path(name), bytes).unwrap();
    }

    /// The error is the formatted message for the user.
    pub fn load_model(&self, name: &str) -> Result<ImportedModel, String> {
        import::assimp::set_worker_executable(env!("CARGO_BIN_EXE_micro3d"));
        import::load_model(&self.join_path(name), &ImportOptions::default(), &ProgressReporter::default())
            .map_err(|error| format!("{error:#}"))
    }
}

/// Writes `files` and loads the first. Panics if that fails.
pub fn load_files(files: &[(&str, &[u8])]) -> ImportedModel {
    TestDirectory::with_files(files).load_model(files[0].0).unwrap()
}

pub fn load_bytes(name: &str, bytes: impl AsRef<[u8]>) -> ImportedModel {
    load_files(&[(name, bytes.as_ref())])
}

/// Returns the error message for a file that must fail to load.
pub fn get_load_error(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let message = TestDirectory::with_files(&[(name, bytes.as_ref())]).load_model(name).unwrap_err();
    assert!(message.contains(name), "{message}");
    message
}

#[track_caller]
pub fn assert_warning_contains(imported: &ImportedModel, expected_text: &str) {
    assert!(imported.warnings.iter().any(|warning| warning.contains(expected_text)), "{:?}", imported.warnings);
}

/// Returns the triangles of the rest pose, in the file's coordinate system.
pub fn collect_triangles(scene: &Scene) -> Vec<[DVec3; 3]> {
    collect_posed_triangles(scene, &Pose::from_rest_state(scene))
}

/// Like [`collect_triangles`], at `seconds` in the first animation clip.
pub fn collect_triangles_at(scene: &Scene, seconds: f32) -> Vec<[DVec3; 3]> {
    collect_posed_triangles(scene, &Pose::from_clip(scene, &scene.clips[0], seconds))
}

fn collect_posed_triangles(scene: &Scene, pose: &Pose) -> Vec<[DVec3; 3]> {
    let mut triangles = Vec::new();
    for (id, instance) in scene.instances.iter_with_ids() {
        let (mesh, posed) = (&scene.meshes[instance.mesh], pose.instance(id));
        let positions = &posed.evaluate_shape(mesh).positions;
        let transform_vertex = |index: u32| posed.file_from_mesh.transform_point3(positions[index as usize].as_dvec3());
        if mesh.topology == Topology::Triangles {
            triangles.extend(mesh.indices.as_chunks().0.iter().map(|corners| corners.map(transform_vertex)));
        }
    }
    triangles
}

/// Returns the material of mesh `index`.
pub fn get_mesh_material(scene: &Scene, index: usize) -> &Material {
    &scene.appearance.materials[(*scene.meshes)[index].material]
}

/// Returns the image in `slot` of the first mesh's material.
pub fn get_slot_image(scene: &Scene, slot: TextureSlot) -> Option<&Arc<Image>> {
    get_mesh_material(scene, 0).maps.get(&slot).map(|map| &scene.appearance.images[map.image])
}

/// Encodes `pixels` as a PNG with one row.
pub fn encode_png(pixels: &[[u8; 4]]) -> Vec<u8> {
    let image = image::RgbaImage::from_raw(pixels.len() as u32, 1, pixels.concat()).unwrap();
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// Returns a deterministic proptest configuration.
pub fn create_seeded_config(case_count: u32) -> Config {
    Config { cases: case_count, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Loads `case_count` seeded mutations of `bytes`. Each must give an error or a finite scene, without a panic.
pub fn fuzz_reader(name: &str, bytes: &[u8], case_count: u32) {
    let directory = TestDirectory::with_files(&[]);
    let byte = prop_oneof![any::<u8>(), proptest::sample::select(&b"\0\xff\x7f-09 \n/e"[..])];
    let mutations =
        (proptest::collection::vec((any::<Index>(), byte), 0..6), proptest::option::weighted(0.2, any::<Index>()));
    let result = TestRunner::new(create_seeded_config(case_count)).run(&mutations, |(edits, truncation)| {
        let mut mutated = bytes.to_vec();
        edits.iter().for_each(|(index, byte)| mutated[index.index(bytes.len())] = *byte);
        mutated.truncate(truncation.map_or(bytes.len(), |truncation| truncation.index(bytes.len())));
        directory.write_file(name, mutated);
        match directory.load_model(name) {
            Ok(imported) => {
                prop_assert!(collect_triangles(&imported.scene).iter().flatten().all(|corner| corner.is_finite()))
            }
            Err(message) => prop_assert!(!message.contains(import::READER_PANIC_MESSAGE), "{message}"),
        }
        Ok(())
    });
    result.unwrap();
}

pub const RED: [u16; 4] = [u16::MAX, 0, 0, u16::MAX];
pub const BLUE: [u16; 4] = [0, 0, u16::MAX, u16::MAX];

/// Returns the vertex color of each index of the first mesh.
pub fn collect_corner_colors(scene: &Scene) -> Vec<[u16; 4]> {
    let mesh = &(*scene.meshes)[0];
    mesh.indices.iter().map(|&vertex| mesh.colors[vertex as usize]).collect()
}

/// Encodes `text` as UTF-16LE with a byte-order mark, like Windows PowerShell.
pub fn encode_utf16(text: &str) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

/// Loads a file, and asserts that it has no warnings.
#[track_caller]
pub fn load_without_warnings(name: &str, bytes: impl AsRef<[u8]>) -> Scene {
    let imported = load_bytes(name, bytes);
    assert_eq!(imported.warnings, []);
    imported.scene
}

pub const UNIT_TRIANGLE: [[DVec3; 3]; 1] = [[DVec3::ZERO, DVec3::X, DVec3::Y]];

/// A coordinate whose fractional part is lost in single precision.
pub const LARGE_COORDINATE: f64 = 5_400_000.123;

/// Asserts that `scene` is [`UNIT_TRIANGLE`], translated by [`LARGE_COORDINATE`] along X.
#[track_caller]
pub fn assert_large_coordinate_precision(scene: &Scene) {
    let corners = collect_triangles(scene).concat();
    assert!(
        (0..3).all(|index| corners[index].abs_diff_eq(UNIT_TRIANGLE[0][index] + LARGE_COORDINATE * DVec3::X, 1e-6)),
        "{corners:?}"
    );
}

pub trait ToRgbaBytes {
    fn to_rgba_bytes(&self) -> Vec<u8>;
}

impl ToRgbaBytes for Image {
    fn to_rgba_bytes(&self) -> Vec<u8> {
        self.pixels.iter().flatten().collect()
    }
}

pub fn compute_area(scene: &Scene) -> f64 {
    collect_triangles(scene).iter().map(|&[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

pub fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}
