//! Culling and deferred shading must not change the image, and LODs only within their error bound.

use std::{sync::Arc, time::Duration};

use glam::{DAffine3, DQuat, DVec3, UVec2, Vec3};
use micro3d::{
    gl::Gl,
    render::opengl::{CpuCullingLimits, CullingMode, DeviceProfile},
    scene::{AlphaMode, Material, MeshShape, MorphTarget, TextureSlot, Topology},
};

use crate::{fixture::*, scene_builder::*};

/// Returns the running test's profile, with culling and LODs enabled even for a small scene.
fn get_culling_profile() -> DeviceProfile {
    match PROFILE.get().culling_mode {
        CullingMode::Cpu(_) => DeviceProfile { lod_threshold: 500, ..SOFTWARE },
        CullingMode::Compute(_) => CULLING_HARDWARE,
    }
}

fn get_reference_profile() -> DeviceProfile {
    DeviceProfile { lod_threshold: u64::MAX, ..PROFILE.get() }
}

/// (camera position, is orthographic). The last camera is inside the scene.
const VIEWS: [(Vec3, bool); 3] =
    [(Vec3::new(0.5, 1.0, 4.0), true), (Vec3::new(-3.0, 0.5, -3.0), false), (Vec3::new(0.1, 0.2, 0.4), false)];

/// Creates layers of rotated, scaled, sheared and mirrored spheres, with both deferred and forward materials.
fn create_occlusion_scene() -> SceneBuilder {
    let create_transforms = |layer: f64| -> Vec<_> {
        let create_transform = |index: f64| {
            let scale = DVec3::new((1.7 * index + layer).cos().signum(), 1.0 + 0.4 * index.sin(), 1.0);
            let position = DVec3::new((2.4 * index + layer).sin(), (1.3 * index).cos(), 1.0 - 0.5 * layer) * 0.7;
            let rotation = DAffine3::from_quat(DQuat::from_rotation_z(index));
            DAffine3::from_translation(position) * DAffine3::from_scale(scale) * rotation
        };
        (0..4).map(f64::from).map(create_transform).collect()
    };
    let materials = [
        create_dielectric(0.6, 0.4),
        Material { clearcoat: 1.0, ..create_dielectric(0.3, 0.5) },
        create_white_metal(0.5),
        Material { emissive: Vec3::X, ..create_lambertian(0.5) },
        Material { alpha_mode: AlphaMode::Blend, opacity: 0.5, ..create_dielectric(0.8, 0.5) },
    ];
    let points: Vec<_> = (0..600)
        .map(|index| Vec3::new((index % 30) as f32 / 10.0 - 1.5, (index / 30) as f32 / 7.0 - 1.4, -1.0))
        .collect();
    let occluders = SceneBuilder::from_mesh(
        create_box(Vec3::new(-0.8, -0.8, 0.1), Vec3::new(0.3, 0.5, 0.2)),
        create_dielectric(0.2, 0.6),
    );
    let occluders = occluders.with_mesh(create_primitive_list(Topology::Points, &points), create_lambertian(1.0));
    (0..).zip(materials).fold(occluders, |model, (layer, material)| {
        model.with_instances(create_sphere(Vec3::ZERO, 0.3), material, &create_transforms(layer.into()))
    })
}

fn create_lit_fixture(mut fixture: RenderFixture, model: SceneBuilder) -> RenderFixture {
    (fixture.environment, fixture.size) = (STUDIO_ENVIRONMENT.clone(), UVec2::new(100, 75));
    fixture.apply_settings("light.enabled=true refinement.samples=1");
    fixture.set_model(model);
    fixture
}

/// Returns the maximum and mean per-pixel error.
fn compute_image_error(first: &RenderedImage, second: &RenderedImage) -> (f32, f32) {
    let iter_errors = || first.pixels.iter().zip(&second.pixels).map(|(a, b)| (a - b).abs().max_element());
    (iter_errors().fold(0.0, f32::max), iter_errors().sum::<f32>() / first.pixels.len() as f32)
}

#[apply(test_on_both_profiles)]
fn culling_and_deferred_shading_preserve_image() {
    let gl = Gl::headless().unwrap();
    let mut fixtures = [get_culling_profile(), get_reference_profile()]
        .map(|profile| create_lit_fixture(RenderFixture::with_context(&gl, profile), create_occlusion_scene()));
    for (eye, orthographic) in VIEWS {
        for mode in RENDER_MODES {
            let [culled, reference] = fixtures.each_mut().map(|fixture| {
                fixture.camera.look_at(eye, Vec3::ZERO);
                (fixture.camera.orthographic, fixture.camera.view_angle) = (orthographic, 0.6);
                fixture.render_display(mode)
            });
            let (max_error, mean) = compute_image_error(&culled, &reference);
            assert!(
                reference.compute_mean().w > 0.2 && max_error < 0.04 && mean < 0.002,
                "{max_error}, {mean} from {eye}, {mode:?}"
            );
        }
    }
}

/// The CPU rasterizes a dense scene for a software driver.
#[test]
fn cpu_rasterizer_matches_driver_for_vertex_colors_flat_shading_back_faces_and_morphs() {
    let mut colored = create_sphere(Vec3::NEG_X * 0.5, 0.4);
    let encode_color = |normal: &Vec3| ((normal + 1.0).extend(2.0) * 32767.0).as_u16vec4().to_array();
    colored.colors = colored.shape.normals.iter().map(encode_color).collect();
    let mut flat = create_sphere(Vec3::X * 0.5, 0.4);
    flat.shape.normals.clear();
    let mut morphed = create_quad(Vec3::NEG_Y * 0.5, Vec3::Z * 3.0, Vec3::NEG_X);
    let positions = vec![Vec3::Y * 0.2; morphed.shape.positions.len()];
    morphed.morph_targets.push(MorphTarget { offsets: MeshShape { positions, ..MeshShape::default() } });
    let material = Material { double_sided: true, ..create_dielectric(0.8, 0.3) };
    let add_mesh = |model: SceneBuilder, mesh| model.with_mesh(mesh, material.clone());
    let model = [colored, flat, morphed].into_iter().fold(SceneBuilder::default(), add_mesh).with_full_morph_weight();

    let gl = Gl::headless().unwrap();
    let mut fixtures = [500, u64::MAX].map(|lod_threshold| {
        create_lit_fixture(RenderFixture::with_context(&gl, DeviceProfile { lod_threshold, ..SOFTWARE }), model.clone())
    });
    for (eye, orthographic) in VIEWS {
        let [cpu, driver] = fixtures.each_mut().map(|fixture| {
            fixture.camera.look_at(eye, Vec3::ZERO);
            (fixture.camera.orthographic, fixture.camera.view_angle) = (orthographic, 0.6);
            fixture.render_display(RenderMode::Interactive)
        });
        let (max_error, mean_error) = compute_image_error(&cpu, &driver);
        assert!(
            driver.compute_mean().w > 0.1 && max_error < 0.06 && mean_error < 0.002,
            "{max_error}, {mean_error} from {eye}"
        );
    }
}

#[test]
fn triangle_culling_changes_no_pixel() {
    let gl = Gl::headless().unwrap();
    let profiles = [usize::MAX, 0].map(|max_triangle_culling_index_count| {
        let limits = CpuCullingLimits { max_triangle_culling_index_count, ..CpuCullingLimits::DEFAULT };
        DeviceProfile { culling_mode: CullingMode::Cpu(limits), ..get_culling_profile() }
    });
    let mut fixtures =
        profiles.map(|profile| create_lit_fixture(RenderFixture::with_context(&gl, profile), create_occlusion_scene()));
    // With PBR, the CPU would rasterize most of the meshes itself.
    fixtures.iter_mut().for_each(|fixture| fixture.apply_settings("shading.model=phong"));
    for is_simplified in [false, true] {
        for (eye, orthographic) in VIEWS {
            let [culled, reference] = fixtures.each_mut().map(|fixture| {
                fixture.camera.look_at(eye, Vec3::ZERO);
                (fixture.camera.orthographic, fixture.camera.view_angle) = (orthographic, 0.6);
                if is_simplified {
                    fixture.build_lods();
                }
                fixture.render_display(RenderMode::Interactive)
            });
            assert_eq!(compute_image_error(&culled, &reference).0, 0.0, "from {eye}");
        }
    }
}

#[apply(test_on_both_profiles)]
fn uses_lods_only_in_interactive_frames_within_pixel_error() {
    let mut fixture = create_lit_fixture(
        RenderFixture::with_profile(get_culling_profile()),
        SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 0.9), create_dielectric(0.5, 0.5)),
    );
    fixture.apply_settings("shadows.enabled=false occlusion.enabled=false");
    let [full_detail, accumulated] = RENDER_MODES.map(|mode| fixture.render_display(mode));
    fixture.build_lods();

    let simplified = fixture.render_display(RenderMode::Interactive);
    assert!((1e-4..0.02).contains(&compute_image_error(&full_detail, &simplified).1));
    for (point, pixel) in simplified.iter_world_pixels() {
        let outside = (point.truncate().length() - 0.9) / simplified.get_world_pixel_size();
        assert!(outside.abs() < 2.0 || (pixel.w == 0.0) == (outside > 0.0), "{point}");
    }
    fixture.apply_settings("detail.coarseness=4");
    assert!(
        compute_image_error(&full_detail, &fixture.render_display(RenderMode::Interactive)).1
            > compute_image_error(&full_detail, &simplified).1
    );
    assert!(compute_image_error(&accumulated, &fixture.render_display(RenderMode::Accumulated)).0 < 0.005);
    fixture.apply_settings("detail.full=true");
    assert!(compute_image_error(&full_detail, &fixture.render_display(RenderMode::Interactive)).0 < 0.005);
}

#[apply(test_on_both_profiles)]
fn awaits_lods_only_above_threshold() {
    for (profile, is_above_threshold) in
        [(get_reference_profile(), false), (DeviceProfile { lod_threshold: 50, ..get_culling_profile() }, true)]
    {
        let mut fixture = create_lit_fixture(
            RenderFixture::with_profile(profile),
            SceneBuilder::from_mesh(create_sphere(Vec3::ZERO, 0.9), create_lambertian(0.5)),
        );
        let (renderer, request) = fixture.create_request();
        assert_eq!(renderer.opengl().unwrap().awaits_lods(&request).unwrap(), is_above_threshold);
        renderer.opengl().unwrap().start_lod_builds(&request).unwrap();
        while !renderer.opengl().unwrap().poll_lod_builds() {}
        assert!(!renderer.opengl().unwrap().awaits_lods(&request).unwrap());
    }
}

#[apply(test_on_both_profiles)]
fn uploads_large_texture_incrementally() {
    // A checkerboard too large for one upload step. Its mip levels average to 0.5 only if filtered in linear space.
    let side = 2304;
    let texels: Vec<_> = (0..side * side).map(|index| [255 * ((index % side + index / side) % 2) as u8; 4]).collect();
    let material = Material { unlit: true, ..assign_texture(Material::default(), &[TextureSlot::BaseColor]) };
    let mut fixture = RenderFixture::new();
    fixture.set_model(
        SceneBuilder::from_mesh(create_wall(0.0), Material { base_color: Vec3::ONE, ..material })
            .with_image(create_image(side, &texels)),
    );
    let (renderer, request) = fixture.create_request();
    let steps = std::iter::repeat_with(|| renderer.opengl().unwrap().preload(&request, Duration::ZERO))
        .take_while(|is_done| !is_done);
    assert!(steps.count() >= 10);
    let radiance = fixture.render_linear(RenderMode::Interactive);
    for point in [Vec3::ZERO, Vec3::Y * 0.5, Vec3::Y * -0.5] {
        assert_near!(radiance.sample_rgb(point), Vec3::splat(0.5), 0.02, point);
    }
}

#[apply(test_on_both_profiles)]
fn draws_vertices_with_indices_above_three_million() {
    let mut mesh = create_wall(0.0);
    let unused_count = 3_000_000;
    mesh.shape.positions.splice(..0, vec![Vec3::ZERO; unused_count]);
    (mesh.shape.normals, mesh.shape.tangents, mesh.uv_sets) = Default::default();
    mesh.indices.iter_mut().for_each(|index| *index += unused_count as u32);
    let mut fixture = RenderFixture::new();
    fixture.set_orthographic_view(Vec3::Z, 4.0);
    fixture.set_model(SceneBuilder::from_mesh(mesh.clone(), create_lambertian(0.5)));
    assert_near!(fixture.render_linear(RenderMode::Interactive).compute_mean().w, 0.25, 1e-3);

    // The buffers of a deformed mesh are kept alive only by its vertex array.
    let positions = mesh.shape.positions.iter().map(|position| position * -0.5).collect();
    mesh.morph_targets.push(MorphTarget { offsets: MeshShape { positions, ..MeshShape::default() } });
    fixture.set_model(SceneBuilder::from_mesh(mesh, create_lambertian(0.5)).with_full_morph_weight());
    assert_near!(fixture.render_linear(RenderMode::Interactive).compute_mean().w, 0.0625, 1e-3);
}

#[apply(test_on_both_profiles)]
fn leaks_no_resources_over_200_models() {
    let gl = Gl::headless().unwrap();
    let mut fixture = RenderFixture::with_context(&gl, get_culling_profile());
    fixture.apply_settings("light.enabled=true ground.enabled=true refinement.samples=1");
    let (mut scenes, mut counts) = (Vec::new(), Vec::new());
    for index in 0..200 {
        let mesh = if index % 20 == 0 { create_sphere(Vec3::ZERO, 0.5) } else { create_wall(0.0) };
        let material = assign_texture(create_dielectric(0.5, 0.5), &[TextureSlot::BaseColor, TextureSlot::Roughness]);
        fixture.set_model(SceneBuilder::from_mesh(mesh, material).with_image(create_image(1, &[[index; 4]])));
        fixture.apply_settings(if index % 20 < 2 { "shadows.enabled=true" } else { "shadows.enabled=false" });
        scenes.push(Arc::downgrade(&fixture.objects[0].scene));
        fixture.build_lods();
        fixture.render_linear(if index % 20 < 2 { RenderMode::Accumulated } else { RenderMode::Interactive });
        counts.push(gl.live_object_count());
    }
    // The pool of render targets varies by a texture or two with timing. A leak would add at least 8 over these cycles.
    assert!(counts[199] <= counts[39] + 2, "{counts:?}");
    assert_eq!(scenes.iter().filter(|scene| scene.strong_count() > 0).count(), 1);
}

pub fn draw_every_variant() {
    let mut fixture = create_lit_fixture(RenderFixture::with_profile(get_culling_profile()), create_occlusion_scene());
    fixture.render_linear(RenderMode::Interactive);
    fixture.apply_settings("occlusion.enabled=false");
    fixture.render_linear(RenderMode::Interactive);
}
