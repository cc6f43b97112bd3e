//! Parses a `.gltf` or `.glb` file into its JSON document and binary chunk (glTF 2.0, section 4).

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{
    repair,
    schema::{GltfAsset, GltfRoot, GltfVersionHeader},
};
use crate::import::{ImportContext, WarningKind};

const UNSUPPORTED_VERSION_1: &str = "this is glTF 1.0, which is not supported; export it again as glTF 2.0";

pub fn parse_container<'a>(bytes: &'a [u8], context: &mut ImportContext) -> Result<(GltfRoot, Option<&'a [u8]>)> {
    let (json, binary) = if bytes.starts_with(b"glTF") { split_chunks(bytes, context)? } else { (bytes, None) };
    let text = String::from_utf8_lossy(json);
    // Some writers pad the JSON chunk with zeros instead of spaces.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
    let mut root = match serde_json::from_str::<GltfRoot>(text) {
        Ok(root) => root,
        Err(error) if error.is_eof() => bail!("the file is truncated inside its JSON"),
        Err(error) => parse_with_repairs(text, error, context)?,
    };
    check_version(&root.asset)?;
    repair::remove_negative_references(&mut root);
    root.materials.iter_mut().for_each(|material| _ = repair::remove_nulls(material));
    Ok((root, binary))
}

/// Several times slower than direct deserialization, so it runs only after that has failed with `original_error`.
fn parse_with_repairs(text: &str, original_error: serde_json::Error, context: &mut ImportContext) -> Result<GltfRoot> {
    const INVALID: &str = "the JSON is not valid glTF";
    // Only the first JSON value is read, so trailing padding or garbage is ignored.
    let repaired_text = repair::replace_non_finite_literals(text);
    let mut document = Value::deserialize(&mut serde_json::Deserializer::from_str(&repaired_text)).context(INVALID)?;
    if repair::remove_nulls(&mut document) {
        context.add_warning(WarningKind::CorruptData, "Transforms that contain null or NaN were ignored.");
    }
    // Another version has a different schema, so a version error takes precedence over a schema error.
    check_version(&GltfVersionHeader::deserialize(&document).unwrap_or_default().asset)?;
    // Only `original_error` has a line and a column, so it is reported if the repairs changed nothing.
    let is_unchanged = || serde_json::from_str::<Value>(text).is_ok_and(|original| original == document);
    GltfRoot::deserialize(&document)
        .map_err(|error| if is_unchanged() { original_error } else { error })
        .context(INVALID)
}

fn check_version(asset: &GltfAsset) -> Result<()> {
    let version = asset.version.to_string();
    let version = version.trim_matches('"');
    match version.split('.').next().and_then(|major| major.parse::<u32>().ok()) {
        Some(0 | 1) => bail!(UNSUPPORTED_VERSION_1),
        Some(2) | None => Ok(()),
        Some(_) => bail!("this is glTF {version}, and only glTF 2 is supported"),
    }
}

fn split_chunks<'a>(bytes: &'a [u8], context: &mut ImportContext) -> Result<(&'a [u8], Option<&'a [u8]>)> {
    let (header, mut remaining) =
        bytes.split_first_chunk::<12>().context("the file is truncated inside its GLB header")?;
    let version = read_u32(&header[4..]);
    ensure!(version != 1, UNSUPPORTED_VERSION_1);
    ensure!(version == 2, "this is version {version} of GLB, and only version 2 is supported");
    let (mut json, mut binary) = (None, None);
    while let Some((header, body)) = remaining.split_first_chunk::<8>() {
        let length = read_u32(header);
        let (chunk, following) = body.split_at(length.min(body.len()));
        remaining = following;
        match &header[4..] {
            b"JSON" => json.get_or_insert(chunk),
            b"BIN\0" => binary.get_or_insert(chunk),
            _ => continue,
        };
        if chunk.len() < length {
            context.add_warning(
                WarningKind::TruncatedData,
                format!("The file is truncated: its last {} bytes are missing.", length - chunk.len()),
            );
        }
    }
    Ok((json.context("the GLB has no JSON chunk")?, binary))
}

fn read_u32(bytes: &[u8]) -> usize {
    bytes.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize)
}
