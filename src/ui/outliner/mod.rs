//! The Outliner panel: the scene hierarchy, with search, selection, hiding, isolation and framing.
//!
//! The row list is rebuilt only when it changes, and only the visible rows are laid out.

mod row;
mod tree;

use imgui::{StyleVar, Ui};
use lucide_icons::Icon;

use self::{row::OutlinerRow, tree::OutlinerTree};
use super::{
    UiContext,
    paint::{Rect, show_paragraph},
    theme::{self, px, px2},
    widgets::{self, ButtonStyle},
};
use crate::editor::{Document, Editor, EditorCommand, SelectionTarget};

#[derive(Default)]
pub struct OutlinerPanel {
    query: String,
    /// One per object in the document.
    trees: Vec<OutlinerTree>,
    /// The (tree index, entry index) of each row. `None` if the list must be rebuilt.
    rows: Option<Vec<(usize, usize)>>,
    /// The revision of the last selection that was scrolled into view.
    selection_revision: u64,
}

impl OutlinerPanel {
    pub fn show_panel(&mut self, ui: &Ui, context: &mut UiContext) {
        self.sync_trees(&context.editor.document);
        let is_enter_pressed = self.show_search_bar(ui, context);
        let editor = &mut *context.editor;
        let revealed_row = self.sync_selection(editor);
        let rows = self.rows.take().unwrap_or_else(|| self.list_rows(&editor.document));
        if let Some(&first) = rows.first().filter(|_| is_enter_pressed) {
            let target = self.get_selection_target(&editor.document, first);
            editor.selection.select_target(&mut editor.document, target, None);
        }

        let _padding = ui.push_style_var(StyleVar::WindowPadding(px2(6.0, 0.0)));
        let mut has_toggled_row = false;
        ui.child_window("lines").always_use_window_padding(true).build(|| {
            if rows.is_empty() {
                let text = if self.trees.is_empty() { "The scene is empty." } else { "No matches." };
                show_paragraph(ui, theme::TEXT_DISABLED, text);
            }
            if let Some(index) = revealed_row.and_then(|revealed_row| rows.iter().position(|&row| row == revealed_row))
            {
                scroll_to_row(ui, index as f32 * OutlinerRow::get_height());
            }
            let _spacing = ui.push_style_var(StyleVar::ItemSpacing([0.0; 2]));
            widgets::show_visible_rows(ui, rows.len(), OutlinerRow::get_height(), |index| {
                let _id = ui.push_id_usize(index);
                let (target, (tree_index, entry_index)) =
                    (self.get_selection_target(&editor.document, rows[index]), rows[index]);
                let entry = &mut self.trees[tree_index].entries[entry_index];
                let was_expanded = entry.is_expanded;
                OutlinerRow { target, entry, is_nested: self.query.trim().is_empty() }.show_row(ui, editor);
                has_toggled_row |= entry.is_expanded != was_expanded;
            });
        });
        self.rows = (!has_toggled_row).then_some(rows);
    }

    fn get_selection_target(&self, document: &Document, (tree_index, entry_index): (usize, usize)) -> SelectionTarget {
        SelectionTarget {
            object: document.objects()[tree_index].id,
            node: self.trees[tree_index].entries[entry_index].node,
        }
    }

    fn sync_trees(&mut self, document: &Document) {
        let scenes = || document.objects().iter().map(|object| &object.model().scene);
        if scenes().len() == self.trees.len() && scenes().zip(&self.trees).all(|(scene, tree)| tree.is_for_scene(scene))
        {
            return;
        }
        let mut old_trees = std::mem::take(&mut self.trees);
        for scene in scenes() {
            let reused_tree =
                old_trees.iter().position(|tree| tree.is_for_scene(scene)).map(|index| old_trees.swap_remove(index));
            self.trees.push(reused_tree.unwrap_or_else(|| OutlinerTree::new(scene)));
        }
        self.rows = None;
    }

    /// If the selection changed, expands its ancestors, clears a query that hides it, and returns its row.
    fn sync_selection(&mut self, editor: &Editor) -> Option<(usize, usize)> {
        let is_new =
            std::mem::replace(&mut self.selection_revision, editor.selection.revision()) != self.selection_revision;
        let target = editor.selection.get_selection(&editor.document).filter(|_| is_new)?.target;
        let tree_index = editor.document.objects().iter().position(|object| object.id == target.object)?;
        let row = (
            tree_index,
            self.trees[tree_index].expand_ancestors(&editor.document.objects()[tree_index].model().scene, target.node),
        );
        if !self.rows.as_ref().is_some_and(|rows| rows.contains(&row)) {
            (self.query, self.rows) = (String::new(), None);
        }
        Some(row)
    }

    /// Returns whether Enter was pressed in the search field.
    fn show_search_bar(&mut self, ui: &Ui, context: &mut UiContext) -> bool {
        let area = Rect::from_cursor_row(ui, ui.frame_height() + px(18.0));
        let (mut remaining, previous_query) = (area.shrink_by(px2(10.0, 9.0)), self.query.clone());
        let button_size = remaining.size().y;
        if context.is_command_enabled(EditorCommand::ShowAll) {
            context.show_command_button(ui, remaining.cut_right(button_size), EditorCommand::ShowAll);
        }
        if !previous_query.is_empty()
            && widgets::show_icon_button(ui, remaining.cut_right(button_size), ButtonStyle::Flat, Icon::X, "Clear")
        {
            self.query.clear();
        }
        let is_enter_pressed = widgets::show_text_field(ui, remaining, "Search", &mut self.query);
        self.rows.take_if(|_| self.query != previous_query);
        ui.set_cursor_screen_pos([area.min.x, area.max.y]);
        is_enter_pressed
    }

    /// A query matches the nodes whose names contain all of its words, ignoring case.
    fn list_rows(&self, document: &Document) -> Vec<(usize, usize)> {
        let query = self.query.to_lowercase();
        let mut rows = Vec::new();
        for (tree_index, (tree, object)) in self.trees.iter().zip(document.objects()).enumerate() {
            let matches_query = |&entry_index: &usize| {
                let label =
                    tree.entries[entry_index].get_label(&object.model().scene, &object.model().name).to_lowercase();
                query.split_whitespace().all(|word| label.contains(word))
            };
            if query.trim().is_empty() {
                rows.extend(tree.iter_visible_indices().map(|entry_index| (tree_index, entry_index)));
            } else {
                rows.extend((0..tree.entries.len()).filter(matches_query).map(|entry_index| (tree_index, entry_index)));
            }
        }
        rows
    }
}

/// Does not scroll if the row is already visible.
fn scroll_to_row(ui: &Ui, row_top: f32) {
    let height = ui.window_size()[1];
    if row_top + OutlinerRow::get_height() <= ui.scroll_y() || row_top >= ui.scroll_y() + height {
        ui.set_scroll_y(row_top - height / 2.0);
    }
}
