//! Statistics, measurements and diagnostics of a model, shared by the window and the `info` command.

mod formatting;

use std::sync::Arc;

use glam::DAffine3;

pub use self::formatting::*;
use crate::{
    geometry::{DefectEdgeList, MeshAnalysis},
    scene::{Image, OverlayLines, Pose, Scene, Severity, Topology, Warning, WarningKind},
};

/// More than a phone, a browser tab or a low-end GPU can be expected to hold.
const MAX_TEXTURE_BYTES: u64 = 1 << 30;

/// Computed on demand, because it visits every triangle.
pub struct ModelAnalysis {
    pub mesh_analysis: MeshAnalysis,
    /// GPU memory including mip levels: block-compressed if the file is, and otherwise four bytes per texel.
    pub texture_bytes: u64,
    /// The import warnings and the defects that analysis found, by descending severity.
    pub diagnostics: Vec<Warning>,
}

/// One kind of edge that prevents a surface from being watertight.
pub struct EdgeDefectReport<'a> {
    pub adjective: &'static str,
    pub description: &'static str,
    /// The sRGB color of its overlay lines.
    pub color: [u8; 3],
    pub edges: &'a DefectEdgeList,
}

impl ModelAnalysis {
    pub fn new(scene: &Scene, rest_pose: &Pose, warnings: &[Warning]) -> Self {
        let mesh_analysis = MeshAnalysis::from_pose(scene, rest_pose);
        let texture_bytes = scene.appearance.images.iter().map(compute_texture_bytes).sum();
        let mut diagnostics = [warnings, &collect_diagnostics(&mesh_analysis, texture_bytes)].concat();
        diagnostics.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
        Self { mesh_analysis, texture_bytes, diagnostics }
    }

    pub fn filter_by_severity(&self, severity: Severity) -> impl Iterator<Item = &Warning> {
        self.diagnostics.iter().filter(move |diagnostic| diagnostic.severity == severity)
    }

    /// Returns pairs of a label and a value, or nothing for a model without a surface.
    pub fn format_measurements(&self, formatter: &UnitFormatter) -> Vec<(&'static str, String)> {
        if self.mesh_analysis.area == 0.0 {
            return Vec::new();
        }
        let volume = match (self.mesh_analysis.volume(), self.mesh_analysis.volume_error) {
            (Some(volume), _) => formatter.format_volume(volume),
            (None, Some(error)) => format!("none: {error}"),
            (None, None) if self.mesh_analysis.has_unstitched_edges => "none: too many open edges to test".to_owned(),
            (None, None) => "none: not watertight".to_owned(),
        };
        let watertight = match self.mesh_analysis.is_watertight() {
            true => "yes",
            false if self.mesh_analysis.has_unstitched_edges => "unknown",
            false => "no",
        };
        vec![
            ("Area", formatter.format_area(self.mesh_analysis.area)),
            ("Volume", volume),
            ("Watertight", watertight.to_owned()),
        ]
    }
}

/// Returns pairs of a label and a count, omitting zero counts.
pub fn count_scene_elements(scene: &Scene) -> Vec<(&'static str, u64)> {
    let summary = scene.molecule.as_ref().map(|molecule| &molecule.contents);
    let counts = [
        ("Triangles", scene.count_primitives(Topology::Triangles)),
        ("Lines", scene.count_primitives(Topology::Lines)),
        ("Points", scene.count_primitives(Topology::Points)),
        ("Atoms", scene.atom_count()),
        ("Deposited", summary.map_or(0, |summary| summary.deposited_atom_count)),
        ("Models", summary.map_or(0, |summary| summary.model_count as u64)),
        ("Vertices", count_vertices(scene)),
        ("Nodes", scene.nodes.len() as u64),
        ("Meshes", scene.meshes.len() as u64),
        ("Materials", scene.appearance.materials.len() as u64),
        ("Cameras", scene.cameras.len() as u64),
        ("Lights", scene.lights.len() as u64),
        ("Clips", scene.clips.len() as u64),
        ("Textures", scene.appearance.images.len() as u64),
    ];
    counts.into_iter().filter(|&(_, count)| count > 0).collect()
}

/// Counts each mesh once, regardless of instancing.
pub fn count_vertices(scene: &Scene) -> u64 {
    scene.meshes.iter().map(|mesh| mesh.shape.positions.len() as u64).sum()
}

/// Yields only the kinds of defect that occur.
pub fn list_edge_defects(mesh_analysis: &MeshAnalysis) -> impl Iterator<Item = EdgeDefectReport<'_>> {
    let defects = [
        ("open", "only one adjacent face", [255, 64, 96], &mesh_analysis.open_edges),
        ("non-manifold", "more than two adjacent faces", [255, 214, 10], &mesh_analysis.non_manifold_edges),
        (
            "inconsistently wound",
            "adjacent faces of opposite orientation",
            [0, 210, 255],
            &mesh_analysis.inconsistent_winding_edges,
        ),
    ];
    let defects =
        defects.map(|(adjective, description, color, edges)| EdgeDefectReport { adjective, description, color, edges });
    defects.into_iter().filter(|defect| defect.edges.count > 0)
}

/// Overlay lines for the defective edges. Occluded lines are drawn faintly, so that defects at the back are visible.
pub fn build_defect_lines(
    mesh_analysis: &MeshAnalysis,
    world_from_file: DAffine3,
) -> impl Iterator<Item = OverlayLines> {
    list_edge_defects(mesh_analysis).map(move |EdgeDefectReport { color, edges, .. }| OverlayLines {
        segments: edges.segments.clone(),
        world_from_local: world_from_file * DAffine3::from_translation(mesh_analysis.origin),
        color,
        width: 2.5,
        hidden_opacity: 0.25,
    })
}

fn compute_texture_bytes(image: &Arc<Image>) -> u64 {
    if let Some(compressed) = &image.compressed {
        return compressed.byte_count() as u64;
    }
    let levels = 0..=image.width.max(image.height).max(1).ilog2();
    levels.map(|level| 4 * u64::from((image.width >> level).max(1)) * u64::from((image.height >> level).max(1))).sum()
}

/// Reports the defects that importing does not detect.
fn collect_diagnostics(analysis: &MeshAnalysis, texture_bytes: u64) -> Vec<Warning> {
    let mut diagnostics = Vec::new();
    let mut add = |severity, text| diagnostics.push(Warning { kind: WarningKind::ModelQuality, severity, text });
    if analysis.degenerate_triangle_count > 0 {
        let triangles = format_count(analysis.degenerate_triangle_count, "degenerate triangle");
        add(Severity::Problem, format!("The surface has {triangles}, with zero area."));
    }
    if texture_bytes > MAX_TEXTURE_BYTES {
        let (actual, limit) = (format_bytes(texture_bytes), format_bytes(MAX_TEXTURE_BYTES));
        add(Severity::Problem, format!("The textures use {actual} of GPU memory, which exceeds {limit}."));
    }
    // These are notes, because most models for display are not closed and do not have to be.
    for EdgeDefectReport { adjective, description, edges, .. } in list_edge_defects(analysis) {
        let edges = format_count(edges.count, &format!("{adjective} edge"));
        add(Severity::Note, format!("The surface has {edges}, with {description}."));
    }
    if analysis.has_unstitched_edges {
        let text = "There are too many open edges to match between meshes. Their count is an upper bound, and the surface \
                    may be watertight.";
        add(Severity::Note, text.to_owned());
    }
    if analysis.is_area_sampled {
        add(Severity::Note, "The area is an estimate, because too many triangles are scaled non-uniformly.".to_owned());
    }
    if analysis.is_inside_out() {
        add(Severity::Note, "The surface is inside out: its faces point inward.".to_owned());
    }
    if let Some(error) = analysis.volume_error {
        add(Severity::Note, format!("The volume is not reported, because {error}."));
    }
    diagnostics
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_texture_memory_only_above_limit() {
        assert_eq!(collect_diagnostics(&MeshAnalysis::default(), MAX_TEXTURE_BYTES), []);
        let [Warning { severity: Severity::Problem, text, .. }] =
            &collect_diagnostics(&MeshAnalysis::default(), 3 << 29)[..]
        else {
            panic!()
        };
        assert!(text.contains("1.5 GiB"), "{text}");
    }

    #[test]
    fn reports_unknown_watertightness_for_unstitched_edges() {
        let open_edges = DefectEdgeList { count: 8, ..DefectEdgeList::default() };
        let mesh_analysis =
            MeshAnalysis { area: 1.0, open_edges, has_unstitched_edges: true, ..MeshAnalysis::default() };
        let diagnostics = collect_diagnostics(&mesh_analysis, 0);
        assert!(diagnostics.iter().any(|diagnostic| diagnostic.text.contains("upper bound")));
        let formatter = UnitFormatter { unit: None, scale: 1.0, decimal_places: 0 };
        let measurements =
            ModelAnalysis { mesh_analysis, texture_bytes: 0, diagnostics }.format_measurements(&formatter);
        assert_eq!(measurements[2], ("Watertight", "unknown".to_owned()));
    }
}
