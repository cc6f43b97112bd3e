//! STL, binary and ASCII.
//!
//! Stored normals are ignored, because they are often zero or stale, and a mesh without normals is flat shaded. Welding
//! then reduces the vertex count to about one sixth.

mod ascii;
mod binary;

use anyhow::{Result, ensure};

use super::{ImportContext, text};

pub fn read_stl(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    // Many binary files also start with "solid", so that keyword does not identify the encoding.
    if binary::has_exact_length(bytes) {
        return binary::read_binary_stl(bytes, context);
    }
    let prefix = text::decode_text(&bytes[..bytes.len().min(4096)]).to_ascii_lowercase();
    let is_text = prefix.bytes().all(|byte| byte >= b' ' || byte.is_ascii_whitespace());
    if is_text || (prefix.contains("facet") && prefix.contains("vertex")) {
        ascii::read_ascii_stl(text::decode_text(bytes).as_bytes(), context)?;
        ensure!(!context.scene.meshes.is_empty(), "the file is text, but has no STL facets");
        Ok(())
    } else {
        binary::read_binary_stl(bytes, context)
    }
}
