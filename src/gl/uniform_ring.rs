//! Uniform blocks, streamed through one persistently mapped buffer.

use std::time::Duration;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use glow::HasContext;

use super::{buffer::Buffer, context::Gl, query::Fence};

const SEGMENT_COUNT: usize = 8;
/// Dozens of frames' worth, so that a segment's fence has long been signalled when the ring returns to it.
const SEGMENT_BYTES: usize = 256 << 10;

/// A binding stays valid until another [`SEGMENT_BYTES`] have been pushed, so each pass binds all the blocks that it reads.
pub struct UniformRing {
    gl: Gl,
    buffer: Buffer,
    mapping: *mut u8,
    segment_index: usize,
    /// Within the segment.
    offset: usize,
    /// For each segment, signalled once no command reads it any more.
    fences: [Option<Fence>; SEGMENT_COUNT],
}

impl UniformRing {
    pub fn new(gl: &Gl) -> Result<Self> {
        const SIZE: i32 = (SEGMENT_COUNT * SEGMENT_BYTES) as i32;
        const FLAGS: u32 = glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT;
        let buffer = Buffer::create(gl, None)?;
        buffer.bind(glow::UNIFORM_BUFFER);
        // SAFETY: no memory is passed. Deleting the buffer unmaps it, and `mapping` does not outlive it.
        let mapping = unsafe {
            gl.glow().buffer_storage(glow::UNIFORM_BUFFER, SIZE, None, FLAGS);
            gl.glow().map_buffer_range(glow::UNIFORM_BUFFER, 0, SIZE, FLAGS | glow::MAP_FLUSH_EXPLICIT_BIT)
        };
        ensure!(!mapping.is_null(), "cannot map a uniform buffer of {SIZE} bytes");
        Ok(Self { gl: gl.clone(), buffer, mapping, segment_index: 0, offset: 0, fences: Default::default() })
    }

    /// `T` is `repr(C)`, with the layout that `std140` gives the block.
    pub fn bind<T: Pod>(&mut self, binding: u32, block: &T) {
        const { assert!(size_of::<T>() <= SEGMENT_BYTES) };
        let size = size_of::<T>().next_multiple_of(16);
        if self.offset + size > SEGMENT_BYTES {
            self.advance_segment();
        }
        let start = self.segment_index * SEGMENT_BYTES + self.offset;
        self.offset += size.next_multiple_of(self.gl.capabilities().uniform_offset_alignment);
        self.buffer.bind_uniform_range(binding, start..start + size);
        self.gl.count(|counters| counters.uniform_bytes += size as u64);
        // SAFETY: the range is within the mapping, and the segment's fence shows that the GPU no longer reads it.
        unsafe {
            self.mapping.add(start).copy_from_nonoverlapping(bytemuck::bytes_of(block).as_ptr(), size_of::<T>());
            self.gl.glow().flush_mapped_buffer_range(glow::UNIFORM_BUFFER, start as i32, size as i32);
        }
    }

    fn advance_segment(&mut self) {
        // A block of the segment that has just filled may still be bound, so it is the one before that is fenced.
        self.fences[(self.segment_index + SEGMENT_COUNT - 1) % SEGMENT_COUNT] = Fence::new(&self.gl).ok();
        (self.segment_index, self.offset) = ((self.segment_index + 1) % SEGMENT_COUNT, 0);
        if let Some(fence) = self.fences[self.segment_index].take() {
            while !fence.wait(Duration::from_secs(1)) {}
        }
    }
}
