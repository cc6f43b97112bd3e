//! Collects the warnings of an import.

use rustc_hash::FxHashSet;

pub use crate::scene::{ImportError, Severity, Warning, WarningKind};
use crate::{scene::Material, util::text_sanitization};

const MAX_WARNING_COUNT: usize = 1000;
const MAX_MESSAGE_CHARS: usize = 600;

/// An ordered list without duplicates, capped at [`MAX_WARNING_COUNT`] entries.
#[derive(Debug, Default)]
pub struct WarningList {
    entries: Vec<Warning>,
    recorded_texts: FxHashSet<String>,
}

impl WarningList {
    pub fn add_warning(&mut self, kind: WarningKind, text: impl Into<String>) {
        self.record_warning(Warning::new_problem(kind, text));
    }

    pub fn add_note(&mut self, kind: WarningKind, text: impl Into<String>) {
        self.record_warning(Warning::new_note(kind, text));
    }

    pub fn record_warning(&mut self, warning: Warning) {
        if let Some(overflow) = self.entries.get_mut(MAX_WARNING_COUNT) {
            overflow.severity = overflow.severity.max(warning.severity);
            if warning.kind.is_incomplete_write() {
                overflow.kind = warning.kind;
            }
        } else if !self.recorded_texts.contains(&warning.text) {
            let text = if self.entries.len() < MAX_WARNING_COUNT {
                sanitize_message(&warning)
            } else {
                "Further warnings are omitted.".into()
            };
            self.entries.push(warning.with_text(text));
            self.recorded_texts.insert(warning.text);
        }
    }

    pub fn into_vec(self) -> Vec<Warning> {
        self.entries
    }
}

/// Truncates `text` and removes control characters, because it may contain names from an untrusted file.
pub fn sanitize_message(text: &str) -> String {
    let end = text.char_indices().nth(MAX_MESSAGE_CHARS).map_or(text.len(), |(start, _)| start);
    text_sanitization::sanitize_line(&text[..end]) + if end < text.len() { "…" } else { "" }
}

/// Returns a noun phrase for use in a message.
pub fn describe_material(material: &Material) -> String {
    if material.name.is_empty() { "the unnamed material".into() } else { format!("material \"{}\"", material.name) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deduplicates_caps_and_sanitizes_warnings() {
        let mut warnings = WarningList::default();
        (0..10 * MAX_WARNING_COUNT)
            .for_each(|count| warnings.add_note(WarningKind::HeuristicApplied, format!("\x1b{}", count / 2)));
        warnings.add_warning(WarningKind::TruncatedData, "An omitted warning still sets the severity and kind.");
        let entries = warnings.into_vec();
        assert_eq!([&*entries[0], &*entries[1]], [" 0", " 1"]);
        assert_eq!(
            entries[MAX_WARNING_COUNT..],
            [Warning::new_problem(WarningKind::TruncatedData, "Further warnings are omitted.")]
        );
    }

    #[test]
    fn preserves_error_kind_through_context_and_copy() {
        let error = anyhow::Error::new(ImportError::new(WarningKind::MissingResource, "not found")).context("buffer 0");
        let copy = anyhow::Error::new(ImportError::from_chain(&error)).context("mesh 1");
        assert_eq!(WarningKind::from_error(&copy), WarningKind::MissingResource);
        assert_eq!(format!("{copy:#}"), "mesh 1: buffer 0: not found");
    }
}
