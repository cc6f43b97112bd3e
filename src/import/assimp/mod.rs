//! Imports COLLADA, 3DS and DirectX files through Assimp.
//!
//! A corrupt file can make Assimp abort, hang or exhaust memory, so it runs in a worker process. [`read_with_assimp`]
//! pipes the file to [`run_worker`], which preprocesses it to avoid Assimp's bugs and returns a [`WorkerOutput`].
//! The worker opens no files: the parent process resolves the referenced images.

mod animation;
mod collada;
mod ffi;
mod material;
mod mesh;
mod preprocessor_output;
mod scene_converter;
mod smoothing_groups;
mod subprocess;
mod worker;
mod worker_limits;

use anyhow::Result;
use serde::{Deserialize, Serialize};
pub use subprocess::set_worker_executable;
pub use worker::{WORKER_ARGUMENT, run_worker};

use super::{ImportContext, Warning};
use crate::{
    math::SignedAxis,
    scene::{Material, Scene, TextureContent},
};

/// The imported model, as serialized from the worker process to its parent.
#[derive(Default, Serialize, Deserialize)]
struct WorkerOutput {
    /// The material id of each mesh is an index into `materials`.
    scene: Scene,
    /// `None` if the file declares no up axis.
    up: Option<SignedAxis>,
    /// `None` is Assimp's generated default material. The image id of each map is an index into `images`.
    materials: Vec<Option<Material>>,
    /// The name of each image, and its encoded bytes if it is embedded.
    images: Vec<(String, Option<Vec<u8>>)>,
    warnings: Vec<Warning>,
}

pub fn read_with_assimp(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    let WorkerOutput { mut scene, up, materials, images, warnings } = subprocess::import_in_subprocess(bytes, context)?;
    context.record_warnings(warnings);
    let images: Vec<_> = (images.into_iter())
        .map(|(name, bytes)| match bytes {
            Some(bytes) => context.add_embedded_image(&name, bytes),
            None => context.request_image(&name),
        })
        .collect();
    let mut add_material = |mut material: Material| {
        for (slot, map) in &mut material.maps {
            map.image = images[map.image.index()];
            if slot.content() == TextureContent::Direction {
                context.mark_possible_height_map(map.image);
            }
        }
        context.add_material(material)
    };
    let materials: Vec<_> = materials.into_iter().map(|material| material.map(&mut add_material)).collect();
    for mesh in scene.meshes.iter_mut() {
        let material = materials.get(mesh.material.index()).copied().flatten();
        mesh.material = material.unwrap_or_else(|| context.ensure_default_material());
    }
    context.scene = Scene { up: up.unwrap_or(context.scene.up), ..scene };
    Ok(())
}
