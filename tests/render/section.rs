//! The section plane: clipping, cap area, and the effect on shadows and occlusion.

use std::f32::consts::PI;

use glam::{UVec2, Vec3, Vec4};
use micro3d::scene::{Material, Mesh};

use crate::{fixture::*, scene_builder::*};

const BLUE: Vec3 = Vec3::Z;
const CAP_COLOR: Vec3 = Vec3::X;

fn create_section_fixture() -> RenderFixture {
    let mut fixture = RenderFixture::new();
    fixture.size = UVec2::splat(128);
    fixture.apply_settings("section.enabled=true section.color=#ff0000 view.channel=base_color");
    fixture
}

fn create_cube(half_side: f32) -> Mesh {
    create_box(Vec3::splat(-half_side), Vec3::splat(half_side))
}

fn reverse_winding(mut mesh: Mesh) -> Mesh {
    mesh.indices.reverse();
    mesh
}

/// The image covers a square of side 2.
fn measure_cap_area(image: &RenderedImage) -> f32 {
    4.0 * image.compute_mean().x
}

pub fn draw_every_variant() {
    let mut fixture = create_section_fixture();
    fixture.size = UVec2::splat(16);
    fixture.apply_settings("view.channel=shaded light.enabled=true ground.enabled=true refinement.samples=1");
    fixture.set_model(SceneBuilder::from_mesh(create_cube(0.5), create_lambertian(1.0)));
    assert!(fixture.render_linear(RenderMode::Accumulated).compute_mean().w > 0.2);
}

#[apply(test_on_both_profiles)]
fn sphere_cap_matches_analytic_area() {
    let mut fixture = create_section_fixture();
    fixture.set_model(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 0.9), create_unlit(BLUE)));
    for (height, mode) in
        [(0.0, RenderMode::Interactive), (0.6, RenderMode::Interactive), (-0.5, RenderMode::Accumulated)]
    {
        fixture.settings.section.point.z = height;
        assert_near!(measure_cap_area(&fixture.render_linear(mode)), PI * (0.81 - height * height), 0.03, height);
    }
}

#[apply(test_on_both_profiles)]
fn caps_walls_but_not_cavity_of_hollow_mesh() {
    let mut fixture = create_section_fixture();
    fixture.set_model(
        SceneBuilder::from_mesh(create_cube(0.75), create_unlit(BLUE))
            .with_mesh(reverse_winding(create_cube(0.5)), create_unlit(Vec3::Y)),
    );
    let image = fixture.render_linear(RenderMode::Interactive);
    assert_near!(measure_cap_area(&image), 1.5 * 1.5 - 1.0, 1e-3);
    assert_near!(image.sample_rgb(Vec3::ZERO), Vec3::Y, 1e-3);
}

#[apply(test_on_both_profiles)]
fn shows_back_faces_of_uncapped_section() {
    let (mut fixture, single_sided) =
        (create_section_fixture(), Material { double_sided: false, ..create_unlit(BLUE) });
    let mut open = create_cube(0.5);
    let is_kept = |corners: &[u32]| corners.iter().any(|&corner| open.shape.positions[corner as usize].y < 0.0);
    open.indices = open.indices.chunks(3).filter(|corners| is_kept(corners)).flatten().copied().collect();
    for (mesh, cap) in [(open, true), (create_cube(0.5), false)] {
        fixture.set_model(SceneBuilder::from_mesh(mesh, single_sided.clone()));
        fixture.settings.section.cap = cap;
        assert_near!(fixture.render_linear(RenderMode::Interactive).compute_mean(), BLUE.extend(1.0) / 4.0, 1e-3, cap);
    }
}

#[apply(test_on_both_profiles)]
fn replaces_coplanar_face_with_cap() {
    let mut fixture = create_section_fixture();
    fixture.set_model(SceneBuilder::from_mesh(create_cube(0.5), create_unlit(BLUE)));
    for (height, expected) in [(0.5, CAP_COLOR.extend(1.0)), (0.501, BLUE.extend(1.0)), (-0.5, Vec4::ZERO)] {
        fixture.settings.section.point.z = height;
        assert_near!(fixture.render_linear(RenderMode::Interactive).compute_mean(), expected / 4.0, 1e-3, height);
    }
}

#[apply(test_on_both_profiles)]
fn clips_shadow_casters() {
    let mut fixture = RenderFixture::without_environment_light();
    fixture.size = UVec2::splat(64);
    fixture.set_orthographic_view(Vec3::Y, 2.0);
    fixture.apply_settings("occlusion.enabled=false section.normal=0,1,0");
    let pillar = create_box(Vec3::new(-0.9, 0.0, -0.3), Vec3::new(-0.5, 1.4, 0.3));
    fixture.set_model(
        SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(1.0))
            .with_mesh(pillar, create_lambertian(1.0))
            .with_directional_light(Vec3::new(-1.0, 1.0, 0.0)),
    );
    // The light is at 45°, so the shadow's length equals the pillar's height.
    for (section, end) in [
        ("section.enabled=false", 0.9),
        ("section.enabled=true section.point=0,0.5,0", 0.0),
        ("section.point=0,1,0", 0.5),
    ] {
        fixture.apply_settings(section);
        for mode in RENDER_MODES {
            let image = fixture.render_linear(mode);
            let [shaded, lit] = [end - 0.08, end + 0.08].map(|x| image.sample_rgb(Vec3::X * x).x);
            assert!(shaded < 0.02 * lit, "{shaded} beside {lit}, {mode:?} with {section}");
        }
    }
}

#[apply(test_on_both_profiles)]
fn clips_environment_occluders_and_ground_shadow() {
    let mut fixture = RenderFixture::new();
    fixture.set_orthographic_view(Vec3::Y, 2.0);
    fixture.apply_settings("section.enabled=true section.normal=0,1,0 section.point=0,0.1,0");
    let roof = || create_box(Vec3::new(-1.0, 0.2, -1.0), Vec3::new(1.0, 0.3, 1.0));
    fixture.set_model(
        SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(0.5)).with_mesh(roof(), create_lambertian(0.0)),
    );
    for mode in RENDER_MODES {
        assert_near!(fixture.render_linear(mode).sample_rgb(Vec3::ZERO), Vec3::splat(0.5), 0.03, mode);
    }
    fixture.set_model(SceneBuilder::from_mesh(roof(), create_lambertian(0.0)));
    fixture.set_orthographic_view(Vec3::new(0.0, 1.0, 1.0), 4.0);
    fixture.apply_settings("ground.enabled=true");
    for mode in RENDER_MODES {
        fixture.apply_settings("section.point=0,0.1,0");
        assert_near!(fixture.render_linear(mode).compute_mean().w, 0.0, 0.005, mode);
        fixture.apply_settings("section.point=0,0.25,0");
        assert!(fixture.render_linear(mode).sample_rgba(Vec3::Z * 0.95).w > 0.2, "{mode:?}");
    }
}
