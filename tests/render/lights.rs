//! Illuminance, measured on a white Lambertian surface, whose radiance is its illuminance divided by π.

use std::f32::consts::PI;

use glam::Vec3;
use micro3d::scene::{Light, LightKind};

use crate::{fixture::*, scene_builder::*};

fn create_white_floor() -> SceneBuilder {
    SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(1.0))
}

fn assert_illuminance(fixture: &mut RenderFixture, illuminance_at: impl Fn(Vec3) -> f32) {
    fixture.set_orthographic_view(Vec3::Y, 2.0);
    for mode in RENDER_MODES {
        for (point, pixel) in fixture.render_linear(mode).iter_world_pixels() {
            let expected = illuminance_at(point) / PI;
            assert_near!(pixel.truncate(), Vec3::splat(expected), 0.002 + 0.01 * expected, mode, point);
        }
    }
}

/// Returns the illuminance on the floor from a point light of unit intensity, by the inverse-square and cosine laws.
fn compute_point_light_illuminance(offset_to_light: Vec3) -> f32 {
    offset_to_light.y / offset_to_light.length().powi(3)
}

#[apply(test_on_both_profiles)]
fn directional_light_follows_cosine_law() {
    let (mut fixture, toward_light) = (RenderFixture::without_environment_light(), Vec3::new(0.48, 0.6, 0.64));
    fixture.set_model(
        SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), create_lambertian(1.0))
            .with_directional_light(toward_light),
    );
    for mode in RENDER_MODES {
        // Near the terminator the sphere's triangles shadow each other.
        for (normal, color) in
            fixture.render_linear(mode).iter_sphere_pixels().filter(|(normal, _)| normal.dot(toward_light).abs() > 0.15)
        {
            assert_near!(color.x, normal.dot(toward_light).max(0.0), 0.01, mode, normal);
        }
    }
}

#[apply(test_on_both_profiles)]
fn normalizes_viewer_light_intensity_at_five_units() {
    let (mut fixture, position) = (RenderFixture::without_environment_light(), Vec3::new(1.0, 3.0, -0.5));
    fixture.set_model(create_white_floor());
    fixture.apply_settings("light.enabled=true light.position=1,3,-0.5 light.intensity=2");
    for falloff in [0.0, 1.0, 2.0] {
        fixture.settings.light.falloff = falloff;
        assert_illuminance(&mut fixture, |point| {
            2.0 * (position - point).normalize().y * (5.0 / position.distance(point)).powf(falloff)
        });
    }
    fixture.apply_settings("light.position=0,-3,0 light.ambient=0.25");
    assert_illuminance(&mut fixture, |_| 0.5);
}

#[apply(test_on_both_profiles)]
fn attenuates_point_light_by_range_at_any_scale() {
    let (mut fixture, position) = (RenderFixture::without_environment_light(), Vec3::new(0.5, 1.0, 0.25));
    for scale in UNIT_SCALES {
        let light = Light { range: Some(1.8), ..create_white_light(LightKind::Point, 3.0) };
        fixture.objects =
            vec![create_white_floor().with_light(light, position).with_unit_scale(scale).into_normalized_instance()];
        assert_illuminance(&mut fixture, |point| {
            3.0 * compute_point_light_illuminance(position - point)
                * (1.0 - (position.distance(point) / 1.8).powi(4)).max(0.0)
        });
    }
}

#[apply(test_on_both_profiles)]
fn attenuates_spot_light_between_cone_angles() {
    let (mut fixture, position) = (RenderFixture::without_environment_light(), Vec3::new(0.5, 1.5, 0.0));
    let (inner_angle, outer_angle) = (0.2f32, 0.5f32);
    fixture.set_model(
        create_white_floor()
            .with_light(create_white_light(LightKind::Spot { inner_angle, outer_angle }, 6.0), position),
    );
    assert_illuminance(&mut fixture, |point| {
        let cosine = (position - point).normalize().dot(position.normalize());
        let ramp = (cosine - outer_angle.cos()) / (inner_angle.cos() - outer_angle.cos());
        6.0 * compute_point_light_illuminance(position - point) * ramp.clamp(0.0, 1.0).powi(2)
    });
}

#[apply(test_on_both_profiles)]
fn sums_lights_beyond_shadow_ray_limit() {
    let mut fixture = RenderFixture::without_environment_light();
    let directions = [-2.0, -1.0, 0.0, 0.5, 1.5, 3.0].map(|slope| Vec3::new(slope, 1.0, 0.3).normalize());
    fixture.set_model(directions.into_iter().fold(create_white_floor(), SceneBuilder::with_directional_light));
    assert_illuminance(&mut fixture, |_| PI * directions.iter().sum::<Vec3>().y);
}

#[apply(test_on_both_profiles)]
fn matches_analytic_irradiance_of_half_lit_environment() {
    let mut fixture = RenderFixture::new();
    fixture.environment = HALF_LIT_ENVIRONMENT.clone();
    fixture.apply_settings("environment.intensity=2");
    fixture.set_model(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), create_lambertian(0.5)));
    for mode in RENDER_MODES {
        fixture
            .render_linear(mode)
            .iter_sphere_pixels()
            .for_each(|(normal, color)| assert_near!(color.x, (1.0 + normal.x) / 2.0, 0.02, mode, normal));
    }
}
