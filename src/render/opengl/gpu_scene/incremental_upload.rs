//! Long uploads are `async`, so that the window can time-slice them between its frames. Other callers use [`block_on`].

use std::{
    any::Any,
    future::poll_fn,
    pin::{Pin, pin},
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use anyhow::Result;
use bytemuck::Pod;
use glam::{UVec2, UVec4};
use rayon::prelude::*;

use crate::{
    gl::{Buffer, Format, Gl, Texture, TextureDescriptor},
    render::opengl::bindings::LIST_WIDTH,
    util::task::{TaskPool, TaskPriority},
};

/// The number of values that are converted and uploaded between two yields.
const CHUNK_LENGTH: usize = 1 << 17;

pub enum IncrementalUpload {
    Running(Pin<Box<dyn Future<Output = Box<dyn Any>>>>),
    /// Keeps the uploaded resources alive.
    Finished {
        _resources: Box<dyn Any>,
    },
}

impl IncrementalUpload {
    pub fn new(upload: impl Future<Output: Any> + 'static) -> Self {
        Self::Running(Box::pin(async { Box::new(upload.await) as Box<dyn Any> }))
    }

    /// Polls at least once and then until `deadline`. Returns `true` if the upload has finished.
    pub fn advance(&mut self, deadline: Instant) -> bool {
        while let Self::Running(upload) = self {
            match poll_once(upload.as_mut()) {
                Poll::Ready(_resources) => *self = Self::Finished { _resources },
                Poll::Pending if Instant::now() >= deadline => return false,
                Poll::Pending => {}
            }
        }
        true
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(result) = poll_once(future.as_mut()) {
            return result;
        }
    }
}

/// No waker is needed: each poll does some work, or waits briefly for another thread.
fn poll_once<T>(future: Pin<&mut (impl Future<Output = T> + ?Sized)>) -> Poll<T> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

pub async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|_| if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

/// Starts `work`, which needs no OpenGL, on a thread of its own at once.
pub fn spawn_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> impl Future<Output = Result<T>> {
    let task = TaskPool::default().spawn_task(TaskPriority::Normal, |_| Ok(work()));
    async move {
        loop {
            match task.wait_for_result(Duration::from_millis(2)) {
                Some(result) => return result,
                None => yield_now().await,
            }
        }
    }
}

/// Concatenates `slices` in a new buffer. It converts one chunk at a time, so there is never a second whole copy.
pub async fn upload_slices<Value: Copy + Sync, Packed: Pod + Send>(
    gl: &Gl,
    slices: &[&[Value]],
    convert: impl Fn(Value) -> Packed + Sync,
) -> Result<Buffer> {
    let buffer = Buffer::with_capacity::<Packed>(gl, slices.iter().map(|slice| slice.len()).sum())?;
    let (mut staging, mut first_index) = (Vec::new(), 0);
    let mut chunks = slices.iter().flat_map(|slice| slice.chunks(CHUNK_LENGTH)).peekable();
    while let Some(chunk) = chunks.next() {
        if chunk.len() == CHUNK_LENGTH {
            staging.par_extend(chunk.par_iter().with_min_len(CHUNK_LENGTH / 4).map(|&value| convert(value)));
        } else {
            staging.extend(chunk.iter().map(|&value| convert(value)));
        }
        if staging.len() >= CHUNK_LENGTH || chunks.peek().is_none() {
            buffer.write(first_index, &staging);
            first_index += staging.len();
            staging.clear();
            yield_now().await;
        }
    }
    Ok(buffer)
}

/// Concatenates `slices` in a texture of [`LIST_WIDTH`] columns. It holds 2 GB where a storage buffer is guaranteed
/// 128 MB, and llvmpipe reads it several times faster.
pub fn upload_list_texture(gl: &Gl, slices: &[&[UVec4]]) -> Result<Texture> {
    let (width, texel_count) = (LIST_WIDTH as usize, slices.iter().map(|slice| slice.len()).sum::<usize>());
    let size = UVec2::new(LIST_WIDTH, texel_count.div_ceil(width).max(1) as u32);
    let texture = Texture::new(gl, TextureDescriptor::new(Format::RGBA32U, size))?;
    let mut index = 0;
    for &(mut remainder) in slices {
        while !remainder.is_empty() {
            // Whole rows where it can, and otherwise up to the end of one.
            let (column, row) = (index % width, index / width);
            let row_length = remainder.len().min(width - column);
            let row_count = if row_length == width { remainder.len() / width } else { 1 };
            let texels = remainder.split_off(..row_length * row_count).expect("the rectangle is within the slice");
            let [origin, size] = [[column, row], [row_length, row_count]].map(|[x, y]| UVec2::new(x as u32, y as u32));
            texture.upload_rect(0, origin.extend(0), size, texels);
            index += texels.len();
        }
    }
    Ok(texture)
}
