//! The table of procedural meshes and their parameters, used by paths, the menu, the command palette and Properties.

use lucide_icons::Icon;

use super::{garlic, icosphere, polyhedron, swept_tube};
use crate::{
    scene::Mesh,
    settings::{SettingKind, SettingValue, SrgbColor},
};

#[derive(Debug)]
pub struct ProceduralMeshDescriptor {
    pub key: &'static str,
    pub label: &'static str,
    pub icon: Icon,
    pub parameters: &'static [ProceduralParameter],
    /// One for each parameter. The generator functions take their values in the same order.
    pub defaults: &'static [f32],
    pub(super) count_triangles: fn(&[f32]) -> u64,
    pub(super) build_mesh: fn(&[f32]) -> Mesh,
    pub(super) color: SrgbColor,
    pub(super) metallic: f32,
    pub(super) roughness: f32,
}

#[derive(Debug)]
pub struct ProceduralParameter {
    pub key: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    /// `Number` or `Integer`.
    pub kind: SettingKind,
    pub range: [f32; 2],
}

impl ProceduralParameter {
    const fn new(
        key: &'static str,
        label: &'static str,
        kind: SettingKind,
        range: [f32; 2],
        help: &'static str,
    ) -> Self {
        Self { key, label, help, kind, range }
    }

    pub(super) fn is_valid(&self, number: f32) -> bool {
        (self.range[0]..=self.range[1]).contains(&number)
            && (self.kind != SettingKind::Integer || number.fract() == 0.0)
    }

    /// Clamps `number` to the range, and rounds it to at most three decimals so that paths stay short.
    pub(super) fn quantize_value(&self, number: f32) -> f32 {
        let steps = if self.kind == SettingKind::Integer { 1.0 } else { 1000.0 };
        ((number * steps).round() / steps).max(self.range[0]).min(self.range[1])
    }

    pub(super) fn to_setting_value(&self, number: f32) -> SettingValue {
        if self.kind == SettingKind::Integer {
            SettingValue::Integer(number as u32)
        } else {
            SettingValue::Number(number)
        }
    }
}

const LENGTH_RANGE: [f32; 2] = [0.001, 1000.0];
const PITCH_RANGE: [f32; 2] = [-1000.0, 1000.0];

#[rustfmt::skip]
const RADIUS: ProceduralParameter = ProceduralParameter::new("radius", "Radius", SettingKind::Number, LENGTH_RANGE,
    "The size that is measured and exported. Use Scale to change the displayed size");

#[rustfmt::skip]
const SPHERE_PARAMETERS: &[ProceduralParameter] = &[
    RADIUS,
    ProceduralParameter::new("subdivisions", "Subdivisions", SettingKind::Integer, [0.0, 8.0], "Each level splits every triangle into four"),
];

#[rustfmt::skip]
const GARLIC_PARAMETERS: &[ProceduralParameter] = &[
    RADIUS,
    ProceduralParameter::new("tip", "Tip", SettingKind::Number, [0.0, 3.0], "The length of the tip, relative to the radius"),
    ProceduralParameter::new("pinch", "Pinch", SettingKind::Number, [0.0, 0.8], "The depth of the grooves between cloves, relative to the radius"),
    ProceduralParameter::new("points", "Segments", SettingKind::Integer, [2.0, 500.0], "The number of segments per quadrant"),
];

#[rustfmt::skip]
const SWEEP_PARAMETERS: &[ProceduralParameter] = &[
    ProceduralParameter::new("pipe", "Minor radius", SettingKind::Number, LENGTH_RANGE, "The radius of the tube"),
    ProceduralParameter::new("distance", "Major radius", SettingKind::Number, LENGTH_RANGE, "The distance from the axis to the center of the tube, at its start"),
    ProceduralParameter::new("turns", "Turns", SettingKind::Number, [0.01, 1000.0], "The number of revolutions around the axis"),
    ProceduralParameter::new("outward", "Radial offset", SettingKind::Number, PITCH_RANGE, "The increase in the major radius per turn"),
    ProceduralParameter::new("upward", "Pitch", SettingKind::Number, PITCH_RANGE, "The increase in height per turn"),
    ProceduralParameter::new("points", "Minor segments", SettingKind::Integer, [3.0, 1024.0], "The number of vertices per cross-section"),
    ProceduralParameter::new("circles", "Major segments", SettingKind::Integer, [3.0, 4096.0], "The number of cross-sections per turn"),
];

const fn describe_platonic_solid(
    key: &'static str,
    label: &'static str,
    icon: Icon,
    color: [u8; 3],
) -> ProceduralMeshDescriptor {
    ProceduralMeshDescriptor {
        key,
        label,
        icon,
        parameters: &[RADIUS],
        defaults: &[1.0],
        count_triangles: |_| polyhedron::MAX_TRIANGLE_COUNT,
        build_mesh: polyhedron::build_tetrahedron,
        color: SrgbColor(color),
        metallic: 0.0,
        roughness: 0.35,
    }
}

const fn describe_swept_tube(
    key: &'static str,
    label: &'static str,
    icon: Icon,
    color: [u8; 3],
    defaults: &'static [f32],
) -> ProceduralMeshDescriptor {
    ProceduralMeshDescriptor {
        parameters: SWEEP_PARAMETERS,
        defaults,
        count_triangles: swept_tube::count_triangles,
        build_mesh: swept_tube::build_swept_tube,
        metallic: 1.0,
        ..describe_platonic_solid(key, label, icon, color)
    }
}

#[rustfmt::skip]
pub static PROCEDURAL_MESHES: &[ProceduralMeshDescriptor] = &[
    describe_platonic_solid("tetrahedron", "Tetrahedron", Icon::Pyramid, [196, 62, 50]),
    ProceduralMeshDescriptor { build_mesh: polyhedron::build_cube, ..describe_platonic_solid("hexahedron", "Cube", Icon::Box, [214, 142, 44]) },
    ProceduralMeshDescriptor { build_mesh: polyhedron::build_octahedron, ..describe_platonic_solid("octahedron", "Octahedron", Icon::Diamond, [72, 150, 84]) },
    ProceduralMeshDescriptor { build_mesh: polyhedron::build_dodecahedron, ..describe_platonic_solid("dodecahedron", "Dodecahedron", Icon::Pentagon, [48, 130, 180]) },
    ProceduralMeshDescriptor { build_mesh: polyhedron::build_icosahedron, ..describe_platonic_solid("icosahedron", "Icosahedron", Icon::Hexagon, [120, 88, 184]) },
    ProceduralMeshDescriptor { parameters: SPHERE_PARAMETERS, defaults: &[1.0, 4.0], count_triangles: icosphere::count_triangles, build_mesh: icosphere::build_sphere,
        ..describe_platonic_solid("sphere", "Sphere", Icon::Circle, [44, 76, 168]) },
    ProceduralMeshDescriptor { parameters: GARLIC_PARAMETERS, defaults: &[1.0, 0.8, 0.2, 64.0], count_triangles: garlic::count_triangles,
        build_mesh: garlic::build_garlic, roughness: 0.55, ..describe_platonic_solid("garlic", "Garlic", Icon::Sprout, [255, 255, 255]) },
    describe_swept_tube("torus", "Torus", Icon::Torus, [250, 210, 130], &[0.3, 0.75, 1.0, 0.0, 0.0, 48.0, 96.0]),
    describe_swept_tube("spiral", "Spiral", Icon::Shell, [240, 170, 140], &[0.08, 0.2, 3.0, 0.28, 0.0, 24.0, 96.0]),
    describe_swept_tube("spring", "Spring", Icon::AudioWaveform, [205, 210, 218], &[0.1, 0.65, 4.0, 0.0, 0.45, 24.0, 96.0]),
    describe_swept_tube("conical-spiral", "Conical Spiral", Icon::Cone, [225, 195, 120], &[0.08, 0.95, 5.0, -0.16, 0.36, 24.0, 96.0]),
];
