//! White furnace tests: in a uniform white environment, a surface that absorbs no light has a radiance of 1.

use glam::Vec3;
use micro3d::scene::Material;

use crate::{fixture::*, scene_builder::*};

const ROUGHNESSES: [f32; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

fn assert_conserves_energy(materials: impl IntoIterator<Item = Material>) {
    let mut fixture = RenderFixture::new();
    for (index, material) in materials.into_iter().enumerate() {
        fixture.set_model(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), material));
        for mode in RENDER_MODES {
            fixture
                .render_linear(mode)
                .iter_sphere_pixels()
                .for_each(|(normal, color)| assert_near!(color, Vec3::ONE, 0.02, index, mode, normal));
        }
    }
}

#[apply(test_on_both_profiles)]
fn dielectric_conserves_energy() {
    assert_conserves_energy(ROUGHNESSES.map(|roughness| create_dielectric(1.0, roughness)));
}

#[apply(test_on_both_profiles)]
fn metal_conserves_energy() {
    assert_conserves_energy(
        ROUGHNESSES.map(create_white_metal).into_iter().chain([Material { metallic: 0.5, ..create_white_metal(0.6) }]),
    );
}

#[apply(test_on_both_profiles)]
fn specular_and_ior_conserve_energy() {
    let pairs = [(0.0, 1.5), (0.5, 1.5), (1.0, 1.0), (1.0, 2.4), (1.0, 0.0)];
    assert_conserves_energy(pairs.map(|(specular, ior)| Material { specular, ior, ..create_dielectric(1.0, 0.5) }));
}

#[apply(test_on_both_profiles)]
fn clearcoat_conserves_energy() {
    let coated = |clearcoat_roughness, base| Material { clearcoat: 1.0, clearcoat_roughness, ..base };
    assert_conserves_energy([
        coated(0.0, create_lambertian(1.0)),
        coated(0.5, create_white_metal(0.8)),
        coated(1.0, create_dielectric(1.0, 0.1)),
    ]);
}

#[apply(test_on_both_profiles)]
fn sheen_conserves_energy() {
    assert_conserves_energy(ROUGHNESSES.map(|sheen_roughness| Material {
        sheen_color: Vec3::ONE,
        sheen_roughness,
        ..create_lambertian(1.0)
    }));
}

#[apply(test_on_both_profiles)]
fn thin_and_volume_transmission_conserve_energy() {
    let glass = |(transmission, roughness, thickness)| Material {
        transmission,
        thickness,
        ..create_dielectric(1.0, roughness)
    };
    assert_conserves_energy(
        [(1.0, 0.0, 0.0), (1.0, 0.7, 0.0), (0.5, 0.3, 0.0), (1.0, 0.0, 2.0), (1.0, 0.7, 2.0)].map(glass),
    );
}

#[apply(test_on_both_profiles)]
fn diffuse_transmission_conserves_energy() {
    assert_conserves_energy(
        [0.5, 1.0].map(|diffuse_transmission| Material { diffuse_transmission, ..create_dielectric(1.0, 0.5) }),
    );
}

#[apply(test_on_both_profiles)]
fn anisotropy_conserves_energy() {
    assert_conserves_energy(
        ROUGHNESSES.map(|roughness| Material { anisotropy_strength: 0.9, ..create_white_metal(roughness) }),
    );
}

#[apply(test_on_both_profiles)]
fn iridescent_metal_conserves_energy() {
    assert_conserves_energy([0.1, 0.8].map(|roughness| Material { iridescence: 1.0, ..create_white_metal(roughness) }));
}

/// glTF attenuates the base layer in all channels by the maximum channel of the thin film's reflectance.
#[apply(test_on_both_profiles)]
fn iridescent_dielectric_conserves_energy_in_maximum_channel() {
    let mut fixture = RenderFixture::new();
    fixture.set_model(SceneBuilder::from_mesh(
        create_sphere(Vec3::ZERO, 1.0),
        Material { iridescence: 1.0, iridescence_ior: 2.0, ..create_dielectric(1.0, 0.3) },
    ));
    for mode in RENDER_MODES {
        fixture
            .render_linear(mode)
            .iter_sphere_pixels()
            .for_each(|(normal, color)| assert_near!(color.max_element(), 1.0, 0.02, mode, normal));
    }
}

#[apply(test_on_both_profiles)]
fn path_traced_interreflection_conserves_energy() {
    let mut fixture = RenderFixture::new();
    fixture.set_model(
        SceneBuilder::from_mesh(create_floor(4.0), create_lambertian(1.0))
            .with_mesh(create_sphere(Vec3::Y * 0.5, 0.5), create_white_metal(0.3)),
    );
    fixture.set_orthographic_view(Vec3::new(0.0, 1.0, 1.0), 2.0);
    fixture.apply_settings("refinement.samples=8");
    assert_near!(fixture.render_linear(RenderMode::Accumulated).compute_mean().truncate(), Vec3::ONE, 0.02);
}

#[apply(test_on_both_profiles)]
fn smooth_dielectric_matches_schlick_fresnel() {
    let mut fixture = RenderFixture::new();
    fixture.set_model(SceneBuilder::from_mesh(create_floor(8.0), create_dielectric(0.0, 0.0)));
    for cosine in [1.0f32, 0.5, 0.2] {
        fixture.set_orthographic_view(Vec3::new(0.0, cosine, (1.0 - cosine * cosine).sqrt()), 0.5);
        for mode in RENDER_MODES {
            assert_near!(
                fixture.render_linear(mode).compute_mean().x,
                0.04 + 0.96 * (1.0 - cosine).powi(5),
                0.005,
                cosine,
                mode
            );
        }
    }
}
