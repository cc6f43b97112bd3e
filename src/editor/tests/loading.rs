//! Opening, adding and reloading models and environments.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::fixture::EditorFixture;
use crate::{
    editor::{scene_loader::SceneOptions, *},
    scene::{Id, TextureSlot},
    settings::{EnvironmentSource, Settings},
};

#[test]
fn opens_sample_only_at_startup() {
    let mut fixture = EditorFixture::new();
    fixture.editor.poll_tasks();
    assert_eq!(fixture.active_object().model().name, "Sample");
    fixture.run_command(EditorCommand::DeleteObject);
    fixture.editor.poll_tasks();
    assert!(fixture.document().objects().is_empty());
}

#[test]
fn normalizes_model_and_reports_real_size() {
    let fixture = EditorFixture::with_model();
    let bounds = fixture.active_object().instance().world_bounds();
    assert_eq!((bounds.min, bounds.max), (DVec3::NEG_X, DVec3::new(1.0, 0.5, 0.0)));
    assert_eq!(fixture.active_object().compute_real_size(), DVec3::new(4.0, 1.0, 0.0));
    assert_eq!(fixture.editor.recent_files.paths(), [fixture.resolve_path("model.gltf")]);
}

#[test]
fn failed_or_cancelled_load_keeps_model_and_edits() {
    let mut fixture = EditorFixture::with_model();
    fixture.set_roughness(Some(0.25));
    let before = fixture.document().collect_instances();
    fixture.open_path(fixture.write_file("broken.gltf", "{ not a model"));
    assert!(
        fixture
            .editor
            .notifications
            .iter()
            .any(|notification| notification.level == log::Level::Error && notification.text.contains("broken.gltf"))
    );

    fixture.editor.open_paths(vec![fixture.resolve_path("model.gltf")], SceneOptions::default());
    assert!(fixture.editor.loads.cancel_all());
    fixture.wait_for_loads();
    assert_eq!(fixture.document().collect_instances(), before);
    assert!(get_command_state(&fixture.editor, EditorCommand::Undo).is_enabled);
}

#[test]
fn places_added_model_beside_others_and_shares_images() {
    let mut fixture = EditorFixture::with_model();
    fixture.editor.add_models(vec![fixture.write_model("second.gltf", "paint.png")]);
    fixture.wait_for_loads();
    let [first, second] = fixture.document().objects() else { panic!("there should be two objects") };
    assert!(second.instance().world_bounds().min.x > first.get_framing_target().bounds().max.x);
    let get_image = |object: &SceneObject| object.instance().appearance.images[Id::new(0)].clone();
    assert!(Arc::ptr_eq(&get_image(first), &get_image(second)));

    let shared = Arc::downgrade(&get_image(first));
    fixture.run_command(EditorCommand::Undo);
    assert_eq!(fixture.document().objects().len(), 1);
    fixture.run_command(EditorCommand::OpenSample);
    assert!(shared.upgrade().is_none(), "an image should be freed with its last user");
}

#[test]
fn locating_textures_keeps_camera_and_edits() {
    let mut fixture = EditorFixture::new();
    fixture.open_path(fixture.write_model("model.gltf", "lost.png"));
    assert!(fixture.document().find_object_missing_textures().is_some());
    fixture.set_roughness(Some(0.25));
    CameraMotion::Dolly(3.0).apply_to(&mut fixture.editor.viewport.camera);
    let camera = fixture.editor.viewport.camera;

    let other = EditorFixture::new();
    other.write_image("lost.png");
    fixture.editor.locate_textures(fixture.active_object().id, &other.resolve_path(""));
    fixture.wait_for_loads();
    assert!(
        fixture.document().find_object_missing_textures().is_none()
            && fixture.get_material(0).maps.contains_key(&TextureSlot::BaseColor)
    );
    assert_eq!((fixture.get_material(0).roughness, fixture.editor.viewport.camera), (0.25, camera));
}

#[test]
fn transforms_file_camera_with_model() {
    let fixture = EditorFixture::with_model();
    let camera = fixture.active_object().convert_file_camera(&fixture.active_object().model().scene.cameras[0]);
    assert!(camera.eye().abs_diff_eq(Vec3::Z * 5.0, 1e-5) && camera.focus.abs_diff_eq(Vec3::ZERO, 1e-5));
    assert_eq!(camera.view_angle, 0.5);
}

#[test]
fn sets_environment_only_if_file_loads() {
    let mut fixture = EditorFixture::with_model();
    fixture.open_path(fixture.write_file("broken.hdr", "not an image"));
    fixture.wait_for_environment();
    assert_eq!(*fixture.document().settings(), Settings::default());
    assert!(fixture.editor.environment.baked_environment().is_some());

    let path = fixture.resolve_path("sky.hdr");
    image::Rgb32FImage::from_pixel(16, 8, image::Rgb([0.5; 3])).save(&path).unwrap();
    fixture.open_path(path.clone());
    fixture.wait_for_environment();
    let environment = &fixture.document().settings().environment;
    assert_eq!((&environment.source, environment.skybox), (&EnvironmentSource::File(path), true));
    assert_eq!(fixture.active_object().model().name, "model.gltf");
}

#[test]
fn keeps_missing_environment_setting_and_retries_it() {
    let mut fixture = EditorFixture::new();
    let (path, mut settings) = (fixture.resolve_path("sky.hdr"), Settings::default());
    settings.environment.source = EnvironmentSource::File(path.clone());
    fixture.restart_editor(settings.clone());
    fixture.wait_for_environment();
    let fallback = fixture.editor.environment.baked_environment().unwrap().clone();
    assert!(fixture.editor.notifications[0].text.contains("sky.hdr"));
    assert!(fixture.take_preference_changes().is_empty());

    image::Rgb32FImage::from_pixel(16, 8, image::Rgb([0.5; 3])).save(&path).unwrap();
    fixture.run_command(EditorCommand::OpenSample);
    fixture.wait_for_environment();
    assert!(!Arc::ptr_eq(fixture.editor.environment.baked_environment().unwrap(), &fallback));
    assert_eq!(*fixture.document().settings(), settings);
}

#[test]
fn panicking_load_reports_error_and_leaves_queue() {
    let mut fixture = EditorFixture::with_model();
    fixture.editor.loads.spawn_load("test".to_owned(), &fixture.editor.document, |_| panic!("expected by the test"));
    fixture.wait_for_loads();
    assert_eq!(fixture.editor.notifications.last().unwrap().level, log::Level::Error);
    assert_eq!(fixture.active_object().model().name, "model.gltf");
}
