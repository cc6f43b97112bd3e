//! Hidden nodes and the selection outline.

use glam::{UVec2, Vec3};
use micro3d::scene::*;

use crate::{fixture::*, scene_builder::*};

/// Returns the selection outline's alpha for each pixel, bottom row first.
fn render_outline_alpha(fixture: &mut RenderFixture) -> Vec<u8> {
    let (renderer, request) = fixture.create_request();
    let outline = renderer.opengl().unwrap().render_selection_outline(&request).unwrap();
    read_rgba8(&fixture.gl, &outline).into_iter().map(|pixel| pixel[3]).collect()
}

/// Creates a transmissive square on the left and a Lambertian one on the right, each a quarter of the image wide.
fn create_two_squares() -> SceneBuilder {
    let square = |x| create_quad(Vec3::X * x, Vec3::X * 0.25, Vec3::Y * 0.25);
    SceneBuilder::from_mesh(square(-0.5), Material { transmission: 1.0, ..create_dielectric(0.0, 0.1) })
        .with_mesh(square(0.5), create_lambertian(1.0))
}

pub fn draw_every_variant() {
    let mut fixture = RenderFixture::new();
    fixture.set_model(create_two_squares());
    for height in [32, 1400] {
        fixture.size = UVec2::new(32, height);
        fixture.camera.focus = Vec3::X * 0.5;
        assert!(render_outline_alpha(&mut fixture).contains(&u8::MAX));
    }
}

#[apply(test_on_both_profiles)]
fn outlines_visible_nodes_without_changing_image() {
    let mut fixture = RenderFixture::new();
    fixture.set_model(create_two_squares());
    fixture.objects[0].hidden_instances = Some([false, true].into());
    let before = fixture.render_display(RenderMode::Interactive).pixels;
    let outline_alpha = render_outline_alpha(&mut fixture);
    assert!((0..32).filter(|x| outline_alpha[16 * 32 + x] > 0).eq([2, 3, 12, 13]));
    assert_eq!(fixture.render_display(RenderMode::Interactive).pixels, before);
    fixture.objects[0].hidden_instances = Some([true, true].into());
    assert!(render_outline_alpha(&mut fixture).iter().all(|&opacity| opacity == 0));
}

#[apply(test_on_both_profiles)]
fn hidden_node_casts_no_shadow_or_occlusion() {
    let mut fixture = RenderFixture::new();
    fixture.apply_settings("light.enabled=true");
    fixture.set_orthographic_view(Vec3::Y, 2.0);
    let create_box_scene = || {
        SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(1.0))
            .with_mesh(create_box(Vec3::splat(-0.3), Vec3::splat(0.3)), create_lambertian(0.1))
    };
    for mode in RENDER_MODES {
        fixture.set_model(SceneBuilder::from_mesh(create_floor(2.0), create_lambertian(1.0)));
        let floor_only = fixture.render_linear(mode);
        fixture.set_model(create_box_scene());
        assert!(fixture.render_linear(mode).compute_mean().x < 0.95 * floor_only.compute_mean().x);
        fixture.objects[0].hidden_instances = Some([false, true].into());
        fixture
            .render_linear(mode)
            .pixels
            .iter()
            .zip(&floor_only.pixels)
            .for_each(|(&actual, &floor_only)| assert_near!(actual, floor_only, 0.02, mode));
    }
}
