//! Parses PDBx/mmCIF: the atoms and assemblies of the first data block that has atoms.

mod atom_site;
mod tokenizer;

use std::rc::Rc;

use anyhow::{Result, ensure};
use glam::DVec4;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::{
    atom_site::AtomSiteColumns,
    tokenizer::{CifToken, CifTokenizer},
};
use super::{
    assembly::{AssemblyGenerator, BiologicalAssembly, SymmetryOperators, parse_chain_list},
    atom_sites::{self, AtomSiteCollector},
    chunked_reader::ChunkedTextReader,
};
use crate::import::{ImportContext, limits, text};

const ATOM_CATEGORY: &str = "_atom_site";
const GENERATOR_CATEGORY: &str = "_pdbx_struct_assembly_gen";
const OPERATOR_CATEGORY: &str = "_pdbx_struct_oper_list";

pub fn is_cif(text: &[u8]) -> bool {
    matches!(CifTokenizer::new(text).next(), Some(CifToken::Data | CifToken::Loop | CifToken::Tag(_)))
}

pub fn read_cif(
    reader: &mut ChunkedTextReader,
    sites: &mut AtomSiteCollector,
    context: &ImportContext,
) -> Result<Vec<BiologicalAssembly>> {
    let tables = [ATOM_CATEGORY, GENERATOR_CATEGORY, OPERATOR_CATEGORY]
        .into_iter()
        .map(|category| (category, CifTable::default()))
        .collect();
    let mut parser = CifParser { sites, tables, state: CifParserState::Items };
    reader.process_chunks(context, |chunk, is_last| {
        let mut tokens = CifTokenizer::new(chunk);
        while parser.parse_next_section(&mut tokens, is_last)? {}
        Ok(tokens.position)
    })?;
    // A category with a single row is written as key-value items instead of a loop.
    if let CifTable { column_names: names, values } = &parser.tables[ATOM_CATEGORY]
        && !names.is_empty()
    {
        parser.sites.add_site(AtomSiteColumns::new(names)?.parse_row(values.iter().map(|value| value.as_bytes())))?;
    }
    Ok(build_assemblies(&parser.tables[GENERATOR_CATEGORY], &parser.tables[OPERATOR_CATEGORY]))
}

struct CifParser<'a> {
    sites: &'a mut AtomSiteCollector,
    /// By category.
    tables: FxHashMap<&'static str, CifTable>,
    state: CifParserState,
}

enum CifParserState {
    Items,
    AtomRows(AtomSiteColumns),
    /// Inside a loop of the named category.
    Rows(String),
    Finished,
}

#[derive(Default)]
struct CifTable {
    column_names: Vec<String>,
    /// In row-major order.
    values: Vec<String>,
}

impl CifParser<'_> {
    /// Consumes one item, loop header or sequence of rows. Returns `false` if it needs more input.
    fn parse_next_section(&mut self, tokens: &mut CifTokenizer, is_last: bool) -> Result<bool> {
        match &self.state {
            CifParserState::Items => return self.parse_item(tokens),
            CifParserState::Finished => tokens.position += tokens.remaining_text().len(),
            CifParserState::Rows(category) => {
                let mut table = self.tables.get_mut(category.as_str());
                while let Some(value) = tokens.next_value() {
                    table.iter_mut().try_for_each(|table| table.push_value(value))?;
                }
            }
            CifParserState::AtomRows(columns) => {
                parse_atom_rows(columns, tokens, self.sites)?;
                // An incomplete row may continue in the next chunk.
                let mut lookahead = *tokens;
                if std::iter::from_fn(|| lookahead.next_value()).count() > 0 {
                    if lookahead.peek().is_none() && !is_last {
                        return Ok(false);
                    }
                    self.sites.add_site(None)?;
                    *tokens = lookahead;
                }
            }
        }
        let is_loop_finished = tokens.peek().is_some();
        if is_loop_finished {
            self.state = CifParserState::Items;
        }
        Ok(is_loop_finished)
    }

    fn parse_item(&mut self, tokens: &mut CifTokenizer) -> Result<bool> {
        let mut lookahead = *tokens;
        match lookahead.next() {
            None => return Ok(false),
            Some(CifToken::Data) if self.sites.model_count() > 0 => self.state = CifParserState::Finished,
            Some(CifToken::Data | CifToken::Value(_)) => {}
            Some(CifToken::Tag(_)) if lookahead.peek().is_none() => return Ok(false),
            Some(CifToken::Tag(tag)) => {
                let (category, name) = split_tag(tag);
                if let Some((table, value)) = self.tables.get_mut(category.as_str()).zip(lookahead.next_value()) {
                    table.column_names.push(name);
                    table.push_value(value)?;
                }
            }
            Some(CifToken::Loop) => {
                let mut tags = Vec::new();
                while let Some(CifToken::Tag(tag)) = lookahead.peek() {
                    tags.push(split_tag(tag));
                    lookahead.next();
                }
                if lookahead.peek().is_none() {
                    return Ok(false);
                }
                self.begin_loop(tags)?;
            }
        }
        *tokens = lookahead;
        Ok(true)
    }

    fn begin_loop(&mut self, tags: Vec<(String, String)>) -> Result<()> {
        let is_crystal = tags.iter().any(|(category, _)| category == "_atom_site_fract_x");
        ensure!(!is_crystal, "this is the CIF of a small-molecule crystal, not mmCIF; convert it to PDB or mmCIF");
        let category = tags.first().map(|(category, _)| category.clone()).unwrap_or_default();
        let names: Vec<_> = tags.into_iter().map(|(_, name)| name).collect();
        if category == ATOM_CATEGORY {
            self.state = CifParserState::AtomRows(AtomSiteColumns::new(&names)?);
            return Ok(());
        }
        if let Some(table) = self.tables.get_mut(category.as_str()) {
            *table = CifTable { column_names: names, values: Vec::new() };
        }
        self.state = CifParserState::Rows(category);
        Ok(())
    }
}

/// Parses chunks in parallel, speculating that each starts at a row boundary. That holds if the preceding chunk ended
/// at one. From the first chunk that did not, parsing continues sequentially.
fn parse_atom_rows(columns: &AtomSiteColumns, tokens: &mut CifTokenizer, sites: &mut AtomSiteCollector) -> Result<()> {
    let chunks = text::split_chunks(tokens.remaining_text(), |_| true);
    let parse_chunk = |&chunk| {
        let mut tokens = CifTokenizer::new(chunk);
        (columns.parse_rows(&mut tokens), tokens)
    };
    for (rows, end) in chunks.par_iter().map(parse_chunk).collect::<Vec<_>>() {
        rows.into_iter().try_for_each(|site| sites.add_site(site))?;
        tokens.position += end.position;
        if !end.remaining_text().trim_ascii().is_empty() {
            break;
        }
        tokens.position += end.remaining_text().len();
    }
    columns.parse_rows(tokens).into_iter().try_for_each(|site| sites.add_site(site))
}

/// Returns the category and the item name, in lower case.
fn split_tag(tag: &[u8]) -> (String, String) {
    let tag = text::decode_name(tag).to_lowercase();
    let (category, name) = tag.split_once('.').unwrap_or((&tag, ""));
    (category.to_owned(), name.to_owned())
}

impl CifTable {
    fn push_value(&mut self, value: &[u8]) -> Result<()> {
        self.values.push(text::decode_name(value));
        limits::ASSEMBLY_TABLE_VALUES.check_count(self.values.len())
    }

    /// Iterates over the rows, yielding the columns in `names`. A missing column yields empty strings.
    fn select_columns<const COUNT: usize>(
        &self,
        names: [&str; COUNT],
    ) -> impl Iterator<Item = [&str; COUNT]> + use<'_, COUNT> {
        let indices = names.map(|column_name| self.column_names.iter().position(|name| name == column_name));
        let rows = self.values.chunks_exact(self.column_names.len().max(1));
        rows.map(move |row| indices.map(|index| index.map_or("", |index| row[index].as_str())))
    }
}

fn build_assemblies(generators: &CifTable, operators: &CifTable) -> Vec<BiologicalAssembly> {
    let matrix_row = |row: u8| {
        let [x, y, z] = [1, 2, 3].map(|column| format!("matrix[{row}][{column}]"));
        let parse_value = |token: &str| atom_sites::parse_number(token.as_bytes()).map_or(f64::NAN, f64::from);
        operators
            .select_columns([&x, &y, &z, &format!("vector[{row}]")])
            .map(|row| DVec4::from(row.map(parse_value)))
            .collect()
    };
    let rows: [Vec<_>; 3] = [1, 2, 3].map(matrix_row);
    let matrices = operators
        .select_columns(["id"])
        .enumerate()
        .map(|(index, [id])| (id.into(), rows.each_ref().map(|matrix_rows| matrix_rows[index])));
    let matrices = Rc::new(matrices.collect());

    let (mut assemblies, mut indices) = (Vec::new(), FxHashMap::default());
    for [name, expression, chain_list] in generators.select_columns(["assembly_id", "oper_expression", "asym_id_list"])
    {
        let index = *indices.entry(name).or_insert_with(|| {
            assemblies.push(BiologicalAssembly { name: name.into(), generators: Vec::new() });
            assemblies.len() - 1
        });
        let operators = SymmetryOperators::Expression(expression.into(), Rc::clone(&matrices));
        assemblies[index]
            .generators
            .push(AssemblyGenerator { asym_ids: parse_chain_list(chain_list.as_bytes()).collect(), operators });
    }
    assemblies
}
