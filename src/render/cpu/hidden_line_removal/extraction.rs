//! Extracts the feature edges and the occluders of meshes, atoms and bonds.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec2, DVec3, Vec3, Vec4};
use obvhs::aabb::Aabb;

use super::{
    adjacency::{Edge, EdgeKind, MeshAdjacency},
    edge_space::EdgeSpace,
    occlusion::{Occluder, compute_screen_bounds},
};
use crate::{
    render::cpu::{atoms::BondCylinder, clip::clip_polygon},
    scene::VisibleMesh,
};

/// The number of segments in the polygon that approximates the silhouette of an atom.
pub const ATOM_SEGMENT_COUNT: usize = 32;
/// A face is edge-on if the absolute cosine between its normal and the view vector is at most this.
const EDGE_ON_COSINE: f64 = 1e-5;
/// The `overlap` of [`EdgeSpace::compute_silhouette_plane`] for a convex body.
const CONVEX_BODY_OVERLAP: f64 = 0.25;

/// In view space. Each vertex is rounded to `f32` only once, so that an edge lies exactly on its adjacent faces.
#[derive(Default)]
pub struct ExtractedGeometry {
    pub edges: Vec<[Vec3; 2]>,
    pub occluders: Vec<(Occluder, Aabb)>,
}

pub struct MeshInstance<'a> {
    pub source: VisibleMesh<'a>,
    pub adjacency: &'a MeshAdjacency,
    pub view_from_mesh: DAffine3,
    pub is_double_sided: bool,
}

/// An edge-on face is neither front-facing nor back-facing.
#[derive(Clone, Copy)]
struct Face {
    normal: Vec3,
    is_front_facing: bool,
    is_back_facing: bool,
    passes_culling: bool,
}

impl ExtractedGeometry {
    /// An edge is a crease if the cosine between its face normals is at most `crease_cosine`.
    pub fn add_triangle_mesh(&mut self, space: &EdgeSpace, instance: &MeshInstance, crease_cosine: f32) {
        let MeshInstance { source, adjacency, view_from_mesh, is_double_sided } = instance;
        let positions = transform_positions(source, view_from_mesh);
        let triangles = source.mesh.indices.as_chunks::<3>().0;
        let face_vertices =
            |face_index: usize| triangles[face_index].map(|vertex| positions[vertex as usize].as_dvec3());
        // The inside of a closed shell is visible only if a clip plane intersects it or the eye is inside it.
        let is_corner_inside = |corner| space.is_inside_clip_planes(view_from_mesh.transform_point3(corner));
        let is_unclipped = source.posed.bounds.corners().into_iter().all(is_corner_inside);
        let handedness = view_from_mesh.matrix3.determinant().signum();
        let classify_face = |face_index: usize| {
            let shell = &adjacency.shells[adjacency.shell_indices[face_index] as usize];
            let [a, b, c] = face_vertices(face_index);
            let normal = (b - a).cross(c - a).normalize_or_zero() * handedness;
            let n_dot_v = normal.dot(space.compute_view_vector(a).normalize_or_zero());
            let (is_front_facing, is_back_facing) = (n_dot_v > EDGE_ON_COSINE, n_dot_v < -EDGE_ON_COSINE);
            let passes_culling = match (is_double_sided, shell.is_closed && is_unclipped) {
                (true, false) => true,
                (true, true) if shell.signed_volume < 0.0 => is_back_facing,
                _ => is_front_facing,
            };
            Face { normal: normal.as_vec3(), is_front_facing, is_back_facing, passes_culling }
        };
        let faces: Vec<_> = (0..triangles.len()).map(classify_face).collect();

        let edge_vertices = |edge: &Edge| edge.vertices.map(|vertex| positions[vertex as usize]);
        let feature_edges = adjacency.edges.iter().filter(|edge| is_feature_edge(edge, &faces, crease_cosine));
        self.edges.extend(feature_edges.map(edge_vertices));

        let passes_culling = |face_index: u32| faces[face_index as usize].passes_culling;
        let convex_bodies = adjacency.shells.iter().map(|shell| {
            let candidate = shell.convex_candidate.as_ref().filter(|_| is_unclipped)?;
            let front_faces = candidate.faces.iter().filter(|&&face_index| passes_culling(face_index));
            let front_faces: Vec<_> = front_faces.map(|&face_index| face_vertices(face_index as usize)).collect();
            let silhouette =
                candidate.edges.iter().filter(|edge| passes_culling(edge.faces[0]) != passes_culling(edge.faces[1]));
            let silhouette: Vec<_> =
                silhouette.map(|edge| edge_vertices(edge).map(|vertex| vertex.as_dvec3())).collect();
            self.try_add_convex_body(space, &front_faces, &silhouette)
        });
        let is_shell_convex: Vec<_> = convex_bodies.map(|added| added.is_some()).collect();
        for (face_index, face) in faces.iter().enumerate() {
            let is_occluder = face.passes_culling && (face.is_front_facing || face.is_back_facing);
            if is_occluder && !is_shell_convex[adjacency.shell_indices[face_index] as usize] {
                self.add_triangle_occluder(space, face_vertices(face_index));
            }
        }
    }

    /// Adds only edges, since lines and points do not occlude. A point becomes an edge of zero length.
    pub fn add_lines_or_points(&mut self, source: &VisibleMesh, view_from_mesh: &DAffine3) {
        let positions = transform_positions(source, view_from_mesh);
        let primitives = source.mesh.indices.chunks(source.mesh.topology.vertices_per_primitive());
        let to_edge = |indices: &[u32]| [indices[0], indices[indices.len() - 1]].map(|index| positions[index as usize]);
        self.edges.extend(primitives.map(to_edge));
    }

    /// Adds `sphere`, whose w is its radius, as a disc that faces the eye.
    pub fn add_atom(&mut self, space: &EdgeSpace, sphere: Vec4) {
        let (center, radius) = (sphere.truncate().as_dvec3(), f64::from(sphere.w));
        let (tangent, bitangent) = space.compute_view_vector(center).normalize_or(DVec3::Z).any_orthonormal_pair();
        let disc_vertex = |index: usize| {
            let offset = DVec2::from_angle(TAU * index as f64 / ATOM_SEGMENT_COUNT as f64) * radius;
            center + tangent * offset.x + bitangent * offset.y
        };
        self.add_billboard(space, &std::array::from_fn::<_, ATOM_SEGMENT_COUNT, _>(disc_vertex));
    }

    /// Adds `bond` as a quad that faces the eye and spans the gap between the surfaces of its atoms.
    pub fn add_bond(&mut self, space: &EdgeSpace, bond: &BondCylinder) {
        let ([a, b], radius) = (bond.endpoints.map(|point| point.as_dvec3()), f64::from(bond.radius));
        let axis = (b - a).normalize_or_zero();
        let [start_inset, end_inset] = bond
            .atom_radii
            .map(|atom_radius| axis * (f64::from(atom_radius).powi(2) - radius * radius).max(0.0).sqrt());
        let (start, end) = (a + start_inset, b - end_inset);
        let offset = axis.cross(space.compute_view_vector(a)).normalize_or_zero() * radius;
        if (end - start).dot(axis) > 0.0 {
            self.add_billboard(space, &[start - offset, end - offset, end + offset, start + offset]);
        }
    }

    /// Adds a planar convex polygon as edges and as an occluder, unless a clip plane removes any of its `vertices`.
    fn add_billboard(&mut self, space: &EdgeSpace, vertices: &[DVec3]) {
        if vertices.iter().all(|&vertex| space.is_inside_clip_planes(vertex)) {
            let count = vertices.len();
            let boundary: Vec<_> = (0..count).map(|index| [vertices[index], vertices[(index + 1) % count]]).collect();
            self.edges.extend(boundary.iter().map(|edge| edge.map(|vertex| vertex.as_vec3())));
            self.try_add_convex_body(space, &[[0, 1, 2].map(|third| vertices[third * count / 3])], &boundary);
        }
    }

    /// Returns `None`, and adds nothing, if `front_faces` and `silhouette` do not bound a convex body.
    fn try_add_convex_body(
        &mut self,
        space: &EdgeSpace,
        front_faces: &[[DVec3; 3]],
        silhouette: &[[DVec3; 2]],
    ) -> Option<()> {
        let vertices = || front_faces.as_flattened().iter().chain(silhouette.as_flattened()).copied();
        let interior_point = front_faces.first()?.iter().sum::<DVec3>() / 3.0;
        let face_planes = front_faces.iter().map(|&face| space.compute_face_plane(face));
        let silhouette_planes =
            silhouette.iter().map(|&edge| space.compute_silhouette_plane(edge, interior_point, CONVEX_BODY_OVERLAP));
        let planes: Box<[_]> = face_planes.chain(silhouette_planes).collect::<Option<_>>()?;
        let is_convex =
            planes.iter().all(|plane| vertices().all(|vertex| plane.distance_to_point(vertex) < 2.0 * space.tolerance));
        is_convex.then(|| {
            let bounds = compute_screen_bounds(space, vertices());
            self.occluders.extend(bounds.map(|bounds| (Occluder::ConvexBody(planes), bounds)));
        })
    }

    /// Clips the triangle first, and also adds the edge along which the section plane intersects it.
    fn add_triangle_occluder(&mut self, space: &EdgeSpace, vertices: [DVec3; 3]) {
        let mut push_occluder = |vertices: [DVec3; 3]| {
            let occluder = Occluder::Triangle(vertices.map(|vertex| vertex.as_vec3()));
            self.occluders.extend(compute_screen_bounds(space, vertices.into_iter()).map(|bounds| (occluder, bounds)));
        };
        if vertices.iter().all(|&vertex| space.is_inside_clip_planes(vertex)) {
            return push_occluder(vertices);
        }
        let fan = clip_polygon(&vertices.map(|vertex| vertex.extend(1.0)), &space.clip_planes);
        (2..fan.len()).for_each(|last| push_occluder([0, last - 1, last].map(|index| fan[index].truncate())));
        // The new edge is biased to the inner side of the section plane, which would otherwise clip it later.
        let section_plane = space.clip_planes[1];
        let bias = section_plane.truncate() * space.tolerance / 4.0;
        let on_section: Vec<_> = fan.iter().filter(|vertex| section_plane.dot(**vertex).abs() < 1e-9).collect();
        if let [start, .., end] = on_section[..] {
            self.edges.push([start, end].map(|vertex| (vertex.truncate() + bias).as_vec3()));
        }
    }
}

fn transform_positions(source: &VisibleMesh, view_from_mesh: &DAffine3) -> Vec<Vec3> {
    source
        .shape
        .positions
        .iter()
        .map(|position| view_from_mesh.transform_point3(position.as_dvec3()).as_vec3())
        .collect()
}

/// Whether `edge` is non-manifold, or is a boundary, silhouette or crease of a face that passes culling.
fn is_feature_edge(edge: &Edge, faces: &[Face], crease_cosine: f32) -> bool {
    let [a, b] = edge.faces.map(|face_index| faces[face_index as usize]);
    let facing = (a.is_front_facing, a.is_back_facing);
    let (cosine, is_silhouette) = match edge.kind {
        EdgeKind::NonManifold => return true,
        EdgeKind::Boundary => return a.passes_culling,
        EdgeKind::Manifold => (a.normal.dot(b.normal), facing != (b.is_front_facing, b.is_back_facing)),
        EdgeKind::InconsistentWinding => (-a.normal.dot(b.normal), facing != (b.is_back_facing, b.is_front_facing)),
    };
    (a.passes_culling || b.passes_culling) && (is_silhouette || cosine <= crease_cosine)
}
