//! A balanced bounding sphere hierarchy over atoms.

use std::ops::Range;

use glam::{Vec3A, Vec4};

use super::Atom;
use crate::math::BoundingBox;

/// Every leaf but the last is full.
const LEAF_SIZE: usize = 16;
/// Smaller subtrees are built on one thread.
const PARALLEL_THRESHOLD: usize = 20_000;

#[derive(Debug)]
pub struct AtomBvh {
    /// The center and radius of the sphere around each node's atom centers, in depth-first preorder.
    spheres: Vec<Vec4>,
    atom_count: u32,
}

/// A contiguous range of atoms. Its length alone determines the shape of its subtree.
#[derive(Clone, Copy, PartialEq)]
pub struct AtomBvhNode {
    index: u32,
    first_atom: u32,
    atom_count: u32,
}

impl AtomBvh {
    /// Sorts `atoms`, which must not be empty, into leaf order.
    pub(super) fn sort_and_build(atoms: &mut [Atom]) -> Self {
        let mut spheres = vec![Vec4::ZERO; count_nodes(atoms.len())];
        let split_bounds = BoundingBox::from_simd_points(atoms.iter().map(|atom| atom.position.into()));
        build_subtree(atoms, &mut spheres, [split_bounds.min, split_bounds.max].map(|corner| corner.as_vec3a()));
        Self { spheres, atom_count: atoms.len() as u32 }
    }

    pub fn root(&self) -> AtomBvhNode {
        AtomBvhNode { index: 0, first_atom: 0, atom_count: self.atom_count }
    }

    #[inline]
    pub fn bounding_sphere(&self, node: AtomBvhNode) -> Vec4 {
        self.spheres[node.index as usize]
    }

    /// Traverses depth first in atom order, descending into the nodes for which `visit` returns `true`.
    pub fn visit_nodes(&self, mut visit: impl FnMut(AtomBvhNode, Vec4) -> bool) {
        let mut stack = vec![self.root()];
        while let Some(node) = stack.pop() {
            if visit(node, self.bounding_sphere(node)) && !node.is_leaf() {
                stack.extend(node.children().into_iter().rev());
            }
        }
    }
}

impl AtomBvhNode {
    #[inline]
    pub fn atom_range(self) -> Range<usize> {
        self.first_atom as usize..(self.first_atom + self.atom_count) as usize
    }

    #[inline]
    pub fn is_leaf(self) -> bool {
        self.atom_count as usize <= LEAF_SIZE
    }

    /// The node must not be a leaf.
    #[inline]
    pub fn children(self) -> [Self; 2] {
        let left = count_left_atoms(self.atom_count as usize) as u32;
        let right_index = self.index + 1 + count_nodes(left as usize) as u32;
        [
            Self { index: self.index + 1, atom_count: left, ..self },
            Self { index: right_index, first_atom: self.first_atom + left, atom_count: self.atom_count - left },
        ]
    }
}

fn count_nodes(atom_count: usize) -> usize {
    2 * atom_count.div_ceil(LEAF_SIZE) - 1
}

fn count_left_atoms(atom_count: usize) -> usize {
    atom_count.div_ceil(LEAF_SIZE) / 2 * LEAF_SIZE
}

/// Splits `atoms` along the longest axis of `split_bounds`, which contains them. Returns their tight bounds.
fn build_subtree(atoms: &mut [Atom], spheres: &mut [Vec4], split_bounds: [Vec3A; 2]) -> [Vec3A; 2] {
    let positions = |atoms: &[Atom]| BoundingBox::from_simd_points(atoms.iter().map(|atom| atom.position.into()));
    let [min, max] = if atoms.len() <= LEAF_SIZE {
        let BoundingBox { min, max } = positions(atoms);
        [min.as_vec3a(), max.as_vec3a()]
    } else {
        let (axis, middle, is_parallel) = (
            (split_bounds[1] - split_bounds[0]).max_position(),
            count_left_atoms(atoms.len()),
            atoms.len() > PARALLEL_THRESHOLD,
        );
        let split_coordinate = partition_atoms(atoms, middle, axis);
        let (mut left_bounds, mut right_bounds) = (split_bounds, split_bounds);
        (left_bounds[1][axis], right_bounds[0][axis]) = (split_coordinate, split_coordinate);
        let (left, right) = atoms.split_at_mut(middle);
        let (left_spheres, right_spheres) = spheres[1..].split_at_mut(count_nodes(middle));
        let (mut left, mut right) =
            (|| build_subtree(left, left_spheres, left_bounds), || build_subtree(right, right_spheres, right_bounds));
        let (left, right) = if is_parallel { rayon::join(left, right) } else { (left(), right()) };
        [left[0].min(right[0]), left[1].max(right[1])]
    };
    let center = min.midpoint(max);
    // Most tests happen near the leaves, so a tight radius there is worth visiting each atom.
    let radius = if atoms.len() <= 8 * LEAF_SIZE {
        atoms.iter().map(|atom| center.distance_squared(atom.position.into())).fold(0.0, f32::max).sqrt()
    } else {
        center.distance(max)
    };
    spheres[0] = center.extend(radius);
    [min, max]
}

/// Returns the coordinate that the first `middle` atoms do not exceed.
fn partition_atoms(atoms: &mut [Atom], middle: usize, axis: usize) -> f32 {
    fn partition_along_axis<const AXIS: usize>(atoms: &mut [Atom], middle: usize) -> f32 {
        atoms.select_nth_unstable_by(middle, |a, b| a.position[AXIS].total_cmp(&b.position[AXIS])).1.position[AXIS]
    }
    [partition_along_axis::<0>, partition_along_axis::<1>, partition_along_axis::<2>][axis](atoms, middle)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        math::sampling::sample_r2,
        scene::{ChemicalElement, InlineName},
    };

    #[test]
    fn spheres_bound_their_atoms_and_leaves_cover_all() {
        for count in [1, 16, 17, 1000] {
            let atom = |index| {
                Atom::new(
                    sample_r2(index).extend(sample_r2(7 * index).x) * 50.0,
                    InlineName::default(),
                    ChemicalElement::CARBON,
                    0.0,
                )
            };
            let mut atoms: Vec<_> = (0..count).map(atom).collect();
            let mut leaf_atom_count = 0;
            AtomBvh::sort_and_build(&mut atoms).visit_nodes(|node, sphere| {
                assert!(
                    atoms[node.atom_range()]
                        .iter()
                        .all(|atom| atom.position.distance(sphere.truncate()) < sphere.w + 1e-4)
                );
                leaf_atom_count += if node.is_leaf() { node.atom_range().len() } else { 0 };
                true
            });
            assert_eq!(leaf_atom_count, atoms.len());
        }
    }
}
