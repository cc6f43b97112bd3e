//! Property groups, which give a triangle a material, or a colour or texture coordinate at each corner.

use glam::{Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::{
    multiproperties::{BlendMethod, LayerSource, LayerStack, LayerTexture},
    xml::XmlElement,
};
use crate::{
    import::{
        ImportContext, WarningKind, mesh_building,
        text::{self, LineTokens},
    },
    math::color::decode_srgb,
    scene::{AlphaMode, ColorChannel, Material, MaterialId, TextureMap, TextureSampler, TextureSlot, WrapMode},
};

/// The resolved material and corner attributes of one triangle.
#[derive(Clone, Copy)]
pub struct TriangleProperties {
    pub material: MaterialId,
    pub colors: Option<[[u16; 4]; 3]>,
    pub uvs: Option<[Vec2; 3]>,
}

impl TriangleProperties {
    pub fn is_varying(self) -> bool {
        self.colors.is_some() || self.uvs.is_some()
    }
}

enum PropertyGroup {
    Materials(Vec<MaterialId>),
    /// Mixtures of the `constituents`' linear colours.
    Composites {
        constituents: Vec<Vec3>,
        mixtures: Vec<MaterialId>,
    },
    Colors(Vec<[u16; 4]>),
    TextureCoordinates {
        texture_id: u32,
        uvs: Vec<Vec2>,
    },
    /// Each of the `entries` has an index into the group of each layer.
    Layered {
        layers: Vec<(u32, BlendMethod)>,
        entries: Vec<Vec<u32>>,
    },
}

#[derive(Default)]
pub struct PropertyResources {
    groups: FxHashMap<u32, PropertyGroup>,
    /// The id of the group being read.
    current_group_id: Option<u32>,
    /// The texture is absent if its part is missing.
    textures: FxHashMap<u32, (TextureMap, Option<LayerTexture>)>,
    /// By texture id. `None` is the white material of vertex colours.
    white_materials: FxHashMap<Option<u32>, MaterialId>,
    /// `None` if baking failed.
    baked_materials: FxHashMap<LayerStack, Option<MaterialId>>,
    baked_pixel_count: u64,
}

impl PropertyResources {
    /// `encoded` is the image file, if the package has it.
    pub fn add_texture(&mut self, element: &XmlElement, encoded: Option<Vec<u8>>, context: &mut ImportContext) {
        let path = element.get_text("path").unwrap_or_default();
        let image = match &encoded {
            Some(bytes) => context.add_embedded_image(path.trim_start_matches('/'), bytes.clone()),
            None => context.images.add_missing(&path),
        };
        let tile_styles = ["tilestyleu", "tilestylev"].map(|name| element.get_bytes(name).unwrap_or_default());
        let wrap = tile_styles.map(|style| match style {
            b"mirror" => WrapMode::Mirror,
            b"clamp" | b"none" => WrapMode::Clamp,
            _ => WrapMode::Repeat,
        });
        let sampler = TextureSampler {
            wrap,
            nearest: element.get_bytes("filter") == Some(b"nearest"),
            ..TextureSampler::default()
        };
        let texture = encoded
            .map(|encoded| LayerTexture { encoded, has_transparent_border: tile_styles.map(|style| style == b"none") });
        let map = TextureMap { sampler, ..TextureMap::new(image, ColorChannel::Red) };
        self.textures.extend(element.get_index("id").map(|id| (id, (map, texture))));
    }

    /// Reads a property group or one of its properties. Ignores any other element.
    pub fn read_element(&mut self, element: &XmlElement, context: &mut ImportContext) {
        if let Some(group) = self.parse_group(element, context) {
            self.current_group_id = element.get_index("id");
            return self.groups.extend(self.current_group_id.map(|id| (id, group)));
        }
        match (element.name, self.current_group_id.and_then(|id| self.groups.get_mut(&id))) {
            (b"base", Some(PropertyGroup::Materials(materials))) => {
                materials.push(context.add_material(parse_base_material(element)))
            }
            (b"composite", Some(PropertyGroup::Composites { constituents, mixtures })) => {
                let base_color = mix_constituents(constituents, element);
                mixtures.push(context.add_material(Material { base_color, ..Material::default() }));
            }
            (b"color", Some(PropertyGroup::Colors(colors))) => {
                colors.push(mesh_building::decode_srgb_floats(element.get_color("color").unwrap_or(Vec4::ONE)));
            }
            (b"tex2coord", Some(PropertyGroup::TextureCoordinates { uvs, .. })) => {
                let [u, v] = ["u", "v"].map(|name| element.get_number(name).unwrap_or(0.0));
                uvs.push(mesh_building::flip_uv(u, v));
            }
            (b"multi", Some(PropertyGroup::Layered { entries, .. })) => {
                entries.push(parse_indices(element, "pindices"))
            }
            _ => {}
        }
    }

    fn parse_group(&self, element: &XmlElement, context: &ImportContext) -> Option<PropertyGroup> {
        /// More than any printer blends. The cost of each triangle is linear in the layer count.
        const MAX_LAYERS: usize = 16;
        Some(match element.name {
            b"basematerials" => PropertyGroup::Materials(Vec::new()),
            b"colorgroup" => PropertyGroup::Colors(Vec::new()),
            b"texture2dgroup" => PropertyGroup::TextureCoordinates {
                texture_id: element.get_index("texid").unwrap_or(0),
                uvs: Vec::new(),
            },
            b"compositematerials" => {
                let PropertyGroup::Materials(materials) = self.groups.get(&element.get_index("matid")?)? else {
                    return None;
                };
                let find_color = |index: u32| Some(context.material(*materials.get(index as usize)?).base_color);
                let constituents =
                    parse_indices(element, "matindices").into_iter().map(find_color).collect::<Option<_>>()?;
                PropertyGroup::Composites { constituents, mixtures: Vec::new() }
            }
            b"multiproperties" => {
                let names = LineTokens(element.get_bytes("blendmethods").unwrap_or_default());
                let methods =
                    names.map(|name| if name == b"multiply" { BlendMethod::Multiply } else { BlendMethod::Mix });
                let methods = [BlendMethod::Mix].into_iter().chain(methods).chain(std::iter::repeat(BlendMethod::Mix));
                let layers = parse_indices(element, "pids").into_iter().zip(methods).take(MAX_LAYERS).collect();
                PropertyGroup::Layered { layers, entries: Vec::new() }
            }
            _ => return None,
        })
    }

    /// `corners` are indices into `group`. Alpha applies only to blending between layers, so the result is opaque.
    pub fn resolve_properties(
        &mut self,
        group: u32,
        corners: [u32; 3],
        context: &mut ImportContext,
    ) -> Option<TriangleProperties> {
        let (texture_id, colors, uvs) = match self.groups.get(&group)? {
            PropertyGroup::Materials(materials) | PropertyGroup::Composites { mixtures: materials, .. } => {
                return Some(TriangleProperties {
                    material: select_corners(materials, corners)?[0],
                    colors: None,
                    uvs: None,
                });
            }
            PropertyGroup::Colors(colors) => (None, Some(select_corners(colors, corners)?.map(make_opaque)), None),
            PropertyGroup::TextureCoordinates { texture_id, uvs } => {
                (Some(*texture_id), None, Some(select_corners(uvs, corners)?))
            }
            PropertyGroup::Layered { .. } => return self.resolve_layered_properties(group, corners, context),
        };
        Some(TriangleProperties { material: self.get_or_create_white_material(texture_id, context), colors, uvs })
    }

    fn resolve_layered_properties(
        &mut self,
        group: u32,
        corners: [u32; 3],
        context: &mut ImportContext,
    ) -> Option<TriangleProperties> {
        let (mut stacks, texture) = self.collect_layers(group, corners, context)?;
        let blend_corners =
            |stacks: &[LayerStack; 3]| stacks.each_ref().map(|stack| quantize_color(stack.blend_layers(|_| Vec4::ONE)));
        let Some((texture_id, uvs)) = texture else {
            let material = self.get_or_create_white_material(None, context);
            return Some(TriangleProperties { material, colors: Some(blend_corners(&stacks)), uvs: None });
        };
        let (mut colors, uvs) = (None, Some(uvs));
        if stacks[1..].iter().any(|stack| *stack != stacks[0]) {
            // Colours that multiply the texture become vertex colours. Any others are taken from the first corner.
            if stacks[0].layers[1..].iter().all(|layer| layer.1 == BlendMethod::Multiply) {
                colors = Some(blend_corners(&stacks.clone().map(|stack| LayerStack { material_color: None, ..stack })));
                for (source, _) in stacks[0].layers.iter_mut().filter(|layer| matches!(layer.0, LayerSource::Color(_)))
                {
                    *source = LayerSource::Color([u16::MAX; 4]);
                }
            } else {
                context.add_note(
                    WarningKind::UnsupportedFeature,
                    "A colour gradient under a texture layer is approximated by one colour per triangle.",
                );
            }
        }
        let [stack, ..] = stacks;
        let material = self.get_or_bake_material(stack, texture_id, context);
        let material = material.unwrap_or_else(|| self.get_or_create_white_material(Some(texture_id), context));
        // A mesh has colours at all corners or at none, and other triangles with this material may have them.
        Some(TriangleProperties { material, colors: colors.or(Some([[u16::MAX; 4]; 3])), uvs })
    }

    /// Returns the layers at each corner, and the id and coordinates of the top texture.
    fn collect_layers(
        &self,
        group: u32,
        corners: [u32; 3],
        context: &mut ImportContext,
    ) -> Option<([LayerStack; 3], Option<TextureReference>)> {
        let PropertyGroup::Layered { layers, entries } = self.groups.get(&group)? else { return None };
        let entries =
            [entries.get(corners[0] as usize)?, entries.get(corners[1] as usize)?, entries.get(corners[2] as usize)?];
        let (mut stacks, mut top_texture) = (<[LayerStack; 3]>::default(), None);
        for (layer, &(group, method)) in layers.iter().enumerate().rev() {
            let corners = entries.map(|indices| indices.get(layer).copied().unwrap_or(0));
            let sources = match self.groups.get(&group)? {
                PropertyGroup::Materials(materials) | PropertyGroup::Composites { mixtures: materials, .. } => {
                    let color = quantize_color(context.material(select_corners(materials, corners)?[0]).base_color);
                    stacks.iter_mut().for_each(|stack| stack.material_color = Some(color));
                    continue;
                }
                PropertyGroup::Colors(colors) => select_corners(colors, corners)?.map(LayerSource::Color),
                PropertyGroup::TextureCoordinates { texture_id, uvs } => {
                    let uvs = select_corners(uvs, corners)?;
                    if top_texture.get_or_insert((*texture_id, uvs)).1 != uvs {
                        context.add_note(
                            WarningKind::UnsupportedFeature,
                            "Of layered textures with different coordinates, only the top one is shown.",
                        );
                        continue;
                    }
                    [LayerSource::LayerTexture(*texture_id); 3]
                }
                PropertyGroup::Layered { .. } => return None,
            };
            stacks.iter_mut().zip(sources).for_each(|(stack, source)| stack.layers.insert(0, (source, method)));
        }
        Some((stacks, top_texture))
    }

    fn get_or_create_white_material(&mut self, texture_id: Option<u32>, context: &mut ImportContext) -> MaterialId {
        let find_map = || Some(self.textures.get(&texture_id?)?.0.clone());
        *self
            .white_materials
            .entry(texture_id)
            .or_insert_with(|| context.add_material(create_white_material(find_map())))
    }

    fn get_or_bake_material(
        &mut self,
        stack: LayerStack,
        top_texture_id: u32,
        context: &mut ImportContext,
    ) -> Option<MaterialId> {
        *self.baked_materials.entry(stack).or_insert_with_key(|stack| {
            let find_texture = |id| self.textures.get(&id)?.1.as_ref();
            let top_map = &self.textures.get(&top_texture_id)?.0;
            match stack.bake_texture(find_texture, &mut self.baked_pixel_count) {
                Ok((encoded, uv_transform)) => {
                    let image = context.add_embedded_image(&format!("layers {top_texture_id}.png"), encoded);
                    Some(context.add_material(create_white_material(Some(TextureMap {
                        image,
                        uv_transform,
                        ..top_map.clone()
                    }))))
                }
                Err(error) => {
                    let text = format!("Layered textures cannot be blended, so only the top one is shown: {error:#}.");
                    context.add_warning(WarningKind::UnsupportedFeature, text);
                    None
                }
            }
        })
    }
}

/// A texture's id, and its coordinates at each corner.
type TextureReference = (u32, [Vec2; 3]);

/// A second or third index that is out of range falls back to the first.
fn select_corners<T: Copy>(properties: &[T], corners: [u32; 3]) -> Option<[T; 3]> {
    let first = *properties.get(corners[0] as usize)?;
    Some(corners.map(|index| properties.get(index as usize).copied().unwrap_or(first)))
}

fn quantize_color(linear: Vec3) -> [u16; 4] {
    (linear.extend(1.0) * 65535.0 + 0.5).to_array().map(|channel| channel as u16)
}

fn make_opaque([red, green, blue, _]: [u16; 4]) -> [u16; 4] {
    [red, green, blue, u16::MAX]
}

/// A missing value counts as 0. If all values are 0, the constituents are mixed equally.
fn mix_constituents(colors: &[Vec3], composite: &XmlElement) -> Vec3 {
    let values = LineTokens(composite.get_bytes("values").unwrap_or_default()).map_while(text::parse_number);
    let sum: Vec4 = colors.iter().zip(values).map(|(color, value)| color.extend(1.0) * value as f32).sum();
    let sum = if sum.w > 0.0 { sum } else { colors.iter().map(|color| color.extend(1.0)).sum() };
    sum.truncate() / sum.w
}

fn create_white_material(color_map: Option<TextureMap>) -> Material {
    let maps = color_map.map(|map| (TextureSlot::BaseColor, map)).into_iter().collect();
    Material { base_color: Vec3::ONE, maps, ..Material::default() }
}

fn parse_indices(element: &XmlElement, name: &str) -> Vec<u32> {
    element.get_text(name).unwrap_or_default().split_whitespace().map_while(|token| token.parse().ok()).collect()
}

fn parse_base_material(element: &XmlElement) -> Material {
    let material = Material { name: element.get_text("name").unwrap_or_default(), ..Material::default() };
    let Some(color) = element.get_color("displaycolor") else { return material };
    // Some programs write an alpha of zero for every colour.
    let opacity = if color.w > 0.0 { color.w } else { 1.0 };
    let alpha_mode = if opacity < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
    Material { base_color: color.truncate().map(decode_srgb), opacity, alpha_mode, ..material }
}
