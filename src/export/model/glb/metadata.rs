//! The copyright, `extras` and `KHR_xmp_json_ld` packets that describe a whole file.

use serde_json::{Value, json};

use super::json::parse_extras;
use crate::{
    export::model::join_copyrights,
    scene::{SceneInstance, SceneMetadata},
};

pub const XMP_EXTENSION: &str = "KHR_xmp_json_ld";

/// `roots` has each object with the index of its root node. With several objects, each one's metadata goes on its node.
pub fn add_metadata(document: &mut Value, objects: &[(String, SceneInstance)], roots: &[(&SceneInstance, usize)]) {
    document["asset"]["copyright"] = json!(join_copyrights(objects));
    let mut packets = Vec::new();
    for &(object, node_index) in roots {
        let SceneMetadata { xmp_packet, asset_extras, root_extras, scene_extras, .. } = &object.scene.metadata;
        let [asset, root, scene] = [asset_extras, root_extras, scene_extras].map(parse_extras);
        let target = if roots.len() == 1 {
            (document["extras"], document["scenes"][0]["extras"], document["asset"]["extras"]) = (root, scene, asset);
            &mut document["asset"]
        } else {
            let extras =
                [("asset", asset), ("root", root), ("scene", scene)].into_iter().filter(|(_, value)| !value.is_null());
            let node = &mut document["nodes"][node_index];
            extras.for_each(|(key, value)| node["extras"][key] = value);
            node
        };
        if xmp_packet.is_some() {
            target["extensions"][XMP_EXTENSION]["packet"] = packets.len().into();
            packets.push(parse_extras(xmp_packet));
        }
    }
    if !packets.is_empty() {
        document["extensions"][XMP_EXTENSION]["packets"] = packets.into();
    }
}
