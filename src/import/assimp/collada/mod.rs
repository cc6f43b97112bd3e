//! Preprocesses a COLLADA document: constructs that Assimp imports incorrectly are rewritten into equivalent ones.

mod clips;
mod curves;
mod large_coordinates;
mod morphs;
mod primitives;
mod xml;

use std::borrow::Cow;

use memchr::memmem;
use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;

use self::xml::{XmlEdits, escape_attribute, find_children, find_descendants};
use super::preprocessor_output::PreprocessorOutput;
use crate::import::text;

const IDENTITY_MATRIX: &str = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1";

pub fn preprocess_document<'a>(bytes: &'a [u8], preprocessed: &mut PreprocessorOutput) -> Cow<'a, [u8]> {
    rewrite_document(bytes, true, preprocessed)
}

/// A pass whose edits could overlap those of a later pass applies them and recurses on the resulting text.
fn rewrite_document<'a>(
    bytes: &'a [u8],
    repairs_geometry: bool,
    preprocessed: &mut PreprocessorOutput,
) -> Cow<'a, [u8]> {
    let contains = |text: &str| memmem::find(bytes, text.as_bytes()).is_some();
    preprocessed.is_from_sketchup = contains("<authoring_tool>SketchUp") || contains("<authoring_tool>Google SketchUp");
    let is_animated = contains("<channel") || contains("<controller");
    preprocessed.uses_node_names = !is_animated && contains("<COLLADA");
    let text = text::decode_text(bytes);
    // Assimp reports the error if the XML is malformed.
    let Ok(document) = Document::parse(&text) else { return bytes.into() };
    let root = document.root_element();
    let (elements, mut edits) = (ElementIndex::new(root), XmlEdits::default());
    if repairs_geometry {
        primitives::repair_geometry(root, &elements, &mut edits);
        if !edits.is_empty() {
            return rewrite_document(edits.apply_to_text(&text, root.range()).as_bytes(), false, preprocessed)
                .into_owned()
                .into();
        }
    }
    if !is_animated
        && preprocessed.exact_transforms.is_empty()
        && let Some(rebased_text) = large_coordinates::rebase_distant_coordinates(root, &elements, preprocessed)
    {
        return rewrite_document(rebased_text.as_bytes(), false, preprocessed).into_owned().into();
    }
    extract_embedded_images(root, preprocessed, &mut edits);
    repair_skins(root, &mut edits);
    duplicate_rebound_geometry(root, &elements, &mut edits);
    let weights = morphs::replace_with_proxies(root, &elements, preprocessed, &mut edits);
    preprocessed.clips = clips::regroup_animations(root, &elements, &weights, &mut edits);
    if edits.is_empty() { bytes.into() } else { edits.apply_to_text(&text, root.range()).into_bytes().into() }
}

struct ElementIndex<'a> {
    by_id: FxHashMap<&'a str, Node<'a, 'a>>,
    /// The first `<node>` of the instantiated visual scene.
    first_node: Option<Node<'a, 'a>>,
}

impl<'a> ElementIndex<'a> {
    fn new(root: Node<'a, 'a>) -> Self {
        let by_id = root.descendants().filter_map(|node| Some((node.attribute("id")?, node))).collect();
        let elements = Self { by_id, first_node: None };
        let scene =
            find_descendants(root, "instance_visual_scene").find_map(|instance| elements.resolve_link(instance, "url"));
        Self { first_node: scene.and_then(|scene| find_children(scene, "node").next()), ..elements }
    }

    /// Returns the element that a URL attribute such as `source="#id"` references.
    fn resolve_link(&self, node: Node, attribute: &str) -> Option<Node<'a, 'a>> {
        self.by_id.get(node.attribute(attribute)?.trim_start_matches('#')).copied()
    }

    /// Returns the `<source>` that the `<input>` of `node` with `semantic` references.
    fn find_input_source(&self, node: Node, semantic: &str) -> Option<Node<'a, 'a>> {
        self.resolve_link(find_input(node, semantic)?, "source")
    }
}

fn find_input<'a, 'text>(node: Node<'a, 'text>, semantic: &str) -> Option<Node<'a, 'text>> {
    find_children(node, "input").find(|input| input.attribute("semantic") == Some(semantic))
}

/// Iterates over the items of the array element in `source`.
fn iter_array_items<'a>(source: Node<'a, '_>) -> impl Iterator<Item = &'a str> {
    let array = source.children().find(|child| child.tag_name().name().ends_with("_array"));
    array.and_then(|array| array.text()).unwrap_or_default().split_ascii_whitespace()
}

fn parse_number(token: &str) -> Option<f64> {
    text::parse_number(token.trim().as_bytes())
}

/// Assimp ignores hex-encoded images in COLLADA 1.4, and overruns its buffer on those in COLLADA 1.5.
fn extract_embedded_images(root: Node, preprocessed: &mut PreprocessorOutput, edits: &mut XmlEdits) {
    for image in find_children(root, "library_images").flat_map(|library| find_children(library, "image")) {
        let Some(data) = find_children(image, "data").chain(find_descendants(image, "hex")).next() else { continue };
        let digits: Vec<_> = data.text().unwrap_or_default().chars().filter_map(|digit| digit.to_digit(16)).collect();
        let name = format!("embedded-{}", preprocessed.embedded_images.len() + 1);
        let tag = if data.has_tag_name("hex") { "ref" } else { "init_from" };
        edits.replace_node(data, format!("<{tag}>{name}</{tag}>"));
        preprocessed
            .embedded_images
            .insert(name, digits.as_chunks().0.iter().map(|[high, low]| (high << 4 | low) as u8).collect());
    }
}

/// Assimp uses the wrong vertices for an instance that shares only some of its material bindings with an earlier one.
fn duplicate_rebound_geometry(root: Node, elements: &ElementIndex, edits: &mut XmlEdits) {
    let mut variants_by_geometry = FxHashMap::<_, FxHashMap<_, _>>::default();
    for instance in find_descendants(root, "instance_geometry") {
        let bindings = find_descendants(instance, "instance_material");
        let bindings: Vec<_> =
            bindings.map(|binding| (binding.attribute("symbol"), binding.attribute("target"))).collect();
        let Some(geometry) = elements.resolve_link(instance, "url").filter(|_| bindings.len() > 1) else { continue };
        let variants = variants_by_geometry.entry(geometry.id()).or_default();
        let new_index = variants.len();
        let variant_index = *variants.entry(bindings).or_insert(new_index);
        if variant_index > 0 {
            let id = format!("{}-{variant_index}$", geometry.attribute("id").unwrap_or_default());
            edits.set_attribute(instance, "url", &format!("#{id}"));
            if variant_index == new_index {
                let mut copy = XmlEdits::default();
                copy.set_attribute(geometry, "id", &id);
                edits.insert_after(geometry, copy.apply_to_text(root.document().input_text(), geometry.range()));
            }
        }
    }
}

/// Assimp defaults a missing bind shape matrix to zero, and parses leading whitespace in `<vcount>` as an extra 0.
fn repair_skins(root: Node, edits: &mut XmlEdits) {
    for skin in find_descendants(root, "skin") {
        if let (None, Some(first)) = (find_children(skin, "bind_shape_matrix").next(), skin.first_element_child()) {
            edits.insert_before(first, format!("<bind_shape_matrix>{IDENTITY_MATRIX}</bind_shape_matrix>"));
        }
        for counts in find_descendants(skin, "vcount").filter_map(|counts| counts.first_child()) {
            edits.replace_node(counts, escape_attribute(counts.text().unwrap_or_default().trim()));
        }
    }
}
