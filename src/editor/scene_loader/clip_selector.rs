//! Selects one of a model's animation clips.

use anyhow::{Result, bail};

use crate::scene::AnimationClip;

const MAX_LISTED_CLIPS: usize = 30;

#[derive(Clone, Default)]
pub enum ClipSelector {
    /// The clip that a scene file stores for the object, or else its first. The model need not have any.
    #[default]
    Default,
    /// A name or, if no clip has that name, a one-based number.
    NameOrNumber(String),
    /// Zero-based.
    Index(usize),
}

impl ClipSelector {
    pub(super) fn find_index(&self, clips: &[AnimationClip], default_index: usize) -> Option<usize> {
        let index = match self {
            Self::Default => default_index,
            Self::Index(index) => *index,
            Self::NameOrNumber(name) => (clips.iter().position(|clip| clip.name == *name))
                .or_else(|| clips.iter().position(|clip| clip.name.to_lowercase() == name.to_lowercase()))
                .or_else(|| name.parse::<usize>().ok()?.checked_sub(1))?,
        };
        (index < clips.len()).then_some(index)
    }

    /// Fails with a list of `clips`, none of which matched, unless this is the default selector.
    pub(super) fn report_missing_clip(&self, clips: &[AnimationClip]) -> Result<()> {
        let requested = match self {
            Self::Default => return Ok(()),
            Self::NameOrNumber(name) => format!("`{name}`"),
            Self::Index(index) => format!("at index {index}"),
        };
        let names = (1..).zip(clips).take(MAX_LISTED_CLIPS).map(|(number, clip)| format!("{number} `{}`", clip.name));
        let available = if clips.is_empty() { "none".to_owned() } else { Vec::from_iter(names).join(", ") };
        bail!("there is no clip {requested}; available clips: {available}")
    }
}
