//! Background tasks with cancellation, progress and a wake callback. A panic in a task becomes its error.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, LazyLock, Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use rayon::{ThreadPool, ThreadPoolBuilder};

static BACKGROUND_THREAD_POOL: LazyLock<ThreadPool> = LazyLock::new(create_thread_pool);
static FRAME_THREAD_POOL: LazyLock<ThreadPool> = LazyLock::new(create_thread_pool);

fn create_thread_pool() -> ThreadPool {
    ThreadPoolBuilder::new().build().expect("failed to create a thread pool")
}

/// Runs `work`, which a frame blocks on, in a thread pool where it cannot queue behind any [`Task`].
pub fn run_frame_work<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    FRAME_THREAD_POOL.install(work)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskPriority {
    /// Runs on the calling thread, for work that is shorter than a frame. The result is ready when spawning returns.
    Immediate,
    /// Runs on a new thread, so it may block. Its parallel iterators use rayon's global thread pool.
    Normal,
    /// Runs in a separate thread pool, so that it cannot delay other work. It must not block.
    Background,
}

/// Called from any thread when a result is ready, so that an idle event loop does not have to poll.
pub type Waker = Arc<dyn Fn() + Send + Sync>;

/// Spawns tasks that share a [`Waker`]. The default has none, for callers that poll or wait.
#[derive(Clone, Default)]
pub struct TaskPool {
    waker: Option<Waker>,
}

impl TaskPool {
    pub fn with_waker(waker: Waker) -> Self {
        Self { waker: Some(waker) }
    }

    /// The values that `work` captures are dropped before its result is delivered.
    pub fn spawn_task<T: Send + 'static>(
        &self,
        priority: TaskPriority,
        work: impl FnOnce(&ProgressReporter) -> Result<T> + Send + 'static,
    ) -> Task<T> {
        let (sender, receiver) = mpsc::channel();
        let (progress, waker) = (ProgressReporter::default(), self.waker.clone());
        let task = Task { receiver, progress: progress.clone() };
        let run_task = move || {
            let result = catch_unwind(AssertUnwindSafe(|| work(&progress)))
                .unwrap_or_else(|_| Err(anyhow!("internal error: a background task panicked")));
            if sender.send(result).is_ok()
                && let Some(waker) = waker
            {
                waker();
            }
        };
        match priority {
            TaskPriority::Immediate => run_task(),
            TaskPriority::Normal => drop(std::thread::spawn(run_task)),
            TaskPriority::Background => BACKGROUND_THREAD_POOL.spawn(run_task),
        }
        task
    }
}

/// A handle to running work. Dropping it requests cancellation and discards the result, without blocking.
#[must_use = "dropping a task cancels it"]
pub struct Task<T> {
    receiver: mpsc::Receiver<Result<T>>,
    progress: ProgressReporter,
}

impl<T> Task<T> {
    /// Returns the result exactly once, as soon as it is ready. Never blocks.
    pub fn poll_result(&self) -> Option<Result<T>> {
        self.receiver.try_recv().ok()
    }

    /// Like [`Self::poll_result`], but blocks for at most `timeout`.
    pub fn wait_for_result(&self, timeout: Duration) -> Option<Result<T>> {
        self.receiver.recv_timeout(timeout).ok()
    }

    /// A task that is cancelled through this still delivers its result, which is usually an error.
    pub fn progress(&self) -> &ProgressReporter {
        &self.progress
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// A [`Task`] that is spawned when its result is first requested, and that caches the result.
pub struct LazyTask<T> {
    task: OnceLock<Mutex<Task<T>>>,
    result: OnceLock<Result<T>>,
}

impl<T> Default for LazyTask<T> {
    fn default() -> Self {
        Self { task: OnceLock::new(), result: OnceLock::new() }
    }
}

impl<T> LazyTask<T> {
    /// Calls `spawn` on the first call only. Returns `None` while the task is running.
    pub fn get_or_spawn(&self, spawn: impl FnOnce() -> Task<T>) -> Option<&Result<T>> {
        let task = self.task.get_or_init(|| Mutex::new(spawn())).lock().unwrap_or_else(PoisonError::into_inner);
        task.poll_result().map_or(self.result.get(), |result| Some(self.result.get_or_init(|| result)))
    }
}

/// The progress and the cancellation token of one task. Clones share both. Cancellation is cooperative.
#[derive(Clone, Debug, Default)]
pub struct ProgressReporter {
    state: Arc<Mutex<(&'static str, f32)>>,
    is_cancelled: Arc<AtomicBool>,
}

impl ProgressReporter {
    /// Records the current `stage` and the completed `fraction` of the whole task. Fails if the task is cancelled.
    pub fn report_progress(&self, stage: &'static str, fraction: f32) -> Result<()> {
        self.check_cancelled()?;
        *self.state.lock().unwrap_or_else(PoisonError::into_inner) = (stage, fraction);
        Ok(())
    }

    /// Returns the stage and the fraction that were last reported.
    pub fn get_progress(&self) -> (&'static str, f32) {
        *self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    /// Fails if the task is cancelled.
    pub fn check_cancelled(&self) -> Result<()> {
        ensure!(!self.is_cancelled(), "cancelled");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{TaskPriority::*, *};

    const TIMEOUT: Duration = Duration::from_secs(60);

    fn wait_for_cancellation(progress: &ProgressReporter) {
        while !progress.is_cancelled() {
            std::thread::yield_now();
        }
    }

    #[test]
    fn delivers_result_once_before_waking() {
        for priority in [Immediate, Normal, Background] {
            let (sender, wakes) = mpsc::channel();
            let task = TaskPool::with_waker(Arc::new(move || _ = sender.send(()))).spawn_task(priority, |_| Ok(7));
            wakes.recv_timeout(TIMEOUT).unwrap();
            assert_eq!(task.poll_result().unwrap().unwrap(), 7);
            assert!(task.poll_result().is_none());
        }
    }

    #[test]
    fn converts_panic_to_error() {
        for priority in [Immediate, Normal, Background] {
            let task = TaskPool::default().spawn_task::<()>(priority, |_| panic!("expected by the test"));
            assert!(task.wait_for_result(TIMEOUT).unwrap().unwrap_err().to_string().contains("panicked"));
        }
    }

    #[test]
    fn cancelled_task_keeps_progress_and_delivers_error() {
        let (sender, reports) = mpsc::channel();
        let task = TaskPool::default().spawn_task(Normal, move |progress| {
            progress.report_progress("Reading", 0.5)?;
            sender.send(())?;
            wait_for_cancellation(progress);
            progress.report_progress("Finishing", 1.0)
        });
        reports.recv_timeout(TIMEOUT).unwrap();
        assert!(task.wait_for_result(Duration::ZERO).is_none());
        task.progress().cancel();
        assert_eq!(task.wait_for_result(TIMEOUT).unwrap().unwrap_err().to_string(), "cancelled");
        assert_eq!(task.progress().get_progress(), ("Reading", 0.5));
    }

    #[test]
    fn dropping_task_cancels_work() {
        let (sender, completions) = mpsc::channel();
        drop(TaskPool::default().spawn_task(Normal, move |progress| {
            wait_for_cancellation(progress);
            Ok(sender.send(())?)
        }));
        assert_eq!(completions.recv_timeout(TIMEOUT), Ok(()));
    }

    #[test]
    fn saturated_background_pool_does_not_block_other_work() {
        let pool = TaskPool::default();
        let spawn_busy_task = |_| {
            pool.spawn_task(Background, |progress| {
                wait_for_cancellation(progress);
                Ok(())
            })
        };
        let _busy_tasks: Vec<_> = (0..BACKGROUND_THREAD_POOL.current_num_threads()).map(spawn_busy_task).collect();
        let task = pool.spawn_task(Normal, |_| Ok((rayon::join(|| 1, || 2), run_frame_work(|| 3))));
        assert_eq!(task.wait_for_result(TIMEOUT).unwrap().unwrap(), ((1, 2), 3));
    }

    #[test]
    fn lazy_task_spawns_once_and_caches_value_or_error() {
        let (pool, succeeding, failing) = (TaskPool::default(), LazyTask::default(), LazyTask::<u32>::default());
        succeeding.get_or_spawn(|| pool.spawn_task(Immediate, |_| Ok(7)));
        failing.get_or_spawn(|| pool.spawn_task(Immediate, |_| panic!("expected by the test")));
        assert!(matches!(succeeding.get_or_spawn(|| unreachable!()), Some(Ok(7))));
        assert!(matches!(failing.get_or_spawn(|| unreachable!()), Some(Err(_))));
    }
}
