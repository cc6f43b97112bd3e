//! Molecules: atoms, residues and biological assemblies. Lengths are in ångströms.

mod bvh;
mod element;

use std::fmt;

use glam::{DAffine3, Vec3};
use half::f16;

pub use self::{bvh::*, element::ChemicalElement};
use super::MaterialId;
use crate::math::{BoundingBox, compute_max_scale};

pub const METERS_PER_ANGSTROM: f64 = 1e-10;

/// One model of a structure, in one conformer, built into one assembly.
#[derive(Debug)]
pub struct Molecule {
    pub units: Vec<AssemblyUnit>,
    /// In file order.
    pub residues: Vec<Residue>,
    /// Its base colour multiplies that of each atom.
    pub material: MaterialId,
    /// Tight around the atom spheres.
    pub bounds: BoundingBox,
    pub contents: StructureSummary,
}

/// The models and assemblies in a file, and the selected ones.
#[derive(Clone, Debug, Default)]
pub struct StructureSummary {
    pub model_count: usize,
    /// Zero-based.
    pub model_index: usize,
    pub assemblies: Vec<String>,
    /// `None` for the deposited unit.
    pub assembly_index: Option<usize>,
    /// In the selected model.
    pub deposited_atom_count: u64,
}

/// A set of atoms that is stored once and instanced by `copies`.
#[derive(Debug)]
pub struct AssemblyUnit {
    /// In BVH leaf order. Never empty.
    pub atoms: Vec<Atom>,
    pub bvh: AtomBvh,
    pub max_atom_radius: f32,
    /// Each is `file_from_unit`.
    pub copies: Vec<DAffine3>,
}

#[derive(Clone, Copy, Debug)]
pub struct Atom {
    pub position: Vec3,
    /// An index into [`Molecule::residues`].
    pub residue: u32,
    pub name: InlineName<4>,
    pub b_factor: f16,
    pub element: ChemicalElement,
    /// In multiples of [`Self::RADIUS_STEP`].
    pub quantized_radius: u8,
}

/// Uses the author-assigned names and numbers (`auth_*` in mmCIF).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Residue {
    pub name: InlineName<5>,
    pub number: i32,
    pub insertion: InlineName<1>,
    pub chain: ChainId,
}

pub type ChainId = InlineName<8>;

/// A short, zero-padded name that is stored inline, because a structure has millions of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineName<const LENGTH: usize>([u8; LENGTH]);

impl Molecule {
    pub fn new(
        units: Vec<AssemblyUnit>,
        residues: Vec<Residue>,
        material: MaterialId,
        contents: StructureSummary,
    ) -> Self {
        let mut bounds = BoundingBox::EMPTY;
        for unit in &units {
            unit.copies.iter().for_each(|file_from_unit| unit.extend_bounds(file_from_unit, &mut bounds));
        }
        Self { units, residues, material, bounds, contents }
    }

    /// Summed over all copies.
    pub fn atom_count(&self) -> u64 {
        self.units.iter().map(|unit| unit.atoms.len() as u64 * unit.copies.len() as u64).sum()
    }

    /// Yields each copy of each unit, with its `file_from_unit`.
    pub fn iter_copies(&self) -> impl Iterator<Item = (&AssemblyUnit, &DAffine3)> {
        self.units.iter().flat_map(|unit| unit.copies.iter().map(move |file_from_unit| (unit, file_from_unit)))
    }

    pub fn find_residue(&self, atom: &Atom) -> &Residue {
        &self.residues[atom.residue as usize]
    }
}

impl AssemblyUnit {
    pub fn new(mut atoms: Vec<Atom>, copies: Vec<DAffine3>) -> Self {
        let max_atom_radius = atoms.iter().map(Atom::radius).fold(0.0, f32::max);
        Self { bvh: AtomBvh::sort_and_build(&mut atoms), atoms, max_atom_radius, copies }
    }

    /// Skips BVH nodes that cannot extend `bounds`.
    fn extend_bounds(&self, file_from_unit: &DAffine3, bounds: &mut BoundingBox) {
        let bound_sphere = |center: Vec3, radius: f32| {
            BoundingBox::from_sphere(file_from_unit.transform_point3(center.as_dvec3()), radius)
        };
        let max_scale = compute_max_scale(file_from_unit.matrix3);
        self.bvh.visit_nodes(|node, sphere| {
            let may_extend =
                bounds.union(bound_sphere(sphere.truncate(), sphere.w * max_scale + self.max_atom_radius)) != *bounds;
            if may_extend && node.is_leaf() {
                let atoms = self.atoms[node.atom_range()].iter();
                *bounds = bounds.union(atoms.map(|atom| bound_sphere(atom.position, atom.radius())).collect());
            }
            may_extend
        });
    }
}

impl Atom {
    /// 255 steps cover the largest van der Waals radius, francium's 3.48 Å.
    pub const RADIUS_STEP: f32 = 1.0 / 70.0;

    /// The radius is the van der Waals radius of `element`.
    pub fn new(position: Vec3, name: InlineName<4>, element: ChemicalElement, b_factor: f32) -> Self {
        let quantized_radius = (element.van_der_waals_radius() / Self::RADIUS_STEP).round() as u8;
        Self { position, residue: 0, name, b_factor: f16::from_f32(b_factor), element, quantized_radius }
    }

    pub fn radius(&self) -> f32 {
        f32::from(self.quantized_radius) * Self::RADIUS_STEP
    }
}

impl Residue {
    /// Matches the residue names of the Protein Data Bank and of common simulation packages.
    pub fn is_water(&self) -> bool {
        matches!(self.name.as_bytes(), b"HOH" | b"DOD" | b"WAT" | b"H2O" | b"SOL" | b"TIP3" | b"TIP4" | b"SPC")
    }
}

impl<const LENGTH: usize> InlineName<LENGTH> {
    /// Truncates `text` to `LENGTH` bytes.
    pub fn new(text: &[u8]) -> Self {
        Self(std::array::from_fn(|index| text.get(index).copied().unwrap_or(0)))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0[..self.0.iter().position(|&byte| byte == 0).unwrap_or(LENGTH)]
    }

    pub fn is_empty(&self) -> bool {
        self.0[0] == 0
    }
}

impl<const LENGTH: usize> Default for InlineName<LENGTH> {
    fn default() -> Self {
        Self([0; LENGTH])
    }
}

impl<const LENGTH: usize> fmt::Display for InlineName<LENGTH> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&String::from_utf8_lossy(self.as_bytes()))
    }
}
