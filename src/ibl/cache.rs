//! Caches baked environments on disk. A missing, corrupt or read-only cache causes a new bake.

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3;

use super::{BakedEnvironment, EquirectangularMap};
use crate::util::disk_cache::DiskCache;

const MAX_BYTES: u64 = 512 << 20;

/// Seeds every cache key, so that a change to the baking code invalidates old entries.
const BAKE_SOURCE_HASH: u64 = {
    let sources = concat!(
        include_str!("mod.rs"),
        include_str!("brdf_lut.rs"),
        include_str!("cubemap.rs"),
        include_str!("equirectangular.rs"),
        include_str!("diffuse_irradiance.rs"),
        include_str!("specular_prefilter.rs"),
        include_str!("presets.rs"),
        include_str!("sun_extraction.rs"),
    );
    xxhash_rust::const_xxh3::xxh3_64(sources.as_bytes())
};

/// `cache_key` must identify the environment map uniquely. `load_map` is called only on a cache miss.
pub fn get_or_bake(
    cache_key: &[u8],
    load_map: impl FnOnce() -> Result<EquirectangularMap>,
) -> Result<BakedEnvironment> {
    match DiskCache::for_user("lighting", MAX_BYTES) {
        Some(cache) => get_or_bake_in(&cache, cache_key, load_map),
        None => load_map().map(BakedEnvironment::bake_map),
    }
}

fn get_or_bake_in(
    cache: &DiskCache,
    cache_key: &[u8],
    load_map: impl FnOnce() -> Result<EquirectangularMap>,
) -> Result<BakedEnvironment> {
    let mut hasher = Xxh3::with_seed(BAKE_SOURCE_HASH);
    hasher.update(cache_key);
    if let Some(cached) = cache.read_value(hasher.digest128()).and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
        return Ok(cached);
    }
    let baked = BakedEnvironment::bake_map(load_map()?);
    cache.write_value(hasher.digest128(), &postcard::to_stdvec(&baked)?);
    Ok(baked)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use glam::{UVec2, Vec3};

    use super::*;

    #[test]
    fn reuses_cached_bake_unless_corrupt() {
        let directory = tempfile::tempdir().unwrap();
        let cache = DiskCache { directory: directory.path().to_owned(), max_bytes: MAX_BYTES };
        let load_uniform_map = || Ok(EquirectangularMap::from_fn(UVec2::new(16, 8), |_| Vec3::ONE));
        let cached = || get_or_bake_in(&cache, b"grey", || anyhow::bail!("baked again"));
        let baked = get_or_bake_in(&cache, b"grey", load_uniform_map).unwrap();
        assert!(cached().unwrap() == baked);

        let path = fs::read_dir(directory.path()).unwrap().next().unwrap().unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        bytes[1000] ^= 1;
        fs::write(&path, bytes).unwrap();
        assert_eq!(cached().unwrap_err().to_string(), "baked again");
    }
}
