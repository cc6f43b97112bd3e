//! Vertex welding: merges exactly equal vertices.

use std::hash::{BuildHasher, Hash, Hasher};

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::{select_vertices, vertices::compact_indices};
use crate::scene::Mesh;

/// The number of items per batch, chosen so that the hash table fits in the CPU cache.
const BATCH_SIZE: usize = 1 << 16;

/// The unique keys of all batches are partitioned by hash into this many shards.
const SHARD_COUNT: usize = 256;
/// Marks a key that occurs in no earlier batch.
const NEW_KEY: u32 = u32::MAX;

pub struct WeldedKeys<Key> {
    /// In order of first appearance.
    pub unique_keys: Vec<Key>,
    /// For each item, the index of its key in `unique_keys`.
    pub indices: Vec<u32>,
}

impl<Key> WeldedKeys<Key> {
    /// For each unique key, the index of an item that has it.
    pub fn find_source_indices(&self) -> Vec<u32> {
        let mut sources = vec![0; self.unique_keys.len()];
        (0..).zip(&self.indices).for_each(|(item, &index)| sources[index as usize] = item);
        sources
    }

    /// Returns [`Self::find_source_indices`], and the key index of each of `items`.
    fn remap_indices(self, items: &[u32]) -> (Vec<u32>, Vec<u32>) {
        (self.find_source_indices(), items.iter().map(|&item| self.indices[item as usize]).collect())
    }
}

/// Deduplicates the keys of `count` items.
///
/// A single large table would miss the cache on every item. Equal vertices tend to be adjacent in a file, so batches are
/// deduplicated first, and their remaining keys are then compared within shards. Both stages run in parallel.
pub fn weld_keys<Key: Copy + Eq + Hash + Send + Sync>(
    count: usize,
    get_key: impl Fn(usize) -> Key + Sync,
) -> WeldedKeys<Key> {
    let mut indices = vec![0; count];
    let weld_batch = |(batch_index, indices): (usize, &mut [u32])| {
        let mut interner = KeyInterner::with_capacity(indices.len());
        for (item, index) in (batch_index * BATCH_SIZE..).zip(indices) {
            let key = get_key(item);
            *index = interner.intern_key(key, hash_key(&key));
        }
        interner.keys.shrink_to_fit();
        interner.keys
    };
    let mut batches: Vec<Vec<Key>> = indices.par_chunks_mut(BATCH_SIZE).enumerate().map(weld_batch).collect();
    if count <= BATCH_SIZE {
        return WeldedKeys { unique_keys: batches.pop().unwrap_or_default(), indices };
    }

    let mut remaps: Vec<Vec<u32>> = batches.iter().map(|keys| vec![NEW_KEY; keys.len()]).collect();
    for (duplicate, first) in find_duplicates(&batches).into_iter().flatten() {
        remaps[duplicate as usize / BATCH_SIZE][duplicate as usize % BATCH_SIZE] = first;
    }
    let mut unique_keys = Vec::with_capacity(remaps.iter().flatten().filter(|&&first| first == NEW_KEY).count());
    for (batch, keys) in batches.into_iter().enumerate() {
        let (earlier, later) = remaps.split_at_mut(batch);
        for (index, key) in later[0].iter_mut().zip(keys) {
            if *index == NEW_KEY {
                *index = unique_keys.len() as u32;
                unique_keys.push(key);
            } else {
                *index = earlier[*index as usize / BATCH_SIZE][*index as usize % BATCH_SIZE];
            }
        }
    }
    indices.par_chunks_mut(BATCH_SIZE).zip(remaps).for_each(|(indices, remaps)| {
        indices.iter_mut().for_each(|index| *index = remaps[*index as usize]);
    });
    WeldedKeys { unique_keys, indices }
}

/// Returns the ID of each key that also occurs in an earlier batch, with the ID of its first occurrence. A batch's IDs
/// start at a multiple of [`BATCH_SIZE`].
fn find_duplicates<Key: Eq + Hash + Sync>(batches: &[Vec<Key>]) -> Vec<Vec<(u32, u32)>> {
    let shard_batch = |(batch, keys): (usize, &Vec<Key>)| {
        let mut shards: [_; SHARD_COUNT] =
            std::array::from_fn(|_| Vec::with_capacity(keys.len() / SHARD_COUNT * 9 / 8 + 8));
        for (key_id, hash) in ((batch * BATCH_SIZE) as u32..).zip(keys.iter().map(hash_key)) {
            shards[(hash >> 24) as usize].push((hash, key_id));
        }
        shards
    };
    let sharded_batches: Vec<_> = batches.par_iter().enumerate().map(shard_batch).collect();
    let deduplicate_shard = |shard_index: usize| {
        let mut interner =
            KeyInterner::with_capacity(sharded_batches.iter().map(|shards| shards[shard_index].len()).sum());
        let (mut first_occurrences, mut duplicates) = (Vec::new(), Vec::new());
        for &(hash, key_id) in sharded_batches.iter().flat_map(|shards| &shards[shard_index]) {
            // Comparing the hash first avoids loading the key, unless it is a duplicate.
            let key = (hash, &batches[key_id as usize / BATCH_SIZE][key_id as usize % BATCH_SIZE]);
            match first_occurrences.get(interner.intern_key(key, hash) as usize) {
                Some(&first) => duplicates.push((key_id, first)),
                None => first_occurrences.push(key_id),
            }
        }
        duplicates
    };
    (0..SHARD_COUNT).into_par_iter().map(deduplicate_shard).collect()
}

fn hash_key(key: &impl Hash) -> u32 {
    FxBuildHasher.hash_one(key) as u32
}

/// Converts a position to a key for [`weld_keys`].
pub fn to_position_key(position: Vec3) -> [u32; 3] {
    // Adding zero turns −0 into +0.
    (position + 0.0).to_array().map(f32::to_bits)
}

/// Returns a copy of `mesh` with `corners` as its indices, merging vertices that are equal in every attribute but the
/// tangent. Vertices are in order of first use.
pub fn weld_vertices(mesh: &Mesh, corners: &[u32]) -> Mesh {
    let (count, position) = (mesh.shape.positions.len(), |vertex: usize| to_position_key(mesh.shape.positions[vertex]));
    let (representatives, mut indices) = if mesh.has_only_positions() {
        weld_keys(count, position).remap_indices(corners)
    } else {
        let get_key = |vertex: usize| {
            let normal = mesh.shape.normals.get(vertex).copied().map_or([0; 3], to_position_key);
            let uv = mesh.uv_sets.first().map_or([0; 2], |uvs| uvs[vertex].to_array().map(f32::to_bits));
            let color = mesh.colors.get(vertex).copied().unwrap_or_default();
            (position(vertex), normal, uv, color, hash_rare_attributes(mesh, vertex))
        };
        weld_keys(count, get_key).remap_indices(corners)
    };
    let used = compact_indices(&mut indices, &mut vec![0; representatives.len()]);
    select_vertices(mesh, &used.iter().map(|&index| representatives[index as usize]).collect::<Vec<_>>(), indices)
}

/// Hashes the variable-length attributes, so that the key has a fixed size.
fn hash_rare_attributes(mesh: &Mesh, vertex: usize) -> u64 {
    let mut hasher = FxBuildHasher.build_hasher();
    mesh.uv_sets.iter().skip(1).for_each(|uvs| uvs[vertex].to_array().map(f32::to_bits).hash(&mut hasher));
    for influences in mesh.influence_sets.iter().map(|set| set[vertex]) {
        (influences.joints, influences.weights.map(f32::to_bits)).hash(&mut hasher);
    }
    for target in &mesh.morph_targets {
        target.offsets.positions.get(vertex).copied().map(to_position_key).hash(&mut hasher);
    }
    hasher.finish()
}

/// An insertion-ordered hash set with open addressing. A slot takes four bytes; a hash map would duplicate each key.
struct KeyInterner<Key> {
    keys: Vec<Key>,
    /// An index into `keys` plus one, or zero for a vacant slot.
    slots: Vec<u32>,
}

impl<Key: Eq> KeyInterner<Key> {
    fn with_capacity(count: usize) -> Self {
        Self { keys: Vec::with_capacity(count), slots: vec![0; (count + count / 2 + 1).next_power_of_two()] }
    }

    #[inline]
    fn intern_key(&mut self, key: Key, hash: u32) -> u32 {
        let mask = self.slots.len() - 1;
        let mut slot = hash as usize & mask;
        while let Some(index) = self.slots[slot].checked_sub(1) {
            if self.keys[index as usize] == key {
                return index;
            }
            slot = (slot + 1) & mask;
        }
        self.keys.push(key);
        self.slots[slot] = self.keys.len() as u32;
        self.slots[slot] - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_keys_across_batches_in_first_use_order() {
        let get_key = |item| item % (BATCH_SIZE + 7) * 3;
        let welded = weld_keys(3 * BATCH_SIZE, get_key);
        assert!(welded.unique_keys.iter().copied().eq((0..BATCH_SIZE + 7).map(get_key)));
        assert!(
            welded.indices.iter().map(|&index| welded.unique_keys[index as usize]).eq((0..3 * BATCH_SIZE).map(get_key))
        );
    }

    #[test]
    fn signed_zeros_have_equal_keys() {
        assert_eq!(to_position_key(-Vec3::ZERO), to_position_key(Vec3::ZERO));
    }
}
