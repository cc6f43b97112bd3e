//! Preserves the precision of large coordinates, which Assimp would round to `f32`.
//!
//! A node with a large translation gets a marker child, whose name is the key of its `f64` transform. Geometry with
//! large coordinates is recentered on the origin and instantiated under such a node.

use glam::{DAffine3, DMat4, DVec3};
use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::{
    ElementIndex, iter_array_items, parse_number,
    xml::{XmlEdits, find_children, find_descendants},
};
use crate::{geometry::compute_local_origin, import::assimp::preprocessor_output::PreprocessorOutput};

/// Below this distance from the origin, `f32` resolves 0.001 units.
const DISTANCE_THRESHOLD: f64 = 1e4;

/// Returns the rewritten document, or `None` if it has no large coordinates. It must have no animations or controllers.
pub fn rebase_distant_coordinates(
    root: Node,
    elements: &ElementIndex,
    preprocessed: &mut PreprocessorOutput,
) -> Option<String> {
    let mut edits = XmlEdits::default();
    let mut add_marker = |transform| {
        let name = format!("$exact-{}", preprocessed.exact_transforms.len());
        preprocessed.exact_transforms.insert(name.clone(), transform);
        format!(r#"<node id="{name}" name="{name}"/>"#)
    };
    for node in find_descendants(root, "node") {
        let distant_transform =
            parse_node_transform(node).filter(|transform| transform.translation.length() > DISTANCE_THRESHOLD);
        if let Some((transform, last)) = distant_transform.zip(node.last_element_child()) {
            edits.insert_after(last, add_marker(transform));
        }
    }
    let mut origins = FxHashMap::default();
    for instance in find_descendants(root, "instance_geometry") {
        let Some(geometry) = elements.resolve_link(instance, "url") else { continue };
        if let Some(origin) =
            *origins.entry(geometry.id()).or_insert_with(|| recenter_geometry(geometry, elements, &mut edits))
        {
            let instance_xml = &root.document().input_text()[instance.range()];
            edits.replace_node(
                instance,
                format!("<node>{instance_xml}{}</node>", add_marker(DAffine3::from_translation(origin))),
            );
        }
    }
    (!preprocessed.exact_transforms.is_empty()).then(|| edits.apply_to_text(root.document().input_text(), root.range()))
}

/// Returns `None` if `node` has a `<lookat>`, a `<skew>` or a malformed transform element.
fn parse_node_transform(node: Node) -> Option<DAffine3> {
    node.children().try_fold(DAffine3::IDENTITY, |accumulated, element| {
        let numbers: Vec<_> =
            element.text().unwrap_or_default().split_ascii_whitespace().map_while(parse_number).collect();
        let vector = numbers.first_chunk().copied().map(DVec3::from_array);
        let transform = match element.tag_name().name() {
            "translate" => DAffine3::from_translation(vector?),
            "scale" => DAffine3::from_scale(vector?),
            "rotate" => DAffine3::from_axis_angle(vector?.try_normalize()?, numbers.get(3)?.to_radians()),
            "matrix" => DAffine3::from_mat4(DMat4::from_cols_array(numbers.first_chunk()?).transpose()),
            "lookat" | "skew" => return None,
            _ => return Some(accumulated),
        };
        Some(accumulated * transform)
    })
}

/// If the positions are distant from the origin, rewrites them relative to their centre and returns that centre.
fn recenter_geometry(geometry: Node, elements: &ElementIndex, edits: &mut XmlEdits) -> Option<DVec3> {
    let source = elements.find_input_source(find_descendants(geometry, "vertices").next()?, "POSITION")?;
    let is_packed = find_descendants(source, "accessor").next()?.attribute("stride") == Some("3");
    // The first vertex may be a marker at the origin, so the start and the middle of the array are sampled.
    let middle = find_children(source, "float_array").next()?.attribute("count").and_then(parse_number).unwrap_or(0.0)
        as usize
        / 2;
    let samples = iter_array_items(source).take(3).chain(iter_array_items(source).skip(middle).take(3));
    let is_distant = samples.filter_map(parse_number).any(|coordinate| coordinate.abs() > DISTANCE_THRESHOLD);
    let numbers: Vec<_> =
        (is_packed && is_distant).then(|| iter_array_items(source).map(parse_number).collect::<Option<_>>())??;
    let iter_positions = || numbers.as_chunks().0.iter().copied().map(DVec3::from_array);
    // Assimp cannot split a geometry, so it is recentered on its distant vertices only if they are the majority.
    let distant_positions = || iter_positions().filter(|position| position.abs().max_element() > DISTANCE_THRESHOLD);
    let has_distant_majority = 2 * distant_positions().count() > iter_positions().len();
    let origin = has_distant_majority
        .then(|| compute_local_origin(distant_positions()))
        .filter(|&origin| origin != DVec3::ZERO)?
        .round();
    let local_coordinates = iter_positions().flat_map(|position| (position - origin).as_vec3().to_array());
    let local_coordinates: Vec<_> = local_coordinates.map(|coordinate| coordinate.to_string()).collect();
    edits.replace_node(find_children(source, "float_array").next()?.first_child()?, local_coordinates.join(" "));
    Some(origin)
}
