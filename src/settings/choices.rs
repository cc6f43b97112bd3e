//! The options of each enumerated setting, with their stored keys and their labels.

use super::{ChoiceOption, SettingKind, SettingType, SettingValue, declare_choice};

declare_choice!(RendererKind { OpenGl = "opengl", "OpenGL"; Cpu = "cpu", "CPU"; });

declare_choice!(NavigationPreset { Default = "default", "Default"; Blender = "blender", "Blender"; });

declare_choice!(ScrollDevice { Automatic = "automatic", "Automatic"; Wheel = "wheel", "Wheel"; Trackpad = "trackpad", "Trackpad"; });

declare_choice!(KeyPreset { Default = "default", "Default"; Classic = "classic", "Classic"; });

declare_choice!(ViewerLightKind { Point = "point", "Point"; Spot = "spot", "Spot"; Directional = "directional", "Directional"; });

declare_choice!(ShadingModel {
    Pbr = "pbr", "PBR";
    CookTorrance = "cook-torrance", "Cook-Torrance";
    BlinnPhong = "blinn-phong", "Blinn-Phong";
    Phong = "phong", "Phong";
    Gouraud = "gouraud", "Gouraud";
    Flat = "flat", "Flat";
    Toon = "toon", "Toon";
    Matcap = "matcap", "Matcap";
    Unlit = "unlit", "Unlit";
    Custom = "custom", "Custom";
});

declare_choice!(WipeComparison { Model = "model", "Shading models"; Channel = "channel", "Channels"; Renderer = "renderer", "Renderers"; });

declare_choice!(MoleculeStyle {
    SpaceFilling = "space_filling", "Space-filling";
    BallAndStick = "ball_and_stick", "Ball and stick";
});

declare_choice!(AtomColoring {
    Automatic = "automatic", "Automatic";
    Element = "element", "Element";
    Chain = "chain", "Chain";
    Residue = "residue", "Residue";
    BFactor = "b_factor", "B-factor";
    Distance = "distance", "Distance from center";
});

declare_choice!(AtomRenderMode {
    Impostors = "impostors", "Impostors";
    Triangles = "triangles", "Triangles";
    Difference = "difference", "Difference";
});

declare_choice!(MovieMotion {
    Automatic = "automatic", "Automatic";
    Turntable = "turntable", "Turntable";
    Clip = "clip", "Animation";
    Both = "both", "Turntable and animation";
});

declare_choice!(MovieFormat {
    Gif = "gif", "GIF";
    Png = "png", "Animated PNG";
    Mp4 = "mp4", "MP4";
    WebM = "webm", "WebM";
    Frames = "frames", "Image sequence";
});

impl MovieFormat {
    pub fn extension(self) -> &'static str {
        if self == Self::Frames { "png" } else { self.key() }
    }
}

declare_choice!(ToneMappingOperator {
    Aces = "aces", "ACES";
    Neutral = "neutral", "Khronos PBR Neutral";
    Agx = "agx", "AgX";
    Reinhard = "reinhard", "Reinhard";
    None = "none", "None";
});

declare_choice!(ViewChannel {
    Shaded = "shaded", "Shaded";
    BaseColor = "base_color", "Base color";
    Normal = "normal", "Normal";
    Roughness = "roughness", "Roughness";
    Metallic = "metallic", "Metallic";
    Occlusion = "occlusion", "Occlusion map";
    Emissive = "emissive", "Emission";
    Opacity = "opacity", "Opacity";
    VertexColor = "vertex_color", "Vertex colors";
    Uv = "uv", "Texture coordinates";
    UvChecker = "uv_checker", "UV checker";
    UvLayout = "uv_layout", "UV layout";
    MeshNormal = "mesh_normal", "Geometry normal";
    Tangent = "tangent", "Tangent";
    Specular = "specular", "Specular";
    SpecularColor = "specular_color", "Specular color";
    Ior = "ior", "IOR";
    Clearcoat = "clearcoat", "Clearcoat";
    ClearcoatRoughness = "clearcoat_roughness", "Clearcoat roughness";
    ClearcoatNormal = "clearcoat_normal", "Clearcoat normal";
    SheenColor = "sheen_color", "Sheen color";
    SheenRoughness = "sheen_roughness", "Sheen roughness";
    Transmission = "transmission", "Transmission";
    Thickness = "thickness", "Thickness";
    Attenuation = "attenuation", "Attenuation";
    Dispersion = "dispersion", "Dispersion";
    DiffuseTransmission = "diffuse_transmission", "Diffuse transmission";
    DiffuseTransmissionColor = "diffuse_transmission_color", "Diffuse transmission color";
    Iridescence = "iridescence", "Iridescence";
    IridescenceThickness = "iridescence_thickness", "Iridescence thickness";
    Anisotropy = "anisotropy", "Anisotropy";
    AnisotropyDirection = "anisotropy_direction", "Anisotropy direction";
});

impl ViewChannel {
    /// Color channels are encoded as sRGB. Other channels are written without a transfer function.
    pub fn is_color(self) -> bool {
        use ViewChannel::*;
        matches!(self, Shaded | BaseColor | Emissive | VertexColor | UvChecker | UvLayout)
            || matches!(self, SpecularColor | SheenColor | Attenuation | DiffuseTransmissionColor)
    }

    pub(super) fn is_uv_channel(self) -> bool {
        matches!(self, Self::Uv | Self::UvChecker | Self::UvLayout)
    }
}

declare_choice!(LengthUnit {
    None = "none", "None";
    Angstrom = "angstrom", "Ångströms";
    Micrometer = "um", "Micrometers";
    Millimeter = "mm", "Millimeters";
    Centimeter = "cm", "Centimeters";
    Meter = "m", "Meters";
    Kilometer = "km", "Kilometers";
    Inch = "in", "Inches";
    Foot = "ft", "Feet";
});

impl LengthUnit {
    pub fn to_meters(self) -> Option<f64> {
        (self != Self::None).then(|| [1e-10, 1e-6, 1e-3, 1e-2, 1.0, 1e3, 0.0254, 0.3048][self as usize - 1])
    }
}
