//! Post-processing: exposure, tone mapping, bloom and the background.

use glam::{Mat3, UVec2, Vec3, vec3};
use micro3d::math::color::encode_srgb;

use crate::{fixture::*, scene_builder::*};

const COLORS: [Vec3; 6] =
    [Vec3::ZERO, Vec3::splat(0.02), Vec3::splat(0.18), vec3(0.6, 0.3, 0.05), vec3(0.1, 1.5, 3.0), Vec3::splat(12.0)];

/// Dithering averages out, so the mean is within one 8-bit level of `curve`.
fn assert_tone_curve(settings: &str, colors: &[Vec3], curve: impl Fn(Vec3) -> Vec3) {
    let mut fixture = RenderFixture::new();
    fixture.apply_settings(settings);
    for &color in colors {
        fixture.set_model(SceneBuilder::from_mesh(create_wall(0.0), create_unlit(color)));
        assert_near!(
            fixture.render_display(RenderMode::Interactive).compute_mean().truncate(),
            curve(color).saturate().map(encode_srgb),
            0.004,
            color
        );
    }
}

#[apply(test_on_both_profiles)]
fn applies_exposure_in_stops() {
    assert_tone_curve("tonemap.operator=none tonemap.exposure=-2", &COLORS, |radiance| radiance / 4.0);
}

#[apply(test_on_both_profiles)]
fn matches_reinhard_curve() {
    assert_tone_curve("tonemap.operator=reinhard tonemap.exposure=1", &COLORS, |radiance| {
        2.0 * radiance / (1.0 + 2.0 * radiance)
    });
}

#[apply(test_on_both_profiles)]
fn matches_aces_curve() {
    let rows = |rows| Mat3::from_cols_array_2d(&rows).transpose();
    let input_matrix = rows([[0.59719, 0.35458, 0.04823], [0.076, 0.90834, 0.01566], [0.0284, 0.13383, 0.83777]]);
    let output_matrix =
        rows([[1.60475, -0.53108, -0.07367], [-0.10208, 1.10813, -0.00605], [-0.00327, -0.07276, 1.07602]]);
    let fit = |x: f32| (x * x + 0.0245786 * x - 0.000090537) / (0.983729 * x * x + 0.432951 * x + 0.238081);
    assert_tone_curve("tonemap.operator=aces", &COLORS, |radiance| {
        output_matrix * (input_matrix * radiance / 0.6).map(fit)
    });
}

#[apply(test_on_both_profiles)]
fn matches_khronos_neutral_curve() {
    assert_tone_curve("tonemap.operator=neutral", &COLORS, |radiance| {
        let min_channel = radiance.min_element();
        let radiance =
            radiance - if min_channel < 0.08 { min_channel - 6.25 * min_channel * min_channel } else { 0.04 };
        let peak = radiance.max_element();
        if peak < 0.76 {
            return radiance;
        }
        let new_peak = 1.0 - 0.24 * 0.24 / (peak + 0.24 - 0.76);
        (radiance * new_peak / peak).lerp(Vec3::splat(new_peak), 1.0 - 1.0 / (0.15 * (peak - new_peak) + 1.0))
    });
}

/// AgX's matrices preserve grays, and its range is from 10 stops below middle gray to 6.5 above.
#[apply(test_on_both_profiles)]
fn matches_agx_curve() {
    let contrast = |x: f32| {
        [15.5, -40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232]
            .iter()
            .fold(0.0, |sum, coefficient| sum * x + coefficient)
    };
    let curve = |radiance: f32| contrast(((radiance / 0.18).log2() + 10.0) / 16.5).powf(2.2);
    assert_tone_curve("tonemap.operator=agx", &[0.01, 0.18, 1.0, 10.0].map(Vec3::splat), |radiance| {
        radiance.map(curve)
    });
}

#[apply(test_on_both_profiles)]
fn applies_bloom_threshold_after_exposure() {
    let mut fixture = RenderFixture::new();
    fixture.size = UVec2::splat(64);
    fixture.apply_settings("bloom.enabled=true bloom.threshold=2 bloom.strength=1 tonemap.operator=none");
    for (brightness, exposure, has_bloom) in [(1.9, 0.0, false), (4.0, 0.0, true), (4.0, -1.5, false), (1.0, 2.0, true)]
    {
        let emitter = create_quad(Vec3::ZERO, Vec3::X * 0.25, Vec3::Y * 0.25);
        fixture.set_model(
            SceneBuilder::from_mesh(create_wall(-1.0), create_unlit(Vec3::ZERO))
                .with_mesh(emitter, create_unlit(Vec3::splat(brightness))),
        );
        fixture.settings.tonemap.exposure = exposure;
        for mode in RENDER_MODES {
            let image = fixture.render_display(mode);
            let [near_value, far_value] = [0.35, 0.9].map(|x| image.sample_rgba(Vec3::X * x).x);
            assert!(
                if has_bloom { near_value > far_value + 0.1 } else { near_value == 0.0 },
                "{brightness} {mode:?}: {near_value}, {far_value}"
            );
        }
    }
}

#[apply(test_on_both_profiles)]
fn background_ignores_exposure() {
    let mut fixture = RenderFixture::new();
    fixture.transparent = false;
    fixture.apply_settings("background.top=#ff3300 background.bottom=#0033ff tonemap.exposure=2");
    for (point, pixel) in fixture.render_display(RenderMode::Accumulated).iter_world_pixels() {
        assert_near!(pixel, vec3(0.5 + point.y / 2.0, 0.2, 0.5 - point.y / 2.0).extend(1.0), 0.005, point);
    }
}

#[apply(test_on_both_profiles)]
fn omits_skybox_from_transparent_image() {
    let mut fixture = RenderFixture::new();
    fixture.apply_settings("environment.skybox=true");
    assert!(fixture.render_display(RenderMode::Accumulated).pixels.iter().all(|pixel| pixel.max_element() == 0.0));
}
