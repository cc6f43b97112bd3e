//! Text edits and queries on a parsed XML document.

use std::ops::Range;

use roxmltree::Node;

/// Replacements for byte ranges of the document. A replacement that overlaps an earlier range is dropped.
#[derive(Default)]
pub struct XmlEdits(Vec<(Range<usize>, String)>);

impl XmlEdits {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn replace_node(&mut self, node: Node, text: impl Into<String>) {
        self.0.push((node.range(), text.into()));
    }

    pub fn insert_before(&mut self, node: Node, text: impl Into<String>) {
        self.0.push((node.range().start..node.range().start, text.into()));
    }

    pub fn insert_after(&mut self, node: Node, text: impl Into<String>) {
        self.0.push((node.range().end..node.range().end, text.into()));
    }

    /// Has no effect if `node` lacks the attribute.
    pub fn set_attribute(&mut self, node: Node, name: &str, value: &str) {
        self.0.extend(node.attribute_node(name).map(|attribute| (attribute.range_value(), escape_attribute(value))));
    }

    /// Returns `text[range]` with the edits inside `range` applied.
    pub fn apply_to_text(mut self, text: &str, range: Range<usize>) -> String {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut edited, mut copied_end) = (String::with_capacity(range.len()), range.start);
        for (edit_range, replacement) in &self.0 {
            if copied_end <= edit_range.start && edit_range.end <= range.end {
                edited.extend([&text[copied_end..edit_range.start], replacement]);
                copied_end = edit_range.end;
            }
        }
        edited + &text[copied_end..range.end]
    }
}

pub fn escape_attribute(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;").replace('\'', "&apos;")
}

pub fn find_children<'a, 'text>(node: Node<'a, 'text>, name: &'static str) -> impl Iterator<Item = Node<'a, 'text>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

pub fn find_descendants<'a, 'text>(node: Node<'a, 'text>, name: &'static str) -> impl Iterator<Item = Node<'a, 'text>> {
    node.descendants().filter(move |descendant| descendant.has_tag_name(name))
}
