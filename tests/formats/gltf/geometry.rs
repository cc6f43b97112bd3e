//! Accessors and primitives.

use glam::{Vec2, Vec3};
use micro3d::scene::Topology::*;
use proptest::prelude::*;

use super::*;

#[test]
fn converts_every_primitive_mode_to_list_topology() {
    let expected: [(_, &[u32]); 7] = [
        (Points, &[0, 1, 2, 3, 4, 5]),
        (Lines, &[0, 1, 2, 3, 4, 5]),
        (Lines, &[0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 0]),
        (Lines, &[0, 1, 1, 2, 2, 3, 3, 4, 4, 5]),
        (Triangles, &[0, 1, 2, 3, 4, 5]),
        (Triangles, &[0, 1, 2, 1, 3, 2, 2, 3, 4, 3, 5, 4]),
        (Triangles, &[1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5, 0]),
    ];
    let mut file = GltfBuilder::with_positions(&[TRIANGLE_POSITIONS, TRIANGLE_POSITIONS].concat());
    for (mode, (topology, indices)) in expected.into_iter().enumerate() {
        file.primitive_mut()["mode"] = mode.into();
        let mesh = file.load_first_mesh();
        assert_eq!((mesh.topology, &mesh.indices[..]), (topology, indices), "mode {mode}");
        assert!(mesh.shape.normals.is_empty());
    }
}

#[test]
fn normalizes_integers_only_if_accessor_is_normalized() {
    let mut file = GltfBuilder::with_triangle();
    file.add_attribute("POSITION", I16, &[[-300_i16, 0, 0], [1, 0, 0], [0, 1, 0]]);
    file.add_attribute("NORMAL", I8, &[[0_i8, 0, -128]; 3])["normalized"] = true.into();
    file.add_attribute("TEXCOORD_0", U16, &[[7_u16, 8]; 3]);
    file.add_attribute("TEXCOORD_2", U8, &[[255_u8, 51]; 3])["normalized"] = true.into();
    file.add_attribute("COLOR_0", U8, &[[255_u8, 0, 51]; 3])["normalized"] = true.into();
    let mesh = file.load_first_mesh();
    assert_eq!((mesh.shape.positions[0].x, mesh.shape.normals[0]), (-300.0, Vec3::NEG_Z));
    assert_eq!((mesh.uv_sets[0][0], mesh.uv_sets[2][0]), (Vec2::new(7.0, 8.0), Vec2::new(1.0, 0.2)));
    assert_eq!(mesh.colors[0], [65535, 0, 13107, 65535]);
}

#[test]
fn applies_sparse_values_over_dense_or_zero_base() {
    let mut file = GltfBuilder::with_triangle();
    let (indices, values) = (file.add_buffer_view(&[2]), file.add_buffer_view(cast_slice(&[5.0_f32; 3])));
    file.json["accessors"][0]["sparse"] =
        json!({"count": 1, "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}});
    assert_eq!(file.load_first_mesh().shape.positions, [Vec3::ZERO, Vec3::X, Vec3::splat(5.0)]);
    file.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(file.load_first_mesh().shape.positions, [Vec3::ZERO, Vec3::ZERO, Vec3::splat(5.0)]);
}

#[test]
fn drops_unreferenced_vertices_of_shared_accessor() {
    let mut file = GltfBuilder::with_positions(&[[[9.0; 3]; 3], TRIANGLE_POSITIONS].concat());
    file.add_attribute("TEXCOORD_0", U8, &[0_u8, 1, 2, 3, 4, 5].map(|u| [u, 0]));
    file.primitive_mut()["indices"] = file.add_accessor(U8, &[[4_u8], [5], [3]]).into();
    let mesh = file.load_first_mesh();
    assert_eq!(mesh.shape.positions, [Vec3::X, Vec3::Y, Vec3::ZERO]);
    assert_eq!((&mesh.indices[..], mesh.uv_sets[0][0].x), (&[0, 1, 2][..], 4.0));
}

proptest! {
    #![proptest_config(support::create_seeded_config(48))]

    #[test]
    fn reads_triangles_with_any_stride_and_offset(
        positions in prop::collection::vec(prop::array::uniform3(-9.0_f32..9.0), 8),
        triangles in prop::collection::vec(prop::array::uniform3(0_u16..8), 1..9),
        (before, after) in (0_usize..3, 0_usize..3),
    ) {
        let pad_position = |position: &[f32; 3]| [&vec![f32::NAN; before], &position[..], &vec![f32::NAN; after]].concat();
        let floats: Vec<_> = positions.iter().flat_map(pad_position).collect();
        let mut file = GltfBuilder::with_positions(&positions);
        // The last element needs no padding after it.
        let view = file.add_buffer_view(cast_slice(&floats[..floats.len() - after]));
        file.json["bufferViews"][view]["byteStride"] = (4 * (before + 3 + after)).into();
        file.json["accessors"][0]["bufferView"] = view.into();
        file.json["accessors"][0]["byteOffset"] = (4 * before).into();
        file.primitive_mut()["indices"] = file.add_accessor::<u16, 1>(U16, cast_slice(&triangles)).into();

        let get_corner = |index: u16| Vec3::from(positions[usize::from(index)]).as_dvec3();
        let expected: Vec<_> = triangles.iter().map(|triangle| triangle.map(get_corner)).collect();
        prop_assert_eq!(support::collect_triangles(&file.load_model().scene), expected);
    }
}
