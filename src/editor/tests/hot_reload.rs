//! Reloading files that change on disk.

use std::fs;

use super::fixture::{EditorFixture, PLY};
use crate::{editor::*, scene::TextureSlot};

/// Runs `change`, waits for the reload, and returns its notification.
fn apply_file_change(fixture: &mut EditorFixture, change: impl FnOnce(&EditorFixture)) -> String {
    fixture.editor.notifications.clear();
    change(fixture);
    fixture.wait_until(|editor| !editor.notifications.is_empty() && editor.loads.is_empty());
    fixture.editor.notifications.pop().unwrap().text
}

fn get_texture_width(fixture: &EditorFixture, slot: TextureSlot) -> Option<u32> {
    let map = fixture.get_material(0).maps.get(&slot)?;
    Some(fixture.active_object().instance().appearance.images[map.image].width)
}

#[test]
fn reloads_buffer_and_texture_and_keeps_them_after_undo() {
    let mut fixture = EditorFixture::with_model();
    fixture.set_roughness(Some(0.25));
    fixture.editor.viewport.camera.distance = 9.0;
    assert_eq!(
        apply_file_change(&mut fixture, |fixture| drop(fixture.write_image_with_width("paint.png", 5))),
        "Reloaded model.gltf"
    );
    apply_file_change(&mut fixture, |fixture| {
        let mut buffer = fs::read(fixture.resolve_path("buffer.bin")).unwrap();
        buffer[12..16].copy_from_slice(&8f32.to_le_bytes());
        fs::write(fixture.resolve_path("buffer.bin"), buffer).unwrap();
    });
    let get_state = |fixture: &EditorFixture| {
        (
            fixture.active_object().compute_real_size().x,
            get_texture_width(fixture, TextureSlot::BaseColor),
            fixture.get_material(0).roughness,
        )
    };
    assert_eq!((get_state(&fixture), fixture.editor.viewport.camera.distance), ((8.0, Some(5), 0.25), 9.0));
    fixture.run_command(EditorCommand::Undo);
    assert_eq!((get_state(&fixture), fixture.editor.save_state.has_unsaved_edits()), ((8.0, Some(5), 1.0), false));
}

#[test]
fn loads_missing_mtl_and_texture_when_created() {
    let mut fixture = EditorFixture::new();
    fixture.open_path(
        fixture.write_file("a/a.obj", "mtllib a.mtl\nusemtl M\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"),
    );
    apply_file_change(&mut fixture, |fixture| {
        drop(fixture.write_file("a/a.mtl", "newmtl M\nmap_Kd C:\\old\\wood.tga\n"))
    });
    assert_eq!(fixture.active_object().model().missing_textures.len(), 1);
    apply_file_change(&mut fixture, |fixture| drop(fixture.write_image_with_width("a/textures/wood.png", 3)));
    assert_eq!(get_texture_width(&fixture, TextureSlot::BaseColor), Some(3));
    assert_eq!(
        fixture.get_material(0).maps[&TextureSlot::BaseColor].requested_name.as_deref(),
        Some("C:\\old\\wood.tga")
    );
}

#[test]
fn reloads_assigned_texture() {
    let mut fixture = EditorFixture::with_model();
    let (object, material) = (fixture.active_object().id, fixture.active_object().model().material_keys[0].clone());
    fixture.editor.assign_texture(
        TextureSlotTarget { object, material, slot: TextureSlot::Emissive },
        fixture.write_image("glow.png"),
    );
    fixture.wait_for_loads();
    apply_file_change(&mut fixture, |fixture| drop(fixture.write_image_with_width("glow.png", 7)));
    assert_eq!(get_texture_width(&fixture, TextureSlot::Emissive), Some(7));
}

#[test]
fn keeps_previous_model_while_file_is_truncated() {
    let mut fixture = EditorFixture::new();
    fixture.open_path(fixture.write_file("a.ply", PLY));
    // The importer rejects the first truncation, and would partially load the second.
    for (length, width) in [(30, "2"), (PLY.len() - 8, "3")] {
        let before = fixture.active_object().compute_real_size();
        assert!(
            apply_file_change(&mut fixture, |fixture| drop(fixture.write_file("a.ply", &PLY[..length])))
                .starts_with("The last good a.ply")
        );
        assert_eq!(
            (fixture.active_object().model().triangle_count, fixture.active_object().compute_real_size()),
            (2, before)
        );
        apply_file_change(&mut fixture, |fixture| {
            drop(fixture.write_file("a.ply", PLY.replace("\n1 0 0", &format!("\n{width} 0 0"))))
        });
        assert_eq!(fixture.active_object().compute_real_size().x.to_string(), width);
    }
}

#[test]
fn loads_missing_scene_model_when_created() {
    let mut fixture = EditorFixture::new();
    fixture.open_path(fixture.write_file("a.micro3d", "version = 1\n[[objects]]\nmodel = 'later/a.ply'\nscale = 3"));
    assert!(fixture.document().collect_instances().is_empty());
    apply_file_change(&mut fixture, |fixture| drop(fixture.write_file("later/a.ply", PLY)));
    assert_eq!(
        (
            fixture.document().collect_instances()[0].world_bounds().size().x,
            fixture.editor.save_state.has_unsaved_edits()
        ),
        (6.0, false)
    );
}
