//! Block-compressed textures and minification filters.

use std::sync::Arc;

use glam::Vec3;
use micro3d::scene::*;

use crate::{fixture::*, scene_builder::*};

const TEXTURE_SIZE: u32 = 256;

/// Creates a BC1 image of one RGB565 color, with `level_count` mip levels.
fn create_bc1_image(color: u16, texel: [u8; 4], level_count: u32) -> Arc<Image> {
    let block = (u64::from(color)).to_le_bytes();
    let levels =
        (0..level_count).map(|level| block.repeat((TEXTURE_SIZE >> level).div_ceil(4).pow(2) as usize)).collect();
    let compressed = Some(CompressedImage { format: BlockFormat::Bc1, levels });
    Arc::new(Image {
        compressed,
        ..Arc::unwrap_or_clone(create_image(TEXTURE_SIZE, &[texel].repeat((TEXTURE_SIZE * TEXTURE_SIZE) as usize)))
    })
}

#[test]
fn uploads_mipmapped_bc1_image_without_decompression() {
    for (level_count, stays_compressed) in [(9, true), (1, false)] {
        let mut fixture = RenderFixture::with_profile(HARDWARE);
        fixture.render_frame();
        let material = assign_texture(create_dielectric(1.0, 1.0), &[TextureSlot::Roughness]);
        fixture.set_model(SceneBuilder::from_mesh(create_wall(0.0), material).with_image(create_bc1_image(
            0x07E0,
            [0, 255, 0, 255],
            level_count,
        )));
        fixture.apply_settings("view.channel=roughness");
        let uploaded_bytes = fixture.render_frame().uploaded_bytes;
        assert_eq!(uploaded_bytes < u64::from(TEXTURE_SIZE * TEXTURE_SIZE), stays_compressed, "{uploaded_bytes} bytes");
        assert_near!(
            fixture.render_display(RenderMode::Interactive).compute_mean().x,
            1.0,
            0.01,
            "green is the roughness",
            level_count
        );

        let material = assign_texture(create_unlit(Vec3::ONE), &[TextureSlot::BaseColor]);
        fixture.set_model(SceneBuilder::from_mesh(create_wall(0.0), material).with_image(create_bc1_image(
            0x8000,
            [132, 0, 0, 255],
            level_count,
        )));
        fixture.apply_settings("view.channel=shaded");
        assert_near!(
            fixture.render_linear(RenderMode::Interactive).compute_mean().truncate(),
            Vec3::X * 0.231,
            0.005,
            "sRGB",
            level_count
        );
    }
}

#[apply(test_on_both_profiles)]
fn nearest_minification_does_not_average_texels() {
    let stripes: Vec<_> = (0..TEXTURE_SIZE * TEXTURE_SIZE).map(|index| [255 * (index % 2) as u8; 4]).collect();
    let mut fixture = RenderFixture::new();
    fixture.set_orthographic_view(Vec3::Z, 1.9);
    for (min_filter, expected_contrast) in [(MinFilter::Nearest, 0.5), (MinFilter::LinearMipmapLinear, 0.0)] {
        let mut material = assign_texture(create_unlit(Vec3::ONE), &[TextureSlot::BaseColor]);
        material.maps.values_mut().for_each(|map| map.sampler.min_filter = min_filter);
        fixture.set_model(
            SceneBuilder::from_mesh(create_wall(0.0), material).with_image(create_image(TEXTURE_SIZE, &stripes)),
        );
        for pixel in fixture.render_linear(RenderMode::Interactive).pixels {
            assert_near!((pixel.x - 0.5).abs(), expected_contrast, 0.02, min_filter);
        }
    }
}
