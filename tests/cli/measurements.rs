//! Measurements and problems in `info`, and the flags that clip a model and highlight its defective edges.

use serde_json::json;

use crate::support::*;

/// 10 by 20 by 30, from (100, 0, 0). The last face is its top, at z = 30.
const BOX_VERTICES: [[u32; 3]; 8] =
    [[100, 0, 0], [110, 0, 0], [100, 20, 0], [110, 20, 0], [100, 0, 30], [110, 0, 30], [100, 20, 30], [110, 20, 30]];
const BOX_FACES: [[usize; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

fn format_stl(faces: &[[usize; 4]]) -> String {
    let format_vertex = |index: usize| {
        format!("vertex {} {} {}\n", BOX_VERTICES[index][0], BOX_VERTICES[index][1], BOX_VERTICES[index][2])
    };
    let facets = faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]);
    let facets = facets
        .map(|it| format!("facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n", it.map(format_vertex).concat()));
    format!("solid brick\n{}endsolid\n", facets.collect::<String>())
}

fn create_home() -> TestHome {
    let home = TestHome::new();
    home.write_file("brick.stl", format_stl(&BOX_FACES));
    home.write_file("tray.stl", format_stl(&BOX_FACES[..5]));
    home
}

#[test]
fn info_measures_box_in_specified_units() {
    let home = create_home();
    let [brick, tray] = &home.run_command("info brick.stl tray.stl --json --units in").parse_json_lines()[..] else {
        panic!()
    };
    assert!(
        (brick["area"].as_f64().unwrap() - 2200.0).abs() + (brick["volume"].as_f64().unwrap() - 6000.0).abs() < 1e-9
    );
    assert_eq!(json!([brick["watertight"], brick["meters_per_unit"], brick["notes"]]), json!([true, 0.0254, []]));
    assert_eq!(json!([tray["watertight"], tray["volume"], tray["open_edges"]]), json!([false, null, 4]));

    let report = home.run_command("info brick.stl --units mm").stdout;
    assert!(
        ["10 × 30 × 20 mm\n", "2200 mm²", "6000 mm³", "watertight yes"].iter().all(|it| report.contains(it)),
        "{report}"
    );
    assert!(home.run_command("info brick.stl").stdout.contains("the file has no units"));
    home.run_command("info brick.stl --units cubits").assert_failed(2, &["cubits", "`mm`"]);
}

#[test]
fn strict_info_fails_on_problems_but_not_notes() {
    let (home, triangle) = (create_home(), "v 0 0 0\nv 1 0 0\nv 0 1 0\n");
    image::RgbImage::new(4, 2).save(home.resolve_path("wood.png")).unwrap();
    home.write_file(
        "materials.mtl",
        "newmtl wood\nmap_Kd wood.png\nnewmtl lost\nmap_Kd lost.png\nnewmtl moved\nmap_Kd old/wood.png\n",
    );
    let format_obj = |material, face| format!("mtllib materials.mtl\n{triangle}vt 0 0\nusemtl {material}\nf {face}\n");
    home.write_file("sound.obj", format_obj("wood", "1/1 2/1 3/1"));
    home.write_file("moved.obj", format_obj("moved", "1/1 2/1 3/1"));
    let passed = home.run_command("info --strict --json tray.stl sound.obj moved.obj");
    assert_eq!((passed.exit_code, &*passed.stderr), (Some(0), ""));
    assert!(
        passed.parse_json_lines().iter().all(|report| report["problems"] == json!([]) && report["notes"] != json!([]))
    );
    assert_eq!(passed.parse_json_lines()[1]["texture_bytes"], 4 * (8 + 2 + 1));

    for (contents, expected_text) in [
        (format_obj("lost", "1/1 2/1 3/1"), "lost.png"),
        (format_obj("wood", "1 2 3"), "texture coordinates"),
        (format!("{triangle}v 2 0 0\nf 1 2 3\nf 1 2 4\n"), "1 degenerate triangle"),
    ] {
        home.write_file("faulty.obj", contents);
        assert_eq!(home.run_command("info faulty.obj").exit_code, Some(0));
        let failed = home.run_command("info --strict --json faulty.obj brick.stl");
        assert_eq!((failed.exit_code, failed.parse_json_lines().len()), (Some(1), 2), "{expected_text}");
        assert!(failed.stderr.contains("faulty.obj") && failed.stderr.contains(expected_text), "{}", failed.stderr);
        assert!(failed.parse_json_lines()[0]["problems"].to_string().contains(expected_text));
    }
}

#[test]
fn section_uses_file_coordinates() {
    let home = create_home();
    // From the front, 40 units fill the image's 32 pixels.
    let view = format!(
        "brick.stl {UNLIT_FLAGS} --camera-focal-point 105,15,0 --camera-position 105,15,2000 --camera-view-angle 1.1459"
    );
    let count_pixels = |flags: &str, predicate: fn([u8; 4]) -> bool| {
        home.render_image(&format!("{view} --set section.color=#ff0000 {flags}"))
            .pixels()
            .filter(|it| predicate(it.0))
            .count()
    };
    let count_covered = |flags| count_pixels(flags, |pixel| pixel[3] > 0);
    assert_eq!(count_covered(""), 8 * 24);
    assert_eq!(
        [count_covered("--section z"), count_covered("--section z=5"), count_covered("--section -z=5")],
        [8 * 12, 8 * 4, 8 * 20]
    );
    // The file's +Z is rotated to +Y, as it is for the camera flags.
    assert_eq!(count_covered("--section 0,5,0,0,1,0"), 8 * 4);
    assert_eq!(
        [count_pixels("--section -y", |pixel| pixel == RED), count_pixels("--section y", |pixel| pixel == RED)],
        [8 * 24, 0]
    );
    home.run_command(&format!("render {view} --section -x=1e300 -o out.png"))
        .assert_succeeded(&["misses the model", "from 100 to"]);
    assert!(image::open(home.resolve_path("out.png")).unwrap().into_rgba8().pixels().all(|pixel| pixel[3] == 0));
    home.run_command("render brick.stl -o out.png --section 1,2,3").assert_failed(2, &["z=12.5"]);
}

#[test]
fn highlights_open_edges_when_enabled() {
    let home = create_home();
    let has_highlight = |flags: &str| {
        home.render_image(&format!("{UNLIT_FLAGS} {flags}")).pixels().any(|it| it.0 == [255, 64, 96, 255])
    };
    let highlighted =
        ["tray.stl --set measure.edges=true", "tray.stl", "brick.stl --set measure.edges=true"].map(has_highlight);
    assert_eq!(highlighted, [true, false, false]);
}

#[test]
fn section_clips_atoms_by_center() {
    let home = create_home();
    let format_atom = |x: f32| format!("ATOM      1  C   GLY A   1    {x:8.3}   0.000   0.000\n");
    home.write_file("row.pdb", [-4.0, 0.0, 4.0].map(format_atom).concat());
    let view = format!("row.pdb {UNLIT_FLAGS} --camera-focal-point 0,0,0 --camera-position 0,0,30");
    let find_visible_atoms = |flags: &str| {
        let image = home.render_image(&format!("{view} {flags}"));
        [8, 16, 24].map(|x| image.get_pixel(x, 16)[3] > 0)
    };
    assert_eq!(
        [find_visible_atoms("--section x=1"), find_visible_atoms("--section -x=1")],
        [[true, true, false], [false, false, true]]
    );
}
