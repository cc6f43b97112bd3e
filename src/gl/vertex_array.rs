//! Vertex inputs, and draw calls.

use std::ops::Range;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glow::HasContext;

use super::{buffer::Buffer, calls, context::Gl};

#[derive(Clone, Copy, PartialEq)]
pub enum Primitive {
    Points = glow::POINTS as isize,
    Lines = glow::LINES as isize,
    Triangles = glow::TRIANGLES as isize,
    TriangleStrip = glow::TRIANGLE_STRIP as isize,
}

/// The layout of a tightly packed vertex buffer.
#[derive(Clone, Copy)]
pub enum VertexFormat {
    Floats(i32),
    Unorm8x4,
    Snorm16x2,
    /// For each instance, `row_count` `vec4`s at consecutive locations, within a record of `stride` bytes.
    InstanceRows {
        row_count: u32,
        stride: usize,
    },
}

/// A `DrawElementsIndirectCommand`. A draw without indices reads its first four fields as a `DrawArraysIndirectCommand`,
/// and so takes `base_vertex` as its base instance.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawCommand {
    pub index_count: u32,
    pub instance_count: u32,
    pub first_index: u32,
    pub base_vertex: u32,
    pub base_instance: u32,
}

impl DrawCommand {
    /// Extends this command by `next`, and returns `true`, if that continues its indices or its instances.
    pub fn try_merge(&mut self, next: Self) -> bool {
        let indices = |command: &Self| command.first_index..command.first_index + command.index_count;
        let instances = |command: &Self| command.base_instance..command.base_instance + command.instance_count;
        if self.base_vertex != next.base_vertex {
            return false;
        } else if instances(self) == instances(&next) && indices(self).end == next.first_index {
            self.index_count += next.index_count;
        } else if indices(self) == indices(&next) && instances(self).end == next.base_instance {
            self.instance_count += next.instance_count;
        } else {
            return false;
        }
        true
    }
}

/// One multi-draw.
pub struct IndirectDraw<'a> {
    pub primitive: Primitive,
    /// Holds `u32`s.
    pub indices: Option<&'a Buffer>,
    /// Holds [`DrawCommand`]s.
    pub commands: &'a Buffer,
    pub command_range: Range<u32>,
    /// A buffer of `u32`s, and the index of the one that limits the number of commands.
    /// It needs [`super::DeviceCapabilities::has_indirect_count`].
    pub command_count: Option<(&'a Buffer, usize)>,
}

pub struct VertexArray {
    gl: Gl,
    name: glow::VertexArray,
    /// OpenGL would keep them alive, but not their pinned memory.
    buffers: Vec<Buffer>,
}

impl VertexArray {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            gl: gl.clone(),
            name: gl.register(calls!(gl, |api| api.create_vertex_array()))?,
            buffers: Vec::new(),
        })
    }

    pub fn attach(&mut self, location: u32, buffer: &Buffer, format: VertexFormat) {
        let (component_count, component_type, stride, row_count, divisor) = match format {
            VertexFormat::Floats(count) => (count, glow::FLOAT, 4 * count, 1, 0),
            VertexFormat::Unorm8x4 => (4, glow::UNSIGNED_BYTE, 4, 1, 0),
            VertexFormat::Snorm16x2 => (2, glow::SHORT, 4, 1, 0),
            VertexFormat::InstanceRows { row_count, stride } => (4, glow::FLOAT, stride as i32, row_count, 1),
        };
        self.buffers.push(buffer.clone());
        buffer.bind(glow::ARRAY_BUFFER);
        calls!(self.gl, |api| {
            api.bind_vertex_array(Some(self.name));
            for (location, offset) in (location..location + row_count).zip((0..).step_by(16)) {
                api.enable_vertex_attrib_array(location);
                api.vertex_attrib_pointer_f32(location, component_count, component_type, true, stride, offset);
                api.vertex_attrib_divisor(location, divisor);
            }
        });
    }

    pub fn draw_indirect(&self, draw: IndirectDraw) {
        const STRIDE: i32 = size_of::<DrawCommand>() as i32;
        let (functions, mode, index_type) = (self.gl.functions(), draw.primitive as u32, glow::UNSIGNED_INT);
        let (offset, count) = (draw.command_range.start as usize * STRIDE as usize, draw.command_range.len() as i32);
        self.gl.count(|counters| counters.draws += 1);
        calls!(self.gl, |api| api.bind_vertex_array(Some(self.name)));
        draw.commands.bind(glow::DRAW_INDIRECT_BUFFER);
        draw.indices.inspect(|indices| indices.bind(glow::ELEMENT_ARRAY_BUFFER));
        let counted = draw.command_count.zip(functions.indirect_count.as_ref()).map(|((counts, index), functions)| {
            counts.bind(glow::PARAMETER_BUFFER);
            (functions, index * size_of::<u32>())
        });
        // SAFETY: with buffers bound, the pointers are offsets into them, which OpenGL validates.
        unsafe {
            match (counted, draw.indices) {
                (None, None) => (functions.multi_draw_arrays_indirect)(mode, offset, count, STRIDE),
                (None, Some(_)) => (functions.multi_draw_elements_indirect)(mode, index_type, offset, count, STRIDE),
                (Some((functions, count_offset)), None) => {
                    (functions.multi_draw_arrays)(mode, offset, count_offset, count, STRIDE)
                }
                (Some((functions, count_offset)), Some(_)) => {
                    (functions.multi_draw_elements)(mode, index_type, offset, count_offset, count, STRIDE)
                }
            }
        }
    }
}

impl Drop for VertexArray {
    fn drop(&mut self) {
        calls!(self.gl, |api| api.delete_vertex_array(self.name));
    }
}

impl Gl {
    /// For a vertex shader that reads only `gl_VertexID`.
    pub fn draw_procedural(&self, primitive: Primitive, vertex_count: i32) {
        self.count(|counters| counters.draws += 1);
        self.bind_empty_vertex_array();
        calls!(self, |api| api.draw_arrays(primitive as u32, 0, vertex_count));
    }
}
