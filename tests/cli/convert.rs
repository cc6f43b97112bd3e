//! `convert`, and procedural meshes on the command line.

use std::{fs, io::Write};

use crate::support::*;

#[test]
fn renders_converted_model_identically_to_source() {
    let home = TestHome::new();
    let source = home.render_image(&format!("red.ply {UNLIT_FLAGS}"));
    assert_eq!(source[(16, 16)].0, RED);
    for extension in ["glb", "obj", "stl", "ply"] {
        home.run_command(&format!("convert red.ply new/out.{extension} --scale 1")).assert_silent_success();
        assert!(home.render_image(&format!("new/out.{extension} {UNLIT_FLAGS}")) == source, "{extension}");
    }
}

#[test]
fn welds_solid_vertices_and_warns_about_lost_colors() {
    let home = TestHome::new();
    let output = home.run_command("convert solid:sphere,subdivisions=1 ball.solid");
    assert!(output.exit_code == Some(0) && output.stderr.contains("colours"), "{}", output.stderr);
    let text = fs::read_to_string(home.resolve_path("ball.solid")).unwrap();
    assert_eq!(["0 ", "1 "].map(|kind| text.lines().filter(|line| line.starts_with(kind)).count()), [42, 80]);
}

#[test]
fn does_not_overwrite_source_files() {
    let home = TestHome::new();
    let library = "newmtl red\nKd 1 0 0\nmap_Kd out_image1.png\n";
    home.write_file("in.obj", "mtllib out.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    home.write_file("out.mtl", library);
    home.write_file("out.obj", "mtllib out.mtl\n");
    image::RgbImage::from_pixel(1, 1, [9, 9, 9].into()).save(home.resolve_path("out_image1.png")).unwrap();
    let (original_names, texture) = (home.list_directory(""), fs::read(home.resolve_path("out_image1.png")).unwrap());

    for output in ["in.obj", "./absent/../in.obj"] {
        home.run_command(&format!("convert in.obj {output}")).assert_failed(1, &[output, "is a source file"]);
    }
    assert_eq!(home.list_directory(""), original_names);
    assert_eq!(home.run_command("convert in.obj out.obj").exit_code, Some(0));
    assert!(fs::read_to_string(home.resolve_path("out.obj")).unwrap().contains("mtllib out_2.mtl"));
    assert_eq!(fs::read_to_string(home.resolve_path("out.mtl")).unwrap(), library);
    assert_eq!(fs::read(home.resolve_path("out_image1.png")).unwrap(), texture);

    // A repeated export replaces its own sidecar files, but not those of another format.
    for output in ["new.obj", "new.ply", "new.ply", "new.obj"] {
        assert_eq!(home.run_command(&format!("convert in.obj {output}")).exit_code, Some(0));
    }
    let created: Vec<_> = home.list_directory("").into_iter().filter(|name| name.starts_with("new")).collect();
    assert_eq!(created, ["new.mtl", "new.obj", "new.ply", "new_2_image1.png", "new_image1.png"]);
    assert!(String::from_utf8_lossy(&fs::read(home.resolve_path("new.ply")).unwrap()).contains("new_2_image1.png"));
}

#[test]
fn reports_failure_cause_and_writes_no_file() {
    let home = TestHome::new();
    home.write_file("cloud.solid", "0 0 0 0\n0 1 1 1\n");
    let original_names = home.list_directory("");
    home.run_command("convert red.ply out.fbx").assert_failed(2, &[".glb, .obj, .stl, .ply, .solid"]);
    home.run_command("convert absent.ply out.glb").assert_failed(1, &["absent.ply"]);
    home.run_command("convert cloud.solid out.stl").assert_failed(1, &["out.stl", "requires triangles"]);
    home.run_command("convert solid:spring,turns=0 out.glb")
        .assert_failed(1, &["solid:spring,turns=0", "0.01 to 1000"]);
    assert_eq!(home.list_directory(""), original_names);
}

#[test]
fn converts_molecule_and_scene_file_to_meshes() {
    let home = TestHome::new();
    let object = "[[objects]]\nmodel = \"solid:hexahedron\"\n";
    home.write_file("two.micro3d", format!("version = 1\n{object}{object}position = [3, 0, 0]\n"));
    for (input, triangles) in [("demo:spheres,count=3", 960), ("two.micro3d", 24)] {
        let output = home.run_command(&format!("convert {input} out.glb"));
        assert_eq!(output.exit_code, Some(0), "{}", output.stderr);
        assert_eq!(home.run_command("info out.glb --json").parse_json_lines()[0]["triangles"], triangles);
    }
}

#[test]
fn separates_merged_procedural_meshes() {
    let inputs = "solid:sphere,subdivisions=1 solid:hexahedron solid:octahedron";
    let image = TestHome::new().render_image(&format!("{inputs} --merge {}", UNLIT_FLAGS.replace("32,32", "200,60")));
    let mut columns: Vec<_> = (0..200).map(|x| (0..60).any(|y| image[(x, y)][3] == 255)).collect();
    columns.dedup();
    assert_eq!(columns, [false, true, false, true, false, true, false]);
}

#[test]
fn copies_embedded_jpeg_without_reencoding() {
    let home = TestHome::new();
    home.write_file("in.obj", "mtllib in.mtl\nusemtl wood\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    home.write_file("in.mtl", "newmtl wood\nKd 1 1 1\nmap_Kd wood.jpg\n");
    image::RgbImage::from_fn(16, 16, |x, y| [9 * x as u8, 9 * y as u8, 0].into())
        .save(home.resolve_path("wood.jpg"))
        .unwrap();
    let (jpeg, mut zip) = (
        fs::read(home.resolve_path("wood.jpg")).unwrap(),
        zip::ZipWriter::new(fs::File::create(home.resolve_path("in.zip")).unwrap()),
    );
    for name in ["in.obj", "in.mtl", "wood.jpg"] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&fs::read(home.resolve_path(name)).unwrap()).unwrap();
    }
    zip.finish().unwrap();
    home.write_file("scene.micro3d", "version = 1\n[[objects]]\nmodel = 'second.glb'");
    for step in ["in.zip first.glb", "first.glb second.glb", "scene.micro3d third.obj"] {
        home.run_command(&format!("convert {step}")).assert_succeeded(&[]);
    }
    assert_eq!(fs::read(home.resolve_path("third_image1.jpg")).unwrap(), jpeg);
}

#[test]
fn does_not_overwrite_shared_mtl_file() {
    let home = TestHome::new();
    let read_text = |name| fs::read_to_string(home.resolve_path(name)).unwrap();
    home.write_file("chair.obj", "mtllib chair.mtl\n");
    home.write_file("chair.mtl", "newmtl wood\n");
    home.run_command("convert solid:sphere chair.obj").assert_succeeded(&[]);
    assert_eq!(read_text("chair.mtl"), "newmtl wood\n");

    fs::copy(home.resolve_path("chair.obj"), home.resolve_path("backup.obj")).unwrap();
    let exported_library = read_text("chair_2.mtl");
    home.run_command("convert solid:torus chair.obj").assert_succeeded(&[]);
    assert_eq!(read_text("chair_2.mtl"), exported_library);
    assert!(read_text("chair.obj").contains("mtllib chair_3.mtl"));
}

#[test]
fn writes_stl_in_millimetres_when_unit_is_known() {
    let home = TestHome::new();
    home.write_file("part.obj", "v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n");
    home.run_command("convert part.obj part.glb --units cm").assert_succeeded(&[]);
    for (arguments, expected_width) in [
        ("part.glb", 20.0),
        ("part.glb --scale 1000", 20.0),
        ("part.glb --scale 1", 0.02),
        ("part.obj", 2.0),
        ("part.obj --units in", 50.8),
    ] {
        home.run_command(&format!("convert {arguments} out.stl")).assert_succeeded(&[]);
        let width = home.run_command("info out.stl --json").parse_json_lines()[0]["size"][0].as_f64().unwrap();
        assert!((width / expected_width - 1.0).abs() < 1e-6, "{arguments}: {width}");
    }
    home.run_command("convert part.obj out.stl --units in").assert_succeeded(&["multiplied by 25.4,"]);
}
#[test]
fn assumes_and_reports_unit_of_unitless_source_for_glb() {
    let home = TestHome::new();
    home.write_file("part.obj", "v 0 0 0\nv 20 0 0\nv 0 10 0\nf 1 2 3\n");
    home.run_command("convert part.obj part.stl").assert_silent_success();
    home.write_file("stl.micro3d", "version = 1\nobjects = [{ model = 'part.stl' }]");
    home.write_file("mixed.micro3d", "version = 1\nobjects = [{ model = 'part.stl' }, { model = 'part.obj' }]");
    for (arguments, expected_width, assumed_unit) in [
        ("part.stl", 0.02, Some("mm")),
        ("stl.micro3d", 0.02, Some("mm")),
        ("part.obj", 20.0, Some("m")),
        ("mixed.micro3d", 20.0, Some("m")),
        ("part.stl --units m", 20.0, None),
        ("part.stl --units in", 0.508, None),
        ("part.stl --scale 0.001", 0.02, None),
    ] {
        let output = home.run_command(&format!("convert {arguments} out.glb"));
        match assumed_unit {
            Some(unit) => output.assert_succeeded(&[&format!("`{unit}` is assumed"), "--units"]),
            None => output.assert_silent_success(),
        }
        let width = home.run_command("info out.glb --json").parse_json_lines()[0]["size"][0].as_f64().unwrap();
        assert!((width / expected_width - 1.0).abs() < 1e-6, "{arguments}: {width}");
    }
    home.run_command("convert out.glb copy.glb").assert_silent_success();
    home.run_command("convert solid:hexahedron cube.glb").assert_silent_success();
}

#[cfg(unix)]
#[test]
fn preserves_permissions_of_overwritten_file() {
    use std::os::unix::fs::PermissionsExt;

    let home = TestHome::new();
    for (name, command) in [
        ("out.glb", "convert red.ply out.glb".to_owned()),
        ("out.png", format!("render red.ply -o out.png {UNLIT_FLAGS}")),
        ("out.gif", format!("render red.ply --frames 2 -o out.gif {UNLIT_FLAGS}")),
        ("sheet.png", format!("render red.ply --contact-sheet sheet.png {UNLIT_FLAGS}")),
    ] {
        home.write_file(name, "");
        fs::set_permissions(home.resolve_path(name), fs::Permissions::from_mode(0o640)).unwrap();
        home.run_command(&command).assert_succeeded(&[]);
        let metadata = fs::metadata(home.resolve_path(name)).unwrap();
        assert_eq!((metadata.permissions().mode() & 0o777, metadata.len() > 0), (0o640, true), "{name}");
    }
}

#[test]
fn removes_staging_directory_of_killed_process() {
    let home = TestHome::new();
    let count_staged_files = || {
        let directories = home.list_directory("").into_iter().filter(|name| name.starts_with(".micro3d"));
        directories.map(|name| home.list_directory(&name).len()).sum::<usize>()
    };
    let mut child =
        home.create_command(&format!("render red.ply --frames 100000 -o {{frame}}.png {UNLIT_FLAGS}")).spawn().unwrap();
    while count_staged_files() < 3 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    home.run_command("convert red.ply out.glb").assert_succeeded(&[]);
    assert!(!home.list_directory("").iter().any(|name| name.starts_with(".micro3d")));
}
