//! Runs the program in a temporary home directory that has two small models, with no display.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use image::RgbaImage;
use tempfile::TempDir;

/// Renders the base colour on a transparent background, which is exact and fast.
pub const UNLIT_FLAGS: &str = "--resolution 32,32 --no-background --quality interactive \
                        --set view.channel=base_color --set antialiasing.enabled=false";

pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];

pub struct TestHome(TempDir);

pub struct CommandOutput {
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl TestHome {
    /// Has `red.ply` and `green.ply`: squares of side 10 that face +Z, side by side, far from the origin.
    pub fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        home.write_file("red.ply", format_square_ply(1000, "255 0 0"));
        home.write_file("green.ply", format_square_ply(1010, "0 255 0"));
        home
    }

    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.resolve_path(name).parent().unwrap()).unwrap();
        fs::write(self.resolve_path(name), contents).unwrap();
    }

    /// Returns the sorted names in `directory`, including hidden ones.
    pub fn list_directory(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.resolve_path(directory)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are separated by spaces. Tests share one cache, so that environments and shaders are built once.
    pub fn create_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_micro3d"));
        command.args(arguments.split_whitespace()).current_dir(&self.0).env("HOME", self.0.path());
        command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        for name in
            ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"]
        {
            command.env_remove(name);
        }
        command
    }

    pub fn run_command(&self, arguments: &str) -> CommandOutput {
        CommandOutput::from_command(&mut self.create_command(arguments))
    }

    /// Points the EGL loader at a driver directory that has no driver.
    pub fn run_without_opengl(&self, arguments: &str) -> CommandOutput {
        let mut command = self.create_command(arguments);
        command.env_remove("__EGL_VENDOR_LIBRARY_FILENAMES").env("__EGL_VENDOR_LIBRARY_DIRS", self.resolve_path(""));
        CommandOutput::from_command(&mut command)
    }

    pub fn render_to_file(&self, name: &str, arguments: &str) -> image::DynamicImage {
        self.run_command(&format!("render {arguments} --output {name}")).assert_silent_success();
        image::open(self.resolve_path(name)).unwrap()
    }

    pub fn render_image(&self, arguments: &str) -> RgbaImage {
        self.render_to_file("out.png", arguments).into_rgba8()
    }
}

impl CommandOutput {
    pub fn from_command(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let decode = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { exit_code: status.code(), stdout: decode(&stdout), stderr: decode(&stderr) }
    }

    #[track_caller]
    pub fn assert_failed(&self, exit_code: i32, expected_texts: &[&str]) {
        assert_eq!((self.exit_code, &*self.stdout), (Some(exit_code), ""), "{}", self.stderr);
        assert!(expected_texts.iter().all(|text| self.stderr.contains(text)), "{expected_texts:?} in {}", self.stderr);
    }

    #[track_caller]
    pub fn assert_succeeded(&self, expected_texts: &[&str]) {
        self.assert_failed(0, expected_texts);
    }

    #[track_caller]
    pub fn assert_silent_success(&self) {
        assert_eq!((self.exit_code, &*self.stdout, &*self.stderr), (Some(0), "", ""));
    }

    pub fn parse_json_lines(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn format_square_ply(left: i32, color: &str) -> String {
    let vertices = [(0, 0), (10, 0), (10, 10), (0, 10)].map(|(x, y)| format!("{} {} 50 {color}\n", left + x, 200 + y));
    format!(
        "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
         property uchar red\nproperty uchar green\nproperty uchar blue\n\
         element face 1\nproperty list uchar int vertex_indices\nend_header\n{}4 0 1 2 3\n",
        vertices.concat()
    )
}
