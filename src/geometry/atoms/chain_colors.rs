//! Assigns chain colors. Chains with the same sequence form a family and share a gradient, which shows a capsid's layers.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::scene::{InlineName, Molecule, Residue};

/// Two chains that match in this many consecutive residues are one family. A shorter chain is not a polymer.
const SEQUENCE_MATCH_LENGTH: usize = 5;
/// Colors repeat in a family with more chains than this.
const MAX_COLORS_PER_FAMILY: usize = 16;
/// Three color stops each, as `0xrrggbb`. Families take them in descending order of residue count.
const FAMILY_GRADIENTS: [[u32; 3]; 8] = [
    [0x88e4c8, 0x68b0f4, 0xb49cf4],
    [0xffd868, 0xfca858, 0xf88068],
    [0xf8a0c4, 0xec78a0, 0xd490dc],
    [0xd4e478, 0x9cd474, 0x64c090],
    [0xe4d4b0, 0xc8a478, 0xa88068],
    [0x9ce0e8, 0x58b8c4, 0x4888a0],
    [0xd0b8f0, 0x9c7cd8, 0x7468c0],
    [0xf0a890, 0xdc5c50, 0xb04858],
];

pub struct ChainColors {
    /// Indexed by residue.
    pub residue_colors: Vec<u32>,
    /// Counts only the chains in the displayed assembly.
    pub polymer_count: usize,
}

#[derive(Default)]
struct ChainSummary {
    /// Excludes water, and residues outside the displayed assembly.
    residue_count: usize,
    family: Option<usize>,
}

impl ChainColors {
    pub fn new(molecule: &Molecule) -> Self {
        let mut is_visible = vec![false; molecule.residues.len()];
        molecule.units.iter().flat_map(|unit| &unit.atoms).for_each(|atom| is_visible[atom.residue as usize] = true);
        let (mut chains, mut chain_indices, mut families) =
            (Vec::<ChainSummary>::new(), FxHashMap::default(), FxHashMap::default());
        let mut residue_chains = Vec::with_capacity(is_visible.len());
        for segment in molecule.residues.chunk_by(|a, b| a.chain == b.chain) {
            let chain_index = *chain_indices.entry(segment[0].chain).or_insert(chains.len());
            chains.resize_with(chains.len().max(chain_index + 1), ChainSummary::default);
            let residues = segment.iter().zip(&is_visible[residue_chains.len()..]);
            chains[chain_index].residue_count +=
                residues.filter(|&(residue, &is_visible)| is_visible && !residue.is_water()).count();
            // A family is identified by the index of its first chain.
            let find_known_family = || extract_sequence_keys(segment).find_map(|window| families.get(&window).copied());
            let family = chains[chain_index].family.or_else(find_known_family).unwrap_or(chain_index);
            families.extend(extract_sequence_keys(segment).map(|window| (window, family)));
            chains[chain_index].family = Some(family);
            residue_chains.resize(residue_chains.len() + segment.len(), chain_index);
        }
        let colors = assign_chain_colors(&chains);
        Self {
            residue_colors: residue_chains.into_iter().map(|chain_index| colors[chain_index]).collect(),
            polymer_count: chains.iter().filter(|chain| chain.residue_count >= SEQUENCE_MATCH_LENGTH).count(),
        }
    }
}

/// Yields the number of every tenth residue and the names that start there. These match even if a chain's ends are missing.
fn extract_sequence_keys(residues: &[Residue]) -> impl Iterator<Item = (i32, [InlineName<5>; SEQUENCE_MATCH_LENGTH])> {
    let windows = residues
        .array_windows::<SEQUENCE_MATCH_LENGTH>()
        .filter(|window| window[0].number % 10 == 1 && !window[SEQUENCE_MATCH_LENGTH - 1].is_water());
    windows.map(|window| (window[0].number, window.map(|residue| residue.name)))
}

fn assign_chain_colors(chains: &[ChainSummary]) -> Vec<u32> {
    let mut families = vec![Vec::new(); chains.len()];
    chains
        .iter()
        .enumerate()
        .for_each(|(chain_index, chain)| families[chain.family.unwrap_or(chain_index)].push(chain_index));
    families.sort_by_cached_key(|members| {
        std::cmp::Reverse(members.iter().map(|&member| chains[member].residue_count).sum::<usize>())
    });
    let mut colors = vec![0; chains.len()];
    for (rank, members) in families.iter().enumerate() {
        for (index, &chain_index) in members.iter().enumerate() {
            let fraction = match members.len().min(MAX_COLORS_PER_FAMILY) {
                1 => sample_golden_ratio_sequence(rank / FAMILY_GRADIENTS.len()),
                color_count => (index % color_count) as f32 / (color_count - 1) as f32,
            };
            colors[chain_index] = sample_family_gradient(rank, fraction);
        }
    }
    colors
}

/// The color of one copy, in an assembly that consists of copies of a single chain.
pub fn compute_copy_color(copy_index: usize) -> u32 {
    sample_family_gradient(0, sample_golden_ratio_sequence(copy_index))
}

/// A low-discrepancy sequence from 0 to 1 that starts at 0.5.
fn sample_golden_ratio_sequence(index: usize) -> f32 {
    (0.5 + 0.618_034 * index as f32).fract()
}

fn sample_family_gradient(rank: usize, fraction: f32) -> u32 {
    let unpack_rgb = |color: u32| Vec3::from([16, 8, 0].map(|shift| (color >> shift & 0xff) as f32));
    let [first, middle, last] = FAMILY_GRADIENTS[rank % FAMILY_GRADIENTS.len()].map(unpack_rgb);
    let color = middle.lerp(if fraction < 0.5 { first } else { last }, (2.0 * fraction - 1.0).abs()).as_uvec3();
    color.x << 16 | color.y << 8 | color.z
}

#[cfg(test)]
mod tests {
    use glam::DAffine3;

    use super::*;
    use crate::scene::{AssemblyUnit, Atom, ChemicalElement, MaterialId};

    #[test]
    fn chains_with_same_sequence_share_gradient() {
        let mut residues = Vec::new();
        for (chain, name, chain_indices) in
            [(b"A", b"ALA", 1..30), (b"B", b"GLY", 1..40), (b"C", b"ALA", 8..25), (b"W", b"HOH", 1..99)]
        {
            let (name, chain) = (InlineName::new(name), InlineName::new(chain));
            residues.extend(chain_indices.map(|number| Residue { name, number, chain, ..Residue::default() }));
        }
        let atom =
            |residue| Atom { residue, ..Atom::new(Vec3::ZERO, InlineName::default(), ChemicalElement::CARBON, 0.0) };
        let unit = AssemblyUnit::new((0..residues.len() as u32).map(atom).collect(), vec![DAffine3::IDENTITY]);
        let mut chains = ChainColors::new(&Molecule::new(vec![unit], residues, MaterialId::new(0), Default::default()));
        chains.residue_colors.dedup();
        assert_eq!(
            (&chains.residue_colors[..3], chains.polymer_count),
            (&[FAMILY_GRADIENTS[0][0], FAMILY_GRADIENTS[1][1], FAMILY_GRADIENTS[0][2]][..], 3)
        );
    }
}
