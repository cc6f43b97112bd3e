//! Animation clips. Assimp ignores `<animation_clip>` and creates one clip per `<animation>`, even for animations that
//! play simultaneously. The document is therefore rewritten to have one flat `<animation>` per clip.

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::{
    ElementIndex, IDENTITY_MATRIX, curves, find_input,
    morphs::MorphWeightArrays,
    parse_number,
    xml::{XmlEdits, escape_attribute, find_children, find_descendants},
};
use crate::import::assimp::preprocessor_output::{ClipSpan, PROXY_PREFIX};

/// The name of each generated animation ends in `-N`, where N is its index in the returned list.
pub(super) fn regroup_animations(
    root: Node,
    elements: &ElementIndex,
    weights: &MorphWeightArrays,
    edits: &mut XmlEdits,
) -> Vec<ClipSpan> {
    let (Some(library), Some(first_node)) = (find_children(root, "library_animations").last(), elements.first_node)
    else {
        return Vec::new();
    };
    let (mut xml, mut samplers) = (String::new(), FxHashMap::default());
    for sampler in find_descendants(root, "sampler") {
        samplers.extend(format_sampler_inputs(sampler, elements, &mut xml).map(|inputs| (sampler.id(), inputs)));
        edits.replace_node(sampler, "");
    }
    let clips = collect_clips(root, elements);
    for (clip_index, (_, channels)) in clips.iter().enumerate() {
        let mut channels: Vec<_> = (channels.iter())
            .filter_map(|&channel| {
                let target = channel.attribute("target")?;
                let inputs = samplers.get(&elements.resolve_link(channel, "source")?.id())?;
                Some((inputs, weights.find_proxy_target(target).unwrap_or_else(|| escape_attribute(target))))
            })
            .collect();
        // Assimp merges animations that have a single channel, so each gets a second channel that targets a proxy node.
        channels.extend(channels.first().map(|&(inputs, _)| (inputs, format!("{PROXY_PREFIX}spare/all"))));
        xml += &format!(r#"<animation name="clip-{clip_index}">"#);
        for (index, (inputs, target)) in channels.iter().enumerate() {
            xml += &format!(r#"<sampler id="{index:09}">{inputs}</sampler>"#);
            xml += &format!(r##"<channel source="#{index:09}" target="{target}"/>"##);
        }
        xml += "</animation>";
    }
    let matrix = format!(r#"<matrix sid="all">{IDENTITY_MATRIX}</matrix>"#);
    edits.insert_before(first_node, format!(r#"<node id="{PROXY_PREFIX}spare">{matrix}</node>"#));
    edits.insert_after(library, format!("<library_animations>{xml}</library_animations>"));
    clips.into_iter().map(|(span, _)| span).collect()
}

/// Returns each clip with its `<channel>` elements.
fn collect_clips<'a>(root: Node<'a, 'a>, elements: &ElementIndex<'a>) -> Vec<(ClipSpan, Vec<Node<'a, 'a>>)> {
    let mut clips = Vec::new();
    for clip in find_descendants(root, "animation_clip") {
        let [start, end] = ["start", "end"].map(|name| clip.attribute(name).and_then(parse_number));
        let (name, start) = (clip.attribute("name").or(clip.attribute("id")).unwrap_or_default(), start.unwrap_or(0.0));
        let animations =
            find_children(clip, "instance_animation").filter_map(|instance| elements.resolve_link(instance, "url"));
        let channels = animations.flat_map(|animation| find_descendants(animation, "channel")).collect();
        clips.push((ClipSpan { name: name.into(), start, end: end.filter(|&end| end > start) }, channels));
    }
    if clips.is_empty() {
        let default_clip = ClipSpan { name: "Animation".into(), start: 0.0, end: None };
        clips.push((default_clip, find_descendants(root, "channel").collect()));
    }
    clips
}

/// Returns the `<input>` elements for the times and values of `sampler`. Appends resampled `<source>` elements to
/// `xml`.
fn format_sampler_inputs(sampler: Node, elements: &ElementIndex, xml: &mut String) -> Option<String> {
    let get_source_url = |semantic| Some(escape_attribute(find_input(sampler, semantic)?.attribute("source")?));
    let (mut times, mut values) = (get_source_url("INPUT")?, get_source_url("OUTPUT")?);
    let ids = ["times", "values"].map(|name| format!("${name}-{}", sampler.id().get()));
    if let Some(sources) = curves::linearize_sampler(sampler, elements, &ids) {
        *xml += &format!("<animation>{sources}</animation>");
        [times, values] = ids.map(|id| format!("#{id}"));
    }
    Some(format!(r#"<input semantic="INPUT" source="{times}"/><input semantic="OUTPUT" source="{values}"/>"#))
}
