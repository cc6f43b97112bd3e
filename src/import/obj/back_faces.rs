//! Finds pairs of coincident, opposite faces with different materials, which is how ShapeNet and SketchUp give the two
//! sides of a surface their own materials. Both faces of a pair must be single-sided, or they z-fight.

use glam::DVec3;
use xxhash_rust::xxh3::xxh3_64;

use crate::{geometry::weld_keys, scene::MaterialId};

/// A hash of a face's directed edges. It does not depend on the first corner, and reversing the face negates it.
pub fn compute_face_signature(corners: impl DoubleEndedIterator<Item = DVec3> + Clone) -> i64 {
    // Adding zero converts −0 to +0.
    let hashes = corners.map(|corner| xxh3_64(bytemuck::bytes_of(&(corner + 0.0))) as i64);
    let mut previous = hashes.clone().next_back().unwrap_or_default();
    let combine = |from: i64, to: i64| from.wrapping_mul(to.rotate_left(29));
    hashes.fold(0, |sum, next| {
        let from = std::mem::replace(&mut previous, next);
        sum.wrapping_add(combine(from, next)).wrapping_sub(combine(next, from))
    })
}

/// `signatures` has the signature of each triangle's face. Returns whether each triangle belongs to a pair.
pub fn find_paired_triangles(signatures: &[i64], get_material: impl Fn(usize) -> MaterialId) -> Vec<bool> {
    let groups = weld_keys(signatures.len(), |triangle| signatures[triangle].unsigned_abs());
    let mut materials_by_side = vec![[None; 2]; groups.unique_keys.len()];
    for (triangle, &group) in groups.indices.iter().enumerate() {
        materials_by_side[group as usize][usize::from(signatures[triangle] < 0)] = Some(get_material(triangle));
    }
    let is_paired =
        |&group: &u32| matches!(materials_by_side[group as usize], [Some(front), Some(back)] if front != back);
    groups.indices.iter().map(is_paired).collect()
}
