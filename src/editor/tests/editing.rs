//! Edits and undo.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::fixture::EditorFixture;
use crate::{
    editor::*,
    scene::{AlphaMode, Id, TextureSlot},
    settings::{SettingDescriptor, SettingValue},
};

#[test]
fn merges_drag_into_one_undo_step() {
    use EditorCommand::{Redo, Undo};
    let mut editor = EditorFixture::new().editor;
    let setting = SettingDescriptor::from_known_key("tonemap.exposure");
    for drag in [[0.5, 1.0], [1.5, 2.0], [2.0, 2.0]] {
        for exposure in drag {
            editor.document.apply_edit(DocumentEdit::Setting(setting, SettingValue::Number(exposure)));
        }
        editor.document.end_undo_step();
    }
    let exposures = [Undo, Undo, Undo, Redo, Redo].map(|command| {
        execute_command(&mut editor, command);
        editor.document.settings().tonemap.exposure
    });
    assert_eq!(exposures, [1.0, 0.0, 0.0, 1.0, 2.0]);
}

#[test]
fn every_toggle_command_flips_its_checked_state() {
    let mut fixture = EditorFixture::with_model();
    for &command in Command::ALL {
        if let Command::Editor(command) = command
            && format!("{command:?}").starts_with("Toggle")
        {
            let was_checked = get_command_state(&fixture.editor, command).is_checked;
            for expected in [!was_checked, was_checked] {
                fixture.run_command(command);
                assert_eq!(get_command_state(&fixture.editor, command).is_checked, expected, "{command:?}");
            }
        }
    }
}

#[test]
fn undoes_and_redoes_every_kind_of_edit() {
    let mut fixture = EditorFixture::with_model();
    let (id, key) = (fixture.active_object().id, fixture.active_object().model().material_keys[0].clone());
    let get_state = |document: &Document| (document.collect_instances(), document.settings().clone());
    for edit in [
        DocumentEdit::Object(
            id,
            ObjectEdit::Transform(ObjectTransform { scale: 2.0, ..fixture.active_object().initial_transform }),
        ),
        DocumentEdit::Object(id, ObjectEdit::Variant(Some("Bare".to_owned()))),
        DocumentEdit::Object(id, ObjectEdit::MaterialValue(key.clone(), "metallic", Some(SettingValue::Number(0.5)))),
        DocumentEdit::Object(
            id,
            ObjectEdit::MaterialTexture(key.clone(), TextureSlot::BaseColor, Some(TextureOverride::CLEARED)),
        ),
        DocumentEdit::Object(id, ObjectEdit::ResetMaterial(key)),
        DocumentEdit::Setting(SettingDescriptor::find_by_key("bloom.enabled").unwrap(), SettingValue::Bool(false)),
        DocumentEdit::ResetSettings,
        DocumentEdit::RemoveObject(id),
    ] {
        let before = get_state(fixture.document());
        fixture.editor.document.apply_edit(edit);
        let after = get_state(fixture.document());
        assert!(after != before);
        fixture.run_command(EditorCommand::Undo);
        assert!(get_state(fixture.document()) == before);
        fixture.run_command(EditorCommand::Redo);
        assert!(get_state(fixture.document()) == after);
    }
}

#[test]
fn edits_and_resets_one_of_two_materials_with_same_name() {
    let mut fixture = EditorFixture::with_model();
    fixture.set_roughness(Some(0.25));
    assert_eq!([0, 1].map(|index| fixture.get_material(index).roughness), [0.25, 1.0]);
    fixture.set_roughness(None);
    assert!(Arc::ptr_eq(
        &fixture.active_object().instance().appearance,
        &fixture.active_object().model().scene.appearance
    ));
}

#[test]
fn variant_changes_used_materials() {
    let mut fixture = EditorFixture::with_model();
    assert_eq!(fixture.active_object().used_materials(), [Id::new(0)]);
    fixture.edit_object(ObjectEdit::Variant(Some("Bare".to_owned())));
    assert_eq!(fixture.active_object().used_materials(), [Id::new(1)]);
    assert!(
        Arc::ptr_eq(&fixture.active_object().instance().scene, &fixture.active_object().model().scene),
        "geometry should not be copied"
    );
}

#[test]
fn mask_mode_keeps_edited_cutoff() {
    let mut fixture = EditorFixture::with_model();
    let key = fixture.active_object().model().material_keys[0].clone();
    for (property, value) in
        [("alpha_cutoff", SettingValue::Number(0.25)), ("alpha_mode", SettingValue::Choice("Mask"))]
    {
        fixture.edit_object(ObjectEdit::MaterialValue(key.clone(), property, Some(value)));
        assert_eq!(fixture.get_material(0).alpha_mode, AlphaMode::Mask { cutoff: 0.25 });
    }
}

#[test]
fn rotates_about_center_and_scales_from_ground() {
    let mut fixture = EditorFixture::with_model();
    fixture.edit_object(ObjectEdit::Transform(ObjectTransform {
        scale: 2.0,
        rotation: Vec3::Z * 90.0,
        ..fixture.active_object().initial_transform
    }));
    let bounds = fixture.active_object().instance().world_bounds();
    assert!(
        bounds.center().abs_diff_eq(DVec3::Y * 0.5, 1e-6) && bounds.size().abs_diff_eq(DVec3::new(1.0, 4.0, 0.0), 1e-6)
    );
}

#[test]
fn assigning_texture_to_empty_slot_resets_factor() {
    let mut fixture = EditorFixture::with_model();
    let material = fixture.active_object().model().material_keys[0].clone();
    let target = TextureSlotTarget { object: fixture.active_object().id, material, slot: TextureSlot::Metallic };
    fixture.editor.assign_texture(target, fixture.write_image("metal.png"));
    fixture.wait_for_loads();
    assert!(fixture.get_material(0).maps.contains_key(&TextureSlot::Metallic));
    assert_eq!(fixture.get_material(0).metallic, 1.0);
}

#[test]
fn assigns_dropped_images_by_name_in_one_undo_step() {
    let mut fixture = EditorFixture::with_model();
    let material = Some((fixture.active_object().id, fixture.active_object().model().material_keys[1].clone()));
    let paths = ["a_Normal_DirectX.png", "a_gloss.png", "notes.png"].map(|name| fixture.write_image(name));
    assert!(fixture.editor.assign_textures_by_name(material, paths.to_vec()));
    fixture.wait_for_loads();
    let maps = &fixture.get_material(1).maps;
    assert_eq!(
        (maps.len(), maps[&TextureSlot::Normal].flip_green, maps[&TextureSlot::Roughness].range),
        (2, true, [1.0, 0.0])
    );
    assert!(fixture.editor.notifications.last().unwrap().text.contains("notes.png"));
    fixture.run_command(EditorCommand::Undo);
    assert!(fixture.get_material(1).maps.is_empty());
}

#[test]
fn playback_poses_model_and_framing_covers_clip() {
    let mut fixture = EditorFixture::with_model();
    fixture.run_command(EditorCommand::TogglePlayback);
    fixture.editor.viewport.advance_time(&mut fixture.editor.document, 0.5);
    assert!((fixture.active_object().instance().world_bounds().min.x + 0.5).abs() < 1e-6);
    fixture.run_command(EditorCommand::FrameAll);
    assert!(fixture.editor.viewport.camera.focus.abs_diff_eq(Vec3::new(1.0, 0.25, 0.0), 1e-5));
}

/// Opens a procedural sphere, and edits its scale and roughness.
fn open_edited_sphere() -> (EditorFixture, SceneObject) {
    let mut fixture = EditorFixture::new();
    fixture.open_path("solid:sphere,subdivisions=0".into());
    fixture.edit_object(ObjectEdit::Transform(ObjectTransform {
        scale: 2.0,
        ..fixture.active_object().initial_transform
    }));
    fixture.set_roughness(Some(1.0));
    let object = fixture.active_object().clone();
    (fixture, object)
}

#[test]
fn mesh_parameter_drag_is_one_undo_step_and_keeps_overrides() {
    let (mut fixture, original) = open_edited_sphere();
    for subdivisions in [1.0, 3.0, 2.0] {
        let parameters = original.procedural_mesh().unwrap().with_parameter(1, subdivisions);
        fixture.editor.document.set_mesh_parameters(original.id, parameters);
        fixture.editor.poll_tasks();
    }
    for (command, expected_path, expected_triangle_count) in [
        (EditorCommand::FrameAll, "solid:sphere,subdivisions=2", 320),
        (EditorCommand::Undo, "solid:sphere,subdivisions=0", 20),
        (EditorCommand::Redo, "solid:sphere,subdivisions=2", 320),
    ] {
        fixture.run_command(command);
        fixture.wait_until(|editor| editor.document.objects()[0].pending_mesh_parameters.is_none());
        let object = fixture.active_object();
        assert_eq!(
            (object.model().get_source_path(), object.model().triangle_count),
            (expected_path.into(), expected_triangle_count)
        );
        assert_eq!(object.overrides(), original.overrides());
        assert_eq!(fixture.get_material(0).roughness, 1.0);
    }
}

#[test]
fn duplicate_shares_mesh_but_not_later_edits() {
    let (mut fixture, original) = open_edited_sphere();
    fixture.run_command(EditorCommand::DuplicateObject);
    let copy = fixture.active_object().clone();
    assert!(copy.id != original.id && Arc::ptr_eq(&copy.instance().scene, &original.instance().scene));
    assert!(copy.instance().world_bounds().min.x > original.instance().world_bounds().max.x);
    fixture.edit_object(ObjectEdit::ResetMaterial(copy.model().material_keys[0].clone()));
    let get_roughness = |object: &SceneObject| object.instance().appearance.materials.first().unwrap().roughness;
    assert_eq!(Vec::from_iter(fixture.document().objects().iter().map(get_roughness)), [1.0, 0.35]);
    (0..2).for_each(|_| fixture.run_command(EditorCommand::Undo));
    assert_eq!(fixture.document().objects().len(), 1);
}
