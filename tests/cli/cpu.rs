//! `--renderer cpu`, the automatic fallback to it, and SVG output.

use std::fs;

use crate::support::{GREEN, RED, TestHome, UNLIT_FLAGS};

#[cfg(target_os = "linux")]
#[test]
fn falls_back_to_antialiased_cpu_renderer_without_opengl() {
    let home = TestHome::new();
    // The command of `installer/linux/thumbnail`.
    let thumbnail = "render --output out.png --resolution 48,48 --quality interactive --no-background -- red.ply";
    home.run_without_opengl(thumbnail).assert_succeeded(&["CPU renderer", "OpenGL 4.5", "apt install"]);
    let image = image::open(home.resolve_path("out.png")).unwrap().into_rgba8();
    let [red, green, _, alpha] = image[(24, 24)].0;
    assert!(red > 150 && green < 90 && alpha == 255, "{red} {green} {alpha}");
    assert!(image.pixels().filter(|pixel| (20..235).contains(&pixel[3])).count() > 40, "the edges are not antialiased");

    home.run_without_opengl("render red.ply -o out.png --renderer opengl").assert_failed(1, &["OpenGL 4.5"]);
    let output = home.run_without_opengl("bench red.ply --renderer cpu --frames 2 --resolution 32,32 --json");
    assert!(output.stderr.is_empty() && output.parse_json_lines()[0]["renderer"].as_str().unwrap().contains("CPU"));
}

#[test]
fn applies_half_resolution_and_wireframe_settings() {
    let home = TestHome::new();
    let render = |flags: &str| home.render_image(&format!("red.ply {UNLIT_FLAGS} --renderer cpu {flags}"));
    let count_red_pixels = |image: image::RgbaImage| image.pixels().filter(|pixel| pixel.0 == RED).count();
    let (full, half) = (render(""), render("--set cpu.half_resolution=true"));
    assert!(half != full && half.enumerate_pixels().all(|(x, y, pixel)| *pixel == half[(x / 2 * 2, y / 2 * 2)]));
    assert!((50..count_red_pixels(full) / 3).contains(&count_red_pixels(render("--set cpu.wireframe=true"))));
}

#[test]
fn draws_atoms_and_bonds_like_opengl() {
    let home = TestHome::new();
    let format_atom = |number, x: f32, element| {
        format!("HETATM{number:5}  {element}   LIG A   1    {x:8.3}   0.000   0.000  1.00  0.00           {element}\n")
    };
    home.write_file("three.pdb", format_atom(1, 0.0, 'C') + &format_atom(2, 1.4, 'O') + &format_atom(3, -1.4, 'N'));
    for style in ["space_filling", "ball_and_stick"] {
        let render = |renderer| {
            home.render_image(&format!("three.pdb {UNLIT_FLAGS} --renderer {renderer} --set molecule.style={style}"))
        };
        let (cpu, opengl) = (render("cpu"), render("opengl"));
        let differs = |(a, b): &(&u8, &u8)| a.abs_diff(**b) > 1;
        assert!(cpu.pixels().filter(|pixel| pixel[3] > 0).count() > 20, "{style}");
        assert!(cpu.iter().zip(opengl.iter()).filter(differs).count() <= 8, "{style}");
    }
}

#[test]
fn lines_and_points_without_normals_show_base_color_plus_emission() {
    let home = TestHome::new();
    let positions_and_colors = [-1f32, -1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
    home.write_file("vertices.bin", positions_and_colors.map(f32::to_le_bytes).as_flattened());
    let render_opaque_color = |mode: u32, extensions: serde_json::Value, channel: &str| {
        let accessor = serde_json::json!({"bufferView": 0, "componentType": 5126, "count": 2, "type": "VEC3"});
        let mut gltf = serde_json::json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"mode": mode, "attributes": {"POSITION": 0, "COLOR_0": 1}, "material": 0}]}],
            "materials": [{
                "pbrMetallicRoughness": {"baseColorFactor": [0, 1, 0, 1]},
                "emissiveFactor": [1, 0, 0],
                "extensions": extensions,
            }],
            "accessors": [accessor, accessor],
            "bufferViews": [{"buffer": 0, "byteLength": 48}],
            "buffers": [{"uri": "vertices.bin", "byteLength": 48}],
        });
        gltf["accessors"][1]["byteOffset"] = 24.into();
        home.write_file("emissive.gltf", gltf.to_string());
        let image = home.render_image(&format!(
            "emissive.gltf --renderer cpu --resolution 32,32 --no-background --set antialiasing.enabled=false \
             --set grid.enabled=false --set tonemap.operator=none --set view.channel={channel}"
        ));
        image.pixels().find(|pixel| pixel[3] == 255).expect("the image has no opaque pixel").0
    };
    let (points, lines) = (0, 1);
    for mode in [points, lines] {
        assert_eq!(render_opaque_color(mode, serde_json::json!({}), "shaded"), [255, 255, 0, 255]);
        // Neither an unlit material nor the base colour channel includes emission.
        assert_eq!(render_opaque_color(mode, serde_json::json!({"KHR_materials_unlit": {}}), "shaded"), GREEN);
        assert_eq!(render_opaque_color(mode, serde_json::json!({}), "base_color"), GREEN);
    }
}

#[test]
fn writes_nine_visible_cube_edges_to_svg() {
    let home = TestHome::new();
    home.run_without_opengl("render solid:hexahedron -o cube.svg --resolution 300,200").assert_succeeded(&[]);
    let text = fs::read_to_string(home.resolve_path("cube.svg")).unwrap();
    let svg = roxmltree::Document::parse(&text).unwrap();
    assert_eq!(svg.root_element().attribute("viewBox"), Some("0 0 300 200"));
    let path = svg.descendants().find_map(|node| node.attribute("d")).unwrap();
    assert_eq!(path.matches('M').count(), 9);

    home.run_command("render red.ply -o turn/{frame}.svg --turntable --frames 3").assert_succeeded(&[]);
    assert_eq!(home.list_directory("turn").len(), 3);
    home.run_command("render red.ply -o turn.svg --turntable").assert_failed(2, &["{frame}"]);
}
