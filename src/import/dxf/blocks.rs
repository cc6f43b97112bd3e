//! Converts blocks to part definitions. A block is tessellated once, and has one part per distinct inherited style.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use anyhow::Result;
use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::{
    DxfBlock, DxfDrawing, DxfLayer,
    array::InsertArray,
    entities,
    record::{DxfColor, DxfRecord, EntityColor},
};
use crate::{
    import::{
        ImportContext, WarningKind,
        instancing::{MaterialVariants, PartDefinition},
        limits::{self, ResourceLimit},
        polygons::PolygonMeshBuilder,
    },
    math::color::decode_srgb,
    scene::{Material, MaterialId, Mesh, MeshId, Scene, Topology},
};

/// A mesh is copied for each colour that it inherits. Once both limits are exceeded, further colours are quantized, so
/// that memory stays linear in the file size.
const MAX_EXACT_COLORS: usize = 64;
const MAX_COPIED_VERTICES: usize = 2_000_000;

/// The colour and layer that an `INSERT` passes to the entities of its block.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct InheritedStyle {
    color: DxfColor,
    /// The insert's layer, which replaces layer 0.
    layer: DxfLayer,
}

/// Where an entity's colour comes from. BYBLOCK, and BYLAYER on layer 0, are resolved per `INSERT`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ColorSource {
    Explicit(DxfColor),
    Insert,
    InsertLayer,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct EntityStyle {
    color_source: ColorSource,
    /// `None` for layer 0.
    layer: Option<DxfLayer>,
}

impl EntityStyle {
    fn resolve_inheritance(self, inherited: InheritedStyle) -> InheritedStyle {
        let color = match self.color_source {
            ColorSource::Explicit(color) => color,
            ColorSource::Insert => inherited.color,
            ColorSource::InsertLayer => inherited.layer.color,
        };
        InheritedStyle { color, layer: self.layer.unwrap_or(inherited.layer) }
    }
}

/// The data of a block that is independent of its inserts.
#[derive(Default)]
struct BlockContents<'a> {
    name: &'a str,
    /// The style, local origin and id of each mesh.
    meshes: Vec<(EntityStyle, DVec3, MeshId)>,
    inserts: Vec<(EntityStyle, &'a DxfBlock<'a>, DxfRecord<'a>)>,
}

impl BlockContents<'_> {
    /// Returns the contents of one batch of `array`, and adds its meshes to `scene`.
    fn repeat_meshes(&self, array: &InsertArray, cell_count: u64, scene: &mut Scene) -> Self {
        let mut meshes = self.meshes.clone();
        for (_, _, mesh) in &mut meshes {
            *mesh = scene.meshes.push(array.repeat_mesh(&scene.meshes[*mesh], cell_count));
        }
        Self { name: self.name, meshes, inserts: Vec::new() }
    }
}

pub struct BlockAssembler<'a> {
    drawing: &'a DxfDrawing<'a>,
    placement_limit: ResourceLimit,
    /// The entity types that were skipped.
    pub unsupported_types: BTreeSet<&'a str>,
    pub has_hidden_entities: bool,
    /// The contents and style of each part, by part index.
    sources: Vec<(Rc<BlockContents<'a>>, InheritedStyle)>,
    part_indices: FxHashMap<(*const DxfBlock<'a>, InheritedStyle), usize>,
    contents: FxHashMap<*const DxfBlock<'a>, Rc<BlockContents<'a>>>,
    materials: FxHashMap<[u8; 3], MaterialId>,
    variants: MaterialVariants,
    vertex_count: usize,
    placement_count: u64,
}

impl<'a> BlockAssembler<'a> {
    pub fn new(drawing: &'a DxfDrawing<'a>, placement_limit: ResourceLimit) -> Self {
        let (unsupported_types, sources, part_indices, contents, materials, variants) = Default::default();
        let (has_hidden_entities, vertex_count, placement_count) = (false, 0, 0);
        Self {
            drawing,
            placement_limit,
            unsupported_types,
            has_hidden_entities,
            sources,
            part_indices,
            contents,
            materials,
            variants,
            vertex_count,
            placement_count,
        }
    }

    /// Returns the part for `space`, followed by the parts of the blocks that it references.
    pub fn assemble_space(
        &mut self,
        space: &'a DxfBlock<'a>,
        context: &mut ImportContext,
    ) -> Result<Vec<PartDefinition>> {
        let contents = self.get_or_tessellate_block(space, context)?;
        self.sources = vec![(contents, InheritedStyle { color: None, layer: self.drawing.find_layer("0") })];
        self.part_indices.clear();
        let mut parts = Vec::new();
        while let Some((contents, inherited)) = self.sources.get(parts.len()).cloned() {
            context.report_progress(0.5)?;
            parts.push(self.assemble_part(&contents, inherited, context)?);
        }
        parts[0].name = context.get_model_name();
        Ok(parts)
    }

    fn get_or_tessellate_block(
        &mut self,
        block: &'a DxfBlock<'a>,
        context: &mut ImportContext,
    ) -> Result<Rc<BlockContents<'a>>> {
        let key = std::ptr::from_ref(block);
        if !self.contents.contains_key(&key) {
            let contents = self.tessellate_block(block, context)?;
            self.contents.insert(key, Rc::new(contents));
        }
        Ok(self.contents[&key].clone())
    }

    fn assemble_part(
        &mut self,
        contents: &BlockContents<'a>,
        inherited: InheritedStyle,
        context: &mut ImportContext,
    ) -> Result<PartDefinition> {
        self.count_placements((contents.meshes.len() + contents.inserts.len()) as u64)?;

        let mut part = PartDefinition { name: contents.name.into(), ..PartDefinition::default() };
        for &(style, origin, mesh) in &contents.meshes {
            let InheritedStyle { color, layer } = style.resolve_inheritance(inherited);
            if layer.is_off || layer.is_frozen {
                self.has_hidden_entities = true;
            } else {
                part.meshes.push((origin, self.get_colored_mesh(mesh, color, context)?));
            }
        }
        for &(style, child, insert) in &contents.inserts {
            // A frozen insert layer hides the whole block. A layer that is off hides only the block's entities on layer
            // 0.
            match style.resolve_inheritance(inherited) {
                inherited if inherited.layer.is_frozen => self.has_hidden_entities = true,
                inherited => self.add_insert(insert, child, inherited, &mut part, context)?,
            }
        }
        Ok(part)
    }

    /// Bounds the memory of the parts. `count` includes both nodes and instances, and the limit applies to each
    /// separately.
    fn count_placements(&mut self, count: u64) -> Result<()> {
        self.placement_count += count;
        self.placement_limit.check_count(self.placement_count / 2)
    }

    fn tessellate_block(&mut self, block: &'a DxfBlock<'a>, context: &mut ImportContext) -> Result<BlockContents<'a>> {
        let mut contents = BlockContents { name: block.name, ..BlockContents::default() };
        let mut layer_geometry = BTreeMap::<(&str, EntityStyle), (Vec<DVec3>, PolygonMeshBuilder)>::new();
        for records in block.records.chunk_by(|_, next| next.record_type() == "VERTEX") {
            let entity = records[0];
            // Code 60 hides an entity, and code 67 puts it in paper space.
            if entity.parse_integer(60) == 1
                || block.paper_space_flag.is_some_and(|flag| entity.parse_integer(67) != flag)
            {
                continue;
            }
            let layer = (entity.find_layer_name() != "0").then(|| self.drawing.find_layer(entity.find_layer_name()));
            let get_color_source = |record: DxfRecord, by_layer| match record.parse_color() {
                EntityColor::ByLayer => by_layer,
                EntityColor::ByBlock => ColorSource::Insert,
                EntityColor::Explicit(color) => ColorSource::Explicit(color),
            };
            let color = get_color_source(
                entity,
                layer.map_or(ColorSource::InsertLayer, |layer| ColorSource::Explicit(layer.color)),
            );
            let mut emit_primitive = |record: DxfRecord<'a>, corners: &[DVec3]| {
                let style = EntityStyle { color_source: get_color_source(record, color), layer };
                let (positions, polygons) = layer_geometry.entry((entity.find_layer_name(), style)).or_default();
                let face = Vec::from_iter((positions.len() as u32..).take(corners.len()));
                positions.extend(corners);
                polygons.add_face(&face, positions);
            };
            if entity.record_type() == "INSERT" {
                let name = entity.find_text(2).unwrap_or_default();
                match self.drawing.blocks.get(&name.to_uppercase()).filter(|block| !block.is_external) {
                    Some(child) => contents.inserts.push((EntityStyle { color_source: color, layer }, child, entity)),
                    None => context.add_warning(
                        WarningKind::MissingResource,
                        format!("Block {name} is not defined in this file, and was skipped."),
                    ),
                }
            } else if entities::tessellate_entity(entity, &records[1..], &mut emit_primitive).is_none() {
                self.unsupported_types.insert(entity.record_type());
            }
        }
        for ((layer_name, style), (positions, polygons)) in layer_geometry {
            self.vertex_count += positions.len();
            limits::VERTICES.check_count(self.vertex_count)?;
            context.record_warnings(polygons.collect_warnings());
            // `get_colored_mesh` assigns the material. A mesh that is never instantiated is removed after import.
            let attributes = Mesh {
                name: layer_name.into(),
                ..Mesh::new(Topology::Points, Vec::new(), Vec::new(), MaterialId::new(0))
            };
            for (origin, mesh) in polygons.build_recentered_meshes(attributes, &positions) {
                contents.meshes.push((style, origin, context.scene.meshes.push(mesh)));
            }
        }
        Ok(contents)
    }

    fn get_colored_mesh(&mut self, mesh: MeshId, color: DxfColor, context: &mut ImportContext) -> Result<MeshId> {
        let Some(mut color) = color else {
            return self.variants.apply_material(mesh, context.ensure_default_material(), &mut context.scene);
        };
        if self.variants.copied_vertex_count > MAX_COPIED_VERTICES
            && self.variants.count_variants(mesh) >= MAX_EXACT_COLORS
            && self.materials.get(&color).and_then(|&material| self.variants.find_variant(mesh, material)).is_none()
        {
            context.add_warning(
                WarningKind::UnsupportedFeature,
                format!("A large block is inserted in more than {MAX_EXACT_COLORS} colours; further colours are rounded to 2 bits per channel."),
            );
            color = color.map(|channel| (f32::from(channel) / 85.0).round() as u8 * 85);
        }
        let material =
            *self.materials.entry(color).or_insert_with(|| context.add_material(create_color_material(color)));
        self.variants.apply_material(mesh, material, &mut context.scene)
    }

    fn add_insert(
        &mut self,
        insert: DxfRecord,
        block: &'a DxfBlock<'a>,
        inherited: InheritedStyle,
        parent: &mut PartDefinition,
        context: &mut ImportContext,
    ) -> Result<()> {
        let array = InsertArray::from_record(insert, block.base_point);
        self.count_placements(array.count_cells() - 1)?;
        let contents = self.get_or_tessellate_block(block, context)?;
        let meshes = contents.meshes.iter().map(|&(_, _, mesh)| &context.scene.meshes[mesh]);
        let batch_size =
            if array.is_batchable() && contents.inserts.is_empty() { array.choose_batch_size(meshes) } else { 1 };
        let mut batch_parts = FxHashMap::default();
        for (cell_count, transform) in array.iter_batches(batch_size) {
            let part_index = match cell_count {
                1 => self.part_indices.entry((block, inherited)).or_insert(self.sources.len()),
                _ => batch_parts.entry(cell_count).or_insert(self.sources.len()),
            };
            if *part_index == self.sources.len() {
                let source = if cell_count == 1 {
                    contents.clone()
                } else {
                    Rc::new(contents.repeat_meshes(&array, cell_count, &mut context.scene))
                };
                self.sources.push((source, inherited));
            }
            parent.children.push((*part_index, transform));
        }
        Ok(())
    }
}

fn create_color_material(color @ [red, green, blue]: [u8; 3]) -> Material {
    let base_color = Vec3::from(color.map(|channel| decode_srgb(f32::from(channel) / 255.0)));
    Material { name: format!("#{red:02X}{green:02X}{blue:02X}"), base_color, ..Material::default() }
}
