//! Compiles and runs every shader in each relevant variant. Mesa accepts code that other drivers reject, so the
//! variants are also validated with glslang, the Khronos reference compiler.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    process::Command,
};

use glam::{Affine2, Vec2, Vec3};
use include_dir::{Dir, include_dir};
use log::{Level, LevelFilter, Log, Metadata, Record};
use micro3d::{
    geometry::generate_tangents,
    scene::*,
    settings::{ToneMappingOperator, ViewChannel},
    shader_preprocessor::preprocess_shader,
};

use crate::{fixture::*, scene_builder::*};

static SHADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/shaders");

thread_local! {
    /// For each compiled stage, its path on the first line and then its preamble.
    static COMPILED_STAGES: RefCell<BTreeSet<String>> = RefCell::default();
}

struct ShaderCompileLogger;

impl Log for ShaderCompileLogger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() == Level::Trace && metadata.target() == "micro3d::render::opengl::shaders::variants"
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            COMPILED_STAGES.with_borrow_mut(|compiled| compiled.insert(record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

const MATERIAL_FEATURES: [fn(&mut Material); 9] = [
    |material| material.clearcoat = 1.0,
    |material| material.sheen_color = Vec3::ONE,
    |material| material.iridescence = 1.0,
    |material| material.anisotropy_strength = 0.5,
    |material| material.diffuse_transmission = 0.5,
    |material| material.transmission = 0.5,
    |material| (material.transmission, material.thickness, material.dispersion) = (0.5, 0.1, 1.0),
    |material| material.alpha_mode = AlphaMode::Mask { cutoff: 0.5 },
    |material| material.alpha_mode = AlphaMode::Blend,
];

fn create_tile(index: usize) -> Mesh {
    create_quad(Vec3::new((index % 4) as f32 - 1.5, (index / 4) as f32 + 0.5, 0.0) * 0.4, Vec3::X * 0.2, Vec3::Y * 0.2)
}

/// Enables every feature, vertex attribute and texture slot on one mesh, with the maximum number of texture reads.
fn create_combined_feature_scene() -> SceneBuilder {
    let mut material = assign_texture(create_dielectric(0.5, 0.5), &TextureSlot::ALL);
    MATERIAL_FEATURES.iter().for_each(|enable_feature| enable_feature(&mut material));
    for (index, map) in material.maps.values_mut().enumerate() {
        (map.uv_set, map.uv_transform) = (index % 4, Affine2::from_translation(Vec2::X * (index % 12) as f32));
    }
    let mut mesh = create_tile(0);
    (mesh.uv_sets, mesh.colors) = (vec![mesh.uv_sets[0].clone(); MAX_UV_SETS], vec![[60000; 4]; 4]);
    generate_tangents(&mut mesh, 0);
    SceneBuilder::from_mesh(mesh, material).with_image(create_image(1, &[[150, 150, 230, 200]]))
}

fn create_per_feature_scene() -> SceneBuilder {
    let corners = create_tile(1).shape.positions;
    let mut model = (create_combined_feature_scene()
        .with_mesh(create_tile(2), create_unlit(Vec3::ONE))
        .with_mesh(create_tile(3), assign_texture(create_lambertian(1.0), &[TextureSlot::Normal])))
    .with_mesh(create_primitive_list(Topology::Points, &corners), create_lambertian(1.0))
    .with_mesh(create_primitive_list(Topology::Lines, &corners), create_lambertian(1.0));
    for (index, enable_feature) in MATERIAL_FEATURES.iter().enumerate() {
        let mut material = Material { opacity: 0.8, ..create_dielectric(0.5, 0.5) };
        enable_feature(&mut material);
        model = model.with_mesh(create_tile(4 + index), material);
    }
    model
}

/// An OpenGL error or a non-finite pixel fails the draw.
fn draw_every_variant() {
    for profile in [SOFTWARE, HARDWARE] {
        let mut fixture = RenderFixture::with_profile(profile);
        fixture.camera.focus = Vec3::Y;
        fixture.apply_settings("light.enabled=true ground.enabled=true refinement.samples=1");
        // A point light within the scene's bounds needs a cube shadow map.
        fixture.set_model(
            create_per_feature_scene().with_light(create_white_light(LightKind::Point, 1.0), Vec3::new(0.1, 0.7, 0.1)),
        );
        for mode in RENDER_MODES {
            assert!(fixture.render_linear(mode).compute_mean().min_element() > 0.1);
        }
    }

    let mut fixture = RenderFixture::new();
    fixture.transparent = false;
    fixture.set_model(create_combined_feature_scene().with_mesh(create_tile(1), create_lambertian(1.0)));
    for &channel in ViewChannel::ALL {
        fixture.settings.view.channel = channel;
        fixture.render_linear(RenderMode::Interactive);
    }
    fixture.set_model(SceneBuilder::from_mesh(create_tile(0), create_lambertian(1.0)));
    fixture.apply_settings("view.channel=shaded light.enabled=true");
    crate::shading::draw_every_variant(&mut fixture);
    fixture.apply_settings("light.enabled=false");
    fixture.set_orthographic_view(Vec3::ONE, 2.0);
    fixture.apply_settings(
        "view.channel=shaded environment.skybox=true ground.enabled=true grid.enabled=true refinement.samples=1",
    );
    for settings in [
        "antialiasing.enabled=true bloom.enabled=true",
        "environment.blur=0.5 light.enabled=true shadows.enabled=false",
        "occlusion.enabled=false",
        "shadows.enabled=true",
    ] {
        fixture.apply_settings(settings);
        fixture.render_linear(RenderMode::Accumulated);
    }
    for &operator in ToneMappingOperator::ALL {
        fixture.settings.tonemap.operator = operator;
        fixture.render_linear(RenderMode::Interactive);
    }
}

#[test]
fn uses_every_shader_and_validates_with_glslang() {
    log::set_logger(&ShaderCompileLogger).unwrap();
    log::set_max_level(LevelFilter::Trace);
    draw_every_variant();
    crate::atoms::draw_every_variant();
    crate::culling::draw_every_variant();
    crate::lines::draw_every_variant();
    crate::selection::draw_every_variant();
    crate::gpu_pipeline::draw_every_variant();
    crate::section::draw_every_variant();

    let unused_paths = RefCell::new(list_files(&SHADERS));
    let read = |path: &str| {
        unused_paths.borrow_mut().remove(Path::new(path));
        SHADERS.get_file(path)?.contents_utf8()
    };
    let mut sources = BTreeMap::new();
    for stage in COMPILED_STAGES.take() {
        let (path, preamble) = stage.split_once('\n').unwrap();
        let name = format!("{}-{}", sources.len(), path.replace('/', "-"));
        sources.insert(name, format!("{preamble}{}", preprocess_shader(path, &read).unwrap().to_source()));
    }
    assert_eq!(unused_paths.take(), BTreeSet::new(), "these shader files are never compiled");

    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    sources.iter().for_each(|(name, text)| fs::write(directory.path().join(name), text).unwrap());
    let output = Command::new("glslangValidator").args(sources.keys()).current_dir(&directory).output();
    let output = output.expect("glslangValidator, from the package glslang-tools, is needed");
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && !report.contains("WARNING"), "in {}:\n{report}", directory.keep().display());
}

fn list_files(directory: &Dir<'static>) -> BTreeSet<&'static Path> {
    directory.files().map(|file| file.path()).chain(directory.dirs().flat_map(list_files)).collect()
}
