//! The skybox, specular and diffuse IBL and the extracted sun all use the same environment map orientation.

use std::{f32::consts::PI, sync::LazyLock};

use glam::{Quat, Vec3};

use crate::{fixture::*, scene_builder::*};

const SUN_DIRECTION: Vec3 = Vec3::new(0.6, 0.8, 0.0);
const SUN_RADIUS: f32 = 0.03;

/// Encodes each direction as a color, as a normal map does.
static DIRECTION_ENVIRONMENT: LazyEnvironment =
    LazyLock::new(|| bake_environment(128, |direction| 0.5 + 0.5 * direction));
/// A sun of illuminance π, in a sky of radiance 0.1.
static SUN_ENVIRONMENT: LazyEnvironment = LazyLock::new(|| {
    bake_environment(1024, |direction| {
        Vec3::splat(0.1 + f32::from(direction.dot(SUN_DIRECTION) > SUN_RADIUS.cos()) / SUN_RADIUS.powi(2))
    })
});

/// Calls `check` in each render mode, with the environment rotated by 0° and by 70°.
fn check_each_rotation(environment: &LazyEnvironment, mut check: impl FnMut(&mut RenderFixture, Quat, RenderMode)) {
    let mut fixture = RenderFixture::new();
    fixture.environment = (**environment).clone();
    for degrees in [0.0f32, 70.0] {
        fixture.settings.environment.rotation = degrees;
        RENDER_MODES
            .into_iter()
            .for_each(|mode| check(&mut fixture, Quat::from_rotation_y(degrees.to_radians()), mode));
    }
}

fn set_skybox_view(fixture: &mut RenderFixture, direction: Vec3) {
    fixture.objects.clear();
    fixture.apply_settings("environment.skybox=true");
    fixture.set_orthographic_view(-direction, 0.1);
    (fixture.transparent, fixture.camera.orthographic) = (false, false);
}

#[apply(test_on_both_profiles)]
fn rotates_skybox() {
    check_each_rotation(&DIRECTION_ENVIRONMENT, |fixture, rotation, mode| {
        for direction in [Vec3::X, Vec3::NEG_Z, Vec3::NEG_Y, Vec3::new(-0.48, 0.6, 0.64)] {
            set_skybox_view(fixture, rotation * direction);
            assert_near!(
                fixture.render_linear(mode).compute_mean(),
                (0.5 + 0.5 * direction).extend(1.0),
                0.01,
                mode,
                direction
            );
        }
    });
}

#[apply(test_on_both_profiles)]
fn rotates_specular_and_diffuse_ibl() {
    check_each_rotation(&DIRECTION_ENVIRONMENT, |fixture, rotation, mode| {
        fixture.set_model(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), create_white_metal(0.0)));
        for (normal, color) in fixture.render_linear(mode).iter_sphere_pixels() {
            assert_near!(color, 0.5 + 0.5 * (rotation.inverse() * Vec3::NEG_Z.reflect(normal)), 0.06, mode, normal);
        }
        // Convolution with a cosine lobe scales a linear gradient by 2/3.
        fixture.set_model(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), create_lambertian(1.0)));
        for (normal, color) in fixture.render_linear(mode).iter_sphere_pixels() {
            assert_near!(color, 0.5 + rotation.inverse() * normal / 3.0, 0.015, mode, normal);
        }
    });
}

#[apply(test_on_both_profiles)]
fn aligns_sun_shadow_with_skybox() {
    check_each_rotation(&SUN_ENVIRONMENT, |fixture, rotation, mode| {
        let sun_direction = rotation * SUN_DIRECTION;
        fixture.apply_settings("occlusion.enabled=false");
        fixture.set_model(
            SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(1.0))
                .with_mesh(create_sphere(Vec3::Y * 0.8, 0.25), create_lambertian(0.0)),
        );
        fixture.set_orthographic_view(Vec3::Y, 2.0);
        let (image, shadow) = (fixture.render_linear(mode), -sun_direction.with_y(0.0));
        assert_near!(image.sample_rgba(shadow).x, 0.1, 0.01, mode);
        assert_near!(image.sample_rgba(-shadow).x, 0.1 + sun_direction.y, 0.04, mode);

        set_skybox_view(fixture, sun_direction);
        assert_near!(fixture.render_linear(mode).compute_mean().x * SUN_RADIUS.powi(2), 1.0, 0.05, mode);
    });
}

#[apply(test_on_both_profiles)]
fn skybox_blur_conserves_energy() {
    let mut fixture = RenderFixture::new();
    fixture.environment = SUN_ENVIRONMENT.clone();
    set_skybox_view(&mut fixture, SUN_DIRECTION);
    fixture.apply_settings("environment.blur=0.2");
    fixture.camera.view_angle = 0.6;
    let image = fixture.render_linear(RenderMode::Interactive);
    let solid_angle = (fixture.camera.height_at_focus() / fixture.camera.distance).powi(2);
    assert_near!((image.compute_mean().x - 0.1) * solid_angle, PI, 0.3);
}

/// After a rotation of 90°, all light comes from the -Z hemisphere.
#[apply(test_on_both_profiles)]
fn traces_directional_environment_occlusion() {
    let mut fixture = RenderFixture::new();
    fixture.environment = HALF_LIT_ENVIRONMENT.clone();
    fixture.apply_settings("environment.rotation=90 refinement.samples=4");
    fixture.set_model(
        SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(1.0))
            .with_mesh(create_quad(Vec3::ZERO, Vec3::X * 500.0, Vec3::Y * 500.0), create_lambertian(0.0)),
    );
    fixture.set_orthographic_view(Vec3::Y, 2.0);
    let image = fixture.render_linear(RenderMode::Accumulated);
    assert_near!(image.compute_mean_where(|point| point.z < -0.3).x, 0.5, 0.03);
    assert_near!(image.compute_mean_where(|point| point.z > 0.3).x, 0.0, 0.03);
}
