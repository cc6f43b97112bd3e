//! The cells of an `INSERT`, which can repeat its block in columns and rows.
//!
//! An instance costs far more memory than the vertices of a small block. A large array is therefore instantiated in
//! batches: each is one mesh that contains several consecutive cells of a row.

use glam::{DAffine3, DVec3};

use super::record::DxfRecord;
use crate::{math::BoundingBox, scene::Mesh};

/// A smaller array has one instance per cell, so that each cell can be selected.
const MIN_BATCHED_CELL_COUNT: u64 = 4096;
/// The approximate memory of one instance, with its node and pose, divided by that of one vertex.
const VERTICES_PER_INSTANCE: f64 = 20.0;
/// The maximum length of a batch divided by the size of its mesh. `f32` positions then resolve 1e-4 of that size.
const MAX_BATCH_LENGTH_RATIO: f64 = 1024.0;

pub struct InsertArray {
    parent_from_array: DAffine3,
    cell_from_block: DAffine3,
    /// The cell count and the offset between cells, first along the direction with more cells.
    axes: [(u64, DVec3); 2],
}

impl InsertArray {
    /// The block is scaled about `base_point`, then repeated, and then rotated in the OCS of `insert`.
    pub fn from_record(insert: DxfRecord, base_point: DVec3) -> Self {
        let [column_count, row_count] = [70, 71].map(|code| insert.parse_integer(code).max(1) as u64);
        let [column_spacing, row_spacing, angle] = [44, 45, 50].map(|code| insert.parse_number(code).unwrap_or(0.0));
        let scale = [41, 42, 43].map(|code| insert.parse_number(code).filter(|&factor| factor != 0.0).unwrap_or(1.0));
        let (columns, rows) = ((column_count, DVec3::X * column_spacing), (row_count, DVec3::Y * row_spacing));
        Self {
            parent_from_array: insert.compute_ocs_transform()
                * DAffine3::from_translation(insert.parse_point(10))
                * DAffine3::from_rotation_z(angle.to_radians()),
            cell_from_block: DAffine3::from_scale(scale.into()) * DAffine3::from_translation(-base_point),
            axes: if column_count >= row_count { [columns, rows] } else { [rows, columns] },
        }
    }

    pub fn count_cells(&self) -> u64 {
        self.axes[0].0 * self.axes[1].0
    }

    pub fn is_batchable(&self) -> bool {
        self.count_cells() >= MIN_BATCHED_CELL_COUNT
    }

    /// Returns the number of cells per batch that minimizes the memory of the instances and the batched `meshes`.
    pub fn choose_batch_size<'a>(&self, meshes: impl Iterator<Item = &'a Mesh>) -> u64 {
        let (mut vertex_count, mut max_batch_size) = (1, self.axes[0].0 as f64);
        for positions in meshes.map(|mesh| &mesh.shape.positions) {
            vertex_count += positions.len();
            let mesh_size = BoundingBox::from_vertices(positions).size().length();
            if mesh_size > 0.0 {
                max_batch_size =
                    max_batch_size.min(MAX_BATCH_LENGTH_RATIO * mesh_size / self.compute_block_step().length());
            }
        }
        // A row has up to two distinct batches: the full one and the remainder.
        let optimal_size = (VERTICES_PER_INSTANCE * self.count_cells() as f64 / (2 * vertex_count) as f64).sqrt();
        (optimal_size.min(max_batch_size) as u64).max(1)
    }

    /// Iterates over the cell count and the transform of each batch. Only the last of a row can be short.
    pub fn iter_batches(&self, batch_size: u64) -> impl Iterator<Item = (u64, DAffine3)> {
        let [(row_length, cell_step), (row_count, row_step)] = self.axes;
        (0..row_count).flat_map(move |row| {
            (0..row_length).step_by(batch_size as usize).map(move |cell| {
                let array_from_cell = DAffine3::from_translation(cell as f64 * cell_step + row as f64 * row_step);
                (batch_size.min(row_length - cell), self.parent_from_array * array_from_cell * self.cell_from_block)
            })
        })
    }

    /// Returns `cell_count` copies of `mesh` as one mesh. DXF meshes have only positions and normals.
    pub fn repeat_mesh(&self, mesh: &Mesh, cell_count: u64) -> Mesh {
        let mut batch =
            Mesh { name: mesh.name.clone(), ..Mesh::new(mesh.topology, Vec::new(), Vec::new(), mesh.material) };
        let step = self.compute_block_step();
        for cell in 0..cell_count {
            let (first_vertex, offset) = (batch.shape.positions.len() as u32, cell as f64 * step);
            batch.indices.extend(mesh.indices.iter().map(|index| first_vertex + index));
            batch
                .shape
                .positions
                .extend(mesh.shape.positions.iter().map(|position| (position.as_dvec3() + offset).as_vec3()));
            batch.shape.normals.extend(&mesh.shape.normals);
        }
        batch
    }

    /// The offset between consecutive cells of a batch, in the block's coordinates.
    fn compute_block_step(&self) -> DVec3 {
        self.cell_from_block.matrix3.inverse() * self.axes[0].1
    }
}
