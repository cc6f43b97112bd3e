//! Triangulates large polygons in expected O(n log n) time, as the interior of a constrained Delaunay triangulation.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use spade::{
    ConstrainedDelaunayTriangulation, HierarchyHintGenerator, Intersection, LineIntersectionIterator, Point2,
    Triangulation,
    handles::{FixedUndirectedEdgeHandle, FixedVertexHandle},
    mitigate_underflow,
};
use xxhash_rust::xxh3::xxh3_64;

type DelaunayMesh = ConstrainedDelaunayTriangulation<Point2<f64>, (), (), (), HierarchyHintGenerator<f64>>;
/// The edges that an odd number of ring edges cover. The two sides of a bridge to a hole cancel.
type BoundaryEdgeSet = FxHashSet<FixedUndirectedEdgeHandle>;

/// Bounds the work spent on self-intersections, in triangles visited for each corner.
const MAX_DETOUR_STEPS_PER_CORNER: usize = 4;

/// Returns counter-clockwise triangles that cover the even-odd interior of the rings, as indices into `corners`.
/// Returns `None` if a coordinate is out of range or the rings intersect themselves extensively.
pub fn triangulate_rings(corners: &[[f64; 2]], hole_starts: &[u32]) -> Option<Vec<[u32; 3]>> {
    // The expected running time needs a randomized insertion order. Random rounds of doubling size suffice, and ring
    // order within each round keeps memory accesses local.
    let mut order: Vec<_> = (0..corners.len()).collect();
    order.sort_by_cached_key(|&corner| Reverse(xxh3_64(&(corner as u64).to_le_bytes()).leading_zeros()));

    let (mut delaunay, mut corner_of_vertex) = (DelaunayMesh::new(), Vec::new());
    let mut vertices = vec![FixedVertexHandle::from_index(0); corners.len()];
    for &corner in &order {
        vertices[corner] = delaunay.insert(mitigate_underflow(corners[corner].into())).ok()?;
        corner_of_vertex.resize(delaunay.num_vertices(), corner as u32);
    }

    let mut successors: Vec<_> = (1..=corners.len()).collect();
    let ring_limits: Vec<_> = hole_starts.iter().map(|&start| start as usize).chain([corners.len()]).collect();
    for (start, &end) in
        [0].into_iter().chain(ring_limits.iter().copied()).zip(&ring_limits).filter(|(start, end)| start < end)
    {
        successors[end - 1] = start;
    }
    let edges = order.iter().map(|&corner| [vertices[corner], vertices[successors[corner]]]);
    let boundary = insert_boundary(&mut delaunay, edges)?;

    let is_inside = classify_faces(&delaunay, &boundary);
    let faces = delaunay.inner_faces().filter(|face| is_inside[face.index()] == Some(true));
    let triangles: Vec<_> = faces.map(|face| face.vertices().map(|vertex| corner_of_vertex[vertex.index()])).collect();
    (triangles.len() + 2 <= corners.len() + 2 * hole_starts.len()).then_some(triangles)
}

fn insert_boundary(
    delaunay: &mut DelaunayMesh,
    edges: impl Iterator<Item = [FixedVertexHandle; 2]>,
) -> Option<BoundaryEdgeSet> {
    let (mut boundary, mut crossing_edges) = (BoundaryEdgeSet::default(), Vec::new());
    let mut toggle = |edge| _ = boundary.insert(edge) || boundary.remove(&edge);
    for [from, to] in edges.filter(|[from, to]| from != to) {
        let constraints = delaunay.try_add_constraint(from, to);
        crossing_edges.extend(constraints.is_empty().then_some([from, to]));
        constraints.into_iter().for_each(|edge| toggle(edge.as_undirected()));
    }
    // An edge that crosses another is replaced by a path along one side of the triangles that it passes through.
    // That keeps the rings closed without new vertices.
    let mut remaining_steps = MAX_DETOUR_STEPS_PER_CORNER * delaunay.num_vertices();
    for [from, to] in crossing_edges {
        let mut current = from;
        for intersection in LineIntersectionIterator::new_from_handles(delaunay, from, to) {
            remaining_steps = remaining_steps.checked_sub(1)?;
            let next = match intersection {
                Intersection::EdgeIntersection(edge) => edge.from().fix(),
                Intersection::VertexIntersection(vertex) => vertex.fix(),
                Intersection::EdgeOverlap(_) => continue,
            };
            if next != current {
                toggle(delaunay.get_edge_from_neighbors(current, next)?.fix().as_undirected());
                current = next;
            }
        }
    }
    Some(boundary)
}

/// Flood-fills from the convex hull. Returns whether each face is inside, by its index.
fn classify_faces(delaunay: &DelaunayMesh, boundary: &BoundaryEdgeSet) -> Vec<Option<bool>> {
    let mut is_inside = vec![None; delaunay.num_all_faces()];
    let mut stack: Vec<_> = delaunay.convex_hull().map(|edge| (edge, false)).collect();
    while let Some((edge, was_inside)) = stack.pop() {
        if let Some(face) = edge.rev().face().as_inner().filter(|face| is_inside[face.index()].is_none()) {
            let is_face_inside = was_inside != boundary.contains(&edge.fix().as_undirected());
            is_inside[face.index()] = Some(is_face_inside);
            stack.extend(face.adjacent_edges().map(|edge| (edge, is_face_inside)));
        }
    }
    is_inside
}
