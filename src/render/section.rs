//! The clip plane and the cap geometry of the section.

use std::sync::Arc;

use glam::DAffine3;
use rayon::prelude::*;

use crate::{
    geometry::SectionCap,
    math::{BoundingBox, Plane},
    scene::{Material, MaterialLibrary, Mesh, Node, NodeMesh, Scene, SceneInstance, Topology},
    settings::SectionSettings,
    util::task::run_frame_work,
};

/// A few `f32` rounding errors, relative to the largest coordinate. The clip plane is this far behind the requested plane,
/// so that a coplanar face is removed entirely. The caps are as far again behind the clip plane, so that they are not clipped.
const RELATIVE_PLANE_BIAS: f64 = 2e-6;

pub struct Section {
    /// Geometry on its positive side is clipped.
    pub plane: Plane,
    /// One for each object, on the unbiased plane, or empty if caps are disabled. An element is `None` if its
    /// cross-section is too complex to triangulate.
    pub caps: Vec<Option<SectionCap>>,
    /// The input objects, followed by one object that contains all the caps, if there are any.
    pub objects: Vec<SceneInstance>,
}

impl Section {
    /// Returns `None` if the section is disabled or `objects` is empty.
    pub fn new(objects: &[SceneInstance], settings: &SectionSettings) -> Option<Self> {
        let requested_plane = settings.plane().filter(|_| !objects.is_empty())?;
        let bounds: BoundingBox = objects.iter().map(SceneInstance::world_bounds).collect();
        let bias = RELATIVE_PLANE_BIAS * (bounds.center().length() + bounds.radius());
        let plane = Plane { offset: requested_plane.offset - bias, ..requested_plane };
        let capped_objects = if settings.cap { objects } else { &[] };
        let caps: Vec<_> = run_frame_work(|| {
            capped_objects.par_iter().map(|object| SectionCap::from_object(object, requested_plane, bias)).collect()
        });
        let objects = objects.iter().cloned().chain(build_cap_object(&caps, plane, 2.0 * bias, settings)).collect();
        Some(Self { plane, caps, objects })
    }

    fn has_missing_caps(&self) -> bool {
        self.caps.iter().any(Option::is_none)
    }
}

/// Caches the last section until the objects or the settings change.
#[derive(Default)]
pub struct SectionCache(Option<CachedSection>);

struct CachedSection {
    objects: Vec<SceneInstance>,
    settings: SectionSettings,
    section: Section,
}

impl SectionCache {
    /// Returns the cached result of [`Section::new`], or recomputes it.
    pub fn update(&mut self, objects: &[SceneInstance], settings: &SectionSettings) -> Option<&Section> {
        let had_missing_caps = self.0.as_ref().is_some_and(|cached| cached.section.has_missing_caps());
        self.0.take_if(|cached| cached.objects != objects || cached.settings != *settings);
        if self.0.is_none() {
            let section = Section::new(objects, settings)?;
            if section.has_missing_caps() && !had_missing_caps {
                log::warn!("The cross-section is too complex to triangulate, so it is drawn without a cap");
            }
            self.0 = Some(CachedSection { objects: objects.to_vec(), settings: settings.clone(), section });
        }
        self.0.as_ref().map(|cached| &cached.section)
    }
}

/// Builds one object from `caps`, moved by `bias` against the normal of `plane`. Returns `None` if they are all empty.
fn build_cap_object(
    caps: &[Option<SectionCap>],
    plane: Plane,
    bias: f64,
    settings: &SectionSettings,
) -> Option<SceneInstance> {
    let (mut scene, mut appearance) = (Scene::default(), MaterialLibrary::default());
    let material =
        Material { base_color: settings.color.to_linear(), metallic: 0.0, roughness: 0.8, ..Material::default() };
    let (material_id, node_id) = (appearance.materials.push(material), scene.nodes.push(Node::default()));
    for cap in caps.iter().flatten().filter(|cap| !cap.indices.is_empty()) {
        let positions = cap.points.iter().map(|point| (point - plane.normal * bias).as_vec3()).collect();
        let mut mesh = Mesh::new(Topology::Triangles, positions, cap.indices.clone(), material_id);
        mesh.shape.normals = vec![plane.normal.as_vec3(); cap.points.len()];
        let mesh_id = scene.meshes.push(mesh);
        scene.instances.push(NodeMesh::without_skin(node_id, mesh_id));
    }
    scene.appearance = Arc::new(appearance);
    (!scene.meshes.is_empty()).then(|| SceneInstance::from_rest_pose(scene, DAffine3::IDENTITY))
}
