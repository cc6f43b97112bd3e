//! Owning wrappers around OpenGL 4.5. Objects are deleted on `Drop`, and state is set a whole [`Pipeline`] at a time.
//!
//! glow marks every call `unsafe`. A call is sound if its context is current on this thread and any memory that it
//! accesses is as large as OpenGL assumes. [`Gl`] guarantees the first: it is made from a current context and is not
//! `Send`. Calls that pass a pointer state their own reason for the second.
//!
//! Objects are bound to be edited. Direct state access is avoided: Magnum's `driverSpecific.cpp` records it as broken for
//! buffers (Intel on Windows, NVIDIA 572), vertex arrays and framebuffer clears (Intel) and cube maps (Intel, AMD).
#![expect(unsafe_code)]

mod buffer;
mod capabilities;
mod context;
mod format;
mod framebuffer;
mod framebuffer_cache;
mod functions;
mod headless;
mod pipeline;
mod program;
mod query;
mod readback;
mod sampler;
mod texture;
mod uniform_ring;
mod vertex_array;

pub use self::{
    buffer::*, capabilities::*, context::*, format::*, framebuffer::*, headless::*, pipeline::*, program::*, query::*,
    readback::*, sampler::*, texture::*, uniform_ring::*, vertex_array::*,
};

/// Makes OpenGL calls that pass no pointer, or whose slices carry their own length.
macro_rules! calls {
    ($gl:expr, |$api:ident| $body:expr) => {{
        let $api = $gl.glow();
        // SAFETY: `Gl` guarantees a context that is current on this thread.
        unsafe { $body }
    }};
}
use calls;
