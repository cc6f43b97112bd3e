use glam::{DAffine3, DVec3, Vec2, Vec3};

use crate::{import::ImportContext, scene::*};

const FIRST_MESH: MeshId = Id::new(0);

/// Builds a scene with one triangle, applies `corrupt`, and repairs the result.
fn corrupt_and_repair(corrupt: impl FnOnce(&mut ImportContext)) -> anyhow::Result<ImportContext> {
    let mut context = ImportContext::create_for_test();
    let material = context.ensure_default_material();
    let corners = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
    let mesh = context.scene.meshes.push(Mesh::new(Topology::Triangles, corners, vec![0, 1, 2], material));
    let node = context.scene.nodes.push(Node::default());
    context.scene.instances.push(NodeMesh::without_skin(node, mesh));
    corrupt(&mut context);
    super::repair_scene(&mut context).map(|()| context)
}

#[test]
fn removes_invalid_faces_and_unused_vertices() {
    let context = corrupt_and_repair(|context| {
        let mesh = &mut context.scene.meshes[FIRST_MESH];
        mesh.shape.positions = vec![Vec3::NAN, Vec3::ZERO, Vec3::splat(99.0), Vec3::X, Vec3::Y];
        mesh.shape.normals = vec![Vec3::X, Vec3::NAN, Vec3::X, Vec3::X * 2.0, Vec3::ZERO];
        mesh.uv_sets = vec![vec![Vec2::NAN; 5], vec![Vec2::ONE; 4]];
        mesh.indices = vec![0, 1, 2, 1, 3, 4, 1, 3, 5, 1];
    });
    let mesh = &context.unwrap().scene.meshes[FIRST_MESH];
    assert_eq!((&mesh.shape.positions, &mesh.indices), (&vec![Vec3::ZERO, Vec3::X, Vec3::Y], &vec![0, 1, 2]));
    assert_eq!(mesh.shape.normals, [Vec3::Z, Vec3::X, Vec3::Z]);
    assert_eq!(mesh.uv_sets, [[Vec2::ZERO; 3]]);
}

#[test]
fn rejects_scene_without_valid_faces() {
    let result = corrupt_and_repair(|context| context.scene.meshes[FIRST_MESH].indices[0] = 3);
    assert!(result.err().unwrap().to_string().contains("nothing to show"));
}

#[test]
fn sorts_cyclic_hierarchy_topologically() {
    let context = corrupt_and_repair(|context| {
        let create_node = |parent, offset| Node {
            parent: Some(Id::new(parent)),
            transform: NodeTransform::from_translation(offset),
            ..Node::default()
        };
        context.scene.nodes =
            [create_node(2, DVec3::X), create_node(0, DVec3::Y), create_node(1, DVec3::NAN)].into_iter().collect();
    });
    let scene = context.unwrap().scene;
    assert!(scene.nodes.iter_with_ids().all(|(id, node)| node.parent < Some(id)));
    assert_eq!(Pose::from_rest_state(&scene).bounds.min, DVec3::new(1.0, 1.0, 0.0));
}

#[test]
fn removes_maps_only_from_meshes_without_uvs() {
    let context = corrupt_and_repair(|context| {
        let without_uvs = context.scene.meshes[FIRST_MESH].clone();
        let material = context.material_mut(without_uvs.material);
        material
            .maps
            .insert(TextureSlot::BaseColor, TextureMap { uv_set: 1, ..TextureMap::new(Id::new(0), ColorChannel::Red) });
        (material.roughness, material.opacity) = (f32::NAN, 7.0);
        let with_uvs = context.scene.meshes.push(Mesh { uv_sets: vec![vec![Vec2::ZERO; 3]], ..without_uvs });
        context.scene.instances.push(NodeMesh::without_skin(Id::new(0), with_uvs));
    });
    let context = context.unwrap();
    let [without_uvs, with_uvs] = [0, 1].map(|mesh| context.material(context.scene.meshes[Id::new(mesh)].material));
    assert_eq!((without_uvs, with_uvs.maps[&TextureSlot::BaseColor].uv_set), (&Material::default(), 0));
}

#[test]
fn removes_invalid_skins_and_tracks() {
    let context = corrupt_and_repair(|context| {
        let (scene, node) = (&mut context.scene, Id::new(0));
        let skin = scene.skins.push(Skin { joints: vec![Joint { node, joint_from_mesh: DAffine3::IDENTITY }] });
        scene.instances[Id::new(0)].skin = Some(skin);
        scene.meshes[FIRST_MESH].influence_sets = vec![vec![JointInfluences { joints: [1; 4], weights: [0.25; 4] }; 3]];
        let (property, interpolation) = (AnimatedProperty::Scale, KeyframeInterpolation::Linear);
        let create_track = |times: [f32; 2], count| AnimationTrack {
            node,
            property,
            interpolation,
            times: times.into(),
            values: vec![1.0; count],
        };
        let tracks = vec![create_track([0.0, 2.0], 6), create_track([0.0, 3.0], 5), create_track([4.0, 0.0], 6)];
        scene.clips.push(AnimationClip { name: String::new(), duration: f32::NAN, tracks });
    });
    let scene = context.unwrap().scene;
    assert_eq!(
        (scene.instances[Id::new(0)].skin, scene.clips[0].tracks.len(), scene.clips[0].duration),
        (None, 1, 2.0)
    );
}
