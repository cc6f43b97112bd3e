//! Ambient occlusion and indirect lighting.

use glam::{UVec2, Vec3};
use micro3d::scene::Material;

use crate::{fixture::*, golden::create_sample_fixture, scene_builder::*};

/// The floor has a low albedo and the wall along X is black, so interreflection is negligible.
/// SSAO takes only a few steps, which stop short of the wall's top and miss the wall from a large distance.
/// `tolerance` is relative to the expected occlusion, so an unoccluded image fails.
#[apply(test_on_both_profiles)]
fn corner_occlusion_matches_view_factor() {
    for (mode, distances, tolerance) in
        [(RenderMode::Accumulated, &[0.12f32, 0.3, 0.9][..], 0.25), (RenderMode::Interactive, &[0.12, 0.3], 0.55)]
    {
        let (mut fixture, height) = (RenderFixture::new(), 0.3);
        let wall = create_quad(Vec3::Y * height / 2.0, Vec3::X * 20.0, Vec3::Y * height / 2.0);
        fixture.set_model(
            SceneBuilder::from_mesh(create_floor(8.0), create_lambertian(0.1)).with_mesh(wall, create_lambertian(0.0)),
        );
        fixture.set_orthographic_view(Vec3::new(0.0, 1.0, 1.0), 2.0);
        fixture.size = UVec2::splat(96);
        fixture.apply_settings("occlusion.radius=2 refinement.samples=32");
        let image = fixture.render_linear(mode);
        for &distance in distances {
            let visibility =
                image.compute_mean_where(|point| point.x.abs() < 0.4 && (2.0 * point.z - distance).abs() < 0.03).x
                    / 0.1;
            let expected_occlusion = (1.0 - distance / distance.hypot(height)) / 2.0;
            assert_near!((1.0 - visibility) / expected_occlusion, 1.0, tolerance, mode, distance);
            assert_near!(
                1.0 - visibility,
                expected_occlusion,
                if mode == RenderMode::Accumulated { 0.02 } else { 0.15 },
                mode,
                distance
            );
        }
    }
}

#[apply(test_on_both_profiles)]
fn leaves_flat_plane_unoccluded_from_any_angle() {
    let mut fixture = RenderFixture::new();
    fixture.set_model(SceneBuilder::from_mesh(create_floor(4.0), create_lambertian(0.1)));
    fixture.size = UVec2::new(63, 47);
    for (height, mode) in [0.1, 0.6, 5.0].into_iter().flat_map(|height| RENDER_MODES.map(|mode| (height, mode))) {
        fixture.set_orthographic_view(Vec3::new(0.4, height, 1.0), 3.0);
        fixture.camera.orthographic = false;
        fixture
            .render_linear(mode)
            .iter_world_pixels()
            .for_each(|(point, pixel)| assert_near!(pixel.x / 0.1, pixel.w, 0.02, height, mode, point));
    }
}

#[apply(test_on_both_profiles)]
fn distant_occluder_causes_no_ssao_halo() {
    let mut fixture = RenderFixture::new();
    fixture.set_model(
        SceneBuilder::from_mesh(create_wall(0.0), create_lambertian(0.1))
            .with_mesh(create_quad(Vec3::Z * 2.0, Vec3::X * 0.3, Vec3::Y * 0.3), create_lambertian(0.1)),
    );
    // The environment's shadow maps would occlude the wall at that distance.
    fixture.apply_settings("shadows.enabled=false");
    fixture.size = UVec2::splat(64);
    fixture
        .render_linear(RenderMode::Interactive)
        .iter_world_pixels()
        .for_each(|(point, pixel)| assert_near!(pixel.x / 0.1, 1.0, 0.02, point));
}

#[apply(test_on_both_profiles)]
fn emissive_quad_illuminance_matches_form_factor() {
    let mut fixture = RenderFixture::without_environment_light();
    let emissive = Vec3::new(1.0, 0.5, 0.25);
    let panel = Material { emissive, emissive_strength: 4.0, ..create_lambertian(0.0) };
    fixture.set_model(
        SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(0.5))
            .with_mesh(create_quad(Vec3::Y, Vec3::X * 0.5, Vec3::Z * 0.5), panel),
    );
    fixture.set_orthographic_view(Vec3::Y, 0.05);
    fixture.apply_settings("refinement.samples=16");
    assert_near!(
        fixture.render_linear(RenderMode::Accumulated).compute_mean().truncate(),
        0.5 * 4.0 * emissive * compute_square_form_factor(0.5),
        0.025
    );
}

#[apply(test_on_both_profiles)]
fn traces_reflections_in_accumulated_frames() {
    let (mut fixture, red) = (RenderFixture::new(), Vec3::X);
    fixture.set_model(
        SceneBuilder::from_mesh(create_floor(8.0), create_white_metal(0.0))
            .with_mesh(create_sphere(Vec3::new(0.0, 1.0, -1.0), 0.5), create_unlit(red)),
    );
    fixture.set_orthographic_view(Vec3::new(0.0, 1.0, 1.0), 2.0);
    let image = fixture.render_linear(RenderMode::Accumulated);
    assert_near!(image.sample_rgb(Vec3::ZERO), red, 0.02);
    assert_near!(image.sample_rgb(Vec3::X * 0.8), Vec3::ONE, 0.02);
}

#[apply(test_on_both_profiles)]
fn accumulates_without_brightness_discontinuity() {
    let mut fixture = create_sample_fixture();
    fixture.size = UVec2::splat(64);
    let gl = fixture.gl.clone();
    let (renderer, request) = fixture.create_request();
    renderer.render_frame(&request).unwrap();
    let (mut brightnesses, mut progress) = (Vec::new(), 0.0);
    while progress < 1.0 {
        let image = read_rgba8(&gl, renderer.output_texture().unwrap());
        brightnesses.push(image.iter().map(|pixel| f32::from(pixel[1])).sum::<f32>());
        progress = renderer.accumulate(&request).unwrap();
    }
    brightnesses.windows(2).for_each(|pair| assert_near!(pair[1] / pair[0], 1.0, 0.015, brightnesses));
    assert_near!(brightnesses[brightnesses.len() - 1] / brightnesses[0], 1.0, 0.05);
}
