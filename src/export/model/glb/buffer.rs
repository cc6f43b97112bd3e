//! The binary chunk, with its buffer views and accessors (glTF 2.0, section 3.6). It borrows data that is unchanged.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use bytemuck::Pod;
use serde_json::{Value, json};

// glTF uses OpenGL's enumerants.
pub const UNSIGNED_SHORT: u32 = 5123;
pub const UNSIGNED_INT: u32 = 5125;
pub const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

#[derive(Default)]
pub struct GlbBuffer<'a> {
    pub views: Vec<Value>,
    pub accessors: Vec<Value>,
    /// Includes the padding that aligns each view to four bytes.
    pub byte_length: usize,
    view_bytes: Vec<Cow<'a, [u8]>>,
}

impl<'a> GlbBuffer<'a> {
    pub fn add_view(&mut self, bytes: Cow<'a, [u8]>, target: Option<u32>) -> usize {
        self.views
            .push(json!({ "buffer": 0, "byteOffset": self.byte_length, "byteLength": bytes.len(), "target": target }));
        self.byte_length += bytes.len().next_multiple_of(4);
        self.view_bytes.push(bytes);
        self.views.len() - 1
    }

    /// `accessor_type` is, for example, `VEC3`. Scalars are taken to be indices, and integer vectors to be normalized.
    pub fn add_accessor<T: Pod>(
        &mut self,
        items: impl Into<Cow<'a, [T]>>,
        component_type: u32,
        accessor_type: &str,
    ) -> usize {
        let (items, is_indices) = (items.into(), accessor_type == "SCALAR");
        let count = items.len();
        let bytes = match items {
            Cow::Borrowed(items) => Cow::Borrowed(bytemuck::cast_slice(items)),
            Cow::Owned(items) => Cow::Owned(bytemuck::cast_slice(&items).to_vec()),
        };
        let view = self.add_view(bytes, Some(if is_indices { ELEMENT_ARRAY_BUFFER } else { ARRAY_BUFFER }));
        let normalized = (component_type != FLOAT && !is_indices).then_some(true);
        self.accessors.push(
            json!({ "bufferView": view, "componentType": component_type, "normalized": normalized, "type": accessor_type, "count": count }),
        );
        self.accessors.len() - 1
    }

    pub fn write_chunk(&self, file: &mut dyn Write) -> io::Result<()> {
        self.view_bytes.iter().try_for_each(|bytes| {
            file.write_all(bytes)?;
            file.write_all(&[0; 3][..bytes.len().next_multiple_of(4) - bytes.len()])
        })
    }
}
