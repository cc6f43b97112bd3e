//! Morph controllers. Assimp does not resolve their targets, and writes animated weights into a node's transform.
//! Each target is therefore replaced by a proxy node that instantiates its mesh and whose X translation is its weight.

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::{
    ElementIndex, iter_array_items, parse_number,
    xml::{XmlEdits, escape_attribute, find_children, find_descendants},
};
use crate::import::assimp::preprocessor_output::{MorphController, MorphProxy, PROXY_PREFIX, PreprocessorOutput};

/// Maps the id of each weight array to the index of its controller.
#[derive(Default)]
pub(super) struct MorphWeightArrays<'a>(FxHashMap<&'a str, usize>);

impl MorphWeightArrays<'_> {
    /// Translates a channel target such as `weights(2)` or `controller/weights(2)` to that of the proxy node.
    pub fn find_proxy_target(&self, target: &str) -> Option<String> {
        let (array, index) = target.rsplit('/').next()?.strip_suffix(')')?.split_once('(')?;
        Some(format!("{PROXY_PREFIX}{}-{}/weight.X", self.0.get(array)?, index.parse::<usize>().ok()?))
    }
}

pub(super) fn replace_with_proxies<'a>(
    root: Node,
    elements: &ElementIndex<'a>,
    preprocessed: &mut PreprocessorOutput,
    edits: &mut XmlEdits,
) -> MorphWeightArrays<'a> {
    let mut weight_arrays = MorphWeightArrays::default();
    let Some(first_node) = elements.first_node else { return weight_arrays };
    for (controller_index, morph) in find_descendants(root, "morph").enumerate() {
        let find_source = |semantic| elements.find_input_source(find_children(morph, "targets").next()?, semantic);
        let (Some(target_ids), Some(weights), Some(controller)) =
            (find_source("MORPH_TARGET"), find_source("MORPH_WEIGHT"), morph.parent())
        else {
            continue;
        };
        let mut targets = Vec::new();
        for (index, (target_id, weight)) in iter_array_items(target_ids).zip(iter_array_items(weights)).enumerate() {
            let (proxy, weight) =
                (format!("{PROXY_PREFIX}{controller_index}-{index}"), parse_number(weight).unwrap_or(0.0));
            let translate = format!(r#"<translate sid="weight">{weight} 0 0</translate>"#);
            let instance = format!(r##"<instance_geometry url="#{}"/>"##, escape_attribute(target_id));
            edits.insert_before(first_node, format!(r#"<node id="{proxy}">{translate}{instance}</node>"#));
            targets.push(MorphProxy { node_name: proxy, default_weight: weight });
        }
        let base = morph.attribute("source").unwrap_or_default().trim_start_matches('#');
        preprocessed.morphs.insert(
            base.into(),
            MorphController { is_relative: morph.attribute("method") == Some("RELATIVE"), targets },
        );
        weight_arrays
            .0
            .extend(weights.descendants().filter_map(|node| Some((node.attribute("id")?, controller_index))));
        edits.replace_node(controller, "");
    }
    bypass_controllers(root, elements, edits);
    weight_arrays
}

/// Redirects references to a morph controller to the controller's base mesh.
fn bypass_controllers(root: Node, elements: &ElementIndex, edits: &mut XmlEdits) {
    for (tag, attribute) in [("instance_controller", "url"), ("skin", "source")] {
        for referrer in find_descendants(root, tag) {
            let morph = elements
                .resolve_link(referrer, attribute)
                .and_then(|controller| find_children(controller, "morph").next());
            if let Some(base) = morph.and_then(|morph| morph.attribute("source")) {
                edits.set_attribute(referrer, attribute, base);
            }
        }
    }
}
