//! The CPU renderer against OpenGL. They share no coverage, depth or shading code, so each validates the other.

use glam::{UVec2, Vec3, Vec4};
use micro3d::{
    render::Encoding,
    scene::{AlphaMode, Material, Mesh, TextureSlot, Topology},
};

use crate::{fixture::*, scene_builder::*};

fn render_on_cpu(fixture: &mut RenderFixture, encoding: Encoding) -> Vec<Vec4> {
    fixture.apply_settings("view.renderer=cpu");
    let image = fixture.render_image(RenderMode::Interactive, encoding);
    fixture.apply_settings("view.renderer=opengl");
    image.into_rgba32f().pixels().map(|pixel| Vec4::from(pixel.0)).collect()
}

/// Allows 1 pixel in 200 to exceed `tolerance`, because an edge through a pixel center may be rounded differently.
#[track_caller]
fn assert_backends_match(fixture: &mut RenderFixture, encoding: Encoding, tolerance: f32, label: &str) {
    let opengl = fixture.render_image(RenderMode::Interactive, encoding).into_rgba32f();
    let cpu = render_on_cpu(fixture, encoding);
    let differences = opengl
        .pixels()
        .zip(&cpu)
        .map(|(opengl_pixel, cpu_pixel)| (Vec4::from(opengl_pixel.0) - cpu_pixel).abs().max_element());
    let (mismatch_count, covered_count) =
        (differences.filter(|&it| it > tolerance).count(), cpu.iter().filter(|it| it.w > 0.0).count());
    assert!(
        covered_count > cpu.len() / 20 && mismatch_count <= covered_count / 200,
        "{label}: {mismatch_count} of {covered_count} pixels differ"
    );
}

fn create_fixture() -> RenderFixture {
    let mut fixture = RenderFixture::new();
    fixture.size = UVec2::new(75, 61);
    fixture.apply_settings("shadows.enabled=false occlusion.enabled=false");
    fixture.set_orthographic_view(Vec3::new(0.6, 0.45, 1.0), 3.0);
    fixture
}

/// The meshes intersect each other, and the floor extends behind the camera.
fn create_intersecting_meshes() -> [Mesh; 3] {
    let floor = create_quad(Vec3::Y * -0.4, Vec3::X * 1.5, Vec3::NEG_Z * 8.0);
    [
        create_sphere(Vec3::new(-0.3, 0.0, 0.0), 0.8),
        create_box(Vec3::new(0.0, -0.7, -0.5), Vec3::new(1.1, 0.5, 0.6)),
        floor,
    ]
}

fn create_scene(meshes: [Mesh; 3], material: Material) -> SceneBuilder {
    let [a, b, c] = meshes;
    SceneBuilder::from_mesh(a, material.clone()).with_mesh(b, material.clone()).with_mesh(c, material)
}

/// Vertex colors encode positions, so each pixel's color identifies the visible surface and its depth.
#[apply(test_on_both_profiles)]
fn matches_opengl_coverage_and_depth() {
    let mut fixture = create_fixture();
    let colored_meshes = create_intersecting_meshes().map(|mesh| {
        // The OpenGL backend stores the square root of each component in 8 bits, so quantize the colors the same way.
        let component = |component: f32| (((component.sqrt() * 255.0).round() / 255.0).powi(2) * 65535.0) as u16;
        let color = |position: &Vec3| (position / 16.0 + 0.5).extend(1.0).to_array().map(component);
        Mesh { colors: mesh.shape.positions.iter().map(color).collect(), ..mesh }
    });
    fixture.set_model(create_scene(colored_meshes, create_unlit(Vec3::ONE)));
    for (orthographic, distance) in [(true, 5.0), (false, 5.0), (false, 1.3)] {
        (fixture.camera.orthographic, fixture.camera.distance) = (orthographic, distance);
        assert_backends_match(
            &mut fixture,
            Encoding::Linear,
            0.016 / 16.0,
            &format!("orthographic {orthographic} from {distance}"),
        );
    }
    fixture.camera.distance = 5.0;
    fixture.apply_settings("section.enabled=true section.cap=false section.normal=1,0,1 section.point=0.3,0,0");
    assert_backends_match(&mut fixture, Encoding::Linear, 0.016 / 16.0, "section");
}

#[apply(test_on_both_profiles)]
fn matches_opengl_phong_gouraud_and_flat_shading() {
    let mut fixture = create_fixture();
    fixture.set_model(create_scene(
        create_intersecting_meshes(),
        Material { base_color: Vec3::new(0.7, 0.4, 0.2), ..Material::default() },
    ));
    fixture.apply_settings("light.enabled=true light.intensity=3 fill_light.enabled=true fill_light.kind=directional rim_light.enabled=true");
    fixture.apply_settings(
        "shading.ambient=0.1 shading.diffuse=0.8 shading.specular=1.5 shading.shininess=20 light.falloff=1",
    );
    for (shading_model, orthographic) in [("phong", true), ("phong", false), ("gouraud", false), ("flat", false)] {
        fixture.apply_settings(&format!("shading.model={shading_model}"));
        fixture.camera.orthographic = orthographic;
        assert_backends_match(&mut fixture, Encoding::Linear, 0.01, shading_model);
    }
    fixture.transparent = false;
    for curve in ["aces", "neutral", "agx", "reinhard", "none"] {
        fixture.apply_settings(&format!("shading.model=phong tonemap.operator={curve}"));
        assert_backends_match(&mut fixture, Encoding::Display, 2.5 / 255.0, curve);
    }
}

#[apply(test_on_both_profiles)]
fn matches_opengl_textures_alpha_masks_and_points() {
    let mut fixture = create_fixture();
    fixture.camera.orthographic = false;
    let texels = create_image(2, &[[255, 0, 0, 255], [0, 255, 0, 0], [0, 0, 255, 255], [255, 255, 255, 255]]);
    let masked = Material { alpha_mode: AlphaMode::Mask { cutoff: 0.5 }, ..create_unlit(Vec3::ONE) };
    let front_quad = create_quad(Vec3::ZERO, Vec3::X, Vec3::Y);
    let back_quad = create_quad(Vec3::new(0.3, 0.0, -0.5), Vec3::X, Vec3::Y);
    let layered = SceneBuilder::from_mesh(
        front_quad.clone(),
        assign_texture(masked, &[TextureSlot::BaseColor, TextureSlot::Opacity]),
    )
    .with_mesh(back_quad, create_unlit(Vec3::Y));
    fixture.set_model(layered.with_image(texels));
    assert_backends_match(&mut fixture, Encoding::Linear, 0.02, "cut-out");

    fixture.apply_settings("view.channel=normal");
    fixture.set_model(
        SceneBuilder::from_mesh(front_quad, assign_texture(create_lambertian(0.5), &[TextureSlot::Normal]))
            .with_image(create_image(1, &[[190, 90, 230, 255]])),
    );
    assert_backends_match(&mut fixture, Encoding::Linear, 0.02, "normal map");

    fixture.apply_settings("view.channel=base_color");
    fixture.size = UVec2::splat(640);
    fixture.set_model(SceneBuilder::from_mesh(
        create_primitive_list(Topology::Points, &[Vec3::ZERO]),
        create_lambertian(0.5),
    ));
    let area: f32 = render_on_cpu(&mut fixture, Encoding::Linear).iter().map(|pixel| pixel.w).sum();
    assert_near!(area, fixture.render_linear(RenderMode::Interactive).pixels.iter().map(|pixel| pixel.w).sum(), 4.0);
}

/// A pixel that was drawn twice would have an alpha above 0.5, and a crack an alpha of 0.
#[apply(test_on_both_profiles)]
fn blends_each_pixel_once_after_near_plane_clipping() {
    let mut fixture = create_fixture();
    let glass = Material { alpha_mode: AlphaMode::Blend, opacity: 0.5, double_sided: true, ..create_unlit(Vec3::ONE) };
    fixture.set_model(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), glass));
    (fixture.camera.orthographic, fixture.camera.distance, fixture.camera.view_angle) = (false, 0.5, 2.9);
    assert!(render_on_cpu(&mut fixture, Encoding::Linear).iter().all(|pixel| pixel.w == 0.5));
}

#[apply(test_on_both_profiles)]
fn painters_algorithm_sorts_whole_triangles() {
    let mut fixture = create_fixture();
    fixture.set_orthographic_view(Vec3::Z, 2.0);
    let create_tilted_quad = |depth, slope| create_quad(Vec3::Z * depth, Vec3::new(2.0, 0.0, slope), Vec3::Y * 2.0);
    let measure_red_fraction = |fixture: &mut RenderFixture| {
        render_on_cpu(fixture, Encoding::Linear).iter().map(|pixel| pixel.x).sum::<f32>() / (75.0 * 61.0)
    };
    fixture.set_model(
        SceneBuilder::from_mesh(create_tilted_quad(0.1, 0.0), create_unlit(Vec3::X))
            .with_mesh(create_tilted_quad(0.0, 0.2), create_unlit(Vec3::Y)),
    );
    // The green quad is in front for x > 1, and the image ends at x = 75/61.
    assert_near!(measure_red_fraction(&mut fixture), 0.5 + 0.5 * 61.0 / 75.0, 0.01);
    fixture.apply_settings("cpu.z_buffer=false");
    assert_eq!(measure_red_fraction(&mut fixture), 1.0);
}
