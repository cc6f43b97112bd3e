use glam::{DAffine3, Vec2, Vec3};

use super::*;
use crate::scene::{
    AlphaMode, ColorChannel, Id, Image, Material, MaterialLibrary, MorphTarget, Node, NodeMesh, NodeTransform,
    OrbitCamera, PixelData, TextureMap, TextureSlot, WrapMode,
};

const DISTANT_ORIGIN: DVec3 = DVec3::new(500_000.0, 5_400_000.0, 300.0);

/// A grid of `resolution` × `resolution` unit quads that face +Z, in a scrambled order.
fn create_grid_mesh(resolution: u32) -> Mesh {
    let quads = (0..resolution * resolution).map(|index| index * 7919 % (resolution * resolution));
    let corners = [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)];
    let quad = |quad_index: u32| {
        corners.map(|(x, y)| Vec3::new((quad_index % resolution + x) as f32, (quad_index / resolution + y) as f32, 0.0))
    };
    Mesh::new(
        Topology::Triangles,
        quads.flat_map(quad).collect(),
        (0..6 * resolution * resolution).collect(),
        Id::new(0),
    )
}

fn create_scene(mesh: Mesh, positions: impl IntoIterator<Item = DVec3>) -> Scene {
    let materials = [Material { double_sided: false, ..Material::default() }].into_iter().collect();
    let mut scene =
        Scene { appearance: Arc::new(MaterialLibrary { materials, ..Default::default() }), ..Scene::default() };
    let mesh = scene.meshes.push(mesh);
    for position in positions {
        let node = scene.nodes.push(Node { transform: NodeTransform::from_translation(position), ..Node::default() });
        scene.instances.push(NodeMesh::without_skin(node, mesh));
    }
    scene
}

fn build_pick_index(scene: Scene) -> (SceneInstance, PickIndex) {
    let object = SceneInstance::from_normalized_scene(Arc::new(scene));
    let index = PickIndex::new(&object.scene, object.pose.clone());
    (object, index)
}

/// A ray along -Z through `point`, which is in file space.
fn create_ray_through(object: &SceneInstance, point: DVec3) -> PickRay {
    PickRay::new(object.world_from_file.transform_point3(point) + DVec3::Z * 10.0, DVec3::NEG_Z)
}

#[test]
fn hits_every_quad_at_large_coordinates() {
    let (object, index) = build_pick_index(create_scene(create_grid_mesh(20), [DISTANT_ORIGIN]));
    for quad in 0..400 {
        let corner = DISTANT_ORIGIN + DVec3::new(f64::from(quad % 20), f64::from(quad / 20), 0.0);
        let hit = index.pick_mesh(&object, create_ray_through(&object, corner + DVec3::new(0.75, 0.25, 0.0))).unwrap();
        assert!(hit.point.abs_diff_eq(corner + DVec3::new(0.75, 0.25, 0.0), 1e-6), "{hit:?}");
        assert_eq!(hit.corners, [corner, corner + DVec3::X, corner + DVec3::X + DVec3::Y]);
        assert!(
            index.pick_mesh(&object, create_ray_through(&object, corner + 0.5)).is_some(),
            "slipped through an edge"
        );
    }
    assert_eq!(index.pick_mesh(&object, create_ray_through(&object, DISTANT_ORIGIN - 0.01)), None);
}

#[test]
fn hits_nearest_visible_unclipped_instance() {
    let (mut object, index) =
        build_pick_index(create_scene(create_grid_mesh(1), (0..1000).map(|layer| DVec3::Z * f64::from(layer))));
    let ray = create_ray_through(&object, DVec3::new(0.3, 0.6, 0.0));
    let layer = |object: &SceneInstance, ray| index.pick_mesh(object, ray).map(|hit| hit.primitive.unwrap().0.index());
    let plane =
        crate::math::Plane::from_point_normal(object.world_from_file.transform_point3(DVec3::Z * 400.5), DVec3::Z)
            .unwrap();
    assert_eq!(layer(&object, ray), Some(999));
    assert_eq!(layer(&object, ray.clip_by_plane(plane)), Some(400));
    object.hidden_instances = Some((0..1000).map(|layer| layer > 100).collect());
    assert_eq!(layer(&object, ray), Some(100));
    assert_eq!(layer(&object, ray.clip_by_plane(plane.flip_normal())), None);
}

#[test]
fn hits_back_face_only_if_double_sided() {
    let (mut object, index) = build_pick_index(create_scene(create_grid_mesh(1), [DVec3::ZERO]));
    let from_behind = PickRay::new(DVec3::new(0.1, 0.5, -3.0), DVec3::Z);
    assert_eq!(index.pick_mesh(&object, from_behind), None);
    Arc::make_mut(&mut object.appearance).materials[Id::new(0)].double_sided = true;
    assert_eq!(index.pick_mesh(&object, from_behind).unwrap().distance, 3.0);
}

#[test]
fn hits_mesh_at_morphed_position() {
    let mut mesh = create_grid_mesh(20);
    let positions = vec![Vec3::X * 50.0; mesh.shape.positions.len()];
    mesh.morph_targets.push(MorphTarget { offsets: MeshShape { positions, ..MeshShape::default() } });
    let mut scene = create_scene(mesh, [DVec3::ZERO]);
    scene.nodes[Id::new(0)].morph_weights = vec![1.0];
    let (object, index) = build_pick_index(scene);
    assert_eq!(index.pick_mesh(&object, create_ray_through(&object, DVec3::new(5.2, 5.1, 0.0))), None);
    let hit = index.pick_mesh(&object, create_ray_through(&object, DVec3::new(55.2, 5.1, 0.0))).unwrap();
    assert_eq!(hit.corners[0], DVec3::new(55.0, 5.0, 0.0));
}

#[test]
fn hits_points_and_lines_within_tolerance() {
    for (topology, orthographic) in [(Topology::Points, false), (Topology::Points, true), (Topology::Lines, false)] {
        let positions = (0..1000).map(|step| Vec3::X * step as f32).collect();
        let mesh = Mesh::new(topology, positions, (0..1000).collect(), Id::new(0));
        let (object, index) = build_pick_index(create_scene(mesh, [DVec3::ZERO]));
        let object = SceneInstance { world_from_file: DAffine3::IDENTITY, ..object };
        let focus = Vec3::X * 700.0;
        let camera = OrbitCamera { focus, azimuth: 0.0, elevation: 0.0, orthographic, ..OrbitCamera::default() };
        let hit = index.pick_mesh(&object, camera.generate_ray(Vec2::Y * 0.009, 0.01)).unwrap();
        assert!(hit.point.abs_diff_eq(focus.as_dvec3(), 1e-6), "{hit:?}");
        assert_eq!(index.pick_mesh(&object, camera.generate_ray(Vec2::Y * 0.011, 0.01)), None);
        let hit_between_points = index.pick_mesh(&object, camera.generate_ray(Vec2::X * 0.2, 0.01));
        assert_eq!(hit_between_points.is_some(), topology == Topology::Lines);
    }
}

/// A unit quad with u = x and a vertex alpha of 1 - y.
fn create_alpha_quad(alpha_mode: AlphaMode, wrap: WrapMode, uv_scale: f32) -> (SceneInstance, PickIndex) {
    let mut mesh = create_grid_mesh(1);
    mesh.uv_sets = vec![mesh.shape.positions.iter().map(|position| position.truncate()).collect()];
    mesh.colors = mesh.shape.positions.iter().map(|position| [65535 * (1 - position.y as u16); 4]).collect();
    let mut scene = create_scene(mesh, [DVec3::ZERO]);
    let library = Arc::make_mut(&mut scene.appearance);
    let image = library.images.push(Arc::new(Image::new("alpha", 4, 1, PixelData::Grey(vec![0, 0, 255, 255]))));
    let mut map = TextureMap::new(image, ColorChannel::Red);
    (map.sampler.wrap, map.uv_transform) = ([wrap; 2], glam::Affine2::from_scale(Vec2::splat(uv_scale)));
    library.materials[Id::new(0)] =
        Material { alpha_mode, maps: [(TextureSlot::Opacity, map)].into(), transmission: 1.0, ..Material::default() };
    build_pick_index(scene)
}

fn is_hit_at((object, index): &(SceneInstance, PickIndex), [x, y]: [f64; 2]) -> bool {
    index.pick_mesh(object, create_ray_through(object, DVec3::new(x, y, 0.0))).is_some()
}

#[test]
fn skips_points_that_fail_alpha_test() {
    // The opacities at these points are 0, 0.38, 0.57, 0.9 and 0.1.
    let points = [[0.25, 0.1], [0.475, 0.05], [0.525, 0.05], [0.75, 0.1], [0.75, 0.9]];
    for (alpha_mode, expected) in [
        (AlphaMode::Opaque, [true; 5]),
        (AlphaMode::Mask { cutoff: 0.5 }, [false, false, true, true, false]),
        (AlphaMode::Blend, [false, true, true, true, true]),
    ] {
        let quad = create_alpha_quad(alpha_mode, WrapMode::Repeat, 1.0);
        assert_eq!(points.map(|point| is_hit_at(&quad, point)), expected, "{alpha_mode:?}");
    }
}

#[test]
fn alpha_test_applies_uv_transform_and_wrap_mode() {
    for (wrap, expected) in
        [(WrapMode::Repeat, [false, true]), (WrapMode::Mirror, [true, false]), (WrapMode::Clamp, [true, true])]
    {
        let quad = create_alpha_quad(AlphaMode::Mask { cutoff: 0.5 }, wrap, 2.0);
        assert_eq!([0.625, 0.875].map(|x| is_hit_at(&quad, [x, 0.1])), expected, "{wrap:?}");
    }
}
