//! Converts polygons with per-corner attributes to indexed submeshes of one material each.

use std::mem;

use anyhow::Result;
use glam::{DVec3, Vec3};

use super::{
    conversions::{to_dvec3, to_vec4},
    deformers::MeshDeformers,
};
use crate::{
    geometry,
    import::{
        limits,
        mesh_building::{decode_srgb_floats, flip_uv},
    },
    scene::{MAX_UV_SETS, MaterialId, Mesh, Topology},
};

/// The material of a submesh until it is instantiated on a node.
const PLACEHOLDER_MATERIAL: MaterialId = MaterialId::new(0);

pub struct FbxGeometry {
    /// The origin of the submeshes, in the coordinates of the source mesh.
    pub origin: DVec3,
    pub submeshes: Vec<Submesh>,
}

pub struct Submesh {
    /// An index into the materials of the instantiating node.
    pub material_slot: usize,
    /// The local origin of `mesh`, relative to [`FbxGeometry::origin`].
    pub offset: DVec3,
    pub mesh: Mesh,
}

impl Submesh {
    pub fn take_mesh(&mut self) -> Mesh {
        let empty_mesh = Mesh::new(self.mesh.topology, Vec::new(), Vec::new(), PLACEHOLDER_MATERIAL);
        mem::replace(&mut self.mesh, empty_mesh)
    }
}

impl FbxGeometry {
    pub fn new(source: &ufbx::Mesh) -> Result<Self> {
        limits::PRIMITIVES.check_count(source.num_triangles)?;
        let (origin, points) = geometry::recenter_positions(source.vertices.iter().copied().map(to_dvec3));
        if source.faces.is_empty() {
            let indices = (0..points.len() as u32).collect();
            let mesh = Mesh::new(Topology::Points, points, indices, PLACEHOLDER_MATERIAL);
            return Ok(Self { origin, submeshes: vec![Submesh { material_slot: 0, offset: DVec3::ZERO, mesh }] });
        }
        let (mut deformers, mut submeshes) = (MeshDeformers::new(source)?, Vec::new());
        for (material_slot, faces) in source.material_parts.iter().enumerate() {
            let counts = [faces.num_point_faces, faces.num_line_faces, faces.num_triangles];
            let topologies = [Topology::Points, Topology::Lines, Topology::Triangles].into_iter().zip(counts);
            for (topology, _) in topologies.filter(|&(_, count)| count > 0) {
                let (corners, indices) = weld_corners(source, &collect_primitive_corners(source, faces, topology));
                let control_point_indices: Vec<_> =
                    corners.iter().map(|&corner| source.vertex_indices[corner]).collect();
                let positions = control_point_indices.iter().map(|&point| points[point as usize]).collect();
                let mut mesh = Mesh::new(topology, positions, indices, PLACEHOLDER_MATERIAL);
                copy_attributes(source, &corners, &mut mesh);
                deformers.apply_to_mesh(&control_point_indices, &mut mesh)?;
                // Skinning and morphing need a single origin, so only a rigid mesh is split.
                let is_rigid = mesh.influence_sets.is_empty() && mesh.morph_targets.is_empty();
                let exact_position =
                    |vertex: usize| to_dvec3(source.vertices[control_point_indices[vertex] as usize]) - origin;
                let meshes = if is_rigid {
                    geometry::split_distant_cluster(mesh, exact_position)
                } else {
                    vec![(DVec3::ZERO, mesh)]
                };
                submeshes.extend(meshes.into_iter().map(|(offset, mesh)| Submesh { material_slot, offset, mesh }));
            }
        }
        Ok(Self { origin, submeshes })
    }
}

/// Returns the corner indices of the primitives of `topology` among the faces of `part`.
fn collect_primitive_corners(source: &ufbx::Mesh, part: &ufbx::MeshPart, topology: Topology) -> Vec<u32> {
    /// ufbx triangulates by ear clipping, which is quadratic in the worst case.
    const MAX_UFBX_CORNERS: u32 = 1 << 10;
    let (mut corners, mut triangulator) = (Vec::new(), geometry::Triangulator::default());
    let mut triangles = vec![0; 3 * source.max_face_triangles];
    for face in part.face_indices.iter().map(|&face| source.faces[face as usize]) {
        if face.num_indices as usize == topology.vertices_per_primitive() {
            corners.extend(face.index_begin..face.index_begin + face.num_indices);
        } else if face.num_indices > MAX_UFBX_CORNERS && topology == Topology::Triangles {
            let outline = (face.index_begin..face.index_begin + face.num_indices)
                .map(|corner| to_dvec3(source.vertex_position[corner as usize]));
            corners.extend(
                triangulator.triangulate_polygon(outline).as_flattened().iter().map(|corner| face.index_begin + corner),
            );
        } else if face.num_indices > 3 && topology == Topology::Triangles {
            let count = ufbx::triangulate_face(&mut triangles, source, face);
            corners.extend(&triangles[..3 * count as usize]);
        }
    }
    corners
}

pub fn iter_uv_sets(source: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::UvSet> {
    source.uv_sets.iter().filter(|set| set.vertex_uv.exists).take(MAX_UV_SETS)
}

fn copy_attributes(source: &ufbx::Mesh, corners: &[usize], mesh: &mut Mesh) {
    if source.vertex_normal.exists && mesh.topology == Topology::Triangles {
        let read_normal = |&corner: &usize| to_dvec3(source.vertex_normal[corner]).as_vec3();
        mesh.shape.normals = corners.iter().map(read_normal).map(Vec3::normalize_or_zero).collect();
    }
    for set in iter_uv_sets(source).map(|set| &set.vertex_uv) {
        let read_uv = |&corner: &usize| flip_uv(set[corner].x, set[corner].y);
        mesh.uv_sets.push(corners.iter().map(read_uv).collect());
    }
    if source.vertex_color.exists {
        let colors: Vec<_> =
            corners.iter().map(|&corner| decode_srgb_floats(to_vec4(source.vertex_color[corner]))).collect();
        // A colour layer that was never painted is all white or all black.
        let is_unpainted = |level| colors.iter().all(|color| color[..3] == [level; 3]);
        if !is_unpainted(0) && !is_unpainted(u16::MAX) {
            mesh.colors = colors;
        }
    }
}

/// Merges the corners that share a control point and have equal attributes. Returns the source corner of each vertex,
/// and the vertex index of each of `corners`.
fn weld_corners(source: &ufbx::Mesh, corners: &[u32]) -> (Vec<usize>, Vec<u32>) {
    fn get_corner_value<T: Copy>((values, indices): (&[T], &[u32]), corner: usize) -> Option<T> {
        values.get(*indices.get(corner)? as usize).copied()
    }
    // Unlike ufbx's lists, slices can be shared between threads.
    let points = &*source.vertex_indices;
    let normals = (&*source.vertex_normal.values, &*source.vertex_normal.indices);
    let colors = (&*source.vertex_color.values, &*source.vertex_color.indices);
    let uv_sets: Vec<_> = iter_uv_sets(source).map(|set| (&*set.vertex_uv.values, &*set.vertex_uv.indices)).collect();
    let welded = geometry::weld_keys(corners.len(), |item| {
        let corner = corners[item] as usize;
        let normal =
            get_corner_value(normals, corner).map(|normal| geometry::to_position_key(to_dvec3(normal).as_vec3()));
        let color = get_corner_value(colors, corner).map(|color| to_vec4(color).to_array().map(f32::to_bits));
        let read_uv = |set: usize| {
            get_corner_value(*uv_sets.get(set)?, corner).map(|uv| [uv.x as f32, uv.y as f32].map(f32::to_bits))
        };
        let uvs: [_; MAX_UV_SETS] = std::array::from_fn(|set| read_uv(set).unwrap_or_default());
        (points[corner], normal.unwrap_or_default(), color.unwrap_or_default(), uvs)
    });
    (welded.find_source_indices().into_iter().map(|item| corners[item as usize] as usize).collect(), welded.indices)
}
