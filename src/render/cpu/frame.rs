//! The geometry stage of a frame, whose output all raster tiles share.

use anyhow::{Context, Result};

use super::{
    atoms::{MoleculeCache, PreparedAtoms},
    binning::{PrimitiveBins, bin_primitives},
    channels::{ChannelShader, select_channel_shader},
    clip::ClipVolume,
    context::RasterContext,
    draw_item::{DrawItem, TextureCache, collect_draw_items},
    lines::LineBatch,
};
use crate::render::{RenderRequest, section::SectionCache, view::View};

pub struct PreparedFrame<'a> {
    pub context: RasterContext<'a>,
    pub draw_items: Vec<DrawItem<'a>>,
    /// One set for each binning task, in submission order.
    pub bin_sets: Vec<PrimitiveBins>,
    pub atoms: PreparedAtoms<'a>,
    /// `None` in the shaded view.
    pub channel_shader: Option<ChannelShader>,
    /// The output of hidden-line removal, if it is enabled and has finished.
    pub find_visible_edges: Option<LineBatch>,
}

/// The data that persists between frames.
#[derive(Default)]
pub struct FrameCaches {
    textures: TextureCache,
    molecules: MoleculeCache,
    section: SectionCache,
}

impl<'a> PreparedFrame<'a> {
    pub fn new(
        request: &'a RenderRequest<'a>,
        view: &'a View,
        caches: &'a mut FrameCaches,
        find_visible_edges: Option<LineBatch>,
    ) -> Result<Self> {
        let channel = request.channel();
        let describe_error = || format!("the CPU renderer does not support the channel `{}`", channel.key());
        let channel_shader =
            (!request.is_shaded()).then(|| select_channel_shader(channel).with_context(describe_error)).transpose()?;
        let section = caches.section.update(request.objects, &request.settings.section);
        // A wireframe with hidden-line removal consists of `find_visible_edges` alone.
        let is_edges_only = find_visible_edges.is_some() && request.settings.cpu.wireframe;
        let raster_request = RenderRequest {
            objects: if is_edges_only { &[] } else { section.map_or(request.objects, |section| &section.objects) },
            ..*request
        };
        let draw_items = collect_draw_items(&raster_request, view, &mut caches.textures);
        let bin_sets = bin_primitives(&draw_items, view, &ClipVolume::new(view, section.map(|section| section.plane)));
        let atoms = PreparedAtoms::new(&raster_request, view, &mut caches.molecules);
        Ok(Self {
            context: RasterContext::new(request, view),
            draw_items,
            bin_sets,
            atoms,
            channel_shader,
            find_visible_edges,
        })
    }
}
