//! Debug views: material channels, UVs, wireframe, back faces, normals and the skeleton.

use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec2, Vec2, Vec3, Vec4};
use micro3d::{
    geometry::debug_geometry::{build_normal_lines, build_skeleton_lines},
    math::color::encode_srgb,
    scene::*,
};

use crate::{fixture::*, scene_builder::*};

#[apply(test_on_both_profiles)]
fn outputs_material_property_in_each_debug_channel() {
    let material = Material {
        specular: 0.1,
        specular_color: Vec3::new(0.2, 0.3, 0.4),
        ior: 1.3,
        clearcoat: 0.25,
        clearcoat_roughness: 0.35,
        sheen_color: Vec3::new(0.5, 0.1, 0.2),
        sheen_roughness: 0.45,
        transmission: 0.55,
        thickness: 0.4,
        attenuation_distance: Some(0.4),
        attenuation_color: Vec3::new(0.9, 0.5, 0.3),
        dispersion: 0.6,
        diffuse_transmission: 0.65,
        diffuse_transmission_color: Vec3::new(0.7, 0.6, 0.1),
        iridescence: 0.75,
        iridescence_thickness_maximum: 360.0,
        anisotropy_strength: 0.85,
        anisotropy_rotation: std::f32::consts::FRAC_PI_2,
        ..create_lambertian(0.5)
    };
    let (number, color) = (Vec3::splat, |linear: Vec3| linear.map(encode_srgb));
    let direction = |axis: Vec3| axis * 0.5 + 0.5;
    let mut fixture = RenderFixture::new();
    fixture.size = UVec2::splat(8);
    fixture.set_model(SceneBuilder::from_mesh(
        Mesh { colors: vec![[65535, 13107, 0, 65535]; 4], ..create_wall(0.0) },
        material.clone(),
    ));
    for (channel, expected) in [
        ("vertex_color", color(Vec3::new(1.0, 0.2, 0.0))),
        ("mesh_normal", direction(Vec3::Z)),
        ("tangent", direction(Vec3::X)),
        ("specular", number(0.1)),
        ("specular_color", color(material.specular_color)),
        ("ior", number(0.15)),
        ("clearcoat", number(0.25)),
        ("clearcoat_roughness", number(0.35)),
        ("clearcoat_normal", direction(Vec3::Z)),
        ("sheen_color", color(material.sheen_color)),
        ("sheen_roughness", number(0.45)),
        ("transmission", number(0.55)),
        ("thickness", number(0.2)),
        ("attenuation", color(material.attenuation_color)),
        ("dispersion", number(0.6)),
        ("diffuse_transmission", number(0.65)),
        ("diffuse_transmission_color", color(material.diffuse_transmission_color)),
        ("iridescence", number(0.75)),
        ("iridescence_thickness", number(0.3)),
        ("anisotropy", number(0.85)),
        ("anisotropy_direction", direction(Vec3::Y)),
    ] {
        fixture.apply_settings(&format!("view.channel={channel}"));
        assert_near!(
            fixture.render_display(RenderMode::Interactive).compute_mean(),
            expected.extend(1.0),
            0.005,
            channel
        );
    }
}

#[apply(test_on_both_profiles)]
fn draws_uv_checker_only_for_existing_uv_set() {
    let mut fixture = RenderFixture::new();
    fixture.set_model(SceneBuilder::from_mesh(create_wall(0.0), create_lambertian(0.5)));
    fixture.apply_settings("view.channel=uv_checker");
    for (index, pixel) in fixture.render_linear(RenderMode::Interactive).pixels.into_iter().enumerate() {
        assert_eq!(pixel.truncate().min_element() > 0.45, (index % 32 / 4 + index / 128) % 2 == 0, "{index}");
    }
    fixture.apply_settings("view.uv_set=2");
    fixture
        .render_linear(RenderMode::Interactive)
        .pixels
        .into_iter()
        .for_each(|pixel| assert_near!(pixel.truncate(), Vec3::splat(0.2), 0.001));
}

#[apply(test_on_both_profiles)]
fn draws_uv_layout_independently_of_camera() {
    let mut mesh = create_sphere(Vec3::ZERO, 0.3);
    // Mirrored, in the top right quarter of the image.
    mesh.uv_sets[0].iter_mut().for_each(|uv| *uv = Vec2::new(1.0 - uv.x / 2.0, uv.y / 2.0));
    let mut fixture = RenderFixture::new();
    fixture.size = UVec2::splat(100);
    fixture.set_model(SceneBuilder::from_mesh(mesh, Material { base_color: Vec3::X, ..create_lambertian(0.0) }));
    fixture.apply_settings("view.channel=uv_layout wireframe.opacity=0");
    for view_direction in [Vec3::Z, Vec3::new(-1.0, 2.0, -1.0)] {
        fixture.set_orthographic_view(view_direction, 2.0);
        let pixels = fixture.render_linear(RenderMode::Accumulated).pixels;
        for (index, pixel) in pixels.into_iter().enumerate() {
            let (x, y) = (index % 100, index / 100);
            if ![x, y].iter().any(|coordinate| [3, 4, 49, 50, 95, 96].contains(coordinate)) {
                assert_eq!(pixel.x > pixel.y, (50..96).contains(&x) && (4..50).contains(&y), "{x}, {y}");
            }
        }
    }
}

#[apply(test_on_both_profiles)]
fn draws_only_visible_wireframe_edges() {
    let mut fixture = RenderFixture::new();
    fixture.size = UVec2::splat(64);
    let lower_right = create_quad(Vec3::new(0.5, -0.5, 0.5), Vec3::Y * 0.5, Vec3::NEG_X * 0.5);
    fixture.set_model(
        SceneBuilder::from_mesh(create_wall(0.0), create_unlit(Vec3::ONE))
            .with_mesh(lower_right, create_unlit(Vec3::ONE)),
    );
    fixture.apply_settings("wireframe.enabled=true wireframe.color=#000000 wireframe.opacity=1");
    let edges = [[-1.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, -1.0], [0.0, -1.0, 1.0, 0.0]];
    let edges = edges.map(|[x, y, to_x, to_y]| (Vec3::new(x, y, 0.0), Vec3::new(to_x - x, to_y - y, 0.0)));
    for mode in RENDER_MODES {
        let image = fixture.render_linear(mode);
        let distance = |point: Vec3, (start, span): (Vec3, Vec3)| {
            point.distance(start + span * ((point - start).dot(span) / span.length_squared()).clamp(0.0, 1.0))
        };
        let is_near = |point, edge| distance(point, edge) < 2.0 * image.get_world_pixel_size();
        let is_interior =
            |point: Vec3| point.abs().max_element() < 0.95 && !edges.iter().any(|&edge| is_near(point, edge));
        assert_eq!(image.compute_mean_where(is_interior), Vec4::ONE);
        for edge in edges {
            assert!(image.compute_mean_where(|point| is_near(point, edge)).x < 0.82, "{edge:?} {mode:?}");
        }
    }
}

#[apply(test_on_both_profiles)]
fn highlights_back_faces_of_single_sided_materials() {
    let square = |x: f32, y: f32, facing: f32| create_quad(Vec3::new(x, y, 0.0), Vec3::X * 0.4 * facing, Vec3::Y * 0.4);
    let green = create_unlit(Vec3::Y);
    let mirror = DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0));
    let model = (SceneBuilder::from_mesh(square(-0.5, 0.5, 1.0), green.clone())
        .with_mesh(square(0.5, 0.5, -1.0), green.clone()))
    .with_mesh(square(0.5, -0.5, -1.0), Material { double_sided: true, ..green.clone() })
    .with_instances(square(0.5, -0.5, 1.0), green, &[mirror]);
    let mut fixture = RenderFixture::new();
    fixture.set_model(model);
    fixture.apply_settings("view.back_faces=true");
    for mode in RENDER_MODES {
        let image = fixture.render_linear(mode);
        for [x, y] in [[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]] {
            assert_eq!(image.sample_rgb(Vec3::new(x, y, 0.0)).max_position(), usize::from(x < 0.0), "{x}, {y}");
        }
    }
}

#[apply(test_on_both_profiles)]
fn transforms_normal_lines_and_samples_them_uniformly() {
    let scale = DVec3::new(2.0, 1.0, -0.5);
    let transforms = [DAffine3::from_scale(scale); 20];
    let spheres = SceneBuilder::default()
        .with_instances(create_sphere(Vec3::ZERO, 1.0), create_lambertian(1.0), &transforms)
        .into_instance();
    let segments = build_normal_lines(&[spheres], 0.1).segments;
    assert_eq!(segments.len(), 20_000);
    for &[point, tip] in segments.iter() {
        assert_near!(tip - point, 0.1 * (point / (scale * scale).as_vec3()).normalize(), 1e-5);
    }
    assert_near!(segments.iter().map(|[point, _]| *point).sum::<Vec3>() / 20_000.0, Vec3::ZERO, 0.05);

    let cube = SceneBuilder::from_mesh(create_box(Vec3::NEG_ONE, Vec3::ONE), create_lambertian(1.0)).into_instance();
    let tips: Vec<_> =
        build_normal_lines(&[cube], 0.5).segments.iter().map(|[_, tip]| tip.abs().max_element()).collect();
    assert_eq!(tips, [1.5; 12]);
}

#[apply(test_on_both_profiles)]
fn connects_joints_across_intermediate_nodes_and_draws_bones_in_front() {
    let mut scene =
        (*SceneBuilder::from_mesh(create_wall(1.0), create_unlit(Vec3::ZERO)).into_instance().scene).clone();
    let mut parent = None;
    let nodes = [-0.8, 0.8, 0.8].map(|up| {
        let transform = NodeTransform::from_translation(DVec3::Y * up);
        *parent.insert(scene.nodes.push(Node { parent, transform, ..Node::default() }))
    });
    let joint = |node| Joint { node, joint_from_mesh: DAffine3::IDENTITY };
    scene.skins.push(Skin { joints: vec![joint(nodes[0]), joint(nodes[2])] });
    let mut fixture = RenderFixture::new();
    fixture.objects = vec![SceneInstance {
        world_from_file: DAffine3::IDENTITY,
        ..SceneInstance::from_normalized_scene(Arc::new(scene))
    }];
    let [bones, joints] = build_skeleton_lines(&fixture.objects);
    assert_eq!((bones.segments.len(), joints.segments.len()), (12, 6));

    fixture.apply_settings("view.skeleton=true");
    for mode in RENDER_MODES {
        for (point, pixel) in fixture.render_display(mode).iter_world_pixels().filter(|(point, _)| point.x.abs() < 0.05)
        {
            if (point.y.abs() - 0.8).abs() > 0.15 {
                assert_eq!(pixel.x > 0.3, point.y.abs() < 0.8, "{point}");
            }
        }
    }
}
