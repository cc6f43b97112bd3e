//! Georeferenced coordinates in a file that also has geometry at the origin.

use glam::DVec3;

use crate::support::*;

#[test]
fn preserves_large_coordinates_beside_geometry_at_origin() {
    let expected = [DVec3::ZERO, DVec3::new(500_000.123, LARGE_COORDINATE, 100.0)]
        .map(|origin| UNIT_TRIANGLE[0].map(|corner| origin + corner / 100.0));
    let format_corners = |corners: &[DVec3], prefix: &str| -> String {
        corners.iter().map(|DVec3 { x, y, z }| format!("{prefix}{x} {y} {z}\n")).collect()
    };
    let vertices = |prefix| format_corners(expected.as_flattened(), prefix);
    let facets = expected
        .map(|corners| format!("facet\nouter loop\n{}endloop\nendfacet\n", format_corners(&corners, "vertex ")));
    let faces = expected.map(|[a, b, c]| {
        let groups = [a, b, c]
            .into_iter()
            .zip(0..)
            .map(|(DVec3 { x, y, z }, index)| format!("1{index}\n{x}\n2{index}\n{y}\n3{index}\n{z}\n"));
        format!("0\n3DFACE\n{}", groups.collect::<String>())
    });
    let ply_header = "ply\nformat ascii 1.0\nelement vertex 6\nproperty double x\nproperty double y\nproperty double z\n\
        element face 2\nproperty list uchar int vertex_indices\nend_header\n";
    for (name, text) in [
        ("m.obj", vertices("v ") + "f 1 2 3\nf 4 5 6\n"),
        ("m.off", format!("OFF 6 2\n{}3 0 1 2\n3 3 4 5\n", vertices(""))),
        ("m.ply", format!("{ply_header}{}3 0 1 2\n3 3 4 5\n", vertices(""))),
        ("m.solid", vertices("0 ") + "1 0 1 2\n1 3 4 5\n"),
        ("m.stl", format!("solid\n{}endsolid\n", facets.concat())),
        ("m.dxf", format!("0\nSECTION\n2\nENTITIES\n{}0\nENDSEC\n0\nEOF\n", faces.concat())),
    ] {
        let corners = collect_triangles(&load_without_warnings(name, text)).concat();
        assert!(
            (0..6).all(|index| corners[index].abs_diff_eq(expected.as_flattened()[index], 1e-7)),
            "{name}: {corners:?}"
        );
    }
}
