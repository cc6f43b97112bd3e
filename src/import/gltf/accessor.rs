//! Accessors: dense, interleaved or sparse (glTF 2.0, section 3.6.2).

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Zeroable;

use super::{
    buffers::BufferStorage,
    resolve_index,
    schema::{GltfAccessor, GltfSparseStorage, JsonInteger},
    strided_view::{ComponentValue, ElementSelection, StridedView, parse_component_type},
};
use crate::import::scalar::ScalarType;

#[derive(Clone, Copy)]
pub struct AccessorReader<'a> {
    storage: &'a BufferStorage<'a>,
    json: &'a GltfAccessor,
    index: usize,
    component_type: ScalarType,
    pub count: usize,
    pub component_count: usize,
    pub normalized: bool,
}

impl<'a> AccessorReader<'a> {
    pub fn new(storage: &'a BufferStorage, index: JsonInteger) -> Result<Self> {
        let json = resolve_index(&storage.root.accessors, index, "accessor")?;
        let component_count = match json.r#type.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => bail!("accessor {} has the unexpected type \"{other}\"", index.0),
        };
        let component_type = parse_component_type(json.component_type)?;
        Ok(Self {
            storage,
            json,
            index: index.0,
            component_type,
            count: json.count.0,
            component_count,
            normalized: json.normalized,
        })
    }

    /// Whether the accessor has a buffer view or sparse data. Otherwise it is all zeros, or an extension supplies its
    /// data.
    pub fn is_stored(self) -> bool {
        self.json.buffer_view.is_some() || self.json.sparse.is_some()
    }

    pub fn read_all_elements<S: ComponentValue, const N: usize>(self) -> Result<Vec<[S; N]>> {
        self.read_elements(ElementSelection::First(self.count))
    }

    /// Reads the first `N` components of each element in `selection`.
    pub fn read_elements<S: ComponentValue, const N: usize>(self, selection: ElementSelection) -> Result<Vec<[S; N]>> {
        let read_selection = || {
            ensure!(self.component_count >= N, "expected at least {N} components, found {}", self.component_count);
            let required_count = selection.required_element_count();
            ensure!(self.count >= required_count, "expected at least {required_count} elements, found {}", self.count);
            let Some(sparse) = &self.json.sparse else { return self.read_dense_elements(selection) };
            let mut values = self.read_dense_elements(ElementSelection::First(required_count))?;
            self.apply_sparse_values(sparse, &mut values)?;
            Ok(match selection {
                ElementSelection::First(_) => values,
                ElementSelection::Indexed(indices) => indices.iter().map(|&index| values[index as usize]).collect(),
            })
        };
        read_selection().with_context(|| format!("accessor {}", self.index))
    }

    /// Fails if `count` elements exceed the buffer view.
    pub fn validate_bounds(self) -> Result<()> {
        let check_view = || {
            self.open_dense_view()?
                .map_or(Ok(()), |elements| elements.validate_bounds(self.count, self.component_count))
        };
        check_view().with_context(|| format!("accessor {}", self.index))
    }

    fn read_dense_elements<S: ComponentValue, const N: usize>(
        self,
        selection: ElementSelection,
    ) -> Result<Vec<[S; N]>> {
        let Some(elements) = self.open_dense_view()? else {
            self.storage.reserve_memory(selection.count(), size_of::<[S; N]>())?;
            return Ok(vec![[Zeroable::zeroed(); N]; selection.count()]);
        };
        // Validated before reserving memory, so that an invalid count does not exhaust the budget of the whole file.
        elements.validate_bounds(selection.required_element_count(), N)?;
        self.storage.reserve_memory(selection.count(), size_of::<[S; N]>())?;
        elements.read_elements(selection)
    }

    fn open_dense_view(self) -> Result<Option<StridedView<'a>>> {
        let open_view =
            |view| self.open_strided_view(view, self.json.byte_offset, self.component_type, self.component_count);
        self.json.buffer_view.map(open_view).transpose()
    }

    fn apply_sparse_values<S: ComponentValue, const N: usize>(
        self,
        sparse: &GltfSparseStorage,
        values: &mut [[S; N]],
    ) -> Result<()> {
        let GltfSparseStorage { count, indices, values: sparse_values } = sparse;
        let index_type = parse_component_type(indices.component_type)?;
        let indices = self.open_strided_view(indices.buffer_view, indices.byte_offset, index_type, 1)?;
        let sparse_values = self.open_strided_view(
            sparse_values.buffer_view,
            sparse_values.byte_offset,
            self.component_type,
            self.component_count,
        )?;
        let selection = ElementSelection::First(count.0.min(self.count));
        for ([index], sparse_value) in
            indices.read_elements::<u32, 1>(selection)?.into_iter().zip(sparse_values.read_elements(selection)?)
        {
            ensure!((index as usize) < self.count, "sparse index {index} is out of range");
            if let Some(value) = values.get_mut(index as usize) {
                *value = sparse_value;
            }
        }
        Ok(())
    }

    fn open_strided_view(
        self,
        view: JsonInteger,
        offset: JsonInteger,
        component_type: ScalarType,
        component_count: usize,
    ) -> Result<StridedView<'a>> {
        let bytes =
            self.storage.get_view(view)?.get(offset.0..).context("byteOffset exceeds the length of the buffer view")?;
        let stride = match self.storage.root.buffer_views[view.0].byte_stride.0 {
            0 => component_count * component_type.size_in_bytes(),
            stride => stride,
        };
        Ok(StridedView { bytes, stride, component_type, normalized: self.normalized })
    }
}
