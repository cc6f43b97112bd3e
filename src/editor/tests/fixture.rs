//! An editor with a temporary directory, and the helpers that the tests share.

use std::{
    path::PathBuf,
    sync::{Arc, mpsc},
    time::Duration,
};

use tempfile::TempDir;

use crate::{
    editor::{scene_loader::SceneOptions, *},
    scene::{Id, Material},
    settings::{SettingDescriptor, SettingValue, Settings},
    util::file_system::write_atomically,
};

const WAKE_TIMEOUT: Duration = Duration::from_secs(300);
pub const RECOVERY_DIRECTORY: &str = ".unsaved";
/// Two triangles, 1 unit wide.
pub const PLY: &str = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
    element face 2\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n3 2 1 0\n";

pub struct EditorFixture {
    pub editor: Editor,
    wake_receiver: mpsc::Receiver<()>,
    directory: TempDir,
}

impl EditorFixture {
    pub fn new() -> Self {
        let (editor, wake_receiver) = create_editor(Settings::default());
        Self { editor, wake_receiver, directory: tempfile::tempdir().unwrap() }
    }

    /// Opens `model.gltf`, whose texture is `paint.png`.
    pub fn with_model() -> Self {
        let mut fixture = Self::new();
        fixture.write_image("paint.png");
        fixture.open_path(fixture.write_model("model.gltf", "paint.png"));
        fixture
    }

    /// Replaces the editor without shutting it down, as a crash would. The new one has a recovery store.
    pub fn restart_editor(&mut self, settings: Settings) {
        (self.editor, self.wake_receiver) = create_editor(settings);
        self.editor.save_state.set_recovery_store(RecoveryStore(Some(self.resolve_path(RECOVERY_DIRECTORY))));
    }

    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.resolve_path(name);
        write_atomically(&path, contents.as_ref()).unwrap();
        path
    }

    pub fn write_image(&self, name: &str) -> PathBuf {
        self.write_image_with_width(name, 2)
    }

    pub fn write_image_with_width(&self, name: &str, width: u32) -> PathBuf {
        let (image, mut png) = (image::RgbaImage::from_pixel(width, 2, image::Rgba([200, 30, 30, 255])), Vec::new());
        image.write_to(&mut std::io::Cursor::new(&mut png), image::ImageFormat::Png).unwrap();
        self.write_file(name, png)
    }

    /// Writes a glTF triangle of 4 by 1 units, with a camera, a variant, and a clip that moves it 4 units in 2 seconds.
    pub fn write_model(&self, name: &str, texture_uri: &str) -> PathBuf {
        let buffer: [f32; 23] = [
            0., 0., 0., 4., 0., 0., 0., 1., 0., // positions
            0., 0., 1., 0., 0., 1., // texture coordinates
            0., 2., // times
            0., 0., 0., 4., 0., 0., // translations
        ];
        self.write_file("buffer.bin", bytemuck::cast_slice(&buffer));
        let create_accessor = |offset: u32, count: u32, kind: &str| serde_json::json!({"bufferView": 0, "byteOffset": offset * 4, "componentType": 5126, "count": count, "type": kind});
        let model = serde_json::json!({
            "asset": {"version": "2.0"},
            "buffers": [{"uri": "buffer.bin", "byteLength": 92}],
            "bufferViews": [{"buffer": 0, "byteLength": 92}],
            "accessors": [create_accessor(0, 3, "VEC3"), create_accessor(9, 3, "VEC2"), create_accessor(15, 2, "SCALAR"), create_accessor(17, 2, "VEC3")],
            "images": [{"uri": texture_uri}],
            "textures": [{"source": 0}],
            "materials": [{"name": "Paint", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0}}, {"name": "Paint"}],
            "extensions": {"KHR_materials_variants": {"variants": [{"name": "Bare"}]}},
            "meshes": [{"primitives": [{
                "attributes": {"POSITION": 0, "TEXCOORD_0": 1},
                "material": 0,
                "extensions": {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}},
            }]}],
            "cameras": [{"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}}],
            "nodes": [{"mesh": 0}, {"camera": 0, "translation": [2, 0, 10]}],
            "scenes": [{"nodes": [0, 1]}],
            "animations": [{"samplers": [{"input": 2, "output": 3}], "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]}],
        });
        self.write_file(name, model.to_string())
    }

    pub fn wait_until(&mut self, is_done: fn(&Editor) -> bool) {
        self.editor.poll_tasks();
        while !is_done(&self.editor) {
            self.wake_receiver.recv_timeout(WAKE_TIMEOUT).expect("a finished task should wake the editor");
            self.editor.poll_tasks();
        }
    }

    pub fn wait_for_loads(&mut self) {
        self.wait_until(|editor| editor.loads.is_empty());
    }

    pub fn wait_for_environment(&mut self) {
        self.wait_until(|editor| !editor.environment.is_baking());
    }

    pub fn open_path(&mut self, path: PathBuf) {
        self.editor.open_paths(vec![path], SceneOptions::default());
        self.wait_for_loads();
    }

    pub fn add_model(&mut self, path: PathBuf) {
        self.editor.add_models(vec![path]);
        self.wait_for_loads();
    }

    /// Also waits for the loads that `command` starts.
    pub fn run_command(&mut self, command: EditorCommand) {
        execute_command(&mut self.editor, command);
        self.wait_for_loads();
    }

    pub fn document(&self) -> &Document {
        &self.editor.document
    }

    pub fn active_object(&self) -> &SceneObject {
        self.document().active_object().unwrap()
    }

    pub fn get_material(&self, index: usize) -> &Material {
        &self.active_object().instance().appearance.materials[Id::new(index)]
    }

    pub fn poll_title(&mut self) -> String {
        self.editor.poll_tasks();
        self.editor.save_state.format_title(self.document()).unwrap()
    }

    /// Returns the pending preference changes as `key=value`.
    pub fn take_preference_changes(&mut self) -> Vec<String> {
        let changes = self.editor.preference_tracker.take_changes(self.editor.document.settings());
        changes.iter().map(|(setting, value)| format!("{}={value}", setting.key)).collect()
    }

    pub fn edit_object(&mut self, edit: ObjectEdit) {
        self.editor.document.apply_edit(DocumentEdit::Object(self.active_object().id, edit));
        self.editor.document.end_undo_step();
    }

    pub fn set_roughness(&mut self, roughness: Option<f32>) {
        let key = self.active_object().model().material_keys[0].clone();
        self.edit_object(ObjectEdit::MaterialValue(key, "roughness", roughness.map(SettingValue::Number)));
    }

    pub fn set_setting(&mut self, key: &str, text: &str) {
        let setting = SettingDescriptor::from_known_key(key);
        self.editor.document.apply_edit(DocumentEdit::Setting(setting, setting.parse_value(text).unwrap()));
        self.editor.document.end_undo_step();
        self.editor.poll_tasks();
    }
}

fn create_editor(settings: Settings) -> (Editor, mpsc::Receiver<()>) {
    let (sender, receiver) = mpsc::channel();
    (Editor::new(settings, Arc::new(move || _ = sender.send(()))), receiver)
}
