//! Reads the metadata that export either preserves or reports as lost.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::{
    KNOWN_EXTENSIONS,
    schema::{GltfRoot, JsonInteger},
};
use crate::scene::{Extras, SceneMetadata};

/// `None` for `null` and for an empty object.
pub fn encode_extras(value: &Value) -> Extras {
    let is_empty = value.is_null() || value.as_object().is_some_and(|object| object.is_empty());
    (!is_empty).then(|| value.to_string().into())
}

pub fn read_metadata(root: &GltfRoot) -> SceneMetadata {
    let asset = &root.asset;
    let xmp_index = JsonInteger::deserialize(&asset.extensions["KHR_xmp_json_ld"]["packet"]).ok();
    let xmp_packet = xmp_index.and_then(|index| encode_extras(root.extensions.xmp.packets.get(index.0)?));
    SceneMetadata {
        copyright: asset.copyright.as_str().filter(|text| !text.is_empty()).map(str::to_owned),
        asset_extras: encode_extras(&asset.extras),
        root_extras: encode_extras(&root.extras),
        scene_extras: root.find_default_scene().and_then(|(_, scene)| encode_extras(&scene.extras)),
        unread_data: list_unread_data(root, xmp_packet.is_some()),
        xmp_packet,
    }
}

fn list_unread_data(root: &GltfRoot, has_asset_xmp_packet: bool) -> Vec<String> {
    let is_read_attribute = |name: &str| {
        matches!(
            name,
            "POSITION" | "NORMAL" | "TANGENT" | "COLOR_0" | "TEXCOORD_0" | "TEXCOORD_1" | "TEXCOORD_2" | "TEXCOORD_3"
        ) || name.starts_with("JOINTS_")
            || name.starts_with("WEIGHTS_")
    };
    let attributes =
        root.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|primitive| primitive.attributes.keys());
    let attributes = BTreeSet::from_iter(attributes.filter(|name| !is_read_attribute(name)));
    // `VRM` and `KHR_xmp` are in `KNOWN_EXTENSIONS`, but their metadata is not read.
    let is_unread_extension =
        |name: &&String| !KNOWN_EXTENSIONS.contains(&name.as_str()) || matches!(name.as_str(), "VRM" | "KHR_xmp");
    let extensions = BTreeSet::from_iter(root.extensions_used.iter().filter(is_unread_extension));
    let mut texture_extras = (root.textures.iter().map(|texture| &texture.extras))
        .chain(root.images.iter().map(|image| &image.extras))
        .chain(root.samplers.iter().map(|sampler| &sampler.extras));
    let others = [
        (root.iter_non_empty_scenes().count() > 1, "scenes other than the default"),
        (root.extensions.xmp.packets.len() > usize::from(has_asset_xmp_packet), "the XMP metadata of parts"),
        (texture_extras.any(|extras| encode_extras(extras).is_some()), "the extras of textures"),
    ];
    (others.into_iter().filter(|(is_present, _)| *is_present).map(|(_, description)| description.to_owned()))
        .chain(attributes.into_iter().map(|name| format!("the attribute {name}")))
        .chain(extensions.into_iter().map(|name| format!("the extension {name}")))
        .collect()
}
