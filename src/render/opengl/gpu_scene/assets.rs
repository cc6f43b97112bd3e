//! The GPU resources that depend only on a file, and that every object showing it shares.

use std::{any::Any, rc::Rc, sync::Arc};

use anyhow::Result;

use super::{
    geometry_pool::{GeometryPool, upload_pools},
    material_table::list_texture_requests,
    molecule_data::{MoleculeCache, MoleculeDescriptor},
    object::SharedGeometry,
    textures::TextureCache,
    upload_cache::UploadCache,
};
use crate::{
    gl::Gl,
    render::opengl::DeviceProfile,
    scene::{Scene, SceneInstance},
};

pub struct AssetCache {
    gl: Gl,
    profile: DeviceProfile,
    geometry: UploadCache<Scene, (), Vec<GeometryPool>>,
    pub textures: TextureCache,
    pub molecules: MoleculeCache,
}

impl AssetCache {
    pub fn new(gl: &Gl, profile: DeviceProfile) -> Self {
        let (geometry, molecules) = Default::default();
        Self { gl: gl.clone(), profile, geometry, textures: TextureCache::new(gl, profile), molecules }
    }

    pub async fn load_geometry(&self, scene: &Arc<Scene>) -> Result<SharedGeometry> {
        self.geometry.get_or_upload(scene, (), upload_pools(&self.gl, &self.profile, scene)).await
    }

    /// Uploads everything that `objects` will need. It stays resident while the result lives.
    pub async fn preload(
        self: Rc<Self>,
        objects: Vec<(SceneInstance, Option<MoleculeDescriptor>)>,
        shows_textures: bool,
    ) -> Result<Vec<Box<dyn Any>>> {
        let mut resident = Vec::<Box<dyn Any>>::new();
        for (object, molecule) in &objects {
            if let Some(descriptor) = molecule {
                resident.push(Box::new(self.molecules.load(&self.gl, descriptor).await?));
            }
            resident.push(Box::new(self.load_geometry(&object.scene).await?));
            let requests = list_texture_requests(&object.appearance, &object.resolve_mesh_materials(), shows_textures);
            resident.push(Box::new(self.textures.upload(requests).await?));
        }
        Ok(resident)
    }
}
