//! The entry points that glow lacks or limits to 2 GB, with their signatures in the OpenGL 4.6 specification.

use std::ffi::{CStr, c_void};

use glutin::display::{Display, GlDisplay};

pub struct Functions {
    pub buffer_data: unsafe extern "system" fn(target: u32, size: isize, data: *const c_void, usage: u32),
    pub buffer_sub_data: unsafe extern "system" fn(target: u32, offset: isize, size: isize, data: *const c_void),
    pub clip_control: unsafe extern "system" fn(origin: u32, depth: u32),
    pub begin_conditional_render: unsafe extern "system" fn(query: u32, mode: u32),
    pub end_conditional_render: unsafe extern "system" fn(),
    pub get_graphics_reset_status: unsafe extern "system" fn() -> u32,
    pub get_query_object_u64: unsafe extern "system" fn(query: u32, parameter: u32, result: *mut u64),
    pub multi_draw_arrays_indirect: unsafe extern "system" fn(mode: u32, offset: usize, count: i32, stride: i32),
    pub multi_draw_elements_indirect:
        unsafe extern "system" fn(mode: u32, index_type: u32, offset: usize, count: i32, stride: i32),
    /// Callable only with `GL_ARB_indirect_parameters`.
    pub indirect_count: Option<IndirectCountFunctions>,
}

pub struct IndirectCountFunctions {
    pub multi_draw_arrays:
        unsafe extern "system" fn(mode: u32, offset: usize, count_offset: usize, max_count: i32, stride: i32),
    pub multi_draw_elements: unsafe extern "system" fn(
        mode: u32,
        index_type: u32,
        offset: usize,
        count_offset: usize,
        max_count: i32,
        stride: i32,
    ),
}

impl Functions {
    pub fn load(display: &Display) -> Option<Self> {
        // SAFETY: each name is given the type of its field.
        unsafe {
            let load_indirect_count = || {
                Some(IndirectCountFunctions {
                    multi_draw_arrays: load_function(display, c"glMultiDrawArraysIndirectCountARB")?,
                    multi_draw_elements: load_function(display, c"glMultiDrawElementsIndirectCountARB")?,
                })
            };
            Some(Self {
                buffer_data: load_function(display, c"glBufferData")?,
                buffer_sub_data: load_function(display, c"glBufferSubData")?,
                clip_control: load_function(display, c"glClipControl")?,
                begin_conditional_render: load_function(display, c"glBeginConditionalRender")?,
                end_conditional_render: load_function(display, c"glEndConditionalRender")?,
                get_graphics_reset_status: load_function(display, c"glGetGraphicsResetStatus")?,
                get_query_object_u64: load_function(display, c"glGetQueryObjectui64v")?,
                multi_draw_arrays_indirect: load_function(display, c"glMultiDrawArraysIndirect")?,
                multi_draw_elements_indirect: load_function(display, c"glMultiDrawElementsIndirect")?,
                indirect_count: load_indirect_count(),
            })
        }
    }
}

/// # Safety
/// `Function` is a function pointer with the signature of the entry point `name`.
unsafe fn load_function<Function>(display: &Display, name: &CStr) -> Option<Function> {
    let address = display.get_proc_address(name);
    // SAFETY: the caller guarantees the type, and the address is not null.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}
