//! Parses the rows of `_atom_site`, which make up nearly all of a large file.

use anyhow::{Result, ensure};

use super::tokenizer::CifTokenizer;
use crate::{
    import::molecule::{
        atom_sites::{self, AtomSite},
        elements::{NameAlignment, identify_element},
    },
    scene::{Atom, ChainId, InlineName, Residue},
};

/// In the order in which [`convert_row`] destructures them.
const COLUMN_NAMES: [&str; 16] = [
    "cartn_x",
    "cartn_y",
    "cartn_z",
    "b_iso_or_equiv",
    "type_symbol",
    "label_alt_id",
    "pdbx_pdb_ins_code",
    "pdbx_pdb_model_num",
    "label_atom_id",
    "auth_atom_id",
    "label_comp_id",
    "auth_comp_id",
    "label_seq_id",
    "auth_seq_id",
    "label_asym_id",
    "auth_asym_id",
];

/// The last slot receives the columns that are not in [`COLUMN_NAMES`].
type AtomSiteRow<'a> = [&'a [u8]; COLUMN_NAMES.len() + 1];

/// For each column of the file, its slot in an [`AtomSiteRow`].
pub struct AtomSiteColumns(Vec<usize>);

impl AtomSiteColumns {
    /// `names` are in lower case, without the category prefix.
    pub fn new(names: &[String]) -> Result<Self> {
        let has_coordinates = COLUMN_NAMES[..3].iter().all(|column_name| names.iter().any(|name| name == column_name));
        ensure!(has_coordinates, "the atoms have no Cartesian coordinates (_atom_site.Cartn_x, y and z)");
        let find_slot = |name: &String| {
            COLUMN_NAMES.iter().position(|column_name| column_name == name).unwrap_or(COLUMN_NAMES.len())
        };
        Ok(Self(names.iter().map(find_slot).collect()))
    }

    pub fn parse_row<'a>(&self, values: impl Iterator<Item = &'a [u8]>) -> Option<AtomSite> {
        let mut row = AtomSiteRow::default();
        self.0.iter().zip(values).for_each(|(&slot, value)| row[slot] = value);
        convert_row(&row)
    }

    /// Consumes rows until `tokens` has no further complete row.
    pub fn parse_rows(&self, tokens: &mut CifTokenizer) -> Vec<Option<AtomSite>> {
        let (mut sites, mut row) = (Vec::new(), AtomSiteRow::default());
        loop {
            let mut lookahead = *tokens;
            if self.0.iter().try_for_each(|&slot| lookahead.next_value().map(|value| row[slot] = value)).is_none() {
                return sites;
            }
            sites.push(convert_row(&row));
            *tokens = lookahead;
        }
    }
}

fn convert_row(row: &AtomSiteRow) -> Option<AtomSite> {
    let [x, y, z, b_factor, symbol, alternate, insertion, model, identifiers @ ..] = *row;
    let [name, auth_name, residue, auth_residue, number, auth_number, chain, auth_chain, _] = identifiers;
    let (name, residue) = (select_non_empty(name, auth_name), select_non_empty(residue, auth_residue));
    let (position, element) =
        (atom_sites::parse_position([x, y, z])?, identify_element(symbol, name, residue, NameAlignment::Other));
    Some(AtomSite {
        atom: Atom::new(
            position,
            InlineName::new(name),
            element,
            atom_sites::parse_number(b_factor).unwrap_or_default(),
        ),
        residue: Residue {
            name: InlineName::new(residue),
            number: atom_sites::parse_integer(select_non_empty(auth_number, number)).unwrap_or_default(),
            insertion: InlineName::new(insertion),
            chain: ChainId::new(select_non_empty(auth_chain, chain)),
        },
        asym_id: ChainId::new(select_non_empty(chain, auth_chain)),
        alternate_location: InlineName::new(alternate),
        model: atom_sites::parse_integer(model).unwrap_or(1),
    })
}

fn select_non_empty<'a>(preferred: &'a [u8], fallback: &'a [u8]) -> &'a [u8] {
    if preferred.is_empty() { fallback } else { preferred }
}
