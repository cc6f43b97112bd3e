//! Projection, depth of field, antialiasing and tiled rendering.

use glam::{UVec2, Vec3};
use micro3d::{render::Encoding, scene::Material};

use crate::{fixture::*, scene_builder::*};

#[apply(test_on_both_profiles)]
fn scales_with_distance_only_in_perspective_projection() {
    let mut fixture = RenderFixture::new();
    fixture.size = UVec2::new(64, 32);
    fixture.set_model(SceneBuilder::from_mesh(
        create_quad(Vec3::Z * -5.0, Vec3::X * 0.5, Vec3::Y * 0.5),
        create_unlit(Vec3::ONE),
    ));
    for (orthographic, area) in [(true, 1.0), (false, 0.25)] {
        fixture.camera.orthographic = orthographic;
        RENDER_MODES.into_iter().for_each(|mode| {
            assert_near!(fixture.render_linear(mode).compute_mean().w * 8.0, area, 1e-4, orthographic, mode)
        });
    }
}

/// Creates a white half-plane to the right of the line through `point` along `up`.
fn create_edge_scene(point: Vec3, up: Vec3) -> SceneBuilder {
    SceneBuilder::from_mesh(create_quad(point + Vec3::X * 9.0, Vec3::X * 9.0, up * 9.0), create_unlit(Vec3::ONE))
}

#[apply(test_on_both_profiles)]
fn antialiasing_converges_on_analytic_edge_coverage() {
    let (mut fixture, slope) = (RenderFixture::new(), 0.125);
    fixture.set_model(create_edge_scene(Vec3::ZERO, Vec3::new(slope, 1.0, 0.0)));
    fixture.apply_settings("refinement.samples=64");
    let mut error = |setting, mode| {
        fixture.apply_settings(setting);
        let image = fixture.render_display(mode);
        let coverage = |point: Vec3| (0.5 + (point.x - slope * point.y) / image.get_world_pixel_size()).clamp(0.0, 1.0);
        image.iter_world_pixels().map(|(point, pixel)| (pixel.w - coverage(point)).abs()).sum::<f32>() / 32.0
    };
    assert_near!(error("antialiasing.enabled=false", RenderMode::Accumulated), 0.25, 0.01);
    assert_near!(error("antialiasing.enabled=true", RenderMode::Interactive), 0.0, 0.15);
    assert_near!(error("antialiasing.enabled=true", RenderMode::Accumulated), 0.0, 0.04);
}

/// At twice the focus distance, the radius of the circle of confusion is half the aperture radius.
#[apply(test_on_both_profiles)]
fn depth_of_field_blurs_outside_focal_plane() {
    let mut fixture = RenderFixture::new();
    fixture.camera.orthographic = false;
    fixture.apply_settings("lens.aperture=0.5 refinement.samples=32");
    for (depth, blur) in [(0.0, 1e-6), (-5.0, 0.25)] {
        fixture.set_model(create_edge_scene(Vec3::Z * depth, Vec3::Y));
        for (point, pixel) in fixture.render_linear(RenderMode::Accumulated).iter_world_pixels() {
            assert_near!(pixel.w, compute_disc_coverage(point.x / blur), 0.06, depth, point);
        }
    }
}

/// The boundary between the first two tiles, at a pixel size of 0.005.
const TILE_SEAM: Vec3 = Vec3::new((2048.0 - 1200.0) * 0.005, 0.0, 0.0);

fn create_tiled_fixture(model: SceneBuilder) -> RenderFixture {
    let mut fixture = RenderFixture::new();
    (fixture.size, fixture.environment) = (UVec2::new(2400, 4), HALF_LIT_ENVIRONMENT.clone());
    fixture.set_orthographic_view(Vec3::Z, 0.02);
    fixture.set_model(model);
    fixture
}

#[apply(test_on_both_profiles)]
fn renders_tiles_without_seams() {
    let lens = Material { transmission: 1.0, thickness: 0.3, ..create_dielectric(1.0, 0.0) };
    let mut fixture = create_tiled_fixture(
        SceneBuilder::from_mesh(create_sphere(TILE_SEAM, 1.0), create_lambertian(1.0))
            .with_mesh(create_sphere(TILE_SEAM + Vec3::new(0.2, 0.0, 2.0), 0.5), lens),
    );
    fixture.apply_settings("refinement.samples=8");
    // A pixel's random sequence depends on its position in the image.
    for (mode, tolerance) in [(RenderMode::Interactive, 0.005), (RenderMode::Accumulated, 0.025)] {
        (fixture.size.x, fixture.camera.focus) = (2400, Vec3::ZERO);
        let tiled_image = fixture.render_display(mode);
        (fixture.size.x, fixture.camera.focus) = (256, TILE_SEAM);
        for (point, pixel) in
            fixture.render_display(mode).iter_world_pixels().filter(|(point, _)| point.distance(TILE_SEAM) < 0.2)
        {
            assert_near!(tiled_image.sample_rgba(point), pixel, tolerance, mode, point);
        }
    }
}

#[apply(test_on_both_profiles)]
fn bloom_crosses_tile_boundaries() {
    let emitter = create_quad(TILE_SEAM - Vec3::X * 0.03, Vec3::X * 0.02, Vec3::Y);
    let mut fixture = create_tiled_fixture(
        SceneBuilder::from_mesh(create_quad(TILE_SEAM - Vec3::Z, Vec3::X, Vec3::Y), create_lambertian(0.0))
            .with_mesh(emitter, create_unlit(Vec3::splat(4.0))),
    );
    fixture.apply_settings("bloom.enabled=true bloom.strength=0.5 bloom.threshold=1 tonemap.operator=none");
    for mode in RENDER_MODES {
        let image = fixture.render_display(mode);
        let [a, b, c, d] =
            [-1.5, -0.5, 0.5, 1.5].map(|pixels| image.sample_rgba(TILE_SEAM + Vec3::X * pixels * 0.005).x);
        assert!(d > 0.2, "{d}");
        assert_near!(b - c, (a - d) / 3.0, 0.01, mode);
    }
}

#[apply(test_on_both_profiles)]
fn renders_independently_of_previous_frames() {
    let render_modes = |fixture: &mut RenderFixture| {
        fixture.set_model(
            SceneBuilder::from_mesh(create_floor(2.0), create_dielectric(0.8, 0.3))
                .with_mesh(create_sphere(Vec3::Y * 0.4, 0.4), create_white_metal(0.2)),
        );
        fixture.set_orthographic_view(Vec3::ONE, 2.0);
        fixture.apply_settings("light.enabled=true ground.enabled=true bloom.enabled=true antialiasing.enabled=true");
        RENDER_MODES.map(|mode| fixture.render_image(mode, Encoding::Display))
    };
    let expected = render_modes(&mut RenderFixture::new());
    let mut reused_fixture = RenderFixture::new();
    reused_fixture.set_model(SceneBuilder::from_mesh(create_wall(0.0), create_lambertian(0.5)));
    reused_fixture.render_linear(RenderMode::Accumulated);
    assert!(render_modes(&mut reused_fixture) == expected && render_modes(&mut reused_fixture) == expected);
}
