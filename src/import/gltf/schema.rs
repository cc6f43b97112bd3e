//! The subset of the glTF schema that is imported. Field names are the JSON keys. Transforms keep double precision.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

/// An index, count or enum code. The specification allows the notation `3.0`. A negative value references nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "f64")]
pub struct JsonInteger(pub usize);

impl JsonInteger {
    pub const NEGATIVE: Self = Self(usize::MAX);
}

impl TryFrom<f64> for JsonInteger {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        match number {
            _ if number.fract() != 0.0 => Err(format!("{number} is not an integer")),
            ..0.0 => Ok(Self::NEGATIVE),
            _ => Ok(Self((number as usize).min(usize::MAX - 1))),
        }
    }
}

/// Maps an attribute semantic such as `POSITION` to an accessor index.
pub type AttributeMap = BTreeMap<String, JsonInteger>;

/// Declares JSON declare_json_objects with camel-case keys, any of which may be absent.
macro_rules! declare_json_objects {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$attribute])* pub $field: $type),* }
    )*};
}

declare_json_objects! {
    GltfVersionHeader { asset: GltfAsset }
    GltfAsset { version: Value, copyright: Value, extensions: Value, extras: Value }
    GltfMaterialVariant { name: String }

    GltfRoot {
        asset: GltfAsset,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        scene: Option<JsonInteger>,
        scenes: Vec<GltfScene>,
        nodes: Vec<GltfNode>,
        cameras: Vec<GltfCamera>,
        meshes: Vec<GltfMesh>,
        skins: Vec<GltfSkin>,
        animations: Vec<GltfAnimation>,
        /// Untyped: `material.rs` reads each key separately, so that an invalid value affects only that property.
        materials: Vec<Value>,
        textures: Vec<GltfTexture>,
        samplers: Vec<GltfTextureSampler>,
        images: Vec<GltfImage>,
        accessors: Vec<GltfAccessor>,
        buffer_views: Vec<GltfBufferView>,
        buffers: Vec<GltfBuffer>,
        extensions: GltfRootExtensions,
        extras: Value,
    }
    GltfRootExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        lights: GltfPunctualLights,
        #[serde(rename = "KHR_materials_variants")]
        variants: GltfMaterialVariants,
        #[serde(rename = "KHR_xmp_json_ld")]
        xmp: GltfXmpPackets,
        /// Version 0.x. Version 1.0 is `VRMC_vrm`.
        #[serde(rename = "VRM")]
        vrm: Option<IgnoredAny>,
    }
    GltfXmpPackets { packets: Vec<Value> }
    GltfMaterialVariants { variants: Vec<GltfMaterialVariant> }

    GltfScene { name: String, nodes: Vec<JsonInteger>, extras: Value }
    GltfNode {
        name: String,
        children: Vec<JsonInteger>,
        matrix: Option<Box<[f64; 16]>>,
        translation: Option<[f64; 3]>,
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        mesh: Option<JsonInteger>,
        skin: Option<JsonInteger>,
        camera: Option<JsonInteger>,
        weights: Vec<f32>,
        extensions: GltfNodeExtensions,
        extras: Value,
    }
    GltfNodeExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        light: GltfLightReference,
        #[serde(rename = "KHR_node_visibility")]
        visibility: GltfVisibilityExtension,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: GltfGpuInstancing,
    }
    GltfLightReference { light: Option<JsonInteger> }
    GltfVisibilityExtension { visible: Option<bool> }
    GltfGpuInstancing { attributes: AttributeMap }

    GltfCamera { name: String, perspective: Option<GltfPerspectiveProjection>, orthographic: Option<GltfOrthographicProjection>, extras: Value }
    GltfPerspectiveProjection { yfov: f32, aspect_ratio: Option<f32>, znear: Option<f32>, zfar: Option<f32> }
    GltfOrthographicProjection { xmag: f32, ymag: f32, znear: Option<f32>, zfar: Option<f32> }
    GltfPunctualLights { lights: Vec<GltfLight> }
    GltfLight {
        name: String,
        r#type: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: GltfSpotCone,
        extras: Value,
    }
    GltfSpotCone { inner_cone_angle: f32, outer_cone_angle: Option<f32> }

    GltfMesh { name: String, primitives: Vec<GltfPrimitive>, weights: Vec<f32>, extras: Value }
    GltfPrimitive {
        attributes: AttributeMap,
        indices: Option<JsonInteger>,
        material: Option<JsonInteger>,
        mode: Option<JsonInteger>,
        targets: Vec<AttributeMap>,
        extensions: GltfPrimitiveExtensions,
        extras: Value,
    }
    GltfPrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<GltfDracoCompression>,
        #[serde(rename = "KHR_materials_variants")]
        variants: GltfVariantMappings,
    }
    GltfDracoCompression { buffer_view: JsonInteger, attributes: AttributeMap }
    GltfVariantMappings { mappings: Vec<GltfVariantMapping> }
    GltfVariantMapping { material: JsonInteger, variants: Vec<JsonInteger> }

    GltfSkin { name: String, joints: Vec<JsonInteger>, inverse_bind_matrices: Option<JsonInteger> }
    GltfAnimation { name: String, channels: Vec<GltfAnimationChannel>, samplers: Vec<GltfAnimationSampler> }
    GltfAnimationChannel { sampler: JsonInteger, target: GltfChannelTarget }
    GltfChannelTarget { node: Option<JsonInteger>, path: String, extensions: GltfChannelTargetExtensions }
    GltfChannelTargetExtensions {
        #[serde(rename = "KHR_animation_pointer")]
        pointer: Option<GltfAnimationPointer>,
    }
    GltfAnimationPointer { pointer: String }
    GltfAnimationSampler { input: JsonInteger, output: JsonInteger, interpolation: Option<String> }

    GltfTextureInfo { index: Option<JsonInteger>, tex_coord: JsonInteger, extensions: GltfTextureInfoExtensions }
    GltfTextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: GltfTextureTransform,
    }
    GltfTextureTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Option<JsonInteger> }
    GltfTexture { source: Option<JsonInteger>, sampler: Option<JsonInteger>, extensions: BTreeMap<String, Value>, extras: Value }
    GltfTextureSampler { mag_filter: JsonInteger, min_filter: JsonInteger, wrap_s: JsonInteger, wrap_t: JsonInteger, extras: Value }
    GltfImage { name: String, uri: Option<String>, buffer_view: Option<JsonInteger>, extras: Value }

    GltfAccessor {
        buffer_view: Option<JsonInteger>,
        byte_offset: JsonInteger,
        component_type: JsonInteger,
        normalized: bool,
        count: JsonInteger,
        r#type: String,
        sparse: Option<Box<GltfSparseStorage>>,
    }
    GltfSparseStorage { count: JsonInteger, indices: GltfSparseArray, values: GltfSparseArray }
    GltfSparseArray { buffer_view: JsonInteger, byte_offset: JsonInteger, component_type: JsonInteger }
    GltfBufferView { buffer: JsonInteger, byte_offset: JsonInteger, byte_length: JsonInteger, byte_stride: JsonInteger, extensions: GltfBufferViewExtensions }
    GltfBufferViewExtensions {
        #[serde(rename = "KHR_meshopt_compression", alias = "EXT_meshopt_compression")]
        meshopt: Option<Box<GltfMeshoptCompression>>,
    }
    GltfMeshoptCompression {
        buffer: JsonInteger,
        byte_offset: JsonInteger,
        byte_length: JsonInteger,
        byte_stride: JsonInteger,
        count: JsonInteger,
        mode: String,
        filter: Option<String>,
    }
    GltfBuffer { uri: Option<String> }
}

impl GltfRoot {
    /// Iterates over the scenes that have nodes, with their indices.
    pub fn iter_non_empty_scenes(&self) -> impl Iterator<Item = (usize, &GltfScene)> {
        self.scenes.iter().enumerate().filter(|(_, scene)| !scene.nodes.is_empty())
    }

    /// Returns the scene that `scene` references, or else the first non-empty one, with its index.
    pub fn find_default_scene(&self) -> Option<(usize, &GltfScene)> {
        let declared = self.iter_non_empty_scenes().find(|&(index, _)| self.scene == Some(JsonInteger(index)));
        declared.or_else(|| self.iter_non_empty_scenes().next())
    }
}
