//! Biological assemblies: sets of chains, and the symmetry operators that replicate them.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DMat3, DVec4};
use rustc_hash::{FxHashMap, FxHashSet};

use super::atom_sites::AtomSiteCollector;
use crate::{
    import::limits,
    scene::{AssemblyUnit, Atom, ChainId},
};

pub struct BiologicalAssembly {
    pub name: String,
    pub generators: Vec<AssemblyGenerator>,
}

#[derive(Default)]
pub struct AssemblyGenerator {
    pub asym_ids: FxHashSet<ChainId>,
    pub operators: SymmetryOperators,
}

pub enum SymmetryOperators {
    /// The three rows of each 3 × 4 matrix, concatenated.
    Rows(Vec<DVec4>),
    /// An `oper_expression`, and the matrices that it can reference, by id.
    Expression(String, Rc<FxHashMap<String, [DVec4; 3]>>),
}

impl Default for SymmetryOperators {
    fn default() -> Self {
        Self::Rows(Vec::new())
    }
}

pub fn create_deposited_unit(sites: &mut AtomSiteCollector) -> AssemblyUnit {
    AssemblyUnit::new(std::mem::take(&mut sites.atoms), vec![DAffine3::IDENTITY])
}

impl BiologicalAssembly {
    /// Returns the number of atoms in chains that no generator references.
    pub fn count_omitted_atoms(&self, sites: &AtomSiteCollector) -> usize {
        let included: FxHashSet<_> = self.generators.iter().flat_map(|generator| &generator.asym_ids).collect();
        let is_omitted: Vec<_> = sites.asym_ids.iter().map(|asym_id| !included.contains(asym_id)).collect();
        sites.atoms.iter().filter(|atom| is_omitted[atom.residue as usize]).count()
    }

    /// Moves the atoms out of `sites`, which is unchanged on error.
    pub fn build_units(&self, sites: &mut AtomSiteCollector) -> Result<Vec<AssemblyUnit>> {
        limits::ASSEMBLY_GENERATORS.check_count(self.generators.len())?;
        let mut units = Vec::new();
        let (mut copy_count, mut stored_atoms, mut assembled_atoms) = (0, 0, 0);
        for AssemblyGenerator { asym_ids, operators } in &self.generators {
            let is_included: Vec<_> = sites.asym_ids.iter().map(|asym_id| asym_ids.contains(asym_id)).collect();
            let atoms: Vec<Atom> =
                sites.atoms.iter().filter(|atom| is_included[atom.residue as usize]).copied().collect();
            let copies = operators.to_transforms()?;
            copy_count += copies.len();
            stored_atoms += atoms.len();
            assembled_atoms += atoms.len() as u64 * copies.len() as u64;
            limits::ASSEMBLY_COPIES.check_count(copy_count)?;
            limits::ATOMS.check_count(stored_atoms)?;
            limits::ASSEMBLED_ATOMS.check_count(assembled_atoms)?;
            if !atoms.is_empty() && !copies.is_empty() {
                units.push((atoms, copies));
            }
        }
        ensure!(!units.is_empty(), "it has no operators, or references no chain in the file");
        sites.atoms = Vec::new();
        Ok(units.into_iter().map(|(atoms, copies)| AssemblyUnit::new(atoms, copies)).collect())
    }
}

impl SymmetryOperators {
    fn to_transforms(&self) -> Result<Vec<DAffine3>> {
        match self {
            Self::Rows(rows) => {
                ensure!(rows.len().is_multiple_of(3), "an operator matrix has fewer than 3 rows");
                rows.as_chunks().0.iter().map(convert_operator).collect()
            }
            Self::Expression(expression, matrices) => expand_operator_expression(expression, |name| {
                convert_operator(matrices.get(name).with_context(|| format!("operator {name} is not in the file"))?)
            }),
        }
    }
}

fn convert_operator(rows: &[DVec4; 3]) -> Result<DAffine3> {
    let [x, y, z] = rows.map(DVec4::truncate);
    let (rotation, translation) = (DMat3::from_cols(x, y, z).transpose(), glam::DVec3::from(rows.map(|row| row.w)));
    let is_rigid = (rotation.transpose() * rotation).abs_diff_eq(DMat3::IDENTITY, 0.1);
    ensure!(is_rigid && translation.is_finite(), "an operator is not a rigid transform");
    Ok(DAffine3::from_mat3_translation(rotation, translation))
}

/// Expands lists, ranges and Cartesian products such as `(1-60)(61,62)`. The last factor is applied first.
fn expand_operator_expression(
    expression: &str,
    find_operator: impl Fn(&str) -> Result<DAffine3>,
) -> Result<Vec<DAffine3>> {
    let mut products = vec![DAffine3::IDENTITY];
    let iter_factors = || expression.split(['(', ')']).filter(|factor| !factor.trim().is_empty());
    limits::OPERATOR_FACTORS.check_count(iter_factors().count())?;
    for factor in iter_factors() {
        let mut operators = Vec::new();
        for item in factor.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let id_range =
                item.split_once('-').and_then(|(first, last)| Some(first.parse::<u32>().ok()?..=last.parse().ok()?));
            match id_range {
                Some(range) => range.into_iter().try_for_each(|number| {
                    find_operator(&number.to_string()).map(|operator| operators.push(operator))
                })?,
                None => operators.push(find_operator(item)?),
            }
            limits::ASSEMBLY_COPIES.check_count(products.len() * operators.len())?;
        }
        products = products.iter().flat_map(|outer| operators.iter().map(move |inner| outer * inner)).collect();
    }
    Ok(products)
}

/// Splits `list` at commas and whitespace.
pub fn parse_chain_list(list: &[u8]) -> impl Iterator<Item = ChainId> {
    list.split(|&byte| byte == b',' || byte <= b' ').filter(|name| !name.is_empty()).map(ChainId::new)
}
