//! The warnings and errors that importing and analyzing a model produce.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    /// A heuristic was applied, or a valid feature is not supported.
    Note,
    /// The file is corrupt, or a surface or referenced file is missing from the rendered image.
    Problem,
}

/// The cause of a [`Warning`] or an [`ImportError`]. Code branches on this, never on the text, which can contain names
/// from the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WarningKind {
    /// The data ends before its declared length.
    TruncatedData,
    /// The data violates its format.
    CorruptData,
    /// A referenced file exists, but cannot be read or decoded.
    UnreadableResource,
    /// A referenced file or definition was not found.
    MissingResource,
    /// The data is valid, but uses a feature that is not implemented or exceeds a limit.
    UnsupportedFeature,
    /// The importer chose among interpretations, or overrode a value.
    HeuristicApplied,
    /// Analysis of the loaded model found a defect, such as an open edge.
    ModelQuality,
}

impl WarningKind {
    /// Whether a file that is still being written can cause it.
    pub fn is_incomplete_write(self) -> bool {
        matches!(self, Self::TruncatedData | Self::CorruptData | Self::UnreadableResource)
    }

    /// The kind of the outermost [`ImportError`] in `error`. Any other error is a parse failure: `CorruptData`.
    pub fn from_error(error: &anyhow::Error) -> Self {
        error.downcast_ref::<ImportError>().map_or(Self::CorruptData, |error| error.kind)
    }
}

/// An error with a kind, as the root cause or as a context of an `anyhow::Error`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ImportError {
    pub kind: WarningKind,
    pub message: String,
}

impl ImportError {
    pub fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// Copies the kind and the whole chain of messages of `error`, which cannot be cloned.
    pub fn from_chain(error: &anyhow::Error) -> Self {
        Self::new(WarningKind::from_error(error), format!("{error:#}"))
    }
}

/// Dereferences to `text`, a complete sentence for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub kind: WarningKind,
    pub severity: Severity,
    pub text: String,
}

impl Warning {
    pub fn new_problem(kind: WarningKind, text: impl Into<String>) -> Self {
        Self { kind, severity: Severity::Problem, text: text.into() }
    }

    pub fn new_note(kind: WarningKind, text: impl Into<String>) -> Self {
        Self { kind, severity: Severity::Note, text: text.into() }
    }

    pub fn with_text(&self, text: String) -> Self {
        Self { text, ..*self }
    }
}

impl Deref for Warning {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
