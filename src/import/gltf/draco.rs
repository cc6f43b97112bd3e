//! Primitives compressed with `KHR_draco_mesh_compression`.

use anyhow::{Context, Result, bail};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointIndex};

use super::{
    buffers::BufferStorage,
    schema::{GltfDracoCompression, JsonInteger},
    strided_view::{ComponentValue, ElementSelection, StridedView},
};
use crate::import::scalar::ScalarType;

pub struct DracoMesh<'a> {
    storage: &'a BufferStorage<'a>,
    json: &'a GltfDracoCompression,
    mesh: Mesh,
}

impl<'a> DracoMesh<'a> {
    pub fn decode_primitive(storage: &'a BufferStorage, json: &'a GltfDracoCompression) -> Result<Self> {
        let remaining_bytes = storage.get_remaining_budget();
        let limits = DecodeLimits::default().with_max_decoded_bytes(remaining_bytes);
        let limits = limits.with_max_points(remaining_bytes / 12).with_max_faces(remaining_bytes / 12);
        let mut stream = DecoderBuffer::new(storage.get_view(json.buffer_view)?).with_limits(limits);
        let mut mesh = Mesh::new();
        MeshDecoder::new().decode(&mut stream, &mut mesh).context("corrupt Draco data")?;
        storage.reserve_memory(mesh.num_faces(), size_of::<[u32; 3]>())?;
        Ok(Self { storage, json, mesh })
    }

    pub fn vertex_count(&self) -> usize {
        self.mesh.num_points()
    }

    /// Empty for a point cloud.
    pub fn collect_indices(&self) -> Vec<u32> {
        self.mesh.faces().as_flattened().iter().map(|corner| corner.0).collect()
    }

    /// `None` if the attribute is stored outside the stream.
    pub fn read_attribute<S: ComponentValue, const N: usize>(
        &self,
        name: &str,
        normalized: bool,
    ) -> Option<Result<Vec<[S; N]>>> {
        self.json.attributes.get(name).map(|&id| self.read_attribute_by_id(id, normalized))
    }

    fn read_attribute_by_id<S: ComponentValue, const N: usize>(
        &self,
        JsonInteger(id): JsonInteger,
        normalized: bool,
    ) -> Result<Vec<[S; N]>> {
        let attribute = u32::try_from(id).ok().and_then(|id| self.mesh.attribute_by_unique_id(id));
        let attribute = attribute.with_context(|| format!("the Draco data has no attribute {id}"))?;
        let component_type = match attribute.data_type() {
            DataType::Int8 => ScalarType::I8,
            DataType::Uint8 => ScalarType::U8,
            DataType::Int16 => ScalarType::I16,
            DataType::Uint16 => ScalarType::U16,
            DataType::Int32 => ScalarType::I32,
            DataType::Uint32 => ScalarType::U32,
            DataType::Float32 => ScalarType::F32,
            other => bail!("Draco data type {other:?} is not a glTF component type"),
        };
        self.storage.reserve_memory(self.vertex_count(), size_of::<[S; N]>())?;
        // Draco stores each distinct value once, and maps the vertices to them.
        let vertices = 0..self.vertex_count() as u32;
        let value_indices: Vec<_> = vertices.map(|vertex| attribute.mapped_index(PointIndex(vertex)).0).collect();
        let stride = attribute.byte_stride() as usize;
        StridedView { bytes: attribute.buffer().data(), stride, component_type, normalized }
            .read_elements(ElementSelection::Indexed(&value_indices))
    }
}
