//! Determines an atom's element from its symbol, AutoDock type or name.

use crate::scene::ChemicalElement;

/// The ions of CHARMM's `toppar_water_ions.str` whose atom and residue name is not their symbol.
const CHARMM_IONS: [(&[u8], &[u8]); 8] = [
    (b"LIT", b"Li"),
    (b"SOD", b"Na"),
    (b"POT", b"K"),
    (b"CAL", b"Ca"),
    (b"RUB", b"Rb"),
    (b"CES", b"Cs"),
    (b"BAR", b"Ba"),
    (b"CLA", b"Cl"),
];

/// Residues whose atoms all have one-letter symbols: the amino acids, their protonation variants and water.
const ONE_LETTER_RESIDUES: &str = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL \
    ASX GLX HSD HSE HSP HID HIE HIP CYX CYM ASH GLH LYN HOH WAT SOL TIP3";

/// What the column in which an atom name starts says about the length of its symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameAlignment {
    /// Column 13 of a file that right-justifies symbols in columns 13-14, as the PDB specification requires.
    TwoLetterSymbol,
    /// Any other column, or a format without columns.
    Other,
}

/// Uses `symbol`, which may carry a charge, and falls back to `name` and `residue_name`.
pub fn identify_element(symbol: &[u8], name: &[u8], residue_name: &[u8], alignment: NameAlignment) -> ChemicalElement {
    match find_first_letters(symbol) {
        b"X" | b"x" => ChemicalElement::default(),
        symbol => ChemicalElement::from_symbol(symbol)
            .or_else(|| infer_from_name(name, residue_name, alignment))
            .unwrap_or_default(),
    }
}

/// Converts an atom type of AutoDock 4's parameter file. Types that are not listed are symbols already.
pub fn convert_autodock_type(atom_type: &[u8]) -> &[u8] {
    match atom_type {
        b"A" => b"C",
        b"HD" | b"HS" | b"NA" | b"NS" | b"OA" | b"OS" | b"SA" => &atom_type[..1],
        symbol => symbol,
    }
}

/// Whether a name that starts in column 13 shows that its file starts all names there, whatever their symbol.
pub fn is_left_justified(name: &[u8], residue_name: &[u8]) -> bool {
    let starts_with_letter = name.first().is_some_and(u8::is_ascii_alphabetic);
    starts_with_letter
        && (name.get(..2).and_then(ChemicalElement::from_symbol).is_none() || has_one_letter_symbols(residue_name))
}

fn infer_from_name(name: &[u8], residue_name: &[u8], alignment: NameAlignment) -> Option<ChemicalElement> {
    let letters = find_first_letters(name);
    if residue_name == b"UNX" || (letters.starts_with(b"X") && has_one_letter_symbols(residue_name)) {
        return None;
    }
    // A monatomic ion has the name of its residue, apart from a charge.
    if letters.eq_ignore_ascii_case(find_first_letters(residue_name)) {
        let symbol = CHARMM_IONS.iter().find(|ion| ion.0 == letters).map_or(letters, |ion| ion.1);
        if let Some(element) = ChemicalElement::from_symbol(symbol) {
            return Some(element);
        }
    }
    let has_two_letter_symbol = match letters {
        // As in `Cl1`, and symbols that do not collide with the names of carbon, nitrogen or hydrogen atoms.
        [b'A'..=b'Z', b'a'..=b'z'] | b"FE" | b"BR" | b"CU" | b"NI" => true,
        // `HG1` and `HO2` are hydrogens, which some programs start in column 13.
        [b'H', ..] => alignment == NameAlignment::TwoLetterSymbol && name.len() == 2,
        b"CL" if name.len() > 2 => true,
        _ => alignment == NameAlignment::TwoLetterSymbol,
    };
    let parse_prefix = |length| ChemicalElement::from_symbol(letters.get(..length)?);
    let two_letters = || parse_prefix(2).filter(|_| !has_one_letter_symbols(residue_name));
    has_two_letter_symbol.then(two_letters).flatten().or_else(|| parse_prefix(1)).or_else(two_letters)
}

fn has_one_letter_symbols(residue_name: &[u8]) -> bool {
    ONE_LETTER_RESIDUES.split(' ').any(|name| name.as_bytes() == residue_name)
}

fn find_first_letters(text: &[u8]) -> &[u8] {
    text.split(|byte| !byte.is_ascii_alphabetic()).find(|letters| !letters.is_empty()).unwrap_or_default()
}
