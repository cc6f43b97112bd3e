//! An output path with the placeholders `{model}`, `{frame}` and `{frame:4}`.

use std::{
    ffi::{OsStr, OsString},
    fmt,
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};

const MAX_FRAME_DIGITS: usize = 20;

/// It is parsed before expansion, so that nothing in a model's name is interpreted as a placeholder.
#[derive(Clone, Debug)]
pub struct OutputPattern(Vec<PatternSegment>);

#[derive(Clone, Debug, PartialEq)]
enum PatternSegment {
    Text(String),
    Model,
    /// Zero-padded to this many digits.
    Frame(usize),
}

impl OutputPattern {
    /// Braces that are not part of a placeholder are literal text.
    pub fn parse(mut text: &str) -> Result<Self> {
        let mut segments = Vec::new();
        while let Some(start) = ["{model}", "{frame}", "{frame:"].iter().filter_map(|prefix| text.find(prefix)).min() {
            let (name, rest) = text[start + 1..].split_once('}').context("`{frame:` has no closing brace")?;
            let placeholder = match name.strip_prefix("frame:") {
                Some(digit_count) => PatternSegment::Frame(
                    (digit_count.parse().ok().filter(|digit_count| *digit_count <= MAX_FRAME_DIGITS))
                        .with_context(|| format!("expected up to {MAX_FRAME_DIGITS} digits, such as {{frame:4}}"))?,
                ),
                None if name == "frame" => PatternSegment::Frame(0),
                None => PatternSegment::Model,
            };
            segments.extend([PatternSegment::Text(text[..start].into()), placeholder]);
            ensure!(!rest.split(['/', '\\']).any(|component| component == ".."), "`..` cannot follow a placeholder");
            text = rest;
        }
        segments.push(PatternSegment::Text(text.into()));
        Ok(Self(segments))
    }

    pub fn has_model_placeholder(&self) -> bool {
        self.0.contains(&PatternSegment::Model)
    }

    pub fn has_frame_placeholder(&self) -> bool {
        self.0.iter().any(|segment| matches!(segment, PatternSegment::Frame(_)))
    }

    /// Inserts `-{model}` before the extension, unless the pattern has `{model}` already.
    pub fn with_model_placeholder(mut self) -> Self {
        if !self.has_model_placeholder()
            && let Some(PatternSegment::Text(end)) = self.0.pop()
        {
            let (stem, extension) = end.split_at(end.rfind('.').unwrap_or(end.len()));
            self.0.extend([
                PatternSegment::Text(format!("{stem}-")),
                PatternSegment::Model,
                PatternSegment::Text(extension.into()),
            ]);
        }
        self
    }

    pub fn expand_path(&self, model_name: &OsStr, frame_index: u32) -> PathBuf {
        let mut path = OsString::new();
        for segment in &self.0 {
            match segment {
                PatternSegment::Text(text) => path.push(text),
                PatternSegment::Model => path.push(model_name),
                PatternSegment::Frame(digit_count) => path.push(format!("{frame_index:0digit_count$}")),
            }
        }
        path.into()
    }

    pub fn to_unexpanded_path(&self) -> PathBuf {
        self.to_string().into()
    }
}

impl fmt::Display for OutputPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|segment| match segment {
            PatternSegment::Text(text) => formatter.write_str(text),
            PatternSegment::Model => formatter.write_str("{model}"),
            PatternSegment::Frame(0) => formatter.write_str("{frame}"),
            PatternSegment::Frame(digit_count) => write!(formatter, "{{frame:{digit_count}}}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn expands_placeholders_but_not_model_names() {
        let expand = |text, model: &str| {
            OutputPattern::parse(text).unwrap().with_model_placeholder().expand_path(model.as_ref(), 7)
        };
        assert_eq!(expand("{model}/{frame:4}_{frame}.png", "cup"), Path::new("cup/0007_7.png"));
        assert_eq!(expand("{model}{frame}.png", "{frame}{model}"), Path::new("{frame}{model}7.png"));
        assert_eq!(expand("v1.0/{size}{frame}.png", "cup"), Path::new("v1.0/{size}7-cup.png"));
        for invalid in ["{frame:x}.png", "{frame:}.png", "{frame:999}.png", "{frame:4.png", "{model}/../a.png"] {
            assert!(OutputPattern::parse(invalid).is_err(), "{invalid}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

        #[test]
        fn formats_parsed_pattern_as_original_text(text in r"(\{|\}|\{model\}|\{frame|:4\}|:|é|/|\.){0,12}") {
            if let Ok(pattern) = OutputPattern::parse(&text) {
                prop_assert_eq!(pattern.to_string(), text);
            }
        }
    }
}
