//! Fences and queries: how the CPU learns of the GPU's progress without blocking.

use std::time::Duration;

use anyhow::{Result, anyhow};
use glow::HasContext;

use super::{calls, context::Gl};

/// Signalled once the GPU has executed every command before it.
pub struct Fence {
    gl: Gl,
    name: glow::Fence,
}

impl Fence {
    /// Also flushes, so that the GPU starts on those commands.
    pub fn new(gl: &Gl) -> Result<Self> {
        let name =
            calls!(gl, |api| api.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0)).map_err(|text| anyhow!(text))?;
        calls!(gl, |api| api.flush());
        Ok(Self { gl: gl.clone(), name })
    }

    /// Returns `false` if `timeout` expires first. A zero timeout never blocks.
    pub fn wait(&self, timeout: Duration) -> bool {
        let wait_for = |nanoseconds| {
            calls!(self.gl, |api| api.client_wait_sync(self.name, 0, nanoseconds)) != glow::TIMEOUT_EXPIRED
        };
        if wait_for(0) {
            return true;
        }
        self.gl.count(|counters| counters.waits += u64::from(!timeout.is_zero()));
        !timeout.is_zero() && wait_for(timeout.as_nanos().try_into().unwrap_or(i32::MAX))
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        calls!(self.gl, |api| api.delete_sync(self.name));
    }
}

/// Serves either as a timestamp or as an occlusion query, whichever it is first used as.
pub struct Query {
    gl: Gl,
    name: glow::Query,
}

impl Query {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self { gl: gl.clone(), name: gl.register(calls!(gl, |api| api.create_query()))? })
    }

    /// Has the GPU record its clock when it has executed every earlier command.
    pub fn record_timestamp(&self) {
        calls!(self.gl, |api| api.query_counter(self.name, glow::TIMESTAMP));
    }

    /// `None` until the GPU has recorded it.
    pub fn timestamp(&self) -> Option<Duration> {
        let is_available = calls!(self.gl, |api| api.get_query_parameter_u32(self.name, glow::QUERY_RESULT_AVAILABLE));
        (is_available != 0).then(|| {
            let mut nanoseconds = 0;
            // SAFETY: the pointer is to one `u64`.
            unsafe {
                (self.gl.functions().get_query_object_u64)(self.name.0.get(), glow::QUERY_RESULT, &mut nanoseconds)
            };
            Duration::from_nanos(nanoseconds)
        })
    }

    /// Records whether any fragment of `draw` passes the depth test.
    pub fn record_any_samples_passed<T>(&self, draw: impl FnOnce() -> T) -> T {
        calls!(self.gl, |api| api.begin_query(glow::ANY_SAMPLES_PASSED, self.name));
        let result = draw();
        calls!(self.gl, |api| api.end_query(glow::ANY_SAMPLES_PASSED));
        result
    }

    /// Has the GPU skip the draws and clears of `draw` if no sample passed. The CPU does not wait for the result.
    pub fn render_conditionally<T>(&self, draw: impl FnOnce() -> T) -> T {
        // SAFETY: no memory is passed.
        unsafe { (self.gl.functions().begin_conditional_render)(self.name.0.get(), glow::QUERY_WAIT) };
        let result = draw();
        // SAFETY: likewise.
        unsafe { (self.gl.functions().end_conditional_render)() };
        result
    }
}

impl Drop for Query {
    fn drop(&mut self) {
        calls!(self.gl, |api| api.delete_query(self.name));
    }
}
