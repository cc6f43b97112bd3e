//! Reports file changes after a debounce delay, without polling.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak, mpsc},
    time::{Duration, Instant},
};

use notify::{
    Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::{AccessKind, AccessMode, ModifyKind},
};

use crate::util::file_system::{resolve_path, to_absolute_path};

/// How long a file must be unmodified before its change is reported.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(200);
/// Linux reports when a writer closes a file, so a writer that pauses with the file open can be given longer.
const OPEN_FILE_DEBOUNCE_DELAY: Duration =
    if cfg!(target_os = "linux") { Duration::from_secs(10) } else { DEBOUNCE_DELAY };

pub struct FileWatcher(Arc<Mutex<FileWatcherState>>);

struct FileWatcherState {
    /// `None` if the platform's watcher is unavailable.
    backend: Option<RecommendedWatcher>,
    /// Pairs of a requested path and the resolved path that events carry. A symbolic link has a second pair for its target.
    targets: Vec<(PathBuf, PathBuf)>,
    directories: BTreeSet<PathBuf>,
    changed_paths: BTreeSet<PathBuf>,
}

impl FileWatcher {
    /// `wake` is called from another thread when [`Self::take_changed_paths`] has a result.
    pub fn new(wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        let (sender, events) = mpsc::channel();
        let backend = notify::recommended_watcher(sender)
            .inspect_err(|error| log::warn!("Cannot watch files for changes: {error}"))
            .ok();
        let state = FileWatcherState {
            backend,
            targets: Vec::new(),
            directories: BTreeSet::new(),
            changed_paths: BTreeSet::new(),
        };
        let state = Arc::new(Mutex::new(state));
        let weak_state = Arc::downgrade(&state);
        std::thread::spawn(move || debounce_events(&events, &weak_state, &*wake));
        Self(state)
    }

    /// Replaces the watched set with `paths`: files, or directories without recursion. They do not have to exist yet.
    pub fn watch_paths(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let mut state = lock_state(&self.0);
        state.targets.clear();
        for path in paths {
            let resolved_paths = BTreeSet::from([resolve_parent_directory(&path), resolve_path(&path)]);
            state.targets.extend(resolved_paths.into_iter().map(|resolved_path| (path.clone(), resolved_path)));
        }
        state.update_watches();
    }

    /// The paths modified, created or removed since the last call, spelled as they were given to [`Self::watch_paths`].
    pub fn take_changed_paths(&self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut lock_state(&self.0).changed_paths)
    }
}

impl FileWatcherState {
    /// Watches directories, because editors save by renaming a new file over the old one, which would end a file watch.
    fn update_watches(&mut self) {
        let Some(backend) = &mut self.backend else { return };
        let find_nearest_directory = |(_, resolved_path): &(_, PathBuf)| {
            resolved_path.ancestors().find(|ancestor| ancestor.is_dir()).map(Path::to_owned)
        };
        let directories: BTreeSet<_> = self.targets.iter().filter_map(find_nearest_directory).collect();
        for stale in self.directories.difference(&directories) {
            // This fails harmlessly if the directory has been removed.
            backend.unwatch(stale).unwrap_or_default();
        }
        for directory in &directories {
            if let Err(error) = backend.watch(directory, RecursiveMode::NonRecursive) {
                log::warn!("Cannot watch {} for changes: {error}", directory.display());
            }
        }
        self.directories = directories;
    }

    /// The requested paths that an event at `path` affects. `path` may be one of their ancestors.
    fn find_affected_paths(&self, path: &Path) -> Vec<PathBuf> {
        let affected_paths = |(requested_path, resolved_path): &(PathBuf, PathBuf)| match path.file_name() {
            Some(entry) if path.parent() == Some(resolved_path) => Some(requested_path.join(entry)),
            _ => resolved_path.starts_with(path).then(|| requested_path.clone()),
        };
        self.targets.iter().filter_map(affected_paths).collect()
    }
}

/// Reports each change when its debounce delay expires. Returns when the watcher is dropped.
fn debounce_events(
    events: &mpsc::Receiver<notify::Result<Event>>,
    state: &Weak<Mutex<FileWatcherState>>,
    wake: &dyn Fn(),
) {
    let mut deadlines = BTreeMap::<PathBuf, Instant>::new();
    loop {
        let timeout = deadlines
            .values()
            .min()
            .map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let event = events.recv_timeout(timeout);
        let Some(state) = state.upgrade() else { return };
        let mut state = lock_state(&state);
        match event {
            Ok(Ok(event)) => {
                if let Some(delay) = select_debounce_delay(event.kind) {
                    let affected_paths = event.paths.iter().flat_map(|path| state.find_affected_paths(path));
                    deadlines.extend(affected_paths.map(|path| (path, Instant::now() + delay)));
                }
            }
            Err(mpsc::RecvTimeoutError::Disconnected) => return,
            Ok(Err(_)) | Err(mpsc::RecvTimeoutError::Timeout) => {}
        }
        let expired_paths: Vec<_> =
            deadlines.extract_if(.., |_, deadline| *deadline <= Instant::now()).map(|(path, _)| path).collect();
        if !expired_paths.is_empty() {
            state.update_watches();
            state.changed_paths.extend(expired_paths);
            drop(state);
            wake();
        }
    }
}

/// `None` for an event that modifies nothing, such as a read.
fn select_debounce_delay(kind: EventKind) -> Option<Duration> {
    match kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => Some(DEBOUNCE_DELAY),
        EventKind::Access(_) => None,
        EventKind::Modify(ModifyKind::Data(_)) => Some(OPEN_FILE_DEBOUNCE_DELAY),
        _ => Some(DEBOUNCE_DELAY),
    }
}

/// Resolves every component but the last, which may be a symbolic link.
fn resolve_parent_directory(path: &Path) -> PathBuf {
    let path = to_absolute_path(path);
    path.parent()
        .zip(path.file_name())
        .map_or_else(|| resolve_path(&path), |(directory, resolved_path)| resolve_path(directory).join(resolved_path))
}

fn lock_state(state: &Mutex<FileWatcherState>) -> MutexGuard<'_, FileWatcherState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::util::file_system::write_atomically;

    /// Returns a function that blocks until the next change.
    fn start_watcher(paths: &[&Path]) -> impl Fn() -> Vec<PathBuf> + use<> {
        let (sender, wakes) = mpsc::channel();
        let watcher = FileWatcher::new(Arc::new(move || sender.send(()).unwrap_or_default()));
        watcher.watch_paths(paths.iter().map(PathBuf::from));
        move || {
            wakes.recv_timeout(Duration::from_secs(60)).unwrap();
            Vec::from_iter(watcher.take_changed_paths())
        }
    }

    #[test]
    fn tracks_file_across_renames_and_ignores_siblings() {
        let directory = tempfile::tempdir().unwrap();
        let file = directory.path().join("model.obj");
        fs::write(&file, "first").unwrap();
        let wait_for_changes = start_watcher(&[&file]);
        for text in ["second", "third"] {
            fs::write(directory.path().join("other.obj"), text).unwrap();
            write_atomically(&file, text.as_bytes()).unwrap();
            assert_eq!(wait_for_changes(), [&*file]);
        }
    }

    #[test]
    fn watches_directory_created_later() {
        let root = tempfile::tempdir().unwrap();
        let directory = root.path().join("own/shaders");
        let wait_for_changes = start_watcher(&[&directory]);
        fs::create_dir_all(&directory).unwrap();
        assert_eq!(wait_for_changes(), [&*directory]);
        fs::write(directory.join("toon.frag"), "").unwrap();
        assert_eq!(wait_for_changes(), [directory.join("toon.frag")]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn waits_for_writer_to_close_symlinked_file() {
        use std::io::Write;

        let directory = tempfile::tempdir().unwrap();
        let [target, link, other] =
            ["target", "link", "other"].map(|resolved_path| directory.path().join(resolved_path));
        let mut file = fs::File::create(&target).unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        let wait_for_changes = start_watcher(&[&link, &other]);
        file.write_all(b"half").unwrap();
        fs::write(&other, "whole").unwrap();
        assert_eq!(wait_for_changes(), [other]);
        drop(file);
        assert_eq!(wait_for_changes(), [link]);
    }
}
