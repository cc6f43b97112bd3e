//! Helpers for glTF's JSON, which allows neither null members nor empty arrays.

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::scene::Extras;

/// A JSON array without duplicates.
#[derive(Default)]
pub struct UniqueJsonArray {
    pub items: Vec<Value>,
    indices: FxHashMap<Value, usize>,
}

impl UniqueJsonArray {
    pub fn insert_item(&mut self, item: Value) -> usize {
        *self.indices.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

pub fn omit_default<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}

/// Returns null if there are no extras.
pub fn parse_extras(extras: &Extras) -> Value {
    extras.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// Removes null members and empty arrays at any depth, except within data that is copied from the source.
pub fn remove_empty_members(mut value: Value) -> Value {
    let clean = |child: &mut Value| *child = remove_empty_members(child.take());
    match &mut value {
        Value::Array(items) => items.iter_mut().for_each(clean),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null() && !member.as_array().is_some_and(Vec::is_empty));
            members
                .iter_mut()
                .filter(|(key, _)| !matches!(key.as_str(), "extras" | "packets"))
                .for_each(|(_, child)| clean(child));
        }
        _ => {}
    }
    value
}
