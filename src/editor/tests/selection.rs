//! Selecting, hiding, framing and picking.

use std::{path::PathBuf, task::Poll};

use glam::{DVec3, Vec2, Vec3};

use super::fixture::EditorFixture;
use crate::{
    editor::{EditorCommand::*, *},
    import::MoleculeOptions,
    scene::SceneInstance,
};

/// Writes a row of triangles, two units apart, with one node for each of `names`.
fn write_triangle_row(fixture: &EditorFixture, names: &[&str]) -> PathBuf {
    let format_triangle = |(name, x)| format!("o {name}\nv {x} 0 0\nv {} 0 0\nv {x} 1 0\nf -3 -2 -1\n", x + 1);
    fixture.write_file("row.obj", names.iter().zip((0..).step_by(2)).map(format_triangle).collect::<String>())
}

fn open_triangle_row() -> EditorFixture {
    let mut fixture = EditorFixture::new();
    fixture.open_path(write_triangle_row(&fixture, &["a", "b", "c"]));
    fixture
}

fn select_node(fixture: &mut EditorFixture, name: &str) {
    let object = fixture.active_object();
    let node = NodeKey { name: name.to_owned(), occurrence: 0 }.find_node(&object.model().scene).unwrap();
    let target = SelectionTarget { object: object.id, node: Some(node) };
    fixture.editor.selection.select_target(&mut fixture.editor.document, target, None);
}

fn join_visible_mesh_names(instances: impl IntoIterator<Item = SceneInstance>) -> String {
    let join_names = |instance: SceneInstance| {
        String::from_iter(instance.iter_visible_meshes().map(|visible| visible.mesh.name.clone()))
    };
    instances.into_iter().map(join_names).collect()
}

#[test]
fn hiding_is_undoable_and_survives_reload_that_reorders_nodes() {
    let mut fixture = open_triangle_row();
    select_node(&mut fixture, "b");
    fixture.run_command(HideSelected);
    select_node(&mut fixture, "c");
    for (command, expected) in
        [(IsolateSelected, "c"), (IsolateSelected, "abc"), (Undo, "c"), (Undo, "ac"), (ShowAll, "abc"), (Undo, "ac")]
    {
        fixture.run_command(command);
        assert_eq!(join_visible_mesh_names(fixture.document().collect_instances()), expected, "{command:?}");
    }
    write_triangle_row(&fixture, &["d", "c", "a", "b"]);
    fixture.run_command(Reload);
    assert_eq!(join_visible_mesh_names(fixture.document().collect_instances()), "dca");
    assert_eq!(join_visible_mesh_names(fixture.editor.selection.get_outline_instance(fixture.document())), "c");
}

#[test]
fn saves_hidden_nodes_with_scene() {
    let (mut fixture, mut other) = (open_triangle_row(), EditorFixture::new());
    select_node(&mut fixture, "b");
    fixture.run_command(IsolateSelected);
    fixture.editor.save_scene(&fixture.resolve_path("row.micro3d"));
    other.open_path(fixture.resolve_path("row.micro3d"));
    assert_eq!(join_visible_mesh_names(other.document().collect_instances()), "b");
}

#[test]
fn framing_and_picking_ignore_hidden_nodes() {
    let mut fixture = open_triangle_row();
    let world_from_file = fixture.active_object().instance().world_from_file;
    let is_focused_at = |editor: &Editor, x| {
        let expected = world_from_file.transform_point3(DVec3::new(x, 0.5, 0.0));
        editor.viewport.camera.focus.as_dvec3().abs_diff_eq(expected, 1e-6)
    };
    select_node(&mut fixture, "c");
    fixture.run_command(ViewFront);
    fixture.run_command(FrameSelected);
    assert!(is_focused_at(&fixture.editor, 4.5));
    let ray = fixture.editor.viewport.camera.generate_ray(Vec2::splat(-0.1), 0.0);
    assert!(matches!(fixture.editor.queries.pick_surface(fixture.document(), ray), Poll::Ready(Some(_))));
    fixture.run_command(HideSelected);
    assert_eq!(fixture.editor.queries.pick_surface(fixture.document(), ray), Poll::Ready(None));
    fixture.run_command(FrameAll);
    assert!(is_focused_at(&fixture.editor, 1.5));
}

#[test]
fn standard_views_look_along_axes() {
    let mut editor = EditorFixture::new().editor;
    for (commands, axis) in [[ViewRight, ViewLeft], [ViewTop, ViewBottom], [ViewFront, ViewBack]].iter().zip(Vec3::AXES)
    {
        for (&command, toward_eye) in commands.iter().zip([axis, -axis]) {
            execute_command(&mut editor, command);
            assert!((editor.viewport.camera.orientation() * Vec3::Z).abs_diff_eq(toward_eye, 1e-6), "{command:?}");
        }
    }
}

#[test]
fn picks_nearest_visible_atom() {
    let format_atom =
        |name, residue, z: f32| format!("ATOM      1  {name:3} {residue} A   7       0.000   0.000{z:8.3}\n");
    let first_model =
        [format_atom("N", "GLY", 0.0), format_atom("CA", "GLY", 5.0), format_atom("O", "HOH", 10.0)].concat();
    let mut fixture = EditorFixture::new();
    fixture.open_path(fixture.write_file("row.pdb", first_model + "ENDMDL\n" + &format_atom("S", "CYS", 0.0)));
    let pick_atom_name = |Editor { document, viewport, .. }: &mut Editor, point| {
        let center = document.compute_world_bounds().center().as_vec3();
        viewport.camera.look_at(center + Vec3::Z * 9.0, center);
        pick_atom(document, viewport.camera.generate_ray(point, 0.0)).map(|(atom, _)| atom.name.to_string())
    };
    assert_eq!(pick_atom_name(&mut fixture.editor, Vec2::ZERO).unwrap(), "O");
    assert_eq!(pick_atom_name(&mut fixture.editor, Vec2::X * 0.4), None);
    fixture.set_setting("molecule.water", "false");
    assert_eq!(pick_atom_name(&mut fixture.editor, Vec2::ZERO).unwrap(), "CA");
    fixture.set_setting("molecule.cutaway", "0.7");
    fixture.run_command(ToggleOrthographic);
    assert_eq!(pick_atom_name(&mut fixture.editor, Vec2::ZERO).unwrap(), "N");

    fixture.set_setting("molecule.cutaway", "0");
    fixture.editor.set_molecule_selection(fixture.active_object().id, MoleculeOptions { model: 1, assembly: None });
    fixture.wait_for_loads();
    assert_eq!(pick_atom_name(&mut fixture.editor, Vec2::ZERO).unwrap(), "S");
}
