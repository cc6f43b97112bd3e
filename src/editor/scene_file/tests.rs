//! Tests of the file format. The editor's tests cover saving and opening.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::*;

const SCENE_FIXTURE: &str = include_str!("../../../tests/fixtures/scene-1.micro3d");
const SETTINGS_FIXTURE: &str = include_str!("../../../tests/fixtures/settings-1.toml");

#[test]
fn round_trips_version_1_settings() {
    let written = Settings::default().with_toml(SETTINGS_FIXTURE).unwrap().to_toml();
    assert_eq!(written.parse::<toml::Table>().unwrap(), SETTINGS_FIXTURE.parse().unwrap());
}

#[test]
fn parses_documentation_example() {
    let example = include_str!("../../../docs/scenes.md").split("```toml").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(SceneFile::parse_toml(example).unwrap().objects.len(), 2);
}

#[test]
fn reports_invalid_key_or_value_by_name() {
    for (original, replacement, expected_message) in [
        ("version = 1", "version = 2\nnovelty = true", "format 2, from a newer micro3d"),
        ("version = 1", "", "not a scene file"),
        ("time = 1.5", "time = 1.5\ntiem = 2", "line 4: unknown field `tiem`"),
        ("distance = 7.5", "distance = nan", "`distance`"),
        ("scale = 0.5", "scale = 0", "model.gltf: invalid value 0 for `scale`: expected 0.01 to 100"),
        ("roughness = 0.25", "roughnes = 0.25", "material \"Paint\": unknown property `roughnes`"),
        ("maps.roughness", "maps.gloss", "unknown texture slot `gloss`"),
        ("molecule_model = 2", "molecule_model = 0", "`molecule_model` must be at least 1"),
        ("intensity = 2.5", "intensty = 2.5", "did you mean `light.intensity`"),
    ] {
        let error = format!("{:#}", SceneFile::parse_toml(&SCENE_FIXTURE.replace(original, replacement)).unwrap_err());
        assert!(error.contains(expected_message), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn round_trips_paths_through_symlinks_and_parent_directories() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path().canonicalize().unwrap();
    std::fs::create_dir_all(root.join("deep/scenes")).unwrap();
    std::os::unix::fs::symlink(root.join("deep/scenes"), root.join("link")).unwrap();
    let resolver = ScenePathResolver::new(Some(&root.join("link")));
    for (path, stored_path) in
        [("link/a.obj", "a.obj"), ("models/a.obj", "../../models/a.obj"), ("link/solid:a", "./solid:a")]
    {
        assert_eq!(resolver.to_stored_path(&root.join(path)).to_str(), Some(stored_path));
        assert_eq!(resolver.resolve_path(stored_path.as_ref()), root.join(path));
    }
    assert_eq!(resolver.resolve_path("..\\a.obj".as_ref()), root.join("deep/a.obj"));
}

fn generate_toml_value() -> impl Strategy<Value = String> {
    let edge_cases =
        ["nan", "-inf", "1e400", "-1", "0", "9223372036854775807", "[]", "[1, 2]", "{}", "true", "1979-05-27", "''"];
    prop_oneof![
        prop::sample::select(edge_cases.to_vec()).prop_map(str::to_owned),
        any::<f32>().prop_map(|number| format!("{number:?}")),
        (0f32..1.0).prop_map(|number| format!("{number:?}")),
        any::<String>().prop_map(|text| toml::Value::from(text).to_string()),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn round_trips_or_rejects_mutated_scene_file(
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop::option::of(generate_toml_value())), 0..3),
        truncated_length in prop::option::weighted(0.2, 0..SCENE_FIXTURE.len()),
    ) {
        let mut lines: Vec<_> = SCENE_FIXTURE[..truncated_length.unwrap_or(SCENE_FIXTURE.len())].split('\n').map(str::to_owned).collect();
        for (index, value) in changes {
            let line = index.get_mut(&mut lines);
            *line = line.split_once(" = ").zip(value).map(|((key, _), value)| format!("{key} = {value}")).unwrap_or_default();
        }
        match SceneFile::parse_toml(&lines.join("\n")) {
            Ok(scene) => prop_assert_eq!(SceneFile::parse_toml(&scene.to_toml().unwrap()).unwrap(), scene),
            Err(error) => prop_assert!(!error.to_string().is_empty()),
        }
    }

    #[test]
    fn round_trips_camera_exactly(azimuth in -50f32..50.0, elevation in -1.6f32..1.6, view_angle in 1e-3f32..3.1) {
        let camera = OrbitCamera { azimuth, elevation, view_angle, focus: Vec3::splat(azimuth), ..OrbitCamera::default() };
        let text = toml::to_string(&CameraRecord::from_camera(&camera)).unwrap();
        prop_assert_eq!(toml::from_str::<CameraRecord>(&text).unwrap().to_camera().unwrap(), camera);
    }
}
