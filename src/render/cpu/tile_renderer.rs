//! Renders one raster tile. Opaque geometry is rasterized into a visibility buffer and then shaded once per pixel;
//! transparent geometry is blended over it back to front.

use glam::{IVec2, Vec2};

use super::{
    atoms::AtomFragment,
    background::draw_background,
    fragment::{Fragment, Interpolator},
    frame::PreparedFrame,
    lighting::{ShadingBatch, ShadingMode, Surface},
    rasterize::{Primitive, PrimitiveId, RasterMode, Span},
    simd::LANE_COUNT,
    tile_buffer::TileBuffer,
};
use crate::scene::AlphaMode;

/// The `draw_index` of a pixel that shows an atom or a bond. Its `primitive_index` then indexes `atom_fragments`.
const ATOM_DRAW_INDEX: u32 = u32::MAX;
const INTERPOLATOR_CACHE_SIZE: usize = 256;
/// A blended fragment with a higher opacity writes depth, because exporters often mark a whole opaque model as blended.
const DEPTH_WRITE_OPACITY: f32 = 0.996;

pub struct TileRenderer<'a> {
    frame: &'a PreparedFrame<'a>,
    tile: TileBuffer,
    /// Never cleared: an entry is valid only where the tile's depth is positive.
    visibility_buffer: Vec<PrimitiveId>,
    atom_fragments: Vec<AtomFragment>,
    /// Direct-mapped by primitive ID, so that consecutive rows reuse a primitive's attribute setup.
    interpolator_cache: Vec<Option<Interpolator<'a>>>,
    queue: ShadingQueue,
}

/// Surfaces that wait for a full SIMD batch, and their destination pixels.
#[derive(Default)]
struct ShadingQueue {
    batch: ShadingBatch,
    pixel_indices: [usize; LANE_COUNT],
    len: usize,
}

impl<'a> TileRenderer<'a> {
    pub fn new(frame: &'a PreparedFrame<'a>) -> Self {
        let tile = TileBuffer::new(frame.context.view);
        Self {
            frame,
            visibility_buffer: vec![PrimitiveId { draw_index: ATOM_DRAW_INDEX, primitive_index: 0 }; tile.depths.len()],
            tile,
            atom_fragments: Vec::new(),
            interpolator_cache: vec![None; INTERPOLATOR_CACHE_SIZE],
            queue: ShadingQueue::default(),
        }
    }

    pub fn render_tile(&mut self, tile_index: usize) -> &TileBuffer {
        let (frame, settings) = (self.frame, self.frame.context.request.settings);
        self.tile.reset(frame.context.view, tile_index);

        let (mut opaque_to_sort, mut transparent) = (Vec::new(), Vec::new());
        for primitive in frame.bin_sets.iter().flat_map(|bins| &bins[tile_index]) {
            if frame.draw_items[primitive.id.draw_index as usize].material.is_transparent() {
                transparent.push(primitive);
            } else if settings.cpu.z_buffer {
                self.rasterize_opaque::<true>(primitive);
            } else {
                opaque_to_sort.push(primitive);
            }
        }
        self.sort_back_to_front(opaque_to_sort).for_each(|primitive| self.rasterize_opaque::<false>(primitive));
        self.rasterize_atoms();
        self.shade_visibility_buffer();
        if settings.wireframe.enabled {
            self.draw_wireframe_overlay();
        }
        draw_background(&frame.context, &mut self.tile);
        self.sort_back_to_front(transparent).for_each(|primitive| self.draw_transparent(primitive));
        self.flush_queue();
        if let Some(edges) = &frame.find_visible_edges {
            edges.draw_hdr(&mut self.tile);
        }
        &self.tile
    }

    /// Sorts by the view distance of each centroid, as the painter's algorithm does.
    fn sort_back_to_front(&self, primitives: Vec<&'a Primitive>) -> impl Iterator<Item = &'a Primitive> + use<'a> {
        let view = self.frame.context.view;
        let sort_key =
            |primitive: &Primitive| primitive.depths.iter().map(|&depth| view.distance_from_depth(depth)).sum::<f32>();
        let mut keyed: Vec<_> = primitives.into_iter().map(|primitive| (sort_key(primitive), primitive)).collect();
        keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
        keyed.into_iter().map(|(_, primitive)| primitive)
    }

    /// Writes the depth and ID of `primitive` where it passes the alpha test and, if enabled, the depth test.
    #[inline]
    fn rasterize_opaque<const DEPTH_TEST: bool>(&mut self, primitive: &Primitive) {
        let (id, context) = (primitive.id, &self.frame.context);
        let item = &self.frame.draw_items[id.draw_index as usize];
        let alpha_test = match item.material.source.alpha_mode {
            AlphaMode::Mask { cutoff } => Some((cutoff, Interpolator::new(item, id, &context.lighting))),
            _ => None,
        };
        let filter_width = context.compute_texture_filter_width();
        primitive.rasterize(item.raster_mode, self.tile.rect, |Span { y, columns, depth, depth_step }| {
            let indices = self.tile.pixel_index(columns.start, y)..self.tile.pixel_index(columns.end, y);
            let pixels = self.tile.depths[indices.clone()].iter_mut().zip(&mut self.visibility_buffer[indices]);
            for ((stored_depth, stored_id), offset) in pixels.zip(0..) {
                let depth = depth + depth_step * offset as f32;
                let passes_alpha_test = |(cutoff, interpolator): &(f32, Interpolator)| {
                    let pixel = IVec2::new(columns.start + offset, y).as_vec2();
                    interpolator.build_fragment(pixel, filter_width).evaluate_opacity() >= *cutoff
                };
                if (!DEPTH_TEST || depth > *stored_depth) && alpha_test.as_ref().is_none_or(passes_alpha_test) {
                    (*stored_depth, *stored_id) = (depth, id);
                }
            }
        });
    }

    fn rasterize_atoms(&mut self) {
        self.atom_fragments.clear();
        let frame = self.frame;
        frame.atoms.rasterize(frame.context.view, self.tile.tile_index, self.tile.rect, |pixel, depth, fragment| {
            let pixel_index = self.tile.pixel_index(pixel.x, pixel.y);
            if depth > self.tile.depths[pixel_index] {
                self.tile.depths[pixel_index] = depth;
                self.visibility_buffer[pixel_index] =
                    PrimitiveId { draw_index: ATOM_DRAW_INDEX, primitive_index: self.atom_fragments.len() as u32 };
                self.atom_fragments.push(fragment);
            }
        });
    }

    #[inline(never)]
    fn shade_visibility_buffer(&mut self) {
        let (frame, context) = (self.frame, &self.frame.context);
        let filter_width = context.compute_texture_filter_width();
        let mut cache = std::mem::take(&mut self.interpolator_cache);
        for y in self.tile.rows() {
            for x in self.tile.columns() {
                let (pixel_index, pixel) = (self.tile.pixel_index(x, y), Vec2::new(x as f32, y as f32));
                let depth = self.tile.depths[pixel_index];
                if depth <= 0.0 {
                    continue;
                }
                let id = self.visibility_buffer[pixel_index];
                if id.draw_index == ATOM_DRAW_INDEX {
                    let fragment = self.atom_fragments[id.primitive_index as usize];
                    let surface = frame.atoms.evaluate_surface(fragment, context.unproject(pixel, depth), context);
                    self.shade_surface(pixel_index, surface, None);
                    continue;
                }
                let cache_index = id.primitive_index.wrapping_add(id.draw_index) as usize % INTERPOLATOR_CACHE_SIZE;
                let interpolator = match &mut cache[cache_index] {
                    Some(interpolator) if interpolator.id == id => interpolator,
                    entry => entry.insert(Interpolator::new(
                        &frame.draw_items[id.draw_index as usize],
                        id,
                        &context.lighting,
                    )),
                };
                // The common case is fully inlined, so that its fragment and surface stay in registers.
                if interpolator.item.has_untextured_triangles() && frame.channel_shader.is_none() {
                    self.enqueue_surface(
                        pixel_index,
                        &interpolator.build_fragment(pixel, filter_width).evaluate_base_surface(),
                    );
                } else {
                    let fragment = interpolator.build_fragment(pixel, filter_width);
                    self.shade_surface(pixel_index, fragment.evaluate_surface(&context.lighting), Some(&fragment));
                }
            }
        }
        self.interpolator_cache = cache;
        self.flush_queue();
    }

    /// Blends the edges of the triangles in the visibility buffer over their shaded colour.
    fn draw_wireframe_overlay(&mut self) {
        let (context, tile) = (&self.frame.context, &mut self.tile);
        let wireframe = &context.request.settings.wireframe;
        let line_color = (wireframe.color.to_linear() / context.request.exposure()).extend(1.0);
        for y in tile.rows() {
            for x in tile.columns() {
                let pixel_index = tile.pixel_index(x, y);
                let (id, is_covered) = (self.visibility_buffer[pixel_index], tile.depths[pixel_index] > 0.0);
                let item = self.frame.draw_items.get(id.draw_index as usize);
                if let Some(item) = item.filter(|item| is_covered && item.raster_mode == RasterMode::Triangles) {
                    let distance = Interpolator::new(item, id, &context.lighting)
                        .compute_edge_distance(IVec2::new(x, y).as_vec2());
                    let coverage = (1.0 - distance).max(0.0) * wireframe.opacity;
                    tile.colors[pixel_index] = tile.colors[pixel_index].lerp(line_color, coverage);
                }
            }
        }
    }

    fn draw_transparent(&mut self, primitive: &Primitive) {
        let context = &self.frame.context;
        let item = &self.frame.draw_items[primitive.id.draw_index as usize];
        let interpolator = Interpolator::new(item, primitive.id, &context.lighting);
        let filter_width = context.compute_texture_filter_width();
        primitive.rasterize(item.raster_mode, self.tile.rect, |Span { y, columns, depth, depth_step }| {
            for (x, offset) in columns.zip(0..) {
                let (pixel_index, depth) = (self.tile.pixel_index(x, y), depth + depth_step * offset as f32);
                if depth < self.tile.depths[pixel_index] {
                    continue;
                }
                let fragment = interpolator.build_fragment(Vec2::new(x as f32, y as f32), filter_width);
                let surface = fragment.evaluate_surface(&context.lighting);
                if surface.opacity > DEPTH_WRITE_OPACITY && context.request.settings.cpu.z_buffer {
                    self.tile.depths[pixel_index] = depth;
                }
                self.shade_surface(pixel_index, surface, Some(&fragment));
            }
        });
    }

    /// Enqueues `surface` or, in a channel view, an unlit surface with the channel's value as its colour.
    fn shade_surface(&mut self, pixel_index: usize, mut surface: Surface, fragment: Option<&Fragment>) {
        if let Some(channel_shader) = self.frame.channel_shader {
            surface.base_color = channel_shader(&surface, fragment, self.frame.context.request.settings);
            surface.shading_mode = ShadingMode::Unlit;
        }
        self.enqueue_surface(pixel_index, &surface);
    }

    #[inline(always)]
    fn enqueue_surface(&mut self, pixel_index: usize, surface: &Surface) {
        let lane = self.queue.len % LANE_COUNT;
        self.frame.context.lighting.prepare_lane(&mut self.queue.batch, lane, surface);
        (self.queue.pixel_indices[lane], self.queue.len) = (pixel_index, lane + 1);
        if self.queue.len == LANE_COUNT {
            self.flush_queue();
        }
    }

    /// Shades the queued surfaces, and composites them over the tile in queue order.
    fn flush_queue(&mut self) {
        let colors = self.frame.context.lighting.shade_batch(&mut self.queue.batch);
        let len = std::mem::take(&mut self.queue.len);
        for (&pixel_index, color) in self.queue.pixel_indices[..len].iter().zip(colors) {
            self.tile.colors[pixel_index] = color + self.tile.colors[pixel_index] * (1.0 - color.w);
        }
    }
}
