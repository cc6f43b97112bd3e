//! Text shaping and font fallback, for drawing names in any script.

use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_normalization::UnicodeNormalization;

use crate::util::text_sanitization;

/// Prepares `text` for a left-to-right glyph renderer: replaces control characters, applies NFC normalization and
/// Arabic contextual forms, and reorders bidirectional text.
pub fn shape_text(text: &str) -> String {
    let text: String = text_sanitization::sanitize_line(text).nfc().collect();
    if text.is_ascii() || !ParagraphBidiInfo::new(&text, None).has_rtl() {
        return text;
    }
    let reshaped = ar_reshaper::reshape_line(&text);
    ParagraphBidiInfo::new(&reshaped, Some(Level::ltr())).reorder_line(0..reshaped.len()).into_owned()
}

/// Removes the characters that `font` has glyphs for from `missing_characters`. Returns whether it removed any.
pub fn remove_covered_characters(font: &[u8], missing_characters: &mut Vec<char>) -> bool {
    let initial_count = missing_characters.len();
    // Dear ImGui's rasterizer supports only TrueType and CFF outlines, and aborts on a font with neither.
    if let Ok(face) = ttf_parser::Face::parse(font, 0)
        && (face.tables().glyf.is_some() || face.tables().cff.is_some())
    {
        missing_characters.retain(|&character| face.glyph_index(character).is_none());
    }
    missing_characters.len() < initial_count
}

/// Returns the system fonts that cover `missing_characters`, preferring upright sans-serif faces of normal weight.
pub fn find_fallback_fonts(mut missing_characters: Vec<char>) -> Vec<Vec<u8>> {
    let mut database = fontdb::Database::new();
    database.load_system_fonts();
    let mut faces: Vec<_> = database.faces().filter(|face| face.index == 0).collect();
    faces.sort_by_key(|face| {
        let name = &face.post_script_name;
        (
            face.style != fontdb::Style::Normal,
            face.weight.0.abs_diff(400),
            !name.contains("Sans"),
            face.monospaced,
            name,
        )
    });
    let mut read_if_useful =
        |data: &[u8]| remove_covered_characters(data, &mut missing_characters).then(|| data.to_vec());
    faces.iter().filter_map(|face| database.with_face_data(face.id, |data, _| read_if_useful(data))?).collect()
}
