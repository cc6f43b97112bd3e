//! The PLY header, which declares the elements and properties of the body.

use anyhow::{Context, Result, bail, ensure};

pub use crate::import::scalar::ScalarType;
use crate::import::text::{self, LineTokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlyEncoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

impl ScalarType {
    fn from_ply_name(name: &str) -> Result<Self> {
        Ok(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "int64" => Self::I64,
            "uint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => bail!("{name:?} is not a PLY type"),
        })
    }
}

pub struct PlyProperty {
    /// Lowercase.
    pub name: String,
    pub declared_type: ScalarType,
    /// The type in the binary body. It differs from `declared_type` after ASCII transcoding.
    pub stored_type: ScalarType,
    /// The type of the length prefix, if this is a list.
    pub length_type: Option<ScalarType>,
}

pub struct PlyElement {
    /// Lowercase.
    pub name: String,
    pub count: usize,
    pub properties: Vec<PlyProperty>,
}

#[derive(Default)]
pub struct PlyHeader {
    pub encoding: Option<PlyEncoding>,
    pub elements: Vec<PlyElement>,
    /// From MeshLab's `TextureFile` comments.
    pub texture_names: Vec<String>,
}

impl PlyHeader {
    /// Returns the header and the body.
    pub fn parse_header(bytes: &[u8]) -> Result<(Self, &[u8])> {
        let (header_text, body) = split_header(bytes).context("the PLY header is missing or truncated")?;
        let header_text = text::decode_text(header_text);
        let mut lines = text::split_lines(header_text.as_bytes());
        ensure!(
            lines.next().is_some_and(|line| line.eq_ignore_ascii_case(b"ply")),
            "the file does not begin with \"ply\""
        );
        let mut header = Self::default();
        for line in lines {
            header.parse_line(line).with_context(|| format!("in the header line {:.80?}", text::decode_name(line)))?;
        }
        Ok((header, body))
    }

    fn parse_line(&mut self, line: &[u8]) -> Result<()> {
        match *text::decode_name(line).to_lowercase().split_whitespace().collect::<Vec<_>>() {
            ["format", "ascii", ..] => self.encoding = Some(PlyEncoding::Ascii),
            ["format", "binary_little_endian", ..] => self.encoding = Some(PlyEncoding::LittleEndian),
            ["format", "binary_big_endian", ..] => self.encoding = Some(PlyEncoding::BigEndian),
            ["element", name, count, ..] => {
                let count = count.parse().ok().context("the count is not a non-negative integer")?;
                self.elements.push(PlyElement { name: name.into(), count, properties: Vec::new() });
            }
            ["property", "list", length_type, value_type, name, ..] => {
                self.add_property(name, value_type, Some(length_type))?
            }
            ["property", value_type, name, ..] => self.add_property(name, value_type, None)?,
            ["format" | "element" | "property", ..] => bail!("invalid declaration"),
            ["comment", "texturefile", _, ..] => {
                let mut tokens = LineTokens(line);
                tokens.nth(1);
                self.texture_names.push(text::decode_name(tokens.trim_remainder()));
            }
            // Some exporters omit the `comment` keyword.
            _ => {}
        }
        Ok(())
    }

    fn add_property(&mut self, name: &str, value_type: &str, length_type: Option<&str>) -> Result<()> {
        let (declared_type, length_type) =
            (ScalarType::from_ply_name(value_type)?, length_type.map(ScalarType::from_ply_name).transpose()?);
        let element = self.elements.last_mut().context("the property precedes the first element")?;
        element.properties.push(PlyProperty {
            name: name.into(),
            declared_type,
            stored_type: declared_type,
            length_type,
        });
        Ok(())
    }
}

/// Consumes exactly one line ending after `end_header`, because the first byte of a binary body may be CR or LF.
fn split_header(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    const END: &[u8] = b"end_header";
    let is_at_line_start =
        |header_text: &&[u8]| matches!(header_text.iter().rfind(|&byte| !b" \t".contains(byte)), Some(b'\n' | b'\r'));
    let header_text = memchr::memmem::find_iter(bytes, END).map(|start| &bytes[..start]).find(is_at_line_start)?;
    let remainder = &bytes[header_text.len() + END.len()..];
    let line_ending = if header_text.contains(&b'\n') { b'\n' } else { b'\r' };
    Some((header_text, memchr::memchr(line_ending, remainder).map_or(&[], |end| &remainder[end + 1..])))
}
