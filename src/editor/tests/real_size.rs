//! The relative sizes of objects, and their units.

use std::path::PathBuf;

use glam::Vec3;

use super::fixture::EditorFixture;
use crate::{
    editor::{scene_loader::place_in_source_units, *},
    settings::LengthUnit,
};

/// Writes a triangle whose longest side is `length`. STL has no units.
fn write_stl(fixture: &EditorFixture, name: &str, length: f64) -> PathBuf {
    let vertices = format!("vertex 0 0 0\nvertex {length} 0 0\nvertex 0 0 {}", length / 2.0);
    fixture.write_file(
        name,
        format!("solid a\nfacet normal 0 0 0\nouter loop\n{vertices}\nendloop\nendfacet\nendsolid a\n"),
    )
}

fn open_two_stl_files(first_length: f64, second_length: f64) -> EditorFixture {
    let mut fixture = EditorFixture::new();
    fixture.open_path(write_stl(&fixture, "first.stl", first_length));
    fixture.add_model(write_stl(&fixture, "second.stl", second_length));
    fixture
}

fn get_displayed_transform(fixture: &EditorFixture) -> ObjectTransform {
    let object = fixture.active_object();
    fixture.document().get_transform_units(object).to_displayed(object.overrides().transform)
}

fn edit_displayed_transform(fixture: &mut EditorFixture, edit: impl FnOnce(&mut ObjectTransform)) {
    let (object, mut displayed) = (fixture.active_object(), get_displayed_transform(fixture));
    edit(&mut displayed);
    let stored = fixture.document().get_transform_units(object).to_stored(displayed, object.overrides().transform);
    fixture.edit_object(ObjectEdit::Transform(stored));
}

#[track_caller]
fn assert_exported_lengths(fixture: &EditorFixture, expected: &[f64], expected_scale: f32) {
    let instances = place_in_source_units(fixture.document().objects());
    let actual: Vec<_> = instances.iter().map(|instance| instance.world_bounds().size().x).collect();
    assert_eq!(actual.len(), expected.len());
    assert!(actual.iter().zip(expected).all(|(actual, expected)| (actual / expected - 1.0).abs() < 1e-6), "{actual:?}");
    let scale = get_displayed_transform(fixture).scale;
    assert!((scale / expected_scale - 1.0).abs() < 1e-6, "{scale}");
}

#[test]
fn added_model_keeps_real_size_after_save_reload_and_delete() {
    let mut fixture = open_two_stl_files(127.0, 152.0);
    assert_exported_lengths(&fixture, &[127.0, 152.0], 1.0);
    assert!((fixture.document().objects()[0].instance().world_bounds().size().x - 2.0).abs() < 1e-12);

    fixture.editor.save_scene(&fixture.resolve_path("parts.micro3d"));
    write_stl(&fixture, "first.stl", 100.0);
    fixture.open_path(fixture.resolve_path("parts.micro3d"));
    assert_exported_lengths(&fixture, &[100.0, 152.0], 1.0);
    write_stl(&fixture, "second.stl", 160.0);
    fixture.run_command(EditorCommand::Reload);
    assert_exported_lengths(&fixture, &[100.0, 160.0], 1.0);
    fixture.editor.document.apply_edit(DocumentEdit::RemoveObject(fixture.document().objects()[0].id));
    assert_exported_lengths(&fixture, &[160.0], 1.0);
}

#[test]
fn normalizes_model_beyond_size_ratio_limit() {
    assert_exported_lengths(&open_two_stl_files(99.0, 1.0), &[99.0, 1.0], 1.0);
    assert_exported_lengths(&open_two_stl_files(1.0, 200.0), &[1.0, 1.0], 0.005);
    let mut fixture = open_two_stl_files(200.0, 1.0);
    assert_exported_lengths(&fixture, &[200.0, 200.0], 200.0);
    edit_displayed_transform(&mut fixture, |transform| transform.scale = 1.0);
    assert_exported_lengths(&fixture, &[200.0, 1.0], 1.0);
}

#[test]
fn converts_units_if_both_are_known() {
    let mut fixture = EditorFixture::new();
    fixture.open_path(write_stl(&fixture, "part.stl", 1000.0));
    fixture.set_setting("measure.file_unit", "mm");
    fixture.add_model(fixture.write_model("four metres.gltf", "paint.png"));
    assert_exported_lengths(&fixture, &[1000.0, 4000.0], 1.0);
}

#[test]
fn normalizes_scene_objects_without_unit_length() {
    let mut fixture = open_two_stl_files(100.0, 200.0);
    fixture.open_path(
        fixture.write_file("old.micro3d", "version = 1\nobjects = [{ model = 'first.stl' }, { model = 'second.stl' }]"),
    );
    assert_exported_lengths(&fixture, &[100.0, 100.0], 0.5);
}

#[test]
fn displays_position_in_real_units_and_file_axes() {
    let mut fixture = EditorFixture::new();
    fixture.open_path(write_stl(&fixture, "part.stl", 100.0));
    fixture.set_setting("measure.file_unit", "mm");
    fixture.set_setting("measure.shown_unit", "cm");
    edit_displayed_transform(&mut fixture, |transform| transform.position = Vec3::new(5.0, 10.0, 20.0));
    assert!(fixture.active_object().overrides().transform.position.abs_diff_eq(Vec3::new(1.0, 4.0, -2.0), 1e-5));
    assert!(get_displayed_transform(&fixture).position.abs_diff_eq(Vec3::new(5.0, 10.0, 20.0), 1e-4));
}

#[test]
fn resets_file_unit_when_format_changes() {
    let mut fixture = EditorFixture::new();
    fixture.open_path(write_stl(&fixture, "first.stl", 100.0));
    fixture.set_setting("measure.file_unit", "mm");
    fixture.set_setting("measure.shown_unit", "mm");
    for (path, expected) in [
        (write_stl(&fixture, "second.stl", 100.0), Some(LengthUnit::Millimeter)),
        (
            fixture.write_file("atom.pdb", "ATOM      1  CA  ALA A   7       0.000   0.000   0.000\n"),
            Some(LengthUnit::Angstrom),
        ),
        (fixture.write_file("scan.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"), None),
    ] {
        fixture.open_path(path);
        assert_eq!(fixture.document().create_unit_formatter(fixture.active_object()).unit, expected);
    }
}
