//! Imports ASCII DXF drawings, as specified in Autodesk's DXF Reference.

mod array;
mod blocks;
mod curves;
mod entities;
mod record;

use anyhow::{Result, ensure};
use glam::DVec3;
use rustc_hash::FxHashMap;

use self::{
    blocks::BlockAssembler,
    record::{DxfColor, DxfGroup, DxfRecord, EntityColor},
};
use super::{
    ImportContext, WarningKind,
    instancing::{self, PartDefinition},
    limits, text,
};
use crate::math::SignedAxis;

#[derive(Default)]
struct DxfBlock<'a> {
    name: &'a str,
    base_point: DVec3,
    is_external: bool,
    records: &'a [DxfRecord<'a>],
    /// The ENTITIES section mixes model space (0) and paper space (1). Only entities with this value of code 67 are
    /// included.
    paper_space_flag: Option<i32>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct DxfLayer {
    color: DxfColor,
    is_off: bool,
    is_frozen: bool,
}

/// Block and layer names are case-insensitive, so the keys are in upper case.
#[derive(Default)]
struct DxfDrawing<'a> {
    /// Model space, then the paper space of each layout.
    spaces: Vec<DxfBlock<'a>>,
    blocks: FxHashMap<String, DxfBlock<'a>>,
    layers: FxHashMap<String, DxfLayer>,
}

pub fn read_dxf(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    ensure!(!bytes.starts_with(b"AutoCAD Binary DXF"), "this is a binary DXF file; save it as ASCII DXF");
    let text = text::decode_text(bytes);
    let mut lines = split_lines(text.trim_start());
    let groups: Vec<DxfGroup> = std::iter::from_fn(|| Some((lines.next()?.parse().ok()?, lines.next()?))).collect();
    let records: Vec<_> = groups.chunk_by(|_, next| next.0 != 0).map(DxfRecord).collect();
    ensure!(records.iter().any(|record| record.record_type() == "SECTION"), "not a DXF file: it has no SECTION record");
    let is_complete = records.iter().any(|record| record.record_type() == "EOF");
    if !is_complete {
        context.add_warning(
            WarningKind::TruncatedData,
            "The file is truncated or corrupt: it has no EOF record. The entities before that point were loaded.",
        );
    }
    let drawing = DxfDrawing::new(&records[..records.len() - usize::from(!is_complete)], context);
    // A 2D drawing without a user coordinate system faces the camera instead of lying on the ground plane.
    if !groups.contains(&(9, "$UCSXDIR")) && !drawing.has_depth() {
        context.scene.up = SignedAxis::PositiveY;
    }
    let placement_limit = limits::compute_placement_limit(bytes.len() as u64);
    let mut assembler = BlockAssembler::new(&drawing, placement_limit);
    let parts = assemble_first_visible_space(&drawing, &mut assembler, context)?;
    if assembler.has_hidden_entities {
        ensure!(parts.is_some(), "all entities are on layers that are off or frozen");
        context.add_note(WarningKind::HeuristicApplied, "Entities on layers that are off or frozen were skipped.");
    }
    if !assembler.unsupported_types.is_empty() {
        let entity_types = Vec::from_iter(assembler.unsupported_types).join(", ");
        ensure!(parts.is_some(), "the drawing contains only unsupported entity types ({entity_types}); export a mesh");
        context.add_note(
            WarningKind::UnsupportedFeature,
            format!("Unsupported entity types were skipped: {entity_types}."),
        );
    }
    ensure!(is_complete || parts.is_some(), "the file is truncated or corrupt");
    parts.map_or(Ok(()), |parts| instancing::instantiate_parts(&parts, placement_limit, &mut context.scene))
}

fn assemble_first_visible_space<'a>(
    drawing: &'a DxfDrawing<'a>,
    assembler: &mut BlockAssembler<'a>,
    context: &mut ImportContext,
) -> Result<Option<Vec<PartDefinition>>> {
    for space in &drawing.spaces {
        let parts = assembler.assemble_space(space, context)?;
        if parts.iter().any(|part| !part.meshes.is_empty()) {
            if space.paper_space_flag != Some(0) {
                context.add_note(
                    WarningKind::HeuristicApplied,
                    "Model space has no visible geometry, so paper space was loaded.",
                );
            }
            return Ok(Some(parts));
        }
    }
    Ok(None)
}

/// Returns trimmed lines, including blank ones, because a value may be empty. LF, CRLF and CR each terminate a line.
fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let bytes = text.as_bytes();
    // A file whose line endings were converted twice has CR CR LF.
    let is_last_terminator_byte =
        move |&end: &usize| !matches!(bytes[end..], [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..]);
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(is_last_terminator_byte);
    let ends = ends.chain((!text.ends_with(['\n', '\r'])).then_some(text.len()));
    ends.map(move |end| text[std::mem::replace(&mut start, end + 1)..end].trim())
}

impl<'a> DxfDrawing<'a> {
    fn new(records: &'a [DxfRecord<'a>], context: &mut ImportContext) -> Self {
        let mut drawing = Self::default();
        for section in
            records.chunk_by(|_, next| !matches!(next.record_type(), "SECTION" | "BLOCK" | "LAYER" | "ENDSEC" | "EOF"))
        {
            let (header, records) = (section[0], &section[1..]);
            let name = header.find_text(2).unwrap_or_default();
            match (header.record_type(), name) {
                ("SECTION", "HEADER") => read_header(header, context),
                ("SECTION", "ENTITIES") => {
                    let spaces =
                        [0, 1].map(|flag| DxfBlock { records, paper_space_flag: Some(flag), ..DxfBlock::default() });
                    drawing.spaces.splice(..0, spaces);
                }
                ("BLOCK", _) if name.to_uppercase().starts_with("*PAPER_SPACE") => {
                    drawing.spaces.push(DxfBlock { name, records, ..DxfBlock::default() });
                }
                ("BLOCK", _) => {
                    let block = DxfBlock {
                        name,
                        base_point: header.parse_point(10),
                        is_external: header.has_flag(4),
                        records,
                        paper_space_flag: None,
                    };
                    drawing.blocks.insert(name.to_uppercase(), block);
                }
                ("LAYER", _) => {
                    let color = if let EntityColor::Explicit(color) = header.parse_color() { color } else { None };
                    drawing.layers.insert(
                        name.to_uppercase(),
                        DxfLayer { color, is_off: header.parse_integer(62) < 0, is_frozen: header.has_flag(1) },
                    );
                }
                _ => {}
            }
        }
        drawing
    }

    /// Whether any entity has a Z coordinate, elevation or thickness (codes 30 to 39), or a tilted plane.
    fn has_depth(&self) -> bool {
        let records = self.spaces.iter().chain(self.blocks.values()).flat_map(|block| block.records);
        let mut groups = records.flat_map(|record| record.0);
        groups.any(|&(code, value)| {
            matches!(code, 30..=39 | 210 | 220) && text::parse_number(value.as_bytes()) != Some(0.0)
        })
    }

    fn find_layer(&self, name: &str) -> DxfLayer {
        self.layers.get(&name.to_uppercase()).copied().unwrap_or_default()
    }
}

fn read_header(DxfRecord(groups): DxfRecord, context: &mut ImportContext) {
    const US_SURVEY_FOOT: f64 = 1200.0 / 3937.0;
    /// Indexed by `$INSUNITS` - 1.
    #[rustfmt::skip]
    const METERS_PER_UNIT: [f64; 24] = [
        0.0254, 0.3048, 1609.344, 1e-3, 1e-2, 1.0, 1e3, 2.54e-8, 2.54e-5, 0.9144, 1e-10, 1e-9, 1e-6, 0.1, 10.0, 100.0,
        1e9, 149_597_870_700.0, 9.46e15, 3.09e16,
        US_SURVEY_FOOT, US_SURVEY_FOOT / 12.0, US_SURVEY_FOOT * 3.0, US_SURVEY_FOOT * 5280.0,
    ];
    let units = groups.windows(2).find(|pair| pair[0] == (9, "$INSUNITS"));
    let units = units.and_then(|pair| pair[1].1.parse::<usize>().ok()?.checked_sub(1));
    context.scene.meters_per_unit = units.and_then(|units| METERS_PER_UNIT.get(units).copied());
}
