//! Converts faces with any corner count to one indexed mesh per topology.

use glam::DVec3;

use super::{Warning, WarningKind};
use crate::{
    geometry::{self, SeamMode, Triangulator},
    scene::{Mesh, Topology},
};

#[derive(Default)]
pub struct PolygonMeshBuilder {
    /// The vertex indices of the points, lines and triangles.
    indices_by_topology: [Vec<u32>; 3],
    triangulator: Triangulator,
    has_invalid_indices: bool,
}

impl PolygonMeshBuilder {
    pub fn add_face(&mut self, face: &[u32], positions: &[impl Copy + Into<DVec3>]) {
        if face.is_empty() || face.iter().any(|&vertex| vertex as usize >= positions.len()) {
            self.has_invalid_indices = true;
        } else if face.len() <= 3 {
            self.indices_by_topology[face.len() - 1].extend(face);
        } else {
            let triangles =
                self.triangulator.triangulate_polygon(face.iter().map(|&vertex| positions[vertex as usize].into()));
            self.indices_by_topology[2].extend(triangles.as_flattened().iter().map(|&corner| face[corner as usize]));
        }
    }

    pub fn collect_warnings(&self) -> impl Iterator<Item = Warning> + use<> {
        let index_warning = self.has_invalid_indices.then_some("Faces with out-of-range vertex indices were skipped.");
        index_warning
            .into_iter()
            .chain(self.triangulator.warning())
            .map(|text| Warning::new_problem(WarningKind::CorruptData, text))
    }

    /// Each mesh contains only the vertices of `attributes` that it references.
    pub fn build_meshes(&self, attributes: &Mesh) -> Vec<Mesh> {
        let primitives =
            [Topology::Points, Topology::Lines, Topology::Triangles].into_iter().zip(&self.indices_by_topology);
        let build_mesh = |(topology, indices): (_, &Vec<u32>)| weld_and_generate_normals(attributes, topology, indices);
        primitives.filter(|(_, indices)| !indices.is_empty()).map(build_mesh).collect()
    }

    /// Like [`Self::build_meshes`], with `positions` replacing those of `attributes`. Returns each mesh with its origin.
    pub fn build_recentered_meshes(self, mut attributes: Mesh, positions: &[DVec3]) -> Vec<(DVec3, Mesh)> {
        let origin;
        (origin, attributes.shape.positions) = geometry::recenter_positions(positions.iter().copied());
        let primitives =
            [Topology::Points, Topology::Lines, Topology::Triangles].into_iter().zip(self.indices_by_topology);
        let mut meshes = Vec::new();
        for (topology, indices) in primitives.filter(|(_, corners)| !corners.is_empty()) {
            let mesh = Mesh { topology, indices, ..attributes.clone() };
            let parts = geometry::split_distant_cluster(mesh, |vertex| positions[vertex] - origin).into_iter();
            meshes
                .extend(parts.map(|(offset, part)| {
                    (origin + offset, weld_and_generate_normals(&part, topology, &part.indices))
                }));
        }
        meshes
    }
}

/// Merges duplicate `vertices`, and generates normals for triangles that have none.
pub fn weld_and_generate_normals(vertices: &Mesh, topology: Topology, corners: &[u32]) -> Mesh {
    let mut mesh = Mesh { topology, ..geometry::weld_vertices(vertices, corners) };
    if topology == Topology::Triangles && mesh.shape.normals.is_empty() {
        // After welding, two vertices share a position only if another attribute differs.
        let seams = if mesh.has_only_positions() { SeamMode::Keep } else { SeamMode::Join };
        geometry::generate_normals(&mut mesh, &[], seams);
    }
    mesh
}
