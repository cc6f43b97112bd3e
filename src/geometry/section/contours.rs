//! Joins section segments into closed contours, and discards the remaining segments.

use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use super::SectionSegment;
use crate::geometry::weld_keys;

/// Bounds the search for gaps to bridge.
const MAX_ENDPOINTS_PER_CELL: usize = 32;

/// A directed edge, as two point indices.
type ContourEdge = [u32; 2];

/// Also joins open ends that are at most `max_gap` apart.
pub fn build_contours(segments: &[SectionSegment], max_gap: f64) -> Vec<Vec<DVec2>> {
    let endpoints = segments.as_flattened();
    let welded = weld_keys(endpoints.len(), |endpoint| (endpoints[endpoint] + 0.0).to_array().map(f64::to_bits));
    let points: Vec<_> = welded.unique_keys.iter().map(|bits| DVec2::from(bits.map(f64::from_bits))).collect();
    let mut contours = Vec::new();
    let mut open_edges = extract_contours(&points, welded.indices.as_chunks().0, &mut contours);
    if !open_edges.is_empty() {
        open_edges.extend(bridge_gaps(&points, &open_edges, max_gap));
        extract_contours(&points, &open_edges, &mut contours);
    }
    contours
}

/// Extracts cycles by depth-first search. Returns the edges that belong to no cycle.
fn extract_contours(points: &[DVec2], edges: &[ContourEdge], contours: &mut Vec<Vec<DVec2>>) -> Vec<ContourEdge> {
    // The outgoing edges of each point form a linked list through `next_unused`.
    let mut first_unused = vec![None; points.len()];
    let next_unused: Vec<_> =
        edges.iter().enumerate().map(|(index, &[from, _])| first_unused[from as usize].replace(index)).collect();
    let (mut path, mut is_on_path, mut open_edges) = (Vec::new(), vec![false; points.len()], Vec::new());
    for &[start, _] in edges {
        path.push(start);
        while let Some(&current) = path.last() {
            is_on_path[current as usize] = true;
            let Some(edge) = first_unused[current as usize] else {
                is_on_path[current as usize] = false;
                path.pop();
                open_edges.extend(path.last().map(|&previous| [previous, current]));
                continue;
            };
            first_unused[current as usize] = next_unused[edge];
            let [_, next] = edges[edge];
            if is_on_path[next as usize] {
                let cycle = path.split_off(path.iter().rposition(|&point| point == next).unwrap_or_default());
                cycle.iter().for_each(|&point| is_on_path[point as usize] = false);
                contours.extend((cycle.len() > 2).then(|| cycle.iter().map(|&point| points[point as usize]).collect()));
            }
            path.push(next);
        }
    }
    open_edges
}

/// Returns edges from the ends of open chains to nearby chain starts, shortest first.
fn bridge_gaps(points: &[DVec2], open_edges: &[ContourEdge], max_gap: f64) -> Vec<ContourEdge> {
    let mut degree_balance = vec![0i32; points.len()];
    for &[from, to] in open_edges {
        degree_balance[from as usize] -= 1;
        degree_balance[to as usize] += 1;
    }
    let cell = |point: usize| (points[point] / max_gap).floor().as_ivec2();
    let mut starts = FxHashMap::<IVec2, Vec<usize>>::default();
    (0..points.len())
        .filter(|&point| degree_balance[point] < 0)
        .for_each(|point| starts.entry(cell(point)).or_default().push(point));

    let find_nearest_start = |chain_end: usize| {
        let cells = (0..9)
            .filter_map(|index| starts.get(&cell(chain_end).saturating_add(IVec2::new(index % 3, index / 3) - 1)));
        let candidates = cells.flat_map(|starts| starts.iter().take(MAX_ENDPOINTS_PER_CELL));
        let gaps = candidates.map(|&start| (points[chain_end].distance(points[start]), chain_end, start));
        gaps.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(gap, ..)| gap <= max_gap)
    };
    let mut gaps: Vec<_> =
        (0..points.len()).filter(|&point| degree_balance[point] > 0).filter_map(find_nearest_start).collect();
    gaps.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut bridges = Vec::new();
    for (_, chain_end, start) in gaps {
        let count = degree_balance[chain_end].min(-degree_balance[start]);
        degree_balance[start] += count;
        bridges.extend((0..count).map(|_| [chain_end as u32, start as u32]));
    }
    bridges
}
