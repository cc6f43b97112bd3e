//! A cache of values derived from shared immutable data, keyed by the identity of that data.

use std::{hash::Hash, sync::Arc};

use rustc_hash::FxHashMap;

pub struct DerivedCache<Source, Key, Value>(FxHashMap<(usize, Key), Entry<Source, Value>>);

struct Entry<Source, Value> {
    value: Arc<Value>,
    /// Keeps the source allocated, so that its address, which is part of the key, cannot be reused.
    _source: Arc<Source>,
}

impl<Source, Key, Value> Default for DerivedCache<Source, Key, Value> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<Source, Key: Hash + Eq, Value> DerivedCache<Source, Key, Value> {
    pub fn get_or_insert_with(&mut self, source: &Arc<Source>, key: Key, derive: impl FnOnce() -> Value) -> Arc<Value> {
        let entry = self.0.entry((Arc::as_ptr(source).addr(), key));
        entry.or_insert_with(|| Entry { value: Arc::new(derive()), _source: source.clone() }).value.clone()
    }

    /// Removes the values that have no reference outside the cache.
    pub fn evict_unused(&mut self) {
        self.0.retain(|_, entry| Arc::strong_count(&entry.value) > 1);
    }
}
