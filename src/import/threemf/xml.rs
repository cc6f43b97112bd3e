//! A streaming XML reader: a slicer's mesh can have millions of elements.

use anyhow::{Context, Result};
use glam::{DAffine3, Vec4};
use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

use crate::import::text::{self, LineTokens};

/// A start tag. Element and attribute names have no namespace prefix.
pub struct XmlElement<'a> {
    pub name: &'a [u8],
    attributes: Vec<(&'a [u8], std::borrow::Cow<'a, [u8]>)>,
}

/// Visits each start tag in order.
pub fn visit_elements(document: &[u8], mut visit: impl FnMut(&XmlElement) -> Result<()>) -> Result<()> {
    let (mut reader, mut depth) = (Reader::from_reader(document), 0);
    loop {
        match reader.read_event().context("the XML is malformed or truncated")? {
            Event::Empty(tag) => visit(&XmlElement::new(&tag)?)?,
            Event::Start(tag) => {
                depth += 1;
                visit(&XmlElement::new(&tag)?)?;
            }
            Event::End(_) => depth -= 1,
            Event::Eof => return (depth == 0).then_some(()).context("the XML is truncated"),
            _ => {}
        }
    }
}

/// Parses `#RRGGBB` or `#RRGGBBAA` to sRGB in the range 0 to 1.
pub fn parse_color(text: &str) -> Option<Vec4> {
    let digits = text.trim().strip_prefix('#')?;
    let number = u32::from_str_radix(digits, 16).ok()?;
    let bytes = if digits.len() == 6 { number << 8 | 0xff } else { number }.to_be_bytes();
    Some(Vec4::from(bytes.map(f32::from)) / 255.0)
}

impl<'a> XmlElement<'a> {
    fn new(tag: &'a BytesStart) -> Result<Self> {
        let mut raw_attributes = tag.attributes();
        let attributes = raw_attributes
            .with_checks(false)
            .map(|attribute| attribute.map(|attribute| (attribute.key.local_name().into_inner(), attribute.value)));
        Ok(Self { name: tag.local_name().into_inner(), attributes: attributes.collect::<Result<_, _>>()? })
    }

    pub fn get_bytes(&self, name: &str) -> Option<&[u8]> {
        self.attributes.iter().find(|(key, _)| *key == name.as_bytes()).map(|(_, value)| &**value)
    }

    pub fn get_text(&self, name: &str) -> Option<String> {
        Some(quick_xml::escape::unescape(&text::decode_name(self.get_bytes(name)?)).ok()?.into_owned())
    }

    pub fn get_number(&self, name: &str) -> Option<f64> {
        LineTokens(self.get_bytes(name)?).next_number()
    }

    pub fn get_index(&self, name: &str) -> Option<u32> {
        self.get_number(name).filter(|&index| index >= 0.0).map(|index| index as u32)
    }

    pub fn get_color(&self, name: &str) -> Option<Vec4> {
        parse_color(str::from_utf8(self.get_bytes(name)?).ok()?)
    }

    /// Parses the `transform` attribute: three basis vectors, followed by the translation.
    pub fn parse_transform(&self) -> Result<DAffine3> {
        let Some(numbers) = self.get_bytes("transform") else { return Ok(DAffine3::IDENTITY) };
        let numbers: Vec<_> = LineTokens(numbers).map_while(text::parse_number).collect();
        Ok(DAffine3::from_cols_array(numbers.first_chunk().context("a transform has fewer than 12 numbers")?))
    }
}
