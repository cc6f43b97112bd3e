//! Each material layer's response to one directional light, against the formulas of the glTF specification.
//!
//! The illuminance is π, so a pixel's value is π × BSDF × cos θ. At normal incidence a GGX lobe then gives F / 4α²,
//! which is 4F at a roughness of 0.5.

use std::f32::consts::{FRAC_PI_2, LN_2, PI};

use glam::Vec3;
use micro3d::scene::Material;

use crate::{fixture::*, scene_builder::*};

/// Checks the radiance of a horizontal plane to within 3%.
fn assert_bsdf_response(fixture: &mut RenderFixture, material: Material, [light, viewer]: [Vec3; 2], expected: Vec3) {
    fixture.set_model(SceneBuilder::from_mesh(create_floor(8.0), material).with_directional_light(light));
    fixture.set_orthographic_view(viewer, 0.5);
    for mode in RENDER_MODES {
        assert_near!(
            fixture.render_linear(mode).compute_mean().truncate(),
            expected,
            0.03 * expected.max_element() + 1e-4,
            mode,
            light
        );
    }
}

const NORMAL_INCIDENCE: [Vec3; 2] = [Vec3::Y; 2];
const BACKLIT: [Vec3; 2] = [Vec3::NEG_Y, Vec3::Y];

/// Returns +Y rotated by `degrees` toward +X.
fn get_tilted_direction(degrees: f32) -> Vec3 {
    Vec3::new(degrees.to_radians().sin(), degrees.to_radians().cos(), 0.0)
}

#[apply(test_on_both_profiles)]
fn dielectric_follows_ior_and_specular_factors() {
    let (fixture, black) = (&mut RenderFixture::without_environment_light(), || create_dielectric(0.0, 0.5));
    assert_bsdf_response(fixture, black(), NORMAL_INCIDENCE, Vec3::splat(4.0 * 0.04));
    assert_bsdf_response(fixture, Material { ior: 2.0, ..black() }, NORMAL_INCIDENCE, Vec3::splat(4.0 / 9.0));
    let specular_color = Vec3::new(1.0, 0.5, 0.0);
    assert_bsdf_response(
        fixture,
        Material { specular: 0.5, specular_color, ..black() },
        NORMAL_INCIDENCE,
        specular_color * 0.08,
    );
    assert_bsdf_response(fixture, create_dielectric(0.5, 0.5), NORMAL_INCIDENCE, Vec3::splat(0.16 + 0.5 * 0.96));
    assert_bsdf_response(fixture, create_dielectric(0.5, 0.5), BACKLIT, Vec3::ZERO);
}

#[apply(test_on_both_profiles)]
fn applies_fresnel_and_masking_at_grazing_angle() {
    let (cosine, alpha) = (get_tilted_direction(70.0).y, 0.25f32);
    let fresnel = 0.04 + 0.96 * (1.0 - cosine).powi(5);
    let visibility = 0.25 / (cosine * (alpha * alpha + (1.0 - alpha * alpha) * cosine * cosine).sqrt());
    let expected = Vec3::splat(fresnel * visibility * cosine / (alpha * alpha));
    assert_bsdf_response(
        &mut RenderFixture::without_environment_light(),
        create_dielectric(0.0, 0.5),
        [get_tilted_direction(70.0), get_tilted_direction(-70.0)],
        expected,
    );
}

/// At a roughness of 1, the single-scattering directional albedo at normal incidence is 1 - ln 2.
#[apply(test_on_both_profiles)]
fn compensates_multiple_scattering_on_rough_metal() {
    assert_bsdf_response(
        &mut RenderFixture::without_environment_light(),
        create_white_metal(1.0),
        NORMAL_INCIDENCE,
        Vec3::splat(0.25 / (1.0 - LN_2)),
    );
}

#[apply(test_on_both_profiles)]
fn clearcoat_adds_specular_lobe_and_attenuates_base() {
    let fixture = &mut RenderFixture::without_environment_light();
    let coated = |base| Material { clearcoat: 1.0, clearcoat_roughness: 0.5, ..base };
    assert_bsdf_response(fixture, coated(create_lambertian(0.0)), NORMAL_INCIDENCE, Vec3::splat(0.16));
    assert_bsdf_response(
        fixture,
        coated(Material { emissive: Vec3::ONE, ..create_lambertian(0.0) }),
        BACKLIT,
        Vec3::splat(0.96),
    );
}

#[apply(test_on_both_profiles)]
fn sheen_backscatters_at_grazing_angle() {
    let (sheen_color, Vec3 { x: sine, y: cosine, .. }) = (Vec3::new(1.0, 0.5, 0.25), get_tilted_direction(60.0));
    let distribution = (2.0 + 4.0) * sine.powi(4) / (2.0 * PI);
    let expected = sheen_color * PI * distribution * cosine / (4.0 * (2.0 * cosine - cosine * cosine));
    let velvet = Material { sheen_color, sheen_roughness: 0.5, ..create_lambertian(0.0) };
    assert_bsdf_response(
        &mut RenderFixture::without_environment_light(),
        velvet,
        [get_tilted_direction(60.0); 2],
        expected,
    );
}

#[apply(test_on_both_profiles)]
fn anisotropy_stretches_highlight_along_tangent() {
    let (fixture, halfway) = (&mut RenderFixture::without_environment_light(), get_tilted_direction(15.0));
    let (tangent_alpha, bitangent_alpha) = (0.25 + 0.75 * 0.8 * 0.8, 0.25);
    for (anisotropy_rotation, alpha) in [(0.0, tangent_alpha), (FRAC_PI_2, bitangent_alpha)] {
        let distribution =
            1.0 / (tangent_alpha * bitangent_alpha * ((halfway.x / alpha).powi(2) + halfway.y.powi(2)).powi(2));
        let visibility = 0.25 / (halfway.y * (alpha * halfway.x).hypot(halfway.y));
        let brushed = Material { anisotropy_strength: 0.8, anisotropy_rotation, ..create_dielectric(0.0, 0.5) };
        assert_bsdf_response(fixture, brushed, [halfway; 2], Vec3::splat(0.04 * distribution * visibility * halfway.y));
    }
}

#[apply(test_on_both_profiles)]
fn thin_film_matches_zero_thickness_and_incoherent_limits() {
    let fixture = &mut RenderFixture::without_environment_light();
    let (top, bottom) = (1.0 / 9.0, 1.0 / 49.0);
    let incoherent = top + (1.0 - top) * (1.0 - top) * bottom / (1.0 - top * bottom);
    assert_bsdf_response(fixture, create_thin_film(0.0), NORMAL_INCIDENCE, Vec3::splat(4.0 * 0.04));
    assert_bsdf_response(fixture, create_thin_film(5000.0), NORMAL_INCIDENCE, Vec3::splat(4.0 * incoherent));
}

/// Airy's formula at 550 nm: a quarter-wave film reflects ((n² - 1.5) / (n² + 1.5))², and a half-wave film has no effect.
#[apply(test_on_both_profiles)]
fn thin_film_matches_airy_reflectance() {
    let mut fixture = RenderFixture::without_environment_light();
    fixture.set_orthographic_view(Vec3::Y, 0.5);
    for (wavelength_fraction, reflectance) in [(0.25, (2.5f32 / 5.5).powi(2)), (0.5, 0.04)] {
        fixture.set_model(
            SceneBuilder::from_mesh(create_floor(8.0), create_thin_film(wavelength_fraction * 550.0 / 2.0))
                .with_directional_light(Vec3::Y),
        );
        assert_near!(
            fixture.render_linear(RenderMode::Interactive).compute_mean().y / 4.0,
            reflectance,
            0.01,
            wavelength_fraction
        );
    }
}

fn create_thin_film(thickness_nm: f32) -> Material {
    Material {
        iridescence: 1.0,
        iridescence_ior: 2.0,
        iridescence_thickness_maximum: thickness_nm,
        ..create_dielectric(0.0, 0.5)
    }
}

#[apply(test_on_both_profiles)]
fn transmits_backlight_through_rough_and_diffuse_lobes() {
    let (fixture, color) = (&mut RenderFixture::without_environment_light(), Vec3::new(0.2, 0.8, 0.4));
    let frosted = Material { transmission: 1.0, base_color: color, ..create_dielectric(1.0, 0.5) };
    assert_bsdf_response(fixture, frosted, BACKLIT, color * 4.0 * 0.96);
    let leaf = || Material { diffuse_transmission: 0.75, diffuse_transmission_color: color, ..create_lambertian(1.0) };
    assert_bsdf_response(fixture, leaf(), [-get_tilted_direction(60.0), Vec3::Y], color * 0.75 * 0.5);
    assert_bsdf_response(fixture, leaf(), NORMAL_INCIDENCE, Vec3::splat(0.25));
}
