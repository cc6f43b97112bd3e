//! The lights of a model's own file.

use crate::support::TestHome;

#[test]
fn dims_disables_and_hides_file_lights() {
    let home = TestHome::new();
    home.write_file("triangle.bin", bytemuck::cast_slice(&[-1f32, -1., 0., 1., -1., 0., 0., 1., 0.]));
    let model = serde_json::json!({
        "asset": {"version": "2.0"},
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": 1}]}},
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"mesh": 0}, {"name": "Rig", "children": [2]}, {"extensions": {"KHR_lights_punctual": {"light": 0}}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}],
        "buffers": [{"uri": "triangle.bin", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
    });
    home.write_file("lit.gltf", model.to_string());
    home.write_file(
        "hidden.micro3d",
        "version = 1\n[[objects]]\nmodel = 'lit.gltf'\nvisibility.hidden = [{ name = 'Rig' }]",
    );
    home.write_file(
        "off.micro3d",
        "version = 1\nsettings.file_lights.enabled = false\n[[objects]]\nmodel = 'lit.gltf'",
    );
    let measure_radiance = |arguments: &str| {
        let flags = "--resolution 15,15 --quality interactive --set light.enabled=false --set environment.intensity=0";
        home.run_command(&format!("render {arguments} {flags} --output out.exr")).assert_succeeded(&[]);
        image::open(home.resolve_path("out.exr")).unwrap().into_rgb32f()[(7, 7)][1]
    };
    let full = measure_radiance("lit.gltf");
    assert!(full > 0.1, "{full}");
    assert!((measure_radiance("lit.gltf --set file_lights.intensity=0.25") / full - 0.25).abs() < 0.01);
    for arguments in ["lit.gltf --set file_lights.enabled=false", "off.micro3d", "hidden.micro3d"] {
        assert!(measure_radiance(arguments) < 1e-3, "{arguments}");
    }
}
