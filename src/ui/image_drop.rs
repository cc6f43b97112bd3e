//! Assigns images that are dropped on the window to texture slots.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use crate::{
    editor::{Editor, MaterialKey, ObjectId, TextureSlotTarget},
    import::{IMAGE_EXTENSIONS, get_extension},
};

/// A drop event has no position, and the pointer position is only reported shortly after it.
const POINTER_DELAY: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct ImageDropHandler {
    pending_images: Option<(Vec<PathBuf>, Instant)>,
    /// The slot under the pointer in this frame.
    pub hovered_slot: Option<TextureSlotTarget>,
}

impl ImageDropHandler {
    /// Drains `paths` if all of them are images.
    pub fn take_images(&mut self, paths: &mut Vec<PathBuf>) {
        let is_image = |path: &PathBuf| IMAGE_EXTENSIONS.contains(&get_extension(path).as_str());
        if !paths.is_empty() && paths.iter().all(is_image) {
            self.pending_images = Some((std::mem::take(paths), Instant::now() + POINTER_DELAY));
        }
    }

    pub fn get_deadline(&self) -> Option<Instant> {
        self.pending_images.as_ref().map(|(_, deadline)| *deadline)
    }

    /// Assigns a single image to the hovered slot, and otherwise each image to the slot of `material` that matches its
    /// file name. Returns whether any image was assigned.
    pub fn assign_images(&mut self, editor: &mut Editor, material: Option<(ObjectId, MaterialKey)>) -> bool {
        let hovered_slot = self.hovered_slot.take();
        let Some((mut paths, _)) = self.pending_images.take_if(|(_, deadline)| *deadline <= Instant::now()) else {
            return false;
        };
        match hovered_slot {
            Some(target) if paths.len() == 1 => editor.assign_texture(target, paths.remove(0)),
            _ => return editor.assign_textures_by_name(material, paths),
        }
        true
    }
}
