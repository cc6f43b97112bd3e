//! The settings table. Each entry drives Properties, the command palette, `--set`, the settings file, undo and
//! `docs/settings.md`. The quoted keys are stored in users' files, so they must never change.

mod choices;
mod descriptor;
mod file;
mod value;

use std::path::{Path, PathBuf};

use glam::{UVec2, Vec2, Vec3};

pub use self::{choices::*, descriptor::*, file::*, value::*};
use crate::math::Plane;

/// The maximum width or height of an output image, in pixels.
pub const MAX_IMAGE_SIZE: u32 = 16384;
/// The maximum number of frames in a movie.
pub const MAX_FRAME_COUNT: u32 = 100_000;

declare_settings! {
    "light" => light: LightSettings, "Light" {
        "enabled" => enabled: bool = true,
            "Enabled", "Enables this light. Lights in the model file and the environment are unaffected";
        "kind" => kind: ViewerLightKind = ViewerLightKind::Point,
            "Type", "A spot light points at the model, and a directional light points at the origin";
        "position" => position: Vec3 = Vec3::new(-2.0, 4.5, 2.5), with_range(-100.0, 100.0),
            "Position", "In world units. A model is 2 units long and rests on the origin";
        "color" => color: SrgbColor = SrgbColor([255, 248, 238]), "Color", "The color of the light";
        "intensity" => intensity: f32 = 1.4, with_range(0.0, 20.0), "Intensity",
            "The illuminance at a distance of 5 units. At 3.14, a white surface facing the light has a radiance of 1";
        "size" => size: f32 = 0.5, with_range(0.0, 2.0), "Radius", "A larger light has softer shadows and highlights";
        "ambient" => ambient: f32 = 0.0, with_range(0.0, 1.0),
            "Ambient", "The fraction of the light's intensity that is added as uniform ambient light";
        "falloff" => falloff: f32 = 2.0, with_range(0.0, 2.0),
            "Falloff", "The exponent of distance attenuation: 2 is inverse-square, and 0 is none";
        "cone" => cone: f32 = 15.0, with_range(1.0, 90.0),
            "Spot angle", "The half-angle of a spot light's cone, in degrees";
    }
    + "fill_light" => fill_light, "Fill light" {
        enabled: false, position: Vec3::new(4.5, 2.0, 1.5), color: SrgbColor([225, 235, 255]), intensity: 0.6, size: 1.5
    }
    + "rim_light" => rim_light, "Rim light" {
        enabled: false, kind: ViewerLightKind::Spot, position: Vec3::new(0.5, 3.0, -4.0), intensity: 3.0, cone: 25.0
    }
    "file_lights" => file_lights: FileLightSettings, "File lights" {
        "enabled" => enabled: bool = true, "Enabled", "Enables the lights that the model file defines";
        "intensity" => intensity: f32 = 1.0, with_range(0.0, 10.0),
            "Intensity", "Multiplies the intensity of each of these lights";
    }
    "environment" => environment: EnvironmentSettings, "Environment" {
        "source" => source: EnvironmentSource = EnvironmentSource::Preset(EnvironmentPreset::Studio),
            "HDRI", "The environment map for image-based lighting";
        "intensity" => intensity: f32 = 1.0, with_range(0.0, 10.0),
            "Intensity", "Multiplies the environment's radiance";
        "rotation" => rotation: f32 = 0.0, with_range(-360.0, 360.0),
            "Rotation", "Rotates the environment around the vertical axis, in degrees";
        "skybox" => skybox: bool = false, "Skybox", "Shows the environment as the background";
        "blur" => blur: f32 = 0.0, with_range(0.0, 1.0), "Blur", "Blurs the skybox. The lighting is unaffected";
    }
    "background" => background: BackgroundSettings, "Background" {
        "top" => top: SrgbColor = SrgbColor([44, 46, 57]),
            "Top", "The top color of the background gradient, used without a skybox";
        "bottom" => bottom: SrgbColor = SrgbColor([104, 107, 121]),
            "Bottom", "The bottom color of the gradient. Use the top color for a solid background";
    }
    "shading" => shading: ShadingSettings, "Shading" {
        "model" => model: ShadingModel = ShadingModel::Pbr, mark_transient(), "Model", "The shading model";
        "ambient" => ambient: f32 = 0.2, with_range(0.0, 1.0),
            "Ambient", "The fraction of the base color that is added as ambient light";
        "diffuse" => diffuse: f32 = 1.0, with_range(0.0, 4.0), "Diffuse", "Multiplies the diffuse term";
        "specular" => specular: f32 = 1.0, with_range(0.0, 4.0), "Specular", "Multiplies the specular term";
        "shininess" => shininess: f32 = 32.0, with_range(1.0, 256.0),
            "Shininess", "The specular exponent. A higher value gives a smaller highlight";
        "bands" => bands: u32 = 3, with_range(2.0, 16.0), "Bands", "The number of tones in toon shading";
        "outlines" => outlines: bool = true, "Outlines", "Draws outlines whenever toon shading is active";
        "matcap" => matcap: PathBuf = PathBuf::new(),
            "Matcap", "An image of a lit sphere. The default is polished clay";
        "shader" => shader: PathBuf = PathBuf::new(), "Shader",
            "The custom shading model: a shader directory, or one `.frag` file in it. Shaders reload when saved";
        "lighting" => lighting: bool = true, mark_transient(),
            "Lighting", "When off, surfaces show their unlit base color";
        "textures" => textures: bool = true, mark_transient(),
            "Textures", "When off, materials are rendered without texture maps";
    }
    "outline" => outline: OutlineSettings, "Outlines" {
        "enabled" => enabled: bool = false, mark_transient(),
            "Enabled", "Draws silhouettes and creases over any shading model or channel";
        "color" => color: SrgbColor = SrgbColor([12, 12, 16]), "Color", "The line color";
        "width" => width: u32 = 2, with_range(1.0, 12.0),
            "Width", "In pixels. It scales with the image height above 1,000 pixels";
        "crease" => crease: f32 = 50.0, with_range(1.0, 180.0), "Crease angle",
            "The minimum angle between normals that produces a line, in degrees. 180 disables crease lines";
        "step" => step: f32 = 0.02, with_range(0.0, 1.0),
            "Depth threshold", "The minimum depth discontinuity that produces a line. A model is 2 units long";
    }
    "wireframe" => wireframe: WireframeSettings, "Wireframe" {
        "enabled" => enabled: bool = false, mark_transient(),
            "Enabled", "Draws the triangle edges of the full-detail mesh over the shading";
        "color" => color: SrgbColor = SrgbColor([16, 96, 232]), "Color", "The edge color";
        "opacity" => opacity: f32 = 0.85, with_range(0.0, 1.0), "Opacity", "The edge opacity";
    }
    "wipe" => wipe: WipeSettings, "Split comparison" {
        "enabled" => enabled: bool = false, mark_transient(),
            "Enabled", "Renders the right side of the image with different settings, for comparison";
        "compare" => compare: WipeComparison = WipeComparison::Model, mark_transient(),
            "Compare", "The property that differs on the right side";
        "model" => model: ShadingModel = ShadingModel::Phong, mark_transient(),
            "Model", "The shading model of the right side";
        "channel" => channel: ViewChannel = ViewChannel::BaseColor, mark_transient(),
            "Channel", "The channel of the right side";
        "position" => position: f32 = 0.5, with_range(0.0, 1.0), mark_transient(),
            "Position", "The position of the divider, from 0 at the left edge to 1 at the right edge";
    }
    "molecule" => molecule: MoleculeSettings, "Molecules" {
        "style" => style: MoleculeStyle = MoleculeStyle::SpaceFilling,
            "Style", "Atoms at their van der Waals radii, or smaller atoms joined by bonds";
        "color" => color: AtomColoring = AtomColoring::Automatic,
            "Color", "Automatic colors a small molecule or a single chain by element, and other structures by chain";
        "radius_scale" => radius_scale: f32 = 1.0, with_range(0.1, 3.0),
            "Radius scale", "Multiplies the radius of every atom and bond";
        "water" => water: bool = true, "Water", "Shows water molecules";
        "cutaway" => cutaway: f32 = 0.0, with_range(0.0, 1.0), mark_transient(),
            "Cutaway", "The fraction of the depth that is clipped from the front, to show the interior";
        "drawing" => drawing: AtomRenderMode = AtomRenderMode::Impostors, mark_transient(),
            "Render mode", "Compares sphere impostors with meshes of 16 by 16 faces, for up to 200,000 atoms";
    }
    "shadows" => shadows: ShadowSettings, "Shadows" {
        "enabled" => enabled: bool = true, "Enabled", "Lights cast shadows";
    }
    "occlusion" => occlusion: OcclusionSettings, "Ambient occlusion" {
        "enabled" => enabled: bool = true,
            "Enabled", "Occludes environment light. The final image also has indirect light between surfaces";
        "radius" => radius: f32 = 0.5, with_range(0.01, 2.0),
            "Radius", "The maximum distance of an occluder in interactive frames";
    }
    "ground" => ground: GroundSettings, "Ground" {
        "enabled" => enabled: bool = true, "Enabled", "An invisible ground plane that acts as a shadow catcher";
        "opacity" => opacity: f32 = 0.8, with_range(0.0, 1.0), "Opacity", "The opacity of the shadow on the ground";
    }
    "grid" => grid: GridSettings, "Grid" {
        "enabled" => enabled: bool = true, mark_preference(),
            "Enabled", "Shows a grid on the ground plane. `render` omits it unless it is set explicitly";
    }
    "bloom" => bloom: BloomSettings, "Bloom" {
        "enabled" => enabled: bool = true, "Enabled", "Adds a glow around very bright pixels";
        "threshold" => threshold: f32 = 1.5, with_range(0.0, 10.0),
            "Threshold", "The brightness above which pixels contribute to bloom";
        "strength" => strength: f32 = 0.15, with_range(0.0, 1.0),
            "Strength", "The fraction of the light above the threshold that is spread";
        "radius" => radius: f32 = 0.6, with_range(0.0, 1.0), "Radius", "The spread of the glow";
    }
    "tonemap" => tonemap: TonemapSettings, "Tone mapping" {
        "enabled" => enabled: bool = true, mark_transient(),
            "Enabled", "When off, no curve is applied, and bright values are clipped to white";
        "operator" => operator: ToneMappingOperator = ToneMappingOperator::Aces,
            "Operator", "The curve that maps HDR values to the display's range";
        "exposure" => exposure: f32 = 0.0, with_range(-10.0, 10.0),
            "Exposure", "In stops: 0 multiplies by 1, and 1 multiplies by 2";
    }
    "gamma" => gamma: GammaSettings, "Gamma correction" {
        "enabled" => enabled: bool = true, mark_transient(),
            "Enabled", "When off, linear values are displayed without sRGB encoding";
    }
    "antialiasing" => antialiasing: AntialiasingSettings, "Antialiasing" {
        "enabled" => enabled: bool = true, "Enabled", "Smooths jagged edges";
    }
    "refinement" => refinement: RefinementSettings, "Sampling" {
        "samples" => samples: u32 = 0, with_range(0.0, 4096.0), "Samples",
            "The number of samples accumulated while the camera is still. 0 selects 64, or 16 without a GPU, and more with depth of field";
    }
    "lens" => lens: LensSettings, "Depth of field" {
        "aperture" => aperture: f32 = 0.0, with_range(0.0, 0.5),
            "Aperture", "The lens radius. While the camera is still, geometry outside the focal plane is blurred";
    }
    "screenshot" => screenshot: ScreenshotSettings, "Screenshot" {
        "width" => width: u32 = 0, with_range(0.0, MAX_IMAGE_SIZE as f32), mark_preference(),
            "Width", "The width of the window's screenshots, in pixels. 0 uses the viewport's width";
        "height" => height: u32 = 0, with_range(0.0, MAX_IMAGE_SIZE as f32), mark_preference(),
            "Height", "The height in pixels. Set only one of the two to keep the viewport's aspect ratio";
        "transparent" => transparent: bool = false, mark_preference(),
            "Transparent", "Omits the background and keeps the ground shadow. JPEG output is composited on white";
    }
    "movie" => movie: MovieSettings, "Movie" {
        "motion" => motion: MovieMotion = MovieMotion::Automatic, mark_transient(), mark_preference(),
            "Motion", "Automatic plays the selected clip, or a turntable if the model has none";
        "turn_seconds" => turn_seconds: f32 = 4.0, with_range(0.1, 600.0), mark_preference(), "Turn duration",
            "The duration of one turntable rotation, in seconds. With a clip, it is rounded to a multiple of the clip's duration";
        "frame_rate" => frame_rate: u32 = 25, with_range(1.0, 120.0), mark_preference(),
            "Frame rate", "In frames per second. GIF supports up to 50";
        "frames" => frames: u32 = 0, with_range(0.0, MAX_FRAME_COUNT as f32), mark_preference(),
            "Frames", "The total number of frames. 0 derives it from the duration and the frame rate";
        "fit" => fit: bool = true, mark_preference(),
            "Fit to model", "Sets the camera's focus and distance so that no frame crops the model";
        "format" => format: MovieFormat = MovieFormat::Gif, mark_preference(),
            "Format", "The format that the window records. `render` uses the output's extension";
    }
    "view" => view: ViewSettings, "View" {
        "renderer" => renderer: RendererKind = RendererKind::OpenGl, mark_transient(), "Renderer",
            "The rendering backend. The CPU renderer needs no OpenGL, and has no shadows, ambient occlusion or bloom";
        "channel" => channel: ViewChannel = ViewChannel::Shaded, mark_transient(),
            "Channel", "Shows one material property, without lighting, exposure, bloom or tone mapping";
        "uv_set" => uv_set: u32 = 1, with_range(1.0, 4.0), mark_transient(),
            "UV set", "The set of texture coordinates that the UV channels show";
        "back_faces" => back_faces: bool = false, mark_transient(), "Face orientation", "Shows back faces in red";
        "normals" => normals: bool = false, mark_transient(),
            "Normals", "Draws the vertex normals, subsampled for a large model";
        "normal_length" => normal_length: f32 = 0.04, with_range(0.001, 0.5),
            "Normal length", "The length of the normal lines. A model is 2 units long";
        "skeleton" => skeleton: bool = false, mark_transient(),
            "Skeleton", "Draws the joints and bones of a skinned model on top of its mesh";
    }
    "cpu" => cpu: CpuSettings, "CPU renderer" {
        "wireframe" => wireframe: bool = false, mark_transient(), "Wireframe", "Draws triangle edges instead of faces";
        "z_buffer" => z_buffer: bool = true, mark_transient(), "Z-buffer",
            "Resolves visibility per pixel. When off, the painter's algorithm draws whole triangles from back to front";
        "roberts" => roberts: bool = false, mark_transient(), "Roberts",
            "Hidden-line removal by Roberts' algorithm: culls back faces, and draws only the visible parts of edges";
        "crease" => crease: f32 = 1.0, with_range(0.0, 180.0), "Crease angle",
            "Hidden-line and SVG output draw silhouettes, and the edges whose faces meet at this angle or more, in degrees";
        "half_resolution" => half_resolution: bool = false, mark_transient(),
            "Half resolution", "Renders at half the width and half the height";
    }
    "measure" => measure: MeasureSettings, "Measure" {
        "file_unit" => file_unit: LengthUnit = LengthUnit::None, mark_transient(), "File unit",
            "The unit of a file that declares none, such as STL, OBJ or PLY. The window resets it when a file of another format is opened";
        "shown_unit" => shown_unit: LengthUnit = LengthUnit::None, mark_preference(),
            "Display unit", "The unit in which lengths, areas and volumes are shown, except for molecules";
        "molecule_unit" => molecule_unit: LengthUnit = LengthUnit::None, mark_preference(),
            "Molecule unit", "The display unit for molecules. The default is ångströms";
        "snap" => snap: bool = true, mark_preference(),
            "Snap", "Snaps a picked point to a nearby vertex. Holding Ctrl inverts this";
        "edges" => edges: bool = false, mark_transient(), "Highlight",
            "Highlights open edges in red, non-manifold edges in yellow and inconsistently wound edges in blue";
    }
    "section" => section: SectionSettings, "Section" {
        "enabled" => enabled: bool = false, mark_transient(),
            "Enabled", "Clips the scene with a plane, removing the side that its normal points to";
        "point" => point: Vec3 = Vec3::ZERO, with_range(-1000.0, 1000.0), mark_transient(), "Point",
            "A point on the plane, in world units. A model is 2 units long and rests on the origin; `--section` uses file coordinates";
        "normal" => normal: Vec3 = Vec3::Z, with_range(-1.0, 1.0), mark_transient(),
            "Normal", "Points to the side that is removed";
        "cap" => cap: bool = true, "Cap", "Fills the cross-section of closed meshes";
        "color" => color: SrgbColor = SrgbColor([226, 104, 60]), "Color", "The cap color";
        "gizmo" => gizmo: bool = true, mark_preference(),
            "Gizmo", "Shows the plane in the viewport, with handles to move and rotate it";
    }
    "detail" => detail: DetailSettings, "Performance" {
        "full" => full: bool = false, mark_transient(),
            "Full detail", "Disables levels of detail, and draws every triangle and bond";
        "coarseness" => coarseness: f32 = 1.0, with_range(0.25, 4.0), mark_preference(),
            "LOD bias", "Multiplies the level-of-detail error that interactive frames allow in a large scene";
        "keeps_pace" => dynamic_resolution: bool = true, mark_preference(), "Dynamic resolution",
            "Lowers the viewport's resolution and detail during motion, if a frame would take more than 32 ms";
        "pass_times" => pass_times: bool = false, mark_transient(),
            "Pass timings", "Shows the duration of each render pass, in the viewport or in `bench`";
    }
    "files" => files: FileSettings, "Files" {
        "reload" => reload: bool = true, mark_preference(),
            "Reload on change", "Reloads a model when its file, or a file that it references, changes on disk";
    }
    "navigation" => navigation: NavigationSettings, "Navigation" {
        "preset" => preset: NavigationPreset = NavigationPreset::Default, mark_preference(),
            "Preset", "With the Blender preset, a middle drag orbits, pans with Shift and dollies with Ctrl";
        "scrolling" => scrolling: ScrollDevice = ScrollDevice::Automatic, mark_preference(), "Scroll device",
            "A wheel dollies. On a trackpad, two fingers orbit, pan with Shift and dolly with Ctrl. X11 and Windows do not report the device type";
        "axes" => axes: bool = true, mark_preference(),
            "Axes", "Shows the axis gizmo in a corner of the viewport. Click an axis to look along it";
    }
    "keys" => keys: KeySettings, "Keymap" {
        "preset" => preset: KeyPreset = KeyPreset::Default, mark_preference(),
            "Preset", "Classic assigns the arrow and letter keys to the commands of the Lab menu";
    }
    "turntable" => turntable: TurntableSettings, "Turntable" {
        "speed" => speed: f32 = 20.0, with_range(-180.0, 180.0), mark_preference(), "Speed", "In degrees per second";
    }
}

impl Settings {
    /// Lowers the automatic sample count for thumbnails and movie frames, where further samples are not visible.
    pub fn reduce_default_samples(&mut self) {
        if self.refinement.samples == 0 {
            self.refinement.samples = if self.lens.aperture > 0.0 { 32 } else { 8 };
        }
    }

    /// The viewer's enabled lights, excluding those of the model.
    pub fn iter_enabled_lights(&self) -> impl Iterator<Item = &LightSettings> {
        [&self.light, &self.fill_light, &self.rim_light].into_iter().filter(|light| light.enabled)
    }

    /// Applies `--set key=text`.
    pub fn assign_from_text(&mut self, key: &str, text: &str) -> Result<(), SettingError> {
        let setting = SettingDescriptor::find_by_key(key)?;
        setting.set_value(self, setting.parse_value(text)?);
        Ok(())
    }

    /// Omits transient settings. It also omits defaults, so that a later release can change them.
    pub fn to_toml(&self) -> String {
        let mut document =
            build_toml_table(self.iter_non_default_values().filter(|(setting, _)| !setting.is_transient));
        document.insert("version".to_owned(), FORMAT_VERSION.into());
        document.to_string()
    }

    pub fn iter_non_default_values(&self) -> impl Iterator<Item = (&'static SettingDescriptor, SettingValue)> {
        let defaults = Self::default();
        SettingDescriptor::iter_all()
            .map(|setting| (setting, setting.get_value(self)))
            .filter(move |(setting, value)| setting.get_value(&defaults) != *value)
    }

    /// Returns these settings with the assignments in `text` applied.
    pub fn with_toml(mut self, text: &str) -> Result<Self, SettingsFileError> {
        let mut document: toml::Table = text.parse()?;
        if let Some(version) = document.remove("version").and_then(|version| version.as_integer())
            && version > FORMAT_VERSION
        {
            return Err(SettingsFileError::UnsupportedVersion(version));
        }
        parse_assignments(&document)?.into_iter().for_each(|(setting, value)| setting.set_value(&mut self, value));
        Ok(self)
    }

    /// The paths of the environment map and the matcap, if they are files.
    pub fn iter_image_paths(&self) -> impl Iterator<Item = &Path> {
        let environment_path =
            if let EnvironmentSource::File(path) = &self.environment.source { Some(&**path) } else { None };
        environment_path.into_iter().chain(self.shading.matcap_path())
    }

    pub fn has_outlines(&self) -> bool {
        let is_toon = self.shading.model == ShadingModel::Toon
            && self.view.channel == ViewChannel::Shaded
            && self.shading.lighting;
        self.outline.enabled || is_toon && self.shading.outlines
    }

    /// Checks both sides of the wipe.
    pub fn uses_shading_model(&self, model: ShadingModel) -> bool {
        self.shading.model == model || self.is_comparing(WipeComparison::Model) && self.wipe.model == model
    }

    /// The settings for the right side of the image, if the wipe is enabled.
    pub fn to_wipe_right_settings(&self) -> Option<Self> {
        let mut right = self.wipe.enabled.then(|| Self { wipe: WipeSettings::default(), ..self.clone() })?;
        match (self.wipe.compare, self.view.renderer) {
            (WipeComparison::Model, _) => {
                (right.shading.model, right.view.channel) = (self.wipe.model, ViewChannel::Shaded)
            }
            (WipeComparison::Channel, _) => right.view.channel = self.wipe.channel,
            (WipeComparison::Renderer, RendererKind::Cpu) => right.view.renderer = RendererKind::OpenGl,
            (WipeComparison::Renderer, RendererKind::OpenGl) => right.view.renderer = RendererKind::Cpu,
        }
        Some(right)
    }

    /// The labels of the left and the right side.
    pub fn wipe_labels(&self) -> [&'static str; 2] {
        let label = |side: &Self| match (self.wipe.compare, side.view.channel) {
            (WipeComparison::Renderer, _) => side.view.renderer.label(),
            (_, ViewChannel::Shaded) => side.shading.model.label(),
            (_, channel) => channel.label(),
        };
        [label(self), label(self.to_wipe_right_settings().as_ref().unwrap_or(self))]
    }

    fn is_comparing(&self, comparison: WipeComparison) -> bool {
        self.wipe.enabled && self.wipe.compare == comparison
    }

    /// Whether the setting with `key` affects the active shading models and channels, on either side of the wipe.
    pub fn is_setting_relevant(&self, key: &str) -> bool {
        use ShadingModel::*;
        let uses = |models: &[ShadingModel]| models.iter().any(|&model| self.uses_shading_model(model));
        match key {
            "shading.ambient" | "shading.diffuse" | "shading.specular" => {
                uses(&[CookTorrance, BlinnPhong, Phong, Gouraud, Flat, Toon, Custom])
            }
            "shading.shininess" => uses(&[BlinnPhong, Phong, Gouraud, Flat, Toon, Custom]),
            "shading.bands" => uses(&[Toon, Custom]),
            "shading.outlines" => uses(&[Toon]),
            "shading.matcap" => uses(&[Matcap]),
            "shading.shader" => uses(&[Custom]),
            "wipe.model" => self.wipe.compare == WipeComparison::Model,
            "wipe.channel" => self.wipe.compare == WipeComparison::Channel,
            "view.uv_set" => {
                self.view.channel.is_uv_channel()
                    || self.is_comparing(WipeComparison::Channel) && self.wipe.channel.is_uv_channel()
            }
            "view.normal_length" => self.view.normals,
            _ => true,
        }
    }
}

impl TonemapSettings {
    pub fn effective_operator(&self) -> ToneMappingOperator {
        if self.enabled { self.operator } else { ToneMappingOperator::None }
    }
}

impl ScreenshotSettings {
    /// The screenshot size in pixels. A side that is zero is derived from `viewport_size`.
    pub fn resolve_size(&self, viewport_size: UVec2) -> UVec2 {
        let scale = match (self.width, self.height) {
            (0, 0) => 1.0,
            (width, 0) => width as f32 / viewport_size.x as f32,
            (0, height) => height as f32 / viewport_size.y as f32,
            (width, height) => return UVec2::new(width, height),
        };
        let scale = scale.min(MAX_IMAGE_SIZE as f32 / viewport_size.max_element() as f32);
        (viewport_size.as_vec2() * scale).round().max(Vec2::ONE).as_uvec2()
    }
}

impl ShadingSettings {
    pub fn matcap_path(&self) -> Option<&Path> {
        (!self.matcap.as_os_str().is_empty()).then_some(&self.matcap)
    }

    /// The custom shader directory. `shader` may name the directory itself or a `.frag` file in it.
    pub fn shader_directory(&self) -> Option<&Path> {
        if self.shader.extension().is_some_and(|extension| extension == "frag") {
            return self
                .shader
                .parent()
                .map(|directory| if directory.as_os_str().is_empty() { ".".as_ref() } else { directory });
        }
        (!self.shader.as_os_str().is_empty()).then_some(&self.shader)
    }
}

impl SectionSettings {
    /// The world-space section plane, if enabled. Its positive side is removed.
    pub fn plane(&self) -> Option<Plane> {
        Plane::from_point_normal(self.point.as_dvec3(), self.normal.as_dvec3()).filter(|_| self.enabled)
    }

    /// Returns enabled settings for a world-space plane, whose offset is clamped to the range of `point`.
    pub fn with_plane(&self, Plane { normal, offset }: Plane) -> Self {
        // Adding zero turns −0 into +0.
        let [point, normal] = [normal * offset.clamp(-1000.0, 1000.0), normal].map(|vector| vector.as_vec3() + 0.0);
        Self { enabled: true, point, normal, ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn screenshot_keeps_viewport_aspect_unless_both_sides_are_set() {
        let sizes = [(0, 0), (4000, 0), (0, 100), (30, 70), (0, MAX_IMAGE_SIZE)].map(|(width, height)| {
            ScreenshotSettings { width, height, transparent: false }.resolve_size(UVec2::new(800, 400)).to_array()
        });
        assert_eq!(sizes, [[800, 400], [4000, 2000], [200, 100], [30, 70], [MAX_IMAGE_SIZE, MAX_IMAGE_SIZE / 2]]);
    }
}
