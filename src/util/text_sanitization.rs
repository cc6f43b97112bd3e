//! Sanitizes untrusted text, so that no escape sequence reaches a terminal and no NUL reaches the clipboard.

/// Replaces each control character with a space.
pub fn sanitize_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Like [`sanitize_line`], but preserves newlines.
pub fn sanitize_lines(text: &str) -> String {
    text.split('\n').map(sanitize_line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn replaces_control_characters_except_newlines() {
        let text = "\x1b[2Jé\0\n\u{9b}\r\n";
        assert_eq!([super::sanitize_line(text), super::sanitize_lines(text)], [" [2Jé     ", " [2Jé \n  \n"]);
    }
}
