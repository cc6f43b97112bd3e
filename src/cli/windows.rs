//! Connects a GUI-subsystem program on Windows to its terminal, and requests a laptop's discrete GPU.

use windows_sys::Win32::{
    Storage::FileSystem::{FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileType},
    System::Console::{
        ATTACH_PARENT_PROCESS, AttachConsole, GetStdHandle, STD_ERROR_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
    },
};

// NVIDIA's and AMD's drivers look for these symbols in the executable's export table, where `build.rs` puts them.
#[used]
#[unsafe(export_name = "NvOptimusEnablement")]
static NV_OPTIMUS_ENABLEMENT: u32 = 1;
#[used]
#[unsafe(export_name = "AmdPowerXpressRequestHighPerformance")]
static AMD_POWER_XPRESS_REQUEST: u32 = 1;

/// Attaches to the console of the parent process, if it has one.
pub fn attach_to_terminal() {
    // SAFETY: the calls take no pointers, and each accepts a handle that is null or invalid.
    unsafe {
        // Attaching can replace the standard handles, but output sent to a file or a pipe must still go there.
        let streams = [STD_OUTPUT_HANDLE, STD_ERROR_HANDLE].map(|stream| {
            let handle = GetStdHandle(stream);
            matches!(GetFileType(handle), FILE_TYPE_DISK | FILE_TYPE_PIPE).then_some((stream, handle))
        });
        AttachConsole(ATTACH_PARENT_PROCESS);
        for (stream, handle) in streams.into_iter().flatten() {
            SetStdHandle(stream, handle);
        }
    }
}
