//! DXF drawings.

use glam::{DVec3, Vec3};
use micro3d::{
    geometry::MeshAnalysis,
    math::SignedAxis,
    scene::{Pose, Topology},
};

use crate::support::*;

const FACE: &str = "0 3DFACE 10 0 20 0 30 0 11 1 21 0 31 0 12 0 22 1 32 0 13 0 23 1 33 0";

fn format_drawing(blocks: &str, entities: &str) -> String {
    let tokens = format!(
        "0 SECTION 2 HEADER 9 $INSUNITS 70 4 9 $UCSXDIR 10 1 0 ENDSEC
         0 SECTION 2 TABLES 0 LAYER 2 Sky 62 5 0 LAYER 2 Frozen 70 1 0 LAYER 2 Off 62 -1 0 ENDSEC
         0 SECTION 2 BLOCKS {blocks} 0 ENDSEC 0 SECTION 2 ENTITIES {entities} 0 ENDSEC 0 EOF"
    );
    tokens.split_whitespace().flat_map(|token| [token, "\r\n"]).collect()
}

#[test]
fn reads_units_and_polylines_and_reports_unsupported_entities() {
    let path = "0 POLYLINE 70 8 0 VERTEX 10 0 0 VERTEX 10 1 0 VERTEX 20 1 0 VERTEX 30 1 0 SEQEND";
    let imported =
        load_bytes("m.dxf", format_drawing("", &format!("{FACE} {path} 0 MTEXT {FACE} 8 frozen {FACE} 67 1")));
    let scene = &imported.scene;
    assert_eq!(
        (scene.up, scene.meters_per_unit, collect_triangles(scene)),
        (SignedAxis::PositiveZ, Some(0.001), UNIT_TRIANGLE.into())
    );
    assert_eq!(scene.count_primitives(Topology::Lines), 3);
    assert_warning_contains(&imported, "MTEXT");
    assert!(get_load_error("m.dxf", format_drawing("", "0 3DSOLID 70 1")).contains("3DSOLID"));
    assert!(get_load_error("m.dxf", b"AutoCAD Binary DXF\r\n\x1a\0").contains("binary DXF"));
}

#[test]
fn applies_scale_rotation_and_array_of_nested_inserts() {
    let blocks = format!("0 BLOCK 2 a 10 1 {FACE} 0 ENDBLK 0 BLOCK 2 b 0 INSERT 2 A 41 2 50 90 70 2 44 10 0 ENDBLK");
    // An OCS with the normal -Z has its X axis negated.
    let text = format_drawing(&blocks, "0 INSERT 2 b 10 100 30 5 210 0 220 0 230 -1");
    let scene = load_bytes("m.dxf", &text).scene;
    let expected = [0.0, 10.0].map(|y| [[-100.0, y - 2.0, -5.0], [-100.0, y, -5.0], [-99.0, y - 2.0, -5.0]]);
    let corners = collect_triangles(&scene).concat();
    assert_eq!((scene.meshes.len(), corners.len()), (1, 6));
    assert!(corners.iter().zip(expected.concat()).all(|(a, b)| a.abs_diff_eq(b.into(), 1e-9)), "{corners:?}");
    fuzz_reader("m.dxf", text.as_bytes(), 300);
    assert!(
        get_load_error("m.dxf", format_drawing("0 BLOCK 2 a 0 POINT 0 INSERT 2 a 0 ENDBLK", "0 INSERT 2 a"))
            .contains("nesting")
    );
}

#[test]
fn resolves_color_from_entity_layer_or_insert() {
    let blocks = format!("0 BLOCK 2 layered {FACE} 0 ENDBLK 0 BLOCK 2 blocked {FACE} 62 0 0 ENDBLK");
    for (entity, color) in [
        (format!("{FACE} 62 1"), Vec3::X),
        (format!("{FACE} 62 90"), Vec3::Y),
        (format!("{FACE} 62 1 420 65535"), Vec3::Y + Vec3::Z),
        (format!("{FACE} 8 SKY"), Vec3::Z),
        ("0 INSERT 2 layered 8 Sky 62 1".into(), Vec3::Z),
        ("0 INSERT 2 blocked 8 Sky 62 1".into(), Vec3::X),
    ] {
        assert_eq!(
            get_mesh_material(&load_bytes("m.dxf", format_drawing(&blocks, &entity)).scene, 0).base_color,
            color,
            "{entity}"
        );
    }
}

#[test]
fn tessellates_every_mesh_entity_type() {
    for entity in [
        "0 MESH 92 4 10 0 20 0 10 1 20 0 10 1 20 1 10 0 20 1 93 5 90 4 90 0 90 1 90 2 90 3 94 0 90 0",
        "0 POLYLINE 70 16 71 2 72 2 0 VERTEX 0 VERTEX 20 1 0 VERTEX 10 1 0 VERTEX 10 1 20 1 0 SEQEND",
        "0 POLYLINE 70 64 0 VERTEX 0 VERTEX 10 1 0 VERTEX 10 1 20 1 0 VERTEX 20 1 0 VERTEX 71 1 72 -2 73 3 74 4",
        "0 SOLID 10 0 11 1 12 0 22 1 13 1 23 1",
    ] {
        let text = format_drawing("", entity);
        let areas =
            collect_triangles(&load_bytes("m.dxf", &text).scene).into_iter().map(|[a, b, c]| (b - a).cross(c - a));
        assert_eq!(Vec::from_iter(areas), [DVec3::Z; 2], "{entity}");
        fuzz_reader("m.dxf", text.as_bytes(), 100);
    }
}

#[test]
fn tessellates_arcs_counterclockwise() {
    for entity in ["0 LWPOLYLINE 38 3 10 0 20 0 42 1 10 2 20 0", "0 ARC 10 1 30 3 40 1 50 180 51 0"] {
        let bounds = Pose::from_rest_state(&load_bytes("m.dxf", format_drawing("", entity)).scene).bounds;
        assert!(bounds.min.abs_diff_eq(DVec3::new(0.0, -1.0, 3.0), 1e-2), "{bounds:?}");
        assert!(bounds.max.abs_diff_eq(DVec3::new(2.0, 0.0, 3.0), 1e-2), "{bounds:?}");
    }
}

#[test]
fn preserves_precision_of_large_coordinates() {
    let face = format!("0 3DFACE 10 {LARGE_COORDINATE} 11 {} 12 {LARGE_COORDINATE} 22 1", LARGE_COORDINATE + 1.0);
    assert_large_coordinate_precision(&load_bytes("m.dxf", format_drawing("", &face)).scene);
}

fn load_points(entity: &str) -> Vec<DVec3> {
    let text = format_drawing("", entity);
    fuzz_reader("m.dxf", text.as_bytes(), 100);
    load_bytes("m.dxf", text)
        .scene
        .meshes
        .first()
        .unwrap()
        .shape
        .positions
        .iter()
        .copied()
        .map(Vec3::as_dvec3)
        .collect()
}

#[test]
fn tessellates_ellipse_over_its_parameter_range() {
    let points = load_points("0 ELLIPSE 10 1 11 0 21 4 40 0.5 41 0 42 3.14159265");
    assert!(
        points.iter().all(|point| (((point.x - 1.0) / 2.0).hypot(point.y / 4.0) - 1.0).abs() < 1e-6 && point.x < 1.001)
    );
    assert!(points.last().unwrap().abs_diff_eq(DVec3::new(1.0, -4.0, 0.0), 1e-5));
}

#[test]
fn evaluates_rational_spline_as_quarter_circle() {
    let points = load_points(
        "0 SPLINE 71 2 40 0 40 0 40 0 40 1 40 1 40 1 10 1 20 0 41 1 10 1 20 1 41 0.70710678 10 0 20 1 41 1",
    );
    assert!(points.len() > 8 && points.iter().all(|point| (point.length() - 1.0).abs() < 1e-6));
}

#[test]
fn interpolates_spline_fit_points() {
    let points = load_points("0 SPLINE 71 3 11 -1 21 0 11 0 21 1 11 1 21 0");
    // The natural cubic spline through these points is 1 − 1.5x² + 0.5|x|³.
    assert!(
        points.iter().all(|point| (1.0 - 1.5 * point.x.powi(2) + 0.5 * point.x.abs().powi(3) - point.y).abs() < 1e-6)
    );
    assert!(points.len() > 8 && points.contains(&DVec3::Y));
}

#[test]
fn extrudes_thickness_along_normal() {
    let wall = load_without_warnings(
        "m.dxf",
        format_drawing("", "0 LINE 11 2 39 3 210 0 220 1 230 0").replace("LAYER", "STYLE"),
    );
    assert_eq!((compute_area(&wall), Pose::from_rest_state(&wall).bounds.max), (6.0, DVec3::new(2.0, 3.0, 0.0)));
    let prism = load_bytes("m.dxf", format_drawing("", "0 SOLID 10 0 11 1 12 0 22 1 13 1 23 1 39 -2")).scene;
    let survey = MeshAnalysis::from_rest_pose(&prism);
    assert!((survey.volume().unwrap() - 2.0).abs() < 1e-9 && !survey.is_inside_out());
}

#[test]
fn hides_off_and_frozen_layers_like_autocad() {
    let blocks = format!("0 BLOCK 2 a {FACE} {FACE} 8 Sky {FACE} 8 Sky 0 ENDBLK");
    let count_triangles = |entities: &str, layer_0: &str| {
        let text = format_drawing(&blocks, &format!("0 POINT 8 Sky {entities}")).replacen(
            "Frozen\r\n",
            &format!("0\r\n{layer_0}\r\n0\r\nLAYER\r\n2\r\nFrozen\r\n"),
            1,
        );
        collect_triangles(&load_bytes("m.dxf", text).scene).len()
    };
    assert_eq!(
        ["Sky", "Off", "Frozen"].map(|layer| count_triangles(&format!("0 INSERT 2 a 8 {layer}"), "62\r\n7")),
        [3, 2, 0]
    );
    assert_eq!([FACE, "0 INSERT 2 a 8 Sky"].map(|entity| count_triangles(entity, "62\r\n-7")), [0, 3]);
}

#[test]
fn imports_paper_space_if_model_space_is_empty() {
    for text in [
        format_drawing("", &format!("{FACE} 67 1")),
        format_drawing(&format!("0 BLOCK 2 *Paper_Space0 {FACE} 0 ENDBLK"), ""),
    ] {
        assert_eq!(collect_triangles(&load_bytes("m.dxf", text).scene), UNIT_TRIANGLE);
    }
}

#[test]
fn uses_y_up_only_for_2d_drawing_without_header() {
    for (z, expected) in [(10, SignedAxis::PositiveZ), (0, SignedAxis::PositiveY)] {
        let text = format!("0\nSECTION\n2\nENTITIES\n0\nLINE\n11\n1\n31\n{z}\n0\nENDSEC\n0\nEOF");
        assert_eq!(load_bytes("m.dxf", text).scene.up, expected);
    }
}

#[test]
fn reads_us_survey_feet_unit() {
    let text = format_drawing("", FACE).replace("70\r\n4", "70\r\n21");
    assert_eq!(load_bytes("m.dxf", text).scene.meters_per_unit, Some(1200.0 / 3937.0));
}

#[test]
fn copies_only_block_meshes_that_inherit_color() {
    let inserts: String = (1..=100).map(|color| format!("0 INSERT 2 a 420 {color} ")).collect();
    let scene =
        load_bytes("m.dxf", format_drawing(&format!("0 BLOCK 2 a {FACE} {FACE} 62 1 {FACE} 62 0 0 ENDBLK"), &inserts))
            .scene;
    assert_eq!((scene.meshes.len(), scene.instances.len()), (102, 300));
}

#[test]
fn limits_array_size_by_file_size() {
    let create_array = |side: u32| {
        format_drawing(&format!("0 BLOCK 2 a {FACE} 0 ENDBLK"), &format!("0 INSERT 2 a 70 {side} 71 {side} 44 2 45 2"))
    };
    assert_eq!(load_bytes("m.dxf", create_array(30)).scene.instances.len(), 900);
    assert!(get_load_error("m.dxf", create_array(2000)).contains("for a file of this size"));
}

#[test]
fn batches_cells_of_large_array() {
    // The block is mirrored and scaled about its base point, and the array is rotated by 90°.
    let blocks = format!("0 BLOCK 2 a 10 1 {FACE} 62 0 0 ENDBLK");
    for (column_count, row_count) in [(490, 490), (3, 5001)] {
        let insert = format!("0 INSERT 2 a 62 1 41 -2 50 90 70 {column_count} 71 {row_count} 44 4 45 3");
        let scene = load_bytes("m.dxf", format_drawing(&blocks, &insert)).scene;
        assert!(scene.instances.len() < column_count * row_count / 100, "{}", scene.instances.len());
        assert!((0..scene.meshes.len()).all(|mesh| get_mesh_material(&scene, mesh).base_color == Vec3::X));

        let round_corner = |corner: DVec3| (corner * 1000.0).round().as_i64vec3().to_array();
        let mut actual: Vec<_> = collect_triangles(&scene).iter().map(|corners| corners.map(round_corner)).collect();
        let compute_corners = |cell: usize| {
            let (x, y) = (4.0 * (cell % column_count) as f64, 3.0 * (cell / column_count) as f64);
            [(x + 2.0, y), (x, y), (x + 2.0, y + 1.0)].map(|(x, y)| round_corner(DVec3::new(-y, x, 0.0)))
        };
        let mut expected: Vec<_> = (0..column_count * row_count).map(compute_corners).collect();
        actual.sort_unstable();
        expected.sort_unstable();
        assert!(actual == expected, "{column_count} × {row_count}");
    }
}

#[test]
fn warns_when_quantizing_colors_of_large_block() {
    let circles: String = (1..=500).map(|radius| format!("0 CIRCLE 62 0 40 {radius} ")).collect();
    let load_with_colors = |color_count: u32| {
        let inserts: String = (1..=color_count).map(|color| format!("0 INSERT 2 a 420 {color} ")).collect();
        load_bytes("m.dxf", format_drawing(&format!("0 BLOCK 2 a {circles} 0 ENDBLK"), &inserts))
    };
    let exact = load_with_colors(64);
    assert_eq!((exact.scene.meshes.len(), exact.warnings.len()), (64, 0));
    let quantized = load_with_colors(250);
    assert_warning_contains(&quantized, "further colours are rounded");
    // The blue values 65 to 250 round to 85, 170 and 255.
    assert_eq!((quantized.scene.instances.len(), quantized.scene.meshes.len()), (250, 64 + 3));
}

#[test]
fn accepts_any_line_ending() {
    // Group 1 has an empty value, which is a blank line.
    let text = format_drawing("", &format!("{FACE} 1 EMPTY")).replace("EMPTY", "");
    for line_ending in ["\n", "\r", "\r\n", "\r\r\n"] {
        let scene = load_without_warnings("m.dxf", text.replace("\r\n", line_ending));
        assert_eq!(collect_triangles(&scene), UNIT_TRIANGLE, "{line_ending:?}");
    }
}
