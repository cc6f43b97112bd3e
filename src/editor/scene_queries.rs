//! Read-only queries of a document that need cached or background work: picking, section caps and model analysis.

use std::{cell::RefCell, sync::Arc, task::Poll};

use anyhow::Result;

use super::document::{Document, ObjectId, SceneObject};
use crate::{
    geometry::{
        SectionCap,
        atoms::MoleculeRepresentation,
        model_analysis::{ModelAnalysis, build_defect_lines},
        picking::PickHit,
    },
    render::section::SectionCache,
    scene::{Atom, OverlayLines, PickRay, Residue},
    util::task::TaskPool,
};

pub struct SceneQueries {
    task_pool: TaskPool,
    section_cache: RefCell<SectionCache>,
}

impl SceneQueries {
    pub(super) fn new(task_pool: TaskPool) -> Self {
        Self { task_pool, section_cache: RefCell::default() }
    }

    /// Returns the nearest visible surface along the world-space `ray`.
    ///
    /// The result is pending while the pick index of a large model is built, which the first call starts. A model whose
    /// index failed to build has no mesh hits.
    pub fn pick_surface(&self, document: &Document, ray: PickRay) -> Poll<Option<(ObjectId, PickHit)>> {
        // Collecting starts every build before the first pending one ends the loop.
        let pick_indices: Vec<_> =
            document.iter_visible_objects().map(|object| object.model().request_pick_index(&self.task_pool)).collect();
        let clipped_ray = document.settings().section.plane().map_or(ray, |plane| ray.clip_by_plane(plane));
        let mut hits = Vec::new();
        for (object, pick_index) in document.iter_visible_objects().zip(pick_indices) {
            let (Some(pick_index), instance) = (pick_index, object.instance()) else { return Poll::Pending };
            let cap_hit = self.pick_section_cap(document, object, ray);
            let mesh_hit = pick_index.as_ref().ok().and_then(|index| index.pick_mesh(instance, clipped_ray));
            let atom_hit = MoleculeRepresentation::from_object(instance, document.settings())
                .and_then(|representation| PickHit::pick_atom(instance, representation, clipped_ray));
            hits.extend([cap_hit, mesh_hit, atom_hit].into_iter().flatten().map(|hit| (object.id, hit)));
        }
        Poll::Ready(hits.into_iter().min_by(|a, b| a.1.distance.total_cmp(&b.1.distance)))
    }

    /// A cap belongs to no primitive of `object`.
    fn pick_section_cap(&self, document: &Document, object: &SceneObject, ray: PickRay) -> Option<PickHit> {
        let (plane, point) = document.get_section_plane().filter(|(plane, _)| plane.normal.dot(ray.direction) < 0.0)?;
        let distance = ray.intersect_plane(point, plane.normal)?;
        let corners = self.query_section_cap(document, object, |cap| {
            cap.iter_triangles().find(|&corners| ray.intersect_triangle(corners).is_some())
        })?;
        let file_from_world = object.instance().world_from_file.inverse();
        Some(PickHit {
            distance,
            point: file_from_world.transform_point3(ray.point_at(distance)),
            corners: corners.map(|corner| file_from_world.transform_point3(corner)),
            primitive: None,
            material: *object.used_materials().first()?,
        })
    }

    /// Returns the area of the section cap of `object` in file units, or `None` if it has no cap.
    pub fn compute_cap_area(&self, document: &Document, object: &SceneObject) -> Option<f64> {
        let file_from_world = object.instance().world_from_file.inverse();
        self.query_section_cap(document, object, |cap| Some(cap.compute_area(&file_from_world)))
    }

    /// Caps are computed on the first query, and cached until the section or the objects change.
    fn query_section_cap<T>(
        &self,
        document: &Document,
        object: &SceneObject,
        query: impl FnOnce(&SectionCap) -> Option<T>,
    ) -> Option<T> {
        let instances = document.collect_instances();
        let index = instances.iter().position(|instance| instance == object.instance())?;
        let mut cache = self.section_cache.borrow_mut();
        query(cache.update(&instances, &document.settings().section)?.caps.get(index)?.as_ref()?)
    }

    /// The first call starts the analysis. Returns `None` while it is running.
    pub fn request_analysis<'a>(&self, object: &'a SceneObject) -> Option<&'a Result<ModelAnalysis>> {
        object.model().request_analysis(&self.task_pool)
    }

    /// Returns the highlights of defective edges. They are found in the rest pose, so an animated pose has none.
    pub fn collect_overlay_lines(&self, document: &Document) -> Vec<OverlayLines> {
        let mut lines = Vec::new();
        for object in document.iter_visible_objects().filter(|_| document.settings().measure.edges) {
            if Arc::ptr_eq(&object.instance().pose, &object.model().rest_pose)
                && let Some(Ok(analysis)) = self.request_analysis(object)
            {
                lines.extend(build_defect_lines(&analysis.mesh_analysis, object.instance().world_from_file));
            }
        }
        lines
    }
}

/// Returns the nearest visible atom along the world-space `ray`.
pub fn pick_atom(document: &Document, ray: PickRay) -> Option<(&Atom, &Residue)> {
    let hits = document.iter_visible_objects().map(SceneObject::instance).filter_map(|instance| {
        let representation = MoleculeRepresentation::from_object(instance, document.settings())?;
        Some((representation.pick_atom(instance, ray.point_at(ray.near), ray.direction)?, representation.molecule))
    });
    let (hit, molecule) = hits.min_by(|a, b| a.0.distance.total_cmp(&b.0.distance))?;
    Some((hit.atom, molecule.find_residue(hit.atom)))
}
