//! The output of `info --json`. Scripts depend on its field names.

use std::path::Path;

use serde::Serialize;

use crate::{
    editor::LoadedModel,
    geometry::model_analysis::{ModelAnalysis, count_vertices},
    import::Severity,
    math::{BoundingBox, SignedAxis},
    scene::Topology,
};

#[derive(Serialize)]
pub struct InfoReport {
    #[serde(rename = "file")]
    file: String,
    #[serde(rename = "format")]
    format: &'static str,
    #[serde(rename = "triangles")]
    triangle_count: u64,
    #[serde(rename = "lines")]
    line_count: u64,
    #[serde(rename = "points")]
    point_count: u64,
    /// Of the selected assembly.
    #[serde(rename = "atoms")]
    atom_count: u64,
    #[serde(rename = "deposited_atoms")]
    deposited_atom_count: u64,
    #[serde(rename = "models")]
    model_count: usize,
    #[serde(rename = "assemblies")]
    assemblies: Vec<String>,
    /// As stored, each mesh counted once.
    #[serde(rename = "vertices")]
    vertex_count: u64,
    #[serde(rename = "nodes")]
    node_count: usize,
    #[serde(rename = "meshes")]
    mesh_count: usize,
    #[serde(rename = "up")]
    up: &'static str,
    #[serde(rename = "meters_per_unit")]
    meters_per_unit: Option<f64>,
    /// In the file's units and origin, rotated to +Y up, like the camera flags.
    #[serde(rename = "bounds")]
    bounds: [[f64; 3]; 2],
    #[serde(rename = "size")]
    size: [f64; 3],
    /// In the file's units, like the volume.
    #[serde(rename = "area")]
    area: f64,
    /// `null` unless the surface is watertight and its shells do not overlap.
    #[serde(rename = "volume")]
    volume: Option<f64>,
    #[serde(rename = "watertight")]
    is_watertight: bool,
    #[serde(rename = "inside_out")]
    is_inside_out: bool,
    #[serde(rename = "open_edges")]
    open_edge_count: u64,
    #[serde(rename = "non_manifold_edges")]
    non_manifold_edge_count: u64,
    #[serde(rename = "wrongly_wound_edges")]
    inconsistent_winding_edge_count: u64,
    #[serde(rename = "degenerate_triangles")]
    degenerate_triangle_count: u64,
    #[serde(rename = "texture_bytes")]
    texture_bytes: u64,
    #[serde(rename = "materials")]
    materials: Vec<MaterialReport>,
    #[serde(rename = "textures")]
    textures: Vec<TextureReport>,
    #[serde(rename = "animations")]
    animations: Vec<ClipReport>,
    #[serde(rename = "variants")]
    variants: Vec<String>,
    #[serde(rename = "cameras")]
    cameras: Vec<String>,
    #[serde(rename = "lights")]
    lights: Vec<String>,
    #[serde(rename = "missing_textures")]
    missing_textures: Vec<String>,
    /// From the import, of any severity.
    #[serde(rename = "warnings")]
    warnings: Vec<String>,
    /// The diagnostics that fail `--strict`.
    #[serde(rename = "problems")]
    problems: Vec<String>,
    #[serde(rename = "notes")]
    notes: Vec<String>,
}

#[derive(Serialize)]
struct MaterialReport {
    #[serde(rename = "name")]
    name: String,
    #[serde(rename = "maps")]
    maps: Vec<TextureMapReport>,
}

#[derive(Serialize)]
struct TextureMapReport {
    #[serde(rename = "slot")]
    slot: &'static str,
    #[serde(rename = "image")]
    image: String,
    /// Why the image was chosen, if the model does not name it.
    #[serde(rename = "guess")]
    match_reason: Option<String>,
}

#[derive(Serialize)]
struct TextureReport {
    #[serde(rename = "name")]
    name: String,
    #[serde(rename = "width")]
    width: u32,
    #[serde(rename = "height")]
    height: u32,
}

#[derive(Serialize)]
struct ClipReport {
    #[serde(rename = "name")]
    name: String,
    #[serde(rename = "duration")]
    duration: f32,
}

impl InfoReport {
    /// `bounds` are rotated so that `up` is +Y.
    pub fn new(
        path: &Path,
        model: &LoadedModel,
        analysis: &ModelAnalysis,
        up: SignedAxis,
        bounds: BoundingBox,
        meters_per_unit: Option<f64>,
    ) -> Self {
        let LoadedModel { scene, format, warnings, missing_textures, .. } = model;
        let (images, mesh_analysis) = (&scene.appearance.images, &analysis.mesh_analysis);
        let list_diagnostics = |severity| analysis.filter_by_severity(severity).map(ToString::to_string).collect();
        let materials = scene.appearance.materials.iter().map(|material| MaterialReport {
            name: material.name.clone(),
            maps: (material.maps.iter())
                .map(|(slot, map)| TextureMapReport {
                    slot: slot.key(),
                    image: images[map.image].name.clone(),
                    match_reason: map.match_reason.clone(),
                })
                .collect(),
        });
        let textures = images.iter().map(|image| TextureReport {
            name: image.name.clone(),
            width: image.width,
            height: image.height,
        });
        let structure = scene.molecule.as_ref().map(|molecule| molecule.contents.clone()).unwrap_or_default();
        Self {
            file: path.display().to_string(),
            format,
            triangle_count: scene.count_primitives(Topology::Triangles),
            line_count: scene.count_primitives(Topology::Lines),
            point_count: scene.count_primitives(Topology::Points),
            atom_count: scene.atom_count(),
            deposited_atom_count: structure.deposited_atom_count,
            model_count: structure.model_count,
            assemblies: structure.assemblies,
            vertex_count: count_vertices(scene),
            node_count: scene.nodes.len(),
            mesh_count: scene.meshes.len(),
            up: up.name(),
            meters_per_unit,
            bounds: [bounds.min.into(), bounds.max.into()],
            size: bounds.size().into(),
            area: mesh_analysis.area,
            volume: mesh_analysis.volume(),
            is_watertight: mesh_analysis.is_watertight(),
            is_inside_out: mesh_analysis.is_inside_out(),
            open_edge_count: mesh_analysis.open_edges.count,
            non_manifold_edge_count: mesh_analysis.non_manifold_edges.count,
            inconsistent_winding_edge_count: mesh_analysis.inconsistent_winding_edges.count,
            degenerate_triangle_count: mesh_analysis.degenerate_triangle_count,
            texture_bytes: analysis.texture_bytes,
            materials: materials.collect(),
            textures: textures.collect(),
            animations: scene
                .clips
                .iter()
                .map(|clip| ClipReport { name: clip.name.clone(), duration: clip.duration })
                .collect(),
            variants: scene.variants.iter().map(|variant| variant.name.clone()).collect(),
            cameras: scene.cameras.iter().map(|camera| camera.name.clone()).collect(),
            lights: scene.lights.iter().map(|(_, light)| light.name.clone()).collect(),
            missing_textures: missing_textures.clone(),
            warnings: warnings.iter().map(ToString::to_string).collect(),
            problems: list_diagnostics(Severity::Problem),
            notes: list_diagnostics(Severity::Note),
        }
    }
}
