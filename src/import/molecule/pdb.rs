//! Parses the PDB format, version 3.3: one record per line, in fixed columns. Atom serial numbers are ignored.

use std::ops::RangeInclusive;

use anyhow::Result;
use glam::DVec4;

use super::{
    assembly::{AssemblyGenerator, BiologicalAssembly, SymmetryOperators, parse_chain_list},
    atom_sites::{self, AtomSite, AtomSiteCollector},
    chunked_reader::ChunkedTextReader,
    elements::{NameAlignment, convert_autodock_type, identify_element, is_left_justified},
    pdb_models::ModelSplitter,
};
use crate::{
    import::{
        ImportContext, get_extension,
        text::{self, LineTokens},
    },
    scene::{Atom, ChainId, InlineName, Residue},
};

/// For serial numbers of up to nine digits.
const MAX_SERIAL_SHIFT: usize = 4;

pub fn read_pdb(
    reader: &mut ChunkedTextReader,
    sites: &mut AtomSiteCollector,
    context: &ImportContext,
) -> Result<Vec<BiologicalAssembly>> {
    let is_assembly_file = is_assembly_extension(&get_extension(&context.resolver.model_path));
    let (mut assemblies, mut models) = (Vec::new(), ModelSplitter::new(sites, is_assembly_file));
    let mut parser = AtomParser::default();
    reader.process_chunks(context, |chunk, _| {
        for line in text::split_lines(chunk) {
            if line.starts_with(b"ATOM") || line.starts_with(b"HETATM") {
                models.add_site(parser.parse_site(line))?;
            } else if let Some(remark) = line.strip_prefix(b"REMARK 350").filter(|_| !is_assembly_file) {
                read_assembly_remark(remark.trim_ascii(), &mut assemblies);
            } else {
                match LineTokens(line).next() {
                    Some(b"MODEL" | b"ENDMDL") => models.end_model()?,
                    Some(b"END") => models.end_segment()?,
                    // The models of an NMR entry are alternatives, even in an assembly file.
                    Some(b"EXPDTA") => models.merges_models &= memchr::memmem::find(line, b"NMR").is_none(),
                    _ => {}
                }
            }
        }
        Ok(chunk.len())
    })?;
    models.end_segment()?;
    Ok(assemblies)
}

/// Whether `extension` is `pdb` and an assembly number, with or without `.gz`.
pub fn is_assembly_extension(extension: &str) -> bool {
    extension.trim_end_matches(".gz").strip_prefix("pdb").is_some_and(|number| number.parse::<u16>().is_ok())
}

/// Returns the trimmed text in `range`, which is 1-based as in the specification. Columns past the line end are blank.
fn get_columns(line: &[u8], range: RangeInclusive<usize>) -> &[u8] {
    line[(range.start() - 1).min(line.len())..line.len().min(*range.end())].trim_ascii()
}

#[derive(Default)]
struct AtomParser {
    /// Whether an earlier name showed that the file ignores the specification's alignment of names.
    has_left_justified_names: bool,
}

impl AtomParser {
    /// A serial number, residue number or coordinate that overflows its field shifts the rest of the line right.
    fn parse_site(&mut self, line: &[u8]) -> Option<AtomSite> {
        let [x, y, z] = locate_coordinates(line);
        let position = atom_sites::parse_position([&x, &y, &z].map(|range| get_columns(line, range.clone())))?;
        let serial_shift = count_digits(line, 12).min(x.end() - 38).min(MAX_SERIAL_SHIFT);
        let (head, tail) = (&line[serial_shift..], &line[z.end() - 54..]);

        let (name, residue_name) = (get_columns(head, 13..=16), get_columns(head, 18..=21));
        let number_end = (26 + count_digits(head, 27)).min(x.start() - 1 - serial_shift).max(26);
        let number = parse_hybrid_36(get_columns(head, 23..=number_end)).unwrap_or_default();
        let insertion = InlineName::new(get_columns(head, number_end + 1..=number_end + 1));
        // PDBQT has a partial charge in columns 71-76 and an AutoDock type after it.
        let (segment, symbol) = match tail.get(72) {
            Some(b'.') => (&[][..], convert_autodock_type(get_columns(tail, 77..=80))),
            _ => (get_columns(tail, 73..=76), get_columns(tail, 77..=78)),
        };
        // Simulation packages identify a chain by its segment id.
        let chain = ChainId::new(Some(get_columns(head, 22..=22)).filter(|chain| !chain.is_empty()).unwrap_or(segment));
        // A four-character name fills its field, so its alignment carries no information.
        let starts_in_column_13 = head[12] != b' ' && name.len() < 4;
        if starts_in_column_13 && !self.has_left_justified_names {
            self.has_left_justified_names = is_left_justified(name, residue_name);
        }
        let is_aligned = starts_in_column_13 && !self.has_left_justified_names;
        let alignment = if is_aligned { NameAlignment::TwoLetterSymbol } else { NameAlignment::Other };
        let element = identify_element(symbol, name, residue_name, alignment);
        let b_factor = atom_sites::parse_number(get_columns(tail, 61..=66)).unwrap_or_default();
        Some(AtomSite {
            atom: Atom::new(position, InlineName::new(name), element, b_factor),
            residue: Residue { name: InlineName::new(residue_name), number, insertion, chain },
            asym_id: chain,
            alternate_location: InlineName::new(get_columns(head, 17..=17)),
            model: 0,
        })
    }
}

/// The columns of x, y and z. Each has three decimals, so their decimal points reveal any shift.
fn locate_coordinates(line: &[u8]) -> [RangeInclusive<usize>; 3] {
    const STANDARD: [RangeInclusive<usize>; 3] = [31..=38, 39..=46, 47..=54];
    if [34, 42, 50].iter().all(|&index| line.get(index) == Some(&b'.')) {
        return STANDARD;
    }
    let mut ends = (31..=line.len()).filter(|&column| line[column - 1] == b'.').map(|column| column + 3);
    match [(); 3].map(|()| ends.next()) {
        [Some(x), Some(y), Some(z)] if x >= 38 && y >= x + 8 && z >= y + 8 && count_digits(line, z - 2) == 3 => {
            let before_x = line[..x - 4].iter().rposition(|byte| !byte.is_ascii_digit()).unwrap_or(0);
            [before_x + 1..=x, x + 1..=y, y + 1..=z]
        }
        _ => STANDARD,
    }
}

/// The length of the run of digits that starts at `column`.
fn count_digits(line: &[u8], column: usize) -> usize {
    line.iter().skip(column - 1).take_while(|byte| byte.is_ascii_digit()).count()
}

/// Hybrid-36 numbering: 9999 is followed by A000 to ZZZZ in base 36, then by a000 to zzzz.
fn parse_hybrid_36(digits: &[u8]) -> Option<i32> {
    const LEADING_DIGIT_WEIGHT: i32 = 36 * 36 * 36;
    atom_sites::parse_integer(digits).or_else(|| {
        let lowercase_offset = if digits.first()?.is_ascii_lowercase() { 26 * LEADING_DIGIT_WEIGHT } else { 0 };
        Some(
            i32::from_str_radix(str::from_utf8(digits).ok()?, 36).ok()? - 10 * LEADING_DIGIT_WEIGHT
                + 10_000
                + lowercase_offset,
        )
    })
}

fn read_assembly_remark(remark: &[u8], assemblies: &mut Vec<BiologicalAssembly>) -> Option<()> {
    if let Some(name) = remark.strip_prefix(b"BIOMOLECULE:") {
        assemblies
            .push(BiologicalAssembly { name: text::decode_name(LineTokens(name).next()?), generators: Vec::new() });
        return Some(());
    }
    let generators = &mut assemblies.last_mut()?.generators;
    if let Some(list) = remark.strip_prefix(b"APPLY THE FOLLOWING TO CHAINS:") {
        generators
            .push(AssemblyGenerator { asym_ids: parse_chain_list(list).collect(), ..AssemblyGenerator::default() });
    } else if let Some(list) = remark.strip_prefix(b"AND CHAINS:") {
        generators.last_mut()?.asym_ids.extend(parse_chain_list(list));
    } else if remark.starts_with(b"BIOMT")
        && let SymmetryOperators::Rows(rows) = &mut generators.last_mut()?.operators
    {
        // Only the four matrix elements have a decimal point. The preceding serial number can merge with the record
        // name.
        let mut numbers = LineTokens(remark).filter(|token| token.contains(&b'.')).map(atom_sites::parse_number);
        rows.push(DVec4::from([(); 4].map(|()| numbers.next().flatten().map_or(f64::NAN, f64::from))));
    }
    Some(())
}
