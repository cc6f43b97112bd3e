//! Converts a panic in a reader or decoder to an error.

use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    sync::{
        Once,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use anyhow::{Result, anyhow};

/// The prefix of the error message after a panic.
pub const READER_PANIC_MESSAGE: &str = "the reader failed on unexpected data";

static ACTIVE_GUARD_COUNT: AtomicUsize = AtomicUsize::new(0);
thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });

/// If `work` fails, the caller must discard any state that it modified.
pub fn catch_reader_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(install_panic_hook);
    let was_guarded = IS_GUARDED.replace(true);
    ACTIVE_GUARD_COUNT.fetch_add(1, Relaxed);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    ACTIVE_GUARD_COUNT.fetch_sub(1, Relaxed);
    IS_GUARDED.set(was_guarded);
    result.unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(anyhow!("{READER_PANIC_MESSAGE} ({})", message.unwrap_or("no panic message")))
    })
}

fn install_panic_hook() {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        // Rayon propagates a worker's panic to the guarded thread that submitted the work.
        let is_caught =
            IS_GUARDED.get() || (rayon::current_thread_index().is_some() && ACTIVE_GUARD_COUNT.load(Relaxed) > 0);
        if !is_caught || std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value == "full") {
            previous_hook(info);
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converts_panic_to_error_with_message() {
        let error =
            catch_reader_panic::<()>(|| rayon::join(|| Ok(()), || panic!("block {} is short", 3)).0).unwrap_err();
        assert_eq!(error.to_string(), format!("{READER_PANIC_MESSAGE} (block 3 is short)"));
    }
}
