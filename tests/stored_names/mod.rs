//! The frozen list of names that users' scripts, files and shaders depend on. Add names here; never change or remove one.

use std::collections::BTreeSet;

use micro3d::{
    editor::{SceneFile, WindowState},
    geometry::procedural_meshes::PROCEDURAL_MESHES,
    scene::TextureSlot,
    settings::{SettingDescriptor, Settings},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::support::TestHome;

const SCENE_FLAGS: &str = "--resolution --camera-position --camera-focal-point --camera-view-angle --camera-orthographic \
    --up --section --hdri-file --renderer --samples --animation-time --set --config --assembly --model --asset-path \
    --trust-shaders";

/// The subcommand, whether it takes [`SCENE_FLAGS`], and the other words of its usage.
const COMMANDS: [(&str, bool, &str); 6] = [
    ("", true, "render info convert bench devices -h --help -V --version"),
    (
        "render",
        true,
        "-o --output --contact-sheet --merge --quality interactive final --no-background --device --turntable --clip \
         --animation-indices --frames --frame-rate",
    ),
    ("bench", true, "--frames --orbit --clip --json -o --output --no-background --device"),
    ("info", false, "--json --strict --units --up --assembly --model --asset-path"),
    ("convert", false, "--units --scale --up --animation-time --set --assembly --model --asset-path"),
    ("devices", false, "--json"),
];

const SWEEP_PARAMETERS: &str = "pipe distance turns outward upward points circles";

const PROCEDURAL_MESH_PARAMETERS: [(&str, &str); 11] = [
    ("tetrahedron", "radius"),
    ("hexahedron", "radius"),
    ("octahedron", "radius"),
    ("dodecahedron", "radius"),
    ("icosahedron", "radius"),
    ("sphere", "radius subdivisions"),
    ("garlic", "radius tip pinch points"),
    ("torus", SWEEP_PARAMETERS),
    ("spiral", SWEEP_PARAMETERS),
    ("spring", SWEEP_PARAMETERS),
    ("conical-spiral", SWEEP_PARAMETERS),
];

const INFO_FIELDS: &str = "file format triangles lines points atoms deposited_atoms models assemblies vertices nodes meshes \
    up meters_per_unit bounds size area volume watertight inside_out open_edges non_manifold_edges wrongly_wound_edges \
    degenerate_triangles texture_bytes materials textures animations variants cameras lights missing_textures warnings \
    problems notes";

const BENCH_FIELDS: &str = "frame_ms worst_frame_ms frames load_s prepare_s renderer resolution passes";

const DEVICE_FIELDS: &str = "renderer vendor version glsl_version is_software max_texture_size max_array_layers \
    max_texture_units max_samples max_storage_block_bytes uniform_offset_alignment has_anisotropic_filtering has_s3tc \
    has_indirect_count has_parallel_compilation has_program_binaries has_pinned_memory";

const TEXTURE_SLOTS: &str = "base_color opacity normal roughness metallic occlusion emissive specular specular_color \
    clearcoat clearcoat_roughness clearcoat_normal sheen_color sheen_roughness transmission thickness iridescence \
    iridescence_thickness anisotropy diffuse_transmission diffuse_transmission_color";

const BUILT_IN_SHADERS: &str = "blinn-phong.frag cook-torrance.frag custom.frag flat.frag gouraud.frag gouraud.vert \
    matcap.frag pbr.frag phong.frag template.glsl toon.frag unlit.frag ../material/surface.glsl";

/// One triangle with a textured material and an animation. The buffer is in [`encode_gltf_buffer`].
const GLTF: &str = r#"{
    "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
    "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
    "textures": [{"source": 0}], "images": [{"uri": "color.png"}],
    "animations": [{
        "samplers": [{"input": 2, "output": 0}], "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]
    }],
    "buffers": [{"uri": "model.bin", "byteLength": 48}], "bufferViews": [{"buffer": 0, "byteLength": 48}],
    "accessors": [
        {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]},
        {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC2"},
        {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "SCALAR", "min": [0], "max": [2]}
    ]
}"#;

fn encode_gltf_buffer() -> Vec<u8> {
    [0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 2.0].map(f32::to_le_bytes).concat()
}

#[track_caller]
fn assert_contains_names<'a>(actual: impl IntoIterator<Item = &'a str>, expected: &str) {
    let actual = BTreeSet::from_iter(actual);
    let missing: Vec<_> = expected.split_whitespace().filter(|name| !actual.contains(name)).collect();
    assert!(missing.is_empty(), "{missing:?} are missing from {actual:?}");
}

#[track_caller]
fn assert_has_fields(object: &serde_json::Value, expected: &str) {
    assert_contains_names(object.as_object().unwrap().keys().map(String::as_str), expected);
}

/// Checks that `T` reads every key of `text` and writes it back with the same spelling and value.
#[track_caller]
fn assert_toml_round_trips<T: Serialize + DeserializeOwned>(text: &str) {
    let written = toml::to_string(&toml::from_str::<T>(text).unwrap()).unwrap();
    assert_eq!(written.parse::<toml::Table>().unwrap(), text.parse().unwrap());
}

#[track_caller]
fn run_successfully(home: &TestHome, arguments: &str) -> String {
    let output = home.run_command(arguments);
    assert_eq!(output.exit_code, Some(0), "{arguments}: {}", output.stderr);
    output.stdout
}

#[track_caller]
fn run_for_json(home: &TestHome, arguments: &str) -> serde_json::Value {
    serde_json::from_str(run_successfully(home, arguments).lines().next().unwrap()).unwrap()
}

#[test]
fn keeps_command_and_flag_names() {
    let home = TestHome::new();
    for (command, takes_scene_flags, names) in COMMANDS {
        let help = run_successfully(&home, &format!("{command} --help"));
        // Only the start of an entry counts, because a description may mention a flag that no longer exists.
        let entries = help.lines().flat_map(|line| {
            let mut words = line.split_whitespace().filter(|&word| word != "-");
            let first = words.next();
            first.into_iter().chain(words.next().filter(|_| first.is_some_and(|word| word.ends_with(','))))
        });
        let expected = format!("{names} {}", if takes_scene_flags { SCENE_FLAGS } else { "" });
        assert_contains_names(entries.map(|entry| entry.trim_end_matches([',', ':'])), &expected);
    }
}

#[test]
fn keeps_output_placeholders() {
    let home = TestHome::new();
    let arguments =
        "red.ply --renderer cpu --resolution 4,4 --turntable --frames 2 -o out/{model}-{frame}-{frame:3}.png";
    run_successfully(&home, &format!("render {arguments}"));
    assert_eq!(home.list_directory("out"), ["red-0-000.png", "red-1-001.png"]);
}

#[test]
fn keeps_procedural_mesh_and_demo_paths() {
    for (key, parameters) in PROCEDURAL_MESH_PARAMETERS {
        let descriptor = PROCEDURAL_MESHES.iter().find(|descriptor| descriptor.key == key).expect(key);
        assert_contains_names(descriptor.parameters.iter().map(|parameter| parameter.key), parameters);
    }
    let home = TestHome::new();
    assert_eq!(run_for_json(&home, "info --json solid:cube")["triangles"], 12);
    assert_eq!(run_for_json(&home, "info --json solid:sphere,subdivisions=1")["triangles"], 80);
    assert_eq!(run_for_json(&home, "info --json demo:spheres,count=7")["atoms"], 7);
    assert_eq!(run_for_json(&home, "info --json demo:sample")["meshes"], 5);
}

#[test]
fn keeps_json_field_names() {
    let home = TestHome::new();
    home.write_file("model.gltf", GLTF);
    home.write_file("model.bin", encode_gltf_buffer());
    image::RgbImage::new(1, 1).save(home.resolve_path("color.png")).unwrap();
    let report = run_for_json(&home, "info --json model.gltf");
    assert_has_fields(&report, INFO_FIELDS);
    assert_has_fields(&report["materials"][0], "name maps");
    assert_has_fields(&report["materials"][0]["maps"][0], "slot image guess");
    assert_has_fields(&report["textures"][0], "name width height");
    assert_has_fields(&report["animations"][0], "name duration");
    assert_contains_names(TextureSlot::ALL.map(TextureSlot::key), TEXTURE_SLOTS);

    let bench_arguments = "bench red.ply --json --frames 1 --resolution 8,8 --set detail.pass_times=true";
    assert_has_fields(&run_for_json(&home, bench_arguments), BENCH_FIELDS);
    assert_has_fields(&run_for_json(&home, "devices --json"), DEVICE_FIELDS);
}

/// Each line of `settings.txt` is a key, followed by all its choices or by one example value.
#[test]
fn keeps_setting_keys_and_values() {
    let frozen_list = include_str!("settings.txt");
    for (key, values) in frozen_list.lines().map(|line| line.split_once(' ').unwrap()) {
        for value in values.split(' ') {
            let mut settings = Settings::default();
            settings.assign_from_text(key, value).unwrap();
            assert_eq!(SettingDescriptor::from_known_key(key).get_value(&settings).to_string(), value, "{key}");
        }
    }
    // A new setting must be added to the list.
    let all_keys: Vec<_> = SettingDescriptor::iter_all().map(|setting| setting.key).collect();
    assert_contains_names(frozen_list.split_whitespace(), &all_keys.join(" "));
}

#[test]
fn keeps_scene_and_recovery_file_keys() {
    let scene = include_str!("recovery.micro3d");
    assert_toml_round_trips::<SceneFile>(scene);
    // Transform and material properties are matched by name only when the scene is opened.
    let home = TestHome::new();
    home.write_file("recovery.micro3d", scene);
    run_successfully(&home, "info recovery.micro3d");
}

#[test]
fn keeps_window_state_keys() {
    assert_toml_round_trips::<WindowState>(include_str!("window.toml"));
}

#[test]
fn keeps_shader_names_and_paths() {
    for name in BUILT_IN_SHADERS.split_whitespace() {
        assert!(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders/models").join(name).is_file(), "{name}");
    }
    let home = TestHome::new();
    home.write_file("shaders/model.frag", include_str!("model.frag"));
    home.write_file("shaders/model.vert", include_str!("model.vert"));
    home.write_file("shaders/template.frag", include_str!("template.frag"));
    home.write_file("shaders/atoms.frag", include_str!("atoms.frag"));
    let arguments = "--resolution 4,4 --quality interactive -o out.png --set shading.model=custom";
    for (model, shader) in
        [("red.ply", "model.frag"), ("red.ply", "template.frag"), ("demo:spheres,count=1", "atoms.frag")]
    {
        run_successfully(&home, &format!("render {model} {arguments} --set shading.shader=shaders/{shader}"));
    }
}
