//! Overlay lines: position, color, width and occlusion.

use std::sync::Arc;

use glam::{DAffine3, UVec2, Vec3, Vec4};
use micro3d::{math::SignedAxis, scene::OverlayLines};

use crate::{fixture::*, scene_builder::*};

const GREEN: Vec4 = Vec4::new(0.2, 0.8, 0.4, 1.0);
/// The center of a pixel row.
const LINE_Y: f32 = 1.0 / 32.0;

fn create_lines(segments: Vec<[Vec3; 2]>, hidden_opacity: f32) -> OverlayLines {
    let segments = Arc::new(segments);
    OverlayLines { segments, world_from_local: DAffine3::IDENTITY, color: [51, 204, 102], width: 3.0, hidden_opacity }
}

fn create_horizontal_segment(z: f32) -> [Vec3; 2] {
    [Vec3::new(-0.9, LINE_Y, z), Vec3::new(0.9, LINE_Y, z)]
}

/// A black wall covers the right half of the image.
fn create_wall_fixture() -> RenderFixture {
    let mut fixture = RenderFixture::new();
    fixture.set_model(SceneBuilder::from_mesh(
        create_quad(Vec3::X * 0.5, Vec3::X * 0.5, Vec3::Y),
        create_unlit(Vec3::ZERO),
    ));
    fixture
}

pub fn draw_every_variant() {
    let mut fixture = create_wall_fixture();
    for count in [1, 100_001] {
        let mut segments = vec![[Vec3::splat(9.0); 2]; count];
        segments[0] = create_horizontal_segment(0.5);
        fixture.lines = vec![create_lines(segments, 0.0)];
        assert_near!(
            fixture.render_display(RenderMode::Interactive).sample_rgba(Vec3::new(0.5, LINE_Y, 0.0)),
            GREEN,
            0.01,
            count
        );
    }
}

#[apply(test_on_both_profiles)]
fn preserves_line_color_and_applies_hidden_opacity() {
    let mut fixture = create_wall_fixture();
    fixture.apply_settings("tonemap.exposure=3");
    for (z, hidden_opacity, expected_opacity) in [(0.0, 0.0, 1.0), (-0.5, 0.0, 0.0), (-0.5, 0.5, 0.5), (-0.5, 1.0, 1.0)]
    {
        fixture.lines = vec![create_lines(vec![create_horizontal_segment(z)], hidden_opacity)];
        for mode in RENDER_MODES {
            let image = fixture.render_display(mode);
            assert_near!(image.sample_rgba(Vec3::new(-0.5, LINE_Y, 0.0)), GREEN, 0.01, mode);
            assert_near!(
                image.sample_rgb(Vec3::new(0.5, LINE_Y, 0.0)),
                GREEN.truncate() * expected_opacity,
                0.01,
                mode,
                z
            );
        }
    }
}

#[apply(test_on_both_profiles)]
fn preserves_line_width_across_near_plane() {
    let mut fixture = RenderFixture::new();
    (fixture.size, fixture.camera.orthographic) = (UVec2::splat(64), false);
    fixture.lines = vec![create_lines(vec![[Vec3::new(0.0, -0.2, 0.0), Vec3::new(0.0, -0.2, 9.0)]], 0.0)];
    let image = fixture.render_display(RenderMode::Interactive);
    assert_near!(image.pixels[60 * 64..][..64].iter().map(|pixel| pixel.w).sum::<f32>(), 3.0, 0.05);
    assert!(image.pixels[..32 * 64].iter().all(|pixel| pixel.w == 0.0));
}

#[test]
fn grid_axes_have_the_colors_of_the_file_axes() {
    let mut fixture = RenderFixture::without_environment_light();
    fixture.set_orthographic_view(Vec3::new(0.0, 1.0, 0.5), 2.0);
    fixture.size = UVec2::splat(33);
    fixture.set_model(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 0.01), create_lambertian(0.5)));
    for renderer in ["opengl", "cpu"] {
        fixture.apply_settings(&format!("grid.enabled=true view.renderer={renderer}"));
        for (up, depth_axis_index) in [(SignedAxis::PositiveY, 2), (SignedAxis::PositiveZ, 1)] {
            fixture.objects[0].world_from_file = DAffine3::from_mat3(up.rotation_to_y_up());
            let image = fixture.render_display(RenderMode::Interactive);
            let strongest_channels = [Vec3::X, Vec3::Z].map(|axis| image.sample_rgb(axis * 0.5).max_position());
            assert_eq!(strongest_channels, [0, depth_axis_index], "{renderer}, {up:?}");
        }
    }
}
