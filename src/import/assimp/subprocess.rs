//! Spawns the worker process, and converts its response, timeout or crash to a `Result`.

use std::{
    io::{self, Read, Write},
    path::PathBuf,
    process::{Child, Command, ExitStatus, Stdio},
    sync::{
        OnceLock,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{WORKER_ARGUMENT, WorkerOutput, worker_limits::WorkerLimits};
use crate::import::{ImportContext, limits::MEMORY_LIMIT_MESSAGE};

static WORKER_EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();

/// Sets the path of the `micro3d` executable, for other programs that link this library. Later calls are ignored.
pub fn set_worker_executable(path: impl Into<PathBuf>) {
    WORKER_EXECUTABLE.get_or_init(|| path.into());
}

pub(super) fn import_in_subprocess(bytes: &[u8], context: &ImportContext) -> Result<WorkerOutput> {
    let mut child =
        spawn_worker(context.format().extensions[0], bytes.len()).context("cannot start the Assimp worker process")?;
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else { unreachable!("all three are piped") };
    thread::scope(|scope| {
        // A write error means that the worker exited early, which its exit status describes better.
        scope.spawn(|| stdin.write_all(bytes).ok());
        let stderr_output = scope.spawn(|| read_pipe(stderr));
        let (sender, receiver) = mpsc::channel();
        scope.spawn(move || sender.send(read_pipe(stdout)).ok());

        let response = wait_for_response(&receiver, WorkerLimits::from_file_bytes(bytes).timeout, context);
        if response.is_err() {
            child.kill().ok();
        }
        let (status, response) = (child.wait()?, response?);
        if !status.success() {
            bail!(describe_worker_failure(status, &String::from_utf8_lossy(&stderr_output.join().unwrap_or_default())));
        }
        let response: Result<WorkerOutput, String> =
            postcard::from_bytes(&response).context("invalid response from the Assimp worker process")?;
        response.map_err(|cause| anyhow!(cause))
    })
}

fn spawn_worker(extension: &str, byte_count: usize) -> io::Result<Child> {
    let mut command = Command::new(WORKER_EXECUTABLE.get().cloned().map_or_else(get_current_executable, Ok)?);
    command.args([WORKER_ARGUMENT, extension, &byte_count.to_string()]);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}

/// `/proc/self/exe` remains valid after an upgrade has replaced the executable.
fn get_current_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

fn read_pipe(mut pipe: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes).ok();
    bytes
}

fn wait_for_response(
    receiver: &mpsc::Receiver<Vec<u8>>,
    timeout: Duration,
    context: &ImportContext,
) -> Result<Vec<u8>> {
    let start = Instant::now();
    loop {
        // Assimp reports no progress. The estimate assumes that a typical file takes 1/20 of `timeout`.
        context.report_progress(1.0 - (-20.0 * start.elapsed().div_duration_f32(timeout)).exp())?;
        let seconds = timeout.as_secs();
        ensure!(start.elapsed() < timeout, "Assimp timed out after {seconds} seconds; the file is probably corrupt");
        match receiver.recv_timeout(Duration::from_millis(30)) {
            Err(RecvTimeoutError::Timeout) => {}
            response => return Ok(response?),
        }
    }
}

fn describe_worker_failure(status: ExitStatus, stderr_output: &str) -> String {
    if stderr_output.contains("bad_alloc") || stderr_output.contains("memory allocation") {
        MEMORY_LIMIT_MESSAGE.into()
    } else if stderr_output.contains("overflowed its stack") {
        "the node hierarchy is too deep or contains a cycle".into()
    } else {
        format!("Assimp crashed ({status}); the file is probably corrupt")
    }
}
