//! The timeout and memory limit of the worker process.

use std::time::Duration;

pub struct WorkerLimits {
    pub timeout: Duration,
    pub memory_bytes: usize,
}

impl WorkerLimits {
    /// The limits are several times what valid files of this size need.
    pub fn from_file_bytes(bytes: &[u8]) -> Self {
        let is_compressed = matches!(bytes.get(8..12), Some(b"tzip" | b"bzip"));
        let uncompressed_bytes = bytes.len().saturating_mul(if is_compressed { 8 } else { 1 });
        Self {
            timeout: Duration::from_secs_f64(8.0 + 3e-6 * uncompressed_bytes as f64),
            memory_bytes: uncompressed_bytes.saturating_mul(100).saturating_add(1 << 30),
        }
    }
}

/// Limits this process to `max_bytes` of data and disables core dumps. An existing lower hard limit stays in effect.
#[cfg(unix)]
#[expect(unsafe_code)]
pub fn limit_own_memory(max_bytes: usize) {
    for (resource, limit) in [(libc::RLIMIT_DATA, max_bytes as libc::rlim_t), (libc::RLIMIT_CORE, 0)] {
        // SAFETY: `setrlimit` only reads the `rlimit` that it borrows.
        unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) };
    }
}

/// Limits this process to `max_bytes` of memory and disables crash dialogs. An existing lower limit stays in effect.
#[cfg(windows)]
#[expect(unsafe_code)]
pub fn limit_own_memory(max_bytes: usize) {
    use windows_sys::Win32::System::{JobObjects::*, Threading::GetCurrentProcess};

    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION { ProcessMemoryLimit: max_bytes, ..Default::default() };
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_PROCESS_MEMORY | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    let size = size_of_val(&limits) as u32;
    // SAFETY: `limits` has the type and size that its information class requires. A null job makes the later calls
    // fail.
    unsafe {
        let job_object = CreateJobObjectW(std::ptr::null(), std::ptr::null());
        SetInformationJobObject(job_object, JobObjectExtendedLimitInformation, (&raw const limits).cast(), size);
        AssignProcessToJobObject(job_object, GetCurrentProcess());
    }
}
