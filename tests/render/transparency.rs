//! Alpha masking, alpha blending and transmission.

use glam::{Vec3, Vec4};
use micro3d::scene::{AlphaMode, Material, TextureSlot};

use crate::{fixture::*, scene_builder::*};

fn create_blended(color: Vec3, opacity: f32) -> Material {
    Material { alpha_mode: AlphaMode::Blend, opacity, ..create_unlit(color) }
}

#[apply(test_on_both_profiles)]
fn applies_alpha_mode_to_texture_alpha() {
    let mut fixture = RenderFixture::new();
    let alpha_texture = create_image(4, &[51, 51, 204, 204].map(|alpha| [255, 255, 255, alpha]));
    for (alpha_mode, coverage) in
        [(AlphaMode::Opaque, [1.0, 1.0]), (AlphaMode::Mask { cutoff: 0.5 }, [0.0, 1.0]), (AlphaMode::Blend, [0.2, 0.8])]
    {
        let material = assign_texture(
            Material { alpha_mode, ..create_unlit(Vec3::ONE) },
            &[TextureSlot::BaseColor, TextureSlot::Opacity],
        );
        fixture.set_model(SceneBuilder::from_mesh(create_wall(0.0), material).with_image(alpha_texture.clone()));
        for mode in RENDER_MODES {
            let image = fixture.render_linear(mode);
            assert_near!(image.sample_rgba(Vec3::X * -0.5), Vec4::splat(coverage[0]), 0.005, alpha_mode, mode);
            assert_near!(image.sample_rgba(Vec3::X * 0.5), Vec4::splat(coverage[1]), 0.005, alpha_mode, mode);
        }
    }
}

#[apply(test_on_both_profiles)]
fn outputs_straight_alpha() {
    let mut fixture = RenderFixture::new();
    fixture.apply_settings("tonemap.operator=none");
    fixture.set_model(SceneBuilder::from_mesh(create_wall(0.0), create_blended(Vec3::new(1.0, 0.214, 0.0), 0.4)));
    assert_near!(fixture.render_display(RenderMode::Interactive).compute_mean(), Vec4::new(1.0, 0.5, 0.0, 0.4), 0.01);
}

#[apply(test_on_both_profiles)]
fn blends_intersecting_planes_in_depth_order() {
    let mut fixture = RenderFixture::new();
    let slanted = |slope| create_quad(Vec3::ZERO, Vec3::new(1.0, 0.0, slope), Vec3::Y);
    let crossed = SceneBuilder::from_mesh(slanted(0.5), create_blended(Vec3::X, 0.5))
        .with_mesh(slanted(-0.5), create_blended(Vec3::Y, 0.5));
    fixture.set_model(crossed.with_mesh(create_wall(-1.0), create_unlit(Vec3::Z)));
    for (orthographic, mode) in
        [true, false].into_iter().flat_map(|is_orthographic| RENDER_MODES.map(|mode| (is_orthographic, mode)))
    {
        fixture.camera.orthographic = orthographic;
        let image = fixture.render_linear(mode);
        assert_near!(image.sample_rgb(Vec3::X * 0.5), Vec3::new(0.5, 0.25, 0.25), 0.005, orthographic, mode);
        assert_near!(image.sample_rgb(Vec3::X * -0.5), Vec3::new(0.25, 0.5, 0.25), 0.005, orthographic, mode);
    }
}

#[apply(test_on_both_profiles)]
fn blends_layers_beyond_depth_peeling_limit() {
    let mut fixture = RenderFixture::new();
    let layers = [3, 9, 0, 7, 11, 1, 5, 10, 2, 8, 4, 6].map(|index| index as f32 / 11.0);
    fixture.set_model(layers.iter().fold(SceneBuilder::default(), |model, &depth| {
        model.with_mesh(create_wall(depth), create_blended(Vec3::splat(depth), 0.1))
    }));
    let expected = (0..12)
        .fold(Vec4::ZERO, |destination, index| destination.lerp(Vec3::splat(index as f32 / 11.0).extend(1.0), 0.1));
    RENDER_MODES
        .into_iter()
        .for_each(|mode| assert_near!(fixture.render_linear(mode).compute_mean(), expected, 0.005, mode));
}

fn create_slab(glass: Material) -> SceneBuilder {
    SceneBuilder::from_mesh(
        create_box(Vec3::new(-1.0, -1.0, 0.0), Vec3::new(1.0, 1.0, 0.5)),
        Material { thickness: 0.5, ..glass },
    )
}

fn create_clear_glass() -> Material {
    Material { transmission: 1.0, roughness: 0.0, ..create_lambertian(1.0) }
}

#[apply(test_on_both_profiles)]
fn volume_attenuation_follows_beer_lambert_law() {
    let (mut fixture, attenuation_color) = (RenderFixture::new(), Vec3::new(0.9, 0.5, 0.2));
    fixture.camera.focus = Vec3::Y;
    for scale in UNIT_SCALES {
        let tinted = Material { attenuation_color, attenuation_distance: Some(0.25), ..create_clear_glass() };
        fixture.objects = vec![create_slab(tinted).with_unit_scale(scale).into_normalized_instance()];
        for mode in RENDER_MODES {
            assert_near!(
                fixture.render_linear(mode).compute_mean().truncate(),
                attenuation_color.powf(2.0),
                0.005,
                scale,
                mode
            );
        }
    }
}

#[apply(test_on_both_profiles)]
fn refraction_follows_snells_law() {
    let mut fixture = RenderFixture::without_environment_light();
    fixture.set_model(
        create_slab(create_clear_glass())
            .with_mesh(create_quad(Vec3::new(1.0, 0.0, -0.001), Vec3::X, Vec3::Y), create_unlit(Vec3::ONE)),
    );
    fixture.set_orthographic_view(Vec3::new(1.0, 0.0, 1.0), 0.5);
    let sine = 0.5f32.sqrt();
    let entry = Vec3::new(0.5 * (sine / 1.5).asin().tan(), 0.0, 0.5);
    for mode in RENDER_MODES {
        let image = fixture.render_linear(mode);
        assert_near!(image.sample_rgba(entry - Vec3::X * 0.04).x, 0.0, 0.01, mode);
        assert_near!(image.sample_rgba(entry + Vec3::X * 0.04).x, 1.0, 0.01, mode);
    }
}

#[apply(test_on_both_profiles)]
fn composites_multiple_transmissive_layers() {
    let mut fixture = RenderFixture::without_environment_light();
    let pane = |base_color| Material { base_color, ..create_clear_glass() };
    let (near_tint, far_tint) = (Vec3::new(1.0, 0.5, 0.5), Vec3::new(0.8, 0.8, 0.2));
    fixture.set_model(
        SceneBuilder::from_mesh(create_wall(1.0), pane(near_tint))
            .with_mesh(create_wall(0.5), pane(far_tint))
            .with_mesh(create_wall(0.0), create_unlit(Vec3::ONE)),
    );
    RENDER_MODES.into_iter().for_each(|mode| {
        assert_near!(fixture.render_linear(mode).compute_mean().truncate(), near_tint * far_tint, 0.005, mode)
    });
}
