//! Triangulates and concatenates tobj's meshes in file order, as the threads deliver them.

use std::collections::BTreeMap;

use glam::{DVec3, Vec2, Vec3};

use super::{
    back_faces::compute_face_signature,
    faces::{FaceLayout, PerPrimitiveClass},
    prescan::ObjPrescan,
};
use crate::{
    geometry::{DistantCluster, Triangulator, rebase_distant_cluster},
    import::mesh_building,
    scene::{MaterialId, Mesh, Topology},
};

#[derive(Default)]
pub struct BatchMerger {
    pub geometry: PerPrimitiveClass<MergedGeometry>,
    /// Batches that arrived out of order, by batch index.
    pending_batches: BTreeMap<usize, (FaceLayout, tobj::Mesh)>,
    next_batch_index: usize,
    color_scale: f64,
    has_multiple_materials: bool,
}

impl BatchMerger {
    pub fn new(prescan: &ObjPrescan) -> Self {
        let color_scale = prescan.detect_color_scale().unwrap_or(1.0);
        Self { color_scale, has_multiple_materials: prescan.material_statement_count > 1, ..Self::default() }
    }

    pub fn add_batch(&mut self, batch_index: usize, layout: FaceLayout, mesh: tobj::Mesh) {
        self.pending_batches.insert(batch_index, (layout, mesh));
        while let Some((layout, mesh)) = self.pending_batches.remove(&self.next_batch_index) {
            let geometry = layout.select_class(&mut self.geometry);
            geometry.append_mesh(layout.topology, &mesh, self.color_scale);
            if self.has_multiple_materials && layout.topology == Topology::Triangles {
                geometry.append_signatures(&mesh);
            }
            self.next_batch_index += 1;
        }
    }
}

/// The batches of one primitive class.
#[derive(Default)]
pub struct MergedGeometry {
    pub batch_count: usize,
    /// In double precision until the local origin is known.
    pub positions: Vec<DVec3>,
    pub triangulator: Triangulator,
    /// For each triangle, the [`compute_face_signature`] of its face. Empty for a model with one material.
    pub face_signatures: Vec<i64>,
    normals: Vec<Vec3>,
    colors: Vec<[u16; 4]>,
    /// Ends at the last vertex that has texture coordinates.
    uvs: Vec<Vec2>,
    indices: Vec<u32>,
}

impl MergedGeometry {
    fn append_mesh(&mut self, topology: Topology, mesh: &tobj::Mesh, color_scale: f64) {
        let base_vertex = self.positions.len();
        self.batch_count += 1;
        self.positions.extend(iter_vectors(&mesh.positions));
        self.normals.extend(iter_vectors(&mesh.normals).map(|normal| normal.normalize_or_zero().as_vec3()));
        let colors = iter_vectors(&mesh.vertex_color).map(|color| (color / color_scale).as_vec3().extend(1.0));
        self.colors.extend(colors.map(mesh_building::decode_srgb_floats));
        if !mesh.texcoords.is_empty() {
            self.uvs.resize(base_vertex, Vec2::ZERO);
            self.uvs.extend(mesh.texcoords.as_chunks().0.iter().map(|&[u, v]| mesh_building::flip_uv(u, v)));
        }

        // tobj leaves `face_arities` empty if all faces are triangles.
        if topology != Topology::Triangles || mesh.face_arities.is_empty() {
            return self.indices.extend(mesh.indices.iter().map(|index| base_vertex as u32 + index));
        }
        for face in iter_faces(mesh) {
            let corners = face.iter().map(|&vertex| self.positions[base_vertex + vertex as usize]);
            let triangles = self.triangulator.triangulate_polygon(corners).as_flattened();
            self.indices.extend(triangles.iter().map(|&corner| base_vertex as u32 + face[corner as usize]));
        }
    }

    fn append_signatures(&mut self, mesh: &tobj::Mesh) {
        let positions = mesh.positions.as_chunks().0;
        for face in iter_faces(mesh) {
            let signature =
                compute_face_signature(face.iter().map(|&vertex| DVec3::from_array(positions[vertex as usize])));
            self.face_signatures.extend(std::iter::repeat_n(signature, face.len() - 2));
        }
    }

    pub fn into_mesh(
        mut self,
        topology: Topology,
        origin: DVec3,
        material: MaterialId,
    ) -> (Mesh, Option<DistantCluster>) {
        let positions = self.positions.iter().map(|&position| (position - origin).as_vec3()).collect();
        let mut mesh = Mesh { colors: self.colors, ..Mesh::new(topology, positions, self.indices, material) };
        mesh.shape.normals = self.normals;
        if !self.uvs.is_empty() {
            self.uvs.resize(self.positions.len(), Vec2::ZERO);
            mesh.uv_sets.push(self.uvs);
        }
        let cluster = rebase_distant_cluster(&mut mesh, |vertex| self.positions[vertex] - origin);
        (mesh, cluster)
    }
}

fn iter_vectors(components: &[f64]) -> impl Iterator<Item = DVec3> {
    components.as_chunks().0.iter().map(|&vector| DVec3::from_array(vector))
}

fn iter_faces(mesh: &tobj::Mesh) -> impl Iterator<Item = &[u32]> {
    let (mut indices, mut arities) = (&mesh.indices[..], mesh.face_arities.iter());
    std::iter::from_fn(move || indices.split_off(..arities.next().map_or(3, |&arity| arity as usize)))
}
