//! The test fixture: a renderer with all optional effects disabled, and helpers that sample its images.

use std::{
    cell::Cell,
    fmt::Display,
    sync::{Arc, LazyLock},
    time::Duration,
};

use glam::{UVec2, Vec2, Vec3, Vec4};
use image::DynamicImage;
pub use macro_rules_attribute::apply;
use micro3d::{
    gl::{Counters, Gl, Readback, Texture},
    ibl::{BakedEnvironment, EquirectangularMap, generate_preset_map},
    render::{
        Encoding, RenderQuality, RenderRequest, Renderer, TiledRender,
        opengl::{ComputeCullingLimits, CullingMode, DeviceProfile, OpenGlBackend},
    },
    scene::{OrbitCamera, OverlayLines, SceneInstance},
    settings::{EnvironmentPreset, Settings},
};

use crate::scene_builder::SceneBuilder;

pub type LazyEnvironment = LazyLock<Arc<BakedEnvironment>>;

pub static WHITE_ENVIRONMENT: LazyEnvironment = LazyLock::new(|| bake_environment(64, |_| Vec3::ONE));
/// White toward +X, and black toward -X.
pub static HALF_LIT_ENVIRONMENT: LazyEnvironment =
    LazyLock::new(|| bake_environment(256, |direction| Vec3::splat(f32::from(direction.x > 0.0))));
pub static STUDIO_ENVIRONMENT: LazyEnvironment =
    LazyLock::new(|| Arc::new(BakedEnvironment::bake_map(generate_preset_map(EnvironmentPreset::Studio))));

pub fn bake_environment(width: u32, radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Arc<BakedEnvironment> {
    Arc::new(BakedEnvironment::bake_map(EquirectangularMap::from_fn(UVec2::new(width, width / 2), radiance)))
}

pub const SOFTWARE: DeviceProfile = DeviceProfile::SOFTWARE;
/// The hardware profile with shadow maps small enough for llvmpipe, and without anisotropic filtering, whose results
/// differ between drivers.
pub const HARDWARE: DeviceProfile =
    DeviceProfile { shadow_map_size: 512, max_anisotropy: 1, ground_shadow_size: 128, ..DeviceProfile::HARDWARE };

/// Enables culling and LODs even for a small scene.
pub const CULLING_HARDWARE: DeviceProfile = DeviceProfile {
    culling_mode: CullingMode::Compute(ComputeCullingLimits { min_cluster_count: 0 }),
    lod_threshold: 500,
    small_mesh_lod_threshold: 0,
    ..HARDWARE
};

thread_local! {
    /// The profile of [`RenderFixture::new`] in the running test.
    pub static PROFILE: Cell<DeviceProfile> = const { Cell::new(SOFTWARE) };
}

/// Turns a function into one test for each device profile.
macro_rules! test_on_both_profiles {
    ($(#[$attribute:meta])* fn $name:ident() $body:block) => {
        $(#[$attribute])*
        fn $name() $body

        mod $name {
            use $crate::fixture::{HARDWARE, PROFILE, SOFTWARE};

            #[test]
            fn passes_on_software_profile() {
                PROFILE.set(SOFTWARE);
                super::$name();
            }

            #[test]
            fn passes_on_hardware_profile() {
                PROFILE.set(HARDWARE);
                super::$name();
            }
        }
    };
}
pub(crate) use test_on_both_profiles;

/// Bottom row first.
pub fn read_rgba8(gl: &Gl, texture: &Texture) -> Vec<[u8; 4]> {
    let mut readback = Readback::new(gl).unwrap();
    readback.start(texture).unwrap();
    readback.poll(Duration::from_secs(600)).unwrap().unwrap()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RenderMode {
    Interactive,
    Accumulated,
}

pub const RENDER_MODES: [RenderMode; 2] = [RenderMode::Interactive, RenderMode::Accumulated];

const BASE_SETTINGS: &str = "light.enabled=false light.color=#ffffff light.ambient=0 light.falloff=2 \
    ground.enabled=false grid.enabled=false bloom.enabled=false antialiasing.enabled=false refinement.samples=2 \
    environment.intensity=1 environment.rotation=0 environment.blur=0 environment.skybox=false tonemap.exposure=0";

pub struct RenderFixture {
    pub renderer: Renderer,
    pub gl: Gl,
    pub objects: Vec<SceneInstance>,
    pub lines: Vec<OverlayLines>,
    pub environment: Arc<BakedEnvironment>,
    pub settings: Settings,
    pub camera: OrbitCamera,
    pub size: UVec2,
    pub transparent: bool,
}

impl RenderFixture {
    /// Uses a uniform white environment, and an orthographic camera on +Z that covers a square of side 2.
    pub fn new() -> Self {
        Self::with_profile(PROFILE.get())
    }

    pub fn without_environment_light() -> Self {
        let mut fixture = Self::new();
        fixture.apply_settings("environment.intensity=0");
        fixture
    }

    pub fn with_profile(profile: DeviceProfile) -> Self {
        Self::with_context(&Gl::headless().unwrap(), profile)
    }

    pub fn with_context(gl: &Gl, profile: DeviceProfile) -> Self {
        gl.enable_validation();
        let mut fixture = Self {
            renderer: OpenGlBackend::with_profile(gl, profile, None).unwrap().into(),
            gl: gl.clone(),
            objects: Vec::new(),
            lines: Vec::new(),
            environment: WHITE_ENVIRONMENT.clone(),
            settings: Settings::default(),
            camera: OrbitCamera::default(),
            size: UVec2::splat(32),
            transparent: true,
        };
        fixture.apply_settings(BASE_SETTINGS);
        fixture.set_orthographic_view(Vec3::Z, 2.0);
        fixture
    }

    /// Takes `key=value` pairs, separated by spaces.
    pub fn apply_settings(&mut self, overrides: &str) {
        for (key, value) in overrides.split(' ').map(|pair| pair.split_once('=').unwrap()) {
            self.settings.assign_from_text(key, value).unwrap();
        }
    }

    /// Uses the model's coordinates as world coordinates.
    pub fn set_model(&mut self, model: SceneBuilder) {
        self.objects = vec![model.into_instance()];
    }

    /// Points an orthographic camera from `direction` at the origin, with a view `height` in world units.
    pub fn set_orthographic_view(&mut self, direction: Vec3, height: f32) {
        self.camera.look_at(direction.normalize() * 5.0, Vec3::ZERO);
        self.camera.view_angle = 2.0 * (height / 10.0).atan();
        self.camera.orthographic = true;
    }

    pub fn create_request(&mut self) -> (&mut Renderer, RenderRequest<'_>) {
        let Self { renderer, objects, lines, environment, settings, camera, size, transparent, .. } = self;
        (
            renderer,
            RenderRequest {
                objects,
                lines,
                environment,
                settings,
                camera: *camera,
                size: *size,
                transparent: *transparent,
            },
        )
    }

    /// Renders one interactive frame, waits for it, and returns its OpenGL counters.
    pub fn render_frame(&mut self) -> Counters {
        let before = self.gl.counters();
        let (renderer, request) = self.create_request();
        renderer.render_frame(&request).unwrap();
        let counters = self.gl.counters() - before;
        self.renderer.wait_until_idle();
        counters
    }

    pub fn build_lods(&mut self) {
        let (renderer, request) = self.create_request();
        let backend = renderer.opengl().unwrap();
        backend.start_lod_builds(&request).unwrap();
        while !backend.poll_lod_builds() {}
    }

    pub fn render_image(&mut self, mode: RenderMode, encoding: Encoding) -> DynamicImage {
        let (renderer, request) = self.create_request();
        let mut tiled_render = TiledRender::new(
            request.size,
            encoding,
            if mode == RenderMode::Accumulated { RenderQuality::Final } else { RenderQuality::Interactive },
        );
        while tiled_render.step(renderer, &request).unwrap() < 1.0 {}
        tiled_render.into_image()
    }

    /// Returns linear radiance with premultiplied alpha.
    pub fn render_linear(&mut self, mode: RenderMode) -> RenderedImage {
        self.render_pixels(mode, Encoding::Linear)
    }

    /// Returns display-encoded values from 0 to 1.
    pub fn render_display(&mut self, mode: RenderMode) -> RenderedImage {
        self.render_pixels(mode, Encoding::Display)
    }

    fn render_pixels(&mut self, mode: RenderMode, encoding: Encoding) -> RenderedImage {
        let pixels: Vec<_> =
            self.render_image(mode, encoding).into_rgba32f().pixels().map(|pixel| Vec4::from(pixel.0)).collect();
        assert!(pixels.iter().all(|pixel| pixel.is_finite()), "the {mode:?} image has a non-finite pixel");
        RenderedImage { pixels, size: self.size, camera: self.camera }
    }
}

pub struct RenderedImage {
    /// Top row first.
    pub pixels: Vec<Vec4>,
    size: UVec2,
    camera: OrbitCamera,
}

impl RenderedImage {
    /// Returns the pixel that the world-space `point` projects to.
    pub fn sample_rgba(&self, point: Vec3) -> Vec4 {
        let view_position = self.camera.view_from_world().transform_point3(point);
        let perspective_scale = if self.camera.orthographic { 1.0 } else { self.camera.distance / -view_position.z };
        let pixel = Vec2::new(view_position.x, -view_position.y) * perspective_scale / self.get_world_pixel_size()
            + self.size.as_vec2() / 2.0;
        self.pixels[pixel.y as usize * self.size.x as usize + pixel.x as usize]
    }

    pub fn sample_rgb(&self, point: Vec3) -> Vec3 {
        self.sample_rgba(point).truncate()
    }

    /// Yields each pixel with the world position of its center on the focal plane.
    pub fn iter_world_pixels(&self) -> impl Iterator<Item = (Vec3, Vec4)> {
        (0..).zip(&self.pixels).map(|(index, &pixel)| {
            let offset =
                UVec2::new(index % self.size.x, index / self.size.x).as_vec2() + 0.5 - self.size.as_vec2() / 2.0;
            let view_position = Vec3::new(offset.x, -offset.y, 0.0) * self.get_world_pixel_size();
            (self.camera.focus + self.camera.orientation() * view_position, pixel)
        })
    }

    /// Yields (normal, color) for a unit sphere at the focus point, excluding pixels near its silhouette.
    pub fn iter_sphere_pixels(&self) -> impl Iterator<Item = (Vec3, Vec3)> {
        let toward_camera = self.camera.orientation() * Vec3::Z;
        (self.iter_world_pixels().filter(|(point, _)| point.length() < 0.9)).map(move |(point, pixel)| {
            (point + toward_camera * (1.0 - point.length_squared()).sqrt(), pixel.truncate())
        })
    }

    pub fn compute_mean(&self) -> Vec4 {
        self.compute_mean_where(|_| true)
    }

    pub fn compute_mean_where(&self, predicate: impl Fn(Vec3) -> bool) -> Vec4 {
        let selected_pixels: Vec<_> =
            self.iter_world_pixels().filter(|&(point, _)| predicate(point)).map(|(_, pixel)| pixel).collect();
        selected_pixels.iter().sum::<Vec4>() / selected_pixels.len() as f32
    }

    /// On the focal plane.
    pub fn get_world_pixel_size(&self) -> f32 {
        self.camera.height_at_focus() / self.size.y as f32
    }
}

/// A scalar, or a vector that is compared by component.
pub trait MaxDifference: Copy + Display {
    fn compute_max_difference(self, other: Self) -> f32;
}

impl MaxDifference for f32 {
    fn compute_max_difference(self, other: Self) -> f32 {
        (self - other).abs()
    }
}

impl MaxDifference for Vec3 {
    fn compute_max_difference(self, other: Self) -> f32 {
        (self - other).abs().max_element()
    }
}

impl MaxDifference for Vec4 {
    fn compute_max_difference(self, other: Self) -> f32 {
        (self - other).abs().max_element()
    }
}

/// `assert_near!(actual, expected, tolerance, context...)`. Each `context` value is printed on failure.
macro_rules! assert_near {
    ($actual:expr, $expected:expr, $tolerance:expr $(, $context:expr)*) => {{
        let (actual, expected, tolerance) = ($actual, $expected, $tolerance);
        assert!(
            $crate::fixture::MaxDifference::compute_max_difference(actual, expected) <= tolerance,
            "got {actual}, expected {expected} within {tolerance} {:?}",
            ($(&$context,)*)
        );
    }};
}
pub(crate) use assert_near;
