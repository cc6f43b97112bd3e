//! The materials of one object, in one buffer. An edit uploads only the records that it changes.

use std::sync::Arc;

use anyhow::Result;

use super::{
    incremental_upload::block_on,
    material::{MaterialRecord, MaterialState},
    material_textures::TapPlan,
    textures::{SharedTextureLayer, TextureCache, TextureRequest},
};
use crate::{
    gl::{Buffer, Gl},
    render::opengl::{DeviceProfile, bindings::*, shaders::Defines},
    scene::{Material, MaterialId, MaterialLibrary},
};

pub struct MaterialTable {
    buffer: Buffer,
    /// What the entries were built from.
    pub appearance: Arc<MaterialLibrary>,
    shows_textures: bool,
    /// `None` for a material that no mesh uses.
    entries: Vec<Option<Entry>>,
}

struct Entry {
    state: MaterialState,
    _textures: Vec<SharedTextureLayer>,
}

/// What an update has invalidated, in increasing order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MaterialChange {
    /// Nothing, or only the factors of opaque materials, which no cached pass depends on.
    Shading,
    /// The coverage of a material, and so its shadow.
    Coverage,
    /// A [`MaterialState`], and so the batches.
    State,
}

impl MaterialTable {
    pub fn new(gl: &Gl) -> Result<Self> {
        let buffer = Buffer::with_capacity::<MaterialRecord>(gl, 0)?;
        Ok(Self { buffer, appearance: Arc::default(), shows_textures: false, entries: Vec::new() })
    }

    /// `used_ids` may repeat.
    pub fn update(
        &mut self,
        gl: &Gl,
        textures: &TextureCache,
        appearance: &Arc<MaterialLibrary>,
        used_ids: &[MaterialId],
        shows_textures: bool,
    ) -> Result<MaterialChange> {
        let mut is_used = vec![false; appearance.materials.len()];
        used_ids.iter().for_each(|id| is_used[id.index()] = true);
        let is_reusable = is_used.len() == self.entries.len() && shows_textures == self.shows_textures;
        let is_current = |id: MaterialId| is_reusable && self.is_entry_current(appearance, id);
        let dirty = appearance.materials.iter_with_ids().filter(|&(id, _)| is_used[id.index()] && !is_current(id));
        let dirty: Vec<_> = dirty.map(|(id, material)| (id, material, plan_taps(material, shows_textures))).collect();
        let _resident =
            block_on(textures.upload(dirty.iter().flat_map(|(.., plan)| plan.iter_requests(appearance)).collect()))?;

        if is_used.len() != self.entries.len() {
            self.buffer = Buffer::with_capacity::<MaterialRecord>(gl, is_used.len())?;
            self.entries.resize_with(is_used.len(), || None);
        }
        let mut change = MaterialChange::Shading;
        for (id, material, plan) in dirty {
            let resolved = plan.resolve(appearance, textures)?;
            self.buffer.write(id.index(), &[MaterialRecord::new(material, resolved.tap_rows)]);
            let state = MaterialState::new(material, resolved.build_defines, resolved.bindings);
            if self.entries[id.index()].as_ref().is_none_or(|entry| entry.state != state) {
                change = MaterialChange::State;
            } else if !state.variant.is_opaque() {
                change = change.max(MaterialChange::Coverage);
            }
            self.entries[id.index()] = Some(Entry { state, _textures: resolved.layers });
        }
        self.entries.iter_mut().zip(is_used).filter(|(_, is_used)| !is_used).for_each(|(entry, _)| *entry = None);
        (self.appearance, self.shows_textures) = (appearance.clone(), shows_textures);
        Ok(change)
    }

    /// Whether the entry for `id` was built from a material equal to that of `appearance`.
    fn is_entry_current(&self, appearance: &MaterialLibrary, id: MaterialId) -> bool {
        let (old, new) = (&self.appearance, &appearance.materials[id]);
        self.entries[id.index()].is_some()
            && old.materials[id] == *new
            && new.maps.values().all(|map| Arc::ptr_eq(&old.images[map.image], &appearance.images[map.image]))
    }

    pub fn state(&self, id: MaterialId) -> &MaterialState {
        &self.entries[id.index()].as_ref().expect("the material is in use").state
    }

    /// Binds what a batch needs whose first material is `id`.
    pub fn bind(&self, profile: &DeviceProfile, id: MaterialId) {
        const RECORD_BYTES: usize = size_of::<MaterialRecord>();
        if profile.has_material_buffer {
            self.buffer.bind_storage(MATERIALS_BUFFER);
        } else {
            self.buffer.bind_uniform_range(MATERIAL_BLOCK, id.index() * RECORD_BYTES..(id.index() + 1) * RECORD_BYTES);
        }
        for (unit, binding) in (FIRST_MATERIAL_UNIT..).zip(&self.state(id).textures) {
            binding.array.bind_with_sampler(unit, &binding.sampler);
        }
    }

    /// Tells `shaders/material/record.glsl` how [`Self::apply_to_mesh`] binds.
    pub fn build_binding_defines(profile: &DeviceProfile) -> Defines {
        Defines::NONE.with_switch("HAS_MATERIAL_BUFFER", profile.has_material_buffer)
    }
}

/// The textures that [`MaterialTable::update`] needs for `ids`.
pub fn list_texture_requests(
    appearance: &MaterialLibrary,
    ids: &[MaterialId],
    shows_textures: bool,
) -> Vec<TextureRequest> {
    let plans: Vec<_> = ids.iter().map(|&id| plan_taps(&appearance.materials[id], shows_textures)).collect();
    plans.iter().flat_map(|plan| plan.iter_requests(appearance)).collect()
}

fn plan_taps(material: &Material, shows_textures: bool) -> TapPlan<'_> {
    if shows_textures && !material.maps.is_empty() { TapPlan::new(material) } else { TapPlan::default() }
}
