//! Rewrites geometry that Assimp rejects or misreads: polygons with holes, and counts that disagree with the data.

use glam::DVec3;
use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::{
    ElementIndex, find_input, iter_array_items, parse_number,
    xml::{XmlEdits, find_children, find_descendants},
};
use crate::geometry::Triangulator;

pub fn repair_geometry(root: Node, elements: &ElementIndex, edits: &mut XmlEdits) {
    for mesh in find_children(root, "library_geometries").flat_map(|library| find_descendants(library, "mesh")) {
        let mut positions = FxHashMap::default();
        for child in mesh.children() {
            let count = match child.tag_name().name() {
                "source" => {
                    repair_source(child, edits);
                    continue;
                }
                "triangles" => repair_index_list(child, 3, edits),
                "lines" => repair_index_list(child, 2, edits),
                "polylist" => find_children(child, "vcount").next().map(count_tokens),
                "polygons" => {
                    let source = elements
                        .find_input_source(child, "VERTEX")
                        .and_then(|vertices| elements.find_input_source(vertices, "POSITION"));
                    let source = source.filter(|_| find_children(child, "ph").next().is_some());
                    let positions =
                        source.map(|source| &*positions.entry(source.id()).or_insert_with(|| read_positions(source)));
                    Some(repair_polygons(child, positions.map_or(&[], Vec::as_slice), edits))
                }
                "linestrips" | "trifans" | "tristrips" => Some(find_children(child, "p").count()),
                _ => None,
            };
            count.into_iter().for_each(|count| set_count(child, count, edits));
        }
    }
}

fn repair_source(source: Node, edits: &mut XmlEdits) -> Option<()> {
    let (array, accessor) =
        (find_children(source, "float_array").next()?, find_descendants(source, "accessor").next()?);
    let value_count = count_tokens(array);
    let available_count = value_count.checked_div(parse_attribute(accessor, "stride").unwrap_or(1))?;
    if parse_attribute(array, "count") != Some(value_count)
        || parse_attribute(accessor, "count") > Some(available_count)
    {
        set_count(array, value_count, edits);
        set_count(accessor, available_count, edits);
    }
    Some(())
}

/// Merges the `<p>` elements of `list` into one, dropping any incomplete primitive. Returns the primitive count.
fn repair_index_list(list: Node, corner_count: usize, edits: &mut XmlEdits) -> Option<usize> {
    let primitive_size = compute_index_stride(list)?.checked_mul(corner_count)?;
    let index_lists: Vec<_> = find_children(list, "p").collect();
    let index_count: usize = index_lists.iter().copied().map(count_tokens).sum();
    let primitive_count = index_count / primitive_size;
    if index_lists.len() > 1 || !index_count.is_multiple_of(primitive_size) {
        let indices = index_lists.iter().copied().flat_map(split_tokens).take(primitive_count * primitive_size);
        edits.replace_node(index_lists[0], format!("<p>{}</p>", indices.collect::<Vec<_>>().join(" ")));
        index_lists[1..].iter().for_each(|&extra| edits.replace_node(extra, ""));
    }
    Some(primitive_count)
}

/// Replaces each `<ph>` with triangles. Returns the resulting polygon count.
fn repair_polygons(list: Node, positions: &[DVec3], edits: &mut XmlEdits) -> usize {
    let layout =
        compute_index_stride(list).zip(find_input(list, "VERTEX").and_then(|input| parse_attribute(input, "offset")));
    let mut count = find_children(list, "p").count();
    for polygon in find_children(list, "ph") {
        if let Some(triangles) = layout.and_then(|layout| triangulate_polygon(polygon, layout, positions)) {
            count += triangles.len();
            edits.replace_node(polygon, triangles.concat());
        }
    }
    count
}

/// Returns a `<p>` element for each triangle, or `None` if an index is invalid.
fn triangulate_polygon(
    polygon: Node,
    (stride, vertex_offset): (usize, usize),
    positions: &[DVec3],
) -> Option<Vec<String>> {
    let (mut corners, mut outline, mut ring_starts) = (Vec::new(), Vec::new(), Vec::new());
    for ring in find_children(polygon, "p")
        .take(1)
        .chain(find_children(polygon, "h").filter(|&hole| count_tokens(hole) >= stride))
    {
        ring_starts.push(corners.len() as u32);
        for indices in split_tokens(ring).collect::<Vec<_>>().chunks_exact(stride) {
            outline.push(*positions.get(indices[vertex_offset].parse::<usize>().ok()?)?);
            corners.push(
                indices
                    .iter()
                    .map(|index| Some(format!("{} ", index.parse::<u32>().ok()?)))
                    .collect::<Option<String>>()?,
            );
        }
    }
    let mut triangulator = Triangulator::default();
    let triangles = triangulator.triangulate_with_holes(&outline, ring_starts.get(1..)?).iter();
    Some(
        triangles
            .map(|triangle| format!("<p>{}</p>", triangle.map(|corner| &*corners[corner as usize]).concat()))
            .collect(),
    )
}

fn read_positions(source: Node) -> Vec<DVec3> {
    let stride = find_descendants(source, "accessor").next().and_then(|accessor| parse_attribute(accessor, "stride"));
    let numbers: Vec<_> = iter_array_items(source).map_while(parse_number).collect();
    numbers.chunks_exact(stride.unwrap_or(3).max(3)).map(DVec3::from_slice).collect()
}

/// Returns the number of indices per corner.
fn compute_index_stride(list: Node) -> Option<usize> {
    find_children(list, "input").filter_map(|input| parse_attribute(input, "offset")).max()?.checked_add(1)
}

fn set_count(node: Node, count: usize, edits: &mut XmlEdits) {
    if parse_attribute(node, "count") != Some(count) {
        edits.set_attribute(node, "count", &count.to_string());
    }
}

fn parse_attribute(node: Node, name: &str) -> Option<usize> {
    node.attribute(name)?.trim().parse().ok()
}

fn split_tokens<'a>(node: Node<'a, '_>) -> impl Iterator<Item = &'a str> {
    node.children().filter(Node::is_text).filter_map(|text| text.text()).flat_map(str::split_ascii_whitespace)
}

fn count_tokens(node: Node) -> usize {
    split_tokens(node).count()
}
