//! An implicit BVH over items in Morton order. It takes under six bytes per item.

use glam::{DVec3, UVec3};
use rayon::prelude::*;

use crate::{math::BoundingBox, scene::PickRay};

const LEAF_SIZE: usize = 32;
const BRANCHING_FACTOR: usize = 8;

pub struct MortonBvh {
    /// The item indices in Morton order, because file order need not be spatially coherent.
    order: Vec<u32>,
    /// From the leaves to the root.
    levels: Vec<Vec<BoundingBox>>,
}

impl MortonBvh {
    /// `total_bounds` contains all items.
    pub fn new(
        item_count: usize,
        total_bounds: BoundingBox,
        item_bounds: impl Fn(usize) -> BoundingBox + Sync,
    ) -> Self {
        let cells_per_unit = 1023.0 / total_bounds.size().max_element();
        let morton_code = |index| encode_morton((item_bounds(index).center() - total_bounds.min) * cells_per_unit);
        let mut keyed: Vec<_> =
            (0..item_count).into_par_iter().map(|index| (morton_code(index), index as u32)).collect();
        keyed.par_sort_unstable_by_key(|&(morton_code, _)| morton_code);
        let order: Vec<_> = keyed.iter().map(|&(_, index)| index).collect();
        let leaves =
            order.par_chunks(LEAF_SIZE).map(|chunk| chunk.iter().map(|&index| item_bounds(index as usize)).collect());
        let parents = |level: &Vec<BoundingBox>| {
            (level.len() > 1)
                .then(|| level.chunks(BRANCHING_FACTOR).map(|chunk| chunk.iter().copied().collect()).collect())
        };
        let levels = std::iter::successors(Some(leaves.collect()), parents).collect();
        Self { order, levels }
    }

    /// Visits the items that `ray` may intersect, approximately front to back. `visit` may shorten the ray.
    pub fn visit_candidates(&self, ray: &mut PickRay, mut visit: impl FnMut(usize, &mut PickRay)) {
        self.visit_children(self.levels.len() - 1, 0, ray, &mut visit);
    }

    fn visit_children(
        &self,
        level: usize,
        parent: usize,
        ray: &mut PickRay,
        visit: &mut impl FnMut(usize, &mut PickRay),
    ) {
        let boxes = self.levels[level].iter().enumerate().skip(parent * BRANCHING_FACTOR).take(BRANCHING_FACTOR);
        let mut hits: Vec<_> = boxes.filter_map(|(index, &bounds)| Some((ray.intersect_box(bounds)?, index))).collect();
        hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (entry, index) in hits {
            match level {
                _ if entry > ray.far => break,
                0 => self
                    .order
                    .iter()
                    .skip(index * LEAF_SIZE)
                    .take(LEAF_SIZE)
                    .for_each(|&item| visit(item as usize, ray)),
                _ => self.visit_children(level - 1, index, ray, visit),
            }
        }
    }
}

/// Interleaves ten bits of each coordinate.
fn encode_morton(cell: DVec3) -> u32 {
    let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
    let spread = |bits: UVec3, (shift, mask): (u32, u32)| (bits | bits << shift) & mask;
    let bits = steps.into_iter().fold(cell.as_uvec3(), spread);
    bits.x | bits.y << 1 | bits.z << 2
}
