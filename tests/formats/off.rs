//! OFF files.

use glam::{Vec2, Vec3};
use micro3d::scene::{AlphaMode, Topology};

use crate::support::*;

#[test]
fn reads_byte_colors() {
    let text = "\u{feff}COFF\r\n3 1 0\r\n0 0 0 255 0 0 255\r\n1,0 0 0 0 255 0 255\r\n0 1 0 0 0 255 255\r\n3 0 1 2\r\n";
    let scene = load_bytes("m.off", text).scene;
    assert_eq!(collect_triangles(&scene), UNIT_TRIANGLE);
    assert_eq!(scene.meshes.first().unwrap().colors[1], [0, 65535, 0, 65535]);
}

#[test]
fn reads_polygons_face_colors_and_point_clouds() {
    let ring: String = (0..12).map(|corner| format!("{} {} 0 # corner\n", corner, corner * corner)).collect();
    let scene = load_bytes("m.off", format!("OFF\n12 1 0\n{ring}# face\n12 0 1 2 3 4 5 6 7 8 9 10 11 255 0 0\n")).scene;
    assert_eq!((collect_triangles(&scene).len(), scene.meshes.first().unwrap().colors[0]), (10, [65535, 0, 0, 65535]));
    assert_eq!(load_bytes("m.off", format!("OFF 12 0 0\n{ring}")).scene.count_primitives(Topology::Points), 12);
    assert_eq!(
        collect_triangles(&load_bytes("m.off", "OFF\n3 1\n1 0 0\n# next\n0 1 0\n0 0 0\n3 2 0 1").scene),
        UNIT_TRIANGLE
    );
}

#[test]
fn rejects_excessive_declared_counts() {
    assert!(get_load_error("m.off", "OFF\n3000000000 3000000000 0\n0 0 0\n").contains("the limit"));
    assert!(get_load_error("m.off", "OFF\n300000000 1 0\n0 0 0\n").contains("truncated"));
}

#[test]
fn preserves_large_coordinate_precision() {
    assert_large_coordinate_precision(&load_without_warnings(
        "m.off",
        format!("OFF3 1 0\n{LARGE_COORDINATE} 0 0\n{} 0 0\n{LARGE_COORDINATE} 1 0\n3 0 1 2", LARGE_COORDINATE + 1.0),
    ));
}

#[test]
fn reads_vertex_normal_color_and_uv() {
    let vertices = ["0 0 0", "1 0 0", "0 1 0"].map(|position| format!("{position} 0 1 0 255 0 0 255 0.5 0.25\n"));
    let text = format!("STCNOFF\n3 1 0\n{}3 0 1 2 0 0 1\n", vertices.concat());
    let scene = load_without_warnings("m.off", &text);
    let mesh = scene.meshes.first().unwrap();
    assert_eq!((mesh.shape.normals[0], mesh.uv_sets[0][0], mesh.colors[0]), (Vec3::Y, Vec2::new(0.5, 0.75), BLUE));
    fuzz_reader("m.off", text.as_bytes(), 300);
}

#[test]
fn reports_large_self_intersecting_face() {
    let count = 4001;
    let corners = (0..count).map(|corner| Vec2::from_angle(2.4 * corner as f32) * (corner as f32).sqrt());
    let vertices: String = corners.map(|corner| format!("{} {} 0\n", corner.x, corner.y)).collect();
    let face: String = (0..count).map(|corner| format!(" {}", corner * 7 % count)).collect();
    assert_warning_contains(
        &load_bytes("m.off", format!("OFF {count} 1 0\n{vertices}{count}{face}")),
        "intersects itself",
    );
}

#[test]
fn reads_fourth_color_component_as_alpha() {
    for color in ["255 0 0 51", "1 0 0 0.2", "255 0 0 0.2"] {
        let by_face = format!("OFF 3 1\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 {color}");
        let by_vertex = format!("COFF 3 1\n0 0 0 {color}\n1 0 0 {color}\n0 1 0 {color}\n3 0 1 2");
        for scene in [by_face, by_vertex].map(|text| load_without_warnings("m.off", text)) {
            assert_eq!(
                (collect_corner_colors(&scene)[0], get_mesh_material(&scene, 0).alpha_mode),
                ([65535, 0, 0, 13107], AlphaMode::Blend)
            );
        }
    }
}

#[test]
fn accepts_color_before_normal() {
    for (keyword, attributes) in
        [("NCOFF", "255 0 0 255 0 2 0"), ("NCOFF", "0 1 0 255 0 0 255"), ("CNOFF", "255 0 0 0 1 0")]
    {
        let scene = load_without_warnings(
            "m.off",
            format!("{keyword} 3 1\n0 0 0 {attributes}\n1 0 0 {attributes}\n0 1 0 {attributes}\n3 0 1 2"),
        );
        assert_eq!((collect_corner_colors(&scene)[0], scene.meshes.first().unwrap().shape.normals[0]), (RED, Vec3::Y));
    }
}
