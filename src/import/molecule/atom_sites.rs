//! Collects the PDB or mmCIF atom records of one model and one conformer.

use anyhow::Result;
use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::{
    import::{limits, text},
    scene::{Atom, ChainId, InlineName, Residue},
};

/// In ångströms. Beyond this magnitude, `f32` cannot resolve atomic positions.
const MAX_COORDINATE: f32 = 1e7;

/// One parsed atom record.
#[derive(Clone, Copy)]
pub struct AtomSite {
    pub atom: Atom,
    pub residue: Residue,
    /// The chain id that assemblies reference. In mmCIF it is `label_asym_id`, which differs from the author's chain
    /// id.
    pub asym_id: ChainId,
    pub alternate_location: InlineName<1>,
    pub model: i32,
}

#[derive(Default)]
pub struct AtomSiteCollector {
    pub atoms: Vec<Atom>,
    pub residues: Vec<Residue>,
    /// One per residue.
    pub asym_ids: Vec<ChainId>,
    pub invalid_record_count: u64,
    /// Whether the file is a concatenation of several files.
    pub is_concatenated: bool,
    selected_model: usize,
    /// Maps the file's model numbers to indices in order of appearance.
    model_indices: FxHashMap<i32, usize>,
    /// The most recent model number, and whether it is the selected model.
    last_model: Option<(i32, bool)>,
    first_alternates: FxHashMap<(ChainId, i32, InlineName<1>), InlineName<1>>,
    /// The index and label of each retained atom that has an alternate location.
    alternate_atoms: Vec<(usize, InlineName<1>)>,
}

impl AtomSiteCollector {
    pub fn new(selected_model: usize) -> Self {
        Self { selected_model, ..Self::default() }
    }

    pub fn model_count(&self) -> usize {
        self.model_indices.len()
    }

    /// `None` is a record that could not be parsed.
    pub fn add_site(&mut self, site: Option<AtomSite>) -> Result<()> {
        let Some(AtomSite { atom, residue, asym_id, alternate_location, model }) = site else {
            self.invalid_record_count += 1;
            return Ok(());
        };
        if !self.is_selected_model(model) || !self.is_first_conformer(&residue, alternate_location) {
            return Ok(());
        }
        if self.residues.last() != Some(&residue) || self.asym_ids.last() != Some(&asym_id) {
            self.residues.push(residue);
            self.asym_ids.push(asym_id);
        }
        self.alternate_atoms.extend((!alternate_location.is_empty()).then_some((self.atoms.len(), alternate_location)));
        self.atoms.push(Atom { residue: self.residues.len() as u32 - 1, ..atom });
        limits::ATOMS.check_count(self.atoms.len())
    }

    /// Two residues can be alternatives of each other, such as two ligands in one pocket; each then has only its own
    /// alternate location label. Removes the alternate atoms of each residue that overlaps an earlier one with a
    /// different label.
    pub fn remove_exclusive_conformers(&mut self) {
        /// In ångströms. Shorter than any bond between residues.
        const OVERLAP_DISTANCE: f32 = 1.2;
        /// More than physically valid coordinates can produce in one grid cell.
        const MAX_CELL_ATOMS: usize = 16;
        let Self { atoms, alternate_atoms, .. } = self;
        if alternate_atoms.windows(2).all(|pair| pair[0].1 == pair[1].1) {
            return;
        }
        let find_cell = |index: usize| (atoms[index].position / OVERLAP_DISTANCE).floor().as_ivec3();
        let mut grid = FxHashMap::<IVec3, Vec<(usize, InlineName<1>)>>::default();
        let mut is_removed = vec![false; atoms.len()];
        for residue in alternate_atoms.chunk_by(|a, b| atoms[a.0].residue == atoms[b.0].residue) {
            let overlaps = |&(index, label): &(usize, InlineName<1>)| {
                let cells = (0..27).map(|cell| find_cell(index) + IVec3::new(cell % 3, cell / 3 % 3, cell / 9) - 1);
                cells.filter_map(|cell| grid.get(&cell)).flatten().any(|&(other, other_label)| {
                    other_label != label && atoms[other].position.distance(atoms[index].position) < OVERLAP_DISTANCE
                })
            };
            if residue.iter().any(overlaps) {
                residue.iter().for_each(|&(index, _)| is_removed[index] = true);
                continue;
            }
            for &atom in residue {
                let cell = grid.entry(find_cell(atom.0)).or_default();
                cell.extend((cell.len() < MAX_CELL_ATOMS).then_some(atom));
            }
        }
        let mut is_removed = is_removed.into_iter();
        atoms.retain(|_| is_removed.next() == Some(false));
        alternate_atoms.clear();
    }

    fn is_selected_model(&mut self, model: i32) -> bool {
        if self.last_model.is_none_or(|(last, _)| last != model) {
            let next = self.model_indices.len();
            self.last_model = Some((model, *self.model_indices.entry(model).or_insert(next) == self.selected_model));
        }
        self.last_model == Some((model, true))
    }

    /// The key excludes the residue name, which can differ between conformers.
    fn is_first_conformer(&mut self, residue: &Residue, alternate_location: InlineName<1>) -> bool {
        let key = (residue.chain, residue.number, residue.insertion);
        alternate_location.is_empty()
            || *self.first_alternates.entry(key).or_insert(alternate_location) == alternate_location
    }
}

#[inline]
pub fn parse_number(token: &[u8]) -> Option<f32> {
    text::parse_number(token).map(|number| number as f32).filter(|number| number.abs() < MAX_COORDINATE)
}

#[inline]
pub fn parse_position([x, y, z]: [&[u8]; 3]) -> Option<Vec3> {
    Some(Vec3::new(parse_number(x)?, parse_number(y)?, parse_number(z)?))
}

pub fn parse_integer(token: &[u8]) -> Option<i32> {
    str::from_utf8(token).ok()?.parse().ok()
}
