//! Saving, reopening and crash recovery.

use std::fs;

use super::fixture::{EditorFixture, RECOVERY_DIRECTORY};
use crate::{
    editor::*,
    scene::{ColorChannel, Id, TextureSlot},
    settings::Settings,
};

const SCENE_V1: &str = include_str!("../../../tests/fixtures/scene-1.micro3d");

fn count_recovery_files(fixture: &EditorFixture) -> usize {
    fixture.resolve_path(RECOVERY_DIRECTORY).read_dir().unwrap().count()
}

#[test]
fn round_trips_version_1_scene_in_moved_directory() {
    let mut fixture = EditorFixture::new();
    fixture.write_model("model.gltf", "paint.png");
    fixture.write_image("maps/gloss.png");
    fs::create_dir(fixture.resolve_path("moved")).unwrap();
    for name in ["model.gltf", "buffer.bin", "maps"] {
        fs::rename(fixture.resolve_path(name), fixture.resolve_path("moved").join(name)).unwrap();
    }
    let path = fixture.write_file("moved/scene.micro3d", SCENE_V1);
    fixture.open_path(path.clone());

    let (objects, settings) = (fixture.document().objects(), fixture.document().settings());
    assert_eq!(Vec::from_iter(objects.iter().map(SceneObject::is_visible)), [true, true, true, false, false]);
    assert!(objects[4].model().load_error.as_ref().unwrap().contains("virus.cif"));
    assert_eq!((objects[0].instance().variant, objects[0].overrides().transform.scale), (Some(0), 0.5));
    assert_eq!(objects[0].instance().pose.bounds.min.x, 3.0, "the pose is at 75% of the clip");
    let material = &objects[0].instance().appearance.materials[Id::new(1)];
    let gloss = &material.maps[&TextureSlot::Roughness];
    assert_eq!((material.roughness, gloss.channel, gloss.range), (0.25, ColorChannel::Red, [1.0, 0.0]));
    assert_eq!(
        (settings.light.intensity, &settings.shading.matcap),
        (2.5, &fixture.resolve_path("moved/maps/gloss.png"))
    );

    fs::remove_file(&path).unwrap();
    fixture.editor.save_scene(&path);
    assert_eq!(fs::read_to_string(path).unwrap(), SCENE_V1);
}

#[test]
fn scene_settings_do_not_change_preferences() {
    let mut fixture = EditorFixture::with_model();
    fixture.set_setting("tonemap.exposure", "1");
    fixture.set_setting("keys.preset", "classic");
    fixture.open_path(fixture.write_file("scene.micro3d", "version = 1\nsettings.bloom.enabled = false"));
    let get_values = |fixture: &EditorFixture| {
        (fixture.document().settings().tonemap.exposure, fixture.document().settings().bloom.enabled)
    };
    assert_eq!((get_values(&fixture), fixture.poll_title()), ((0.0, false), "scene.micro3d".to_owned()));
    assert_eq!(fixture.document().settings().keys.preset.key(), "classic");
    fixture.set_setting("grid.enabled", "false");
    assert!(!fixture.editor.save_state.has_unsaved_edits());
    fixture.set_setting("tonemap.exposure", "2");
    assert!(fixture.editor.save_state.has_unsaved_edits());

    fixture.open_path(fixture.resolve_path("model.gltf"));
    assert_eq!(get_values(&fixture), (1.0, true));
    assert_eq!(fixture.take_preference_changes(), ["tonemap.exposure=1", "keys.preset=classic", "grid.enabled=false"]);
}

#[test]
fn recovers_unsaved_edits_until_saved() {
    let mut fixture = EditorFixture::with_model();
    let model = fixture.resolve_path("model.gltf");
    fixture.restart_editor(Settings::default());
    fixture.open_path(model.clone());
    fixture.set_roughness(Some(0.25));
    assert_eq!(fixture.poll_title(), "model.gltf*");

    fixture.restart_editor(Settings::default());
    fixture.editor.poll_tasks();
    assert_eq!(
        fixture.editor.save_state.find_startup_recovery_file(fixture.document()).unwrap().source_paths,
        [&*model]
    );
    fixture.open_path(model.clone());
    assert_eq!((fixture.get_material(0).roughness, fixture.poll_title()), (0.25, "model.gltf*".to_owned()));
    fixture.set_roughness(Some(0.5));
    fixture.run_command(EditorCommand::OpenSample);
    fixture.open_path(model.clone());
    assert_eq!(fixture.get_material(0).roughness, 0.5);

    // The scene extension is appended to a model's path.
    let before = fs::read(&model).unwrap();
    fixture.editor.save_scene(&model);
    assert_eq!((fixture.poll_title(), fs::read(&model).unwrap()), ("model.gltf.micro3d".to_owned(), before));
    assert_eq!(count_recovery_files(&fixture), 0);
    fixture.run_command(EditorCommand::Undo);
    assert_eq!(fixture.poll_title(), "model.gltf.micro3d", "there is nothing to undo since it was opened");
    fixture.set_roughness(None);
    assert_eq!(fixture.poll_title(), "model.gltf.micro3d*");
    fixture.run_command(EditorCommand::Undo);
    fixture.editor.update_recovery_file();
    assert_eq!((fixture.editor.save_state.has_unsaved_edits(), count_recovery_files(&fixture)), (false, 0));
}

#[test]
fn undoes_discarding_edits() {
    let mut fixture = EditorFixture::with_model();
    fixture.restart_editor(Settings::default());
    fixture.open_path(fixture.resolve_path("model.gltf"));
    fixture.set_roughness(Some(0.25));
    fixture.editor.poll_tasks();
    fixture.run_command(EditorCommand::DiscardEdits);
    let get_state = |fixture: &EditorFixture| (fixture.get_material(0).roughness, count_recovery_files(fixture));
    assert_eq!(get_state(&fixture), (1.0, 0));
    fixture.run_command(EditorCommand::Undo);
    assert_eq!(get_state(&fixture), (0.25, 1));
}

#[test]
fn saves_path_of_missing_environment() {
    let mut fixture = EditorFixture::new();
    let path = fixture.write_file("scene.micro3d", "version = 1\nsettings.environment.source = 'lost.hdr'");
    fixture.open_path(path.clone());
    fixture.wait_for_environment();
    assert!(
        fixture.editor.environment.baked_environment().is_some()
            && fixture.editor.notifications[0].text.contains("lost.hdr")
    );
    fixture.editor.save_scene(&path);
    assert!(fs::read_to_string(path).unwrap().contains("source = \"lost.hdr\""));
}

#[test]
fn failed_save_keeps_edits_unsaved() {
    let mut fixture = EditorFixture::with_model();
    fixture.set_roughness(Some(0.25));
    fixture.editor.save_scene(&fixture.resolve_path("paint.png/scene.micro3d"));
    assert!(fixture.editor.notifications.last().unwrap().text.starts_with("cannot save"));
    assert_eq!(fixture.poll_title(), "model.gltf*");
}

#[test]
fn two_editors_keep_separate_recovery_files() {
    let (mut fixture, mut other) = (EditorFixture::with_model(), EditorFixture::new());
    let model = fixture.resolve_path("model.gltf");
    fixture.restart_editor(Settings::default());
    other.editor.save_state.set_recovery_store(RecoveryStore(Some(fixture.resolve_path(RECOVERY_DIRECTORY))));
    [&mut fixture, &mut other].into_iter().for_each(|fixture| fixture.open_path(model.clone()));
    for (fixture, roughness) in [(&mut fixture, 0.25), (&mut other, 0.5)] {
        fixture.set_roughness(Some(roughness));
        fixture.editor.update_recovery_file();
    }
    let mut roughness_values = [(); 3].map(|()| {
        fixture.restart_editor(Settings::default());
        fixture.open_path(model.clone());
        let roughness = fixture.get_material(0).roughness;
        fixture.run_command(EditorCommand::DiscardEdits);
        roughness
    });
    roughness_values.sort_by(f32::total_cmp);
    assert_eq!(roughness_values, [0.25, 0.5, 1.0]);
}

#[test]
fn refuses_to_overwrite_externally_modified_scene() {
    let mut fixture = EditorFixture::with_model();
    let path = fixture.write_file("scene.micro3d", "version = 1\n[[objects]]\nmodel = 'model.gltf'");
    fixture.restart_editor(Settings::default());
    fixture.open_path(path.clone());
    fixture.set_roughness(Some(0.25));
    assert!(fixture.editor.save_scene_in_place());
    fixture.set_roughness(Some(0.5));
    fixture.editor.update_recovery_file();
    let edited_text = fs::read_to_string(&path).unwrap() + "# Edited externally";
    fs::write(&path, &edited_text).unwrap();

    fixture.restart_editor(Settings::default());
    fixture.open_path(path.clone());
    assert_eq!((fixture.get_material(0).roughness, fixture.editor.save_scene_in_place()), (0.5, false));
    assert_eq!(fs::read_to_string(&path).unwrap(), edited_text);
    fixture.editor.save_scene(&path);
    assert!(fixture.editor.save_scene_in_place());
}

#[test]
fn saves_user_changes_but_not_flags_or_debug_views() {
    let (mut fixture, mut initial_settings) = (EditorFixture::new(), Settings::default());
    initial_settings.bloom.enabled = false;
    fixture.restart_editor(initial_settings);
    fixture.set_setting("tonemap.exposure", "1.5");
    fixture.set_setting("view.channel", "normal");
    let changes = fixture.editor.preference_tracker.take_changes(fixture.editor.document.settings());
    let load_store = || PreferenceStore::from_directory(Some(fixture.resolve_path("config")), &mut Vec::new());
    load_store().save_setting_changes(&changes, &mut Vec::new()).unwrap();

    let mut expected = Settings::default();
    expected.tonemap.exposure = 1.5;
    assert_eq!(load_store().settings, expected);
}
