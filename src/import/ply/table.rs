//! Zero-copy random access to the records of one element in a binary PLY body.

use rayon::prelude::*;

use super::header::{PlyElement, PlyProperty, ScalarType};

pub struct ElementTable<'a> {
    pub element: &'a PlyElement,
    /// The number of complete records. It is less than `element.count` if the file is truncated.
    pub record_count: usize,
    bytes: &'a [u8],
    is_big_endian: bool,
    /// The size of the first record in bytes.
    stride: usize,
    /// The byte offset of each record. Empty if all records have the same layout, as in a triangle mesh.
    record_offsets: Vec<usize>,
}

impl<'a> ElementTable<'a> {
    /// Consumes the records of `element` from the start of `body`.
    pub fn take_records(element: &'a PlyElement, body: &mut &'a [u8], is_big_endian: bool) -> Self {
        let mut table =
            Self { element, record_count: 0, bytes: body, is_big_endian, stride: 0, record_offsets: Vec::new() };
        table.stride = table.skip_properties(0, &element.properties).unwrap_or(0);
        let max_record_count = body.len().checked_div(table.stride).unwrap_or(0);
        table.record_count = element.count.min(max_record_count);
        let mut end = table.record_count * table.stride;
        if table.record_count > 0 && !table.has_fixed_stride() {
            end = table.index_records();
        }
        let is_truncated = table.record_count < element.count && !element.properties.is_empty();
        *body = if is_truncated { &[] } else { &body[end..] };
        table
    }

    /// Returns the first of `names` that is a scalar property.
    pub fn find_scalar(&self, names: &[&str]) -> Option<PropertyColumn<'_>> {
        self.find_column(names, false)
    }

    pub fn find_list(&self, names: &[&str]) -> Option<PropertyColumn<'_>> {
        self.find_column(names, true)
    }

    /// Returns the first of `sets` whose names are all scalar properties.
    pub fn find_scalars<const N: usize>(&self, sets: &[[&str; N]]) -> Option<[PropertyColumn<'_>; N]> {
        let find_set = |set: &[&str; N]| set.iter().map(|name| self.find_scalar(&[name])).collect::<Option<Vec<_>>>();
        sets.iter().find_map(find_set)?.try_into().ok()
    }

    fn find_column(&self, names: &[&str], is_list: bool) -> Option<PropertyColumn<'_>> {
        let properties = &self.element.properties;
        let is_match =
            |property: &PlyProperty, name| property.name == name && property.length_type.is_some() == is_list;
        let index = names.iter().find_map(|&name| properties.iter().position(|property| is_match(property, name)))?;
        let preceding_properties = &properties[..index];
        Some(PropertyColumn {
            table: self,
            property: &properties[index],
            preceding_properties,
            offset: self.skip_properties(0, preceding_properties)?,
        })
    }

    fn has_fixed_stride(&self) -> bool {
        let properties = &self.element.properties;
        let mut offset = 0;
        properties.iter().all(|property| {
            let start = offset;
            offset = self.skip_properties(start, std::slice::from_ref(property)).unwrap_or(start);
            let Some(length) = property.length_type else { return true };
            let read_length = |record| self.read_scalar(record * self.stride + start, length);
            let first_length = read_length(0);
            self.record_count == self.element.count
                && (1..self.record_count).into_par_iter().all(|record| read_length(record) == first_length)
        })
    }

    /// Fills `record_offsets`, and returns the end offset of the last record.
    fn index_records(&mut self) -> usize {
        let mut end = 0;
        while self.record_offsets.len() < self.element.count
            && let Some(next) = self.skip_properties(end, &self.element.properties)
        {
            self.record_offsets.push(std::mem::replace(&mut end, next));
        }
        self.record_count = self.record_offsets.len();
        end
    }

    /// Returns the end offset of `properties` stored at `start`, or `None` if they are truncated.
    fn skip_properties(&self, start: usize, properties: &[PlyProperty]) -> Option<usize> {
        properties.iter().try_fold(start, |start, property| {
            let (length, values_offset) = match property.length_type {
                Some(length) if start + length.size_in_bytes() > self.bytes.len() => return None,
                Some(length) => (self.read_scalar(start, length) as usize, start + length.size_in_bytes()),
                None => (1, start),
            };
            length
                .checked_mul(property.stored_type.size_in_bytes())?
                .checked_add(values_offset)
                .filter(|&end| end <= self.bytes.len())
        })
    }

    #[inline(always)]
    fn read_scalar(&self, start: usize, scalar: ScalarType) -> f64 {
        match scalar {
            ScalarType::I8 => i8::from_le_bytes(self.read_le_bytes(start)).into(),
            ScalarType::U8 => self.bytes[start].into(),
            ScalarType::I16 => i16::from_le_bytes(self.read_le_bytes(start)).into(),
            ScalarType::U16 => u16::from_le_bytes(self.read_le_bytes(start)).into(),
            ScalarType::I32 => i32::from_le_bytes(self.read_le_bytes(start)).into(),
            ScalarType::U32 => u32::from_le_bytes(self.read_le_bytes(start)).into(),
            ScalarType::I64 => i64::from_le_bytes(self.read_le_bytes(start)) as f64,
            ScalarType::U64 => u64::from_le_bytes(self.read_le_bytes(start)) as f64,
            ScalarType::F32 => f32::from_le_bytes(self.read_le_bytes(start)).into(),
            ScalarType::F64 => f64::from_le_bytes(self.read_le_bytes(start)),
        }
    }

    #[inline(always)]
    fn read_le_bytes<const N: usize>(&self, start: usize) -> [u8; N] {
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.bytes[start..start + N]);
        if self.is_big_endian {
            bytes.reverse();
        }
        bytes
    }
}

/// One property across all records.
#[derive(Clone, Copy)]
pub struct PropertyColumn<'a> {
    table: &'a ElementTable<'a>,
    pub property: &'a PlyProperty,
    preceding_properties: &'a [PlyProperty],
    /// The byte offset in the first record.
    offset: usize,
}

impl PropertyColumn<'_> {
    /// Reads a scalar property.
    #[inline(always)]
    pub fn read_value(&self, record: usize) -> f64 {
        self.table.read_scalar(self.get_byte_offset(record), self.property.stored_type)
    }

    /// Reads a list property.
    #[inline(always)]
    pub fn read_list(&self, record: usize) -> impl ExactSizeIterator<Item = f64> {
        let (start, stored_type) = (self.get_byte_offset(record), self.property.stored_type);
        let read_length = |length| (self.table.read_scalar(start, length) as usize, start + length.size_in_bytes());
        let (length, values_offset) = self.property.length_type.map_or((1, start), read_length);
        (0..length)
            .map(move |item| self.table.read_scalar(values_offset + item * stored_type.size_in_bytes(), stored_type))
    }

    /// Reads all lists in parallel, if each has three 32-bit integers, as in nearly every large file.
    pub fn read_triples(&self) -> Option<Vec<[u32; 3]>> {
        let ElementTable { bytes, record_count, stride, is_big_endian, ref record_offsets, .. } = *self.table;
        let list_offset = self.offset + self.property.length_type?.size_in_bytes();
        let read_triple = |record: &[u8]| {
            let tokens: [u32; 3] = bytemuck::pod_read_unaligned(&record[list_offset..list_offset + 12]);
            if is_big_endian { tokens.map(u32::from_be) } else { tokens.map(u32::from_le) }
        };
        (record_offsets.is_empty()
            && matches!(self.property.stored_type, ScalarType::I32 | ScalarType::U32)
            && self.read_list(0).len() == 3)
            .then(|| bytes[..record_count * stride].par_chunks_exact(stride).map(read_triple).collect())
    }

    #[inline(always)]
    fn get_byte_offset(&self, record: usize) -> usize {
        match self.table.record_offsets.get(record) {
            Some(&start) => self
                .table
                .skip_properties(start, self.preceding_properties)
                .expect("index_records validated every record"),
            None => record * self.table.stride + self.offset,
        }
    }
}
