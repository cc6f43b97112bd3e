//! Stepping through the files of a directory.

use super::fixture::{EditorFixture, PLY};
use crate::editor::*;

fn wait_for_title_and_position(fixture: &mut EditorFixture) -> (String, (usize, usize)) {
    fixture.wait_until(|editor| editor.navigator.get_directory_position().is_some());
    (fixture.poll_title(), fixture.editor.navigator.get_directory_position().unwrap())
}

#[test]
fn wraps_around_and_skips_corrupt_files_and_stale_prefetch() {
    let mut fixture = EditorFixture::new();
    for (name, text) in [("a1.ply", "junk"), ("a2.ply", PLY), ("a9.ply", "junk"), ("a10.ply", PLY), ("b.ply", PLY)] {
        fixture.write_file(name, text);
    }
    fixture.open_path(fixture.resolve_path(""));
    assert_eq!(wait_for_title_and_position(&mut fixture), ("a2.ply".to_owned(), (2, 5)));
    fixture.run_command(EditorCommand::NextFile);
    assert_eq!(wait_for_title_and_position(&mut fixture), ("a10.ply".to_owned(), (4, 5)));
    assert!(fixture.editor.notifications.last().unwrap().text.contains("a9.ply"));

    fixture.wait_until(|editor| editor.navigator.prefetched_path().is_some());
    assert_eq!(fixture.editor.navigator.prefetched_path(), Some(&*fixture.resolve_path("b.ply")));
    fixture.write_file("b.ply", PLY.replace("\n1 0 0", "\n10 0 0"));
    fixture.run_command(EditorCommand::NextFile);
    assert_eq!(fixture.active_object().compute_real_size().x, 10.0);
    fixture.run_command(EditorCommand::NextFile);
    assert_eq!(wait_for_title_and_position(&mut fixture).0, "a2.ply");
    // The second step starts before the first has finished loading.
    execute_command(&mut fixture.editor, EditorCommand::PreviousFile);
    fixture.run_command(EditorCommand::PreviousFile);
    assert_eq!(wait_for_title_and_position(&mut fixture).0, "b.ply");
}
