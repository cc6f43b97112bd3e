//! Reads polygons, triangle strips, edges and per-face attributes.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::{
    attributes,
    table::{ElementTable, PropertyColumn},
};
use crate::{
    geometry::{Triangulator, WeldedKeys, select_vertices, weld_keys},
    import::mesh_building,
    scene::Mesh,
};

const INDEX_PROPERTY_NAMES: &[&str] = &["vertex_indices", "vertex_index", "vertex_ids"];

/// The triangles of the `face` element.
#[derive(Default)]
pub struct TriangulatedFaces {
    pub indices: Vec<u32>,
    /// The face and corner of each entry in `indices`. Empty if every face is a triangle.
    source_corners: Vec<(u32, u32)>,
    /// The number of faces with an out-of-range vertex index.
    pub invalid_face_count: usize,
    pub warning: Option<&'static str>,
}

impl TriangulatedFaces {
    pub fn from_table(table: &ElementTable, positions: &[Vec3]) -> Self {
        let Some(list) = table.find_list(INDEX_PROPERTY_NAMES) else { return Self::default() };
        match read_triangle_indices(list, positions.len()) {
            Some(indices) => Self { indices, ..Self::default() },
            None => Self::triangulate_faces(list, table.record_count, positions),
        }
    }

    fn triangulate_faces(list: PropertyColumn, face_count: usize, positions: &[Vec3]) -> Self {
        let (mut faces, mut polygon, mut triangulator) = (Self::default(), Vec::new(), Triangulator::default());
        for face in 0..face_count {
            polygon.clear();
            polygon.extend(list.read_list(face).map_while(|index| validate_vertex_index(index, positions.len())));
            if polygon.len() < list.read_list(face).len() {
                faces.invalid_face_count += 1;
                continue;
            }
            let corners = polygon.iter().map(|&vertex| positions[vertex as usize].as_dvec3());
            for &corner in triangulator.triangulate_polygon(corners).as_flattened() {
                faces.indices.push(polygon[corner as usize]);
                faces.source_corners.push((face as u32, corner));
            }
        }
        Self { warning: triangulator.warning(), ..faces }
    }

    /// Returns the face and corner that produced `indices[index_offset]`.
    pub fn get_source_corner(&self, index_offset: usize) -> (usize, usize) {
        self.source_corners
            .get(index_offset)
            .map_or((index_offset / 3, index_offset % 3), |&(face, corner)| (face as usize, corner as usize))
    }

    /// Applies per-face colors and texture coordinates to `mesh`, which has these triangles, and splits vertices where
    /// faces differ. Vertex colors take precedence unless they are uniform.
    pub fn apply_face_attributes(&self, table: &ElementTable, mesh: &mut Mesh) {
        let has_uniform_color = mesh.colors.windows(2).all(|pair| pair[0] == pair[1]);
        let colors = if has_uniform_color { attributes::read_colors(table) } else { Vec::new() };
        let texcoords = table.find_list(&["texcoord"]);
        if colors.is_empty() && texcoords.is_none() {
            return;
        }
        let WeldedKeys { unique_keys, indices } = weld_keys(mesh.indices.len(), |index_offset| {
            let (face, corner) = self.get_source_corner(index_offset);
            let uv = texcoords.and_then(|list| {
                let mut components = list.read_list(face);
                Some(mesh_building::flip_uv(components.nth(2 * corner)?, components.next()?))
            });
            let color = colors.get(face).copied().unwrap_or_default();
            (mesh.indices[index_offset], uv.unwrap_or_default().to_array().map(f32::to_bits), color)
        });
        *mesh = select_vertices(mesh, &unique_keys.iter().map(|corner| corner.0).collect::<Vec<_>>(), indices);
        if texcoords.is_some() {
            mesh.uv_sets = vec![unique_keys.iter().map(|corner| Vec2::from(corner.1.map(f32::from_bits))).collect()];
        }
        if !colors.is_empty() {
            mesh.colors = unique_keys.iter().map(|corner| corner.2).collect();
        }
    }
}

/// The parallel fast path. Returns `None` unless every face is a valid triangle with 32-bit indices.
fn read_triangle_indices(list: PropertyColumn, vertex_count: usize) -> Option<Vec<u32>> {
    let indices = list.read_triples()?.into_flattened();
    let max_index = indices.par_chunks(1 << 16).map(|chunk| chunk.iter().copied().fold(0, u32::max)).max()?;
    ((max_index as usize) < vertex_count).then_some(indices)
}

/// Reads the `tristrips` element, in which −1 restarts the strip.
pub fn read_triangle_strips(table: &ElementTable, vertex_count: usize) -> Vec<u32> {
    let mut indices = Vec::new();
    for list in read_index_lists(table, vertex_count) {
        for strip in list.split(Option::is_none) {
            for (triangle_index, &[a, b, c]) in strip.array_windows().enumerate() {
                indices.extend(if triangle_index % 2 == 0 { [a, b, c] } else { [b, a, c] }.into_iter().flatten());
            }
        }
    }
    indices
}

/// Reads the `edge` element as a line mesh with the referenced vertices of `points`.
pub fn read_edges(table: &ElementTable, points: &Mesh) -> Mesh {
    let vertex_count = points.shape.positions.len();
    let pairs = table.find_scalars(&[["vertex1", "vertex2"]]).into_iter().flat_map(|ends| {
        (0..table.record_count)
            .map(move |edge| ends.map(|end| validate_vertex_index(end.read_value(edge), vertex_count)).to_vec())
    });
    let edge_colors = attributes::read_colors(table);
    let (mut source_vertices, mut colors) = (Vec::new(), Vec::new());
    for (edge, line) in pairs.chain(read_index_lists(table, vertex_count)).enumerate() {
        for segment in line.windows(2) {
            if let [Some(from), Some(to)] = *segment {
                source_vertices.extend([from, to]);
                colors.extend(edge_colors.get(edge).into_iter().flat_map(|&color| [color; 2]));
            }
        }
    }
    let lines = select_vertices(points, &source_vertices, (0..source_vertices.len() as u32).collect());
    if colors.len() == source_vertices.len() { Mesh { colors, ..lines } } else { lines }
}

fn read_index_lists(table: &ElementTable, vertex_count: usize) -> impl Iterator<Item = Vec<Option<u32>>> {
    table.find_list(INDEX_PROPERTY_NAMES).into_iter().flat_map(move |list| {
        (0..table.record_count)
            .map(move |record| list.read_list(record).map(|index| validate_vertex_index(index, vertex_count)).collect())
    })
}

#[inline(always)]
fn validate_vertex_index(index: f64, vertex_count: usize) -> Option<u32> {
    (0.0..vertex_count as f64).contains(&index).then_some(index as u32)
}
