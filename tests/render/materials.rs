//! Vertex attributes, materials and textures, mostly checked through the debug channels.

use std::sync::Arc;

use glam::{Affine2, DAffine3, DVec3, Vec2, Vec3, Vec4};
use micro3d::{geometry::generate_tangents, math::color::decode_srgb, scene::*};

use crate::{fixture::*, scene_builder::*};

fn render_normal(fixture: &mut RenderFixture, point: Vec3) -> Vec3 {
    fixture.apply_settings("view.channel=normal");
    fixture.render_linear(RenderMode::Interactive).sample_rgb(point) * 2.0 - 1.0
}

#[apply(test_on_both_profiles)]
fn outputs_exact_value_in_each_debug_channel() {
    let (mut fixture, texel) = (RenderFixture::new(), [51, 102, 153, 204]);
    let slots = [
        TextureSlot::BaseColor,
        TextureSlot::Opacity,
        TextureSlot::Roughness,
        TextureSlot::Metallic,
        TextureSlot::Occlusion,
        TextureSlot::Emissive,
    ];
    let material = Material { metallic: 1.0 / 3.0, emissive: Vec3::Y, ..create_dielectric(1.0, 0.5) };
    fixture.set_model(
        SceneBuilder::from_mesh(create_wall(0.0), assign_texture(material, &slots))
            .with_image(create_image(1, &[texel])),
    );
    fixture.apply_settings("tonemap.exposure=3 tonemap.operator=aces bloom.enabled=true bloom.threshold=0");
    for (setting, bytes) in [
        ("view.channel=base_color", [51, 102, 153]),
        ("view.channel=roughness", [51; 3]),
        ("view.channel=metallic", [51; 3]),
        ("view.channel=occlusion", [51; 3]),
        ("view.channel=emissive", [0, 102, 0]),
        ("view.channel=opacity", [255; 3]),
        ("view.channel=shaded shading.lighting=false", [51, 102, 153]),
        ("shading.textures=false", [255; 3]),
    ] {
        fixture.apply_settings(setting);
        for mode in RENDER_MODES {
            let expected = (Vec3::from(bytes.map(|byte: u8| f32::from(byte))) / 255.0).extend(1.0);
            fixture
                .render_display(mode)
                .pixels
                .iter()
                .for_each(|&pixel| assert_near!(pixel, expected, 1e-4, setting, mode));
        }
    }
}

#[apply(test_on_both_profiles)]
fn outputs_world_space_normals_without_srgb_encoding() {
    let mut fixture = RenderFixture::new();
    fixture.set_model(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), create_lambertian(1.0)));
    fixture.apply_settings("view.channel=normal");
    fixture.set_orthographic_view(Vec3::new(1.0, 2.0, -3.0), 2.0);
    fixture
        .render_display(RenderMode::Interactive)
        .iter_sphere_pixels()
        .for_each(|(normal, color)| assert_near!(color, normal * 0.5 + 0.5, 0.01));
}

#[apply(test_on_both_profiles)]
fn applies_uv_orientation_transform_and_wrap_mode() {
    let mut fixture = RenderFixture::new();
    let texels = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [128, 128, 128, 255]];
    let [red, green, blue, gray] = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::splat(decode_srgb(128.0 / 255.0))];
    for (shift, wrap, expected) in [
        (0.0, WrapMode::Repeat, [red, green, blue, gray]),
        (0.5, WrapMode::Repeat, [green, red, gray, blue]),
        (1.0, WrapMode::Mirror, [green, red, gray, blue]),
        (1.0, WrapMode::Clamp, [green, green, gray, gray]),
    ] {
        let mut material = assign_texture(create_unlit(Vec3::ONE), &[TextureSlot::BaseColor]);
        let map = material.maps.get_mut(&TextureSlot::BaseColor).unwrap();
        map.uv_transform = Affine2::from_translation(Vec2::X * shift);
        map.sampler = TextureSampler { wrap: [wrap; 2], nearest: true, ..TextureSampler::default() };
        fixture.set_model(SceneBuilder::from_mesh(create_wall(0.0), material).with_image(create_image(2, &texels)));
        let image = fixture.render_linear(RenderMode::Interactive);
        for ((x, y), color) in [(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)].into_iter().zip(expected) {
            assert_near!(image.sample_rgb(Vec3::new(x, y, 0.0)), color, 0.003, shift, wrap, x, y);
        }
    }
}

#[apply(test_on_both_profiles)]
fn culls_back_faces_unless_double_sided() {
    let mut fixture = RenderFixture::without_environment_light();
    fixture.set_orthographic_view(Vec3::NEG_Z, 2.0);
    for double_sided in [false, true] {
        fixture.set_model(
            SceneBuilder::from_mesh(create_wall(0.0), Material { double_sided, ..create_lambertian(1.0) })
                .with_directional_light(Vec3::NEG_Z),
        );
        for mode in RENDER_MODES {
            assert_near!(fixture.render_linear(mode).compute_mean(), Vec4::splat(f32::from(double_sided)), 0.005, mode);
        }
    }
}

#[apply(test_on_both_profiles)]
fn preserves_winding_and_normals_under_mirrored_nonuniform_scale() {
    let mut fixture = RenderFixture::new();
    let transforms = [(1.0, 0.5), (-2.0, -0.5)].map(|(scale_x, height)| {
        DAffine3::from_translation(DVec3::Y * height) * DAffine3::from_scale(DVec3::new(scale_x, 0.5, 1.0))
    });
    fixture.set_model(SceneBuilder::default().with_instances(
        create_quad(Vec3::ZERO, Vec3::new(1.0, 0.0, -1.0), Vec3::Y),
        create_lambertian(1.0),
        &transforms,
    ));
    assert_near!(render_normal(&mut fixture, Vec3::Y * 0.5), Vec3::new(1.0, 0.0, 1.0).normalize(), 0.005);
    assert_near!(render_normal(&mut fixture, Vec3::Y * -0.5), Vec3::new(-1.0, 0.0, 2.0).normalize(), 0.005);
}

/// Red tilts the normal toward the image's right and green toward its top, including under mirroring.
#[apply(test_on_both_profiles)]
fn applies_normal_map_identically_with_and_without_tangents() {
    let (mut fixture, texel) = (RenderFixture::new(), [191, 159, 233, 255]);
    let tangent_normal = (Vec3::new(191.0, 159.0, 233.0) / 127.5 - 1.0).normalize();
    let flipped = Vec3::new(-1.0, 1.0, 1.0);
    for case in 0..16 {
        let [has_tangents, mirrors_image, mirrors_instance, from_behind] = [1, 2, 4, 8].map(|bit| case & bit != 0);
        let (mut mesh, mut expected) = (
            create_wall(0.0),
            if mirrors_image != mirrors_instance { tangent_normal * flipped } else { tangent_normal },
        );
        mesh.uv_sets[0].iter_mut().filter(|_| mirrors_image).for_each(|uv| uv.x = 1.0 - uv.x);
        if has_tangents {
            generate_tangents(&mut mesh, 0);
        }
        let transform = DAffine3::from_scale(if mirrors_instance { flipped } else { Vec3::ONE }.as_dvec3());
        let material =
            assign_texture(Material { double_sided: true, ..create_lambertian(1.0) }, &[TextureSlot::Normal]);
        fixture.set_model(
            SceneBuilder::default().with_instances(mesh, material, &[transform]).with_image(create_image(1, &[texel])),
        );
        // In glTF, a back face uses the negated normal of the front face.
        expected *= if from_behind { -1.0 } else { 1.0 };
        fixture.set_orthographic_view(if from_behind { Vec3::NEG_Z } else { Vec3::Z }, 2.0);
        assert_near!(
            render_normal(&mut fixture, Vec3::ZERO),
            expected,
            0.01,
            has_tangents,
            mirrors_image,
            mirrors_instance,
            from_behind
        );
    }
}

#[apply(test_on_both_profiles)]
fn draws_points_and_lines_unlit() {
    let mut fixture = RenderFixture::without_environment_light();
    let half_pixel = 1.0 / fixture.size.y as f32;
    let (point_position, start) = (Vec3::new(0.5, 0.5, 0.0), Vec3::new(-1.0, half_pixel, 0.0));
    let point =
        Mesh { colors: vec![[65535, 0, 0, 65535]], ..create_primitive_list(Topology::Points, &[point_position]) };
    let line = create_primitive_list(Topology::Lines, &[start, start.with_x(1.0)]);
    fixture.set_model(
        SceneBuilder::from_mesh(point, create_lambertian(1.0))
            .with_mesh(line, Material { base_color: Vec3::Y, ..create_lambertian(1.0) }),
    );
    for mode in RENDER_MODES {
        let image = fixture.render_linear(mode);
        assert_near!(image.sample_rgb(point_position), Vec3::X, 0.0, mode);
        assert_near!(image.sample_rgb(start.with_x(0.3)), Vec3::Y, 0.0, mode);
        assert_near!(image.compute_mean().y, half_pixel, 0.002, mode);
    }
}

/// The renderer holds one reference to an image for each copy of it on the GPU.
#[apply(test_on_both_profiles)]
fn uploads_shared_image_once_and_frees_it_when_unused() {
    let (mut fixture, shared_image) = (RenderFixture::new(), create_image(1, &[[255; 4]]));
    let create_material = || assign_texture(create_unlit(Vec3::ONE), &[TextureSlot::BaseColor, TextureSlot::Emissive]);
    let object = || {
        SceneBuilder::from_mesh(create_wall(0.0), create_material())
            .with_mesh(create_wall(0.5), create_material())
            .with_image(shared_image.clone())
            .into_instance()
    };
    fixture.objects = vec![object(), object()];
    for (object_count, gpu_copy_count) in [(2, 1), (1, 1), (0, 0)] {
        fixture.objects.truncate(object_count);
        fixture.render_linear(RenderMode::Interactive);
        assert_eq!(Arc::strong_count(&shared_image), 1 + object_count + gpu_copy_count, "with {object_count} objects");
        fixture.render_linear(RenderMode::Accumulated);
    }
}
