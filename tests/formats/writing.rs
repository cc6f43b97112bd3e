//! Exports models and imports them again.

use std::{fs, sync::Arc};

use glam::{Affine2, DAffine3, DMat3, DVec3, Vec2, Vec3, dvec3, vec2, vec3};
use micro3d::{
    export::{EXPORT_FORMATS, ModelExport},
    geometry::{MeshAnalysis, procedural_meshes::ProceduralMesh},
    scene::*,
};
use proptest::prelude::*;

use crate::support::*;

/// A slot, and a modification of its default map.
type MapModifier = (TextureSlot, fn(TextureMap) -> TextureMap);

fn create_instance(scene: Scene, world_from_file: DAffine3) -> SceneInstance {
    let pose = Arc::new(Pose::from_rest_state(&scene));
    SceneInstance::new(Arc::new(scene), pose, world_from_file)
}

fn create_cube() -> Scene {
    ProceduralMesh::from_path("solid:hexahedron".as_ref()).unwrap().build_scene()
}

fn create_export(objects: &[SceneInstance], meters_per_unit: Option<f64>) -> ModelExport {
    let objects = objects.iter().map(|object| ("part\nv 9 9 9".to_owned(), object.clone())).collect();
    ModelExport { objects, meters_per_unit, ..ModelExport::default() }
}

/// Returns the imported scene and the writer's warnings.
fn round_trip_objects(extension: &str, objects: &[SceneInstance], meters_per_unit: Option<f64>) -> (Scene, String) {
    let (directory, name) = (TestDirectory::with_files(&[]), format!("a #1.{extension}"));
    let warnings = create_export(objects, meters_per_unit).write_file(&directory.join_path(&name)).unwrap();
    assert!(fs::read_dir(directory.join_path("")).unwrap().all(|entry| entry.unwrap().path().is_file()));
    (directory.load_model(&name).unwrap().scene, warnings.join("\n"))
}

fn compute_y_up_bounds(scene: &Scene) -> [DVec3; 2] {
    let bounds = Pose::from_rest_state(scene).bounds.transform_by(&DAffine3::from_mat3(scene.up.rotation_to_y_up()));
    [bounds.min, bounds.max]
}

/// Each of `maps` uses one image of two pixels, which differ in every channel.
fn create_textured_cube(material: Material, maps: &[MapModifier]) -> SceneInstance {
    let mut appearance = MaterialLibrary::default();
    let pixels = PixelData::Rgba(vec![10, 20, 30, 40, 200, 210, 220, 230]);
    let image = appearance.images.push(Arc::new(Image::new("two", 2, 1, pixels)));
    let maps = maps.iter().map(|(slot, modify)| (*slot, modify(TextureMap::new(image, ColorChannel::Red)))).collect();
    appearance.materials.push(Material { maps, ..material });
    create_instance(Scene { appearance: Arc::new(appearance), ..create_cube() }, DAffine3::IDENTITY)
}

/// Returns the value that `slot` reads from each of the two pixels.
fn read_slot_bytes(scene: &Scene, slot: TextureSlot) -> [u8; 2] {
    let channel = get_mesh_material(scene, 0).maps[&slot].channel as usize;
    [0, 1].map(|pixel| get_slot_image(scene, slot).unwrap().pixels.read_pixel(pixel)[channel])
}

proptest! {
    #![proptest_config(create_seeded_config(24))]

    #[test]
    fn preserves_volume_and_bounds_under_any_transform(
        axes in prop::array::uniform9(-2.0..2.0),
        translation in prop_oneof![Just(DVec3::ONE), Just(dvec3(LARGE_COORDINATE, 300.0, -LARGE_COORDINATE))],
    ) {
        let axes = DMat3::from_cols_array(&axes);
        prop_assume!(axes.determinant().abs() > 0.1);
        let object = create_instance(create_cube(), DAffine3::from_mat3_translation(axes, translation));
        let (volume, bounds) = (axes.determinant().abs() * 8.0 / 27f64.sqrt(), object.world_bounds());
        for format in EXPORT_FORMATS {
            let (scene, _) = round_trip_objects(format.extension, std::slice::from_ref(&object), None);
            let (analysis, [min, max]) = (MeshAnalysis::from_rest_pose(&scene), compute_y_up_bounds(&scene));
            prop_assert!(analysis.is_watertight() && (analysis.signed_volume - volume).abs() < 1e-4, "{}", format.name);
            prop_assert!(min.abs_diff_eq(bounds.min, 1e-5) && max.abs_diff_eq(bounds.max, 1e-5), "{}", format.name);
        }
    }
}

#[test]
fn converts_units_per_format_and_instances_meshes_in_glb() {
    let first = create_instance(create_cube(), DAffine3::from_scale(DVec3::splat(3f64.sqrt())));
    let second = SceneInstance {
        world_from_file: DAffine3::from_translation(DVec3::X * 9.0) * first.world_from_file,
        ..first.clone()
    };
    let hidden =
        SceneInstance { hidden_instances: Some([true].into()), ..create_instance(create_cube(), DAffine3::IDENTITY) };
    for format in EXPORT_FORMATS {
        let (scene, _) =
            round_trip_objects(format.extension, &[first.clone(), hidden.clone(), second.clone()], Some(0.01));
        let is_glb = format.extension == "glb";
        let expected_max = match format.extension {
            "glb" => 0.1,
            "stl" => 100.0,
            _ => 10.0,
        };
        assert!((compute_y_up_bounds(&scene)[1].x / expected_max - 1.0).abs() < 1e-6, "{}", format.name);
        assert_eq!(scene.count_primitives(Topology::Triangles), 24, "{}", format.name);
        assert!(!is_glb || (scene.meshes.len(), scene.instances.len()) == (1, 2));
    }
}

#[test]
fn glb_preserves_all_material_layers() {
    #[rustfmt::skip]
    let layered = Material {
        name: "All \"layers\"".into(), base_color: vec3(0.1, 0.2, 0.3), opacity: 0.9, alpha_mode: AlphaMode::Mask { cutoff: 0.3 },
        metallic: 0.2, roughness: 0.7, emissive: Vec3::X, emissive_strength: 4.0, ior: 1.7, specular: 0.5, specular_color: Vec3::Y,
        clearcoat: 0.6, clearcoat_roughness: 0.1, sheen_color: Vec3::Z, sheen_roughness: 0.3, transmission: 0.4, thickness: 2.0,
        attenuation_distance: Some(3.0), attenuation_color: Vec3::Y, dispersion: 0.5, iridescence: 0.8, iridescence_ior: 1.9,
        iridescence_thickness_maximum: 500.0, anisotropy_strength: 0.6, anisotropy_rotation: 1.0, diffuse_transmission: 0.2,
        diffuse_transmission_color: Vec3::X, double_sided: false, ..Material::default()
    };
    let (scene, warnings) = round_trip_objects("glb", &[create_textured_cube(layered.clone(), &[])], None);
    assert_eq!((get_mesh_material(&scene, 0), &*warnings), (&layered, ""));
}

#[test]
fn repacks_texture_channels_per_format() {
    let maps: [MapModifier; _] = [
        (TextureSlot::BaseColor, |map| map),
        (TextureSlot::Opacity, |map| TextureMap { channel: ColorChannel::Green, ..map }),
        (TextureSlot::Roughness, |map| TextureMap { range: [1.0, 0.0], ..map }),
        (TextureSlot::Normal, |map| TextureMap { flip_green: true, ..map }),
    ];
    let white = Material { base_color: Vec3::ONE, roughness: 1.0, metallic: 0.5, ..Material::default() };
    let objects = [create_textured_cube(Material { alpha_mode: AlphaMode::Blend, ..white }, &maps)];
    for extension in ["glb", "obj"] {
        let (scene, warnings) = round_trip_objects(extension, &objects, None);
        let actual = [TextureSlot::BaseColor, TextureSlot::Opacity, TextureSlot::Roughness]
            .map(|slot| read_slot_bytes(&scene, slot));
        assert_eq!((actual, &*warnings), ([[10, 200], [20, 210], [245, 55]], ""), "{extension}");
        assert_eq!(
            get_slot_image(&scene, TextureSlot::Normal).unwrap().to_rgba_bytes()[..3],
            [10, 235, 30],
            "{extension}"
        );
        assert_eq!(get_mesh_material(&scene, 0).metallic, 0.5, "{extension}");
        assert!(extension == "obj" || read_slot_bytes(&scene, TextureSlot::Metallic) == [255; 2]);
    }
    let (scene, warnings) = round_trip_objects("ply", &objects, None);
    assert_eq!(
        get_slot_image(&scene, TextureSlot::BaseColor).unwrap().to_rgba_bytes(),
        [10, 20, 30, 20, 200, 210, 220, 210]
    );
    assert!(warnings.contains("maps other than base colour"), "{warnings}");
    assert!(round_trip_objects("stl", &objects, None).1.contains("textures"));
}

#[test]
fn preserves_rotated_and_mirrored_uv_transform() {
    let apply_transform =
        |map| TextureMap { uv_transform: Affine2::from_scale_angle_translation(vec2(2.0, -3.0), 0.5, Vec2::X), ..map };
    let object = create_textured_cube(Material::default(), &[(TextureSlot::BaseColor, apply_transform)]);
    let compute_uvs = |scene: &Scene| -> Vec<Vec2> {
        let (mesh, map) = (scene.meshes.first().unwrap(), &get_mesh_material(scene, 0).maps[&TextureSlot::BaseColor]);
        mesh.indices.iter().map(|&index| map.uv_transform.transform_point2(mesh.uv_sets[0][index as usize])).collect()
    };
    for extension in ["glb", "obj", "ply"] {
        let (scene, _) = round_trip_objects(extension, std::slice::from_ref(&object), None);
        assert!(
            compute_uvs(&scene).iter().zip(compute_uvs(&object.scene)).all(|(a, b)| a.abs_diff_eq(b, 1e-5)),
            "{extension}"
        );
    }
}

#[test]
fn glb_preserves_variants_lights_and_cameras_in_metres() {
    let mut scene = create_cube();
    let red =
        Arc::make_mut(&mut scene.appearance).materials.push(Material { base_color: Vec3::X, ..Material::default() });
    scene.variants.push(MaterialVariant { name: "Red".into(), material_assignments: vec![(MeshId::new(0), red)] });
    let node = scene.nodes.push(Node { transform: NodeTransform::from_translation(DVec3::Z * 8.0), ..Node::default() });
    let light = Light {
        name: "Bulb".into(),
        kind: LightKind::Point,
        color: Vec3::ONE,
        intensity: 8.0,
        range: Some(6.0),
        extras: None,
    };
    scene.lights.push((node, light.clone()));
    scene.cameras.push(FileCamera::new("Front".into(), node, CameraProjection::Orthographic { height: 4.0 }));
    scene.clips.push(AnimationClip::default());

    let (scene, warnings) = round_trip_objects("glb", &[create_instance(scene, DAffine3::IDENTITY)], Some(0.5));
    assert_eq!(scene.appearance.materials[scene.variants[0].material_assignments[0].1].base_color, Vec3::X);
    assert_eq!(scene.lights[0].1, Light { intensity: 2.0, range: Some(3.0), ..light });
    assert_eq!(scene.cameras[0].lens, CameraProjection::Orthographic { height: 2.0 });
    assert_eq!(Pose::from_rest_state(&scene).file_from_node(scene.cameras[0].node).translation, DVec3::Z * 4.0);
    assert!(warnings.starts_with("Animation"), "{warnings}");
}

#[test]
fn obj_and_ply_warn_about_lost_sampler_state_and_sidedness() {
    let get_warnings = |extension, wrap, nearest, double_sided| {
        let mut object = create_textured_cube(
            Material { double_sided, ..Material::default() },
            &[(TextureSlot::BaseColor, |map| map)],
        );
        let map = Arc::make_mut(&mut object.appearance).materials[MaterialId::new(0)].maps.values_mut().next().unwrap();
        (map.sampler.wrap, map.sampler.nearest) = (wrap, nearest);
        round_trip_objects(extension, &[object], None).1
    };
    let repeat = [WrapMode::Repeat; 2];
    for extension in ["obj", "ply"] {
        assert_eq!(get_warnings(extension, repeat, false, true), "");
        assert!(get_warnings(extension, [WrapMode::Clamp, WrapMode::Repeat], false, true).contains("wrap modes"));
        assert!(get_warnings(extension, [WrapMode::Mirror; 2], false, true).contains("wrap modes"));
        assert_eq!(
            get_warnings(extension, [WrapMode::Clamp; 2], false, true).contains("wrap modes"),
            extension == "ply"
        );
        assert!(get_warnings(extension, repeat, true, true).contains("texture filtering"));
        assert!(get_warnings(extension, repeat, false, false).contains("single-sided"));
    }
    assert_eq!(get_warnings("glb", [WrapMode::Mirror; 2], true, false), "");
}

#[test]
fn obj_and_ply_preserve_vertex_colors_with_base_color_map() {
    let mut object = create_textured_cube(Material::default(), &[(TextureSlot::BaseColor, |map| map)]);
    let mesh = &mut Arc::make_mut(&mut object.scene).meshes[MeshId::new(0)];
    mesh.colors = vec![[u16::MAX, 0, 0, u16::MAX]; mesh.shape.positions.len()];
    for name in ["model.obj", "model.ply"] {
        let directory = TestDirectory::with_files(&[]);
        create_export(std::slice::from_ref(&object), None).write_file(&directory.join_path(name)).unwrap();
        // The reader shows the map in place of the colours, unless the map is missing.
        fs::remove_file(directory.join_path("model_image1.png")).unwrap();
        assert_eq!(
            directory.load_model(name).unwrap().scene.meshes.first().unwrap().colors[0],
            [u16::MAX, 0, 0, u16::MAX]
        );
    }
}

#[test]
fn writes_obj_normal_map_as_norm_and_map_bump() {
    let (directory, object) = (
        TestDirectory::with_files(&[]),
        create_textured_cube(Material::default(), &[(TextureSlot::Normal, |map| map)]),
    );
    create_export(&[object], None).write_file(&directory.join_path("model.obj")).unwrap();
    let library = fs::read_to_string(directory.join_path("model.mtl")).unwrap();
    assert!(library.ends_with("norm -bm 1 model_image1.png\nmap_Bump -bm 1 model_image1.png\n"), "{library}");
}
