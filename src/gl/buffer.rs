//! Buffers of vertices, indices, draw commands and shader data.

use std::{any::Any, ops::Range, ptr, rc::Rc, sync::Arc};

use anyhow::Result;
use bytemuck::Pod;
use glow::HasContext;

use super::{calls, context::Gl};

/// No draw reads this binding point, so editing a buffer through it disturbs no state.
const EDIT_TARGET: u32 = glow::COPY_WRITE_BUFFER;
/// From `GL_AMD_pinned_memory`.
const EXTERNAL_VIRTUAL_MEMORY_BUFFER: u32 = 0x9160;

/// Cheap to clone. The last clone deletes it.
#[derive(Clone)]
pub struct Buffer(Rc<BufferObject>);

struct BufferObject {
    gl: Gl,
    name: glow::Buffer,
    /// The client memory that the driver reads in place, if any.
    pinned_memory: Option<Arc<dyn Any>>,
}

impl Buffer {
    pub(super) fn create(gl: &Gl, pinned_memory: Option<Arc<dyn Any>>) -> Result<Self> {
        let name = gl.register(calls!(gl, |api| api.create_buffer()))?;
        Ok(Self(Rc::new(BufferObject { gl: gl.clone(), name, pinned_memory })))
    }

    pub fn new<T: Pod>(gl: &Gl, items: &[T]) -> Result<Self> {
        let buffer = Self::with_capacity::<T>(gl, items.len())?;
        buffer.write(0, items);
        Ok(buffer)
    }

    /// With undefined contents. An empty buffer cannot be bound to a shader, so it holds at least one item.
    pub fn with_capacity<T: Pod>(gl: &Gl, count: usize) -> Result<Self> {
        let buffer = Self::create(gl, None)?;
        buffer.bind(EDIT_TARGET);
        let size = (count.max(1) * size_of::<T>()) as isize;
        // SAFETY: no memory is read when the pointer is null.
        unsafe { (gl.functions().buffer_data)(EDIT_TARGET, size, ptr::null(), glow::STATIC_DRAW) };
        Ok(buffer)
    }

    /// Has the driver read the items of `owner` in place. Needs [`super::DeviceCapabilities::has_pinned_memory`].
    pub fn from_pinned_memory<Owner: Any, T: Pod>(
        gl: &Gl,
        owner: &Arc<Owner>,
        items: impl FnOnce(&Owner) -> &[T],
    ) -> Result<Self> {
        assert!(gl.capabilities().has_pinned_memory);
        let (buffer, items) = (Self::create(gl, Some(owner.clone()))?, items(owner));
        buffer.bind(EXTERNAL_VIRTUAL_MEMORY_BUFFER);
        // SAFETY: the buffer holds `owner` until the driver has finished with it, and nothing writes to it.
        unsafe {
            let size = size_of_val(items) as isize;
            (gl.functions().buffer_data)(
                EXTERNAL_VIRTUAL_MEMORY_BUFFER,
                size,
                items.as_ptr().cast(),
                glow::STATIC_DRAW,
            );
            gl.glow().bind_buffer(EXTERNAL_VIRTUAL_MEMORY_BUFFER, None);
        }
        Ok(buffer)
    }

    /// Overwrites part of it, from the item at `first_index`.
    pub fn write<T: Pod>(&self, first_index: usize, items: &[T]) {
        let (offset, size) = ((first_index * size_of::<T>()) as isize, size_of_val(items) as isize);
        self.begin_upload(items);
        // SAFETY: the size is the slice's own, and OpenGL rejects a range outside the buffer.
        unsafe { (self.0.gl.functions().buffer_sub_data)(EDIT_TARGET, offset, size, items.as_ptr().cast()) };
    }

    /// Replaces its storage, so that draws which read the old contents need not be waited for.
    pub fn replace<T: Pod>(&self, items: &[T]) {
        let size = size_of_val(items) as isize;
        self.begin_upload(items);
        // SAFETY: the size is the slice's own.
        unsafe { (self.0.gl.functions().buffer_data)(EDIT_TARGET, size, items.as_ptr().cast(), glow::STREAM_DRAW) };
    }

    fn begin_upload<T>(&self, items: &[T]) {
        assert!(self.0.pinned_memory.is_none(), "pinned memory is read-only");
        self.0.gl.count(|counters| counters.uploaded_bytes += size_of_val(items) as u64);
        self.bind(EDIT_TARGET);
    }

    pub(super) fn bind(&self, target: u32) {
        calls!(self.0.gl, |api| api.bind_buffer(target, Some(self.0.name)));
    }

    pub fn bind_uniform_range(&self, binding: u32, bytes: Range<usize>) {
        let (offset, size) = (bytes.start as i32, bytes.len() as i32);
        calls!(self.0.gl, |api| api.bind_buffer_range(glow::UNIFORM_BUFFER, binding, Some(self.0.name), offset, size));
    }

    pub fn bind_storage(&self, binding: u32) {
        calls!(self.0.gl, |api| api.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, binding, Some(self.0.name)));
    }
}

impl Drop for BufferObject {
    fn drop(&mut self) {
        if self.pinned_memory.is_some() {
            self.gl.finish();
        }
        calls!(self.gl, |api| api.delete_buffer(self.name));
    }
}
