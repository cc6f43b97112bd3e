//! The cost of a frame in OpenGL calls, and the features that only the GPU-driven pipeline has.

use std::{f32::consts::PI, fs};

use glam::{DAffine3, DVec3, UVec2, Vec3};
use micro3d::{
    gl::{Counters, Gl},
    render::opengl::{DeviceProfile, OpenGlBackend},
    scene::*,
    util::disk_cache::DiskCache,
};

use crate::{fixture::*, scene_builder::*};

/// `count` distinct meshes, each with its own material.
fn create_box_grid(count: usize, alpha_mode: AlphaMode) -> SceneBuilder {
    (0..count).fold(SceneBuilder::default(), |model, index| {
        let corner = Vec3::new((index % 20) as f32 - 10.0, 0.0, (index / 20) as f32 - 5.0) / 10.0;
        let material = Material { alpha_mode, opacity: 0.5, ..create_dielectric(index as f32 / count as f32, 0.5) };
        model.with_mesh(create_box(corner, corner + 0.08), material)
    })
}

/// A square whose right edge follows the second joint, and whose morph target halves its height.
fn create_skinned_square(joint_offset: f64) -> SceneBuilder {
    let mut mesh = create_wall(0.0);
    let positions = &mesh.shape.positions;
    let bind = |position: &Vec3| JointInfluences { joints: [u16::from(position.x > 0.0); 4], weights: [0.25; 4] };
    mesh.influence_sets = vec![positions.iter().map(bind).collect()];
    let positions = positions.iter().map(|position| position * Vec3::Y * -0.5).collect();
    mesh.morph_targets.push(MorphTarget { offsets: MeshShape { positions, ..MeshShape::default() } });
    let joints = [DAffine3::IDENTITY, DAffine3::from_translation(DVec3::X * joint_offset)];
    SceneBuilder::from_mesh(mesh, create_lambertian(0.5)).with_skin(&joints).with_full_morph_weight()
}

/// Enables every effect, and renders the initial frames that upload, compile and allocate.
fn create_warmed_up_fixture(profile: DeviceProfile, model: SceneBuilder) -> RenderFixture {
    let mut fixture = RenderFixture::with_profile(profile);
    fixture.apply_settings(
        "light.enabled=true ground.enabled=true grid.enabled=true bloom.enabled=true antialiasing.enabled=true",
    );
    fixture.set_orthographic_view(Vec3::ONE, 3.0);
    fixture.set_model(model);
    (0..4).for_each(|_| _ = render_orbit_frame(&mut fixture));
    fixture
}

fn render_orbit_frame(fixture: &mut RenderFixture) -> Counters {
    fixture.camera.azimuth += 0.05;
    fixture.render_frame()
}

#[test]
fn steady_frame_has_constant_draw_count_and_no_stall_upload_or_allocation() {
    for alpha_mode in [AlphaMode::Opaque, AlphaMode::Blend] {
        let [small, large] = [2, 200].map(|mesh_count| {
            let profile = DeviceProfile { lod_threshold: u64::MAX, ..CULLING_HARDWARE };
            render_orbit_frame(&mut create_warmed_up_fixture(profile, create_box_grid(mesh_count, alpha_mode)))
        });
        assert_eq!((large.waits, large.uploaded_bytes, large.created_objects), (0, 0, 0), "{alpha_mode:?}");
        assert_eq!((large.draws, large.dispatches), (small.draws, small.dispatches), "{alpha_mode:?}");
        assert!(large.draws < 80 && large.dispatches > 0, "{large:?}");
    }
}

#[test]
fn uploads_only_moved_object() {
    let [few, many] = [2, 200].map(|mesh_count| {
        let mut fixture = create_warmed_up_fixture(HARDWARE, create_box_grid(mesh_count, AlphaMode::Opaque));
        fixture
            .objects
            .push(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 0.1), create_lambertian(0.5)).into_instance());
        fixture.render_frame();
        fixture.objects[1].world_from_file.translation.y += 0.1;
        fixture.render_frame()
    });
    assert!(many.uploaded_bytes == few.uploaded_bytes && many.uploaded_bytes < 16_000, "{few:?}, {many:?}");
}

#[test]
fn uploads_only_edited_material() {
    let mut fixture = create_warmed_up_fixture(HARDWARE, create_box_grid(200, AlphaMode::Opaque));
    std::sync::Arc::make_mut(&mut fixture.objects[0].appearance).materials[Id::new(7)].base_color = Vec3::X;
    let counters = fixture.render_frame();
    assert!((1..2000).contains(&counters.uploaded_bytes) && counters.compiled_programs == 0, "{counters:?}");
}

#[test]
fn compiles_no_program_when_light_is_toggled() {
    let mut fixture = create_warmed_up_fixture(HARDWARE, create_box_grid(2, AlphaMode::Opaque));
    for assignment in ["light.enabled=false", "light.enabled=true"] {
        fixture.apply_settings(assignment);
        assert_eq!(fixture.render_frame().compiled_programs, 0, "{assignment}");
    }
}

#[test]
fn reuses_cached_programs_and_recompiles_corrupt_binaries() {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let gl = Gl::headless().unwrap();
    let render = || {
        let cache = DiskCache { directory: directory.path().to_owned(), max_bytes: 1 << 30 };
        let mut fixture = RenderFixture::with_context(&gl, HARDWARE);
        fixture.renderer = OpenGlBackend::with_profile(&gl, HARDWARE, Some(cache)).unwrap().into();
        fixture.set_model(SceneBuilder::from_mesh(create_wall(0.0), create_lambertian(0.5)));
        let compiled_count = fixture.render_frame().compiled_programs;
        assert_near!(fixture.render_linear(RenderMode::Interactive).compute_mean().x, 0.5, 0.01);
        compiled_count
    };
    let cold_count = render();
    assert!(cold_count > 0);
    assert_eq!(render(), if gl.capabilities().has_program_binaries { 0 } else { cold_count });
    for entry in fs::read_dir(directory.path()).unwrap() {
        let path = entry.unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        bytes[40] ^= 1;
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(render(), cold_count);
}

#[apply(test_on_both_profiles)]
fn applies_morph_targets_before_skinning() {
    let mut fixture = RenderFixture::new();
    fixture.set_orthographic_view(Vec3::Z, 8.0);
    for joint_offset in [-1.0, 2.0] {
        fixture.set_model(create_skinned_square(joint_offset));
        for mode in RENDER_MODES {
            let area = 2.0 + joint_offset as f32;
            assert_near!(
                fixture.render_linear(mode).compute_mean() * 64.0,
                Vec3::splat(0.5).extend(1.0) * area,
                0.03,
                joint_offset,
                mode
            );
        }
    }
}

#[test]
fn uploads_only_joints_for_new_pose() {
    let mut mesh = create_sphere(Vec3::ZERO, 1.0);
    let influences = JointInfluences { joints: [0; 4], weights: [0.25; 4] };
    mesh.influence_sets = vec![vec![influences; mesh.shape.positions.len()]];
    let mut fixture = create_warmed_up_fixture(
        HARDWARE,
        SceneBuilder::from_mesh(mesh, create_lambertian(0.5)).with_skin(&[DAffine3::IDENTITY]),
    );
    let [_, counters] = [(); 2].map(|()| {
        fixture.objects[0].pose = Pose::from_rest_state(&fixture.objects[0].scene).into();
        fixture.render_frame()
    });
    assert!((1..1000).contains(&counters.uploaded_bytes) && counters.dispatches > 0, "{counters:?}");
    assert_eq!((counters.waits, counters.created_objects), (0, 0));
}

/// A thin bar moves by fractions of a pixel. Its brightness should not change, but without MSAA it flickers.
#[test]
fn msaa_stabilizes_moving_subpixel_edge() {
    let [msaa, fxaa] = [4, 1].map(|msaa_sample_count| {
        let mut fixture = RenderFixture::with_profile(DeviceProfile { msaa_sample_count, ..HARDWARE });
        fixture.apply_settings("antialiasing.enabled=true environment.intensity=0 tonemap.operator=none");
        fixture.set_model(SceneBuilder::from_mesh(
            create_quad(Vec3::ZERO, Vec3::X * 0.25 / 16.0, Vec3::Y * 2.0),
            create_unlit(Vec3::ONE),
        ));
        let measure_error = |step: u8| {
            fixture.camera.focus.x = (f32::from(step) + 0.3) / 8.0 / 16.0;
            (fixture.render_display(RenderMode::Interactive).compute_mean().w * 32.0 - 0.5).abs()
        };
        (0..8).map(measure_error).fold(0.0, f32::max)
    });
    assert!(msaa < 0.05 && fxaa > 0.4, "the largest errors in width are {msaa} and {fxaa} pixels");
}

#[apply(test_on_both_profiles)]
fn sums_hundred_lights() {
    let mut fixture = RenderFixture::without_environment_light();
    fixture.apply_settings("shadows.enabled=false");
    fixture.size = UVec2::splat(8);
    let light = create_white_light(LightKind::Directional, PI / 100.0);
    let model = SceneBuilder::from_mesh(create_wall(0.0), create_lambertian(0.5));
    let [few, many] = [10, 100].map(|light_count| {
        fixture.set_model((0..light_count).fold(model.clone(), |model, _| model.with_light(light.clone(), Vec3::Z)));
        fixture.render_linear(RenderMode::Interactive).compute_mean().x
    });
    assert_near!(many / few, 10.0, 0.1);
}

#[test]
fn draws_every_map_of_a_material_with_sixteen_texture_units() {
    let mut material = Material {
        sheen_color: Vec3::ONE,
        clearcoat: 1.0,
        iridescence: 1.0,
        metallic: 0.5,
        emissive: Vec3::ONE,
        ..assign_texture(create_dielectric(0.8, 0.7), &TextureSlot::ALL)
    };
    material.maps.values_mut().enumerate().for_each(|(index, map)| map.image = Id::new(index));
    let add_image = |model: SceneBuilder, index| model.with_image(create_image(1, &[[100 + 5 * index as u8; 4]]));
    let model =
        (0..material.maps.len()).fold(SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 1.0), material), add_image);
    let [limited, unlimited] = [16, u32::MAX].map(|max_texture_units| {
        let mut fixture = RenderFixture::with_profile(DeviceProfile { max_texture_units, ..HARDWARE });
        fixture.set_model(model.clone());
        fixture.render_linear(RenderMode::Interactive).pixels
    });
    assert!(limited == unlimited);
}

/// Called by the shader validation test.
pub fn draw_every_variant() {
    create_warmed_up_fixture(
        CULLING_HARDWARE,
        create_box_grid(2, AlphaMode::Blend).with_mesh(create_sphere(Vec3::ZERO, 0.5), create_lambertian(0.5)),
    );
    create_warmed_up_fixture(HARDWARE, create_skinned_square(1.0));
}
