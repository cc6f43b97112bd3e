//! Multi-material painting, as `TriangleSelector::serialize` of PrusaSlicer and Bambu Studio encodes it.
//!
//! A painted triangle is a tree of subdivisions, written depth first as hexadecimal digits from right to left. The low
//! two bits of a digit count the split edges. The high two are a leaf's filament, or the corner that a split starts at.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::slicer::FilamentNumber;

/// The midpoint vertices of one object, by the vertices of their edges.
#[derive(Default)]
pub struct TriangleSubdivision {
    midpoints: FxHashMap<[u32; 2], u32>,
    /// Bounds the extra triangles of [`Self::split_at_t_junctions`], which a non-manifold edge could multiply.
    remaining_splits: usize,
}

impl TriangleSubdivision {
    /// Returns the leaves of `triangle`, or `None` if `code` is malformed. A leaf that is not painted has no filament.
    pub fn decode_triangle(
        &mut self,
        triangle: [u32; 3],
        code: &[u8],
        positions: &mut Vec<DVec3>,
    ) -> Option<Vec<([u32; 3], Option<FilamentNumber>)>> {
        let mut digits = code.iter().rev().map(|&digit| char::from(digit).to_digit(16));
        let (mut stack, mut leaves) = (vec![triangle], Vec::new());
        while let Some(triangle) = stack.pop() {
            let digit = digits.next()??;
            let [a, b, c] = [0, 1, 2].map(|step| triangle[(digit as usize / 4 + step) % 3]);
            let mut split_edge = |from, to| self.insert_midpoint(from, to, positions);
            // Children are written last first, which is the order in which the stack returns them.
            match digit % 4 {
                0 => {
                    leaves.push((triangle, Some(decode_filament(digit / 4, &mut digits)?).filter(|&number| number > 0)))
                }
                1 => {
                    let bc = split_edge(b, c);
                    stack.extend([[a, b, bc], [bc, c, a]]);
                }
                2 => {
                    let (ab, ca) = (split_edge(a, b), split_edge(c, a));
                    stack.extend([[a, ab, ca], [ab, b, ca], [b, c, ca]]);
                }
                _ => {
                    let (ab, bc, ca) = (split_edge(a, b), split_edge(b, c), split_edge(c, a));
                    stack.extend([[a, ab, ca], [ab, b, bc], [bc, c, ca], [ab, bc, ca]]);
                }
            }
        }
        Some(leaves)
    }

    /// Splits `triangle` wherever a neighbour split a shared edge, so that the mesh stays watertight.
    pub fn split_at_t_junctions(&mut self, triangle: [u32; 3], mut emit: impl FnMut([u32; 3])) {
        let (mut current, mut stack) = (Some(triangle), Vec::new());
        while let Some([a, b, c]) = current {
            let find_midpoint =
                |[from, to, apex]: [u32; 3]| Some(([from, to, apex], *self.midpoints.get(&sort_edge(from, to))?));
            match [[a, b, c], [b, c, a], [c, a, b]]
                .into_iter()
                .filter(|_| self.remaining_splits > 0)
                .find_map(find_midpoint)
            {
                Some(([from, to, apex], midpoint)) => {
                    self.remaining_splits -= 1;
                    stack.extend([[from, midpoint, apex], [midpoint, to, apex]]);
                }
                None => emit([a, b, c]),
            }
            current = stack.pop();
        }
    }

    fn insert_midpoint(&mut self, from: u32, to: u32, positions: &mut Vec<DVec3>) -> u32 {
        *self.midpoints.entry(sort_edge(from, to)).or_insert_with(|| {
            self.remaining_splits += 4;
            positions.push(positions[from as usize].midpoint(positions[to as usize]));
            positions.len() as u32 - 1
        })
    }
}

/// A `state` of 3 adds the following digits, up to and including the first that is not F.
fn decode_filament(state: u32, digits: &mut impl Iterator<Item = Option<u32>>) -> Option<FilamentNumber> {
    let (mut filament, mut is_continued) = (state as FilamentNumber, state == 3);
    while is_continued {
        let digit = digits.next()??;
        (filament, is_continued) = (filament.checked_add(digit as FilamentNumber)?, digit == 0xf);
    }
    Some(filament)
}

fn sort_edge(from: u32, to: u32) -> [u32; 2] {
    [from.min(to), from.max(to)]
}
