//! Infers bonds from interatomic distances, because files list them only for nonstandard residues, if at all.

use rayon::prelude::*;

use crate::scene::{AssemblyUnit, Atom, AtomBvhNode, ChemicalElement};

/// In ångströms. A bond may exceed the sum of its atoms' covalent radii by this much.
const BOND_LENGTH_TOLERANCE: f32 = 0.4;
/// In ångströms. Atoms that are closer than this are duplicates.
const MIN_BOND_LENGTH: f32 = 0.4;
/// Bounds the search in a file with coincident atoms. Physically plausible structures stay far below it.
const MAX_VISITED_NODES: usize = 1000;
const MAX_BONDS_PER_ATOM: usize = 8;

/// Returns pairs of indices into `unit.atoms`. The lower index is first, and the pairs are sorted by it.
pub fn find_bonds(unit: &AssemblyUnit) -> Vec<[u32; 2]> {
    let mut leaves = Vec::new();
    unit.bvh.visit_nodes(|node, _| {
        leaves.extend(node.is_leaf().then_some(node));
        true
    });
    let radii: Vec<_> = unit.atoms.iter().map(|atom| atom.element.covalent_radius()).collect();
    let max_length = 2.0 * radii.iter().copied().fold(0.0, f32::max) + BOND_LENGTH_TOLERANCE;
    let is_bonded = |&[first, second]: &[usize; 2]| {
        let [first_atom, second_atom]: [&Atom; 2] = [&unit.atoms[first], &unit.atoms[second]];
        let squared_length_range =
            MIN_BOND_LENGTH.powi(2)..(radii[first] + radii[second] + BOND_LENGTH_TOLERANCE).powi(2);
        squared_length_range.contains(&first_atom.position.distance_squared(second_atom.position))
            && [first_atom.element, second_atom.element] != [ChemicalElement::HYDROGEN; 2]
    };
    let find_leaf_bonds = |&leaf: &AtomBvhNode| {
        let (candidates, mut bonds) = (find_bond_candidates(unit, leaf, max_length), Vec::new());
        for first in leaf.atom_range() {
            let pairs = candidates.iter().filter(|&&second| second > first).map(|&second| [first, second]);
            bonds.extend(pairs.filter(is_bonded).take(MAX_BONDS_PER_ATOM).map(|pair| pair.map(|atom| atom as u32)));
        }
        bonds
    };
    leaves.par_iter().flat_map_iter(find_leaf_bonds).collect()
}

/// Returns the atoms of `leaf` and of later leaves that may be within `max_distance` of an atom of `leaf`.
fn find_bond_candidates(unit: &AssemblyUnit, leaf: AtomBvhNode, max_distance: f32) -> Vec<usize> {
    let (leaf_sphere, mut candidates, mut visited_count) = (unit.bvh.bounding_sphere(leaf), Vec::new(), 0);
    let is_in_range = |center: glam::Vec3, radius: f32| {
        center.distance(leaf_sphere.truncate()) <= radius + leaf_sphere.w + max_distance
    };
    unit.bvh.visit_nodes(|node, sphere| {
        visited_count += 1;
        let is_near = node.atom_range().end > leaf.atom_range().start && is_in_range(sphere.truncate(), sphere.w);
        if is_near && node.is_leaf() {
            candidates.extend(node.atom_range().filter(|&atom| is_in_range(unit.atoms[atom].position, 0.0)));
        }
        is_near && visited_count < MAX_VISITED_NODES
    });
    candidates
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::scene::InlineName;

    #[test]
    fn finds_only_edge_bonds_in_cubic_lattice() {
        let positions = (0..1000).map(|index| Vec3::from([1, 10, 100].map(|value| (index / value % 10) as f32)) * 1.5);
        let atoms = positions.map(|value| Atom::new(value, InlineName::default(), ChemicalElement::CARBON, 0.0));
        assert_eq!(find_bonds(&AssemblyUnit::new(atoms.collect(), Vec::new())).len(), 3 * 9 * 100);
    }
}
