//! Repairs unambiguous violations of the JSON grammar or the glTF schema that common exporters write.

use serde_json::{Map, Value};

use super::schema::{GltfRoot, JsonInteger};

/// UniGLTF, which writes most VRM files, encodes an absent optional reference as -1.
pub fn remove_negative_references(root: &mut GltfRoot) {
    let clear_reference =
        |reference: &mut Option<JsonInteger>| _ = reference.take_if(|index| *index == JsonInteger::NEGATIVE);
    root.nodes.iter_mut().flat_map(|node| [&mut node.mesh, &mut node.skin, &mut node.camera]).for_each(clear_reference);
    root.skins.iter_mut().map(|skin| &mut skin.inverse_bind_matrices).for_each(clear_reference);
    root.accessors.iter_mut().map(|accessor| &mut accessor.buffer_view).for_each(clear_reference);
    root.images.iter_mut().map(|image| &mut image.buffer_view).for_each(clear_reference);
    for primitive in root.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        [&mut primitive.indices, &mut primitive.material].into_iter().for_each(clear_reference);
        for attributes in primitive.targets.iter_mut().chain([&mut primitive.attributes]) {
            attributes.retain(|_, index| *index != JsonInteger::NEGATIVE);
        }
    }
}

/// Python's `json` module writes `NaN` and `Infinity`, most often in an accessor's bounds. They become `null`, which is
/// what JavaScript writes for them.
pub fn replace_non_finite_literals(text: &str) -> String {
    let (mut repaired, mut copied_length) = (String::with_capacity(text.len()), 0);
    let (mut is_in_string, mut is_escaped) = (false, false);
    for (offset, byte) in text.bytes().enumerate() {
        if is_in_string {
            (is_in_string, is_escaped) = (is_escaped || byte != b'"', !is_escaped && byte == b'\\');
        } else if byte == b'"' {
            is_in_string = true;
        } else if offset >= copied_length
            && let Some(literal) = ["NaN", "Infinity", "-Infinity"]
                .iter()
                .find(|literal| text.as_bytes()[offset..].starts_with(literal.as_bytes()))
        {
            repaired.extend([&text[copied_length..offset], "null"]);
            copied_length = offset + literal.len();
        }
    }
    repaired + &text[copied_length..]
}

/// Removes `null` properties at any depth outside `extras`, and converts numeric names to strings.
/// Returns whether a node transform was removed because it contained `null`.
pub fn remove_nulls(value: &mut Value) -> bool {
    match value {
        Value::Array(items) => items.iter_mut().fold(false, |has_loss, item| remove_nulls(item) | has_loss),
        Value::Object(properties) => {
            let mut has_loss = false;
            properties.retain(|key, value| {
                if key == "extras" {
                    return true;
                }
                let is_kept = repair_property(key, value);
                has_loss |= !is_kept
                    && value.is_array()
                    && matches!(key.as_str(), "matrix" | "translation" | "rotation" | "scale");
                has_loss |= remove_nulls(value);
                is_kept
            });
            has_loss
        }
        _ => false,
    }
}

/// Returns whether the property is usable.
fn repair_property(key: &str, value: &mut Value) -> bool {
    match value {
        Value::Null => return false,
        Value::Number(number) if key == "name" => *value = number.to_string().into(),
        // Other objects reference these by index, so a `null` item becomes an empty object.
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter_mut().filter(|item| item.is_null()).for_each(|item| *item = Map::new().into());
        }
        Value::Array(items) if matches!(key, "children" | "nodes") => items.retain(|item| !item.is_null()),
        Value::Array(items) => return !items.contains(&Value::Null),
        _ => {}
    }
    true
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn non_finite_literals_are_replaced_only_outside_strings(name in r#"(NaN|-Infinity|\\|"|é| ){0,6}"#) {
            let name = Value::from(name);
            let repaired = replace_non_finite_literals(&format!("[NaN,{name},-Infinity,-1,{name},Infinity]"));
            prop_assert_eq!(repaired, format!("[null,{name},null,-1,{name},null]"));
        }
    }
}
