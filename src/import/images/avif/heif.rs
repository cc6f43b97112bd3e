//! The HEIF container of an AVIF file: its items, and their data, references and properties (ISO/IEC 14496-12, section
//! 8.11, and ISO/IEC 23008-12). `avif_parse` has no access to `grid` items, so it parses only the AV1 headers.

use anyhow::{Context, Result, bail, ensure};
use glam::UVec2;
use rustc_hash::FxHashMap;

type BoxType = [u8; 4];

const ALPHA_AUXILIARY_TYPE: &[u8] = b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha";
/// The number of an item's auxiliary images, such as alpha and depth, that are searched.
const MAX_AUXILIARY_IMAGES: usize = 8;

#[derive(Default)]
pub struct HeifContainer<'a> {
    file_bytes: &'a [u8],
    /// The body of the `idat` box.
    inline_bytes: &'a [u8],
    pub primary_item_id: u32,
    items: FxHashMap<u32, HeifItem>,
    /// The boxes in `ipco`.
    properties: Vec<(BoxType, &'a [u8])>,
}

#[derive(Default)]
struct HeifItem {
    item_type: BoxType,
    /// 0 if `extents` are in the file, and 1 if they are in `idat`.
    construction_method: u64,
    /// The offset and length of each.
    extents: Vec<(u64, u64)>,
    /// 1-based indices into [`HeifContainer::properties`].
    property_indices: Vec<usize>,
    /// For a grid, its tiles in row-major order.
    tile_ids: Vec<u32>,
    /// The items that have an `auxl` reference to this one.
    auxiliary_ids: Vec<u32>,
    has_premultiplied_alpha: bool,
}

/// The AV1 items that make up an image. An image that is not a `grid` item has one tile.
pub struct TileGrid {
    /// In row-major order, and never empty.
    pub tile_ids: Vec<u32>,
    pub tile_counts: UVec2,
    /// The tiles are cropped to this size on the right and at the bottom. `None` is the size of the single tile.
    pub output_size: Option<UVec2>,
}

impl<'a> HeifContainer<'a> {
    pub fn from_bytes(file_bytes: &'a [u8]) -> Result<Self> {
        let mut reader = BoxReader(file_bytes);
        let mut meta = loop {
            let (box_type, body) = reader.read_box()?;
            if &box_type == b"meta" {
                break body;
            }
        };
        meta.read_version_and_flags()?;
        let mut container = Self { file_bytes, ..Self::default() };
        container.parse_meta_boxes(meta)?;
        Ok(container)
    }

    fn parse_meta_boxes(&mut self, reader: BoxReader<'a>) -> Result<()> {
        for (box_type, mut body) in reader.read_boxes()? {
            match &box_type {
                b"pitm" => {
                    let (version, _) = body.read_version_and_flags()?;
                    self.primary_item_id = body.read_u16_or_u32(version > 0)?;
                }
                b"idat" => self.inline_bytes = body.0,
                b"iinf" => self.parse_item_types(body)?,
                b"iloc" => self.parse_item_locations(body)?,
                b"iref" => self.parse_item_references(body)?,
                b"iprp" => self.parse_item_properties(body)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn parse_item_types(&mut self, mut reader: BoxReader) -> Result<()> {
        let (version, _) = reader.read_version_and_flags()?;
        let _entry_count = reader.read_u16_or_u32(version > 0)?;
        for (_, mut entry) in reader.read_boxes()? {
            let (version, _) = entry.read_version_and_flags()?;
            let item = self.items.entry(entry.read_u16_or_u32(version > 2)?).or_default();
            let _protection_index = entry.read_integer(2)?;
            item.item_type = entry.read_four_bytes()?;
        }
        Ok(())
    }

    fn parse_item_locations(&mut self, mut reader: BoxReader) -> Result<()> {
        let (version, _) = reader.read_version_and_flags()?;
        let field_sizes = reader.read_integer(2)? as usize;
        let [offset_size, length_size, base_offset_size, index_size] = [12, 8, 4, 0].map(|bit| field_sizes >> bit & 15);
        for _ in 0..reader.read_u16_or_u32(version > 1)? {
            let item = self.items.entry(reader.read_u16_or_u32(version > 1)?).or_default();
            item.construction_method = if version > 0 { reader.read_integer(2)? & 15 } else { 0 };
            ensure!(reader.read_integer(2)? == 0, "item data in an external file is not supported");
            let base_offset = reader.read_integer(base_offset_size)?;
            let extent_count = reader.read_integer(2)?;
            ensure!(extent_count <= 1 || length_size > 0, "an item has {extent_count} extents without a length");
            for _ in 0..extent_count {
                let _reference_index = reader.read_integer(if version > 0 { index_size } else { 0 })?;
                let offset = base_offset.saturating_add(reader.read_integer(offset_size)?);
                item.extents.push((offset, reader.read_integer(length_size)?));
            }
        }
        Ok(())
    }

    fn parse_item_references(&mut self, mut reader: BoxReader) -> Result<()> {
        let (version, _) = reader.read_version_and_flags()?;
        for (reference_type, mut body) in reader.read_boxes()? {
            let from_id = body.read_u16_or_u32(version > 0)?;
            for _ in 0..body.read_integer(2)? {
                let to_id = body.read_u16_or_u32(version > 0)?;
                match &reference_type {
                    b"dimg" => self.items.entry(from_id).or_default().tile_ids.push(to_id),
                    b"auxl" => self.items.entry(to_id).or_default().auxiliary_ids.push(from_id),
                    b"prem" => self.items.entry(from_id).or_default().has_premultiplied_alpha = true,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn parse_item_properties(&mut self, reader: BoxReader<'a>) -> Result<()> {
        for (box_type, mut body) in reader.read_boxes()? {
            if &box_type == b"ipco" {
                self.properties = body.read_boxes()?.into_iter().map(|(box_type, body)| (box_type, body.0)).collect();
            } else if &box_type == b"ipma" {
                let (version, flags) = body.read_version_and_flags()?;
                // The highest bit of an association marks the property as essential.
                let (index_size, index_mask) = if flags & 1 == 0 { (1, 0x7f) } else { (2, 0x7fff) };
                for _ in 0..body.read_integer(4)? {
                    let item = self.items.entry(body.read_u16_or_u32(version > 0)?).or_default();
                    ensure!(item.property_indices.is_empty(), "an item has more than one list of properties");
                    for _ in 0..body.read_integer(1)? {
                        item.property_indices.push(body.read_integer(index_size)? as usize & index_mask);
                    }
                }
            }
        }
        Ok(())
    }

    fn get_item(&self, id: u32) -> Result<&HeifItem> {
        self.items.get(&id).with_context(|| format!("item {id} does not exist"))
    }

    pub fn read_item_data(&self, id: u32) -> Result<Vec<u8>> {
        let item = self.get_item(id)?;
        let source = match item.construction_method {
            0 => self.file_bytes,
            1 => self.inline_bytes,
            method => bail!("construction method {method} is not supported"),
        };
        let mut data = Vec::new();
        for &(offset, length) in &item.extents {
            // A length of 0 extends to the end of the source.
            let tail = source.get(offset as usize..);
            let extent = if length == 0 { tail } else { tail.and_then(|tail| tail.get(..length as usize)) };
            data.extend(extent.with_context(|| format!("item {id} is truncated"))?);
            ensure!(data.len() <= source.len(), "item {id} is larger than the file");
        }
        Ok(data)
    }

    /// Returns the body of the first property of item `id` that has `box_type` and starts with `prefix`, after
    /// `prefix`.
    pub fn find_property(&self, id: u32, box_type: &BoxType, prefix: &[u8]) -> Option<&'a [u8]> {
        let indices = self.items.get(&id)?.property_indices.iter();
        let properties = indices.filter_map(|index| self.properties.get(index.checked_sub(1)?));
        properties.filter(|property| property.0 == *box_type).find_map(|property| property.1.strip_prefix(prefix))
    }

    pub fn has_premultiplied_alpha(&self) -> bool {
        self.items.get(&self.primary_item_id).is_some_and(|item| item.has_premultiplied_alpha)
    }

    /// The syntax of a `grid` item is in ISO/IEC 23008-12, section 6.6.2.3.2.
    pub fn read_tile_grid(&self, id: u32) -> Result<TileGrid> {
        let item = self.get_item(id)?;
        match &item.item_type {
            b"av01" => return Ok(TileGrid { tile_ids: vec![id], tile_counts: UVec2::ONE, output_size: None }),
            b"grid" => {}
            other => bail!("item type \"{}\" is not supported", other.escape_ascii()),
        }
        let data = self.read_item_data(id)?;
        let mut reader = BoxReader(&data);
        let [version, flags, last_row, last_column] = reader.read_four_bytes()?.map(u32::from);
        ensure!(version == 0, "grid version {version} is not supported");
        let output_size = UVec2::new(reader.read_u16_or_u32(flags & 1 == 1)?, reader.read_u16_or_u32(flags & 1 == 1)?);
        let tile_counts = UVec2::new(last_column, last_row) + 1;
        let (expected_count, actual_count) = (tile_counts.element_product() as usize, item.tile_ids.len());
        ensure!(actual_count == expected_count, "the grid has {expected_count} cells, but {actual_count} tiles");
        Ok(TileGrid { tile_ids: item.tile_ids.clone(), tile_counts, output_size: Some(output_size) })
    }

    /// Alpha is an auxiliary image either of the primary item or of each tile of its `color_grid`.
    pub fn find_alpha_grid(&self, color_grid: &TileGrid) -> Result<Option<TileGrid>> {
        let find_alpha_item = |id: &u32| {
            let is_alpha = |&&id: &&u32| {
                let auxiliary_type = self.find_property(id, b"auxC", &[0; 4]);
                auxiliary_type.is_some_and(|name| name.starts_with(ALPHA_AUXILIARY_TYPE))
            };
            self.items.get(id)?.auxiliary_ids.iter().take(MAX_AUXILIARY_IMAGES).find(is_alpha).copied()
        };
        if let Some(id) = find_alpha_item(&self.primary_item_id) {
            return self.read_tile_grid(id).map(Some);
        }
        let tile_ids: Option<_> = color_grid.tile_ids.iter().map(find_alpha_item).collect();
        Ok(tile_ids.map(|tile_ids| TileGrid { tile_ids, ..*color_grid }))
    }
}

/// The unread bytes of a box. Integers are big-endian.
struct BoxReader<'a>(&'a [u8]);

impl<'a> BoxReader<'a> {
    fn read_bytes(&mut self, byte_count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..byte_count).context("a box is truncated")
    }

    fn read_integer(&mut self, byte_count: usize) -> Result<u64> {
        Ok(self.read_bytes(byte_count)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn read_u16_or_u32(&mut self, is_32_bit: bool) -> Result<u32> {
        Ok(self.read_integer(if is_32_bit { 4 } else { 2 })? as u32)
    }

    fn read_four_bytes(&mut self) -> Result<[u8; 4]> {
        Ok(self.read_bytes(4)?.try_into()?)
    }

    fn read_version_and_flags(&mut self) -> Result<(u64, u64)> {
        Ok((self.read_integer(1)?, self.read_integer(3)?))
    }

    fn read_box(&mut self) -> Result<(BoxType, Self)> {
        let (size, box_type) = (self.read_integer(4)?, self.read_four_bytes()?);
        // A size of 0 extends to the end of the file, and 1 is followed by a 64-bit size. Both include the header.
        let body_size = match size {
            0 => Some(self.0.len() as u64),
            1 => self.read_integer(8)?.checked_sub(16),
            _ => size.checked_sub(8),
        };
        let body_size = body_size.context("a box is smaller than its header")?;
        Ok((box_type, Self(self.read_bytes(body_size as usize)?)))
    }

    fn read_boxes(mut self) -> Result<Vec<(BoxType, Self)>> {
        std::iter::from_fn(|| (!self.0.is_empty()).then(|| self.read_box())).collect()
    }
}
