//! Groups the corners at one position into fans: sequences of faces that are connected by smooth edges.

use glam::{Vec3, Vec3A};

use super::{SmoothingInput, SmoothingMode, TriangleCorner, approximate_acos};

/// Reuses its buffers between positions.
#[derive(Default)]
pub struct FanNormalBuilder {
    faces: Vec<FanFace>,
    edges: Vec<FanEdge>,
}

/// Bounds the search for an adjacent face on a non-manifold edge.
const MAX_FACES_PER_EDGE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FanEdge {
    far_position: u32,
    face: usize,
    /// Whether the face's winding follows the edge toward `far_position`.
    is_outgoing: bool,
}

struct FanFace {
    normal: Vec3A,
    smoothing: SmoothingMode,
    /// The parent in a disjoint-set forest whose sets are the fans.
    parent: usize,
    /// The sum of the angle-weighted normals in this face's subtree.
    normal_sum: Vec3A,
}

impl FanNormalBuilder {
    /// Returns the normal of each of `corners`, which share one position.
    pub(super) fn compute_normals(&mut self, input: &SmoothingInput, corners: &[TriangleCorner]) -> Vec<Vec3> {
        self.collect_faces(input, corners);
        let edges = std::mem::take(&mut self.edges);
        for shared_edges in edges
            .chunk_by(|a, b| a.far_position == b.far_position)
            .flat_map(|edges_to_position| edges_to_position.chunks(MAX_FACES_PER_EDGE))
        {
            for edge in shared_edges {
                // Duplicated faces put four faces on an edge. The neighbor on the same side of the surface traverses the edge
                // in the opposite direction and has the closest normal.
                let cosine = |second: &&FanEdge| self.faces[edge.face].normal.dot(self.faces[second.face].normal);
                let candidates = shared_edges.iter().filter(|second| second.is_outgoing != edge.is_outgoing);
                if let Some(neighbor) = candidates.max_by(|a, b| cosine(a).total_cmp(&cosine(b))) {
                    self.join_if_smooth(edge.face, neighbor.face);
                }
            }
        }
        self.edges = edges;
        // A degenerate triangle takes a neighbor's normal, so that it needs no additional vertex.
        let fallback_face = self.edges.first().map_or(0, |edge| edge.face);
        let resolve_normal = |face: usize| {
            let root = self.find_root(if self.faces[face].normal == Vec3A::ZERO { fallback_face } else { face });
            self.faces[root].normal_sum.normalize_or(Vec3A::Y).into()
        };
        (0..corners.len()).map(resolve_normal).collect()
    }

    fn collect_faces(&mut self, input: &SmoothingInput, corners: &[TriangleCorner]) {
        self.faces.clear();
        self.edges.clear();
        for (face, corner) in corners.iter().enumerate() {
            let (triangle_index, local_corner) = (corner.corner_index as usize / 3, corner.corner_index as usize % 3);
            let triangle = input.triangles()[triangle_index];
            let (normal, cosines) = input.compute_face_normal(triangle).unwrap_or_default();
            let normal_sum = normal * approximate_acos(cosines)[local_corner].max(f32::EPSILON);
            self.faces.push(FanFace { normal, smoothing: input.smoothing(triangle_index), parent: face, normal_sum });
            if normal != Vec3A::ZERO {
                let far_position = |step| input.position_index(triangle[(local_corner + step) % 3]);
                self.edges.extend([1, 2].map(|step| FanEdge {
                    far_position: far_position(step),
                    face,
                    is_outgoing: step == 1,
                }));
            }
        }
        self.edges.sort_unstable();
    }

    fn join_if_smooth(&mut self, first_face: usize, second: usize) {
        let (a, b) = (&self.faces[first_face], &self.faces[second]);
        if a.smoothing == b.smoothing && a.normal.dot(b.normal) >= a.smoothing.cosine_thresholds().0 {
            let (root, other_root) = (self.find_root(first_face), self.find_root(second));
            if root != other_root {
                self.faces[other_root].parent = root;
                self.faces[root].normal_sum = self.faces[root].normal_sum + self.faces[other_root].normal_sum;
            }
        }
    }

    fn find_root(&mut self, mut face: usize) -> usize {
        while self.faces[face].parent != face {
            self.faces[face].parent = self.faces[self.faces[face].parent].parent;
            face = self.faces[face].parent;
        }
        face
    }
}
