//! The shading models against their formulas, and the outline pass.

use std::f32::consts::PI;

use glam::{UVec2, Vec3, Vec4};
use micro3d::{
    render::{Encoding, RenderQuality, TiledRender},
    scene::*,
    settings::ShadingModel,
};

use crate::{fixture::*, scene_builder::*};

const LIGHT_DIRECTION: Vec3 = Vec3::new(0.6, 0.0, 0.8);
const SHADING_SETTINGS: &str = "shading.ambient=0.1 shading.diffuse=0.7 shading.specular=0.4 shading.shininess=8";

fn create_shading_fixture(model: &str) -> RenderFixture {
    let mut fixture = RenderFixture::without_environment_light();
    fixture.apply_settings(&format!("shading.model={model} {SHADING_SETTINGS} shading.outlines=false"));
    fixture.apply_settings("occlusion.enabled=false shadows.enabled=false");
    fixture
}

/// Sums the ambient, diffuse and specular terms for an albedo of 0.5.
fn combine_lighting_terms(n_dot_l: f32, specular: f32) -> f32 {
    0.5 * 0.1 + if n_dot_l > 0.0 { 0.7 * 0.5 * n_dot_l + 0.4 * specular } else { 0.0 }
}

fn evaluate_phong_specular(normal: Vec3) -> f32 {
    (-LIGHT_DIRECTION).reflect(normal).z.max(0.0).powi(8)
}

fn evaluate_phong(normal: Vec3) -> f32 {
    combine_lighting_terms(normal.dot(LIGHT_DIRECTION), evaluate_phong_specular(normal))
}

fn evaluate_blinn_phong(normal: Vec3) -> f32 {
    combine_lighting_terms(
        normal.dot(LIGHT_DIRECTION),
        normal.dot((LIGHT_DIRECTION + Vec3::Z).normalize()).max(0.0).powi(8),
    )
}

/// Uses a roughness of 0.7, for which the RMS microfacet slope is 0.49.
fn evaluate_cook_torrance(normal: Vec3) -> f32 {
    let halfway = (LIGHT_DIRECTION + Vec3::Z).normalize();
    let (tilt, n_dot_l) = (normal.angle_between(halfway), normal.dot(LIGHT_DIRECTION));
    let distribution = (-(tilt.tan() / 0.49).powi(2)).exp() / (PI * 0.49 * 0.49 * tilt.cos().powi(4));
    let masking = (2.0 * tilt.cos() * normal.z.min(n_dot_l) / halfway.z).min(1.0);
    let fresnel = 0.04 + 0.96 * (1.0 - halfway.z).powi(5);
    combine_lighting_terms(n_dot_l, PI * distribution * masking * fresnel / (4.0 * normal.z))
}

#[apply(test_on_both_profiles)]
fn matches_formula_of_each_shading_model() {
    type ShadingFormula = fn(Vec3) -> f32;
    let formulas: [(_, ShadingFormula, _); 6] = [
        ("phong", evaluate_phong, 0.005),
        ("gouraud", evaluate_phong, 0.03),
        ("flat", evaluate_phong, 0.12),
        ("blinn-phong", evaluate_blinn_phong, 0.005),
        ("cook-torrance", evaluate_cook_torrance, 0.002),
        ("unlit", |_| 0.5, 0.001),
    ];
    for (model, formula, tolerance) in formulas {
        let mut fixture = create_shading_fixture(model);
        fixture.set_model(
            SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), create_dielectric(0.5, 0.7))
                .with_directional_light(LIGHT_DIRECTION),
        );
        // The Blinn-Phong highlight is discontinuous at the terminator.
        for (normal, actual) in fixture
            .render_linear(RenderMode::Interactive)
            .iter_sphere_pixels()
            .filter(|(normal, _)| normal.dot(LIGHT_DIRECTION).abs() > 0.02)
        {
            assert_near!(actual, Vec3::splat(formula(normal)), tolerance, model, normal);
        }
    }
}

#[apply(test_on_both_profiles)]
fn interpolates_gouraud_colors_and_phong_normals() {
    // The specular peak is between the two edges of the square.
    let (left, right) = (Vec3::new(-0.28, 0.0, 0.96), Vec3::new(0.8, 0.0, 0.6));
    let mut mesh = create_wall(0.0);
    mesh.shape.normals = vec![left, right, left, right];
    let expected = |model, fraction: f32| match model {
        "gouraud" => evaluate_phong(left) + (evaluate_phong(right) - evaluate_phong(left)) * fraction,
        "phong" => evaluate_phong(left.lerp(right, fraction).normalize()),
        _ => evaluate_phong(Vec3::Z),
    };
    assert!(expected("phong", 0.5) > expected("gouraud", 0.5) + 0.3);
    // With reversed winding and normals, the back face must be shaded identically.
    let mut back = mesh.clone();
    back.indices.reverse();
    back.shape.normals.iter_mut().for_each(|normal| *normal = -*normal);
    for model in ["gouraud", "phong", "flat"] {
        let mut fixture = create_shading_fixture(model);
        for mesh in [&mesh, &back] {
            fixture.set_model(
                SceneBuilder::from_mesh(mesh.clone(), Material { double_sided: true, ..create_lambertian(0.5) })
                    .with_directional_light(LIGHT_DIRECTION),
            );
            for (point, pixel) in fixture.render_linear(RenderMode::Interactive).iter_world_pixels() {
                assert_near!(pixel.x, expected(model, (point.x + 1.0) / 2.0), 0.002, model, point);
            }
        }
    }
}

#[apply(test_on_both_profiles)]
fn quantizes_toon_shading_into_bands() {
    let mut fixture = create_shading_fixture("toon");
    fixture.size = UVec2::splat(64);
    fixture.set_model(
        SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), create_lambertian(0.5))
            .with_directional_light(LIGHT_DIRECTION),
    );
    for bands in [2, 3, 5] {
        fixture.apply_settings(&format!("shading.bands={bands}"));
        for (normal, actual) in fixture.render_linear(RenderMode::Interactive).iter_sphere_pixels() {
            let (steps, specular) = (normal.dot(LIGHT_DIRECTION) * (bands - 1) as f32, evaluate_phong_specular(normal));
            if (steps - steps.round()).abs() > 0.02 && (specular - 0.5).abs() > 0.02 {
                assert_near!(
                    actual.x,
                    combine_lighting_terms(steps.ceil() / (bands - 1) as f32, specular.round()),
                    0.002,
                    bands,
                    normal
                );
            }
        }
    }
}

#[apply(test_on_both_profiles)]
fn samples_matcap_by_view_space_normal() {
    let directory = tempfile::tempdir().unwrap();
    let mut fixture = create_shading_fixture("matcap");
    fixture.settings.shading.matcap = directory.path().join("quarters.png");
    let quadrants =
        image::RgbImage::from_fn(64, 64, |x, y| [x >= 32, y < 32, false].map(|is_set| 255 * u8::from(is_set)).into());
    quadrants.save(&fixture.settings.shading.matcap).unwrap();
    fixture.set_model(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), create_lambertian(0.36)));
    fixture.set_orthographic_view(Vec3::new(-1.0, 0.5, -0.3), 2.0);
    let view_from_world = fixture.camera.orientation().inverse();
    for (normal, actual) in fixture.render_linear(RenderMode::Interactive).iter_sphere_pixels() {
        let view_normal = (view_from_world * normal).truncate();
        if view_normal.abs().min_element() > 0.1 {
            assert_near!(actual, (view_normal.signum() * 0.5 + 0.5).extend(0.0), 0.01, view_normal);
        }
    }
}

#[apply(test_on_both_profiles)]
fn supports_textures_and_shadows_in_every_shading_model() {
    let mut fixture = create_shading_fixture("pbr");
    fixture.apply_settings("shadows.enabled=true refinement.samples=1");
    let red_over_green = create_image(1, &[[[255, 0, 0, 255]; 8], [[0, 255, 0, 255]; 8]].concat());
    let scene =
        SceneBuilder::from_mesh(create_wall(0.0), assign_texture(create_lambertian(1.0), &[TextureSlot::BaseColor]))
            .with_image(red_over_green);
    // The quad's shadow is offset by 0.75 toward -X.
    fixture.set_model(
        scene
            .with_mesh(create_quad(Vec3::new(0.25, 0.5, 1.0), Vec3::X * 0.3, Vec3::Y * 0.3), create_lambertian(1.0))
            .with_directional_light(LIGHT_DIRECTION),
    );
    for &model in ShadingModel::ALL {
        fixture.settings.shading.model = model;
        for mode in RENDER_MODES {
            let image = fixture.render_linear(mode);
            let [red, green, shadowed] =
                [[0.8, 0.5], [0.8, -0.5], [-0.5, 0.5]].map(|[x, y]| image.sample_rgb(Vec3::new(x, y, 0.0)));
            assert!(red.x > green.x + 0.1 && green.y > red.y + 0.1, "{model:?} {mode:?} {red} {green}");
            assert_eq!(shadowed.x < 0.7 * red.x, model != ShadingModel::Unlit, "{model:?} {mode:?} {shadowed} {red}");
        }
    }
}

#[apply(test_on_both_profiles)]
fn toggles_tone_mapping_and_gamma_independently() {
    let mut fixture = RenderFixture::new();
    fixture.set_model(SceneBuilder::from_mesh(create_wall(0.0), create_unlit(Vec3::splat(0.25))));
    fixture.apply_settings("tonemap.operator=reinhard");
    for (curve, gamma, expected) in
        [(true, true, 0.4845), (false, true, 0.5371), (true, false, 0.2), (false, false, 0.25)]
    {
        fixture.apply_settings(&format!("tonemap.enabled={curve} gamma.enabled={gamma}"));
        assert_near!(fixture.render_display(RenderMode::Interactive).compute_mean().x, expected, 0.004, curve, gamma);
    }
}

/// Renders unlit surfaces with black outlines.
fn create_outline_fixture(model: SceneBuilder) -> RenderFixture {
    let mut fixture = create_shading_fixture("unlit");
    fixture.apply_settings("outline.enabled=true outline.color=#000000");
    fixture.size = UVec2::splat(64);
    fixture.set_model(model);
    fixture
}

/// Returns the total black coverage of `row`, in pixels.
fn measure_outline_width(row: &[Vec4]) -> f32 {
    row.iter().map(|pixel| pixel.w - pixel.x).sum()
}

/// Creates two strips that meet at x = 0. `sides` holds each one's (depth at x = 0, slope).
fn create_adjacent_strips(sides: [(f32, f32); 2]) -> SceneBuilder {
    let strip = |model: SceneBuilder, (side, (depth, slope)): (f32, (f32, f32))| {
        let right = Vec3::new(1.0, 0.0, slope);
        model.with_mesh(create_quad(Vec3::Z * depth + right * side, right, Vec3::Y * 2.0), create_lambertian(1.0))
    };
    [-1.0, 1.0].into_iter().zip(sides).fold(SceneBuilder::default(), strip)
}

#[apply(test_on_both_profiles)]
fn outlines_depth_discontinuities_and_creases_but_not_slopes() {
    let cases = [
        ("a steep plane", [(0.0, 3.0), (0.0, 3.0)], 0.0),
        ("a step", [(0.0, 0.0), (0.5, 0.0)], 1.0),
        ("a right angle", [(0.0, 1.0), (0.0, -1.0)], 1.0),
        ("a slight bend", [(0.0, 0.2), (0.0, -0.2)], 0.0),
    ];
    let mut fixture = create_outline_fixture(SceneBuilder::default());
    for (name, sides, line_count) in cases {
        fixture.set_model(create_adjacent_strips(sides));
        for (width, mode) in [(1, RenderMode::Interactive), (2, RenderMode::Accumulated), (3, RenderMode::Interactive)]
        {
            fixture.settings.outline.width = width;
            assert_near!(
                measure_outline_width(&fixture.render_linear(mode).pixels[32 * 64..][..64]),
                line_count * width as f32,
                0.01,
                name,
                mode
            );
        }
    }
}

#[apply(test_on_both_profiles)]
fn toon_outlines_opaque_and_transmissive_silhouettes() {
    for material in [create_lambertian(1.0), Material { transmission: 1.0, ..create_lambertian(1.0) }] {
        let mut fixture = create_outline_fixture(SceneBuilder::from_mesh(
            create_quad(Vec3::ZERO, Vec3::X * 0.5, Vec3::Y * 0.5),
            material,
        ));
        fixture.apply_settings("outline.enabled=false shading.model=toon shading.outlines=true");
        let image = fixture.render_linear(RenderMode::Interactive);
        let alphas = [0.51, 0.55].map(|x| image.sample_rgba(Vec3::X * x));
        assert_eq!(alphas, [Vec4::W, Vec4::ZERO]);
    }
}

#[apply(test_on_both_profiles)]
fn outlines_cross_tiles_and_scale_with_resolution() {
    let mut fixture = create_outline_fixture(create_adjacent_strips([(0.0, 0.0), (0.5, 0.0)]));
    // The depth discontinuity is exactly on a tile boundary.
    fixture.size = UVec2::new(4096, 8);
    fixture.set_orthographic_view(Vec3::Z, 2.0 / 512.0);
    let (renderer, request) = fixture.create_request();
    assert!(
        TiledRender::new(request.size, Encoding::Linear, RenderQuality::Interactive).step(renderer, &request).unwrap()
            < 1.0
    );
    for mode in RENDER_MODES {
        assert_near!(measure_outline_width(&fixture.render_linear(mode).pixels[4 * 4096..][..4096]), 2.0, 0.01, mode);
    }
    fixture.size = UVec2::new(32, 3000);
    fixture.set_orthographic_view(Vec3::Z, 2.0);
    for row in fixture.render_linear(RenderMode::Interactive).pixels.chunks(32) {
        assert_near!(measure_outline_width(row), 6.0, 0.01);
    }
}

/// Called by the shader validation test.
pub fn draw_every_variant(fixture: &mut RenderFixture) {
    for &model in ShadingModel::ALL {
        fixture.settings.shading.model = model;
        fixture.render_linear(RenderMode::Interactive);
    }
    fixture.apply_settings("shading.model=pbr wireframe.enabled=true view.back_faces=true");
    fixture.render_linear(RenderMode::Interactive);
    fixture.apply_settings("wireframe.enabled=false view.back_faces=false");
}
