//! Computes atom colors, and packs atoms for the GPU.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rayon::prelude::*;

use super::{MoleculeRepresentation, chain_colors::ChainColors, subsample_atoms};
use crate::{
    scene::{Atom, Molecule, Residue},
    settings::AtomColoring,
};

const OTHER_RESIDUE_COLOR: u32 = 0xb070b0;

/// One texel of the atom buffer in `shaders/atoms/molecule.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PackedAtom {
    pub center: Vec3,
    /// The high byte is the quantized radius, or zero for a hidden atom. The low three bytes are the sRGB color.
    pub size_and_color: u32,
}

pub struct PackedAtomColors {
    /// One vector for each assembly unit, in the order of its atoms.
    pub atoms: Vec<Vec<PackedAtom>>,
    pub color_mode: AtomColorMode,
}

/// How a shader interprets the color of a [`PackedAtom`].
#[derive(Clone, Copy, PartialEq)]
pub enum AtomColorMode {
    Direct,
    /// The color depends on the copy's index, because all copies are of one chain.
    ByCopy,
    /// The low byte is a position on a color ramp.
    Ramp,
    /// The color ramp spans this range of distances from the center of the molecule's bounds.
    ByDistance([f32; 2]),
}

impl PackedAtomColors {
    pub fn new(representation: MoleculeRepresentation) -> Self {
        let molecule = representation.molecule;
        let chains = ChainColors::new(molecule);
        let has_copies = molecule.iter_copies().nth(1).is_some();
        let pack_atoms = |color: &(dyn Fn(&Atom) -> u32 + Sync), color_mode| {
            let pack_atom = |atom: &Atom| PackedAtom {
                center: atom.position,
                size_and_color: if representation.is_atom_visible(atom) {
                    u32::from(atom.quantized_radius) << 24 | color(atom)
                } else {
                    0
                },
            };
            Self {
                atoms: molecule.units.iter().map(|unit| unit.atoms.par_iter().map(pack_atom).collect()).collect(),
                color_mode,
            }
        };
        let is_single_chain = chains.polymer_count == 0 || (chains.polymer_count == 1 && !has_copies);
        match representation.settings.color {
            AtomColoring::Automatic if is_single_chain => {
                pack_atoms(&|atom| atom.element.color(), AtomColorMode::Direct)
            }
            AtomColoring::Element => pack_atoms(&|atom| atom.element.color(), AtomColorMode::Direct),
            AtomColoring::Automatic | AtomColoring::Chain => {
                let color_mode =
                    if chains.polymer_count == 1 && has_copies { AtomColorMode::ByCopy } else { AtomColorMode::Direct };
                pack_atoms(&|atom| chains.residue_colors[atom.residue as usize], color_mode)
            }
            AtomColoring::Residue => {
                pack_atoms(&|atom| select_residue_color(molecule.find_residue(atom)), AtomColorMode::Direct)
            }
            AtomColoring::BFactor => {
                let [min, max] = compute_percentile_range(molecule, |atom, _| atom.b_factor.to_f32());
                pack_atoms(
                    &|atom| u32::from((255.0 * (atom.b_factor.to_f32() - min) / (max - min)) as u8),
                    AtomColorMode::Ramp,
                )
            }
            AtomColoring::Distance => {
                let range = compute_percentile_range(molecule, |_, position| {
                    position.distance(molecule.bounds.center()) as f32
                });
                pack_atoms(&|_| 0, AtomColorMode::ByDistance(range))
            }
        }
    }
}

/// Chemically similar residues have similar hues.
fn select_residue_color(residue: &Residue) -> u32 {
    match residue.name.as_bytes() {
        b"ASP" | b"GLU" => 0xdc4440,
        b"LYS" | b"ARG" => 0x4470e0,
        b"HIS" => 0x8898e0,
        b"SER" | b"THR" => 0xf09c40,
        b"ASN" | b"GLN" => 0x48c0c8,
        b"CYS" | b"MET" | b"MSE" => 0xe8d048,
        b"PHE" | b"TYR" | b"TRP" => 0x8060c0,
        b"LEU" | b"VAL" | b"ILE" => 0x58a858,
        b"ALA" | b"GLY" => 0xcccccc,
        b"PRO" => 0xd8a088,
        b"A" | b"DA" => 0x88c878,
        b"C" | b"DC" => 0x78a0f0,
        b"G" | b"DG" => 0xf0c070,
        b"T" | b"DT" | b"U" | b"DU" => 0xf08080,
        _ if residue.is_water() => 0xb8dcf0,
        _ => OTHER_RESIDUE_COLOR,
    }
}

/// Returns the 2nd and 98th percentiles of `value`, widened so that the range is never empty.
fn compute_percentile_range(molecule: &Molecule, value: impl Fn(&Atom, glam::DVec3) -> f32) -> [f32; 2] {
    let atoms = subsample_atoms(molecule, 20_000).0;
    let mut values: Vec<_> = atoms
        .map(|(atom, file_from_unit)| value(atom, file_from_unit.transform_point3(atom.position.as_dvec3())))
        .collect();
    values.sort_by(f32::total_cmp);
    let outlier_count = values.len() / 50;
    [values[outlier_count] - 0.01, values[values.len() - 1 - outlier_count] + 0.01]
}
