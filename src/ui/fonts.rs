//! The font atlas. It starts with Latin-1, and adds icons and other scripts when they are first used.

use std::{cell::RefCell, collections::BTreeSet};

use damascene_fonts_inter::INTER_VARIABLE;
use imgui::{FontAtlas, FontConfig, FontGlyphRanges, FontSource};
use lucide_icons::{Icon, LUCIDE_FONT_BYTES};

use super::theme::px;
use crate::{
    editor::Command,
    util::{
        task::{Task, TaskPool, TaskPriority},
        text_shaping::{find_fallback_fonts, remove_covered_characters, shape_text},
    },
};

/// The distance from ascender to descender, which gives Inter an em size of 13 pixels.
const LINE_HEIGHT: f32 = 16.0;
const ICON_SIZE: f32 = 15.0;
/// Keeps the atlas within the maximum texture size of any GPU.
const MAX_GLYPH_COUNT: usize = 6000;

thread_local! {
    /// Every character beyond Latin-1 that has been displayed.
    static USED_CHARACTERS: RefCell<BTreeSet<char>> = RefCell::new(Command::ALL.iter().map(|command| command.icon().into()).collect());
}

/// Shapes `text` for drawing, replaces control characters with spaces, and registers its glyphs for the atlas.
pub fn prepare_text(text: &str) -> String {
    let text = shape_text(text);
    USED_CHARACTERS.with_borrow_mut(|used_characters| {
        let remaining_capacity = MAX_GLYPH_COUNT.saturating_sub(used_characters.len());
        used_characters.extend(text.chars().filter(|&character| character > 'ÿ').take(remaining_capacity));
    });
    text
}

pub struct FontAtlasBuilder {
    /// The characters in the current atlas.
    characters: BTreeSet<char>,
    /// System fonts with glyphs that Inter lacks.
    fallback_fonts: Vec<Vec<u8>>,
    /// The characters for which a system font search has been started.
    searched_characters: BTreeSet<char>,
    search_task: Option<Task<Vec<Vec<u8>>>>,
    task_pool: TaskPool,
}

impl FontAtlasBuilder {
    pub fn new(task_pool: TaskPool) -> Self {
        Self {
            characters: BTreeSet::new(),
            fallback_fonts: Vec::new(),
            searched_characters: BTreeSet::new(),
            search_task: None,
            task_pool,
        }
    }

    /// Collects the result of a finished font search, and returns whether the atlas is out of date.
    pub fn needs_rebuild(&mut self) -> bool {
        let search_result = self.search_task.as_ref().and_then(Task::poll_result);
        let is_search_finished = search_result.is_some();
        if let Some(search_result) = search_result {
            self.search_task = None;
            self.fallback_fonts.extend(search_result.unwrap_or_default());
        }
        is_search_finished || USED_CHARACTERS.with_borrow(BTreeSet::len) != self.characters.len()
    }

    pub fn build_atlas(&mut self, atlas: &mut FontAtlas) {
        self.characters = USED_CHARACTERS.with_borrow(Clone::clone);
        let (icons, text): (Vec<char>, Vec<char>) =
            self.characters.iter().partition(|&&character| Icon::try_from(character).is_ok());
        let text_ranges = create_glyph_ranges((' '..='ÿ').chain(text.iter().copied()));
        let create_source = |data, size, glyph_ranges, y_offset| FontSource::TtfData {
            data,
            size_pixels: px(size),
            config: Some(FontConfig {
                glyph_ranges,
                glyph_offset: [0.0, px(y_offset)],
                oversample_h: 2,
                // Light text on a dark background looks thin when it is blended in sRGB space.
                rasterizer_multiply: 1.15,
                ..FontConfig::default()
            }),
        };
        let mut sources = vec![
            create_source(INTER_VARIABLE, LINE_HEIGHT, text_ranges.clone(), 0.0),
            create_source(LUCIDE_FONT_BYTES, ICON_SIZE, create_glyph_ranges(icons), 2.5),
        ];
        sources.extend(
            self.fallback_fonts.iter().map(|data| create_source(data, LINE_HEIGHT + 1.0, text_ranges.clone(), 0.0)),
        );
        atlas.clear();
        atlas.add_font(&sources);
        self.start_fallback_search(text);
    }

    /// Searches the system fonts in the background for new characters that the loaded fonts lack.
    fn start_fallback_search(&mut self, mut missing_characters: Vec<char>) {
        if self.search_task.is_some() {
            return;
        }
        missing_characters.retain(|&character| self.searched_characters.insert(character));
        for font in self.fallback_fonts.iter().map(Vec::as_slice).chain([INTER_VARIABLE]) {
            remove_covered_characters(font, &mut missing_characters);
        }
        if !missing_characters.is_empty() {
            self.search_task =
                Some(self.task_pool.spawn_task(TaskPriority::Normal, |_| Ok(find_fallback_fonts(missing_characters))));
        }
    }
}

/// Leaks a few bytes, because the atlas requires `'static` ranges.
fn create_glyph_ranges(sorted_characters: impl IntoIterator<Item = char>) -> FontGlyphRanges {
    let codes: Vec<u32> = sorted_characters.into_iter().map(u32::from).collect();
    let runs = codes.chunk_by(|code, next| code + 1 == *next).flat_map(|run| [run[0], run[run.len() - 1]]);
    FontGlyphRanges::from_slice(runs.chain([0]).collect::<Vec<_>>().leak())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn preserves_symbols_and_replaces_control_characters() {
        assert_eq!(prepare_text("100%s ##1\0\ne\u{301}"), "100%s ##1  é");
    }

    #[test]
    fn reorders_and_joins_right_to_left_scripts() {
        assert_eq!(prepare_text("a \u{5d0}\u{5d1}.obj"), "a \u{5d1}\u{5d0}.obj");
        // Two Beh letters become the initial and final forms, and the final form is drawn first.
        assert_eq!(prepare_text("\u{628}\u{628}"), "\u{fe90}\u{fe91}");
    }

    #[test]
    fn retains_only_characters_missing_from_inter() {
        let mut missing_characters = vec!['Ж', 'λ', '模', '…'];
        assert!(remove_covered_characters(INTER_VARIABLE, &mut missing_characters));
        assert!(!remove_covered_characters(b"not a font", &mut missing_characters));
        assert_eq!(missing_characters, ['模']);
    }
}
