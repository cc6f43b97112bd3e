//! The connectivity of a triangle mesh: its edges, and its shells (connected components).

use rayon::prelude::*;

use crate::{
    geometry::{find_connected_components, to_position_key, weld_keys},
    scene::Mesh,
};

/// A larger convex shell occludes as individual triangles, which gives the same result at a lower cost.
const MAX_CONVEX_BODY_TRIANGLES: usize = 128;

pub struct MeshAdjacency {
    pub edges: Vec<Edge>,
    /// For each triangle, an index into `shells`.
    pub shell_indices: Vec<u32>,
    pub shells: Vec<Shell>,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub vertices: [u32; 2],
    /// The first and last adjacent triangle, which are the same for a boundary edge.
    pub faces: [u32; 2],
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum EdgeKind {
    /// Two faces with consistent winding.
    Manifold,
    /// Two faces with opposite winding.
    InconsistentWinding,
    /// One face.
    Boundary,
    /// More than two faces.
    NonManifold,
}

pub struct Shell {
    pub is_closed: bool,
    /// Negative if the faces point inward.
    pub signed_volume: f64,
    /// Present if the shell is closed and has at most [`MAX_CONVEX_BODY_TRIANGLES`] faces.
    pub convex_candidate: Option<ConvexCandidate>,
}

/// A shell that is tested for convexity in each view.
#[derive(Default)]
pub struct ConvexCandidate {
    pub faces: Vec<u32>,
    pub edges: Vec<Edge>,
}

/// Sorting groups the half-edges of each edge together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HalfEdge {
    /// Welded vertex indices.
    min_vertex: u32,
    max_vertex: u32,
    face: u32,
    /// The corner of `face` at which it starts.
    corner: u8,
    /// Whether it runs from `min_vertex` to `max_vertex`.
    is_ascending: bool,
}

impl HalfEdge {
    fn new(start: u32, end: u32, face: u32, corner: u8) -> Self {
        Self { min_vertex: start.min(end), max_vertex: start.max(end), face, corner, is_ascending: start < end }
    }

    fn is_same_edge(&self, other: &Self) -> bool {
        (self.min_vertex, self.max_vertex) == (other.min_vertex, other.max_vertex)
    }
}

impl MeshAdjacency {
    /// Vertices are welded by position, so that a seam in the normals or UVs is not a boundary.
    pub fn new(mesh: &Mesh) -> Self {
        let (positions, triangles) = (&mesh.shape.positions, mesh.indices.as_chunks::<3>().0);
        let welded_indices = weld_keys(positions.len(), |vertex| to_position_key(positions[vertex])).indices;
        let mut half_edges = Vec::with_capacity(mesh.indices.len());
        for (face, triangle) in (0u32..).zip(triangles) {
            let [a, b, c] = triangle.map(|vertex| welded_indices[vertex as usize]);
            if a != b && b != c && c != a {
                half_edges.extend([
                    HalfEdge::new(a, b, face, 0),
                    HalfEdge::new(b, c, face, 1),
                    HalfEdge::new(c, a, face, 2),
                ]);
            }
        }
        half_edges.par_sort_unstable();
        let build_edge = |group: &[HalfEdge]| {
            let (first, last) = (group[0], group[group.len() - 1]);
            let kind = match group.len() {
                1 => EdgeKind::Boundary,
                2 if first.is_ascending == last.is_ascending => EdgeKind::InconsistentWinding,
                2 => EdgeKind::Manifold,
                _ => EdgeKind::NonManifold,
            };
            let corners = [first.corner, (first.corner + 1) % 3];
            let vertices = corners.map(|corner| triangles[first.face as usize][usize::from(corner)]);
            Edge { vertices, faces: [first.face, last.face], kind }
        };
        let edges: Vec<_> = half_edges.chunk_by(HalfEdge::is_same_edge).map(build_edge).collect();

        let manifold_edges = edges.iter().filter(|edge| edge.kind == EdgeKind::Manifold);
        let (shell_indices, shell_count) =
            find_connected_components(triangles.len(), manifold_edges.map(|edge| edge.faces));
        let new_shell = |is_closed: bool| Shell {
            is_closed,
            signed_volume: 0.0,
            convex_candidate: is_closed.then(Default::default),
        };
        let mut shells: Vec<_> = (0..shell_count).map(|_| new_shell(true)).collect();
        let groups = half_edges.chunk_by(HalfEdge::is_same_edge).zip(&edges);
        for half_edge in groups.filter(|(_, edge)| edge.kind != EdgeKind::Manifold).flat_map(|(group, _)| group) {
            shells[shell_indices[half_edge.face as usize] as usize] = new_shell(false);
        }
        for ((face, triangle), &shell_index) in (0..).zip(triangles).zip(&shell_indices) {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize].as_dvec3());
            let shell = &mut shells[shell_index as usize];
            shell.signed_volume += a.dot(b.cross(c)) / 6.0;
            shell.convex_candidate.take_if(|candidate| candidate.faces.len() == MAX_CONVEX_BODY_TRIANGLES);
            if let Some(candidate) = &mut shell.convex_candidate {
                candidate.faces.push(face);
            }
        }
        for edge in &edges {
            if let Some(candidate) = &mut shells[shell_indices[edge.faces[0] as usize] as usize].convex_candidate {
                candidate.edges.push(*edge);
            }
        }
        Self { edges, shell_indices, shells }
    }
}
