//! The scene as it is retained on the GPU. Each update compares a request with what is resident, and uploads the difference.

mod assets;
mod deformation;
mod deformation_source;
mod draw_lists;
mod draw_set;
mod geometry_pool;
mod incremental_upload;
mod lod_build;
mod material;
mod material_table;
mod material_textures;
mod mesh_set;
mod molecule;
mod molecule_data;
mod object;
mod packing;
mod textures;
mod upload_cache;

use std::{
    rc::Rc,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use anyhow::Result;

pub use self::{
    assets::AssetCache,
    draw_lists::*,
    draw_set::*,
    geometry_pool::{GeometryPool, encode_octahedral},
    incremental_upload::{block_on, upload_list_texture},
    material::{MaterialState, MaterialVariantKey},
    material_table::MaterialTable,
    mesh_set::{MeshBatch, MeshSet},
    molecule::GpuMolecule,
    packing::Packing,
    textures::upload_image,
};
use self::{incremental_upload::IncrementalUpload, molecule_data::MoleculeDescriptor, object::GpuObject};
use super::{DeviceProfile, bindings::SECTION_BLOCK, context::RenderContext, shaders::Defines};
use crate::{
    gl::Gl,
    math::{BoundingBox, Plane},
    render::{RenderRequest, View, section::SectionCache},
    scene::{Scene, SceneInstance},
};

/// The fraction of the usual LOD error that the window's accumulated samples may have. An offscreen image has none.
const ACCUMULATION_TOLERANCE_SCALE: f32 = 0.3;

pub struct GpuScene {
    pub assets: Rc<AssetCache>,
    pub culler: Rc<dyn Culler>,
    profile: DeviceProfile,
    /// The objects of the request, and then the section's caps as one more.
    objects: Vec<GpuObject>,
    pub molecules: Vec<GpuMolecule>,
    /// The upload of scenes that are not among the objects yet.
    preload: Option<(Vec<Weak<Scene>>, IncrementalUpload)>,
    sections: SectionCache,
    /// Meshes are clipped as they are drawn, so moving the plane uploads only its caps.
    pub section_plane: Option<Plane>,
    has_full_detail: bool,
    /// The macros of an opaque material without textures or layers.
    pub plain_material_defines: Rc<Defines>,
    /// The points, lines and triangles at full detail.
    pub primitive_count: u64,
    pub bounds: BoundingBox,
    /// Increases whenever a depth map of the scene could change, for the passes that cache one.
    pub revision: u64,
}

/// One pool's share of one object.
#[derive(Clone, Copy)]
pub struct MeshSetRef<'a> {
    pub set: &'a MeshSet,
    pub pool: &'a GeometryPool,
    pub materials: &'a MaterialTable,
    pub object: &'a SceneInstance,
}

impl GpuScene {
    pub fn new(assets: Rc<AssetCache>, culler: Rc<dyn Culler>, profile: DeviceProfile) -> Self {
        Self {
            assets,
            culler,
            profile,
            objects: Vec::new(),
            molecules: Vec::new(),
            preload: None,
            sections: SectionCache::default(),
            section_plane: None,
            has_full_detail: false,
            plain_material_defines: Rc::new(MaterialVariantKey::default().build_defines()),
            primitive_count: 0,
            bounds: BoundingBox::EMPTY,
            revision: 0,
        }
    }

    /// Uploads the scenes that are new in `request` until `deadline`. Returns `true` if none is left for [`Self::update`].
    pub fn preload(&mut self, request: &RenderRequest, deadline: Instant) -> bool {
        let is_new =
            |object: &&SceneInstance| !self.objects.iter().any(|old| Arc::ptr_eq(&old.pools.source, &object.scene));
        let new_objects: Vec<_> = request.objects.iter().filter(is_new).collect();
        let scenes: Vec<_> = new_objects.iter().map(|object| Arc::downgrade(&object.scene)).collect();
        self.preload.take_if(|(started, _)| !started.iter().map(Weak::as_ptr).eq(scenes.iter().map(Weak::as_ptr)));
        let start = || {
            let objects = new_objects.iter().map(|&object| (object.clone(), MoleculeDescriptor::new(object, request)));
            let upload = self.assets.clone().preload(objects.collect(), request.settings.shading.textures);
            (scenes, IncrementalUpload::new(upload))
        };
        self.preload.get_or_insert_with(start).1.advance(deadline)
    }

    pub fn update(&mut self, context: &mut RenderContext, request: &RenderRequest) -> Result<()> {
        let settings = request.settings;
        let section = self.sections.update(request.objects, &settings.section);
        let (plane, objects) = (section.map(|it| it.plane), section.map_or(request.objects, |it| &it.objects).to_vec());
        self.revision += u64::from((self.section_plane, self.has_full_detail) != (plane, settings.detail.full));
        (self.section_plane, self.has_full_detail, self.bounds) = (plane, settings.detail.full, request.bounds());

        let result = self.update_objects(context, &objects, settings.shading.textures);
        self.revision += u64::from(*result.as_ref().unwrap_or(&true));
        result?;
        self.update_molecules(&context.gl, request)?;
        self.primitive_count = self.iter_mesh_sets().map(|it| it.set.primitive_count).sum();
        self.preload = None;
        Ok(())
    }

    /// Returns whether a depth map could have changed.
    fn update_objects(
        &mut self,
        context: &mut RenderContext,
        objects: &[SceneInstance],
        shows_textures: bool,
    ) -> Result<bool> {
        // The old objects live until the new ones have claimed the assets that they share.
        let mut unmatched = std::mem::take(&mut self.objects);
        let mut take_match =
            |is_match: &dyn Fn(&GpuObject) -> bool| Some(unmatched.remove(unmatched.iter().position(is_match)?));
        // Unchanged objects are matched first, so that an edited one cannot take the state of its duplicate.
        let unchanged: Vec<_> = objects.iter().map(|object| take_match(&|old| old.source() == Some(object))).collect();
        let mut has_changed = false;
        for (object, unchanged) in objects.iter().zip(unchanged) {
            let mut gpu_object =
                match unchanged.or_else(|| take_match(&|old| Arc::ptr_eq(&old.pools.source, &object.scene))) {
                    Some(gpu_object) => gpu_object,
                    None => GpuObject::new(context, block_on(self.assets.load_geometry(&object.scene))?)?,
                };
            has_changed |= gpu_object.update(context, &self.assets.textures, object, shows_textures)?;
            self.objects.push(gpu_object);
        }
        Ok(has_changed || !unmatched.is_empty())
    }

    fn update_molecules(&mut self, gl: &Gl, request: &RenderRequest) -> Result<()> {
        let requested =
            request.objects.iter().filter_map(|object| Some((object, MoleculeDescriptor::new(object, request)?)));
        let mut count = 0;
        for (index, (object, descriptor)) in requested.enumerate() {
            if !self.molecules.get(index).is_some_and(|molecule| molecule.is_built_from(object, &descriptor)) {
                let data = block_on(self.assets.molecules.load(gl, &descriptor))?;
                let molecule =
                    GpuMolecule::new(gl, &self.assets.textures, object, (descriptor, data), index as u32 + 1)?;
                self.molecules.splice(index..self.molecules.len().min(index + 1), [molecule]);
                self.revision += 1;
            }
            self.molecules[index].set_full_detail(self.has_full_detail);
            count += 1;
        }
        self.revision += self.molecules.drain(count..).len() as u64;
        Ok(())
    }

    pub fn iter_mesh_sets(&self) -> impl Iterator<Item = MeshSetRef<'_>> {
        self.objects.iter().filter_map(|it| Some((it, it.source()?))).flat_map(|(gpu_object, object)| {
            let GpuObject { mesh_sets, pools, materials, .. } = gpu_object;
            mesh_sets.iter().zip(pools.iter()).map(move |(set, pool)| MeshSetRef { set, pool, materials, object })
        })
    }

    /// Whether any visible instance has a material that satisfies `predicate`.
    pub fn has_material(&self, predicate: impl Fn(&MaterialVariantKey) -> bool) -> bool {
        self.iter_mesh_sets()
            .any(|it| it.set.batches.iter().any(|batch| predicate(&it.materials.state(batch.material).variant)))
    }

    /// Whether the prepass can write any depth.
    pub fn has_opaque_fragments(&self) -> bool {
        !self.molecules.is_empty()
            || self
                .iter_mesh_sets()
                .any(|it| it.set.batches.iter().any(|batch| it.materials.state(batch.material).has_opaque_fragments))
    }

    /// Includes the atoms that protrude from their molecule's bounds.
    pub fn compute_drawn_bounds(&self) -> BoundingBox {
        self.molecules.iter().map(|molecule| molecule.world_bounds).chain([self.bounds]).collect()
    }

    /// Returns the macros for the section. Without a plane, shaders are compiled without any code for it.
    pub fn bind_section(&self, context: &mut RenderContext) -> Defines {
        let Some(plane) = self.section_plane else { return Defines::NONE };
        context.uniforms.bind(SECTION_BLOCK, &plane.to_coefficients().as_vec4());
        Defines::NONE.with("HAS_SECTION", true)
    }

    pub fn uses_lods(&self) -> bool {
        self.primitive_count > self.profile.lod_threshold && !self.has_full_detail
    }

    /// The screen-space error that a level of detail may have in `view`, in pixels.
    pub fn lod_tolerance(&self, view: &View) -> f32 {
        match (view.is_supersampled, view.is_realtime) {
            _ if !self.uses_lods() => 0.0,
            (true, false) => 0.0,
            (true, true) => ACCUMULATION_TOLERANCE_SCALE * self.profile.lod_tolerance,
            (false, _) => self.profile.lod_tolerance,
        }
    }

    /// Does nothing for a scene that is drawn at full detail.
    pub fn start_lod_builds(&self) {
        let includes_small_meshes = self.primitive_count > self.profile.small_mesh_lod_threshold;
        for object in self.objects.iter().filter(|_| self.uses_lods()) {
            for pool in object.pools.iter().filter(|pool| includes_small_meshes || !pool.has_small_meshes()) {
                pool.start_lod_build(&object.pools.source);
            }
        }
    }

    /// Whether so many primitives still lack levels of detail that their shadow maps would take seconds.
    pub fn awaits_lods(&self) -> bool {
        let unsimplified = self.iter_mesh_sets().filter(|it| !it.pool.has_finished_lod_build());
        self.uses_lods() && unsimplified.map(|it| it.set.primitive_count).sum::<u64>() / 16 > self.profile.lod_threshold
    }

    /// Uploads finished LOD builds, blocking for at most `timeout` in total. Returns `true` if no build is pending.
    /// The next update draws with them.
    pub fn poll_lod_builds(&self, gl: &Gl, timeout: Duration) -> bool {
        let deadline = Instant::now() + timeout;
        self.iter_mesh_sets().filter(|it| !it.pool.poll_lod_build(gl, deadline)).count() == 0
    }
}
