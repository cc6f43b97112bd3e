//! A weak cache that shares a decoded image between imports while any scene references it.

use std::{
    collections::BTreeMap,
    hash::BuildHasher,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use anyhow::Result;

use super::{
    budget::ImageMemoryBudget,
    decode::{DecodedImage, decode_image},
};
use crate::scene::Image;

/// The length and hash of a file's contents, so that a modified file never matches its stale cache entry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContentHash(usize, u64);

impl ContentHash {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.len(), rustc_hash::FxBuildHasher.hash_one(bytes))
    }
}

type ImageCacheKey = (ContentHash, String, Option<PathBuf>);

static IMAGE_CACHE: Mutex<BTreeMap<ImageCacheKey, Weak<Image>>> = Mutex::new(BTreeMap::new());

pub fn get_or_decode_image(
    name: String,
    path: Option<PathBuf>,
    content_hash: ContentHash,
    bytes: &[u8],
    budget: &ImageMemoryBudget,
) -> Result<DecodedImage> {
    let lock_cache = || IMAGE_CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (content_hash, name.clone(), path.clone());
    if let Some(image) = lock_cache().get(&key).and_then(Weak::upgrade) {
        return Ok(DecodedImage::from_image(image));
    }
    let decoded = decode_image(name, path, bytes, budget)?;
    // The cache stores only pixels, so an image with warnings or additional versions is decoded each time.
    if decoded.has_only_image() {
        let mut cache = lock_cache();
        if cache.len().is_power_of_two() {
            cache.retain(|_, image| image.strong_count() > 0);
        }
        cache.insert(key, Arc::downgrade(&decoded.image));
    }
    Ok(decoded)
}
