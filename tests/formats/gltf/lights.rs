//! The exposure that is chosen for a file's lights.

use std::f32::consts::PI;

use super::*;

/// Each light has a node at the given distance in front of the triangle, and points at it.
fn create_lit_triangle(lights: &[(Value, f32)]) -> GltfBuilder {
    let mut file = GltfBuilder::with_triangle();
    file.json["extensions"]["KHR_lights_punctual"]["lights"] = lights.iter().map(|(light, _)| light.clone()).collect();
    file.json["scenes"][0]["nodes"] = (0..=lights.len()).collect();
    for (index, (_, distance)) in lights.iter().enumerate() {
        file.push_item(
            "nodes",
            json!({"translation": [0, 0, distance], "extensions": {"KHR_lights_punctual": {"light": index}}}),
        );
    }
    file
}

fn create_directional_light(lux: f32) -> (Value, f32) {
    (json!({"type": "directional", "intensity": lux}), 1.0)
}

#[test]
fn scales_directional_light_continuously_above_pi_lux() {
    for lux in [0.0, 1.0, 3.0, 3.2, 199.0, 201.0, 683.0, 1e5] {
        let imported = create_lit_triangle(&[create_directional_light(lux)]).load_model();
        assert!((imported.scene.light_scale() * lux - lux.min(PI)).abs() < 1e-4, "{lux}");
        assert_eq!((imported.scene.lights[0].1.intensity, imported.warnings.len()), (lux, usize::from(lux > PI)));
    }
}

#[test]
fn ignores_lights_that_do_not_illuminate_the_model() {
    let short_range = (json!({"type": "point", "intensity": 5000, "range": 0.5}), 4.0);
    let pointing_away = (json!({"type": "spot", "intensity": 5000, "spot": {}}), -4.0);
    assert_eq!(
        create_lit_triangle(&[create_directional_light(3.0), short_range, pointing_away])
            .load_model()
            .scene
            .light_scale(),
        1.0
    );
}

#[test]
fn computes_exposure_at_nearest_position_of_animated_light() {
    let mut file = create_lit_triangle(&[(json!({"type": "point", "intensity": 1e6}), 200.0)]);
    assert!((file.load_model().scene.light_scale() * 25.0 - PI).abs() < 1e-3);
    let times = file.add_accessor(F32, &[[0.0_f32], [1.0]]);
    let positions = file.add_accessor(F32, &[[0.0_f32, 0.0, 200.0], [0.0, 0.0, 100.0]]);
    let channel = json!({"sampler": 0, "target": {"node": 1, "path": "translation"}});
    file.push_item("animations", json!({"samplers": [{"input": times, "output": positions}], "channels": [channel]}));
    assert!((file.load_model().scene.light_scale() * 100.0 - PI).abs() < 1e-3);
}

#[test]
fn exports_original_intensity_of_scaled_light() {
    let (document, _) = export::convert_to_glb(&create_lit_triangle(&[create_directional_light(683.0)]));
    assert_eq!(document["extensions"]["KHR_lights_punctual"]["lights"][0]["intensity"], 683.0);
}
