//! Loads the user's images for the texture slots of a material.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{
    document::{Document, DocumentEdit, MaterialKey, ObjectEdit, ObjectId, TextureOverride},
    load_queue::{LoadQueue, LoadResult, describe_paths},
    scene_loader::SceneLoader,
};
use crate::{
    import::infer_texture_usages,
    scene::{TextureContent, TextureSlot},
};

#[derive(Clone, Debug)]
pub struct TextureSlotTarget {
    pub object: ObjectId,
    pub material: MaterialKey,
    pub slot: TextureSlot,
}

/// All `assignments` become one undo step, or none is applied.
pub(super) fn spawn_texture_load(
    loads: &mut LoadQueue,
    document: &Document,
    object: ObjectId,
    material: MaterialKey,
    assignments: Vec<(PathBuf, TextureSlot)>,
) {
    let mut paths: Vec<_> = assignments.iter().map(|(path, _)| path.clone()).collect();
    paths.dedup();
    loads.spawn_load(describe_paths(&paths), document, move |loader| {
        let mut edits = Vec::new();
        for (path, slot) in assignments {
            let texture = load_texture_override(loader, &path, slot)?;
            edits
                .push(DocumentEdit::Object(object, ObjectEdit::MaterialTexture(material.clone(), slot, Some(texture))));
        }
        Ok(LoadResult::TexturesAssigned { paths, edits })
    });
}

/// A file name suffix such as `_gloss` or `_ORM` selects the channel and the inversion.
fn load_texture_override(loader: &SceneLoader, path: &Path, slot: TextureSlot) -> Result<TextureOverride> {
    let mut texture = TextureOverride::from_image(loader.load_image(path)?, slot);
    if let Some(usage) = infer_texture_usages(path).iter().find(|usage| usage.slot == slot) {
        texture.channel = matches!(slot.content(), TextureContent::Scalar(_)).then_some(usage.channel);
        texture.inverted = usage.is_inverted.filter(|&is_inverted| is_inverted);
    }
    Ok(texture)
}
