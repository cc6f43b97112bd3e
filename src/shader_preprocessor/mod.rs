//! The shader preprocessor: includes and template inheritance.
//!
//! - `@include "path"` inserts a file.
//! - A file that starts with `@extends "path"` expands to its parent, with each `@has "name"` slot replaced by the lines
//!   between its own `@section "name"` and `@endsection`. Its other lines are dropped.

#[cfg(test)]
mod tests;

use std::{fmt, rc::Rc};

use rustc_hash::{FxHashMap, FxHashSet};

/// Limits for one shader. Files that each include the next twice would otherwise expand exponentially.
const MAX_LINE_COUNT: usize = 200_000;
const MAX_BYTE_COUNT: usize = 8 << 20;
const MAX_NESTING_DEPTH: usize = 32;

/// The file and the line that an output line comes from.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceLocation {
    pub file: Rc<str>,
    /// One-based.
    pub line: usize,
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{origin}: {message}")]
pub struct PreprocessorError {
    pub origin: String,
    pub message: String,
}

/// The expanded source, with the origin of each line.
#[derive(Debug)]
pub struct PreprocessedShader<'a> {
    lines: Vec<SourceLine<'a>>,
}

#[derive(Clone, Debug)]
struct SourceLine<'a> {
    text: &'a str,
    origin: SourceLocation,
    directive: Option<PreprocessorDirective<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum PreprocessorDirective<'a> {
    Include(&'a str),
    Extends(&'a str),
    Has(&'a str),
    Section(&'a str),
    EndSection,
}

impl<'a> PreprocessorDirective<'a> {
    /// Returns `None` for a line that is not a directive.
    fn parse_line(line: &'a str) -> Result<Option<Self>, String> {
        let code = line.split_once("//").map_or(line, |(code, _comment)| code).trim();
        let Some(code) = code.strip_prefix('@') else { return Ok(None) };
        let (keyword, rest) =
            code.split_at(code.find(|character: char| !character.is_alphabetic()).unwrap_or(code.len()));
        let name = rest.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let name = name.ok_or_else(|| format!("@{keyword} requires a name in double quotes"));
        Ok(Some(match keyword {
            "include" => Self::Include(name?),
            "extends" => Self::Extends(name?),
            "has" => Self::Has(name?),
            "section" => Self::Section(name?),
            "endsection" => Self::EndSection,
            _ => return Err(format!("@{keyword} is not one of @include, @extends, @has, @section and @endsection")),
        }))
    }
}

/// Expands the file at `path`. `read_file` returns the text of a file, or `None` if it does not exist.
pub fn preprocess_shader<'a>(
    path: &str,
    read_file: &dyn Fn(&str) -> Option<&'a str>,
) -> Result<PreprocessedShader<'a>, PreprocessorError> {
    let mut lines = ShaderPreprocessor { read_file, open_files: Vec::new(), line_count: 0, byte_count: 0 }
        .expand_file(path, &path)?;
    lines.retain(|line| line.directive.is_none());
    Ok(PreprocessedShader { lines })
}

impl PreprocessedShader<'_> {
    pub fn to_source(&self) -> String {
        self.lines.iter().flat_map(|line| [line.text, "\n"]).collect()
    }

    /// `line` is a one-based line number in [`Self::to_source`].
    pub fn find_origin(&self, line: usize) -> Option<&SourceLocation> {
        Some(&self.lines.get(line.checked_sub(1)?)?.origin)
    }
}

struct ShaderPreprocessor<'a, 'r> {
    read_file: &'r dyn Fn(&str) -> Option<&'a str>,
    open_files: Vec<Rc<str>>,
    /// Totals over every inclusion of a file and every filled slot.
    line_count: usize,
    byte_count: usize,
}

impl<'a> ShaderPreprocessor<'a, '_> {
    /// Returns the expanded lines of a file. The only remaining directives are unfilled slots.
    fn expand_file(
        &mut self,
        path: &str,
        include_origin: &dyn fmt::Display,
    ) -> Result<Vec<SourceLine<'a>>, PreprocessorError> {
        if let Some(first) = self.open_files.iter().position(|open| **open == *path) {
            return Err(create_error(
                include_origin,
                format!("cycle: {} -> {path}", self.open_files[first..].join(" -> ")),
            ));
        }
        if self.open_files.len() == MAX_NESTING_DEPTH {
            return Err(create_error(
                include_origin,
                format!("files are nested more than {MAX_NESTING_DEPTH} levels deep"),
            ));
        }
        let text =
            (self.read_file)(path).ok_or_else(|| create_error(include_origin, format!("file \"{path}\" not found")))?;
        self.count_expansion(text.lines().count(), text.len(), include_origin)?;
        let file = Rc::from(path);
        let lines = parse_lines(&file, text)?;
        self.open_files.push(file);
        let expanded = match lines.iter().position(|line| !line.text.trim().is_empty()).map(|first| &lines[first..]) {
            Some([SourceLine { directive: Some(PreprocessorDirective::Extends(parent)), origin, .. }, rest @ ..]) => {
                self.expand_file(parent, origin).and_then(|template| self.fill_slots(template, rest))
            }
            _ => self.expand_includes(&lines),
        };
        self.open_files.pop();
        expanded
    }

    fn count_expansion(
        &mut self,
        line_count: usize,
        byte_count: usize,
        origin: &dyn fmt::Display,
    ) -> Result<(), PreprocessorError> {
        self.line_count += line_count;
        self.byte_count += byte_count;
        if self.line_count > MAX_LINE_COUNT || self.byte_count > MAX_BYTE_COUNT {
            let limit = format!("{MAX_LINE_COUNT} lines or {} MiB", MAX_BYTE_COUNT >> 20);
            return Err(create_error(origin, format!("the expanded shader exceeds the limit of {limit}")));
        }
        Ok(())
    }

    fn expand_includes(&mut self, lines: &[SourceLine<'a>]) -> Result<Vec<SourceLine<'a>>, PreprocessorError> {
        let mut expanded = Vec::new();
        for line in lines {
            match line.directive {
                None | Some(PreprocessorDirective::Has(_)) => expanded.push(line.clone()),
                Some(PreprocessorDirective::Include(path)) => expanded.extend(self.expand_file(path, &line.origin)?),
                Some(_) => {
                    return Err(create_error(&line.origin, format!("`{}` is not allowed here", line.text.trim())));
                }
            }
        }
        Ok(expanded)
    }

    fn fill_slots(
        &mut self,
        template: Vec<SourceLine<'a>>,
        child: &[SourceLine<'a>],
    ) -> Result<Vec<SourceLine<'a>>, PreprocessorError> {
        let slots: FxHashSet<_> = template.iter().filter_map(|line| line.directive).collect();
        let mut sections = FxHashMap::default();
        for (start, line) in child.iter().enumerate() {
            let Some(PreprocessorDirective::Section(name)) = line.directive else { continue };
            let slot = PreprocessorDirective::Has(name);
            if !slots.contains(&slot) {
                return Err(create_error(&line.origin, format!("the parent has no slot \"{name}\"")));
            }
            if sections.contains_key(&slot) {
                return Err(create_error(&line.origin, format!("duplicate section \"{name}\"")));
            }
            let body = &child[start + 1..];
            let length = body.iter().position(|line| line.directive == Some(PreprocessorDirective::EndSection));
            let length =
                length.ok_or_else(|| create_error(&line.origin, "missing @endsection for this section".to_owned()))?;
            sections.insert(slot, self.expand_includes(&body[..length])?);
        }
        let mut filled = Vec::new();
        for line in template {
            match line.directive.and_then(|slot| sections.get(&slot)) {
                Some(body) => {
                    self.count_expansion(body.len(), body.iter().map(|line| line.text.len()).sum(), &line.origin)?;
                    filled.extend_from_slice(body);
                }
                None => filled.push(line),
            }
        }
        Ok(filled)
    }
}

fn parse_lines<'a>(file: &Rc<str>, text: &'a str) -> Result<Vec<SourceLine<'a>>, PreprocessorError> {
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..).map(|(text, line)| {
        let origin = SourceLocation { file: file.clone(), line };
        let directive = PreprocessorDirective::parse_line(text).map_err(|message| create_error(&origin, message))?;
        Ok(SourceLine { text, origin, directive })
    });
    lines.collect()
}

fn create_error(origin: &dyn fmt::Display, message: String) -> PreprocessorError {
    PreprocessorError { origin: origin.to_string(), message }
}
