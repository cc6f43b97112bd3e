//! The retained GPU state of one object, and the dirty tracking that keeps it current.

use std::{rc::Rc, sync::Arc};

use anyhow::Result;

use super::{
    deformation::DeformedVertices,
    geometry_pool::GeometryPool,
    material_table::{MaterialChange, MaterialTable},
    mesh_set::MeshSet,
    textures::TextureCache,
    upload_cache::Uploaded,
};
use crate::{
    render::opengl::context::RenderContext,
    scene::{Scene, SceneInstance},
};

pub type SharedGeometry = Rc<Uploaded<Scene, Vec<GeometryPool>>>;

pub struct GpuObject {
    pub pools: SharedGeometry,
    pub materials: MaterialTable,
    /// One for each pool, once [`Self::update`] has run.
    pub mesh_sets: Vec<MeshSet>,
    /// One for each pool.
    deformed_vertices: Vec<Option<DeformedVertices>>,
    /// What the state above was built from, and whether with textures.
    source: Option<(SceneInstance, bool)>,
}

impl GpuObject {
    pub fn new(context: &RenderContext, pools: SharedGeometry) -> Result<Self> {
        let allocate =
            |pool: &GeometryPool| pool.layout.is_deformable().then(|| DeformedVertices::new(&context.gl, pool));
        Ok(Self {
            deformed_vertices: pools.iter().map(|pool| allocate(pool).transpose()).collect::<Result<_>>()?,
            materials: MaterialTable::new(&context.gl)?,
            mesh_sets: Vec::new(),
            source: None,
            pools,
        })
    }

    /// `None` until an update has succeeded.
    pub fn source(&self) -> Option<&SceneInstance> {
        self.source.as_ref().map(|(object, _)| object)
    }

    /// `object` has the scene of the pools. Returns whether anything has changed that a depth map could show.
    pub fn update(
        &mut self,
        context: &mut RenderContext,
        textures: &TextureCache,
        object: &SceneInstance,
        shows_textures: bool,
    ) -> Result<bool> {
        // After an error it stays `None`, and the next update starts afresh.
        let source = self.source.take();
        let old = source.as_ref().map(|(old, _)| old);
        let has_moved = old
            .is_none_or(|old| !Arc::ptr_eq(&old.pose, &object.pose) || old.world_from_file != object.world_from_file);
        let has_new_instances =
            old.is_none_or(|old| old.variant != object.variant || old.hidden_instances != object.hidden_instances);
        let has_new_materials = source.as_ref().is_none_or(|(old, showed_textures)| {
            !Arc::ptr_eq(&old.appearance, &object.appearance) || *showed_textures != shows_textures
        });

        let mut material_change = MaterialChange::Shading;
        if has_new_materials || has_new_instances {
            let used_ids = object.resolve_mesh_materials();
            material_change =
                self.materials.update(&context.gl, textures, &object.appearance, &used_ids, shows_textures)?;
        }
        let has_stale_lods =
            |(set, pool): (&MeshSet, &GeometryPool)| !Rc::ptr_eq(&set.draw_set.geometry, &pool.geometry());
        let needs_new_batches = has_new_instances
            || material_change == MaterialChange::State
            || self.mesh_sets.iter().zip(self.pools.iter()).any(has_stale_lods)
            || has_moved && !self.try_update_transforms(object);
        if needs_new_batches {
            self.rebuild_batches(context, object)?;
        }
        for (pool, vertices) in self.pools.iter().zip(&mut self.deformed_vertices) {
            vertices.as_mut().map(|vertices| vertices.update(context, pool, object)).transpose()?;
        }
        self.source = Some((object.clone(), shows_textures));
        Ok(has_moved || has_new_instances || material_change >= MaterialChange::Coverage)
    }

    fn try_update_transforms(&mut self, object: &SceneInstance) -> bool {
        self.mesh_sets.iter_mut().zip(self.pools.iter()).all(|(set, pool)| set.try_update_transforms(pool, object))
    }

    fn rebuild_batches(&mut self, context: &RenderContext, object: &SceneInstance) -> Result<()> {
        let mesh_materials = object.resolve_mesh_materials();
        let geometry = self.pools.iter().zip(self.deformed_vertices.iter().map(Option::as_ref));
        let sets = geometry.map(|geometry| MeshSet::new(context, geometry, object, (&self.materials, &mesh_materials)));
        self.mesh_sets = sets.collect::<Result<_>>()?;
        Ok(())
    }
}
