//! Atom rendering against analytic spheres, for both impostors and CPU ray casting.

use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec2, Vec3, Vec4};
use micro3d::{
    math::sampling::{compute_spherical_direction, sample_hammersley, sample_r2},
    render::opengl::{CpuCullingLimits, CullingMode, DeviceProfile},
    scene::*,
    settings::{AtomColoring, AtomRenderMode, ShadingModel},
};

use crate::{fixture::*, scene_builder::*};

const IMPOSTOR_PROFILE: DeviceProfile = DeviceProfile {
    culling_mode: CullingMode::Cpu(CpuCullingLimits { max_impostor_count: usize::MAX, ..CpuCullingLimits::DEFAULT }),
    ..SOFTWARE
};
const CPU_RAY_CAST_PROFILE: DeviceProfile = DeviceProfile {
    culling_mode: CullingMode::Cpu(CpuCullingLimits { max_impostor_count: 0, ..CpuCullingLimits::DEFAULT }),
    ..SOFTWARE
};

/// Impostors on both device profiles, and CPU ray casting.
const PROFILES: [DeviceProfile; 3] = [IMPOSTOR_PROFILE, CPU_RAY_CAST_PROFILE, CULLING_HARDWARE];

fn create_atom(symbol: &str, position: Vec3) -> Atom {
    Atom::new(position, InlineName::default(), ChemicalElement::from_symbol(symbol.as_bytes()).unwrap(), position.x)
}

/// Has a radius of 1.
fn create_unit_atom(position: Vec3) -> Atom {
    Atom { quantized_radius: (1.0 / Atom::RADIUS_STEP).round() as u8, ..create_atom("H", position) }
}

/// One ångström is one world unit. Residue 1 is water.
fn create_molecule(atoms: Vec<Atom>, copies: &[DAffine3]) -> SceneInstance {
    let mut appearance = MaterialLibrary::default();
    let material = appearance.materials.push(create_lambertian(1.0));
    let residues = vec![Residue::default(), Residue { name: InlineName::new(b"HOH"), ..Residue::default() }];
    let molecule =
        Molecule::new(vec![AssemblyUnit::new(atoms, copies.to_vec())], residues, material, StructureSummary::default());
    let scene = Scene { molecule: Some(Arc::new(molecule)), appearance: Arc::new(appearance), ..Scene::default() };
    SceneInstance { world_from_file: DAffine3::IDENTITY, ..SceneInstance::from_normalized_scene(Arc::new(scene)) }
}

fn create_atom_scene(atoms: &[Atom]) -> Vec<SceneInstance> {
    vec![create_molecule(atoms.to_vec(), &[DAffine3::IDENTITY])]
}

/// Returns the normal channel's value for the nearest hit of a ray. A sphere that contains `origin` is ignored.
fn trace_normal(spheres: &[(DVec3, f64)], origin: DVec3, direction: DVec3) -> Vec4 {
    let hits = spheres.iter().filter_map(|&(center, radius)| {
        let closest_approach = (center - origin).dot(direction);
        let distance = closest_approach
            - (radius * radius - (origin + direction * closest_approach).distance_squared(center)).sqrt();
        (distance > 0.0).then(|| (distance, (origin + direction * distance - center) / radius))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Vec4::ZERO, |(_, normal)| (normal.as_vec3() * 0.5 + 0.5).extend(1.0))
}

#[test]
fn matches_analytic_ray_sphere_intersection() {
    let position =
        |index| (sample_hammersley(index, 400).extend(sample_r2(index).x) - 0.5) * Vec3::new(14.0, 14.0, 18.0);
    let atoms: Vec<_> =
        (0..400).map(|index| create_atom(["H", "C", "S"][index as usize % 3], position(index))).collect();
    let copies = [DAffine3::IDENTITY, DAffine3::from_translation(DVec3::X * 9.0) * DAffine3::from_rotation_y(1.0)];
    let sphere =
        |copy: &DAffine3, atom: &Atom| (copy.transform_point3(atom.position.as_dvec3()), f64::from(atom.radius()));
    let spheres: Vec<_> = copies.iter().flat_map(|copy| atoms.iter().map(|atom| sphere(copy, atom))).collect();
    // Distant with subpixel atoms; near; telephoto; orthographic; and wide-angle inside the molecule.
    let cameras =
        [(900.0, 20.0, false), (40.0, 30.0, false), (2000.0, 0.05, false), (40.0, 30.0, true), (3.0, 120.0, false)];
    for (profile_index, profile) in PROFILES.into_iter().enumerate() {
        let mut fixture = RenderFixture::with_profile(profile);
        (fixture.objects, fixture.size) = (vec![create_molecule(atoms.clone(), &copies)], UVec2::new(90, 70));
        fixture.apply_settings("view.channel=normal");
        for (distance, degrees, orthographic) in cameras {
            fixture.camera =
                OrbitCamera { distance, view_angle: f32::to_radians(degrees), orthographic, ..OrbitCamera::default() };
            let (image, eye) = (fixture.render_linear(RenderMode::Interactive), fixture.camera.eye().as_dvec3());
            let is_mismatch = |&(point, pixel): &(Vec3, Vec4)| {
                let origin = if orthographic { point.as_dvec3() + eye } else { eye };
                let expected = trace_normal(&spheres, origin, (point.as_dvec3() - origin).normalize());
                pixel.compute_max_difference(expected) > 0.01
            };
            // A pixel whose center is on a silhouette depends on rounding.
            let mismatch_count = image.iter_world_pixels().filter(is_mismatch).count();
            assert!(
                mismatch_count <= 8 && image.compute_mean().w > 0.0,
                "{mismatch_count} pixels from {distance}, {}",
                profile_index
            );
        }
    }
}

#[apply(test_on_both_profiles)]
fn shades_atom_like_sphere_mesh() {
    let mut fixture = RenderFixture::new();
    fixture.environment = STUDIO_ENVIRONMENT.clone();
    fixture.apply_settings("light.enabled=true occlusion.enabled=false molecule.color=element");
    fixture.objects = create_atom_scene(&[create_unit_atom(Vec3::ZERO)]);
    let atom_image = fixture.render_linear(RenderMode::Interactive);
    fixture.set_model(SceneBuilder::from_mesh(
        create_sphere(Vec3::ZERO, 1.0),
        create_lambertian(micro3d::math::color::decode_srgb(240.0 / 255.0)),
    ));
    for ((normal, actual), (_, expected)) in
        atom_image.iter_sphere_pixels().zip(fixture.render_linear(RenderMode::Interactive).iter_sphere_pixels())
    {
        assert_near!(actual, expected, 0.03, normal);
    }
}

#[test]
fn shades_atom_like_mesh_in_every_shading_model() {
    let gl = micro3d::gl::Gl::headless().unwrap();
    let mut fixtures =
        [IMPOSTOR_PROFILE, CPU_RAY_CAST_PROFILE].map(|profile| RenderFixture::with_context(&gl, profile));
    let white = create_lambertian(micro3d::math::color::decode_srgb(240.0 / 255.0));
    // A matcap ignores the brightness of the material's color, but not that of atom and vertex colors.
    let sphere =
        Mesh { colors: vec![[(white.base_color.x * 65535.0) as u16; 4]; 49 * 49], ..create_sphere(Vec3::ZERO, 1.0) };
    for &model in ShadingModel::ALL {
        let mut expected = None;
        for fixture in &mut fixtures {
            fixture.apply_settings(
                "light.enabled=true shadows.enabled=false occlusion.enabled=false molecule.color=element",
            );
            fixture
                .apply_settings(&format!("shading.model={} shading.shininess=4 shading.outlines=false", model.key()));
            let expected = expected.get_or_insert_with(|| {
                fixture.set_model(SceneBuilder::from_mesh(sphere.clone(), create_lambertian(1.0)));
                fixture.render_linear(RenderMode::Interactive)
            });
            fixture.objects = create_atom_scene(&[create_unit_atom(Vec3::ZERO)]);
            let actual = fixture.render_linear(RenderMode::Interactive);
            let errors: Vec<_> = actual
                .iter_sphere_pixels()
                .zip(expected.iter_sphere_pixels())
                .map(|(a, b)| a.1.compute_max_difference(b.1))
                .collect();
            assert_near!(errors.iter().sum::<f32>() / errors.len() as f32, 0.0, 0.012, model);
        }
    }
}

#[test]
fn outlines_atoms_like_sphere_meshes() {
    let centers = [Vec3::X * -0.7, Vec3::X * 0.7, Vec3::new(0.0, 0.9, -3.0)];
    for profile in PROFILES {
        let mut fixture = RenderFixture::with_profile(profile);
        fixture.size = UVec2::splat(96);
        fixture.set_orthographic_view(Vec3::Z, 4.0);
        fixture.apply_settings("view.channel=opacity outline.enabled=true outline.color=#000000");
        fixture.set_model(centers.iter().fold(SceneBuilder::default(), |model, &center| {
            model.with_mesh(create_sphere(center, 1.0), create_lambertian(1.0))
        }));
        let expected = fixture.render_linear(RenderMode::Interactive);
        fixture.objects = create_atom_scene(&centers.map(create_unit_atom));
        let actual = fixture.render_linear(RenderMode::Interactive);
        let mismatch_count =
            actual.pixels.iter().zip(&expected.pixels).filter(|(a, b)| a.compute_max_difference(**b) > 0.5).count();
        assert!(mismatch_count < 30, "{mismatch_count} pixels differ");
        // A crease, a depth discontinuity, the silhouette, and the center of an atom.
        let positions = [[0.01, 0.0], [0.7, 0.99], [0.7, -0.99], [0.7, 0.0]];
        assert_eq!(
            positions.map(|[x, y]| actual.sample_rgba(Vec3::new(x, y, 0.0))),
            [Vec4::W, Vec4::W, Vec4::W, Vec4::ONE]
        );
    }
}

#[test]
fn atoms_and_meshes_occlude_and_shadow_each_other() {
    for profile in PROFILES {
        let mut fixture = RenderFixture::with_profile(profile);
        fixture.size = UVec2::splat(96);
        fixture.set_orthographic_view(Vec3::Z, 8.0);
        // The wall intersects the first atom in a circle of radius 0.8. The second atom casts a shadow on the wall.
        let wall =
            SceneBuilder::from_mesh(create_quad(Vec3::Z * 0.6, Vec3::X * 4.0, Vec3::Y * 4.0), create_lambertian(0.25))
                .into_instance();
        fixture.objects = create_atom_scene(&[
            create_unit_atom(Vec3::new(0.0, -2.0, 0.0)),
            create_unit_atom(Vec3::new(-2.0, 2.0, 3.6)),
        ]);
        fixture.objects.push(wall);
        fixture.apply_settings("view.channel=base_color");
        let colors = fixture.render_linear(RenderMode::Interactive);
        assert_near!(colors.sample_rgb(Vec3::new(0.72, -2.0, 0.0)).x, 0.87, 0.01);
        assert_near!(colors.sample_rgb(Vec3::new(0.88, -2.0, 0.0)).x, 0.25, 0.01);

        fixture.apply_settings(
            "view.channel=shaded environment.intensity=0 light.enabled=true light.position=-70,0,70 light.falloff=0",
        );
        for mode in RENDER_MODES {
            let image = fixture.render_linear(mode);
            assert!(image.sample_rgb(Vec3::new(1.0, 2.0, 0.0)).x < 0.1 * image.sample_rgb(Vec3::new(2.0, -1.0, 0.0)).x);
        }
    }
}

#[apply(test_on_both_profiles)]
fn occludes_ambient_light_inside_hemispherical_shell() {
    // A hemispherical shell occludes half of the environment light at its inner surface.
    let positions = (0..3000)
        .map(|index| sample_hammersley(index, 3000))
        .map(|it| compute_spherical_direction(2.0 * it.x - 1.0, it.y));
    let mut fixture = RenderFixture::new();
    fixture.objects =
        create_atom_scene(&positions.map(|position| create_unit_atom(position * 12.0)).collect::<Vec<_>>());
    fixture.objects[0].world_from_file = DAffine3::from_scale(DVec3::splat(1.0 / 13.0));
    // Interactive occlusion fades with distance, and the opposite wall is at least one radius away.
    fixture.apply_settings("refinement.samples=8 molecule.color=residue occlusion.radius=2");
    let brightness = |fixture: &mut RenderFixture, mode| {
        fixture.render_linear(mode).compute_mean_where(|point| point.length() < 0.4).y
    };
    for mode in RENDER_MODES {
        fixture.apply_settings("molecule.cutaway=0");
        let outside = brightness(&mut fixture, mode);
        fixture.apply_settings("molecule.cutaway=0.5");
        assert_near!(brightness(&mut fixture, mode) / outside, 0.6, 0.2, mode);
    }
}

#[test]
fn draws_bond_as_cylinder_with_atom_colors() {
    for profile in PROFILES {
        let mut fixture = RenderFixture::with_profile(profile);
        (fixture.objects, fixture.size) =
            (create_atom_scene(&[create_atom("O", Vec3::X * -0.7), create_atom("N", Vec3::X * 0.7)]), UVec2::splat(64));
        fixture.apply_settings("molecule.style=ball_and_stick view.channel=normal");
        for (point, pixel) in
            fixture.render_linear(RenderMode::Interactive).iter_world_pixels().filter(|(point, _)| point.x.abs() < 0.3)
        {
            let normal = Vec3::new(0.0, point.y / 0.16, (1.0 - (point.y / 0.16).powi(2)).sqrt());
            assert_near!(
                pixel,
                if normal.is_finite() { (normal * 0.5 + 0.5).extend(1.0) } else { Vec4::ZERO },
                0.01,
                point
            );
        }
        fixture.apply_settings("view.channel=base_color");
        let image = fixture.render_linear(RenderMode::Interactive);
        assert_eq!([-0.1, 0.1].map(|x| image.sample_rgb(Vec3::X * x).max_position()), [0, 2]);
    }
}

#[test]
fn applies_radius_water_and_cutaway_settings() {
    for profile in PROFILES {
        let mut fixture = RenderFixture::with_profile(profile);
        let water = Atom { residue: 1, ..create_unit_atom(Vec3::X * 2.0) };
        (fixture.objects, fixture.size) = (
            create_atom_scene(&[create_unit_atom(Vec3::ZERO), water, create_unit_atom(Vec3::new(-2.0, 0.0, 4.0))]),
            UVec2::splat(128),
        );
        fixture.set_orthographic_view(Vec3::Z, 8.0);
        let changes = [("water=true", 3.0), ("water=false", 2.0), ("cutaway=0.5", 1.0), ("radius_scale=2", 4.0)];
        for (change, disc_count) in changes {
            fixture.apply_settings(&format!("molecule.{change}"));
            assert_near!(
                fixture.render_linear(RenderMode::Interactive).compute_mean().w * 64.0 / std::f32::consts::PI,
                disc_count,
                0.05,
                change
            );
        }
    }
}

#[apply(test_on_both_profiles)]
fn triangles_differ_from_impostors_only_at_the_rim() {
    let mut fixture = RenderFixture::new();
    (fixture.objects, fixture.size) = (create_atom_scene(&[create_unit_atom(Vec3::ZERO)]), UVec2::splat(128));
    fixture.apply_settings("occlusion.enabled=false molecule.drawing=difference");
    let image = fixture.render_linear(RenderMode::Accumulated);
    let get_max_difference = |predicate: fn(f32) -> bool| {
        image
            .iter_world_pixels()
            .filter(|(point, _)| predicate(point.length()))
            .map(|(_, pixel)| pixel.x)
            .fold(0.0, f32::max)
    };
    assert!(get_max_difference(|radius| radius < 0.95) < 0.05 && get_max_difference(|radius| radius > 0.95) > 0.5);
    fixture.render_frame();
    assert!(fixture.renderer.take_frame_timing().unwrap().atom_comparison.is_some());
}

/// Called by the shader validation test.
pub fn draw_every_variant() {
    let mut fixture = RenderFixture::new();
    fixture.objects = create_atom_scene(&[create_atom("C", Vec3::ZERO), create_atom("O", Vec3::X)]);
    fixture.apply_settings("light.enabled=true molecule.style=ball_and_stick refinement.samples=1");
    fixture.render_linear(RenderMode::Accumulated);
    for &model in ShadingModel::ALL {
        fixture.settings.shading.model = model;
        fixture.render_linear(RenderMode::Interactive);
    }
    fixture.apply_settings("view.channel=base_color");
    for &color in AtomColoring::ALL {
        fixture.settings.molecule.color = color;
        fixture.render_linear(RenderMode::Interactive);
    }
    fixture.settings.molecule.drawing = AtomRenderMode::Difference;
    fixture.render_linear(RenderMode::Interactive);
}
