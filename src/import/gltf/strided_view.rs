//! Typed reads from strided binary data: the hot loop of geometry import.

use std::array;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;

use super::schema::JsonInteger;
use crate::import::scalar::ScalarType;

/// The codes are consecutive OpenGL enums, starting at `GL_BYTE`.
pub fn parse_component_type(JsonInteger(code): JsonInteger) -> Result<ScalarType> {
    use ScalarType::*;
    let component_type = code.checked_sub(5120).and_then(|index| [I8, U8, I16, U16, I32, U32, F32].get(index));
    component_type.copied().with_context(|| format!("{code} is not a component type"))
}

/// The output type of a component: `f32` for attribute values and `u32` for indices.
pub trait ComponentValue: Pod {
    /// `max_value` is the integer that represents 1.0, or `None` if the data is not normalized.
    fn from_integer(value: i64, max_value: Option<f32>) -> Self;
    fn from_float(value: f32) -> Self;
}

impl ComponentValue for f32 {
    fn from_integer(value: i64, max_value: Option<f32>) -> Self {
        max_value.map_or(value as f32, |max_value| (value as f32 / max_value).max(-1.0))
    }

    fn from_float(value: f32) -> Self {
        value
    }
}

impl ComponentValue for u32 {
    fn from_integer(value: i64, _: Option<f32>) -> Self {
        value as u32
    }

    fn from_float(value: f32) -> Self {
        value as u32
    }
}

/// The elements to read: a prefix, or a list of indices.
#[derive(Clone, Copy)]
pub enum ElementSelection<'a> {
    First(usize),
    Indexed(&'a [u32]),
}

impl ElementSelection<'_> {
    pub fn count(self) -> usize {
        match self {
            Self::First(count) => count,
            Self::Indexed(indices) => indices.len(),
        }
    }

    /// The minimum element count for which the selection is in bounds.
    pub fn required_element_count(self) -> usize {
        match self {
            Self::First(count) => count,
            Self::Indexed(indices) => indices.iter().max().map_or(0, |&last| (last as usize).saturating_add(1)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct StridedView<'a> {
    pub bytes: &'a [u8],
    pub stride: usize,
    pub component_type: ScalarType,
    pub normalized: bool,
}

impl StridedView<'_> {
    /// Fails unless `bytes` contains `count` elements of `component_count` components each.
    pub fn validate_bounds(self, count: usize, component_count: usize) -> Result<()> {
        let element_size = component_count * self.component_type.size_in_bytes();
        ensure!(
            self.stride >= element_size,
            "byteStride {} is less than the element size of {element_size} bytes",
            self.stride
        );
        let end = count.checked_sub(1).map_or(0, |last| last.saturating_mul(self.stride).saturating_add(element_size));
        ensure!(end <= self.bytes.len(), "{count} elements exceed the buffer view of {} bytes", self.bytes.len());
        Ok(())
    }

    /// Reads the first `N` components of each element in `selection`.
    pub fn read_elements<S: ComponentValue, const N: usize>(self, selection: ElementSelection) -> Result<Vec<[S; N]>> {
        self.validate_bounds(selection.required_element_count(), N)?;
        macro_rules! integers {
            ($type:ty) => {{
                let max_value = self.normalized.then_some(<$type>::MAX as f32);
                self.convert_elements(selection, |bytes| {
                    S::from_integer(<$type>::from_le_bytes(bytes).into(), max_value)
                })
            }};
        }
        Ok(match self.component_type {
            ScalarType::I8 => integers!(i8),
            ScalarType::U8 => integers!(u8),
            ScalarType::I16 => integers!(i16),
            ScalarType::U16 => integers!(u16),
            ScalarType::I32 => integers!(i32),
            ScalarType::U32 => integers!(u32),
            ScalarType::F32 => self.convert_elements(selection, |bytes| S::from_float(f32::from_le_bytes(bytes))),
            other => bail!("glTF has no components of type {other:?}"),
        })
    }

    fn convert_elements<S, const N: usize, const SIZE: usize>(
        self,
        selection: ElementSelection,
        convert_component: impl Fn([u8; SIZE]) -> S,
    ) -> Vec<[S; N]> {
        let convert_element = |components: &[[u8; SIZE]]| array::from_fn(|index| convert_component(components[index]));
        let read_element = |index: usize| convert_element(&self.bytes[index * self.stride..].as_chunks().0[..N]);
        match selection {
            // With a constant stride, the compiler emits a bulk copy or a vectorized loop.
            ElementSelection::First(count) if self.stride == N * SIZE => self.bytes.as_chunks().0.as_chunks::<N>().0
                [..count]
                .iter()
                .map(|packed| convert_element(packed))
                .collect(),
            ElementSelection::First(count) => (0..count).map(read_element).collect(),
            ElementSelection::Indexed(indices) => indices.iter().map(|&index| read_element(index as usize)).collect(),
        }
    }
}
