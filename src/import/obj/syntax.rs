//! The lexical rules that OBJ and MTL share: statements, line continuations, comments and file names.

use std::borrow::Cow;

use crate::import::text::{self, LineTokens};

/// Calls `visit` with the first line, the keyword and the arguments of each statement.
pub fn for_each_statement<'a>(text: &'a [u8], mut visit: impl FnMut(&'a [u8], &[u8], LineTokens)) {
    let mut lines = text::split_lines(text);
    while let Some(line) = lines.next() {
        let statement = join_continuations(line, &mut lines);
        let mut tokens = LineTokens(&statement);
        if let Some(keyword) = tokens.next() {
            visit(line, keyword, tokens);
        }
    }
}

pub fn read_first_statement(text: &[u8]) -> Cow<'_, [u8]> {
    let mut lines = text::split_lines(text);
    join_continuations(lines.next().unwrap_or_default(), &mut lines)
}

#[inline]
fn join_continuations<'a>(line: &'a [u8], next_lines: &mut impl Iterator<Item = &'a [u8]>) -> Cow<'a, [u8]> {
    let mut statement = Cow::Borrowed(line);
    while is_continued(&statement) {
        statement.to_mut().pop();
        statement.to_mut().push(b' ');
        statement.to_mut().extend(next_lines.next().unwrap_or_default());
    }
    statement
}

/// A comment is never continued, because it may end in a Windows directory path.
pub fn is_continued(line: &[u8]) -> bool {
    line.ends_with(b"\\") && !line.starts_with(b"#")
}

/// For numeric statements only: 3ds Max writes names such as `Material #25`.
pub fn strip_comment(tokens: LineTokens) -> LineTokens {
    LineTokens(&tokens.0[..memchr::memchr(b'#', tokens.0).unwrap_or(tokens.0.len())])
}

/// Returns the remaining `tokens` as a file name, without quotes or a comment after the extension.
pub fn parse_file_name(tokens: LineTokens) -> String {
    let name = text::decode_name(tokens.trim_remainder());
    let has_extension =
        |name: &str| name.rsplit_once('.').is_some_and(|(_, suffix)| !suffix.contains([' ', '/', '\\']));
    let uncommented = name.split_once(" #").map(|(name, _)| name.trim_end()).filter(|name| has_extension(name));
    let name = uncommented.unwrap_or(&name).trim_matches('"');
    // An unpaired apostrophe is part of the name.
    let name = name.strip_prefix('\'').and_then(|name| name.strip_suffix('\'')).unwrap_or(name);
    // `mtllib` may quote each of several names.
    name.replace("\" \"", " ").replace(".mtl' '", ".mtl ")
}
