//! Shadows on models and on the ground plane.

use std::f32::consts::PI;

use glam::{UVec2, Vec3};
use micro3d::{render::opengl::DeviceProfile, scene::*};

use crate::{fixture::*, scene_builder::*};

const BOX_BOUNDS: [Vec3; 2] = [Vec3::new(-0.25, 0.0, -0.25), Vec3::new(0.25, 0.5, 0.25)];

fn create_shadow_fixture(profile: DeviceProfile) -> RenderFixture {
    let mut fixture = RenderFixture::with_profile(profile);
    fixture.apply_settings("environment.intensity=0 occlusion.enabled=false");
    fixture.set_orthographic_view(Vec3::Y, 2.0);
    fixture.size = UVec2::splat(64);
    fixture
}

fn create_box_on_floor() -> SceneBuilder {
    SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(1.0))
        .with_mesh(create_box(BOX_BOUNDS[0], BOX_BOUNDS[1]), create_lambertian(1.0))
}

fn is_occluded_by_box(point: Vec3, light: Vec3) -> bool {
    let [low, high] = BOX_BOUNDS.map(|side| (side - point) / (light - point));
    low.min(high).max_element().max(0.0) < low.max(high).min_element().min(1.0)
}

/// Checks that every floor pixel away from the shadow's edge is fully lit or fully shadowed, which rules out shadow
/// acne and peter-panning.
fn assert_box_shadow(light: Light, position: Vec3) {
    let far_position = if light.kind == LightKind::Directional { position * 1e4 } else { position };
    for profile in [SOFTWARE, HARDWARE] {
        let mut fixture = create_shadow_fixture(profile);
        fixture.apply_settings("shadows.enabled=false");
        fixture.set_model(create_box_on_floor().with_light(light.clone(), position));
        let unshadowed = fixture.render_linear(RenderMode::Interactive);
        fixture.apply_settings("shadows.enabled=true");
        for (scale, mode) in UNIT_SCALES.into_iter().flat_map(|scale| RENDER_MODES.map(|mode| (scale, mode))) {
            fixture.objects = vec![
                create_box_on_floor()
                    .with_light(light.clone(), position)
                    .with_unit_scale(scale)
                    .into_normalized_instance(),
            ];
            for (point, pixel) in
                fixture.render_linear(mode).iter_world_pixels().filter(|(point, _)| point.abs().max_element() > 0.25)
            {
                let offsets = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z];
                let is_shadowed =
                    offsets.map(|step| is_occluded_by_box(point + 0.04 * step + Vec3::Y * 1e-4, far_position));
                if is_shadowed == [is_shadowed[0]; 4] {
                    assert_near!(
                        pixel.x / unshadowed.sample_rgba(point).x,
                        f32::from(!is_shadowed[0]),
                        0.02,
                        scale,
                        mode,
                        point
                    );
                }
            }
        }
    }
}

#[test]
fn directional_light_casts_artifact_free_shadow() {
    assert_box_shadow(create_white_light(LightKind::Directional, PI), Vec3::new(-1.0, 1.0, -0.6));
}

#[test]
fn grazing_directional_light_casts_artifact_free_shadow() {
    assert_box_shadow(create_white_light(LightKind::Directional, PI), Vec3::new(1.0, 0.15, 0.3));
}

#[test]
fn point_light_inside_bounds_casts_artifact_free_shadow() {
    assert_box_shadow(create_white_light(LightKind::Point, PI), Vec3::new(-0.6, 0.3, 0.1));
}

/// A roof at y = 1 covers x < 0. It faces down, so it is back-face culled for the camera.
fn create_half_covered_floor(roof: Material) -> SceneBuilder {
    SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(1.0))
        .with_mesh(create_quad(Vec3::new(-1.0, 1.0, 0.0), Vec3::X, Vec3::Z * 2.0), roof)
}

#[test]
fn penumbra_matches_visible_fraction_of_light() {
    let mut fixture = create_shadow_fixture(HARDWARE);
    fixture.set_model(create_half_covered_floor(create_lambertian(0.0)));
    fixture.apply_settings(
        "light.enabled=true light.position=0,4,0 light.size=0.9 refinement.samples=8 shadows.enabled=false",
    );
    let unshadowed = fixture.render_linear(RenderMode::Interactive);
    fixture.apply_settings("shadows.enabled=true");
    for (mode, tolerance) in [(RenderMode::Accumulated, 0.03), (RenderMode::Interactive, 0.15)] {
        let image = fixture.render_linear(mode);
        for x in (-6..6).map(|step| (2.0 * step as f32 + 0.5) * image.get_world_pixel_size()) {
            let is_in_column = |point: Vec3| (point.x - x).abs() < 0.01 && point.z.abs() < 0.5;
            // Seen from the floor point x, the roof's edge projects to -3x on the light's disc.
            let visible_fraction = compute_disc_coverage(3.0 * x / 0.9);
            assert_near!(
                image.compute_mean_where(is_in_column).x / unshadowed.compute_mean_where(is_in_column).x,
                visible_fraction,
                tolerance,
                mode,
                x
            );
        }
    }
}

#[test]
fn attenuates_shadow_by_caster_opacity() {
    let mut fixture = create_shadow_fixture(SOFTWARE);
    let create_caster = |alpha_mode, opacity| Material { alpha_mode, opacity, ..create_lambertian(0.0) };
    for (roof, transmittance) in [
        (create_caster(AlphaMode::Blend, 0.5), 0.5),
        (create_caster(AlphaMode::Mask { cutoff: 0.5 }, 0.4), 1.0),
        (create_caster(AlphaMode::Mask { cutoff: 0.5 }, 0.6), 0.0),
        (create_caster(AlphaMode::Mask { cutoff: 0.0 }, 0.4), 0.0),
    ] {
        fixture.set_model(create_half_covered_floor(roof).with_directional_light(Vec3::Y));
        for mode in RENDER_MODES {
            assert_near!(
                fixture.render_linear(mode).compute_mean_where(|point| point.x < -0.2).x,
                transmittance,
                0.05,
                mode
            );
        }
    }
}

#[test]
fn writes_ground_shadow_to_alpha() {
    let mut fixture = create_shadow_fixture(SOFTWARE);
    fixture.apply_settings("ground.enabled=true ground.opacity=0.6");
    fixture.set_model(
        SceneBuilder::from_mesh(create_box(BOX_BOUNDS[0], BOX_BOUNDS[1]), create_lambertian(1.0))
            .with_directional_light(Vec3::new(-1.0, 1.0, 0.0)),
    );
    for mode in RENDER_MODES {
        let image = fixture.render_display(mode);
        assert_near!(image.sample_rgba(Vec3::X * 0.5), Vec3::ZERO.extend(0.6), 0.02, mode);
        assert_near!(image.sample_rgba(Vec3::X * -0.5).w, 0.0, 0.0, mode);
        assert_near!(image.sample_rgba(Vec3::ZERO).w, 1.0, 0.0, mode);
    }
}

/// A sphere occludes (radius / distance)² of the irradiance at the point below it.
#[test]
fn ground_shadow_matches_environment_occlusion() {
    let mut fixture = RenderFixture::new();
    fixture.apply_settings("ground.enabled=true ground.opacity=1 refinement.samples=256");
    fixture.size = UVec2::splat(16);
    fixture.set_model(SceneBuilder::from_mesh(create_sphere(Vec3::Y * 0.8, 0.5), create_lambertian(0.0)));
    fixture.set_orthographic_view(Vec3::new(0.0, 0.5, 1.0), 0.02);
    for (mode, tolerance) in [(RenderMode::Accumulated, 0.02), (RenderMode::Interactive, 0.1)] {
        assert_near!(fixture.render_linear(mode).compute_mean().w, (0.5f32 / 0.8).powi(2), tolerance, mode);
    }
}

#[test]
fn offscreen_geometry_occludes_environment() {
    let mut fixture = RenderFixture::new();
    fixture.apply_settings("refinement.samples=128");
    fixture.size = UVec2::splat(8);
    fixture.set_model(
        SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(0.1))
            .with_mesh(create_quad(Vec3::Y, Vec3::X, Vec3::Z), create_lambertian(0.0)),
    );
    fixture.set_orthographic_view(Vec3::Y, 0.1);
    for (mode, tolerance) in [(RenderMode::Accumulated, 0.03), (RenderMode::Interactive, 0.15)] {
        assert_near!(
            fixture.render_linear(mode).compute_mean().x / 0.1,
            1.0 - compute_square_form_factor(1.0),
            tolerance,
            mode
        );
    }
}
