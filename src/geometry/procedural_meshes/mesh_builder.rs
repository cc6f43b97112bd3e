//! Mesh construction shared by the procedural generators.

use glam::{Vec2, Vec3, vec2};

use crate::scene::{MaterialId, Mesh, Topology};

/// The mesh has no normals or UVs.
pub fn create_triangle_mesh(positions: Vec<Vec3>, indices: Vec<u32>) -> Mesh {
    Mesh::new(Topology::Triangles, positions, indices, MaterialId::new(0))
}

/// The number of cells along u and along v.
#[derive(Clone, Copy)]
pub struct ParametricGrid {
    pub column_count: u32,
    pub row_count: u32,
}

impl ParametricGrid {
    /// Yields the column and the row of each vertex.
    pub fn iter_vertices(self) -> impl Iterator<Item = (u32, u32)> {
        (0..=self.row_count).flat_map(move |row| (0..=self.column_count).map(move |column| (column, row)))
    }

    pub fn compute_uv(self, (column, row): (u32, u32)) -> Vec2 {
        vec2(column as f32 / self.column_count as f32, row as f32 / self.row_count as f32)
    }

    /// Omits the degenerate triangles of a row that collapses to a pole.
    pub fn build_mesh(self, positions: Vec<Vec3>) -> Mesh {
        let row_stride = self.column_count + 1;
        let cells =
            (0..self.row_count).flat_map(|row| (0..self.column_count).map(move |column| row * row_stride + column));
        let triangles = cells.flat_map(|corner| {
            [[corner, corner + 1, corner + row_stride], [corner + row_stride + 1, corner + row_stride, corner + 1]]
        });
        let non_degenerate =
            triangles.filter(|&[first, horizontal, _]| positions[first as usize] != positions[horizontal as usize]);
        let indices = non_degenerate.flat_map(|[first, horizontal, vertical]| [first, vertical, horizontal]).collect();
        Mesh {
            uv_sets: vec![self.iter_vertices().map(|vertex| self.compute_uv(vertex)).collect()],
            ..create_triangle_mesh(positions, indices)
        }
    }
}

/// Adds a planar convex face with counter-clockwise `corners`, and fits its UVs to the unit square.
pub fn add_face(mesh: &mut Mesh, corners: &[Vec3], normal: Vec3) {
    let right = (corners[1] - corners[0]).normalize_or(normal.any_orthonormal_vector());
    let projected: Vec<_> =
        corners.iter().map(|corner| vec2(corner.dot(right), corner.dot(right.cross(normal)))).collect();
    let (min, max) =
        projected.iter().fold((Vec2::MAX, Vec2::MIN), |(min, max), &corner| (min.min(corner), max.max(corner)));
    let (center, extent) = (min.midpoint(max), (max - min).max_element().max(f32::MIN_POSITIVE));

    let first_vertex = mesh.shape.positions.len() as u32;
    mesh.indices.extend(
        (2..corners.len() as u32).flat_map(|corner| [first_vertex, first_vertex + corner - 1, first_vertex + corner]),
    );
    mesh.shape.positions.extend(corners);
    mesh.shape.normals.extend(corners.iter().map(|_| normal));
    mesh.uv_sets.resize(1, Vec::new());
    mesh.uv_sets[0].extend(projected.iter().map(|&corner| (corner - center) / extent + 0.5));
}

/// Returns the first `N` parameter values, for destructuring.
pub(super) fn unpack_values<const N: usize>(values: &[f32]) -> [f32; N] {
    std::array::from_fn(|index| values[index])
}
