//! Normalization of file names, which differ between file systems and exporters.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Folds case and Unicode form. Also maps spaces to underscores, as several exporters do.
pub fn normalize_name(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).map(|character| if character == ' ' { '_' } else { character }).collect()
}

/// Escapes a backslash that directly precedes the extension. It is the trail byte of a character in a double-byte code
/// page; as a path separator it would produce a hidden file name.
pub fn escape_trail_byte(path: &str) -> Cow<'_, str> {
    match path.rsplit_once("\\.") {
        Some((stem, extension)) if extension.chars().all(char::is_alphanumeric) => {
            format!("{stem}%5C.{extension}").into()
        }
        _ => path.into(),
    }
}
