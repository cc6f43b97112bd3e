//! A private X server with a window manager and a temporary home directory, and the viewer process that runs on it.

use std::{
    collections::BTreeSet,
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use image::RgbImage;
use tempfile::TempDir;

/// Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(300);

pub fn wait_until<T>(description: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        if let Some(value) = condition() {
            return value;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {description}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Kills the process on drop, including when the test panics.
pub struct ProcessGuard(pub Child);

impl ProcessGuard {
    pub fn spawn_command(command: &mut Command) -> Self {
        Self(
            command
                .spawn()
                .unwrap_or_else(|error| panic!("the window tests need {:?}: {error}", command.get_program())),
        )
    }
}

impl Drop for ProcessGuard {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct VirtualDesktop {
    display: String,
    _processes: [ProcessGuard; 2],
    home: TempDir,
}

impl VirtualDesktop {
    pub fn start_session() -> Self {
        let home = tempfile::tempdir().unwrap();
        let arguments = ["-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp", "-noreset"];
        let mut server = ProcessGuard::spawn_command(
            Command::new("Xvfb")
                .args(arguments)
                .arg("-fbdir")
                .arg(home.path())
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
        );
        let display_number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().expect("Xvfb should start").unwrap();
        let display = format!(":{display_number}");
        // With its default bindings openbox grabs each click briefly, so a later key press could arrive first.
        let openbox_config =
            r#"<openbox_config xmlns="http://openbox.org/3.4/rc"><mouse/><keyboard/></openbox_config>"#;
        fs::write(home.path().join("openbox.xml"), openbox_config).unwrap();
        let arguments = ["--config-file", "openbox.xml", "--startup", "touch openbox-is-ready"];
        let ready_marker = home.path().join("openbox-is-ready");
        let manager = ProcessGuard::spawn_command(
            create_isolated_command(&display, home.path(), "openbox").args(arguments).stdout(Stdio::null()),
        );
        wait_until("openbox", || ready_marker.exists().then_some(()));
        Self { display, _processes: [manager, server], home }
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Reads Xvfb's framebuffer, an XWD file that ends with the pixel data.
    pub fn capture_screen(&self) -> RgbImage {
        let (file, [width, height]) = (fs::read(self.home().join("Xvfb_screen0")).unwrap(), [1280, 900]);
        let pixels = file[file.len() - (4 * width * height) as usize..].as_chunks().0.iter();
        RgbImage::from_raw(width, height, pixels.flat_map(|&[blue, green, red, _]| [red, green, blue]).collect())
            .unwrap()
    }

    pub fn create_command(&self, program: &str) -> Command {
        create_isolated_command(&self.display, self.home(), program)
    }

    /// Returns `None` if xdotool fails, as it does when a search has no match.
    fn try_run_xdotool(&self, arguments: &[&str]) -> Option<String> {
        let output = self.create_command("xdotool").args(arguments).output().expect("the window tests need xdotool");
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    pub fn run_xdotool(&self, command_line: &str) {
        assert!(self.try_run_xdotool(&command_line.split(' ').collect::<Vec<_>>()).is_some(), "xdotool {command_line}");
    }

    pub fn type_line(&self, text: &str) {
        self.try_run_xdotool(&["type", "--", text]).expect("xdotool should type");
        self.run_xdotool("key Return");
    }

    /// Waits until a window whose title ends with `title` has keyboard focus, and returns its ID.
    pub fn wait_for_focus(&self, title: &str) -> String {
        wait_until(&format!("a window titled {title}"), || {
            let window = self.try_run_xdotool(&["getwindowfocus"])?;
            self.try_run_xdotool(&["getwindowname", &window])?.ends_with(title).then_some(window)
        })
    }

    /// Types `path` into the native file dialog. GTK can drop keys while busy, so this retries until the dialog closes.
    pub fn submit_file_dialog(&self, path: &Path) {
        let dialog = wait_until("the file dialog to have keyboard focus", || {
            let dialogs = self.try_run_xdotool(&["search", "--class", "zenity"])?;
            self.try_run_xdotool(&["getwindowfocus"]).filter(|focus| dialogs.lines().any(|dialog| dialog == focus))
        });
        let is_closed = || self.try_run_xdotool(&["getwindowname", &dialog]).is_none();
        wait_until("the dialog to close", || {
            self.run_xdotool("key ctrl+l ctrl+a");
            self.type_line(path.to_str().unwrap());
            let typed_at = Instant::now();
            wait_until("the dialog to respond", || (is_closed() || typed_at.elapsed().as_secs() >= 10).then(is_closed))
                .then_some(())
        });
    }

    pub fn launch_viewer(&self, arguments: &[&str]) -> ViewerProcess<'_> {
        self.launch_viewer_command(self.create_command(env!("CARGO_BIN_EXE_micro3d")).args(arguments))
    }

    pub fn launch_viewer_command(&self, command: &mut Command) -> ViewerProcess<'_> {
        let log = self.home().join("viewer.log");
        let process = ProcessGuard::spawn_command(command.stderr(fs::File::create(&log).unwrap()));
        ViewerProcess { desktop: self, window_id: self.wait_for_focus(" - micro3d"), process, log_path: log }
    }
}

/// Isolates the command from the real user's settings, session bus and display.
fn create_isolated_command(display: &str, home: &Path, program: &str) -> Command {
    let mut command = Command::new(program);
    let inherited = ["PATH", "LD_LIBRARY_PATH", "__EGL_VENDOR_LIBRARY_FILENAMES"];
    command.env_clear().envs(inherited.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.envs([("DISPLAY", display), ("LANG", "C.UTF-8"), ("WINIT_X11_SCALE_FACTOR", "1"), ("NO_AT_BRIDGE", "1")]);
    command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", home.join("no-bus").display()));
    command.env("HOME", home).current_dir(home).stdin(Stdio::null()).stderr(Stdio::null());
    command
}

pub struct ViewerProcess<'a> {
    desktop: &'a VirtualDesktop,
    pub window_id: String,
    process: ProcessGuard,
    log_path: PathBuf,
}

impl ViewerProcess<'_> {
    pub fn read_log(&self) -> String {
        fs::read_to_string(&self.log_path).unwrap()
    }

    pub fn wait_for_log(&self, text: &str) {
        wait_until(&format!("`{text}` in the log"), || self.read_log().contains(text).then_some(()));
    }

    pub fn wait_for_model(&self, name: &str) {
        self.desktop.wait_for_focus(&format!("{name} - micro3d"));
    }

    pub fn query_geometry(&self) -> String {
        self.desktop.try_run_xdotool(&["getwindowgeometry", &self.window_id]).unwrap()
    }

    /// Drags with the left button, in window coordinates.
    pub fn drag_mouse(&self, [x, y]: [u32; 2], [to_x, to_y]: [u32; 2]) {
        let move_command = format!("mousemove --window {}", self.window_id);
        self.desktop.run_xdotool(&format!("{move_command} {x} {y} mousedown 1 {move_command} {to_x} {to_y} mouseup 1"));
    }

    /// Presses Ctrl+S and reads the new file.
    pub fn take_screenshot(&self) -> RgbImage {
        let directory = self.desktop.home().join("micro3d");
        let list_screenshots = || -> BTreeSet<PathBuf> {
            let paths = directory.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
            paths.filter(|path| path.extension().is_some_and(|extension| extension == "png")).collect()
        };
        let existing_paths = list_screenshots();
        self.desktop.run_xdotool("key ctrl+s");
        let path = wait_until("a new screenshot", || list_screenshots().difference(&existing_paths).next().cloned());
        self.wait_for_log(&format!("Saved {}", path.display()));
        image::open(path).unwrap().into_rgb8()
    }

    /// Returns the process's CPU time in clock ticks: fields 14 and 15 of proc_pid_stat(5).
    pub fn read_cpu_ticks(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/stat", self.process.0.id())).unwrap();
        status.rsplit(") ").next().unwrap().split(' ').skip(11).take(2).map(|field| field.parse::<u64>().unwrap()).sum()
    }

    pub fn quit_and_wait(mut self) {
        self.desktop.wait_for_focus("micro3d");
        self.desktop.run_xdotool("key ctrl+q");
        let status = wait_until("the viewer to quit", || self.process.0.try_wait().unwrap());
        assert!(status.success(), "{status}");
    }
}

impl Drop for ViewerProcess<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The viewer's log:\n{}", self.read_log());
        }
    }
}
