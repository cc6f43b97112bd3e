//! Builds one mesh per material from the vertices and triangles of an `<object>`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use glam::{DVec3, Vec2};

use super::{
    properties::PropertyResources, segmentation::TriangleSubdivision, slicer::FilamentNumber, xml::XmlElement,
};
use crate::{
    geometry::{rebase_distant_cluster, recenter_positions, select_vertices, split_mesh},
    import::{ImportContext, WarningKind, limits, polygons::weld_and_generate_normals},
    scene::{MaterialId, Mesh, MeshId, Topology},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MaterialSource {
    Material(MaterialId),
    /// `None` inherits the filament of the component or object that references the mesh.
    Filament(Option<FilamentNumber>),
}

pub struct ObjectMesh {
    pub material_source: MaterialSource,
    /// The local origin to which the positions of `mesh` are relative.
    pub origin: DVec3,
    pub mesh: MeshId,
}

/// Triangles with a colour or texture coordinate at each corner.
#[derive(Default)]
struct CornerAttributes {
    vertices: Vec<u32>,
    colors: Vec<[u16; 4]>,
    uvs: Vec<Vec2>,
}

#[derive(Default)]
pub struct ObjectMeshBuilder {
    /// The object's `pid` and `pindex`, for triangles that specify no property.
    default_property: (Option<u32>, Option<u32>),
    positions: Vec<DVec3>,
    /// Normals are generated across all of these, so that colour boundaries have no shading seam.
    uniform_triangles: Vec<([u32; 3], MaterialSource)>,
    varying_triangles: BTreeMap<MaterialId, CornerAttributes>,
    subdivision: TriangleSubdivision,
}

impl ObjectMeshBuilder {
    pub fn new(object: &XmlElement) -> Self {
        Self { default_property: (object.get_index("pid"), object.get_index("pindex")), ..Self::default() }
    }

    pub fn add_vertex(&mut self, element: &XmlElement) -> Result<()> {
        let parse_coordinate = |name| element.get_number(name).context("a vertex has a missing or invalid coordinate");
        self.positions.push(DVec3::new(parse_coordinate("x")?, parse_coordinate("y")?, parse_coordinate("z")?));
        limits::VERTICES.check_count(self.positions.len())
    }

    /// A missing `p2` or `p3` defaults to `p1`, and a missing `p1` to the object's property (Core Specification,
    /// 4.1.4).
    /// `filament` is that of the slicer volume that contains the triangle.
    pub fn add_triangle(
        &mut self,
        element: &XmlElement,
        filament: Option<FilamentNumber>,
        resources: &mut PropertyResources,
        context: &mut ImportContext,
    ) {
        let parse_vertex_index =
            |name| element.get_index(name).filter(|&vertex| (vertex as usize) < self.positions.len());
        let [Some(a), Some(b), Some(c)] = ["v1", "v2", "v3"].map(parse_vertex_index) else {
            return context
                .add_warning(WarningKind::CorruptData, "Triangles with out-of-range vertex indices were skipped.");
        };
        let (group, first) = match element.get_index("p1") {
            Some(first) => (element.get_index("pid").or(self.default_property.0), Some(first)),
            None => self.default_property,
        };
        let properties = group.zip(first).and_then(|(group, first)| {
            let [second, third] = ["p2", "p3"].map(|name| element.get_index(name).unwrap_or(first));
            resources.resolve_properties(group, [first, second, third], context)
        });
        if group.is_some() && properties.is_none() {
            context.add_warning(WarningKind::CorruptData, "Some triangles reference an invalid colour or material.");
        }
        let material_source = properties
            .map_or(MaterialSource::Filament(filament), |properties| MaterialSource::Material(properties.material));

        if let Some(code) =
            element.get_bytes("paint_color").or(element.get_bytes("mmu_segmentation")).filter(|code| !code.is_empty())
        {
            if let Some(leaves) = self.subdivision.decode_triangle([a, b, c], code, &mut self.positions) {
                let unpainted = if properties.is_some_and(|properties| properties.is_varying()) {
                    MaterialSource::Filament(filament)
                } else {
                    material_source
                };
                let assign_material = |(leaf, painted): (_, Option<_>)| {
                    (leaf, painted.map_or(unpainted, |filament| MaterialSource::Filament(Some(filament))))
                };
                return self.uniform_triangles.extend(leaves.into_iter().map(assign_material));
            }
            context.add_warning(
                WarningKind::CorruptData,
                "Some triangles have a malformed paint_color or mmu_segmentation.",
            );
        }
        match properties.filter(|properties| properties.is_varying()) {
            Some(properties) => {
                let attributes = self.varying_triangles.entry(properties.material).or_default();
                attributes.vertices.extend([a, b, c]);
                attributes.colors.extend(properties.colors.into_iter().flatten());
                attributes.uvs.extend(properties.uvs.into_iter().flatten());
            }
            None => self.uniform_triangles.push(([a, b, c], material_source)),
        }
    }

    /// Adds the meshes to the scene. Their materials are assigned on instantiation.
    pub fn build_meshes(mut self, name: &str, context: &mut ImportContext) -> Vec<ObjectMesh> {
        let (origin, positions) = recenter_positions(self.positions.iter().copied());
        let mut object_mesh =
            Mesh { name: name.into(), ..Mesh::new(Topology::Triangles, positions, Vec::new(), MaterialId::new(0)) };
        let mut meshes = Vec::new();
        let mut add_meshes = |mut mesh: Mesh,
                              material_sources: &[MaterialSource],
                              get_source_vertex: &dyn Fn(usize) -> usize| {
            let cluster =
                rebase_distant_cluster(&mut mesh, |vertex| self.positions[get_source_vertex(vertex)] - origin)
                    .unwrap_or_default();
            let keys = material_sources
                .iter()
                .enumerate()
                .map(|(index, &material_source)| (material_source, cluster.mask.get(index) == Some(&true)));
            for ((material_source, is_distant), submesh) in
                split_mesh(weld_and_generate_normals(&mesh, mesh.topology, &mesh.indices), &keys.collect::<Vec<_>>())
            {
                let origin = if is_distant { origin + cluster.origin } else { origin };
                meshes.push(ObjectMesh { material_source, origin, mesh: context.scene.meshes.push(submesh) });
            }
        };
        let varying_meshes: Vec<_> = (self.varying_triangles.into_iter())
            .map(|(material, CornerAttributes { vertices, colors, uvs })| {
                let mut mesh = select_vertices(&object_mesh, &vertices, (0..vertices.len() as u32).collect());
                mesh.colors = if colors.len() == vertices.len() { colors } else { Vec::new() };
                mesh.uv_sets.extend((uvs.len() == vertices.len()).then_some(uvs));
                (mesh, material, vertices)
            })
            .collect();

        let mut material_sources = Vec::new();
        for (triangle, material_source) in self.uniform_triangles {
            self.subdivision.split_at_t_junctions(triangle, |triangle| {
                object_mesh.indices.extend(triangle);
                material_sources.push(material_source);
            });
        }
        if !material_sources.is_empty() {
            add_meshes(object_mesh, &material_sources, &|vertex| vertex);
        }
        for (mesh, material, vertices) in varying_meshes {
            add_meshes(mesh, &vec![MaterialSource::Material(material); vertices.len() / 3], &|corner| {
                vertices[corner] as usize
            });
        }
        meshes
    }
}
