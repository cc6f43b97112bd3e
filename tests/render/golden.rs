//! The default look against the golden images in `tests/render/golden`. They detect changes, not correctness.
//!
//! To accept a change, run `MICRO3D_UPDATE=1 cargo test --release --test render golden` and review the images.

use std::{path::Path, sync::Arc};

use glam::{UVec2, Vec3, vec3};
use image::{Rgba, RgbaImage};
use micro3d::{
    geometry::build_default_scene,
    ibl::{BakedEnvironment, generate_preset_map},
    render::Encoding,
    scene::{FramingTarget, Material, SceneInstance},
    settings::EnvironmentPreset,
};

use crate::{fixture::*, scene_builder::*};

/// In 8-bit levels. Drivers differ in rounding and filtering.
const MAX_MEAN_ERROR: f32 = 1.5;
/// The fraction of pixels that may differ by more than 24 levels, as on a silhouette.
const MAX_OUTLIER_FRACTION: f32 = 0.01;

fn assert_matches_golden_image(name: &str, fixture: &mut RenderFixture, mode: RenderMode) {
    fixture.size = UVec2::new(128, 96);
    let actual = fixture.render_image(mode, Encoding::Display).into_rgba8();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/render/golden/{name}.png"));
    if std::env::var_os("MICRO3D_UPDATE").is_some() {
        actual.save(&path).unwrap();
    }
    let golden = image::open(&path).unwrap().into_rgba8();
    assert_eq!(actual.dimensions(), golden.dimensions());
    let error = |x, y| (0..4).map(|channel| actual[(x, y)][channel].abs_diff(golden[(x, y)][channel])).max().unwrap();
    let errors: Vec<_> = actual.enumerate_pixels().map(|(x, y, _)| f32::from(error(x, y))).collect();
    let mean = errors.iter().sum::<f32>() / errors.len() as f32;
    let outlier_fraction = errors.iter().filter(|&&error| error > 24.0).count() as f32 / errors.len() as f32;
    if mean > MAX_MEAN_ERROR || outlier_fraction > MAX_OUTLIER_FRACTION {
        let (width, diff_path) =
            (actual.width(), Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-diff.png")));
        let side_by_side = RgbaImage::from_fn(3 * width, actual.height(), |x, y| match x / width {
            0 => golden[(x, y)],
            1 => actual[(x % width, y)],
            _ => Rgba([error(x % width, y).saturating_mul(8), 0, 0, 255]),
        });
        side_by_side.save(&diff_path).unwrap();
        panic!(
            "{name} has a mean error of {mean:.2} levels and an outlier fraction of {outlier_fraction:.3}. \
             {} shows the expected, actual and difference images. MICRO3D_UPDATE=1 updates the golden image.",
            diff_path.display()
        );
    }
}

fn create_default_fixture(object: SceneInstance) -> RenderFixture {
    let mut fixture = RenderFixture::new();
    (fixture.settings, fixture.camera) = Default::default();
    fixture.camera.frame_targets(&[FramingTarget::Object(&object)], 4.0 / 3.0);
    (fixture.objects, fixture.environment, fixture.transparent) = (vec![object], STUDIO_ENVIRONMENT.clone(), false);
    fixture.apply_settings("refinement.samples=8");
    fixture
}

/// Uses the built-in sample with the window's default camera and settings.
pub fn create_sample_fixture() -> RenderFixture {
    create_default_fixture(SceneInstance::from_normalized_scene(Arc::new(build_default_scene())))
}

#[test]
fn sample_scene_matches_golden_images() {
    let fixture = &mut create_sample_fixture();
    assert_matches_golden_image("sample-interactive", fixture, RenderMode::Interactive);
    assert_matches_golden_image("sample-accumulated", fixture, RenderMode::Accumulated);
}

#[test]
fn untextured_model_with_transparent_background_matches_golden_image() {
    let bracket = SceneBuilder::from_mesh(create_box(Vec3::ZERO, vec3(40.0, 4.0, 25.0)), Material::default());
    let fixture = &mut create_default_fixture(
        bracket
            .with_mesh(create_box(Vec3::ZERO, vec3(5.0, 22.0, 25.0)), Material::default())
            .into_normalized_instance(),
    );
    fixture.apply_settings("grid.enabled=false");
    fixture.transparent = true;
    assert_matches_golden_image("untextured", fixture, RenderMode::Accumulated);
}

#[test]
fn layered_materials_match_golden_image() {
    let materials = [
        Material { sheen_color: vec3(1.0, 0.3, 0.5), sheen_roughness: 0.5, ..create_lambertian(0.05) },
        Material { iridescence: 1.0, iridescence_ior: 1.8, ..create_dielectric(0.02, 0.15) },
        Material { anisotropy_strength: 0.8, ..create_white_metal(0.3) },
        Material { transmission: 1.0, thickness: 1.0, base_color: vec3(0.7, 1.0, 0.8), ..create_dielectric(1.0, 0.05) },
    ];
    let centers = [vec3(-1.2, 0.0, 0.6), vec3(-0.6, 0.0, -0.8), vec3(1.2, 0.0, -0.6), vec3(0.6, 0.0, 0.8)];
    let spheres = centers.into_iter().zip(materials).fold(SceneBuilder::default(), |scene, (center, material)| {
        scene.with_mesh(create_sphere(center, 0.6), material)
    });
    let fixture = &mut create_default_fixture(spheres.into_normalized_instance());
    fixture.environment = Arc::new(BakedEnvironment::bake_map(generate_preset_map(EnvironmentPreset::Sunset)));
    fixture.apply_settings("grid.enabled=false environment.skybox=true");
    assert_matches_golden_image("layers", fixture, RenderMode::Interactive);
}
