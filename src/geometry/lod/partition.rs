//! Partitions points into spatially compact parts of nearly equal size.

use glam::Vec3;

/// For fewer items than this, a parallel split costs more than it saves.
const PARALLEL_THRESHOLD: usize = 1 << 14;

/// The position of an item, and its index.
pub type IndexedPoint = (Vec3, u32);

/// Returns slices of at most `max_size` items, each sorted by index.
pub fn partition_points(items: &mut [IndexedPoint], max_size: usize) -> Vec<&[IndexedPoint]> {
    let part_count = items.len().div_ceil(max_size);
    if part_count <= 1 {
        items.sort_unstable_by_key(|&(_, index)| index);
        return vec![items];
    }
    // A subsample is sufficient to find the longest axis.
    let sample = items.iter().step_by(items.len().isqrt() / 4 + 1).map(|&(position, _)| position);
    let axis = (sample.clone().fold(Vec3::MIN, Vec3::max) - sample.fold(Vec3::MAX, Vec3::min)).max_position();
    let middle = (items.len() as u64 * (part_count / 2) as u64 / part_count as u64) as usize;
    items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let is_parallel = items.len() > PARALLEL_THRESHOLD;
    let (low, high) = items.split_at_mut(middle);
    let (mut low, high) = if is_parallel {
        rayon::join(|| partition_points(low, max_size), || partition_points(high, max_size))
    } else {
        (partition_points(low, max_size), partition_points(high, max_size))
    };
    low.extend(high);
    low
}
